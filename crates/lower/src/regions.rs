//! Which parallel regions must run in order.
//!
//! `total += x` is a reduction even where it calls `__add__`, but only a sum of numbers can be shared
//! among threads. So a region that updates a shared value in any other way runs serially.

use ladera_ir::{Order, Value, Var};

use crate::emitter::Emitter;
use crate::value::Val;
use crate::views::Axis;

pub(crate) struct Region {
    /// The variables that are older come from outside.
    first: Var,
    work_item: Option<Value>,
    order: Order,
}

impl Emitter<'_> {
    pub(crate) fn enter_region(&mut self, first: Var) {
        self.regions.push(Region {
            first,
            work_item: None,
            order: Order::Parallel,
        });
    }

    pub(crate) fn name_work_item(&mut self, number: Value) {
        if let Some(region) = self.regions.last_mut() {
            region.work_item = Some(number);
        }
    }

    pub(crate) fn leave_region(&mut self) -> Order {
        self.regions.pop().map_or(Order::Up, |region| region.order)
    }

    /// Notes that a place is read and then written.
    pub(crate) fn note_update(&mut self, place: &Val) {
        for view in place.views() {
            let is_own = |index: Option<Value>| {
                index.is_some_and(|index| view.axes.contains(&Axis::At(index)))
            };
            self.traits.updates_params |=
                !self.private.contains(&view.root) && !is_own(self.work_item);
            for region in &mut self.regions {
                if view.root.var() < Some(region.first) && !is_own(region.work_item) {
                    region.order = Order::Up;
                }
            }
        }
    }
}
