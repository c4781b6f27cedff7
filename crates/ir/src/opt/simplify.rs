//! Rebuilds a function, folding, inlining and reusing values as it goes.

mod control;

use rustc_hash::FxHashMap;

use super::algebra::{self, Algebra, Operands};
use super::facts::{Facts, Range};
use crate::{
    Block, Builder, FuncId, Function, Inst, Module, Op, Operator, Position, Roots, ScalarType,
    Substitution, Type, Value, Var, Vars,
};

/// A callee that does this little, as most of those on vectors do, is inlined however often.
const ALWAYS_INLINED: usize = 40;
/// Inlining stops at this size, so the program grows by at most a constant factor.
const LARGEST_INLINED: usize = 400;
/// How much any function may grow by inlining, beyond twice its own size.
const INLINING_ALLOWANCE: usize = 4000;

pub(super) fn run(module: &Module, function: &Function, inlines: bool) -> Function {
    let mut pass = Simplifier {
        module,
        builder: Builder::default(),
        allowance: inlines.then(|| INLINING_ALLOWANCE + 2 * function.body.size()),
        facts: Facts::default(),
        memory: FxHashMap::default(),
        item: None,
        available: FxHashMap::default(),
        scope: Vec::new(),
        versions: FxHashMap::default(),
    };
    let mut source = Source::new(function, Position::CALLER);
    let params = source
        .values
        .rename(&mut pass.builder, &function.body.params);
    let mut first_of_class = FxHashMap::default();
    for (&old, &new) in function.body.params.iter().zip(&params) {
        let class = *first_of_class.entry(source.roots.class(old)).or_insert(new);
        pass.memory.insert(
            new.into(),
            Memory {
                class,
                lengths: None,
            },
        );
    }
    let yields = pass.splice(&mut source, &function.body, false);
    source.values.finish(pass.builder, params, yields)
}

/// The function being read: the caller, or a callee being inlined.
struct Source<'f> {
    values: Substitution<'f>,
    roots: Roots,
    /// Where it is called.
    caller: Position,
}

impl<'f> Source<'f> {
    fn new(function: &'f Function, caller: Position) -> Self {
        Source {
            values: Substitution::new(function),
            roots: Roots::of(function),
            caller,
        }
    }
}

#[derive(Clone)]
struct Memory {
    /// It may overlap only memory of the same class.
    class: Var,
    /// Those of all its axes, if it is a view of a local.
    lengths: Option<Operands>,
}

/// An operation, and for a load the version of the memory that it reads.
type Expression = (Op, Operands, u32);

struct Simplifier<'m> {
    module: &'m Module,
    builder: Builder,
    /// How much inlining may still add; `None` if this run does not inline.
    allowance: Option<usize>,
    facts: Facts,
    memory: FxHashMap<Value, Memory>,
    /// The number of the outermost work item around. Its own locals are later variables.
    item: Option<Var>,
    available: FxHashMap<Expression, Value>,
    /// What was made available, in order, to be forgotten at the end of its block.
    scope: Vec<Expression>,
    versions: FxHashMap<Var, u32>,
}

impl Algebra for Simplifier<'_> {
    fn definition(&self, value: Value) -> Option<(Operator, Operands)> {
        let (operator, args) = self.facts.definition(value)?;
        Some((operator, args.clone()))
    }

    fn is_count(&self, value: Value) -> bool {
        self.facts.is_count(value)
    }

    fn keeps_faults(&self) -> bool {
        self.module.keeps_faults
    }

    fn type_of(&self, value: Value) -> ScalarType {
        self.builder.element(value)
    }

    fn math(&mut self, operator: Operator, args: &[Value]) -> Value {
        let args = algebra::ordered(operator, args);
        let ty = self.builder.math_type(operator, &args);
        if ty == ScalarType::Bool
            && let [x, y] = args[..]
            && self.type_of(x) == ScalarType::I32
            && let Some(holds) = self.facts.compare(operator, x, y)
        {
            return holds.into();
        }
        let value = algebra::reduce(self, operator, &args, ty).unwrap_or_else(|| {
            let expression = (Op::Math(operator), args.clone(), 0);
            let value = self.reuse(expression, |builder| builder.math(operator, &args));
            if let Some(var) = value
                .var()
                .filter(|_| self.facts.definition(value).is_none())
            {
                self.facts.define(var, operator, args, ty);
            }
            value
        });
        self.facts.resolve(value)
    }
}

