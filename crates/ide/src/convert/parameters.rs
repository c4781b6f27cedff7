//! How each parameter must be passed, where a bare annotation would not do what `In` does.

use ladera_hir::{Db, Direction, Expr, ExprId, Item, LocalId, Mode, Stmt};
use ladera_typeck::{Callee, Ty, functions, holds_unsized_array, infer, signature};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Program;

#[derive(Default)]
pub(super) struct Passing {
    /// The `In` arrays that a function writes into, itself or through a call.
    written: FxHashSet<(Item, usize)>,
    /// The functions that may be given one array twice. A bare array would not show the other's writes.
    aliased: FxHashSet<Item>,
}

/// The function that `item` is or derives from, and whether a step of that is in reverse mode.
fn primal(db: &dyn Db, mut item: Item) -> (Item, bool) {
    let mut is_reversed = false;
    while let Some(derivative) = signature(db, item).derivative {
        is_reversed |= derivative.mode == Mode::Reverse;
        item = derivative.operand;
    }
    (item, is_reversed)
}

fn calls(db: &dyn Db, caller: Item) -> impl Iterator<Item = (Item, &[ExprId])> {
    let exprs = caller.body(db).exprs();
    exprs.filter_map(
        move |(id, expr)| match (expr, infer(db, caller).callee(id)?) {
            (Expr::Call { args, .. }, Callee::Function(callee)) => Some((callee, &args[..])),
            _ => None,
        },
    )
}

pub(super) fn is_shared(db: &dyn Db, ty: &Ty) -> bool {
    ty.is_array() || holds_unsized_array(db, ty)
}

impl Passing {
    pub(super) fn of(program: &Program) -> Result<Passing, String> {
        let (db, mut passing) = (program.db, Passing::default());
        let all: Vec<Item> = functions(db, program.file).collect();
        passing.find_written(db, &all);
        for &item in &all {
            let (function, is_reversed) = primal(db, item);
            let params = signature(db, function).params.iter().enumerate();
            let mut written = params.filter(|&(at, _)| passing.written.contains(&(function, at)));
            if let Some((_, param)) = written.next().filter(|_| is_reversed) {
                let reason = format!(
                    "has an `In` array that is written, `{}`, and as `InOut` it would change `{}`",
                    param.name,
                    item.name(db)
                );
                let range = param.origin.map(|(_, range)| range).unwrap_or_default();
                return Err(program.refusal(function, range, &reason));
            }
        }
        passing.find_aliased(db, all);
        Ok(passing)
    }

    /// What to write around a parameter's type, if anything.
    pub(super) fn direction(&self, db: &dyn Db, item: Item, position: usize) -> Option<Direction> {
        let param = &signature(db, item).params[position];
        match param.direction {
            _ if self.written.contains(&(item, position)) => Some(Direction::InOut),
            Direction::In if !self.aliased.contains(&item) || !is_shared(db, &param.ty) => None,
            direction => Some(direction),
        }
    }

    fn writes(&self, db: &dyn Db, callee: Item, position: usize) -> bool {
        signature(db, callee).params[position].direction != Direction::In
            || self.written.contains(&(primal(db, callee).0, position))
    }

    /// The variables, fields and elements that `item` may write, except by declaring them.
    pub(super) fn written_places(&self, db: &dyn Db, item: Item) -> Vec<ExprId> {
        let assigned = item.body(db).stmts().filter_map(|(_, stmt)| match *stmt {
            Stmt::Assign { target, .. } => Some(target),
            _ => None,
        });
        let outputs = infer(db, item).written_arguments().iter();
        let inputs = calls(db, item).flat_map(|(callee, args)| {
            let (function, args) = (primal(db, callee).0, args.iter().enumerate());
            args.filter(move |&(position, _)| self.written.contains(&(function, position)))
        });
        assigned
            .chain(outputs.map(|&(place, _)| place))
            .chain(inputs.map(|(_, &arg)| arg))
            .collect()
    }

    fn find_written(&mut self, db: &dyn Db, all: &[Item]) {
        let (mut pending, mut sources) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for &item in all {
            let input = |place| {
                let position = item.body(db).place_root(place)?.index();
                let param = signature(db, item).params.get(position)?;
                (param.direction == Direction::In && param.ty.is_array())
                    .then_some((item, position))
            };
            pending.extend(self.written_places(db, item).into_iter().filter_map(input));
            for (callee, args) in calls(db, item) {
                if let (function, false) = primal(db, callee) {
                    for (position, &arg) in args.iter().enumerate() {
                        let sources = sources.entry((function, position)).or_default();
                        sources.extend(input(arg));
                    }
                }
            }
        }
        while let Some(param) = pending.pop() {
            self.written.insert(param);
            pending.extend(sources.remove(&param).unwrap_or_default());
        }
    }

    fn find_aliased(&mut self, db: &dyn Db, mut pending: Vec<Item>) {
        while let Some(caller) = pending.pop() {
            let own = signature(db, caller).params.len();
            let is_aliased = self.aliased.contains(&caller);
            for (callee, args) in calls(db, caller) {
                // For each variable, how often it is passed by reference, and whether to be written.
                let mut passed = FxHashMap::<LocalId, (usize, bool)>::default();
                for (position, &arg) in args.iter().enumerate() {
                    let is_written = self.writes(db, callee, position);
                    if let Some(root) = caller.body(db).place_root(arg)
                        && (is_written || is_shared(db, infer(db, caller).ty(arg)))
                    {
                        let is_any_param = is_aliased && root.index() < own;
                        let root = if is_any_param {
                            LocalId::param(0)
                        } else {
                            root
                        };
                        let entry = passed.entry(root).or_default();
                        *entry = (entry.0 + 1, entry.1 || is_written);
                    }
                }
                let function = primal(db, callee).0;
                if passed
                    .values()
                    .any(|&(count, is_written)| count > 1 && is_written)
                    && self.aliased.insert(function)
                {
                    pending.push(function);
                }
            }
        }
    }
}
