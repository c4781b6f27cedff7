//! Whether a forward rule is linear in its tangents, as it must be to serve reverse mode too.
//!
//! The rule is optimised first, which makes values of its variables and small arrays. All of any
//! other root's memory counts as one value.

use ladera_ir::{Block, FuncId, Function, Inst, Module, Op, Operator, Position, Roots, Value};
use rustc_hash::FxHashMap;

/// How a value depends on the tangents. A zero is both of the next two.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Zero,
    Primal,
    Linear,
    /// Since that place.
    Nonlinear(Position),
}

use Kind::*;

impl Kind {
    /// Of a sum, or of a choice.
    fn or(self, other: Kind, at: Position) -> Kind {
        match (self, other) {
            (Zero, kind) | (kind, Zero) | (kind @ Nonlinear(_), _) | (_, kind @ Nonlinear(_)) => {
                kind
            }
            _ if self == other => self,
            _ => Nonlinear(at),
        }
    }

    fn times(self, other: Kind, at: Position) -> Kind {
        match (self, other) {
            (Zero, _) | (_, Zero) => Zero,
            (Primal, kind)
            | (kind, Primal)
            | (kind @ Nonlinear(_), _)
            | (_, kind @ Nonlinear(_)) => kind,
            (Linear, Linear) => Nonlinear(at),
        }
    }

    /// Where it stopped being of the `wanted` kind, which is `at` if no sooner.
    fn fault(self, wanted: Kind, at: Position) -> Option<Position> {
        match self.or(wanted, at) {
            Nonlinear(since) => Some(since),
            _ => None,
        }
    }

    fn called_at(self, call: Position) -> Kind {
        match self {
            Nonlinear(since) => Nonlinear(since.or(call)),
            kind => kind,
        }
    }
}

/// Where `rule` goes wrong. `None` if each tangent that it gives is provably linear in those that
/// it takes, and nothing else depends on them. The flags tell which parameters and results are
/// tangents.
pub fn nonlinearity(
    module: &Module,
    rule: FuncId,
    tangents: &[bool],
    tangent_results: &[bool],
) -> Option<Position> {
    let mut last = Position::CALLER;
    module[rule].body.walk(&mut |inst| last = inst.at.or(last));
    let (module, entries) = crate::resolve(module, &[rule]);
    let kinds = |flags: &[bool]| {
        Vec::from_iter(flags.iter().map(|&flag| if flag { Linear } else { Primal }))
    };
    let (params, results) = (kinds(tangents), kinds(tangent_results));
    let summary = summarise(
        &module,
        &mut FxHashMap::default(),
        entries[0],
        params.clone(),
    );
    let mut given = summary
        .results
        .iter()
        .zip(results)
        .chain(summary.params.iter().zip(params));
    let fault = summary
        .decision
        .or_else(|| given.find_map(|(kind, wanted)| kind.fault(wanted, last)));
    fault.map(|at| at.or(last))
}

#[derive(Clone)]
struct Summary {
    /// As the call leaves them.
    params: Vec<Kind>,
    results: Vec<Kind>,
    /// A condition, an index or a count that depends on a tangent.
    decision: Option<Position>,
}

type Summaries = FxHashMap<(FuncId, Vec<Kind>), Summary>;

fn summarise(module: &Module, known: &mut Summaries, id: FuncId, args: Vec<Kind>) -> Summary {
    let key = (id, args);
    if let Some(summary) = known.get(&key) {
        return summary.clone();
    }
    let function = &module[id];
    let mut pass = Analysis {
        module,
        known,
        function,
        roots: Roots::of(function),
        kinds: vec![Zero; function.vars.len()],
        decision: None,
        changed: true,
    };
    for (param, &kind) in function.body.params.iter().zip(&key.1) {
        pass.kinds[param.index()] = kind;
    }
    while std::mem::take(&mut pass.changed) {
        pass.block(&function.body);
    }
    let summary = Summary {
        params: function
            .body
            .params
            .iter()
            .map(|&p| pass.kind(p.into()))
            .collect(),
        results: function.body.yields.iter().map(|&y| pass.kind(y)).collect(),
        decision: pass.decision,
    };
    known.insert(key, summary.clone());
    summary
}

struct Analysis<'a> {
    module: &'a Module,
    known: &'a mut Summaries,
    function: &'a Function,
    roots: Roots,
    kinds: Vec<Kind>,
    decision: Option<Position>,
    changed: bool,
}

