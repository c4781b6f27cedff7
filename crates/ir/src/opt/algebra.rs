//! Identities of the scalar operators. Each keeps NaN, infinities and signed zeros.

use smallvec::SmallVec;

use crate::Operator::{self, *};
use crate::{Scalar, ScalarType, Value};

pub(super) type Operands = SmallVec<Value, 3>;

pub(super) trait Algebra {
    fn definition(&self, value: Value) -> Option<(Operator, Operands)>;
    /// Whether an int is known not to be negative.
    fn is_count(&self, value: Value) -> bool;
    fn type_of(&self, value: Value) -> ScalarType;
    fn keeps_faults(&self) -> bool;
    fn math(&mut self, operator: Operator, args: &[Value]) -> Value;
}

/// Puts the operands of a commutative operator in one order, a constant last.
pub(super) fn ordered(operator: Operator, args: &[Value]) -> Operands {
    let mut args = Operands::from(args);
    if operator.is_commutative() {
        args.sort_by_key(|arg| arg.var().map_or(u32::MAX, |var| var.0));
    }
    args
}

/// Something simpler that equals the operation, whose operands are [`ordered`].
pub(super) fn reduce(
    a: &mut impl Algebra,
    operator: Operator,
    args: &[Value],
    ty: ScalarType,
) -> Option<Value> {
    let constants: Option<SmallVec<Scalar, 3>> = args.iter().map(|a| a.constant()).collect();
    if let Some(constants) = constants {
        let result = operator.evaluate(&constants, ty);
        return (!a.keeps_faults() || !result.is_fault_of(&constants)).then_some(result.into());
    }
    match (operator, args) {
        (Select, &[condition, yes, no]) => select(a, condition, yes, no),
        (Neg | Not, &[x]) => operand_of(a, operator, x),
        (StopGradient, &[x]) => operand_of(a, operator, x).map(|_| x),
        (Convert(to), &[x]) if a.type_of(x) == to => Some(x),
        (Convert(_), &[x]) => converted_bool(a, x).map(|truth| a.math(operator, &[truth])),
        (_, &[x, Value::Const(constant)]) => with_constant(a, operator, x, constant),
        (Add, &[x, y]) => match (operand_of(a, Neg, x), operand_of(a, Neg, y)) {
            (_, Some(subtrahend)) => Some(a.math(Sub, &[x, subtrahend])),
            (Some(subtrahend), _) => Some(a.math(Sub, &[y, subtrahend])),
            _ => None,
        },
        (Sub, &[x, y]) if x == y && ty == ScalarType::I32 => Some(0.into()),
        (Sub, &[x, y]) => operand_of(a, Neg, y).map(|addend| a.math(Add, &[x, addend])),
        (And | Or, &[x, y]) if x == y => Some(x),
        (And | Or, &[x, y]) if operand_of(a, Not, y) == Some(x) => Some((operator == Or).into()),
        _ => None,
    }
}

fn operand_of(a: &impl Algebra, operator: Operator, value: Value) -> Option<Value> {
    let (defining, args) = a.definition(value)?;
    (defining == operator).then(|| args[0])
}

fn converted_bool(a: &impl Algebra, value: Value) -> Option<Value> {
    let operand = operand_of(a, Convert(a.type_of(value)), value)?;
    (a.type_of(operand) == ScalarType::Bool).then_some(operand)
}

fn select(a: &mut impl Algebra, condition: Value, yes: Value, no: Value) -> Option<Value> {
    if yes == no || condition == true.into() {
        Some(yes)
    } else if condition == false.into() {
        Some(no)
    } else if no == false.into() {
        Some(a.math(And, &[condition, yes]))
    } else if yes == true.into() {
        Some(a.math(Or, &[condition, no]))
    } else if yes == false.into() || no == true.into() {
        let opposite = a.math(Not, &[condition]);
        Some(if no == true.into() {
            a.math(Or, &[opposite, yes])
        } else {
            a.math(And, &[opposite, no])
        })
    } else if let Some(clamped) = at_least_zero(a, condition, yes, no) {
        Some(clamped)
    } else {
        operand_of(a, Not, condition).map(|opposite| a.math(Select, &[opposite, no, yes]))
    }
}

/// Gives `max(n, 0)` the one form in which other passes know a count of trips.
fn at_least_zero(a: &mut impl Algebra, condition: Value, yes: Value, no: Value) -> Option<Value> {
    let (comparison @ (Lt | Le), args) = a.definition(condition)? else {
        return None;
    };
    let position = args.iter().position(|&arg| arg == 0.into())?;
    let n = args[1 - position];
    if (args[0], args[1]) != (no, yes) {
        None
    } else if a.is_count(n) {
        Some(n)
    } else if (comparison, position) == (Lt, 0) {
        None
    } else {
        let is_positive = a.math(Lt, &[0.into(), n]);
        Some(a.math(Select, &[is_positive, n, 0.into()]))
    }
}

fn with_constant(
    a: &mut impl Algebra,
    operator: Operator,
    x: Value,
    constant: Scalar,
) -> Option<Value> {
    let (ty, number) = (constant.ty(), constant.to_f64());
    let is_int = ty == ScalarType::I32;
    Some(match (operator, number) {
        (Add, 0.0) if is_int || number.is_sign_negative() => x,
        (Add, _) if is_int => match a.definition(x)? {
            (Add, args) if args[1].constant().is_some() => {
                let offset = a.math(Add, &[args[1], constant.into()]);
                a.math(Add, &[args[0], offset])
            }
            _ => return None,
        },
        (Sub, _) => {
            let addend = a.math(Neg, &[constant.into()]);
            a.math(Add, &[x, addend])
        }
        (Mul | Div | Pow | And, 1.0) | (Or, 0.0) => x,
        (Mul, -1.0) => a.math(Neg, &[x]),
        (Mul, 0.0) if is_int => constant.into(),
        (Scale | And, 0.0) | (Or, 1.0) => constant.into(),
        (Scale, _) if number.is_finite() => a.math(Mul, &[x, constant.into()]),
        (Div, _) if !is_int && has_exact_reciprocal(number) => {
            a.math(Mul, &[x, ty.of(1.0 / number).into()])
        }
        (Pow, 0.0) => ty.of(1.0).into(),
        (Pow, 2.0 | 3.0 | 4.0) => {
            let square = a.math(Mul, &[x, x]);
            let rest = a.math(Pow, &[x, ty.of(number - 2.0).into()]);
            a.math(Mul, &[square, rest])
        }
        (Ne, 0.0) => converted_bool(a, x)?,
        _ => return None,
    })
}

fn has_exact_reciprocal(number: f64) -> bool {
    const FRACTION: u64 = (1 << 52) - 1;
    number.to_bits() & FRACTION == 0 && (1e-30..1e30).contains(&number.abs())
}
