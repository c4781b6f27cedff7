//! The lengths of arrays, as polynomials in normal form.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use ladera_hir::{BinaryOp, ExprId, Item, Kind, LocalId, Name};

/// A type parameter, by its position among those of its signature.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Generic {
    pub index: u32,
    pub kind: Kind,
    pub name: Name,
}

/// An inference variable. None is left in a finished result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var {
    pub(crate) id: u32,
    pub(crate) kind: Kind,
}

/// What a size, or for the first two a type, is made of.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Atom {
    Param(Arc<Generic>),
    Var(Var),
    /// An int parameter or local that is never reassigned.
    Local(Item, LocalId, Name),
    /// The value that an expression had when it last ran. Only a run-time check compares it.
    Runtime(ExprId),
    Apply(Function, Arc<[Size; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Function {
    Min,
    Max,
    FloorDiv,
    Mod,
}

/// A coefficient, which wraps as ints do, and sorted factors.
pub(crate) type Term = (i32, Vec<Atom>);

/// A negative size is a length of 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Size {
    Fixed(i32),
    Sum(Arc<[Term]>),
    /// Only the array itself knows it, as in `Array[T]`.
    Unknown,
}

impl From<Atom> for Size {
    fn from(atom: Atom) -> Size {
        Size::Sum([(1, vec![atom])].into())
    }
}

impl Size {
    /// A size with more atoms is left to run time, or repeated squaring could fill the memory.
    const MAX_ATOMS: usize = 128;

    pub fn fixed(&self) -> Option<i32> {
        match self {
            Size::Fixed(size) => Some(*size),
            _ => None,
        }
    }

    /// The atom that is all there is to it.
    pub fn as_atom(&self) -> Option<&Atom> {
        match self {
            Size::Sum(terms) => match &terms[..] {
                [(1, factors)] if factors.len() == 1 => factors.first(),
                _ => None,
            },
            _ => None,
        }
    }

    pub(crate) fn terms(&self) -> Option<Vec<Term>> {
        match self {
            Size::Fixed(size) => Some(vec![(*size, Vec::new())]),
            Size::Sum(terms) => Some(terms.to_vec()),
            Size::Unknown => None,
        }
    }

    pub(crate) fn sum(terms: impl IntoIterator<Item = Term>) -> Size {
        let mut sum = BTreeMap::<Vec<Atom>, i32>::new();
        for (coefficient, factors) in terms {
            let total = sum.entry(factors).or_default();
            *total = total.wrapping_add(coefficient);
        }
        let constant = sum.remove(&Vec::new()).unwrap_or(0);
        sum.retain(|_, coefficient| *coefficient != 0);
        if sum.is_empty() {
            return Size::Fixed(constant);
        }
        let terms = sum
            .into_iter()
            .map(|(factors, coefficient)| (coefficient, factors));
        let size = Size::Sum(
            terms
                .chain((constant != 0).then(|| (constant, Vec::new())))
                .collect(),
        );
        let mut atoms = 0;
        size.visit(&mut |_| atoms += 1);
        if atoms > Size::MAX_ATOMS {
            Size::Unknown
        } else {
            size
        }
    }

    pub(crate) fn plus(&self, other: &Size) -> Size {
        let terms = self.terms().zip(other.terms());
        terms.map_or(Size::Unknown, |(left, right)| {
            Size::sum(left.into_iter().chain(right))
        })
    }

    pub(crate) fn minus(&self, other: &Size) -> Size {
        self.plus(&other.times(&Size::Fixed(-1)))
    }

    pub(crate) fn times(&self, other: &Size) -> Size {
        let Some((left, right)) = self.terms().zip(other.terms()) else {
            return Size::Unknown;
        };
        Size::sum(left.iter().flat_map(|(a, first)| {
            right.iter().map(move |(b, second)| {
                let mut factors = [&first[..], second].concat();
                factors.sort_unstable();
                (a.wrapping_mul(*b), factors)
            })
        }))
    }

    /// The quotient, if every coefficient has `divisor` as a factor.
    pub(crate) fn divided(&self, divisor: i32) -> Option<Size> {
        let divide = |(coefficient, factors): Term| {
            (coefficient.checked_rem(divisor)? == 0).then(|| (coefficient / divisor, factors))
        };
        self.terms()?
            .into_iter()
            .map(divide)
            .collect::<Option<Vec<_>>>()
            .map(Size::sum)
    }

    pub(crate) fn apply(function: Function, a: Size, b: Size) -> Size {
        let floor = |a: i32, b: i32| (f64::from(a) / f64::from(b)).floor() as i64 as i32;
        let exact = b.fixed().and_then(|divisor| a.divided(divisor));
        match (function, &a, &b, a.minus(&b).fixed(), exact) {
            (_, Size::Unknown, ..) | (_, _, Size::Unknown, ..) => Size::Unknown,
            (Function::FloorDiv | Function::Mod, _, Size::Fixed(0), ..) => Size::Unknown,
            (Function::Min, .., Some(excess), _) => {
                if excess <= 0 {
                    a
                } else {
                    b
                }
            }
            (Function::Max, .., Some(excess), _) => {
                if excess >= 0 {
                    a
                } else {
                    b
                }
            }
            (Function::FloorDiv, .., Some(quotient)) => quotient,
            (Function::Mod, .., Some(_)) => Size::Fixed(0),
            (Function::FloorDiv, &Size::Fixed(a), &Size::Fixed(b), ..) => Size::Fixed(floor(a, b)),
            (Function::Mod, &Size::Fixed(a), &Size::Fixed(b), ..) => {
                Size::Fixed(a.wrapping_sub(floor(a, b).wrapping_mul(b)))
            }
            _ => {
                let mut operands = [a, b];
                if matches!(function, Function::Min | Function::Max) {
                    operands.sort_unstable();
                }
                Size::sum([(1, vec![Atom::Apply(function, operands.into())])])
            }
        }
    }

    /// `self op other` on ints; unknown for an operator that sizes lack.
    pub(crate) fn binary(&self, op: BinaryOp, other: &Size) -> Size {
        match (op, other.fixed()) {
            (BinaryOp::Add, _) => self.plus(other),
            (BinaryOp::Sub, _) => self.minus(other),
            (BinaryOp::Mul, _) => self.times(other),
            (BinaryOp::FloorDiv, _) => Size::apply(Function::FloorDiv, self.clone(), other.clone()),
            (BinaryOp::Rem, _) => Size::apply(Function::Mod, self.clone(), other.clone()),
            (BinaryOp::Pow, Some(exponent @ 0..32)) => {
                (0..exponent).fold(Size::Fixed(1), |power, _| power.times(self))
            }
            (BinaryOp::Shl, Some(count @ 0..32)) => self.times(&Size::Fixed(1 << count)),
            _ => Size::Unknown,
        }
    }

    /// Visits every atom, however deep.
    pub fn visit(&self, visit: &mut dyn FnMut(&Atom)) {
        let Size::Sum(terms) = self else { return };
        for atom in terms.iter().flat_map(|(_, factors)| factors) {
            visit(atom);
            if let Atom::Apply(_, operands) = atom {
                operands.iter().for_each(|operand| operand.visit(visit));
            }
        }
    }

    pub fn has(&self, wanted: impl Fn(&Atom) -> bool) -> bool {
        let mut found = false;
        self.visit(&mut |atom| found |= wanted(atom));
        found
    }

    /// Whether only a run-time check can compare it with another.
    pub fn is_dynamic(&self) -> bool {
        *self == Size::Unknown || self.has(|atom| matches!(atom, Atom::Runtime(_)))
    }

    /// Replaces all at once the atoms that `new` has a size for.
    pub(crate) fn rewrite(&self, new: &mut dyn FnMut(&Atom) -> Option<Size>) -> Size {
        let Size::Sum(terms) = self else {
            return self.clone();
        };
        let mut factor = |atom: &Atom| match atom {
            Atom::Apply(function, operands) => Size::apply(
                *function,
                operands[0].rewrite(new),
                operands[1].rewrite(new),
            ),
            _ => new(atom).unwrap_or_else(|| atom.clone().into()),
        };
        if let Some(atom) = self.as_atom() {
            return factor(atom);
        }
        terms
            .iter()
            .fold(Size::Fixed(0), |sum, (coefficient, factors)| {
                let product = factors
                    .iter()
                    .fold(Size::Fixed(*coefficient), |product, atom| {
                        product.times(&factor(atom))
                    });
                sum.plus(&product)
            })
    }

    /// Whether this cannot be negative, given that none of `assumed` is.
    pub(crate) fn is_provably_natural(&self, assumed: &[Size]) -> bool {
        let holds = |size: &Size| size.least(assumed).is_some_and(|least| least >= 0);
        holds(self) || assumed.iter().any(|known| holds(&self.minus(known)))
    }

    /// The inequality that says that this is not negative.
    pub fn as_constraint(&self) -> String {
        let terms = self.terms().unwrap_or_default().into_iter();
        let positive = Size::sum(terms.filter(|(coefficient, _)| *coefficient > 0));
        match (positive.minus(self), positive.fixed()) {
            (bound, None) => format!("{positive} >= {bound}"),
            (bounded, Some(_)) => format!("{bounded} <= {positive}"),
        }
    }

    /// A number that this is never below.
    fn least(&self, assumed: &[Size]) -> Option<i64> {
        let least = |atom: &Atom| match atom {
            Atom::Param(_) => {
                let bounds = assumed
                    .iter()
                    .filter_map(|known| Size::from(atom.clone()).minus(known).fixed());
                bounds.chain([0]).max().map(i64::from)
            }
            Atom::Apply(function, operands) => match (
                function,
                operands[0].least(assumed),
                operands[1].least(assumed),
            ) {
                (Function::Min, a, b) => a.min(b),
                (Function::Max, a, b) => a.max(b),
                (Function::FloorDiv, Some(a), Some(1..)) => {
                    Some(a.div_euclid(operands[1].fixed()?.into()))
                }
                (Function::Mod, _, Some(1..)) => Some(0),
                _ => None,
            },
            _ => None,
        };
        self.terms()?
            .iter()
            .try_fold(0i64, |sum, (coefficient, factors)| {
                let times = |product: i64, atom| {
                    product.checked_mul(least(atom).filter(|&it| it >= 0 && *coefficient > 0)?)
                };
                sum.checked_add(factors.iter().try_fold(i64::from(*coefficient), times)?)
            })
    }
}

impl fmt::Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let grouped = |size: &Size| match size.fixed().is_some() || size.as_atom().is_some() {
            true => size.to_string(),
            false => format!("({size})"),
        };
        match self {
            Atom::Param(generic) => f.write_str(&generic.name),
            Atom::Local(.., name) => f.write_str(name),
            Atom::Var(_) | Atom::Runtime(_) => f.write_str("_"),
            Atom::Apply(function, operands) => match (function, &**operands) {
                (Function::Min, [a, b]) => write!(f, "min({a}, {b})"),
                (Function::Max, [a, b]) => write!(f, "max({a}, {b})"),
                (Function::FloorDiv, [a, b]) => write!(f, "{} // {}", grouped(a), grouped(b)),
                (Function::Mod, [a, b]) => write!(f, "{} % {}", grouped(a), grouped(b)),
            },
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(mut terms) = self.terms().filter(|_| !self.is_dynamic()) else {
            return f.write_str("_");
        };
        terms.sort_by_key(|(coefficient, _)| *coefficient < 0);
        for (position, (coefficient, factors)) in terms.iter().enumerate() {
            f.write_str(match (position, *coefficient < 0) {
                (0, false) => "",
                (0, true) => "-",
                (_, false) => " + ",
                (_, true) => " - ",
            })?;
            let magnitude = coefficient.unsigned_abs();
            let number = (magnitude != 1 || factors.is_empty()).then(|| magnitude.to_string());
            let factor = |atom: &Atom| match atom {
                Atom::Apply(Function::FloorDiv | Function::Mod, _)
                    if *coefficient != 1 || factors.len() > 1 =>
                {
                    format!("({atom})")
                }
                _ => atom.to_string(),
            };
            let parts: Vec<String> = number
                .into_iter()
                .chain(factors.iter().map(factor))
                .collect();
            f.write_str(&parts.join(" * "))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn param(index: u32, name: &str) -> Size {
        let (kind, name) = (Kind::Size, name.into());
        Atom::Param(Generic { index, kind, name }.into()).into()
    }

    #[test]
    fn equal_polynomials_have_one_form() {
        let (n, m, one) = (param(0, "N"), param(1, "M"), Size::Fixed(1));
        let product = n.plus(&one).times(&m.minus(&one));
        assert_eq!(product, m.times(&n).plus(&m).minus(&one).minus(&n));
        assert_eq!(product.to_string(), "N * M + M - N - 1");
        assert_eq!(n.plus(&n).binary(BinaryOp::FloorDiv, &Size::Fixed(2)), n);
        assert_eq!(Size::apply(Function::Min, n.plus(&one), n.clone()), n);
        assert_eq!(
            Size::apply(Function::Max, n.clone(), m.clone()),
            Size::apply(Function::Max, m, n)
        );
    }

    #[test]
    fn a_bound_follows_from_the_assumptions() {
        let (n, m) = (param(0, "N"), param(1, "M"));
        let assumed = [n.minus(&Size::Fixed(3)), m.minus(&n)];
        assert!(
            n.times(&n)
                .minus(&Size::Fixed(9))
                .is_provably_natural(&assumed)
        );
        assert!(m.minus(&Size::Fixed(3)).is_provably_natural(&assumed));
        assert!(!n.minus(&Size::Fixed(4)).is_provably_natural(&assumed));
        assert!(!n.minus(&m).is_provably_natural(&assumed));
    }
}
