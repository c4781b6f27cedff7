//! Classic loma's `a = b` for unsized arrays, which makes the parameter `a` mean `b` from then on.
//!
//! A view in the IR has one root. So a rebound array becomes an int that says which parameter it
//! now is, and each use of it branches on that. The branches fold away where the int is known.

use std::collections::BTreeSet;
use std::ops::Range;

use ladera_hir::{Expr, ExprId, LocalKind, Stmt};
use ladera_ir::{Operator, Value};
use ladera_typeck::Ty;

use crate::function::Context;
use crate::places::Place;

#[derive(Default)]
pub(crate) struct Rebinding(Vec<Rebound>);

struct Rebound {
    leaves: Range<usize>,
    /// The first leaves of the arrays that it may be, or be a row of.
    candidates: BTreeSet<usize>,
    /// A cell with the candidate that it is now.
    selector: Value,
    /// Cells with the indices of the row.
    indices: Vec<Value>,
    /// The candidate that the code being lowered assumes.
    assumed: Option<usize>,
}

impl Rebinding {
    fn holding(&self, leaf: usize) -> Option<usize> {
        self.0.iter().position(|array| array.leaves.contains(&leaf))
    }
}

impl Context<'_, '_> {
    pub(crate) fn find_rebound_arrays(&mut self) {
        let mut flows = Vec::new();
        for (_, stmt) in self.body.stmts() {
            let &Stmt::Assign { target, value } = stmt else {
                continue;
            };
            let (Some(to), Some(from)) = (self.param_leaf(target), self.param_leaf(value)) else {
                continue;
            };
            for leaves in self.unsized_arrays(self.inference.ty(target), to) {
                flows.push((leaves.start, from + leaves.start - to));
                if self.rebinding.holding(leaves.start).is_none() {
                    self.make_rebindable(leaves);
                }
            }
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &(to, from) in &flows {
                let arrays = &self.rebinding;
                let sources: Vec<usize> = match arrays.holding(from).map(|k| &arrays.0[k]) {
                    Some(array) => array
                        .candidates
                        .iter()
                        .map(|c| c + from - array.leaves.start)
                        .collect(),
                    None => vec![from],
                };
                for array in self
                    .rebinding
                    .0
                    .iter_mut()
                    .filter(|array| array.leaves.start == to)
                {
                    sources
                        .iter()
                        .for_each(|&source| changed |= array.candidates.insert(source));
                }
            }
        }
    }

    fn make_rebindable(&mut self, leaves: Range<usize>) {
        let deepest = (0..self.may_alias.len())
            .map(|leaf| self.axes(leaf))
            .max()
            .unwrap_or(0);
        let array = Rebound {
            candidates: BTreeSet::from([leaves.start]),
            selector: self.builder.cell_with((leaves.start as i32).into()),
            indices: (0..deepest)
                .map(|_| self.builder.cell_with(0.into()))
                .collect(),
            assumed: None,
            leaves,
        };
        self.rebinding.0.push(array);
    }

    fn axes(&self, leaf: usize) -> usize {
        self.builder.ty(self.leaves[leaf]).axes().len()
    }

    /// The first leaf of a part of a parameter that is no number.
    fn param_leaf(&mut self, expr: ExprId) -> Option<usize> {
        let root = self
            .body
            .place_root(expr)
            .filter(|_| !self.inference.ty(expr).is_number())?;
        if self.body[root].kind != LocalKind::Param {
            return None;
        }
        let mut place = self.local(root);
        for part in self.body.spine(expr).collect::<Vec<_>>().into_iter().rev() {
            if let Expr::Field { base, .. } = self.body[part] {
                place = self.field(place, base, part);
            }
        }
        Some(place.leaves.start)
    }

    /// The leaves of each outermost array in a value that has an unsized array in it.
    fn unsized_arrays(&mut self, ty: &Ty, mut first: usize) -> Vec<Range<usize>> {
        let (db, leaves) = (self.lowerer.db, first..first + self.count_leaves(ty));
        if self
            .lowerer
            .types
            .leaves(db, ty)
            .iter()
            .all(|leaf| !leaf.axes.contains(&None))
        {
            return Vec::new();
        }
        let Ty::Struct(class) = ty else {
            return vec![leaves];
        };
        let mut arrays = Vec::new();
        for field in class.fields(db) {
            arrays.extend(self.unsized_arrays(&field.ty, first));
            first += self.count_leaves(&field.ty);
        }
        arrays
    }

    /// Lowers `body` once for each thing that the rebound arrays among `leaves` may be.
    pub(crate) fn for_each_binding(
        &mut self,
        leaves: &[usize],
        body: &mut dyn FnMut(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        let is_open = |array: &Rebound| {
            array.assumed.is_none() && leaves.iter().any(|leaf| array.leaves.contains(leaf))
        };
        let Some(k) = self.rebinding.0.iter().position(is_open) else {
            return body(self);
        };
        let candidates: Vec<usize> = self.rebinding.0[k].candidates.iter().copied().collect();
        let results = self.choose(k, &candidates, &mut |this| {
            this.for_each_binding(leaves, body)
        });
        self.rebinding.0[k].assumed = None;
        results
    }

    fn choose(
        &mut self,
        array: usize,
        candidates: &[usize],
        body: &mut dyn FnMut(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        if let &[only] = candidates {
            self.rebinding.0[array].assumed = Some(only);
            return body(self);
        }
        let (low, high) = candidates.split_at(candidates.len() / 2);
        let selector = self.builder.load(self.rebinding.0[array].selector);
        let is_low = self
            .builder
            .math(Operator::Lt, &[selector, (high[0] as i32).into()]);
        self.branch(is_low, |this, is_low| {
            this.choose(array, if is_low { low } else { high }, body)
        })
    }

    /// The leaf that `leaf` now means, and the indices of its row.
    pub(crate) fn bound(&mut self, leaf: usize) -> (usize, Vec<Value>) {
        let Some(array) = self.rebinding.holding(leaf).map(|k| &self.rebinding.0[k]) else {
            return (leaf, Vec::new());
        };
        let meant = array.assumed.expect("a binding is assumed") + leaf - array.leaves.start;
        let cells = array.indices[..self.axes(meant) - self.axes(leaf)].to_vec();
        (
            meant,
            cells
                .into_iter()
                .map(|cell| self.builder.load(cell))
                .collect(),
        )
    }

    /// Makes the unsized arrays in `target` mean those in `source`.
    pub(crate) fn rebind(&mut self, target: &Place, source: &Place) {
        for k in 0..self.rebinding.0.len() {
            let array = &self.rebinding.0[k];
            if !target.indices.is_empty() || !target.leaves.contains(&array.leaves.start) {
                continue;
            }
            let cells = [&[array.selector], &array.indices[..]].concat();
            let from = source.leaves.start + array.leaves.start - target.leaves.start;
            self.for_each_binding(&[from], &mut |this| {
                let (meant, row) = this.bound(from);
                let values = [&[(meant as i32).into()], &row[..], &source.indices].concat();
                cells
                    .iter()
                    .zip(values)
                    .for_each(|(&cell, value)| this.builder.store(cell, value));
                Vec::new()
            });
        }
    }
}
