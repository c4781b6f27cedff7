//! The documentation of what loma has built in.

use ladera_hir::Dialect;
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
    is_classic: bool,
}

macro_rules! builtins {
    ($($dialect:ident { $($role:ident $name:literal $form:literal $docs:literal)* })*) => {
        const BUILTINS: &[Builtin] = &[$($(Builtin {
            name: $name,
            role: Role::$role,
            form: $form,
            docs: $docs,
            is_classic: matches!(stringify!($dialect).as_bytes(), b"classic"),
        },)*)*];
    };
}

builtins! {
    classic {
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
    full {
        Type "double" "double" "A 64-bit floating-point number."
        Type "bool" "bool" "`True` or `False`; 1 or 0 where a number is wanted."
        Type "InOut" "InOut[T]" "A parameter that the function reads and writes, passed by reference."
        Type "tuple" "tuple[A, B]" "A fixed number of values, each of its own type."
        Type "list" "list[T]" "A local sequence that grows and shrinks, with `append`, `pop` and `len`."
        Type "Callable" "Callable[[A], B]"
            "A function from `A` to `B`. Which function it is must be known at compile time."
        Type "Real" "T: Real" "Bounds a type parameter to `float` or `double`."
        Type "Number" "K: Number" "Bounds a type parameter to `int`, `float` or `double`."
        Type "Size" "N: Size" "Makes a type parameter the length of an axis. In the body it is an `int`."
        Decorator "custom_fwd" "@custom_fwd(f)"
            "Makes this function the forward derivative of `f`. It must be linear in `dval`, and serves reverse mode too."
        Decorator "custom_rev" "@custom_rev(f)"
            "Makes this function the reverse derivative of `f`, with the signature of `rev_diff(f)`."
        Field "x" "x" "Element 0 of a short vector."
        Field "y" "y" "Element 1 of a short vector."
        Field "z" "z" "Element 2 of a short vector."
        Field "w" "w" "Element 3 of a short vector."
        Field "append" "append(value)" "Adds `value` at the end of the list."
        Field "pop" "pop()" "Removes the last element of the list, and gives it."
        Keyword "wrt" "wrt=x"
            "The parameters to differentiate by: a name, a position from 0, or a tuple of those."
        Keyword "work" "work=n" "How many work items run the `@simd` function."
        Keyword "sep" "sep=\" \"" "What `print` writes between two values."
        Keyword "end" "end=\"\\n\"" "What `print` writes after the last value."
    }
}

impl Builtin {
    pub(crate) fn all(role: Role, dialect: Dialect) -> impl Iterator<Item = &'static Builtin> {
        let all = BUILTINS.iter().filter(move |it| it.role == role);
        all.filter(move |it| it.is_classic || dialect == Dialect::Full)
    }

    pub(crate) fn named(name: &str, role: Role, dialect: Dialect) -> Option<&'static Builtin> {
        Builtin::all(role, dialect).find(|builtin| builtin.name == name)
    }

    /// Whether it stands after a type parameter's colon.
    pub(crate) fn is_bound(&self) -> bool {
        matches!(self.name, "Real" | "Number" | "Size")
    }
}

/// The parameters of a built-in function that no signature describes.
pub(crate) fn intrinsic_form(intrinsic: Intrinsic) -> Option<&'static str> {
    use Intrinsic::*;
    Some(match intrinsic {
        Len => "len(values) -> int",
        Sum => "sum(values)",
        Any => "any(values) -> bool",
        All => "all(values) -> bool",
        Print => "print(*values, sep=\" \", end=\"\\n\")",
        Range => "range(start: int = 0, stop: int, step: int = 1)",
        Parallel => "parallel(count: int)",
        Checkpoint => "checkpoint(steps)",
        Enumerate => "enumerate(values)",
        Zip => "zip(*values)",
        Reversed => "reversed(values)",
        ForwardDiff => "fwd_diff(f, wrt=...)",
        ReverseDiff => "rev_diff(f, wrt=...)",
        Grad => "grad(f, wrt=0)",
        ValueAndGrad => "value_and_grad(f, wrt=0)",
        Jacobian => "jacobian(f, wrt=0)",
        Hessian => "hessian(f, wrt=0)",
        _ => return None,
    })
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
        Intrinsic::Tan => "The tangent of `x`, which is in radians.",
        Intrinsic::Asin => "The angle from -pi/2 to pi/2 whose sine is `x`.",
        Intrinsic::Acos => "The angle from 0 to pi whose cosine is `x`.",
        Intrinsic::Atan => "The angle from -pi/2 to pi/2 whose tangent is `x`.",
        Intrinsic::Atan2 => "The angle from -pi to pi of the point (`x`, `y`).",
        Intrinsic::Sinh => "The hyperbolic sine of `x`.",
        Intrinsic::Cosh => "The hyperbolic cosine of `x`.",
        Intrinsic::Tanh => "The hyperbolic tangent of `x`.",
        Intrinsic::Log1p => "`log(1 + x)`, accurate for a small `x`.",
        Intrinsic::Expm1 => "`exp(x) - 1`, accurate for a small `x`.",
        Intrinsic::Erf => "The error function of `x`.",
        Intrinsic::Bool => "Whether `x` differs from 0.",
        Intrinsic::Int => {
            "`x` without its fraction. It saturates, gives 0 for NaN, and carries no derivative."
        }
        Intrinsic::Float => "The `float` that is nearest to `x`.",
        Intrinsic::Double => "`x` as a `double`.",
        Intrinsic::Dual => "The dual number with the value `val` and the tangent `dval`.",
        Intrinsic::StopGradient => "`x`, with derivative zero.",
        Intrinsic::Len => "The length of an array's first axis, of a list or of a tuple.",
        Intrinsic::Sum => "The sum of an array, a list or a generator.",
        Intrinsic::Any => "Whether some element of an array, a list or a generator is true.",
        Intrinsic::All => "Whether every element of an array, a list or a generator is true.",
        Intrinsic::Print => "Writes values and string literals as one line.",
        Intrinsic::Range => {
            "The ints from `start` up to `stop`, without it. `range(n)` starts at 0."
        }
        Intrinsic::Parallel => {
            "The ints of `range(count)`, as work items that run in no order. Variables first assigned in the loop are private, and `+=` on any other is a reduction."
        }
        Intrinsic::Checkpoint => {
            "Loops over a `range` as usual, while reverse mode keeps few states and recomputes the rest."
        }
        Intrinsic::Enumerate => "Each element with its position before it.",
        Intrinsic::Zip => "The elements of several sequences, side by side.",
        Intrinsic::Reversed => "The elements from the last to the first.",
        Intrinsic::ForwardDiff | Intrinsic::ReverseDiff => {
            let classic = Builtin::named(intrinsic.name(), Role::Function, Dialect::Classic);
            classic.map_or("", |builtin| builtin.docs)
        }
        Intrinsic::Grad => {
            "A function that takes the arguments of `f` and gives its gradient, by the first parameter unless `wrt` says otherwise."
        }
        Intrinsic::ValueAndGrad => {
            "A function that takes the arguments of `f` and gives `(value, gradient)`."
        }
        Intrinsic::Jacobian => {
            "A function that gives the derivative of each element of the result of `f` by each of a vector parameter. The result's axes come first."
        }
        Intrinsic::Hessian => {
            "A function that gives the matrix of second derivatives of `f` by a vector parameter."
        }
    }
}

/// For each field of `Diff[float]`.
pub(crate) const DUAL_FIELD_DOCS: [&str; 2] = [
    "The value.",
    "The tangent: how fast the value changes along the direction that the inputs' tangents give.",
];
