//! The `max_iter` for a loop that has none, where its number of trips is known.

use ladera_hir::{Code, Diagnostic};
use rustc_hash::FxHashMap;

use super::Function;
use crate::lints;

/// What lowering suggests, without knowing the loop.
const GUESS: &str = "max_iter := 100";

pub(super) fn attach(function: &Function, diagnostics: &mut [Diagnostic]) {
    let counts = lints::trip_counts(function.db, function.body, function.types).into_iter();
    let counts: FxHashMap<_, _> = counts
        .map(|(stmt, trips)| (function.body.stmt_range(stmt).start(), trips))
        .collect();
    for diagnostic in diagnostics {
        if diagnostic.code == Code::NotClassic
            && let Some(trips) = counts.get(&diagnostic.range.start())
            && let Some(help) = &mut diagnostic.help
        {
            let bound = format!("max_iter := {}", trips.max(&1));
            let edits = help.edits.iter_mut().map(|edit| &mut edit.text);
            for text in edits.chain([&mut help.message]) {
                *text = text.replace(GUESS, &bound);
            }
        }
    }
}
