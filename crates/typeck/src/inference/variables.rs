//! The types of variables, and what may be written.

use ladera_hir::{
    Body, Clause, Code, Diagnostic, Direction, Expr, ExprId, Help, Kind, LocalId, LocalKind, Stmt,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::exprs::Usage;
use super::{Context, Meaning};
use crate::{Atom, Size, Ty, find_method};

/// See [`Context::assignments`].
pub(super) fn count_assignments(body: &Body) -> Vec<u32> {
    let mut counts = vec![0; body.locals().len()];
    let mut count = |target, times: u32| {
        for local in body
            .targets(target)
            .into_iter()
            .filter_map(|part| body.place_root(part))
        {
            counts[local.index()] += times;
        }
    };
    for (_, stmt) in body.stmts() {
        match *stmt {
            Stmt::Assign { target, .. } => count(target, 1),
            Stmt::Update { target, .. } | Stmt::For { target, .. } => count(target, 2),
            _ => {}
        }
    }
    for (_, expr) in body.exprs() {
        if let Expr::Comprehension { clauses, .. } = expr {
            clauses.iter().for_each(|clause| {
                if let Clause::For { target, .. } = *clause {
                    count(target, 2)
                }
            });
        }
    }
    let declared = body.stmts().filter_map(|(_, stmt)| {
        if let Stmt::Declare { local, .. } = *stmt {
            Some(local)
        } else {
            None
        }
    });
    let params = body
        .locals()
        .take_while(|(_, local)| local.kind == LocalKind::Param)
        .map(|(id, _)| id);
    let nested = body
        .nested()
        .flat_map(|(_, nested)| nested.locals.iter().copied());
    declared
        .chain(params)
        .chain(nested)
        .for_each(|local| counts[local.index()] += 1);
    counts
}

impl Context<'_> {
    pub(super) fn set_type(&mut self, local: LocalId, ty: Ty) {
        self.result.locals[local.index()] = ty;
        self.is_typed[local.index()] = true;
    }

    pub(super) fn variable(&mut self, id: ExprId, local: LocalId, usage: Usage) -> Ty {
        if !self.is_typed[local.index()]
            && self.body[local]
                .owner
                .is_some_and(|owner| self.body[owner].locals.contains(&local))
        {
            let message = "a size can name an `int` parameter, or the length of an earlier one";
            return self.fail(self.error_at(Code::KindMismatch, id, message));
        }
        let ty = self.table.resolve(self.result.local_ty(local));
        let is_callable = || match &ty {
            Ty::Struct(owner) => find_method(self.db, owner, "__call__").is_some(),
            _ => matches!(ty, Ty::Function(_)) || ty.is_unknown(),
        };
        // As in classic loma, a declared variable and a function may share a name.
        if usage == Usage::Called
            && !is_callable()
            && matches!(
                self.body[local].kind,
                LocalKind::Param | LocalKind::Declared(_)
            )
            && let Some(meaning) = self.find(&self.body[local].ident.name)
        {
            return self.global_value(id, meaning, usage);
        }
        if self.result.is_literal(local) {
            self.table.fresh(Kind::Real)
        } else {
            ty
        }
    }

    /// Whether a variable's type follows from what is assigned to it.
    pub(super) fn is_inferred(&self, local: LocalId) -> bool {
        let is_annotated = self.body[local].owner.is_some_and(|owner| {
            let nested = &self.body[owner];
            nested.ident.name != "lambda" && nested.locals.contains(&local)
        });
        match self.body[local].kind {
            LocalKind::Assigned => self.file.dialect(self.db) == ladera_hir::Dialect::Full,
            LocalKind::Bound => !is_annotated,
            _ => false,
        }
    }

    /// Gives a variable the type of its first value, or more if an earlier round saw more.
    pub(super) fn start_variable(&mut self, local: LocalId, found: &Ty, value: Option<ExprId>) {
        let mut ty = self.table.resolve(found);
        if let Some(floor) = self.lessons.floors.get(&local).cloned() {
            ty = match (&ty, &floor) {
                (Ty::Array(array), Ty::List(element))
                    if array.length == Size::Fixed(0) || **element == Ty::Pending(local) =>
                {
                    if array.length == Size::Fixed(0) {
                        floor.clone()
                    } else {
                        Ty::List(array.element.clone().into())
                    }
                }
                (Ty::Array(array), Ty::List(element)) => {
                    Ty::List(self.table.widest(&array.element, element).into())
                }
                _ => self.table.widest(&ty, &floor),
            };
        }
        let is_literal = matches!(ty, Ty::Var(_)) && ty.is_real() && self.is_stable(local);
        if is_literal && value.is_some_and(|value| self.is_constant(value)) {
            self.result.literals.insert(local);
            self.default_reals(&ty, &Ty::Double);
            return self.set_type(local, Ty::Float);
        }
        self.settle(&ty);
        self.set_type(local, ty);
    }

    /// Makes floats of the literals that a variable holds directly. A struct's may yet meet doubles.
    fn settle(&mut self, ty: &Ty) {
        match ty.core() {
            Ty::Tuple(parts) => parts.iter().for_each(|part| self.settle(part)),
            Ty::List(element) => self.settle(element),
            number @ Ty::Var(_) => self.default_reals(number, &Ty::Float),
            _ => {}
        }
    }

    /// Whether an expression is made of literals and constants alone.
    fn is_constant(&self, expr: ExprId) -> bool {
        let (mut pending, mut holds) = (vec![expr], true);
        while let Some(expr) = pending.pop().filter(|_| holds) {
            holds =
                !matches!(self.body[expr], Expr::Local(local) if !self.result.is_literal(local));
            self.body[expr].each_operand(|operand| pending.push(operand));
        }
        holds
    }

    /// Widens an inferred variable so that its part `target` can hold `found`.
    pub(super) fn make_room(&mut self, target: ExprId, found: &Ty) {
        let Some(local) = self
            .body
            .place_root(target)
            .filter(|&local| self.is_inferred(local))
        else {
            return;
        };
        let is_field = |part| matches!(self.result.meaning(part), Meaning::Field(_));
        if self.body.spine(target).any(is_field) {
            return;
        }
        let (old, found) = (
            self.table.resolve(self.result.local_ty(local)),
            self.table.resolve(found),
        );
        let wider = match &old {
            _ if matches!(self.body[target], Expr::Local(_)) => self.table.widest(&old, &found),
            Ty::List(element) => Ty::List(
                element
                    .with_core(self.table.widest(element.core(), found.core()))
                    .into(),
            ),
            _ => old.with_core(self.table.widest(old.core(), found.core())),
        };
        if self.table.resolve(&wider) != old {
            self.settle(&wider);
            self.set_type(local, wider.clone());
            self.raise_floor(local, &wider);
            let part = self.type_of(target);
            let part = self.table.widest(&part, &found);
            self.set(target, part);
        }
    }

    /// Teaches the next round that a variable is at least `ty`.
    pub(super) fn raise_floor(&mut self, local: LocalId, ty: &Ty) {
        let mut is_open = false;
        let ty = self.table.resolve_with(ty, &mut |var| {
            is_open |= !matches!(var.kind, Kind::Real | Kind::Size);
            Some(if var.kind == Kind::Size {
                Ty::Size(Size::Unknown)
            } else {
                Ty::Float
            })
        });
        let is_pending = |ty: &Ty| !ty.all(&mut |part| !matches!(part, Ty::Pending(_)));
        let floor = match self.lessons.floors.get(&local) {
            _ if is_open || ty.is_unknown() => return,
            Some(old) if is_pending(&ty) => old.clone(),
            Some(old)
                if !is_pending(old) && matches!(old, Ty::List(_)) == matches!(ty, Ty::List(_)) =>
            {
                self.table.widest(old, &ty)
            }
            None if is_pending(&ty) && !matches!(ty, Ty::List(_)) => return,
            Some(old @ Ty::List(_)) if !matches!(ty, Ty::List(_)) => old.clone(),
            _ => ty,
        };
        if self.lessons.floors.insert(local, floor.clone()).as_ref() != Some(&floor) {
            (self.lessons.has_news, self.lessons.latest) = (true, Some(local));
        }
    }

    /// Takes in what this round has seen of the types that were pending.
    pub(super) fn learn(&mut self) {
        let mut learnt = std::mem::take(&mut self.table.learnt);
        let mut narrow = FxHashSet::default();
        for (local, ty) in &learnt {
            if matches!(self.table.resolve(ty).core(), Ty::Float | Ty::Param(_)) {
                narrow.insert(*local);
            }
        }
        let widened = self.table.widened.drain(..);
        learnt.extend(widened.filter(|(local, _)| !narrow.contains(local)));
        let vague = self.put_known_sizes_first(&mut learnt);
        self.raise_floors(learnt);
        if !self.lessons.has_news {
            self.raise_floors(vague);
        }
        if !self.lessons.has_news {
            // What one lambda gives may be what the next takes, so those that are called wait their turn.
            for (local, ty) in std::mem::take(&mut self.table.guessed) {
                match self.result.local_ty(local) {
                    Ty::Pending(_) if !self.table.called.contains(&local) => {
                        self.raise_floor(local, &ty)
                    }
                    Ty::List(_) => self.raise_floor(local, &Ty::List(ty.into())),
                    _ => {}
                }
            }
        }
    }

    fn raise_floors(&mut self, learnt: Vec<(LocalId, Ty)>) {
        for (local, ty) in learnt {
            match self.result.local_ty(local) {
                Ty::List(_) => self.raise_floor(local, &Ty::List(ty.into())),
                _ => self.raise_floor(local, &ty),
            }
        }
    }

    /// A variable has the sizes of its first lesson. Passing it on as `Vec[N]` shows none, but calls do, unless
    /// they differ. Takes out the lessons of the variables whose sizes a later round may show.
    fn put_known_sizes_first(&mut self, learnt: &mut Vec<(LocalId, Ty)>) -> Vec<(LocalId, Ty)> {
        let mut agreed: FxHashMap<LocalId, Option<Ty>> = FxHashMap::default();
        for (local, ty) in learnt.iter_mut() {
            *ty = self.table.resolve(ty);
            let is_open = |size: &Size| size.has(|atom| matches!(atom, Atom::Var(_)));
            if !ty.is_unknown() && !ty.has_size(is_open) {
                let known = agreed.entry(*local).or_insert_with(|| Some(ty.clone()));
                known.take_if(|known| known != ty);
            }
        }
        learnt.sort_by_key(|(local, ty)| agreed.get(local).and_then(Option::as_ref) != Some(ty));
        learnt
            .extract_if(.., |(local, _)| !agreed.contains_key(local))
            .collect()
    }

    /// Notes that `ty`, if it is still pending, is `likely` unless a use says more.
    pub(super) fn guess(&mut self, ty: &Ty, likely: &Ty) {
        if let Ty::Pending(local) = *ty {
            self.table.guessed.push((local, likely.clone()));
        }
    }

    /// Widens the parameter of a lambda, whose type an earlier round has chosen, to take `found`.
    pub(super) fn widen_lambda_param(&mut self, param: &crate::Param, found: &Ty) {
        let range = param
            .origin
            .filter(|&(item, _)| item == self.item)
            .map(|(_, range)| range);
        if let Some(&local) = range.and_then(|range| self.lambda_params.get(&range))
            && self.lessons.floors.get(&local) == Some(&param.ty)
        {
            self.raise_floor(local, found);
        }
    }

    /// The error for the first variable whose type no use has shown.
    pub(super) fn unused_lambda_parameter(&self) -> Option<Diagnostic> {
        let is_pending = |id, ty: &Ty| !ty.all(&mut |part| *part != Ty::Pending(id));
        let (id, local) = self
            .body
            .locals()
            .find(|&(id, _)| is_pending(id, self.result.local_ty(id)))?;
        let (name, range) = (&local.ident.name, local.ident.range);
        let help = match self.result.local_ty(id) {
            Ty::List(_) => format!("annotate it: `{name}: list[float] = []`"),
            _ => {
                "call the `lambda` or pass it on, or write a `def` with annotated parameters".into()
            }
        };
        Some(
            Diagnostic::new(
                Code::AmbiguousType,
                range,
                format!("nothing says what type `{name}` has"),
            )
            .help(help),
        )
    }

    /// Notes that `call` may write `place`.
    pub(super) fn note_written(&mut self, place: ExprId, call: ExprId) {
        self.result.written.push((place, call));
        if let Some(local) = self.body.place_root(place).filter(|_| self.is_full) {
            let is_relied_on = self.is_stable(local)
                && (self.sizes.contains_key(&local) || self.result.is_literal(local));
            self.lessons.has_news |= self.lessons.written.insert(local) && is_relied_on;
            self.check_write(place, true);
        }
    }

    /// Reports a write that the full dialect forbids. `is_in_place` is false for a plain assignment.
    pub(super) fn check_write(&mut self, place: ExprId, is_in_place: bool) {
        let Some(local) = self.body.place_root(place).filter(|_| self.is_full) else {
            return;
        };
        let (ladera_hir::Local { ident, owner, .. }, name) =
            (&self.body[local], &self.body[local].ident.name);
        let ty = self.table.resolve(self.result.local_ty(local));
        let changes_part =
            !matches!(self.body[place], Expr::Local(_)) || is_in_place && !ty.is_number();
        let param = match (*owner, self.item.decl(self.db)) {
            (Some(owner), _) => self.body[owner]
                .locals
                .iter()
                .position(|&it| it == local)
                .map(|at| &self.body[owner].params[at]),
            (None, ladera_hir::Decl::Function(decl)) => decl.params.get(local.index()),
            _ => None,
        };
        let input = param.filter(|param| param.direction == Direction::In && changes_part);
        let is_self = local.index() == 0 && crate::owning_class(self.db, self.item).is_some();
        // As in classic loma, a fixed-size array in a struct is part of the function's own copy.
        let is_shared = |part| match self.result.ty(part) {
            Ty::Array(array) => array.length.fixed().is_none(),
            other => matches!(other, Ty::Shaped(_)),
        };
        let error = if *owner != self.function.nested {
            let message =
                format!("`{name}` is captured by value, so this function cannot change it");
            self.error_at(Code::NotAssignable, place, message)
                .help("return the new value, or take the variable as an `InOut` parameter")
        } else if let Some(param) = input
            && self.item.name(self.db) != "__init__"
            && (is_self
                || ty.is_array()
                || matches!(ty, Ty::List(_))
                || self.body.spine(place).any(is_shared))
        {
            let help =
                Help::new("to change the caller's value, mark it `InOut`; or else work on a copy");
            let help = match self.item.text(self.db, param.ty.range) {
                _ if param.ty.range == ident.range => help.replace(
                    ident.range,
                    format!("{name}: InOut[{}]", ty.display(self.db)),
                ),
                _ if param.is_bare => help.wrap(param.ty.range, "InOut[", "]"),
                written => help.replace(param.range, format!("{name}: InOut[{written}]")),
            };
            let error = self.error_at(
                Code::WriteToInput,
                place,
                format!("this writes into `{name}`, which is an input"),
            );
            error
                .into_error()
                .note(param.range, "declared here")
                .help(help)
        } else if changes_part && self.borrowed.contains(&local) {
            let message =
                format!("`{name}` is a copy of an element, so this would not change the array");
            self.error_at(Code::NotAssignable, place, message)
                .help("loop over `range(len(a))`, and write to `a[i]`")
        } else {
            return;
        };
        self.report(error);
    }
}
