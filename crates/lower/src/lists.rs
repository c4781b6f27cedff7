//! Growable lists: an overlay for each leaf, keyed by position, and a cell with the length.

use std::rc::Rc;

use ladera_ir::{Operator, Type, Value};

use crate::emitter::Emitter;
use crate::form::{Element, Form};
use crate::tree::Tree;
use crate::value::{List, Part, Val};
use crate::views::{Axis, View};

impl Emitter<'_> {
    /// `items` is the form of the list as an array.
    pub(crate) fn new_list(&mut self, items: &Form) -> Rc<List> {
        let items = items.map(|shape| {
            let extents: Option<Vec<Value>> =
                shape.lengths[1..].iter().map(|it| it.known()).collect();
            let (&Element::Scalar(element), Some(extents)) = (&shape.element, extents) else {
                self.refuse_unknown_size()
            };
            let root = self.builder.alloc(Type::Overlay(element));
            self.private.insert(root);
            self.fresh.insert(root);
            let inner = extents.iter().map(|&extent| Axis::Whole(Some(extent)));
            Part::View(View {
                root,
                axes: [Axis::Whole(None)].into_iter().chain(inner).collect(),
                extents: Some(extents),
                is_dense: false,
            })
        });
        let length = self.builder.cell_with(0.into());
        Rc::new(List { length, items })
    }

    pub(crate) fn list_length(&mut self, list: &List) -> Value {
        let length = self.builder.load(list.length);
        self.naturals.insert(length);
        length
    }

    /// A list as the array of the elements that it has now. Any other value stays as it is.
    pub(crate) fn as_array(&mut self, val: &Val) -> Val {
        let Tree::Leaf(Part::List(list)) = val else {
            return val.clone();
        };
        let length = self.list_length(list);
        list.items
            .map_views(|view| self.span(view, 0, 0.into(), length))
    }

    /// A list that has the right elements stays as it is.
    pub(crate) fn as_list(&mut self, val: &Val, items: &Form) -> Val {
        if let Tree::Leaf(Part::List(list)) = val {
            let has_type = |(shape, part): (&crate::form::Shape, _)| {
                self.element_type(part).map(Element::Scalar).as_ref() == Some(&shape.element)
            };
            if items.pairs(&list.items).all(has_type) {
                return val.clone();
            }
        }
        Tree::Leaf(Part::List(self.list_from(val, items)))
    }

    pub(crate) fn copy_list(&mut self, list: &Rc<List>) -> Rc<List> {
        let array = self.as_array(&Tree::Leaf(Part::List(list.clone())));
        let items = self.form_of(&array);
        self.list_from(&array, &items)
    }

    fn list_from(&mut self, source: &Val, items: &Form) -> Rc<List> {
        let source = self.as_array(source);
        let items = match is_empty(&source) {
            true => items.or_empty(),
            false => self.completed(items, &source),
        };
        let list = self.new_list(&items);
        self.fill_list(&list, &source);
        list
    }

    pub(crate) fn fill_list(&mut self, list: &Rc<List>, source: &Val) {
        let source = self.as_array(source);
        let length = self.count(&source);
        self.builder.store(list.length, length);
        if !is_empty(&source) {
            let target = list
                .items
                .map_views(|view| self.span(view, 0, 0.into(), length));
            self.assign(&target, &source);
        }
    }

    pub(crate) fn append(&mut self, list: &List, element: &Val) {
        let length = self.list_length(list);
        for view in list.items.views() {
            let cells = view.extents.iter().flatten();
            let cells = cells.fold(1.into(), |cells, &extent| {
                self.math(Operator::Mul, &[cells, extent])
            });
            let cells = self.greatest(1.into(), cells);
            let most = self.math(Operator::Div, &[i32::MAX.into(), cells]);
            let has_room = self.math(Operator::Lt, &[length, most]);
            self.require(has_room, "a list holds at most 2,147,483,647 numbers", &[]);
        }
        let slot = self.element(&list.items, &[length]);
        self.assign(&slot, element);
        let longer = self.math(Operator::Add, &[length, 1.into()]);
        self.builder.store(list.length, longer);
    }

    pub(crate) fn pop(&mut self, list: &List) -> Val {
        let length = self.list_length(list);
        let has_element = self.math(Operator::Lt, &[0.into(), length]);
        self.require(has_element, "`pop` from an empty list", &[]);
        let last = self.math(Operator::Sub, &[length, 1.into()]);
        self.builder.store(list.length, last);
        let slot = self.element(&list.items, &[last]);
        self.detach(&slot, &|_, _| true)
    }
}

/// Whether an array is known to have no element, as `[]` is.
fn is_empty(array: &Val) -> bool {
    let first = array.first_leaf().and_then(Part::view);
    first.is_none_or(|view| view.stated_length(0) == Some(0.into()))
}
