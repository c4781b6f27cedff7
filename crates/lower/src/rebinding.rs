//! Classic loma's `a = b` for unsized arrays, which makes the parameter `a` mean `b` from then on.
//!
//! A variable of the IR cannot hold a view. So a rebound leaf becomes an int that says which
//! parameter it now is, and each use of it is a `choose`.

use std::collections::{BTreeMap, BTreeSet};

use ladera_hir::{Expr, ExprId, LocalKind, Stmt};
use ladera_ir::{Op, Operator, Value, Var};

use crate::emitter::Emitter;
use crate::frame::Frame;
use crate::value::{Part, Val};
use crate::views::{Axis, View};

#[derive(Default)]
pub(crate) struct Rebinding(BTreeMap<Var, Rebound>);

#[derive(Clone)]
struct Rebound {
    /// The roots that it may be, or be a row of.
    candidates: BTreeSet<Var>,
    /// A cell with the position of the candidate that it is now.
    selector: Value,
    /// Cells whose last ones hold the indices of the row.
    indices: Vec<Value>,
}

impl Rebinding {
    fn candidates(&self, root: Var) -> BTreeSet<Var> {
        self.0
            .get(&root)
            .map_or_else(|| [root].into(), |array| array.candidates.clone())
    }
}

/// The root of an unsized array.
fn unsized_root(part: &Part) -> Option<Var> {
    part.view()
        .filter(|view| view.cells().is_none())?
        .root
        .var()
}

impl Frame<'_, '_> {
    pub(crate) fn find_rebound_arrays(&mut self) {
        let mut flows = Vec::new();
        for (_, stmt) in self.body.stmts() {
            if let &Stmt::Assign { target, value } = stmt
                && ladera_typeck::holds_unsized_array(self.out.db, self.types.ty(target))
                && let (Some(to), Some(from)) = (self.param_part(target), self.param_part(value))
            {
                let roots = to
                    .pairs(&from)
                    .map(|(to, from)| unsized_root(to).zip(unsized_root(from)));
                flows.extend(roots.flatten());
            }
        }
        let out = &mut *self.out;
        let rank = |out: &Emitter, root: Var| out.builder.ty(root).axes().len();
        let deepest = flows
            .iter()
            .map(|&(_, from)| rank(out, from))
            .max()
            .unwrap_or(0);
        for root in BTreeSet::from_iter(flows.iter().map(|&(to, _)| to)) {
            let depth = deepest - rank(out, root);
            let rebound = Rebound {
                candidates: [root].into(),
                selector: out.builder.cell_with(0.into()),
                indices: (0..depth)
                    .map(|_| out.builder.cell_with(0.into()))
                    .collect(),
            };
            out.rebinding.0.insert(root, rebound);
            out.are_params_apart = false;
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &(to, from) in &flows {
                for source in out.rebinding.candidates(from) {
                    let array = out
                        .rebinding
                        .0
                        .get_mut(&to)
                        .expect("each target is rebound");
                    changed |= array.candidates.insert(source);
                }
            }
        }
        for (root, array) in out.rebinding.0.clone() {
            let itself = array.candidates.range(..root).count() as i32;
            out.builder.store(array.selector, itself.into());
        }
    }

    /// The leaves of a part of a parameter, without its indices.
    fn param_part(&self, expr: ExprId) -> Option<Val> {
        let root = self
            .body
            .place_root(expr)
            .filter(|&root| self.body[root].kind == LocalKind::Param)?;
        let spine: Vec<ExprId> = self.body.spine(expr).collect();
        let fields = spine
            .iter()
            .rev()
            .filter(|&&part| matches!(self.body[part], Expr::Field { .. }));
        let numbers = fields.filter_map(|&field| self.types.field_number(field));
        Some(
            numbers
                .fold(self.locals.get(&root)?, |whole, number| {
                    &whole.parts()[number]
                })
                .clone(),
        )
    }
}

impl Emitter<'_> {
    /// What a root means now.
    pub(crate) fn bound(&mut self, root: Value) -> Value {
        let Some(array) = root
            .var()
            .and_then(|root| self.rebinding.0.get(&root))
            .cloned()
        else {
            return root;
        };
        let cells = [array.selector].into_iter().chain(array.indices);
        let mut args: Vec<Value> = cells.map(|cell| self.builder.load(cell)).collect();
        args.extend(array.candidates.into_iter().map(Value::Var));
        let ty = self.builder.ty(root);
        self.builder.value(Op::Choose, &args, ty)
    }

    /// Makes an unsized array mean `source`.
    pub(crate) fn rebind(&mut self, target: &View, source: &View) {
        let arrays = &self.rebinding.0;
        let (Some(array), Some(from)) = (
            target
                .root
                .var()
                .and_then(|root| arrays.get(&root))
                .cloned(),
            source.root.var(),
        ) else {
            return;
        };
        let (mut earlier, mut indices) = (0.into(), Vec::new());
        if let Some(origin) = arrays.get(&from).cloned() {
            earlier = self.builder.load(origin.selector);
            indices.extend(origin.indices.iter().map(|&cell| self.builder.load(cell)));
        }
        for axis in &source.axes {
            if let Axis::At(index) = *axis {
                indices.push(index);
            }
        }
        for (&cell, &index) in array.indices.iter().rev().zip(indices.iter().rev()) {
            self.builder.store(cell, index);
        }
        // The two arrays number their candidates differently.
        let mut selector = Value::from(0);
        for (old, candidate) in self.rebinding.candidates(from).into_iter().enumerate() {
            let new = array.candidates.range(..candidate).count() as i32;
            let was_chosen = self.math(Operator::Eq, &[earlier, (old as i32).into()]);
            selector = self.select(was_chosen, new.into(), selector);
        }
        self.builder.store(array.selector, selector);
    }
}
