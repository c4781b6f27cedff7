//! What the simplifier knows about the ints and bools that it has made, at the place where it is.

use rustc_hash::{FxHashMap, FxHashSet};

use super::algebra::Operands;
use crate::Operator::{self, *};
use crate::{Polynomial, ScalarType, Value, Var};

/// How many definitions deep a question is followed, which keeps each one's cost constant.
const DEPTH: usize = 4;

/// The least and the greatest value of an int, as signed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Range(i64, i64);

impl Range {
    const ANY: Range = Range(i32::MIN as i64, i32::MAX as i64);
    pub(super) const COUNT: Range = Range(0, i32::MAX as i64);

    /// What is left of exact bounds once ints wrap.
    fn wrapped(self) -> Range {
        if self.0 >= Self::ANY.0 && self.1 <= Self::ANY.1 {
            self
        } else {
            Self::ANY
        }
    }

    fn plus(self, other: Range) -> Range {
        Range(
            self.0.saturating_add(other.0),
            self.1.saturating_add(other.1),
        )
    }

    fn times(self, other: Range) -> Range {
        let corners = [
            (self.0, other.0),
            (self.0, other.1),
            (self.1, other.0),
            (self.1, other.1),
        ];
        let widen = |range: Range, (a, b): (i64, i64)| {
            let product = a.saturating_mul(b);
            Range(range.0.min(product), range.1.max(product))
        };
        corners.into_iter().fold(Range(i64::MAX, i64::MIN), widen)
    }
}

enum Undo {
    Range(Var, Range),
    Equal(Var),
    Less((Value, Value)),
}

#[derive(Default)]
pub(super) struct Facts {
    definitions: FxHashMap<Var, (Operator, Operands)>,
    /// For a trip number, what it is below, both taken as unsigned.
    ends: FxHashMap<Var, Value>,
    ranges: FxHashMap<Var, Range>,
    equals: FxHashMap<Var, Value>,
    /// Pairs of ints, the first of which is the lesser.
    less: FxHashSet<(Value, Value)>,
    /// What holds only to the end of its block.
    undo: Vec<Undo>,
}

impl Facts {
    pub(super) fn mark(&self) -> usize {
        self.undo.len()
    }

    /// Forgets what was assumed since `mark`.
    pub(super) fn forget(&mut self, mark: usize) {
        for undo in self.undo.drain(mark..).rev() {
            match undo {
                Undo::Range(var, range) => _ = self.ranges.insert(var, range),
                Undo::Equal(var) => _ = self.equals.remove(&var),
                Undo::Less(pair) => _ = self.less.remove(&pair),
            }
        }
    }

    pub(super) fn definition(&self, value: Value) -> Option<(Operator, &Operands)> {
        let (operator, args) = self.definitions.get(&value.var()?)?;
        Some((*operator, args))
    }

    /// The simplest value that `value` is known to equal.
    pub(super) fn resolve(&self, value: Value) -> Value {
        value
            .var()
            .and_then(|var| self.equals.get(&var))
            .copied()
            .unwrap_or(value)
    }

    fn range(&self, value: Value) -> Range {
        match self.resolve(value) {
            Value::Var(var) => self.ranges.get(&var).copied().unwrap_or(Range::ANY),
            constant => constant
                .int()
                .map_or(Range::ANY, |n| Range(n.into(), n.into())),
        }
    }

    pub(super) fn is_count(&self, value: Value) -> bool {
        self.range(value).0 >= 0
    }

    pub(super) fn narrow(&mut self, value: Value, to: Range) {
        let old = self.range(value);
        let new = Range(old.0.max(to.0), old.1.min(to.1));
        // An empty range belongs to code that never runs.
        if let Some(var) = self
            .resolve(value)
            .var()
            .filter(|_| new != old && new.0 <= new.1)
        {
            self.undo.push(Undo::Range(var, old));
            self.ranges.insert(var, new);
        }
    }

    pub(super) fn define(&mut self, var: Var, operator: Operator, args: Operands, ty: ScalarType) {
        if ty == ScalarType::I32 {
            self.narrow(var.into(), self.range_of(operator, &args).wrapped());
        }
        self.definitions.insert(var, (operator, args));
    }

