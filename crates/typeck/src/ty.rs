//! Resolved types.

use std::sync::Arc;

use ladera_hir::{Db, Dialect, Direction, Item, Kind, LocalId};

use crate::classes::{Field, class};
use crate::{Atom, Generic, Signature, Size, Var};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Bool,
    Int,
    Float,
    Double,
    /// `Array[T, N, M]` is an array of arrays.
    Array(Arc<Array>),
    /// `Array[T, *S]`: the element type and the shape parameter.
    Shaped(Arc<[Ty; 2]>),
    Struct(Struct),
    Tuple(Arc<[Ty]>),
    List(Arc<Ty>),
    /// If its signature has type parameters, it mentions no others.
    Function(Arc<Signature>),
    Param(Arc<Generic>),
    /// The argument of a size parameter. That of a shape parameter is an array of `Void`.
    Size(Size),
    /// What a function without a result gives.
    Void,
    /// The type of something whose error has been reported. It fits everywhere.
    Error,
    /// Only during inference. One of kind `Real` is the type of a literal that awaits its precision.
    Var(Var),
    /// Only during inference: what a later use will say about this lambda's parameter or this list.
    Pending(LocalId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    pub element: Ty,
    pub length: Size,
}

/// A class or a number, inside `order` applications of `Diff`.
///
/// Structs can hold each other to any depth, so walk through their fields with a worklist.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Struct {
    /// `None` for `Diff[float]`, `Diff[Diff[double]]`, `Diff[T]` and so on.
    pub class: Option<Item>,
    /// The class's type arguments. Without a class, the type inside, unless that is `float`.
    pub args: Arc<[Ty]>,
    pub order: u32,
}

impl Ty {
    pub fn array(element: Ty, length: Size) -> Ty {
        match element {
            Ty::Error => Ty::Error,
            _ => Ty::Array(Arc::new(Array { element, length })),
        }
    }

    pub(crate) fn tuple(parts: Vec<Ty>) -> Ty {
        match parts.contains(&Ty::Error) {
            true => Ty::Error,
            false => Ty::Tuple(parts.into()),
        }
    }

    /// `Array[element, *shape]`
    pub(crate) fn shaped(element: Ty, shape: &Ty) -> Ty {
        match (shape, element) {
            (Ty::Error, _) | (_, Ty::Error) => Ty::Error,
            (Ty::Void, element) => element,
            (Ty::Array(array), element) => {
                Ty::array(Ty::shaped(element, &array.element), array.length.clone())
            }
            (Ty::Shaped(parts), element) => {
                Ty::Shaped([Ty::shaped(element, &parts[0]), parts[1].clone()].into())
            }
            (_, element) => Ty::Shaped([element, shape.clone()].into()),
        }
    }

    pub fn class(class: Item) -> Ty {
        // All threads would contend for the count of the one `Arc::default()`.
        let (class, args) = (Some(class), Arc::from([]));
        Ty::Struct(Struct {
            class,
            args,
            order: 0,
        })
    }

    pub(crate) fn of_generic(generic: &Arc<Generic>) -> Ty {
        match generic.kind {
            Kind::Size => Ty::Size(Atom::Param(generic.clone()).into()),
            _ => Ty::Param(generic.clone()),
        }
    }

    fn kind(&self) -> Option<Kind> {
        match self {
            Ty::Param(generic) => Some(generic.kind),
            Ty::Var(var) => Some(var.kind),
            _ => None,
        }
    }

    /// A bool is one too.
    pub fn is_number(&self) -> bool {
        self.is_whole() || self.is_real() || self.kind() == Some(Kind::Number)
    }

    pub fn is_real(&self) -> bool {
        matches!(self, Ty::Float | Ty::Double) || self.kind() == Some(Kind::Real)
    }

    pub fn is_whole(&self) -> bool {
        matches!(self, Ty::Bool | Ty::Int)
    }

