//! What each named value of a differentiated function varies with, and whether it reaches an output.
//! It follows the same flows as the activity analysis, one input at a time.

use std::collections::BTreeSet;
use std::sync::Arc;

use ladera_ir::{Derivative, FuncId, Function, Label, Module, Op, Role, Value, labels_by_value};
use rustc_hash::FxHashSet;

use crate::activity::Flow;

/// One value of a variable. A variable has several, and none once the optimiser has removed it.
pub struct Dependence {
    pub label: Label,
    /// The names of the parameters that the derivative is by.
    pub inputs: Inputs,
    /// `None` for a constant, which is shared by all that equal it.
    pub reaches_output: Option<bool>,
}

type Inputs = BTreeSet<Arc<str>>;

/// What is known of each parameter, and which results reach an output.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Context {
    params: Vec<(Inputs, bool)>,
    results: Vec<bool>,
}

/// Past so many distinct calls, callees are no longer followed.
const MOST_CALLS: usize = 2000;

pub(crate) fn of_derivative(
    module: &Module,
    primal: &Function,
    derivative: &Derivative,
) -> Vec<Dependence> {
    let labels = labels_by_value(&primal.labels);
    let mut written = ladera_ir::Roots::of(primal).accesses(module, &primal.body.insts);
    let param = |(position, &param): (usize, &ladera_ir::Var)| {
        let is_written = std::mem::take(&mut written[param.index()]).writes();
        let (is_input, is_output) = match derivative {
            Derivative::Forward { active } => (active[position], is_written),
            Derivative::Reverse { roles, .. } => (
                roles[position] == Role::Input,
                roles[position] == Role::Output,
            ),
        };
        let label = labels
            .get(&param.into())
            .filter(|_| is_input)
            .map(|labels| labels[0]);
        (
            label
                .map(|label| label.variable().into())
                .into_iter()
                .collect(),
            is_output,
        )
    };
    let context = Context {
        params: primal.body.params.iter().enumerate().map(param).collect(),
        results: vec![true; primal.body.yields.len()],
    };
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending = follow(module, primal, &context, &mut found);
    while let Some(call) = pending.pop().filter(|_| seen.len() < MOST_CALLS) {
        if seen.insert(call.clone()) {
            pending.extend(follow(module, &module[call.0], &call.1, &mut found));
        }
    }
    found
}

/// Adds the function's own values to `found`, and gives its calls.
fn follow(
    module: &Module,
    function: &Function,
    context: &Context,
    found: &mut Vec<Dependence>,
) -> Vec<(FuncId, Context)> {
    let (flow, params) = (Flow::of(module, function), || {
        function.body.params.iter().zip(&context.params)
    });
    let results = function
        .body
        .yields
        .iter()
        .zip(&context.results)
        .filter_map(|(result, &is_useful)| result.var().filter(|_| is_useful));
    let useful = flow.useful(
        results.chain(
            params()
                .filter(|(_, known)| known.1)
                .map(|(&param, _)| param),
        ),
    );
    let names = Inputs::from_iter(
        context
            .params
            .iter()
            .flat_map(|(inputs, _)| inputs)
            .cloned(),
    );
    let varied = Vec::from_iter(names.iter().map(|name| {
        flow.varied(
            params()
                .filter(|(_, (inputs, _))| inputs.contains(name))
                .map(|(&param, _)| param),
        )
    }));
    let known = |value: Value| match flow.node(value) {
        Some(node) => (
            names
                .iter()
                .zip(&varied)
                .filter(|(_, varied)| varied[node])
                .map(|(name, _)| name.clone())
                .collect(),
            useful[node],
        ),
        None => (Inputs::new(), false),
    };
    for (value, label) in function
        .labels
        .iter()
        .filter(|(_, label)| label.order == 0 && !label.is_again)
    {
        let (inputs, is_useful) = known(*value);
        found.push(Dependence {
            label: label.clone(),
            inputs,
            reaches_output: value.var().map(|_| is_useful),
        });
    }
    let mut calls = Vec::new();
    function.body.walk(&mut |inst| {
        if let Op::Call(callee) = inst.op {
            let is_memory = |&arg: &Value| function.ty(arg).scalar().is_none();
            let params = inst
                .args
                .iter()
                .map(|arg| (known(*arg).0, is_memory(arg) && known(*arg).1));
            let results = inst.results.iter().map(|&result| known(result.into()).1);
            calls.push((
                callee,
                Context {
                    params: params.collect(),
                    results: results.collect(),
                },
            ));
        }
    });
    calls
}
