//! The backward sweep over a call of a function that has its own reverse rule.

use ladera_ir::{Inst, Op, Role, Rules, Sweep, Value};

use super::backward::Backward;
use super::windows::Window;

impl Backward<'_> {
    pub(super) fn apply(&mut self, call: &Inst, rules: &Rules) {
        if !self.activity.has_derivative(&self.ad.module, call) {
            return;
        }
        let accesses = self.ad.module.effects(rules.reverse).params.clone();
        let (mut args, mut scalars, mut saved, mut copies) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for ((&arg, &role), passed) in call
            .args
            .iter()
            .zip(&*rules.roles)
            .zip(self.passed(&call.args))
        {
            let ty = self.function.ty(arg);
            let has_adjoint = role == Role::Input && ty.may_hold_floats();
            let Some(view) = arg.var().filter(|_| ty.scalar().is_none()) else {
                args.push(self.primal(arg));
                scalars.extend(has_adjoint.then_some(arg));
                continue;
            };
            if role != Role::Output {
                let mut value = self.primal(arg);
                if !passed.is_stable && accesses[args.len()].reads() {
                    value = *copies.push_mut(self.builder.alloc_like(value));
                    saved.push(Window::whole(view));
                }
                args.push(value);
            }
            if role == Role::Output || has_adjoint {
                args.push(self.shadow_or_scratch(arg));
            }
        }
        for (window, copy) in saved.iter().zip(copies).rev() {
            window.restore(&mut self.builder, self.tape.into(), &|_| copy);
        }
        self.saved.insert(call, saved);
        for &result in &call.results {
            if self.function.ty(result).is_float() {
                args.push(self.take_adjoint(result));
            }
        }
        let types = scalars.iter().map(|&scalar| self.function.ty(scalar));
        self.builder.at.sweep = Sweep::Rule;
        let adjoints = self
            .builder
            .emit(Op::Call(rules.reverse), &args, types, Vec::new());
        self.add_adjoints(scalars, adjoints);
    }

    fn shadow_or_scratch(&mut self, view: Value) -> Value {
        self.active_shadow(view).unwrap_or_else(|| {
            let shape = self.primal(view);
            self.builder.alloc_like(shape)
        })
    }
}
