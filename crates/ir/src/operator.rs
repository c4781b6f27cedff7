//! The table of scalar operators: each one's signature, evaluation and derivative.

mod rules;

use crate::{Scalar, ScalarType, Value};
use rules::Chain;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Neg,
    Add,
    Sub,
    Mul,
    /// Truncates ints, and gives 0 for an int divisor of 0: an `assert` reports that.
    Div,
    /// A product in which zero times anything, even NaN or infinity, is a zero of either sign.
    Scale,
    /// C's `%` and `fmod`. An int divisor of 0 gives 0.
    Rem,
    Floor,
    BitAnd,
    BitOr,
    BitXor,
    /// The count is unsigned, and from 32 on leaves no bit.
    Shl,
    /// As `Shl`, but it fills with the sign.
    Shr,
    Sin,
    Cos,
    Sqrt,
    Exp,
    Log,
    Pow,
    Tan,
    Asin,
    Acos,
    Atan,
    /// `(y, x)`
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Log1p,
    Expm1,
    Erf,
    /// Its operand, without a derivative.
    StopGradient,
    Lt,
    Le,
    Eq,
    Ne,
    Not,
    And,
    Or,
    /// `(condition, if_true, if_false)`
    Select,
    Convert(ScalarType),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    /// Cheaper than a branch.
    Trivial,
    /// Cheaper than storing the result and loading it much later.
    Moderate,
    High,
}

/// What a derivative rule may ask of the pass that applies it. Asking for an operand or the
/// result makes reverse mode store or recompute it, so a rule asks only for what it uses.
pub trait Differential {
    fn operand(&mut self, index: usize) -> Value;
    fn result(&mut self) -> Value;
    fn math(&mut self, operator: Operator, args: &[Value]) -> Value;
}

#[derive(Clone, Copy)]
enum Signature {
    /// That many ints or floats of one type, giving that type.
    Numbers(usize),
    Ints(usize),
    Floats(usize),
    Comparison,
    Bools(usize),
    Select,
    Convert(ScalarType),
}

#[derive(Clone, Copy)]
enum Evaluate {
    /// On doubles, which hold every operand exactly; the result is then rounded to its type.
    /// For `+ - * /` and `sqrt` that equals rounding once.
    Exact(fn(&[f64]) -> f64),
    /// Ints wrap, so they have a rule of their own.
    Wrapping(fn(&[f64]) -> f64, fn(&[i32]) -> i32),
    Bits(fn(i32, i32) -> i32),
}

/// Multiplies `d` by the partial derivative by one operand. A product with a scalar is its own
/// transpose, so the one rule serves tangents and adjoints alike.
type Rule = fn(&mut Chain, usize) -> Value;

struct Definition {
    name: &'static str,
    signature: Signature,
    cost: Cost,
    evaluate: Evaluate,
    derivative: Option<Rule>,
}

fn truth(holds: bool) -> f64 {
    f64::from(u8::from(holds))
}

