//! Forward mode: each active value gets a tangent, computed beside it.

use ladera_ir::{
    Block, Builder, Differential, FuncId, Function, Inst, Label, Op, Operator, Substitution, Sweep,
    Value, Var, opt,
};

use crate::Differentiator;
use crate::activity::{Activity, Mask};

/// Each parameter and result that `mask` names is followed by its tangent.
pub(crate) fn differentiate(ad: &mut Differentiator, function: &Function, mask: &Mask) -> Function {
    let mut pass = Forward {
        activity: Activity::of(&ad.module, function, mask),
        ad,
        builder: Builder::default(),
        values: Substitution::new(function),
        tangents: vec![None; function.vars.len()],
    };
    let params = pass.define_paired(&function.body.params, &mask.params);
    function.body.insts.iter().for_each(|inst| pass.inst(inst));
    let results = pass.paired(&function.body.yields, &mask.results);
    let unique_tangents = function
        .unique
        .iter()
        .filter_map(|p| pass.tangents[p.index()]?.var());
    let tangent = |(value, label): &(Value, Label)| {
        Some((pass.tangents[value.var()?.index()]?, label.derived()))
    };
    pass.builder
        .labels
        .extend(function.labels.iter().filter_map(tangent));
    let mut derivative = pass.values.finish(pass.builder, params, results);
    derivative.unique.extend(unique_tangents);
    let dense_tangents = function
        .dense
        .iter()
        .filter_map(|p| pass.tangents[p.index()]?.var());
    derivative.dense.extend(dense_tangents);
    derivative.name += ".fwd";
    derivative
}

struct Forward<'a> {
    ad: &'a mut Differentiator,
    activity: Activity,
    builder: Builder,
    values: Substitution<'a>,
    /// `None` stands for zero.
    tangents: Vec<Option<Value>>,
}

