//! Types, functions, blocks and instructions, and the one traversal over them.

use std::collections::BTreeSet;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::{Builder, Derivative, Labels, Operator, Rules, Scalar, ScalarType, Substitution};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Scalar(ScalarType),
    /// A view of memory: a single cell if it has no axes. Its layout is the code generator's
    /// business. An axis is `None` when its length is not fixed.
    Buffer(ScalarType, Arc<[Option<u32>]>),
    /// A growable stack of scalars.
    Tape,
    /// A private cell, at first zero, for each key. Keyed by the cells of other buffers, it stands
    /// in for a copy of an array whose length nobody knows. Keyed by ints, it is a growable list.
    Overlay(ScalarType),
}

impl Type {
    pub const BOOL: Type = Type::Scalar(ScalarType::Bool);
    pub const I32: Type = Type::Scalar(ScalarType::I32);

    pub fn cell(element: ScalarType) -> Type {
        Type::Buffer(element, Arc::default())
    }

    pub fn scalar(&self) -> Option<ScalarType> {
        match self {
            Type::Scalar(scalar) => Some(*scalar),
            _ => None,
        }
    }

    /// The scalar that this is or holds. A tape holds all kinds.
    pub fn element(&self) -> Option<ScalarType> {
        match self {
            Type::Scalar(element) | Type::Buffer(element, _) | Type::Overlay(element) => {
                Some(*element)
            }
            Type::Tape => None,
        }
    }

    pub fn axes(&self) -> &[Option<u32>] {
        match self {
            Type::Buffer(_, axes) => axes,
            _ => &[],
        }
    }

    /// How many cells a buffer has, if every length is fixed.
    pub fn cells(&self) -> Option<u64> {
        let mut lengths = self.axes().iter();
        lengths.try_fold(1u64, |cells, length| {
            cells.checked_mul(u64::from((*length)?))
        })
    }

    /// The length of each axis, given those that an `alloc` of this type takes.
    pub(crate) fn lengths(&self, unfixed: &[Value]) -> impl Iterator<Item = Value> {
        let mut unfixed = unfixed.iter().copied();
        let length =
            move |axis: &Option<u32>| axis.map(|n| (n as i32).into()).or_else(|| unfixed.next());
        self.axes().iter().filter_map(length)
    }

    pub fn is_float(&self) -> bool {
        self.scalar().is_some_and(ScalarType::is_float)
    }

    pub fn may_hold_floats(&self) -> bool {
        self.element().is_none_or(ScalarType::is_float)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(pub u32);

impl Var {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Var(Var),
    Const(Scalar),
}

pub type Values = SmallVec<Value, 2>;
pub type Vars = SmallVec<Var, 2>;

impl Value {
    pub fn var(self) -> Option<Var> {
        match self {
            Value::Var(var) => Some(var),
            Value::Const(_) => None,
        }
    }

    pub fn constant(self) -> Option<Scalar> {
        match self {
            Value::Var(_) => None,
            Value::Const(scalar) => Some(scalar),
        }
    }

    pub fn int(self) -> Option<i32> {
        match self {
            Value::Const(Scalar::I32(n)) => Some(n),
            _ => None,
        }
    }
}

impl From<Var> for Value {
    fn from(var: Var) -> Value {
        Value::Var(var)
    }
}

impl From<Scalar> for Value {
    fn from(scalar: Scalar) -> Value {
        Value::Const(scalar)
    }
}

impl From<i32> for Value {
    fn from(n: i32) -> Value {
        Value::Const(Scalar::I32(n))
    }
}

impl From<bool> for Value {
    fn from(b: bool) -> Value {
        Value::Const(Scalar::Bool(b))
    }
}

/// A place in the source. `file` indexes [`crate::Module::files`]; lines and columns count from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position {
    pub file: u32,
    pub line: u32,
    pub column: u32,
    pub sweep: Sweep,
}

/// Whether code is the source's own, or part of a derivative of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Sweep {
    #[default]
    Primal,
    /// Forward mode's rule for that operator.
    Tangent(Operator),
    /// Reverse mode's rule for that operator, or else a sum of adjoints.
    Adjoint(Option<Operator>),
    /// A custom rule, and all that it calls.
    Rule,
    /// The loops that copy an array to the tape, before it is overwritten.
    Save,
}

impl Position {
    /// Marks library code, which takes the position of the call that inlines it.
    pub const CALLER: Position = Position {
        file: 0,
        line: 0,
        column: 0,
        sweep: Sweep::Primal,
    };

