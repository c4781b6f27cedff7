//! What lowering needs to know about a whole body before it starts: above all, when variables are written.

use ladera_hir::{
    BinaryOp, Body, Clause, Db, Expr, ExprId, Item, LocalId, LocalKind, Stmt, StmtId, TextRange,
    TextSize,
};
use ladera_typeck::{Atom, Callee, Inference, Intrinsic, Ty, infer};
use rustc_hash::{FxHashMap, FxHashSet};

/// A moment in a body, in the order of its text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Time(u64);

impl Time {
    /// When all of an expression's operands are done, and a call has yet to run.
    pub(crate) fn before_end(range: TextRange) -> Time {
        Time(4 * u64::from(u32::from(range.end())) - 1)
    }

    /// When an expression is done.
    pub(crate) fn end(range: TextRange) -> Time {
        Time(Time::before_end(range).0 + 1)
    }

    /// When a statement has stored its value.
    pub(crate) fn after(range: TextRange) -> Time {
        Time(Time::end(range).0 + 1)
    }

    pub(crate) fn start(range: TextRange) -> Time {
        Time(4 * u64::from(u32::from(range.start())))
    }
}

/// After the first moment, up to the second.
pub(crate) type Period = (Time, Time);

#[derive(Default)]
struct Writes {
    times: Vec<Time>,
    wholes: usize,
    /// How many of them are `+=`, `-=` or `atomic_add`.
    sums: usize,
}

#[derive(Default)]
pub(crate) struct Survey {
    writes: FxHashMap<LocalId, Writes>,
    to_params: Vec<Time>,
    params: FxHashSet<LocalId>,
    /// The arguments that calls may write.
    pub(crate) written_arguments: FxHashSet<ExprId>,
    /// The ints that types name.
    pub(crate) sizes: FxHashMap<LocalId, Atom>,
    /// Where each variable is last named.
    last_mentions: FxHashMap<LocalId, TextSize>,
}

fn falls_in(times: &[Time], (from, until): Period) -> bool {
    let next = times.partition_point(|&time| time <= from);
    times.get(next).is_some_and(|&time| time <= until)
}

impl Survey {
    pub(crate) fn of(db: &dyn Db, item: Item, is_classic: bool) -> Survey {
        let (body, types, mut survey) = (item.body(db), infer(db, item), Survey::default());
        let own = body
            .locals()
            .filter(|(_, local)| local.kind == LocalKind::Param);
        let nested = body
            .nested()
            .flat_map(|(_, nested)| nested.locals.iter().copied());
        survey.params = own.map(|(id, _)| id).chain(nested).collect();
        for (id, stmt) in body.stmts() {
            let end = Time::after(body.stmt_range(id));
            match *stmt {
                Stmt::Declare { local, .. } => survey.note(local, end, true),
                Stmt::Assign { target, .. } | Stmt::Update { target, .. } => {
                    survey.assign(body, target, end)
                }
                Stmt::For {
                    target, iterable, ..
                } => survey.assign(body, target, Time::after(body.expr_range(iterable))),
                _ => {}
            }
        }
        for (_, stmt) in body.stmts() {
            if let Stmt::Update {
                target,
                op: BinaryOp::Add | BinaryOp::Sub,
                ..
            } = *stmt
            {
                survey.note_sum(body, target);
            }
        }
        let mut written = types.written_arguments().to_vec();
        for (id, expr) in body.exprs() {
            match expr {
                // A classic function may write into any array that it is given.
                Expr::Call { args, .. } if is_classic => {
                    let arrays = args.iter().filter(|&&arg| types.ty(arg).is_array());
                    written.extend(arrays.map(|&arg| (arg, id)));
                }
                Expr::Comprehension { clauses, .. } => {
                    for clause in clauses {
                        if let Clause::For { target, iterable } = *clause {
                            survey.assign(body, target, Time::after(body.expr_range(iterable)));
                        }
                    }
                }
                &Expr::Local(local) => {
                    let last = survey.last_mentions.entry(local).or_default();
                    *last = body.expr_range(id).end().max(*last);
                }
                _ => {}
            }
        }
        for (place, call) in written {
            survey.written_arguments.insert(place);
            if types.callee(call) == Some(Callee::Intrinsic(Intrinsic::AtomicAdd)) {
                survey.note_sum(body, place);
            }
            let time = Time::end(body.expr_range(call));
            body.place_root(place)
                .inspect(|&local| survey.note(local, time, false));
        }
        let lists = survey.writes.values_mut().map(|writes| &mut writes.times);
        lists
            .chain([&mut survey.to_params])
            .for_each(|times| times.sort_unstable());
        if !is_classic {
            survey.find_sizes(item, body, types);
        }
        survey
    }

