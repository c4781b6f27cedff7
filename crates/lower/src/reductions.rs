//! Comprehensions, and `sum`, `min`, `max`, `any` and `all`.

use std::rc::Rc;

use ladera_hir::{Clause, Expr, ExprId};
use ladera_ir::{Op, Operator, ScalarType, Value};

use crate::closures::Closure;
use crate::elementwise::Operand;
use crate::emitter::Regions;
use crate::form::Length;
use crate::frame::Frame;
use crate::loops::{Iterable, Schedule};
use crate::survey::Time;
use crate::value::Val;

/// The loops of one comprehension or reduction.
#[derive(Clone, Copy)]
struct Nest {
    until: Time,
    stops: Value,
    /// Whether the elements may come in any order.
    is_unordered: bool,
}

/// Takes an element, or its position, and says whether it may stop the loops.
type Visit<'v, F, T> = &'v mut dyn FnMut(&mut F, T) -> bool;

impl Frame<'_, '_> {
    fn nest(&mut self, expr: ExprId, is_unordered: bool) -> Nest {
        Nest {
            until: Time::end(self.body.expr_range(expr)),
            stops: self.out.builder.cell_with(false.into()),
            is_unordered,
        }
    }

    fn nested_iterable(&mut self, nest: Nest, expr: ExprId) -> Iterable {
        let mut iterable = self.iterable(expr, nest.until);
        if iterable.schedule == Schedule::Parallel && !nest.is_unordered {
            iterable.schedule = Schedule::Serial;
        }
        iterable
    }

    /// Runs the clauses of a generator, the first of which may have its iterable already.
    fn generate(
        &mut self,
        nest: Nest,
        clauses: &[Clause],
        first: Option<Iterable>,
        outer: Value,
        visit: Visit<Self, Value>,
    ) -> bool {
        let (target, header, rest) = match *clauses {
            [Clause::For { target, iterable }, ref rest @ ..] => (target, iterable, rest),
            [Clause::If(condition), ref rest @ ..] => {
                let holds = self.number_as(condition, ScalarType::Bool);
                return self.when(holds, true, |this| {
                    this.generate(nest, rest, None, outer, visit)
                });
            }
            [] => return visit(self, outer),
        };
        let iterable = first.unwrap_or_else(|| self.nested_iterable(nest, header));
        let before = self.out.math(Operator::Mul, &[outer, iterable.trips]);
        let before = if outer == 0.into() { outer } else { before };
        let (block_end, late_starts) = (
            std::mem::replace(&mut self.block_end, nest.until),
            self.late_starts,
        );
        let may_stop = self.iterate(&iterable, nest.stops, &mut |this, trip, item| {
            let range = this.body.expr_range(header);
            this.bind_all(target, &item, (Time::start(range), Time::start(range)));
            let position = this.out.math(Operator::Add, &[before, trip]);
            this.generate(nest, rest, None, position, visit)
        });
        for variable in self.body.targets(target) {
            self.body
                .place_root(variable)
                .inspect(|local| _ = self.locals.remove(local));
        }
        (self.block_end, self.late_starts) = (block_end, late_starts);
        may_stop
    }

    pub(crate) fn comprehension(&mut self, id: ExprId, value: ExprId, clauses: &[Clause]) -> Val {
        let (nest, form) = (self.nest(id, true), self.form(self.types.ty(id)));
        let first = match *clauses {
            [Clause::For { iterable, .. }] => Some(self.nested_iterable(nest, iterable)),
            _ => None,
        };
        let form = form.map(|shape| {
            let mut shape = shape.clone();
            if let (Some(first), None) = (&first, shape.lengths[0].known().and_then(Value::int)) {
                shape.lengths[0] = Length::Known(first.trips);
            }
            shape
        });
        let room = self.room_for(id, &form);
        let length = self.out.count(&room);
        self.generate(nest, clauses, first, 0.into(), &mut |this, position| {
            this.out.builder.effect(Op::Check, &[position, length]);
            let slot = this.out.element(&room, &[position]);
            let val = this.value_into(value, &slot);
            this.out.assign(&slot, &val);
            false
        });
        room
    }