    /// This position, unless it is that of library code. What a derivative calls is part of it.
    pub fn or(self, caller: Position) -> Position {
        let sweep = match self.sweep {
            Sweep::Primal => caller.sweep,
            own => own,
        };
        let place = if self.line == 0 { caller } else { self };
        Position { sweep, ..place }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FuncId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Up,
    Down,
    /// In no order, and carrying nothing.
    Parallel,
}

impl Order {
    /// The trip numbers of a counted loop, as one thread meets them.
    pub(crate) fn trips(self, count: u32) -> impl Iterator<Item = i32> {
        (0..count).map(move |step| if self == Order::Down { count - 1 - step } else { step } as i32)
    }
}

/// The pieces of text around some values: one more piece than there are values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Text(pub Arc<[String]>);

impl Text {
    pub fn plain(text: &str) -> Text {
        Text([text.to_owned()].into())
    }

    /// The text with `values` in its gaps.
    pub fn fill(&self, values: &[Scalar]) -> String {
        let values = values.iter().map(|value| value.printed());
        let gaps = values.chain([String::new()]);
        let joined = |(piece, gap): (&String, String)| piece.clone() + &gap;
        self.0.iter().zip(gaps).map(joined).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Math(Operator),
    /// `(lengths...)`, one for each axis that is not fixed: zeroed, dense memory of the result's
    /// type, which lives to the end of the block.
    Alloc,
    /// `(buffer, i)`: the view without its first axis. Unchecked, so it follows its `Check`.
    Index,
    /// `(selector, indices..., buffers...)`: the buffer at that position, under as many of the
    /// last indices as leave the result's axes. The optimiser removes these first of all.
    Choose,
    /// `(buffer)`: the length of that axis, or -1 if the host did not say. Only a dense buffer
    /// is asked about an axis other than the first.
    Length(u32),
    /// `(i, length)`: fails unless `i` is below `length`, both taken as unsigned.
    Check,
    /// `(condition, values...)`: fails with that text unless the condition holds.
    Assert(Text),
    /// `(values...)`. Under any derivative it runs once, in the forward sweep.
    Print(Text),
    /// `(cell)`
    Load,
    /// `(cell, value)`
    Store,
    /// `(cell, value)`: adds, and may do so from several work items.
    Accumulate,
    /// `(to, from)`: buffers of one fixed shape, which are the same or disjoint.
    Copy,
    /// `(tape, values...)`
    Push,
    /// `(tape)`: the values of the last `Push`.
    Pop,
    /// `(overlay, key)`: the overlay's own cell for a cell, or for an int that is not negative.
    Lookup,
    /// `(value, adjoint)` or `(value, adjoint, flag)`. Does nothing, but in a reverse sweep adds
    /// `adjoint` to that of `value`; with a bool cell `flag`, only if it is clear, and sets it.
    Seed,
    Call(FuncId),
    Derive(FuncId, Derivative),
    /// `(condition)`, with two blocks that yield the results.
    If,
    /// `(condition, carried...)`. The block takes `(trip, carried...)` and yields
    /// `(condition, carried...)`. The results are `(trips, carried...)`.
    While,
    /// `(trips, carried...)`, with `trips` taken as unsigned. The block takes
    /// `(trip, carried...)` and yields the carried values, which are also the results.
    For(Order),
    /// One block, which runs once and yields the results. Reverse mode keeps only the state that
    /// it starts from, and runs it again.
    Checkpoint,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    pub op: Op,
    pub args: Values,
    pub results: Vars,
    pub blocks: Vec<Block>,
    pub at: Position,
}

/// One value that a loop carries.
#[derive(Clone, Copy, Debug)]
pub struct Carried {
    pub first: Value,
    pub param: Var,
    pub next: Value,
    pub result: Var,
}

impl Inst {
    pub fn is_loop(&self) -> bool {
        matches!(self.op, Op::While | Op::For(_))
    }

    /// Whether reverse mode would rather run this region again than store what it computes.
    pub fn is_replayed(&self) -> bool {
        matches!(self.op, Op::Checkpoint | Op::For(Order::Parallel))
    }

    /// How many yields and results of a loop come before the carried ones.
    pub fn lead(&self) -> usize {
        usize::from(self.op == Op::While)
    }

    pub fn carried(&self) -> impl Iterator<Item = Carried> {
        let (body, lead) = (&self.blocks[0], self.lead());
        (0..self.args.len() - 1).map(move |k| Carried {
            first: self.args[1 + k],
            param: body.params[1 + k],
            next: body.yields[lead + k],
            result: self.results[lead + k],
        })
    }

