//! The last rewrites, which need no types: brackets, `elif` and layout.

use ladera_hir::{Dialect, Edit, TextRange, TextSize};
use ladera_syntax::SyntaxKind::{ArgList, Block, ElseKw, IfStmt, ParenExpr};
use ladera_syntax::{Chunk, Document, Element, Node};

use super::refused_by_the_full_dialect;
use crate::{apply_edits, format};

/// `calls` are the functions that the conversion has put in place of operators.
pub(super) fn tidied(text: &str, calls: &[&str]) -> Result<String, String> {
    let text = formatted(&rewritten(text, |chunk, edits| {
        needless_brackets(chunk.root(), calls, edits)
    }))?;
    formatted(&rewritten(&text, |chunk, edits| {
        joined_elifs(chunk, chunk.root(), None, edits)
    }))
}

fn formatted(text: &str) -> Result<String, String> {
    let edits = format(&Document::parse(text), Dialect::Full);
    let edits = edits.map_err(|error| refused_by_the_full_dialect(error.message))?;
    Ok(apply_edits(text, &edits))
}

/// `text` with the edits that `visit` adds for each chunk, in order.
fn rewritten(text: &str, visit: impl Fn(&Chunk, &mut Vec<Edit>)) -> String {
    let (document, mut edits) = (Document::parse(text), Vec::new());
    for (index, chunk) in document.chunks().iter().enumerate() {
        let first = edits.len();
        visit(chunk, &mut edits);
        (edits[first..].iter_mut()).for_each(|edit| edit.range += document.chunk_start(index));
    }
    apply_edits(text, &edits)
}

/// Drops the parentheses that hold nothing but a call of one of `names`.
fn needless_brackets(node: Node, names: &[&str], edits: &mut Vec<Edit>) {
    let is_needless = node.kind() == ParenExpr
        && node
            .as_application(ArgList)
            .is_some_and(|(name, arguments)| {
                let call = name.range.cover(arguments.range());
                names.contains(&name.text) && call.len() + TextSize::of("()") == node.range().len()
            });
    for element in node.elements() {
        match element {
            Element::Node(inner) => needless_brackets(inner, names, edits),
            Element::Token(bracket) if is_needless => edits.push(Edit {
                range: bracket.range,
                text: " ".into(),
            }),
            Element::Token(_) => {}
        }
    }
}

/// Joins each `else` with the `if` that is all its block. A block may be indented by any amount, so
/// only the clauses move. The text is formatted.
fn joined_elifs(chunk: &Chunk, node: Node, indent: Option<&str>, edits: &mut Vec<Edit>) {
    let indent_of = |node: Node| {
        let before = &chunk.text()[..node.range().start().into()];
        TextRange::new(
            TextSize::of(before.trim_end_matches(' ')),
            TextSize::of(before),
        )
    };
    if node.kind() != IfStmt {
        return node
            .children()
            .for_each(|inner| joined_elifs(chunk, inner, None, edits));
    }
    let indent = indent.unwrap_or_else(|| &chunk.text()[indent_of(node)]);
    for (position, clause) in node.children().enumerate() {
        if position > 0 {
            edits.push(Edit {
                range: indent_of(clause),
                text: indent.into(),
            });
        }
        match only_if(chunk, clause) {
            Some((range, inner)) => {
                edits.push(Edit {
                    range,
                    text: "el".into(),
                });
                joined_elifs(chunk, inner, Some(indent), edits);
            }
            None => joined_elifs(chunk, clause, None, edits),
        }
    }
}

/// The `if` that is all of an `else`, and the text from one keyword to the other.
fn only_if<'a>(chunk: &Chunk, clause: Node<'a>) -> Option<(TextRange, Node<'a>)> {
    let (keyword, mut block) = (clause.token(ElseKw)?, clause.child(Block)?.children());
    let inner = block
        .next()
        .filter(|it| it.kind() == IfStmt && block.next().is_none())?;
    let gap = TextRange::new(keyword.range.start(), inner.range().start());
    (!chunk.text()[gap].contains('#')).then_some((gap, inner))
}
