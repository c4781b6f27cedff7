//! Finding where a NaN or an infinity comes from.
//!
//! Each one that the program makes is replaced by a NaN whose spare bits hold its true value and the
//! number of its [`Fault`]. So it keeps its origin through memory and tapes, which only move bits.

use std::collections::HashMap;

use ladera_ir::host::Signature;
use ladera_ir::interp::Watcher;
use ladera_ir::{FuncId, Module, Operator, Position, Scalar, ScalarType, Sweep};

use crate::{Arguments, Output, RunError, Runner, Value, call_watched};

/// An operation that made a NaN from numbers, or an infinity from finite ones.
#[derive(Clone, Debug)]
pub struct Fault {
    pub at: Position,
    pub operator: Operator,
    pub operands: Vec<Scalar>,
    pub result: Scalar,
}

pub struct Trace {
    pub outputs: Result<Vec<Output>, RunError>,
    /// The first fault that reaches an output, with that place; or with `None`, one that is printed.
    pub harmful: Option<(Fault, Option<String>)>,
    /// Where that fault's infinity first turned into a NaN.
    pub worsened: Option<Fault>,
    /// The first fault of the source's own code that an operation turned back into a number or a bool, and that one's place.
    pub absorbed: Option<(Fault, Position)>,
    /// For each argument that came with a NaN or an infinity, the place and value of its first.
    pub given: Vec<(String, f64)>,
    /// The first output that is not finite, for whatever reason.
    pub not_finite: Option<(String, f64)>,
}

/// A `float` has 22 spare bits, and two of them say which of these it stands for.
const VALUES: [f64; 3] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
const NUMBERS: usize = 1 << 20;
/// Past this many faults, those of one operation in the source share a number.
const MOST_TOLD_APART: usize = NUMBERS / 2;

fn boxed(value: Scalar, fault: usize) -> Scalar {
    let kind = VALUES
        .iter()
        .position(|&it| it == value.to_f64())
        .unwrap_or(0);
    let quiet_nan: u64 = match value.ty() {
        ScalarType::F32 => 0x7fc << 20,
        _ => 0x7ff8 << 48,
    };
    value
        .ty()
        .with_bits(quiet_nan | ((kind + 1) * NUMBERS + fault) as u64)
}

fn unboxed(value: Scalar) -> (Scalar, Option<usize>) {
    let payload = value.bits() as usize % (4 * NUMBERS);
    match payload / NUMBERS {
        kind @ 1.. if value.to_f64().is_nan() => {
            (value.ty().of(VALUES[kind - 1]), Some(payload % NUMBERS))
        }
        _ => (value, None),
    }
}

/// A NaN without a payload that could pass for a fault's.
fn plain(value: Scalar) -> Scalar {
    if value.to_f64().is_nan() {
        value.ty().of(f64::NAN)
    } else {
        value
    }
}

#[derive(Default)]
struct Tracer {
    faults: Vec<Fault>,
    shared: HashMap<(Position, Operator), usize>,
    worsened: HashMap<usize, Fault>,
    absorbed: Option<(usize, Position)>,
    printed: Option<usize>,
}

impl Tracer {
    fn number(&mut self, fault: Fault) -> usize {
        let (fresh, key) = (
            self.faults.len().min(NUMBERS - 1),
            (fault.at, fault.operator),
        );
        let number = match fresh < MOST_TOLD_APART {
            true => fresh,
            false => *self.shared.entry(key).or_insert(fresh),
        };
        self.faults
            .extend((number == self.faults.len()).then_some(fault));
        number
    }
}

impl Watcher for Tracer {
    fn evaluate(
        &mut self,
        operator: Operator,
        operands: &[Scalar],
        ty: ScalarType,
        at: Position,
    ) -> Scalar {
        let result = operator.evaluate(operands, ty);
        let is_finite = |value: &Scalar| value.to_f64().is_finite();
        if is_finite(&result) && operands.iter().all(is_finite) {
            return result;
        } else if operator == Operator::Select {
            return operands[if operands[0] == Scalar::Bool(true) {
                1
            } else {
                2
            }];
        }
        let (operands, origins): (Vec<_>, Vec<_>) = operands.iter().copied().map(unboxed).unzip();
        let (result, origin) = (
            operator.evaluate(&operands, ty),
            origins.into_iter().flatten().min(),
        );
        if is_finite(&result) {
            let is_own = |&origin: &usize| self.faults[origin].at.sweep == Sweep::Primal;
            if let Some(origin) = origin.filter(is_own)
                && at.sweep == Sweep::Primal
                && operator != Operator::Scale
                && self.absorbed.is_none_or(|(first, _)| origin < first)
            {
                self.absorbed = Some((origin, at));
            }
            return result;
        }
        let fault = result.is_fault_of(&operands).then_some(Fault {
            at,
            operator,
            operands,
            result,
        });
        match (origin, fault) {
            (None, None) => result,
            (None, Some(fault)) => boxed(result, self.number(fault)),
            (Some(origin), fault) => {
                fault.map(|fault| self.worsened.entry(origin).or_insert(fault));
                boxed(result, origin)
            }
        }
    }

    fn shown(&mut self, value: Scalar) -> Scalar {
        let (value, origin) = unboxed(value);
        self.printed = self.printed.into_iter().chain(origin).min();
        value
    }
}

/// Interprets a function, as [`crate::call`] does.
pub fn trace_nan(
    module: &Module,
    function: FuncId,
    signature: &Signature,
    mut arguments: Arguments,
    work: i32,
) -> Trace {
    let first_not_finite = |value: &Value, ty, name: &str| {
        let mut floats = value.floats().into_iter().enumerate();
        let (position, float) = floats.find(|(_, float)| !float.is_finite())?;
        Some((value.describe_float(ty, name, position), float))
    };
    let inputs = arguments.values.iter().zip(&signature.params);
    let given =
        Vec::from_iter(inputs.filter_map(|(value, it)| first_not_finite(value, &it.ty, &it.name)));
    arguments
        .values
        .iter_mut()
        .for_each(|value| value.edit_scalars(&mut plain));

    let (mut tracer, runner) = (Tracer::default(), Runner::Interpreter { module, function });
    let mut outputs = call_watched(signature, arguments, work, runner, &mut tracer);
    let (mut harmful, mut not_finite) = (tracer.printed.map(|origin| (origin, None)), None);
    for Output { name, ty, value } in outputs.iter_mut().flatten() {
        let (mut origins, mut position) = (Vec::new(), 0);
        value.edit_scalars(&mut |scalar| {
            let (scalar, origin) = unboxed(scalar);
            origins.extend(origin.map(|origin| (origin, position)));
            position += usize::from(scalar.ty().is_float());
            scalar
        });
        if let Some((origin, position)) = origins.into_iter().min()
            && harmful.as_ref().is_none_or(|(first, _)| origin < *first)
        {
            harmful = Some((origin, Some(value.describe_float(ty, name, position))));
        }
        not_finite = not_finite.or_else(|| first_not_finite(value, ty, name));
    }
    Trace {
        outputs,
        worsened: harmful
            .as_ref()
            .and_then(|(origin, _)| tracer.worsened.remove(origin)),
        harmful: harmful.map(|(origin, place)| (tracer.faults[origin].clone(), place)),
        absorbed: tracer
            .absorbed
            .map(|(origin, at)| (tracer.faults[origin].clone(), at)),
        given,
        not_finite,
    }
}
