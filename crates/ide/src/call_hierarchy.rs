//! Call hierarchy. A derivative counts as a caller of the function that it differentiates.

use ladera_hir::{Db, File, Item, TextRange, TextSize};
use ladera_typeck::{Callee, find_function};
use rustc_hash::FxHashMap;

use crate::outline::{Outline, describe};
use crate::references::for_each_use;
use crate::symbol::Symbol;
use crate::words::{Role, Words};

/// The function at the other end of some calls, and where the caller makes them.
pub type Calls = Vec<(Outline, Vec<TextRange>)>;

/// The function or derivative that is named at `offset`.
pub fn function_at(db: &dyn Db, file: File, offset: TextSize) -> Option<Outline> {
    match Symbol::at(db, file, offset)? {
        (.., Symbol::Function(Callee::Function(item))) => describe(db, item),
        _ => None,
    }
}

pub fn incoming_calls(db: &dyn Db, file: File, name: &str) -> Calls {
    let mut calls = Vec::new();
    if let Some(item) = find_function(db, file, name) {
        let symbol = Symbol::Function(Callee::Function(item));
        for_each_use(db, file, symbol, name, |words, index| {
            calls.extend(is_call(words, index).then(|| (words.item, words.list[index].range)));
        });
    }
    grouped(db, calls)
}

pub fn outgoing_calls(db: &dyn Db, file: File, name: &str) -> Calls {
    let Some(words) = find_function(db, file, name).map(|item| Words::of(db, item)) else {
        return Vec::new();
    };
    let calls = (0..words.list.len()).filter(|&index| is_call(&words, index));
    let calls = calls.filter_map(|index| match words.symbol(index)? {
        Symbol::Function(Callee::Function(item)) => Some((item, words.list[index].range)),
        _ => None,
    });
    grouped(db, calls)
}

fn is_call(words: &Words, index: usize) -> bool {
    words.list[index].role == Role::Function && !words.list[index].is_declaration
}

fn grouped(db: &dyn Db, calls: impl IntoIterator<Item = (Item, TextRange)>) -> Calls {
    let mut by_item = FxHashMap::<Item, Vec<TextRange>>::default();
    for (item, range) in calls {
        by_item.entry(item).or_default().push(range);
    }
    let described = (by_item.into_iter()).filter_map(|(item, at)| Some((describe(db, item)?, at)));
    let mut calls: Calls = described.collect();
    calls.sort_by_key(|(_, ranges)| ranges[0].start());
    calls
}

#[test]
fn calls_are_grouped_by_the_function_at_their_other_end() {
    let f = crate::fixture::Fixture::at(
        "def f(s : In[Spring]):\n    stiffness$0(s, sin(stiffness(s, 1)))\n    stiffer(s,",
    );
    let counts = |calls: Calls| -> Vec<String> {
        let calls = calls.into_iter();
        calls
            .map(|(other, at)| format!("{} {}", other.name, at.len()))
            .collect()
    };
    let name = function_at(&f.db, f.file, f.cursor).unwrap().name;
    assert_eq!(
        counts(incoming_calls(&f.db, f.file, &name)),
        ["d_stiffness 1", "f 2"]
    );
    assert_eq!(
        counts(outgoing_calls(&f.db, f.file, "f")),
        ["stiffness 2", "stiffer 1"]
    );
}
