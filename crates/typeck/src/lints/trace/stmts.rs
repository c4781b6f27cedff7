//! Tracing statements.

use std::rc::Rc;

use ladera_hir::{Arm, BinaryOp, Dialect, Expr, ExprId, Stmt, StmtId};

use super::exprs::binary;
use super::memory::{Value, Variable};
use super::races::Action;
use super::{Frame, Tracer, contains};
use crate::{Callee, Intrinsic, Site};

/// What a `for` runs over.
#[derive(Default)]
pub(super) struct Trips {
    pub(super) first: Value,
    pub(super) step: Option<i32>,
    pub(super) count: Option<i64>,
    /// Stands for the number of trips.
    pub(super) extent: Value,
}

impl Tracer<'_> {
    pub(super) fn block(&mut self, frame: &Frame, block: &[StmtId]) -> Option<()> {
        self.nesting += 1;
        for &stmt in block {
            if !self.has_left {
                self.stmt(frame, stmt)?;
            }
        }
        self.nesting -= 1;
        Some(())
    }

    fn stmt(&mut self, frame: &Frame, id: StmtId) -> Option<()> {
        self.spend(1)?;
        let exits = |stmt: &Stmt| matches!(stmt, Stmt::Return(_) | Stmt::Break | Stmt::Continue);
        match frame.body[id] {
            Stmt::Declare { local, value } => {
                let value = value.map_or(Some(Value::literal(Some(0))), |value| {
                    self.expr(frame, value)
                })?;
                self.store(&frame.locals[local.index()], value);
            }
            Stmt::Assign { target, value } => match (&frame.body[target], &frame.body[value]) {
                (Expr::Tuple(targets), Expr::Tuple(values)) => {
                    let values: Vec<Value> = values
                        .iter()
                        .map(|&value| self.expr(frame, value))
                        .collect::<Option<_>>()?;
                    targets
                        .iter()
                        .zip(values)
                        .try_for_each(|(&target, value)| self.assign(frame, target, value))?;
                }
                _ => {
                    let value = self.expr(frame, value)?;
                    self.assign(frame, target, value)?;
                }
            },
            Stmt::Update { target, op, value } => {
                let (value, place) = (self.expr(frame, value)?, self.place(frame, target)?);
                let is_sum = matches!(op, BinaryOp::Add | BinaryOp::Sub);
                self.touch(
                    frame,
                    &place,
                    target,
                    if is_sum { Action::Add } else { Action::Write },
                );
                let (old, is_whole) = (
                    self.load(frame, &place, target),
                    frame.types.ty(target).core().is_whole(),
                );
                let new = match frame.types.method(Site::Update(id)) {
                    Some(_) if op != BinaryOp::MatMul => Value::default(),
                    _ => binary(op, old, value, is_whole),
                };
                self.store(&place, new);
            }
            Stmt::Return(value) => {
                let value =
                    value.map_or(Some(Value::default()), |value| self.expr(frame, value))?;
                self.variables[frame.result] = Rc::new(Variable::new(value));
                self.has_left = frame.depth == 0;
            }
            Stmt::Break | Stmt::Continue => self.has_left = true,
            Stmt::Call(expr)
            | Stmt::Assert {
                condition: expr, ..
            } => _ = self.expr(frame, expr)?,
            Stmt::Pass => {}
            Stmt::If { .. } | Stmt::While { .. } if self.is_in_loop => self.skip(frame, id)?,
            Stmt::While { .. } | Stmt::For { .. } if contains(frame.body, id, &exits) => {
                self.is_uniform &=
                    !contains(frame.body, id, &|stmt| matches!(stmt, Stmt::Return(_)));
                self.skip(frame, id)?;
            }
            Stmt::If {
                ref arms,
                ref otherwise,
            } => {
                let was_uniform = self.is_uniform;
                self.branch(frame, arms, otherwise)?;
                if frame.depth > 0 || !contains(frame.body, id, &exits) {
                    self.is_uniform = was_uniform;
                }
            }
            Stmt::While {
                condition,
                ref body,
                ..
            } => self.repeat(frame, body, |this, _| this.expr(frame, condition))?,
            Stmt::For {
                target,
                iterable,
                ref body,
            } => {
                let trips = self.trips(frame, iterable)?;
                if self.is_in_loop && !trips.extent.is_steady {
                    return self.skip(frame, id);
                }
                self.repeat(frame, body, |this, trip| {
                    let element = match (trip, trips.step) {
                        (0, _) => trips.first,
                        (_, Some(step)) => {
                            binary(BinaryOp::Add, trips.first, Value::literal(Some(step)), true)
                        }
                        _ => Value::default(),
                    };
                    this.assign(
                        frame,
                        target,
                        Value {
                            is_steady: false,
                            ..element
                        },
                    )?;
                    let constant = trips.count.map(|count| i32::from(count > trip));
                    Some(Value {
                        constant,
                        ..trips.extent
                    })
                })?;
            }
            Stmt::Other { .. } => return None,
        }
        Some(())
    }

    pub(super) fn assign(&mut self, frame: &Frame, target: ExprId, value: Value) -> Option<()> {
        for part in frame.body.targets(target) {
            let place = self.place(frame, part)?;
            self.touch(frame, &place, part, Action::Write);
            self.store(&place, if part == target { value } else { value.vague() });
        }
        Some(())
    }

    pub(super) fn trips(&mut self, frame: &Frame, iterable: ExprId) -> Option<Trips> {
        let (Expr::Call { args, .. }, Some(Callee::Intrinsic(intrinsic))) =
            (&frame.body[iterable], frame.types.callee(iterable))
        else {
            let (first, extent) = (self.expr(frame, iterable)?, self.length(frame, iterable));
            return Some(Trips {
                first,
                extent,
                ..Trips::default()
            });
        };
        match (intrinsic, &args[..]) {
            (Intrinsic::Checkpoint, &[inner]) => self.trips(frame, inner),
            (Intrinsic::Reversed | Intrinsic::Enumerate, &[inner]) => {
                let inner = self.trips(frame, inner)?;
                Some(Trips {
                    first: inner.first.vague(),
                    step: None,
                    ..inner
                })
            }
            (Intrinsic::Range | Intrinsic::Parallel, _) => {
                let bounds: Vec<Value> = args
                    .iter()
                    .map(|&arg| self.expr(frame, arg))
                    .collect::<Option<_>>()?;
                let [zero, one] = [0, 1].map(|value| Value::literal(Some(value)));
                let [first, end, step] = match bounds[..] {
                    [end] => [zero, end, one],
                    [first, end] => [first, end, one],
                    _ => bounds.try_into().ok()?,
                };
                let distance = binary(BinaryOp::Sub, end, first, true).constant;
                let count = distance
                    .zip(step.constant)
                    .map(|(distance, step)| (f64::from(distance) / f64::from(step)).ceil() as i64);
                let extent = first.plus(end).plus(step).vague();
                let is_steady = count.is_some() || extent.is_steady && first.constant.is_some();
                Some(Trips {
                    first,
                    step: step.constant,
                    count,
                    extent: Value {
                        is_steady,
                        ..extent
                    },
                })
            }
            _ => self.forget(frame, vec![iterable]).map(|_| Trips::default()),
        }
    }

    fn branch(&mut self, frame: &Frame, arms: &[Arm], otherwise: &[StmtId]) -> Option<()> {
        let Some((arm, rest)) = arms.split_first() else {
            return self.block(frame, otherwise);
        };
        let condition = self.expr(frame, arm.condition)?;
        self.spend(self.variables.len() / 8)?;
        self.is_uniform &= condition.is_uniform;
        self.nesting += 1;
        match condition.constant {
            Some(0) => self.branch(frame, rest, otherwise)?,
            Some(_) => self.block(frame, &arm.body)?,
            None => {
                let before = self.variables.clone();
                self.block(frame, &arm.body)?;
                let taken = std::mem::replace(&mut self.variables, before);
                let taken_has_left = std::mem::take(&mut self.has_left);
                self.branch(frame, rest, otherwise)?;
                if taken_has_left == self.has_left {
                    for (variable, taken) in self.variables.iter_mut().zip(&taken) {
                        if !Rc::ptr_eq(variable, taken) {
                            *variable = Rc::new(taken.either(variable, condition));
                        }
                    }
                } else if std::mem::take(&mut self.has_left) {
                    self.variables = taken;
                }
            }
        }
        self.nesting -= 1;
        Some(())
    }

    /// Follows two trips: the second shows whether what the first computes is kept. `begin` starts a
    /// trip, and says whether it is made.
    fn repeat(
        &mut self,
        frame: &Frame,
        body: &[StmtId],
        begin: impl Fn(&mut Self, i64) -> Option<Value>,
    ) -> Option<()> {
        self.spend(self.variables.len() / 8)?;
        let (before, was_uniform) = (self.variables.clone(), self.is_uniform);
        let was_in_loop = std::mem::replace(&mut self.is_in_loop, true);
        for trip in 0..2 {
            let condition = begin(self, trip)?;
            if condition.constant == Some(0) {
                break;
            }
            self.is_uniform &= condition.is_uniform;
            self.block(frame, body)?;
        }
        (self.is_in_loop, self.is_uniform) = (was_in_loop, was_uniform);
        for (variable, before) in self.variables.iter_mut().zip(&before) {
            if !Rc::ptr_eq(variable, before) {
                let joined = variable.either(before, Value::default());
                *variable = Rc::new(match joined.is_whole() {
                    true => Variable::new(Value {
                        constant: None,
                        is_steady: false,
                        ..joined.read(&[])
                    }),
                    false => variable.blurred(),
                });
            }
        }
        Some(())
    }

    /// Forgets every variable that a statement may write.
    fn skip(&mut self, frame: &Frame, id: StmtId) -> Option<()> {
        let body = frame.body;
        let (mut stmts, mut exprs, mut written) = (vec![id], Vec::new(), Vec::new());
        while let Some(stmt) = stmts.pop() {
            self.spend(1)?;
            stmts.extend(body[stmt].blocks().flatten());
            exprs.extend(body[stmt].exprs());
            match body[stmt] {
                Stmt::Declare { local, .. } => written.push(local),
                Stmt::Assign { target, .. }
                | Stmt::Update { target, .. }
                | Stmt::For { target, .. } => {
                    written.extend(
                        body.targets(target)
                            .into_iter()
                            .filter_map(|place| body.place_root(place)),
                    );
                }
                Stmt::Other { .. } => return None,
                _ => {}
            }
        }
        written
            .into_iter()
            .for_each(|local| self.store(&frame.locals[local.index()], Value::default()));
        self.forget(frame, exprs).map(drop)
    }

    /// Forgets every variable that the calls in `exprs` may write, and gives a value of which nothing is known.
    pub(super) fn forget(&mut self, frame: &Frame, mut exprs: Vec<ExprId>) -> Option<Value> {
        let (body, mut written) = (frame.body, Vec::new());
        while let Some(expr) = exprs.pop() {
            self.spend(1)?;
            body[expr].each_operand(|operand| exprs.push(operand));
            written.extend(frame.written.get(&expr));
            if let (Expr::Call { args, .. }, false) = (&body[expr], frame.is_full) {
                let params = &frame
                    .types
                    .callee(expr)?
                    .signature(self.db, Dialect::Classic)
                    .params;
                let passed = args.iter().zip(params);
                written.extend(
                    passed
                        .filter(|(_, param)| !param.is_by_value())
                        .map(|(arg, _)| arg),
                );
            }
        }
        for local in written
            .into_iter()
            .filter_map(|&place| body.place_root(place))
        {
            self.store(&frame.locals[local.index()], Value::default());
        }
        Some(Value::default())
    }
}
