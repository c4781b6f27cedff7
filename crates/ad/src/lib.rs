//! Forward and reverse differentiation, from IR to IR.
//!
//! Every function of the IR has both derivatives, and so does each derivative. Active memory has
//! a shadow of the same shape that holds its tangents or adjoints. Shadows overlap exactly where
//! their originals do, so aliasing needs no case of its own.

mod activity;
mod dependence;
mod forward;
mod linearity;
mod omit;
mod reverse;

use ladera_ir::{
    Block, Builder, Derivative, FuncId, Function, Module, Op, Position, Rules, Type, Value, opt,
};
use rustc_hash::FxHashMap;

use activity::Mask;
pub use activity::is_flat;
pub use dependence::Dependence;
pub use linearity::nonlinearity;

/// An optimised module with all that `entries` need, in which each call of a derivative is a plain
/// call; and where the entries are in it.
pub fn resolve(source: &Module, entries: &[FuncId]) -> (Module, Vec<FuncId>) {
    let resolved = resolve_with_dependences(source, entries);
    (resolved.module, resolved.entries)
}

pub struct Resolved {
    pub module: Module,
    pub entries: Vec<FuncId>,
    /// For the values that have labels.
    pub dependences: Vec<Dependence>,
    pub has_reverse: bool,
}

/// As [`resolve`], with what the derivatives found out.
pub fn resolve_with_dependences(source: &Module, entries: &[FuncId]) -> Resolved {
    let mut differentiator = Differentiator {
        module: Module::new(source.files.clone()),
        ..Differentiator::default()
    };
    differentiator.module.keeps_faults = source.keeps_faults;
    let mut resolved: FxHashMap<FuncId, FuncId> = FxHashMap::default();
    for id in source.reachable(entries) {
        let mut function = source[id].clone();
        function.body.edit_blocks(&mut |block| {
            for inst in &mut block.insts {
                inst.op = Op::Call(match &inst.op {
                    Op::Call(callee) => resolved[callee],
                    Op::Derive(of, derivative) => differentiator.derive(resolved[of], derivative),
                    _ => continue,
                });
            }
        });
        function.rules = function.rules.map(|rules| Rules {
            forward: rules.forward.map(|rule| resolved[&rule]),
            reverse: resolved[&rules.reverse],
            ..rules
        });
        resolved.insert(id, opt::add_optimized(&mut differentiator.module, function));
    }
    let (mut module, mut plain) = (differentiator.module, FxHashMap::default());
    let entries = entries
        .iter()
        .map(|entry| without_guides(&mut module, &mut plain, resolved[entry]))
        .collect();
    Resolved {
        module,
        entries,
        dependences: differentiator.dependences,
        has_reverse: differentiator.has_reverse,
    }
}

/// Once all derivatives are taken, rules and checkpoints only stand in the optimiser's way.
fn without_guides(module: &mut Module, done: &mut FxHashMap<FuncId, FuncId>, id: FuncId) -> FuncId {
    if !module.effects(id).guides_derivatives {
        return id;
    }
    if let Some(&plain) = done.get(&id) {
        return plain;
    }
    let mut function = Function {
        rules: None,
        ..module[id].clone()
    };
    function.body.edit_blocks(&mut |block| {
        for inst in &mut block.insts {
            if let Op::Call(callee) = &mut inst.op {
                *callee = without_guides(module, done, *callee);
            } else if inst.op == Op::Checkpoint {
                // The simplifier keeps just the arm that is taken.
                let other = Block {
                    yields: inst
                        .results
                        .iter()
                        .map(|r| zero_of(&function.vars[r.index()]))
                        .collect(),
                    ..Block::default()
                };
                (inst.op, inst.args) = (Op::If, [true.into()][..].into());
                inst.blocks.push(other);
            }
        }
    });
    let plain = opt::add_optimized(module, function);
    done.insert(id, plain);
    plain
}

fn zero_of(ty: &Type) -> Value {
    ty.element().expect("a scalar has a type").zero().into()
}

/// A function that only calls `callee`, because rules apply at calls.
fn caller_of(module: &Module, callee: FuncId) -> Function {
    let function = &module[callee];
    let (mut builder, params) = (Builder::extending(function), function.body.params.clone());
    builder.at = Position::CALLER;
    let args: Vec<Value> = params.iter().copied().map(Value::Var).collect();
    let results = builder.emit(Op::Call(callee), &args, function.result_types(), Vec::new());
    Function {
        unique: function.unique.clone(),
        dense: function.dense.clone(),
        ..builder.finish(function.name.clone(), params, results)
    }
}

/// The module so far, and the variants of callees that it already has.
#[derive(Default)]
struct Differentiator {
    module: Module,
    dependences: Vec<Dependence>,
    has_reverse: bool,
    masks: FxHashMap<FuncId, Vec<Mask>>,
    tangents: FxHashMap<(FuncId, Mask), FuncId>,
    sweeps: FxHashMap<reverse::SweepKey, reverse::Sweeps>,
    redirected: FxHashMap<reverse::RedirectKey, FuncId>,
    omitted: FxHashMap<(FuncId, omit::Omitted), FuncId>,
}

impl Differentiator {
    /// The mask to differentiate a call by, the same each time. Past a few variants of one callee
    /// all its float scalars count as active, or a tree of calls could ask for every subset.
    fn variant(&mut self, callee: FuncId, mut mask: Mask) -> Mask {
        const MOST_VARIANTS: usize = 4;
        let known = self.masks.entry(callee).or_default();
        if known.contains(&mask) {
            return mask;
        }
        if known.len() < MOST_VARIANTS {
            known.push(mask.clone());
            return mask;
        }
        let function = &self.module[callee];
        for (active, ty) in mask.params.iter_mut().zip(function.param_types()) {
            *active |= ty.is_float();
        }
        Mask {
            params: mask.params,
            ..Mask::floats(function)
        }
    }

    /// The result is optimised in its caller, which inlines it.
    fn derive(&mut self, of: FuncId, derivative: &Derivative) -> FuncId {
        let primal = match self.module[of].rules {
            Some(_) => caller_of(&self.module, of).into(),
            None => self.module.share(of),
        };
        if !primal.labels.is_empty() {
            self.dependences
                .extend(dependence::of_derivative(&self.module, &primal, derivative));
        }
        self.has_reverse |= matches!(derivative, Derivative::Reverse { .. });
        let mut function = match derivative {
            Derivative::Forward { active } => {
                let mask = Mask {
                    params: active.to_vec(),
                    ..Mask::floats(&primal)
                };
                forward::differentiate(self, &primal, &mask)
            }
            Derivative::Reverse { roles, overlap } => {
                reverse::differentiate(self, &primal, roles, *overlap)
            }
        };
        function.called_once = true;
        debug_assert_eq!(ladera_ir::verify(&self.module, &function), Ok(()));
        self.module.add(function)
    }
}
