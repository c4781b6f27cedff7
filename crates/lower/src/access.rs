//! Fields, indices and slices.

use ladera_hir::{Expr, ExprId};
use ladera_ir::{Op, Operator, Value};
use ladera_typeck::{Meaning, Site, Ty};

use crate::emitter::Emitter;
use crate::frame::Frame;
use crate::survey::Time;
use crate::value::{Part, Val};
use crate::views::View;

impl Frame<'_, '_> {
    pub(crate) fn field(&mut self, id: ExprId, base: ExprId, whole: &Val) -> Val {
        match (self.types.meaning(id), self.types.method(Site::Expr(id))) {
            (Meaning::Field(number), _) => whole.parts()[number as usize].clone(),
            (Meaning::Component(number), _) => {
                self.point_at(self.body.expr_range(id));
                self.pick(whole, 0, (number as i32).into())
            }
            (_, Some(method)) => self.bound_method(method, whole),
            // The list of `append` or `pop`.
            _ => {
                debug_assert!(matches!(self.types.ty(base), Ty::List(_)));
                whole.clone()
            }
        }
    }

    pub(crate) fn index(&mut self, id: ExprId, (base, whole): (ExprId, Val), index: ExprId) -> Val {
        let range = self.body.expr_range(id);
        if let Some(method) = self.types.method(Site::Expr(id)) {
            let whole = self.keep(
                &whole,
                (
                    Time::end(self.body.expr_range(base)),
                    Time::before_end(range),
                ),
            );
            let args = vec![whole, self.value(index)];
            self.point_at(range);
            return self.call_method(method, args, self.offered(id));
        }
        match (self.types.ty(base), self.types.field_number(id)) {
            (Ty::Function(_), _) => return whole,
            (_, Some(number)) => return whole.parts()[number].clone(),
            _ => {}
        }
        let (mut array, mut kept) = (self.out.as_array(&whole), self.types.ty(id).layers());
        let mut axis = 0;
        for &subscript in self.body.subscripts(&index) {
            if let Expr::Slice { start, end } = self.body[subscript] {
                let fixed = match kept.next() {
                    Some(Ty::Array(result)) => result.length.fixed(),
                    _ => None,
                };
                array = self.slice(&array, axis, subscript, [start, end], fixed);
                axis += 1;
            } else {
                let position = self.position(&array, axis, subscript);
                array = self.pick(&array, axis, position);
            }
        }
        array
    }

    /// An index, or one end of a slice. In the full dialect a negative constant counts from the end.
    fn position(&mut self, array: &Val, axis: usize, index: ExprId) -> Value {
        let position = self.int(index);
        self.point_at(self.body.expr_range(index));
        match self.types.constant(index) {
            Some(back @ ..0) if !self.out.is_classic => {
                let length = self.out.known_length(any_view(array), axis);
                self.out.math(Operator::Add, &[length, back.into()])
            }
            _ => position,
        }
    }

    fn pick(&mut self, array: &Val, axis: usize, index: Value) -> Val {
        let length = self.out.length(any_view(array), axis);
        self.out.builder.effect(Op::Check, &[index, length]);
        array.map_views(|view| self.out.at(view, axis, index))
    }

    fn slice(
        &mut self,
        array: &Val,
        axis: usize,
        id: ExprId,
        bounds: [Option<ExprId>; 2],
        fixed: Option<i32>,
    ) -> Val {
        if bounds == [None; 2] {
            return array.clone();
        }
        let [start, end] = bounds.map(|bound| bound.map(|bound| self.position(array, axis, bound)));
        self.point_at(self.body.expr_range(id));
        let (out, view) = (&mut *self.out, any_view(array));
        let whole = match end {
            Some(_) => out.length(view, axis),
            None => out.known_length(view, axis),
        };
        let (start, end) = (start.unwrap_or(0.into()), end.unwrap_or(whole));
        let distance = out.math(Operator::Sub, &[end, start]);
        let length = fixed.map_or_else(|| out.natural(distance), Value::from);

        if let Some(count @ 1..) = fixed {
            // The optimiser can often prove checks of indices.
            let last = out.math(Operator::Add, &[start, (count - 1).into()]);
            [start, last]
                .into_iter()
                .for_each(|index| out.builder.effect(Op::Check, &[index, whole]));
        } else {
            let is_end_computed = bounds[1].is_some_and(|end| self.types.constant(end).is_none());
            out.require_span(view, axis, [start, end, whole], length, is_end_computed);
        }
        array.map_views(|view| out.span(view, axis, start, length))
    }
}

impl Emitter<'_> {
    /// Fails at run time unless a slice is empty, or inside an axis of length `whole`.
    fn require_span(
        &mut self,
        view: &View,
        axis: usize,
        [start, end, whole]: [Value; 3],
        length: Value,
        is_end_computed: bool,
    ) {
        let mut ends_inside = self.math(Operator::Le, &[end, whole]);
        if view.stated_length(axis).is_none() {
            let is_unknown = self.math(Operator::Lt, &[whole, 0.into()]);
            ends_inside = self.math(Operator::Or, &[ends_inside, is_unknown]);
        }
        let [starts_inside, is_ordered, mut is_empty] =
            [[0.into(), start], [start, end], [length, 0.into()]]
                .map(|pair| self.math(Operator::Le, &pair));
        if is_end_computed {
            // `a[:-k]` must not pass for empty where Python would count from the end.
            let from_end = self.math(Operator::Add, &[end, whole]);
            let [is_plain, is_before] =
                [[0.into(), end], [from_end, start]].map(|pair| self.math(Operator::Le, &pair));
            let agrees = self.math(Operator::Or, &[is_plain, is_before]);
            is_empty = self.math(Operator::And, &[is_empty, agrees]);
        }
        let fits = [starts_inside, is_ordered]
            .into_iter()
            .fold(ends_inside, |all, one| {
                self.math(Operator::And, &[all, one])
            });
        let fits = self.math(Operator::Or, &[fits, is_empty]);
        self.require(
            fits,
            "the slice {}:{} is outside an array of length {}",
            &[start, end, whole],
        );
    }
}

/// All the leaves of an array have its lengths.
fn any_view(array: &Val) -> &View {
    array
        .first_leaf()
        .and_then(Part::view)
        .expect("the checker found an array")
}
