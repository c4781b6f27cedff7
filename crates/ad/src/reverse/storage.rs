//! How the backward sweep gets a value of the forward one: by computing it again, or from the tape.

use ladera_ir::{Block, Cost, Function, Inst, Module, Op, Operator, Roots, Type, Value, Var};

/// What a caller knows of the memory that it passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Passed {
    /// It keeps its contents until the backward sweep.
    pub(super) is_stable: bool,
    /// It is a local that no other work item sees, so the backward sweep may put old contents back.
    pub(super) is_local: bool,
    /// Its shadow is known to have its lengths.
    pub(super) is_dense: bool,
    /// It overlaps no other argument.
    pub(super) is_alone: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    /// Computed again with nothing from the tape.
    Free,
    /// Computed again from stored values.
    Derived,
    Stored,
}

/// Times are positions in the function's outermost block.
pub(super) struct Storage {
    sources: Vec<Source>,
    /// Whether the value comes back bit for bit. Recomputed arithmetic may be fused differently.
    exact: Vec<bool>,
    /// How often each value is used.
    uses: Vec<u32>,
    /// Whether the value needs a place on the tape that nothing but its one user could ask for.
    is_lone: Vec<bool>,
    /// For a root, the time from which it keeps its contents to the end of the backward sweep.
    settled: Vec<Option<usize>>,
    /// For a root, what is known of it regardless of time.
    roots: Vec<Passed>,
}

fn count_uses(function: &Function) -> Vec<u32> {
    let mut uses = vec![0; function.vars.len()];
    let mut count = |values: &[Value]| {
        let vars = values.iter().filter_map(|value| value.var());
        vars.for_each(|var| uses[var.index()] += 1);
    };
    count(&function.body.yields);
    function.body.walk(&mut |inst| {
        count(&inst.args);
        inst.blocks.iter().for_each(|block| count(&block.yields));
    });
    uses
}

impl Storage {
    /// When both sweeps are `joined` in one body, all of its outermost block is still at hand.
    pub(super) fn of(
        module: &Module,
        function: &Function,
        roots: &Roots,
        passed: &[Passed],
        joined: bool,
    ) -> Storage {
        let (count, body) = (function.vars.len(), &function.body);
        let mut storage = Storage {
            sources: vec![Source::Free; count],
            exact: vec![false; count],
            uses: count_uses(function),
            is_lone: vec![false; count],
            settled: vec![None; count],
            roots: vec![Passed::default(); count],
        };
        for var in body.defined().filter(|_| joined) {
            storage.exact[var.index()] = true;
            storage.settled[var.index()] = Some(0);
        }
        for (param, passed) in body.params.iter().zip(passed) {
            storage.settled[param.index()] = passed.is_stable.then_some(0);
            storage.roots[param.index()] = *passed;
        }
        for (time, outer) in body.insts.iter().enumerate() {
            outer.walk(&mut |inst| {
                if let (Op::Alloc, &[local]) = (&inst.op, &inst.results[..]) {
                    let is_buffer = matches!(function.ty(local), Type::Buffer(..));
                    let known = &mut storage.roots[local.index()];
                    (known.is_local, known.is_dense) = (is_buffer, is_buffer);
                }
                for (view, _) in module.accesses(inst).filter(|(_, access)| access.writes()) {
                    if let Some(settled) = &mut storage.settled[roots.root(view).index()] {
                        *settled = time + 1;
                    }
                }
            });
        }
        for (time, outer) in body.insts.iter().enumerate() {
            outer.walk(&mut |inst| storage.classify(function, roots, inst, time));
            for result in outer.results.iter().filter(|_| joined) {
                storage.sources[result.index()] = Source::Free;
            }
        }
        storage
    }

    /// Whether what `root` holds at `time` is still there in the backward sweep.
    fn is_stable(&self, root: Var, time: usize) -> bool {
        self.settled[root.index()].is_some_and(|settled| settled <= time)
    }

    pub(super) fn passed(&self, root: Var, time: usize) -> Passed {
        Passed {
            is_stable: self.is_stable(root, time),
            ..self.roots[root.index()]
        }
    }

    pub(super) fn is_stored(&self, var: Var) -> bool {
        self.sources[var.index()] == Source::Stored
    }

    fn classify(&mut self, function: &Function, roots: &Roots, inst: &Inst, time: usize) {
        let vars = || inst.args.iter().filter_map(|arg| arg.var());
        let worst = vars().map(|var| self.sources[var.index()]).max();
        let recomputed = worst.unwrap_or(Source::Free).min(Source::Derived);
        let is_float = |value: Value| function.ty(value).may_hold_floats();
        let has_lone_operand = vars().any(|var| self.is_lone[var.index()]);
        let (is_sum, is_scaling) = match inst.op {
            Op::Math(Operator::Add | Operator::Sub) => (is_float(inst.args[0]), false),
            Op::Math(Operator::Neg | Operator::Mul) => (false, vars().count() == 1),
            _ => (false, false),
        };
        let source = match inst.op {
            // It takes that operand's place, and may spare the other's. A stencil then stores one value.
            _ if is_sum && has_lone_operand => Source::Stored,
            Op::Math(operator) => {
                // A decision that came out differently would unbalance the tape.
                let decides = !is_float(inst.results[0].into()) || operator == Operator::Floor;
                let may_differ = vars().any(|var| is_float(var.into()) && !self.exact[var.index()]);
                let is_dear = operator.cost() == Cost::High && recomputed != Source::Free;
                if decides && may_differ || is_dear {
                    Source::Stored
                } else {
                    recomputed
                }
            }
            Op::Load if vars().all(|cell| self.is_stable(roots.root(cell), time)) => {
                self.exact[inst.results[0].index()] = true;
                recomputed
            }
            // A local that is made again has lost its contents, but its cells still serve as keys.
            Op::Alloc | Op::Index | Op::Lookup | Op::Length(_) => recomputed,
            _ => Source::Stored,
        };
        // The derivatives of these need neither their operands nor their result.
        if inst.op == Op::Load && source == Source::Stored
            || (is_sum || is_scaling) && has_lone_operand
        {
            let result = inst.results[0].index();
            self.is_lone[result] = self.uses[result] == 1;
        }
        let carried = inst
            .blocks
            .iter()
            .flat_map(|body: &Block| body.params.iter().skip(1));
        for var in inst.results.iter().chain(carried) {
            self.sources[var.index()] = source;
        }
    }
}
