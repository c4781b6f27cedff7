//! The call graph, which must have no cycle.

use ladera_hir::{
    Code, Db, Decl, Diagnostic, Dialect, File, Item, Namespace, TextRange, names_from,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Intrinsic, derivative_operand, infer};
use ladera_hir::graph::{components, is_cycle};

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

/// Each group of items that use each other, in source order. Imports form no cycle, so each is in one
/// file. Names show all cycles but those through methods, so unless `is_suspected` only these are sought.
#[salsa::tracked(returns(deref))]
fn cycles(db: &dyn Db, file: File, is_suspected: bool) -> Vec<Vec<Item>> {
    let mut items: Vec<Item> = match is_suspected {
        true => file.items(db).to_vec(),
        false => names_from(db, file, Namespace::Methods, "")
            .map(|(_, method)| method)
            .collect(),
    };
    let mut numbers: FxHashMap<Item, usize> = items.iter().copied().zip(0..).collect();
    let mut edges: Vec<Vec<usize>> = Vec::new();
    while let Some(&item) = items.get(edges.len()) {
        let own = callees(db, item)
            .iter()
            .filter(|callee| callee.file(db) == file);
        let mut number = |callee: Item| {
            *numbers.entry(callee).or_insert_with(|| {
                items.push(callee);
                items.len() - 1
            })
        };
        edges.push(own.map(|&callee| number(callee)).collect());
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

/// The items of a file that are part of a cycle.
#[salsa::tracked]
pub(crate) fn recursive_items(db: &dyn Db, file: File) -> FxHashSet<Item> {
    all_cycles(db, file).flatten().copied().collect()
}

/// A query that follows calls stops at such an item, since a long cycle of queries is slow.
pub(crate) fn is_recursive(db: &dyn Db, item: Item) -> bool {
    recursive_items(db, item.file(db)).contains(&item)
}

fn all_cycles(db: &dyn Db, file: File) -> impl Iterator<Item = &Vec<Item>> {
    let is_suspected = file.may_recurse(db);
    let cycles =
        (is_suspected || file.dialect(db) == Dialect::Full).then(|| cycles(db, file, is_suspected));
    cycles.into_iter().flatten()
}

/// One error for each cycle, in the first function that is part of it.
pub(crate) fn recursive_calls(db: &dyn Db, file: File) -> impl Iterator<Item = (Item, Diagnostic)> {
    all_cycles(db, file).filter_map(move |cycle| {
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