impl Operator {
    #[rustfmt::skip]
    fn definition(self) -> Definition {
        use {Cost::*, Evaluate::*, Signature::*};
        let define = |name, signature, cost, evaluate, derivative: Option<Rule>| {
            Definition { name, signature, cost, evaluate, derivative }
        };
        match self {
            Self::Neg => define("neg", Numbers(1), Trivial,
                Wrapping(|x| -x[0], |n| n[0].wrapping_neg()),
                Some(|c, _| c.negated(c.d))),
            Self::Add => define("add", Numbers(2), Trivial,
                Wrapping(|x| x[0] + x[1], |n| n[0].wrapping_add(n[1])),
                Some(|c, _| c.d)),
            Self::Sub => define("sub", Numbers(2), Trivial,
                Wrapping(|x| x[0] - x[1], |n| n[0].wrapping_sub(n[1])),
                Some(|c, operand| if operand == 0 { c.d } else { c.negated(c.d) })),
            Self::Mul => define("mul", Numbers(2), Trivial,
                Wrapping(|x| x[0] * x[1], |n| n[0].wrapping_mul(n[1])),
                Some(|c, operand| c.times_operand(1 - operand))),
            Self::Div => define("div", Numbers(2), Moderate,
                Wrapping(|x| x[0] / x[1], |n| if n[1] == 0 { 0 } else { n[0].wrapping_div(n[1]) }),
                Some(rules::div)),
            Self::Scale => define("scale", Floats(2), Trivial,
                Exact(|x| if x.contains(&0.0) { 0.0 } else { x[0] * x[1] }),
                Some(|c, operand| c.times_operand(1 - operand))),
            Self::Rem => define("rem", Numbers(2), High,
                Wrapping(|x| x[0] % x[1], |n| n[0].checked_rem(n[1]).unwrap_or(0)),
                Some(rules::rem)),
            Self::Floor => define("floor", Floats(1), Trivial, Exact(|x| x[0].floor()), None),
            Self::BitAnd => define("bitand", Ints(2), Trivial, Bits(|a, b| a & b), None),
            Self::BitOr => define("bitor", Ints(2), Trivial, Bits(|a, b| a | b), None),
            Self::BitXor => define("bitxor", Ints(2), Trivial, Bits(|a, b| a ^ b), None),
            Self::Shl => define("shl", Ints(2), Trivial, Bits(|a, b| a.unbounded_shl(b as u32)), None),
            Self::Shr => define("shr", Ints(2), Trivial, Bits(|a, b| a.unbounded_shr(b as u32)), None),
            Self::Sin => define("sin", Floats(1), High, Exact(|x| x[0].sin()),
                Some(|c, _| c.times_applied(Self::Cos))),
            Self::Cos => define("cos", Floats(1), High, Exact(|x| x[0].cos()),
                Some(|c, _| { let product = c.times_applied(Self::Sin); c.negated(product) })),
            Self::Sqrt => define("sqrt", Floats(1), Moderate, Exact(|x| x[0].sqrt()),
                Some(|c, _| { let root = c.pass.result(); c.times_ratio(0.5, root) })),
            Self::Exp => define("exp", Floats(1), High, Exact(|x| x[0].exp()),
                Some(|c, _| { let power = c.pass.result(); c.times(power) })),
            Self::Log => define("log", Floats(1), High, Exact(|x| x[0].ln()),
                Some(|c, _| { let x = c.pass.operand(0); c.times_ratio(1.0, x) })),
            Self::Pow => define("pow", Floats(2), High, Exact(|x| x[0].powf(x[1])), Some(rules::pow)),
            Self::Tan => define("tan", Floats(1), High, Exact(|x| x[0].tan()), Some(rules::tan)),
            Self::Asin => define("asin", Floats(1), High, Exact(|x| x[0].asin()),
                Some(|c, _| rules::arc(c, 1.0))),
            Self::Acos => define("acos", Floats(1), High, Exact(|x| x[0].acos()),
                Some(|c, _| rules::arc(c, -1.0))),
            Self::Atan => define("atan", Floats(1), High, Exact(|x| x[0].atan()), Some(rules::atan)),
            Self::Atan2 => define("atan2", Floats(2), High, Exact(|x| x[0].atan2(x[1])),
                Some(rules::atan2)),
            Self::Sinh => define("sinh", Floats(1), High, Exact(|x| x[0].sinh()),
                Some(|c, _| c.times_applied(Self::Cosh))),
            Self::Cosh => define("cosh", Floats(1), High, Exact(|x| x[0].cosh()),
                Some(|c, _| c.times_applied(Self::Sinh))),
            Self::Tanh => define("tanh", Floats(1), High, Exact(|x| x[0].tanh()), Some(rules::tanh)),
            Self::Log1p => define("log1p", Floats(1), High, Exact(|x| x[0].ln_1p()), Some(rules::log1p)),
            Self::Expm1 => define("expm1", Floats(1), High, Exact(|x| x[0].exp_m1()),
                Some(|c, _| c.times_applied(Self::Exp))),
            Self::Erf => define("erf", Floats(1), High, Exact(|x| libm::erf(x[0])), Some(rules::erf)),
            Self::StopGradient => define("stop_gradient", Floats(1), Trivial, Exact(|x| x[0]), None),
            Self::Lt => define("lt", Comparison, Trivial, Exact(|x| truth(x[0] < x[1])), None),
            Self::Le => define("le", Comparison, Trivial, Exact(|x| truth(x[0] <= x[1])), None),
            Self::Eq => define("eq", Comparison, Trivial, Exact(|x| truth(x[0] == x[1])), None),
            Self::Ne => define("ne", Comparison, Trivial, Exact(|x| truth(x[0] != x[1])), None),
            Self::Not => define("not", Bools(1), Trivial, Exact(|x| 1.0 - x[0]), None),
            Self::And => define("and", Bools(2), Trivial, Exact(|x| x[0] * x[1]), None),
            Self::Or => define("or", Bools(2), Trivial, Exact(|x| x[0] + x[1]), None),
            Self::Select => define("select", Signature::Select, Trivial,
                Exact(|x| if x[0] != 0.0 { x[1] } else { x[2] }),
                Some(rules::select)),
            Self::Convert(to) => define(to.name(), Signature::Convert(to), Trivial, Exact(|x| x[0]),
                Some(|c, _| c.pass.math(Self::Convert(c.ty), &[c.d]))),
        }
    }

