//! Appends instructions to a function under construction.

use smallvec::SmallVec;

use crate::function::type_of;
use crate::{
    Block, Function, Inst, Labels, Op, Operator, Order, Position, ScalarType, Text, Type, Value,
    Values, Var, Vars,
};

#[derive(Default)]
pub struct Builder {
    vars: Vec<Type>,
    insts: Vec<Inst>,
    /// The instructions so far of each block around the open one.
    outer: Vec<Vec<Inst>>,
    /// Given to each new instruction.
    pub at: Position,
    pub labels: Labels,
}

impl Builder {
    /// A builder in which the variables of `function` keep their numbers.
    pub fn extending(function: &Function) -> Builder {
        Builder {
            vars: function.vars.clone(),
            labels: function.labels.clone(),
            ..Builder::default()
        }
    }

    pub fn var(&mut self, ty: Type) -> Var {
        self.vars.push(ty);
        Var(self.vars.len() as u32 - 1)
    }

    /// A new variable of the same type as `value`.
    pub fn var_like(&mut self, value: impl Into<Value>) -> Var {
        self.var(self.ty(value))
    }

    pub fn ty(&self, value: impl Into<Value>) -> Type {
        type_of(&self.vars, value.into())
    }

    /// The type of a scalar, or of what a buffer or overlay holds.
    pub fn element(&self, value: impl Into<Value>) -> ScalarType {
        self.ty(value).element().expect("a tape has no one element")
    }

    pub fn zero_like(&self, value: impl Into<Value>) -> Value {
        self.element(value).zero().into()
    }

    /// Starts a nested block, which takes all instructions until the matching [`Self::close`].
    pub fn open(&mut self) {
        self.outer.push(std::mem::take(&mut self.insts));
    }

    pub fn close(&mut self, params: Vec<Var>, yields: Vec<Value>) -> Block {
        let outer = self.outer.pop().expect("a block is open");
        Block {
            params,
            insts: std::mem::replace(&mut self.insts, outer),
            yields,
        }
    }

    /// Goes back to the outermost block, before the open ones. Gives those, for [`Self::resume`].
    pub fn suspend(&mut self) -> Vec<Vec<Inst>> {
        let mut open = std::mem::take(&mut self.outer);
        open.push(std::mem::take(&mut self.insts));
        self.insts = open.remove(0);
        open
    }

    pub fn resume(&mut self, open: Vec<Vec<Inst>>) {
        for insts in open {
            self.open();
            self.insts = insts;
        }
    }

    pub fn finish(self, name: String, params: Vec<Var>, yields: Vec<Value>) -> Function {
        let body = Block {
            params,
            insts: self.insts,
            yields,
        };
        Function {
            name,
            vars: self.vars,
            labels: self.labels,
            body,
            ..Function::default()
        }
    }

    /// The types of a function that was edited in place.
    pub(crate) fn into_vars(self) -> Vec<Type> {
        self.vars
    }

    pub fn append(&mut self, insts: impl IntoIterator<Item = Inst>) {
        self.insts.extend(insts);
    }

    /// Appends an instruction whose results already have their numbers.
    pub fn define(&mut self, op: Op, args: &[Value], results: &[Var], blocks: Vec<Block>) {
        self.insts.push(Inst {
            op,
            args: Values::from(args),
            results: Vars::from(results),
            blocks,
            at: self.at,
        });
    }

    pub fn emit(
        &mut self,
        op: Op,
        args: &[Value],
        result_types: impl IntoIterator<Item = Type>,
        blocks: Vec<Block>,
    ) -> Vec<Value> {
        let results: Vars = result_types.into_iter().map(|ty| self.var(ty)).collect();
        self.define(op, args, &results, blocks);
        results.into_iter().map(Value::Var).collect()
    }

    pub fn value(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let result = self.var(ty);
        self.define(op, args, &[result], Vec::new());
        result.into()
    }

    pub fn effect(&mut self, op: Op, args: &[Value]) {
        self.define(op, args, &[], Vec::new());
    }

    pub fn math_type(&self, operator: Operator, args: &[Value]) -> ScalarType {
        let types: SmallVec<_, 3> = args.iter().map(|&arg| self.element(arg)).collect();
        let result = operator.result_type(&types);
        result.unwrap_or_else(|| panic!("`{}` does not take {types:?}", operator.name()))
    }

    pub fn math(&mut self, operator: Operator, args: &[Value]) -> Value {
        let ty = Type::Scalar(self.math_type(operator, args));
        self.value(Op::Math(operator), args, ty)
    }

    pub fn alloc(&mut self, ty: Type) -> Value {
        self.alloc_sized(ty, &[])
    }

