//! What an item shows to the rest of its file, with names still unresolved.

use crate::{Name, Namespace, TextRange};

/// A name where it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ident {
    pub name: Name,
    pub range: TextRange,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decl {
    Function(FunctionDecl),
    /// `name = fwd_diff(operand)` or `name = rev_diff(operand)`
    Derivative(DerivativeDecl),
    Class(ClassDecl),
    /// Any other statement. It lists names only if it has an error, so that their uses add none.
    Other(Vec<Name>),
}

impl Decl {
    pub fn ident(&self) -> Option<&Ident> {
        match self {
            Decl::Function(function) => Some(&function.ident),
            Decl::Derivative(derivative) => Some(&derivative.ident),
            Decl::Class(class) => Some(&class.ident),
            Decl::Other(_) => None,
        }
    }

    pub fn namespace(&self) -> Option<Namespace> {
        match self {
            Decl::Function(_) | Decl::Derivative(_) => Some(Namespace::Functions),
            Decl::Class(_) => Some(Namespace::Classes),
            Decl::Other(_) => None,
        }
    }

    /// The name that this defines, or those that it may have meant to.
    pub(crate) fn defined_names(&self) -> &[Name] {
        match (self, self.ident()) {
            (Decl::Other(names), _) => names,
            (_, ident) => ident.map_or(&[], |ident| std::slice::from_ref(&ident.name)),
        }
    }

    /// The types of the parameters and the result, or of the fields.
    pub fn types(&self) -> impl Iterator<Item = &TypeRef> {
        let (params, result, fields): (&[_], _, &[_]) = match self {
            Decl::Function(function) => (&function.params, function.result.as_ref(), &[]),
            Decl::Class(class) => (&[], None, &class.fields),
            _ => (&[], None, &[]),
        };
        let params = params.iter().map(|param| &param.ty);
        params
            .chain(result)
            .chain(fields.iter().map(|field| &field.ty))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionDecl {
    pub ident: Ident,
    pub params: Vec<ParamDecl>,
    pub result: Option<TypeRef>,
    pub is_simd: bool,
    pub is_open_mpi: bool,
    /// False if an error in the header leaves it unknown what a call must pass.
    pub is_complete: bool,
}

impl FunctionDecl {
    pub(crate) fn may_write_arguments(&self) -> bool {
        let is_array = |layer: &TypeRef| matches!(layer.kind, TypeRefKind::Array(..));
        (self.params.iter())
            .any(|param| param.direction == Direction::Out || param.ty.layers().any(is_array))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    In,
    Out,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParamDecl {
    pub ident: Ident,
    pub direction: Direction,
    pub ty: TypeRef,
    /// The name and the annotation.
    pub range: TextRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Forward,
    Reverse,
}

impl Mode {
    /// The name that asks for this mode.
    pub fn operator(self) -> &'static str {
        match self {
            Mode::Forward => "fwd_diff",
            Mode::Reverse => "rev_diff",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DerivativeDecl {
    pub ident: Ident,
    pub mode: Mode,
    pub operand: Ident,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClassDecl {
    pub ident: Ident,
    pub fields: Vec<FieldDecl>,
    /// False if an error may have hidden a field.
    pub is_complete: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldDecl {
    pub ident: Ident,
    pub ty: TypeRef,
}

/// A type as it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeRef {
    pub kind: TypeRefKind,
    pub range: TextRange,
}

impl TypeRef {
    /// This type, the one that it is made of, and so on inwards.
    pub fn layers(&self) -> impl Iterator<Item = &TypeRef> {
        std::iter::successors(Some(self), |outer| match &outer.kind {
            TypeRefKind::Array(inner, _) | TypeRefKind::Diff(inner) => Some(inner),
            TypeRefKind::Name(_) | TypeRefKind::Error => None,
        })
    }

    /// The name at its core.
    pub fn name(&self) -> Option<&Name> {
        match &self.layers().last()?.kind {
            TypeRefKind::Name(name) => Some(name),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TypeRefKind {
    Name(Name),
    /// The element type, and the length if it is fixed.
    Array(Box<TypeRef>, Option<u32>),
    Diff(Box<TypeRef>),
    /// Its error has been reported.
    Error,
}
