//! Types, inference and the rules of each dialect.
//!
//! [`diagnostics`] says whether a file has errors. If it and its imports have none, nothing below holds
//! a [`Ty::Error`], an `Expr::Other` or a `Stmt::Other`, and neither calls nor structs form a cycle.
//!
//! | to get | use |
//! | --- | --- |
//! | the functions and derivatives, in source order | [`functions`], [`find_function`] |
//! | parameters, result, `@simd`, a derivative's mode and operand | [`signature`] |
//! | a struct's name and fields | [`Struct`] |
//! | statements, expressions and locals | `item.body(db)`, and `Body::spine` for long chains |
//! | types, call targets, type arguments, field numbers | [`infer`] |
//! | where each variable lives, and what a closure captures | [`flow`] |
//! | a line and column | `item.line_column(db, body.expr_range(expr))` |

mod check;
mod classes;
mod control;
mod custom_rules;
mod derivation;
mod fixes;
mod footprint;
mod growth;
mod imports;
mod inference;
mod interface;
mod intrinsic;
mod lints;
mod recursion;
mod requests;
mod resolve;
mod rules;
mod signature;
mod size;
mod summaries;
mod ty;
mod unify;

pub use check::{check_ahead, diagnostics, item_diagnostics};
pub use classes::{Field, constructor, find_method};
pub use control::{Flow, Start, flow};
pub use derivation::{Derivation, Form};
pub use footprint::{holds_function, holds_unsized_array};
pub use inference::{
    Callee, Conversion, Inference, Meaning, Method, Plan, Site, find_callee, infer,
};
pub use interface::{derivative_operand, find_function, functions, is_function, signature};
pub use intrinsic::Intrinsic;
pub use recursion::callees;
pub use resolve::{generics, named_type, owning_class, resolve_type};
pub use signature::{Derivative, Param, Signature};
pub use size::{Atom, Function as SizeFunction, Generic, Size, Var};
pub use ty::{Array, Struct, Ty};

/// Runs one step of a recursion that follows calls or definitions, whose depth has no limit.
pub fn deeper<T>(step: impl FnOnce() -> T) -> T {
    // Room for one body that nests as deep as brackets and blocks may.
    const ROOM: usize = 16 << 20;
    stacker::maybe_grow(ROOM, ladera_hir::STACK_SIZE, step)
}
