//! Cuts very long blocks into functions, because a C compiler's time grows faster than a
//! function's length.

use rustc_hash::FxHashSet;

use crate::{Block, Function, Inst, Module, Op, Order, Roots, Value, Var};

const LONGEST_BLOCK: usize = 3000;
/// Too large to be inlined again.
const PIECE: usize = 500;

pub(super) fn run(module: &mut Module, mut function: Function) -> Function {
    let roots = Roots::of(&function);
    let mut body = std::mem::take(&mut function.body);
    body.edit_blocks(&mut |block| {
        if block.size() > LONGEST_BLOCK {
            cut(module, &function, &roots, block);
        }
    });
    Function { body, ..function }
}

fn cut(module: &mut Module, function: &Function, roots: &Roots, block: &mut Block) {
    let (mut pieces, mut size) = (Vec::<Block>::new(), PIECE);
    for inst in std::mem::take(&mut block.insts) {
        // A local is made ahead of its piece, so its lengths must come from earlier ones.
        if size >= PIECE || inst.op == Op::Alloc && !inst.args.is_empty() {
            pieces.push(Block::default());
            size = 0;
        }
        inst.walk(&mut |_| size += 1);
        pieces
            .last_mut()
            .expect("one was just added")
            .insts
            .push(inst);
    }
    // Last to first, because a piece must give what the later ones take.
    let mut used_later: FxHashSet<Var> = block.yields.iter().filter_map(|y| y.var()).collect();
    let calls = pieces
        .into_iter()
        .rev()
        .map(|piece| call(module, function, roots, piece, &mut used_later));
    block.insts = calls
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
        .flatten()
        .collect();
}

/// What stands in for `piece`: the locals that outlive it, the call, and the views that do.
fn call(
    module: &mut Module,
    function: &Function,
    roots: &Roots,
    mut piece: Block,
    used_later: &mut FxHashSet<Var>,
) -> Vec<Inst> {
    // How work items may share memory is decided by roots, and each parameter would be one.
    let (captured, mut seen, mut is_parallel) = (piece.captured(), FxHashSet::default(), false);
    piece.walk(&mut |inst| is_parallel |= inst.op == Op::For(Order::Parallel));
    if is_parallel && !captured.iter().all(|&var| seen.insert(roots.root(var))) {
        used_later.extend(captured);
        return piece.insts;
    }
    let is_used = |inst: &Inst, used: &FxHashSet<Var>| used.contains(&inst.results[0]);
    let mut views = Vec::new();
    for inst in piece.insts.iter().rev() {
        if matches!(inst.op, Op::Index | Op::Lookup) && is_used(inst, used_later) {
            used_later.extend(inst.args.iter().filter_map(|arg| arg.var()));
            views.push(inst.clone());
        }
    }
    let outlives = |inst: &mut Inst| inst.op == Op::Alloc && is_used(inst, used_later);
    let mut insts: Vec<Inst> = piece.insts.extract_if(.., outlives).collect();
    let is_result = |var: &Var| used_later.contains(var) && function.ty(*var).scalar().is_some();
    let results: Vec<Var> = piece.defined().filter(is_result).collect();
    piece.yields = results.iter().copied().map(Value::Var).collect();
    let (callee, inputs) = function.extract(&piece, format!("{}.part", function.name));
    let lengths = insts.iter().flat_map(|alloc| &alloc.args);
    used_later.extend(lengths.filter_map(|length| length.var()));
    used_later.extend(&inputs);
    insts.push(Inst {
        op: Op::Call(module.add(callee)),
        args: inputs.into_iter().map(Value::Var).collect(),
        results: results.into(),
        blocks: Vec::new(),
        at: piece.insts.first().map(|inst| inst.at).unwrap_or_default(),
    });
    insts.extend(views.into_iter().rev());
    insts
}