    /// Keeps the carried values of a loop, or the results of an `if`, whose flag is set.
    pub fn retain_results(&mut self, keep: &[bool]) {
        fn after(skip: usize, keep: &[bool]) -> impl FnMut() -> bool {
            let mut flags = std::iter::repeat_n(&true, skip).chain(keep);
            move || flags.next() == Some(&true)
        }
        let lead = self.lead();
        if self.is_loop() {
            let (mut arg, mut param) = (after(1, keep), after(1, keep));
            self.args.retain(|_| arg());
            self.blocks[0].params.retain(|_| param());
        }
        for block in &mut self.blocks {
            let mut kept = after(lead, keep);
            block.yields.retain(|_| kept());
        }
        let mut kept = after(lead, keep);
        self.results.retain(|_| kept());
    }

    /// Visits this instruction and then all those inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Inst)) {
        visit(self);
        for block in &self.blocks {
            block.walk(visit);
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    pub params: Vec<Var>,
    pub insts: Vec<Inst>,
    pub yields: Vec<Value>,
}

impl Block {
    /// Visits every instruction in order, a region before its contents.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Inst)) {
        for inst in &self.insts {
            inst.walk(visit);
        }
    }

    /// Visits every block, innermost first.
    pub fn edit_blocks(&mut self, edit: &mut impl FnMut(&mut Block)) {
        for block in self.insts.iter_mut().flat_map(|inst| &mut inst.blocks) {
            block.edit_blocks(edit);
        }
        edit(self);
    }

    /// The variables that this block itself defines, in order.
    pub fn defined(&self) -> impl Iterator<Item = Var> {
        let results = self.insts.iter().flat_map(|inst| &inst.results);
        self.params.iter().chain(results).copied()
    }

    /// The variables from outside that it uses.
    pub fn captured(&self) -> BTreeSet<Var> {
        let (mut used, mut defined) = (BTreeSet::new(), self.params.clone());
        self.walk(&mut |inst| {
            let yields = inst.blocks.iter().flat_map(|block| &block.yields);
            used.extend(
                inst.args
                    .iter()
                    .chain(yields)
                    .filter_map(|value| value.var()),
            );
            defined.extend(
                inst.blocks
                    .iter()
                    .flat_map(|block| &block.params)
                    .chain(&inst.results),
            );
        });
        used.extend(self.yields.iter().filter_map(|value| value.var()));
        defined.iter().for_each(|var| _ = used.remove(var));
        used
    }

    pub fn size(&self) -> usize {
        let mut size = 0;
        self.walk(&mut |_| size += 1);
        size
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// For people. It need not be unique.
    pub name: String,
    /// The type of each [`Var`].
    pub vars: Vec<Type>,
    pub body: Block,
    /// Buffer parameters that overlap no other parameter while either is written.
    pub unique: Vec<Var>,
    /// Buffer parameters that are dense and know all their lengths, as a local does. Reverse mode
    /// can stand a plain local in for such an output.
    pub dense: Vec<Var>,
    /// Has a single caller, so inlining it cannot grow the program.
    pub called_once: bool,
    pub rules: Option<Rules>,
    /// It may list variables that are no longer defined.
    pub labels: Labels,
}

impl Function {
    pub fn ty(&self, value: impl Into<Value>) -> Type {
        type_of(&self.vars, value.into())
    }

    pub fn param_types(&self) -> Vec<Type> {
        self.body.params.iter().map(|&p| self.ty(p)).collect()
    }

    pub fn result_types(&self) -> Vec<Type> {
        self.body.yields.iter().map(|&y| self.ty(y)).collect()
    }

    /// Whether a local of the shape of `param` can be made.
    pub fn is_dense(&self, param: Var) -> bool {
        self.ty(param).cells().is_some() || self.dense.contains(&param)
    }

    /// `block` as a function of its parameters and then of the variables that it captures.
    pub fn extract(&self, block: &Block, name: String) -> (Function, Vec<Var>) {
        let captured = Vec::from_iter(block.captured());
        let (mut builder, mut values) = (Builder::default(), Substitution::new(self));
        let params = values.rename(&mut builder, &[&block.params[..], &captured].concat());
        for inst in &block.insts {
            values.copy(&mut builder, inst);
        }
        builder.labels = values.labels();
        (
            builder.finish(name, params, values.all(&block.yields)),
            captured,
        )
    }

    /// The instruction that defines each variable; `None` for a block's parameter.
    pub fn definitions(&self) -> Vec<Option<&Inst>> {
        let mut definitions = vec![None; self.vars.len()];
        self.body.walk(&mut |inst| {
            for result in &inst.results {
                definitions[result.index()] = Some(inst);
            }
        });
        definitions
    }
}

pub(crate) fn type_of(vars: &[Type], value: Value) -> Type {
    match value {
        Value::Var(var) => vars[var.index()].clone(),
        Value::Const(scalar) => Type::Scalar(scalar.ty()),
    }
}
