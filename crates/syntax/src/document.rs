//! A file as a sequence of chunks, and edits that reparse only the chunks they touch.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rowan::{GreenNode, GreenToken};

use crate::lexer::opens_definition;
use crate::lines::LineIndex;
use crate::parser::Parser;
use crate::{
    Encoding, MAX_FILE_SIZE, Node, Position, SyntaxError, SyntaxKind, TextRange, TextSize,
};

/// Whole lines that parse on their own: as a rule, one top-level statement and the trivia after it.
#[derive(Debug, PartialEq, Eq)]
pub struct Chunk {
    text: Box<str>,
    /// Empty after [`Document::take_trees`], until it is asked for.
    tree: OnceLock<Tree>,
    errors: Vec<SyntaxError>,
    comments: Vec<TextRange>,
    lines: LineIndex,
}

/// The syntax of one chunk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tree(GreenNode);

impl Tree {
    pub fn root(&self) -> Node<'_> {
        Node::root(&self.0)
    }
}

impl Chunk {
    pub(crate) fn new(
        text: &str,
        green: GreenNode,
        errors: Vec<SyntaxError>,
        comments: Vec<TextRange>,
    ) -> Self {
        Chunk {
            text: text.into(),
            tree: Tree(green).into(),
            errors,
            comments,
            lines: LineIndex::new(text),
        }
    }

    fn unparsed(text: &str, errors: Vec<SyntaxError>) -> Self {
        let token = GreenToken::new(SyntaxKind::Unknown.into(), text);
        Chunk::new(
            text,
            GreenNode::new(SyntaxKind::Root.into(), [token.into()]),
            errors,
            Vec::new(),
        )
    }

    /// A chunk without text.
    pub fn empty() -> Self {
        Chunk::unparsed("", Vec::new())
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn root(&self) -> Node<'_> {
        self.tree().root()
    }

    fn tree(&self) -> &Tree {
        self.tree.get_or_init(|| {
            let again = Parser::new(&self.text).next_chunk();
            again.unwrap_or_else(Chunk::empty).tree().clone()
        })
    }

    /// The errors, in the order of their lines.
    pub fn errors(&self) -> &[SyntaxError] {
        &self.errors
    }

    /// Whether `offset` is on a logical line that has a syntax error.
    pub fn is_damaged(&self, offset: TextSize) -> bool {
        self.error_on_line(offset).is_some()
    }

    /// Whether `range` is in a bracketed element of a list that ends before its line's syntax error.
    pub fn is_closed_before_error(&self, range: TextRange) -> bool {
        self.error_on_line(range.start()).is_some_and(|error| {
            let between = self
                .text
                .get(range.end().into()..error.range.start().into());
            between.is_some_and(|between| {
                let rest = between.trim_start_matches([']', ' ']);
                between.contains("],") || (rest.starts_with(',') && self.text[range].ends_with(']'))
            })
        })
    }

    fn error_on_line(&self, offset: TextSize) -> Option<&SyntaxError> {
        let next = self
            .errors
            .partition_point(|error| error.damaged.end() < offset);
        self.errors
            .get(next)
            .filter(|error| error.damaged.contains_inclusive(offset))
    }

    /// The line and column of `offset`, counted from the start of the chunk.
    pub fn position(&self, offset: TextSize, encoding: Encoding) -> Position {
        self.lines.position(offset.into(), encoding)
    }

    pub fn comments(&self) -> &[TextRange] {
        &self.comments
    }

    /// `range` without the line break that ends a statement, and any comment before that.
    pub fn trimmed(&self, range: TextRange) -> TextRange {
        let trim = |end| {
            let text = self.text[TextRange::new(range.start(), end)].trim_end();
            TextRange::at(range.start(), TextSize::of(text))
        };
        let code = trim(range.end());
        let next = (self.comments).partition_point(|comment| comment.end() < code.end());
        match self.comments.get(next) {
            Some(last) if code.start() < last.start() && last.start() < code.end() => {
                trim(last.start())
            }
            _ => code,
        }
    }

    /// The line break and the indentation that lead to `offset`, if nothing else precedes it on its line.
    pub fn new_line_at(&self, offset: TextSize) -> Option<&str> {
        let before = &self.text[TextRange::up_to(offset)];
        let above = before.trim_end_matches([' ', '\t']);
        let line_break = ["\r\n", "\n", "\r"]
            .into_iter()
            .find(|line_break| above.ends_with(line_break))?;
        Some(&before[above.len() - line_break.len()..])
    }

