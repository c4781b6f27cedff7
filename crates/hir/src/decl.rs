//! What an item shows to the rest of its file, with names still unresolved.

use crate::{Name, TextRange};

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

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TypeRefKind {
    Name(Name),
    /// The element type, and the length if it is fixed.
    Array(Box<TypeRef>, Option<u32>),
    Diff(Box<TypeRef>),
    /// Its error has been reported.
    Error,
}