    fn assign(&mut self, body: &Body, target: ExprId, time: Time) {
        for place in body.targets(target) {
            let is_whole = matches!(body[place], Expr::Local(_));
            body.place_root(place)
                .inspect(|&local| self.note(local, time, is_whole));
        }
    }

    fn note(&mut self, local: LocalId, time: Time, is_whole: bool) {
        let writes = self.writes.entry(local).or_default();
        writes.times.push(time);
        writes.wholes += usize::from(is_whole);
        self.to_params
            .extend(self.params.contains(&local).then_some(time));
    }

    fn note_sum(&mut self, body: &Body, place: ExprId) {
        if let Some(local) = body.place_root(place) {
            self.writes.entry(local).or_default().sums += 1;
        }
    }

    fn find_sizes(&mut self, item: Item, body: &Body, types: &Inference) {
        let of_exprs = body
            .exprs()
            .flat_map(|(id, _)| types.type_args(id).iter().chain([types.ty(id)]));
        let of_locals = body.locals().map(|(id, _)| types.local_ty(id));
        for ty in of_exprs.chain(of_locals) {
            for atom in atoms(ty) {
                if let Atom::Local(owner, local, _) = atom
                    && owner == item
                {
                    self.sizes.insert(local, atom);
                }
            }
        }
    }

    /// Whether a variable is written after it gets its first value.
    pub(crate) fn is_changed(&self, local: LocalId) -> bool {
        let first = usize::from(!self.params.contains(&local));
        self.writes
            .get(&local)
            .is_some_and(|writes| writes.times.len() > first)
    }

    /// Whether a parameter is assigned as a whole.
    pub(crate) fn is_reassigned(&self, param: LocalId) -> bool {
        self.writes
            .get(&param)
            .is_some_and(|writes| writes.wholes > 0)
    }

    pub(crate) fn is_only_added_to(&self, param: LocalId) -> bool {
        self.writes
            .get(&param)
            .is_none_or(|writes| writes.sums == writes.times.len())
    }

    pub(crate) fn last_mention(&self, local: LocalId) -> Option<TextSize> {
        self.last_mentions.get(&local).copied()
    }

    pub(crate) fn writes(&self, local: LocalId, period: Period) -> bool {
        self.writes
            .get(&local)
            .is_some_and(|writes| falls_in(&writes.times, period))
    }

    pub(crate) fn writes_a_param(&self, period: Period) -> bool {
        falls_in(&self.to_params, period)
    }
}

/// A statement's range, and the last moment at which it may read a variable.
pub(crate) fn last_read(body: &Body, stmt: StmtId) -> (TextRange, Time) {
    let range = body.stmt_range(stmt);
    match body[stmt] {
        // The store itself sees to it that no source is disturbed.
        Stmt::Assign { target, .. } | Stmt::Update { target, .. }
            if body.place_root(target).is_some() =>
        {
            (range, Time::end(range))
        }
        _ => (range, Time::after(range)),
    }
}

/// What the sizes that are written in a type are made of.
pub(crate) fn atoms(ty: &Ty) -> Vec<Atom> {
    let mut atoms = Vec::new();
    ty.all(&mut |part| {
        match part {
            Ty::Array(array) => array.length.visit(&mut |atom| atoms.push(atom.clone())),
            Ty::Size(size) => size.visit(&mut |atom| atoms.push(atom.clone())),
            _ => {}
        }
        true
    });
    atoms
}
