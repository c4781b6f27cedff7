//! Reverses a checkpoint, or each item of a parallel loop, by running it again on a tape of its own.
//!
//! The forward sweep saves only the outside memory that the second run reads and that will not
//! last. The backward sweep puts that back where it was, so views overlap as they did. Nothing is
//! lost: no earlier instruction loads again from memory that changed after it.
//!
//! The items of a reversed loop race no more than the originals. A cell that many read has a shadow
//! that many add to, one that many add to has a shadow that many read, and any other has one owner.

use ladera_ir::{
    Access, FuncId, Function, Inst, Module, Op, Order, Polynomials, Roots, Type, Value, Var, opt,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::backward::Backward;
use super::storage::Passed;
use super::{forward_sweep, join, sweep, windows, with_unique};
use crate::Differentiator;
use crate::activity::Mask;
use crate::omit::Omitted;

/// Both sweeps of a region.
struct Replay {
    /// Takes the region's inputs that it `needs`, the shadows of the active buffers, and the
    /// adjoints of the active results. Returns the adjoints of the active scalar inputs.
    function: FuncId,
    needs: Vec<usize>,
}

impl Backward<'_> {
    /// Emits nothing, and gives `false`, if the region must be reversed like any other code.
    pub(super) fn replay(&mut self, region: &Inst) -> bool {
        if !self.activity.has_derivative(&self.ad.module, region) {
            self.saved.insert(region, Vec::new());
            return true;
        }
        let (body, is_parallel) = (&region.blocks[0], region.is_loop());
        let (function, captured) = self
            .function
            .extract(body, format!("{}.again", self.function.name));
        let inputs = [&body.params[..], &captured].concat();
        let accesses = Roots::of(&function).accesses(&self.ad.module, &function.body.insts);
        let accesses: Vec<Access> = function
            .body
            .params
            .iter()
            .map(|p| accesses[p.index()])
            .collect();
        if !self.can_replay(&inputs, &accesses, is_parallel) {
            return false;
        }

        let outside = self.passed(&Vec::from_iter(inputs.iter().copied().map(Value::Var)));
        let by_class = self.by_class(&inputs, &accesses);
        let inside = |(&input, outside): (&Var, &Passed)| Passed {
            is_stable: !by_class[&self.activity.roots.class(input)].writes(),
            is_local: outside.is_local && !is_parallel,
            ..*outside
        };
        let passed: Vec<Passed> = inputs.iter().zip(&outside).map(inside).collect();
        let is_active = |&var: &Var| self.activity.is_active(var);
        let mask = Mask {
            params: inputs.iter().map(is_active).collect(),
            results: region.results.iter().map(is_active).collect(),
        };
        let replay = both_sweeps(self.ad, &with_unique(function, &passed), &mask, &passed);

        let reads = replay
            .needs
            .iter()
            .zip(&self.ad.module.effects(replay.function).params);
        let lost: Vec<usize> = reads
            .filter_map(|(&k, access)| (access.reads() && !outside[k].is_stable).then_some(k))
            .collect();
        if lost.iter().any(|&k| !outside[k].is_local) {
            return false;
        }
        self.restore(region, &Vec::from_iter(lost.iter().map(|&k| inputs[k])));
        self.run_again(region, &inputs, &replay);
        true
    }

    fn by_class(&self, inputs: &[Var], accesses: &[Access]) -> FxHashMap<u32, Access> {
        let mut by_class = FxHashMap::default();
        for (&input, &access) in inputs.iter().zip(accesses) {
            *by_class
                .entry(self.activity.roots.class(input))
                .or_default() |= access;
        }
        by_class
    }

    /// A tape cannot be wound back, and items cannot share an overlay. Their sums reach memory only
    /// at the end, so no item may read them through another root.
    fn can_replay(&self, inputs: &[Var], accesses: &[Access], is_parallel: bool) -> bool {
        let roots = &self.activity.roots;
        let mut shadowed: FxHashMap<u32, (Var, bool, Access)> = FxHashMap::default();
        for (&input, &access) in inputs.iter().zip(accesses) {
            match self.function.ty(input) {
                Type::Tape => return false,
                Type::Overlay(_) if is_parallel => return false,
                Type::Buffer(..) if is_parallel && self.activity.is_active(input) => {
                    let first = (roots.root(input), false, Access::NONE);
                    let (root, has_others, all) =
                        shadowed.entry(roots.class(input)).or_insert(first);
                    *has_others |= *root != roots.root(input);
                    *all |= access;
                }
                _ => {}
            }
        }
        shadowed
            .values()
            .all(|&(_, has_others, all)| !(has_others && all.reads() && all.writes()))
    }

    fn restore(&mut self, region: &Inst, views: &[Var]) {
        let polynomials = self
            .polynomials
            .get_or_insert_with(|| Polynomials::of(self.function));
        let windows = windows::read_by(&self.ad.module, polynomials, region, views);
        for window in windows.iter().rev() {
            let again: FxHashMap<Var, Value> = window
                .vars()
                .map(|var| (var, self.again(var).into()))
                .collect();
            window.restore(&mut self.builder, self.tape.into(), &|var| again[&var]);
        }
        self.saved.insert(region, windows);
    }

    fn run_again(&mut self, region: &Inst, inputs: &[Var], replay: &Replay) {
        let mut args: Vec<Value> = replay
            .needs
            .iter()
            .map(|&k| self.again(inputs[k]).into())
            .collect();
        let active = inputs
            .iter()
            .filter(|&&input| self.activity.is_active(input));
        let (scalars, buffers): (Vec<Var>, Vec<Var>) =
            active.partition(|&&input| self.function.ty(input).is_float());
        args.extend(
            buffers
                .into_iter()
                .map(|buffer| Value::Var(self.shadow(buffer))),
        );
        for &result in &region.results {
            if self.activity.is_active(result) {
                args.push(self.take_adjoint(result));
            }
        }
        let types: Vec<Type> = scalars
            .iter()
            .map(|&scalar| self.function.ty(scalar))
            .collect();
        let call = Op::Call(replay.function);
        let adjoints = if let Some(&item) = region.blocks[0].params.first() {
            let (item, trips) = (self.again(item), self.primal(region.args[0]));
            let builder = &mut self.builder;
            let sums: Vec<Value> = scalars
                .iter()
                .map(|&scalar| builder.alloc(Type::cell(builder.element(scalar))))
                .collect();
            builder.open();
            for (&sum, term) in sums
                .iter()
                .zip(builder.emit(call, &args, types, Vec::new()))
            {
                builder.effect(Op::Accumulate, &[sum, term]);
            }
            let body = builder.close(vec![item], Vec::new());
            builder.repeat(Op::For(Order::Parallel), &[trips], body);
            sums.into_iter().map(|sum| builder.load(sum)).collect()
        } else {
            // The next order keeps as little of this sweep.
            self.builder.open();
            let adjoints = self.builder.emit(call, &args, types.clone(), Vec::new());
            let body = self.builder.close(Vec::new(), adjoints);
            self.builder.emit(Op::Checkpoint, &[], types, vec![body])
        };
        self.add_adjoints(scalars, adjoints);
    }
}

