//! Fixes that take a look at a whole function.

mod declare;
mod direction;
mod hoist;

use ladera_hir::{Body, Code, Db, Diagnostic, Expr, Item, Safety, Stmt};

use crate::{Inference, infer};

/// Gives the diagnostics of a function the edits that mend them.
pub(crate) fn attach(db: &dyn Db, item: Item, diagnostics: &mut [Diagnostic]) {
    let [lacks_direction, is_undeclared, is_nested] = [
        Code::FuncArgNotAnnotated,
        Code::UndeclaredVariable,
        Code::DeclarationNotOutmostLevel,
    ]
    .map(|code| diagnostics.iter().any(|found| found.code == code));
    if !(lacks_direction || is_undeclared || is_nested) {
        return;
    }
    let body = item.body(db);
    let has_unknown_parts = body.has_syntax_errors()
        || (body.stmts()).any(|(_, stmt)| matches!(stmt, Stmt::Other { .. }))
        || (body.exprs()).any(|(_, expr)| matches!(expr, Expr::Other(_)));
    let function = Function {
        db,
        item,
        body,
        types: infer(db, item),
        text: item.syntax(db).chunk.text(),
        has_unknown_parts,
    };
    if lacks_direction {
        direction::attach(&function, diagnostics);
    }
    if is_undeclared {
        declare::attach(&function, diagnostics);
    }
    if is_nested {
        hoist::attach(&function, diagnostics);
    }
}

struct Function<'db> {
    db: &'db dyn Db,
    item: Item,
    body: &'db Body,
    types: &'db Inference,
    text: &'db str,
    has_unknown_parts: bool,
}

impl Function<'_> {
    /// What is not understood could use any variable in any way.
    fn safe_if(&self, is_certain: bool) -> Safety {
        match is_certain && !self.has_unknown_parts {
            true => Safety::Safe,
            false => Safety::Guess,
        }
    }
}
