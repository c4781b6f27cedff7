//! Custom derivatives. The IR applies rules to a function that only reads its inputs and fills fresh outputs.
//!
//! A rule may call its own function, so rules are attached once for each derivative that is still to come.

use std::rc::Rc;

use ladera_hir::{Direction, Item, LocalId};
use ladera_ir::{Derivative, FuncId, Function, Op, Operator, Role, Rules, Value, Var};
use ladera_typeck::Callee;
use rustc_hash::FxHashMap;

use crate::closures::Closure;
use crate::emitter::{Emitter, Regions, Traits};
use crate::instances::{Key, Overlap, Task};
use crate::modes::position_of;
use crate::passing::Call;
use crate::tree::Tree;
use crate::value::{Part, Val};
use crate::views::View;

/// An instance of a forward rule, which must be linear in the parameters that are flagged.
pub struct ForwardRule {
    pub item: Item,
    pub function: FuncId,
    pub tangents: Vec<bool>,
}

/// A packed value, with the shadow of each parameter that has one.
fn shadow_of(val: &Val, shadows: &FxHashMap<usize, Value>) -> Val {
    val.map(|part| {
        match (
            part,
            position_of(part).and_then(|position| shadows.get(&position)),
        ) {
            (Part::View(view), Some(&root)) => Part::View(View {
                root,
                ..view.clone()
            }),
            (_, Some(&value)) => Part::Scalar(value),
            _ => part.clone(),
        }
    })
}