    /// Whether it is the `Diff` of a number.
    pub fn is_dual(&self) -> bool {
        matches!(self, Ty::Struct(inner) if inner.class.is_none())
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Ty::Array(_) | Ty::Shaped(_))
    }

    /// Whether nothing can be said about it, so that no error may be reported.
    pub(crate) fn is_unknown(&self) -> bool {
        matches!(self.core(), Ty::Error | Ty::Pending(_))
    }

    /// This type, then an array's element type, and so on inwards.
    pub fn layers(&self) -> impl Iterator<Item = &Ty> {
        std::iter::successors(Some(self), |outer| match outer {
            Ty::Array(array) => Some(&array.element),
            Ty::Shaped(parts) => Some(&parts[0]),
            _ => None,
        })
    }

    /// What is inside all the axes.
    pub fn core(&self) -> &Ty {
        self.layers().last().unwrap_or(self)
    }

    /// The first `layers` of its axes, around `core`.
    pub(crate) fn outer_axes(&self, layers: usize, core: Ty) -> Ty {
        match (self, layers) {
            (Ty::Array(array), 1..) => Ty::array(
                array.element.outer_axes(layers - 1, core),
                array.length.clone(),
            ),
            (Ty::Shaped(parts), 1..) => {
                Ty::shaped(parts[0].outer_axes(layers - 1, core), &parts[1])
            }
            _ => core,
        }
    }

    /// All its axes, around `core`.
    pub(crate) fn with_core(&self, core: Ty) -> Ty {
        self.outer_axes(usize::MAX, core)
    }

    /// This type inside `order` applications of `Diff`.
    pub fn diff(&self, order: u32) -> Ty {
        let dual = |args| {
            Ty::Struct(Struct {
                class: None,
                args,
                order,
            })
        };
        match self {
            _ if order == 0 => self.clone(),
            Ty::Float => dual(Arc::default()),
            Ty::Double | Ty::Param(_) | Ty::Var(_) | Ty::Pending(_) => dual([self.clone()].into()),
            Ty::Struct(inner) => Ty::Struct(Struct {
                order: inner.order + order,
                ..inner.clone()
            }),
            Ty::Array(_) | Ty::Shaped(_) => self.with_core(self.core().diff(order)),
            Ty::Tuple(parts) => Ty::Tuple(parts.iter().map(|part| part.diff(order)).collect()),
            Ty::List(element) => Ty::List(element.diff(order).into()),
            _ => self.clone(),
        }
    }

    /// The type whose `diff(order)` this is.
    pub(crate) fn primal(&self, order: u32) -> Option<Ty> {
        Some(match self {
            Ty::Struct(inner) if inner.class.is_none() => {
                inner.number().diff(inner.order.checked_sub(order)?)
            }
            Ty::Struct(inner) => Ty::Struct(Struct {
                order: inner.order.checked_sub(order)?,
                ..inner.clone()
            }),
            Ty::Array(_) | Ty::Shaped(_) => self.with_core(self.core().primal(order)?),
            Ty::Tuple(parts) => Ty::Tuple(
                parts
                    .iter()
                    .map(|part| part.primal(order))
                    .collect::<Option<_>>()?,
            ),
            Ty::Bool | Ty::Int => self.clone(),
            _ => return None,
        })
    }

    /// Whether it is a number or a struct that has no parts to visit. Most types are.
    #[inline]
    fn is_plain(&self) -> bool {
        match self {
            Ty::Bool | Ty::Int | Ty::Float | Ty::Double => true,
            Ty::Struct(inner) => inner.args.is_empty(),
            _ => false,
        }
    }

    /// Visits this type and those written in it, but for a generic signature's, while `visit` holds.
    #[inline]
    pub fn all(&self, visit: &mut (impl FnMut(&Ty) -> bool + ?Sized)) -> bool {
        visit(self) && (self.is_plain() || self.all_parts(visit))
    }

    fn all_parts(&self, visit: &mut (impl FnMut(&Ty) -> bool + ?Sized)) -> bool {
        match self {
            Ty::Array(array) => array.element.all(visit),
            Ty::Shaped(parts) => parts.iter().all(|part| part.all(visit)),
            Ty::Struct(Struct { args: parts, .. }) | Ty::Tuple(parts) => {
                parts.iter().all(|part| part.all(visit))
            }
            Ty::List(element) => element.all(visit),
            Ty::Function(signature) if signature.generics.is_empty() => {
                signature.types().all(|ty| ty.all(visit))
            }
            _ => true,
        }
    }

    /// Whether one of the sizes that are written in it is `wanted`.
    pub fn has_size(&self, wanted: impl Fn(&Size) -> bool) -> bool {
        !self.all(&mut |part| match part {
            Ty::Array(array) => !wanted(&array.length),
            Ty::Size(size) => !wanted(size),
            _ => true,
        })
    }

    pub(crate) fn has(&self, wanted: impl Fn(&Atom) -> bool) -> bool {
        if let Ty::Var(var) = self {
            return wanted(&Atom::Var(*var));
        }
        !self.is_plain()
            && !self.all(&mut |part| match part {
                Ty::Array(array) => !array.length.has(&wanted),
                Ty::Size(size) => !size.has(&wanted),
                Ty::Param(generic) => !wanted(&Atom::Param(generic.clone())),
                Ty::Var(var) => !wanted(&Atom::Var(*var)),
                _ => true,
            })
    }

    /// Replaces all at once the atoms that `new` has a type or a [`Ty::Size`] for.
    pub(crate) fn rewrite(&self, new: &mut dyn FnMut(&Atom) -> Option<Ty>) -> Ty {
        match self {
            Ty::Param(generic) => {
                new(&Atom::Param(generic.clone())).unwrap_or_else(|| self.clone())
            }
            Ty::Var(var) => new(&Atom::Var(*var)).unwrap_or_else(|| self.clone()),
            Ty::Size(size) => Ty::Size(rewrite_size(size, new)),
            Ty::Array(array) => {
                Ty::array(array.element.rewrite(new), rewrite_size(&array.length, new))
            }
            Ty::Shaped(parts) => Ty::shaped(parts[0].rewrite(new), &parts[1].rewrite(new)),
            Ty::Struct(inner) if inner.args.is_empty() => self.clone(),
            Ty::Struct(inner) if inner.class.is_none() => {
                inner.number().rewrite(new).diff(inner.order)
            }
            Ty::Struct(inner) => Ty::Struct(Struct {
                args: inner.args.iter().map(|arg| arg.rewrite(new)).collect(),
                ..*inner
            }),
            Ty::Tuple(parts) => Ty::Tuple(parts.iter().map(|part| part.rewrite(new)).collect()),
            Ty::List(element) => Ty::List(element.rewrite(new).into()),
            Ty::Function(signature) if signature.generics.is_empty() => {
                Ty::Function(signature.rewrite(new).into())
            }
            _ => self.clone(),
        }
    }

    /// With every size unknown, but for those in signatures.
    pub fn without_sizes(&self) -> Ty {
        let all = |parts: &[Ty]| parts.iter().map(Ty::without_sizes).collect();
        match self {
            Ty::Size(_) => Ty::Size(Size::Unknown),
            Ty::Array(array) => Ty::array(array.element.without_sizes(), Size::Unknown),
            Ty::Struct(inner) => Ty::Struct(Struct {
                args: all(&inner.args),
                ..*inner
            }),
            Ty::Tuple(parts) => Ty::Tuple(all(parts)),
            Ty::List(element) => Ty::List(element.without_sizes().into()),
            _ => self.clone(),
        }
    }

    /// With `args` for the type parameters.
    pub fn instantiate(&self, args: &[Ty]) -> Ty {
        match args {
            [] => self.clone(),
            _ => self.rewrite(&mut |atom| argument_for(atom, args)),
        }
    }

    /// The type as a user of the full dialect writes it.
    pub fn display(&self, db: &dyn Db) -> String {
        self.display_in(db, Dialect::Full)
    }

    pub fn display_in(&self, db: &dyn Db, dialect: Dialect) -> String {
        let show = |ty: &Ty| ty.display_in(db, dialect);
        let list = |types: &[Ty]| types.iter().map(show).collect::<Vec<_>>().join(", ");
        match self {
            Ty::Bool => "bool".into(),
            Ty::Int => "int".into(),
            Ty::Float => "float".into(),
            Ty::Double => "double".into(),
            Ty::Array(array) if array.length == Size::Unknown => {
                format!("Array[{}]", show(&array.element))
            }
            Ty::Array(_) | Ty::Shaped(_) => {
                let axis = |layer: &Ty| match layer {
                    Ty::Array(array) if array.length != Size::Unknown => {
                        Some(array.length.to_string())
                    }
                    Ty::Shaped(parts) => Some(format!("*{}", show(&parts[1]))),
                    _ => None,
                };
                let most = if dialect == Dialect::Classic {
                    1
                } else {
                    usize::MAX
                };
                let axes: Vec<String> = self.layers().map_while(axis).take(most).collect();
                match self.layers().nth(axes.len()) {
                    Some(Ty::Void) | None => axes.join(", "),
                    Some(element) => format!("Array[{}, {}]", show(element), axes.join(", ")),
                }
            }
            Ty::Struct(inner) => {
                let base = match inner.class {
                    None => show(inner.number()),
                    Some(class) if inner.args.is_empty() => class.name(db).into(),
                    Some(class) => format!("{}[{}]", class.name(db), list(&inner.args)),
                };
                let order = inner.order as usize;
                format!("{}{base}{}", "Diff[".repeat(order), "]".repeat(order))
            }
            Ty::Tuple(parts) => format!("tuple[{}]", list(parts)),
            Ty::List(element) => format!("list[{}]", show(element)),
            Ty::Function(signature) if !signature.generics.is_empty() => {
                signature.display(db, "def", dialect)
            }
            Ty::Function(signature) => {
                let params = signature.params.iter().map(|param| match param.direction {
                    Direction::In => show(&param.ty),
                    direction => format!("{direction:?}[{}]", show(&param.ty)),
                });
                let params = params.collect::<Vec<_>>().join(", ");
                let mark = if signature.is_simd { "@simd " } else { "" };
                format!("{mark}Callable[[{params}], {}]", show(&signature.result))
            }
            Ty::Param(generic) => generic.name.to_string(),
            Ty::Size(size) => size.to_string(),
            Ty::Var(var) if var.kind == Kind::Real => "float".into(),
            Ty::Void => "None".into(),
            Ty::Var(_) => "_".into(),
            Ty::Error | Ty::Pending(_) => "?".into(),
        }
    }
}

