//! Declaring a derivative: from a function's name, or from a call of one that does not exist yet.

use ladera_hir::{Edit, Item, Mode, Namespace, TextRange, TextSize, lookup};
use ladera_syntax::SyntaxKind::{LParen, Newline};
use ladera_typeck::{find_function, signature};

use super::{Written, fresh_name};
use crate::words::{Role, Words};

pub(super) fn actions(words: &Words, range: TextRange) -> Vec<Written> {
    let (db, file) = (words.db, words.item.file(words.db));
    let is_taken = |name: &str| lookup(db, file, Namespace::Functions, name.into()).is_some();
    let Some(index) = words.name_at(range.start()) else {
        return Vec::new();
    };
    let (word, name) = (&words.list[index], words.list[index].name());
    if word.role != Role::Function {
        return Vec::new();
    }
    if word.is_declaration {
        let modes = [(Mode::Reverse, "rev"), (Mode::Forward, "fwd")];
        let declared = modes.map(|(mode, prefix)| {
            let plain = format!("d_{name}");
            let name = match is_taken(&plain) {
                true => fresh_name(&format!("{prefix}_{name}"), is_taken),
                false => plain,
            };
            declare(words, None, &name, mode, words.item)
        });
        return declared.into();
    }
    if words.symbol(index).is_some() || words.kind(index + 1) != LParen {
        return Vec::new();
    }
    let Some(operand) = operands(&name).find_map(|name| find_function(db, file, name)) else {
        return Vec::new();
    };
    // Only forward mode keeps the number of arguments, or has a result to use.
    let end = (index + 2..)
        .find(|&at| words.kind(at) == Newline || words.enclosing(at + 1) < Some(index + 1));
    let given = words.commas(index + 1, end.unwrap_or(index + 2)) + 1;
    let is_forward = given == signature(db, operand).params.len() || !words.starts_statement(index);
    let mode = if is_forward {
        Mode::Forward
    } else {
        Mode::Reverse
    };
    Vec::from_iter(
        (operand != words.item).then(|| declare(words, Some(word.range), &name, mode, operand)),
    )
}

/// The functions that a derivative of this name may be of.
fn operands(name: &str) -> impl Iterator<Item = &str> {
    const PREFIXES: [&str; 7] = ["d_", "rev_", "fwd_", "grad_", "d_rev_", "d_fwd_", "diff_"];
    const SUFFIXES: [&str; 4] = ["_rev", "_fwd", "_grad", "_diff"];
    let prefixed = PREFIXES
        .into_iter()
        .filter_map(|prefix| name.strip_prefix(prefix));
    prefixed.chain(
        SUFFIXES
            .into_iter()
            .filter_map(|suffix| name.strip_suffix(suffix)),
    )
}

/// Puts the declaration below `operand`, after any comment on its last line.
fn declare(
    words: &Words,
    mends: Option<TextRange>,
    name: &str,
    mode: Mode,
    operand: Item,
) -> Written {
    let (db, syntax) = (words.db, operand.syntax(words.db));
    let declaration = format!("{name} = {}({})", mode.operator(), operand.name(db));
    let (text, end) = (syntax.chunk.text(), syntax.range().end());
    let rest = text[end.into()..]
        .split(['\n', '\r'])
        .next()
        .unwrap_or_default();
    let line_break = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let edit = Edit {
        range: TextRange::empty(operand.start(db) + end + TextSize::of(rest)),
        text: format!("{line_break}{line_break}{declaration}"),
    };
    (mends, format!("Declare `{declaration}`"), vec![edit])
}
