//! Folds branches, makes selects of cheap ones, and unrolls or thins out loops.

use super::{Simplifier, Source};
use crate::opt::algebra::Algebra;
use crate::opt::continuation::Continuation;
use crate::opt::unroll;
use crate::{Block, Cost, Inst, Op, Operator, Order, Value};

/// Arms with up to this many trivial operations are both evaluated.
const MOST_SPECULATED: usize = 6;

impl Simplifier<'_> {
    pub(super) fn branch(
        &mut self,
        source: &mut Source,
        inst: &Inst,
        condition: Value,
    ) -> Vec<Value> {
        if condition.constant().is_some() {
            let taken = &inst.blocks[usize::from(condition == false.into())];
            return self.splice(source, taken, false);
        }
        let [mut then, mut otherwise] = [0, 1].map(|k| {
            self.nested(source, &inst.blocks[k], false, |pass, _| {
                pass.assume(condition, k == 0)
            })
        });
        let pairs: Vec<_> = then
            .yields
            .drain(..)
            .zip(otherwise.yields.drain(..))
            .collect();
        let is_trivial = |inst: &Inst| matches!(inst.op, Op::Math(o) if o.cost() == Cost::Trivial);
        let insts = || then.insts.iter().chain(&otherwise.insts);
        if insts().count() <= MOST_SPECULATED && insts().all(is_trivial) {
            self.builder
                .append(then.insts.into_iter().chain(otherwise.insts));
            let select = |(yes, no)| self.math(Operator::Select, &[condition, yes, no]);
            return pairs.into_iter().map(select).collect();
        }
        // A flag that the arms set to constants is a function of the condition alone.
        let is_flag = |value: Value| value == true.into() || value == false.into();
        let is_plain = |&(yes, no): &(Value, Value)| yes == no || is_flag(yes) && is_flag(no);
        (then.yields, otherwise.yields) =
            pairs.iter().copied().filter(|pair| !is_plain(pair)).unzip();
        let mut results = self.builder.branch(condition, then, otherwise).into_iter();
        let merged = |pair: (Value, Value)| match is_plain(&pair) {
            true => Some(self.math(Operator::Select, &[condition, pair.0, pair.1])),
            false => results.next(),
        };
        pairs.into_iter().filter_map(merged).collect()
    }

    /// What holds both on entry and on going round again holds on every trip.
    fn enter_while(&mut self, source: &Source, inst: &Inst, enters: Value) {
        self.assume(enters, true);
        let (body, values) = (&inst.blocks[0], &source.values);
        let again = Continuation::of(body);
        for carried in inst.carried() {
            let first = self.facts.resolve(values.get(carried.first));
            let is_kept =
                |&&(value, holds): &&(Value, bool)| value == carried.next && first == holds.into();
            if let Some(&(_, holds)) = again.truths.iter().find(is_kept) {
                self.assume(values.get(carried.param), holds);
            }
        }
        if let Some(bound) = again.bound.map(|bound| values.get(bound))
            && self.facts.compare(Operator::Lt, 0.into(), bound) == Some(true)
            && let Value::Var(trip) = values.get(body.params[0])
        {
            self.facts.count(trip, bound);
        }
    }

    /// A parallel loop in another gets no threads. If it is short or writes the outer item's locals,
    /// variables are worth more than the lanes that it might get.
    fn is_better_in_order(&self, source: &Source, body: &Block, trips: Value) -> bool {
        let Some(item) = self.item else { return false };
        let mut is_better = trips
            .int()
            .is_some_and(|trips| trips <= unroll::MOST_TRIPS_OVER_ARRAY);
        body.walk(&mut |inst| {
            is_better |= self.written(source, inst).iter().any(|&class| class > item)
        });
        is_better
    }

    pub(super) fn repeat(
        &mut self,
        source: &mut Source,
        inst: &Inst,
        args: &[Value],
    ) -> Vec<Value> {
        let body = &inst.blocks[0];
        if args[0] == false.into() {
            return [&[0.into()], &args[1..]].concat();
        }
        if let (Op::For(order), Some(trips)) = (&inst.op, args[0].int())
            && unroll::is_worthwhile(
                self.module,
                source.values.source,
                &source.roots,
                inst,
                trips,
            )
        {
            let mut carried = args[1..].to_vec();
            for trip in order.trips(trips as u32) {
                source.values.bind(body.params[0], trip.into());
                source.values.bind_all(&body.params[1..], &carried);
                carried = self.splice(source, body, false);
            }
            return carried;
        }

        body.walk(&mut |inner| self.clobber(source, inner));
        let mut params = source.values.rename(&mut self.builder, &body.params[..1]);
        let mut varies = vec![true; inst.lead()];
        let mut new_args = vec![args[0]];
        for (carried, &first) in inst.carried().zip(&args[1..]) {
            let is_reset = carried.next == first && first.constant().is_some();
            varies.push(carried.next != carried.param.into() && !is_reset);
            if varies.last() == Some(&true) {
                params.extend(source.values.rename(&mut self.builder, &[carried.param]));
                new_args.push(first);
            } else {
                source.values.bind(carried.param, first);
            }
        }
        let op = match inst.op {
            Op::For(Order::Parallel) if self.is_better_in_order(source, body, args[0]) => {
                Op::For(Order::Up)
            }
            _ => inst.op.clone(),
        };
        let mut body = self.nested(
            source,
            body,
            op == Op::For(Order::Parallel),
            |pass, source| match op {
                Op::While => pass.enter_while(source, inst, args[0]),
                _ => {
                    pass.facts.count(params[0], args[0]);
                    pass.item = pass
                        .item
                        .or((op == Op::For(Order::Parallel)).then_some(params[0]));
                }
            },
        );
        let mut kept = varies.iter();
        body.yields.retain(|_| kept.next() == Some(&true));
        body.params = params;
        let mut results = self.builder.repeat(op, &new_args, body).into_iter();
        let firsts = &args[1 - inst.lead()..];
        let result = |(&varies, &first)| if varies { results.next() } else { Some(first) };
        varies.iter().zip(firsts).filter_map(result).collect()
    }
}
