//! Where the host's values lie in memory.
//!
//! An array is inline when its length is fixed and it is a struct's field or an inline array's
//! element. Any other array is a pointer to its elements.

use ladera_ir::ScalarType;
use ladera_ir::host::{HostType, Mode, Param};

const POINTER_SIZE: u64 = size_of::<*const u8>() as u64;

/// How far after an unsized array's pointer its `int64_t` length lies, under [`Lengths::Known`].
pub const LENGTH_OFFSET: u64 = 8;

/// Whether the pointer to an unsized array comes with its length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lengths {
    /// The C ABI.
    Unknown,
    Known,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// A multiple of `align`. It saturates for a type that no memory holds.
    pub size: u64,
    pub align: u64,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar(ScalarType),
    /// Each field with its offset.
    Struct(Vec<(u64, Layout)>),
    Inline {
        element: Box<Layout>,
        length: u32,
    },
    Pointer {
        element: Box<Layout>,
        length: Option<u32>,
    },
}

/// One move on the way from a value's address to one of its scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// Never 0, and never next to another offset.
    Offset(u64),
    /// Loads the pointer at this address. An `Index` follows.
    Deref,
    /// One for each of the leaf's axes, in order.
    Index { stride: u64 },
}

impl Layout {
    /// The layout of a parameter or a result.
    pub fn of(ty: &HostType, lengths: Lengths) -> Layout {
        Self::placed(ty, lengths, false)
    }

    fn placed(ty: &HostType, lengths: Lengths, is_member: bool) -> Layout {
        let (size, align, shape) = match ty {
            HostType::Scalar(scalar) => {
                let size = scalar_size(*scalar);
                (size, size, Shape::Scalar(*scalar))
            }
            HostType::Struct(class) => {
                let (mut end, mut align, mut fields) = (0, 1, Vec::new());
                for (_, field) in &class.fields {
                    let field = Self::placed(field, lengths, true);
                    let offset = round_up(end, field.align);
                    end = offset.saturating_add(field.size);
                    align = align.max(field.align);
                    fields.push((offset, field));
                }
                (round_up(end, align), align, Shape::Struct(fields))
            }
            HostType::Array {
                element, length, ..
            } => {
                let length = &length.fixed();
                let inline_length = length.filter(|_| is_member);
                let element = Box::new(Self::placed(element, lengths, inline_length.is_some()));
                if let Some(length) = inline_length {
                    let size = element.size.saturating_mul(length.into());
                    (size, element.align, Shape::Inline { element, length })
                } else {
                    let (size, align) = match (*length, lengths) {
                        (None, Lengths::Known) => (LENGTH_OFFSET + 8, 8),
                        _ => (POINTER_SIZE, POINTER_SIZE),
                    };
                    let length = *length;
                    (size, align, Shape::Pointer { element, length })
                }
            }
        };
        Layout { size, align, shape }
    }

    /// The way to each leaf, in the order of [`HostType::leaves`].
    pub fn paths(&self) -> Vec<Vec<Step>> {
        let mut paths = Vec::new();
        self.collect_paths(Vec::new(), &mut paths);
        paths
    }

    fn collect_paths(&self, mut path: Vec<Step>, paths: &mut Vec<Vec<Step>>) {
        match &self.shape {
            Shape::Scalar(_) => paths.push(path),
            Shape::Struct(fields) => {
                for (offset, field) in fields {
                    let mut path = path.clone();
                    match path.last_mut() {
                        Some(Step::Offset(outer)) => *outer = outer.saturating_add(*offset),
                        _ if *offset > 0 => path.push(Step::Offset(*offset)),
                        _ => {}
                    }
                    field.collect_paths(path, paths);
                }
            }
            Shape::Inline { element, .. } | Shape::Pointer { element, .. } => {
                if matches!(self.shape, Shape::Pointer { .. }) {
                    path.push(Step::Deref);
                }
                path.push(Step::Index {
                    stride: element.size,
                });
                element.collect_paths(path, paths);
            }
        }
    }
}

/// The steps before a path's first axis, and the rest.
pub(crate) fn split_at_axis(path: &[Step]) -> (&[Step], &[Step]) {
    let axis = path
        .iter()
        .position(|step| matches!(step, Step::Index { .. }));
    path.split_at(axis.unwrap_or(path.len()))
}

/// Whether a C caller passes the address of the parameter's value. An array is a pointer already.
pub(crate) fn is_passed_by_address(param: &Param) -> bool {
    param.mode == Mode::Out && !matches!(param.ty, HostType::Array { .. })
}

pub fn scalar_size(scalar: ScalarType) -> u64 {
    match scalar {
        ScalarType::Bool => 1,
        ScalarType::I32 | ScalarType::F32 => 4,
        ScalarType::F64 => 8,
    }
}

fn round_up(size: u64, align: u64) -> u64 {
    size.checked_next_multiple_of(align).unwrap_or(u64::MAX)
}
