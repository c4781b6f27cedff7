//! Which values carry a derivative: those that vary with an active input and affect an active
//! output. All of a root's memory counts as one value.

use ladera_ir::{Function, Inst, Module, Op, Roots, Type, Value, Var};

/// Which parameters and results of a function are active.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Mask {
    pub(crate) params: Vec<bool>,
    pub(crate) results: Vec<bool>,
}

impl Mask {
    pub(crate) fn floats(function: &Function) -> Mask {
        let floats = |types: Vec<Type>| types.iter().map(Type::may_hold_floats).collect();
        Mask {
            params: floats(function.param_types()),
            results: floats(function.result_types()),
        }
    }
}

pub(crate) struct Activity {
    pub(crate) roots: Roots,
    active: Vec<bool>,
}

impl Activity {
    pub(crate) fn of(module: &Module, function: &Function, mask: &Mask) -> Activity {
        let flow = Flow::of(module, function);
        let params = || {
            function
                .body
                .params
                .iter()
                .copied()
                .zip(mask.params.iter().copied())
        };
        let memory = || params().filter(|&(param, _)| function.ty(param).scalar().is_none());
        let results = function.body.yields.iter().zip(&mask.results);
        let results = results.filter_map(|(result, &active)| result.var().filter(|_| active));
        let written = memory().filter_map(|(param, active)| active.then_some(param));
        let useful = flow.useful(results.chain(written));
        let varied = flow.varied(params().filter_map(|(param, active)| active.then_some(param)));
        let mut active: Vec<bool> = varied.iter().zip(useful).map(|(&v, u)| v && u).collect();
        for (param, has_shadow) in memory() {
            active[param.index()] = has_shadow;
        }
        Activity {
            roots: flow.roots,
            active,
        }
    }

    pub(crate) fn is_active(&self, value: impl Into<Value>) -> bool {
        value
            .into()
            .var()
            .is_some_and(|var| self.active[self.roots.root(var).index()])
    }

    /// How to differentiate a call; `None` if it can stay as it is.
    pub(crate) fn of_call(&self, module: &Module, call: &Inst) -> Option<Mask> {
        let mask = Mask {
            params: call.args.iter().map(|&arg| self.is_active(arg)).collect(),
            results: call
                .results
                .iter()
                .map(|&result| self.is_active(result))
                .collect(),
        };
        self.has_derivative(module, call).then_some(mask)
    }

    /// Whether `outer`, or anything inside it, gives an active value.
    pub(crate) fn has_derivative(&self, module: &Module, outer: &Inst) -> bool {
        let mut found = outer.results.iter().any(|&result| self.is_active(result));
        outer.walk(&mut |inst| {
            let mut accesses = module.accesses(inst);
            found |= module.seeds(inst)
                || accesses.any(|(view, access)| access.writes() && self.is_active(view));
        });
        found
    }
}

/// Whether an optimised function's results, and what it writes, depend on its floats only through ints and comparisons.
pub fn is_flat(module: &Module, function: &Function) -> bool {
    let activity = Activity::of(module, function, &Mask::floats(function));
    let mut is_flat = !function
        .body
        .yields
        .iter()
        .any(|&result| activity.is_active(result));
    function.body.walk(&mut |inst| match inst.op {
        Op::Store | Op::Accumulate => is_flat &= !activity.is_active(inst.args[1]),
        Op::Call(_) => is_flat &= !activity.has_derivative(module, inst),
        _ => {}
    });
    is_flat
}

/// Where floats go. Nodes are the variables, and then one for each call.
pub(crate) struct Flow<'f> {
    function: &'f Function,
    roots: Roots,
    nodes: usize,
    edges: Vec<(usize, usize)>,
    outputs: Vec<usize>,
}

impl<'f> Flow<'f> {
    pub(crate) fn of(module: &Module, function: &'f Function) -> Self {
        let mut flow = Flow {
            function,
            roots: Roots::of(function),
            nodes: function.vars.len(),
            edges: Vec::new(),
            outputs: Vec::new(),
        };
        function.body.walk(&mut |inst| flow.add(module, inst));
        flow
    }

