//! What an expression is at compile time: IR values, with all else that is known about them.

use std::rc::Rc;

use ladera_ir::Value;

use crate::closures::Closure;
use crate::tree::Tree;
use crate::views::View;

pub(crate) type Val = Tree<Part>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    Scalar(Value),
    View(View),
    List(Rc<List>),
    Function(Rc<Closure>),
    /// An argument that is left to its default.
    Missing,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct List {
    /// A cell.
    pub(crate) length: Value,
    /// Views of overlays, whose first axis has no end.
    pub(crate) items: Val,
}

impl Part {
    pub(crate) fn view(&self) -> Option<&View> {
        match self {
            Part::View(view) => Some(view),
            _ => None,
        }
    }

    pub(crate) fn rank(&self) -> usize {
        self.view().map_or(0, View::rank)
    }
}

impl Val {
    pub(crate) const MISSING: Val = Tree::Leaf(Part::Missing);

    pub(crate) fn is_missing(&self) -> bool {
        matches!(self, Tree::Leaf(Part::Missing))
    }

    pub(crate) fn view(&self) -> &View {
        self.leaf().view().expect("the checker found memory")
    }

    pub(crate) fn closure(&self) -> &Rc<Closure> {
        match self.leaf() {
            Part::Function(closure) => closure,
            _ => unreachable!("the checker found a function"),
        }
    }

    pub(crate) fn map_views(&self, mut new: impl FnMut(&View) -> View) -> Val {
        self.map(|part| match part {
            Part::View(view) => Part::View(new(view)),
            _ => part.clone(),
        })
    }

    /// All its views, those in lists and closures too.
    pub(crate) fn views<'a>(&'a self) -> Vec<&'a View> {
        let inside = |part: &'a Part| match part {
            Part::View(view) => vec![view],
            Part::List(list) => list.items.views(),
            Part::Function(closure) => closure.held.views(),
            Part::Scalar(_) | Part::Missing => Vec::new(),
        };
        self.leaves().into_iter().flat_map(inside).collect()
    }

    pub(crate) fn scalars(&self) -> Vec<Value> {
        let scalar = |part: &Part| match *part {
            Part::Scalar(value) => Some(value),
            _ => None,
        };
        self.leaves().into_iter().filter_map(scalar).collect()
    }

    /// This value, with the next of `new` for each scalar.
    pub(crate) fn with_scalars(&self, new: &mut impl Iterator<Item = Value>) -> Val {
        self.map(|part| match part {
            Part::Scalar(_) => Part::Scalar(new.next().expect("there is a value for each scalar")),
            _ => part.clone(),
        })
    }
}

impl From<Value> for Val {
    fn from(value: Value) -> Val {
        Tree::Leaf(Part::Scalar(value))
    }
}

impl From<View> for Val {
    fn from(view: View) -> Val {
        Tree::Leaf(Part::View(view))
    }
}

impl From<Rc<Closure>> for Val {
    fn from(closure: Rc<Closure>) -> Val {
        Tree::Leaf(Part::Function(closure))
    }
}
