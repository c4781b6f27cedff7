//! Expressions other than calls and subscripts. Operands are evaluated from left to right.

use ladera_hir::{BinaryOp, Expr, ExprId, UnaryOp};
use ladera_ir::{ScalarType, Value};
use ladera_typeck::{Meaning, Site};

use crate::elementwise::{Operand, Pointwise};
use crate::emitter::Regions;
use crate::form::Form;
use crate::frame::Frame;
use crate::survey::Time;
use crate::tree::Tree;
use crate::value::Val;

impl Frame<'_, '_> {
    pub(crate) fn operand(&mut self, expr: ExprId) -> Operand {
        let spine: Vec<ExprId> = self.body.spine(expr).collect();
        let step = |first, &part: &ExprId| Some(self.step(part, first));
        spine
            .iter()
            .rev()
            .fold(None, step)
            .expect("a spine holds its expression")
    }

    /// A variable, or a part of one, stays in its place.
    pub(crate) fn value(&mut self, expr: ExprId) -> Val {
        let operand = self.operand(expr);
        self.force(operand)
    }

    /// The value as it is now, for use until `until`.
    pub(crate) fn kept(&mut self, expr: ExprId, until: Time) -> Val {
        let val = self.value(expr);
        self.keep(&val, (Time::end(self.body.expr_range(expr)), until))
    }

    pub(crate) fn number(&mut self, expr: ExprId) -> Value {
        let val = self.value(expr);
        self.out.read(val.leaf())
    }

    pub(crate) fn number_as(&mut self, expr: ExprId, ty: ScalarType) -> Value {
        let value = self.number(expr);
        self.out.cast(value, ty)
    }

    pub(crate) fn int(&mut self, expr: ExprId) -> Value {
        self.number_as(expr, ScalarType::I32)
    }

    /// The type of an expression that is a number, or of the numbers in an array.
    pub(crate) fn element(&self, expr: ExprId) -> ScalarType {
        self.scope.element(self.types.ty(expr), self.out.float)
    }

    /// The value, whose arrays may already be those of `room`. Nothing else may refer to that.
    pub(crate) fn value_into(&mut self, expr: ExprId, room: &Val) -> Val {
        let outer = self.offer.replace((expr, room.clone()));
        let operand = self.operand(expr);
        self.offer = outer;
        self.out.force(operand, Some(room))
    }

    /// Memory that the value of `expr` may be computed into.
    pub(crate) fn offered(&self, expr: ExprId) -> Option<Val> {
        let (taker, room) = self.offer.as_ref()?;
        (*taker == expr).then(|| room.clone())
    }

    /// Memory for the value of `expr`, with cells for numbers. It need not be zeroed.
    pub(crate) fn room_for(&mut self, expr: ExprId, form: &Form) -> Val {
        let offered = self.offered(expr);
        let room = self.out.room(form, offered.as_ref());
        self.out.with_cells(&room)
    }

    /// Lowers an expression whose first operand, if it has one, is done.
    fn step(&mut self, id: ExprId, first: Option<Operand>) -> Operand {
        let val = match (&self.body[id], first) {
            (&Expr::Unary { op, .. }, Some(operand)) => return self.unary(id, op, operand),
            (&Expr::Binary { op, lhs, rhs }, Some(left)) => {
                return self.binary(id, op, (lhs, left), rhs);
            }
            (Expr::Call { args, .. }, Some(function)) => {
                let function = self.force(function);
                match self.call(id, &function, args) {
                    Operand::Ready(val) => val,
                    pending => return pending,
                }
            }
            (Expr::Name(_) | Expr::Local(_) | Expr::Field { .. }, _)
                if let Some(callee) = self.types.callee(id) =>
            {
                return Operand::Ready(self.global(id, callee));
            }
            (&Expr::Field { base, .. }, Some(whole)) => {
                let whole = self.force(whole);
                self.field(id, base, &whole)
            }
            (&Expr::Index { base, index }, Some(whole)) => {
                let whole = self.force(whole);
                self.index(id, (base, whole), index)
            }
            _ => self.atom(id),
        };
        Operand::Ready(self.instantiated(id, val))
    }