    fn range_of(&self, operator: Operator, args: &[Value]) -> Range {
        let range = |position: usize| self.range(args[position]);
        match operator {
            Add => range(0).plus(range(1)),
            Sub => range(0).plus(range(1).times(Range(-1, -1))),
            Mul => range(0).times(range(1)),
            Div if range(0).0 >= 0 && range(1).0 >= 0 => Range(0, range(0).1 / range(1).0.max(1)),
            Rem if range(0).0 >= 0 && range(1).0 > 0 => Range(0, range(1).1 - 1),
            BitAnd if range(1).0 >= 0 => Range(0, range(1).1),
            Select => self.range_of_select(args[0], args[1], args[2]),
            _ => Range::ANY,
        }
    }

    fn range_of_select(&self, condition: Value, yes: Value, no: Value) -> Range {
        let (mut a, b) = (self.range(yes), self.range(no));
        if let Some((Lt | Le, compared)) = self.definition(condition) {
            let (low, high) = (compared[0], compared[1]);
            if (low, high) == (yes, no) {
                return Range(a.0.min(b.0), a.1.min(b.1));
            } else if (low, high) == (no, yes) {
                return Range(a.0.max(b.0), a.1.max(b.1));
            } else if self.is_count(low)
                && self.polynomial(high).minus(&self.polynomial(low)) == self.polynomial(yes)
            {
                a = Range(0, (self.range(high).1 - self.range(low).0).max(0));
            }
        }
        Range(a.0.min(b.0), a.1.max(b.1))
    }

    /// The value of a comparison of ints, if it is known.
    pub(super) fn compare(&self, operator: Operator, x: Value, y: Value) -> Option<bool> {
        let is_less = |x, y| self.range(x).1 < self.range(y).0 || self.less.contains(&(x, y));
        let is_at_most = |x, y| x == y || self.range(x).1 <= self.range(y).0 || is_less(x, y);
        match operator {
            Lt if is_less(x, y) => Some(true),
            Lt => is_at_most(y, x).then_some(false),
            Le => self.compare(Lt, y, x).map(|holds| !holds),
            Ne if is_less(x, y) || is_less(y, x) => Some(true),
            Ne => Some(self.polynomial(x).minus(&self.polynomial(y)).constant()? != 0),
            Eq => self.compare(Ne, x, y).map(|holds| !holds),
            _ => None,
        }
    }

    fn equate(&mut self, value: Value, with: Value) {
        if let Some(var) = value.var().filter(|var| !self.equals.contains_key(var)) {
            self.equals.insert(var, with);
            self.undo.push(Undo::Equal(var));
        }
    }

    /// `is_int` tells a comparison of ints from one of floats, whose opposite need not hold.
    pub(super) fn assume(&mut self, condition: Value, holds: bool, is_int: &dyn Fn(Value) -> bool) {
        let mut pending = vec![(condition, holds, DEPTH)];
        while let Some((condition, holds, depth)) = pending.pop() {
            self.equate(condition, holds.into());
            let Some((operator, args)) = self.definition(condition).filter(|_| depth > 0) else {
                continue;
            };
            match (operator, holds) {
                (Not, _) => pending.push((args[0], !holds, depth - 1)),
                (And, true) | (Or, false) => {
                    pending.extend(args.iter().map(|&arg| (arg, holds, depth - 1)))
                }
                (Lt | Le, true) if is_int(args[0]) => self.order(args[0], args[1], operator == Lt),
                (Lt | Le, false) if is_int(args[0]) => self.order(args[1], args[0], operator == Le),
                _ => {}
            }
        }
    }

    fn order(&mut self, low: Value, high: Value, is_strict: bool) {
        let gap = i64::from(is_strict);
        self.narrow(low, Range(i64::MIN, self.range(high).1 - gap));
        self.narrow(high, Range(self.range(low).0 + gap, i64::MAX));
        if is_strict && self.less.insert((low, high)) {
            self.undo.push(Undo::Less((low, high)));
        }
    }

