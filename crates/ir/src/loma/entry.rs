//! The functions that keep their signature for the host.

use super::Printer;
use super::exprs::Expr;
use super::memory::{Memory, Place};
use super::names::{Names, mentions, needs_builtin};
use super::types::{bracketed, is_dual, size_parameters};
use super::writer::{Binding, Body, Writer};
use crate::host::{HostType, Mode, Param, Signature, Size};
use crate::{FuncId, Op, Order, Position, Scalar};

const ITEM: &str = "thread_id()";

/// How a function puts its result together.
struct Plan {
    /// Those that are filled in place.
    variables: Vec<(String, HostType)>,
    /// Has a `{}` for each of the other numbers.
    template: String,
}

/// A `def`, in parts.
struct Definition {
    /// Whether it is one work item. A kernel that does more than run those takes `work` as a parameter.
    as_kernel: bool,
    work: String,
    params: Vec<String>,
    /// With its arrow, or empty.
    result: String,
    body: String,
}

impl Definition {
    fn text(&self, signature: &Signature) -> String {
        let work =
            (signature.is_kernel && !self.as_kernel).then(|| format!("{}: int = 0", self.work));
        format!(
            "{}def {}{}({}){}:\n{}",
            if self.as_kernel { "@simd\n" } else { "" },
            signature.name,
            size_parameters(&signature.sizes),
            Vec::from_iter(self.params.iter().cloned().chain(work)).join(", "),
            self.result,
            self.body
        )
    }
}

impl Printer<'_> {
    pub(super) fn entry(&mut self, signature: &Signature, function: FuncId) -> String {
        let (outer, reserved) = (self.either_form(signature, function), Names::reserved());
        if !signature
            .params
            .iter()
            .any(|param| reserved.has(&param.name))
        {
            return outer.text(signature);
        }
        let (mut renamed, mut hidden) = (signature.clone(), Vec::new());
        for Param { name, .. } in renamed
            .params
            .iter_mut()
            .filter(|param| reserved.has(&param.name))
        {
            let fresh = self.names.fresh(name);
            hidden.push(std::mem::replace(name, fresh));
        }
        let inner = self.either_form(&renamed, function);
        match hidden.iter().any(|name| needs_builtin(&inner.body, name)) {
            true => self.wrapped(signature, outer, renamed, inner),
            false => outer.text(signature),
        }
    }

    /// A parameter hides a built-in that the code needs, so it is passed on to a function that has another name for it.
    fn wrapped(
        &mut self,
        signature: &Signature,
        mut outer: Definition,
        mut renamed: Signature,
        mut inner: Definition,
    ) -> String {
        renamed.name = self.names.fresh(&format!("{}_fn", signature.name));
        let mut args = Vec::from_iter(signature.params.iter().map(|param| param.name.clone()));
        if inner.as_kernel {
            // The place of `work`, which a work item never reads, takes the item's number.
            inner.body = inner
                .body
                .replace(&format!(" = {ITEM}\n"), &format!(" = {}\n", inner.work));
            inner.as_kernel = false;
            args.push(ITEM.into());
        } else if signature.is_kernel {
            args.push(outer.work.clone());
        }
        outer.body = format!(
            "    {}{}{}({})\n",
            if signature.result.is_some() {
                "return "
            } else {
                ""
            },
            renamed.name,
            bracketed(signature.sizes.iter().cloned()),
            args.join(", ")
        );
        format!("{}\n\n{}", outer.text(signature), inner.text(&renamed))
    }

    fn either_form(&mut self, signature: &Signature, function: FuncId) -> Definition {
        let as_kernel = signature
            .is_kernel
            .then(|| self.definition(signature, function, true))
            .flatten();
        as_kernel
            .or_else(|| self.definition(signature, function, false))
            .expect("a plain function has every form")
    }

    /// A value without arrays, from its numbers. The `Diff` of a class has no constructor.
    fn constant(
        &mut self,
        ty: &HostType,
        numbers: &mut std::slice::Iter<Scalar>,
    ) -> Option<String> {
        let HostType::Struct(class) = ty else {
            return Some(Expr::constant(*numbers.next()?).text);
        };
        let fields = class
            .fields
            .iter()
            .map(|(_, field)| self.constant(field, numbers));
        let fields = fields.collect::<Option<Vec<_>>>()?.join(", ");
        match is_dual(ty) {
            true => is_dual_number(ty).then(|| format!("Diff({fields})")),
            false if class.is_tuple => Some(format!("({fields},)")),
            false => Some(format!(
                "{}({fields})",
                self.annotation(ty, &|_| String::new())
            )),
        }
    }

    fn definition(
        &mut self,
        signature: &Signature,
        id: FuncId,
        as_kernel: bool,
    ) -> Option<Definition> {
        let (function, accesses) = (&self.module[id], &self.module.effects(id).params);
        let size = |size: &Size| size.describe(signature);
        let (mut args, mut params) = (Vec::new(), Vec::new());
        for param in &signature.params {
            let first = args.len();
            for place in Place::leaves(&param.name, &param.ty) {
                args.push(
                    match function.ty(function.body.params[args.len()]).scalar() {
                        Some(_) => Binding::Number(Expr::atom(place.text)),
                        None => Binding::Memory(Memory::Place(place)),
                    },
                );
            }
            let (name, ty) = (&param.name, self.annotation(&param.ty, &size));
            params.push(match (param.mode, param.default.as_deref(), &param.ty) {
                (Mode::Out, ..) => format!("{name}: Out[{ty}]"),
                (Mode::InOut, ..) => format!("{name}: InOut[{ty}]"),
                _ if accesses[first..args.len()]
                    .iter()
                    .any(|access| access.writes()) =>
                {
                    format!("{name}: InOut[{ty}]")
                }
                (_, Some(numbers), whole)
                    if let Some(default) = self.constant(whole, &mut numbers.iter()) =>
                {
                    format!("{name}: {ty} = {default}")
                }
                _ => format!("{name}: {ty}"),
            });
        }
        // Only the last parameters may have defaults.
        let required = params
            .iter()
            .rposition(|param| !param.contains(" = "))
            .unwrap_or(0);
        params[..required]
            .iter_mut()
            .for_each(|param| param.truncate(param.find(" = ").unwrap_or(param.len())));
        let annotation = signature
            .result
            .as_ref()
            .map(|ty| format!(" -> {}", self.annotation(ty, &size)));

        let mut out = Writer::new(self);
        let mut result = Plan {
            variables: Vec::new(),
            template: String::new(),
        };
        let mut holders = Vec::new();
        signature
            .result
            .as_ref()
            .inspect(|ty| out.plan_result(ty, &mut result, &mut holders));
        for (name, ty) in &result.variables {
            let declaration = format!("{name}: {}", out.printer.annotation(ty, &size));
            out.line(declaration);
            let arrays = Place::leaves(name, ty)
                .into_iter()
                .filter(|place| matches!(place.ty, HostType::Array { .. }));
            args.extend(arrays.map(|place| Binding::Memory(Memory::Place(place))));
        }
        let work = out.names.fresh("work");
        let ints = signature
            .sizes
            .iter()
            .chain(signature.is_kernel.then_some(&work));
        args.extend(ints.map(|name| Binding::Number(Expr::atom(name))));

        let mut body = Body::new(&mut out, function, args);
        if as_kernel {
            body.work_item()?;
        } else {
            body.block(&function.body);
        }
        let (mut numbers, mut filled) = (Vec::new(), Vec::new());
        for (&value, holder) in function.body.yields.iter().zip(holders) {
            match holder {
                Some(place) => filled.push((place, body.expr(value))),
                None => numbers.push(body.expr(value).text),
            }
        }
        body.assign(Position::CALLER, filled);
        if annotation.is_some() {
            let pieces = result
                .template
                .split("{}")
                .zip(numbers.iter().map(String::as_str).chain([""]));
            out.line(format!(
                "return {}",
                String::from_iter(pieces.flat_map(<[&str; 2]>::from))
            ));
        }
        (!as_kernel || !out.mentions(&work)).then(|| Definition {
            as_kernel,
            work,
            params,
            result: annotation.unwrap_or_default(),
            body: out.finish(),
        })
    }
}

