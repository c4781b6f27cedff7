//! How the host sees a function: structs and arrays, which the IR itself does not have.
//!
//! Inside the IR a value of a host type is its [`Leaf`]s: one scalar or buffer for each scalar
//! field, however deep. An array of structs is thus a buffer per field, each striding over the
//! same memory.

use std::fmt::Display;
use std::sync::Arc;

use crate::{Scalar, ScalarType};

/// An int that follows from a call's sizes and arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Size {
    Fixed(i32),
    /// One of [`Signature::sizes`].
    Param(usize),
    /// An `In` int of [`Signature::params`].
    Argument(usize),
    Add(Box<Size>, Box<Size>),
    Mul(Box<Size>, Box<Size>),
    Min(Box<Size>, Box<Size>),
    Max(Box<Size>, Box<Size>),
    /// Rounds down, as in Python.
    FloorDiv(Box<Size>, Box<Size>),
    /// Has the divisor's sign, as in Python.
    Mod(Box<Size>, Box<Size>),
}

impl Size {
    /// `None` if it overflows or divides by zero. `known` gives each `Param` and `Argument`.
    pub fn evaluate(&self, known: &impl Fn(&Size) -> i32) -> Option<i32> {
        let both = |a: &Size, b: &Size| a.evaluate(known).zip(b.evaluate(known));
        let remainder = |(a, b): (i32, i32)| {
            let (a, b) = (i64::from(a), i64::from(b));
            Some((a.checked_rem(b)? + b) % b)
        };
        match self {
            Size::Fixed(size) => Some(*size),
            Size::Param(_) | Size::Argument(_) => Some(known(self)),
            Size::Add(a, b) => both(a, b).and_then(|(a, b)| a.checked_add(b)),
            Size::Mul(a, b) => both(a, b).and_then(|(a, b)| a.checked_mul(b)),
            Size::Min(a, b) => both(a, b).map(|(a, b)| a.min(b)),
            Size::Max(a, b) => both(a, b).map(|(a, b)| a.max(b)),
            Size::Mod(a, b) => remainder(both(a, b)?)?.try_into().ok(),
            Size::FloorDiv(a, b) => {
                let (a, b) = both(a, b)?;
                let multiple = i64::from(a) - remainder((a, b))?;
                (multiple / i64::from(b)).try_into().ok()
            }
        }
    }

    /// As loma spells it.
    pub fn describe(&self, signature: &Signature) -> String {
        let whole = |size: &Size| size.describe(signature);
        let left = |size: &Size| match size {
            Size::Add(..) => format!("({})", whole(size)),
            _ => whole(size),
        };
        let right = |size: &Size| match size {
            Size::Mul(..) | Size::FloorDiv(..) | Size::Mod(..) => format!("({})", whole(size)),
            _ => left(size),
        };
        match self {
            Size::Fixed(size) => size.to_string(),
            Size::Param(index) => signature.sizes[*index].clone(),
            Size::Argument(index) => signature.params[*index].name.clone(),
            Size::Add(a, b) => format!("{} + {}", whole(a), whole(b)).replace("+ -", "- "),
            Size::Mul(a, b) => format!("{} * {}", left(a), right(b)),
            Size::Min(a, b) => format!("min({}, {})", whole(a), whole(b)),
            Size::Max(a, b) => format!("max({}, {})", whole(a), whole(b)),
            Size::FloorDiv(a, b) => format!("{} // {}", left(a), right(b)),
            Size::Mod(a, b) => format!("{} % {}", left(a), right(b)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(u32),
    /// Only the caller knows it.
    Unknown,
    /// A negative size is a length of 0.
    Computed(Size),
}

impl Length {
    pub fn fixed(&self) -> Option<u32> {
        match self {
            Length::Fixed(length) => Some(*length),
            _ => None,
        }
    }

    pub fn computed(&self) -> Option<&Size> {
        match self {
            Length::Computed(size) => Some(size),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum HostType {
    Scalar(ScalarType),
    Struct(Arc<StructType>),
    Array {
        element: Arc<HostType>,
        length: Length,
        /// Whether an element that is an array lies behind a pointer, as it must if its length is
        /// unknown. Otherwise rows are contiguous, as fixed rows of a fixed field always are.
        is_table: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StructType {
    /// As the course compiler spells it: `Foo`, `_dFoo`, `_dfloat`. Two types may share a name.
    pub name: String,
    pub fields: Vec<(String, HostType)>,
    /// A tuple has no name, and its fields are `_0`, `_1` and so on.
    pub is_tuple: bool,
}

/// One scalar field of a type, with the lengths of the arrays around it, outermost first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leaf {
    pub element: ScalarType,
    pub axes: Vec<Option<u32>>,
}

impl StructType {
    /// How loma reaches a field: `owner.mass`, or `owner[0]` in a tuple.
    pub fn describe_field(&self, owner: impl Display, index: usize) -> String {
        match self.is_tuple {
            true => format!("{owner}[{index}]"),
            false => format!("{owner}.{}", self.fields[index].0),
        }
    }
}

impl HostType {
    /// Whether any array in it, however deep, has such a length.
    pub fn has_length(&self, is_wanted: &impl Fn(&Length) -> bool) -> bool {
        match self {
            Self::Scalar(_) => false,
            Self::Struct(class) => class.fields.iter().any(|(_, ty)| ty.has_length(is_wanted)),
            Self::Array {
                element, length, ..
            } => is_wanted(length) || element.has_length(is_wanted),
        }
    }

    pub fn has_computed_length(&self) -> bool {
        self.has_length(&|length| length.computed().is_some())
    }

    /// In the order of the fields, depth first.
    pub fn leaves(&self) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.collect_leaves(&mut Vec::new(), &mut leaves);
        leaves
    }

    fn collect_leaves(&self, axes: &mut Vec<Option<u32>>, leaves: &mut Vec<Leaf>) {
        match self {
            Self::Scalar(element) => leaves.push(Leaf {
                element: *element,
                axes: axes.clone(),
            }),
            Self::Struct(class) => {
                for (_, field) in &class.fields {
                    field.collect_leaves(axes, leaves);
                }
            }
            Self::Array {
                element, length, ..
            } => {
                axes.push(length.fixed());
                element.collect_leaves(axes, leaves);
                axes.pop();
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    In,
    Out,
    InOut,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    pub name: String,
    pub mode: Mode,
    pub ty: HostType,
    /// One for each leaf, none of which has an axis.
    pub default: Option<Vec<Scalar>>,
}

/// The IR function behind a signature takes the leaves of each parameter in turn: those of an `In`
/// parameter as scalars where they have no axes, all others as buffers. Next come buffers for the
/// result's leaves that have axes, an int for each size, and last a kernel's number of work items.
/// It returns the result's other leaves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub name: String,
    pub params: Vec<Param>,
    pub result: Option<HostType>,
    /// Whether it is `@simd`.
    pub is_kernel: bool,
    /// The names of its size parameters.
    pub sizes: Vec<String>,
}
