//! How the host sees a function: structs and arrays, which the IR itself does not have.
//!
//! Inside the IR a value of a host type is its [`Leaf`]s: one scalar or buffer for each scalar
//! field, however deep. An array of structs is thus a buffer per field, each striding over the
//! same memory.

use std::sync::Arc;

use crate::ScalarType;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum HostType {
    Scalar(ScalarType),
    Struct(Arc<StructType>),
    Array {
        element: Arc<HostType>,
        /// `None` when only the caller knows it.
        length: Option<u32>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StructType {
    /// As the course compiler spells it: `Foo`, `_dFoo`, `_dfloat`.
    pub name: String,
    pub fields: Vec<(String, HostType)>,
}

/// One scalar field of a type, with the lengths of the arrays around it, outermost first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leaf {
    pub element: ScalarType,
    pub axes: Vec<Option<u32>>,
}

impl HostType {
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
            Self::Array { element, length } => {
                axes.push(*length);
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
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    pub name: String,
    pub mode: Mode,
    pub ty: HostType,
}

/// The IR function behind a signature takes the leaves of each parameter in turn: those of an `In`
/// parameter as scalars where they have no axes, all others as buffers. Next come buffers for the
/// result's leaves that have axes, and last a kernel's number of work items. It returns the
/// result's other leaves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub name: String,
    pub params: Vec<Param>,
    pub result: Option<HostType>,
    /// Whether it is `@simd`.
    pub is_kernel: bool,
}
