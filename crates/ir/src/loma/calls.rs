//! Calls. A callee takes the array or struct that holds each of its buffers, so it is printed once for each way that those lie.

use super::Printer;
use super::exprs::Expr;
use super::memory::{Memory, Place};
use super::types::{collect_sizes, size_parameters, spelling};
use super::uses::Uses;
use super::writer::{Binding, Body, Writer};
use crate::host::HostType;
use crate::{FuncId, Inst, ScalarType, Type};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Callee {
    function: FuncId,
    /// The printed parameters, each with whether it is written.
    params: Vec<(Param, bool)>,
    /// For each parameter of the IR, the printed ones that it is in, and the fields that lead to it.
    layout: Vec<(Vec<usize>, Vec<usize>)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Param {
    Value(HostType),
    List(ScalarType),
}

impl<'m> Body<'_, '_, 'm> {
    pub(super) fn call(&mut self, inst: &'m Inst, function: FuncId) {
        let module = self.out.printer.module;
        if inst
            .args
            .iter()
            .any(|&arg| matches!(self.function.ty(arg), Type::Overlay(_)))
        {
            return self.inline(inst, function);
        }
        let (mut callee, mut args) = (
            Callee {
                function,
                params: Vec::new(),
                layout: Vec::new(),
            },
            Vec::<String>::new(),
        );
        for (&arg, access) in inst.args.iter().zip(&module.effects(function).params) {
            let scalar = self.function.ty(arg).scalar();
            let (parts, fields) = match scalar.ok_or_else(|| self.memory(arg)) {
                Ok(scalar) => (
                    vec![(self.expr(arg).text, Param::Value(HostType::Scalar(scalar)))],
                    Vec::new(),
                ),
                Err(Memory::Place(place)) => {
                    (vec![(place.text, Param::Value(place.ty))], place.fields)
                }
                Err(Memory::Tape(lists)) => (
                    lists
                        .into_iter()
                        .map(|(ty, list)| (list, Param::List(ty)))
                        .collect(),
                    Vec::new(),
                ),
                Err(Memory::Overlay(_)) => unreachable!("that callee was inlined"),
            };
            let position = |(text, param): (String, Param)| {
                // The fields of one array travel together.
                let known = args
                    .iter()
                    .position(|known| *known == text)
                    .filter(|_| !fields.is_empty());
                let position = known.unwrap_or_else(|| {
                    args.push(text);
                    callee
                        .params
                        .push((param.clone(), matches!(param, Param::List(_))));
                    args.len() - 1
                });
                callee.params[position].1 |= access.writes();
                position
            };
            let positions = parts.into_iter().map(position).collect();
            callee.layout.push((positions, fields));
        }
        let call = format!("{}({})", self.out.printer.callee(callee), args.join(", "));
        self.out
            .names
            .take(call.split('(').next().unwrap_or_default());
        let results = Vec::from_iter(
            inst.results
                .iter()
                .map(|&result| self.variable(inst, result)),
        );
        self.out.statement(
            inst.at,
            if results.is_empty() {
                call
            } else {
                format!("{} = {call}", results.join(", "))
            },
        );
    }

    /// An overlay has a list for each buffer that it stands in for, which only its own function knows.
    fn inline(&mut self, inst: &'m Inst, callee: FuncId) {
        let module = self.out.printer.module;
        let (function, uses) = (&module[callee], Uses::of(module, &module[callee]));
        let binding = |(&arg, &param)| match self.function.ty(arg).scalar() {
            Some(_) if !uses.is_used(param) => Binding::Number(self.expr(arg)),
            Some(ty) => {
                let (name, value) = (self.name(&[arg], "argument"), self.expr(arg));
                self.out
                    .statement(inst.at, format!("{name}: {} = {value}", ty.loma_name()));
                Binding::Number(Expr::atom(name))
            }
            None => Binding::Memory(self.memory(arg)),
        };
        let args = inst
            .args
            .iter()
            .zip(&function.body.params)
            .map(binding)
            .collect();
        let mut inner = Body::new(self.out, function, args);
        inner.block(&function.body);
        let values = Vec::from_iter(function.body.yields.iter().map(|&value| inner.typed(value)));
        let pairs = inst
            .results
            .iter()
            .map(|&result| self.variable(inst, result))
            .zip(values)
            .collect();
        self.assign(inst.at, pairs);
    }
}

impl Printer<'_> {
    /// Defines a callee, and gives its name.
    fn callee(&mut self, callee: Callee) -> String {
        if let Some(name) = self.callees.get(&callee) {
            return name.clone();
        }
        let function = &self.module[callee.function];
        // Variables never end so, and those of the callers are already named.
        let name = self
            .names
            .fresh(&format!("{}_fn", function.name.trim_matches('_')));
        let (mut out, mut sizes) = (Writer::new(self), Vec::new());
        for (param, _) in &callee.params {
            if let Param::Value(ty) = param {
                collect_sizes(ty, &mut sizes);
            }
        }
        let size_names = Vec::from_iter(sizes.iter().map(|_| out.names.fresh("N")));
        let size = spelling(&sizes, &size_names);
        let mut body = Body::new(&mut out, function, Vec::new());
        let mut names: Vec<String> = Vec::new();
        for (&var, (positions, fields)) in function.body.params.iter().zip(&callee.layout) {
            let mut lists = Vec::new();
            for &position in positions {
                let param = &callee.params[position].0;
                if position == names.len() {
                    names.push(match param {
                        Param::List(ty) => {
                            body.out.names.fresh(&format!("stored_{}s", ty.loma_name()))
                        }
                        Param::Value(_) if fields.is_empty() => {
                            body.name(&[var.into()], "argument")
                        }
                        Param::Value(_) => body.whole_name(var),
                    });
                }
                let name = names[position].clone();
                match param {
                    &Param::List(ty) => lists.push((ty, name)),
                    Param::Value(_) if function.ty(var).scalar().is_some() => {
                        _ = body.bindings.insert(var, Binding::Number(Expr::atom(name)))
                    }
                    Param::Value(ty) => {
                        _ = body.bindings.insert(
                            var,
                            Binding::Memory(Memory::Place(Place::new(name, ty.clone(), fields))),
                        )
                    }
                }
            }
            body.bindings
                .entry(var)
                .or_insert(Binding::Memory(Memory::Tape(lists)));
        }
        body.block(&function.body);
        let values = Vec::from_iter(
            function
                .body
                .yields
                .iter()
                .map(|&value| body.expr(value).text),
        );
        let types = Vec::from_iter(
            function
                .result_types()
                .iter()
                .filter_map(Type::scalar)
                .map(ScalarType::loma_name),
        );
        let result = match &types[..] {
            [] => String::new(),
            [ty] => format!(" -> {ty}"),
            _ => format!(" -> tuple[{}]", types.join(", ")),
        };
        if !values.is_empty() {
            out.line(format!("return {}", values.join(", ")));
        }
        let declare = |((param, is_written), name): (&(Param, bool), &String)| {
            let ty = match param {
                Param::Value(ty) => out.printer.annotation(ty, &size),
                Param::List(ty) => format!("list[{}]", ty.loma_name()),
            };
            match (is_written, param) {
                (true, _) => format!("{name}: InOut[{ty}]"),
                (_, Param::Value(HostType::Array { .. })) => format!("{name}: In[{ty}]"),
                _ => format!("{name}: {ty}"),
            }
        };
        let params = Vec::from_iter(callee.params.iter().zip(&names).map(declare)).join(", ");
        let text = format!(
            "def {name}{}({params}){result}:\n{}",
            size_parameters(&size_names),
            out.finish()
        );
        self.definitions.push(text);
        self.callees.insert(callee, name.clone());
        name
    }
}
