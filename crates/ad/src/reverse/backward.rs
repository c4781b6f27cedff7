//! Generates the backward sweep. It asks for forward values as it goes, and each block begins by
//! fetching those of its own that were asked for. The forward sweep is made afterwards, to match.

mod control;

use std::collections::BTreeMap;

use ladera_ir::{
    Block, Builder, Differential, Function, Inst, Label, Op, Operator, Polynomials, Sweep, Type,
    Value, Values, Var, labels_by_value,
};

use rustc_hash::FxHashMap;

use super::storage::{Passed, Storage};
use super::windows::Window;
use super::{Sweeps, split};
use crate::Differentiator;
use crate::activity::{Activity, Mask};

/// What a stretch of the sweep has added to the adjoint of each variable. Absent means zero.
type Adjoints = BTreeMap<Var, Value>;

pub(super) struct Backward<'a> {
    pub(super) ad: &'a mut Differentiator,
    pub(super) function: &'a Function,
    /// The function's variables keep their numbers in it.
    pub(super) builder: Builder,
    pub(super) tape: Var,
    /// The position, in the outermost block, of the instruction at work.
    pub(super) time: usize,
    pub(super) activity: Activity,
    pub(super) storage: Storage,
    /// The instructions that the forward sweep runs as they are, and the memory that it saves first.
    pub(super) saved: FxHashMap<*const Inst, Vec<Window>>,
    /// Made when the first region needs them.
    pub(super) polynomials: Option<Polynomials>,
    /// Variables of the forward sweep that are still in scope.
    at_hand: Vec<bool>,
    /// What stands for each forward value that was asked for.
    again: Vec<Option<Var>>,
    shadows: Vec<Option<Var>>,
    adjoints: Adjoints,
    labels: FxHashMap<Value, Vec<&'a Label>>,
}

impl<'a> Backward<'a> {
    pub(super) fn new(
        ad: &'a mut Differentiator,
        function: &'a Function,
        mask: &Mask,
        passed: &[Passed],
        joined: bool,
    ) -> Self {
        let activity = Activity::of(&ad.module, function, mask);
        let mut builder = Builder::extending(function);
        let mut at_hand = vec![false; function.vars.len()];
        function
            .body
            .defined()
            .for_each(|var| at_hand[var.index()] = joined);
        Backward {
            storage: Storage::of(&ad.module, function, &activity.roots, passed, joined),
            tape: builder.var(Type::Tape),
            time: 0,
            saved: FxHashMap::default(),
            polynomials: None,
            again: vec![None; function.vars.len()],
            shadows: vec![None; function.vars.len()],
            adjoints: Adjoints::new(),
            labels: labels_by_value(&function.labels),
            ad,
            function,
            builder,
            activity,
            at_hand,
        }
    }

    /// The whole sweep, from the adjoints of results to those of the `wanted` parameters.
    pub(super) fn body(
        &mut self,
        seeds: &[(Value, Var)],
        wanted: &[Var],
    ) -> (Vec<Inst>, Vec<Value>) {
        let seeds = seeds.iter().map(|&(result, seed)| (result, seed.into()));
        let (insts, adjoints) = self.block(&self.function.body, seeds.collect());
        (insts, self.or_zeros(&adjoints, wanted))
    }

    /// Turns to the instruction at that position of `block`.
    pub(super) fn enter(&mut self, block: &Block, position: usize) {
        if std::ptr::eq(block, &self.function.body) {
            self.time = position;
        }
        self.builder.at = block.insts[position].at;
    }

    pub(super) fn is_needed(&self, var: Var) -> bool {
        self.again[var.index()].is_some()
    }

    /// Names `new` after a variable of the forward sweep.
    fn label(&mut self, var: Var, new: impl Into<Value>, relation: fn(&Label) -> Label) {
        let (labels, new) = (
            self.labels.get(&var.into()).into_iter().flatten(),
            new.into(),
        );
        self.builder
            .labels
            .extend(labels.map(|label| (new, relation(label))));
    }

    fn namesake(&mut self, var: Var, relation: fn(&Label) -> Label) -> Var {
        let new = self.builder.var_like(var);
        self.label(var, new, relation);
        new
    }

