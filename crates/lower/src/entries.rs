//! The functions that the host calls.

use std::rc::Rc;

use ladera_hir::{Item, Kind, Mode};
use ladera_ir::host::{self, HostType};
use ladera_ir::{FuncId, Function, Op, Operator, Scalar, Type, Value, Var};
use ladera_typeck::{Atom, Form as Derivative, Signature, Size, Ty};

use crate::closures::Closure;
use crate::emitter::{Emitter, Routine};
use crate::form::{Element, Form, Length, Scope, TypeArg};
use crate::host_types::HostTypes;
use crate::passing::is_own_copy;
use crate::subjects::Operand;
use crate::value::{Part, Val};
use crate::views::View;

/// The types that stand for a function's type parameters: sizes stay open, and the others are plain.
fn default_types(signature: &Signature) -> Vec<Ty> {
    let default = |generic: &std::sync::Arc<ladera_typeck::Generic>| match generic.kind {
        Kind::Size => Ty::Size(Atom::Param(generic.clone()).into()),
        Kind::Shape => Ty::array(Ty::Void, Size::Fixed(2)),
        _ => Ty::Float,
    };
    signature.generics.iter().map(default).collect()
}

impl Emitter<'_> {
    /// See [`host::Signature`] for the function's parameters.
    pub(crate) fn entry(&mut self, item: Item) -> (host::Signature, FuncId) {
        self.entry_of(&Operand::Item(item))
    }

    pub(crate) fn entry_of(&mut self, operand: &Operand) -> (host::Signature, FuncId) {
        let (db, item, generic) = (self.db, operand.item(), &operand.signature(self.db));
        let (types, name) = (default_types(generic), operand.name(db));
        let own = generic.instantiate(&types);
        let sizes = Vec::from_iter(generic.generics.iter().filter(|it| it.kind == Kind::Size));
        let mut host = HostTypes {
            db,
            float: self.float,
            signature: &own,
            sizes: sizes.iter().map(|it| it.index).collect(),
            classes: &mut self.host_classes,
        };
        let mut exported = host::Signature {
            name: name.clone(),
            params: host.params(),
            result: (own.result != Ty::Void).then(|| host.ty(&own.result, 0)),
            is_kernel: own.is_simd,
            sizes: sizes.iter().map(|it| it.name.to_string()).collect(),
        };
        let (function, _) = self.function(name, Routine::default(), |this| {
            item.decl(db)
                .ident()
                .inspect(|ident| this.point_at(item, ident.range));
            this.entry_body(operand, &types, &own, &mut exported)
        });
        let callee =
            forwarded(&function).filter(|&callee| self.module[callee].name == function.name);
        (
            exported,
            callee.unwrap_or_else(|| self.module.add(function)),
        )
    }

    fn entry_body(
        &mut self,
        operand: &Operand,
        types: &[Ty],
        signature: &Signature,
        exported: &mut host::Signature,
    ) -> (Vec<Var>, Vec<Value>) {
        let (mut scope, mut sizes) = (Scope::default(), Vec::new());
        for ty in types {
            let arg = match ty {
                Ty::Size(_) => {
                    let size = Value::from(*sizes.push_mut(self.builder.var(Type::I32)));
                    let is_natural = self.math(Operator::Le, &[0.into(), size]);
                    let name = &exported.sizes[sizes.len() - 1];
                    let text = format!("the size `{name}` is {{}}, which is negative");
                    self.require(is_natural, &text, &[size]);
                    self.naturals.insert(size);
                    TypeArg {
                        ty: ty.without_sizes(),
                        form: Form::of(Element::Void, [Length::Known(size)]),
                    }
                }
                _ => self.type_arg(ty, &scope),
            };
            scope.type_args.push(arg);
        }
        let declared = Vec::from_iter(
            exported
                .params
                .iter()
                .map(|it| self.declare(&it.ty, it.mode == host::Mode::In)),
        );
        for (param, leaves) in signature.params.iter().zip(&declared) {
            scope
                .sizes
                .extend(param.as_size.clone().map(|atom| (atom, leaves[0].into())));
        }
        let mut args = Vec::new();
        for (param, leaves) in signature.params.iter().zip(&declared) {
            let arg = self.assemble(&param.ty, &scope, leaves);
            let copies = arg
                .views()
                .into_iter()
                .filter(|view| is_own_copy(param, view));
            copies.for_each(|view| self.make_unique(view));
            args.push(arg);
        }
        let mut results = exported
            .result
            .as_ref()
            .map_or(Vec::new(), |ty| self.declare(ty, true));
        let room = self.assemble(&signature.result, &scope, &results);
        room.views()
            .into_iter()
            .for_each(|view| self.make_unique(view));
        results.retain(|&leaf| self.builder.ty(leaf).scalar().is_none());
        let work = signature.is_simd.then(|| self.builder.var(Type::I32));
        args.extend(work.map(|work| Val::from(Value::from(work))));

        let closure = self.operand_value(operand).instantiated(&scope.type_args);
        for (position, param) in exported.params.iter_mut().enumerate() {
            if signature.params[position].has_default {
                param.default = self.constant_default(
                    &closure,
                    position,
                    &signature.params[position].ty,
                    &scope,
                );
            }
        }
        // The host may not let what a derivative writes overlap what it reads.
        self.are_params_apart = closure.derived().is_some();
        let result = self.call(&closure, args, Some(&room));
        let params = declared
            .into_iter()
            .flatten()
            .chain(results)
            .chain(sizes)
            .chain(work);
        (params.collect(), self.deliver(&room, &result).scalars())
    }

    fn make_unique(&mut self, view: &View) {
        self.private.insert(view.root);
        self.unique.extend(view.root.var());
    }

    /// A variable for each leaf. Only an input's numbers are not in memory.
    fn declare(&mut self, ty: &HostType, is_input: bool) -> Vec<Var> {
        let declare = |leaf: host::Leaf| match is_input && leaf.axes.is_empty() {
            true => self.builder.var(Type::Scalar(leaf.element)),
            false => self
                .builder
                .var(Type::Buffer(leaf.element, leaf.axes.into())),
        };
        ty.leaves().into_iter().map(declare).collect()
    }

    fn assemble(&mut self, ty: &Ty, scope: &Scope, leaves: &[Var]) -> Val {
        let mut leaves = leaves.iter().copied();
        self.form(ty, scope).map(|shape| {
            let leaf = leaves.next().expect("the host has the same leaves");
            let ty = self.builder.ty(leaf);
            if ty.scalar().is_some() {
                return Part::Scalar(leaf.into());
            }
            let view = View::whole(
                leaf.into(),
                shape.lengths.iter().map(|length| length.known()),
            );
            self.dense
                .extend((view.is_dense && ty.cells().is_none()).then_some(leaf));
            Part::View(view)
        })
    }

    /// A parameter's default, if it is made of constant numbers.
    fn constant_default(
        &mut self,
        closure: &Rc<Closure>,
        position: usize,
        ty: &Ty,
        scope: &Scope,
    ) -> Option<Vec<Scalar>> {
        let (closure, position) = origin_of_param(closure, position);
        self.builder.open();
        let (default, form) = (
            self.default(closure, &closure.scope, position),
            self.form(ty, scope),
        );
        let default = (!default.is_missing()).then(|| self.convert(&default, &form));
        self.builder.close(Vec::new(), Vec::new());
        let constant = |part: &Part| match part {
            Part::Scalar(value) => value.constant(),
            _ => None,
        };
        default?.leaves().into_iter().map(constant).collect()
    }
}

/// The function that declares a derivative's parameter, and its position there.
fn origin_of_param(closure: &Rc<Closure>, position: usize) -> (&Rc<Closure>, usize) {
    let Some(derived) = closure.derived() else {
        return (closure, position);
    };
    let has_adjoints = derived.derivation.form == Derivative::Plain(Mode::Reverse);
    let own = derived.derivation.is_wrt().into_iter().enumerate();
    let mut positions = own.flat_map(|(own, is_wrt)| {
        std::iter::repeat_n(own, 1 + usize::from(is_wrt && has_adjoints))
    });
    origin_of_param(
        closure.held.closure(),
        positions.nth(position).unwrap_or(position),
    )
}

/// The callee, if a function does nothing but pass its parameters on and its results back.
fn forwarded(function: &Function) -> Option<FuncId> {
    let (body, values) = (&function.body, |vars: &[Var]| {
        Vec::from_iter(vars.iter().copied().map(Value::Var))
    });
    match &body.insts[..] {
        [call] if call.args[..] == values(&body.params) && body.yields == values(&call.results) => {
            match call.op {
                Op::Call(callee) => Some(callee),
                _ => None,
            }
        }
        _ => None,
    }
}
