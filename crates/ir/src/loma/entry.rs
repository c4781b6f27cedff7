//! The functions that keep their signature for the host.

use super::Printer;
use super::exprs::Expr;
use super::memory::{Memory, Place};
use super::names::mentions;
use super::types::{is_dual, size_parameters};
use super::writer::{Binding, Body, Writer};
use crate::host::{HostType, Mode, Signature, Size};
use crate::{FuncId, Op, Order, Position};

/// How a function puts its result together.
struct Plan {
    /// Those that are filled in place.
    variables: Vec<(String, HostType)>,
    /// Has a `{}` for each of the other numbers.
    template: String,
}

impl Printer<'_> {
    pub(super) fn entry(&mut self, signature: &Signature, function: FuncId) -> String {
        let as_kernel = signature
            .is_kernel
            .then(|| self.definition(signature, function, true))
            .flatten();
        as_kernel
            .or_else(|| self.definition(signature, function, false))
            .expect("a plain function has every form")
    }

    /// A kernel that does more than run its work items has no form `as_kernel`. It takes `work` as a parameter.
    fn definition(&mut self, signature: &Signature, id: FuncId, as_kernel: bool) -> Option<String> {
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
                (_, Some(&[default]), HostType::Scalar(_)) => {
                    format!("{name}: {ty} = {}", Expr::constant(default))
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
        if as_kernel && out.mentions(&work) {
            return None;
        } else if signature.is_kernel && !as_kernel {
            params.push(format!("{work}: int = 0"));
        }
        let (decorator, generics) = (
            if as_kernel { "@simd\n" } else { "" },
            size_parameters(&signature.sizes),
        );
        Some(out.finish(&format!(
            "{decorator}def {}{generics}({}){}",
            signature.name,
            params.join(", "),
            annotation.unwrap_or_default()
        )))
    }
}

impl Writer<'_, '_> {
    /// `holders` gets, for each number of the result, the place that it goes to if that is in a variable.
    fn plan_result(&mut self, ty: &HostType, result: &mut Plan, holders: &mut Vec<Option<String>>) {
        match ty {
            HostType::Scalar(_) => {
                result.template += "{}";
                holders.push(None);
            }
            HostType::Struct(class)
                if class.is_tuple
                    || is_dual(ty)
                        && class.fields.iter().all(|(name, field)| {
                            name.ends_with("val")
                                && matches!(field, HostType::Scalar(it) if it.is_float())
                        }) =>
            {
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
            self.out.line(format!("{name} = thread_id()"));
        }
        self.bindings
            .insert(item.params[0], Binding::Number(Expr::atom(name)));
        // What comes before the loop runs in each item, so no variable of it may change.
        self.holders.clear();
        self.block(item);
        Some(())
    }
}
