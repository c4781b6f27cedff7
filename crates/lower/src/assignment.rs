//! Declarations and assignments. The right side is done before anything is written.

use ladera_hir::{BinaryOp, Expr, ExprId, LocalId, StmtId};
use ladera_ir::Op;
use ladera_typeck::{Site, Ty, holds_function};

use crate::elementwise::{Operand, Pointwise};
use crate::frame::Frame;
use crate::survey::{Period, Time};
use crate::tree::Tree;
use crate::value::{Part, Val};

impl Frame<'_, '_> {
    pub(crate) fn declare(&mut self, stmt: StmtId, local: LocalId, value: Option<ExprId>) {
        let (ty, range) = (self.types.local_ty(local), self.body.stmt_range(stmt));
        let period = (Time::start(range), Time::after(range));
        if let Some(place) = self.locals.get(&local).cloned() {
            return match value {
                Some(value) => {
                    let operand = self.operand(value);
                    self.store(&place, operand);
                }
                None => self.out.clear(&place),
            };
        }
        let scope = self.scope_for(std::slice::from_ref(ty), range);
        let form = self.out.form(ty, &scope);
        let val = match value {
            Some(value) => {
                let val = self.value(value);
                self.point_at(range);
                self.out.convert(&val, &form)
            }
            None => self.out.allocate(&form),
        };
        self.start(local, &val, period.1);
    }

    pub(crate) fn assign(&mut self, stmt: StmtId, target: ExprId, value: ExprId) {
        let (range, operand) = (self.body.stmt_range(stmt), self.operand(value));
        let is_place = match self.body[target] {
            Expr::Local(local) => self.locals.contains_key(&local),
            Expr::Tuple(_) | Expr::List(_) | Expr::Each(_) => false,
            _ => true,
        };
        if is_place && !self.holds_function(target) {
            // Only a call in a subscript can write before the assignment does.
            let operand = self.keep_operand(
                operand,
                (Time::start(range), Time::end(self.body.expr_range(target))),
            );
            let place = self.place(target);
            self.point_at(range);
            return self.store(&place, operand);
        }
        let (val, period) = (self.force(operand), (Time::end(range), Time::after(range)));
        self.point_at(range);
        self.bind_all(target, &val, period);
    }

    /// As a value, a variable that names a literal would be a number of the precision of its use.
    fn place(&mut self, target: ExprId) -> Val {
        match self.body[target] {
            Expr::Local(local) => self.local(local),
            _ => self.value(target),
        }
    }

    fn holds_function(&self, expr: ExprId) -> bool {
        let ty = self.types.ty(expr);
        !ty.is_number() && holds_function(self.out.db, ty)
    }

    /// Assigns to a pattern, whose writes happen in `period`.
    pub(crate) fn bind_all(&mut self, target: ExprId, val: &Val, period: Period) {
        let val = self.keep(val, period);
        self.bind(target, &val, period.1);
    }

    fn bind(&mut self, target: ExprId, val: &Val, now: Time) {
        match &self.body[target] {
            Expr::Each(targets) => {
                self.out.claim(val);
                targets
                    .iter()
                    .for_each(|&target| self.bind(target, val, now))
            }
            Expr::Tuple(targets) | Expr::List(targets) => {
                let is_tuple = matches!(self.types.ty(target), Ty::Tuple(_));
                let val = self.out.as_array(val);
                if let Some(view) = val.first_leaf().and_then(Part::view).filter(|_| !is_tuple) {
                    self.out
                        .require_length(view, 0, (targets.len() as i32).into());
                }
                for (position, &target) in targets.iter().enumerate() {
                    let part = match is_tuple {
                        true => val.parts()[position].clone(),
                        false => self.out.element(&val, &[(position as i32).into()]),
                    };
                    self.bind(target, &part, now);
                }
            }
            &Expr::Local(local) if !self.locals.contains_key(&local) => {
                let form = self.form(self.types.local_ty(local));
                let val = self.out.convert(val, &form);
                self.start(local, &val, now);
            }
            _ if self.holds_function(target) => self.replace(target, val, now),
            _ => {
                let place = self.place(target);
                self.store(&place, Operand::Ready(val.clone()));
            }
        }
    }

    /// Assigns to what holds a function, which exists only at compile time.
    fn replace(&mut self, target: ExprId, val: &Val, now: Time) {
        let local = self
            .body
            .place_root(target)
            .expect("the checker found a variable");
        let mut path = Vec::from_iter(
            self.body
                .spine(target)
                .filter_map(|part| self.types.field_number(part)),
        );
        path.reverse();
        let form = self.form(self.types.ty(target));
        let val = self.out.convert(val, &form);
        let new = self.held(local, &val, now);
        let whole = self.local(local).with_part(&path, &new);
        self.late_starts += 1;
        self.own(local, whole);
    }

    fn store(&mut self, place: &Val, operand: Operand) {
        if let (Operand::Mapped(_), Tree::Leaf(Part::View(target))) = (&operand, place) {
            let operand = self.apart_from(target, operand);
            return self.out.write_all(Op::Store, target, &operand);
        }
        let val = self.force(operand);
        if self.out.is_classic {
            return self.store_classic(place, &val);
        }
        let targets = place.views();
        let is_lone = targets.len() == 1;
        let val = self.out.detach(&val, &|out, view| {
            targets
                .iter()
                .any(|target| out.clobbers(target, view) && !(is_lone && target.is_same(view)))
        });
        self.out.assign(place, &val);
    }

    fn store_classic(&mut self, place: &Val, val: &Val) {
        let val = self.out.detach(val, &|_, view| view.cells().is_some());
        for (target, source) in place.pairs(&val) {
            match (target.view().expect("a variable is in memory"), source) {
                (target, Part::View(source)) if target.cells().is_none() => {
                    self.out.rebind(target, source)
                }
                (target, _) => self.out.assign_leaf(target, source),
            }
        }
    }

    pub(crate) fn update(&mut self, stmt: StmtId, target: ExprId, op: BinaryOp, value: ExprId) {
        let (range, place) = (self.body.stmt_range(stmt), self.value(target));
        let period = (Time::end(self.body.expr_range(target)), Time::end(range));
        let method = self.types.method(Site::Update(stmt));
        let is_sum = matches!(op, BinaryOp::Add | BinaryOp::Sub) && method.is_none();
        // Work items may add to one cell, so a sum does not read it.
        if let Tree::Leaf(Part::View(view)) = &place
            && is_sum
            && !self.may_change(view, period)
        {
            let (mut term, element) = (self.operand(value), self.out.builder.element(view.root));
            self.point_at(range);
            if op == BinaryOp::Sub {
                term = self.out.apply(
                    Pointwise::Unary(ladera_hir::UnaryOp::Neg, element),
                    vec![term],
                );
            }
            let term = self.apart_from(view, term);
            return self.out.write_all(Op::Accumulate, view, &term);
        }
        let (old, right) = (self.keep(&place, period), self.operand(value));
        self.point_at(range);
        self.out.note_update(&place);
        let new = match (
            method,
            place
                .first_leaf()
                .and_then(|part| self.out.element_type(part)),
        ) {
            (Some(method), _) => {
                let right = self.force(right);
                Operand::Ready(self.call_operator(method, [old, right], None))
            }
            (_, element) => {
                let operator = Pointwise::Binary(op, element.expect("the checker found numbers"));
                self.out.apply(operator, vec![Operand::Ready(old), right])
            }
        };
        self.store(&place, new);
    }
}
