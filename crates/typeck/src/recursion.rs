//! The call graph, which must have no cycle.

use ladera_hir::graph::{components, is_cycle};
use ladera_hir::{
    Code, Db, Decl, Definition, Diagnostic, Dialect, Expr, File, Item, Namespace, TextRange,
    lookup, names_from,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Intrinsic, deeper, derivative_operand, infer};

/// The items that `item` calls or uses as values, each once and in no order.
#[salsa::tracked(returns(deref))]
pub fn callees(db: &dyn Db, item: Item) -> Vec<Item> {
    let mut found: Vec<Item> = uses(db, item)
        .into_iter()
        .map(|(callee, _)| callee)
        .collect();
    found.sort_unstable();
    found.dedup();
    found
}

fn uses(db: &dyn Db, item: Item) -> Vec<(Item, TextRange)> {
    if let Decl::Derivative(decl) = item.decl(db) {
        return Vec::from_iter(
            derivative_operand(db, item).map(|operand| (operand, decl.operand.range)),
        );
    }
    let body = item.body(db);

    infer(db, item)
        .uses(body)
        .into_iter()
        .map(|(used, site)| (used, site.range(body)))
        .collect()
}

/// Whether a classic call of `name` means an intrinsic even if the file defines that name.
pub(crate) fn hides_user_function(name: &str) -> bool {
    Intrinsic::named(name, Dialect::Classic)
        .is_some_and(|intrinsic| intrinsic != Intrinsic::MakeDual)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Suspicion {
    None,
    /// Names show all cycles but those through methods.
    Methods,
    Names,
}

#[salsa::tracked(returns(copy))]
fn suspicion(db: &dyn Db, file: File) -> Suspicion {
    if file.may_recurse(db) {
        Suspicion::Names
    } else if methods(db, file).next().is_some() {
        Suspicion::Methods
    } else {
        Suspicion::None
    }
}

/// How many items of a file a query may visit, although each edit checks it again.
const MAX_ITEMS: usize = 32;

/// The same, after a look at all that the methods lead to, if that is little.
#[salsa::tracked(returns(copy))]
fn closer_suspicion(db: &dyn Db, file: File) -> Suspicion {
    let first = suspicion(db, file);
    if first != Suspicion::Methods {
        return first;
    }
    let (mut reached, mut done) = (Vec::from_iter(methods(db, file).take(MAX_ITEMS + 1)), 0);
    while reached.len() <= MAX_ITEMS {
        let Some(&item) = reached.get(done) else {
            return match recursive_items(db, file).is_empty() {
                true => Suspicion::None,
                false => Suspicion::Names,
            };
        };
        let is_new = |callee: &&Item| callee.file(db) == file && !reached.contains(callee);
        let new = Vec::from_iter(callees(db, item).iter().filter(is_new).take(MAX_ITEMS));
        reached.extend(new);
        done += 1;
    }
    first
}

/// False if no result in the file is inferred from itself.
#[salsa::tracked(returns(copy))]
pub(crate) fn may_infer_in_circle(db: &dyn Db, file: File) -> bool {
    let may_close =
        |(count, method): (usize, Item)| count == MAX_ITEMS || method.decl(db).is_inferred();
    suspicion(db, file) == Suspicion::Names || methods(db, file).enumerate().any(may_close)
}

fn methods(db: &dyn Db, file: File) -> impl Iterator<Item = Item> {
    names_from(db, file, Namespace::Methods, "").map(|(_, method)| method)
}

/// The cycles that `items` lead to within their file, each in source order. Imports form no cycle.
fn cycles_from(
    db: &dyn Db,
    mut items: Vec<Item>,
    successors: impl Fn(Item) -> Vec<Item>,
) -> Vec<Vec<Item>> {
    let mut numbers: FxHashMap<Item, usize> = items.iter().copied().zip(0..).collect();
    let mut edges: Vec<Vec<usize>> = Vec::new();
    while let Some(&item) = items.get(edges.len()) {
        let own = (successors(item).into_iter()).filter(|next| next.file(db) == item.file(db));
        let number = |next: Item| {
            *numbers.entry(next).or_insert_with(|| {
                items.push(next);
                items.len() - 1
            })
        };
        edges.push(own.map(number).collect());
    }
    let cycles = components(&edges)
        .into_iter()
        .filter(|component| is_cycle(component, &edges));
    let members = |component: Vec<usize>| {
        let mut members: Vec<Item> = component.into_iter().map(|number| items[number]).collect();
        members.sort_by_cached_key(|item| item.position(db));
        members
    };
    cycles.map(members).collect()
}

/// Each group of items that use each other. This visits the file, so ask [`is_recursive`] first.
#[salsa::tracked(returns(deref))]
fn cycles(db: &dyn Db, file: File) -> Vec<Vec<Item>> {
    let starts = match suspicion(db, file) {
        Suspicion::Names => file.items(db).to_vec(),
        _ => methods(db, file).collect(),
    };
    cycles_from(db, starts, |item| callees(db, item).to_vec())
}

/// The members of the file's [`cycles`].
#[salsa::tracked]
pub(crate) fn recursive_items(db: &dyn Db, file: File) -> FxHashSet<Item> {
    cycles(db, file).iter().flatten().copied().collect()
}

#[salsa::tracked(returns(copy), cycle_result = has_come_round)]
fn leads_to_cycle(db: &dyn Db, item: Item) -> bool {
    let leads_on = |&callee: &Item| callee.file(db) == item.file(db) && leads_to_cycle(db, callee);
    deeper(|| callees(db, item).iter().any(leads_on))
}

fn has_come_round(_: &dyn Db, _: salsa::Id, _: Item) -> bool {
    true
}

/// A query that follows calls stops at such an item, since a long cycle of queries is slow.
pub(crate) fn is_recursive(db: &dyn Db, item: Item) -> bool {
    let file = item.file(db);
    let is_suspected = match closer_suspicion(db, file) {
        Suspicion::None => false,
        Suspicion::Methods => leads_to_cycle(db, item),
        Suspicion::Names => true,
    };
    is_suspected && recursive_items(db, file).contains(&item)
}

/// Whether names alone show that the item's interface is inferred from itself. The database would find
/// that too, but in quadratic time.
pub(crate) fn has_circular_interface(db: &dyn Db, item: Item) -> bool {
    circular_interfaces(db, item.file(db)).contains(&item)
}

#[salsa::tracked]
fn circular_interfaces(db: &dyn Db, file: File) -> FxHashSet<Item> {
    if suspicion(db, file) != Suspicion::Names {
        return FxHashSet::default();
    }
    let sources = |item: Item| match item.decl(db) {
        Decl::Derivative(_) => Vec::from_iter(derivative_operand(db, item)),
        decl if decl.is_inferred() => {
            let named = |(_, expr): (_, &Expr)| match expr {
                Expr::Name(ident)
                    if decl.generics().iter().all(|it| it.ident.name != ident.name) =>
                {
                    match lookup(db, file, Namespace::Functions, ident.name.clone())? {
                        Definition::Item(named) => Some(named),
                        Definition::Unknown => None,
                    }
                }
                _ => None,
            };
            item.body(db).exprs().filter_map(named).collect()
        }
        _ => Vec::new(),
    };
    let cycles = cycles_from(db, file.items(db).to_vec(), sources);
    cycles.into_iter().flatten().collect()
}

/// One error for each cycle, in the first function that is part of it.
pub(crate) fn recursive_calls(db: &dyn Db, file: File) -> impl Iterator<Item = (Item, Diagnostic)> {
    cycles(db, file).iter().filter_map(move |cycle| {
        let has_body = |item: &&Item| matches!(item.decl(db), Decl::Function(_));
        let first = *cycle.iter().find(has_body).unwrap_or(&cycle[0]);
        let (name, members) = (first.name(db), FxHashSet::from_iter(cycle));
        let (next, range) = first_use(db, first, |used| members.contains(&used))?;
        let message = match next == first {
            true => format!("`{name}` uses itself, and loma has no recursion"),
            false => format!(
                "`{name}` uses itself through `{}`, and loma has no recursion",
                next.name(db)
            ),
        };
        let mut diagnostic = Diagnostic::new(Code::RecursiveCall, range, message);
        let mut others = cycle.iter().filter(|&&item| item != first);
        if let Some((last, range)) =
            others.find_map(|&item| Some((item, first_use(db, item, |used| used == first)?.1)))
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

/// The first use in `item` of something that is `wanted`.
fn first_use(db: &dyn Db, item: Item, wanted: impl Fn(Item) -> bool) -> Option<(Item, TextRange)> {
    uses(db, item)
        .into_iter()
        .filter(|&(used, _)| wanted(used))
        .min_by_key(|(_, range)| range.start())
}
