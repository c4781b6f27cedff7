//! C that works on the host's values where they lie: their lengths, their leaves and their extents.

use ladera_ir::Var;
use ladera_ir::host::{HostType, Length, Signature, Size};
use rustc_hash::FxHashMap;

use super::body::Body;
use super::string_literal;
use super::view::{Extent, Spread, View};
use crate::abi::{Layout, Lengths, Path, Shape, Step, Stride, axes, split_at_axis};

/// C expressions for lengths, inside an `lm_function`, whose `args` go on with the sizes.
#[derive(Clone, Copy)]
pub(super) struct Sizes<'s>(pub(super) &'s Signature);

impl Sizes<'_> {
    pub(super) fn size(self, size: &Size) -> String {
        let apply = |name, a, b| format!("lm_{name}_i32({}, {})", self.size(a), self.size(b));
        match size {
            Size::Fixed(size) => size.to_string(),
            Size::Param(index) => self.size(&Size::Argument(self.0.params.len() + index)),
            Size::Argument(index) => format!("*(lm_i32 *)args[{index}]"),
            Size::Add(a, b) => apply("add", a, b),
            Size::Mul(a, b) => apply("mul", a, b),
            Size::Min(a, b) => apply("min", a, b),
            Size::Max(a, b) => apply("max", a, b),
            Size::FloorDiv(a, b) => apply("floordiv", a, b),
            Size::Mod(a, b) => apply("mod", a, b),
        }
    }

    fn computed(self, size: &Size) -> String {
        format!("lm_max_i32({}, 0)", self.size(size))
    }

    /// An unknown length counts as 0.
    pub(super) fn length(self, length: &Length) -> String {
        match length {
            Length::Computed(size) => self.computed(size),
            _ => length.fixed().unwrap_or(0).to_string(),
        }
    }

    pub(super) fn stride(self, stride: &Stride) -> String {
        let times = |row, size: &&Size| format!("lm_rows_size({row}, {})", self.computed(size));
        stride
            .factors
            .iter()
            .fold(format!("{}u", stride.bytes), times)
    }
}

/// A value of the host's.
#[derive(Clone)]
pub(super) struct Stored<'a> {
    pub(super) ty: &'a HostType,
    pub(super) layout: &'a Layout,
    /// A C expression of the type `char *`.
    pub(super) address: String,
}

impl<'a> Stored<'a> {
    /// None, unless it is a struct.
    pub(super) fn fields(&self) -> Vec<Stored<'a>> {
        let (HostType::Struct(class), Shape::Struct(fields)) = (self.ty, &self.layout.shape) else {
            return Vec::new();
        };
        let fields = class
            .fields
            .iter()
            .zip(fields)
            .map(|((_, ty), field)| Stored {
                ty,
                layout: &field.layout,
                address: format!("({} + {})", self.address, field.offset),
            });
        fields.collect()
    }
}

impl Body<'_, '_> {
    /// A loop over an array, whose body gets an element and its index.
    pub(super) fn for_each_element(
        &mut self,
        sizes: Sizes,
        array: &Stored,
        inside: impl FnOnce(&mut Self, Stored, &str),
    ) {
        let (
            HostType::Array { element: ty, .. },
            Shape::Inline { element, length } | Shape::Pointer { element, length },
        ) = (array.ty, &array.layout.shape)
        else {
            unreachable!("only an array has elements")
        };
        let is_pointer = matches!(array.layout.shape, Shape::Pointer { .. });
        let start = format!(
            "{}{}",
            if is_pointer { "*(char **)" } else { "" },
            array.address
        );
        let (index, length) = (self.temporary("lm_i32", 0), sizes.length(length));
        self.braces(format!("for (; {index} < {length}; {index}++)"), |body| {
            let address = format!(
                "{start} + (size_t){index} * {}",
                sizes.stride(&element.stride())
            );
            let address = body.temporary("char *", address);
            inside(
                body,
                Stored {
                    ty,
                    layout: element,
                    address,
                },
                &index,
            );
        });
    }

    /// Holds the extents in a parameter's structs against the sizes. With no name it is the result,
    /// whose extents it sets.
    pub(super) fn extents(&mut self, sizes: Sizes, value: &Stored, name: Option<String>) {
        match (value.ty, &value.layout.shape) {
            _ if self.unit.lengths == Lengths::Known => {}
            (HostType::Struct(class), Shape::Struct(fields)) => {
                for (index, (field, stored)) in fields.iter().zip(value.fields()).enumerate() {
                    let name = name.as_ref().map(|name| class.describe_field(name, index));
                    for (offset, size) in &field.extents {
                        let (extent, length) = (
                            format!("*(lm_i32 *)({} + {offset})", value.address),
                            sizes.computed(size),
                        );
                        let Some(name) = name.as_deref().map(string_literal) else {
                            self.line(format!("{extent} = {length};"));
                            continue;
                        };
                        let (cx, size) = (self.context(), string_literal(&size.describe(sizes.0)));
                        self.line(format!(
                            "lm_check_extent({cx}, {name}, {extent}, {size}, {length});"
                        ));
                    }
                    self.extents(sizes, &stored, name);
                }
            }
            (HostType::Array { .. }, _) if axes(value.ty, false).1.has_computed_length() => {
                self.for_each_element(sizes, value, |body, element, _| {
                    body.extents(sizes, &element, name.map(|name| name + "[]"));
                });
            }
            _ => {}
        }
    }

    pub(super) fn bind_leaves<'a>(
        &mut self,
        sizes: Sizes,
        base: &str,
        leaves: impl Iterator<Item = (Path<'a>, Var)>,
    ) {
        // The leaves of one array share its pointer, which shows that they share no cell.
        let mut arrays: FxHashMap<Vec<Step>, View> = FxHashMap::default();
        for (path, param) in leaves {
            let (way, rest) = split_at_axis(&path.steps);
            // An empty inline array has the same offset as the field after it.
            let mut view = match arrays.get(way) {
                Some(view) if way.last() == Some(&Step::Deref) => view.clone(),
                _ => {
                    let mut view = View::new(base.to_owned(), Spread::Step(0), way.into());
                    view.lengths.extend(
                        path.lengths
                            .first()
                            .map(|length| self.host_extent(sizes, length)),
                    );
                    self.settle(&mut view);
                    arrays.insert(way.to_vec(), view.clone());
                    view
                }
            };
            view.form.path = rest.into();
            view.lengths.extend(
                path.lengths
                    .iter()
                    .skip(1)
                    .map(|length| self.host_extent(sizes, length)),
            );
            view.strides = path
                .strides
                .iter()
                .map(|stride| self.temporary("int64_t", sizes.stride(stride)))
                .collect();
            match self.function.ty(param).scalar() {
                Some(ty) => self.define(param, format!("*(lm_{ty} *){}", view.start())),
                None => _ = self.views.insert(param, view),
            }
        }
    }

    fn host_extent(&mut self, sizes: Sizes, length: &Length) -> Extent {
        match length {
            Length::Fixed(length) => Extent::Constant(*length),
            Length::Unknown => Extent::Unknown,
            Length::Computed(size) => {
                Extent::Uniform(self.temporary("lm_i32", sizes.computed(size)))
            }
        }
    }
}
