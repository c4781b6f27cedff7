//! What an item shows to the rest of its file, with names still unresolved.

use crate::{Name, Namespace, TextRange, TypeRef, TypeRefKind};

/// A name where it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ident {
    pub name: Name,
    pub range: TextRange,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decl {
    /// A function or a method.
    Function(FunctionDecl),
    /// `name = fwd_diff(operand)` or `name = rev_diff(operand)`
    Derivative(DerivativeDecl),
    /// Any other `name = value`. The value may be a function.
    Constant(ConstantDecl),
    Class(ClassDecl),
    Alias(AliasDecl),
    Import(Vec<Import>),
    /// Any other statement. It lists names only if it has an error, so that their uses add none.
    Other(Vec<Name>),
}

impl Decl {
    pub fn ident(&self) -> Option<&Ident> {
        match self {
            Decl::Function(FunctionDecl { ident, .. })
            | Decl::Derivative(DerivativeDecl { ident, .. })
            | Decl::Constant(ConstantDecl { ident, .. })
            | Decl::Class(ClassDecl { ident, .. })
            | Decl::Alias(AliasDecl { ident, .. }) => Some(ident),
            Decl::Import(_) | Decl::Other(_) => None,
        }
    }

    pub fn namespace(&self) -> Option<Namespace> {
        match self {
            Decl::Function(function) if function.class.is_some() => Some(Namespace::Methods),
            Decl::Function(_) | Decl::Derivative(_) | Decl::Constant(_) => {
                Some(Namespace::Functions)
            }
            Decl::Class(_) | Decl::Alias(_) => Some(Namespace::Classes),
            Decl::Import(_) => Some(Namespace::Imports),
            Decl::Other(_) => None,
        }
    }

    /// The names that this defines in its namespace, or those that it may have meant to.
    pub fn defined_names(&self) -> Vec<Name> {
        match self {
            Decl::Other(names) => names.clone(),
            Decl::Import(imports) => imports.iter().map(|it| it.ident.name.clone()).collect(),
            Decl::Function(FunctionDecl {
                class: Some(class),
                ident,
                ..
            }) => {
                vec![method_name(class, &ident.name)]
            }
            _ => Vec::from_iter(self.ident().map(|ident| ident.name.clone())),
        }
    }

    pub(crate) fn name(&self) -> &str {
        self.ident().map_or("", |ident| &ident.name)
    }

    /// For a custom rule, its mode and the function that it is for.
    pub fn rule(&self) -> Option<&(Mode, Ident)> {
        match self {
            Decl::Function(function) => function.rule.as_ref(),
            _ => None,
        }
    }

    /// The type parameters that are written on it.
    pub fn generics(&self) -> &[GenericDecl] {
        match self {
            Decl::Function(FunctionDecl { generics, .. })
            | Decl::Class(ClassDecl { generics, .. })
            | Decl::Alias(AliasDecl { generics, .. }) => generics,
            _ => &[],
        }
    }

    /// Every type and size that is written in it.
    pub fn types(&self) -> impl Iterator<Item = &TypeRef> {
        let (params, fields, others): (&[_], &[_], _) = match self {
            Decl::Function(function) => (&function.params, &[], [function.result.as_ref(), None]),
            Decl::Class(class) => (&[], &class.fields, [None; 2]),
            Decl::Constant(constant) => (&[], &[], [constant.ty.as_ref(), constant.size.as_ref()]),
            Decl::Alias(alias) => (&[], &[], [Some(&alias.ty), None]),
            _ => (&[], &[], [None; 2]),
        };
        let bounds = self.generics().iter().flat_map(|generic| &generic.bounds);
        (params.iter().map(|param| &param.ty))
            .chain(others.into_iter().flatten())
            .chain(fields.iter().map(|field| &field.ty))
            .chain(bounds.map(|bound| &bound.size))
    }

    /// Whether its type follows from its body.
    pub fn is_inferred(&self) -> bool {
        let is_open = |ty: &TypeRef| ty.parts().any(|part| part.kind == TypeRefKind::Hole);
        match self {
            Decl::Function(function) => function.result.as_ref().is_some_and(is_open),
            Decl::Constant(_) => true,
            _ => false,
        }
    }
}

/// A method's name in [`Namespace::Methods`].
pub fn method_name(class: &str, method: &str) -> Name {
    smol_str::format_smolstr!("{class}.{method}")
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionDecl {
    pub ident: Ident,
    /// The class of a method.
    pub class: Option<Name>,
    pub generics: Vec<GenericDecl>,
    pub params: Vec<ParamDecl>,
    /// A hole at the function's name if it is left to inference.
    pub result: Option<TypeRef>,
    pub is_simd: bool,
    pub is_open_mpi: bool,
    /// `@custom_fwd(f)` or `@custom_rev(f)`
    pub rule: Option<(Mode, Ident)>,
    /// False if an error in the header leaves it unknown what a call must pass.
    pub is_complete: bool,
}

impl FunctionDecl {
    pub(crate) fn may_write_arguments(&self) -> bool {
        let is_array = |part: &TypeRef| matches!(part.kind, TypeRefKind::Array(..));
        (self.params.iter())
            .any(|param| param.direction != Direction::In || param.ty.parts().any(is_array))
    }
}

/// What a type parameter stands for. Of the first three, each includes the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Type,
    Number,
    Real,
    Size,
    Shape,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GenericDecl {
    pub ident: Ident,
    pub kind: Kind,
    pub bounds: Vec<Bound>,
}

/// `>= size` or one of its kin, after `Size`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bound {
    pub is_lower: bool,
    pub is_strict: bool,
    pub size: TypeRef,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    In,
    Out,
    InOut,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParamDecl {
    pub ident: Ident,
    pub direction: Direction,
    /// Whether the direction is left out.
    pub is_bare: bool,
    pub has_default: bool,
    pub ty: TypeRef,
    /// The name, the annotation and the default.
    pub range: TextRange,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConstantDecl {
    pub ident: Ident,
    pub ty: Option<TypeRef>,
    /// The value, if it reads as a size, so that types can use it without inference.
    pub size: Option<TypeRef>,
}

/// `type name = ty`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AliasDecl {
    pub ident: Ident,
    pub generics: Vec<GenericDecl>,
    pub ty: TypeRef,
}

/// `import module as ident`, or `from module import member as ident`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    /// Its name may have dots.
    pub module: Ident,
    pub member: Option<Ident>,
    pub ident: Ident,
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
    pub generics: Vec<GenericDecl>,
    pub fields: Vec<FieldDecl>,
    /// False if an error may have hidden a field.
    pub is_complete: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldDecl {
    pub ident: Ident,
    /// The default itself is among those of the class's body.
    pub has_default: bool,
    pub ty: TypeRef,
}
