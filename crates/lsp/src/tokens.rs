//! Semantic tokens in the protocol's encoding, where each counts from the one before it.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError};

use ladera_ide::{Carriers, Chunk, Name, NameKinds, TextRange};
use tower_lsp::lsp_types::{
    Position, SemanticToken, SemanticTokens, SemanticTokensDelta, SemanticTokensEdit,
    SemanticTokensFullDeltaResult,
};

use crate::files::lock;
use crate::view::View;

/// By `ladera_ide::TokenKind`.
pub(crate) const TYPES: [&str; 11] = [
    "function",
    "struct",
    "type",
    "parameter",
    "variable",
    "property",
    "decorator",
    "keyword",
    "typeParameter",
    "method",
    "namespace",
];
pub(crate) const MODIFIERS: [&str; 5] = [
    "declaration",
    "defaultLibrary",
    "modification",
    "readonly",
    "differentiable",
];

/// Enough about the last full answer to say how the next one differs.
#[derive(Default)]
pub(crate) struct SentTokens {
    id: String,
    chunks: Vec<Arc<Chunk>>,
    /// How many tokens each chunk has.
    counts: Vec<u32>,
    /// What each chunk defines, and what the file imports.
    defined: Vec<NameKinds>,
    imported: NameKinds,
    pub(crate) carriers: Carriers,
    pub(crate) is_search_due: bool,
}

impl SentTokens {
    /// Makes the next answer a full one.
    pub(crate) fn forget(&mut self) {
        *self = SentTokens {
            carriers: std::mem::take(&mut self.carriers),
            is_search_due: self.is_search_due,
            ..SentTokens::default()
        };
    }
}

fn of_chunk(view: &View, chunk: usize, carriers: &Carriers) -> Vec<ladera_ide::SemanticToken> {
    ladera_ide::semantic_tokens(&view.db, view.file, chunk, carriers)
}

/// The tokens of `chunks` that touch `range`, and how many each chunk gave.
fn encode(
    view: &View,
    chunks: Range<usize>,
    range: TextRange,
    mut last: Position,
    carriers: &Carriers,
) -> (Vec<SemanticToken>, Vec<u32>) {
    let (mut data, mut counts) = (Vec::new(), Vec::with_capacity(chunks.len()));
    let document = view.file.document(&view.db);
    for index in chunks {
        let (chunk, before) = (&document.chunks()[index], data.len());
        let (start, line) = (document.chunk_start(index), document.chunk_line(index));
        let position = |offset| chunk.position(offset - start, view.client.encoding);
        for token in of_chunk(view, index, carriers) {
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
                    | u32::from(token.is_output) << 2
                    | u32::from(token.is_constant) << 3
                    | u32::from(token.carries_derivative) << 4,
            });
            last = at;
        }
        counts.push((data.len() - before) as u32);
    }
    (data, counts)
}

pub(crate) fn in_range(view: &View, range: TextRange) -> SemanticTokens {
    let chunks = view.file.document(&view.db).chunks_in(range);
    let (data, _) = encode(
        view,
        chunks,
        range,
        Position::default(),
        &lock(&view.sent_tokens).carriers,
    );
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
    sent.forget();
    let data = update(view, &mut sent)
        .pop()
        .and_then(|edit| edit.data)
        .unwrap_or_default();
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
    let mut edits = update(view, &mut sent);
    edits.retain(|edit| edit.delete_count > 0 || edit.data.is_some());
    let result_id = Some(sent.id.clone());
    SemanticTokensDelta { result_id, edits }.into()
}

/// The names that are in only one of two lists, or differ in kind.
fn changed_names<'a>(old: &'a [NameKinds], new: &'a [NameKinds]) -> Vec<Name> {
    let [old, new] = [old, new].map(|lists| lists.iter().flatten().collect::<HashSet<_>>());
    old.symmetric_difference(&new)
        .map(|(name, _)| name.clone())
        .collect()
}

