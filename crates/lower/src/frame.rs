//! The state of lowering one body: its parameters, its variables and its result.

use std::rc::Rc;

use ladera_hir::{Body, Direction, ExprId, Item, LocalId, StmtId, TextRange};
use ladera_ir::{Builder, Value};
use ladera_typeck::{Atom, Flow, Inference, Param, Ty, flow, infer};
use rustc_hash::FxHashMap;

use crate::closures::Closure;
use crate::emitter::{Emitter, Regions};
use crate::exits::Level;
use crate::form::{Form, Scope};
use crate::memory::renamed;
use crate::survey::{Period, Survey, Time, atoms};
use crate::tree::Tree;
use crate::value::{Part, Val};
use crate::views::View;

/// The variables through which each root can be written.
type Owners = FxHashMap<Value, Vec<LocalId>>;

pub(crate) struct Frame<'a, 'db> {
    pub(crate) out: &'a mut Emitter<'db>,
    pub(crate) item: Item,
    pub(crate) body: &'db Body,
    pub(crate) types: &'db Inference,
    pub(crate) flow: &'db Flow,
    pub(crate) survey: Rc<Survey>,
    pub(crate) scope: Scope,
    /// A variable that never changes may be a number, or a view of another's memory.
    pub(crate) locals: FxHashMap<LocalId, Val>,
    owners: Owners,
    /// The function, if it can return early, and then the open loops.
    pub(crate) levels: Vec<Level>,
    /// The ranges of the statements of the innermost block, and when each last reads a variable.
    pub(crate) statements: Vec<(TextRange, Time)>,
    /// When that block ends.
    pub(crate) block_end: Time,
    /// How many variables of that block have got memory later than its start.
    pub(crate) late_starts: usize,
    pub(crate) result_form: Form,
    /// Where the result goes, unless it is left where it is.
    pub(crate) room: Option<Val>,
    pub(crate) result: Option<Val>,
    /// An expression that may compute its value right into that memory.
    pub(crate) offer: Option<(ExprId, Val)>,
}

impl Regions for Frame<'_, '_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.out.builder
    }
}

impl<'a, 'db> Frame<'a, 'db> {
    pub(crate) fn new(out: &'a mut Emitter<'db>, item: Item, scope: Scope) -> Self {
        let db = out.db;
        Frame {
            survey: out.survey(item),
            out,
            item,
            body: item.body(db),
            types: infer(db, item),
            flow: flow(db, item),
            scope,
            locals: FxHashMap::default(),
            owners: FxHashMap::default(),
            levels: Vec::new(),
            statements: Vec::new(),
            block_end: Time::default(),
            late_starts: 0,
            result_form: Tree::nothing(),
            room: None,
            result: None,
            offer: None,
        }
    }

    /// Lowers a function whose parameters are `locals`.
    pub(crate) fn run(
        mut self,
        closure: &Closure,
        locals: impl Iterator<Item = LocalId>,
        block: &[StmtId],
        args: &[Val],
        room: Option<&Val>,
    ) -> Val {
        let signature = &closure.signature;
        for ((local, param), arg) in locals.zip(&signature.params).zip(args) {
            self.take(local, param, arg);
        }
        if let Some(work) = args.get(signature.params.len()) {
            self.out.work_item = work.scalars().pop();
        }
        if self.out.is_classic {
            self.find_rebound_arrays();
        }
        self.result_form = self.form(&signature.result);
        self.room = room.map(|room| self.renamed(room, &signature.result));
        self.function_block(block)
    }

    fn renamed(&mut self, val: &Val, ty: &Ty) -> Val {
        if ty.is_number() || self.out.is_classic {
            return val.clone();
        }
        self.form(ty).map_with(val, |shape, part| match part {
            Part::View(view) => Part::View(renamed(view, shape)),
            _ => part.clone(),
        })
    }

    fn take(&mut self, local: LocalId, param: &Param, arg: &Val) {
        let mut val = self.renamed(arg, &param.ty);
        if let Some(atom) = &param.as_size {
            match self.scope.sizes.iter().rfind(|(name, _)| name == atom) {
                Some(&(_, size)) => val = size.into(),
                None if self.survey.sizes.contains_key(&local) => {
                    self.scope.sizes.push((atom.clone(), val.scalars()[0]))
                }
                None => {}
            }
        }
        if param.direction == Direction::In && self.survey.is_changed(local) {
            // Only a whole assignment changes a shared array, and in classic loma that rebinds it.
            let copies_all = !self.out.is_classic && self.survey.is_reassigned(local);
            let is_own = |view: &View| copies_all || param.is_by_value() && view.cells().is_some();
            let copy = self.out.detach(&val, &|_, view| is_own(view));
            val = self.out.with_cells(&copy);
        }
        self.own(local, val);
    }

