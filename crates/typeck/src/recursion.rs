//! The call graph, which must have no cycle.

use ladera_hir::{Code, Db, Decl, Diagnostic, Expr, File, Item, TextRange};
use rustc_hash::FxHashMap;

use crate::graph::{components, is_cycle};
use crate::{Intrinsic, find_function, functions};

/// The functions and derivatives that `item` calls directly, each once; for a derivative, its operand.
pub fn callees(db: &dyn Db, item: Item) -> impl Iterator<Item = Item> {
    called_names(db, item).filter_map(move |name| find_function(db, item.file(db), name))
}

/// The names in `item` that may mean a function of its file.
fn called_names(db: &dyn Db, item: Item) -> impl Iterator<Item = &str> {
    let is_derivative = matches!(item.decl(db), Decl::Derivative(_));
    let names = item.called_names(db).iter().map(|name| name.as_str());
    names.filter(move |name| is_derivative || !hides_user_function(name))
}

/// Whether a call of `name` means an intrinsic even if the file defines that name.
pub(crate) fn hides_user_function(name: &str) -> bool {
    Intrinsic::named(name).is_some_and(|intrinsic| intrinsic != Intrinsic::MakeDual)
}

/// Each group of functions that call each other, in source order. Edits inside a body leave this
/// alone unless they change which names it calls.
#[salsa::tracked(returns(deref))]
fn cycles(db: &dyn Db, file: File) -> Vec<Vec<Item>> {
    let items: Vec<Item> = functions(db, file).collect();
    let numbers: FxHashMap<&str, usize> = items
        .iter()
        .enumerate()
        .rev()
        .map(|(number, item)| (item.name(db), number))
        .collect();
    let successors = |&item| {
        called_names(db, item)
            .filter_map(|name| numbers.get(name).copied())
            .collect()
    };
    let edges: Vec<Vec<usize>> = items.iter().map(successors).collect();
    let cycles = components(&edges)
        .into_iter()
        .filter(|component| is_cycle(component, &edges));
    cycles
        .map(|component| component.into_iter().map(|number| items[number]).collect())
        .collect()
}

/// One error for each cycle, in the first function that is part of it.
pub(crate) fn recursive_calls(db: &dyn Db, file: File) -> impl Iterator<Item = (Item, Diagnostic)> {
    let cycles = file.may_recurse(db).then(|| cycles(db, file));
    cycles.into_iter().flatten().filter_map(move |cycle| {
        let members: FxHashMap<&str, Item> =
            cycle.iter().map(|&item| (item.name(db), item)).collect();
        let has_body = |item: &&Item| matches!(item.decl(db), Decl::Function(_));
        let first = *cycle.iter().find(has_body).unwrap_or(&cycle[0]);
        let name = first.name(db);
        let (range, next) = first_use(db, first, |name| members.get(name).copied())?;
        let message = match next == first {
            true => format!("`{name}` uses itself, and loma has no recursion"),
            false => format!(
                "`{name}` uses itself through `{}`, and loma has no recursion",
                next.name(db)
            ),
        };
        let mut diagnostic = Diagnostic::new(Code::RecursiveCall, range, message);
        let mut others = cycle.iter().filter(|&&item| item != first);
        if let Some((range, last)) =
            others.find_map(|&item| first_use(db, item, |used| (used == name).then_some(item)))
        {
            diagnostic = diagnostic.note_in(
                last,
                range,
                format!("`{}` leads back to `{name}` here", last.name(db)),
            );
        }
        let help = has_body(&&first).then(|| "use a `while` loop instead".into());
        Some((first, diagnostic.maybe_help(help)))
    })
}

/// The first call in `item`, or a derivative's operand, whose name `select` accepts.
fn first_use(
    db: &dyn Db,
    item: Item,
    select: impl Fn(&str) -> Option<Item>,
) -> Option<(TextRange, Item)> {
    if let Decl::Derivative(decl) = item.decl(db) {
        return Some((decl.operand.range, select(&decl.operand.name)?));
    }
    item.body(db).exprs().find_map(|(_, expr)| match expr {
        Expr::Call { callee, .. } if !hides_user_function(&callee.name) => {
            Some((callee.range, select(&callee.name)?))
        }
        _ => None,
    })
}