pub(crate) fn argument_for(atom: &Atom, args: &[Ty]) -> Option<Ty> {
    match atom {
        Atom::Param(generic) => args.get(generic.index as usize).cloned(),
        _ => None,
    }
}

pub(crate) fn rewrite_size(size: &Size, new: &mut dyn FnMut(&Atom) -> Option<Ty>) -> Size {
    size.rewrite(&mut |atom| match new(atom)? {
        Ty::Size(size) => Some(size),
        _ => Some(Size::Unknown),
    })
}

impl Struct {
    /// What a struct without a class is the `Diff` of.
    pub fn number(&self) -> &Ty {
        self.args.first().unwrap_or(&Ty::Float)
    }

    /// The course compiler's name for it: `Foo`, `_dFoo`, `_dfloat`, `_d_dfloat`.
    pub fn course_name(&self, db: &dyn Db) -> String {
        let base = self
            .class
            .map_or_else(|| self.number().display(db), |class| class.name(db).into());
        "_d".repeat(self.order as usize) + &base
    }

    fn type_of(&self, field: &Field) -> Ty {
        field.ty.instantiate(&self.args).diff(self.order)
    }

    /// The fields, in order. The `Diff` of a type parameter that may be no real has none that can be named.
    pub fn fields(&self, db: &dyn Db) -> Vec<Field> {
        match self.class {
            Some(item) => {
                let own = |field: &Field| Field {
                    ty: self.type_of(field),
                    ..field.clone()
                };
                class(db, item).fields.iter().map(own).collect()
            }
            None if !self.number().is_real() => Vec::new(),
            None => {
                let (ty, tables) = (self.number().diff(self.order - 1), 0);
                DUAL_FIELDS
                    .map(|name| Field {
                        name: name.into(),
                        ty: ty.clone(),
                        tables,
                    })
                    .into()
            }
        }
    }

    /// The number and the type of a field.
    pub fn field(&self, db: &dyn Db, name: &str) -> Option<(usize, Ty)> {
        let Some(item) = self.class else {
            let number = DUAL_FIELDS.iter().position(|field| *field == name)?;
            return self
                .number()
                .is_real()
                .then(|| (number, self.number().diff(self.order - 1)));
        };
        let class = class(db, item);
        let number = *class.field_numbers.get(name)?;
        Some((number, self.type_of(&class.fields[number])))
    }
}

const DUAL_FIELDS: [&str; 2] = ["val", "dval"];
