//! The optimiser. It keeps every result and run-time error, but may drop an endless loop that
//! affects neither.

mod algebra;
mod cancel;
mod choices;
mod continuation;
mod copies;
mod dead_code;
mod facts;
mod loops;
mod outline;
mod promote;
mod simplify;
mod unroll;

use crate::{FuncId, Function, Module, Op, verify};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Drops the copies that nobody could observe, and turns the others into loops.
    Copies,
    /// `Simplify`, inlining the calls that are worth it.
    Inline,
    /// Folds constants, branches and short loops, and computes nothing twice.
    Simplify,
    /// Keeps local memory with constant indices in variables.
    Promote,
    /// Hoists invariants, derives counters from the trip number, and counts trips.
    Loops,
    /// Drops the terms of an int sum that cancel.
    Cancel,
    DeadCode,
}

impl Pass {
    /// In builds with debug assertions, also verifies the result.
    pub fn run(self, module: &Module, function: Function) -> Function {
        let function = match self {
            Pass::Copies => copies::run(module, function),
            Pass::Inline => simplify::run(module, &function, true),
            Pass::Simplify => simplify::run(module, &function, false),
            Pass::Promote => promote::run(function),
            Pass::Loops => loops::run(function),
            Pass::Cancel => cancel::run(function),
            Pass::DeadCode => dead_code::run(module, function),
        };
        debug_assert_eq!(verify(module, &function), Ok(()), "after {self:?}");
        function
    }
}

/// `function` may call those of `module`, which should be optimised already.
pub fn optimize(module: &Module, mut function: Function) -> Function {
    use Pass::*;
    debug_assert_eq!(verify(module, &function), Ok(()), "before any pass");
    let run = |function, pass: &Pass| pass.run(module, function);
    function = [Copies, Inline, Promote, Cancel, Simplify, DeadCode]
        .iter()
        .fold(function, run);
    // Counting a loop can unroll it, which makes indices constant, and so on for the loop around.
    for _ in 0..MOST_ROUNDS {
        let before = regions(&function);
        if before.0 + before.1 == 0 {
            break;
        }
        function = [Loops, Simplify, Promote, Simplify, DeadCode]
            .iter()
            .fold(function, run);
        if regions(&function) == before {
            break;
        }
    }
    function
}

/// Optimises `function` and adds it to `module`, in pieces if it is very long.
pub fn add_optimized(module: &mut Module, mut function: Function) -> FuncId {
    let rules = function.rules.take();
    let function = choices::run(module, function);
    let function = optimize(module, function);
    let function = Function {
        rules,
        ..outline::run(module, function)
    };
    debug_assert_eq!(verify(module, &function), Ok(()), "after outlining");
    module.add(function)
}

const MOST_ROUNDS: usize = 4;

/// How many loops and how many locals in memory there are.
fn regions(function: &Function) -> (usize, usize) {
    let (mut loops, mut locals) = (0, 0);
    function.body.walk(&mut |inst| {
        loops += usize::from(inst.is_loop());
        locals += usize::from(inst.op == Op::Alloc);
    });
    (loops, locals)
}
