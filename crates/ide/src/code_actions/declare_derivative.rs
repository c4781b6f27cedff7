//! Declaring a derivative: from a function's name, or from a call of one that does not exist yet.

use ladera_hir::{Direction, Edit, Expr, Item, Mode, Namespace, TextRange, TextSize, lookup};
use ladera_syntax::SyntaxKind::LParen;
use ladera_typeck::{Ty, find_function, infer, signature};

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
    if operand == words.item {
        return Vec::new();
    }
    let mut modes = vec![Mode::Reverse, Mode::Forward];
    if name.starts_with("fwd_") || name.starts_with("d_fwd_") || name.ends_with("_fwd") {
        modes.reverse();
    }
    let fits = |mode: &Mode| fits_call(words, index, operand, *mode);
    if modes.iter().any(fits) {
        modes.retain(fits);
    }
    let declared = |mode| declare(words, Some(word.range), &name, mode, operand);
    modes.into_iter().map(declared).collect()
}

/// Whether that derivative of `operand` suits the call of the word at `index`.
fn fits_call(words: &Words, index: usize, operand: Item, mode: Mode) -> bool {
    let (body, primal) = (words.item.body(words.db), signature(words.db, operand));
    let mut wanted = Vec::new();
    for param in &primal.params {
        match (mode, param.direction) {
            (Mode::Forward, _) => wanted.push(param.ty.diff(1)),
            (Mode::Reverse, Direction::In) => wanted.extend([param.ty.clone(), param.ty.clone()]),
            (Mode::Reverse, Direction::Out | Direction::InOut) => wanted.push(param.ty.clone()),
        }
    }
    let has_result = primal.result != Ty::Void;
    wanted.extend((mode == Mode::Reverse && has_result).then(|| primal.result.clone()));
    let start = words.list[index].range.start() - words.start;
    let args = body.exprs().find_map(|(id, expr)| match expr {
        Expr::Call { args, .. } if body.expr_range(id).start() == start => Some(args),
        _ => None,
    });
    let types = infer(words.db, words.item);
    (words.starts_statement(index) || (mode == Mode::Forward && has_result))
        && args.is_some_and(|args| {
            args.len() == wanted.len()
                && (args.iter().zip(&wanted)).all(|(&arg, wanted)| is_like(types.ty(arg), wanted))
        })
}

fn is_like(given: &Ty, wanted: &Ty) -> bool {
    match (given, wanted) {
        (Ty::Array(given), Ty::Array(wanted)) => is_like(&given.element, &wanted.element),
        (Ty::Error, _) | (Ty::Int | Ty::Float, Ty::Int | Ty::Float) => true,
        _ => given == wanted,
    }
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
