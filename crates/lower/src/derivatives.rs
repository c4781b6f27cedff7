//! The forms of derivative, in terms of the two modes.

use std::rc::Rc;

use ladera_hir::{Direction, Mode};
use ladera_ir::{Op, Value};
use ladera_typeck::{Derivation, Form as Kind};

use crate::closures::{Closure, Derived};
use crate::emitter::{Emitter, Regions};
use crate::form::Form;
use crate::modes::Shadowed;
use crate::passing::Call;
use crate::tree::Tree;
use crate::value::{Part, Val};

/// The values and the tangents in a `Diff` of that form. An int stands in both.
pub(crate) fn split_dual(form: &Form, dual: &Val) -> [Val; 2] {
    [0, 1].map(|half| {
        form.graft_with(dual, &mut |shape, part| match shape.is_float() {
            true => part.parts()[half].clone(),
            false => part.clone(),
        })
    })
}

impl Emitter<'_> {
    pub(crate) fn join_dual(&self, value: &Val, tangent: &Val) -> Val {
        value.graft_with(
            tangent,
            &mut |part, tangent| match self.holds_floats(part) {
                true => Tree::record([Tree::Leaf(part.clone()), tangent.clone()]),
                false => Tree::Leaf(part.clone()),
            },
        )
    }

    /// The arguments of the function that `call` is a derivative of, and a result's adjoint if it has one.
    fn shadowed(
        &mut self,
        Derived { derivation, of, .. }: &Derived,
        call: &Call,
    ) -> (Vec<Shadowed>, Val) {
        let (mut given, mut args) = (call.args.iter().cloned(), Vec::new());
        let mut next = || {
            given
                .next()
                .expect("there is an argument for each parameter")
        };
        for (param, is_wrt) in of.params.iter().zip(derivation.is_wrt()) {
            let (direction, mut primal, mut shadow) = (param.direction, next(), None);
            match derivation.form {
                Kind::Plain(Mode::Forward) if is_wrt || direction == Direction::Out => {
                    let [value, tangent] =
                        split_dual(&self.form(&param.ty, &call.closure.scope), &primal);
                    (primal, shadow) = (value, Some(tangent));
                }
                Kind::Plain(Mode::Reverse) if is_wrt => shadow = Some(next()),
                _ => {}
            }
            args.push(Shadowed {
                direction,
                primal,
                shadow,
            });
        }
        let has_seed =
            derivation.form == Kind::Plain(Mode::Reverse) && of.result != ladera_typeck::Ty::Void;
        let seed = if has_seed { next() } else { Tree::nothing() };
        args.extend(given.map(|work| Shadowed::input(&work, None)));
        (args, seed)
    }

    /// The form of the result of the function that `call` is a derivative of.
    fn primal_form(&mut self, derived: &Derived, call: &Call) -> Form {
        let stated = self.form(&derived.of.result, &call.closure.scope);
        if stated.is_sized_data() {
            return stated;
        }
        let args = self
            .shadowed(derived, call)
            .0
            .into_iter()
            .map(|arg| arg.primal);
        let inner = self.bind(call.closure.held.closure(), args.collect());
        let own = self.result_form(&inner);
        stated.map_with(&own, |stated, own| crate::form::Shape {
            lengths: own.lengths.clone(),
            ..stated.clone()
        })
    }

    pub(crate) fn derivative_form(&mut self, derived: &Derived, call: &Call) -> Form {
        let derivation = &derived.derivation;
        let result = match derivation.form {
            Kind::Plain(Mode::Reverse) => return Tree::nothing(),
            Kind::Plain(Mode::Forward) => return self.primal_form(derived, call).dual(),
            _ => self.primal_form(derived, call),
        };
        let mut parts = Vec::from_iter(
            derivation
                .wrt
                .iter()
                .map(|&position| self.form_of(&call.args[position])),
        );
        let by = if derivation.is_tuple {
            Tree::record(parts)
        } else {
            parts.remove(0)
        };
        match derivation.form {
            Kind::ValueAndGradient => Tree::record([result, by]),
            Kind::Jacobian => {
                let outer = result.leaf();
                by.map(|shape| crate::form::Shape {
                    element: outer.element.clone(),
                    ..shape.clone()
                })
                .inside(&outer.lengths)
            }
            Kind::Hessian => {
                by.graft(&mut |shape| Tree::Leaf(shape.clone()).inside(&shape.lengths))
            }
            _ => by,
        }
    }

    pub(crate) fn derivative(&mut self, derived: &Derived, call: &Call, room: Option<&Val>) -> Val {
        derived
            .site
            .inspect(|&(item, range)| self.point_at(item, range));
        let room = room.cloned().unwrap_or_else(|| {
            let form = self.derivative_form(derived, call);
            self.room(&form, None)
        });
        let (function, (args, seed)) = (call.closure.held.closure(), self.shadowed(derived, call));
        let derivation = &derived.derivation;
        match derivation.form {
            Kind::Plain(Mode::Forward) => {
                let rooms = split_dual(&self.primal_form(derived, call), &room);
                let [value, tangent] = self.forward(function, args, rooms, derived.site);
                self.join_dual(&value, &tangent)
            }
            Kind::Plain(Mode::Reverse) => {
                self.reverse(function, args, &seed, !self.are_params_apart);
                room
            }
            Kind::Gradient | Kind::ValueAndGradient => self.gradient(derived, call, args, &room),
            Kind::Jacobian => {
                let result = self.primal_form(derived, call);
                self.jacobian(derived, function, args, &result, &room)
            }
            Kind::Hessian => {
                let first = Derivation {
                    form: Kind::Gradient,
                    is_tuple: false,
                    ..derivation.clone()
                };
                let mut gradient = self.derived(function, &derived.of, first, Default::default());
                Rc::make_mut(&mut gradient).scope = call.closure.scope.clone();
                let result = self.form_of(&call.args[derivation.wrt[0]]);
                self.jacobian(derived, &gradient, args, &result, &room)
            }
        }
    }

    fn gradient(
        &mut self,
        derived: &Derived,
        call: &Call,
        mut args: Vec<Shadowed>,
        room: &Val,
    ) -> Val {
        let (derivation, has_value) = (
            &derived.derivation,
            derived.derivation.form == Kind::ValueAndGradient,
        );
        let gradient = self.with_cells(if has_value { &room.parts()[1] } else { room });
        self.label_own(&gradient, "gradient");
        self.clear(&gradient);
        let parts = if derivation.is_tuple {
            gradient.parts()
        } else {
            std::slice::from_ref(&gradient)
        };
        for (&position, part) in derivation.wrt.iter().zip(parts) {
            args[position].shadow = Some(part.clone());
        }
        let one = Value::from(
            call.closure
                .scope
                .element(&derived.of.result, self.float)
                .of(1.0),
        );
        let value = self.reverse(call.closure.held.closure(), args, &one.into(), false)[0];
        if has_value {
            Tree::record([value.into(), gradient])
        } else {
            gradient
        }
    }

    /// One sweep for each element of the parameter, or in reverse for each of the result if that is much smaller.
    fn jacobian(
        &mut self,
        derived: &Derived,
        function: &Rc<Closure>,
        args: Vec<Shadowed>,
        result: &Form,
        room: &Val,
    ) -> Val {
        let (wrt, matrix) = (derived.derivation.wrt[0], self.with_cells(room));
        let target = matrix
            .first_leaf()
            .and_then(Part::view)
            .expect("a Jacobian is an array");
        let (by, outputs) = (self.form_of(&args[wrt].primal), self.room(result, None));
        let cells = |val: &Val| val.leaf().view().map_or(Some(1), |view| view.cells());
        let is_wide = match (cells(&outputs), cells(&args[wrt].primal)) {
            (Some(rows), Some(columns)) => rows.saturating_mul(3) < columns,
            (rows, _) => rows.is_some_and(|rows| rows <= 4),
        };
        let is_reverse = is_wide || self.lacks_forward_mode(function, &args, &outputs);
        let unit = self.allocate(if is_reverse { result } else { &by });
        let lengths = self.known_lengths(unit.view());
        self.for_each_index(&lengths, &mut |this, indices| {
            let (mut args, cell) = (args.clone(), this.under(unit.view(), indices));
            this.write(Op::Store, &cell, 1.into());
            let seed = this.loaded_numbers(&unit);
            if is_reverse {
                let row = this.allocate(&by);
                args[wrt].shadow = Some(row.clone());
                this.reverse(function, args, &seed, false);
                let place = this.under(target, indices);
                this.assign_leaf(&place, row.leaf());
            } else {
                args[wrt].shadow = Some(seed);
                let rooms = [outputs.clone(), this.room(result, None)];
                let [_, column] = this.forward(function, args, rooms, derived.site);
                let place = indices.iter().fold(target.clone(), |view, &index| {
                    this.at(&view, outputs.leaf().rank(), index)
                });
                this.assign_leaf(&place, column.leaf());
            }
            this.write(Op::Store, &cell, 0.into());
        });
        matrix
    }
}
