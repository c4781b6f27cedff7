//! What is known of values and variables while a function is traced. The default is to know nothing.

use ladera_hir::{BinaryOp, Item, LocalId, TextRange};
use smallvec::SmallVec;

/// The most parts of one variable that are told apart.
const MAX_PARTS: usize = 16;

/// The starting value of an `Out` parameter.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Start {
    pub(crate) param: LocalId,
    /// Where it was read; `None` until it is.
    pub(crate) read: Option<(Item, TextRange)>,
}

/// An int that is `stride` times the work item's number, plus `offset`, plus the value that the
/// variable `symbol` had at the start.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Line {
    pub(super) stride: i32,
    pub(super) offset: i32,
    pub(super) symbol: Option<LocalId>,
}

impl Line {
    pub(super) const WORK_ITEM: Line = Line {
        stride: 1,
        offset: 0,
        symbol: None,
    };

    pub(super) fn symbol(local: LocalId) -> Line {
        Line {
            symbol: Some(local),
            ..Line::default()
        }
    }

    pub(super) fn constant(self) -> Option<i32> {
        (self.stride == 0 && self.symbol.is_none()).then_some(self.offset)
    }

    pub(super) fn binary(self, op: BinaryOp, other: Line) -> Option<Line> {
        let (stride, offset, symbol) = match (op, self.symbol, other.symbol) {
            (BinaryOp::Add, symbol, None) | (BinaryOp::Add, None, symbol) => (
                self.stride.checked_add(other.stride),
                self.offset.checked_add(other.offset),
                symbol,
            ),
            (BinaryOp::Sub, own, taken) if taken.is_none() || own == taken => (
                self.stride.checked_sub(other.stride),
                self.offset.checked_sub(other.offset),
                own.xor(taken),
            ),
            (BinaryOp::Mul, None, None) => {
                let (factor, line) = other
                    .constant()
                    .map(|it| (it, self))
                    .or(self.constant().map(|it| (it, other)))?;
                (
                    line.stride.checked_mul(factor),
                    line.offset.checked_mul(factor),
                    None,
                )
            }
            _ => return None,
        };
        Some(Line {
            stride: stride?,
            offset: offset?,
            symbol,
        })
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Value {
    pub(super) constant: Option<i32>,
    pub(super) line: Option<Line>,
    /// Whether it owes nothing to the trips of a loop.
    pub(super) is_steady: bool,
    /// Whether every work item has the same value.
    pub(super) is_uniform: bool,
    /// Whether it has a derivative by an `In` parameter.
    pub(super) is_active: bool,
    /// What the value depends on.
    pub(super) start: Option<Start>,
    /// What its derivative depends on.
    pub(super) needs: Option<Start>,
}

impl Value {
    pub(super) fn literal(constant: Option<i32>) -> Value {
        Value {
            constant,
            is_uniform: true,
            is_steady: true,
            ..Value::default()
        }
    }

    pub(super) fn as_line(self) -> Option<Line> {
        self.line.or(self.constant.map(|offset| Line {
            offset,
            ..Line::default()
        }))
    }

    /// Something made from this in a way that is not followed.
    pub(super) fn vague(self) -> Value {
        Value {
            is_uniform: self.is_uniform,
            is_steady: self.is_steady,
            ..Value::default()
        }
    }

    pub(super) fn plus(self, other: Value) -> Value {
        Value {
            constant: None,
            line: None,
            is_steady: self.is_steady && other.is_steady,
            is_uniform: self.is_uniform && other.is_uniform,
            is_active: self.is_active || other.is_active,
            start: self.start.or(other.start),
            needs: self.needs.or(other.needs),
        }
    }

    pub(super) fn times(self, other: Value) -> Value {
        let partial = |of: Value, by: Value| of.start.filter(|_| by.is_active);
        let sum = self.plus(other);
        let needs = sum.needs.or(partial(self, other)).or(partial(other, self));
        Value { needs, ..sum }
    }

    /// The result of a function whose slope depends on its argument.
    pub(super) fn curved(self) -> Value {
        self.times(self)
    }

    /// As an int or a comparison, which carries no derivative.
    pub(super) fn flat(self) -> Value {
        Value {
            is_active: false,
            needs: None,
            ..self
        }
    }

    /// The value after a branch that gives this one or `other`.
    fn either(self, other: Value, is_uniform_choice: bool) -> Value {
        let sum = self.plus(other);
        Value {
            constant: self.constant.filter(|_| self.constant == other.constant),
            is_uniform: sum.is_uniform && is_uniform_choice,
            start: other.start.and(self.start),
            ..sum
        }
    }
}

/// Field numbers and indices; `None` for an index that is not a constant.
pub(super) type Path = SmallVec<Option<i32>, 4>;

/// A [`Path`] in terms of the work item's number.
pub(super) type Cell = SmallVec<Line, 4>;

fn may_overlap(a: &[Option<i32>], b: &[Option<i32>]) -> bool {
    a.iter()
        .zip(b)
        .all(|(a, b)| a.is_none() || b.is_none() || a == b)
}

#[derive(Clone, Default)]
pub(super) struct Variable {
    /// The value of all that is not in `parts`.
    rest: Value,
    /// The writes to fields and elements, in order.
    parts: Vec<(Path, Value)>,
}

impl Variable {
    pub(super) fn new(rest: Value) -> Self {
        Variable {
            rest,
            parts: Vec::new(),
        }
    }

    pub(super) fn read(&self, path: &[Option<i32>]) -> Value {
        match self.parts.iter().rfind(|(part, _)| may_overlap(part, path)) {
            None => self.rest,
            Some((part, value)) if path.starts_with(part) && !part.contains(&None) => *value,
            Some(_) => Value::default(),
        }
    }

    pub(super) fn write(&mut self, path: &[Option<i32>], value: Value) {
        if path.is_empty() {
            return *self = Variable::new(value);
        }
        if self.parts.len() >= MAX_PARTS {
            *self = self.blurred();
        }
        self.rest.needs = None;
        for (_, old) in self
            .parts
            .iter_mut()
            .filter(|(part, _)| may_overlap(part, path))
        {
            old.needs = None;
        }
        self.parts.push((path.into(), value));
    }

    pub(super) fn needs(&self) -> impl Iterator<Item = Start> {
        let parts = self.parts.iter().map(|(_, value)| value);
        parts.chain([&self.rest]).filter_map(|value| value.needs)
    }

    /// Without anything that is known of single parts.
    pub(super) fn blurred(&self) -> Variable {
        Variable::new(Value {
            needs: self.needs().next(),
            ..Value::default()
        })
    }

    /// The variable after a branch on `condition` that leaves it as this or as `other`.
    pub(super) fn either(&self, other: &Variable, condition: Value) -> Variable {
        let choose = |a: Value, b: Value| {
            let mut value = a.either(b, condition.is_uniform);
            value.needs = value
                .needs
                .or(condition.start.filter(|_| a.is_active != b.is_active));
            value
        };
        if self.parts.len() + other.parts.len() > MAX_PARTS {
            return self.blurred();
        }
        let parts = self
            .parts
            .iter()
            .chain(&other.parts)
            .map(|(path, written)| {
                let mut value = choose(self.read(path), other.read(path));
                value.needs = value.needs.or(written.needs);
                (path.clone(), value)
            });
        Variable {
            rest: choose(self.rest, other.rest),
            parts: parts.collect(),
        }
    }

    pub(super) fn is_whole(&self) -> bool {
        self.parts.is_empty()
    }
}
