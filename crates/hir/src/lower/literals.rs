//! The values of literals.

use ladera_syntax::{Node, SyntaxKind};

/// An int literal modulo 2^32, and its exact value if that fits 64 bits.
pub(super) fn int_value(text: &str) -> (u32, Option<u64>) {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'o' | b'O', ..] => (8, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        _ => (10, text),
    };
    digits.chars().filter_map(|c| c.to_digit(radix)).fold(
        (0u32, Some(0u64)),
        |(wrapped, exact), digit| {
            let exact =
                exact.and_then(|value| value.checked_mul(radix.into())?.checked_add(digit.into()));
            (wrapped.wrapping_mul(radix).wrapping_add(digit), exact)
        },
    )
}

pub(super) fn float_value(text: &str) -> f64 {
    let parsed = text.parse().or_else(|_| text.replace('_', "").parse());
    parsed.expect("the lexer accepts only well-formed floats")
}

/// A length or a loop bound, which the course compiler takes as any number literal, truncated.
pub(super) fn count(node: Node) -> Option<u64> {
    let token = node.as_literal()?;
    match token.kind {
        SyntaxKind::Int => Some(int_value(token.text).1.unwrap_or(u64::MAX)),
        SyntaxKind::Float => Some(float_value(token.text) as u64),
        _ => None,
    }
}

pub(super) fn is_fraction(node: Node) -> bool {
    node.as_literal().is_some_and(|token| {
        token.kind == SyntaxKind::Float && float_value(token.text).fract() != 0.0
    })
}

/// What a string literal says; `None` for an f-string or bytes.
pub(super) fn text_value(literal: &str) -> Option<String> {
    let (prefix, quoted) = literal.split_at(literal.find(['"', '\''])?);
    let is_triple =
        quoted.len() >= 6 && (quoted.starts_with("\"\"\"") || quoted.starts_with("'''"));
    let quotes = if is_triple { 3 } else { 1 };
    let written = quoted
        .get(quotes..quoted.len().checked_sub(quotes)?)?
        .replace("\r\n", "\n");
    match prefix {
        "r" | "R" => return Some(written),
        "" | "u" | "U" => {}
        _ => return None,
    }
    let (mut text, mut rest) = (String::new(), written.as_str());
    while let Some((before, escape)) = rest.split_once('\\') {
        let hex = |digits: usize| {
            let code = u32::from_str_radix(escape.get(1..=digits)?, 16).ok()?;
            Some((char::from_u32(code), 1 + digits))
        };
        let known = match escape.chars().next() {
            Some('n') => Some((Some('\n'), 1)),
            Some('t') => Some((Some('\t'), 1)),
            Some('r') => Some((Some('\r'), 1)),
            Some('\n') => Some((None, 1)),
            Some(mark @ ('\\' | '"' | '\'')) => Some((Some(mark), 1)),
            Some('x') => hex(2),
            Some('u') => hex(4),
            Some('U') => hex(8),
            _ => None,
        };
        let (character, length) = known.unwrap_or((Some('\\'), 0));
        text.push_str(before);
        text.extend(character);
        rest = &escape[length..];
    }
    Some(text + rest)
}