    /// The comment that ends the line of `offset`.
    pub fn comment_after(&self, offset: TextSize) -> Option<&str> {
        let comment = *self.comments.get(
            self.comments
                .partition_point(|comment| comment.end() < offset),
        )?;
        let line = |offset| self.position(offset, Encoding::Utf8).line;
        (line(comment.start()) == line(offset)).then(|| &self.text[comment])
    }
}

/// What an edit did: the chunks at `removed` gave way to `inserted` new ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice {
    pub removed: Range<usize>,
    pub inserted: usize,
}

/// A parsed file.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Document {
    chunks: Vec<Arc<Chunk>>,
    /// The offset and the line at which each chunk ends.
    ends: Vec<(u32, u32)>,
}

impl Document {
    pub fn parse(text: &str) -> Self {
        let mut document = Document::default();
        document.splice(0..0, parse_all(text));
        document
    }

    /// Adds the chunks of `rest`, which must parse here as it did alone.
    pub fn append(&mut self, rest: Document) {
        let (offset, line) = self.start(self.chunks.len());
        self.ends
            .extend(rest.ends.iter().map(|end| (offset + end.0, line + end.1)));
        self.chunks.extend(rest.chunks);
    }

    /// Each chunk's tree, for a caller that reads them once. A chunk makes it again if need be.
    pub fn take_trees(&mut self) -> Vec<Tree> {
        let take = |chunk: &mut Arc<Chunk>| {
            // How an error is recovered from may depend on the next chunk.
            let sound = Arc::get_mut(chunk).filter(|chunk| chunk.errors.is_empty());
            let taken = sound.and_then(|chunk| chunk.tree.take());
            taken.unwrap_or_else(|| chunk.tree().clone())
        };
        self.chunks.iter_mut().map(take).collect()
    }

    pub fn chunks(&self) -> &[Arc<Chunk>] {
        &self.chunks
    }

    fn start(&self, chunk: usize) -> (u32, u32) {
        self.ends[..chunk].last().copied().unwrap_or_default()
    }

    /// The offset at which a chunk starts.
    pub fn chunk_start(&self, chunk: usize) -> TextSize {
        self.start(chunk).0.into()
    }

    /// The line, from 0, at which a chunk starts.
    pub fn chunk_line(&self, chunk: usize) -> u32 {
        self.start(chunk).1
    }

    /// The whole text's range.
    pub fn range(&self) -> TextRange {
        TextRange::up_to(self.chunk_start(self.chunks.len()))
    }

    /// The index of the chunk that holds `offset`; the last one for the end of the text.
    pub fn chunk_at(&self, offset: TextSize) -> Option<usize> {
        let last = self.chunks.len().checked_sub(1)?;
        Some(
            self.ends
                .partition_point(|&(end, _)| end <= offset.into())
                .min(last),
        )
    }

    /// The indices of the chunks that `range` touches.
    pub fn chunks_in(&self, range: TextRange) -> Range<usize> {
        let ends = self.chunk_at(range.start()).zip(self.chunk_at(range.end()));
        ends.map_or(0..0, |(first, last)| first..last + 1)
    }

