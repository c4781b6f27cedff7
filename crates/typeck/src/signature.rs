//! The types of functions.

use std::sync::Arc;

use ladera_hir::{Db, Dialect, Direction, Item, Kind, Mode, Name, TextRange};

use crate::ty::{argument_for, rewrite_size};
use crate::{Atom, Generic, Size, Ty};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub generics: Vec<Arc<Generic>>,
    /// Sizes that a call must not make negative.
    pub constraints: Vec<Size>,
    /// Their names differ.
    pub params: Vec<Param>,
    /// `Void` if there is none. Its sizes follow from the type arguments and the int arguments.
    pub result: Ty,
    pub is_simd: bool,
    pub is_open_mpi: bool,
    /// Set for `fwd_diff` or `rev_diff` of an item.
    pub derivative: Option<Derivative>,
    /// False if an error leaves it unknown what a call must pass.
    pub is_complete: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    pub name: Name,
    pub direction: Direction,
    pub ty: Ty,
    pub has_default: bool,
    /// Whether it is written `In[...]`, so that an array is the caller's own even while that is written.
    pub is_reference: bool,
    /// What the signature's sizes call this int.
    pub as_size: Option<Atom>,
    /// Which of its axes are tables of pointers in the C ABI, as bits from the first axis up.
    pub tables: u32,
    /// The written parameter that this one is, or derives from.
    pub origin: Option<(Item, TextRange)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Derivative {
    pub mode: Mode,
    /// A function or another derivative.
    pub operand: Item,
}

impl Param {
    pub(crate) fn new(name: &str, direction: Direction, ty: Ty) -> Param {
        Param {
            name: name.into(),
            direction,
            ty,
            has_default: false,
            is_reference: false,
            as_size: None,
            tables: 0,
            origin: None,
        }
    }

    /// `x : In[float]` or `x: float`
    pub fn display(&self, db: &dyn Db, dialect: Dialect) -> String {
        let (name, direction, ty) = (&self.name, self.direction, self.ty.display_in(db, dialect));
        let default = if self.has_default { " = ..." } else { "" };
        match (dialect, direction) {
            (Dialect::Classic, _) => format!("{name} : {direction:?}[{ty}]"),
            (_, Direction::In) => format!("{name}: {ty}{default}"),
            _ => format!("{name}: {direction:?}[{ty}]"),
        }
    }

    /// Whether, in classic loma, the callee gets its own copy of all but the unsized arrays in it.
    pub fn is_by_value(&self) -> bool {
        self.direction == Direction::In && !self.ty.is_array()
    }
}

impl Signature {
    pub(crate) fn plain(params: Vec<Param>, result: Ty) -> Self {
        Signature {
            generics: Vec::new(),
            constraints: Vec::new(),
            params,
            result,
            is_simd: false,
            is_open_mpi: false,
            derivative: None,
            is_complete: true,
        }
    }

    pub(crate) fn unknown() -> Self {
        Signature {
            is_complete: false,
            ..Signature::plain(Vec::new(), Ty::Error)
        }
    }

    /// The types of the parameters and the result.
    pub fn types(&self) -> impl Iterator<Item = &Ty> {
        self.params
            .iter()
            .map(|param| &param.ty)
            .chain([&self.result])
    }

    pub(crate) fn rewrite(&self, new: &mut dyn FnMut(&Atom) -> Option<Ty>) -> Signature {
        let param = |param: &Param| Param {
            ty: param.ty.rewrite(new),
            ..param.clone()
        };
        Signature {
            params: self.params.iter().map(param).collect(),
            constraints: self
                .constraints
                .iter()
                .map(|size| rewrite_size(size, new))
                .collect(),
            result: self.result.rewrite(new),
            generics: self.generics.clone(),
            ..*self
        }
    }

    /// With `args` for its first type parameters. If any are left, `args` must mention none.
    pub fn instantiate(&self, args: &[Ty]) -> Signature {
        let renumber = |(index, generic): (u32, &Arc<Generic>)| {
            Arc::new(Generic {
                index,
                ..(**generic).clone()
            })
        };
        let generics: Vec<_> = (0..)
            .zip(self.generics.iter().skip(args.len()))
            .map(renumber)
            .collect();
        let args: Vec<Ty> = args
            .iter()
            .cloned()
            .chain(generics.iter().map(Ty::of_generic))
            .collect();
        Signature {
            generics,
            ..self.rewrite(&mut |atom| argument_for(atom, &args))
        }
    }

    /// With the size of the argument at each position, where sizes mention that parameter.
    pub(crate) fn with_arguments(&self, mut size_at: impl FnMut(usize) -> Size) -> Signature {
        self.rewrite(&mut |atom| {
            let position = self
                .params
                .iter()
                .position(|param| param.as_size.as_ref() == Some(atom))?;
            Some(Ty::Size(size_at(position)))
        })
    }

    /// `name[N: Size](x: Array[float, N]) -> float`
    pub fn display(&self, db: &dyn Db, name: &str, dialect: Dialect) -> String {
        let generics: Vec<String> = self
            .generics
            .iter()
            .map(|generic| self.display_generic(generic))
            .collect();
        let generics = if generics.is_empty() {
            String::new()
        } else {
            format!("[{}]", generics.join(", "))
        };
        let params: Vec<String> = self
            .params
            .iter()
            .map(|param| param.display(db, dialect))
            .collect();
        let result = match self.result {
            Ty::Void => String::new(),
            _ => format!(" -> {}", self.result.display_in(db, dialect)),
        };
        format!("{name}{generics}({}){result}", params.join(", "))
    }

    fn display_generic(&self, generic: &Arc<Generic>) -> String {
        let (name, own) = (&generic.name, Size::from(Atom::Param(generic.clone())));
        // A bound between two parameters is shown on the later one.
        let is_earlier = |size: &Size| {
            !size.has(|atom| matches!(atom, Atom::Param(other) if other.index >= generic.index))
        };
        let least = self
            .constraints
            .iter()
            .map(|slack| own.minus(slack))
            .find(is_earlier);
        let most = self
            .constraints
            .iter()
            .map(|slack| own.plus(slack))
            .find(is_earlier);
        match (generic.kind, least, most) {
            (Kind::Type, ..) => name.to_string(),
            (Kind::Shape, ..) => format!("*{name}"),
            (_, Some(least), Some(most)) => format!("{name}: {least} <= Size <= {most}"),
            (_, Some(least), None) => format!("{name}: Size >= {least}"),
            (_, None, Some(most)) => format!("{name}: Size <= {most}"),
            (kind, ..) => format!("{name}: {kind:?}"),
        }
    }
}
