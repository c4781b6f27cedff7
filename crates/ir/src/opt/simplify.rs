//! Rebuilds a function, folding, inlining and reusing values as it goes.

use rustc_hash::FxHashMap;

use super::algebra::{self, Algebra, Operands};
use crate::{
    Block, Builder, Cost, FuncId, Function, Inst, Module, Op, Operator, Order, Roots, ScalarType,
    Substitution, Value, Var,
};

/// A callee this small is no larger than its call.
const ALWAYS_INLINED: usize = 10;
/// Inlining stops at this size, so the program grows by at most a constant factor.
const LARGEST_INLINED: usize = 400;
/// How much any function may grow by inlining, beyond twice its own size.
const INLINING_ALLOWANCE: usize = 4000;
const MOST_UNROLLED_TRIPS: i32 = 9;
const LARGEST_UNROLLED: usize = 200;
/// Arms with up to this many trivial operations are both evaluated.
const MOST_SPECULATED: usize = 6;

pub(super) fn run(module: &Module, function: &Function, inlines: bool) -> Function {
    let mut pass = Simplifier {
        module,
        builder: Builder::default(),
        allowance: inlines.then(|| INLINING_ALLOWANCE + 2 * function.body.size()),
        facts: Vec::new(),
        available: FxHashMap::default(),
        scope: Vec::new(),
        versions: FxHashMap::default(),
    };
    let mut source = Source::new(function);
    let params = source
        .values
        .rename(&mut pass.builder, &function.body.params);
    let mut first_of_class = FxHashMap::default();
    for (&old, &new) in function.body.params.iter().zip(&params) {
        let class = *first_of_class.entry(source.roots.class(old)).or_insert(new);
        pass.learn(new.into(), Fact::Class(class));
    }
    let yields = pass.splice(&mut source, &function.body, false);
    source.values.finish(pass.builder, params, yields)
}

/// The function being read: the caller, or a callee being inlined.
struct Source<'f> {
    values: Substitution<'f>,
    roots: Roots,
}

impl<'f> Source<'f> {
    fn new(function: &'f Function) -> Self {
        Source {
            values: Substitution::new(function),
            roots: Roots::of(function),
        }
    }
}

#[derive(Clone)]
enum Fact {
    None,
    Math(Operator, Operands),
    /// Memory that may overlap only that of the same class.
    Class(Var),
    /// The trip number of a loop with that many trips.
    Below(Value),
}

/// An operation, and for a load the version of the memory that it reads.
type Expression = (Op, Operands, u32);

struct Simplifier<'m> {
    module: &'m Module,
    builder: Builder,
    /// How much inlining may still add; `None` if this run does not inline.
    allowance: Option<usize>,
    facts: Vec<Fact>,
    available: FxHashMap<Expression, Value>,
    /// What was made available, in order, to be forgotten at the end of its block.
    scope: Vec<Expression>,
    versions: FxHashMap<Var, u32>,
}

impl Algebra for Simplifier<'_> {
    fn definition(&self, value: Value) -> Option<(Operator, Operands)> {
        match self.fact(value) {
            Fact::Math(operator, args) => Some((*operator, args.clone())),
            _ => None,
        }
    }

    fn type_of(&self, value: Value) -> ScalarType {
        self.builder.element(value)
    }

    fn math(&mut self, operator: Operator, args: &[Value]) -> Value {
        let args = algebra::ordered(operator, args);
        let ty = self.builder.math_type(operator, &args);
        algebra::reduce(self, operator, &args, ty).unwrap_or_else(|| {
            let expression = (Op::Math(operator), args.clone(), 0);
            let value = self.reuse(expression, |builder| builder.math(operator, &args));
            self.learn(value, Fact::Math(operator, args));
            value
        })
    }
}

