//! How much work an item of a parallel loop is, which decides at run time whether threads pay.

use std::collections::{BTreeMap, BTreeSet};

use ladera_ir::{Block, Cost, FuncId, Function, Inst, Op, Operator, Type, Value, Var};
use rustc_hash::FxHashMap;

use super::Unit;
use super::body::{Body, name};

/// What an int is taken to be when nothing is known. It errs towards using threads.
const ASSUMED: f64 = 200.0;
const HIGHEST: f64 = 1e9;
const MOST_FACTORS: usize = 4;
const MOST_TERMS: usize = 8;

/// The rough size of an int or of some work: a sum of products of ints from outside.
#[derive(Clone, Default)]
pub(super) struct Estimate(BTreeMap<Vec<Var>, f64>);

impl Estimate {
    fn term(factors: Vec<Var>, coefficient: f64) -> Estimate {
        Estimate([(factors, coefficient)].into())
    }

    fn constant(size: f64) -> Estimate {
        Estimate::term(Vec::new(), size)
    }

    fn add_term(&mut self, mut factors: Vec<Var>, mut coefficient: f64) {
        factors.sort_unstable();
        let has_room = self.0.len() < MOST_TERMS || self.0.contains_key(&factors);
        if factors.len() > MOST_FACTORS || !has_room {
            coefficient *= ASSUMED.powi(factors.len() as i32);
            factors.clear();
        }
        let sum = self.0.entry(factors).or_default();
        *sum = (*sum + coefficient).min(HIGHEST);
    }

    fn plus(mut self, other: Estimate) -> Estimate {
        other
            .0
            .into_iter()
            .for_each(|(factors, coefficient)| self.add_term(factors, coefficient));
        self
    }

    fn times(self, other: Estimate) -> Estimate {
        let mut product = Estimate::default();
        for (left, a) in &self.0 {
            for (right, b) in &other.0 {
                product.add_term([&left[..], right].concat(), a * b);
            }
        }
        product
    }
}

struct Estimator<'u, 'm> {
    unit: &'u mut Unit<'m>,
    function: &'m Function,
    ints: FxHashMap<Var, Estimate>,
}

impl<'u, 'm> Estimator<'u, 'm> {
    fn new(
        unit: &'u mut Unit<'m>,
        function: &'m Function,
        outer: impl Iterator<Item = Var>,
    ) -> Self {
        let ints = outer.filter(|&var| function.ty(var) == Type::I32);
        let ints = ints
            .map(|var| (var, Estimate::term(vec![var], 1.0)))
            .collect();
        Estimator {
            unit,
            function,
            ints,
        }
    }

    fn int(&self, value: Value) -> Estimate {
        let known = value.var().and_then(|var| self.ints.get(&var)).cloned();
        let size = value.int().map_or(ASSUMED, |int| f64::from(int).abs());
        known.unwrap_or_else(|| Estimate::constant(size))
    }

    fn block(&mut self, block: &Block) -> Estimate {
        let insts = block.insts.iter();
        insts.fold(Estimate::default(), |sum, inst| sum.plus(self.inst(inst)))
    }

    fn inst(&mut self, inst: &Inst) -> Estimate {
        match inst.op {
            Op::Math(operator) => {
                if self.function.ty(inst.results[0]) == Type::I32 {
                    self.track(operator, &inst.args, inst.results[0]);
                }
                Estimate::constant(if operator.cost() == Cost::High {
                    15.0
                } else {
                    1.0
                })
            }
            Op::Call(callee) => self.call(callee, &inst.args),
            Op::For(_) => {
                let (trips, body) = (self.int(inst.args[0]), &inst.blocks[0]);
                self.ints.insert(body.params[0], trips.clone());
                trips.times(self.block(body))
            }
            Op::While => Estimate::constant(ASSUMED).times(self.block(&inst.blocks[0])),
            _ => inst
                .blocks
                .iter()
                .fold(Estimate::constant(1.0), |sum, inner| {
                    sum.plus(self.block(inner))
                }),
        }
    }

    fn track(&mut self, operator: Operator, args: &[Value], result: Var) {
        let size = match (operator, args) {
            (Operator::Add | Operator::Sub, &[a, b]) | (Operator::Select, &[_, a, b]) => {
                self.int(a).plus(self.int(b))
            }
            (Operator::Mul, &[a, b]) => self.int(a).times(self.int(b)),
            (Operator::Neg | Operator::Div, &[a, ..]) | (Operator::Rem, &[_, a]) => self.int(a),
            _ => return,
        };
        self.ints.insert(result, size);
    }

    fn call(&mut self, id: FuncId, args: &[Value]) -> Estimate {
        let callee = &self.unit.module[id];
        let params = &callee.body.params;
        if !self.unit.costs.contains_key(&id) {
            let cost =
                Estimator::new(self.unit, callee, params.iter().copied()).block(&callee.body);
            self.unit.costs.insert(id, cost);
        }
        let substituted = |(factors, &coefficient): (&Vec<Var>, &f64)| {
            let positions = factors
                .iter()
                .filter_map(|factor| params.iter().position(|param| param == factor));
            positions
                .map(|position| self.int(args[position]))
                .fold(Estimate::constant(coefficient), Estimate::times)
        };
        self.unit.costs[&id]
            .0
            .iter()
            .map(substituted)
            .fold(Estimate::default(), Estimate::plus)
    }
}

impl Body<'_, '_> {
    /// A C expression for the operations of one item, roughly.
    pub(super) fn item_cost(&mut self, parallel: &Inst, captured: &BTreeSet<Var>) -> String {
        let (total, kernel) = (parallel.args[0], &parallel.blocks[0]);
        let outer = captured.iter().copied().chain(total.var());
        let mut estimator = Estimator::new(self.unit, self.function, outer);
        estimator
            .ints
            .insert(kernel.params[0], estimator.int(total));
        let cost = Estimate::constant(1.0).plus(estimator.block(kernel));
        let term = |(factors, coefficient): (&Vec<Var>, &f64)| {
            let factors = factors
                .iter()
                .map(|&factor| format!(" * fabs((double){})", name(factor)));
            format!("{coefficient:?}{}", factors.collect::<String>())
        };
        cost.0.iter().map(term).collect::<Vec<_>>().join(" + ")
    }
}
