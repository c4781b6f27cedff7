//! Which variable a name means.
//!
//! A variable comes into being where the text first assigns it, and has function scope. The exceptions
//! are those of a comprehension, of a nested function and of a `parallel` loop. A name that only
//! loops bind is a new variable in each, so it may have a new type.

use ladera_syntax::Node;
use ladera_syntax::SyntaxKind::{ListExpr, StarExpr, TupleExpr};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lowering, ident, identifiers};
use crate::{Code, Diagnostic, Expr, ExprId, Ident, Local, LocalId, LocalKind, Name, TypeRef};

#[derive(Default)]
pub(super) struct Variables {
    by_name: FxHashMap<Name, LocalId>,
    /// What each name meant before it was bound, in order.
    replaced: Vec<(Name, Option<LocalId>)>,
    /// The variables of finished loops that nothing has assigned since.
    spent: FxHashSet<LocalId>,
    /// The variables that the open blocks have declared, in order and as a set.
    declared: (Vec<LocalId>, FxHashSet<LocalId>),
}

impl Variables {
    pub(super) fn get(&self, name: &str) -> Option<LocalId> {
        self.by_name.get(name).copied()
    }
}

/// How the names in a target get their variables.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Binding {
    Assignment,
    Unpacking,
    Loop,
    Fresh,
}

impl Lowering<'_> {
    pub(super) fn bind(&mut self, ident: Ident, kind: LocalKind) -> LocalId {
        let (id, name) = (LocalId(self.body.locals.len() as u32), ident.name.clone());
        let before = self.variables.by_name.insert(name.clone(), id);
        self.variables.replaced.push((name, before));
        let owner = self.owner;
        self.body.locals.push(Local { ident, kind, owner });
        id
    }

    /// Runs `lower`, and forgets the names that it binds.
    pub(super) fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.variables.replaced.len();
        let result = lower(self);
        for (name, before) in self.variables.replaced.split_off(outer).into_iter().rev() {
            match before {
                Some(local) => self.variables.by_name.insert(name, local),
                None => self.variables.by_name.remove(&name),
            };
        }
        result
    }

    /// Runs `lower` on a block, after which its names may be declared again.
    pub(super) fn in_block<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.variables.declared.0.len();
        let result = lower(self);
        let (list, set) = &mut self.variables.declared;
        list.drain(outer..).for_each(|local| _ = set.remove(&local));
        result
    }

    /// The variable of this name in the function that is being lowered.
    fn own_variable(&self, name: &str) -> Option<LocalId> {
        let local = self.variables.get(name)?;
        (self.body[local].owner == self.owner).then_some(local)
    }

    /// Declares a parameter or a local. Blocks that do not hold each other may declare one name.
    pub(super) fn declare(&mut self, ident: Ident, kind: LocalKind) -> LocalId {
        let first = self.own_variable(&ident.name);
        let clashes = |first: &LocalId| {
            let is_in_force = match self.body[*first].kind {
                LocalKind::Declared(_) if self.is_classic() => true,
                _ => self.variables.declared.1.contains(first),
            };
            is_in_force && !self.chunk.is_damaged(self.body[*first].ident.range.start())
        };
        let mut local = None;
        if let Some(first) = first.filter(clashes) {
            let message = format!("`{}` is already declared in this function", ident.name);
            let help = match kind {
                LocalKind::Declared(_) => {
                    "choose another name, or leave out the type to assign to the first variable"
                }
                _ => "give each parameter its own name",
            };
            let duplicate = Diagnostic::new(Code::DuplicateVariable, ident.range, message);
            self.report(
                duplicate
                    .note(self.body[first].ident.range, "first declared here")
                    .help(help),
            );
        } else if let (Some(first), LocalKind::Declared(ty), false) =
            (first, &kind, self.is_classic())
        {
            local = self.redeclare(first, &ident, ty);
        }
        let local = local.unwrap_or_else(|| self.bind(ident, kind));
        self.variables.declared.0.push(local);
        self.variables.declared.1.insert(local);
        local
    }

    /// `first`, if a second annotation is of the same variable.
    fn redeclare(&mut self, first: LocalId, ident: &Ident, ty: &TypeRef) -> Option<LocalId> {
        let words = |ty: &TypeRef| self.text(ty.range).split_whitespace().collect::<String>();
        let earlier = self.body[first].ident.range;
        match &self.body[first].kind {
            // Each of two such arrays has the size that its own declaration computes.
            LocalKind::Declared(_)
                if ty
                    .parts()
                    .any(|part| matches!(part.kind, crate::TypeRefKind::Value(_))) =>
            {
                return None;
            }
            LocalKind::Declared(written) if words(written) == words(ty) => return Some(first),
            _ if self.variables.spent.contains(&first) => return None,
            LocalKind::Unknown => return None,
            _ => {}
        }
        let message = format!(
            "`{}` is already a variable of this function, and has one type in all of it",
            ident.name
        );
        let duplicate = Diagnostic::new(Code::DuplicateVariable, ident.range, message);
        self.report(
            duplicate
                .note(earlier, "it starts here")
                .help("annotate it where it starts, or choose another name"),
        );
        None
    }

    /// Makes a variable of unknown type for each new name below `node`.
    pub(super) fn bind_unknown(&mut self, node: Node) {
        for ident in identifiers(node) {
            if self.variables.get(&ident.name).is_none() {
                self.bind(ident, LocalKind::Unknown);
            }
        }
    }

    /// The variable that an assignment to `name` sets.
    pub(super) fn assigned(&mut self, name: Ident, binding: Binding) -> ExprId {
        let range = name.range;
        let known = self.own_variable(&name.name).filter(|local| match binding {
            Binding::Fresh => false,
            _ if name.name == "_"
                && !self.is_classic()
                && self.body[*local].kind == LocalKind::Bound =>
            {
                false
            }
            Binding::Loop => !self.variables.spent.contains(local),
            _ => true,
        });
        let kind = match binding {
            _ if self.may_be_declared(&name.name) => LocalKind::Unknown,
            Binding::Assignment if self.is_classic() || name.name != "_" => LocalKind::Assigned,
            _ => LocalKind::Bound,
        };
        let local = known.unwrap_or_else(|| self.bind(name, kind));
        self.variables.spent.remove(&local);
        self.add(Expr::Local(local), range)
    }

    /// What stands left of `=`, or between `for` and `in`.
    pub(super) fn target(&mut self, node: Node, binding: Binding) -> ExprId {
        let node = node.unparenthesized();
        if let Some(name) = node.as_name() {
            return self.assigned(ident(name), binding);
        }
        if !matches!(node.kind(), TupleExpr | ListExpr) {
            return self.expr(node);
        }
        if let Some(rest) = node.child(StarExpr) {
            self.unsupported(rest.range(), "`*` unpacking");
            self.bind_unknown(node);
            return self.add(Expr::Other([].into()), node.range());
        }
        let binding = if binding == Binding::Assignment {
            Binding::Unpacking
        } else {
            binding
        };
        let parts = node
            .exprs()
            .map(|part| self.target(part, binding))
            .collect();
        self.add(Expr::Tuple(parts), node.range())
    }

    /// Frees the names that a loop's `target` has brought into being, from the variable `first` on.
    pub(super) fn end_loop(&mut self, target: ExprId, first: usize) {
        for target in self.body.targets(target) {
            if let Expr::Local(local) = self.body[target]
                && local.index() >= first
            {
                self.variables.spent.insert(local);
            }
        }
    }
}
