//! What a file could import, and the edit that imports it.

use ladera_hir::{Db, Decl, Edit, File, Item, Name, Namespace, TextRange, TextSize, names_from};
use ladera_syntax::SyntaxKind::ExprStmt;

use crate::outline::OutlineKind;
use crate::symbol::imports_of;

/// A top-level name of a module that need not be loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Export {
    pub module: Name,
    pub name: Name,
    pub kind: OutlineKind,
}

/// The modules that one file can import.
pub trait Catalog {
    /// Their names, which may have dots.
    fn modules(&self) -> Vec<Name>;
    /// What one of them defines.
    fn members(&self, module: &str) -> Vec<Export>;
    /// The first `limit` definitions whose names start with `prefix`, in alphabetical order.
    fn search(&self, prefix: &str, limit: usize) -> Vec<Export>;
}

/// For a file that can import nothing.
impl Catalog for () {
    fn modules(&self) -> Vec<Name> {
        Vec::new()
    }

    fn members(&self, _: &str) -> Vec<Export> {
        Vec::new()
    }

    fn search(&self, _: &str, _: usize) -> Vec<Export> {
        Vec::new()
    }
}

/// `from module import member`, or `import module`.
pub(crate) fn import_line(module: &str, member: Option<&str>) -> String {
    match (member, module.rsplit_once('.')) {
        (Some(member), _) => format!("from {module} import {member}"),
        (None, Some((_, last))) => format!("import {module} as {last}"),
        (None, None) => format!("import {module}"),
    }
}

/// Adds `member` to an import from `module`, or else writes a new line below the file's first imports.
pub(crate) fn import_edit(db: &dyn Db, file: File, module: &str, member: Option<&str>) -> Edit {
    let insert = |at, text| Edit {
        range: TextRange::empty(at),
        text,
    };
    let mut imports = names_from(db, file, Namespace::Imports, "").map(|(_, item)| item);
    let same_module = imports.find_map(|item| {
        let last = imports_of(db, item).last()?;
        let fits =
            last.member.is_some() && last.module.name == module && !item.syntax(db).has_errors();
        fits.then(|| last.ident.range.end() + item.start(db))
    });
    if let (Some(end), Some(member)) = (same_module, member) {
        return insert(end, format!(", {member}"));
    }

    let (line, document) = (import_line(module, member), file.document(db));
    let first = document.chunks().first().map_or("", |chunk| chunk.text());
    let line_break = if first.contains("\r\n") { "\r\n" } else { "\n" };
    let is_heading = |item: &Item| {
        matches!(item.decl(db), Decl::Import(_)) || item.syntax(db).node().is_some_and(is_docstring)
    };
    let statements = file
        .items(db)
        .iter()
        .copied()
        .filter(|item| item.syntax(db).node().is_some());
    match statements.take_while(is_heading).last() {
        Some(item) => {
            let gap = line_break.repeat(if imports_of(db, item).is_empty() {
                2
            } else {
                1
            });
            insert(line_end(db, item), gap + &line)
        }
        None => insert(below_banner(first), line + line_break + line_break),
    }
}

pub(crate) fn is_docstring(node: ladera_syntax::Node) -> bool {
    node.kind() == ExprStmt && node.exprs().all(|it| it.as_literal().is_some())
}

/// The end of an item's last line, after any comment there.
pub(crate) fn line_end(db: &dyn Db, item: Item) -> TextSize {
    let syntax = item.syntax(db);
    let end = syntax.range().end();
    let rest = syntax.chunk.text()[end.into()..].split(['\n', '\r']).next();
    item.start(db) + end + TextSize::of(rest.unwrap_or_default())
}

/// Where code may start: below the opening comments, but above those that document the first definition.
fn below_banner(text: &str) -> TextSize {
    let rest = text.trim_start_matches('\u{feff}');
    let mut start = TextSize::of(text) - TextSize::of(rest);
    let (mut end, lines) = (start, rest.split_inclusive('\n'));
    for line in lines.take_while(|line| line.starts_with('#') || line.trim().is_empty()) {
        end += TextSize::of(line);
        if line.trim().is_empty() || line.starts_with("#!") {
            start = end;
        }
    }
    start
}
