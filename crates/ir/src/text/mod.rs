//! The text form, which `lsp-cli show --as ir` prints and tests are written in.
//!
//! ```text
//! fn total(x: f32[?], n: i32) {
//!     sum: f32 = for n, 0.0 (i: i32, s: f32) {
//!         cell: f32[] = index x, i
//!         term: f32 = load cell
//!         next: f32 = add s, term
//!         yield next
//!     }
//!     yield sum
//! }
//! ```
//!
//! Brackets after a name hold what an instruction carries:
//!
//! - `length [1] a` names an axis other than the first.
//! - `print ["x is ", "\n"] x` and `assert ["too far"] holds` have their pieces of text.
//! - `forward f [0, 2] ...` lists the active parameters, unless all the floats are.
//! - `reverse f [2] [0] ...` lists the outputs, and then the constants if there are any.
//! - `fn f(...) { ... } rules [2] [0] f_reverse, f_forward` gives a function custom derivatives.

mod parse;
mod print;

pub use parse::parse;

use crate::{Derivative, Op, Order};

/// The instructions that carry nothing but their name.
const NAMED: [(&str, Op); 18] = [
    ("alloc", Op::Alloc),
    ("index", Op::Index),
    ("choose", Op::Choose),
    ("check", Op::Check),
    ("load", Op::Load),
    ("store", Op::Store),
    ("accumulate", Op::Accumulate),
    ("copy", Op::Copy),
    ("push", Op::Push),
    ("pop", Op::Pop),
    ("lookup", Op::Lookup),
    ("seed", Op::Seed),
    ("if", Op::If),
    ("while", Op::While),
    ("for", Op::For(Order::Up)),
    ("for.down", Op::For(Order::Down)),
    ("parallel", Op::For(Order::Parallel)),
    ("checkpoint", Op::Checkpoint),
];

impl Op {
    pub fn name(&self) -> &'static str {
        match self {
            Op::Math(operator) => operator.name(),
            Op::Call(_) => "call",
            Op::Derive(_, Derivative::Forward { .. }) => "forward",
            Op::Length(_) => "length",
            Op::Assert(_) => "assert",
            Op::Print(_) => "print",
            Op::Derive(_, Derivative::Reverse { overlap: false, .. }) => "reverse",
            Op::Derive(_, Derivative::Reverse { overlap: true, .. }) => "reverse.overlap",
            _ => {
                let named = NAMED.iter().find(|(_, op)| op == self);
                named.expect("every other instruction is in the table").0
            }
        }
    }
}
