//! Converts a classic file to the full dialect, with the same results.
//!
//! The text is edited in place, so that comments and line breaks stay. `docs/converting.md` lists the rewrites.

mod exprs;
mod loops;
mod parameters;
mod statements;
#[cfg(test)]
mod tests;
mod uses;

use ladera_hir::{
    Code, Database, Db, Decl, Diagnostic, Dialect, Edit, File, Item, Name, Namespace, TextRange,
    TextSize, TypeRef, lookup,
};
use ladera_syntax::SyntaxKind::{ArgList, Decorator, ImportStmt, ParenExpr};
use ladera_syntax::{Document, Element, Node};
use ladera_typeck::{Ty, named_type};

use self::parameters::Passing;
use crate::imports::is_docstring;
use crate::{apply_edits, diagnostics, format};

const DIVIDE: &str = r#"(a: int, b: int) -> int:
    """`a / b` rounded towards zero, where `a // b` rounds down."""
    return a // b + (a % b != 0 and (a < 0) != (b < 0))
"#;

/// What the rewrites of all items share.
struct Program<'db> {
    db: &'db dyn Db,
    file: File,
    passing: Passing,
    /// The name of the function that divides ints.
    divide: Name,
    uses_divide: std::cell::Cell<bool>,
}

impl Program<'_> {
    fn defines(&self, namespace: Namespace, name: &str) -> bool {
        lookup(self.db, self.file, namespace, name.into()).is_some()
    }

    /// Whether the full dialect's `name` is not hidden by one of the file's own.
    fn can_call(&self, name: &str) -> bool {
        !self.defines(Namespace::Functions, name) && !self.defines(Namespace::Classes, name)
    }

    /// A type of `item`, with `Diff[Foo]` for `_dFoo`.
    fn type_text(&self, item: Item, ty: &TypeRef) -> String {
        let duals = ty.parts().filter_map(|part| {
            let named = named_type(self.db, self.file, part.name()?)?;
            matches!(&named, Ty::Struct(it) if it.order > 0).then(|| Edit {
                range: part.range - ty.range.start(),
                text: named.display(self.db),
            })
        });
        apply_edits(item.text(self.db, ty.range), &Vec::from_iter(duals))
    }

    fn refusal(&self, item: Item, range: TextRange, reason: &str) -> String {
        format!("line {} {reason}", item.line_column(self.db, range).line)
    }

    fn rewrite(&self, item: Item) -> Result<Vec<Edit>, String> {
        let (db, mut edits) = (self.db, Edits::new(self.db, item));
        let Some(node) = item.syntax(db).node() else {
            return Ok(Vec::new());
        };
        for decorator in node.children().filter(|it| it.kind() == Decorator) {
            let name = decorator.exprs().next().and_then(|it| it.as_name());
            let is_known = name.is_some_and(|it| matches!(it.text, "simd" | "openMpi"));
            if !is_known {
                edits.comment_out(decorator.range());
            }
        }
        match item.decl(db) {
            Decl::Function(function) => {
                for (position, param) in function.params.iter().enumerate() {
                    let ty = self.type_text(item, &param.ty);
                    let ty = match self.passing.direction(db, item, position) {
                        Some(direction) => format!("{direction:?}[{ty}]"),
                        None => ty,
                    };
                    let name = item.text(db, param.ident.range);
                    edits.replace(param.range, format!("{name}: {ty}"));
                }
                if let Some(result) = &function.result {
                    edits.replace(result.range, self.type_text(item, result));
                }
                statements::rewrite(self, item, &mut edits)?;
            }
            Decl::Class(class) => {
                for field in &class.fields {
                    edits.replace(field.ty.range, self.type_text(item, &field.ty));
                }
            }
            Decl::Derivative(_) => {}
            _ if is_docstring(node) => {}
            _ if node.kind() == ImportStmt => edits.remove(node.range()),
            _ => edits.comment_out(node.range()),
        }
        Ok(edits.in_file())
    }
}

/// The classic `file` as a formatted file of the full dialect that has no error, or why there is none.
pub fn convert(db: &dyn Db, file: File) -> Result<String, String> {
    if file.dialect(db) == Dialect::Full {
        return Err("it is in the full dialect already".into());
    }
    let is_obstacle = |it: &Diagnostic| {
        use Code::*;
        it.is_error() || matches!(it.code, ShadowedByIntrinsic | ReadsOutput | DataRace)
    };
    if let Some(found) = diagnostics(db, file).into_iter().find(is_obstacle) {
        let line = file.line_column(db, found.range.start()).line;
        return Err(format!("mend line {line} first: {}", found.message));
    }
    let source = file.document(db).to_string();
    let mut program = Program {
        db,
        file,
        passing: Passing::default(),
        divide: crate::code_actions::fresh_name("_trunc_div", |it| source.contains(it)).into(),
        uses_divide: false.into(),
    };
    program.passing = Passing::of(&program)?;
    let mut edits = Vec::new();
    for &item in file.items(db) {
        edits.extend(program.rewrite(item)?);
    }
    edits.sort_by_key(|edit| (edit.range.start(), edit.range.end()));
    let mut text = apply_edits(&source, &edits);
    if program.uses_divide.get() {
        text += &format!("\n\ndef {}{DIVIDE}", program.divide);
    }
    let mut brackets = Vec::new();
    let (document, written) = (Document::parse(&text), ["int", "float", &program.divide]);
    for (index, chunk) in document.chunks().iter().enumerate() {
        needless_brackets(chunk.root(), &written, &mut |bracket| {
            let (range, text) = (bracket + document.chunk_start(index), " ".into());
            brackets.push(Edit { range, text });
        });
    }
    checked(&apply_edits(&text, &brackets))
}

