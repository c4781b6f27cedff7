//! Declaring a derivative: from a function's name, or from a call of one that does not exist yet.

use ladera_hir::{Direction, Edit, Expr, Item, Mode, Namespace, TextRange, resolve_member};
use ladera_syntax::SyntaxKind::LParen;
use ladera_typeck::{Ty, find_function, infer, is_function, signature};

use super::{Written, fresh_name};
use crate::imports::line_end;
use crate::words::{Role, Words, class_of};

pub(super) fn actions(words: &Words, range: TextRange) -> Vec<Written> {
    let (db, file) = (words.db, words.item.file(words.db));
    let is_taken = |name: &str| resolve_member(db, file, Namespace::Functions, name).is_some();
    let Some(index) = words.name_at(range.start()) else {
        return Vec::new();
    };
    let (word, name) = (&words.list[index], words.list[index].name());
    if word.role != Role::Function {
        return Vec::new();
    }
    if word.is_declaration {
        if !is_function(db, words.item) || class_of(db, words.item).is_some() {
            return Vec::new();
        }
        let gradient = has_gradient(words, words.item).then_some("grad");
        let declared = gradient
            .into_iter()
            .chain(["rev_diff", "fwd_diff"])
            .map(|form| {
                let (plain, prefix) = (format!("d_{name}"), form.trim_end_matches("_diff"));
                let derived = match is_taken(&plain) {
                    true => fresh_name(&format!("{prefix}_{name}"), is_taken),
                    false => plain,
                };
                declare(words, None, &derived, (form, &name), words.item)
            });
        return declared.collect();
    }
    if words.symbol(index).is_some() || words.kind(index + 1) != LParen {
        return Vec::new();
    }
    let found = operands(&name).find_map(|name| Some((name, find_function(db, file, name)?)));
    let Some((written, operand)) = found.filter(|&(_, operand)| is_function(db, operand)) else {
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
    let mut forms: Vec<&str> = modes.iter().map(|mode| mode.operator()).collect();
    // Only `grad` takes the function's own arguments and gives a value.
    if has_gradient(words, operand) && !words.starts_statement(index) && !modes.iter().any(fits) {
        forms = vec!["grad"];
    }
    let declared = |form| declare(words, Some(word.range), &name, (form, written), operand);
    forms.into_iter().map(declared).collect()
}

/// Whether that derivative of `operand` suits the call of the word at `index`.
fn fits_call(words: &Words, index: usize, operand: Item, mode: Mode) -> bool {
    let (body, primal) = (words.item.body(words.db), signature(words.db, operand));
    let mut wanted = Vec::new();
    for param in &primal.params {
        match (mode, param.direction) {
            (Mode::Forward, _) => wanted.push(param.ty.diff(1)),
            (Mode::Reverse, Direction::In | Direction::InOut) => {
                wanted.extend([param.ty.clone(), param.ty.clone()])
            }
            (Mode::Reverse, Direction::Out) => wanted.push(param.ty.clone()),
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

/// Puts the declaration below `operand` or, if that is imported, below the item that calls it.
fn declare(
    words: &Words,
    mends: Option<TextRange>,
    name: &str,
    (form, written): (&str, &str),
    operand: Item,
) -> Written {
    let (db, declaration) = (words.db, format!("{name} = {form}({written})"));
    let own = class_of(db, words.item).unwrap_or(words.item);
    let above = if operand.file(db) == words.file() {
        operand
    } else {
        own
    };
    let line_break = if above.syntax(db).chunk.text().contains("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let edit = Edit {
        range: TextRange::empty(line_end(db, above)),
        text: format!("{line_break}{line_break}{declaration}"),
    };
    (mends, format!("Declare `{declaration}`"), vec![edit])
}

/// Whether `grad` takes the function as it is.
fn has_gradient(words: &Words, operand: Item) -> bool {
    let primal = signature(words.db, operand);
    words.is_full()
        && primal.result.is_real()
        && primal
            .params
            .iter()
            .all(|param| param.direction == Direction::In)
        && primal
            .params
            .first()
            .is_some_and(|first| first.ty.diff(1) != first.ty)
}