/// One edit for all the chunks that have changed since `sent`, and one for each run of chunks that
/// use a name whose kind has.
fn update(view: &View, sent: &mut SentTokens) -> Vec<SemanticTokensEdit> {
    const NUMBERS_PER_TOKEN: u32 = 5;
    static LAST_ID: AtomicU64 = AtomicU64::new(0);
    let (db, file, document) = (&view.db, view.file, view.file.document(&view.db));
    // `sent` changes last, so that a cancellation leaves it whole.
    let (chunks, new, mut counts) = (&sent.chunks, document.chunks(), sent.counts.clone());
    let is_same = |(old, new): &(&Arc<Chunk>, &Arc<Chunk>)| Arc::ptr_eq(old, new);
    let first = chunks.iter().zip(new).take_while(is_same).count();
    let from_end = chunks[first..].iter().rev().zip(new[first..].iter().rev());
    let kept = from_end.take_while(is_same).count();
    let (removed, inserted) = (first..chunks.len() - kept, first..new.len() - kept);

    let imported = ladera_ide::imported_kinds(db, file);
    let redefined = inserted
        .clone()
        .map(|chunk| ladera_ide::defined_kinds(db, file, chunk));
    let redefined: Vec<NameKinds> = redefined.collect();
    let mut spans = vec![inserted.clone()];
    if inserted.len() < new.len() {
        let mut names = changed_names(&sent.defined[removed.clone()], &redefined);
        names.extend(changed_names(
            std::slice::from_ref(&sent.imported),
            std::slice::from_ref(&imported),
        ));
        let users = names
            .iter()
            .flat_map(|name| ladera_ide::chunks_using(db, file, name));
        spans.extend(users.map(|chunk| chunk..chunk + 1));
    }
    let mut lost: u32 = counts
        .splice(removed.clone(), inserted.clone().map(|_| 0))
        .sum();

    let (mut edits, mut done, mut passed) = (Vec::new(), 0, 0);
    for span in with_followers(spans, &counts) {
        let start = passed + counts[done..span.start].iter().sum::<u32>();
        let mut deleted: u32 = counts[span.clone()].iter().sum();
        if span.start <= first && first <= span.end {
            deleted += std::mem::take(&mut lost);
        }
        let previous = counts[..span.start].iter().rposition(|&count| count > 0);
        let last = previous.and_then(|chunk| of_chunk(view, chunk, &sent.carriers).pop());
        let last = last.map(|token| view.position(token.range.start()));
        let (data, new_counts) = encode(
            view,
            span.clone(),
            document.range(),
            last.unwrap_or_default(),
            &sent.carriers,
        );
        counts[span.clone()].copy_from_slice(&new_counts);
        (done, passed) = (span.end, start + deleted);
        edits.push(SemanticTokensEdit {
            start: NUMBERS_PER_TOKEN * start,
            delete_count: NUMBERS_PER_TOKEN * deleted,
            data: Some(data).filter(|data| !data.is_empty()),
        });
    }
    sent.chunks
        .splice(removed.clone(), new[inserted].iter().cloned());
    sent.defined.splice(removed, redefined);
    (sent.counts, sent.imported) = (counts, imported);
    sent.id = LAST_ID.fetch_add(1, Ordering::Relaxed).to_string();
    edits
}

/// The spans in order and apart, each with the next chunk that has tokens: its first counts from the span's last.
fn with_followers(mut spans: Vec<Range<usize>>, counts: &[u32]) -> Vec<Range<usize>> {
    spans.sort_by_key(|span| span.start);
    let mut merged = Vec::<Range<usize>>::new();
    for span in spans {
        let next = counts[span.end..].iter().position(|&count| count > 0);
        let end = next.map_or(counts.len(), |next| span.end + next + 1);
        match merged.last_mut() {
            Some(last) if span.start <= last.end => last.end = last.end.max(end),
            _ => merged.push(span.start..end),
        }
    }
    merged
}