impl Simplifier<'_> {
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
        let version = self
            .memory
            .get(&cell)
            .and_then(|memory| self.versions.get(&memory.class))
            .copied();
        (Op::Load, Operands::from(&[cell]), version.unwrap_or(0))
    }

    /// The classes of the memory that `inst` itself may write.
    fn written(&self, source: &Source, inst: &Inst) -> Vars {
        let written = self
            .module
            .accesses(inst)
            .filter(|(_, access)| access.writes());
        let roots = written.filter_map(|(view, _)| source.values.try_get(source.roots.root(view)));
        roots
            .filter_map(|root| Some(self.memory.get(&root)?.class))
            .collect()
    }

    /// Forgets the contents of whatever `inst` itself may write.
    fn clobber(&mut self, source: &Source, inst: &Inst) {
        for class in self.written(source, inst) {
            *self.versions.entry(class).or_default() += 1;
        }
    }

    /// Emits the instructions of `block` into the open one, and gives what it yields.
    fn splice(&mut self, source: &mut Source, block: &Block, is_parallel: bool) -> Vec<Value> {
        for inst in &block.insts {
            self.builder.at = inst.at.or(source.caller);
            let known = |&arg: &Value| self.facts.resolve(source.values.get(arg));
            let args: Operands = inst.args.iter().map(known).collect();
            if let Some(value) = self.pure(source, inst, &args) {
                source.values.bind(inst.results[0], value);
            } else {
                let results = self.impure(source, inst, &args, is_parallel);
                source.values.bind_all(&inst.results, &results);
            }
        }
        source.values.all(&block.yields)
    }

    /// Makes a block, in which what `enter` tells the facts holds.
    fn nested(
        &mut self,
        source: &mut Source,
        block: &Block,
        is_parallel: bool,
        enter: impl FnOnce(&mut Self, &Source),
    ) -> Block {
        let (outer, mark, at) = (self.scope.len(), self.facts.mark(), self.builder.at);
        let item = self.item;
        self.builder.open();
        enter(self, source);
        let mut yields = self.splice(source, block, is_parallel);
        for value in yields
            .iter_mut()
            .filter(|value| self.builder.ty(**value) == Type::BOOL)
        {
            *value = self.facts.resolve(*value);
        }
        for expression in self.scope.drain(outer..) {
            self.available.remove(&expression);
        }
        self.facts.forget(mark);
        (self.item, self.builder.at) = (item, at);
        self.builder.close(Vec::new(), yields)
    }

    fn pure(&mut self, source: &Source, inst: &Inst, args: &Operands) -> Option<Value> {
        let expression = match inst.op {
            Op::Math(operator) => return Some(self.math(operator, args)),
            Op::Load => self.load_of(args[0]),
            Op::Length(axis) if let Some(length) = self.length(args[0], axis as usize) => {
                return Some(length);
            }
            Op::Index | Op::Lookup | Op::Length(_) => (inst.op.clone(), args.clone(), 0),
            _ => return None,
        };
        let ty = source.values.source.ty(inst.results[0]);
        let is_view = ty.scalar().is_none();
        let value = self.reuse(expression, |builder| {
            builder.value(inst.op.clone(), args, ty)
        });
        if is_view && let Some(mut memory) = self.memory.get(&args[0]).cloned() {
            memory.lengths = memory
                .lengths
                .map(|outer| outer.into_iter().skip(1).collect());
            self.memory.insert(value, memory);
        }
        Some(value)
    }

    fn length(&self, view: Value, axis: usize) -> Option<Value> {
        match self.builder.ty(view).axes()[axis] {
            Some(fixed) => Some((fixed as i32).into()),
            None => Some(self.memory.get(&view)?.lengths.as_ref()?[axis]),
        }
    }

    fn assume(&mut self, condition: Value, holds: bool) {
        self.facts.assume(condition, holds, &|value| {
            self.builder.ty(value) == Type::I32
        });
    }

    fn check(&mut self, op: &Op, args: &Operands) {
        let holds = match op {
            Op::Check => self.facts.is_below(args[0], args[1]),
            _ => args[0] == true.into(),
        };
        if holds {
            return;
        }
        self.reuse((op.clone(), args.clone(), 0), |builder| {
            builder.effect(op.clone(), args);
            true.into()
        });
        match op {
            Op::Check => self.facts.checked(args[0], args[1]),
            _ => self
                .facts
                .assert(args[0], &|value| self.builder.ty(value) == Type::I32),
        }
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
            Op::Checkpoint => {
                let body = self.nested(source, &inst.blocks[0], false, |_, _| {});
                let types = inst.results.iter().map(|&r| source.values.source.ty(r));
                return self.builder.emit(Op::Checkpoint, &[], types, vec![body]);
            }
            Op::While | Op::For(_) => return self.repeat(source, inst, args),
            Op::Call(callee) if self.inlines(callee, is_parallel) => {
                let callee = &self.module[callee];
                let mut inlined = Source::new(callee, self.builder.at);
                inlined.values.bind_all(&callee.body.params, args);
                let results = self.splice(&mut inlined, &callee.body, false);
                self.builder.labels.extend(inlined.values.labels());
                return results;
            }
            Op::Check | Op::Assert(_) => {
                self.check(&inst.op, args);
                return Vec::new();
            }
            _ => {}
        }
        let types = inst.results.iter().map(|&r| source.values.source.ty(r));
        let results = self.builder.emit(inst.op.clone(), args, types, Vec::new());
        self.clobber(source, inst);
        match (&inst.op, &results[..]) {
            (Op::Alloc, &[Value::Var(root)]) => {
                args.iter()
                    .for_each(|&length| self.facts.narrow(length, Range::COUNT));
                let lengths = Some(self.builder.ty(root).lengths(args).collect());
                self.memory.insert(
                    root.into(),
                    Memory {
                        class: root,
                        lengths,
                    },
                );
            }
            (Op::Store, _) => _ = self.reuse(self.load_of(args[0]), |_| args[1]),
            _ => {}
        }
        results
    }

    /// Even a large kernel's body is inlined in its loop, where the vectoriser sees most.
    fn inlines(&mut self, callee: FuncId, is_parallel: bool) -> bool {
        let Some(allowance) = &mut self.allowance else {
            return false;
        };
        let (function, effects) = (&self.module[callee], self.module.effects(callee));
        if function.rules.is_some() {
            return false;
        }
        let size = effects.size;
        let is_small = effects.work <= ALWAYS_INLINED && size <= LARGEST_INLINED;
        if function.called_once || effects.blames_caller || is_small {
            return true;
        }
        let fits = size <= *allowance && (is_parallel || size <= LARGEST_INLINED);
        if fits {
            *allowance -= size;
        }
        fits
    }
}
