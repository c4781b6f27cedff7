//! Forms: the checker's types once their parameters are known, with IR values as their sizes.

use std::rc::Rc;

use ladera_hir::{BinaryOp, Kind};
use ladera_ir::{Operator, ScalarType, Value};
use ladera_typeck::{Atom, Size, SizeFunction, Struct, Ty};

use crate::emitter::Emitter;
use crate::tree::Tree;
use crate::value::{Part, Val};

pub(crate) type Form = Tree<Shape>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub(crate) element: Element,
    pub(crate) lengths: Vec<Length>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Element {
    Scalar(ScalarType),
    Function,
    /// Holds the form of the list as an array.
    List(Rc<Form>),
    /// In the argument of a size or a shape parameter, which has only lengths.
    Void,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Length {
    /// Never negative.
    Known(Value),
    /// Only the array itself knows it.
    Unknown,
    /// The arguments of a call are about to show it.
    Hole(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TypeArg {
    /// Without its sizes. It has the names that `print` shows.
    pub(crate) ty: Ty,
    pub(crate) form: Form,
}

/// What the names in a type stand for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Scope {
    pub(crate) type_args: Vec<TypeArg>,
    /// Each is an int, or a cell that holds one.
    pub(crate) sizes: Vec<(Atom, Value)>,
}

impl Length {
    pub(crate) fn known(self) -> Option<Value> {
        match self {
            Length::Known(length) => Some(length),
            _ => None,
        }
    }
}

impl From<Value> for Length {
    fn from(length: Value) -> Length {
        Length::Known(length)
    }
}

impl Shape {
    pub(crate) fn row(&self) -> Shape {
        Shape {
            element: self.element.clone(),
            lengths: self.lengths[1..].to_vec(),
        }
    }

    pub(crate) fn is_float(&self) -> bool {
        matches!(self.element, Element::Scalar(element) if element.is_float())
    }
}

impl Form {
    pub(crate) fn of(element: Element, lengths: impl IntoIterator<Item = Length>) -> Form {
        let lengths = lengths.into_iter().collect();
        Tree::Leaf(Shape { element, lengths })
    }

    /// An array of these.
    pub(crate) fn inside(&self, outer: &[Length]) -> Form {
        self.map(|shape| Shape {
            element: shape.element.clone(),
            lengths: [outer, &shape.lengths].concat(),
        })
    }

    pub(crate) fn map_lengths(&self, mut new: impl FnMut(Length) -> Length) -> Form {
        self.map(|shape| Shape {
            element: shape.element.clone(),
            lengths: shape.lengths.iter().map(|&length| new(length)).collect(),
        })
    }

    /// With 0 for each length that it leaves open.
    pub(crate) fn or_empty(&self) -> Form {
        self.map_lengths(|length| length.known().unwrap_or(0.into()).into())
    }

    /// `Diff` of this.
    pub(crate) fn dual(&self) -> Form {
        self.graft(&mut |shape| {
            let leaf = Tree::Leaf(shape.clone());
            match shape.is_float() {
                true => Tree::record([leaf.clone(), leaf]),
                false => leaf,
            }
        })
    }

    /// Whether a caller can make room for it.
    pub(crate) fn is_sized_data(&self) -> bool {
        self.leaves().iter().all(|shape| {
            matches!(shape.element, Element::Scalar(_))
                && shape.lengths.iter().all(|length| length.known().is_some())
        })
    }
}

impl Scope {
    /// `ty` without type parameters or sizes.
    pub(crate) fn closed(&self, ty: &Ty) -> Ty {
        let args = Vec::from_iter(self.type_args.iter().map(|arg| arg.ty.clone()));
        ty.instantiate(&args).without_sizes()
    }

    fn argument(&self, index: u32) -> &Form {
        &self.type_args[index as usize].form
    }

    /// The type of a number, or of those in an array.
    pub(crate) fn element(&self, ty: &Ty, float: ScalarType) -> ScalarType {
        match ty.core() {
            Ty::Bool => ScalarType::Bool,
            Ty::Int => ScalarType::I32,
            Ty::Float => float,
            Ty::Double => ScalarType::F64,
            Ty::Param(generic) => self.element(&self.type_args[generic.index as usize].ty, float),
            _ => unreachable!("the checker found a number"),
        }
    }
}

impl Emitter<'_> {
    /// That of `Void` has no leaves.
    pub(crate) fn form(&mut self, ty: &Ty, scope: &Scope) -> Form {
        match ty {
            Ty::Void => Tree::nothing(),
            Ty::Array(array) => {
                let length = self.length_of_size(&array.length, scope);
                self.form(&array.element, scope).inside(&[length])
            }
            Ty::Shaped(parts) => {
                let lengths = self.shape(&parts[1], scope);
                self.form(&parts[0], scope).inside(&lengths)
            }
            Ty::Struct(inner) => self.struct_form(inner, scope),
            Ty::Tuple(parts) => Tree::record(parts.iter().map(|part| self.form(part, scope))),
            Ty::List(element) => {
                let items = self.form(element, scope).inside(&[Length::Unknown]);
                Form::of(Element::List(items.into()), [])
            }
            Ty::Function(_) => Form::of(Element::Function, []),
            Ty::Param(generic) => scope.argument(generic.index).clone(),
            _ => Form::of(Element::Scalar(scope.element(ty, self.float)), []),
        }
    }

    fn struct_form(&mut self, inner: &Struct, scope: &Scope) -> Form {
        if inner.class.is_none() {
            let number = self.form(inner.number(), scope);
            return (0..inner.order).fold(number, |form, _| form.dual());
        } else if let Some(form) = self.plain_structs.get(inner) {
            return form.clone();
        }
        let fields = inner.fields(self.db);
        let form = Tree::record(fields.iter().map(|field| self.form(&field.ty, scope)));
        if inner.args.is_empty() {
            self.plain_structs.insert(inner.clone(), form.clone());
        }
        form
    }

    /// The lengths that the argument of a shape parameter lists.
    fn shape(&mut self, ty: &Ty, scope: &Scope) -> Vec<Length> {
        let own = |layer: &Ty| match layer {
            Ty::Array(array) => vec![self.length_of_size(&array.length, scope)],
            Ty::Shaped(parts) => self.shape(&parts[1], scope),
            Ty::Param(generic) => scope.argument(generic.index).leaf().lengths.clone(),
            _ => Vec::new(),
        };
        ty.layers().flat_map(own).collect()
    }

    pub(crate) fn type_arg(&mut self, ty: &Ty, scope: &Scope) -> TypeArg {
        let form = match (ty, ty.core()) {
            (Ty::Size(size), _) => Form::of(Element::Void, [self.length_of_size(size, scope)]),
            (_, Ty::Void) => Form::of(Element::Void, self.shape(ty, scope)),
            (_, Ty::Param(generic)) if generic.kind == Kind::Shape => {
                Form::of(Element::Void, self.shape(ty, scope))
            }
            _ => self.form(ty, scope),
        };
        self.limit_leaves(form.leaves().len());
        let ty = scope.closed(ty);
        self.limit_nesting(&ty);
        TypeArg { ty, form }
    }

    fn length_of_size(&mut self, size: &Size, scope: &Scope) -> Length {
        if let Some(Atom::Param(generic)) = size.as_atom() {
            return scope.argument(generic.index).leaf().lengths[0];
        }
        match self.size(size, scope) {
            Some(size) => Length::Known(self.natural(size)),
            None => Length::Unknown,
        }
    }

    /// It may be negative. `None` if `scope` lacks a part of it.
    pub(crate) fn size(&mut self, size: &Size, scope: &Scope) -> Option<Value> {
        let terms = match size {
            Size::Fixed(size) => return Some((*size).into()),
            Size::Sum(terms) => terms,
            Size::Unknown => return None,
        };
        terms
            .iter()
            .try_fold(0.into(), |sum, (coefficient, factors)| {
                let product = factors
                    .iter()
                    .try_fold((*coefficient).into(), |product, atom| {
                        let factor = self.atom(atom, scope)?;
                        Some(self.math(Operator::Mul, &[product, factor]))
                    })?;
                Some(self.math(Operator::Add, &[sum, product]))
            })
    }

    fn atom(&mut self, atom: &Atom, scope: &Scope) -> Option<Value> {
        match atom {
            Atom::Param(generic) => scope.argument(generic.index).leaf().lengths[0].known(),
            Atom::Apply(function, operands) => {
                let (a, b) = (
                    self.size(&operands[0], scope)?,
                    self.size(&operands[1], scope)?,
                );
                Some(match function {
                    SizeFunction::Min => self.least(a, b),
                    SizeFunction::Max => self.greatest(a, b),
                    SizeFunction::FloorDiv => self.arithmetic(BinaryOp::FloorDiv, a, b),
                    SizeFunction::Mod => self.arithmetic(BinaryOp::Rem, a, b),
                })
            }
            _ => {
                let &(_, size) = scope.sizes.iter().rfind(|(name, _)| name == atom)?;
                Some(self.loaded(size))
            }
        }
    }

    /// An int, or what a cell holds.
    pub(crate) fn loaded(&mut self, size: Value) -> Value {
        match self.builder.ty(size).scalar() {
            Some(_) => size,
            None => self.builder.load(size),
        }
    }

    /// The form that a value of data has, with all its lengths.
    pub(crate) fn form_of(&mut self, val: &Val) -> Form {
        val.graft(&mut |part| match part {
            Part::Scalar(value) => Form::of(Element::Scalar(self.builder.element(*value)), []),
            Part::View(view) => {
                let element = Element::Scalar(self.builder.element(view.root));
                let lengths = self.known_lengths(view);
                Form::of(element, lengths.into_iter().map(Length::Known))
            }
            _ => unreachable!("the checker found data"),
        })
    }

    /// `form`, with the lengths of `val` for those that it leaves open.
    pub(crate) fn completed(&mut self, form: &Form, val: &Val) -> Form {
        form.map_with(val, |shape, part| {
            let mut shape = shape.clone();
            for (axis, length) in shape.lengths.iter_mut().enumerate() {
                if let (None, Some(view)) = (length.known(), part.view()) {
                    *length = Length::Known(self.known_length(view, axis));
                }
            }
            shape
        })
    }
}