fn is_dual_number(ty: &HostType) -> bool {
    let is_part = |(name, field): &(String, HostType)| {
        name.ends_with("val") && matches!(field, HostType::Scalar(it) if it.is_float())
    };
    is_dual(ty) && matches!(ty, HostType::Struct(class) if class.fields.iter().all(is_part))
}

impl Writer<'_, '_> {
    /// `holders` gets, for each number of the result, the place that it goes to if that is in a variable.
    fn plan_result(&mut self, ty: &HostType, result: &mut Plan, holders: &mut Vec<Option<String>>) {
        match ty {
            HostType::Scalar(_) => {
                result.template += "{}";
                holders.push(None);
            }
            HostType::Struct(class) if class.is_tuple || is_dual_number(ty) => {
                result.template += if class.is_tuple { "(" } else { "Diff(" };
                for (position, (_, field)) in class.fields.iter().enumerate() {
                    result.template += if position == 0 { "" } else { ", " };
                    self.plan_result(field, result, holders);
                }
                result.template += if class.fields.len() == 1 { ",)" } else { ")" };
            }
            _ => {
                let name = self.names.fresh("result");
                let numbers = Place::leaves(&name, ty)
                    .into_iter()
                    .filter(|place| matches!(place.ty, HostType::Scalar(_)));
                holders.extend(numbers.map(|place| Some(place.text)));
                result.template += &name;
                result.variables.push((name, ty.clone()));
            }
        }
    }

    fn mentions(&self, name: &str) -> bool {
        self.lines
            .iter()
            .any(|line| !line.trim_start().starts_with('#') && mentions(line, name))
    }
}

impl Body<'_, '_, '_> {
    /// Writes one work item of a function that is a parallel loop, after code that only computes values.
    fn work_item(&mut self) -> Option<()> {
        let Some((launch, before)) = self.function.body.insts.split_last() else {
            return Some(());
        };
        let is_pure = |op: &Op| {
            matches!(
                op,
                Op::Math(_) | Op::Length(_) | Op::Index | Op::Load | Op::Check
            )
        };
        if launch.op != Op::For(Order::Parallel) || !before.iter().all(|inst| is_pure(&inst.op)) {
            return None;
        }
        before.iter().for_each(|inst| self.inst(inst));
        let item = &launch.blocks[0];

        let name = self.name(&[item.params[0].into()], "i");
        if self.uses.is_used(item.params[0]) {
            self.out.line(format!("{name} = {ITEM}"));
        }
        self.bindings
            .insert(item.params[0], Binding::Number(Expr::atom(name)));
        // What comes before the loop runs in each item, so no variable of it may change.
        self.holders.clear();
        self.block(item);
        Some(())
    }
}
