//! Calls, and the variant of the callee that each one needs.

use ladera_ir::{FuncId, Inst, Type, Var};

use super::Unit;
use super::body::{Body, Needs, c_type, name};
use super::lanes::Lanes;
use super::view::{Extent, Spread, View};

/// Past this many instances a callee takes its scalars as vectors, or a tree of calls could ask for
/// every mix of uniform and varying ones.
const MOST_VARIANTS: usize = 4;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Instance {
    function: FuncId,
    /// Whether it takes a mask and returns vectors.
    is_vector: bool,
    is_nested: bool,
    params: Vec<Passed>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Passed {
    /// A scalar or a tape.
    Value(Lanes),
    /// With its variables' names left empty.
    View(View),
}

#[derive(Clone)]
pub(super) struct Emitted {
    name: String,
    needs: Needs,
}

impl Body<'_, '_> {
    pub(super) fn call(&mut self, inst: &Inst, function: FuncId) {
        let is_shared = self.lanes.is_shared_call(self.unit.module, inst);
        let mask = self.mask.clone().filter(|_| !is_shared);
        let mut instance = Instance {
            function,
            is_vector: mask.is_some(),
            is_nested: self.is_nested && self.unit.module.effects(function).replays,
            params: Vec::new(),
        };
        let mut args: Vec<String> = ["cx".to_owned()].into_iter().chain(mask).collect();
        let variants = self.unit.variants.get(&function).copied().unwrap_or(0);
        let is_general = instance.is_vector && variants >= MOST_VARIANTS;
        let callee = &self.unit.module[function];
        for (&arg, &param) in inst.args.iter().zip(&callee.body.params) {
            if is_general && self.function.ty(arg).scalar().is_some() {
                instance.params.push(Passed::Value(Lanes::Varying));
                args.push(self.vector(arg));
                continue;
            }
            let Some(mut view) = arg.var().and_then(|var| self.views.get(&var)).cloned() else {
                instance.params.push(Passed::Value(self.lanes.of(arg)));
                args.push(self.held(arg));
                continue;
            };
            if let Spread::Gather(..) = view.form.spread {
                self.scatter(&mut view);
            }
            // A callee that takes any length is not emitted anew for each.
            if let ([None, ..], [first, ..]) = (callee.ty(param).axes(), &mut view.lengths[..])
                && let Extent::Constant(length) = first
            {
                *first = Extent::Uniform(length.to_string());
            }
            (view.base, view.offset) = (view.start(), 0);
            args.extend(
                view.variables()
                    .into_iter()
                    .map(|(_, name)| std::mem::take(name)),
            );
            instance.params.push(Passed::View(view));
        }
        let callee = self.unit.instance(instance);
        self.needs.include(callee.needs);
        let call = format!("{}({})", callee.name, args.join(", "));
        if inst.results.is_empty() {
            return self.line(format!("{call};"));
        }
        let results = self.temporary(&format!("{}_results", callee.name), call);
        for (position, &result) in inst.results.iter().enumerate() {
            self.define(result, format!("{results}.r{position}"));
        }
    }

    /// The C variables, with their types, that hold a value.
    pub(super) fn variables(&self, var: Var) -> Vec<(String, String)> {
        let ty = match self.function.ty(var) {
            Type::Scalar(_) => self.type_of(var),
            Type::Tape => "lm_tape *".to_owned(),
            Type::Buffer(..) | Type::Overlay(_) => {
                let mut view = self.views[&var].clone();
                let variables = view.variables().into_iter();
                return variables
                    .map(|(ty, name)| (ty.to_owned(), name.clone()))
                    .collect();
            }
        };
        vec![(ty, name(var))]
    }
}

impl Unit<'_> {
    fn instance(&mut self, instance: Instance) -> Emitted {
        if let Some(emitted) = self.instances.get(&instance) {
            return emitted.clone();
        }
        let (module, function) = (self.module, &self.module[instance.function]);
        *self.variants.entry(instance.function).or_default() += 1;
        let c_name = self.function_name(&function.name);
        let mut body = Body::new(self, function);
        body.is_nested = instance.is_nested;
        let mut lanes = Vec::new();
        for (&param, passed) in function.body.params.iter().zip(&instance.params) {
            lanes.push(match passed {
                Passed::Value(lanes) => *lanes,
                Passed::View(passed) => {
                    let mut view = passed.clone();
                    for (position, (_, variable)) in view.variables().into_iter().enumerate() {
                        *variable = format!("{}_{position}", name(param));
                    }
                    body.lanes.meet(param, &view);
                    body.views.insert(param, view);
                    if passed.form.spread == Spread::Step(0) {
                        Lanes::UNIFORM
                    } else {
                        Lanes::Varying
                    }
                }
            });
        }
        let mut params = vec!["lm_context *cx".to_owned()];
        if instance.is_vector {
            params.push("lm_vbool mask".to_owned());
            body.mask = Some("mask".to_owned());
            body.lanes.analyse(module, &function.body, &lanes);
        }
        let variables = function
            .body
            .params
            .iter()
            .flat_map(|&param| body.variables(param));
        params.extend(variables.map(|(ty, variable)| format!("{ty} {variable}")));
        body.block(&function.body);

        let (mut prelude, mut returned) = (String::new(), "void".to_owned());
        let results = &function.body.yields;
        if !results.is_empty() {
            returned = format!("{c_name}_results");
            let field = |(position, &result)| {
                format!(
                    "{} r{position}; ",
                    c_type(body.element(result), body.widest_lanes())
                )
            };
            let fields: String = results.iter().enumerate().map(field).collect();
            prelude = format!("typedef struct {{ {fields}}} {returned};\n");
            let values: Vec<_> = results.iter().map(|&result| body.widest(result)).collect();
            body.line(format!("return ({returned}){{{}}};", values.join(", ")));
        }
        // The optimiser has inlined what pays, and the C compiler would undo its outlining.
        let (text, needs, params) = (body.text, body.needs, params.join(", "));
        self.text += &format!("\n{prelude}LM_SHARED {returned} {c_name}({params}) {{\n{text}}}\n");
        let emitted = Emitted {
            name: c_name,
            needs,
        };
        self.instances.insert(instance, emitted.clone());
        emitted
    }
}
