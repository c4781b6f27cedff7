//! The values of number literals.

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