    /// After an `assert` that two lengths are equal, one stands for both.
    pub(super) fn assert(&mut self, condition: Value, is_int: &dyn Fn(Value) -> bool) {
        if let Some((Eq, args)) = self
            .definition(condition)
            .filter(|(_, args)| is_int(args[0]))
        {
            let (mut kept, mut other) = (args[0], args[1]);
            if other.constant().is_some() {
                (kept, other) = (other, kept);
            }
            self.narrow(kept, self.range(other));
            self.equate(other, self.resolve(kept));
        }
        self.assume(condition, true, is_int);
    }

    /// `index` has passed a `check`.
    pub(super) fn checked(&mut self, index: Value, length: Value) {
        if self.is_count(length) {
            self.narrow(index, Range::COUNT);
            self.order(index, length, true);
        }
    }

    /// Enters a counted loop.
    pub(super) fn count(&mut self, trip: Var, trips: Value) {
        let end = match self.definition(trips) {
            Some((Select, args)) if args[2] == 0.into() => args[1],
            _ => trips,
        };
        self.ends.insert(trip, end);
        if self.is_count(trips) {
            self.narrow(end, Range(1, self.range(trips).1));
            self.checked(trip.into(), end);
        }
    }

    fn polynomial(&self, value: Value) -> Polynomial {
        self.expand(value, DEPTH)
    }

    fn expand(&self, value: Value, depth: usize) -> Polynomial {
        let value = self.resolve(value);
        let definition = self.definition(value).filter(|_| depth > 0);
        let expanded = definition.and_then(|(operator, args)| {
            Polynomial::apply(operator, |k| self.expand(args[k], depth - 1))
        });
        expanded.unwrap_or_else(|| Polynomial::of(value))
    }

    /// Bounds of the exact value, which is the wrapped one wherever they are those of an int.
    fn bounds(&self, polynomial: &Polynomial) -> Range {
        let term = |(coefficient, factors): (i32, &[Var])| {
            let ranges = factors.iter().map(|&factor| self.range(factor.into()));
            ranges.fold(self.range(coefficient.into()), Range::times)
        };
        // Terms that fit an int cannot saturate their sum.
        let fits = |range: Range| {
            if range.wrapped() == range {
                range
            } else {
                Range(-1 << 48, 1 << 48)
            }
        };
        polynomial
            .terms()
            .map(term)
            .map(fits)
            .fold(Range(0, 0), Range::plus)
            .wrapped()
    }

    /// Whether `index` is below `length`, both taken as unsigned.
    pub(super) fn is_below(&self, index: Value, length: Value) -> bool {
        let end = index.var().and_then(|trip| self.ends.get(&trip));
        end.is_some_and(|&end| self.resolve(end) == length)
            || self.is_count(index)
                && (length == (-1).into() || self.compare(Lt, index, length) == Some(true))
            || self.stays_below(&self.polynomial(index), &self.polynomial(length), DEPTH)
    }

    /// Tries the first and the last value of the innermost trip number in `index`.
    fn stays_below(&self, index: &Polynomial, length: &Polynomial, depth: usize) -> bool {
        let is_trip = |var: &Var| self.ends.contains_key(var) && self.is_count(self.ends[var]);
        let Some(trip) = index.vars().filter(is_trip).max().filter(|_| depth > 0) else {
            let bounds = self.bounds(index);
            return bounds.0 >= 0 && bounds.1 < self.bounds(length).0;
        };
        let (one, number) = (Polynomial::of(1.into()), Polynomial::of(trip.into()));
        let last = self.polynomial(self.ends[&trip]).minus(&one);
        let least = match index.factor_of(trip).constant() {
            Some(1) => index.minus(&number),
            Some(-1) => index.plus(&number).minus(&last),
            _ => return self.stays_below(index, length, 0),
        };
        // Neither part reaches 2^31, so their sum does not wrap.
        let (start, most) = (self.bounds(&least), least.plus(&last));
        start.0 >= 0
            && match length.minus(&most).constant() {
                Some(gap) => {
                    gap > 0
                        && start.1 + self.range(self.ends[&trip]).1 - 1 + i64::from(gap) < 1 << 32
                }
                None => [most.plus(&one), most]
                    .iter()
                    .any(|top| self.stays_below(top, length, depth - 1)),
            }
    }
}
