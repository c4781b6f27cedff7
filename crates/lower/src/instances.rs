//! Calls as the IR sees them: one function for each distinct way in which a function is called.

use std::rc::Rc;

use ladera_hir::{Direction, LocalId};
use ladera_ir::{FuncId, Op, Order, Type, Value};
use ladera_typeck::Callee;

use crate::closures::{Closure, Code};
use crate::emitter::{Emitter, Regions, Traits};
use crate::form::Form;
use crate::frame::Frame;
use crate::packing::{Packer, Params};
use crate::passing::{Call, is_own_copy};
use crate::tables::Tables;
use crate::tree::Tree;
use crate::value::{Part, Val};
use crate::views::View;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Task {
    /// Runs a [`Call`] whose arguments have been passed.
    Call,
    /// Passes the arguments too, and is then differentiated. See [`Emitter::primal`].
    Primal,
    /// Runs a function that has custom rules, on fresh outputs.
    Ruled,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub(crate) task: Task,
    pub(crate) params: Params,
    pub(crate) inputs: Val,
    pub(crate) room: Val,
    overlap: Overlap,
    order: u32,
}

/// Whether a parameter that is written overlaps another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Overlap {
    Never,
    OnlyFromHost,
    Possibly,
}

#[derive(Clone)]
pub(crate) struct Instance {
    pub(crate) function: FuncId,
    /// The constants that it takes after its other parameters.
    tables: Rc<[Rc<Closure>]>,
    pub(crate) traits: Traits,
}

/// A function, and a call of it that is yet to be written.
pub(crate) struct Packed {
    pub(crate) instance: Instance,
    pub(crate) args: Vec<Value>,
    /// In these, each number and root is a variable whose index is its position in `args`.
    pub(crate) inputs: Val,
    pub(crate) room: Val,
}

