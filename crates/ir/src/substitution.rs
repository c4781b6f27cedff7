//! The one substitution, which serves inlining, unrolling, specialisation and differentiation.
//!
//! It cannot capture: each copy of a definition gets a fresh variable.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Block, Builder, Function, Inst, Labels, Value, Values, Var};

/// Maps the variables of `source` to values of a function under construction.
pub struct Substitution<'f> {
    pub source: &'f Function,
    values: Vec<Option<Value>>,
    /// Every value that a variable has had, if there are labels to pass on.
    history: FxHashMap<Var, Vec<Value>>,
}

impl<'f> Substitution<'f> {
    pub fn new(source: &'f Function) -> Self {
        let values = vec![None; source.vars.len()];
        Substitution {
            source,
            values,
            history: FxHashMap::default(),
        }
    }

    pub fn bind(&mut self, var: Var, value: Value) {
        self.values[var.index()] = Some(value);
        if !self.source.labels.is_empty() {
            self.history.entry(var).or_default().push(value);
        }
    }

    /// The labels of `source`, on all that its values have become.
    pub fn labels(&self) -> Labels {
        let mut labels = Labels::new();
        for (old, label) in &self.source.labels {
            let new = old.var().map_or(std::slice::from_ref(old), |var| {
                self.history.get(&var).map_or(&[], Vec::as_slice)
            });
            labels.extend(new.iter().map(|&value| (value, label.clone())));
        }
        labels
    }

    pub fn bind_all(&mut self, vars: &[Var], values: &[Value]) {
        for (&var, &value) in vars.iter().zip(values) {
            self.bind(var, value);
        }
    }

    /// Binds each of `vars` to a new variable of its type.
    pub fn rename(&mut self, builder: &mut Builder, vars: &[Var]) -> Vec<Var> {
        let rename = |&var| {
            let fresh = builder.var(self.source.ty(var));
            self.bind(var, fresh.into());
            fresh
        };
        vars.iter().map(rename).collect()
    }

    pub fn try_get(&self, var: Var) -> Option<Value> {
        self.values[var.index()]
    }

    pub fn get(&self, value: impl Into<Value>) -> Value {
        match value.into() {
            Value::Var(var) => self.try_get(var).expect("a definition precedes its uses"),
            constant => constant,
        }
    }

    pub fn all<C: FromIterator<Value>>(&self, values: &[Value]) -> C {
        values.iter().map(|&value| self.get(value)).collect()
    }

    /// Copies `inst`, leaving each instruction directly inside it to `inner`.
    pub fn copy_with<P>(
        &mut self,
        pass: &mut P,
        builder: fn(&mut P) -> &mut Builder,
        inst: &Inst,
        mut inner: impl FnMut(&mut P, &mut Self, &Inst),
    ) {
        let mut copy_block = |block: &Block| {
            let params = self.rename(builder(pass), &block.params);
            builder(pass).open();
            for inst in &block.insts {
                inner(pass, self, inst);
            }
            builder(pass).close(params, self.all(&block.yields))
        };
        let blocks = inst.blocks.iter().map(&mut copy_block).collect();
        let (builder, args): (_, Values) = (builder(pass), self.all(&inst.args));
        let results = self.rename(builder, &inst.results);
        builder.at = inst.at;
        builder.define(inst.op.clone(), &args, &results, blocks);
    }

    pub fn copy(&mut self, builder: &mut Builder, inst: &Inst) {
        let inner = |builder: &mut Builder, this: &mut Self, inst: &Inst| this.copy(builder, inst);
        self.copy_with(builder, |builder| builder, inst, inner);
    }

    /// Ends the copy of `source`, keeping its name and attributes but not its rules.
    pub fn finish(&self, mut builder: Builder, params: Vec<Var>, yields: Vec<Value>) -> Function {
        let mut seen = FxHashSet::default();
        let labels = self.labels().into_iter().chain(builder.labels);
        builder.labels = labels.filter(|entry| seen.insert(entry.clone())).collect();
        let renamed = |old: &[Var]| {
            let new = old.iter().filter_map(|&param| self.try_get(param)?.var());
            new.filter(|var| params.contains(var)).collect()
        };
        Function {
            unique: renamed(&self.source.unique),
            dense: renamed(&self.source.dense),
            called_once: self.source.called_once,
            ..builder.finish(self.source.name.clone(), params, yields)
        }
    }
}
