//! Fixes that take a look at a whole function.

mod declare;
mod direction;
mod hoist;

use ladera_hir::{
    Body, Code, Db, Diagnostic, Expr, Item, Safety, Stmt, StmtId, TextRange, TextSize,
};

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

    /// The statement of the function's own block that holds `offset`.
    fn outermost(&self, offset: TextSize) -> Option<StmtId> {
        let top = self.body.top();
        let before = top.partition_point(|&stmt| self.body.stmt_range(stmt).start() <= offset);
        top[..before].last().copied()
    }

    /// What starts a new line that is indented like the one of `offset`, if only indentation
    /// precedes `offset`.
    fn new_line_at(&self, offset: TextSize) -> Option<&str> {
        let before = &self.text[TextRange::up_to(offset)];
        let above = before.trim_end_matches([' ', '\t']);
        let line_break = ["\r\n", "\n", "\r"]
            .into_iter()
            .find(|line_break| above.ends_with(line_break))?;
        Some(&before[above.len() - line_break.len()..])
    }

    /// The edit that puts `lines` above the outermost statement around `offset`.
    fn insert_above(&self, offset: TextSize, lines: &[String]) -> Option<(TextRange, String)> {
        let start = self.body.stmt_range(self.outermost(offset)?).start();
        let new_line = self.new_line_at(start)?;
        Some((TextRange::empty(start), lines.join(new_line) + new_line))
    }
}
