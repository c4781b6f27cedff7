//! Finding the derivatives that a function takes part in.

use std::collections::VecDeque;

use ladera_hir::{Db, Decl, Item};
use ladera_lower::takes_data;
use ladera_typeck::{Plan, callees, infer, is_function};
use rustc_hash::FxHashSet;

/// How many users of a function are looked at.
const MOST_VISITS: usize = 200;

/// Whether an item is a derivative, or takes one in its body.
pub fn takes_derivative(db: &dyn Db, item: Item) -> bool {
    match item.decl(db) {
        Decl::Derivative(_) => true,
        Decl::Function(_) | Decl::Constant(_) => {
            let types = infer(db, item);
            item.body(db)
                .exprs()
                .any(|(id, _)| matches!(types.plan(id), Some(Plan::Derive(_))))
        }
        _ => false,
    }
}

/// Nearest first, the functions of the same file that can be lowered by themselves, and that take a
/// derivative on the way to `function`.
pub fn derivatives_of(db: &dyn Db, function: Item) -> impl Iterator<Item = Item> {
    let (mut pending, mut seen) = (VecDeque::from([(function, false)]), FxHashSet::default());
    let visits = std::iter::from_fn(move || {
        let (item, is_below) = pending.pop_front()?;
        let is_derived = is_below || takes_derivative(db, item);
        let is_root = is_derived && is_function(db, item) && takes_data(db, item);
        // A function with a derivative inside may be differentiated itself.
        if !is_root || item == function {
            let users = item
                .file(db)
                .users(db, &mention_of(db, item))
                .into_iter()
                .take(MOST_VISITS);
            let callers =
                users.filter(|&user| callees(db, user).contains(&item) && seen.insert(user));
            pending.extend(callers.map(|caller| (caller, is_derived && !is_root)));
        }
        Some(is_root.then_some(item))
    });
    visits.take(MOST_VISITS).flatten()
}

/// An operator does not spell its method, so a method is found through its class.
fn mention_of(db: &dyn Db, item: Item) -> String {
    match item.decl(db) {
        Decl::Function(decl)
            if let Some(class) = decl
                .class
                .as_ref()
                .filter(|_| decl.ident.name.starts_with("__")) =>
        {
            class.to_string()
        }
        _ => item.name(db).into(),
    }
}
