//! The vectoriser's analysis: how each value differs between neighbouring work items.

use ladera_ir::{Block, Function, Inst, Module, Op, Operator, Order, Value, Var};

use super::view::View;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Lanes {
    /// An int that grows by this step from lane to lane, or with a step of 0 any value that all
    /// active lanes share. It is kept as a scalar: that of the first lane, active or not.
    Linear(i32),
    Varying,
}

impl Lanes {
    pub(super) const UNIFORM: Lanes = Lanes::Linear(0);

    /// With a longer step, lanes could wrap past each other and still be valid indices.
    const LONGEST_STEP: u32 = 1 << 16;

    fn stepping(step: Option<i32>) -> Lanes {
        let short = step.filter(|step| step.unsigned_abs() <= Self::LONGEST_STEP);
        short.map_or(Lanes::Varying, Lanes::Linear)
    }
}

/// A value about which nothing is recorded is uniform.
pub(super) struct LaneMap {
    lanes: Vec<Option<Lanes>>,
    /// The views whose lengths all lanes share, wherever they point.
    has_uniform_lengths: Vec<bool>,
    changed: bool,
}

impl LaneMap {
    pub(super) fn uniform(function: &Function) -> LaneMap {
        LaneMap {
            lanes: vec![None; function.vars.len()],
            has_uniform_lengths: vec![false; function.vars.len()],
            changed: false,
        }
    }

    /// Records a view from outside the block to analyse.
    pub(super) fn meet(&mut self, var: Var, view: &View) {
        self.has_uniform_lengths[var.index()] = view.has_uniform_lengths();
    }

    /// Classifies all of `block`, given its parameters.
    pub(super) fn analyse(&mut self, module: &Module, block: &Block, params: &[Lanes]) {
        for (&param, &lanes) in block.params.iter().zip(params) {
            self.widen(param, lanes);
        }
        self.changed = true;
        while std::mem::take(&mut self.changed) {
            self.block(module, block);
        }
    }

    pub(super) fn of(&self, value: impl Into<Value>) -> Lanes {
        let known = value.into().var().and_then(|var| self.lanes[var.index()]);
        known.unwrap_or(Lanes::UNIFORM)
    }

    pub(super) fn is_uniform(&self, value: impl Into<Value>) -> bool {
        self.of(value) == Lanes::UNIFORM
    }

    /// Whether lanes may go different ways in an `if` or a loop.
    pub(super) fn diverges(&self, region: &Inst) -> bool {
        let again = &region.blocks[0].yields[..region.lead()];
        !region.args[..1]
            .iter()
            .chain(again)
            .all(|&value| self.is_uniform(value))
    }

    /// Whether one scalar call serves all lanes.
    pub(super) fn is_shared_call(&self, module: &Module, call: &Inst) -> bool {
        call.args.iter().all(|&arg| self.is_uniform(arg))
            && module.accesses(call).all(|(_, access)| !access.writes())
            && !module.prints(call)
    }

    fn widen(&mut self, var: Var, lanes: Lanes) {
        let known = &mut self.lanes[var.index()];
        let widened = Some(if known.is_none_or(|old| old == lanes) {
            lanes
        } else {
            Lanes::Varying
        });
        self.changed |= known.is_some() && *known != widened;
        *known = widened;
    }

    fn block(&mut self, module: &Module, block: &Block) {
        for inst in &block.insts {
            let all_uniform = inst.args.iter().all(|&arg| self.is_uniform(arg));
            let view = inst.args.first().and_then(|arg| arg.var());
            let has_uniform_lengths =
                view.is_some_and(|view| self.has_uniform_lengths[view.index()]);
            match inst.op {
                Op::Alloc => self.has_uniform_lengths[inst.results[0].index()] = all_uniform,
                Op::Index => {
                    self.has_uniform_lengths[inst.results[0].index()] = has_uniform_lengths
                }
                _ => {}
            }
            let lanes = match inst.op {
                Op::Length(_) if has_uniform_lengths => Some(Lanes::UNIFORM),
                Op::Checkpoint => {
                    self.arms(module, inst);
                    None
                }
                Op::If => self.branch(module, inst),
                Op::While | Op::For(_) => self.repeat(module, inst),
                Op::Math(operator) if !all_uniform => Some(self.math(operator, &inst.args)),
                Op::Math(_) | Op::Index | Op::Lookup | Op::Length(_) | Op::Load if all_uniform => {
                    Some(Lanes::UNIFORM)
                }
                Op::Call(_) if self.is_shared_call(module, inst) => Some(Lanes::UNIFORM),
                _ => Some(Lanes::Varying),
            };
            if let Some(lanes) = lanes {
                inst.results
                    .iter()
                    .for_each(|&result| self.widen(result, lanes));
            }
        }
    }

    fn math(&self, operator: Operator, args: &[Value]) -> Lanes {
        let step = |position: usize| match self.of(args[position]) {
            Lanes::Linear(step) => Some(step),
            Lanes::Varying => None,
        };
        let combined = || match operator {
            Operator::Neg => step(0)?.checked_neg(),
            Operator::Add => step(0)?.checked_add(step(1)?),
            Operator::Sub => step(0)?.checked_sub(step(1)?),
            Operator::Mul => step(0)?.checked_mul(args[1].int()?),
            _ => None,
        };
        Lanes::stepping(combined())
    }

    fn arms(&mut self, module: &Module, inst: &Inst) {
        for arm in &inst.blocks {
            self.block(module, arm);
            for (&result, &value) in inst.results.iter().zip(&arm.yields) {
                self.widen(result, self.of(value));
            }
        }
    }

    /// Gives what all the results are, unless it has set each one.
    fn branch(&mut self, module: &Module, inst: &Inst) -> Option<Lanes> {
        self.arms(module, inst);
        self.diverges(inst).then_some(Lanes::Varying)
    }

    /// All lanes share the trip number. Counting down, they join late and so agree on nothing else.
    fn repeat(&mut self, module: &Module, inst: &Inst) -> Option<Lanes> {
        let join_late = inst.op == Op::For(Order::Down) && self.diverges(inst);
        for carried in inst.carried() {
            self.widen(
                carried.param,
                if join_late {
                    Lanes::Varying
                } else {
                    self.of(carried.first)
                },
            );
        }
        self.block(module, &inst.blocks[0]);
        for carried in inst.carried() {
            self.widen(carried.param, self.of(carried.next));
            self.widen(carried.result, self.of(carried.param));
        }
        for &trips in &inst.results[..inst.lead()] {
            self.widen(trips, Lanes::UNIFORM);
        }
        self.diverges(inst).then_some(Lanes::Varying)
    }
}
