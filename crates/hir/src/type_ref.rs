//! Types and sizes as they are written.

use crate::{BinaryOp, ExprId, Ident, Name, TextRange};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeRef {
    pub kind: TypeRefKind,
    pub range: TextRange,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TypeRefKind {
    Name(Name),
    /// `module.name`
    Member(Box<TypeRef>, Ident),
    /// The element type, and the lengths if there are any.
    Array(Box<TypeRef>, Vec<TypeRef>),
    Diff(Box<TypeRef>),
    /// Any other `head[arguments]`.
    Apply(Box<TypeRef>, Vec<TypeRef>),
    /// The parameters of a `Callable`.
    List(Vec<TypeRef>),
    /// `*S`
    Star(Box<TypeRef>),
    /// `None`, as the result of a `Callable`.
    Nothing,
    Hole,
    Int(i32),
    Binary(BinaryOp, Box<[TypeRef; 2]>),
    /// `min(a, b)`, `max(a, b)` or `len(a)`
    Call(Name, Vec<TypeRef>),
    /// A size in a body, where it may be any int.
    Value(ExprId),
    /// Its error has been reported.
    Error,
}

impl TypeRefKind {
    pub(crate) fn apply(head: TypeRef, mut arguments: Vec<TypeRef>) -> TypeRefKind {
        match (head.name(), arguments.len()) {
            (Some("Array"), 1..) => TypeRefKind::Array(Box::new(arguments.remove(0)), arguments),
            (Some("Diff"), 1) => TypeRefKind::Diff(Box::new(arguments.remove(0))),
            _ => TypeRefKind::Apply(Box::new(head), arguments),
        }
    }
}

impl TypeRef {
    pub(crate) fn error(range: TextRange) -> TypeRef {
        let kind = TypeRefKind::Error;
        TypeRef { kind, range }
    }

    pub(crate) fn hole(range: TextRange) -> TypeRef {
        let kind = TypeRefKind::Hole;
        TypeRef { kind, range }
    }

    /// This type and all that is written inside it.
    pub fn parts(&self) -> impl Iterator<Item = &TypeRef> {
        let (mut next, mut pending) = (Some(self), Vec::new());
        std::iter::from_fn(move || {
            let part = next.take().or_else(|| pending.pop())?;
            let rest: &[TypeRef];
            (next, rest) = match &part.kind {
                TypeRefKind::Member(first, _)
                | TypeRefKind::Diff(first)
                | TypeRefKind::Star(first) => (Some(&**first), &[][..]),
                TypeRefKind::Array(first, rest) | TypeRefKind::Apply(first, rest) => {
                    (Some(&**first), &rest[..])
                }
                TypeRefKind::List(rest) | TypeRefKind::Call(_, rest) => (None, &rest[..]),
                TypeRefKind::Binary(_, rest) => (None, &rest[..]),
                _ => (None, &[][..]),
            };
            pending.extend(rest.iter().rev());
            Some(part)
        })
    }

    /// The name, if that is all it is.
    pub fn name(&self) -> Option<&str> {
        match &self.kind {
            TypeRefKind::Name(name) => Some(name),
            _ => None,
        }
    }
}
