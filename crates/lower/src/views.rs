//! Elements, rows, columns and slices. The IR has only the first two, so the rest live here.

use ladera_ir::{Op, Operator, Order, ScalarType, Type, Value};

use crate::emitter::{Emitter, Regions};
use crate::value::{Part, Val};

/// A cell, or an array of numbers. Its indices have been checked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct View {
    /// A buffer, or a list's overlay.
    pub(crate) root: Value,
    /// What is taken of each axis of the root.
    pub(crate) axes: Vec<Axis>,
    /// For an overlay, the length of each axis after the first.
    pub(crate) extents: Option<Vec<Value>>,
    /// Whether the root knows all its lengths, as a local does.
    pub(crate) is_dense: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Axis {
    At(Value),
    /// `None` if only the memory knows the length, and then each row may have its own.
    Whole(Option<Value>),
    Span {
        start: Value,
        length: Value,
    },
}

impl View {
    pub(crate) fn whole(root: Value, lengths: impl IntoIterator<Item = Option<Value>>) -> View {
        let axes: Vec<Axis> = lengths.into_iter().map(Axis::Whole).collect();
        View {
            root,
            is_dense: !axes.contains(&Axis::Whole(None)),
            axes,
            extents: None,
        }
    }

    /// The positions of the axes that are left.
    fn free(&self) -> impl Iterator<Item = usize> {
        (0..self.axes.len()).filter(|&position| !matches!(self.axes[position], Axis::At(_)))
    }

    fn position(&self, axis: usize) -> usize {
        self.free().nth(axis).expect("the checker found the axis")
    }

    pub(crate) fn rank(&self) -> usize {
        self.free().count()
    }

    /// The length of an axis, if asking the memory is not needed.
    pub(crate) fn stated_length(&self, axis: usize) -> Option<Value> {
        match self.axes[self.position(axis)] {
            Axis::Whole(length) => length,
            Axis::Span { length, .. } => Some(length),
            Axis::At(_) => None,
        }
    }

    /// Gives a length a better name.
    pub(crate) fn state_length(&mut self, axis: usize, new: Value) {
        let position = self.position(axis);
        match &mut self.axes[position] {
            Axis::Span { length, .. } => *length = new,
            whole => *whole = Axis::Whole(Some(new)),
        }
    }

    /// How many cells it has, if every length is a constant.
    pub(crate) fn cells(&self) -> Option<u64> {
        (0..self.rank()).try_fold(1u64, |cells, axis| {
            Some(cells.saturating_mul(self.stated_length(axis)?.int()? as u64))
        })
    }

    /// The axes that [`Emitter::buffer`] leaves.
    pub(crate) fn inner_axes(&self) -> &[Axis] {
        match self.extents {
            Some(_) => &self.axes,
            None => &self.axes[self.free().next().unwrap_or(self.axes.len())..],
        }
    }

    /// Whether it is all of a buffer.
    pub(crate) fn is_plain(&self) -> bool {
        self.extents.is_none()
            && self
                .inner_axes()
                .iter()
                .all(|axis| matches!(axis, Axis::Whole(_)))
    }

    /// Whether both are the same cells, in the same order.
    pub(crate) fn is_same(&self, other: &View) -> bool {
        let agree = |pair: (&Axis, &Axis)| match pair {
            (Axis::Whole(_), Axis::Whole(_)) => true,
            (Axis::Span { start, .. }, Axis::Span { start: other, .. }) => start == other,
            (own, other) => own == other,
        };
        self.root == other.root && self.axes.iter().zip(&other.axes).all(agree)
    }
}

