//! The nesting of structs and tuples, which values and their forms share.

use std::rc::Rc;

/// An array of records is a record of arrays, and `Diff` makes a record of each float.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Tree<L> {
    Leaf(L),
    Record(Rc<[Tree<L>]>),
}

impl<L> Tree<L> {
    pub(crate) fn record(parts: impl IntoIterator<Item = Tree<L>>) -> Self {
        Tree::Record(parts.into_iter().collect())
    }

    pub(crate) fn nothing() -> Self {
        Tree::record([])
    }

    pub(crate) fn parts(&self) -> &[Tree<L>] {
        match self {
            Tree::Record(parts) => parts,
            Tree::Leaf(_) => unreachable!("the checker found a record"),
        }
    }

    pub(crate) fn leaf(&self) -> &L {
        match self {
            Tree::Leaf(leaf) => leaf,
            Tree::Record(_) => unreachable!("the checker found no record"),
        }
    }

    pub(crate) fn first_leaf(&self) -> Option<&L> {
        match self {
            Tree::Leaf(leaf) => Some(leaf),
            Tree::Record(parts) => parts.iter().find_map(Tree::first_leaf),
        }
    }

    pub(crate) fn leaves(&self) -> Vec<&L> {
        let (mut leaves, mut pending) = (Vec::new(), vec![self]);
        while let Some(tree) = pending.pop() {
            match tree {
                Tree::Leaf(leaf) => leaves.push(leaf),
                Tree::Record(parts) => pending.extend(parts.iter().rev()),
            }
        }
        leaves
    }

    /// The leaves of two trees of one build, side by side.
    pub(crate) fn pairs<'a, M>(
        &'a self,
        other: &'a Tree<M>,
    ) -> impl Iterator<Item = (&'a L, &'a M)> + use<'a, L, M> {
        self.leaves().into_iter().zip(other.leaves())
    }

    /// Replaces each leaf by a tree.
    pub(crate) fn graft<M>(&self, new: &mut dyn FnMut(&L) -> Tree<M>) -> Tree<M> {
        match self {
            Tree::Leaf(leaf) => new(leaf),
            Tree::Record(parts) => Tree::record(parts.iter().map(|part| part.graft(new))),
        }
    }

    pub(crate) fn map<M>(&self, mut new: impl FnMut(&L) -> M) -> Tree<M> {
        self.graft(&mut |leaf| Tree::Leaf(new(leaf)))
    }

    /// Like [`Tree::graft`], with what `other` has in the place of each leaf.
    pub(crate) fn graft_with<M, N>(
        &self,
        other: &Tree<M>,
        new: &mut dyn FnMut(&L, &Tree<M>) -> Tree<N>,
    ) -> Tree<N> {
        match self {
            Tree::Leaf(leaf) => new(leaf, other),
            Tree::Record(parts) => {
                let pairs = parts.iter().zip(other.parts());
                Tree::record(pairs.map(|(own, other)| own.graft_with(other, new)))
            }
        }
    }

    pub(crate) fn map_with<M, N>(
        &self,
        other: &Tree<M>,
        mut new: impl FnMut(&L, &M) -> N,
    ) -> Tree<N> {
        self.graft_with(other, &mut |own, other| Tree::Leaf(new(own, other.leaf())))
    }
}

impl<L: Clone> Tree<L> {
    /// This tree, with `new` as the part that `path` leads to.
    pub(crate) fn with_part(&self, path: &[usize], new: &Tree<L>) -> Tree<L> {
        let [first, rest @ ..] = path else {
            return new.clone();
        };
        let mut parts = self.parts().to_vec();
        parts[*first] = parts[*first].with_part(rest, new);
        Tree::record(parts)
    }
}
