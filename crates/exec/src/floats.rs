//! The floats of a value, as one list in the order in which they are written.

use ladera_ir::Scalar;
use ladera_ir::host::HostType;

use crate::Value;
use crate::value::{decode, encode, width};

impl Value {
    pub(crate) fn each_scalar(&self, visit: &mut impl FnMut(Scalar)) {
        match self {
            Value::Scalar(scalar) => visit(*scalar),
            Value::Numbers(numbers) => numbers.iter().for_each(visit),
            Value::Struct(parts) | Value::Array(parts) => {
                parts.iter().for_each(|part| part.each_scalar(visit));
            }
        }
    }

    pub(crate) fn edit_scalars(&mut self, edit: &mut impl FnMut(Scalar) -> Scalar) {
        match self {
            Value::Scalar(scalar) => *scalar = edit(*scalar),
            Value::Numbers(numbers) => {
                for bytes in numbers.bytes.chunks_exact_mut(width(numbers.element)) {
                    encode(edit(decode(numbers.element, bytes)), bytes);
                }
            }
            Value::Struct(parts) | Value::Array(parts) => {
                parts.iter_mut().for_each(|part| part.edit_scalars(edit));
            }
        }
    }

    pub fn floats(&self) -> Vec<f64> {
        let mut floats = Vec::new();
        self.each_scalar(&mut |scalar| {
            floats.extend(scalar.ty().is_float().then(|| scalar.to_f64()))
        });
        floats
    }

    pub fn edit_floats(&mut self, mut edit: impl FnMut(f64) -> f64) {
        self.edit_scalars(&mut |scalar| match scalar.ty().is_float() {
            true => scalar.ty().of(edit(scalar.to_f64())),
            false => scalar,
        });
    }

    /// As a value of its `Diff` type.
    pub fn with_tangents(&self, tangent: &mut impl FnMut() -> f64) -> Value {
        let mut pair = |scalar: Scalar| {
            Value::Struct(
                [scalar, scalar.ty().of(tangent())]
                    .map(Value::Scalar)
                    .into(),
            )
        };
        match self {
            Value::Scalar(scalar) if scalar.ty().is_float() => pair(*scalar),
            Value::Numbers(numbers) if numbers.element.is_float() => {
                Value::Array(numbers.iter().map(pair).collect())
            }
            Value::Struct(parts) => Value::Struct(
                parts
                    .iter()
                    .map(|part| part.with_tangents(tangent))
                    .collect(),
            ),
            Value::Array(parts) => Value::Array(
                parts
                    .iter()
                    .map(|part| part.with_tangents(tangent))
                    .collect(),
            ),
            _ => self.clone(),
        }
    }

    /// How loma reaches the float at that position, as in `name[2].mass`.
    pub fn describe_float(&self, ty: &HostType, name: &str, mut position: usize) -> String {
        let (Value::Struct(parts) | Value::Array(parts)) = self else {
            return match self {
                Value::Numbers(_) => format!("{name}[{position}]"),
                _ => name.into(),
            };
        };
        for (index, part) in parts.iter().enumerate() {
            let mut count = 0;
            part.each_scalar(&mut |scalar| count += usize::from(scalar.ty().is_float()));
            match ty {
                _ if position >= count => position -= count,
                HostType::Struct(class) => {
                    let name = class.describe_field(name, index);
                    return part.describe_float(&class.fields[index].1, &name, position);
                }
                HostType::Array { element, .. } => {
                    return part.describe_float(element, &format!("{name}[{index}]"), position);
                }
                HostType::Scalar(_) => unreachable!("a value has its type"),
            }
        }
        name.into()
    }
}
