//! What the grammar is written with: a cursor over tokens, a tree builder, and error recovery.
//!
//! After an error the cursor reads as `Eof`, so every rule returns with what it has. The statement
//! rule then calls [`Parser::recover`], which skips the rest of the logical line.

use rowan::{GreenNode, GreenToken, NodeOrToken};
use rustc_hash::FxHashMap;

use crate::SyntaxKind::{self, *};
use crate::lexer::{self, Indent, Lexeme};
use crate::{Chunk, MAX_DEPTH, SyntaxError, TextRange, TextSize};

/// Where a node starts. One mark can start several nested nodes.
#[derive(Clone, Copy)]
pub(crate) struct Mark(usize);

/// Parses one chunk after another, sharing equal tokens among them.
pub(crate) struct Parser<'t> {
    text: &'t str,
    tokens: Vec<Lexeme>,
    /// The current token, which is never trivia.
    index: usize,
    /// How many tokens are in the tree.
    built: usize,
    /// The current token's kind, or `Eof` after an error.
    pub(crate) kind: SyntaxKind,
    line_start: usize,
    failed: bool,
    /// Whether this chunk's blocks may have been misread, after which odd indentation proves nothing.
    layout_is_doubtful: bool,
    previous_line_failed: bool,
    expression_depth: u32,
    pub(crate) block_depth: u32,
    /// Whether `as` may follow an expression inside parentheses.
    pub(crate) in_with_header: bool,
    elements: Vec<NodeOrToken<GreenNode, GreenToken>>,
    errors: Vec<SyntaxError>,
    fixed_tokens: Vec<Option<GreenToken>>,
    other_tokens: FxHashMap<(SyntaxKind, &'t [u8]), GreenToken>,
    leaves: FxHashMap<&'t str, GreenNode>,
}

impl<'t> Parser<'t> {
    pub(crate) fn new(text: &'t str) -> Self {
        Parser {
            text,
            tokens: Vec::with_capacity(256),
            index: 0,
            built: 0,
            kind: Eof,
            line_start: 0,
            failed: false,
            layout_is_doubtful: false,
            previous_line_failed: false,
            expression_depth: 0,
            block_depth: 0,
            in_with_header: false,
            elements: Vec::with_capacity(64),
            errors: Vec::new(),
            fixed_tokens: vec![None; SyntaxKind::ALL.len()],
            other_tokens: FxHashMap::default(),
            leaves: FxHashMap::default(),
        }
    }

    pub(crate) fn next_chunk(&mut self) -> Option<Chunk> {
        if self.text.is_empty() {
            return None;
        }
        lexer::lex_chunk(self.text, &mut self.tokens);
        (
            self.built,
            self.layout_is_doubtful,
            self.previous_line_failed,
        ) = (0, false, false);
        self.move_to(0);
        self.line_start = self.index;
        crate::grammar::top_level(self);
        self.build_up_to(self.index);
        let green = GreenNode::new(Root.into(), self.elements.drain(..));
        let comments = (0..self.index).filter(|&index| self.tokens[index].kind == Comment);
        let comments = comments.map(|index| self.range_of(index)).collect();
        let (text, rest) = self.text.split_at(green.text_len().into());
        self.text = rest;
        Some(Chunk::new(
            text,
            green,
            std::mem::take(&mut self.errors),
            comments,
        ))
    }

    fn move_to(&mut self, mut index: usize) {
        while self.tokens[index].kind.is_trivia() {
            index += 1;
        }
        (self.index, self.kind) = (index, self.tokens[index].kind);
    }

    fn range_of(&self, index: usize) -> TextRange {
        let start = self.tokens[index].start;
        let end = self.tokens.get(index + 1).map_or(start, |next| next.start);
        TextRange::new(start.into(), end.into())
    }

    pub(crate) fn range(&self) -> TextRange {
        self.range_of(self.index)
    }

