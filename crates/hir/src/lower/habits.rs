//! Suggestions for lines that are written as in another language.

use ladera_syntax::{SyntaxError, SyntaxKind};

use crate::{Help, TextRange, TextSize};

/// What the line of `error`, in the chunk's `text`, probably means.
pub(super) fn suggest(text: &str, error: &SyntaxError) -> Option<Help> {
    let line = text[error.damaged]
        .split(['#', '\n', '\r'])
        .next()?
        .trim_end();
    let part = |start: usize, length: usize| {
        TextRange::at(
            error.damaged.start() + TextSize::new(start as u32),
            TextSize::new(length as u32),
        )
    };
    let indentation = &line[..line.len() - line.trim_start().len()];
    if !indentation.is_empty() {
        let spaces = " ".repeat(indentation.chars().count());
        return Some(
            Help::new("indent with plain spaces").replace(part(0, indentation.len()), spaces),
        );
    }
    let statement = line.trim_end_matches(';');
    if let Some(new) = step(statement).or_else(|| declaration(statement)) {
        return Some(Help::new(format!("write `{new}`")).replace(part(0, statement.len()), new));
    }
    let marker = part(line.find("//").or(line.find("/*"))?, 2);
    let is_comment = error.fix.is_none() && marker.start() <= error.range.start();
    is_comment.then(|| Help::new("a comment starts with `#`").replace(marker, "#"))
}

/// `i++` as `i = i + 1`.
fn step(statement: &str) -> Option<String> {
    let (target, sign) = [("++", '+'), ("--", '-')]
        .into_iter()
        .find_map(|(suffix, sign)| Some((statement.strip_suffix(suffix)?.trim_end(), sign)))?;
    let is_place = !target.is_empty() && !target.contains(['=', ' ', '(']);
    is_place.then(|| format!("{target} = {target} {sign} 1"))
}

/// `float y = x` as `y : float = x`, and `float y[3]` as `y : Array[float, 3]`.
fn declaration(statement: &str) -> Option<String> {
    let head = statement.split('=').next()?.trim_end();
    let value = &statement[head.len()..];
    let (ty, name) = head.rsplit_once(' ')?;
    let base = ty.split('[').next()?.trim_end();
    let is_word = |word| SyntaxKind::of_word(word) == Some(SyntaxKind::Ident);
    let is_type =
        matches!(base, "int" | "float" | "double") || base.starts_with(char::is_uppercase);
    let (name, ty) = match name.strip_suffix(']').and_then(|name| name.split_once('[')) {
        Some((name, length)) if length.parse::<u32>().is_ok() => {
            (name, format!("Array[{}, {length}]", ty.trim_end()))
        }
        _ => (name, ty.trim_end().into()),
    };
    let is_declaration =
        is_type && is_word(base) && is_word(name) && !matches!(name, "int" | "float");
    is_declaration.then(|| format!("{name} : {ty}{value}"))
}
