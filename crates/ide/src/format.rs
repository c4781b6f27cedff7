//! The formatter. It rewrites only the gaps between tokens, so it cannot change what a program means.
//!
//! `docs/formatter.md` describes the style.

mod layout;
mod spacing;
#[cfg(test)]
mod tests;
mod words;

use ladera_hir::{Dialect, Edit};
use ladera_syntax::{Document, SyntaxError, TextRange, TextSize};

use self::layout::Layout;

/// The edits that format a document, in order and apart from each other; or its first syntax error,
/// whose `range` counts from the start of the file.
pub fn format(document: &Document, dialect: Dialect) -> Result<Vec<Edit>, SyntaxError> {
    for (index, chunk) in document.chunks().iter().enumerate() {
        if let Some(error) = chunk.errors().first() {
            let range = error.range + document.chunk_start(index);
            return Err(SyntaxError {
                range,
                ..error.clone()
            });
        }
    }
    let (text, words) = (document.to_string(), words::of(document));
    let start = TextSize::of(&text) - TextSize::of(text.strip_prefix('\u{feff}').unwrap_or(&text));
    let gap_before = |index: usize| {
        TextRange::new(
            words[..index].last().map_or(start, |word| word.range.end()),
            words
                .get(index)
                .map_or(TextSize::of(&text), |word| word.range.start()),
        )
    };
    let line_ending = (0..=words.len()).find_map(|index| line_ending(&text[gap_before(index)]));
    let mut layout = Layout::new(dialect, line_ending.unwrap_or("\n"));
    let mut edits = Vec::new();
    for index in 0..=words.len() {
        let range = gap_before(index);
        let gap = layout.gap(words[..index].last(), &text[range], words.get(index));
        if gap != &text[range] {
            let text = gap.into();
            edits.push(Edit { range, text });
        }
    }
    Ok(edits)
}

/// `text` after `edits`, which are in order and do not overlap.
pub fn apply_edits<'a>(text: &str, edits: impl IntoIterator<Item = &'a Edit>) -> String {
    let (mut edited, mut copied) = (String::with_capacity(text.len()), 0);
    for edit in edits {
        edited += &text[copied..edit.range.start().into()];
        edited += &edit.text;
        copied = edit.range.end().into();
    }
    edited + &text[copied..]
}

fn line_ending(gap: &str) -> Option<&'static str> {
    let rest = &gap[gap.find(['\r', '\n'])?..];
    ["\r\n", "\r", "\n"]
        .into_iter()
        .find(|ending| rest.starts_with(ending))
}
