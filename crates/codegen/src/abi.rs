//! Where the host's values lie in memory.
//!
//! An array is a pointer to its elements, with two exceptions. A contiguous row lies inside the
//! array around it. A struct's field is inline as far as its lengths are fixed.

use ladera_ir::ScalarType;
use ladera_ir::host::{HostType, Length, Mode, Param, Size};

const POINTER_SIZE: u64 = size_of::<*const u8>() as u64;

/// How far after an unsized array's pointer its `int64_t` length lies, under [`Lengths::Known`].
pub const LENGTH_OFFSET: u64 = 8;

/// Whether the pointer to an unsized array comes with its length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lengths {
    /// The C ABI, in which a field's computed lengths follow it as `int`s.
    Unknown,
    Known,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// A multiple of `align`, with each computed length taken as 1. It saturates for a type that no
    /// memory holds.
    pub size: u64,
    pub align: u64,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar(ScalarType),
    Struct(Vec<Field>),
    Inline {
        element: Box<Layout>,
        length: Length,
    },
    Pointer {
        element: Box<Layout>,
        length: Length,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub offset: u64,
    pub layout: Layout,
    /// The offset of each `int` that repeats one of its lengths.
    pub extents: Vec<(u64, Size)>,
}

/// The distance between an array's elements: `bytes` times some lengths.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stride<'a> {
    pub bytes: u64,
    pub factors: Vec<&'a Size>,
}

/// One move on the way from a value's address to one of its scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// Never 0, and never next to another offset.
    Offset(u64),
    /// Loads the pointer at this address. An `Index` follows.
    Deref,
    /// One for each of the leaf's axes, in order. It has the stride, if that is constant.
    Index(Option<u64>),
}

/// The way to one leaf.
#[derive(Clone, Debug, Default)]
pub struct Path<'a> {
    pub steps: Vec<Step>,
    /// One for each axis.
    pub lengths: Vec<&'a Length>,
    /// Those that are not constant.
    pub strides: Vec<Stride<'a>>,
}

pub(crate) struct Axis<'a> {
    pub(crate) length: &'a Length,
    pub(crate) is_pointer: bool,
}

/// The arrays that are nested directly in a type, outermost first, and what the innermost holds.
pub(crate) fn axes(mut ty: &HostType, is_field: bool) -> (Vec<Axis<'_>>, &HostType) {
    let (mut axes, mut is_apart) = (Vec::new(), true);
    while let HostType::Array {
        element,
        length,
        is_table,
    } = ty
    {
        let is_pointer = is_apart || *length == Length::Unknown;
        axes.push(Axis { length, is_pointer });
        (ty, is_apart) = (element, *is_table);
    }
    axes.chunk_by_mut(|_, row| !row.is_pointer)
        .take_while(|block| is_field && block.iter().all(|axis| axis.length.fixed().is_some()))
        .for_each(|block| block[0].is_pointer = false);
    (axes, ty)
}

/// The lengths that the C ABI repeats after a field.
pub(crate) fn extents(field: &HostType) -> Vec<&Size> {
    let axes = axes(field, true).0.into_iter();
    axes.filter_map(|axis| axis.length.computed()).collect()
}

impl Layout {
    /// The layout of a parameter or a result.
    pub fn of(ty: &HostType, lengths: Lengths) -> Layout {
        Self::placed(ty, lengths, false)
    }

