//! Making room for values, and copying and converting them.

use std::rc::Rc;

use ladera_ir::{Op, ScalarType, Type, Value};

use crate::closures::Closure;
use crate::emitter::{Emitter, Regions};
use crate::form::{Element, Form, Shape};
use crate::tree::Tree;
use crate::value::{Part, Val};
use crate::views::View;

/// Larger arrays arise only in generic code, and may fail at run time as any other of their size.
pub(crate) const MOST_FIXED_CELLS: u64 = 1 << 29;

impl Emitter<'_> {
    /// Zeroed memory, with a cell for each number.
    pub(crate) fn allocate(&mut self, form: &Form) -> Val {
        form.map(|shape| self.allocate_leaf(shape))
    }

    fn allocate_leaf(&mut self, shape: &Shape) -> Part {
        let lengths: Option<Vec<Value>> = shape.lengths.iter().map(|it| it.known()).collect();
        match (&shape.element, lengths) {
            (&Element::Scalar(element), Some(lengths)) => {
                Part::View(self.new_array(element, &lengths))
            }
            (Element::List(items), _) => Part::List(self.new_list(items)),
            _ => self.refuse_unknown_size(),
        }
    }

    pub(crate) fn new_array(&mut self, element: ScalarType, lengths: &[Value]) -> View {
        let constants = lengths.iter().filter_map(|length| length.int());
        let cells = constants.fold(1, |cells: u64, length| cells.saturating_mul(length as u64));
        let fixed = |length: &Value| {
            let length = length
                .int()
                .filter(|_| (1..=MOST_FIXED_CELLS).contains(&cells));
            length.map(|length| length as u32)
        };
        self.new_buffer(
            Type::Buffer(element, lengths.iter().map(fixed).collect()),
            lengths,
        )
    }

    /// Zeroed memory that the IR can take in the place of a plain view.
    pub(crate) fn new_twin(&mut self, view: &View) -> View {
        let lengths = self.known_lengths(view);
        self.new_buffer(self.buffer_type(view), &lengths)
    }

    fn new_buffer(&mut self, ty: Type, lengths: &[Value]) -> View {
        let axes = ty.axes().iter().zip(lengths);
        let unfixed =
            Vec::from_iter(axes.filter_map(|(axis, &length)| axis.is_none().then_some(length)));
        let root = self.builder.alloc_sized(ty, &unfixed);
        self.private.insert(root);
        self.fresh.insert(root);
        View::whole(root, lengths.iter().copied().map(Some))
    }

    /// Says that something now refers to the arrays of `val`, so no variable may take them over.
    pub(crate) fn claim(&mut self, val: &Val) {
        for view in val.views() {
            self.fresh.remove(&view.root);
        }
    }

    /// Where a result goes: its arrays, which are those of `offered` if they fit, and a zero for each number.
    pub(crate) fn room(&mut self, form: &Form, offered: Option<&Val>) -> Val {
        let mut offered = offered.map(Tree::leaves).unwrap_or_default().into_iter();
        form.map(|shape| match (&shape.element, offered.next()) {
            (Element::Scalar(element), _) if shape.lengths.is_empty() => {
                Part::Scalar(element.zero().into())
            }
            (&Element::Scalar(element), Some(part @ Part::View(view)))
                if self.element_type(part) == Some(element)
                    && view.rank() == shape.lengths.len() =>
            {
                Part::View(self.fitted(view, shape))
            }
            _ => self.allocate_leaf(shape),
        })
    }

    /// `room` with a new cell for each number.
    pub(crate) fn with_cells(&mut self, room: &Val) -> Val {
        room.map(|part| match *part {
            Part::Scalar(value) => {
                let cell = self.new_array(self.builder.element(value), &[]);
                self.write(Op::Store, &cell, value);
                Part::View(cell)
            }
            _ => part.clone(),
        })
    }

    /// Puts the arrays of `val` into `room`, and gives that with the numbers of `val`.
    pub(crate) fn deliver(&mut self, room: &Val, val: &Val) -> Val {
        let val = self.as_array(val);
        room.map_with(&val, |place, part| match place {
            Part::View(view) => {
                self.assign_leaf(view, part);
                place.clone()
            }
            _ => {
                let (element, value) = (self.element_type(place), self.read(part));
                Part::Scalar(element.map_or(value, |element| self.cast(value, element)))
            }
        })
    }

    /// No view of `source` may overlap one of `target`, unless they are the same.
    pub(crate) fn assign(&mut self, target: &Val, source: &Val) {
        if let Tree::Leaf(Part::List(list)) = target {
            return self.fill_list(list, source);
        }
        let source = self.as_array(source);
        for (place, part) in target.pairs(&source) {
            self.assign_leaf(place.view().expect("a target is in memory"), part);
        }
    }

    /// A number fills an array.
    pub(crate) fn assign_leaf(&mut self, target: &View, source: &Part) {
        let Some(view) = source.view().filter(|view| view.rank() > 0) else {
            let (value, lengths) = (self.read(source), self.known_lengths(target));
            return self.for_each_index(&lengths, &mut |this, indices| {
                let cell = this.under(target, indices);
                this.write(Op::Store, &cell, value);
            });
        };
        let lengths = self.common_lengths(&[target, view]);
        let ty = self.buffer_type(target);
        if target.is_same(view) {
        } else if target.is_plain()
            && view.is_plain()
            && ty == self.buffer_type(view)
            && ty.cells().is_some()
        {
            let buffers = [self.buffer(target), self.buffer(view)];
            self.builder.effect(Op::Copy, &buffers);
        } else {
            self.for_each_index(&lengths, &mut |this, indices| {
                let [to, from] = [target, view].map(|view| this.under(view, indices));
                let value = this.read(&Part::View(from));
                this.write(Op::Store, &to, value);
            });
        }
    }

    pub(crate) fn clear(&mut self, target: &Val) {
        for part in target.leaves() {
            match part {
                Part::View(view) => self.assign_leaf(view, &Part::Scalar(0.into())),
                Part::List(list) => self.builder.store(list.length, 0.into()),
                _ => {}
            }
        }
    }

    /// The lengths of some arrays, which must agree at run time.
    pub(crate) fn common_lengths(&mut self, views: &[&View]) -> Vec<Value> {
        let common = |axis| {
            let stated = views.iter().filter_map(|view| view.stated_length(axis));
            let best = stated.min_by_key(|length| length.int().is_none());
            let length = best.unwrap_or_else(|| self.known_length(views[0], axis));
            views
                .iter()
                .for_each(|view| self.require_length(view, axis, length));
            length
        };
        (0..views[0].rank()).map(common).collect()
    }

    pub(crate) fn copy_as(&mut self, view: &View, element: ScalarType) -> View {
        let lengths = self.known_lengths(view);
        let copy = self.new_array(element, &lengths);
        self.assign_leaf(&copy, &Part::View(view.clone()));
        copy
    }

    pub(crate) fn copy(&mut self, view: &View) -> View {
        self.copy_as(view, self.builder.element(view.root))
    }

    /// Reads each number, and copies the arrays that `needs_copy`, in lists and closures too.
    pub(crate) fn detach(&mut self, val: &Val, needs_copy: &dyn Fn(&Self, &View) -> bool) -> Val {
        val.map(|part| match part {
            Part::View(view) if view.rank() == 0 => Part::Scalar(self.read(part)),
            Part::View(view) if needs_copy(self, view) => Part::View(self.copy(view)),
            Part::List(list) if list.items.views().iter().any(|view| needs_copy(self, view)) => {
                Part::List(self.copy_list(list))
            }
            Part::Function(closure)
                if closure
                    .held
                    .views()
                    .iter()
                    .any(|view| needs_copy(self, view)) =>
            {
                let held = self.detach(&closure.held, needs_copy);
                Part::Function(Rc::new(Closure {
                    held,
                    ..(**closure).clone()
                }))
            }
            _ => part.clone(),
        })
    }

    pub(crate) fn loaded_numbers(&mut self, val: &Val) -> Val {
        self.detach(val, &|_, _| false)
    }

    /// `val` as a value of that form. Only an array of another type is copied.
    pub(crate) fn convert(&mut self, val: &Val, form: &Form) -> Val {
        if let Tree::Leaf(Shape {
            element: Element::List(items),
            ..
        }) = form
        {
            return self.as_list(val, items);
        }
        let val = self.as_array(val);
        form.map_with(&val, |shape, part| match (&shape.element, part) {
            (&Element::Scalar(element), _) if shape.lengths.is_empty() => {
                let value = self.read(part);
                Part::Scalar(self.cast(value, element))
            }
            (&Element::Scalar(element), Part::View(view)) => {
                let view = self.fitted(view, shape);
                Part::View(match self.builder.element(view.root) == element {
                    true => view,
                    false => self.copy_as(&view, element),
                })
            }
            _ => part.clone(),
        })
    }

    /// `view`, which must have the lengths of `shape` at run time, under those names.
    pub(crate) fn fitted(&mut self, view: &View, shape: &Shape) -> View {
        for (axis, length) in shape.lengths.iter().enumerate() {
            length
                .known()
                .inspect(|&length| self.require_length(view, axis, length));
        }
        renamed(view, shape)
    }

    /// Whether writing one may change the other.
    pub(crate) fn may_overlap(&self, a: &View, b: &View) -> bool {
        let is_shared = |view: &View| !self.private.contains(&view.root);
        a.root == b.root || !self.are_params_apart && is_shared(a) && is_shared(b)
    }
}

/// `view`, which has the lengths of `shape`, under those names. The optimiser then sees that they are equal.
pub(crate) fn renamed(view: &View, shape: &Shape) -> View {
    let mut view = view.clone();
    for (axis, length) in shape.lengths.iter().enumerate() {
        length
            .known()
            .inspect(|&length| view.state_length(axis, length));
    }
    view
}
