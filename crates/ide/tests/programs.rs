//! Every feature at every name of the repository's `.loma` programs.

use std::path::{Path, PathBuf};

use ladera_ide::*;
use ladera_syntax::SyntaxKind::Ident;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn programs_in(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in folder.read_dir().unwrap().map(|it| it.unwrap().path()) {
        if path.is_dir() {
            programs_in(&path, found);
        } else if path.extension().is_some_and(|it| it == "loma") {
            found.push(path);
        }
    }
}

fn programs() -> Vec<PathBuf> {
    let mut found = Vec::new();
    for folder in ["tests/conformance", "examples", "std", "crates/ide/tests"] {
        programs_in(&Path::new(ROOT).join(folder), &mut found);
    }
    assert!(!found.is_empty());
    found
}

fn is_clean(db: &Database, file: File) -> bool {
    !diagnostics(db, file).iter().any(Diagnostic::is_error)
}

fn tokens(db: &Database, file: File) -> Vec<(ladera_syntax::SyntaxKind, TextRange, String)> {
    let (document, mut all) = (file.document(db), Vec::new());
    for (index, chunk) in document.chunks().iter().enumerate() {
        let start = document.chunk_start(index);
        (chunk.root())
            .walk_tokens(&mut |it| all.push((it.kind, it.range + start, it.text.trim().into())));
    }
    all
}

/// What is wrong at one name.
fn faults(db: &mut Database, file: File, range: TextRange, name: &str) -> Vec<&'static str> {
    let (at, none) = (range.start(), &|_| Vec::new());
    let chunk = file.document(db).chunk_at(at).unwrap();
    let found = references(db, file, at, none);
    let own = found.iter().find(|it| it.file == file && it.range == range);
    let declared = found.iter().find(|it| it.is_declaration);
    let is_offered = || {
        let offered = completions(db, file, range.end(), &());
        offered.is_some_and(|it| {
            it.items
                .iter()
                .any(|it| it.label.trim_matches(['=', '@']) == name)
        })
    };
    let mut verdicts = vec![
        ("no hover", hover(db, file, at).is_some()),
        (
            "no token",
            semantic_tokens(db, file, chunk, &Default::default())
                .iter()
                .any(|it| it.range == range),
        ),
        ("not its own reference", own.is_some()),
        (
            "no definition",
            declared.is_none() || definition(db, file, at).is_some(),
        ),
        (
            "not completed",
            own.is_none_or(|it| it.is_declaration) || is_offered(),
        ),
    ];
    if own.is_some_and(|it| it.is_declaration)
        && let Ok(edits) = rename(db, file, at, "renamed_", none)
        && let [(_, edits)] = &edits[..]
    {
        let text = file.document(db).to_string();
        file.set_text(db, &apply_edits(&text, edits));
        verdicts.push(("broken by a rename", is_clean(db, file)));
        file.set_text(db, &text);
    }
    verdicts
        .into_iter()
        .filter(|(_, holds)| !holds)
        .map(|(fault, _)| fault)
        .collect()
}

#[test]
fn every_name_is_understood() {
    let mut report = String::new();
    for path in programs() {
        let (mut db, text) = (Database::new(), std::fs::read_to_string(&path).unwrap());
        let file = File::new(&mut db, "case.loma", &text);
        if !is_clean(&db, file) {
            assert!(
                !path.ends_with("constructs.loma"),
                "{:?}",
                diagnostics(&db, file)
            );
            continue;
        }
        for (_, range, name) in tokens(&db, file)
            .into_iter()
            .filter(|it| it.0 == Ident && !matches!(&*it.2, "_" | "type"))
        {
            let found = faults(&mut db, file, range, &name);
            if !found.is_empty() {
                let line = file.line_column(&db, range.start()).line;
                report += &format!("{}:{line}: `{name}`: {found:?}\n", path.display());
            }
        }
    }
    assert!(report.is_empty(), "{report}");
}

#[test]
fn formatting_keeps_every_token_and_settles() {
    for path in programs() {
        let (mut db, text) = (Database::new(), std::fs::read_to_string(&path).unwrap());
        let file = File::new(&mut db, "case.loma", &text);
        let Ok(edits) = format(file.document(&db), Dialect::Full) else {
            continue;
        };
        let formatted = File::new(&mut db, "case.loma", &apply_edits(&text, &edits));
        let [before, after] =
            [file, formatted].map(|it| Vec::from_iter(tokens(&db, it).into_iter().map(|it| it.2)));
        assert_eq!(before, after, "{path:?}");
        assert_eq!(
            format(formatted.document(&db), Dialect::Full),
            Ok(Vec::new()),
            "{path:?}"
        );
    }
}
