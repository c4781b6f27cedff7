//! What may stand at the cursor, judged from the words before it.

use ladera_hir::{Decl, TextRange, TextSize};
use ladera_syntax::SyntaxKind::*;
use ladera_typeck::{Ty, signature};

use crate::words::Words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    TopLevel,
    Decorator,
    /// After `name =` at the top level.
    Transform,
    /// Inside `rev_diff(...)`.
    TransformOperand,
    /// After a parameter's colon.
    Direction,
    Type,
    Field,
    Statement,
    Operand,
    Operator,
    MaxIter,
    /// After a type parameter's colon.
    Bound,
    /// After `wrt=`.
    Wrt,
    /// After the variable of a `for`.
    LoopIn,
    /// At the start of a line in a class.
    ClassBody,
    /// After `import` or `from`.
    Module,
    /// After `from module`.
    ImportKeyword,
    /// After `from module import`.
    Member,
}

pub(super) struct Context {
    pub(super) place: Place,
    /// The index that a word at the cursor has, or would have.
    pub(super) index: usize,
    /// The word around the cursor; empty if there is none.
    pub(super) word: TextRange,
    /// `Error` where any type may do.
    pub(super) expected: Ty,
    pub(super) is_in_type: bool,
}

impl Context {
    /// `None` in a comment, a string or a number, and where the user makes up a name.
    pub(super) fn at(words: &Words, offset: TextSize) -> Option<Context> {
        let chunk = &words.item.syntax(words.db).chunk;
        let is_around = |comment: &TextRange| {
            comment.start() + words.start < offset && offset <= comment.end() + words.start
        };
        if chunk.comments().iter().any(is_around) {
            return None;
        }
        let (mut index, mut word) = (words.count_before(offset), TextRange::empty(offset));
        if let Some(touched) = words.before(index).filter(|it| it.range.end() >= offset) {
            match touched.kind {
                kind if kind == Ident || kind.is_keyword() => {
                    (index, word) = (index - 1, touched.range)
                }
                Int | Float | Imaginary | BadNumber | Str | BadStr => return None,
                _ => {}
            }
        }
        let line = &chunk.text()[TextRange::up_to(word.start() - words.start)];
        let is_in_first_column = line.is_empty() || line.ends_with(['\n', '\r', '\u{feff}']);
        let place = place(words, index, is_in_first_column)?;
        let expected = match place {
            Place::Field => expected(words, chain_start(words, index)),
            Place::Operand => expected(words, index),
            _ => Ty::Error,
        };
        Some(Context {
            place,
            index,
            word,
            expected,
            is_in_type: matches!(place, Place::Type | Place::Direction)
                || place == Place::Field && words.is_type_position(index),
        })
    }
}

fn place(words: &Words, index: usize, is_in_first_column: bool) -> Option<Place> {
    let (previous, opener) = (words.kind_before(index), words.enclosing(index));
    let first = words.kind(words.statement_start(index));
    let decl = words.item.decl(words.db);
    let in_parameters = opener.is_some_and(|opener| words.is_parameter_list(opener));
    Some(match (previous, decl) {
        (Newline, _) if is_in_first_column => Place::TopLevel,
        _ if matches!(first, ImportKw | FromKw) && !words.starts_statement(index) => {
            return in_import(words, index).filter(|_| words.is_full());
        }
        (Dot, _) => Place::Field,
        (At, _) if words.starts_statement(index - 1) => Place::Decorator,
        (Colon, _) if in_parameters => Place::Direction,
        (Colon, _) if opener.is_some_and(|opener| words.is_generic_list(opener)) => Place::Bound,
        _ if words.is_type_position(index) => Place::Type,
        _ if words.is_transform_operand(index) => Place::TransformOperand,
        _ if words.is_full() => return in_full_dialect(words, index),
        _ if matches!(first, DefKw | ClassKw) && !words.starts_statement(index) => return None,
        (_, Decl::Class(_)) => return None,
        (Eq, Decl::Derivative(_) | Decl::Other(_)) if index == 2 => Place::Transform,
        (Newline | Semicolon, _) => Place::Statement,
        (Comma, _) if words.kind_before(opener?) == WhileKw => Place::MaxIter,
        (Comma, _) if words.kind(opener?) == LBracket => return None,
        (Ident | Int | Float | RParen | RBracket, _) => Place::Operator,
        // The colon that ends a header is typed on the way to the next line.
        (Colon | Walrus | ElseKw, _) => return None,
        _ => Place::Operand,
    })
}

