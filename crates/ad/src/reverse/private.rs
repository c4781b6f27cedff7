//! Rewrites a function so that it writes no parameter.
//!
//! An output parameter now holds the output's adjoint, and the adjoints of the float results come
//! as last parameters. What the function wrote to an output or an input goes to private memory,
//! and each final value of an output reaches a `seed`, once.

use ladera_ir::{
    Access, Builder, FuncId, Function, Inst, Op, Operator, Order, Role, Roots, ScalarType,
    Substitution, Type, Value, Var, opt,
};
use rustc_hash::FxHashMap;

use super::writes::Survey;
use crate::Differentiator;

/// Where the accesses to a parameter go. `T` is a pair of overlays, for values and for flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Redirect<T> {
    /// An output that is never read, and whose every write lasts. It needs no memory.
    Seeded,
    /// Any other output. The flag says that a later write has taken the cell's adjoint.
    Output(T),
    /// An input that may be written. The flag says that the cell was.
    Input(T),
}

impl<T> Redirect<T> {
    fn map<U>(self, convert: impl FnOnce(T) -> U) -> Redirect<U> {
        match self {
            Redirect::Seeded => Redirect::Seeded,
            Redirect::Output(overlays) => Redirect::Output(convert(overlays)),
            Redirect::Input(overlays) => Redirect::Input(convert(overlays)),
        }
    }
}

impl Redirect<[Value; 2]> {
    fn read(self, builder: &mut Builder, cell: Value) -> Value {
        let mut private = |overlay| {
            let private = builder.lookup(overlay, cell);
            builder.load(private)
        };
        match self {
            Redirect::Seeded => unreachable!("a seeded output is never read"),
            Redirect::Output([values, _]) => private(values),
            Redirect::Input([values, written]) => {
                let args = [private(written), private(values), builder.load(cell)];
                builder.math(Operator::Select, &args)
            }
        }
    }

    fn write(self, builder: &mut Builder, op: &Op, cell: Value, mut value: Value) {
        let mut flag = None;
        if let Redirect::Output([values, flags]) | Redirect::Input([values, flags]) = self {
            if *op == Op::Accumulate {
                let earlier = self.read(builder, cell);
                value = builder.math(Operator::Add, &[earlier, value]);
            }
            let private = builder.lookup(values, cell);
            builder.store(private, value);
            flag = Some(builder.lookup(flags, cell));
        }
        if let (Redirect::Input(_), Some(flag)) = (self, flag) {
            builder.store(flag, true.into());
        } else if builder.element(value).is_float() {
            let args: Vec<Value> = [value, builder.load(cell)]
                .into_iter()
                .chain(flag)
                .collect();
            builder.effect(Op::Seed, &args);
        }
    }
}

/// A callee, and how each of its parameters is redirected.
pub(crate) type RedirectKey = (FuncId, Vec<Option<Redirect<()>>>);

/// A local that stands for an output or for one cell of it, and the memory with its adjoint.
#[derive(Clone, Copy)]
struct Slot {
    value: Value,
    adjoint: Value,
}

pub(super) fn privatise(ad: &mut Differentiator, function: &Function, roles: &[Role]) -> Function {
    let mut pass = Privatiser::new(ad, function);
    let mut values = Substitution::new(function);
    let mut params = values.rename(&mut pass.builder, &function.body.params);
    let [unique, dense] = [&function.unique, &function.dense].map(|marked| {
        marked
            .iter()
            .filter_map(|&param| values.get(param).var())
            .collect()
    });
    pass.builder.at = function
        .body
        .insts
        .first()
        .map(|inst| inst.at)
        .unwrap_or_default();
    let slots = pass.plan(&mut values, roles);
    for inst in &function.body.insts {
        pass.inst(&mut values, inst);
    }

    let builder = &mut pass.builder;
    for slot in slots {
        if builder.element(slot.value).is_float() {
            builder.each_cell(
                Order::Up,
                [slot.value, slot.adjoint],
                &mut |builder, cells| {
                    let args = cells.map(|cell| builder.load(cell));
                    builder.effect(Op::Seed, &args);
                },
            );
        }
    }
    for &result in &function.body.yields {
        if function.ty(result).is_float() {
            let adjoint = builder.var(function.ty(result));
            params.push(adjoint);
            builder.effect(Op::Seed, &[values.get(result), adjoint.into()]);
        }
    }
    Function {
        unique,
        dense,
        ..values.finish(pass.builder, params, values.all(&function.body.yields))
    }
}

