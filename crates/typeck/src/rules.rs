//! Classic loma's rules on where statements may stand.

use ladera_hir::{Body, Code, Diagnostic, Expr, Severity, Stmt, StmtId, TextRange, TextSize};

pub(crate) fn check(body: &Body, diagnostics: &mut Vec<Diagnostic>) {
    let mut rules = Rules {
        body,
        last_uses: last_uses(body),
        diagnostics,
        course_allows_declaration: true,
    };
    for (position, &stmt) in body.top().iter().enumerate() {
        // A syntax error can leave a statement in the wrong block, or make two of one.
        let next = body
            .top()
            .get(position + 1)
            .filter(|_| !body.has_syntax_errors());
        rules.stmt(stmt, next.map(|&next| body.stmt_range(next)), None);
    }
}

/// For each local, where its last use ends.
pub(crate) fn last_uses(body: &Body) -> Vec<TextSize> {
    let mut last_uses = vec![TextSize::default(); body.locals().len()];
    for (id, expr) in body.exprs() {
        if let Expr::Local(local) = expr {
            last_uses[local.index()] = last_uses[local.index()].max(body.expr_range(id).end());
        }
    }
    last_uses
}

struct Rules<'a> {
    body: &'a Body,
    last_uses: Vec<TextSize>,
    diagnostics: &'a mut Vec<Diagnostic>,
    /// The course compiler keeps one flag for this, which the end of any inner block sets again. So it
    /// takes a declaration that follows an `if` or a `while` in the same block, and programs rely on it.
    course_allows_declaration: bool,
}

impl Rules<'_> {
    /// `later` is the next statement of the function's own block; `block_end` is `None` in that block.
    fn stmt(&mut self, id: StmtId, later: Option<TextRange>, block_end: Option<TextSize>) {
        let (stmt, range) = (&self.body[id], self.body.stmt_range(id));
        match (stmt, later, block_end) {
            (Stmt::Return(_), Some(later), _) => {
                let help = match block_end {
                    Some(_) => {
                        "put the rest of the function in an `else`, or keep the result in a variable until the end"
                    }
                    None => "remove the statements after it, which never run",
                };
                let early = Diagnostic::new(
                    Code::ReturnNotLastStmt,
                    range,
                    "`return` must be in the function's last statement",
                );
                self.diagnostics.push(
                    early
                        .note(
                            TextRange::empty(later.start()),
                            "this statement comes after it",
                        )
                        .help(help),
                );
            }
            (&Stmt::Declare { local, .. }, _, Some(block_end))
                if !self.body.has_syntax_errors() =>
            {
                let ident = &self.body[local].ident;
                let message = format!(
                    "`{}` is declared inside a block, not at the top level of its function",
                    ident.name
                );
                let mut nested =
                    Diagnostic::new(Code::DeclarationNotOutmostLevel, ident.range, message);
                if self.course_allows_declaration && self.last_uses[local.index()] <= block_end {
                    nested.severity = Severity::Warning;
                }
                self.diagnostics.push(nested.help(
                    "declare it before the outermost `if` or `while`, and only assign to it here",
                ));
            }
            _ => {}
        }
        let resets = match stmt {
            Stmt::If { arms, .. } => arms.len(),
            Stmt::While { .. } | Stmt::For { .. } | Stmt::Other { .. } => 1,
            _ => return,
        };
        for (position, block) in stmt.blocks().enumerate() {
            self.course_allows_declaration &= position >= resets;
            let end = block.last().map(|&last| self.body.stmt_range(last).end());
            block.iter().for_each(|&inner| self.stmt(inner, later, end));
        }
        self.course_allows_declaration |= stmt.blocks().next().is_some();
    }
}
