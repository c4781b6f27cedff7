//! Hoists invariants, derives counters from the trip number, and turns `while` into `for`.
//!
//! Reverse mode then stores no counter, and the vectoriser sees that all lanes share it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Operator::{self, Add, Le, Lt, Mul, Ne, Select, Sub};
use crate::{Builder, Carried, Function, Inst, Op, Order, ScalarType, Type, Value, Values, Var};

pub(super) fn run(mut function: Function) -> Function {
    let mut pass = Loops {
        builder: Builder::extending(&function),
        definitions: FxHashMap::default(),
    };
    function.body.walk(&mut |inst| {
        if let Op::Math(operator) = inst.op {
            pass.definitions
                .insert(inst.results[0], (operator, inst.args.clone()));
        }
    });
    function.body.edit_blocks(&mut |block| {
        pass.builder.open();
        for inst in std::mem::take(&mut block.insts) {
            if inst.is_loop() {
                pass.rewrite(inst);
            } else {
                pass.builder.append([inst]);
            }
        }
        block.insts = pass.builder.close(Vec::new(), Vec::new()).insts;
    });
    function.vars = pass.builder.into_vars();
    function
}

struct Loops {
    builder: Builder,
    definitions: FxHashMap<Var, (Operator, Values)>,
}

/// A carried int that grows by the same step on every trip.
struct Counter {
    carried: Carried,
    step: Value,
}

impl Loops {
    fn definition(&self, value: Value) -> Option<(Operator, [Value; 2])> {
        let (operator, args) = self.definitions.get(&value.var()?)?;
        Some((*operator, args[..].try_into().ok()?))
    }

    fn rewrite(&mut self, mut inst: Inst) {
        let body = &mut inst.blocks[0];
        let mut inside: FxHashSet<Value> = body.defined().map(Value::Var).collect();
        self.builder.append(body.insts.extract_if(.., |inner| {
            let is_safe = matches!(inner.op, Op::Math(_) | Op::Length(_));
            is_safe
                && !inner.args.iter().any(|arg| inside.contains(arg))
                && inside.remove(&inner.results[0].into())
        }));

        self.builder.at = inst.at;
        let counters: Vec<_> = inst.carried().map(|c| self.counter(c, &inside)).collect();
        let keep: Vec<bool> = counters.iter().map(Option::is_none).collect();
        let counters: Vec<Counter> = counters.into_iter().flatten().collect();
        inst.retain_results(&keep);
        if inst.op == Op::While
            && let Some(trips) = counters.iter().find_map(|c| self.trips(&inst, c, &inside))
        {
            inst.op = Op::For(Order::Up);
            inst.args[0] = trips;
            inst.blocks[0].yields.remove(0);
            let counted = inst.results.remove(0);
            self.builder
                .define(Op::Math(Add), &[trips, 0.into()], &[counted], Vec::new());
        }

        let trips = if inst.op == Op::While {
            inst.results[0].into()
        } else {
            inst.args[0]
        };
        let mut steps_taken = inst.blocks[0].params[0].into();
        self.builder.open();
        if inst.op == Op::For(Order::Down) && !counters.is_empty() {
            let last = self.builder.math(Sub, &[trips, 1.into()]);
            steps_taken = self.builder.math(Sub, &[last, steps_taken]);
        }
        for counter in &counters {
            self.define(counter.carried.param, counter, steps_taken);
        }
        let definitions = self.builder.close(Vec::new(), Vec::new()).insts;
        inst.blocks[0].insts.splice(..0, definitions);
        self.builder.append([inst]);
        for counter in &counters {
            self.define(counter.carried.result, counter, trips);
        }
    }

    fn define(&mut self, var: Var, counter: &Counter, steps_taken: Value) {
        let distance = self.builder.math(Mul, &[steps_taken, counter.step]);
        self.builder.define(
            Op::Math(Add),
            &[counter.carried.first, distance],
            &[var],
            Vec::new(),
        );
    }

    fn counter(&self, carried: Carried, inside: &FxHashSet<Value>) -> Option<Counter> {
        let step = match self.definition(carried.next)? {
            (Add, [a, b]) if a == carried.param.into() => b,
            (Add, [a, b]) if b == carried.param.into() => a,
            _ => return None,
        };
        let is_counter = self.builder.ty(step) == Type::I32 && !inside.contains(&step);
        is_counter.then_some(Counter { carried, step })
    }

    /// The number of trips, if the loop runs until `counter` reaches an invariant bound.
    fn trips(
        &mut self,
        inst: &Inst,
        counter: &Counter,
        inside: &FxHashSet<Value>,
    ) -> Option<Value> {
        let Carried { first, next, .. } = counter.carried;
        let (step, enters) = (counter.step.int()?, inst.args[0]);
        let (comparison, operands) = self.definition(inst.blocks[0].yields[0])?;
        let side = operands.iter().position(|&operand| operand == next)?;
        let bound = operands[1 - side];
        let approaches = match comparison {
            Lt | Le => step != 0 && (step > 0) == (side == 0),
            Ne => step.unsigned_abs() == 1,
            _ => false,
        };
        let at_entry = operands.map(|operand| if operand == next { first } else { operand });
        let entry_is_alike = match at_entry.map(Value::constant) {
            [Some(a), Some(b)] if approaches => {
                enters == comparison.evaluate(&[a, b], ScalarType::Bool).into()
            }
            _ => self.definition(enters) == Some((comparison, at_entry)),
        };
        if !approaches || !entry_is_alike || inside.contains(&bound) {
            return None;
        }
        let inclusive = i32::from(comparison == Le);
        if step.unsigned_abs() > 1 {
            // A longer step could jump past the bound by wrapping, so all must be known.
            let (first, bound) = (first.int()?, bound.int()?);
            bound.checked_add(step)?;
            let distance = bound.abs_diff(first).checked_add(inclusive as u32)?;
            let trips = distance.div_ceil(step.unsigned_abs()) as i32;
            return Some(self.builder.math(Select, &[enters, trips.into(), 0.into()]));
        }
        let ends = if step > 0 {
            [bound, first]
        } else {
            [first, bound]
        };
        let distance = self.builder.math(Sub, &ends);
        let trips = self.builder.math(Add, &[distance, inclusive.into()]);
        Some(self.builder.math(Select, &[enters, trips, 0.into()]))
    }
}