/// The callee, taking the overlays of its redirected parameters after its own.
fn redirect_callee(ad: &mut Differentiator, key: RedirectKey) -> FuncId {
    if let Some(&known) = ad.redirected.get(&key) {
        return known;
    }
    let function = ad.module.share(key.0);
    let mut pass = Privatiser::new(ad, &function);
    let mut values = Substitution::new(&function);
    let mut params = values.rename(&mut pass.builder, &function.body.params);
    for (&param, redirect) in function.body.params.iter().zip(&key.1) {
        let Some(redirect) = redirect else { continue };
        let redirect = redirect.map(|()| {
            let types = overlay_types(pass.builder.element(values.get(param)));
            let overlays = types.map(|ty| pass.builder.var(ty));
            params.extend(overlays);
            overlays.map(Value::Var)
        });
        pass.redirects.insert(param, redirect);
    }
    for inst in &function.body.insts {
        pass.inst(&mut values, inst);
    }
    let redirected = values.finish(pass.builder, params, values.all(&function.body.yields));
    let redirected = opt::add_optimized(&mut ad.module, redirected);
    ad.redirected.insert(key, redirected);
    redirected
}

fn overlay_types(element: ScalarType) -> [Type; 2] {
    [element, ScalarType::Bool].map(Type::Overlay)
}

fn overlays(builder: &mut Builder, element: ScalarType) -> [Value; 2] {
    overlay_types(element).map(|ty| builder.alloc(ty))
}

struct Privatiser<'a> {
    ad: &'a mut Differentiator,
    builder: Builder,
    roots: Roots,
    /// By parameter.
    redirects: FxHashMap<Var, Redirect<[Value; 2]>>,
    /// By view.
    slots: FxHashMap<Var, Slot>,
}

impl<'a> Privatiser<'a> {
    fn new(ad: &'a mut Differentiator, function: &Function) -> Self {
        Privatiser {
            ad,
            builder: Builder::default(),
            roots: Roots::of(function),
            redirects: FxHashMap::default(),
            slots: FxHashMap::default(),
        }
    }

    /// Picks the cheapest private memory for each parameter. Gives the slots to seed at the end.
    fn plan(&mut self, values: &mut Substitution, roles: &[Role]) -> Vec<Slot> {
        let function = values.source;
        let accesses = self.roots.accesses(&self.ad.module, &function.body.insts);
        let survey = Survey::of(&self.ad.module, function, &self.roots);
        let (mut slots, mut inputs) = (Vec::new(), Vec::new());
        for (&param, &role) in function.body.params.iter().zip(roles) {
            let (ty, access, given) = (
                function.ty(param),
                accesses[param.index()],
                values.get(param),
            );
            let Type::Buffer(element, _) = ty else {
                continue;
            };
            if access == Access::NONE {
                continue;
            }
            if role != Role::Output {
                if !function.unique.contains(&param) || !function.is_dense(param) {
                    inputs.push((param, element, access.writes()));
                } else if access.writes() {
                    values.bind(param, self.builder.copy_of(given));
                }
            } else if access == Access::ACCUMULATE
                || !access.reads() && (!element.is_float() || survey.writes_cells_once(param))
            {
                self.redirects.insert(param, Redirect::Seeded);
            } else if ty.axes().is_empty() || function.is_dense(param) && survey.sweeps(param) {
                let (value, adjoint) = (self.builder.alloc_like(given), given);
                values.bind(param, value);
                slots.push(Slot { value, adjoint });
            } else if let Some(cells) = survey.few_fixed_cells(param) {
                for views in cells {
                    let [value, adjoint] =
                        [(); 2].map(|()| self.builder.alloc(Type::cell(element)));
                    slots.push(Slot { value, adjoint });
                    self.slots.extend(
                        views
                            .into_iter()
                            .map(|view| (view, Slot { value, adjoint })),
                    );
                }
            } else {
                let overlays = overlays(&mut self.builder, element);
                self.redirects.insert(param, Redirect::Output(overlays));
            }
        }
        // Inputs may overlap each other. Overlays go by address, so one pair keeps that.
        for element in ScalarType::ALL {
            let alike = || inputs.iter().filter(|input| input.1 == element);
            if alike().any(|&(_, _, is_written)| is_written) {
                let redirect = Redirect::Input(overlays(&mut self.builder, element));
                self.redirects
                    .extend(alike().map(|&(param, ..)| (param, redirect)));
            }
        }
        slots
    }