impl Emitter<'_> {
    pub(crate) fn call_ruled(&mut self, call: &Call, room: Option<&Val>) -> Val {
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for (param, arg) in call.params() {
            inputs.push(match param.direction {
                Direction::Out => Val::MISSING,
                _ => self.detach(arg, &|_, view| !view.is_plain() || !view.is_dense),
            });
            let form = if param.direction == Direction::In {
                Tree::nothing()
            } else {
                self.form_of(arg)
            };
            outputs.push(self.allocate(&form));
        }
        let form = self.result_form(call);
        let (result, closure) = (self.allocate(&form), call.closure.clone());
        let all = Tree::record([result.clone(), Tree::record(outputs.clone())]);
        let packed = self.instance(
            Task::Ruled,
            &Call {
                closure,
                args: inputs,
            }
            .to_val(),
            &all,
            Overlap::Never,
        );
        self.emit_call(&packed);
        if call
            .params()
            .any(|(param, _)| param.direction == Direction::Out)
        {
            self.write_outs(call, &form, &outputs);
        }
        for ((param, arg), output) in call.params().zip(&outputs) {
            if param.direction == Direction::InOut {
                self.assign(arg, output);
            }
        }
        room.map_or(result.clone(), |room| self.deliver(room, &result))
    }

    /// A function may leave cells of an `Out` alone, or add to them, and no rule says so. So it runs
    /// once more, on constants, and each cell then gains a zero that has the rule's derivative.
    fn write_outs(&mut self, call: &Call, result: &crate::form::Form, outputs: &[Val]) {
        let constant = |(param, arg): (&ladera_typeck::Param, &Val)| {
            let value = match param.direction {
                Direction::Out => return arg.clone(),
                _ => self.detach(arg, &|_, _| param.direction == Direction::InOut),
            };
            let frozen = self.stop_gradient(&value);
            if param.direction == Direction::In {
                frozen
            } else {
                self.with_cells(&frozen)
            }
        };
        let (args, closure) = (call.params().map(constant).collect(), call.closure.clone());
        let unused = self.room(result, None);
        self.body(&Call { closure, args }, Some(&unused));
        let outs = call
            .params()
            .zip(outputs)
            .filter(|((param, _), _)| param.direction == Direction::Out);
        for (place, output) in
            outs.flat_map(|((_, arg), output)| arg.views().into_iter().zip(output.views()))
        {
            let lengths = self.known_lengths(output);
            if !self.builder.element(output.root).is_float() {
                continue;
            }
            self.for_each_index(&lengths, &mut |this, indices| {
                let [place, output] = [place, output].map(|view| this.under(view, indices));
                let value = this.read(&Part::View(output));
                let frozen = this.math(Operator::StopGradient, &[value]);
                let (nothing, zero) = (
                    this.math(Operator::Sub, &[value, frozen]),
                    this.builder.zero_like(value),
                );
                let is_finite = this.math(Operator::Eq, &[nothing, zero]);
                let nothing = this.select(is_finite, nothing, zero);
                this.write(Op::Accumulate, &place, nothing);
            });
        }
    }

    /// The arguments of the function or of its forward rule, with each written one in its output.
    fn ruled_args(&mut self, closure: &Closure, inputs: &[Val], outputs: &[Val]) -> Vec<Val> {
        let arg = |((param, input), output): ((&ladera_typeck::Param, &Val), &Val)| {
            if param.direction == Direction::InOut {
                self.assign(output, input);
            }
            (if param.direction == Direction::In {
                input
            } else {
                output
            })
            .clone()
        };
        closure
            .signature
            .params
            .iter()
            .zip(inputs)
            .zip(outputs)
            .map(arg)
            .collect()
    }

    /// `outputs` holds the result, and then what each parameter is left as.
    pub(crate) fn ruled_core(&mut self, call: &Call, outputs: &Val) -> Val {
        let (result, closure) = (&outputs.parts()[0], call.closure.clone());
        let args = self.ruled_args(&closure, &call.args, outputs.parts()[1].parts());
        // The rules replace whatever the body's derivative would be.
        let order = std::mem::take(&mut self.order);
        let value = self.body(&Call { closure, args }, Some(result));
        self.order = order;
        self.assign(result, &value);
        outputs.clone()
    }

    pub(crate) fn rules_for(&mut self, key: &Key, core: &Function, traits: &mut Traits) -> Rules {
        let call = Call::from_val(&key.inputs);
        let item = call.closure.item().expect("a `def` has the rules");
        let mut roles = vec![Role::Constant; key.params.types.len()];
        for (val, role) in [
            (&key.inputs.parts()[1], Role::Input),
            (&key.room, Role::Output),
        ] {
            val.leaves()
                .into_iter()
                .filter_map(position_of)
                .for_each(|position| roles[position] = role);
        }
        let (items, at) = (
            self.rules.get(item).expect("the function has rules"),
            self.builder.at,
        );
        self.order -= 1;
        let mut add = |this: &mut Self, (function, own): (Function, Traits)| {
            traits.lacks_forward = traits.lacks_forward.or(own.lacks_forward);
            this.module.add(function)
        };
        let forward = items.forward.map(|item| {
            let (function, tangents) = self.forward_rule(key, &call, item);
            let function = add(self, function);
            self.forward_rules.push(ForwardRule {
                item,
                function,
                tangents,
            });
            function
        });
        let reverse = match (items.reverse, forward) {
            (Some(rule), _) => self.reverse_rule(key, &call, rule, &roles),
            (_, forward) => self.transposed(key, core, forward.expect("there is a rule"), &roles),
        };
        let reverse = add(self, reverse);
        (self.order, self.builder.at) = (self.order + 1, at);
        traits.lacks_forward = traits.lacks_forward.or(forward.is_none().then_some(item));
        Rules {
            forward,
            reverse,
            roles: roles.into(),
        }
    }

    /// The parameters of the core, each of those that `is_wanted` followed by a shadow; and the shadows.
    fn shadow_params(
        &mut self,
        key: &Key,
        is_wanted: impl Fn(usize, &ladera_ir::Type) -> bool,
    ) -> (Vec<Var>, FxHashMap<usize, Value>) {
        let (mut params, mut shadows) = (Vec::new(), FxHashMap::default());
        for (param, ty) in key.params.vars().into_iter().zip(&key.params.types) {
            params.push(param);
            if ty.may_hold_floats() && is_wanted(param.index(), ty) {
                let shadow = *params.push_mut(self.builder.var(ty.clone()));
                shadows.insert(param.index(), shadow.into());
                if self.dense.contains(&param) {
                    self.dense.push(shadow);
                }
            }
        }
        (params, shadows)
    }

    fn rule_closure(&mut self, of: &Closure, rule: Item) -> Rc<Closure> {
        rule.decl(self.db)
            .ident()
            .inspect(|ident| self.point_at(rule, ident.range));
        self.plain(Callee::Function(rule))
            .instantiated(&of.scope.type_args)
    }

    fn forward_rule(
        &mut self,
        key: &Key,
        call: &Call,
        rule: Item,
    ) -> ((Function, Traits), Vec<bool>) {
        let (mut routine, mut tangents) = (key.params.routine(), Vec::new());
        routine.are_params_apart = true;
        let function = self.function(rule.name(self.db).into(), routine, |this| {
            let (params, shadows) = this.shadow_params(key, |_, _| true);
            tangents.extend(
                params
                    .iter()
                    .map(|param| param.index() >= key.params.types.len()),
            );
            let [inputs, outputs] = [&key.inputs.parts()[1], &key.room]
                .map(|val| this.join_dual(val, &shadow_of(val, &shadows)));
            let rule = this.rule_closure(&call.closure, rule);
            let args = this.ruled_args(&call.closure, inputs.parts(), outputs.parts()[1].parts());
            let result = this.call(&rule, args, None);
            this.assign(&outputs.parts()[0], &result);
            (params, Vec::new())
        });
        (function, tangents)
    }

    fn reverse_rule(
        &mut self,
        key: &Key,
        call: &Call,
        rule: Item,
        roles: &[Role],
    ) -> (Function, Traits) {
        let mut routine = key.params.routine();
        routine.are_params_apart = true;
        self.function(rule.name(self.db).into(), routine, |this| {
            let (params, shadows) = this.shadow_params(key, |position, ty| {
                roles[position] == Role::Input && ty.scalar().is_none()
            });
            let survey = this.survey(rule);
            let (mut args, mut sums, mut added) = (Vec::new(), Vec::new(), Vec::new());
            for ((param, input), seed) in call.params().zip(key.room.parts()[1].parts()) {
                if param.direction == Direction::Out {
                    args.push(seed.clone());
                    continue;
                }
                let adjoint = input.map_with(&shadow_of(input, &shadows), |part, shadow| {
                    if part.view().is_some() && this.holds_floats(part) {
                        return shadow.clone();
                    }
                    let form = this.form_of(&Tree::Leaf(part.clone()));
                    let own = this.allocate(&form).leaf().clone();
                    sums.extend(this.holds_floats(part).then(|| own.clone()));
                    own
                });
                args.push(input.clone());
                let own = match param.direction {
                    Direction::In if survey.is_only_added_to(LocalId::param(args.len())) => {
                        args.push(adjoint);
                        continue;
                    }
                    // A rule that assigns must not undo what other uses have added.
                    Direction::In => {
                        let form = this.form_of(&adjoint);
                        this.allocate(&form)
                    }
                    _ => {
                        let copy = this.detach(seed, &|_, _| true);
                        this.with_cells(&copy)
                    }
                };
                args.push(own.clone());
                added.push((adjoint, own));
            }
            args.extend(
                (call.closure.signature.result != ladera_typeck::Ty::Void)
                    .then(|| key.room.parts()[0].clone()),
            );
            let rule = this.rule_closure(&call.closure, rule);
            this.call(&rule, args, None);
            for (sum, term) in added
                .iter()
                .flat_map(|(sum, term)| sum.views().into_iter().zip(term.views()))
            {
                if this.builder.element(sum.root).is_float() {
                    let term = this.loaded_numbers(&term.clone().into());
                    this.write_all(
                        Op::Accumulate,
                        sum,
                        &crate::elementwise::Operand::Ready(term),
                    );
                }
            }
            (params, sums.iter().map(|sum| this.read(sum)).collect())
        })
    }

    /// A forward rule is linear in its tangents, so its derivative by them is the reverse rule.
    fn transposed(
        &mut self,
        key: &Key,
        core: &Function,
        forward: FuncId,
        roles: &[Role],
    ) -> (Function, Traits) {
        self.function(
            format!("{}.transposed", core.name),
            key.params.routine(),
            |this| {
                let (params, shadows) = this.shadow_params(key, |position, ty| {
                    roles[position] == Role::Input && ty.scalar().is_none()
                });
                let (mut args, mut own_roles) = (Vec::new(), Vec::new());
                for (position, param) in key.params.vars().into_iter().map(Value::Var).enumerate() {
                    let ty = this.builder.ty(param);
                    let zero = |this: &mut Self| match ty.scalar() {
                        Some(scalar) => scalar.zero().into(),
                        None => this.builder.alloc_like(param),
                    };
                    let (more_args, more_roles) = match roles[position] {
                        Role::Output if ty.may_hold_floats() => {
                            (vec![zero(this), param], vec![Role::Output; 2])
                        }
                        Role::Output => (vec![param], vec![Role::Output]),
                        _ if ty.may_hold_floats() => {
                            let tangent = [param, zero(this)]
                                .into_iter()
                                .chain(shadows.get(&position).copied());
                            (tangent.collect(), vec![Role::Constant, Role::Input])
                        }
                        _ => (vec![param], vec![Role::Constant]),
                    };
                    args.extend(more_args);
                    own_roles.extend(more_roles);
                }
                let derivative = Derivative::Reverse {
                    roles: own_roles.into(),
                    overlap: false,
                };
                let (_, types) = derivative.signature(&this.module[forward]);
                (
                    params,
                    this.builder
                        .emit(Op::Derive(forward, derivative), &args, types, Vec::new()),
                )
            },
        )
    }
}
