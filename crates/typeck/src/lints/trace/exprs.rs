//! Tracing expressions and calls.

use ladera_hir::{BinaryOp, Clause, Direction, Expr, ExprId, Item, MAX_TRACED_CALLS, UnaryOp};
use smallvec::SmallVec;

use super::memory::{Line, Value};
use super::races::Action;
use super::{Frame, Place, PureCalls, Tracer, is_traceable};
use crate::inference::fold;
use crate::resolve::int_constant;
use crate::{Callee, Conversion, Intrinsic, Meaning, Param, Plan, Site, Ty, signature};

impl Tracer<'_> {
    pub(super) fn place(&mut self, frame: &Frame, expr: ExprId) -> Option<Place> {
        let mut place = frame.locals[frame.body.place_root(expr)?.index()].clone();
        let steps: SmallVec<ExprId, 8> = frame.body.spine(expr).collect();
        self.spend(steps.len() + place.path.len())?;
        for &step in steps.iter().rev().skip(1) {
            match (frame.types.meaning(step), &frame.body[step]) {
                (Meaning::Field(number) | Meaning::Component(number), _) => {
                    place.enter(Value::literal(Some(number as i32)))
                }
                (_, Expr::Index { index, .. }) => {
                    let mut is_sliced = false;
                    for &subscript in frame.body.subscripts(index) {
                        let index = self.expr(frame, subscript)?;
                        let is_from_end = index.constant.is_some_and(i32::is_negative);
                        place.enter(if is_from_end { index.vague() } else { index });
                        is_sliced |= matches!(frame.body[subscript], Expr::Slice { .. });
                    }
                    place.is_sliced |= is_sliced;
                }
                _ => return None,
            }
        }
        Some(place)
    }

    pub(super) fn load(&self, frame: &Frame, place: &Place, expr: ExprId) -> Value {
        let mut value = self.variables[place.variable].read(&place.path);
        value.is_uniform &= place.is_uniform;
        if let Some(start) = &mut value.start {
            start.read.get_or_insert(
                frame
                    .exit
                    .unwrap_or((frame.item, frame.body.expr_range(expr))),
            );
        }
        // In a loop, a slice is often empty until its cells have been written.
        if place.is_sliced && self.is_in_loop {
            value.vague()
        } else {
            value
        }
    }

    /// What is known of the length of an array, which reads none of its cells.
    pub(super) fn length(&self, frame: &Frame, array: ExprId) -> Value {
        let is_param = |local: ladera_hir::LocalId| {
            frame.depth == 0 && frame.body[local].kind == ladera_hir::LocalKind::Param
        };
        match (&frame.body[array], frame.types.ty(array)) {
            (_, Ty::Array(array)) if array.length.fixed().is_some() => Value::literal(None),
            (&Expr::Local(local), Ty::Array(_)) if is_param(local) => Value::literal(None),
            _ => Value::default(),
        }
    }

    pub(super) fn expr(&mut self, frame: &Frame, expr: ExprId) -> Option<Value> {
        let Frame { body, types, .. } = *frame;
        let is_operator =
            |&step: &ExprId| matches!(body[step], Expr::Unary { .. } | Expr::Binary { .. });
        let operators: SmallVec<ExprId, 8> = body.spine(expr).take_while(is_operator).collect();
        let first = operators
            .last()
            .map_or(Some(expr), |&last| body[last].first_operand())?;
        self.spend(1 + operators.len())?;
        self.nesting += 1;
        let was_uniform = self.is_uniform;
        let typed = |value: Value, step| match types.ty(step) {
            Ty::Error if !matches!(body[step], Expr::Comprehension { .. } | Expr::Slice { .. }) => {
                Value::default()
            }
            ty if ty.core().is_whole()
                || types.conversion(step) == Some(Conversion::FloatToInt) =>
            {
                value.flat()
            }
            _ => value,
        };
        let mut value = typed(self.operand(frame, first)?, first);
        for &step in operators.iter().rev() {
            let is_exact = types.ty(step).is_whole();
            value = match body[step] {
                Expr::Binary { op, rhs, .. } => {
                    self.is_uniform &=
                        value.is_uniform || !matches!(op, BinaryOp::And | BinaryOp::Or);
                    binary(op, value, self.expr(frame, rhs)?, is_exact || op.is_test())
                }
                Expr::Unary {
                    op: UnaryOp::Neg, ..
                } => binary(BinaryOp::Sub, Value::literal(Some(0)), value, true),
                Expr::Unary {
                    op: UnaryOp::Not, ..
                } => binary(BinaryOp::Equal, Value::literal(Some(0)), value, true),
                _ => value.plus(value),
            };
            let is_users_operator = types
                .method(Site::Expr(step))
                .is_some_and(|method| !method.item.file(self.db).is_library(self.db));
            value = typed(
                if is_users_operator {
                    value.vague()
                } else {
                    value
                },
                step,
            );
        }
        (self.nesting, self.is_uniform) = (self.nesting - 1, was_uniform);
        Some(value)
    }

    fn operand(&mut self, frame: &Frame, expr: ExprId) -> Option<Value> {
        let Frame { body, types, .. } = *frame;
        Some(match body[expr] {
            Expr::Int(value) => Value::literal(Some(value)),
            Expr::Bool(value) => Value::literal(Some(value.into())),
            Expr::Float(value) => {
                Value::literal(Some(value as i32).filter(|&whole| f64::from(whole) == value))
            }
            Expr::Call {
                callee, ref args, ..
            } => return self.call(frame, expr, callee, args),
            Expr::Name(_) | Expr::Field { .. }
                if let Some(Callee::Function(item)) = types.callee(expr) =>
            {
                Value::literal(int_constant(self.db, item))
            }
            // A size parameter, which differs between the calls of a callee.
            Expr::Name(_) if frame.depth == 0 => Value::literal(None),
            _ if is_place(frame, expr) => {
                let place = self.place(frame, expr)?;
                if !types.ty(expr).is_array() || !place.path.is_empty() {
                    self.touch(frame, &place, expr, Action::Read);
                }
                self.load(frame, &place, expr)
            }
            Expr::Comprehension {
                value, ref clauses, ..
            } if let [Clause::For { target, iterable }] = clauses[..] => {
                let trips = self.trips(frame, iterable)?;
                if self.is_in_loop && !trips.extent.is_steady
                    || trips.count.is_some_and(|count| count < 1)
                {
                    return self.forget(frame, vec![value]);
                }
                self.assign(frame, target, trips.first.vague())?;
                self.is_uniform &= trips.extent.is_uniform;
                let was_in_loop = std::mem::replace(&mut self.is_in_loop, true);
                let element = self.expr(frame, value)?;
                self.is_in_loop = was_in_loop;
                element.plus(trips.extent)
            }
            Expr::Tuple(_) | Expr::List(_) | Expr::Slice { .. } => {
                let mut parts = Vec::new();
                body[expr].each_operand(|part| parts.push(part));
                self.sum(frame, &parts)?.vague()
            }
            _ => return self.forget(frame, vec![expr]),
        })
    }

    fn sum(&mut self, frame: &Frame, parts: &[ExprId]) -> Option<Value> {
        parts.iter().try_fold(Value::literal(None), |sum, &part| {
            Some(sum.plus(self.expr(frame, part)?))
        })
    }

    fn call(
        &mut self,
        frame: &Frame,
        call: ExprId,
        function: ExprId,
        args: &[ExprId],
    ) -> Option<Value> {
        let types = frame.types;
        match (types.callee(call), types.plan(call), &frame.body[function]) {
            (_, Some(Plan::Append | Plan::Pop), &Expr::Field { base, .. }) => {
                self.sum(frame, args)?;
                self.assign(frame, base, Value::default())?;
                Some(Value::default())
            }
            (_, Some(Plan::Derive(_)), _) => Some(Value::default()),
            (Some(Callee::Class(_)), ..) | (_, Some(Plan::Fold), _) => {
                Some(self.sum(frame, args)?.vague())
            }
            (Some(Callee::Intrinsic(intrinsic)), ..) => self.intrinsic(frame, intrinsic, args),
            (Some(Callee::Function(callee)), ..) => {
                self.enter(frame, call, callee, types.arguments(call, args).collect())
            }
            (.., &Expr::Field { base, .. })
                if let Some(method) = types.method(Site::Expr(function)) =>
            {
                let args = [Some(base)].into_iter().chain(types.arguments(call, args));
                self.enter(frame, call, method.item, args.collect())
            }
            _ => self.forget(frame, vec![call]),
        }
    }

    fn intrinsic(&mut self, frame: &Frame, intrinsic: Intrinsic, args: &[ExprId]) -> Option<Value> {
        use Intrinsic::*;
        Some(match (intrinsic, args) {
            (ThreadId, _) => Value {
                line: Some(Line::WORK_ITEM),
                ..Value::default()
            },
            (Len, &[array]) => self.length(frame, array),
            (AtomicAdd, &[target, amount]) => {
                let (amount, place) = (self.expr(frame, amount)?, self.place(frame, target)?);
                self.touch(frame, &place, target, Action::Add);
                self.store(&place, self.load(frame, &place, target).plus(amount));
                Value::default()
            }
            (IntToFloat | FloatToInt | Bool | Int | Float | Double | Sum, _) => {
                self.sum(frame, args)?
            }
            (StopGradient, _) => self.sum(frame, args)?.flat(),
            (MakeDual | Dual, _) => self.sum(frame, args)?.vague(),
            _ if intrinsic.is_plain() => self.sum(frame, args)?.curved(),
            _ => self.forget(frame, args.to_vec())?,
        })
    }

    /// `args` has the argument of each parameter, unless that takes its default.
    fn enter(
        &mut self,
        frame: &Frame,
        call: ExprId,
        callee: Item,
        args: Vec<Option<ExprId>>,
    ) -> Option<Value> {
        let (db, first_own) = (self.db, self.variables.len());
        let params = &signature(db, callee).params;
        if params.len() != args.len() {
            return self.forget(frame, vec![call]);
        }
        let may_write = |param: &Param| {
            param.direction != Direction::In || !frame.is_full && !param.is_by_value()
        };
        let (mut places, mut arguments) = (Vec::new(), Value::literal(None));
        for (arg, param) in args.into_iter().zip(params) {
            let (place, value) = match arg {
                Some(arg) if !param.is_by_value() && is_place(frame, arg) => {
                    let place = self.place(frame, arg)?;
                    (Some(place.clone()), self.load(frame, &place, arg))
                }
                Some(arg) => (None, self.expr(frame, arg)?),
                None => (None, Value::literal(None)),
            };
            arguments = arguments.plus(value);
            places.push(place.unwrap_or_else(|| self.allocate(value)));
        }
        let mut result = Value::default();
        if self.pure_calls == PureCalls::Assume && !params.iter().any(may_write) {
            result = arguments;
            self.passes_start |= result.start.is_some();
        } else if frame.depth < MAX_TRACED_CALLS && is_traceable(db, callee) {
            let site = frame.call.unwrap_or(frame.body.expr_range(call));
            let mut inner = self.frame(callee, places, frame.depth + 1, Some(site))?;
            let is_foreign = callee.file(db) != frame.item.file(db);
            inner.exit = frame
                .exit
                .or(is_foreign.then(|| (frame.item, frame.body.expr_range(call))));
            self.block(&inner, inner.body.top())?;
            result = self.variables[inner.result].read(&[]);
        } else {
            for (place, _) in places
                .iter()
                .zip(params)
                .filter(|(_, param)| may_write(param))
            {
                self.store(place, Value::default());
            }
        }
        self.variables.truncate(first_own);
        Some(result)
    }
}

