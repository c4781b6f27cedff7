//! Identifiers that collide with nothing.

use rustc_hash::FxHashMap;

/// What the printed code itself says, and Python's keywords.
const RESERVED: &str = "False None True and as assert async await break class continue def del elif else except finally for from global if import \
    in is lambda nonlocal not or pass raise return try while with yield _ Array Diff In InOut Number Out Real Size abs bool double float inf int len list \
    max parallel print range reversed simd stop_gradient thread_id tuple";

/// For each name that is taken, the number to try next after it.
#[derive(Clone)]
pub(super) struct Names(FxHashMap<String, u32>);

impl Names {
    pub(super) fn reserved() -> Names {
        let operators = crate::Operator::all()
            .filter(|operator| operator.cost() > crate::Cost::Trivial)
            .map(|operator| operator.name());
        Names(
            RESERVED
                .split_whitespace()
                .chain(operators)
                .map(|word| (word.into(), 2))
                .collect(),
        )
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub(super) fn take(&mut self, name: &str) {
        self.0.entry(name.into()).or_insert(2);
    }

    /// `wanted`, as an identifier, and with a number if that is taken.
    pub(super) fn fresh(&mut self, wanted: &str) -> String {
        let stem = wanted.replace(['.', '['], "_").replace(']', "");
        let mut name = stem.clone();
        while self.0.contains_key(&name) {
            let number = self.0.entry(stem.clone()).or_insert(2);
            name = format!("{stem}_{number}");
            *number += 1;
        }
        self.take(&name);
        name
    }
}

/// Whether some printed code calls the built-in `name`, or reads it if that is a constant.
pub(super) fn needs_builtin(code: &str, name: &str) -> bool {
    let is_word = |c: char| !c.is_ascii() || c.is_ascii_alphanumeric() || c == '_' || c == '.';
    let is_code = |line: &&str| !line.trim_start().starts_with(['#', '"']);
    code.lines().filter(is_code).any(|line| {
        line.match_indices(name).any(|(start, _)| {
            let (before, after) = (&line[..start], &line[start + name.len()..]);
            let is_use = after.starts_with('(') || name == "inf" && !after.starts_with(is_word);
            is_use && !before.ends_with(is_word) && before != "def "
        })
    })
}

/// Whether `name` is one of the words of `text`.
pub(super) fn mentions(text: &str, name: &str) -> bool {
    text.split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_')
        .any(|word| word == name)
}
