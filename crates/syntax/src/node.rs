//! Borrowed views of the tree. Unlike rowan's own cursors, they allocate nothing.

use std::fmt;

use rowan::{GreenNodeData, GreenTokenData, NodeOrToken};

use crate::{SyntaxKind, TextRange, TextSize};

type Green<'a> = NodeOrToken<&'a GreenNodeData, &'a GreenTokenData>;

/// A node, with its place in its chunk. Its range starts and ends at tokens that are not trivia.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    green: &'a GreenNodeData,
    start: TextSize,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: SyntaxKind,
    pub text: &'a str,
    pub range: TextRange,
}

#[derive(Clone, Copy)]
pub enum Element<'a> {
    Node(Node<'a>),
    Token(Token<'a>),
}

impl<'a> Node<'a> {
    pub(crate) fn root(green: &'a GreenNodeData) -> Self {
        Node {
            green,
            start: 0.into(),
        }
    }

    pub fn kind(self) -> SyntaxKind {
        self.green.kind().into()
    }

    pub fn range(self) -> TextRange {
        TextRange::at(self.start, self.green.text_len())
    }

    /// The direct children, without trivia.
    pub fn elements(self) -> impl Iterator<Item = Element<'a>> + use<'a> {
        let mut end = self.start;
        self.green.children().filter_map(move |child| {
            let range = TextRange::at(end, child.text_len());
            end = range.end();
            match child {
                NodeOrToken::Node(green) => Some(Element::Node(Node {
                    green,
                    start: range.start(),
                })),
                NodeOrToken::Token(green) => {
                    let kind = SyntaxKind::from(green.kind());
                    (!kind.is_trivia()).then(|| {
                        Element::Token(Token {
                            kind,
                            text: green.text(),
                            range,
                        })
                    })
                }
            }
        })
    }

    pub fn children(self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.elements().filter_map(|element| match element {
            Element::Node(node) => Some(node),
            Element::Token(_) => None,
        })
    }

    pub fn tokens(self) -> impl Iterator<Item = Token<'a>> + use<'a> {
        self.elements().filter_map(|element| match element {
            Element::Node(_) => None,
            Element::Token(token) => Some(token),
        })
    }

    /// The children that are expressions.
    pub fn exprs(self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.children().filter(|child| child.kind().is_expr())
    }

    pub fn child(self, kind: SyntaxKind) -> Option<Node<'a>> {
        let (green, start) = self.find(kind)?;
        let green = green.into_node()?;
        Some(Node { green, start })
    }

    pub fn token(self, kind: SyntaxKind) -> Option<Token<'a>> {
        let (green, start) = self.find(kind).filter(|_| !kind.is_trivia())?;
        let text = green.into_token()?.text();
        let range = TextRange::at(start, TextSize::of(text));
        Some(Token { kind, text, range })
    }

    /// The first direct child of this kind, and its start. Most searches fail, and need no offsets.
    fn find(self, kind: SyntaxKind) -> Option<(Green<'a>, TextSize)> {
        let (mut children, kind) = (self.green.children(), kind.into());
        let index = children.clone().position(|child| child.kind() == kind)?;
        let before: TextSize = children.by_ref().take(index).map(|it| it.text_len()).sum();
        Some((children.next()?, self.start + before))
    }

    /// This expression without the parentheses around it.
    pub fn unparenthesized(mut self) -> Node<'a> {
        while self.kind() == SyntaxKind::ParenExpr
            && let Some(inner) = self.exprs().next()
        {
            self = inner;
        }
        self
    }

    /// The identifier, if this expression is just a name.
    pub fn as_name(self) -> Option<Token<'a>> {
        let node = self.unparenthesized();
        (node.kind() == SyntaxKind::NameExpr).then(|| node.tokens().next())?
    }

    /// The first token, if this expression is a literal.
    pub fn as_literal(self) -> Option<Token<'a>> {
        let node = self.unparenthesized();
        (node.kind() == SyntaxKind::Literal).then(|| node.tokens().next())?
    }

    /// The name and the brackets of `name(...)` or `name[...]`, for `ArgList` or `Subscript`.
    pub fn as_application(self, brackets: SyntaxKind) -> Option<(Token<'a>, Node<'a>)> {
        let node = self.unparenthesized();
        let mut parts = node.children();
        let (head, arguments) = (parts.next()?, parts.next()?);
        let matches = node.kind() == SyntaxKind::PostfixExpr && arguments.kind() == brackets;
        (matches && parts.next().is_none()).then_some((head.as_name()?, arguments))
    }

    /// Visits each token below this node, in order, without trivia.
    pub fn walk_tokens(self, visit: &mut impl FnMut(Token<'a>)) {
        for element in self.elements() {
            match element {
                Element::Node(node) => node.walk_tokens(visit),
                Element::Token(token) => visit(token),
            }
        }
    }
}

/// The node's exact text.
impl fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.green.fmt(f)
    }
}

/// The tree as an S-expression, without trivia.
impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let (SyntaxKind::NameExpr | SyntaxKind::Literal, false) =
            (self.kind(), self.range().is_empty())
        {
            return write!(f, "{self}");
        }
        write!(f, "{:?}{{", self.kind())?;
        let mut separator = "";
        for element in self.elements() {
            match element {
                Element::Token(token) if token.kind == SyntaxKind::Newline => continue,
                Element::Token(token) => write!(f, "{separator}{}", token.text)?,
                Element::Node(node) => write!(f, "{separator}{node:?}")?,
            }
            separator = " ";
        }
        f.write_str("}")
    }
}
