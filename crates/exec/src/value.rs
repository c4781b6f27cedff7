//! A value of a [`HostType`].

use ladera_codegen::abi::scalar_size;
use ladera_ir::host::{HostType, Length};
use ladera_ir::{Scalar, ScalarType};

/// The most memory for a value that is made of zeros.
const MOST_ZERO_BYTES: u64 = 4 << 30;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Scalar(Scalar),
    /// The fields, in the type's order.
    Struct(Vec<Value>),
    /// An array of structs or of arrays.
    Array(Vec<Value>),
    /// An array of scalars.
    Numbers(Numbers),
}

/// Scalars of one type, packed as C packs them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Numbers {
    pub(crate) element: ScalarType,
    pub(crate) bytes: Vec<u8>,
}

impl Numbers {
    pub fn new(element: ScalarType) -> Numbers {
        Numbers {
            element,
            bytes: Vec::new(),
        }
    }

    pub fn push(&mut self, scalar: Scalar) {
        assert_eq!(scalar.ty(), self.element);
        let start = self.bytes.len();
        self.bytes.resize(start + width(self.element), 0);
        encode(scalar, &mut self.bytes[start..]);
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Scalar> {
        self.bytes
            .chunks_exact(width(self.element))
            .map(|bytes| decode(self.element, bytes))
    }
}

pub(crate) fn width(scalar: ScalarType) -> usize {
    scalar_size(scalar) as usize
}

/// `bytes` is as wide as the scalar.
pub(crate) fn encode(scalar: Scalar, bytes: &mut [u8]) {
    match scalar {
        Scalar::Bool(b) => bytes[0] = b.into(),
        Scalar::I32(n) => bytes.copy_from_slice(&n.to_ne_bytes()),
        Scalar::F32(x) => bytes.copy_from_slice(&x.to_ne_bytes()),
        Scalar::F64(x) => bytes.copy_from_slice(&x.to_ne_bytes()),
    }
}

pub(crate) fn decode(ty: ScalarType, bytes: &[u8]) -> Scalar {
    ty.with_bits(match *bytes {
        [byte] => byte.into(),
        [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]).into(),
        _ => u64::from_ne_bytes(bytes.try_into().expect("a scalar has 1, 4 or 8 bytes")),
    })
}

impl Value {
    pub(crate) fn empty_array(element: &HostType) -> Value {
        match element {
            HostType::Scalar(scalar) => Value::Numbers(Numbers::new(*scalar)),
            _ => Value::Array(Vec::new()),
        }
    }

    /// Appends to an array.
    pub(crate) fn push(&mut self, element: Value) {
        match (self, element) {
            (Value::Numbers(numbers), Value::Scalar(scalar)) => numbers.push(scalar),
            (Value::Array(elements), element) => elements.push(element),
            _ => unreachable!("an element has its array's type"),
        }
    }

    /// The number of elements of an array.
    pub(crate) fn length(&self) -> usize {
        match self {
            Value::Numbers(numbers) => numbers.iter().len(),
            Value::Array(elements) => elements.len(),
            _ => unreachable!("only an array has a length"),
        }
    }

    /// Its unsized arrays are empty. `None` if it would be too large.
    pub(crate) fn zero(ty: &HostType) -> Option<Value> {
        (footprint(ty) <= MOST_ZERO_BYTES).then(|| Value::zero_of_any_size(ty))
    }

    /// For a type that holds no array.
    pub(crate) fn from_leaves(ty: &HostType, leaves: &mut impl Iterator<Item = Scalar>) -> Value {
        match ty {
            HostType::Struct(class) => Value::Struct(
                class
                    .fields
                    .iter()
                    .map(|(_, ty)| Value::from_leaves(ty, leaves))
                    .collect(),
            ),
            _ => Value::Scalar(leaves.next().expect("each leaf has a scalar")),
        }
    }

    fn zero_of_any_size(ty: &HostType) -> Value {
        match ty {
            HostType::Scalar(scalar) => Value::Scalar(scalar.zero()),
            HostType::Struct(class) => Value::Struct(
                class
                    .fields
                    .iter()
                    .map(|(_, field)| Value::zero_of_any_size(field))
                    .collect(),
            ),
            HostType::Array {
                element, length, ..
            } => {
                let length = length.fixed().unwrap_or(0) as usize;
                match **element {
                    HostType::Scalar(element) => Value::Numbers(Numbers {
                        element,
                        bytes: vec![0; length * width(element)],
                    }),
                    _ => Value::Array(
                        (0..length)
                            .map(|_| Value::zero_of_any_size(element))
                            .collect(),
                    ),
                }
            }
        }
    }

    /// Zeros, in arrays of the same lengths.
    pub fn zeroed(&self) -> Value {
        match self {
            Value::Scalar(scalar) => Value::Scalar(scalar.ty().zero()),
            Value::Struct(fields) => Value::Struct(fields.iter().map(Value::zeroed).collect()),
            Value::Array(elements) => Value::Array(elements.iter().map(Value::zeroed).collect()),
            Value::Numbers(Numbers { element, bytes }) => Value::Numbers(Numbers {
                element: *element,
                bytes: vec![0; bytes.len()],
            }),
        }
    }

    pub fn has_type(&self, ty: &HostType) -> bool {
        match (self, ty) {
            (Value::Scalar(scalar), HostType::Scalar(ty)) => scalar.ty() == *ty,
            (Value::Struct(fields), HostType::Struct(class)) => {
                fields.len() == class.fields.len()
                    && fields
                        .iter()
                        .zip(&class.fields)
                        .all(|(field, (_, ty))| field.has_type(ty))
            }
            (
                _,
                HostType::Array {
                    element, length, ..
                },
            ) => {
                let elements_fit = match (self, &**element) {
                    (Value::Numbers(numbers), HostType::Scalar(ty)) => numbers.element == *ty,
                    (_, HostType::Scalar(_)) => false,
                    (Value::Array(elements), ty) => {
                        elements.iter().all(|element| element.has_type(ty))
                    }
                    _ => false,
                };
                elements_fit
                    && length
                        .fixed()
                        .is_none_or(|length| length as usize == self.length())
            }
            _ => false,
        }
    }
}

/// The bytes of a value whose unsized arrays are empty. It saturates.
fn footprint(ty: &HostType) -> u64 {
    let parts = match ty {
        HostType::Scalar(_) => 0,
        HostType::Struct(class) => class
            .fields
            .iter()
            .map(|(_, ty)| footprint(ty))
            .fold(0, u64::saturating_add),
        HostType::Array {
            element, length, ..
        } => {
            let each = match **element {
                HostType::Scalar(scalar) => scalar_size(scalar),
                _ => footprint(element),
            };
            each.saturating_mul(length.fixed().unwrap_or(0).into())
        }
    };
    parts.saturating_add(size_of::<Value>() as u64)
}

pub(crate) fn holds_unsized_array(ty: &HostType) -> bool {
    ty.has_length(&|length| *length == Length::Unknown)
}
