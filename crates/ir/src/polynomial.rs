//! Int values as polynomials in other values, to tell whether two indices can meet.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Builder, Function, Op, Operator, Type, Value, Var};

/// Sorted factors.
type Monomial = SmallVec<Var, 3>;

/// Coefficients wrap, as the ints that they describe do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Polynomial(BTreeMap<Monomial, i32>);

impl Polynomial {
    const MOST_TERMS: usize = 12;
    const HIGHEST_DEGREE: usize = 4;

    pub fn of(value: Value) -> Polynomial {
        Polynomial::sum([match value {
            Value::Var(var) => (Monomial::from(&[var]), 1),
            Value::Const(_) => (Monomial::new(), value.int().unwrap_or(0)),
        }])
    }

    fn sum(terms: impl IntoIterator<Item = (Monomial, i32)>) -> Polynomial {
        let mut sum = BTreeMap::new();
        for (monomial, coefficient) in terms {
            let total: &mut i32 = sum.entry(monomial).or_default();
            *total = total.wrapping_add(coefficient);
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        Polynomial(sum)
    }

    pub fn plus(&self, other: &Polynomial) -> Polynomial {
        Polynomial::sum(self.0.clone().into_iter().chain(other.0.clone()))
    }

    pub fn negated(&self) -> Polynomial {
        self.times(&Polynomial::of((-1).into()))
    }

    pub fn times(&self, other: &Polynomial) -> Polynomial {
        Polynomial::sum(self.0.iter().flat_map(|(left, a)| {
            other.0.iter().map(move |(right, b)| {
                let mut factors: Monomial = left.iter().chain(right).copied().collect();
                factors.sort_unstable();
                (factors, a.wrapping_mul(*b))
            })
        }))
    }

    /// The part with variables, and the constant term.
    pub fn split(mut self) -> (Polynomial, i32) {
        let constant = self.0.remove(&Monomial::new()).unwrap_or(0);
        (self, constant)
    }

    pub fn constant(&self) -> Option<i32> {
        let (variable, constant) = self.clone().split();
        variable.0.is_empty().then_some(constant)
    }

    pub fn vars(&self) -> impl Iterator<Item = Var> {
        self.0.keys().flatten().copied()
    }

    /// `q` such that this is `q * var` plus terms without `var`.
    pub fn factor_of(&self, var: Var) -> Polynomial {
        Polynomial::sum(self.0.iter().filter_map(|(monomial, &coefficient)| {
            let mut rest = monomial.clone();
            rest.remove(monomial.iter().position(|&factor| factor == var)?);
            Some((rest, coefficient))
        }))
    }

    pub fn minus(&self, other: &Polynomial) -> Polynomial {
        self.plus(&other.negated())
    }

    /// Each coefficient, with its factors.
    pub(crate) fn terms(&self) -> impl Iterator<Item = (i32, &[Var])> {
        self.0
            .iter()
            .map(|(factors, &coefficient)| (coefficient, &factors[..]))
    }

    /// Computes it, with what `value_of` gives for each variable.
    pub fn emit(&self, builder: &mut Builder, value_of: impl Fn(Var) -> Value) -> Value {
        self.terms().fold(0.into(), |sum, (coefficient, factors)| {
            let times =
                |product, &factor: &Var| builder.math(Operator::Mul, &[product, value_of(factor)]);
            let term = factors.iter().fold(coefficient.into(), times);
            builder.math(Operator::Add, &[sum, term])
        })
    }

    /// The result of an int operator, if it is a small polynomial in the operands.
    pub(crate) fn apply(
        operator: Operator,
        operand: impl Fn(usize) -> Polynomial,
    ) -> Option<Polynomial> {
        let polynomial = match operator {
            Operator::Neg => operand(0).negated(),
            Operator::Add => operand(0).plus(&operand(1)),
            Operator::Sub => operand(0).minus(&operand(1)),
            Operator::Mul => operand(0).times(&operand(1)),
            _ => return None,
        };
        polynomial.is_small().then_some(polynomial)
    }

    fn is_small(&self) -> bool {
        let is_low = |monomial: &Monomial| monomial.len() <= Self::HIGHEST_DEGREE;
        self.0.len() <= Self::MOST_TERMS && self.0.keys().all(is_low)
    }
}

/// The polynomial of each int of a function. What is not a small sum or product stands for itself.
pub struct Polynomials(FxHashMap<Var, Polynomial>);

impl Polynomials {
    pub fn of(function: &Function) -> Polynomials {
        let mut known = Polynomials(FxHashMap::default());
        function.body.walk(&mut |inst| {
            let Op::Math(operator) = inst.op else { return };
            if function.ty(inst.results[0]) != Type::I32 {
                return;
            }
            if let Some(polynomial) = Polynomial::apply(operator, |k| known.get(inst.args[k])) {
                known.0.insert(inst.results[0], polynomial);
            }
        });
        known
    }

    pub fn get(&self, value: Value) -> Polynomial {
        let known = value.var().and_then(|var| self.0.get(&var));
        known.cloned().unwrap_or_else(|| Polynomial::of(value))
    }
}
