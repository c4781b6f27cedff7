//! Which counted loops are worth unrolling.

use rustc_hash::FxHashSet;

use crate::{Block, Function, Inst, Module, Op, Order, Roots, Value, Var};

const MOST_TRIPS: i32 = 9;
const LARGEST: usize = 200;
/// Unrolling a loop over a small array can turn the array into variables, which is worth more.
pub(super) const MOST_TRIPS_OVER_ARRAY: i32 = 16;
const LARGEST_OVER_MATRIX: usize = 2500;
/// Past this many trips, as in a network's layers, a whole nest would take the C compiler seconds.
const MATRIX_AXIS: i32 = 6;
const LARGEST_OVER_VECTOR: usize = 320;
/// The longest axis of a vector or a matrix, which a loop with no fixed count is taken to cover.
const SHORT_AXIS: i32 = 4;

pub(super) fn is_worthwhile(
    module: &Module,
    function: &Function,
    roots: &Roots,
    counted: &Inst,
    trips: i32,
) -> bool {
    let body = &counted.blocks[0];
    if !(0..=MOST_TRIPS_OVER_ARRAY).contains(&trips) {
        return false;
    }
    if trips == 0 || counted.op == Op::For(Order::Parallel) {
        return trips == 0;
    }
    let mut is_flat = true;
    body.walk(&mut |inst| is_flat &= !inst.is_loop() && !matches!(inst.op, Op::Call(_)));
    let size = unrolled_size(module, body).saturating_mul(trips as usize);
    let largest_over_array = if trips <= MATRIX_AXIS {
        LARGEST_OVER_MATRIX
    } else {
        LARGEST_OVER_VECTOR
    };
    trips == 1
        || is_flat && trips <= MOST_TRIPS && size <= LARGEST
        || size <= largest_over_array && indexes_small_array(function, roots, body, trips)
}

/// A call counts as its callee, which is likely to be inlined in each copy.
fn unrolled_size(module: &Module, block: &Block) -> usize {
    let size = |inst: &Inst| {
        let inner = inst
            .blocks
            .iter()
            .map(|inner| unrolled_size(module, inner))
            .fold(0, usize::saturating_add);
        let copies = match inst.op {
            Op::While | Op::For(_) => inst.args[0]
                .int()
                .unwrap_or(SHORT_AXIS)
                .clamp(1, MOST_TRIPS_OVER_ARRAY),
            _ => 1,
        };
        let own = match inst.op {
            Op::Call(callee) => module.effects(callee).work.max(1),
            _ => 1,
        };
        inner.saturating_mul(copies as usize).saturating_add(own)
    };
    block.insts.iter().map(size).fold(0, usize::saturating_add)
}

/// Whether the trip number decides an index into a short axis.
fn indexes_small_array(function: &Function, roots: &Roots, body: &Block, trips: i32) -> bool {
    let mut decided = FxHashSet::from_iter([Value::Var(body.params[0])]);
    let is_short = |view: Var| match function.ty(view).axes()[0] {
        Some(length) => length <= MOST_TRIPS_OVER_ARRAY as u32,
        None => trips <= SHORT_AXIS && !function.body.params.contains(&roots.root(view)),
    };
    let mut found = false;
    body.walk(&mut |inst| match inst.op {
        Op::Math(_) if inst.args.iter().any(|arg| decided.contains(arg)) => {
            decided.insert(inst.results[0].into());
        }
        Op::For(_) if decided.contains(&inst.args[0]) => {
            decided.insert(inst.blocks[0].params[0].into());
        }
        Op::Index if decided.contains(&inst.args[1]) => {
            found |= inst.args[0].var().is_some_and(is_short)
        }
        _ => {}
    });
    found
}
