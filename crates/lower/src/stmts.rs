//! Statements, and branches.

use ladera_hir::{Expr, ExprId, Stmt, StmtId};
use ladera_ir::{Op, ScalarType, Text};

use crate::emitter::Regions;
use crate::frame::Frame;

/// A longer `elif` chain is cut into runs that follow each other, so that the IR stays shallow.
const MOST_NESTED_ARMS: usize = 8;

impl Frame<'_, '_> {
    pub(crate) fn stmt(&mut self, stmt: StmtId) {
        let body = self.body;
        match body[stmt] {
            Stmt::Declare { local, value } => self.declare(stmt, local, value),
            Stmt::Assign { target, value } => self.assign(stmt, target, value),
            Stmt::Update { target, op, value } => self.update(stmt, target, op, value),
            Stmt::If {
                ref arms,
                ref otherwise,
            } => {
                let conditions = Vec::from_iter(arms.iter().map(|arm| arm.condition));
                self.choose(&conditions, &mut |this, chosen| {
                    this.block(arms.get(chosen).map_or(otherwise, |arm| &arm.body))
                });
            }
            Stmt::While {
                condition,
                ref body,
                ..
            } => self.while_loop(condition, body),
            Stmt::For {
                target,
                iterable,
                ref body,
            } => self.for_loop(stmt, target, iterable, body),
            Stmt::Break => self.leave(1, true),
            Stmt::Continue => self.leave(1, false),
            Stmt::Return(value) => self.return_stmt(value),
            Stmt::Assert { condition, message } => {
                let holds = self.number_as(condition, ScalarType::Bool);
                let text = match message.map(|message| &body[message]) {
                    Some(Expr::Text(text)) => format!("assertion failed: {text}"),
                    _ => "assertion failed".into(),
                };
                self.point_at(body.stmt_range(stmt));
                self.out
                    .builder
                    .effect(Op::Assert(Text::plain(&text)), &[holds]);
            }
            Stmt::Call(call) => _ = self.value(call),
            Stmt::Pass => {}
            Stmt::Other { .. } => unreachable!("the file has no errors"),
        }
    }

    /// Runs `arm` with the position of the first condition that holds, or else with their number.
    pub(crate) fn choose(&mut self, conditions: &[ExprId], arm: &mut dyn FnMut(&mut Self, usize)) {
        let count = conditions.len();
        if count <= MOST_NESTED_ARMS {
            return self.arms(conditions, 0, arm);
        }
        let is_undecided = self.out.builder.cell_with(true.into());
        for first in (0..count).step_by(MOST_NESTED_ARMS) {
            let (end, goes_on) = (
                count.min(first + MOST_NESTED_ARMS),
                self.out.builder.load(is_undecided),
            );
            self.when(goes_on, true, |this| {
                this.out.builder.store(is_undecided, false.into());
                this.arms(
                    &conditions[..end],
                    first,
                    &mut |this, chosen| match chosen {
                        _ if chosen < end || end == count => arm(this, chosen),
                        _ => this.out.builder.store(is_undecided, true.into()),
                    },
                );
            });
        }
    }

    fn arms(&mut self, conditions: &[ExprId], next: usize, arm: &mut dyn FnMut(&mut Self, usize)) {
        let Some(&condition) = conditions.get(next) else {
            return arm(self, next);
        };
        self.point_at(self.body.expr_range(condition));
        let condition = self.number_as(condition, ScalarType::Bool);
        self.branch(condition, |this, holds| {
            match holds {
                true => arm(this, next),
                false => this.arms(conditions, next + 1, arm),
            }
            Vec::new()
        });
    }
}