fn in_import(words: &Words, index: usize) -> Option<Place> {
    let first = words.statement_start(index);
    let is_from = words.kind(first) == FromKw;
    let is_listing = is_from && (first..index).any(|at| words.kind(at) == ImportKw);
    match words.kind_before(index) {
        ImportKw | Comma | LParen if is_listing => Some(Place::Member),
        ImportKw | FromKw | Comma | Dot if !is_listing => Some(Place::Module),
        Ident if is_from && !is_listing => Some(Place::ImportKeyword),
        _ => None,
    }
}

fn in_full_dialect(words: &Words, index: usize) -> Option<Place> {
    let (previous, opener) = (words.kind_before(index), words.enclosing(index));
    let first = words.statement_start(index);
    let is_class = matches!(words.item.decl(words.db), Decl::Class(_));
    // The word that the names and commas before the cursor follow.
    let binder =
        (first..index).rfind(|&at| !matches!(words.kind(at), Ident | Comma | LParen | RParen));
    let is_listed =
        opener.is_some_and(|at| words.is_parameter_list(at) || words.is_generic_list(at));
    let is_alias_name = index == 1 && words.list[0].text == "type";
    let is_lambda_colon = || {
        (first..index - 1)
            .rfind(|&at| matches!(words.kind(at), LambdaKw | Colon))
            .is_some_and(|at| words.kind(at) == LambdaKw)
    };
    Some(match (previous, binder.map(|at| words.kind(at))) {
        _ if words.wrt_before(index).is_some() => Place::Wrt,
        (Newline, _) if is_class => Place::ClassBody,
        (Newline | Semicolon, _) => Place::Statement,
        (Ident | RParen, Some(ForKw)) => Place::LoopIn,
        (_, Some(ForKw | LambdaKw | DefKw | ClassKw)) | (Walrus, _) => return None,
        _ if is_alias_name || is_listed && previous != Eq => return None,
        (RParen | RBracket, _)
            if opener.is_none() && matches!(words.kind(first), DefKw | ClassKw) =>
        {
            return None;
        }
        (Comma, _) if opener.is_some_and(|at| words.kind_before(at) == WhileKw) => Place::MaxIter,
        (Ident | Int | Float | Str | TrueKw | FalseKw | RParen | RBracket, _) => Place::Operator,
        // The colon that ends a header is typed on the way to the next line.
        (Colon, _) if opener.is_none() && !is_lambda_colon() => return None,
        (ElseKw, _) if first + 1 == index => return None,
        _ => Place::Operand,
    })
}

/// The first word of `a.b[i].c`, given the index of `c`.
fn chain_start(words: &Words, mut index: usize) -> usize {
    while let Some(previous) = words.before(index) {
        let continues = matches!(words.kind(index), Dot | LBracket | LParen);
        index = match (previous.kind, previous.opener) {
            (Dot, _) => index - 1,
            (Ident, _) if continues => index - 1,
            (RParen | RBracket, Some(opener)) if continues => opener,
            _ => break,
        };
    }
    index
}

/// The type that an operand which starts at `index` should have.
fn expected(words: &Words, index: usize) -> Ty {
    let db = words.db;
    match words.kind_before(index) {
        ReturnKw => signature(db, words.item).result.clone(),
        LBracket => Ty::Int,
        Eq if let Some(opener) = words.enclosing(index) => words
            .parameter(opener, index)
            .map_or(Ty::Error, |param| param.ty),
        Eq | AugmentedEq => {
            let first = words.statement_start(index);
            let is_declaration = words.kind(first + 1) == Colon;
            let target_end = if is_declaration { first + 1 } else { index - 1 };
            words.type_before(target_end).clone()
        }
        LParen | Comma => {
            let opener = words.enclosing(index);
            let is_index = opener.is_some_and(|opener| words.kind(opener) == LBracket);
            let param = opener.and_then(|opener| words.parameter(opener, index));
            param.map_or(if is_index { Ty::Int } else { Ty::Float }, |param| param.ty)
        }
        Newline | Semicolon | InKw => Ty::Error,
        _ if *words.type_before(index - 1) == Ty::Int => Ty::Int,
        _ => Ty::Float,
    }
}
