//! Forward and reverse mode on whole values, as instructions of the IR.
//!
//! The function that is differentiated takes all that a closure holds as further parameters. So
//! those are constant to this derivative, and active to the ones around it.

use std::rc::Rc;

use ladera_hir::{Code, Direction, Item, TextRange};
use ladera_ir::{Derivative, Op, Role, Value};
use rustc_hash::FxHashMap;

use crate::closures::Closure;
use crate::emitter::Emitter;
use crate::instances::{Overlap, Packed, Task};
use crate::passing::Call;
use crate::tree::Tree;
use crate::value::{Part, Val};

/// An argument, with its tangent or its adjoint if it has one.
#[derive(Clone)]
pub(crate) struct Shadowed {
    pub(crate) direction: Direction,
    pub(crate) primal: Val,
    pub(crate) shadow: Option<Val>,
}

/// Pairs of a place and the copy that stands in for it during a call.
type StandIns = Vec<(Val, Val)>;

impl Shadowed {
    pub(crate) fn input(primal: &Val, shadow: Option<Val>) -> Shadowed {
        Shadowed {
            direction: Direction::In,
            primal: primal.clone(),
            shadow,
        }
    }
}

impl Emitter<'_> {
    /// The body of a function that is differentiated. A parameter that has a place in `finals` works
    /// on a copy, whose last value goes there if that is not empty.
    pub(crate) fn primal(
        &mut self,
        Call { closure, mut args }: Call,
        finals: &[Val],
        room: &Val,
    ) -> Val {
        let copied = || {
            finals
                .iter()
                .enumerate()
                .filter(|(_, place)| !place.is_missing())
        };
        for (position, _) in copied() {
            let copy = self.detach(&args[position], &|_, _| true);
            args[position] = self.with_cells(&copy);
        }
        let call = self.bind(&closure, args.clone());
        let call = self.pass(call);
        let form = self.result_form(&call);
        let own = form.is_sized_data().then(|| self.room(&form, Some(room)));
        let result = self.expand(&call, own.as_ref());
        let result = self.deliver(room, &result);
        copied().for_each(|(position, place)| self.assign(place, &args[position]));
        result
    }

    fn trace(
        &mut self,
        function: &Rc<Closure>,
        args: &[Shadowed],
        finals: Vec<Val>,
        room: &Val,
        are_apart: bool,
    ) -> Packed {
        let args = Tree::record(args.iter().map(|arg| arg.primal.clone()));
        let inputs = Tree::record([function.clone().into(), args, Tree::record(finals)]);
        let step = u32::from(!self.rules.is_empty());
        self.order += step;
        let overlap = match (are_apart, self.has_aliases) {
            (true, _) => Overlap::Never,
            (_, true) => Overlap::Possibly,
            _ => Overlap::OnlyFromHost,
        };
        let packed = self.instance(Task::Primal, &inputs, room, overlap);
        self.order -= step;
        packed
    }

    /// Whether a function calls one that has only a reverse rule.
    pub(crate) fn lacks_forward_mode(
        &mut self,
        function: &Rc<Closure>,
        args: &[Shadowed],
        room: &Val,
    ) -> bool {
        if self.rules.is_empty() {
            return false;
        }
        self.builder.open();
        let packed = self.trace(function, args, Vec::new(), room, true);
        self.builder.close(Vec::new(), Vec::new());
        packed.instance.traits.lacks_forward.is_some()
    }

    /// The IR needs a shadow to have the type of its primal, and both to be whole buffers.
    fn align(&mut self, arg: &mut Shadowed, is_shadow_written: bool, stand_ins: &mut StandIns) {
        let Some(shadow) = &arg.shadow else { return };
        let primal = arg.primal.map(|part| match part {
            Part::View(view) if !view.is_plain() && self.holds_floats(part) => {
                let copy = self.copy(view);
                stand_ins.extend(
                    (arg.direction != Direction::In)
                        .then(|| (view.clone().into(), copy.clone().into())),
                );
                Part::View(copy)
            }
            _ => part.clone(),
        });
        arg.shadow = Some(primal.map_with(shadow, |part, own| match (part, own) {
            (Part::View(view), Part::View(shadow)) if self.holds_floats(part) => {
                if shadow.is_plain() && self.buffer_type(shadow) == self.buffer_type(view) {
                    for axis in 0..view.rank() {
                        view.stated_length(axis)
                            .inspect(|&length| self.require_length(shadow, axis, length));
                    }
                    return own.clone();
                }
                let twin = self.new_twin(view);
                self.assign_leaf(&twin, own);
                stand_ins.extend(
                    is_shadow_written.then(|| (shadow.clone().into(), twin.clone().into())),
                );
                Part::View(twin)
            }
            _ => own.clone(),
        }));
        arg.primal = primal;
    }

    /// For the position of each float among the IR's arguments, its part of `shadow`.
    fn find_shadows(
        &self,
        packed: &Packed,
        params: &Val,
        shadow: &Val,
        found: &mut FxHashMap<usize, Part>,
    ) {
        for (position, part) in params
            .pairs(shadow)
            .filter_map(|(param, part)| Some((position_of(param)?, part)))
        {
            if self.builder.ty(packed.args[position]).may_hold_floats() {
                found.insert(position, part.clone());
            }
        }
    }

    fn shadows(&self, packed: &Packed, args: &[Shadowed]) -> FxHashMap<usize, Part> {
        let mut found = FxHashMap::default();
        for (params, arg) in packed.inputs.parts()[1].parts().iter().zip(args) {
            arg.shadow
                .as_ref()
                .inspect(|shadow| self.find_shadows(packed, params, shadow, &mut found));
        }
        found
    }

    fn shadow_value(&mut self, shadow: &Part) -> Value {
        match shadow {
            Part::View(view) => self.buffer(view),
            _ => self.read(shadow),
        }
    }

    fn derive(
        &mut self,
        packed: &Packed,
        derivative: Derivative,
        args: &[Value],
        stand_ins: StandIns,
    ) -> std::vec::IntoIter<Value> {
        let function = packed.instance.function;
        let (_, types) = derivative.signature(&self.module[function]);
        let results = self
            .builder
            .emit(Op::Derive(function, derivative), args, types, Vec::new());
        stand_ins
            .iter()
            .for_each(|(place, copy)| self.assign(place, copy));
        self.traits.updates_params |= packed.instance.traits.updates_params;
        results.into_iter()
    }

    /// Gives the result and its tangent, in those rooms. An error lands on `site`.
    pub(crate) fn forward(
        &mut self,
        function: &Rc<Closure>,
        mut args: Vec<Shadowed>,
        rooms: [Val; 2],
        site: Option<(Item, TextRange)>,
    ) -> [Val; 2] {
        let mut stand_ins = Vec::new();
        for arg in &mut args {
            if arg.direction != Direction::In && arg.shadow.is_none() {
                let form = self.form_of(&arg.primal);
                arg.shadow = Some(self.allocate(&form));
            }
            self.align(arg, arg.direction != Direction::In, &mut stand_ins);
        }
        let mut result = Shadowed {
            direction: Direction::Out,
            primal: rooms[0].clone(),
            shadow: Some(rooms[1].clone()),
        };
        self.align(&mut result, true, &mut stand_ins);
        let packed = self.trace(
            function,
            &args,
            Vec::new(),
            &result.primal,
            self.are_params_apart,
        );
        if let Some(culprit) = packed.instance.traits.lacks_forward {
            self.blamed = site.or(self.blamed);
            let name = culprit.name(self.db);
            let message =
                format!("forward mode cannot pass through `{name}`, which has only a reverse rule");
            self.refuse(
                Code::NotDifferentiable,
                message,
                &format!("give it a `@custom_fwd({name})` rule too, or use reverse mode"),
            );
        }
        let mut shadows = self.shadows(&packed, &args);
        result
            .shadow
            .inspect(|shadow| self.find_shadows(&packed, &packed.room, shadow, &mut shadows));
        let active = (0..packed.args.len())
            .map(|position| shadows.contains_key(&position))
            .collect();
        let mut given = Vec::new();
        for (position, &arg) in packed.args.iter().enumerate() {
            given.push(arg);
            given.extend(
                shadows
                    .get(&position)
                    .map(|shadow| self.shadow_value(shadow)),
            );
        }
        let mut results = self.derive(&packed, Derivative::Forward { active }, &given, stand_ins);
        let pair = |zero: &Value| {
            let mut next = || results.next().expect("there is a result for each number");
            let value = next();
            (
                value,
                if self.builder.element(*zero).is_float() {
                    next()
                } else {
                    *zero
                },
            )
        };
        let (values, tangents): (Vec<_>, Vec<_>) = rooms[0].scalars().iter().map(pair).unzip();
        [
            rooms[0].with_scalars(&mut values.into_iter()),
            rooms[1].with_scalars(&mut tangents.into_iter()),
        ]
    }

    /// Adds to the shadow of each `In` argument, and replaces that of an `InOut`. An `Out` argument is
    /// its own adjoint, and `seed` is that of the result. Gives the numbers of the result.
    pub(crate) fn reverse(
        &mut self,
        function: &Rc<Closure>,
        mut args: Vec<Shadowed>,
        seed: &Val,
        overlap: bool,
    ) -> Vec<Value> {
        let (mut finals, mut stand_ins, mut replaced) = (Vec::new(), Vec::new(), Vec::new());
        for arg in &mut args {
            finals.push(match (arg.direction, &mut arg.shadow) {
                (Direction::InOut, Some(shadow)) => {
                    let form = self.form_of(shadow);
                    let adjoint = self.allocate(&form);
                    let place = std::mem::replace(shadow, adjoint.clone());
                    replaced.push((place.clone(), adjoint));
                    place
                }
                (Direction::InOut, None) => Tree::nothing(),
                _ => Val::MISSING,
            });
            match arg.direction {
                Direction::Out => arg.primal = self.with_cells(&arg.primal),
                _ => arg.direction = Direction::In,
            }
            self.align(arg, true, &mut stand_ins);
        }
        let packed = self.trace(function, &args, finals, seed, true);
        let (shadows, mut roles) = (
            self.shadows(&packed, &args),
            vec![Role::Constant; packed.args.len()],
        );
        shadows
            .keys()
            .for_each(|&position| roles[position] = Role::Input);
        let [_, params, finals] = packed.inputs.parts() else {
            unreachable!("the inputs have three parts")
        };
        let outs = params
            .parts()
            .iter()
            .zip(&args)
            .filter(|(_, arg)| arg.direction == Direction::Out);
        for output in outs.map(|(params, _)| params).chain([finals, &packed.room]) {
            output
                .leaves()
                .into_iter()
                .filter_map(position_of)
                .for_each(|position| roles[position] = Role::Output);
        }

        let (mut given, mut sums) = (Vec::new(), Vec::new());
        for (position, &arg) in packed.args.iter().enumerate() {
            given.push(arg);
            match shadows.get(&position) {
                Some(sum) if self.builder.ty(arg).scalar().is_some() => sums.extend(sum.view()),
                shadow => given.extend(shadow.map(|shadow| self.shadow_value(shadow))),
            }
        }
        let seeds = seed.scalars();
        given.extend(
            seeds
                .iter()
                .filter(|&&seed| self.builder.ty(seed).is_float()),
        );
        let mut results = self.derive(
            &packed,
            Derivative::Reverse {
                roles: roles.into(),
                overlap,
            },
            &given,
            stand_ins,
        );
        let values = results.by_ref().take(seeds.len()).collect();
        sums.into_iter()
            .zip(results)
            .for_each(|(sum, adjoint)| self.write(Op::Accumulate, sum, adjoint));
        for (place, adjoint) in replaced
            .iter()
            .flat_map(|(place, adjoint)| place.pairs(adjoint))
        {
            place
                .view()
                .filter(|_| self.holds_floats(place))
                .inspect(|place| self.assign_leaf(place, adjoint));
        }
        values
    }
}

/// Which parameter a packed number or view is.
pub(crate) fn position_of(part: &Part) -> Option<usize> {
    match part {
        Part::Scalar(value) => value.var(),
        _ => part.view()?.root.var(),
    }
    .map(ladera_ir::Var::index)
}
