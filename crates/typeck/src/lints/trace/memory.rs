//! What is known of values and variables while a function is traced. The default is to know nothing.

use ladera_hir::{Item, TextRange};

/// The most parts of one variable that are told apart.
const MAX_PARTS: usize = 16;

/// The starting value of an `Out` parameter.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Start {
    pub(crate) param: usize,
    /// Where it was read; `None` until it is.
    pub(crate) read: Option<(Item, TextRange)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Value {
    pub(super) constant: Option<i32>,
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
            ..Value::default()
        }
    }

    pub(super) fn plus(self, other: Value) -> Value {
        Value {
            constant: None,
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
pub(super) type Path = Vec<Option<i32>>;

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