impl Simplifier<'_> {
    fn fact(&self, value: Value) -> &Fact {
        let known = value.var().and_then(|var| self.facts.get(var.index()));
        known.unwrap_or(&Fact::None)
    }

    fn learn(&mut self, value: Value, fact: Fact) {
        let Some(var) = value.var() else { return };
        if self.facts.len() <= var.index() {
            self.facts.resize(var.index() + 1, Fact::None);
        }
        self.facts[var.index()] = fact;
    }

    fn reuse(&mut self, expression: Expression, emit: impl FnOnce(&mut Builder) -> Value) -> Value {
        *self
            .available
            .entry(expression)
            .or_insert_with_key(|expression| {
                self.scope.push(expression.clone());
                emit(&mut self.builder)
            })
    }

    fn load_of(&self, cell: Value) -> Expression {
        let version = match self.fact(cell) {
            Fact::Class(class) => self.versions.get(class).copied(),
            _ => None,
        };
        (
            Op::Load,
            Operands::from_slice(&[cell]),
            version.unwrap_or(0),
        )
    }

    /// Forgets the contents of whatever `inst` itself may write.
    fn clobber(&mut self, source: &Source, inst: &Inst) {
        for (view, access) in self.module.accesses(inst) {
            if access.writes()
                && let Some(root) = source.values.try_get(source.roots.root(view))
                && let Fact::Class(class) = *self.fact(root)
            {
                *self.versions.entry(class).or_default() += 1;
            }
        }
    }

    /// Emits the instructions of `block` into the open one, and gives what it yields.
    fn splice(&mut self, source: &mut Source, block: &Block, is_parallel: bool) -> Vec<Value> {
        for inst in &block.insts {
            self.builder.at = inst.at;
            let args: Operands = source.values.all(&inst.args);
            if let Some(value) = self.pure(source, inst, &args) {
                source.values.bind(inst.results[0], value);
            } else {
                let results = self.impure(source, inst, &args, is_parallel);
                source.values.bind_all(&inst.results, &results);
            }
        }
        source.values.all(&block.yields)
    }

    fn nested(&mut self, source: &mut Source, block: &Block, is_parallel: bool) -> Block {
        let outer = self.scope.len();
        self.builder.open();
        let yields = self.splice(source, block, is_parallel);
        for expression in self.scope.drain(outer..) {
            self.available.remove(&expression);
        }
        self.builder.close(Vec::new(), yields)
    }

    fn pure(&mut self, source: &Source, inst: &Inst, args: &Operands) -> Option<Value> {
        let expression = match inst.op {
            Op::Math(operator) => return Some(self.math(operator, args)),
            Op::Load => self.load_of(args[0]),
            Op::Index | Op::Lookup | Op::Length(_) => (inst.op.clone(), args.clone(), 0),
            _ => return None,
        };
        let ty = source.values.source.ty(inst.results[0]);
        let is_view = ty.scalar().is_none();
        let value = self.reuse(expression, |builder| {
            builder.value(inst.op.clone(), args, ty)
        });
        if is_view {
            self.learn(value, self.fact(args[0]).clone());
        }
        Some(value)
    }

    fn impure(
        &mut self,
        source: &mut Source,
        inst: &Inst,
        args: &Operands,
        is_parallel: bool,
    ) -> Vec<Value> {
        match inst.op {
            Op::If => return self.branch(source, inst, args[0]),
            Op::Checkpoint => return self.splice(source, &inst.blocks[0], is_parallel),
            Op::While | Op::For(_) => return self.repeat(source, inst, args),
            Op::Call(callee) if self.inlines(callee, is_parallel) => {
                let callee = &self.module[callee];
                let mut inlined = Source::new(callee);
                inlined.values.bind_all(&callee.body.params, args);
                return self.splice(&mut inlined, &callee.body, false);
            }
            Op::Check | Op::Assert(_) => {
                let holds = match inst.op {
                    Op::Check => self.is_below(args[0], args[1]),
                    _ => args[0] == true.into(),
                };
                if !holds {
                    self.reuse((inst.op.clone(), args.clone(), 0), |builder| {
                        builder.effect(inst.op.clone(), args);
                        true.into()
                    });
                }
                return Vec::new();
            }
            _ => {}
        }
        let types = inst.results.iter().map(|&r| source.values.source.ty(r));
        let results = self.builder.emit(inst.op.clone(), args, types, Vec::new());
        self.clobber(source, inst);
        match (&inst.op, &results[..]) {
            (Op::Alloc, &[Value::Var(root)]) => self.learn(root.into(), Fact::Class(root)),
            (Op::Store, _) => _ = self.reuse(self.load_of(args[0]), |_| args[1]),
            _ => {}
        }
        results
    }

    fn is_below(&self, index: Value, length: Value) -> bool {
        let unsigned = |value: Value| value.int().map(|n| n as u32);
        match (self.fact(index), unsigned(length)) {
            (&Fact::Below(trips), Some(length)) => unsigned(trips).is_some_and(|n| n <= length),
            (_, Some(length)) => unsigned(index).is_some_and(|index| index < length),
            _ => false,
        }
    }

    /// A kernel's body is always inlined in its loop, where the vectoriser sees most.
    fn inlines(&mut self, callee: FuncId, is_parallel: bool) -> bool {
        let Some(allowance) = &mut self.allowance else {
            return false;
        };
        let size = self.module.effects(callee).size;
        if is_parallel || self.module[callee].called_once || size <= ALWAYS_INLINED {
            return true;
        }
        let fits = size <= LARGEST_INLINED.min(*allowance);
        if fits {
            *allowance -= size;
        }
        fits
    }

    fn branch(&mut self, source: &mut Source, inst: &Inst, condition: Value) -> Vec<Value> {
        if condition.constant().is_some() {
            let taken = &inst.blocks[usize::from(condition == false.into())];
            return self.splice(source, taken, false);
        }
        let [mut then, mut otherwise] = [0, 1].map(|k| self.nested(source, &inst.blocks[k], false));
        self.builder.at = inst.at;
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
        (then.yields, otherwise.yields) = pairs.iter().copied().filter(|(a, b)| a != b).unzip();
        let mut results = self.builder.branch(condition, then, otherwise).into_iter();
        let merged = |(a, b)| if a == b { Some(a) } else { results.next() };
        pairs.into_iter().filter_map(merged).collect()
    }

    fn repeat(&mut self, source: &mut Source, inst: &Inst, args: &[Value]) -> Vec<Value> {
        let body = &inst.blocks[0];
        if args[0] == false.into() {
            return [&[0.into()], &args[1..]].concat();
        }
        if let (Op::For(order), Some(trips)) = (&inst.op, args[0].int())
            && unrolls(body, *order, trips)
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
        if inst.op != Op::While {
            self.learn(params[0].into(), Fact::Below(args[0]));
        }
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
        let mut body = self.nested(source, body, inst.op == Op::For(Order::Parallel));
        let mut kept = varies.iter();
        body.yields.retain(|_| kept.next() == Some(&true));
        body.params = params;
        self.builder.at = inst.at;
        let mut results = self
            .builder
            .repeat(inst.op.clone(), &new_args, body)
            .into_iter();
        let firsts = &args[1 - inst.lead()..];
        let result = |(&varies, &first)| if varies { results.next() } else { Some(first) };
        varies.iter().zip(firsts).filter_map(result).collect()
    }
}

fn unrolls(body: &Block, order: Order, trips: i32) -> bool {
    if order == Order::Parallel || !(0..=MOST_UNROLLED_TRIPS).contains(&trips) {
        return false;
    }
    let mut is_flat = true;
    body.walk(&mut |inst| is_flat &= !inst.is_loop() && !matches!(inst.op, Op::Call(_)));
    trips <= 1 || is_flat && trips as usize * body.size() <= LARGEST_UNROLLED
}
