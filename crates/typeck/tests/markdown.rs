//! Runs the `loma` blocks of the Markdown files beside this one, and of `docs/diagnostics.md`.
//!
//! A block is a classic file, or a `.loma` file if it opens with `loma full`. Its comments say all that
//! is expected of their lines:
//!
//! - `# error: [code]` or `# warning: [code]`, optionally with `"text"` that the message or help holds;
//! - `# revealed: T`, the type of the line's last whole expression, or a derivative's signature;
//! - `# file: name.loma`, that a module starts here, which those below it can import.
//!
//! A `loma full project` block is left out: it takes more than the checker to find what that shows.

use std::collections::BTreeMap;
use std::path::Path;

use ladera_hir::{Code, Database, Decl, File, Link, Name};
use ladera_typeck::{diagnostics, infer, signature};

const MANUAL: &str = include_str!("../../../docs/diagnostics.md");

fn revealed(db: &Database, file: File, line: u32) -> Option<String> {
    file.items(db).iter().find_map(|&item| {
        let is_on_line = |range| item.line_column(db, range).line == line;
        if let Decl::Derivative(decl) = item.decl(db) {
            return is_on_line(decl.ident.range)
                .then(|| signature(db, item).display(db, "", file.dialect(db)));
        }
        let body = item.body(db);
        let exprs = body
            .exprs()
            .map(|(id, _)| id)
            .filter(|&id| is_on_line(body.expr_range(id)));
        let last = exprs.max_by_key(|&id| (body.expr_range(id).end(), id))?;
        Some(infer(db, item).ty(last).display_in(db, file.dialect(db)))
    })
}

fn check_block(options: &str, source: &str, failures: &mut Vec<String>) {
    let (mut db, mut modules) = (Database::new(), BTreeMap::new());
    let path = if options.contains("full") {
        "test.loma"
    } else {
        "test.py"
    };
    let named = source
        .split("# file: ")
        .skip(1)
        .map(|file| file.split_once('\n').unwrap());
    let only = (!source.starts_with("# file: ")).then_some((path, source));
    for (path, source) in named.chain(only) {
        let (file, name) = (
            File::new(&mut db, path, source),
            Name::new(path.trim_end_matches(".loma")),
        );
        modules.insert(name.clone(), Link::Cycle(vec![name.clone()]));
        let imported = file.imported_modules(&db);
        let mut links = modules.clone();
        links.retain(|name, _| imported.contains(name));
        file.link(&mut db, links);
        modules.insert(name, Link::File(file));
        check_file(&db, file, source, failures);
    }
}

fn check_file(db: &Database, file: File, source: &str, failures: &mut Vec<String>) {
    let mut found = diagnostics(db, file);
    for (line, text) in (1..).zip(source.lines()) {
        for comment in text.split("# ").skip(1).map(str::trim) {
            if let Some(wanted) = comment.strip_prefix("revealed: ") {
                let ty = revealed(db, file, line);
                failures.extend(
                    (ty.as_deref() != Some(wanted)).then(|| format!("{text}\n  revealed {ty:?}")),
                );
            } else if let Some((severity @ ("error" | "warning" | "hint"), rest)) =
                comment.split_once(": [")
            {
                let (code, quoted) = rest.split_once(']').expect("a closing bracket");
                let position = found.iter().position(|diagnostic| {
                    (diagnostic.severity.as_str(), diagnostic.code.as_str()) == (severity, code)
                        && file.line_column(db, diagnostic.range.start()).line == line
                        && diagnostic
                            .message_with_help()
                            .contains(quoted.trim().trim_matches('"'))
                });
                match position {
                    Some(position) => _ = found.remove(position),
                    None => failures.push(format!("{text}\n  is not reported")),
                }
            }
        }
    }
    for diagnostic in found {
        let line = file.line_column(db, diagnostic.range.start()).line as usize;
        let text = source.lines().nth(line - 1).unwrap_or_default();
        failures.push(format!(
            "{text}\n  unexpected {}: {}",
            diagnostic.code.as_str(),
            diagnostic.message_with_help()
        ));
    }
}

#[test]
fn every_block_gets_the_diagnostics_that_it_shows() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/markdown");
    let pages = folder
        .read_dir()
        .unwrap()
        .map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap());
    let mut failures = Vec::new();
    for page in pages.chain([MANUAL.into()]) {
        assert!(page.contains("```loma"));
        for block in page.split("```loma").skip(1) {
            let (options, rest) = block.split_once('\n').unwrap();
            if !options.contains("project") {
                check_block(options, rest.split_once("```").unwrap().0, &mut failures);
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn the_manual_has_an_example_of_every_code() {
    for code in Code::ALL.iter().map(|code| code.as_str()) {
        let section = MANUAL
            .split("\n### ")
            .find(|section| section.starts_with(&format!("`{code}`")));
        assert!(
            section.is_some_and(|section| section.contains(&format!(": [{code}]"))),
            "{code}"
        );
    }
}
