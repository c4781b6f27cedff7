//! The checker's signatures as the host sees them.

use std::sync::Arc;

use ladera_hir::{Db, Direction, Item, Kind};
use ladera_ir::ScalarType;
use ladera_ir::host::{self, HostType, Length, Mode, StructType};
use ladera_typeck::{Atom, Signature, Size, SizeFunction, Struct, Ty, holds_function, signature};
use rustc_hash::FxHashMap;

/// Why the host cannot call a function, as the end of a sentence that starts with its name.
pub fn why_not_exported(db: &dyn Db, item: Item) -> Option<String> {
    let (signature, name) = (signature(db, item), item.name(db));
    let mut open = signature
        .generics
        .iter()
        .filter(|it| !matches!(it.kind, Kind::Real | Kind::Size));
    if signature.types().any(|ty| holds_function(db, ty)) {
        Some("takes or returns a function, which exists only at compile time; call it from a function of plain data".into())
    } else if signature.types().any(|ty| matches!(ty, Ty::List(_))) {
        Some(
            "takes a list, which the host cannot make; call it from a function that takes an array"
                .into(),
        )
    } else {
        let generic = open.next()?;
        Some(format!(
            "is generic in `{}`; name an instance, as in `{name}_float = {name}[float]`, or call it from a function of plain types",
            generic.name
        ))
    }
}

pub(crate) struct HostTypes<'a> {
    pub(crate) db: &'a dyn Db,
    pub(crate) float: ScalarType,
    /// Has no type parameter but sizes.
    pub(crate) signature: &'a Signature,
    /// The index of each size parameter.
    pub(crate) sizes: Vec<u32>,
    pub(crate) classes: &'a mut FxHashMap<Struct, Arc<StructType>>,
}

impl HostTypes<'_> {
    pub(crate) fn params(&mut self) -> Vec<host::Param> {
        let params = &self.signature.params;
        let param = |param: &ladera_typeck::Param| host::Param {
            name: param.name.to_string(),
            mode: match param.direction {
                Direction::In => Mode::In,
                Direction::Out => Mode::Out,
                Direction::InOut => Mode::InOut,
            },
            ty: self.ty(&param.ty, param.tables),
            default: None,
        };
        params.iter().map(param).collect()
    }

    /// `tables` says which axes are written as arrays of arrays.
    pub(crate) fn ty(&mut self, ty: &Ty, tables: u32) -> HostType {
        match ty {
            Ty::Bool => HostType::Scalar(ScalarType::Bool),
            Ty::Int => HostType::Scalar(ScalarType::I32),
            Ty::Float => HostType::Scalar(self.float),
            Ty::Double => HostType::Scalar(ScalarType::F64),
            Ty::Array(array) => HostType::Array {
                element: Arc::new(self.ty(&array.element, tables >> 1)),
                length: match array.length.fixed() {
                    Some(length) => Length::Fixed(length.max(0) as u32),
                    None => self
                        .size(&array.length)
                        .map_or(Length::Unknown, Length::Computed),
                },
                is_table: matches!(&array.element, Ty::Array(row) if tables & 1 == 1 || row.length == Size::Unknown),
            },
            Ty::Struct(class) => HostType::Struct(self.class(class)),
            Ty::Tuple(parts) => {
                let field = |(position, part)| (format!("_{position}"), self.ty(part, 0));
                HostType::Struct(Arc::new(StructType {
                    name: String::new(),
                    fields: parts.iter().enumerate().map(field).collect(),
                    is_tuple: true,
                }))
            }
            _ => unreachable!("an export takes and gives data"),
        }
    }

    fn class(&mut self, class: &Struct) -> Arc<StructType> {
        if let Some(known) = self.classes.get(class) {
            return known.clone();
        }
        let fields = class.fields(self.db).into_iter();
        let host = Arc::new(StructType {
            name: class.course_name(self.db),
            fields: fields
                .map(|field| (field.name.to_string(), self.ty(&field.ty, field.tables)))
                .collect(),
            is_tuple: false,
        });
        // Sizes are numbered for one signature.
        if !Ty::Struct(class.clone()).has_size(|size| size.fixed().is_none()) {
            self.classes.insert(class.clone(), host.clone());
        }
        host
    }

    fn size(&self, size: &Size) -> Option<host::Size> {
        let terms = match size {
            Size::Fixed(size) => return Some(host::Size::Fixed(*size)),
            Size::Sum(terms) => terms,
            Size::Unknown => return None,
        };
        let term = |(coefficient, factors): &(i32, Vec<Atom>)| {
            let number = (*coefficient != 1 || factors.is_empty())
                .then_some(Some(host::Size::Fixed(*coefficient)));
            let factors = number
                .into_iter()
                .chain(factors.iter().map(|atom| self.atom(atom)));
            factors.reduce(|a, b| Some(host::Size::Mul(a?.into(), b?.into())))?
        };
        terms
            .iter()
            .map(term)
            .reduce(|a, b| Some(host::Size::Add(a?.into(), b?.into())))?
    }

    fn atom(&self, atom: &Atom) -> Option<host::Size> {
        Some(match atom {
            Atom::Param(generic) => host::Size::Param(
                self.sizes
                    .iter()
                    .position(|&index| index == generic.index)?,
            ),
            Atom::Apply(function, operands) => {
                let combine = match function {
                    SizeFunction::Min => host::Size::Min,
                    SizeFunction::Max => host::Size::Max,
                    SizeFunction::FloorDiv => host::Size::FloorDiv,
                    SizeFunction::Mod => host::Size::Mod,
                };
                combine(
                    self.size(&operands[0])?.into(),
                    self.size(&operands[1])?.into(),
                )
            }
            _ => host::Size::Argument(
                self.signature
                    .params
                    .iter()
                    .position(|it| it.as_size.as_ref() == Some(atom))?,
            ),
        })
    }
}