    pub(super) fn again(&mut self, var: Var) -> Var {
        let again = self.again[var.index()].unwrap_or_else(|| {
            let again = if self.at_hand[var.index()] {
                var
            } else {
                self.builder.var_like(var)
            };
            self.label(var, again, Label::again);
            again
        });
        *self.again[var.index()].insert(again)
    }

    pub(super) fn shadow(&mut self, view: Var) -> Var {
        let shadow =
            self.shadows[view.index()].unwrap_or_else(|| self.namesake(view, Label::derived));
        *self.shadows[view.index()].insert(shadow)
    }

    /// The variables of `block` that go on the tape, in their order there.
    pub(super) fn stored_in(&self, block: &Block) -> Vec<Var> {
        block
            .defined()
            .filter(|&var| self.is_needed(var) && self.storage.is_stored(var))
            .collect()
    }

    /// The two halves of a call that has a derivative.
    pub(super) fn sweeps_of(&mut self, inst: &Inst) -> Option<(Sweeps, Mask)> {
        let Op::Call(callee) = inst.op else {
            return None;
        };
        let mask = self.activity.of_call(&self.ad.module, inst)?;
        let mask = self.ad.variant(callee, mask);
        let mut passed = self.passed(&inst.args);
        // Only regions ask for more, and each distinction can cost a copy of the callee.
        if !self.ad.module.effects(callee).replays {
            passed
                .iter_mut()
                .for_each(|passed| (passed.is_local, passed.is_alone) = (false, false));
        }
        Some((split(self.ad, (callee, mask.clone(), passed)), mask))
    }

    pub(super) fn passed(&self, args: &[Value]) -> Vec<Passed> {
        let roots = &self.activity.roots;
        let view = |arg: &Value| {
            arg.var()
                .filter(|&var| self.function.ty(var).scalar().is_none())
        };
        let mut counts: FxHashMap<u32, usize> = FxHashMap::default();
        for view in args.iter().filter_map(view) {
            *counts.entry(roots.class(view)).or_default() += 1;
        }
        let of_view = |view: Var| {
            let passed = self.storage.passed(roots.root(view), self.time);
            Passed {
                is_dense: passed.is_dense || self.function.ty(view).cells().is_some(),
                is_alone: counts[&roots.class(view)] == 1,
                ..passed
            }
        };
        let of_scalar = Passed {
            is_stable: true,
            ..Passed::default()
        };
        args.iter()
            .map(|arg| view(arg).map_or(of_scalar, of_view))
            .collect()
    }

    pub(super) fn primal(&mut self, value: Value) -> Value {
        value.var().map_or(value, |var| self.again(var).into())
    }

    pub(super) fn active_shadow(&mut self, view: Value) -> Option<Value> {
        let view = view.var().filter(|&view| self.activity.is_active(view))?;
        Some(self.shadow(view).into())
    }

    fn add_adjoint(&mut self, value: Value, term: Value) {
        if let Some(var) = value.var().filter(|&var| self.activity.is_active(var)) {
            let sum = match self.adjoints.get(&var) {
                Some(&earlier) => {
                    let sweep = std::mem::replace(&mut self.builder.at.sweep, Sweep::Adjoint(None));
                    let sum = self.builder.math(Operator::Add, &[earlier, term]);
                    self.builder.at.sweep = sweep;
                    sum
                }
                None => term,
            };
            self.adjoints.insert(var, sum);
            self.label(var, sum, Label::derived);
        }
    }

    pub(super) fn add_adjoints(
        &mut self,
        values: impl IntoIterator<Item: Into<Value>>,
        terms: Vec<Value>,
    ) {
        for (value, term) in values.into_iter().zip(terms) {
            self.add_adjoint(value.into(), term);
        }
    }

    pub(super) fn take_adjoint(&mut self, var: Var) -> Value {
        self.adjoints
            .remove(&var)
            .unwrap_or_else(|| self.builder.zero_like(var))
    }