impl Place {
    fn enter(&mut self, index: Value) {
        self.is_uniform &= index.is_uniform;
        if !self.is_sliced {
            self.path.push(index.constant);
            match (&mut self.cell, index.as_line()) {
                (Some(cell), Some(line)) => cell.push(line),
                _ => self.cell = None,
            }
        }
    }
}

fn is_place(frame: &Frame, expr: ExprId) -> bool {
    let is_stored = |step| {
        frame.types.method(Site::Expr(step)).is_none()
            && !matches!(frame.types.ty(step), Ty::Function(_) | Ty::Error)
    };
    frame.body.place_root(expr).is_some() && frame.body.spine(expr).all(is_stored)
}

/// `is_exact` says whether int arithmetic gives the operator's value on whole numbers.
pub(super) fn binary(op: BinaryOp, a: Value, b: Value, is_exact: bool) -> Value {
    let operands = a.constant.zip(b.constant).filter(|_| is_exact);
    let constant = operands.and_then(|(a, b)| {
        Some(i32::from(match op {
            BinaryOp::Less => a < b,
            BinaryOp::LessEqual => a <= b,
            BinaryOp::Greater => a > b,
            BinaryOp::GreaterEqual => a >= b,
            BinaryOp::Equal => a == b,
            BinaryOp::NotEqual => a != b,
            BinaryOp::And => a != 0 && b != 0,
            BinaryOp::Or => a != 0 || b != 0,
            _ => return fold(op, a, b),
        }))
    });
    let mut value = match op {
        BinaryOp::Mul if a.constant == Some(0) || b.constant == Some(0) => {
            return Value::literal(Some(0));
        }
        BinaryOp::Mul | BinaryOp::MatMul => a.times(b),
        BinaryOp::Div => a.times(b.curved()),
        BinaryOp::Pow => a.plus(b).curved(),
        _ if op.is_test() || op == BinaryOp::FloorDiv => a.plus(b).flat(),
        _ => a.plus(b),
    };
    // A starting value on both sides may cancel.
    if op != BinaryOp::Mul && a.start.is_some() && b.start.is_some() {
        value.start = None;
    }
    let lines = a.as_line().zip(b.as_line()).filter(|_| is_exact);
    let line = lines.and_then(|(a, b)| a.binary(op, b));
    Value {
        constant: constant.or(line.and_then(Line::constant)),
        line,
        ..value
    }
}
