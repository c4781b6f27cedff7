//! Variables and their parts, and reading and writing them leaf by leaf.

use std::ops::Range;

use ladera_hir::{ExprId, LocalId};
use ladera_ir::{Op, Value};
use ladera_typeck::Ty;

use crate::function::Context;

/// Some of [`Context::leaves`], each indexed alike. The indices have been checked.
#[derive(Clone)]
pub(crate) struct Place {
    pub(crate) leaves: Range<usize>,
    pub(crate) indices: Vec<Value>,
}

impl Place {
    pub(crate) fn whole(leaves: Range<usize>) -> Place {
        Place {
            leaves,
            indices: Vec::new(),
        }
    }
}

impl Context<'_, '_> {
    pub(crate) fn temporary(&mut self, leaves: Vec<Value>) -> Place {
        let first = self.leaves.len();
        self.leaves.extend(leaves);
        Place::whole(first..self.leaves.len())
    }

    pub(crate) fn local(&mut self, local: LocalId) -> Place {
        let first = self.locals[local.index()];
        Place::whole(first..first + self.count_leaves(self.inference.local_ty(local)))
    }

    /// The part of `whole`, the value of `base`, that the expression `field` names.
    pub(crate) fn field(&mut self, whole: Place, base: ExprId, field: ExprId) -> Place {
        let (Ty::Struct(class), Some(number)) =
            (self.inference.ty(base), self.inference.field_number(field))
        else {
            unreachable!("the checker found the field")
        };
        let offsets = &self
            .lowerer
            .types
            .class(self.lowerer.db, class.clone())
            .offsets;
        let first = whole.leaves.start;
        Place {
            leaves: first + offsets[number]..first + offsets[number + 1],
            ..whole
        }
    }

    pub(crate) fn element(&mut self, mut array: Place, index: Value) -> Place {
        let view = self.view(&array, array.leaves.start);
        self.builder.check(view, index);
        array.indices.push(index);
        array
    }

    /// One leaf of a place.
    pub(crate) fn view(&mut self, place: &Place, leaf: usize) -> Value {
        let whole = self.bound(leaf);
        place
            .indices
            .iter()
            .fold(whole, |view, &index| self.builder.index(view, index))
    }

    pub(crate) fn load(&mut self, place: &Place, leaf: usize) -> Value {
        let view = self.view(place, leaf);
        if self.builder.ty(view).scalar().is_some() {
            view
        } else {
            self.builder.load(view)
        }
    }

    /// What each leaf holds now: a scalar or a private array. An unsized array is not copied.
    pub(crate) fn snapshot(&mut self, place: &Place) -> Vec<Option<Value>> {
        let take = |leaf| match &self.builder.ty(self.leaves[leaf]).axes()[place.indices.len()..] {
            [] => Some(self.load(place, leaf)),
            axes if axes.contains(&None) => None,
            _ => {
                let view = self.view(place, leaf);
                Some(self.builder.copy_of(view))
            }
        };
        place.leaves.clone().map(take).collect()
    }

    pub(crate) fn assign(&mut self, place: &Place, snapshot: Vec<Option<Value>>) {
        for (leaf, value) in place.leaves.clone().zip(snapshot) {
            let Some(value) = value else { continue };
            let op = if self.builder.ty(value).scalar().is_some() {
                Op::Store
            } else {
                Op::Copy
            };
            let view = self.view(place, leaf);
            self.builder.effect(op, &[view, value]);
        }
    }
}