    fn or_zeros(&self, adjoints: &Adjoints, vars: &[Var]) -> Vec<Value> {
        let adjoint = |var: &Var| {
            adjoints
                .get(var)
                .copied()
                .unwrap_or(self.builder.zero_like(*var))
        };
        vars.iter().map(adjoint).collect()
    }

    /// The sweep over `block`, and what it adds to its parameters and to variables from outside.
    fn block(&mut self, block: &Block, seeds: Vec<(Value, Value)>) -> (Vec<Inst>, Adjoints) {
        let outer = std::mem::take(&mut self.adjoints);
        self.builder.open();
        for (value, seed) in seeds {
            self.add_adjoint(value, seed);
        }
        for (time, inst) in block.insts.iter().enumerate().rev() {
            self.enter(block, time);
            self.inst(inst);
        }
        let sweep = self.builder.close(Vec::new(), Vec::new()).insts;
        let mut insts = self.fetch(block);
        insts.extend(sweep);
        (insts, std::mem::replace(&mut self.adjoints, outer))
    }

    /// Defines the values and shadows of `block` that the sweep asked for.
    fn fetch(&mut self, block: &Block) -> Vec<Inst> {
        // Last to first, because making one asks for its operands.
        let mut made: Vec<Vec<Inst>> = Vec::new();
        for inst in block.insts.iter().rev() {
            let &[result] = &inst.results[..] else {
                continue;
            };
            self.builder.at = inst.at;
            self.builder.open();
            let is_recomputed = !self.at_hand[result.index()] && !self.storage.is_stored(result);
            if let Some(again) = self.again[result.index()].filter(|_| is_recomputed) {
                let args: Values = inst.args.iter().map(|&arg| self.primal(arg)).collect();
                self.builder
                    .define(inst.op.clone(), &args, &[again], Vec::new());
            }
            if let Some(shadow) = self.shadows[result.index()] {
                self.define_shadow(inst, shadow);
            }
            made.push(self.builder.close(Vec::new(), Vec::new()).insts);
        }
        self.builder.open();
        let stored: Vec<Var> = self
            .stored_in(block)
            .into_iter()
            .map(|v| self.again(v))
            .collect();
        if !stored.is_empty() {
            self.builder
                .define(Op::Pop, &[self.tape.into()], &stored, Vec::new());
        }
        self.builder.append(made.into_iter().rev().flatten());
        self.builder.close(Vec::new(), Vec::new()).insts
    }

    fn define_shadow(&mut self, inst: &Inst, shadow: Var) {
        let args: Values = match inst.args[..] {
            [Value::Var(base), position] if inst.op != Op::Alloc => {
                let (base_shadow, position) = (self.shadow(base).into(), self.primal(position));
                let root = self
                    .storage
                    .passed(self.activity.roots.root(base), self.time);
                // The host may have passed fewer adjoints than values.
                if self.function.ty(base).axes().first() == Some(&None) && !root.is_dense {
                    self.builder.check(base_shadow, position);
                }
                [base_shadow, position].into()
            }
            _ => inst
                .args
                .iter()
                .map(|&length| self.primal(length))
                .collect(),
        };
        self.builder
            .define(inst.op.clone(), &args, &[shadow], Vec::new());
    }

    fn inst(&mut self, inst: &Inst) {
        let args = &inst.args;
        match inst.op {
            Op::Math(operator) => self.math(inst, operator),
            Op::Load => {
                if let Some(adjoint) = self.adjoints.remove(&inst.results[0])
                    && let Some(cell) = self.active_shadow(args[0])
                {
                    self.builder.at.sweep = Sweep::Adjoint(None);
                    self.builder.effect(Op::Accumulate, &[cell, adjoint]);
                }
            }
            Op::Accumulate if !self.activity.is_active(args[1]) => {}
            Op::Store | Op::Accumulate => {
                let Some(cell) = self.active_shadow(args[0]) else {
                    return;
                };
                let adjoint = self.builder.load(cell);
                self.add_adjoint(args[1], adjoint);
                if inst.op == Op::Store {
                    self.builder.store(cell, self.builder.zero_like(cell));
                }
            }
            Op::Push | Op::Pop => self.tape_access(inst),
            Op::Seed => self.seed(inst),
            Op::Call(callee) => match self.ad.module[callee].rules.clone() {
                Some(rules) => self.apply(inst, &rules),
                None => self.call(inst),
            },
            _ if inst.is_replayed() && self.replay(inst) => {}
            Op::Checkpoint => {
                let (insts, adjoints) = self.arms(inst).remove(0);
                self.builder.append(insts);
                self.add_adjoints(
                    adjoints.keys().copied(),
                    adjoints.values().copied().collect(),
                );
            }
            Op::If => self.branch(inst),
            Op::While | Op::For(_) => self.repeat(inst),
            _ => {}
        }
    }

