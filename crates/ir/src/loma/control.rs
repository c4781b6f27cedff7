//! Branches and loops. What a region yields or carries becomes variables.

use super::exprs::Expr;
use super::writer::{Binding, Body};
use crate::{Block, Inst, Op, Order, Position, Value};

impl<'m> Body<'_, '_, 'm> {
    /// Writes an indented block, whose yields go to `targets`. Gives whether it has any statement.
    fn indented(
        &mut self,
        block: &'m Block,
        at: Position,
        targets: &[String],
        before: impl FnOnce(&mut Self),
    ) -> bool {
        let first = self.out.lines.len();
        self.out.depth += 1;
        before(self);
        self.block(block);
        let values = block.yields.iter().map(|&value| self.typed(value));
        let pairs = targets.iter().cloned().zip(values).collect();
        self.assign(block.insts.last().map_or(at, |last| last.at), pairs);
        self.out.depth -= 1;
        self.out.lines.len() > first
    }

    fn pass(&mut self) {
        self.out.line("    pass");
    }

    pub(super) fn branch(&mut self, inst: &'m Inst) {
        let condition = self.expr(inst.args[0]);
        // The arms still read the values that these variables held.
        let targets = Vec::from_iter(
            inst.results
                .iter()
                .map(|&result| self.variable(inst, result)),
        );
        self.out.statement(inst.at, format!("if {condition}:"));
        let header = self.out.lines.len() - 1;
        let has_then = self.indented(&inst.blocks[0], inst.at, &targets, |_| {});
        if has_then {
            self.out.line("else:");
        } else {
            self.out.lines.truncate(header);
            self.out.line(format!("if {}:", condition.negated()));
        }
        match (
            has_then,
            self.indented(&inst.blocks[1], inst.at, &targets, |_| {}),
        ) {
            (true, false) => _ = self.out.lines.pop(),
            (false, false) => self.pass(),
            _ => {}
        }
    }

    pub(super) fn repeat(&mut self, inst: &'m Inst) {
        let (body, start) = (&inst.blocks[0], self.uses.start(inst));
        let (mut names, mut firsts) = (Vec::<String>::new(), Vec::new());
        for carried in inst.carried() {
            let first = self.typed(carried.first);
            let name = match self.is_free(&first.text, start) && !names.contains(&first.text) {
                true => first.text.clone(),
                false => self.name(
                    &[carried.param.into(), carried.next, carried.result.into()],
                    "carried",
                ),
            };
            firsts.push((name.clone(), first));
            names.push(name);
        }
        let trip = body.params[0];
        let is_counted =
            inst.op != Op::While || self.uses.is_used(trip) || self.uses.is_used(inst.results[0]);
        let counter = is_counted.then(|| {
            self.name(
                &[trip.into()],
                if inst.op == Op::While { "trips" } else { "i" },
            )
        });
        let (limit, mut targets) = (self.expr(inst.args[0]), names.clone());
        let header = match (&inst.op, &counter) {
            (Op::For(Order::Up), Some(counter)) => format!("for {counter} in range({limit}):"),
            (Op::For(Order::Down), Some(counter)) => {
                format!("for {counter} in reversed(range({limit})):")
            }
            (Op::For(Order::Parallel), Some(counter)) => {
                format!("for {counter} in parallel({limit}):")
            }
            _ => {
                let goes_on = self.out.names.fresh("goes_on");
                firsts.extend(
                    counter
                        .iter()
                        .map(|counter| (counter.clone(), Expr::atom("0"))),
                );
                firsts.push((goes_on.clone(), limit));
                targets.insert(0, goes_on.clone());
                format!("while {goes_on}:")
            }
        };
        self.assign(inst.at, firsts);
        self.out.statement(inst.at, header);
        let counter = counter.map(Expr::atom);
        self.bindings.extend(
            counter
                .clone()
                .map(|counter| (trip, Binding::Number(counter))),
        );
        let has_statements = self.indented(body, inst.at, &targets, |this| {
            for (carried, name) in inst.carried().zip(&names) {
                this.hold(carried.param, name);
                if let Value::Var(next) = carried.next {
                    this.destinations.insert(next, name.clone());
                }
            }
        });
        match counter.filter(|_| inst.op == Op::While) {
            Some(counter) => {
                self.out.line(format!("    {counter} += 1"));
                self.bindings
                    .insert(inst.results[0], Binding::Number(counter));
            }
            None if !has_statements => self.pass(),
            None => {}
        }
        inst.carried()
            .zip(&names)
            .for_each(|(carried, name)| self.hold(carried.result, name));
    }
}
