//! Documentation: the comments above or beside a definition, and what Ladera adds.

use ladera_hir::{Db, Decl, Expr, Item, Mode, TextRange, TextSize};
use ladera_syntax::Node;
use ladera_syntax::SyntaxKind::{Block, Colon, ExprStmt, FunctionDef, Str};
use ladera_typeck::{Callee, Form, Plan, Ty, infer, signature};

use crate::builtins::{DUAL_FIELD_DOCS, intrinsic_docs};
use crate::insight::listed;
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
    let written = |comment| Docs {
        comment,
        notes: Vec::new(),
    };
    let (item, ident) = match (symbol, symbol.declaration(db)) {
        (_, Some(declaration)) => declaration,
        (Symbol::Function(Callee::Intrinsic(intrinsic)), _) => {
            return Docs::note(intrinsic_docs(intrinsic));
        }
        (Symbol::Builtin(builtin), _) => return Docs::note(builtin.docs),
        (Symbol::Field(_, number), _) => return Docs::note(DUAL_FIELD_DOCS[number]),
        (Symbol::Module(module), _) => {
            let first = module
                .items(db)
                .iter()
                .find_map(|item| item.syntax(db).node());
            return written(docstring(first));
        }
        _ => return Docs::default(),
    };
    let (syntax, nested) = (item.syntax(db), symbol.nested_def(db));
    if let (Symbol::Local(..) | Symbol::Field(..) | Symbol::Generic(..), None) = (symbol, nested) {
        // A comment on a line of several parameters is about none of them.
        return written(match syntax.chunk.new_line_at(ident.range.start()) {
            Some(_) => comments(db, item, ident.range.start(), ident.range.end()),
            None => Vec::new(),
        });
    }
    let (node, start) = match nested {
        Some((_, range)) => (
            definition_at(item.syntax(db).node(), range.start()),
            range.start(),
        ),
        None => (syntax.node(), syntax.range().start()),
    };
    let colon = node.and_then(|node| node.token(Colon));
    let header_end = colon.map_or(ident.range, |colon| colon.range).end();
    let mut comment = comments(db, item, start, header_end);
    comment.extend(docstring(
        node.and_then(|node| node.child(Block)?.children().next()),
    ));
    // The library's docstrings are Ladera's own sentences.
    if item.file(db).is_library(db) {
        let paragraphs = comment.split(String::is_empty).map(|lines| lines.join(" "));
        let notes = paragraphs.filter(|it| !it.is_empty()).collect();
        return Docs {
            comment: Vec::new(),
            notes,
        };
    } else if nested.is_some() {
        return written(comment);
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
    let notes = notes
        .or_else(|| derivation_note(db, item))
        .into_iter()
        .collect();
    Docs { comment, notes }
}

/// For a constant such as `slope = grad(f, wrt=x)`, whose signature does not say what it is by.
fn derivation_note(db: &dyn Db, item: Item) -> Option<String> {
    let Decl::Constant(_) = item.decl(db) else {
        return None;
    };
    let (body, types) = (item.body(db), infer(db, item));
    let value = *body[*body.top().first()?].exprs().last()?;
    let (Expr::Call { args, .. }, Plan::Derive(by)) = (&body[value], types.plan(value)?) else {
        return None;
    };
    let operand = *args.first()?;
    let (Some(Callee::Function(function)), Ty::Function(of), None) = (
        types.callee(operand),
        types.ty(operand),
        types.plan(operand),
    ) else {
        return None;
    };
    let form = match by.form {
        Form::Plain(_) => return None,
        Form::Gradient => "gradient",
        Form::ValueAndGradient => "value and gradient",
        Form::Jacobian => "Jacobian",
        Form::Hessian => "Hessian",
    };
    let inputs = by
        .wrt
        .iter()
        .filter_map(|&position| of.params.get(position));
    let inputs = listed(inputs.map(|param| format!("`{}`", param.name)));
    Some(format!(
        "The {form} of `{}` by {inputs}.",
        function.name(db)
    ))
}

/// The lines of a statement that is only a string.
fn docstring(statement: Option<Node>) -> Vec<String> {
    let statement = statement.filter(|it| it.kind() == ExprStmt);
    let literal = statement.and_then(|it| it.exprs().next()?.as_literal());
    let text = literal.filter(|it| it.kind == Str).map_or("", |it| it.text);
    let quoted = text.trim_start_matches(char::is_alphabetic);
    let lines = quoted.trim_matches(['"', '\'']).trim().lines();
    lines.map(|line| line.trim().into()).collect()
}

/// The `def` below `root` that starts at `start`.
pub(crate) fn definition_at(root: Option<Node>, start: TextSize) -> Option<Node> {
    let inward = std::iter::successors(root, |node| {
        node.children().find(|child| child.range().contains(start))
    });
    inward.filter(|node| node.kind() == FunctionDef).last()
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
