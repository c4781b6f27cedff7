//! The tree as a flat list of tokens, each with what its layout depends on.

use ladera_syntax::SyntaxKind::{self, *};
use ladera_syntax::{Document, Element, Node, TextRange, TextSize, Token};

/// A token that is neither trivia nor a line end.
pub(super) struct Word<'a> {
    pub(super) kind: SyntaxKind,
    pub(super) text: &'a str,
    /// Counted from the start of the file.
    pub(super) range: TextRange,
    pub(super) parent: SyntaxKind,
    /// For the `=` of a default value and the `:` of a slice: whether it has spaces around it.
    pub(super) is_roomy: bool,
    /// Set on the first word of a logical line.
    pub(super) line: Option<Line>,
    /// For an opening bracket: whether its closing bracket is the first word of a physical line.
    pub(super) closes_on_own_line: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Line {
    /// How many blocks hold the line.
    pub(super) depth: usize,
    /// Whether a function or a class starts here, or has just ended.
    pub(super) borders_definition: bool,
    /// Whether the line above is a decorator, or the header of this line's block.
    pub(super) is_attached: bool,
    pub(super) is_header: bool,
}

impl Word<'_> {
    pub(super) fn opens(&self) -> bool {
        matches!(self.kind, LParen | LBracket | LBrace)
    }

    pub(super) fn closes(&self) -> bool {
        matches!(self.kind, RParen | RBracket | RBrace)
    }
}

pub(super) fn of(document: &Document) -> Vec<Word<'_>> {
    let mut walk = Walk {
        next_line: Some(Line::default()),
        ..Walk::default()
    };
    for (index, chunk) in document.chunks().iter().enumerate() {
        (walk.chunk_text, walk.chunk_start) = (chunk.text(), document.chunk_start(index));
        walk.node(chunk.root(), 0, false);
    }
    walk.words
}

#[derive(Default)]
struct Walk<'a> {
    words: Vec<Word<'a>>,
    chunk_text: &'a str,
    chunk_start: TextSize,
    /// Between logical lines, what is known of the next one.
    next_line: Option<Line>,
    /// Indices into `words`.
    line_start: usize,
    open_brackets: Vec<usize>,
}

impl<'a> Walk<'a> {
    fn node(&mut self, node: Node<'a>, depth: usize, in_annotated_param: bool) {
        let kind = node.kind();
        let depth = depth + usize::from(matches!(kind, Block | CaseStmt));
        let is_roomy = match kind {
            Param => node.child(Annotation).is_some(),
            DefaultValue => in_annotated_param,
            SliceExpr => node
                .children()
                .any(|bound| matches!(bound.kind(), BinaryExpr | ConditionalExpr | LambdaExpr)),
            _ => false,
        };
        self.mark_border(kind);
        for element in node.elements() {
            match element {
                Element::Node(child) => self.node(child, depth, is_roomy),
                Element::Token(token) if token.kind == Newline => self.end_line(),
                Element::Token(token) => self.word(token, kind, depth, is_roomy),
            }
        }
        self.mark_border(kind);
    }

    fn mark_border(&mut self, kind: SyntaxKind) {
        if let (FunctionDef | ClassDef, Some(line)) = (kind, &mut self.next_line) {
            line.borders_definition = true;
        }
    }

    fn end_line(&mut self) {
        let is_header = self.words.last().is_some_and(|word| word.kind == Colon);
        let mut is_attached = is_header;
        if let Some(first) = self.words.get_mut(self.line_start) {
            is_attached |= first.parent == Decorator;
            first.line = first.line.map(|line| Line { is_header, ..line });
        }
        self.next_line = Some(Line {
            is_attached,
            ..Line::default()
        });
        self.open_brackets.clear();
    }

    fn word(&mut self, token: Token<'a>, parent: SyntaxKind, depth: usize, is_roomy: bool) {
        let word = Word {
            kind: token.kind,
            text: token.text,
            range: token.range + self.chunk_start,
            parent,
            is_roomy,
            line: self.next_line.take().map(|line| Line { depth, ..line }),
            closes_on_own_line: false,
        };
        if word.line.is_some() {
            self.line_start = self.words.len();
        }
        if word.opens() {
            self.open_brackets.push(self.words.len());
        } else if word.closes()
            && let Some(opener) = self.open_brackets.pop()
        {
            let before = &self.chunk_text[TextRange::up_to(token.range.start())];
            self.words[opener].closes_on_own_line = before
                .trim_end_matches(super::layout::BLANKS)
                .ends_with(['\n', '\r']);
        }
        self.words.push(word);
    }
}