/// Visits the parentheses that hold nothing but a call of one of `names`, in order.
fn needless_brackets(node: Node, names: &[&str], visit: &mut dyn FnMut(TextRange)) {
    let is_needless = node.kind() == ParenExpr
        && node
            .as_application(ArgList)
            .is_some_and(|(name, arguments)| {
                let call = name.range.cover(arguments.range());
                names.contains(&name.text) && call.len() + TextSize::of("()") == node.range().len()
            });
    for element in node.elements() {
        match element {
            Element::Node(inner) => needless_brackets(inner, names, visit),
            Element::Token(bracket) if is_needless => visit(bracket.range),
            Element::Token(_) => {}
        }
    }
}

/// `text` formatted, if it has no error in the full dialect.
fn checked(text: &str) -> Result<String, String> {
    let refusal = |message| format!("the full dialect refuses it: {message}");
    let layout = format(&Document::parse(text), Dialect::Full).map_err(|it| refusal(it.message))?;
    let (text, mut db) = (apply_edits(text, &layout), Database::new());
    let file = File::with_dialect(&mut db, "", &text, Dialect::Full);
    let mut found = diagnostics(&db, file).into_iter();
    match found.find(Diagnostic::is_error) {
        Some(error) => Err(refusal(error.message)),
        None => Ok(text),
    }
}

/// The edits of one item. None of them loses a comment.
struct Edits<'db> {
    chunk: &'db ladera_hir::Chunk,
    start: TextSize,
    list: Vec<Edit>,
}

impl<'db> Edits<'db> {
    fn new(db: &'db dyn Db, item: Item) -> Self {
        Edits {
            chunk: &item.syntax(db).chunk,
            start: item.start(db),
            list: Vec::new(),
        }
    }

    fn in_file(mut self) -> Vec<Edit> {
        (self.list.iter_mut()).for_each(|edit| edit.range += self.start);
        self.list
    }

    /// What is before `range` on its first line, and after it on its last.
    fn around(&self, range: TextRange) -> (&'db str, &'db str) {
        let (text, breaks) = (self.chunk.text(), ['\n', '\r']);
        let before = text[..range.start().into()].rsplit(breaks).next();
        let after = text[range.end().into()..].split(breaks).next();
        (before.unwrap_or_default(), after.unwrap_or_default())
    }

    /// Whether no other statement shares a line with the one at `range`.
    fn is_alone(&self, range: TextRange) -> bool {
        let range = self.chunk.trimmed(range);
        let above = self.chunk.text()[..range.start().into()].trim_end();
        let (before, after) = self.around(range);
        let after = after.split('#').next().unwrap_or_default();
        before.trim_start_matches('\u{feff}').trim().is_empty()
            && !above.ends_with('\\')
            && matches!(after.trim(), "" | ";")
    }

    fn has_comment(&self, range: TextRange) -> bool {
        let range = self.chunk.trimmed(range);
        self.chunk.text()[range].contains('#') || self.around(range).1.contains('#')
    }

    /// Puts `new` for code that holds no string. The comments that it lacks go on lines before it.
    fn replace(&mut self, range: TextRange, new: String) {
        let (old, indent) = (&self.chunk.text()[range], self.indent(range));
        let (mut kept, mut text) = (comments(&new).peekable(), String::new());
        for comment in comments(old) {
            if kept.next_if_eq(&comment).is_none() {
                text += &format!("{comment}\n{indent}");
            }
        }
        text += &new;
        if text != old {
            self.list.push(Edit { range, text });
        }
    }

    fn indent(&self, range: TextRange) -> &'db str {
        let has_comment = self.chunk.text()[range].contains('#');
        let before = if has_comment {
            self.around(range).0
        } else {
            ""
        };
        &before[..before.len() - before.trim_start().len()]
    }

    /// Removes a statement that is alone on its lines.
    fn remove(&mut self, range: TextRange) {
        let range = self.chunk.trimmed(range);
        let (before, after) = self.around(range);
        let before = before.trim_start_matches('\u{feff}');
        if self.is_alone(range) {
            let line_end = range.end() + TextSize::of(after);
            let rest = &self.chunk.text()[line_end.into()..];
            let line_break = if rest.starts_with("\r\n") {
                2
            } else {
                rest.len().min(1)
            };
            let start = range.start() - TextSize::of(before);
            let lines = TextRange::new(start, line_end + TextSize::new(line_break as u32));
            let kept = comments(&self.chunk.text()[lines]);
            let end = &rest[..line_break];
            let end = if end.is_empty() { "\n" } else { end };
            let text = kept.map(|it| format!("{before}{it}{end}")).collect();
            self.list.push(Edit { range: lines, text });
        }
    }

    /// For what classic loma ignores, and the full dialect might not.
    fn comment_out(&mut self, range: TextRange) {
        let range = self.chunk.trimmed(range);
        if self.is_alone(range) {
            let lines = self.chunk.text()[range].split_inclusive('\n');
            let text =
                lines.map(|line| format!("# {}", line.replace("\r\n", "\n").replace('\r', "\n# ")));
            self.list.push(Edit {
                range,
                text: text.collect(),
            });
        }
    }
}

/// Those of code that holds no string.
fn comments(code: &str) -> impl Iterator<Item = &str> {
    (code.split(['\n', '\r'])).filter_map(|line| Some(&line[line.find('#')?..]))
}
