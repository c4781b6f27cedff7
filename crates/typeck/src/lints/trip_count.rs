//! Loops that count from one constant to another in more steps than their `max_iter`.

use ladera_hir::{
    BinaryOp, Body, Code, Db, Diagnostic, Expr, ExprId, LocalId, Stmt, StmtId, TextSize,
};
use rustc_hash::FxHashMap;

use crate::resolve::int_constant;
use crate::{Callee, Inference, Size, Ty};

/// A block, known by its first statement.
type BlockId = Option<StmtId>;

/// A place where an int variable may change.
#[derive(Clone, Copy)]
struct Write {
    at: TextSize,
    block: BlockId,
    value: Value,
}

#[derive(Clone, Copy)]
enum Value {
    Constant(i32),
    Step(i64),
    Unknown,
}

struct Loops<'a> {
    db: &'a dyn Db,
    body: &'a Body,
    types: &'a Inference,
    /// For each variable, in source order.
    writes: FxHashMap<LocalId, Vec<Write>>,
    returns: Vec<TextSize>,
    /// Each loop, with the block that it stands in.
    loops: Vec<(StmtId, BlockId)>,
}

pub(super) fn check(
    db: &dyn Db,
    body: &Body,
    types: &Inference,
    diagnostics: &mut Vec<Diagnostic>,
) {
    for (stmt, trips) in trip_counts(db, body, types) {
        if let Stmt::While {
            condition,
            max_iter: Some(max_iter),
            ..
        } = body[stmt]
            && trips > max_iter.into()
        {
            let header = body
                .expr_range(condition)
                .cover_offset(body.stmt_range(stmt).start());
            let message = format!("this loop runs {trips} times, but its `max_iter` is {max_iter}");
            let warning = Diagnostic::new(Code::MaxIterTooSmall, header, message);
            diagnostics.push(warning.help(format!("write `max_iter := {trips}`")));
        }
    }
}

/// The loops whose number of trips is known, each with that number.
pub(crate) fn trip_counts(db: &dyn Db, body: &Body, types: &Inference) -> Vec<(StmtId, u64)> {
    if !body
        .stmts()
        .any(|(_, stmt)| matches!(stmt, Stmt::While { .. }))
    {
        return Vec::new();
    }
    let mut loops = Loops {
        db,
        body,
        types,
        writes: FxHashMap::default(),
        returns: Vec::new(),
        loops: Vec::new(),
    };
    loops.collect(body.top());
    for &(arg, _) in types.written_arguments() {
        if let Expr::Local(local) = body[arg] {
            loops.record(
                local,
                Write {
                    at: body.expr_range(arg).start(),
                    block: None,
                    value: Value::Unknown,
                },
            );
        }
    }
    loops
        .writes
        .values_mut()
        .for_each(|writes| writes.sort_by_key(|write| write.at));
    let counted = |&(stmt, block)| Some((stmt, loops.trips(stmt, block)?));
    loops.loops.iter().filter_map(counted).collect()
}

