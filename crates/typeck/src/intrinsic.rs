//! The built-in functions.

use ladera_hir::Direction;

use crate::{Param, Signature, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    Sin,
    Cos,
    Sqrt,
    Exp,
    Log,
    Pow,
    IntToFloat,
    FloatToInt,
    ThreadId,
    /// `atomic_add(place, number)`. The place is an int or a float, and the number is converted to its type.
    AtomicAdd,
    /// `make__dfloat(val, dval)`. Unlike the others, it gives way to a user's function of that name.
    MakeDual,
}

impl Intrinsic {
    pub const ALL: [Intrinsic; 11] = {
        use Intrinsic::*;
        [
            Sin, Cos, Sqrt, Exp, Log, Pow, IntToFloat, FloatToInt, ThreadId, AtomicAdd, MakeDual,
        ]
    };

    pub fn named(name: &str) -> Option<Intrinsic> {
        Intrinsic::ALL
            .into_iter()
            .find(|intrinsic| intrinsic.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Intrinsic::Sin => "sin",
            Intrinsic::Cos => "cos",
            Intrinsic::Sqrt => "sqrt",
            Intrinsic::Exp => "exp",
            Intrinsic::Log => "log",
            Intrinsic::Pow => "pow",
            Intrinsic::IntToFloat => "int2float",
            Intrinsic::FloatToInt => "float2int",
            Intrinsic::ThreadId => "thread_id",
            Intrinsic::AtomicAdd => "atomic_add",
            Intrinsic::MakeDual => "make__dfloat",
        }
    }

    /// For `atomic_add`, the signature on floats.
    pub fn signature(self) -> &'static Signature {
        static SIGNATURES: std::sync::LazyLock<[Signature; 11]> =
            std::sync::LazyLock::new(|| Intrinsic::ALL.map(Intrinsic::build_signature));
        &SIGNATURES[self as usize]
    }

    fn build_signature(self) -> Signature {
        let (names, ty, result): (&[&str], _, _) = match self {
            Intrinsic::Pow => (&["base", "exponent"], Ty::Float, Ty::Float),
            Intrinsic::IntToFloat => (&["x"], Ty::Int, Ty::Float),
            Intrinsic::FloatToInt => (&["x"], Ty::Float, Ty::Int),
            Intrinsic::ThreadId => (&[], Ty::Void, Ty::Int),
            Intrinsic::AtomicAdd => (&["target", "amount"], Ty::Float, Ty::Void),
            Intrinsic::MakeDual => (&["val", "dval"], Ty::Float, Ty::DUAL),
            _ => (&["x"], Ty::Float, Ty::Float),
        };
        let param = |&name: &&str| {
            let direction = if name == "target" {
                Direction::Out
            } else {
                Direction::In
            };
            Param {
                name: name.into(),
                direction,
                ty: ty.clone(),
                origin: None,
            }
        };
        Signature {
            params: names.iter().map(param).collect(),
            result,
            is_complete: true,
            ..Signature::unknown()
        }
    }
}

/// Whether the full dialect has a built-in function of this name that classic loma lacks.
pub(crate) fn is_in_full_prelude(name: &str) -> bool {
    const PRELUDE: &str = "abs min max sign clamp lerp floor ceil round trunc tan asin acos atan atan2 sinh cosh \
        tanh sigmoid log1p expm1 erf isnan random sum len range print int float double bool parallel checkpoint \
        grad value_and_grad jacobian hessian stop_gradient dot cross outer transpose trace identity norm \
        normalize det inverse solve eigh principal_evec cl rank num_ranks all_sum broadcast shift";
    PRELUDE.split(' ').any(|known| known == name)
}