    fn math(&mut self, inst: &Inst, operator: Operator) {
        let Some(adjoint) = self.adjoints.remove(&inst.results[0]) else {
            return;
        };
        self.builder.at.sweep = Sweep::Adjoint(Some(operator));
        for (operand, &arg) in inst.args.iter().enumerate() {
            let ty = self.builder.element(arg);
            if self.activity.is_active(arg)
                && let Some(term) = operator.chain(&mut Site(self, inst), operand, adjoint, ty)
            {
                self.add_adjoint(arg, term);
            }
        }
    }

    /// Pushing and popping are each other's transposes, on the tape's shadow.
    fn tape_access(&mut self, inst: &Inst) {
        let Some(tape) = self.active_shadow(inst.args[0]) else {
            return;
        };
        let function = self.function;
        let is_float = |value: &Value| function.ty(*value).is_float();
        let pushed: Vec<Value> = inst.args.iter().copied().filter(is_float).collect();
        if !pushed.is_empty() {
            let types = pushed.iter().map(|&value| function.ty(value));
            let adjoints = self.builder.emit(Op::Pop, &[tape], types, Vec::new());
            self.add_adjoints(pushed, adjoints);
        }
        let popped = inst
            .results
            .iter()
            .filter(|&&result| is_float(&result.into()));
        let mut args = vec![tape];
        args.extend(popped.map(|&result| self.take_adjoint(result)));
        if args.len() > 1 {
            self.builder.effect(Op::Push, &args);
        }
    }

    fn seed(&mut self, inst: &Inst) {
        let mut adjoint = self.primal(inst.args[1]);
        if let Some(&flag) = inst.args.get(2) {
            let (flag, zero) = (self.primal(flag), self.builder.zero_like(adjoint));
            let is_taken = self.builder.load(flag);
            self.builder.store(flag, true.into());
            adjoint = self
                .builder
                .math(Operator::Select, &[is_taken, zero, adjoint]);
        }
        self.add_adjoint(inst.args[0], adjoint);
    }

    fn call(&mut self, inst: &Inst) {
        let Some((sweeps, mask)) = self.sweeps_of(inst) else {
            return;
        };
        let mut args: Vec<Value> = sweeps
            .needs
            .iter()
            .map(|&k| self.primal(inst.args[k]))
            .collect();
        let mut scalars = Vec::new();
        for (&arg, active) in inst.args.iter().zip(mask.params) {
            if self.function.ty(arg).scalar().is_none() {
                args.extend(self.active_shadow(arg));
            } else if active {
                scalars.push(arg);
            }
        }
        for (&result, active) in inst.results.iter().zip(mask.results) {
            args.extend(active.then(|| self.take_adjoint(result)));
        }
        args.push(self.tape.into());
        let types = scalars.iter().map(|&scalar| self.function.ty(scalar));
        let adjoints = self
            .builder
            .emit(Op::Call(sweeps.backward), &args, types, Vec::new());
        self.add_adjoints(scalars, adjoints);
    }
}

struct Site<'a, 'f>(&'a mut Backward<'f>, &'a Inst);

impl Differential for Site<'_, '_> {
    fn operand(&mut self, index: usize) -> Value {
        self.0.primal(self.1.args[index])
    }

    fn result(&mut self) -> Value {
        self.0.primal(self.1.results[0].into())
    }

    fn math(&mut self, operator: Operator, args: &[Value]) -> Value {
        self.0.builder.math(operator, args)
    }
}
