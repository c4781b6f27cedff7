//! `while` and `for`, and what the latter runs over.

use ladera_hir::{Expr, ExprId, StmtId};
use ladera_ir::{Op, Operator, Order, ScalarType, Type, Value};
use ladera_typeck::{Callee, Intrinsic};

use crate::emitter::Regions;
use crate::frame::Frame;
use crate::survey::Time;
use crate::tree::Tree;
use crate::value::Val;

pub(crate) struct Iterable {
    pub(crate) trips: Value,
    items: Items,
    pub(crate) schedule: Schedule,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Schedule {
    Serial,
    Parallel,
    Checkpointed,
}

enum Items {
    Range { start: Value, step: Value },
    Elements(Val),
    Reversed(Box<Iterable>),
    Zipped(Vec<Iterable>),
}

/// One trip of a loop, given its number and its item. It says whether it may set the flag that stops the loop.
pub(crate) type Trip<'t, F> = &'t mut dyn FnMut(&mut F, Value, Val) -> bool;

impl Frame<'_, '_> {
    pub(crate) fn while_loop(&mut self, condition: ExprId, body: &[StmtId]) {
        let (at, enters) = (
            self.out.builder.at,
            self.number_as(condition, ScalarType::Bool),
        );
        let (stops, trip) = (self.out.flag("stops"), self.out.builder.var(Type::I32));
        self.out.builder.open();
        let may_stop = self.trip(stops, body, |_| {});
        self.out.builder.at = at;
        let test = |this: &mut Self, stops| match stops {
            true => vec![false.into()],
            false => vec![this.number_as(condition, ScalarType::Bool)],
        };
        let again = if may_stop {
            let has_stopped = self.out.builder.load(stops);
            self.branch(has_stopped, test)
        } else {
            test(self, false)
        };
        let body = self.out.builder.close(vec![trip], again);
        self.out.builder.at = at;
        self.out.builder.repeat(Op::While, &[enters], body);
    }

    pub(crate) fn for_loop(
        &mut self,
        stmt: StmtId,
        target: ExprId,
        iterable: ExprId,
        body: &[StmtId],
    ) {
        let header = self.body.expr_range(iterable);
        let iterable = self.iterable(iterable, Time::after(self.body.stmt_range(stmt)));
        let stops = self.out.flag("stops");
        self.iterate(&iterable, stops, &mut |this, _, item| {
            this.trip(stops, body, |this| {
                this.bind_all(target, &item, (Time::end(header), Time::after(header)))
            })
        });
    }

    fn trip(&mut self, stops: Value, body: &[StmtId], header: impl FnOnce(&mut Self)) -> bool {
        self.enter_level(Some(stops));
        self.block_after(body, header);
        self.levels.pop().is_some_and(|level| level.may_stop)
    }

    /// `range` or one of its kin, with its arguments.
    pub(crate) fn built_in_iterable(&self, expr: ExprId) -> Option<(Intrinsic, &[ExprId])> {
        match (self.types.callee(expr), &self.body[expr]) {
            (Some(Callee::Intrinsic(intrinsic)), Expr::Call { args, .. })
                if intrinsic.is_iterable() =>
            {
                Some((intrinsic, args))
            }
            _ => None,
        }
    }

    /// What a loop that ends at `until` runs over.
    pub(crate) fn iterable(&mut self, expr: ExprId, until: Time) -> Iterable {
        let serial = |trips, items| Iterable {
            trips,
            items,
            schedule: Schedule::Serial,
        };
        let Some((intrinsic, args)) = self.built_in_iterable(expr) else {
            let array = self.value(expr);
            let array = self.out.as_array(&array);
            let array = self.keep(&array, (Time::end(self.body.expr_range(expr)), until));
            self.out.claim(&array);
            self.point_at(self.body.expr_range(expr));
            return serial(self.out.count(&array), Items::Elements(array));
        };
        let args = args.to_vec();
        if let Intrinsic::Range | Intrinsic::Parallel = intrinsic {
            let bounds = Vec::from_iter(args.iter().map(|&arg| self.int(arg)));
            let (start, end, step) = match bounds[..] {
                [start, end, step] => (start, end, step),
                [start, end] => (start, end, 1.into()),
                _ => (0.into(), bounds[0], 1.into()),
            };
            self.point_at(self.body.expr_range(expr));
            return Iterable {
                trips: self.count_steps(start, end, step),
                items: Items::Range { start, step },
                schedule: if intrinsic == Intrinsic::Range {
                    Schedule::Serial
                } else {
                    Schedule::Parallel
                },
            };
        }
        let mut inner = Vec::from_iter(args.iter().map(|&arg| self.iterable(arg, until)));
        let trips = inner[1..]
            .iter()
            .fold(inner[0].trips, |least, it| self.out.least(least, it.trips));
        match intrinsic {
            Intrinsic::Checkpoint => Iterable {
                schedule: Schedule::Checkpointed,
                ..inner.remove(0)
            },
            Intrinsic::Reversed => serial(trips, Items::Reversed(Box::new(inner.remove(0)))),
            Intrinsic::Enumerate => {
                inner.insert(
                    0,
                    serial(
                        trips,
                        Items::Range {
                            start: 0.into(),
                            step: 1.into(),
                        },
                    ),
                );
                serial(trips, Items::Zipped(inner))
            }
            _ => serial(trips, Items::Zipped(inner)),
        }
    }

