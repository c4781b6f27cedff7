//! The derivative rules that take more than a line.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::{Differential, Operator};
use crate::{ScalarType, Value};

pub(super) struct Chain<'a> {
    pub(super) pass: &'a mut dyn Differential,
    pub(super) d: Value,
    pub(super) ty: ScalarType,
}

impl Chain<'_> {
    pub(super) fn constant(&self, number: f64) -> Value {
        self.ty.of(number).into()
    }

    pub(super) fn times(&mut self, partial: Value) -> Value {
        self.pass.math(Operator::Scale, &[self.d, partial])
    }

    pub(super) fn times_operand(&mut self, index: usize) -> Value {
        let operand = self.pass.operand(index);
        self.times(operand)
    }

    pub(super) fn times_applied(&mut self, operator: Operator) -> Value {
        let operand = self.pass.operand(0);
        let partial = self.pass.math(operator, &[operand]);
        self.times(partial)
    }

    pub(super) fn times_ratio(&mut self, numerator: f64, denominator: Value) -> Value {
        let numerator = self.constant(numerator);
        let partial = self.pass.math(Operator::Div, &[numerator, denominator]);
        self.times(partial)
    }

    pub(super) fn negated(&mut self, value: Value) -> Value {
        self.pass.math(Operator::Neg, &[value])
    }

    fn one_plus_square(&mut self, x: Value) -> Value {
        let (square, one) = (self.pass.math(Operator::Mul, &[x, x]), self.constant(1.0));
        self.pass.math(Operator::Add, &[square, one])
    }

    fn larger(&mut self, a: Value, b: Value) -> Value {
        let is_less = self.pass.math(Operator::Lt, &[a, b]);
        self.pass.math(Operator::Select, &[is_less, b, a])
    }
}

pub(super) fn div(c: &mut Chain, operand: usize) -> Value {
    let divisor = c.pass.operand(1);
    let by_dividend = c.times_ratio(1.0, divisor);
    if operand == 0 {
        return by_dividend;
    }
    let quotient = c.pass.result();
    let product = c.pass.math(Operator::Scale, &[by_dividend, quotient]);
    c.negated(product)
}

pub(super) fn pow(c: &mut Chain, operand: usize) -> Value {
    let (zero, one, base) = (c.constant(0.0), c.constant(1.0), c.pass.operand(0));
    let partial = if operand == 0 {
        let exponent = c.pass.operand(1);
        let lowered = c.pass.math(Operator::Sub, &[exponent, one]);
        let power = c.pass.math(Operator::Pow, &[base, lowered]);
        c.pass.math(Operator::Scale, &[exponent, power])
    } else {
        let (power, log) = (c.pass.result(), c.pass.math(Operator::Log, &[base]));
        let product = c.pass.math(Operator::Scale, &[power, log]);
        let not_positive = c.pass.math(Operator::Le, &[base, zero]);
        c.pass
            .math(Operator::Select, &[not_positive, zero, product])
    };
    c.times(partial)
}

pub(super) fn select(c: &mut Chain, operand: usize) -> Value {
    let mut args = [c.pass.operand(0), c.constant(0.0), c.constant(0.0)];
    args[operand] = c.d;
    c.pass.math(Operator::Select, &args)
}

pub(super) fn rem(c: &mut Chain, operand: usize) -> Value {
    if operand == 0 {
        return c.d;
    }
    let (dividend, divisor, rest) = (c.pass.operand(0), c.pass.operand(1), c.pass.result());
    // Dividing the operands themselves could round up to the next whole number.
    let multiple = c.pass.math(Operator::Sub, &[rest, dividend]);
    let (quotient, half) = (
        c.pass.math(Operator::Div, &[multiple, divisor]),
        c.constant(0.5),
    );
    let raised = c.pass.math(Operator::Add, &[quotient, half]);
    let partial = c.pass.math(Operator::Floor, &[raised]);
    c.times(partial)
}

pub(super) fn tan(c: &mut Chain, _: usize) -> Value {
    let tangent = c.pass.result();
    let partial = c.one_plus_square(tangent);
    c.times(partial)
}

/// `sign / sqrt(1 - x * x)`, with the difference in factors that are exact near 1 and -1.
pub(super) fn arc(c: &mut Chain, sign: f64) -> Value {
    let (x, one) = (c.pass.operand(0), c.constant(1.0));
    let factors = [Operator::Sub, Operator::Add].map(|operator| c.pass.math(operator, &[one, x]));
    let square = c.pass.math(Operator::Mul, &factors);
    let root = c.pass.math(Operator::Sqrt, &[square]);
    c.times_ratio(sign, root)
}

pub(super) fn atan(c: &mut Chain, _: usize) -> Value {
    let x = c.pass.operand(0);
    let denominator = c.one_plus_square(x);
    c.times_ratio(1.0, denominator)
}

/// The point is scaled to a size of 1, so that no square overflows. The partials are 0 at the
/// origin and at infinity.
pub(super) fn atan2(c: &mut Chain, operand: usize) -> Value {
    let point = [c.pass.operand(0), c.pass.operand(1)];
    let [height, width] = point.map(|coordinate| {
        let opposite = c.negated(coordinate);
        c.larger(coordinate, opposite)
    });
    let size = c.larger(height, width);
    let size = c.pass.math(Operator::StopGradient, &[size]);
    let [y, x] = point.map(|coordinate| c.pass.math(Operator::Div, &[coordinate, size]));
    let squares = [y, x].map(|scaled| c.pass.math(Operator::Mul, &[scaled, scaled]));
    let sum = c.pass.math(Operator::Add, &squares);
    let numerator = if operand == 0 { x } else { c.negated(y) };
    let scaled = c.pass.math(Operator::Div, &[numerator, sum]);
    let partial = c.pass.math(Operator::Div, &[scaled, size]);
    let ends = [0.0, f64::INFINITY].map(|end| c.constant(end));
    let is_at = ends.map(|end| c.pass.math(Operator::Eq, &[size, end]));
    let is_at_end = c.pass.math(Operator::Or, &is_at);
    let partial = c
        .pass
        .math(Operator::Select, &[is_at_end, ends[0], partial]);
    c.times(partial)
}

/// `1 - tanh(x)^2` would lose all its digits as the result nears 1.
pub(super) fn tanh(c: &mut Chain, _: usize) -> Value {
    let (x, one) = (c.pass.operand(0), c.constant(1.0));
    let cosh = c.pass.math(Operator::Cosh, &[x]);
    let sech = c.pass.math(Operator::Div, &[one, cosh]);
    let partial = c.pass.math(Operator::Mul, &[sech, sech]);
    c.times(partial)
}

pub(super) fn log1p(c: &mut Chain, _: usize) -> Value {
    let (x, one) = (c.pass.operand(0), c.constant(1.0));
    let sum = c.pass.math(Operator::Add, &[x, one]);
    c.times_ratio(1.0, sum)
}

pub(super) fn erf(c: &mut Chain, _: usize) -> Value {
    let (x, peak) = (c.pass.operand(0), c.constant(FRAC_2_SQRT_PI));
    let square = c.pass.math(Operator::Mul, &[x, x]);
    let exponent = c.negated(square);
    let bell = c.pass.math(Operator::Exp, &[exponent]);
    let partial = c.pass.math(Operator::Mul, &[bell, peak]);
    c.times(partial)
}