impl Forward<'_> {
    fn tangent(&self, value: Value) -> Option<Value> {
        self.tangents[value.var()?.index()]
    }

    fn tangent_or_zero(&self, value: Value) -> Value {
        self.tangent(value)
            .unwrap_or_else(|| self.builder.zero_like(self.values.get(value)))
    }

    fn define_tangent(&mut self, var: Var) -> Var {
        let tangent = self.builder.var(self.values.source.ty(var));
        self.tangents[var.index()] = Some(tangent.into());
        tangent
    }

    /// `values`, each followed by its tangent where `active` says so.
    fn paired(&self, values: &[Value], active: &[bool]) -> Vec<Value> {
        let pair = |(&value, &active): (&Value, &bool)| {
            [
                Some(self.values.get(value)),
                active.then(|| self.tangent_or_zero(value)),
            ]
        };
        values.iter().zip(active).flat_map(pair).flatten().collect()
    }

    fn define_paired(&mut self, vars: &[Var], active: &[bool]) -> Vec<Var> {
        let mut defined = Vec::new();
        for (&var, &active) in vars.iter().zip(active) {
            defined.extend(self.values.rename(&mut self.builder, &[var]));
            defined.extend(active.then(|| self.define_tangent(var)));
        }
        defined
    }

    fn is_float(&self, value: impl Into<Value>) -> bool {
        self.values.source.ty(value).may_hold_floats()
    }

    fn inst(&mut self, inst: &Inst) {
        if !inst.blocks.is_empty() {
            return self.region(inst);
        }
        if let Op::Call(callee) = inst.op
            && let Some(mask) = self.activity.of_call(&self.ad.module, inst)
        {
            return match &self.ad.module[callee].rules {
                Some(rules) => self.apply(
                    inst,
                    rules.forward.expect("the checker asks for a forward rule"),
                ),
                None => self.call(inst, callee, mask),
            };
        }
        self.values.copy(&mut self.builder, inst);
        let shadow = inst.args.first().and_then(|&memory| self.tangent(memory));
        let mut args = Vec::from_iter(shadow);
        match inst.op {
            Op::Math(operator) => return self.math(inst, operator),
            Op::Alloc if self.activity.is_active(inst.results[0]) => {
                args = self.values.all(&inst.args)
            }
            Op::Load | Op::Pop if shadow.is_some() => {}
            Op::Index | Op::Lookup if shadow.is_some() => args.push(self.values.get(inst.args[1])),
            Op::Accumulate if self.tangent(inst.args[1]).is_none() => return,
            Op::Store | Op::Accumulate | Op::Push if shadow.is_some() => {
                let floats = inst.args[1..].iter().filter(|&&arg| self.is_float(arg));
                args.extend(floats.map(|&arg| self.tangent_or_zero(arg)));
            }
            _ => return,
        }
        let floats: Vec<Var> = inst
            .results
            .iter()
            .copied()
            .filter(|&r| self.is_float(r))
            .collect();
        let results: Vec<Var> = floats.into_iter().map(|r| self.define_tangent(r)).collect();
        self.builder
            .define(inst.op.clone(), &args, &results, Vec::new());
    }

    fn math(&mut self, inst: &Inst, operator: Operator) {
        let result = inst.results[0];
        if !self.activity.is_active(result) {
            return;
        }
        self.builder.at.sweep = Sweep::Tangent(operator);
        let (mut sum, ty) = (None, self.builder.element(self.values.get(result)));
        for (operand, &arg) in inst.args.iter().enumerate() {
            if let Some(tangent) = self.tangent(arg)
                && let Some(term) = operator.chain(&mut Site(self, inst), operand, tangent, ty)
            {
                sum = Some(sum.map_or(term, |sum| self.builder.math(Operator::Add, &[sum, term])));
            }
        }
        self.tangents[result.index()] = sum;
    }

    fn call(&mut self, inst: &Inst, callee: FuncId, mask: Mask) {
        let mask = self.ad.variant(callee, mask);
        let args = self.paired(&inst.args, &mask.params);
        let results = self.define_paired(&inst.results, &mask.results);
        let key = (callee, mask);
        let derivative = self.ad.tangents.get(&key).copied().unwrap_or_else(|| {
            let callee = self.ad.module.share(callee);
            let derivative = differentiate(self.ad, &callee, &key.1);
            let derivative = opt::add_optimized(&mut self.ad.module, derivative);
            self.ad.tangents.insert(key, derivative);
            derivative
        });
        self.builder.at = inst.at;
        self.builder
            .define(Op::Call(derivative), &args, &results, Vec::new());
    }

    /// A rule takes a tangent for every float, so inactive memory gets one of zeros.
    fn apply(&mut self, call: &Inst, rule: FuncId) {
        self.builder.at = call.at;
        self.builder.at.sweep = Sweep::Rule;
        let mut args = Vec::new();
        for &arg in &call.args {
            let value = *args.push_mut(self.values.get(arg));
            if self.builder.ty(value).is_float() {
                args.push(self.tangent_or_zero(arg));
            } else if self.is_float(arg) {
                args.push(
                    self.tangent(arg)
                        .unwrap_or_else(|| self.builder.alloc_like(value)),
                );
            }
        }
        let floats: Vec<bool> = call.results.iter().map(|&r| self.is_float(r)).collect();
        let results = self.define_paired(&call.results, &floats);
        self.builder
            .define(Op::Call(rule), &args, &results, Vec::new());
    }

    fn region(&mut self, inst: &Inst) {
        // A loop's arguments and parameters line up, and its last ones with its results.
        let merged = if inst.is_loop() {
            &inst.blocks[0].params[..]
        } else {
            &inst.results
        };
        let active: Vec<bool> = merged
            .iter()
            .map(|&var| self.activity.is_active(var))
            .collect();
        let results_active = &active[active.len() - inst.results.len()..];
        let args = self.paired(&inst.args, if inst.is_loop() { &active } else { &[false] });
        let differentiate = |block: &Block| {
            let params = self.define_paired(&block.params, &active);
            self.builder.open();
            block.insts.iter().for_each(|inst| self.inst(inst));
            let yields = self.paired(&block.yields, results_active);
            self.builder.close(params, yields)
        };
        let blocks = inst.blocks.iter().map(differentiate).collect();
        let results = self.define_paired(&inst.results, results_active);
        self.builder.at = inst.at;
        self.builder
            .define(inst.op.clone(), &args, &results, blocks);
    }
}

struct Site<'a, 'f>(&'a mut Forward<'f>, &'a Inst);

impl Differential for Site<'_, '_> {
    fn operand(&mut self, index: usize) -> Value {
        self.0.values.get(self.1.args[index])
    }

    fn result(&mut self) -> Value {
        self.0.values.get(self.1.results[0])
    }

    fn math(&mut self, operator: Operator, args: &[Value]) -> Value {
        self.0.builder.math(operator, args)
    }
}