    pub(crate) fn point_at(&mut self, range: TextRange) {
        self.out.point_at(self.item, range);
    }

    pub(crate) fn form(&mut self, ty: &Ty) -> Form {
        self.out.form(ty, &self.scope)
    }

    /// The scope, with the sizes of `types` that are written in `range` and computed there and then.
    pub(crate) fn scope_for(&mut self, types: &[Ty], range: TextRange) -> Scope {
        let mut scope = self.scope.clone();
        for atom in types.iter().flat_map(atoms) {
            if let Atom::Runtime(expr) = atom
                && range.contains_range(self.body.expr_range(expr))
                && !scope.sizes.iter().any(|(known, _)| *known == atom)
            {
                scope.sizes.push((atom, self.int(expr)));
            }
        }
        scope
    }

    /// Makes `val` the variable's own memory.
    pub(crate) fn own(&mut self, local: LocalId, val: Val) {
        self.out.claim(&val);
        for view in val.views() {
            self.owners.entry(view.root).or_default().push(local);
        }
        self.label(local, &val);
        self.locals.insert(local, val);
    }

    pub(crate) fn allocate(&mut self, local: LocalId) {
        let form = match self.types.is_literal(local) {
            true => self.form(&Ty::Double),
            false => self.form(self.types.local_ty(local)),
        };
        let val = self.out.allocate(&form);
        if let Some(atom) = self.survey.sizes.get(&local) {
            self.scope.sizes.push((atom.clone(), val.view().root));
        }
        self.own(local, val);
    }

    pub(crate) fn local(&mut self, local: LocalId) -> Val {
        // Only code that never runs reads a variable before it starts.
        self.locals.get(&local).cloned().unwrap_or_else(|| {
            let form = self.form(self.types.local_ty(local));
            self.out.allocate(&form)
        })
    }

    /// Gives a variable its first value, which has its form.
    pub(crate) fn start(&mut self, local: LocalId, val: &Val, now: Time) {
        self.late_starts += 1;
        let val = self.held(local, val, now);
        if self.survey.is_changed(local) {
            self.own(local, val);
        } else {
            self.out.claim(&val);
            self.label(local, &val);
            self.locals.insert(local, val);
        }
    }

    /// `val`, as a variable or a part of one holds it from `now` on.
    pub(crate) fn held(&mut self, local: LocalId, val: &Val, now: Time) -> Val {
        let kept = self.keep(val, (now, self.last_use(local)));
        if !self.survey.is_changed(local) {
            return kept;
        }
        let own = kept.graft(&mut |part| {
            let leaf = Tree::Leaf(part.clone());
            let own = match part {
                Part::Function(_) => return leaf,
                _ => self
                    .out
                    .detach(&leaf, &|out, view| !out.fresh.contains(&view.root)),
            };
            self.out.claim(&own);
            own
        });
        self.out.with_cells(&own)
    }

    fn last_use(&self, local: LocalId) -> Time {
        let Some(mention) = self.survey.last_mention(local) else {
            return self.block_end;
        };
        let statements = &self.statements;
        let position = statements.partition_point(|(range, _)| range.end() < mention);
        let found = statements.get(position);
        found.map_or(self.block_end, |&(_, time)| time.min(self.block_end))
    }

    /// `val` as it is now, for use until the period ends. Only an array that may change by then is copied.
    pub(crate) fn keep(&mut self, val: &Val, period: Period) -> Val {
        let (survey, owners) = (&self.survey, &self.owners);
        self.out.detach(val, &|out, view| {
            may_change(out, survey, owners, view, period)
        })
    }

    pub(crate) fn may_change(&self, view: &View, period: Period) -> bool {
        may_change(self.out, &self.survey, &self.owners, view, period)
    }
}

fn may_change(
    out: &Emitter,
    survey: &Survey,
    owners: &Owners,
    view: &View,
    period: Period,
) -> bool {
    let mut owners = owners.get(&view.root).into_iter().flatten();
    let is_shared =
        (out.has_aliases || view.cells().is_some()) && !out.private.contains(&view.root);
    owners.any(|&owner| survey.writes(owner, period)) || is_shared && survey.writes_a_param(period)
}