    /// Visits each element of a generator, an iterable or an array. Elements have `rank` axes.
    fn reduce(&mut self, nest: Nest, values: ExprId, rank: usize, visit: Visit<Self, Operand>) {
        if let Expr::Comprehension { value, clauses, .. } = &self.body[values] {
            self.generate(nest, clauses, None, 0.into(), &mut |this, _| {
                let element = this.operand(*value);
                visit(this, element)
            });
        } else if self.built_in_iterable(values).is_some() {
            let iterable = self.nested_iterable(nest, values);
            self.iterate(&iterable, nest.stops, &mut |this, _, item| {
                visit(this, Operand::Ready(item))
            });
        } else {
            let array = match self.operand(values) {
                pending @ Operand::Mapped(_) if rank == 0 => pending,
                other => {
                    let val = self.force(other);
                    Operand::Ready(self.out.as_array(&val))
                }
            };
            self.point_at(self.body.expr_range(values));
            let lengths = self.out.lengths(&array);
            self.for_each_index(&lengths[..lengths.len() - rank], &mut |this, indices| {
                let element = match &array {
                    Operand::Ready(array) => this.out.element(array, indices),
                    pending => this.out.number_at(pending, indices).into(),
                };
                visit(this, Operand::Ready(element));
            });
        }
    }

    pub(crate) fn sum(&mut self, call: ExprId, values: ExprId) -> Val {
        let (nest, form) = (self.nest(call, true), self.form(self.types.ty(call)));
        let total = self.out.allocate(&form);
        self.out.label_own(&total, "total");
        self.reduce(nest, values, total.view().rank(), &mut |this, term| {
            let term = this.apart_from(total.view(), term);
            this.out.write_all(Op::Accumulate, total.view(), &term);
            false
        });
        total
    }

    /// `any` if `wanted` is true, else `all`. A generator stops at the first element that decides.
    pub(crate) fn search(&mut self, call: ExprId, values: ExprId, wanted: bool) -> Value {
        let nest = self.nest(call, false);
        self.reduce(nest, values, 0, &mut |this, element| {
            let number = this.out.number_at(&element, &[]);
            let holds = this.out.cast(number, ScalarType::Bool);
            this.when(holds, wanted, |this| {
                this.out.builder.store(nest.stops, true.into())
            });
            true
        });
        let is_found = self.out.builder.load(nest.stops);
        if wanted {
            is_found
        } else {
            self.out.math(Operator::Not, &[is_found])
        }
    }

    /// `min` or `max`, given as a function of two numbers.
    pub(crate) fn fold(&mut self, call: ExprId, function: &Rc<Closure>, args: &[ExprId]) -> Val {
        let &[values] = args else {
            let numbers = Vec::from_iter(args.iter().map(|&arg| Val::from(self.number(arg))));
            let better = |best, next| self.out.call(function, vec![best, next], None);
            return numbers
                .into_iter()
                .reduce(better)
                .expect("there are several numbers");
        };
        let (nest, ty) = (self.nest(call, false), self.element(call));
        let [best, has_any] =
            [ty.zero().into(), false.into()].map(|first| self.out.builder.cell_with(first));
        self.reduce(nest, values, 0, &mut |this, element| {
            let out = &mut *this.out;
            let next = out.number_at(&element, &[]);
            let (next, old, is_later) = (
                out.cast(next, ty),
                out.builder.load(best),
                out.builder.load(has_any),
            );
            let better = out
                .call(function, vec![old.into(), next.into()], None)
                .scalars()[0];
            let new = out.select(is_later, better, next);
            out.builder.store(best, new);
            out.builder.store(has_any, true.into());
            false
        });
        self.point_at(self.body.expr_range(call));
        let has_any = self.out.builder.load(has_any);
        self.out.require(
            has_any,
            "there is no element to take the `min` or `max` of",
            &[],
        );
        self.out.builder.load(best).into()
    }
}