    /// The run of chunks outside which `text` is the same, and what `text` has in its place.
    pub fn difference<'t>(&self, mut text: &'t str) -> Option<(TextRange, &'t str)> {
        let (mut first, mut end) = (0, self.chunks.len());
        while first < end
            && let Some(rest) = text.strip_prefix(self.chunks[first].text())
        {
            (first, text) = (first + 1, rest);
        }
        while first < end
            && let Some(rest) = text.strip_suffix(self.chunks[end - 1].text())
        {
            (end, text) = (end - 1, rest);
        }
        let range = TextRange::new(self.chunk_start(first), self.chunk_start(end));
        (first < end || !text.is_empty()).then_some((range, text))
    }

    pub fn position(&self, offset: TextSize, encoding: Encoding) -> Position {
        let Some(chunk) = self.chunk_at(offset) else {
            return Position::default();
        };
        let local = self.chunks[chunk].position(offset - self.chunk_start(chunk), encoding);
        Position {
            line: self.chunk_line(chunk) + local.line,
            ..local
        }
    }

    /// The offset of `position`. One past the end of its line, or of the text, means that end.
    pub fn offset(&self, position: Position, encoding: Encoding) -> TextSize {
        let Some(last) = self.chunks.len().checked_sub(1) else {
            return 0.into();
        };
        let index = self
            .ends
            .partition_point(|&(_, line)| line <= position.line)
            .min(last);
        let local = Position {
            line: position.line - self.chunk_line(index),
            ..position
        };
        let chunk = &self.chunks[index];
        self.chunk_start(index) + TextSize::from(chunk.lines.offset(&chunk.text, local, encoding))
    }

    /// Replaces `range`, which must lie on character boundaries. The result is what
    /// [`Document::parse`] gives for the new text.
    pub fn edit(&mut self, range: TextRange, replacement: &str) -> Splice {
        let count = self.chunks.len();
        let old_size = usize::from(self.range().len());
        let oversized =
            old_size.max(old_size - usize::from(range.len()) + replacement.len()) > MAX_FILE_SIZE;
        let (first, touched_end) = match (self.chunk_at(range.start()), self.chunk_at(range.end()))
        {
            (Some(first), Some(last)) if !oversized => {
                // The first token of a chunk decides where the chunk before it ends.
                let before = &self.chunks[first].text
                    [TextRange::up_to(range.start() - self.chunk_start(first))];
                let mut lines = before.split_inclusive(['\n', '\r']);
                let past_first_token = lines.any(|line| {
                    line.ends_with(['\n', '\r'])
                        && !line.trim().is_empty()
                        && !line.trim_end().ends_with('\\')
                });
                let first = first.saturating_sub(usize::from(!past_first_token));
                // Any other line may turn out to have strayed from the definition above it.
                let may_stray = !opens_definition(&self.chunks[first].text);
                (first.saturating_sub(usize::from(may_stray)), last + 1)
            }
            _ => (0, count),
        };
        let mut window: String = self.chunks[first..touched_end]
            .iter()
            .map(|chunk| chunk.text())
            .collect();
        window.replace_range(
            Range::<usize>::from(range - self.chunk_start(first)),
            replacement,
        );
        if oversized {
            return self.splice(0..count, parse_all(&window));
        }

        // Widen the window until a new chunk ends where an old one did. From there on, nothing differs.
        let mut boundaries = vec![window.len()];
        loop {
            let loaded = touched_end + boundaries.len() - 1;
            for chunk in self.chunks[loaded..].iter().take(boundaries.len()) {
                window.push_str(&chunk.text);
                boundaries.push(window.len());
            }
            let is_complete = touched_end + boundaries.len() - 1 == count;
            let (mut parser, mut parsed, mut end) = (Parser::new(&window), Vec::new(), 0);
            loop {
                if let Ok(passed) = boundaries.binary_search(&end)
                    && (is_complete || (end > 0 && end < window.len()))
                {
                    return self.splice(first..touched_end + passed, parsed);
                }
                let Some(chunk) = parser.next_chunk() else {
                    break;
                };
                end += chunk.text.len();
                parsed.push(chunk);
            }
        }
    }

    fn splice(&mut self, mut removed: Range<usize>, new: Vec<Chunk>) -> Splice {
        let same =
            |(old, new): &(&Arc<Chunk>, &Chunk)| old.text == new.text && old.errors == new.errors;
        let prefix = self.chunks[removed.clone()]
            .iter()
            .zip(&new)
            .take_while(same)
            .count();
        removed.start += prefix;
        let from_end = self.chunks[removed.clone()]
            .iter()
            .rev()
            .zip(new[prefix..].iter().rev());
        let suffix = from_end.take_while(same).count();
        removed.end -= suffix;
        let inserted = new.len() - prefix - suffix;

        let (old_end, mut end) = (self.start(removed.end), self.start(removed.start));
        let ends = new[prefix..][..inserted].iter().map(|chunk| {
            end = (
                end.0 + chunk.text.len() as u32,
                end.1 + chunk.lines.line_breaks(),
            );
            end
        });
        self.ends.splice(removed.clone(), ends);
        for later in &mut self.ends[removed.start + inserted..] {
            *later = (later.0 - old_end.0 + end.0, later.1 - old_end.1 + end.1);
        }
        self.chunks.splice(
            removed.clone(),
            new.into_iter().skip(prefix).take(inserted).map(Arc::new),
        );
        Splice { removed, inserted }
    }
}

fn parse_all(text: &str) -> Vec<Chunk> {
    if text.len() > MAX_FILE_SIZE {
        return vec![Chunk::unparsed(text, vec![SyntaxError::file_too_large()])];
    }
    let mut parser = Parser::new(text);
    std::iter::from_fn(|| parser.next_chunk()).collect()
}

/// The text.
impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.chunks
            .iter()
            .try_for_each(|chunk| f.write_str(&chunk.text))
    }
}
