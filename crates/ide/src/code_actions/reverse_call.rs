//! Writing out the call of a `rev_diff` function, with a variable for each adjoint.
//!
//! It starts from the bare name, from empty brackets, or from the arguments of the function itself.

use ladera_hir::{Direction, Edit, Mode, Name, TextRange};
use ladera_syntax::SyntaxKind::{Comma, Ident, LParen, Newline, RParen, Semicolon};
use ladera_typeck::{Callee, Size, Ty, holds_function, holds_unsized_array, infer, signature};
use rustc_hash::FxHashSet;

use super::{Written, fresh_name};
use crate::symbol::Symbol;
use crate::words::{Role, Words};

/// The variables that a call needs.
struct Variables<'a> {
    words: &'a Words<'a>,
    taken: FxHashSet<Name>,
    declarations: Vec<String>,
    /// An array without a length cannot be a local, so it has to come from the caller.
    parameters: Vec<String>,
}

pub(super) fn action(words: &Words, range: TextRange) -> Option<Written> {
    let db = words.db;
    let touched = words
        .name_at(range.start())
        .unwrap_or(words.count_before(range.start()));
    let first = words.statement_start(touched);
    let word = words.list.get(first)?;
    let Symbol::Function(Callee::Function(callee)) = words.symbol(first)? else {
        return None;
    };
    let derived = signature(db, callee);
    let derivative = derived.derivative.filter(|it| it.mode == Mode::Reverse)?;
    let primal = signature(db, derivative.operand);
    let end = (first..).find(|&at| matches!(words.kind(at), Newline | Semicolon))?;
    let given = arguments(words, first + 1, end)?;
    let inputs = (primal.params.iter()).filter(|param| param.direction == Direction::In);
    let is_each_given = given.len() == primal.params.len();
    let is_named = words.list[first..end]
        .iter()
        .any(|word| word.role == Role::Keyword);
    let is_plain = primal.generics.is_empty()
        && !crate::signature_help::parameter_meanings(db, derived).is_empty()
        && primal
            .params
            .iter()
            .all(|it| it.direction != Direction::InOut && !holds_function(db, &it.ty))
        && !primal
            .types()
            .any(|ty| ty.has_size(|size| size.fixed().is_none() && *size != Size::Unknown));
    let is_usable = is_plain && !is_named && (is_each_given || given.len() <= inputs.count());
    if !is_usable || given.len() == derived.params.len() || derived.is_simd || !derived.is_complete
    {
        return None;
    }

    let names = words.list.iter().filter(|word| word.kind == Ident);
    let mut variables = Variables {
        words,
        taken: names.map(|word| word.name()).collect(),
        declarations: Vec::new(),
        parameters: Vec::new(),
    };
    let text = |range: TextRange| words.item.text(db, range - words.start);
    let edit = |range, text| Edit { range, text };
    // The given arguments stay where they are, and so do the comments among them.
    let (mut in_call, mut pending) = (Vec::new(), Vec::new());
    let mut rest = given.iter().copied();
    for param in &primal.params {
        let is_input = param.direction == Direction::In;
        let value = (is_input || is_each_given).then(|| rest.next()).flatten();
        let is_name = |text: &&str| ladera_syntax::SyntaxKind::of_word(text) == Some(Ident);
        let name = value.map(text).filter(is_name).unwrap_or(&param.name);
        if is_input && value.is_none() {
            pending.push(variables.get(name, &param.ty, Direction::In, first));
        }
        let adjoint = match is_input {
            true => variables.get(&format!("d_{name}"), &param.ty, Direction::Out, first),
            false => variables.seed(&format!("d_{name}"), &param.ty, first),
        };
        match value {
            None => pending.push(adjoint),
            Some(value) if is_input => {
                let seeds: String = pending.drain(..).map(|seed| seed + ", ").collect();
                in_call.extend(
                    (!seeds.is_empty()).then(|| edit(TextRange::empty(value.start()), seeds)),
                );
                in_call.push(edit(TextRange::empty(value.end()), format!(", {adjoint}")));
            }
            Some(value) if text(value).contains('#') => return None,
            Some(value) => in_call.push(edit(value, adjoint)),
        }
    }
    if primal.result != Ty::Void {
        pending.push(variables.seed("d_result", &primal.result, first));
    }

    let (kept, lead) = match given.last() {
        Some(last) => (*last, if pending.is_empty() { "" } else { ", " }),
        None if end == first + 1 => (word.range, "("),
        None => (words.list[first + 1].range, ""),
    };
    let tail = TextRange::new(kept.end(), words.list[end - 1].range.end());
    let added = format!("{lead}{}", pending.join(", "));
    in_call.push(match text(tail).contains(['\n', '\r']) {
        true => edit(TextRange::empty(kept.end()), added),
        false => edit(tail, added + ")"),
    });
    let mut edits = variables.edits(word.range)?;
    edits.extend(in_call);
    let title = match variables.parameters.is_empty() {
        true => format!("Call `{}` with its adjoint variables", word.text),
        false => format!(
            "Call `{}` with its adjoints, taking the arrays as new parameters",
            word.text
        ),
    };
    Some((Some(word.range), title, edits))
}

