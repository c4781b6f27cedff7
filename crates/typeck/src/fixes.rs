//! Fixes that take a look at a whole function.

mod declare;
mod direction;
mod hoist;
mod max_iter;

use ladera_hir::{Body, Chunk, Code, Db, Diagnostic, Expr, Item, Safety, Stmt, TextRange};

use crate::{Inference, infer};

/// Gives the diagnostics of a function the edits that mend them.
pub(crate) fn attach(db: &dyn Db, item: Item, diagnostics: &mut [Diagnostic]) {
    let [lacks_direction, is_undeclared, is_nested, is_extended] = [
        Code::FuncArgNotAnnotated,
        Code::UndeclaredVariable,
        Code::DeclarationNotOutmostLevel,
        Code::NotClassic,
    ]
    .map(|code| diagnostics.iter().any(|found| found.code == code));
    if !(lacks_direction || is_undeclared || is_nested || is_extended) {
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
    if is_extended {
        max_iter::attach(&function, diagnostics);
    }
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

/// Leaves only the advice of a fix that would lose a comment.
pub(crate) fn spare_comments(chunk: &Chunk, diagnostics: &mut [Diagnostic]) {
    let helps =
        (diagnostics.iter_mut()).flat_map(|it| it.help.iter_mut().chain(&mut it.alternatives));
    for help in helps {
        let is_kept = |comment: &str| help.edits.iter().any(|edit| edit.text.contains(comment));
        let mut replaced = help
            .edits
            .iter()
            .flat_map(|edit| comments_in(chunk, edit.range));
        if !replaced.all(|&comment| is_kept(&chunk.text()[comment])) {
            (help.edits, help.safety) = (Vec::new(), Safety::Guess);
        }
    }
}

/// The comments that start inside `range`.
fn comments_in(chunk: &Chunk, range: TextRange) -> &[TextRange] {
    let before = |offset| chunk.comments().partition_point(|it| it.start() < offset);
    &chunk.comments()[before(range.start())..before(range.end())]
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
