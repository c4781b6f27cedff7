//! Turns the cells of local memory into variables. Lowering leaves SSA construction to this pass.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::{
    Block, Builder, Function, Inst, Label, Op, Operator, Order, Roots, Substitution, Type, Value,
    Var, labels_by_value,
};

/// An `alloc`, and a row-major position in it.
type Cell = (Var, u64);

pub(super) fn run(function: Function) -> Function {
    let cells = promotable_views(&function);
    if cells.is_empty() {
        return function;
    }
    let mut pass = Promoter {
        builder: Builder::default(),
        values: Substitution::new(&function),
        cells,
        contents: FxHashMap::default(),
        labels: labels_by_value(&function.labels),
    };
    let params = pass.values.rename(&mut pass.builder, &function.body.params);
    let yields = pass.block(&function.body);
    pass.values.finish(pass.builder, params, yields)
}

/// The views of those locals that are only loaded and written, at constant indices.
fn promotable_views(function: &Function) -> FxHashMap<Var, Cell> {
    let roots = Roots::of(function);
    let mut views: FxHashMap<Var, Cell> = FxHashMap::default();
    let mut shapes: FxHashMap<Var, Vec<Value>> = FxHashMap::default();
    let mut may_change = vec![false; function.vars.len()];
    let mut escapes = vec![false; function.vars.len()];
    function.body.walk(&mut |inst| {
        let first = inst.args.first().and_then(|arg| arg.var());
        let mut escaping = &inst.args[..];
        match (&inst.op, first) {
            (Op::Alloc, _) if matches!(function.ty(inst.results[0]), Type::Buffer(..)) => {
                views.insert(inst.results[0], (inst.results[0], 0));
                shapes.insert(
                    inst.results[0],
                    function.ty(inst.results[0]).lengths(&inst.args).collect(),
                );
            }
            (Op::Index, Some(buffer)) => {
                if let Some(&(root, row)) = views.get(&buffer)
                    && let Some(length) = shapes[&root]
                        .iter()
                        .nth_back(function.ty(buffer).axes().len() - 1)
                    && let Some(length) = length.int()
                    && let Some(index) = inst.args[1].int().filter(|i| (0..length).contains(i))
                    && let Some(start) = row
                        .checked_mul(length as u64)
                        .filter(|&start| start < 1 << 48)
                {
                    views.insert(inst.results[0], (root, start + index as u64));
                    escaping = &[];
                }
            }
            (Op::Load | Op::Store | Op::Accumulate, _) => escaping = &[],
            // Work items carry nothing, so what they write outside stays in memory.
            (Op::For(Order::Parallel), _) => inst.blocks[0].walk(&mut |inner| {
                if let (Op::Store | Op::Accumulate, Some(Value::Var(cell))) =
                    (&inner.op, inner.args.first())
                {
                    let root = roots.root(*cell);
                    escapes[root.index()] |= views.contains_key(&root);
                }
            }),
            _ => {}
        }
        if !matches!(inst.op, Op::Index | Op::Load) {
            for var in inst.args.iter().filter_map(|arg| arg.var()) {
                may_change[roots.root(var).index()] = true;
            }
        }
        for var in escaping.iter().filter_map(|arg| arg.var()) {
            escapes[roots.root(var).index()] = true;
        }
    });
    views.retain(|_, (root, _)| !escapes[root.index()]);
    // All the cells of a local that is never written are one, whatever their indices.
    for view in (0..function.vars.len() as u32).map(Var) {
        let root = roots.root(view);
        if shapes.contains_key(&root) && !may_change[root.index()] {
            views.insert(view, (root, 0));
        }
    }
    views
}

struct Promoter<'f> {
    builder: Builder,
    values: Substitution<'f>,
    cells: FxHashMap<Var, Cell>,
    /// A cell that is absent holds zero.
    contents: FxHashMap<Cell, Value>,
    labels: FxHashMap<Value, Vec<&'f Label>>,
}

impl Promoter<'_> {
    fn cell(&self, view: Option<Var>) -> Option<Cell> {
        self.cells.get(&view?).copied()
    }

    fn content(&self, cell: Cell) -> Value {
        let zero = || {
            self.values
                .source
                .ty(cell.0)
                .element()
                .map(|ty| ty.zero().into())
        };
        self.contents
            .get(&cell)
            .copied()
            .or_else(zero)
            .expect("a buffer has an element")
    }

    fn contents_of(&self, cells: &[Cell]) -> Vec<Value> {
        cells.iter().map(|&cell| self.content(cell)).collect()
    }

    fn assign(&mut self, cells: &[Cell], values: impl IntoIterator<Item = Value>) {
        for (&(root, position), value) in cells.iter().zip(values) {
            self.contents.insert((root, position), value);
            for label in self.labels.get(&root.into()).into_iter().flatten() {
                let mut label = (*label).clone();
                if !self.values.source.ty(root).axes().is_empty() {
                    label.name = format!("{}[{position}]", label.name).into();
                }
                self.builder.labels.push((value, label));
            }
        }
    }

    fn block(&mut self, block: &Block) -> Vec<Value> {
        for inst in &block.insts {
            self.builder.at = inst.at;
            let accessed = self.cell(inst.args.first().and_then(|arg| arg.var()));
            match (&inst.op, accessed) {
                _ if self.cell(inst.results.first().copied()).is_some() => {}
                (Op::Load, Some(cell)) => self.values.bind(inst.results[0], self.content(cell)),
                (Op::Store, Some(cell)) => self.assign(&[cell], [self.values.get(inst.args[1])]),
                (Op::Accumulate, Some(cell)) => {
                    let terms = [self.content(cell), self.values.get(inst.args[1])];
                    let sum = self.builder.math(Operator::Add, &terms);
                    self.assign(&[cell], [sum]);
                }
                _ if inst.blocks.is_empty() => self.values.copy(&mut self.builder, inst),
                _ => self.region(inst),
            }
        }
        self.values.all(&block.yields)
    }

    /// The cells from outside that a region writes.
    fn written_in(&self, region: &Inst) -> Vec<Cell> {
        let (mut written, mut inner) = (BTreeSet::new(), BTreeSet::new());
        region.walk(&mut |inst| match inst.op {
            Op::Alloc => _ = inner.insert(inst.results[0]),
            Op::Store | Op::Accumulate => written.extend(self.cell(inst.args[0].var())),
            _ => {}
        });
        written
            .into_iter()
            .filter(|(root, _)| !inner.contains(root))
            .collect()
    }

    fn region(&mut self, inst: &Inst) {
        let written = self.written_in(inst);
        let before = self.contents_of(&written);
        let mut blocks = Vec::new();
        for block in &inst.blocks {
            let mut params = self.values.rename(&mut self.builder, &block.params);
            if inst.is_loop() {
                params.extend(before.iter().map(|&value| self.builder.var_like(value)));
                self.assign(
                    &written,
                    params[block.params.len()..].iter().map(|&p| p.into()),
                );
            } else {
                self.assign(&written, before.iter().copied());
            }
            self.builder.open();
            let yields = [self.block(block), self.contents_of(&written)].concat();
            blocks.push(self.builder.close(params, yields));
        }
        let mut args: Vec<Value> = self.values.all(&inst.args);
        if inst.is_loop() {
            args.extend(&before);
        }
        let mut results = self.values.rename(&mut self.builder, &inst.results);
        results.extend(before.iter().map(|&value| self.builder.var_like(value)));
        self.builder.at = inst.at;
        self.builder
            .define(inst.op.clone(), &args, &results, blocks);
        self.assign(
            &written,
            results[inst.results.len()..].iter().map(|&r| r.into()),
        );
    }
}
