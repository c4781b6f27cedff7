//! The backward sweep over branches, and over loops whose trips share a tape.

use ladera_ir::{Block, Inst, Label, Op, Operator, Order, Position, Sweep, Value, Var};
use rustc_hash::FxHashMap;

use super::{Adjoints, Backward};

impl Backward<'_> {
    /// The sweep over each block of an `if` or a checkpoint.
    pub(super) fn arms(&mut self, inst: &Inst) -> Vec<(Vec<Inst>, Adjoints)> {
        let seeds: Vec<_> = inst
            .results
            .iter()
            .map(|result| self.adjoints.remove(result))
            .collect();
        let sweep = |arm: &Block| {
            let yields = arm.yields.iter().zip(&seeds);
            let seeds = yields
                .filter_map(|(&value, &seed)| Some((value, seed?)))
                .collect();
            self.block(arm, seeds)
        };
        inst.blocks.iter().map(sweep).collect()
    }

    pub(super) fn branch(&mut self, inst: &Inst) {
        let arms: [_; 2] = self.arms(inst).try_into().expect("an `if` has two arms");
        if arms
            .iter()
            .all(|(insts, adjoints)| insts.is_empty() && adjoints.is_empty())
        {
            return;
        }
        let mut reached: Vec<Var> = arms
            .iter()
            .flat_map(|(_, found)| found.keys())
            .copied()
            .collect();
        reached.sort_unstable();
        reached.dedup();
        let [then, otherwise] = arms.map(|(insts, adjoints)| Block {
            params: Vec::new(),
            insts,
            yields: self.or_zeros(&adjoints, &reached),
        });
        // Vector code runs both arms in turn, so going back it must meet the second one first.
        self.builder.at = inst.at;
        let condition = self.primal(inst.args[0]);
        let opposite = self.builder.math(Operator::Not, &[condition]);
        let terms = self.builder.branch(opposite, otherwise, then);
        self.add_adjoints(reached, terms);
    }

    pub(super) fn repeat(&mut self, inst: &Inst) {
        let body = &inst.blocks[0];
        let carried: Vec<_> = inst
            .carried()
            .filter(|c| self.activity.is_active(c.param))
            .collect();
        let mut params: Vec<Var> = carried
            .iter()
            .map(|c| self.namesake(c.param, Label::derived))
            .collect();
        let seeds = carried
            .iter()
            .zip(&params)
            .map(|(c, &param)| (c.next, param.into()));
        let (insts, mut adjoints) = self.block(body, seeds.collect());
        if insts.is_empty() && adjoints.is_empty() && carried.is_empty() {
            return;
        }
        self.builder.at = inst.at;
        let trips = if inst.op == Op::While {
            inst.results[0].into()
        } else {
            inst.args[0]
        };
        let mut args = vec![self.primal(trips)];
        args.extend(carried.iter().map(|c| self.take_adjoint(c.result)));
        let carried_params: Vec<Var> = carried.iter().map(|c| c.param).collect();
        let mut yields = self.or_zeros(&adjoints, &carried_params);
        carried_params
            .iter()
            .for_each(|param| _ = adjoints.remove(param));

        // The adjoints of variables from outside are summed over the trips.
        let origins: FxHashMap<Value, Position> = insts
            .iter()
            .flat_map(|inst| inst.results.iter().map(|&result| (result.into(), inst.at)))
            .collect();
        self.builder.open();
        self.builder.append(insts);
        for (&var, &term) in &adjoints {
            self.builder.at = *origins.get(&term).unwrap_or(&inst.at);
            self.builder.at.sweep = Sweep::Adjoint(None);
            let sum = self.namesake(var, Label::derived);
            params.push(sum);
            args.push(self.take_adjoint(var));
            yields.push(self.builder.math(Operator::Add, &[sum.into(), term]));
        }
        self.builder.at = inst.at;
        params.insert(0, self.again(body.params[0]));
        let body = self.builder.close(params, yields);
        let order = if inst.op == Op::For(Order::Down) {
            Order::Up
        } else {
            Order::Down
        };
        let mut results = self.builder.repeat(Op::For(order), &args, body);
        self.adjoints
            .extend(adjoints.into_keys().zip(results.split_off(carried.len())));
        self.add_adjoints(carried.iter().map(|c| c.first), results);
    }
}