    fn count_steps(&mut self, start: Value, end: Value, step: Value) -> Value {
        let out = &mut *self.out;
        let trips = match step.int() {
            Some(1) if start == 0.into() => return out.natural(end),
            Some(direction @ (1 | -1)) => {
                let [low, high] = if direction > 0 {
                    [start, end]
                } else {
                    [end, start]
                };
                let (distance, has_trips) = (
                    out.math(Operator::Sub, &[high, low]),
                    out.math(Operator::Lt, &[low, high]),
                );
                out.select(has_trips, distance, 0.into())
            }
            _ => {
                let moves = out.cast(step, ScalarType::Bool);
                out.require(moves, "the step of a loop is 0", &[]);
                // Doubles hold every distance between two ints.
                let [start, end, step] = [start, end, step].map(|it| out.cast(it, ScalarType::F64));
                let backwards = out.math(Operator::Sub, &[start, end]);
                let ratio = out.math(Operator::Div, &[backwards, step]);
                let floor = out.math(Operator::Floor, &[ratio]);
                let trips = out.math(Operator::Neg, &[floor]);
                out.cast(trips, ScalarType::I32)
            }
        };
        out.natural(trips)
    }

    fn item(&mut self, iterable: &Iterable, trip: Value) -> Val {
        match &iterable.items {
            &Items::Range { start, step } => {
                let distance = self.out.math(Operator::Mul, &[trip, step]);
                self.out.math(Operator::Add, &[start, distance]).into()
            }
            Items::Elements(array) => self.out.element(array, &[trip]),
            Items::Reversed(inner) => {
                let last = self.out.math(Operator::Sub, &[inner.trips, 1.into()]);
                let trip = self.out.math(Operator::Sub, &[last, trip]);
                self.item(inner, trip)
            }
            Items::Zipped(parts) => Tree::record(parts.iter().map(|part| self.item(part, trip))),
        }
    }

    /// Gives whether the loop may stop early.
    pub(crate) fn iterate(&mut self, iterable: &Iterable, stops: Value, body: Trip<Self>) -> bool {
        let mut trip = |this: &mut Self, trip| {
            let item = this.item(iterable, trip);
            if iterable.schedule == Schedule::Parallel {
                this.out.name_work_item(item.scalars()[0]);
            }
            body(this, trip, item)
        };
        match iterable.schedule {
            Schedule::Serial => self.counted(Order::Up, iterable.trips, stops, &mut trip),
            Schedule::Parallel => self.counted(Order::Parallel, iterable.trips, stops, &mut trip),
            Schedule::Checkpointed => self.checkpointed(iterable.trips, stops, &mut trip),
        }
    }

    fn counted(
        &mut self,
        mut order: Order,
        trips: Value,
        stops: Value,
        body: &mut dyn FnMut(&mut Self, Value) -> bool,
    ) -> bool {
        let (at, trip) = (self.out.builder.at, self.out.builder.var(Type::I32));
        self.out.builder.open();
        if order == Order::Parallel {
            self.out.enter_region(trip);
        }
        let may_stop = body(self, trip.into());
        let out = &mut *self.out;
        if order == Order::Parallel {
            order = out.leave_region();
        }
        out.builder.at = at;
        if !may_stop {
            let body = out.builder.close(vec![trip], Vec::new());
            out.builder.repeat(Op::For(order), &[trips], body);
            return false;
        }
        let (next, has_stopped) = (
            out.math(Operator::Add, &[trip.into(), 1.into()]),
            out.builder.load(stops),
        );
        let (has_more, goes_on) = (
            out.math(Operator::Lt, &[next, trips]),
            out.math(Operator::Not, &[has_stopped]),
        );
        let again = out.math(Operator::And, &[has_more, goes_on]);
        let body = out.builder.close(vec![trip], vec![again]);
        let enters = out.math(Operator::Lt, &[0.into(), trips]);
        out.builder.repeat(Op::While, &[enters], body);
        true
    }

    /// About √n stretches of √n trips. Reverse mode keeps the state before each, and the tape of one.
    fn checkpointed(
        &mut self,
        trips: Value,
        stops: Value,
        body: &mut dyn FnMut(&mut Self, Value) -> bool,
    ) -> bool {
        let exact = self.out.cast(trips, ScalarType::F64);
        let root = self.out.math(Operator::Sqrt, &[exact]);
        let root = self.out.cast(root, ScalarType::I32);
        let stride = self.out.math(Operator::Add, &[root, 1.into()]);
        let stretches = self.count_steps(0.into(), trips, stride);
        self.counted(Order::Up, stretches, stops, &mut |this, stretch| {
            let at = this.out.builder.at;
            this.out.builder.open();
            let first = this.out.math(Operator::Mul, &[stretch, stride]);
            let left = this.out.math(Operator::Sub, &[trips, first]);
            let own = this.out.least(stride, left);
            let may_stop = this.counted(Order::Up, own, stops, &mut |this, offset| {
                let trip = this.out.math(Operator::Add, &[first, offset]);
                body(this, trip)
            });
            let block = this.out.builder.close(Vec::new(), Vec::new());
            this.out.builder.at = at;
            this.out
                .builder
                .define(Op::Checkpoint, &[], &[], vec![block]);
            may_stop
        })
    }
}