impl Emitter<'_> {
    /// The root under its leading indices.
    pub(crate) fn buffer(&mut self, view: &View) -> Value {
        let leading = &view.axes[..view.axes.len() - view.inner_axes().len()];
        let root = self.bound(view.root);
        leading.iter().fold(root, |buffer, axis| match *axis {
            Axis::At(index) => self.builder.index(buffer, index),
            _ => buffer,
        })
    }

    /// The type of [`Emitter::buffer`].
    pub(crate) fn buffer_type(&self, view: &View) -> Type {
        match self.builder.ty(view.root) {
            Type::Buffer(element, axes) => {
                Type::Buffer(element, axes[axes.len() - view.inner_axes().len()..].into())
            }
            overlay => overlay,
        }
    }

    /// The IR's cell for a view without axes.
    pub(crate) fn cell(&mut self, view: &View) -> Value {
        let Some(extents) = &view.extents else {
            return self.buffer(view);
        };
        let strides = [Value::from(1)].into_iter().chain(extents.iter().copied());
        let key = view
            .axes
            .iter()
            .zip(strides)
            .fold(0.into(), |key, (axis, extent)| {
                let Axis::At(index) = *axis else {
                    unreachable!("a cell has no axis")
                };
                let row = self.math(Operator::Mul, &[key, extent]);
                self.math(Operator::Add, &[row, index])
            });
        self.builder.lookup(view.root, key)
    }

    pub(crate) fn read(&mut self, part: &Part) -> Value {
        match part {
            Part::Scalar(value) => *value,
            Part::View(view) => {
                let cell = self.cell(view);
                self.builder.load(cell)
            }
            _ => unreachable!("the checker found a number"),
        }
    }

    /// Stores or accumulates a number of any type.
    pub(crate) fn write(&mut self, op: Op, target: &View, value: Value) {
        let value = self.cast(value, self.builder.element(target.root));
        let cell = self.cell(target);
        self.builder.effect(op, &[cell, value]);
    }

    /// It is -1 if the host did not say.
    pub(crate) fn length(&mut self, view: &View, axis: usize) -> Value {
        if let Some(length) = view.stated_length(axis) {
            return length;
        } else if axis == 0 {
            let buffer = self.buffer(view);
            return self.builder.length(buffer, 0);
        }
        let (common, rows) = (self.builder.cell_with(0.into()), self.known_length(view, 0));
        self.for_each(Order::Up, rows, |this, index| {
            let row = this.at(view, 0, index);
            let (own, earlier) = (this.length(&row, axis - 1), this.builder.load(common));
            let [is_first, is_same] =
                [[index, 0.into()], [own, earlier]].map(|pair| this.math(Operator::Eq, &pair));
            let fits = this.math(Operator::Or, &[is_first, is_same]);
            let text = "this needs rows of one length, but they have {} and {} elements";
            this.require(fits, text, &[earlier, own]);
            this.builder.store(common, own);
        });
        self.builder.load(common)
    }

    pub(crate) fn known_length(&mut self, view: &View, axis: usize) -> Value {
        let length = self.length(view, axis);
        if view.stated_length(axis).is_none() {
            let is_known = self.math(Operator::Le, &[0.into(), length]);
            let text = "this needs the length of an array, which the host did not give: give the array a size, as in `Array[float, N]`";
            self.require(is_known, text, &[]);
        }
        self.naturals.insert(length);
        length
    }

    pub(crate) fn known_lengths(&mut self, view: &View) -> Vec<Value> {
        (0..view.rank())
            .map(|axis| self.known_length(view, axis))
            .collect()
    }

    /// The length of an array of anything.
    pub(crate) fn count(&mut self, array: &Val) -> Value {
        match array.first_leaf() {
            Some(Part::View(view)) => self.known_length(view, 0),
            Some(Part::List(list)) => self.list_length(list),
            _ => 0.into(),
        }
    }

    /// Fails at run time unless the axis has that length, or one that nobody knows.
    pub(crate) fn require_length(&mut self, view: &View, axis: usize, wanted: Value) {
        let found = self.length(view, axis);
        if found == wanted {
            return;
        }
        let mut fits = self.math(Operator::Eq, &[found, wanted]);
        if view.stated_length(axis).is_none() {
            let is_unknown = self.math(Operator::Lt, &[found, 0.into()]);
            fits = self.math(Operator::Or, &[fits, is_unknown]);
        }
        self.require(
            fits,
            "an array has the length {}, but {} is needed here",
            &[found, wanted],
        );
    }

    /// Takes away an axis, unchecked.
    pub(crate) fn at(&mut self, view: &View, axis: usize, index: Value) -> View {
        let (mut view, position) = (view.clone(), view.position(axis));
        view.axes[position] = Axis::At(self.offset(view.axes[position], index));
        view
    }

    /// Takes away the first axes, unchecked.
    pub(crate) fn under(&mut self, view: &View, indices: &[Value]) -> View {
        indices
            .iter()
            .fold(view.clone(), |view, &index| self.at(&view, 0, index))
    }

    /// The element of an array of anything, unchecked. A number is its own element.
    pub(crate) fn element(&mut self, array: &Val, indices: &[Value]) -> Val {
        array.map_views(|view| self.under(view, indices))
    }

    /// Narrows an axis, unchecked.
    pub(crate) fn span(&mut self, view: &View, axis: usize, start: Value, length: Value) -> View {
        let (mut view, position) = (view.clone(), view.position(axis));
        let start = self.offset(view.axes[position], start);
        view.axes[position] = Axis::Span { start, length };
        view
    }

    fn offset(&mut self, axis: Axis, index: Value) -> Value {
        match axis {
            Axis::Span { start, .. } => self.math(Operator::Add, &[start, index]),
            _ => index,
        }
    }

    pub(crate) fn element_type(&self, part: &Part) -> Option<ScalarType> {
        match part {
            Part::Scalar(value) | Part::View(View { root: value, .. }) => {
                Some(self.builder.element(*value))
            }
            _ => None,
        }
    }

    pub(crate) fn holds_floats(&self, part: &Part) -> bool {
        self.element_type(part).is_some_and(ScalarType::is_float)
    }
}
