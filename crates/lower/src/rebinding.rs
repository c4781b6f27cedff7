//! Classic loma's `a = b` for unsized arrays, which makes the parameter `a` mean `b` from then on.
//!
//! A variable of the IR cannot hold a view. So a rebound array becomes an int that says which
//! parameter it now is, and each use of it is a `choose`.

use std::collections::BTreeSet;
use std::ops::Range;

use ladera_hir::{Expr, ExprId, LocalKind, Stmt};
use ladera_ir::{Op, Operator, ScalarType, Type, Value};
use ladera_typeck::{Ty, holds_unsized_array};

use crate::function::Context;
use crate::places::Place;

#[derive(Default)]
pub(crate) struct Rebinding(Vec<Rebound>);

struct Rebound {
    leaves: Range<usize>,
    /// The first leaves of the arrays that it may be, or be a row of.
    candidates: BTreeSet<usize>,
    /// A cell with the position of the candidate that it is now.
    selector: Value,
    /// Cells whose last ones hold the indices of the row.
    indices: Vec<Value>,
}

impl Rebinding {
    fn holding(&self, leaf: usize) -> Option<&Rebound> {
        self.0.iter().find(|array| array.leaves.contains(&leaf))
    }

    /// The leaves that `leaf` may mean, or be a row of.
    fn candidates(&self, leaf: usize) -> Vec<usize> {
        let Some(array) = self.holding(leaf) else {
            return vec![leaf];
        };
        array
            .candidates
            .iter()
            .map(|first| first + leaf - array.leaves.start)
            .collect()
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
                let sources = self.rebinding.candidates(from);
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
        for array in &self.rebinding.0 {
            let itself = array.candidates.range(..array.leaves.start).count() as i32;
            self.builder.store(array.selector, itself.into());
        }
    }

    fn make_rebindable(&mut self, leaves: Range<usize>) {
        let deepest = (0..self.may_alias.len())
            .map(|leaf| self.axes(leaf))
            .max()
            .unwrap_or(0);
        let depth = deepest - self.axes(leaves.start);
        let mut cell = || self.builder.alloc(Type::cell(ScalarType::I32));
        self.rebinding.0.push(Rebound {
            candidates: BTreeSet::from([leaves.start]),
            selector: cell(),
            indices: (0..depth).map(|_| cell()).collect(),
            leaves,
        });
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
        if !holds_unsized_array(db, ty) {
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

    /// What a leaf means now.
    pub(crate) fn bound(&mut self, leaf: usize) -> Value {
        let Some(array) = self.rebinding.holding(leaf) else {
            return self.leaves[leaf];
        };
        let cells = [&array.selector].into_iter().chain(&array.indices);
        let mut args: Vec<Value> = cells.map(|&cell| self.builder.load(cell)).collect();
        args.extend(
            self.rebinding
                .candidates(leaf)
                .into_iter()
                .map(|leaf| self.leaves[leaf]),
        );
        self.builder
            .value(Op::Choose, &args, self.builder.ty(self.leaves[leaf]))
    }

    /// Makes the unsized arrays in `target` mean those in `source`.
    pub(crate) fn rebind(&mut self, target: &Place, source: &Place) {
        let (arrays, builder) = (&self.rebinding, &mut self.builder);
        let is_target = |array: &&Rebound| {
            target.indices.is_empty() && target.leaves.contains(&array.leaves.start)
        };
        for array in arrays.0.iter().filter(is_target) {
            let from = source.leaves.start + array.leaves.start - target.leaves.start;
            let (mut earlier, mut indices) = (0.into(), Vec::new());
            if let Some(origin) = arrays.holding(from) {
                earlier = builder.load(origin.selector);
                indices.extend(origin.indices.iter().map(|&cell| builder.load(cell)));
            }
            indices.extend(&source.indices);
            for (&cell, &index) in array.indices.iter().rev().zip(indices.iter().rev()) {
                builder.store(cell, index);
            }
            // The two arrays number their candidates differently.
            let mut selector = Value::from(0);
            for (old, candidate) in arrays.candidates(from).into_iter().enumerate() {
                let new = array.candidates.range(..candidate).count() as i32;
                let was_chosen = builder.math(Operator::Eq, &[earlier, (old as i32).into()]);
                selector = builder.math(Operator::Select, &[was_chosen, new.into(), selector]);
            }
            builder.store(array.selector, selector);
        }
    }
}