fn both_sweeps(
    ad: &mut Differentiator,
    function: &Function,
    mask: &Mask,
    passed: &[Passed],
) -> Replay {
    let mut pass = Backward::new(ad, function, mask, passed, true);
    let sweep = sweep(&mut pass, mask);
    let mut forward = forward_sweep(&mut pass);
    pass.ad.omit(Omitted::Prints, &mut forward);
    let dead = never_read_back(&pass.ad.module, function, &pass.activity.roots);
    let is_dead =
        |inst: &Inst| matches!(inst.op, Op::Store | Op::Accumulate) && dead.contains(&inst.args[0]);
    forward.edit_blocks(&mut |block| block.insts.retain(|inst| !is_dead(inst)));
    let params = [&function.body.params[..], &sweep.params].concat();
    let both =
        join(pass, forward, sweep.insts).finish(function.name.clone(), params, sweep.adjoints);
    let mut both = opt::optimize(&ad.module, both);

    // Asking for an input may put it on the tape.
    let params = std::mem::take(&mut both.body.params);
    let (inputs, others) = params.split_at(function.body.params.len());
    let used = both.body.captured();
    let needs: Vec<usize> = (0..inputs.len())
        .filter(|&k| used.contains(&inputs[k]))
        .collect();
    both.body.params = needs
        .iter()
        .map(|&k| inputs[k])
        .chain(others.iter().copied())
        .collect();
    both.called_once = true;
    Replay {
        function: ad.module.add(both),
        needs,
    }
}

/// The first run has made the writes to outside memory, so the second needs only those that it may
/// read back. Gives the views whose every write comes after the last read.
fn never_read_back(module: &Module, function: &Function, roots: &Roots) -> FxHashSet<Value> {
    let mut unread: FxHashSet<u32> = function
        .body
        .params
        .iter()
        .map(|&p| roots.class(p))
        .collect();
    let mut is_dead: FxHashMap<Var, bool> = FxHashMap::default();
    for outer in function.body.insts.iter().rev() {
        let mut accesses = Vec::new();
        outer.walk(&mut |inst| accesses.extend(module.accesses(inst)));
        for &(view, _) in accesses.iter().filter(|(_, access)| access.reads()) {
            unread.remove(&roots.class(view));
        }
        for &(view, _) in accesses.iter().filter(|(_, access)| access.writes()) {
            *is_dead.entry(view).or_insert(true) &= unread.contains(&roots.class(view));
        }
    }
    is_dead
        .into_iter()
        .filter_map(|(view, is_dead)| is_dead.then_some(view.into()))
        .collect()
}