    fn placed(ty: &HostType, lengths: Lengths, is_field: bool) -> Layout {
        let (axes, innermost) = axes(ty, is_field);
        let innermost = match innermost {
            HostType::Scalar(scalar) => {
                let (size, shape) = (scalar_size(*scalar), Shape::Scalar(*scalar));
                Layout {
                    size,
                    align: size,
                    shape,
                }
            }
            HostType::Struct(class) => Self::of_struct(&class.fields, lengths),
            HostType::Array { .. } => unreachable!("the axes are peeled off"),
        };
        axes.iter().rev().fold(innermost, |element, axis| {
            let (element, length) = (Box::new(element), axis.length.clone());
            let (size, align) = match (&length, lengths) {
                _ if !axis.is_pointer => {
                    let count = length.fixed().unwrap_or(1);
                    (element.size.saturating_mul(count.into()), element.align)
                }
                (Length::Unknown, Lengths::Known) => (LENGTH_OFFSET + 8, 8),
                _ => (POINTER_SIZE, POINTER_SIZE),
            };
            let shape = match axis.is_pointer {
                true => Shape::Pointer { element, length },
                false => Shape::Inline { element, length },
            };
            Layout { size, align, shape }
        })
    }

    fn of_struct(fields: &[(String, HostType)], lengths: Lengths) -> Layout {
        // C and C++ disagree on the size of an empty struct, so it has a `char`.
        let (mut end, mut align) = (u64::from(fields.is_empty()), 1);
        let mut append = |size: u64, alignment: u64| {
            let offset = round_up(end, alignment);
            (end, align) = (offset.saturating_add(size), alignment.max(align));
            offset
        };
        let fields = fields.iter().map(|(_, ty)| {
            let layout = Self::placed(ty, lengths, true);
            let offset = append(layout.size, layout.align);
            let extents = extents(ty)
                .into_iter()
                .filter(|_| lengths == Lengths::Unknown);
            let extents = extents.map(|size| (append(4, 4), size.clone())).collect();
            Field {
                offset,
                layout,
                extents,
            }
        });
        let shape = Shape::Struct(fields.collect());
        Layout {
            size: round_up(end, align),
            align,
            shape,
        }
    }

    /// Its real size, as an array's element.
    pub fn stride(&self) -> Stride<'_> {
        let (mut row, mut factors) = (self, Vec::new());
        while let Shape::Inline { element, length } = &row.shape {
            factors.extend(length.computed());
            row = element;
        }
        Stride {
            bytes: self.size,
            factors,
        }
    }

    /// In the order of [`HostType::leaves`].
    pub fn paths(&self) -> Vec<Path<'_>> {
        let mut paths = Vec::new();
        self.collect_paths(Path::default(), &mut paths);
        paths
    }

    fn collect_paths<'a>(&'a self, mut path: Path<'a>, paths: &mut Vec<Path<'a>>) {
        match &self.shape {
            Shape::Scalar(_) => paths.push(path),
            Shape::Struct(fields) => {
                for Field { offset, layout, .. } in fields {
                    let mut path = path.clone();
                    match path.steps.last_mut() {
                        Some(Step::Offset(outer)) => *outer = outer.saturating_add(*offset),
                        _ if *offset > 0 => path.steps.push(Step::Offset(*offset)),
                        _ => {}
                    }
                    layout.collect_paths(path, paths);
                }
            }
            Shape::Inline { element, length } | Shape::Pointer { element, length } => {
                if matches!(self.shape, Shape::Pointer { .. }) {
                    path.steps.push(Step::Deref);
                }
                let stride = element.stride();
                let is_constant = stride.factors.is_empty();
                path.steps
                    .push(Step::Index(is_constant.then_some(stride.bytes)));
                path.strides.extend((!is_constant).then_some(stride));
                path.lengths.push(length);
                element.collect_paths(path, paths);
            }
        }
    }
}

/// The steps before a path's first axis, and the rest.
pub(crate) fn split_at_axis(path: &[Step]) -> (&[Step], &[Step]) {
    let axis = path.iter().position(|step| matches!(step, Step::Index(_)));
    path.split_at(axis.unwrap_or(path.len()))
}

/// Whether a C caller passes the address of the parameter's value. An array is a pointer already.
pub(crate) fn is_passed_by_address(param: &Param) -> bool {
    param.mode != Mode::In && !matches!(param.ty, HostType::Array { .. })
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
