//! Expressions other than calls. Operands are evaluated from left to right.

use ladera_hir::{BinaryOp, Expr, ExprId};
use ladera_ir::{Op, Operator, Scalar, ScalarType, Text, Value};
use ladera_typeck::Conversion;

use crate::function::Context;
use crate::places::Place;
use crate::types::scalar_type;

pub(crate) enum Operand {
    Number(Value),
    Place(Place),
}

impl Operand {
    fn place(self) -> Place {
        match self {
            Operand::Place(place) => place,
            Operand::Number(_) => unreachable!("the checker found a place"),
        }
    }
}

impl Context<'_, '_> {
    fn operand(&mut self, expr: ExprId) -> Operand {
        let spine: Vec<ExprId> = self.body.spine(expr).collect();
        let step = |first, &part: &ExprId| Some(self.step(part, first));
        spine
            .iter()
            .rev()
            .fold(None, step)
            .expect("a spine holds its expression")
    }

    pub(crate) fn place(&mut self, expr: ExprId) -> Place {
        self.operand(expr).place()
    }

    /// The value of an int or a float, after its implicit conversion.
    pub(crate) fn number(&mut self, expr: ExprId) -> Value {
        let operand = self.operand(expr);
        self.converted(expr, operand)
    }

    pub(crate) fn truth(&mut self, expr: ExprId) -> Value {
        let number = self.number(expr);
        self.is_nonzero(number)
    }

    /// The value, leaf by leaf, and the place that any unsized arrays in it stay at.
    pub(crate) fn evaluate(&mut self, expr: ExprId) -> (Vec<Option<Value>>, Option<Place>) {
        if self.inference.ty(expr).is_number() {
            return (vec![Some(self.number(expr))], None);
        }
        let place = self.place(expr);
        (self.snapshot(&place), Some(place))
    }

    fn is_nonzero(&mut self, number: Value) -> Value {
        self.builder
            .math(Operator::Ne, &[number, self.builder.zero_like(number)])
    }

    fn converted(&mut self, expr: ExprId, operand: Operand) -> Value {
        let value = match operand {
            Operand::Number(value) => value,
            Operand::Place(place) => self.load(&place, place.leaves.start),
        };
        let to = match self.inference.conversion(expr) {
            None => return value,
            Some(Conversion::IntToFloat) => ScalarType::F32,
            Some(Conversion::FloatToInt) => ScalarType::I32,
        };
        self.builder.math(Operator::Convert(to), &[value])
    }

    /// Lowers an expression whose first operand, if it has one, is done.
    fn step(&mut self, id: ExprId, first: Option<Operand>) -> Operand {
        match (&self.body[id], first) {
            (&Expr::Int(n), _) => Operand::Number(n.into()),
            (&Expr::Float(x), _) => Operand::Number(Scalar::F32(x as f32).into()),
            (&Expr::Local(local), _) => Operand::Place(self.local(local)),
            (Expr::Call { args, .. }, _) => Operand::Place(self.call(id, args)),
            (&Expr::Field { base, .. }, Some(whole)) => {
                Operand::Place(self.field(whole.place(), base, id))
            }
            (&Expr::Index { index, .. }, Some(array)) => {
                let position = self.number(index);
                let position = self
                    .builder
                    .math(Operator::Convert(ScalarType::I32), &[position]);
                self.point_at(self.body.expr_range(index));
                Operand::Place(self.element(array.place(), position))
            }
            (&Expr::Unary { operand, .. }, Some(first)) => {
                let value = self.converted(operand, first);
                // As in the course compiler, so the negation of 0.0 is 0.0.
                Operand::Number(
                    self.builder
                        .math(Operator::Sub, &[self.builder.zero_like(value), value]),
                )
            }
            (&Expr::Binary { op, lhs, rhs }, Some(first)) => {
                let left = self.converted(lhs, first);
                let (value, ty) = (
                    self.binary(op, left, rhs),
                    scalar_type(self.inference.ty(id)),
                );
                Operand::Number(match op.is_test() {
                    true => self.builder.math(Operator::Convert(ty), &[value]),
                    false => value,
                })
            }
            _ => unreachable!("the file has no errors"),
        }
    }

    fn binary(&mut self, op: BinaryOp, left: Value, rhs: ExprId) -> Value {
        if let BinaryOp::And | BinaryOp::Or = op {
            let left = self.is_nonzero(left);
            return self.branch(left, |this, holds| {
                let decides = holds == (op == BinaryOp::Or);
                vec![if decides {
                    holds.into()
                } else {
                    this.truth(rhs)
                }]
            })[0];
        }
        let right = self.number(rhs);
        if op == BinaryOp::Div && self.builder.element(right) == ScalarType::I32 {
            self.point_at(self.body.expr_range(rhs));
            let divides = self.is_nonzero(right);
            self.builder.effect(
                Op::Assert(Text::plain("integer division by zero")),
                &[divides],
            );
        }
        let (operator, operands) = match op {
            BinaryOp::Add => (Operator::Add, [left, right]),
            BinaryOp::Sub => (Operator::Sub, [left, right]),
            BinaryOp::Mul => (Operator::Mul, [left, right]),
            BinaryOp::Div => (Operator::Div, [left, right]),
            BinaryOp::Less => (Operator::Lt, [left, right]),
            BinaryOp::LessEqual => (Operator::Le, [left, right]),
            BinaryOp::Greater => (Operator::Lt, [right, left]),
            BinaryOp::GreaterEqual => (Operator::Le, [right, left]),
            BinaryOp::Equal => (Operator::Eq, [left, right]),
            _ => unreachable!("classic loma has no other operators"),
        };
        self.builder.math(operator, &operands)
    }
}
