//! Forward and reverse differentiation, from IR to IR.
//!
//! Every function of the IR has both derivatives, and so does each derivative. Active memory has
//! a shadow of the same shape that holds its tangents or adjoints. Shadows overlap exactly where
//! their originals do, so aliasing needs no case of its own.

mod activity;
mod forward;
mod reverse;

use ladera_ir::{Derivative, FuncId, Module, Op, opt};
use rustc_hash::FxHashMap;

use activity::Mask;

/// An optimised module with all that `entries` need, in which each call of a derivative is a plain
/// call; and where the entries are in it.
pub fn resolve(source: &Module, entries: &[FuncId]) -> (Module, Vec<FuncId>) {
    let mut differentiator = Differentiator {
        module: Module::new(source.files.clone()),
        ..Differentiator::default()
    };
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
        resolved.insert(id, opt::add_optimized(&mut differentiator.module, function));
    }
    let entries = entries.iter().map(|entry| resolved[entry]).collect();
    (differentiator.module, entries)
}

/// The module so far, and the variants of callees that it already has.
#[derive(Default)]
struct Differentiator {
    module: Module,
    masks: FxHashMap<FuncId, Vec<Mask>>,
    tangents: FxHashMap<(FuncId, Mask), FuncId>,
    sweeps: FxHashMap<reverse::SweepKey, reverse::Sweeps>,
    redirected: FxHashMap<reverse::RedirectKey, FuncId>,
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
        let primal = self.module.share(of);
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