    /// For each node, whether it varies with one of `inputs`.
    pub(crate) fn varied(&self, inputs: impl Iterator<Item = Var>) -> Vec<bool> {
        reachable(
            self.nodes,
            self.edges.iter().copied(),
            inputs.map(Var::index).collect(),
        )
    }

    /// For each node, whether it affects one of `outputs`, or a seeded value.
    pub(crate) fn useful(&self, outputs: impl Iterator<Item = Var>) -> Vec<bool> {
        let outputs = outputs.map(Var::index).chain(self.outputs.iter().copied());
        reachable(
            self.nodes,
            self.edges.iter().map(|&(from, to)| (to, from)),
            outputs.collect(),
        )
    }

    pub(crate) fn node(&self, value: impl Into<Value>) -> Option<usize> {
        let var = value.into().var()?;
        let is_float = self.function.vars[var.index()].may_hold_floats();
        is_float.then(|| self.roots.root(var).index())
    }

    fn edge(&mut self, from: impl Into<Value>, to: impl Into<Value>) {
        self.edges.extend(self.node(from).zip(self.node(to)));
    }

    fn add(&mut self, module: &Module, inst: &Inst) {
        match inst.op {
            Op::Math(operator) if !operator.has_derivative() => {}
            Op::Math(_) | Op::Load | Op::Pop => {
                for &result in &inst.results {
                    inst.args.iter().for_each(|&arg| self.edge(arg, result));
                }
            }
            Op::Store | Op::Accumulate | Op::Push => {
                inst.args[1..]
                    .iter()
                    .for_each(|&arg| self.edge(arg, inst.args[0]));
            }
            Op::Seed => self.outputs.extend(self.node(inst.args[0])),
            Op::If | Op::Checkpoint => {
                for arm in &inst.blocks {
                    arm.yields
                        .iter()
                        .zip(&inst.results)
                        .for_each(|(&y, &r)| self.edge(y, r));
                }
            }
            Op::While | Op::For(_) => {
                for carried in inst.carried() {
                    self.edge(carried.first, carried.param);
                    self.edge(carried.next, carried.param);
                    self.edge(carried.param, carried.result);
                }
            }
            Op::Call(_) => self.add_call(module, inst),
            Op::Alloc
            | Op::Index
            | Op::Lookup
            | Op::Length(_)
            | Op::Check
            | Op::Assert(_)
            | Op::Print(_) => {}
            Op::Choose | Op::Copy | Op::Derive(..) => {
                unreachable!("only optimised code is differentiated")
            }
        }
    }

    /// All that a call reads is taken to reach all that it writes.
    fn add_call(&mut self, module: &Module, call: &Inst) {
        let hub = self.nodes;
        self.nodes += 1;
        let is_scalar = |arg: &Value| self.function.ty(*arg).scalar().is_some();
        let mut inputs: Vec<Value> = call.args.iter().copied().filter(is_scalar).collect();
        let mut outputs = call.results.to_vec();
        for (view, access) in module.accesses(call) {
            inputs.extend(access.reads().then_some(Value::Var(view)));
            outputs.extend(access.writes().then_some(view));
        }
        for input in inputs {
            self.edges
                .extend(self.node(input).map(|input| (input, hub)));
        }
        for output in outputs {
            self.edges
                .extend(self.node(output).map(|output| (hub, output)));
        }
        self.outputs.extend(module.seeds(call).then_some(hub));
    }
}

fn reachable(
    nodes: usize,
    edges: impl Iterator<Item = (usize, usize)>,
    mut pending: Vec<usize>,
) -> Vec<bool> {
    let mut successors = vec![Vec::new(); nodes];
    for (from, to) in edges {
        successors[from].push(to);
    }
    let mut reached = vec![false; nodes];
    while let Some(node) = pending.pop() {
        reached[node] = true;
        pending.append(&mut successors[node]);
    }
    reached
}