    pub(crate) fn token_text(&self) -> &'t str {
        &self.text[self.range()]
    }

    /// The empty range after the last token that was read.
    pub(crate) fn line_end(&self) -> TextRange {
        let previous = self.tokens[..self.index]
            .iter()
            .rposition(|token| token.kind > Newline);
        TextRange::empty(previous.map_or(0.into(), |index| self.range_of(index).end()))
    }

    /// The kinds of the logical line's tokens after the current one.
    pub(crate) fn lookahead(&self) -> impl Iterator<Item = SyntaxKind> {
        let kinds = self.tokens[self.index + 1..].iter().map(|token| token.kind);
        kinds
            .filter(|kind| !kind.is_trivia())
            .take_while(|kind| !matches!(kind, Newline | Eof))
    }

    pub(crate) fn at_line_end(&self) -> bool {
        matches!(self.kind, Newline | Eof)
    }

    /// The indentation of the line that the current token starts.
    pub(crate) fn indent(&self) -> Indent {
        lexer::indent_of(self.text, &self.tokens, self.index)
    }

    /// Whether the current token is in the first column.
    pub(crate) fn is_at_margin(&self) -> bool {
        let before = self.tokens[..self.index].last();
        self.kind != Unknown
            && before.is_some_and(|token| matches!(token.kind, Newline | LineBreak))
    }

    /// Notes that the lines are back in step with their block.
    pub(crate) fn trust_layout(&mut self) {
        self.layout_is_doubtful = false;
    }

    /// Most calls find nothing to do.
    #[inline]
    fn build_up_to(&mut self, end: usize) {
        for index in std::mem::replace(&mut self.built, end)..end {
            self.build_token(index);
        }
    }

    fn build_token(&mut self, index: usize) {
        let (kind, range) = (self.tokens[index].kind, self.range_of(index));
        let new = || GreenToken::new(kind.into(), &self.text[range]);
        let bytes = &self.text.as_bytes()[std::ops::Range::<usize>::from(range)];
        let token = if kind > AugmentedEq
            || matches!((kind, bytes), (Whitespace, b" ") | (Newline, b"\n"))
        {
            self.fixed_tokens[kind as usize].get_or_insert_with(new)
        } else {
            self.other_tokens.entry((kind, bytes)).or_insert_with(new)
        };
        self.elements.push(token.clone().into());
    }

    pub(crate) fn bump(&mut self) {
        let ends_line = self.kind == Newline;
        self.build_up_to(self.index + 1);
        self.move_to(self.index + 1);
        if ends_line {
            let line = self.range_of(self.line_start).start();
            self.previous_line_failed = self
                .errors
                .last()
                .is_some_and(|error| error.damaged.start() == line);
            self.line_start = self.index;
        }
    }

    /// Makes a node of the current token alone.
    pub(crate) fn leaf(&mut self, kind: SyntaxKind) {
        self.build_up_to(self.index);
        let (token, text) = (self.kind, self.token_text());
        let new = || GreenNode::new(kind.into(), [GreenToken::new(token.into(), text).into()]);
        self.elements
            .push(self.leaves.entry(text).or_insert_with(new).clone().into());
        self.built += 1;
        self.move_to(self.index + 1);
    }

    pub(crate) fn eat(&mut self, kind: SyntaxKind) -> bool {
        let found = self.kind == kind;
        if found {
            self.bump();
        }
        found
    }

    pub(crate) fn expect(&mut self, kind: SyntaxKind) {
        if self.eat(kind) || self.failed {
            return;
        }
        let fix = match (kind, self.kind) {
            (Colon, Newline | Eof) => Some((self.line_end(), ":")),
            (Colon | RParen, Eq) => Some((self.range(), "==")),
            _ => None,
        };
        self.unexpected(
            &kind
                .text()
                .map_or("a name".into(), |text| format!("`{text}`")),
            fix,
        );
    }

    /// While a field is being typed, the rest of the line says what it is a field of: `[p. for p in x]`.
    pub(crate) fn expect_field(&mut self) {
        let next = self.kind;
        self.expect(Ident);
        if matches!(next, ForKw | IfKw | Comma) || next.closes_bracket() {
            (self.failed, self.kind) = (false, next);
        }
    }

    pub(crate) fn mark(&mut self) -> Mark {
        if !self.at_line_end() {
            self.build_up_to(self.index);
        }
        Mark(self.elements.len())
    }

    pub(crate) fn finish(&mut self, mark: Mark, kind: SyntaxKind) {
        let node = GreenNode::new(kind.into(), self.elements.drain(mark.0..));
        self.elements.push(node.into());
    }

    pub(crate) fn node(&mut self, kind: SyntaxKind, contents: impl FnOnce(&mut Self)) {
        let mark = self.mark();
        contents(self);
        self.finish(mark, kind);
    }

    /// Runs a rule that may recurse, unless expressions are already nested to the limit.
    pub(crate) fn nested<T: Default>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        if self.expression_depth == MAX_DEPTH {
            self.too_deep("brackets and expressions");
            return T::default();
        }
        self.expression_depth += 1;
        let result = rule(self);
        self.expression_depth -= 1;
        result
    }

    /// Parses the current opening bracket, its contents and `close`.
    pub(crate) fn bracketed<T: Default>(
        &mut self,
        close: SyntaxKind,
        contents: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.nested(|p| {
            let open = p.range();
            p.bump();
            let result = contents(p);
            if p.at_line_end() {
                let fix = close.text().map(|text| (p.line_end(), text));
                p.fail(
                    open,
                    format!("this `{}` is never closed", &p.text[open]),
                    fix,
                );
            }
            p.expect(close);
            result
        })
    }

    pub(crate) fn too_deep(&mut self, what: &str) {
        let reported = self.errors.len();
        self.fail(
            self.range(),
            format!("{what} are nested more than {MAX_DEPTH} deep"),
            None,
        );
        self.errors[reported..]
            .iter_mut()
            .for_each(|error| error.is_limit = true);
    }

    /// Fails at the current token, which is not the `wanted` thing.
    pub(crate) fn unexpected(&mut self, wanted: &str, mut fix: Option<(TextRange, &'static str)>) {
        if self.failed {
            return;
        }
        let (mut range, text) = (self.range(), self.token_text());
        let message = match self.kind {
            Newline | Eof => {
                range = self.line_end();
                format!("expected {wanted} before the end of the line")
            }
            BadStr => {
                let first_line = text.find(['\n', '\r']).unwrap_or(text.len());
                range = TextRange::at(range.start(), TextSize::of(&text[..first_line]));
                "this string is never closed".into()
            }
            BadNumber => format!("`{text}` is not a valid number"),
            Unknown => {
                let (message, replacement) = describe_unknown(text);
                let is_spaced = self.text[TextRange::up_to(range.start())].ends_with(' ')
                    && self.text[usize::from(range.end())..].starts_with(' ');
                fix = replacement.map(|new| match new.trim() {
                    word if is_spaced && !word.is_empty() => (range, word),
                    _ => (range, new),
                });
                message
            }
            Str => format!("expected {wanted}, found a string"),
            kind if kind.is_keyword() => format!("expected {wanted}, found the keyword `{text}`"),
            _ => format!("expected {wanted}, found `{text}`"),
        };
        self.fail(range, message, fix);
    }

    /// Reports an error and gives up on the logical line.
    pub(crate) fn fail(
        &mut self,
        range: TextRange,
        message: String,
        fix: Option<(TextRange, &'static str)>,
    ) {
        if !self.failed {
            self.report(range, message, fix);
            (self.failed, self.kind) = (true, Eof);
        }
    }

    /// Reports an error and carries on, unless this logical line already has one.
    pub(crate) fn report(
        &mut self,
        range: TextRange,
        message: String,
        fix: Option<(TextRange, &'static str)>,
    ) {
        let rest = self.tokens[self.index..].iter();
        let end = self.index
            + rest
                .take_while(|token| !matches!(token.kind, Newline | Eof))
                .count();
        let damaged = TextRange::new(
            self.range_of(self.line_start).start(),
            self.range_of(end).start(),
        );
        // Slips earlier on the line are now part of what may have been misread.
        let slips = self
            .errors
            .iter_mut()
            .rev()
            .take_while(|slip| damaged.contains_range(slip.damaged));
        let is_reported = slips.fold(false, |found, slip| {
            found | (std::mem::replace(&mut slip.damaged, damaged) == damaged)
        });
        if !is_reported {
            self.errors.push(SyntaxError {
                message,
                range,
                damaged,
                fix,
                is_limit: false,
            });
        }
    }

    /// Reports a keyword that is a slip for the name `meant`. The rest of the line is read as usual.
    pub(crate) fn read_as_name(&mut self, meant: &'static str) {
        let range = self.range();
        if self
            .errors
            .last()
            .is_none_or(|last| last.damaged.end() < range.start())
        {
            self.errors.push(SyntaxError {
                message: format!("expected a type, found the keyword `{}`", self.token_text()),
                range,
                damaged: range,
                fix: Some((range, meant)),
                is_limit: false,
            });
        }
        self.kind = Ident;
    }

    /// Reports a line that is in the wrong block, unless an earlier error explains that.
    pub(crate) fn report_layout(&mut self, range: TextRange, message: &str) {
        if !self.layout_is_doubtful && !self.previous_line_failed {
            self.report(range, message.into(), None);
        }
        self.layout_is_doubtful = true;
    }

    /// Gives up on a line that starts with `else` or its kin, but continues no statement.
    pub(crate) fn stray_clause(&mut self) {
        // A broken line above may have been the statement that it continues.
        self.layout_is_doubtful |= !self.errors.is_empty();
        let message = format!(
            "this `{}` lines up with no statement that it can continue",
            self.token_text()
        );
        self.report_layout(self.range(), &message);
        (self.failed, self.kind) = (true, Eof);
    }

    /// After an error, puts the rest of the logical line in an `Error` node and returns true.
    pub(crate) fn recover(&mut self) -> bool {
        let failed = std::mem::take(&mut self.failed);
        if failed {
            self.move_to(self.index);
            self.node(Error, |p| {
                while !p.at_line_end() {
                    p.bump();
                }
            });
        }
        failed
    }

    /// Whether the current token, which ends a line, is followed by a line deeper than `indent`.
    pub(crate) fn block_follows(&self, indent: Indent) -> bool {
        let next =
            (self.index + 1..self.tokens.len()).find(|&index| !self.tokens[index].kind.is_trivia());
        next.is_some_and(|index| {
            self.tokens[index].kind != Eof
                && lexer::indent_of(self.text, &self.tokens, index).width > indent.width
        })
    }
}

/// The message for text that is no token, and what was probably meant.
fn describe_unknown(text: &str) -> (String, Option<&'static str>) {
    let replacement = match text {
        "&&" => Some(" and "),
        "||" => Some(" or "),
        "\u{a0}" | "\u{202f}" | "\u{3000}" => Some(" "),
        "\u{2212}" | "\u{2013}" => Some("-"),
        "\u{d7}" => Some("*"),
        _ => None,
    };
    let message = match text.chars().next() {
        Some('\\') => "a `\\` must be the last character of its line".into(),
        Some(first) if !first.is_ascii_graphic() => {
            format!(
                "the character U+{:04X} can appear only in a comment or a string",
                u32::from(first)
            )
        }
        _ => format!("`{text}` is not an operator"),
    };
    (message, replacement)
}
