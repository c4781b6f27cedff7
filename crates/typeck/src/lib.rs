//! Types, inference and the rules of each dialect.
//!
//! [`diagnostics`] says whether a file has errors. If it has none, nothing below holds a
//! [`Ty::Error`], an `Expr::Other`, an `Expr::Undeclared`, a `Stmt::Other` or an operator of the full
//! dialect, and neither calls nor structs form a cycle.
//!
//! | to get | use |
//! | --- | --- |
//! | the functions and derivatives, in source order | [`functions`], [`find_function`] |
//! | parameters, result, `@simd`, a derivative's mode and operand | [`signature`] |
//! | a struct's name and fields | [`Struct`] |
//! | statements, expressions and locals | `item.body(db)`, and `Body::spine` for long chains |
//! | types, conversions, call targets, field numbers | [`infer`] |
//! | direct callees | [`callees`] |
//! | a line and column | `item.line_column(db, body.expr_range(expr))` |

mod check;
mod classes;
mod fixes;
mod graph;
mod inference;
mod intrinsic;
mod lints;
mod recursion;
mod resolve;
mod rules;
mod signature;
mod size;
mod ty;

pub use check::{diagnostics, item_diagnostics};
pub use classes::Field;
pub use inference::{Callee, Conversion, Inference, find_callee, infer};
pub use intrinsic::Intrinsic;
pub use recursion::callees;
pub use resolve::{named_type, resolve_type};
pub use signature::{Derivative, Param, Signature, find_function, functions, signature};
pub use size::holds_unsized_array;
pub use ty::{Array, Struct, Ty};