/// The range of each argument, if the words from `opener` to `end` are at most one list of them.
fn arguments(words: &Words, opener: usize, end: usize) -> Option<Vec<TextRange>> {
    if opener == end {
        return Some(Vec::new());
    }
    let is_closed = words.kind(end - 1) == RParen && words.list[end - 1].opener == Some(opener);
    let inside = &words.list[opener + 1..end - usize::from(is_closed)];
    if words.kind(opener) != LParen || inside.iter().any(|word| word.opener.is_none()) {
        return None;
    }
    let arguments = inside.split(|word| word.kind == Comma && word.opener == Some(opener));
    let ranges = arguments.filter_map(|it| Some(it.first()?.range.cover(it.last()?.range)));
    Some(ranges.collect())
}

impl Variables<'_> {
    /// The variable of that name and type, if one is declared above the word at `call`; or a new one.
    /// The call adds to an `Out` variable, and only an `Out` parameter is known to be meant for that.
    fn get(&mut self, wanted: &str, ty: &Ty, direction: Direction, call: usize) -> String {
        let Words {
            db, item, start, ..
        } = *self.words;
        let is_usable = item.body(db).locals().any(|(id, local)| {
            let is_above = local.ident.range.end() + start <= self.words.list[call].range.start();
            let param = signature(db, item).params.get(id.index());
            let is_free =
                direction == Direction::In || param.is_some_and(|it| it.direction == direction);
            local.ident.name == wanted && is_above && is_free && infer(db, item).local_ty(id) == ty
        });
        if is_usable {
            return wanted.into();
        }
        let name = fresh_name(wanted, |name| self.taken.contains(name));
        self.taken.insert(name.as_str().into());
        let head = format!("{name}{}", crate::label::colon(self.words.dialect));
        let is_bare = self.words.is_full() && direction == Direction::In;
        match (
            holds_unsized_array(db, ty),
            ty.display_in(db, self.words.dialect),
        ) {
            (true, ty) if is_bare => self.parameters.push(format!("{head} {ty}")),
            (true, ty) => self.parameters.push(format!("{head} {direction:?}[{ty}]")),
            (false, ty) => self.declarations.push(format!("{head} {ty}")),
        }
        name
    }

    /// The adjoint of an output.
    fn seed(&mut self, wanted: &str, ty: &Ty, call: usize) -> String {
        match ty {
            Ty::Float | Ty::Double => "1.0".into(),
            Ty::Int => "0".into(),
            _ => self.get(wanted, ty, Direction::In, call),
        }
    }

    fn edits(&self, call: TextRange) -> Option<Vec<Edit>> {
        let Words {
            db, item, start, ..
        } = *self.words;
        let mut edits = Vec::new();
        if !self.parameters.is_empty() {
            let closes_header = |word: &&crate::words::Word| {
                word.kind == RParen
                    && word
                        .opener
                        .is_some_and(|at| self.words.is_parameter_list(at))
            };
            let closer = self
                .words
                .list
                .iter()
                .position(|word| closes_header(&word))?;
            let last = self.words.before(closer)?;
            let separator = match last.kind {
                LParen => "",
                Comma => " ",
                _ => ", ",
            };
            edits.push(Edit {
                range: TextRange::empty(last.range.end()),
                text: format!("{separator}{}", self.parameters.join(", ")),
            });
        }
        if !self.declarations.is_empty() {
            let Edit { range, text } =
                item.insert_above(db, call.start() - start, &self.declarations)?;
            edits.push(Edit {
                range: range + start,
                text,
            });
        }
        Some(edits)
    }
}
