//! Documentation: the comments above or beside a definition, and what Ladera adds.

use ladera_hir::{Db, Item, Mode, TextRange, TextSize};
use ladera_syntax::SyntaxKind::{Block, Colon, Str};
use ladera_typeck::{Callee, signature};

use crate::builtins::{DUAL_FIELD_DOCS, intrinsic_docs};
use crate::symbol::Symbol;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Docs {
    /// The user's own words, which are never markup.
    pub comment: Vec<String>,
    /// Ladera's sentences, with code between backticks.
    pub notes: Vec<String>,
}

impl Docs {
    pub(crate) fn note(note: impl Into<String>) -> Self {
        Docs {
            comment: Vec::new(),
            notes: vec![note.into()],
        }
    }

    pub fn is_empty(&self) -> bool {
        self.comment.is_empty() && self.notes.is_empty()
    }

    pub fn plain_text(&self) -> String {
        self.with_notes(self.comment.join("\n"))
    }

    pub fn markdown(&self) -> String {
        let lines: Vec<String> = self.comment.iter().map(|line| escape(line)).collect();
        self.with_notes(lines.join("  \n"))
    }

    fn with_notes(&self, mut text: String) -> String {
        for note in &self.notes {
            text += if text.is_empty() { "" } else { "\n\n" };
            text += note;
        }
        text
    }
}

/// A line that Markdown shows as it is.
fn escape(line: &str) -> String {
    let (line, mut escaped) = (line.trim_start(), String::new());
    for (at, character) in line.char_indices() {
        let (before, rest) = line.split_at(at);
        let is_markup = match character {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '#' | '|' | '~' | '&' | '$' | '@' => {
                true
            }
            '-' | '+' | '=' => at == 0,
            '.' | ')' => before.bytes().all(|b| b.is_ascii_digit()) || before.ends_with("www"),
            ':' => rest.starts_with("://"),
            _ => false,
        };
        escaped.extend(is_markup.then_some('\\'));
        escaped.push(character);
    }
    escaped
}

pub(crate) fn docs(db: &dyn Db, symbol: Symbol) -> Docs {
    let (item, ident) = match (symbol, symbol.declaration(db)) {
        (_, Some(declaration)) => declaration,
        (Symbol::Function(Callee::Intrinsic(intrinsic)), _) => {
            return Docs::note(intrinsic_docs(intrinsic));
        }
        (Symbol::Builtin(builtin), _) => return Docs::note(builtin.docs),
        (Symbol::Field(_, number), _) => return Docs::note(DUAL_FIELD_DOCS[number]),
        _ => return Docs::default(),
    };
    if let Symbol::Local(..) | Symbol::Field(..) = symbol {
        // A comment on a line of several parameters is about none of them.
        let chunk = &item.syntax(db).chunk;
        let comment = match chunk.new_line_at(ident.range.start()) {
            Some(_) => comments(db, item, ident.range.start(), ident.range.end()),
            None => Vec::new(),
        };
        let notes = Vec::new();
        return Docs { comment, notes };
    }
    let node = item.syntax(db).node();
    let colon = node.and_then(|node| node.token(Colon));
    let header_end = colon.map_or(ident.range, |colon| colon.range).end();
    let mut comment = comments(db, item, item.syntax(db).range().start(), header_end);
    let first = node.and_then(|node| node.child(Block)?.children().next()?.exprs().next());
    if let Some(docstring) = first.and_then(|first| first.as_literal().filter(|t| t.kind == Str)) {
        let quoted = docstring.text.trim_start_matches(char::is_alphabetic);
        let lines = quoted.trim_matches(['"', '\'']).trim().lines();
        comment.extend(lines.map(|line| line.trim().into()));
    }
    let notes = signature(db, item).derivative.map(|derivative| {
        let mode = match derivative.mode {
            Mode::Forward => "Forward",
            Mode::Reverse => "Reverse",
        };
        format!(
            "{mode}-mode derivative of `{}`.",
            derivative.operand.name(db)
        )
    });
    let notes = notes.into_iter().collect();
    Docs { comment, notes }
}

/// The comment lines right above the line that starts at `start`, then the comment after `end`.
fn comments(db: &dyn Db, item: Item, start: TextSize, end: TextSize) -> Vec<String> {
    let (chunk, document) = (&item.syntax(db).chunk, item.file(db).document(db));
    let mut above = chunk.text()[TextRange::up_to(start)].trim_end_matches([' ', '\t']);
    // The comments above an item end the chunk before it.
    if above.is_empty()
        && let Some(last) = item.start(db).checked_sub(1.into())
        && let Some(previous) = document.chunk_at(last)
    {
        above = document.chunks()[previous].text();
    }
    let lines = above.split_inclusive('\n').rev();
    let lines = lines.flat_map(|line| line.trim_end_matches(['\n', '\r']).rsplit('\r'));
    let lines = lines.map(|line| line.trim_start_matches([' ', '\t', '\u{feff}']));
    let mut found: Vec<&str> = lines.take_while(|line| line.starts_with('#')).collect();
    found.reverse();
    found.extend(chunk.comment_after(end));
    let texts = found.into_iter().filter(|line| !line.starts_with("#!"));
    let texts = texts.filter_map(|line| match line.split_once("loma:") {
        Some((prose, rest)) if rest.replace([' ', '\t'], "").starts_with("ignore[") => {
            Some(prose.trim_matches(['#', ' '])).filter(|prose| !prose.is_empty())
        }
        _ => Some(line.trim_start_matches('#').trim()),
    });
    texts.map(String::from).collect()
}

#[test]
fn a_comment_is_never_markup() {
    let comment = ["![x](http://a.b) <b>*x*</b> `y`", "- 1. a_b", "2. Done."];
    let docs = Docs {
        comment: comment.map(String::from).into(),
        notes: vec!["Of `f`.".into()],
    };
    assert_eq!(
        docs.markdown(),
        "!\\[x\\](http\\://a.b) \\<b\\>\\*x\\*\\</b\\> \\`y\\`  \n\\- 1. a\\_b  \n2\\. Done.\n\nOf `f`."
    );
}