impl Loops<'_> {
    fn record(&mut self, local: LocalId, write: Write) {
        if *self.types.local_ty(local) == Ty::Int {
            self.writes.entry(local).or_default().push(write);
        }
    }

    fn collect(&mut self, stmts: &[StmtId]) {
        let block = stmts.first().copied();
        for &id in stmts {
            let range = self.body.stmt_range(id);
            // A write takes effect after any call inside its statement.
            let write = |value| Write {
                at: range.end(),
                block,
                value,
            };
            match self.body[id] {
                Stmt::Declare { local, value } => {
                    self.record(
                        local,
                        write(value.map_or(Value::Constant(0), |value| self.value(local, value))),
                    );
                }
                Stmt::Assign { target, value } if let Expr::Local(local) = self.body[target] => {
                    self.record(local, write(self.value(local, value)));
                }
                Stmt::Update {
                    target,
                    op: op @ (BinaryOp::Add | BinaryOp::Sub),
                    value,
                } if let Expr::Local(local) = self.body[target] => {
                    let sign = if op == BinaryOp::Add { 1 } else { -1 };
                    let step = self.constant(value).map(|step| sign * i64::from(step));
                    self.record(local, write(step.map_or(Value::Unknown, Value::Step)));
                }
                Stmt::Assign { target, .. }
                | Stmt::Update { target, .. }
                | Stmt::For { target, .. } => {
                    for place in self.body.targets(target) {
                        if let Expr::Local(local) = self.body[place] {
                            self.record(local, write(Value::Unknown));
                        }
                    }
                }
                Stmt::Return(_) | Stmt::Break | Stmt::Continue => self.returns.push(range.start()),
                Stmt::While { .. } => self.loops.push((id, block)),
                _ => {}
            }
            self.body[id].blocks().for_each(|inner| self.collect(inner));
        }
    }

    /// The value of arithmetic on literals and module constants.
    fn constant(&self, expr: ExprId) -> Option<i32> {
        const MAX_OPERATORS: usize = 16;
        match (&self.body[expr], self.types.callee(expr)) {
            _ if let Some(value) = self.types.constant(expr) => Some(value),
            _ if self.body.spine(expr).nth(MAX_OPERATORS).is_some() => None,
            (Expr::Name(_) | Expr::Field { .. }, Some(Callee::Function(item))) => {
                int_constant(self.db, item)
            }
            (&Expr::Binary { op, lhs, rhs }, _) => Size::Fixed(self.constant(lhs)?)
                .binary(op, &Size::Fixed(self.constant(rhs)?))
                .fixed(),
            _ => None,
        }
    }

    fn value(&self, local: LocalId, value: ExprId) -> Value {
        let constant = |expr| self.constant(expr).map(i64::from);
        let is_local = |expr| self.body[expr] == Expr::Local(local);
        let step = match self.body[value] {
            Expr::Binary {
                op: BinaryOp::Add,
                lhs,
                rhs,
            } if is_local(lhs) => constant(rhs),
            Expr::Binary {
                op: BinaryOp::Add,
                lhs,
                rhs,
            } if is_local(rhs) => constant(lhs),
            Expr::Binary {
                op: BinaryOp::Sub,
                lhs,
                rhs,
            } if is_local(lhs) => constant(rhs).map(|step| -step),
            _ => None,
        };
        self.constant(value)
            .map(Value::Constant)
            .or(step.map(Value::Step))
            .unwrap_or(Value::Unknown)
    }

    /// The value of `expr` when the loop `stmt` starts, and what each of its trips adds.
    fn progression(&self, expr: ExprId, stmt: StmtId, block: BlockId) -> Option<(i64, i64)> {
        let Expr::Local(local) = self.body[expr] else {
            return Some((self.constant(expr)?.into(), 0));
        };
        let (range, writes) = (self.body.stmt_range(stmt), self.writes.get(&local)?);
        let first_inside = writes.partition_point(|write| write.at <= range.start());
        let inside = &writes[first_inside..writes.partition_point(|write| write.at <= range.end())];
        let last_before = writes[..first_inside].last()?;
        let is_only_other_write = last_before.block == self.body.top().first().copied()
            && writes.len() == inside.len() + 1;
        let Value::Constant(start) = last_before.value else {
            return None;
        };
        let step = match inside {
            _ if last_before.block != block && !is_only_other_write => return None,
            [] => 0,
            [
                Write {
                    block,
                    value: Value::Step(step),
                    ..
                },
            ] if *block == self.body[stmt].blocks().next()?.first().copied() => *step,
            _ => return None,
        };
        Some((start.into(), step))
    }

    fn trips(&self, stmt: StmtId, block: BlockId) -> Option<u64> {
        let Stmt::While { condition, .. } = self.body[stmt] else {
            return None;
        };
        let Expr::Binary { op, lhs, rhs } = self.body[condition] else {
            return None;
        };
        let (low, high, slack) = match op {
            BinaryOp::Less => (lhs, rhs, 0),
            BinaryOp::LessEqual => (lhs, rhs, 1),
            BinaryOp::Greater => (rhs, lhs, 0),
            BinaryOp::GreaterEqual => (rhs, lhs, 1),
            _ => return None,
        };
        let range = self.body.stmt_range(stmt);
        let next_return = self
            .returns
            .get(self.returns.partition_point(|&at| at < range.start()));
        let ((low, rise), (high, climb)) = (
            self.progression(low, stmt, block)?,
            self.progression(high, stmt, block)?,
        );
        let (gap, closing) = (
            u64::try_from(high - low + slack).ok()?,
            u64::try_from(rise - climb).ok()?,
        );
        if closing == 0 || next_return.is_some_and(|&at| range.contains(at)) {
            return None;
        }
        Some(gap.div_ceil(closing))
    }
}