impl Emitter<'_> {
    /// Calls a function. Arrays of the result go into `offered` if they fit, which nothing else may refer to.
    pub(crate) fn call(
        &mut self,
        closure: &Rc<Closure>,
        args: Vec<Val>,
        offered: Option<&Val>,
    ) -> Val {
        let call = self.bind(closure, args);
        let call = self.pass(call);
        if matches!(
            call.closure.code,
            Code::Named(Callee::Class(_) | Callee::Intrinsic(_))
        ) || is_launch(&call)
        {
            return self.expand(&call, None);
        }
        let form = self.result_form(&call);
        if !form.is_sized_data() {
            return self.inlined(|this| this.expand(&call, None));
        }
        let room = self.room(&form, offered);
        self.call_instance(&call, &room)
    }

    pub(crate) fn result_form(&mut self, call: &Call) -> Form {
        match call.closure.derived() {
            Some(derived) => self.derivative_form(derived, call),
            None => self.form(&call.closure.signature.result, &call.closure.scope),
        }
    }

    fn call_instance(&mut self, call: &Call, room: &Val) -> Val {
        let written = call.views(|param| param.direction != Direction::In);
        let are_params_apart = call.closure.derived().is_some() && {
            let read = call.views(|param| param.direction == Direction::In);
            let held = call.closure.held.views();
            read.iter().chain(&held).all(|read| {
                written
                    .iter()
                    .all(|written| !self.may_overlap(read, written))
            })
        };
        let overlap = if self.passes_an_alias(call) {
            Overlap::Possibly
        } else if are_params_apart {
            Overlap::Never
        } else {
            Overlap::OnlyFromHost
        };
        let packed = self.instance(Task::Call, &call.to_val(), room, overlap);
        if packed.instance.traits.updates_params {
            written
                .into_iter()
                .for_each(|view| self.note_update(&view.clone().into()));
        }
        let results = self.emit_call(&packed);
        room.with_scalars(&mut results.into_iter())
    }

    fn passes_an_alias(&self, call: &Call) -> bool {
        let written = call.views(|param| param.direction != Direction::In);
        let read = call.views(|param| param.direction == Direction::In);
        let is_alias = |target: &View, other: &View| {
            other.rank() + target.rank() > 0
                && (target.root == other.root
                    || self.has_aliases && self.may_overlap(target, other))
        };
        !self.is_classic
            && written.iter().enumerate().any(|(position, target)| {
                let mut others = written[..position].iter().chain(&read);
                others.any(|other| is_alias(target, other))
            })
    }

    pub(crate) fn emit_call(&mut self, Packed { instance, args, .. }: &Packed) -> Vec<Value> {
        let function = self.module.share(instance.function);
        let yields = &function.body.yields;
        // A constant stays one, since it may be a size or an exponent.
        if function.body.insts.is_empty()
            && function.rules.is_none()
            && yields.iter().all(|it| it.constant().is_some())
        {
            return yields.clone();
        }
        self.builder.emit(
            Op::Call(instance.function),
            args,
            function.result_types(),
            Vec::new(),
        )
    }

    /// `inputs` starts with a closure. The function fills the arrays of `room`, and returns its numbers.
    pub(crate) fn instance(
        &mut self,
        task: Task,
        inputs: &Val,
        room: &Val,
        overlap: Overlap,
    ) -> Packed {
        let order = self.order;
        let mut packer = Packer::new(self);
        let (inputs, room) = (packer.val(inputs), packer.room(room));
        let (params, mut args) = (packer.params, packer.args);
        let key = Key {
            task,
            params,
            inputs,
            room,
            overlap,
            order,
        };
        let instance = self
            .instances
            .get(&key)
            .cloned()
            .unwrap_or_else(|| self.apart(|this| this.generate(&key)));
        self.traits.lacks_forward = self.traits.lacks_forward.or(instance.traits.lacks_forward);
        args.extend(self.lend_tables(&instance.tables));
        Packed {
            instance,
            args,
            inputs: key.inputs,
            room: key.room,
        }
    }

    fn generate(&mut self, key: &Key) -> Instance {
        let call = Call::from_val(&key.inputs);
        let item = call
            .closure
            .item()
            .inspect(|&item| self.count_instance(item));
        let mut routine = key.params.routine();
        routine.are_params_apart = key.overlap == Overlap::Never;
        routine.has_aliases = key.overlap == Overlap::Possibly;
        // Rules have the parameters of their function.
        routine.tables.may_borrow = key.task != Task::Ruled;
        let mut tables = Tables::default();
        let mut private = key.room.views();
        for (param, arg) in call.params().filter(|_| key.task == Task::Call) {
            private.extend(
                arg.views()
                    .into_iter()
                    .filter(|view| is_own_copy(param, view)),
            );
        }
        routine.private.extend(private.iter().map(|view| view.root));
        // A slice shares its root with what lies around it.
        routine.unique.extend(
            private
                .iter()
                .filter(|view| view.is_plain())
                .filter_map(|view| view.root.var()),
        );
        let (mut function, mut traits) =
            self.function(self.name_of(&call.closure), routine, |this| {
                let result = match key.task {
                    Task::Call => this.expand(&call, Some(&key.room)),
                    Task::Primal => this.primal(call, key.inputs.parts()[2].parts(), &key.room),
                    Task::Ruled => this.ruled_core(&call, &key.room),
                };
                let yields = this.deliver(&key.room, &result).scalars();
                tables = std::mem::take(&mut this.tables);
                ([&key.params.vars()[..], &tables.params].concat(), yields)
            });
        if key.task == Task::Ruled {
            function.rules = Some(self.rules_for(key, &function, &mut traits));
        }
        let instance = Instance {
            function: self.module.add(function),
            tables: tables.borrowed.into(),
            traits,
        };
        if let Some(item) = item.filter(|_| key.task == Task::Ruled) {
            self.note_ruled(item, instance.function);
        }
        self.instances.insert(key.clone(), instance.clone());
        instance
    }

    /// Writes the code of a call into the function in hand.
    pub(crate) fn expand(&mut self, call: &Call, room: Option<&Val>) -> Val {
        match &call.closure.code {
            _ if is_launch(call) => self.launch(call),
            Code::Named(Callee::Function(item))
                if self.order > 0 && self.rules.get(*item).is_some() =>
            {
                self.call_ruled(call, room)
            }
            Code::Named(Callee::Class(_)) => Tree::record(call.args.clone()),
            &Code::Named(Callee::Intrinsic(intrinsic)) => self.intrinsic(intrinsic, &call.args),
            Code::Derived(derived) => self.derivative(derived, call, room),
            _ => self.body(call, room),
        }
    }

    /// Expands a `def` or a `lambda`, whatever rules it has.
    pub(crate) fn body(&mut self, Call { closure, args }: &Call, room: Option<&Val>) -> Val {
        let item = closure.item().expect("the function has a body");
        let mut frame = Frame::new(self, item, closure.scope.clone());
        let body = frame.body;
        let Code::Nested(_, id) = closure.code else {
            return frame.run(closure, (0..).map(LocalId::param), body.top(), args, room);
        };
        let captures = frame.flow.captures(id).iter().copied();
        frame
            .locals
            .extend(captures.zip(closure.held.parts()[0].parts().iter().cloned()));
        frame.run(
            closure,
            body[id].locals.iter().copied(),
            &body[id].body,
            args,
            room,
        )
    }

    fn launch(&mut self, call: &Call) -> Val {
        let (mut args, at) = (call.args.clone(), self.builder.at);
        let work = args.pop().expect("a kernel has work items").scalars()[0];
        let (work, number) = (self.natural(work), self.builder.var(Type::I32));
        self.builder().open();
        self.enter_region(number);
        args.push(Tree::record([Value::from(number).into()]));
        self.call_instance(
            &Call {
                closure: call.closure.clone(),
                args,
            },
            &Tree::nothing(),
        );
        let (order, body): (Order, _) = (
            self.leave_region(),
            self.builder.close(vec![number], Vec::new()),
        );
        self.builder.at = at;
        self.builder.repeat(Op::For(order), &[work], body);
        Tree::nothing()
    }
}

/// Whether it runs the work items of a kernel. Those of a derivative are the derivatives of work items,
/// unless an `InOut` parameter needs a copy or a shadow that all of them share.
fn is_launch(call: &Call) -> bool {
    let derivatives = std::iter::successors(Some(&call.closure), |it| {
        it.derived().map(|_| it.held.closure())
    });
    let mut directions = derivatives
        .filter_map(|it| it.derived())
        .flat_map(|it| &it.derivation.directions);
    call.closure.signature.is_simd
        && matches!(call.args.last(), Some(Tree::Leaf(Part::Scalar(_))))
        && !directions.any(|&direction| direction == Direction::InOut)
}
