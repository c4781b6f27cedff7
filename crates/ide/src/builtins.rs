//! The documentation of what loma has built in.

use ladera_typeck::Intrinsic;

use crate::words::Role;

/// A built-in name that is no intrinsic function.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Builtin {
    pub(crate) name: &'static str,
    pub(crate) role: Role,
    /// How it is written.
    pub(crate) form: &'static str,
    pub(crate) docs: &'static str,
}

macro_rules! builtins {
    ($($role:ident $name:literal $form:literal $docs:literal)*) => {
        pub(crate) const BUILTINS: &[Builtin] =
            &[$(Builtin { name: $name, role: Role::$role, form: $form, docs: $docs },)*];
    };
}

builtins! {
    Type "float" "float" "A 32-bit floating-point number."
    Type "int" "int" "A 32-bit integer, which wraps on overflow and carries no derivative."
    Type "Array" "Array[T, N]"
        "`N` elements of type `T`, indexed from 0. A parameter may leave the length out: `Array[T]`."
    Type "Diff" "Diff[T]"
        "`T` with each float replaced by a pair: its value `val` and its tangent `dval`."
    Type "In" "In[T]"
        "A parameter that the function reads. Scalars and structs are copied; arrays are shared with the caller."
    Type "Out" "Out[T]"
        "A parameter that the function writes, passed by reference. Its argument is a variable, or a part of one."
    Function "fwd_diff" "d_f = fwd_diff(f)"
        "The forward-mode derivative of `f`. Each parameter and the result has type `Diff[T]` in place of `T`."
    Function "rev_diff" "d_f = rev_diff(f)"
        "The reverse-mode derivative of `f`. Each `In` parameter is followed by an `Out` adjoint that is added to, each `Out` parameter becomes its `In` adjoint, and the result becomes a last `In` adjoint."
    Decorator "simd" "@simd"
        "Runs the function once for each work item, in no order. `thread_id()` tells the items apart."
    Decorator "openMpi" "@openMpi"
        "Marks a function that MPI ranks share. On any other target it runs as a single rank."
    MaxIter "max_iter" "while (condition, max_iter := N):"
        "The most times that the loop runs. On the CPU it is a hint, and a loose one costs nothing."
}

impl Builtin {
    pub(crate) fn named(name: &str, role: Role) -> Option<&'static Builtin> {
        (BUILTINS.iter()).find(|builtin| builtin.name == name && builtin.role == role)
    }
}

pub(crate) fn intrinsic_docs(intrinsic: Intrinsic) -> &'static str {
    match intrinsic {
        Intrinsic::Sin => "The sine of `x`, which is in radians.",
        Intrinsic::Cos => "The cosine of `x`, which is in radians.",
        Intrinsic::Sqrt => "The square root of `x`; NaN if `x` is negative.",
        Intrinsic::Exp => "The number e to the power `x`.",
        Intrinsic::Log => "The natural logarithm of `x`; NaN if `x` is negative.",
        Intrinsic::Pow => {
            "`base` to the power `exponent`. Its derivative by the exponent is 0 for a base of 0 or less."
        }
        Intrinsic::IntToFloat => "The float that is nearest to `x`.",
        Intrinsic::FloatToInt => {
            "`x` without its fraction. It saturates, gives 0 for NaN, and carries no derivative."
        }
        Intrinsic::ThreadId => "The number of this work item of an `@simd` function, from 0.",
        Intrinsic::AtomicAdd => {
            "Adds `amount` to `target`, an int or a float, even while other work items add to it."
        }
        Intrinsic::MakeDual => "The `Diff[float]` with the value `val` and the tangent `dval`.",
        _ => "",
    }
}

/// For each field of `Diff[float]`.
pub(crate) const DUAL_FIELD_DOCS: [&str; 2] = [
    "The value.",
    "The tangent: how fast the value changes along the direction that the inputs' tangents give.",
];
