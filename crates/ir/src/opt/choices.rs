//! Removes every `choose`, so that each view has one root: an access to a chosen view becomes a
//! branch over what it may be. A callee takes the whole choice, and branches at its own accesses.

use rustc_hash::FxHashMap;

use crate::{
    Builder, FuncId, Function, Inst, Module, Op, Operator, Substitution, Type, Value, Var,
};

pub(super) fn run(module: &mut Module, function: Function) -> Function {
    let mut has_choices = false;
    function
        .body
        .walk(&mut |inst| has_choices |= inst.op == Op::Choose);
    if !has_choices {
        return function;
    }
    let plain = vec![None; function.body.params.len()];
    expand(module, &mut FxHashMap::default(), &function, &plain)
}

/// A view that is yet to be made, or the types of its parts.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Choice<T> {
    selector: T,
    indices: Vec<T>,
    candidates: Vec<T>,
    /// Those in which the chosen cell is then looked up.
    overlays: Vec<T>,
}

impl<T> Choice<T> {
    fn map<U>(&self, mut convert: impl FnMut(&T) -> U) -> Choice<U> {
        Choice {
            selector: convert(&self.selector),
            indices: self.indices.iter().map(&mut convert).collect(),
            candidates: self.candidates.iter().map(&mut convert).collect(),
            overlays: self.overlays.iter().map(convert).collect(),
        }
    }
}

/// A callee, and which of its parameters are choices.
type Callees = FxHashMap<(FuncId, Vec<Option<Choice<Type>>>), FuncId>;

fn expand(
    module: &mut Module,
    callees: &mut Callees,
    function: &Function,
    chosen_params: &[Option<Choice<Type>>],
) -> Function {
    let mut pass = Expander {
        module,
        callees,
        builder: Builder::default(),
        choices: FxHashMap::default(),
    };
    let (mut values, mut params) = (Substitution::new(function), Vec::new());
    for (&param, choice) in function.body.params.iter().zip(chosen_params) {
        let Some(choice) = choice else {
            params.extend(values.rename(&mut pass.builder, &[param]));
            continue;
        };
        let choice = choice.map(|ty| Value::Var(*params.push_mut(pass.builder.var(ty.clone()))));
        pass.choices.insert(param, choice);
    }
    for inst in &function.body.insts {
        pass.inst(&mut values, inst);
    }
    values.finish(pass.builder, params, values.all(&function.body.yields))
}

struct Expander<'a> {
    module: &'a mut Module,
    callees: &'a mut Callees,
    builder: Builder,
    choices: FxHashMap<Var, Choice<Value>>,
}

impl Expander<'_> {
    fn choice(&self, value: Value) -> Option<Choice<Value>> {
        self.choices.get(&value.var()?).cloned()
    }

    fn inst(&mut self, values: &mut Substitution, inst: &Inst) {
        self.builder.at = inst.at;
        let chosen = inst
            .args
            .iter()
            .enumerate()
            .find_map(|(k, &arg)| Some((k, self.choice(arg)?)));
        match (&inst.op, chosen) {
            (Op::Choose, _) => {
                let rest = inst.args[1..].iter().map(|&arg| values.get(arg));
                let (indices, candidates) =
                    rest.partition(|&arg| self.builder.ty(arg) == Type::I32);
                let selector = values.get(inst.args[0]);
                self.choices.insert(
                    inst.results[0],
                    Choice {
                        selector,
                        indices,
                        candidates,
                        overlays: Vec::new(),
                    },
                );
            }
            (_, None) => values.copy_with(self, |pass| &mut pass.builder, inst, Self::inst),
            (Op::Index, Some((_, mut choice))) => {
                choice.indices.push(values.get(inst.args[1]));
                self.choices.insert(inst.results[0], choice);
            }
            (Op::Lookup, Some((_, mut choice))) => {
                choice.overlays.push(values.get(inst.args[0]));
                self.choices.insert(inst.results[0], choice);
            }
            (&Op::Call(callee), _) if self.module[callee].rules.is_none() => {
                self.call(values, inst, callee)
            }
            _ => {
                let results = self.access(values, inst, Vec::new());
                values.bind_all(&inst.results, &results);
            }
        }
    }

    /// Does `inst`, given its first arguments, to whatever the others are.
    fn access(&mut self, values: &Substitution, inst: &Inst, mut args: Vec<Value>) -> Vec<Value> {
        for &arg in &inst.args[args.len()..] {
            match self.choice(arg) {
                Some(choice) => return self.branch(values, inst, &args, &choice, 0),
                None => args.push(values.get(arg)),
            }
        }
        let types = inst.results.iter().map(|&result| values.source.ty(result));
        self.builder.emit(inst.op.clone(), &args, types, Vec::new())
    }

    /// Goes on with the candidate that is chosen, given that it is none before `first`.
    fn branch(
        &mut self,
        values: &Substitution,
        inst: &Inst,
        args: &[Value],
        choice: &Choice<Value>,
        first: usize,
    ) -> Vec<Value> {
        let is_last = first + 1 == choice.candidates.len();
        let builder = &mut self.builder;
        builder.open();
        let mut view = choice.candidates[first];
        let depth =
            builder.ty(view).axes().len() - values.source.ty(inst.args[args.len()]).axes().len();
        for &index in &choice.indices[choice.indices.len() - depth..] {
            view = builder.index(view, index);
        }
        for &overlay in &choice.overlays {
            view = builder.lookup(overlay, view);
        }
        let results = self.access(values, inst, [args, &[view]].concat());
        let builder = &mut self.builder;
        let then = builder.close(Vec::new(), results);
        if is_last {
            builder.append(then.insts);
            return then.yields;
        }
        let is_chosen = builder.math(Operator::Eq, &[choice.selector, (first as i32).into()]);
        builder.open();
        let results = self.branch(values, inst, args, choice, first + 1);
        let otherwise = self.builder.close(Vec::new(), results);
        self.builder.branch(is_chosen, then, otherwise)
    }

    fn call(&mut self, values: &mut Substitution, inst: &Inst, callee: FuncId) {
        let (mut args, mut key) = (Vec::new(), (callee, Vec::new()));
        for &arg in &inst.args {
            let choice = self.choice(arg);
            args.extend(choice.is_none().then(|| values.get(arg)));
            key.1.push(
                choice.map(|choice| choice.map(|&part| self.builder.ty(*args.push_mut(part)))),
            );
        }
        let callee = self.callees.get(&key).copied().unwrap_or_else(|| {
            let expanded = expand(
                self.module,
                self.callees,
                &self.module.share(callee),
                &key.1,
            );
            let expanded = super::add_optimized(self.module, expanded);
            self.callees.insert(key, expanded);
            expanded
        });
        let results = values.rename(&mut self.builder, &inst.results);
        self.builder
            .define(Op::Call(callee), &args, &results, Vec::new());
    }
}
