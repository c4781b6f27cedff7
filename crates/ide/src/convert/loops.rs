//! The `while` loops that only count, and the `range` of each.

use ladera_hir::{BinaryOp, Direction, Expr, ExprId, LocalId, Stmt, StmtId, TextRange, UnaryOp};
use ladera_typeck::{Callee, Ty, signature};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Edits;
use super::exprs::{Kind, parts};
use super::parameters::is_shared;
use super::statements::Function;
use super::uses::assignment;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Start {
    Literal(i32),
    /// The value that this statement, right before the loop, gives the counter.
    Moved(StmtId, ExprId),
    /// Whatever the counter holds.
    Counter,
}

#[derive(Clone, Copy)]
pub(super) struct Count {
    pub(super) counter: LocalId,
    pub(super) start: Start,
    bound: ExprId,
    /// Whether the bound is among the counter's values.
    is_inclusive: bool,
    pub(super) step: i32,
    /// The loop's last statement, which takes the step.
    pub(super) increment: StmtId,
}

impl Function<'_> {
    pub(super) fn find_counts(&mut self, edits: &Edits) {
        if !self.can_call("range") {
            return;
        }
        let stmts = self.body.stmts();
        self.counts = stmts
            .filter_map(|(id, _)| Some((id, self.count(id, edits)?)))
            .collect();
        let increments: FxHashSet<_> = self.counts.values().map(|it| it.increment).collect();
        let mut only_literals = FxHashMap::default();
        for (id, mut count) in self.counts.clone() {
            let counter = count.counter;
            let only_literal = *(only_literals.entry(counter))
                .or_insert_with(|| self.only_literal(counter, &increments));
            if let Some(start) = only_literal
                .map(Start::Literal)
                .or_else(|| self.last_value(id, counter))
            {
                count.start = start;
                self.counts.insert(id, count);
                self.uses.binders.insert(id, counter);
            }
        }
    }

    fn count(&self, id: StmtId, edits: &Edits) -> Option<Count> {
        use BinaryOp::*;
        let Stmt::While {
            condition,
            ref body,
            ..
        } = self.body[id]
        else {
            return None;
        };
        let ([_, .., increment], &Expr::Binary { op, lhs, rhs }) =
            (&body[..], &self.body[condition])
        else {
            return None;
        };
        let (counter, value) = assignment(self.body, *increment)?;
        let is_counter = |expr| self.body[expr] == Expr::Local(counter);
        let step = match self.body[value?] {
            Expr::Binary { op: Add, lhs, rhs } if is_counter(lhs) => self.literal(rhs)?,
            Expr::Binary { op: Add, lhs, rhs } if is_counter(rhs) => self.literal(lhs)?,
            Expr::Binary { op: Sub, lhs, rhs } if is_counter(lhs) => {
                self.literal(rhs)?.checked_neg()?
            }
            _ => return None,
        };
        let (bound, rises) = match op {
            Less | LessEqual | Greater | GreaterEqual if is_counter(lhs) || is_counter(rhs) => {
                let rises = matches!(op, Less | LessEqual) == is_counter(lhs);
                (if is_counter(lhs) { rhs } else { lhs }, rises)
            }
            _ => return None,
        };
        let inside = self.uses.span(body);
        let counts = step.signum() == if rises { 1 } else { -1 }
            && *self.types.local_ty(counter) == Ty::Int
            && !self.is_reference(counter)
            && self.kind(bound) == Kind::Int
            && self.uses.writes_of_in(counter, inside).len() == 1
            && self.is_invariant(bound, inside)
            && !self.uses.is_live_after(id, counter)
            && edits.is_alone(self.body.stmt_range(*increment));
        counts.then_some(Count {
            counter,
            start: Start::Counter,
            bound,
            is_inclusive: matches!(op, LessEqual | GreaterEqual),
            step,
            increment: *increment,
        })
    }

    /// An int literal, with or without a sign.
    pub(super) fn literal(&self, expr: ExprId) -> Option<i32> {
        match self.body[expr] {
            Expr::Int(value) => Some(value),
            Expr::Unary {
                op: UnaryOp::Neg,
                operand,
            } if let Expr::Int(value) = self.body[operand] => value.checked_neg(),
            _ => None,
        }
    }

    /// Whether a parameter is, or holds, memory of the caller's.
    fn is_reference(&self, local: LocalId) -> bool {
        let param = signature(self.db, self.item).params.get(local.index());
        param.is_some_and(|it| it.direction != Direction::In || is_shared(self.db, &it.ty))
    }

    /// Whether the statements at `inside` leave the value of `expr` as it is.
    fn is_invariant(&self, expr: ExprId, inside: TextRange) -> bool {
        // Two references may be one, unless one holds only floats and the other only ints.
        let may_change = |read: &Ty| {
            self.uses.writes_in(inside).iter().any(|write| {
                let written = write.place.map(|place| self.types.ty(place).core());
                self.is_reference(write.local) && !(written == Some(&Ty::Float) && *read == Ty::Int)
            })
        };
        let reads_float = parts(self.body, expr).any(|part| *self.types.ty(part) == Ty::Float);
        parts(self.body, expr).all(|part| match self.body[part] {
            Expr::Local(local) => {
                self.uses.writes_of_in(local, inside).is_empty()
                    && !(self.is_reference(local)
                        && may_change(if reads_float { &Ty::Float } else { &Ty::Int }))
            }
            _ => !matches!(self.types.callee(part), Some(Callee::Function(_))),
        })
    }

    fn assigned_literal(&self, stmt: StmtId) -> Option<i32> {
        let (_, value) = assignment(self.body, stmt)?;
        value.map_or(Some(0), |value| self.literal(value))
    }

    /// The one value that a counter gets outside its loops. What a loop leaves in it is never read.
    fn only_literal(&self, counter: LocalId, increments: &FxHashSet<StmtId>) -> Option<i32> {
        let writes = self.uses.writes_of(counter).iter();
        let others = writes.filter(|it| !it.stmt.is_some_and(|stmt| increments.contains(&stmt)));
        let mut values = others.map(|write| self.assigned_literal(write.stmt?));
        let first = values.next().filter(|_| !self.is_param(counter))?;
        first.filter(|_| values.all(|other| other == first))
    }

    /// The value of the last assignment above the loop, if every way into the loop comes from there.
    fn last_value(&self, id: StmtId, counter: LocalId) -> Option<Start> {
        let range = self.body.stmt_range(id);
        let above = self
            .uses
            .writes_of_in(counter, TextRange::up_to(range.start()));
        let stmt = above.last()?.stmt?;
        let (from, to) = (self.uses.place_of(stmt), self.uses.place_of(id));
        if from.in_loop != to.in_loop || !self.uses.span(from.block).contains_range(range) {
            return None;
        } else if let Some(literal) = self.assigned_literal(stmt) {
            return Some(Start::Literal(literal));
        }
        let value = assignment(self.body, stmt)?.1?;
        let can_move = from.block.get(from.position + 1) == Some(&id)
            && self.kind(value) == Kind::Int
            && !self.uses.names(value, counter)
            && self.uses.writes_in(self.body.expr_range(value)).is_empty();
        can_move.then_some(Start::Moved(stmt, value))
    }

    /// `for counter in range(...)`
    pub(super) fn header(&self, id: StmtId, count: &Count) -> String {
        let mut name = self.name(count.counter);
        let start = match count.start {
            Start::Literal(value) => value.to_string(),
            Start::Moved(_, value) => self.text(value),
            Start::Counter => name.into(),
        };
        let stop = self.plus(
            count.bound,
            i32::from(count.is_inclusive) * count.step.signum(),
        );
        // The condition names it once, and the step twice.
        let is_unused = self
            .uses
            .mentions_in(count.counter, self.body.stmt_range(id))
            .len()
            == 3;
        if is_unused && !self.has_variable("_") {
            name = "_";
        }
        match (count.step, start.as_str(), stop.as_str()) {
            (1, "0", _) => format!("for {name} in range({stop})"),
            (1, ..) => format!("for {name} in range({start}, {stop})"),
            (-1, _, "0") if is_unused => format!("for {name} in range({start})"),
            (step, ..) => format!("for {name} in range({start}, {stop}, {step})"),
        }
    }

    /// The text of `expr + offset`.
    fn plus(&self, expr: ExprId, offset: i32) -> String {
        let undoes =
            |op, rhs| self.literal(rhs) == Some(if op == BinaryOp::Sub { offset } else { -offset });
        match self.body[expr] {
            _ if offset == 0 => self.text(expr),
            _ if let Some(sum) = self.literal(expr).and_then(|it| it.checked_add(offset)) => {
                sum.to_string()
            }
            Expr::Binary {
                op: op @ (BinaryOp::Add | BinaryOp::Sub),
                lhs,
                rhs,
            } if undoes(op, rhs) && self.kind(lhs) == Kind::Int => self.text(lhs),
            _ => format!("{} {offset:+}", self.text(expr)),
        }
    }
}
