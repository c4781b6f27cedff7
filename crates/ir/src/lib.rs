//! Typed, structured SSA with its verifier, optimiser and interpreter. Knows no front end.
//!
//! Three invariants keep every pass small:
//!
//! - A function calls only functions that precede it in its [`Module`].
//! - Only scalars are yielded or returned, so in optimised code each view has one root, known
//!   statically: a parameter or an `alloc`.
//! - No pass swaps the arms of an `if`. Vector code runs them in order, and a tape relies on that.

mod builder;
mod derivative;
mod effects;
mod function;
pub mod host;
pub mod interp;
mod label;
pub mod loma;
mod module;
mod operator;
pub mod opt;
mod polynomial;
mod scalar;
mod substitution;
mod text;
mod verify;

pub use builder::Builder;
pub use derivative::{Derivative, Role, Rules};
pub use effects::{Access, Effects, Roots};
pub use function::{
    Block, Carried, FuncId, Function, Inst, Op, Order, Position, Sweep, Text, Type, Value, Values,
    Var, Vars,
};
pub use label::{Label, Labels, labels_by_value};
pub use module::Module;
pub use operator::{Cost, Differential, Operator};
pub use polynomial::{Polynomial, Polynomials};
pub use scalar::{Scalar, ScalarType};
pub use substitution::Substitution;
pub use text::parse;
pub use verify::{verify, verify_module};
