//! Whether the items of a parallel loop walk along rows of their own, as on a grid.
//!
//! Lanes across such items would gather every cell. They run one at a time instead, still on all
//! threads, and a parallel loop inside them gets the lanes.

use ladera_ir::{Block, Cost, Function, Inst, Module, Op, Order, Roots, Var};

use super::lanes::{LaneMap, Lanes};

/// A shorter row of fixed length is rather a small vector.
const SHORTEST_ROW: u32 = 32;
/// How many operations on lanes repay one gather.
const GATHER_COST: usize = 4;

pub(super) fn items_walk_rows(module: &Module, function: &Function, kernel: &Block) -> bool {
    let mut lanes = LaneMap::uniform(function);
    lanes.analyse(module, kernel, &[Lanes::Linear(1)]);
    let (roots, definitions) = (Roots::of(function), function.definitions());
    let outer: Vec<Var> = kernel
        .captured()
        .into_iter()
        .map(|var| roots.root(var))
        .collect();
    let is_in_row = |cell: Var| {
        definitions[cell.index()].is_some_and(|inst| {
            let is_long =
                || function.ty(inst.args[0]).axes()[0].is_none_or(|length| length >= SHORTEST_ROW);
            inst.op == Op::Index
                && is_long()
                && !lanes.is_uniform(inst.args[0])
                && lanes.is_uniform(inst.args[1])
                && outer.contains(&roots.root(cell))
        })
    };
    let gathers = |inst: &Inst| {
        module
            .accesses(inst)
            .filter(|&(cell, _)| is_in_row(cell))
            .count()
    };
    let mut votes = Vec::new();
    vote(function, kernel, &gathers, &mut votes);
    !votes.is_empty() && votes.iter().all(|&is_for| is_for)
}

/// For each innermost or parallel loop and each call, whether it is better off without these lanes.
fn vote(
    function: &Function,
    block: &Block,
    gathers: &impl Fn(&Inst) -> usize,
    votes: &mut Vec<bool>,
) {
    for inst in &block.insts {
        if let Op::Call(_) = inst.op {
            votes.push(false);
        } else if inst.is_loop() {
            let (mut gathered, mut work, mut is_innermost) = (0, 0, true);
            inst.blocks[0].walk(&mut |inner| {
                gathered += gathers(inner);
                is_innermost &= !inner.is_loop() && !matches!(inner.op, Op::Call(_));
                if let Op::Math(operator) = inner.op
                    && function.ty(inner.results[0]).is_float()
                {
                    work += if operator.cost() == Cost::High { 30 } else { 1 };
                }
            });
            if inst.op == Op::For(Order::Parallel) {
                votes.push(gathered > 0);
                continue;
            }
            // Lanes hide the latency of what a loop carries.
            if is_innermost {
                votes.push(inst.carried().next().is_none() && gathered * GATHER_COST > work);
            }
        }
        inst.blocks
            .iter()
            .for_each(|inner| vote(function, inner, gathers, votes));
    }
}
