//! Statements.

use ladera_hir::{Arm, ExprId, Stmt, StmtId};
use ladera_ir::{Op, Type, Value};

use crate::function::Context;
use crate::types::buffer_type;

/// A longer `elif` chain is cut into runs that follow each other, so that the IR stays shallow.
const MOST_NESTED_ARMS: usize = 8;

impl Context<'_, '_> {
    pub(crate) fn block(&mut self, block: &[StmtId]) {
        let returns = self.returns;
        for &stmt in block {
            self.point_at(self.body.stmt_range(stmt));
            if let Stmt::Declare { local, .. } = self.body[stmt] {
                let leaves = self
                    .lowerer
                    .types
                    .leaves(self.lowerer.db, self.inference.local_ty(local));
                let views = leaves
                    .iter()
                    .map(|leaf| self.builder.alloc(buffer_type(leaf)))
                    .collect();
                self.locals[local.index()] = self.temporary(views).leaves.start;
            }
            self.unless_returned_since(returns, Vec::new(), |this| {
                this.stmt(stmt);
                Vec::new()
            });
        }
    }

    /// Skips `body`, and gives `skipped`, if one of the `return`s after the first `returns` has run.
    fn unless_returned_since(
        &mut self,
        returns: usize,
        skipped: Vec<Value>,
        mut body: impl FnMut(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        if self.returns == returns {
            return body(self);
        }
        let has_returned = self.builder.load(self.has_returned);
        self.branch(has_returned, |this, skips| {
            if skips { skipped.clone() } else { body(this) }
        })
    }

    fn stmt(&mut self, stmt: StmtId) {
        match self.body[stmt] {
            Stmt::Declare { value: None, .. } => {}
            Stmt::Declare {
                local,
                value: Some(value),
            } => {
                let (snapshot, place) = (self.evaluate(value).0, self.local(local));
                self.assign(&place, snapshot);
            }
            Stmt::Assign { target, value } => {
                let (snapshot, source) = self.evaluate(value);
                let place = self.place(target);
                self.assign(&place, snapshot);
                source.inspect(|source| self.rebind(&place, source));
            }
            Stmt::If {
                ref arms,
                ref otherwise,
            } => self.if_chain(arms, otherwise),
            Stmt::While {
                condition,
                ref body,
                ..
            } => self.while_loop(condition, body),
            Stmt::Return(value) => {
                if let Some(value) = value {
                    let snapshot = self.evaluate(value).0;
                    self.assign(&self.result.clone(), snapshot);
                }
                self.builder.store(self.has_returned, true.into());
                self.returns += 1;
            }
            Stmt::Call(call) => _ = self.place(call),
            Stmt::Pass => {}
            _ => unreachable!("the file has no errors"),
        }
    }

    fn if_chain(&mut self, arms: &[Arm], otherwise: &[StmtId]) {
        if arms.len() <= MOST_NESTED_ARMS {
            return self.arms(arms, &mut |this| this.block(otherwise));
        }
        let is_undecided = self.builder.cell_with(true.into());
        for run in arms.chunks(MOST_NESTED_ARMS).map(Some).chain([None]) {
            let condition = self.builder.load(is_undecided);
            self.branch(condition, |this, holds| {
                match run {
                    Some(run) if holds => {
                        this.builder.store(is_undecided, false.into());
                        this.arms(run, &mut |this| {
                            this.builder.store(is_undecided, true.into())
                        });
                    }
                    None if holds => this.block(otherwise),
                    _ => {}
                }
                Vec::new()
            });
        }
    }

    fn arms(&mut self, arms: &[Arm], otherwise: &mut dyn FnMut(&mut Self)) {
        let [arm, rest @ ..] = arms else {
            return otherwise(self);
        };
        self.point_at(self.body.expr_range(arm.condition));
        let condition = self.truth(arm.condition);
        self.branch(condition, |this, holds| {
            if holds {
                this.block(&arm.body)
            } else {
                this.arms(rest, otherwise)
            }
            Vec::new()
        });
    }

    fn while_loop(&mut self, condition: ExprId, body: &[StmtId]) {
        let (at, returns) = (self.builder.at, self.returns);
        let (enters, trip) = (self.truth(condition), self.builder.var(Type::I32));
        self.builder.open();
        self.block(body);
        self.builder.at = at;
        let again = self.unless_returned_since(returns, vec![false.into()], |this| {
            vec![this.truth(condition)]
        });
        let body = self.builder.close(vec![trip], again);
        self.builder.at = at;
        self.builder.repeat(Op::While, &[enters], body);
    }
}
