//! The built-in functions that cannot be written in loma.

use std::sync::{Arc, LazyLock};

use ladera_hir::{Dialect, Direction, Kind, Mode};

use crate::{Form, Generic, Param, Signature, Ty};

macro_rules! intrinsics {
    (classic { $($old:ident $old_name:literal)* } full { $($new:ident $new_name:literal)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Intrinsic { $($old,)* $($new,)* }

        impl Intrinsic {
            pub fn all(dialect: Dialect) -> &'static [Intrinsic] {
                match dialect {
                    Dialect::Classic => &[$(Intrinsic::$old,)*],
                    Dialect::Full => &[$(Intrinsic::$old,)* $(Intrinsic::$new,)*],
                }
            }

            pub fn named(name: &str, dialect: Dialect) -> Option<Intrinsic> {
                match name {
                    $($old_name => Some(Intrinsic::$old),)*
                    $($new_name if dialect == Dialect::Full => Some(Intrinsic::$new),)*
                    _ => None,
                }
            }

            pub fn name(self) -> &'static str {
                match self { $(Intrinsic::$old => $old_name,)* $(Intrinsic::$new => $new_name,)* }
            }
        }
    };
}

intrinsics! {
    classic {
        Sin "sin" Cos "cos" Sqrt "sqrt" Exp "exp" Log "log" Pow "pow"
        IntToFloat "int2float" FloatToInt "float2int" ThreadId "thread_id" AtomicAdd "atomic_add" MakeDual "make__dfloat"
    }
    full {
        Tan "tan" Asin "asin" Acos "acos" Atan "atan" Atan2 "atan2" Sinh "sinh" Cosh "cosh" Tanh "tanh"
        Log1p "log1p" Expm1 "expm1" Erf "erf"
        Bool "bool" Int "int" Float "float" Double "double" Dual "Diff" StopGradient "stop_gradient"
        Len "len" Sum "sum" Any "any" All "all" Print "print"
        Range "range" Parallel "parallel" Checkpoint "checkpoint" Enumerate "enumerate" Zip "zip" Reversed "reversed"
        ForwardDiff "fwd_diff" ReverseDiff "rev_diff" Grad "grad" ValueAndGrad "value_and_grad"
        Jacobian "jacobian" Hessian "hessian"
    }
}

impl Intrinsic {
    pub fn form(self) -> Option<Form> {
        Some(match self {
            Intrinsic::ForwardDiff => Form::Plain(Mode::Forward),
            Intrinsic::ReverseDiff => Form::Plain(Mode::Reverse),
            Intrinsic::Grad => Form::Gradient,
            Intrinsic::ValueAndGrad => Form::ValueAndGradient,
            Intrinsic::Jacobian => Form::Jacobian,
            Intrinsic::Hessian => Form::Hessian,
            _ => return None,
        })
    }

    /// Whether only a loop, a comprehension or a reduction can use what it gives.
    pub fn is_iterable(self) -> bool {
        use Intrinsic::*;
        matches!(
            self,
            Range | Parallel | Checkpoint | Enumerate | Zip | Reversed
        )
    }

    /// Whether its signature says all about its calls, so that it is a value too.
    pub fn is_plain(self) -> bool {
        use Intrinsic::*;
        !matches!(self, ThreadId | AtomicAdd) && self.signature(Dialect::Full).is_complete
    }

    /// For `atomic_add`, the signature on floats. Not complete if no signature can describe its calls.
    pub fn signature(self, dialect: Dialect) -> &'static Arc<Signature> {
        static SIGNATURES: [LazyLock<Vec<Arc<Signature>>>; 2] = [
            LazyLock::new(|| signatures(Dialect::Classic)),
            LazyLock::new(|| signatures(Dialect::Full)),
        ];
        let own = SIGNATURES[dialect as usize].get(self as usize);
        own.unwrap_or_else(|| &SIGNATURES[Dialect::Full as usize][self as usize])
    }

    fn build_signature(self, dialect: Dialect) -> Signature {
        use Intrinsic::*;
        let generic = |kind, name: &str| {
            Ty::Param(Arc::new(Generic {
                index: 0,
                kind,
                name: name.into(),
            }))
        };
        let (number, any) = (generic(Kind::Number, "K"), generic(Kind::Type, "T"));
        let real = if dialect == Dialect::Full {
            generic(Kind::Real, "T")
        } else {
            Ty::Float
        };
        let (names, ty, result): (&[&str], _, _) = match self {
            Sin | Cos | Sqrt | Exp | Log | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh
            | Log1p | Expm1 | Erf => (&["x"], real.clone(), real),
            Pow => (&["base", "exponent"], real.clone(), real),
            Atan2 => (&["y", "x"], real.clone(), real),
            IntToFloat => (&["x"], Ty::Int, Ty::Float),
            FloatToInt => (&["x"], real, Ty::Int),
            ThreadId => (&[], Ty::Void, Ty::Int),
            AtomicAdd => (&["target", "amount"], Ty::Float, Ty::Void),
            MakeDual => (&["val", "dval"], Ty::Float, Ty::Float.diff(1)),
            Dual => (&["val", "dval"], real.clone(), real.diff(1)),
            Bool => (&["x"], number, Ty::Bool),
            Int => (&["x"], number, Ty::Int),
            Float => (&["x"], number, Ty::Float),
            Double => (&["x"], Ty::Double, Ty::Double),
            StopGradient => (&["x"], any.clone(), any),
            _ => return Signature::unknown(),
        };
        let param = |&name: &&str| {
            Param::new(
                name,
                if name == "target" {
                    Direction::Out
                } else {
                    Direction::In
                },
                ty.clone(),
            )
        };
        Signature {
            generics: if let Ty::Param(generic) = &ty {
                vec![generic.clone()]
            } else {
                Vec::new()
            },
            ..Signature::plain(names.iter().map(param).collect(), result)
        }
    }
}

fn signatures(dialect: Dialect) -> Vec<Arc<Signature>> {
    Intrinsic::all(dialect)
        .iter()
        .map(|intrinsic| intrinsic.build_signature(dialect).into())
        .collect()
}

/// Whether the full dialect has a function of this name that classic loma lacks. A classic file does
/// not load the prelude, so its text is searched.
pub(crate) fn is_in_full_prelude(name: &str) -> bool {
    let defines = |line: &str| {
        let rest = line
            .strip_prefix("def ")
            .and_then(|header| header.strip_prefix(name));
        rest.is_some_and(|rest| rest.starts_with(['(', '[']))
    };
    let is_built_in =
        Intrinsic::named(name, Dialect::Full) != Intrinsic::named(name, Dialect::Classic);
    is_built_in || !name.starts_with('_') && ladera_hir::LIBRARY[0].1.lines().any(defines)
}