    #[rustfmt::skip]
    pub fn all() -> impl Iterator<Item = Operator> {
        use Operator::*;
        [Neg, Add, Sub, Mul, Div, Scale, Rem, Floor, BitAnd, BitOr, BitXor, Shl, Shr, Sin, Cos, Sqrt, Exp,
         Log, Pow, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Log1p, Expm1, Erf, StopGradient,
         Lt, Le, Eq, Ne, Not, And, Or, Select]
            .into_iter()
            .chain(ScalarType::ALL.map(Convert))
    }

    pub fn name(self) -> &'static str {
        self.definition().name
    }

    pub fn cost(self) -> Cost {
        self.definition().cost
    }

    pub fn is_commutative(self) -> bool {
        use Operator::*;
        matches!(
            self,
            Add | Mul | Scale | Eq | Ne | And | Or | BitAnd | BitOr | BitXor
        )
    }

    /// Whether a float result can depend smoothly on a float operand.
    pub fn has_derivative(self) -> bool {
        self.definition().derivative.is_some()
    }

    /// `None` if the operator does not take such operands.
    pub fn result_type(self, operands: &[ScalarType]) -> Option<ScalarType> {
        let first = *operands.first()?;
        let alike = |count| operands.len() == count && operands.iter().all(|&ty| ty == first);
        let is_number = first != ScalarType::Bool;
        match self.definition().signature {
            Signature::Numbers(count) => (alike(count) && is_number).then_some(first),
            Signature::Ints(count) => (alike(count) && first == ScalarType::I32).then_some(first),
            Signature::Floats(count) => (alike(count) && first.is_float()).then_some(first),
            Signature::Comparison => (alike(2) && is_number).then_some(ScalarType::Bool),
            Signature::Bools(count) => (alike(count) && !is_number).then_some(first),
            Signature::Convert(to) => alike(1).then_some(to),
            Signature::Select => match *operands {
                [ScalarType::Bool, a, b] if a == b => Some(a),
                _ => None,
            },
        }
    }

    /// The operands must fit the signature, and `result` must be its result type.
    pub fn evaluate(self, operands: &[Scalar], result: ScalarType) -> Scalar {
        let mut numbers = [0.0; 3];
        for (number, operand) in numbers.iter_mut().zip(operands) {
            *number = operand.to_f64();
        }
        match self.definition().evaluate {
            Evaluate::Wrapping(_, on_ints) if result == ScalarType::I32 => {
                Scalar::I32(on_ints(&numbers.map(|number| number as i32)))
            }
            Evaluate::Bits(on_ints) => Scalar::I32(on_ints(numbers[0] as i32, numbers[1] as i32)),
            Evaluate::Exact(on_doubles) | Evaluate::Wrapping(on_doubles, _) => {
                result.of(on_doubles(&numbers[..operands.len()]))
            }
        }
    }

    /// `d` times the partial derivative by a float operand, as a value of type `ty`. `None` if
    /// the operator has no derivative.
    pub fn chain(
        self,
        pass: &mut dyn Differential,
        operand: usize,
        d: Value,
        ty: ScalarType,
    ) -> Option<Value> {
        let rule = self.definition().derivative?;
        Some(rule(&mut Chain { pass, d, ty }, operand))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Applies a rule to constants.
    struct At(Operator, Vec<Scalar>);

    fn evaluate(operator: Operator, operands: &[Scalar]) -> Scalar {
        let types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
        operator.evaluate(operands, operator.result_type(&types).unwrap())
    }

    impl Differential for At {
        fn operand(&mut self, index: usize) -> Value {
            self.1[index].into()
        }

        fn result(&mut self) -> Value {
            evaluate(self.0, &self.1).into()
        }

        fn math(&mut self, operator: Operator, args: &[Value]) -> Value {
            let operands: Vec<_> = args.iter().map(|arg| arg.constant().unwrap()).collect();
            evaluate(operator, &operands).into()
        }
    }

    fn partial(operator: Operator, at: &[f64], operand: usize, d: f64) -> f64 {
        let mut at = At(operator, at.iter().copied().map(Scalar::F64).collect());
        let product = operator.chain(&mut at, operand, Scalar::F64(d).into(), ScalarType::F64);
        product.unwrap().constant().unwrap().to_f64()
    }

    #[test]
    fn every_rule_agrees_with_finite_differences() {
        for operator in Operator::all() {
            for at in [&[0.6][..], &[1.3, 0.7], &[2.3, -0.7]] {
                let types = vec![ScalarType::F64; at.len()];
                let is_real = operator.result_type(&types) == Some(ScalarType::F64);
                if !is_real || !operator.has_derivative() {
                    continue;
                }
                for operand in 0..at.len() {
                    let moved = |by: f64| {
                        let mut point: Vec<_> = at.iter().copied().map(Scalar::F64).collect();
                        point[operand] = Scalar::F64(at[operand] + by);
                        evaluate(operator, &point).to_f64()
                    };
                    let expected = (moved(1e-6) - moved(-1e-6)) / 2e-6;
                    let found = partial(operator, at, operand, 1.0);
                    assert!((found - expected).abs() < 1e-7, "{operator:?} by {operand}");
                }
            }
        }
    }

    #[test]
    fn a_zero_passes_through_an_undefined_partial() {
        assert_eq!(partial(Operator::Sqrt, &[-1.0], 0, 0.0), 0.0);
        assert_eq!(partial(Operator::Div, &[1.0, 0.0], 1, 0.0), 0.0);
        assert_eq!(partial(Operator::Pow, &[0.0, 0.0], 0, 1.0), 0.0);
        assert_eq!(partial(Operator::Pow, &[-2.0, 3.0], 1, 1.0), 0.0);
    }

    #[test]
    fn partials_keep_their_digits_at_extreme_operands() {
        let near_one = 1.0 - 2f64.powi(-40);
        for (operator, at, expected) in [
            (Operator::Tanh, &[30.0][..], 4.0 * (-60f64).exp()),
            (Operator::Expm1, &[-50.0], (-50f64).exp()),
            (
                Operator::Asin,
                &[near_one],
                2f64.powi(20) / (1.0 + near_one).sqrt(),
            ),
            (Operator::Atan2, &[3e200, 4e200], 1.6e-201),
            (Operator::Atan2, &[3e-200, -4e-200], -1.6e199),
        ] {
            let found = partial(operator, at, 0, 1.0);
            assert!((found / expected - 1.0).abs() < 1e-14, "{operator:?}");
        }
        assert_eq!(partial(Operator::Tanh, &[1e4], 0, 1.0), 0.0);
        assert_eq!(partial(Operator::Atan2, &[0.0, 0.0], 1, 1.0), 0.0);
        assert_eq!(partial(Operator::Rem, &[1.0, 0.1], 1, 1.0), -9.0);
    }

    #[test]
    fn remainders_and_shifts_are_defined_for_all_ints() {
        for (operator, a, b, expected) in [
            (Operator::Rem, -7, 2, -1),
            (Operator::Rem, 7, 0, 0),
            (Operator::Rem, i32::MIN, -1, 0),
            (Operator::Shl, 1, 31, i32::MIN),
            (Operator::Shl, 1, 32, 0),
            (Operator::Shr, -8, 1, -4),
            (Operator::Shr, -8, -1, -1),
        ] {
            assert_eq!(
                evaluate(operator, &[a, b].map(Scalar::I32)),
                Scalar::I32(expected)
            );
        }
    }

    #[test]
    fn ints_wrap_and_conversions_saturate() {
        let (int, to_int) = (Scalar::I32, Operator::Convert(ScalarType::I32));
        assert_eq!(
            evaluate(Operator::Add, &[int(i32::MAX), int(1)]),
            int(i32::MIN)
        );
        assert_eq!(
            evaluate(Operator::Div, &[int(i32::MIN), int(-1)]),
            int(i32::MIN)
        );
        assert_eq!(evaluate(to_int, &[Scalar::F32(1e20)]), int(i32::MAX));
        assert_eq!(evaluate(to_int, &[Scalar::F32(f32::NAN)]), int(0));
    }
}
