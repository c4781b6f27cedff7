//! Converts a classic file to the full dialect, with the same results.
//!
//! The text is edited in place, so that comments and line breaks stay. `docs/converting.md` lists the rewrites.

mod edits;
mod exprs;
mod loops;
mod parameters;
mod statements;
#[cfg(test)]
mod tests;
mod tidy;
mod uses;

use ladera_hir::{
    Code, Database, Db, Decl, Diagnostic, Dialect, Edit, File, Item, Name, Namespace, TextRange,
    TypeRef, lookup,
};
use ladera_syntax::SyntaxKind::{Decorator, ImportStmt};
use ladera_typeck::{Ty, named_type};

use self::edits::Edits;
use self::parameters::Passing;
use crate::imports::is_docstring;
use crate::{apply_edits, diagnostics};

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
    checked(tidy::tidied(&text, &["int", "float", &program.divide])?)
}

fn refused_by_the_full_dialect(message: String) -> String {
    format!("the full dialect refuses it: {message}")
}

fn checked(text: String) -> Result<String, String> {
    let mut db = Database::new();
    let file = File::with_dialect(&mut db, "", &text, Dialect::Full);
    let mut found = diagnostics(&db, file).into_iter();
    match found.find(Diagnostic::is_error) {
        Some(error) => Err(refused_by_the_full_dialect(error.message)),
        None => Ok(text),
    }
}
