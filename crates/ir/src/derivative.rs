//! How the IR asks for a derivative, and how a function brings its own.

use std::sync::Arc;

use crate::{FuncId, Function, Type};

/// What a parameter is to reverse mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// Has no adjoint.
    Constant,
    /// Has an adjoint if it holds floats.
    Input,
    /// Its adjoint stands in for it.
    Output,
}

/// Which derivative of a function to call. `ladera-ad` replaces such calls by plain ones.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Derivative {
    /// Each active parameter, and each float result, is followed by its tangent. Only floats are
    /// active, and all float memory that is written is.
    Forward { active: Arc<[bool]> },
    /// Takes each parameter, with each float input buffer followed by its adjoint, and then the
    /// adjoints of the float results. Returns the function's results, and then the adjoints of the
    /// float scalar inputs.
    Reverse {
        roles: Arc<[Role]>,
        /// Whether the adjoints that are added to may overlap what is read.
        overlap: bool,
    },
}

impl Derivative {
    /// Forward mode with every float parameter active.
    pub fn forward_of(function: &Function) -> Derivative {
        let active = function
            .param_types()
            .iter()
            .map(Type::may_hold_floats)
            .collect();
        Derivative::Forward { active }
    }

    /// The parameter and result types of this derivative of `function`.
    pub fn signature(&self, function: &Function) -> (Vec<Type>, Vec<Type>) {
        let (params, results) = (function.param_types(), function.result_types());
        let twice_if = |ty: &Type, twice: bool| vec![ty.clone(); 1 + usize::from(twice)];

        match self {
            Derivative::Forward { active } => {
                let taken = params
                    .iter()
                    .zip(&**active)
                    .flat_map(|(ty, &active)| twice_if(ty, active));
                let given = results.iter().flat_map(|ty| twice_if(ty, ty.is_float()));
                (taken.collect(), given.collect())
            }
            Derivative::Reverse { roles, .. } => {
                let has_adjoint =
                    |ty: &Type, role: &Role| *role == Role::Input && ty.may_hold_floats();
                let params = || params.iter().zip(&**roles);
                let taken = params().flat_map(|(ty, role)| {
                    twice_if(ty, has_adjoint(ty, role) && ty.scalar().is_none())
                });
                let seeds = results.iter().filter(|ty| ty.is_float()).cloned();
                let taken = taken.chain(seeds).collect();
                let scalars = params().filter(|(ty, role)| has_adjoint(ty, role) && ty.is_float());
                let adjoints = scalars.map(|(ty, _)| ty.clone());
                (taken, results.into_iter().chain(adjoints).collect())
            }
        }
    }
}

/// Custom derivatives. A function that has them only reads its inputs and constants, and its
/// outputs arrive fresh and zeroed. They precede it in the module.
#[derive(Clone, Debug, PartialEq)]
pub struct Rules {
    /// Has the signature of [`Derivative::forward_of`].
    pub forward: Option<FuncId>,
    /// Has the signature of [`Derivative::Reverse`], but returns only the adjoints.
    pub reverse: FuncId,
    pub roles: Arc<[Role]>,
}

impl Rules {
    pub fn functions(&self) -> impl Iterator<Item = FuncId> + use<> {
        self.forward.into_iter().chain([self.reverse])
    }
}