    fn atom(&mut self, id: ExprId) -> Val {
        let range = self.body.expr_range(id);
        match &self.body[id] {
            &Expr::Int(n) => Value::from(n).into(),
            &Expr::Float(x) => Value::from(self.element(id).of(x)).into(),
            &Expr::Bool(holds) => Value::from(holds).into(),
            &Expr::Local(local) if self.types.is_literal(local) => {
                let exact = self.local(local);
                let (exact, ty) = (self.out.read(exact.leaf()), self.element(id));
                self.out.cast(exact, ty).into()
            }
            &Expr::Local(local) => self.local(local),
            Expr::Name(_) if matches!(self.types.meaning(id), Meaning::Module(_)) => {
                Tree::nothing()
            }
            Expr::Name(name) => self.size_parameter(&name.name).into(),
            Expr::Compare { operands, ops } => self.chain(operands, ops).into(),
            Expr::Conditional { conditions, values } => {
                let form = self.form(self.types.ty(id));
                let room = self.room_for(id, &form);
                self.choose(conditions, &mut |this, chosen| {
                    let val = this.value_into(values[chosen], &room);
                    this.out.assign(&room, &val);
                });
                room
            }
            Expr::Tuple(parts) => {
                Tree::record(parts.iter().map(|&part| self.kept(part, Time::end(range))))
            }
            Expr::List(elements) => self.array_literal(id, elements),
            Expr::Comprehension { value, clauses, .. } => self.comprehension(id, *value, clauses),
            &Expr::Function(nested) => self.nested_function(id, nested),
            _ => unreachable!("the file has no errors"),
        }
    }

    fn size_parameter(&mut self, name: &str) -> Value {
        let generics = ladera_typeck::generics(self.out.db, self.item);
        let position = generics.iter().rposition(|generic| generic.name == name);
        let size = self.scope.type_args[position.expect("the checker found the name")]
            .form
            .leaf();
        size.lengths[0]
            .known()
            .unwrap_or_else(|| self.out.refuse_unknown_size())
    }

    fn array_literal(&mut self, id: ExprId, elements: &[ExprId]) -> Val {
        let (form, mut room) = (self.form(self.types.ty(id)), None);
        for (position, &element) in (0..).zip(elements) {
            let val = match &room {
                Some(room) => {
                    let slot = self.out.element(room, &[position.into()]);
                    self.value_into(element, &slot)
                }
                None => self.value(element),
            };
            let room = room.get_or_insert_with(|| {
                let row = form.map(|shape| shape.row());
                let row = self.out.completed(&row, &val);
                self.room_for(
                    id,
                    &row.inside(&[Value::from(elements.len() as i32).into()]),
                )
            });
            let slot = self.out.element(room, &[position.into()]);
            self.out.assign(&slot, &val);
        }
        room.unwrap_or_else(|| self.out.allocate(&form.or_empty()))
    }

    fn unary(&mut self, id: ExprId, op: UnaryOp, operand: Operand) -> Operand {
        self.point_at(self.body.expr_range(id));
        if let Some(method) = self.types.method(Site::Expr(id)) {
            let operand = self.force(operand);
            return Operand::Ready(self.call_method(method, vec![operand], self.offered(id)));
        }
        let operator = Pointwise::Unary(op, self.element(id));
        self.out.apply(operator, vec![operand])
    }

    fn binary(
        &mut self,
        id: ExprId,
        op: BinaryOp,
        (lhs, left): (ExprId, Operand),
        rhs: ExprId,
    ) -> Operand {
        let range = self.body.expr_range(id);
        let left = self.keep_operand(
            left,
            (Time::end(self.body.expr_range(lhs)), Time::end(range)),
        );
        if let Some(method) = self.types.method(Site::Expr(id)) {
            let operands = [self.force(left), self.value(rhs)];
            self.point_at(range);
            return Operand::Ready(self.call_operator(method, operands, self.offered(id)));
        }
        let ty = self.element(id);
        if !op.is_test() {
            let right = self.operand(rhs);
            self.point_at(self.body.expr_range(rhs));
            return self.out.apply(Pointwise::Binary(op, ty), vec![left, right]);
        }
        let left = self.out.number_at(&left, &[]);
        let holds = if let BinaryOp::And | BinaryOp::Or = op {
            let left = self.out.cast(left, ScalarType::Bool);
            self.branch(left, |this, holds| match holds == (op == BinaryOp::Or) {
                true => vec![holds.into()],
                false => vec![this.number_as(rhs, ScalarType::Bool)],
            })[0]
        } else {
            let right = self.number(rhs);
            self.out.compare(op, left, right)
        };
        Operand::Ready(self.out.cast(holds, ty).into())
    }

    /// `a < b <= c`, which stops at the first comparison that fails.
    fn chain(&mut self, operands: &[ExprId], ops: &[BinaryOp]) -> Value {
        let (mut holds, mut left) = (Value::from(true), self.number(operands[0]));
        for (&op, &operand) in ops.iter().zip(&operands[1..]) {
            let ty = self.element(operand);
            let next = self.branch(holds, |this, goes_on| match goes_on {
                true => {
                    let right = this.number_as(operand, ty);
                    vec![this.out.compare(op, left, right), right]
                }
                false => vec![false.into(), ty.zero().into()],
            });
            (holds, left) = (next[0], next[1]);
        }
        holds
    }
}
