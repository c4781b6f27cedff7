//! The users' names for values. They change no result, and lowering gives them only on request.

use std::sync::Arc;

use crate::{Position, Value};

/// A variable of the source, or a derivative of one. A value may have several, of which the first is the best.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// `x`, or a part of it such as `p.mass` or `v[0]`.
    pub name: Arc<str>,
    /// Where the variable is first named.
    pub declared: Position,
    /// How many times it has been differentiated.
    pub order: u32,
    /// Whether this is the backward sweep's copy of the value.
    pub is_again: bool,
}

pub type Labels = Vec<(Value, Label)>;

impl Label {
    /// That of its tangent or its adjoint.
    pub fn derived(&self) -> Label {
        Label {
            order: self.order + 1,
            is_again: false,
            ..self.clone()
        }
    }

    pub fn again(&self) -> Label {
        Label {
            is_again: true,
            ..self.clone()
        }
    }

    /// The name of the whole variable.
    pub fn variable(&self) -> &str {
        self.name.split(['.', '[']).next().unwrap_or_default()
    }

    /// With `d_` for each derivative.
    pub fn spelling(&self) -> String {
        "d_".repeat(self.order as usize) + &self.name
    }
}

/// The labels of each value, in order.
pub fn labels_by_value(labels: &Labels) -> rustc_hash::FxHashMap<Value, Vec<&Label>> {
    let mut grouped = rustc_hash::FxHashMap::<_, Vec<_>>::default();
    labels
        .iter()
        .for_each(|(value, label)| grouped.entry(*value).or_default().push(label));
    grouped
}
