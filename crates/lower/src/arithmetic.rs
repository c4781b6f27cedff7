//! Operators on numbers.

use ladera_hir::{BinaryOp, UnaryOp};
use ladera_ir::{Op, Operator, Scalar, ScalarType, Type, Value};

use crate::emitter::Emitter;

/// Up to this exponent a power is a product, which is faster than `pow` and as exact.
const MOST_FACTORS: f64 = 8.0;

impl Emitter<'_> {
    /// Folds what is constant, because constant sizes decide types.
    pub(crate) fn math(&mut self, operator: Operator, args: &[Value]) -> Value {
        let constants: Option<Vec<Scalar>> = args.iter().map(|arg| arg.constant()).collect();
        if let Some(constants) = constants {
            let ty = self.builder.math_type(operator, args);
            let result = operator.evaluate(&constants, ty);
            // The library's `inf` is a division by zero, and no fault.
            let is_traced = self.module.keeps_faults && self.builder.at.line != 0;
            if !is_traced || !result.is_fault_of(&constants) {
                return result.into();
            }
        }
        match (operator, args[0].int(), args[args.len() - 1].int()) {
            (Operator::Add, Some(0), _) | (Operator::Mul, Some(1), _) => args[1],
            (Operator::Add | Operator::Sub, _, Some(0)) | (Operator::Mul, _, Some(1)) => args[0],
            _ => self.builder.math(operator, args),
        }
    }

    pub(crate) fn cast(&mut self, value: Value, to: ScalarType) -> Value {
        match self.builder.element(value) {
            from if from == to => value,
            from if to == ScalarType::Bool => self.math(Operator::Ne, &[value, from.zero().into()]),
            _ => self.math(Operator::Convert(to), &[value]),
        }
    }

    pub(crate) fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.math(Operator::Select, &[condition, then, otherwise])
    }

    pub(crate) fn least(&mut self, a: Value, b: Value) -> Value {
        let is_less = self.math(Operator::Lt, &[b, a]);
        self.select(is_less, b, a)
    }

    pub(crate) fn greatest(&mut self, a: Value, b: Value) -> Value {
        let is_greater = self.math(Operator::Lt, &[a, b]);
        self.select(is_greater, b, a)
    }

    /// The int, or 0 if it is negative.
    pub(crate) fn natural(&mut self, value: Value) -> Value {
        if self.naturals.contains(&value) {
            return value;
        }
        let natural = self.greatest(0.into(), value);
        self.naturals.insert(natural);
        natural
    }

    /// Compares two numbers in the wider of their types.
    pub(crate) fn compare(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let types = [
            self.builder.element(left),
            self.builder.element(right),
            ScalarType::I32,
        ];
        let widest = types
            .into_iter()
            .fold(types[0], |a, b| if b as u8 > a as u8 { b } else { a });
        let [a, b] = [left, right].map(|value| self.cast(value, widest));
        match op {
            BinaryOp::Less => self.math(Operator::Lt, &[a, b]),
            BinaryOp::LessEqual => self.math(Operator::Le, &[a, b]),
            BinaryOp::Greater => self.math(Operator::Lt, &[b, a]),
            BinaryOp::GreaterEqual => self.math(Operator::Le, &[b, a]),
            BinaryOp::Equal => self.math(Operator::Eq, &[a, b]),
            _ => self.math(Operator::Ne, &[a, b]),
        }
    }

    /// The operand has the type of the result.
    pub(crate) fn unary(&mut self, op: UnaryOp, value: Value) -> Value {
        match op {
            // As in the course compiler, so the negation of 0.0 is 0.0.
            UnaryOp::Neg if self.is_classic => {
                self.math(Operator::Sub, &[self.builder.zero_like(value), value])
            }
            UnaryOp::Neg => self.math(Operator::Neg, &[value]),
            UnaryOp::Plus => value,
            UnaryOp::Not => self.math(Operator::Not, &[value]),
            UnaryOp::Invert => self.math(Operator::BitXor, &[value, (-1).into()]),
        }
    }

    /// Both operands have the type of the result.
    pub(crate) fn arithmetic(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let ty = self.builder.element(a);
        if ty == ScalarType::I32 && matches!(op, BinaryOp::Div | BinaryOp::FloorDiv | BinaryOp::Rem)
        {
            let divides = self.cast(b, ScalarType::Bool);
            self.require(divides, "integer division by zero", &[]);
        } else if let BinaryOp::Shl | BinaryOp::Shr = op {
            let is_count = self.math(Operator::Le, &[0.into(), b]);
            self.require(is_count, "the shift count {} is negative", &[b]);
        }
        let operator = match (op, ty) {
            (BinaryOp::Add, _) => Operator::Add,
            (BinaryOp::Sub, _) => Operator::Sub,
            (BinaryOp::Mul, _) => Operator::Mul,
            (BinaryOp::Div, _) => Operator::Div,
            (BinaryOp::BitAnd, ScalarType::Bool) => Operator::And,
            (BinaryOp::BitOr, ScalarType::Bool) => Operator::Or,
            (BinaryOp::BitXor, ScalarType::Bool) => return self.compare(BinaryOp::NotEqual, a, b),
            (BinaryOp::BitAnd, _) => Operator::BitAnd,
            (BinaryOp::BitOr, _) => Operator::BitOr,
            (BinaryOp::BitXor, _) => Operator::BitXor,
            (BinaryOp::Shl, _) => Operator::Shl,
            (BinaryOp::Shr, _) => Operator::Shr,
            (BinaryOp::FloorDiv, _) => return self.floor_division(a, b).0,
            (BinaryOp::Rem, _) => return self.floor_division(a, b).1,
            (BinaryOp::Pow, _) => return self.power(a, b),
            _ => unreachable!("the other operators are no arithmetic"),
        };
        self.math(operator, &[a, b])
    }

    /// Python's quotient and remainder.
    fn floor_division(&mut self, a: Value, b: Value) -> (Value, Value) {
        let (ty, zero) = (self.builder.element(a), self.builder.zero_like(a));
        if let Some(divisor) = b
            .int()
            .filter(|&divisor| divisor > 0 && divisor.count_ones() == 1)
        {
            let bits = divisor.trailing_zeros() as i32;
            let quotient = self.math(Operator::Shr, &[a, bits.into()]);
            return (
                quotient,
                self.math(Operator::BitAnd, &[a, (divisor - 1).into()]),
            );
        }
        let truncated = self.math(Operator::Rem, &[a, b]);
        let [is_below, is_above, is_negative] = [[truncated, zero], [zero, truncated], [b, zero]]
            .map(|operands| self.math(Operator::Lt, &operands));
        let signs_differ = self.select(is_negative, is_above, is_below);
        let correction = self.select(signs_differ, b, zero);
        let remainder = self.math(Operator::Add, &[truncated, correction]);
        let quotient = if ty.is_float() {
            // The multiple divides into nearly a whole number, which is then rounded.
            let multiple = self.math(Operator::Sub, &[a, truncated]);
            let near = self.math(Operator::Div, &[multiple, b]);
            let below = self.math(Operator::Floor, &[near]);
            let excess = self.math(Operator::Sub, &[near, below]);
            let rounds_up = self.math(Operator::Lt, &[ty.of(0.5).into(), excess]);
            let step = self.cast(rounds_up, ty);
            self.math(Operator::Add, &[below, step])
        } else {
            self.math(Operator::Div, &[a, b])
        };
        let step = self.cast(signs_differ, ty);
        (self.math(Operator::Sub, &[quotient, step]), remainder)
    }

    fn power(&mut self, base: Value, exponent: Value) -> Value {
        let ty = self.builder.element(base);
        let is_product = |n: &f64| {
            n.fract() == 0.0
                && (*n >= 0.0 && !ty.is_float()
                    || (-1.0..=MOST_FACTORS).contains(n) && ty.is_float())
        };
        match exponent.constant().map(Scalar::to_f64).filter(is_product) {
            Some(..0.0) => self.math(Operator::Div, &[ty.of(1.0).into(), base]),
            Some(count) => self.product(base, count as u32),
            None if ty.is_float() => self.math(Operator::Pow, &[base, exponent]),
            None => self.int_power(base, exponent),
        }
    }

    fn product(&mut self, base: Value, count: u32) -> Value {
        match count {
            0 => self.builder.element(base).of(1.0).into(),
            1 => base,
            _ if count % 2 == 1 => {
                let rest = self.product(base, count - 1);
                self.math(Operator::Mul, &[rest, base])
            }
            _ => {
                let root = self.product(base, count / 2);
                self.math(Operator::Mul, &[root, root])
            }
        }
    }

    fn int_power(&mut self, base: Value, exponent: Value) -> Value {
        let is_natural = self.math(Operator::Le, &[0.into(), exponent]);
        self.require(
            is_natural,
            "an int to the negative power {} is no int",
            &[exponent],
        );
        let enters = self.math(Operator::Lt, &[0.into(), exponent]);
        let params = [(); 4].map(|()| self.builder.var(Type::I32));
        let [_, power, square, bits] = params.map(Value::Var);
        self.builder.open();
        let lowest = self.math(Operator::BitAnd, &[bits, 1.into()]);
        let is_odd = self.cast(lowest, ScalarType::Bool);
        let factor = self.select(is_odd, square, 1.into());
        let power = self.math(Operator::Mul, &[power, factor]);
        let square = self.math(Operator::Mul, &[square, square]);
        let bits = self.math(Operator::Shr, &[bits, 1.into()]);
        let again = self.math(Operator::Lt, &[0.into(), bits]);
        let body = self
            .builder
            .close(params.into(), vec![again, power, square, bits]);
        self.builder
            .repeat(Op::While, &[enters, 1.into(), base, exponent], body)[1]
    }
}
