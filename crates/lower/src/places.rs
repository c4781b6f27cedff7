//! Variables and their parts, and reading and writing them leaf by leaf.

use std::ops::Range;

use ladera_hir::{ExprId, LocalId};
use ladera_ir::{Op, Type, Value};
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
        let offsets = &self.lowerer.types.class(self.lowerer.db, *class).offsets;
        let first = whole.leaves.start;
        Place {
            leaves: first + offsets[number]..first + offsets[number + 1],
            ..whole
        }
    }

    pub(crate) fn element(&mut self, mut array: Place, index: Value) -> Place {
        let first = array.leaves.start;
        self.for_each_binding(&[first], &mut |this| {
            let view = this.view(&array, first);
            this.builder.check(view, index);
            Vec::new()
        });
        array.indices.push(index);
        array
    }

    /// One leaf of a place. Call it inside [`Self::for_each_binding`].
    pub(crate) fn view(&mut self, place: &Place, leaf: usize) -> Value {
        let (leaf, outer) = self.bound(leaf);
        let indices = outer.iter().chain(&place.indices);
        indices.fold(self.leaves[leaf], |view, &index| {
            self.builder.index(view, index)
        })
    }

    /// How many axes a leaf has left in `place`; `None` if one of them has no fixed length.
    fn rank(&self, place: &Place, leaf: usize) -> Option<usize> {
        let ty = self.builder.ty(self.leaves[leaf]);
        let axes = &ty.axes()[place.indices.len()..];
        (!axes.contains(&None)).then_some(axes.len())
    }

    pub(crate) fn load(&mut self, place: &Place, leaf: usize) -> Value {
        if self.builder.ty(self.leaves[leaf]).scalar().is_some() {
            return self.leaves[leaf];
        }
        self.for_each_binding(&[leaf], &mut |this| {
            let cell = this.view(place, leaf);
            vec![this.builder.load(cell)]
        })[0]
    }

    /// Does `op`, which is a store, a sum or a copy, to one leaf.
    pub(crate) fn write(&mut self, op: Op, place: &Place, leaf: usize, value: Value) {
        self.for_each_binding(&[leaf], &mut |this| {
            let view = this.view(place, leaf);
            this.builder.effect(op.clone(), &[view, value]);
            Vec::new()
        });
    }

    /// What each leaf holds now: a scalar or a private array. An unsized array is not copied.
    pub(crate) fn snapshot(&mut self, place: &Place) -> Vec<Option<Value>> {
        let take = |leaf| {
            if self.rank(place, leaf)? == 0 {
                return Some(self.load(place, leaf));
            }
            let whole = self.builder.ty(self.leaves[leaf]);
            let axes = whole.axes()[place.indices.len()..].into();
            let copy = self.builder.alloc(Type::Buffer(whole.element()?, axes));
            self.for_each_binding(&[leaf], &mut |this| {
                let view = this.view(place, leaf);
                this.builder.effect(Op::Copy, &[copy, view]);
                Vec::new()
            });
            Some(copy)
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
            self.write(op, place, leaf, value);
        }
    }
}