    fn redirect(&self, view: Value) -> Option<Redirect<[Value; 2]>> {
        self.redirects.get(&self.roots.root(view.var()?)).copied()
    }

    fn inst(&mut self, values: &mut Substitution, inst: &Inst) {
        self.builder.at = inst.at;
        if matches!(inst.op, Op::Load | Op::Store | Op::Accumulate)
            && let Some(redirect) = self.redirect(inst.args[0])
        {
            let cell = values.get(inst.args[0]);
            match inst.args.get(1) {
                Some(&value) => {
                    redirect.write(&mut self.builder, &inst.op, cell, values.get(value))
                }
                None => values.bind(inst.results[0], redirect.read(&mut self.builder, cell)),
            }
        } else if matches!(inst.op, Op::Load | Op::Store | Op::Accumulate | Op::Call(_)) {
            self.pass_on(values, inst);
        } else if inst.op == Op::For(Order::Parallel) && self.shares_overlay(inst) {
            let serial = Inst {
                op: Op::For(Order::Up),
                ..inst.clone()
            };
            self.inst(values, &serial);
        } else {
            values.copy_with(self, |pass| &mut pass.builder, inst, Self::inst);
        }
    }

    fn shares_overlay(&self, region: &Inst) -> bool {
        let mut redirects = region.blocks[0]
            .captured()
            .into_iter()
            .filter_map(|var| self.redirect(var.into()));
        redirects.any(|redirect| redirect != Redirect::Seeded)
    }

    /// Rules know no overlays, so the callee gets plain locals.
    fn call_with_copies(
        &mut self,
        call: &Inst,
        mut args: Vec<Value>,
        results: &[Var],
        roles: &[Role],
    ) {
        let mut outputs = Vec::new();
        for ((arg, &original), &role) in args.iter_mut().zip(&call.args).zip(roles) {
            let Some(redirect) = self.redirect(original) else {
                continue;
            };
            let buffers = [*arg, self.builder.alloc_like(*arg)];
            *arg = buffers[1];
            if role == Role::Output {
                outputs.push((redirect, buffers));
                continue;
            }
            self.builder
                .each_cell(Order::Up, buffers, &mut |builder, [cell, copy]| {
                    let value = redirect.read(builder, cell);
                    builder.store(copy, value);
                });
        }
        self.builder
            .define(call.op.clone(), &args, results, Vec::new());
        for (redirect, buffers) in outputs {
            self.builder
                .each_cell(Order::Up, buffers, &mut |builder, [cell, copy]| {
                    let value = builder.load(copy);
                    redirect.write(builder, &Op::Store, cell, value);
                });
        }
    }

    /// Gives an access or a call the slots that stand for its cells, and a callee the overlays.
    fn pass_on(&mut self, values: &mut Substitution, inst: &Inst) {
        let slot = |arg: Value| self.slots.get(&arg.var()?).copied();
        for (view, access) in self.ad.module.accesses(inst) {
            if let Some(slot) = slot(view.into()).filter(|_| access.writes()) {
                let adjoint = self.builder.load(values.get(view));
                self.builder.store(slot.adjoint, adjoint);
            }
        }
        let arg = |&arg: &Value| slot(arg).map_or_else(|| values.get(arg), |slot| slot.value);
        let mut args: Vec<Value> = inst.args.iter().map(arg).collect();
        let results = values.rename(&mut self.builder, &inst.results);
        if let Op::Call(callee) = inst.op
            && let Some(rules) = self.ad.module[callee].rules.clone()
        {
            return self.call_with_copies(inst, args, &results, &rules.roles);
        }
        let redirects: Vec<_> = inst.args.iter().map(|&arg| self.redirect(arg)).collect();
        let mut op = inst.op.clone();
        if let Op::Call(callee) = &mut op
            && redirects.iter().any(Option::is_some)
        {
            let kind =
                |redirect: Option<Redirect<_>>| Some(redirect?.map(|pair| args.extend(pair)));
            *callee = redirect_callee(
                self.ad,
                (*callee, redirects.into_iter().map(kind).collect()),
            );
        }
        self.builder.define(op, &args, &results, Vec::new());
    }
}
