//! The way from a parameter to the place where its derivative is lost.

use ladera_hir::{Db, Diagnostic, Expr, ExprId, Item, LocalId};
use rustc_hash::FxHashMap;

use super::{Reach, Walk, reach};

/// A longer path is cut off.
const MOST_STEPS: usize = 12;

/// Adds a note for each variable and call on one path, and for its end.
pub(super) fn with_path(
    db: &dyn Db,
    mut warning: Diagnostic,
    mut item: Item,
    mut local: LocalId,
) -> Diagnostic {
    let (name, mut walk, mut passed) = (
        item.body(db)[local].ident.name.clone(),
        Walk::of(db, item),
        Vec::new(),
    );
    for _ in 0..MOST_STEPS {
        passed.push(local);
        let (body, step) = (walk.body, walk.step(local, &passed));
        let (expr, message) = match step {
            Some(Step::Stored(expr, next)) => {
                local = next;
                (
                    expr,
                    format!("`{name}` flows into `{}` here", body[next].ident.name),
                )
            }
            Some(Step::Passed(expr, callee, param)) => {
                let message = format!("`{name}` is passed to `{}` here", callee.name(db));
                // The library's code would tell the reader no more than its name.
                if callee.file(db).is_library(db) {
                    return warning.note_in(
                        item,
                        body.expr_range(expr),
                        format!(
                            "`{name}` reaches the result only through `{}` here",
                            callee.name(db)
                        ),
                    );
                }
                warning = warning.note_in(item, body.expr_range(expr), message);
                (item, local, walk, passed) = (callee, param, Walk::of(db, callee), Vec::new());
                continue;
            }
            Some(Step::Lost(expr)) => {
                let cause = match (&body[expr], walk.types.callee(expr)) {
                    (Expr::Call { .. }, Some(callee)) => format!("`{}`", callee.name(db)),
                    (Expr::Compare { .. }, _) => "a comparison".into(),
                    (Expr::Binary { op, .. }, _) if op.is_test() => "a comparison".into(),
                    _ if walk.is_cut(expr) => "an int".into(),
                    _ => "a condition".into(),
                };
                return warning.note_in(
                    item,
                    body.expr_range(expr),
                    format!("`{name}` reaches the result only through {cause} here"),
                );
            }
            None => break,
        };
        warning = warning.note_in(item, body.expr_range(expr), message);
    }
    warning
}

enum Step {
    Stored(ExprId, LocalId),
    Passed(ExprId, Item, LocalId),
    Lost(ExprId),
}

impl Walk<'_> {
    /// Where a use of `local` that reaches an output leads, other than back to a variable on the path.
    fn step(&self, local: LocalId, passed: &[LocalId]) -> Option<Step> {
        let (body, mut parents, mut holders) =
            (self.body, FxHashMap::default(), FxHashMap::default());
        body.exprs()
            .for_each(|(id, expr)| expr.each_operand(|operand| _ = parents.insert(operand, id)));
        for (holder, _) in body
            .locals()
            .filter(|(holder, _)| self.reaches[holder.index()] == Reach::Flat)
        {
            holders.extend(
                self.sources[holder.index()]
                    .iter()
                    .map(|&source| (source, holder)),
            );
        }
        let follow = |mut expr: ExprId| loop {
            let parent = parents.get(&expr).copied();
            match (parent, holders.get(&expr)) {
                _ if self.is_cut(expr) => return Some(Step::Lost(expr)),
                (_, Some(holder)) => {
                    return (!passed.contains(holder)).then_some(Step::Stored(expr, *holder));
                }
                (None, _) => return Some(Step::Lost(expr)),
                (Some(parent), _)
                    if let call = *self.method_calls.get(&parent).unwrap_or(&parent)
                        && let Some((callee, param)) = self.flat_param(call, expr) =>
                {
                    return Some(Step::Passed(call, callee, param));
                }
                (Some(parent), _) => expr = parent,
            }
        };
        let uses = body.exprs().filter(|&(id, expr)| {
            *expr == Expr::Local(local) && self.seen[id.index()] == Reach::Flat
        });
        uses.map(|(id, _)| id).find_map(follow)
    }

    /// The parameter that `arg` is passed to, if that has no slope.
    fn flat_param(&self, call: ExprId, arg: ExprId) -> Option<(Item, LocalId)> {
        let (callee, mut args) = self.passed(call)?;
        let param = LocalId::param(args.position(|given| given == Some(arg))?);
        (reach(self.db, callee, param) == Reach::Flat).then_some((callee, param))
    }
}
