//! The forms of derivative, and their signatures.

use std::sync::Arc;

use ladera_hir::{Db, Direction, Kind, Mode, Name};
use rustc_hash::FxHashSet;

use crate::footprint::Footprint;
use crate::{Atom, Generic, Param, Signature, Size, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Plain(Mode),
    Gradient,
    ValueAndGradient,
    Jacobian,
    Hessian,
}

/// One derivative of a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Derivation {
    pub form: Form,
    /// Those of the function's parameters.
    pub directions: Vec<Direction>,
    /// The positions of the parameters that it is by, in the order of a gradient's parts. Never an `Out`.
    pub wrt: Vec<usize>,
    /// Whether a gradient is a tuple, which it may be with one part.
    pub is_tuple: bool,
}

impl Derivation {
    /// The derivative of `of` by its default parameters.
    pub fn new(db: &dyn Db, form: Form, of: &Signature) -> Derivation {
        let is_data = |param: &Param| {
            param.direction != Direction::Out && !matches!(param.ty, Ty::Function(_))
        };
        let all = (0..of.params.len()).filter(|&position| is_data(&of.params[position]));
        let has_data = |&position: &usize| {
            let footprint = Footprint::of(db, &of.params[position].ty);
            !footprint.holds_function || footprint.holds_floats()
        };
        Derivation {
            form,
            is_tuple: false,
            directions: of.params.iter().map(|param| param.direction).collect(),
            wrt: match form {
                Form::Plain(_) => all.filter(has_data).collect(),
                _ => (0..of.params.len().min(1)).collect(),
            },
        }
    }

    /// For each parameter, whether the derivative is by it.
    pub fn is_wrt(&self) -> Vec<bool> {
        let mut flags = vec![false; self.directions.len()];
        self.wrt.iter().for_each(|&position| flags[position] = true);
        flags
    }

    /// Why there is no such derivative of `of`.
    pub(crate) fn problem(&self, db: &dyn Db, of: &Signature) -> Option<String> {
        let named = |param: &Param| format!("`{}: {}`", param.name, param.ty.display(db));
        let wrt = || self.wrt.iter().map(|&position| &of.params[position]);
        if let Some(list) = of
            .params
            .iter()
            .find(|param| matches!(param.ty, Ty::List(_)))
        {
            return Some(format!("its parameter {} is a list", named(list)));
        } else if let Some(param) = wrt().find(|param| Footprint::of(db, &param.ty).holds_function)
        {
            return Some(format!(
                "{} holds a function; choose other parameters with `wrt`",
                named(param)
            ));
        } else if Footprint::of(db, &of.result).holds_function {
            return Some("its result holds a function".into());
        } else if let Form::Plain(_) = self.form {
            return None;
        }
        let (result, is_tensor) = (&of.result, |ty: &Ty| ty.core().is_real() || ty.is_unknown());
        let is_matrix = matches!(self.form, Form::Jacobian | Form::Hessian);
        Some(
            if of.is_simd
                || of
                    .params
                    .iter()
                    .any(|param| param.direction != Direction::In)
            {
                "it is a kernel, or writes to a parameter; use `rev_diff` or `fwd_diff`".into()
            } else if self.wrt.is_empty() {
                "it has no parameter".into()
            } else if let Some(param) =
                wrt().find(|param| !Footprint::of(db, &param.ty).holds_floats())
            {
                format!(
                    "{} holds no float; choose another parameter with `wrt`",
                    named(param)
                )
            } else if is_matrix && (self.wrt.len() > 1 || !wrt().all(|param| is_tensor(&param.ty)))
            {
                "this form is by one parameter, which is a float or an array of floats".into()
            } else if !is_tensor(result) || result.is_array() && self.form != Form::Jacobian {
                let hint = if result.is_array() && is_tensor(result) {
                    "; use `jacobian`"
                } else {
                    ""
                };
                format!("its result is `{}`, not a float{hint}", result.display(db))
            } else {
                return None;
            },
        )
    }

    pub fn signature(&self, of: &Signature) -> Signature {
        let mut derived = Signature {
            derivative: None,
            ..of.clone()
        };
        self.wrt
            .iter()
            .for_each(|&position| derived.params[position].has_default = false);
        let mut parts = self
            .wrt
            .iter()
            .map(|&position| derived.params[position].ty.clone());
        let by = match self.is_tuple {
            true => Ty::Tuple(parts.collect()),
            false => parts.next().unwrap_or(Ty::Error),
        };
        derived.result = match self.form {
            Form::Plain(Mode::Forward) => {
                let params = derived.params.iter_mut().zip(self.is_wrt());
                for (param, _) in
                    params.filter(|(param, is_wrt)| *is_wrt || param.direction == Direction::Out)
                {
                    param.ty = param.ty.diff(1);
                }
                of.result.diff(1)
            }
            Form::Plain(Mode::Reverse) => {
                derived.params = self.reverse_params(&derived);
                Ty::Void
            }
            Form::Gradient => by,
            Form::ValueAndGradient => Ty::Tuple([of.result.clone(), by].into()),
            Form::Jacobian => of.result.with_core(by.with_core(of.result.core().clone())),
            Form::Hessian => by.with_core(by.clone()),
        };
        derived
    }

    /// `of`, with a size parameter for each length that a gradient needs and the parameter leaves open.
    pub(crate) fn name_lengths(
        &self,
        of: &Signature,
        mut fresh: impl FnMut(Arc<Generic>) -> Size,
    ) -> Signature {
        let mut named = of.clone();
        let mut index = of.generics.len() as u32;
        for &position in self
            .wrt
            .iter()
            .filter(|_| !matches!(self.form, Form::Plain(_)))
        {
            let param = &mut named.params[position];
            if let Ty::Array(array) = &param.ty
                && array.length == Size::Unknown
            {
                let (kind, name) = (Kind::Size, format!("{}_length", param.name).into());
                let generic = Arc::new(Generic { index, kind, name });
                let length = fresh(generic.clone());
                if length.as_atom() == Some(&Atom::Param(generic.clone())) {
                    named.generics.push(generic);
                    index += 1;
                }
                param.ty = Ty::array(array.element.clone(), length);
            }
        }
        named
    }

    fn reverse_params(&self, of: &Signature) -> Vec<Param> {
        let mut taken: FxHashSet<Name> = of.params.iter().map(|param| param.name.clone()).collect();
        let (mut params, mut colliding) = (Vec::new(), Vec::new());
        let mut push_adjoint = |params: &mut Vec<Param>, adjoint: Param| {
            if !taken.insert(adjoint.name.clone()) {
                colliding.push(params.len());
            }
            params.push(adjoint);
        };
        for (param, is_wrt) in of.params.iter().zip(self.is_wrt()) {
            params.push(Param {
                direction: Direction::In,
                ..param.clone()
            });
            if is_wrt {
                let adjoint = Param {
                    name: format!("_d{}", param.name).into(),
                    direction: if param.direction == Direction::In {
                        Direction::Out
                    } else {
                        Direction::InOut
                    },
                    as_size: None,
                    ..param.clone()
                };
                push_adjoint(&mut params, adjoint);
            }
        }
        if of.result != Ty::Void {
            push_adjoint(
                &mut params,
                Param::new("_dreturn", Direction::In, of.result.clone()),
            );
        }
        for index in colliding {
            let mut numbered =
                (2u32..).map(|number| Name::from(format!("{}{number}", params[index].name)));
            params[index].name = numbered
                .find(|name| taken.insert(name.clone()))
                .unwrap_or_default();
        }
        params
    }
}