impl Analysis<'_> {
    fn kind(&self, value: Value) -> Kind {
        match value {
            Value::Var(var) => self.kinds[self.roots.root(var).index()],
            Value::Const(scalar) if scalar.to_f64() == 0.0 => Zero,
            Value::Const(_) => Primal,
        }
    }

    fn widen(&mut self, value: impl Into<Value>, kind: Kind, at: Position) {
        let Some(var) = value.into().var() else {
            return;
        };
        let known = &mut self.kinds[self.roots.root(var).index()];
        let widened = known.or(kind, at);
        self.changed |= std::mem::replace(known, widened) != widened;
    }

    fn flow(&mut self, from: Value, to: impl Into<Value>, at: Position) {
        self.widen(to, self.kind(from), at);
    }

    fn decide(&mut self, values: &[Value], at: Position) {
        let scalars = values
            .iter()
            .filter(|&&value| self.function.ty(value).scalar().is_some());
        let mut faults = scalars.filter_map(|&value| self.kind(value).fault(Primal, at));
        self.decision = self.decision.or(faults.next());
    }

    fn block(&mut self, block: &Block) {
        block.insts.iter().for_each(|inst| self.inst(inst));
    }

    fn inst(&mut self, inst: &Inst) {
        let (args, at) = (&inst.args, inst.at);
        match inst.op {
            Op::Math(operator) => self.widen(inst.results[0], self.math(operator, inst), at),
            Op::Length(_) => self.widen(inst.results[0], Primal, at),
            Op::Load => self.flow(args[0], inst.results[0], at),
            Op::Pop => {
                for &result in &inst.results {
                    let is_float = self.function.ty(result).is_float();
                    self.widen(
                        result,
                        if is_float { self.kind(args[0]) } else { Primal },
                        at,
                    );
                }
            }
            Op::Store | Op::Accumulate => self.flow(args[1], args[0], at),
            // A tape's ints and bools count and decide, so they are kept apart from its floats.
            Op::Push => {
                for &value in &args[1..] {
                    match self.function.ty(value).is_float() {
                        true => self.flow(value, args[0], at),
                        false => self.decide(&[value], at),
                    }
                }
            }
            Op::Call(callee) => self.call(inst, callee),
            Op::If => {
                self.decide(args, at);
                for arm in &inst.blocks {
                    self.block(arm);
                    for (&value, &result) in arm.yields.iter().zip(&inst.results) {
                        self.flow(value, result, at);
                    }
                }
            }
            Op::While | Op::For(_) => self.repeat(inst),
            Op::Assert(_) => self.decide(&args[..1], at),
            Op::Alloc | Op::Index | Op::Lookup | Op::Check => self.decide(args, at),
            Op::Print(_) => {}
            Op::Choose | Op::Copy | Op::Seed | Op::Derive(..) | Op::Checkpoint => {
                unreachable!("the rule is resolved")
            }
        }
    }

    fn math(&self, operator: Operator, inst: &Inst) -> Kind {
        let (kind, at) = (|position: usize| self.kind(inst.args[position]), inst.at);
        let gives_float = self.function.ty(inst.results[0]).is_float();
        let as_primal = |position: usize| kind(position).or(Primal, at);
        match operator {
            Operator::Neg | Operator::Convert(_) if gives_float => kind(0),
            Operator::Add | Operator::Sub => kind(0).or(kind(1), at),
            Operator::Mul | Operator::Scale => kind(0).times(kind(1), at),
            Operator::Div if as_primal(1) == Primal => kind(0),
            Operator::Select if as_primal(0) == Primal => kind(1).or(kind(2), at),
            _ => (0..inst.args.len()).fold(Primal, |all, position| all.or(as_primal(position), at)),
        }
    }

    fn repeat(&mut self, inst: &Inst) {
        let (body, at) = (&inst.blocks[0], inst.at);
        for &count in body.params[..1].iter().chain(&inst.results[..inst.lead()]) {
            self.widen(count, Primal, at);
        }
        inst.carried().for_each(|c| self.flow(c.first, c.param, at));
        self.block(body);
        for carried in inst.carried() {
            self.flow(carried.next, carried.param, at);
            self.flow(carried.param.into(), carried.result, at);
        }
        self.decide(&inst.args[..1], at);
        self.decide(&body.yields[..inst.lead()], at);
    }

    fn call(&mut self, inst: &Inst, callee: FuncId) {
        let (kinds, at) = (
            inst.args.iter().map(|&arg| self.kind(arg)).collect(),
            inst.at,
        );
        let summary = summarise(self.module, self.known, callee, kinds);
        self.decision = self.decision.or(summary.decision.map(|since| since.or(at)));
        for (&arg, kind) in inst.args.iter().zip(summary.params) {
            self.widen(arg, kind.called_at(at), at);
        }
        for (&result, kind) in inst.results.iter().zip(summary.results) {
            self.widen(result, kind.called_at(at), at);
        }
    }
}
