//! Semantic tokens in the protocol's encoding, where each counts from the one before it.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError};

use ladera_ide::{Chunk, TextRange};
use tower_lsp::lsp_types::{
    Position, SemanticToken, SemanticTokens, SemanticTokensDelta, SemanticTokensEdit,
    SemanticTokensFullDeltaResult,
};

use crate::view::View;

/// By `ladera_ide::TokenKind`.
pub(crate) const TYPES: [&str; 8] = [
    "function",
    "struct",
    "type",
    "parameter",
    "variable",
    "property",
    "decorator",
    "keyword",
];
pub(crate) const MODIFIERS: [&str; 3] = ["declaration", "defaultLibrary", "modification"];

/// Enough about the last full answer to say how the next one differs.
#[derive(Default)]
pub(crate) struct SentTokens {
    id: String,
    chunks: Vec<Arc<Chunk>>,
    /// How many tokens each chunk has.
    counts: Vec<u32>,
}

fn of_chunk(view: &View, chunk: usize) -> Vec<ladera_ide::SemanticToken> {
    ladera_ide::semantic_tokens(&view.db, view.file, chunk)
}

/// The tokens of `chunks` that touch `range`, and how many each chunk gave.
fn encode(
    view: &View,
    chunks: Range<usize>,
    range: TextRange,
    mut last: Position,
) -> (Vec<SemanticToken>, Vec<u32>) {
    let (mut data, mut counts) = (Vec::new(), Vec::with_capacity(chunks.len()));
    let document = view.file.document(&view.db);
    for index in chunks {
        let (chunk, before) = (&document.chunks()[index], data.len());
        let (start, line) = (document.chunk_start(index), document.chunk_line(index));
        let position = |offset| chunk.position(offset - start, view.client.encoding);
        for token in of_chunk(view, index) {
            if token.range.intersect(range).is_none_or(TextRange::is_empty) {
                continue;
            }
            let (from, to) = (position(token.range.start()), position(token.range.end()));
            let at = Position::new(line + from.line, from.column);
            data.push(SemanticToken {
                delta_line: at.line - last.line,
                delta_start: at.character
                    - if at.line == last.line {
                        last.character
                    } else {
                        0
                    },
                length: to.column - from.column,
                token_type: token.kind as u32,
                token_modifiers_bitset: u32::from(token.is_declaration)
                    | u32::from(token.is_builtin) << 1
                    | u32::from(token.is_output) << 2,
            });
            last = at;
        }
        counts.push((data.len() - before) as u32);
    }
    (data, counts)
}

pub(crate) fn in_range(view: &View, range: TextRange) -> SemanticTokens {
    let chunks = view.file.document(&view.db).chunks_in(range);
    let (data, _) = encode(view, chunks, range, Position::default());
    SemanticTokens {
        result_id: None,
        data,
    }
}

pub(crate) fn full(view: &View) -> SemanticTokens {
    let mut sent = view
        .sent_tokens
        .lock()
        .unwrap_or_else(PoisonError::into_inner);
    *sent = SentTokens::default();
    let data = update(view, &mut sent).data.unwrap_or_default();
    let result_id = Some(sent.id.clone());
    SemanticTokens { result_id, data }
}

pub(crate) fn delta(view: &View, previous: &str) -> SemanticTokensFullDeltaResult {
    let mut sent = view
        .sent_tokens
        .lock()
        .unwrap_or_else(PoisonError::into_inner);
    if sent.id.is_empty() || sent.id != previous {
        drop(sent);
        return full(view).into();
    }
    let mut edits = vec![update(view, &mut sent)];
    edits.retain(|edit| edit.delete_count > 0 || edit.data.is_some());
    let result_id = Some(sent.id.clone());
    SemanticTokensDelta { result_id, edits }.into()
}

/// The one edit that spans all the chunks that have changed since `sent`.
fn update(view: &View, sent: &mut SentTokens) -> SemanticTokensEdit {
    const NUMBERS_PER_TOKEN: u32 = 5;
    static LAST_ID: AtomicU64 = AtomicU64::new(0);
    let document = view.file.document(&view.db);
    let (old, new) = (&sent.chunks, document.chunks());
    let is_same = |(old, new): &(&Arc<Chunk>, &Arc<Chunk>)| Arc::ptr_eq(old, new);
    let first = old.iter().zip(new).take_while(is_same).count();
    let from_end = old[first..].iter().rev().zip(new[first..].iter().rev());
    let unchanged = &sent.counts[old.len() - from_end.take_while(is_same).count()..];
    // The first token after the change counts from one inside it, so its chunk goes too.
    let next = unchanged.iter().position(|&count| count > 0);
    let kept = next.map_or(unchanged.len(), |next| unchanged.len() - next - 1);
    let (removed, inserted) = (first..old.len() - kept, first..new.len() - kept);

    let previous = sent.counts[..first].iter().rposition(|&count| count > 0);
    let last = previous.and_then(|chunk| of_chunk(view, chunk).pop());
    let last = last.map(|token| view.position(token.range.start()));
    let (data, counts) = encode(
        view,
        inserted.clone(),
        document.range(),
        last.unwrap_or_default(),
    );
    let numbers =
        |chunks: Range<usize>| NUMBERS_PER_TOKEN * sent.counts[chunks].iter().sum::<u32>();
    let (start, delete_count) = (numbers(0..first), numbers(removed.clone()));
    sent.counts.splice(removed.clone(), counts);
    sent.chunks.splice(removed, new[inserted].iter().cloned());
    sent.id = LAST_ID.fetch_add(1, Ordering::Relaxed).to_string();
    SemanticTokensEdit {
        start,
        delete_count,
        data: Some(data).filter(|data| !data.is_empty()),
    }
}