    /// Takes a length for each axis that is not fixed, outermost first.
    pub fn alloc_sized(&mut self, ty: Type, lengths: &[Value]) -> Value {
        self.value(Op::Alloc, lengths, ty)
    }

    pub fn length(&mut self, buffer: Value, axis: usize) -> Value {
        match self.ty(buffer).axes()[axis] {
            Some(fixed) => (fixed as i32).into(),
            None => self.value(Op::Length(axis as u32), &[buffer], Type::I32),
        }
    }

    /// A new local that holds a scalar.
    pub fn cell_with(&mut self, value: Value) -> Value {
        let cell = self.alloc(Type::cell(self.element(value)));
        self.store(cell, value);
        cell
    }

    /// A new local of the shape of a dense buffer.
    pub fn alloc_like(&mut self, buffer: Value) -> Value {
        let ty = self.ty(buffer);
        let unfixed = (0..ty.axes().len()).filter(|&axis| ty.axes()[axis].is_none());
        let lengths: Values = unfixed
            .map(|axis| self.known_length(buffer, axis))
            .collect();
        self.alloc_sized(ty, &lengths)
    }

    /// A new local that holds what a dense buffer does.
    pub fn copy_of(&mut self, buffer: Value) -> Value {
        let copy = self.alloc_like(buffer);
        match self.ty(buffer).cells() {
            Some(_) => self.effect(Op::Copy, &[copy, buffer]),
            None => self.copy_cells(copy, buffer),
        }
        copy
    }

    pub(crate) fn copy_cells(&mut self, to: Value, from: Value) {
        self.each_cell(Order::Up, [to, from], &mut |builder, [to, from]| {
            let value = builder.load(from);
            builder.store(to, value);
        });
    }

    /// Loops over buffers of one shape, in step.
    pub fn each_cell<const N: usize>(
        &mut self,
        order: Order,
        buffers: [Value; N],
        body: &mut dyn FnMut(&mut Self, [Value; N]),
    ) {
        if self.ty(buffers[0]).axes().is_empty() {
            return body(self, buffers);
        }
        let length = self.known_length(buffers[0], 0);
        self.for_each(order, length, |builder, index| {
            let rows = buffers.map(|buffer| builder.index(buffer, index));
            builder.each_cell(order, rows, body);
        });
    }

    fn known_length(&mut self, buffer: Value, axis: usize) -> Value {
        let length = self.length(buffer, axis);
        if length.var().is_some() {
            let is_known = self.math(Operator::Le, &[0.into(), length]);
            let text = Text::plain(
                "this derivative needs the length of an array, which the host did not give",
            );
            self.effect(Op::Assert(text), &[is_known]);
        }
        length
    }

    pub fn index(&mut self, buffer: Value, index: Value) -> Value {
        let ty = Type::Buffer(self.element(buffer), self.ty(buffer).axes()[1..].into());
        self.value(Op::Index, &[buffer, index], ty)
    }

    /// Fails at run time unless `buffer` has that index.
    pub fn check(&mut self, buffer: Value, index: Value) {
        let length = self.length(buffer, 0);
        self.effect(Op::Check, &[index, length]);
    }

    pub fn lookup(&mut self, overlay: Value, key: Value) -> Value {
        let ty = Type::cell(self.element(overlay));
        self.value(Op::Lookup, &[overlay, key], ty)
    }

    pub fn load(&mut self, cell: Value) -> Value {
        self.value(Op::Load, &[cell], Type::Scalar(self.element(cell)))
    }

    pub fn store(&mut self, cell: Value, value: Value) {
        self.effect(Op::Store, &[cell, value]);
    }

    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) -> Vec<Value> {
        let types: Vec<_> = then.yields.iter().map(|&value| self.ty(value)).collect();
        self.emit(Op::If, &[condition], types, vec![then, otherwise])
    }

    /// A loop of either kind. `args` are its condition or trips, and the carried values.
    pub fn repeat(&mut self, op: Op, args: &[Value], body: Block) -> Vec<Value> {
        let skipped = usize::from(op != Op::While);
        let types: Vec<_> = body.params[skipped..].iter().map(|&p| self.ty(p)).collect();
        self.emit(op, args, types, vec![body])
    }

    /// A counted loop that carries nothing.
    pub fn for_each(&mut self, order: Order, trips: Value, body: impl FnOnce(&mut Self, Value)) {
        let trip = self.var(Type::I32);
        self.open();
        body(self, trip.into());
        let body = self.close(vec![trip], Vec::new());
        self.repeat(Op::For(order), &[trips], body);
    }
}
