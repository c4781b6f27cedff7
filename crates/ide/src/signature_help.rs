//! Signature help. For a derivative, it says what each parameter means.

use std::ops::Range;

use ladera_hir::{Db, Direction, File, Mode, TextSize};
use ladera_typeck::{Callee, Signature, Ty, signature};

use crate::builtins::intrinsic_form;
use crate::docs::{Docs, docs};
use crate::label::Label;
use crate::symbol::Symbol;
use crate::words::{Role, Words};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignatureHelp {
    pub label: String,
    pub docs: Docs,
    /// Each one's bytes in `label`.
    pub parameters: Vec<(Range<usize>, Docs)>,
    /// The argument that the cursor is in, which may be one too many.
    pub active: usize,
}

/// The signature of the innermost call around `offset`, which need not be closed.
pub fn signature_help(db: &dyn Db, file: File, offset: TextSize) -> Option<SignatureHelp> {
    let words = Words::at(db, file, offset)?;
    let next = words.count_before(offset);
    let mut openers = std::iter::successors(words.enclosing(next), |&at| words.list[at].opener);
    openers.find_map(|opener| help(&words, opener, next))
}

/// For the bracket at `opener`, with the cursor before the word at `next`.
fn help(words: &Words, opener: usize, next: usize) -> Option<SignatureHelp> {
    let (db, called) = (words.db, words.called(opener));
    let name = called.as_ref().map_or(opener.checked_sub(1), |it| it.name);
    let symbol = name.and_then(|name| words.symbol(name));
    let form = match symbol {
        Some(Symbol::Function(Callee::Intrinsic(intrinsic))) => intrinsic_form(intrinsic),
        Some(Symbol::Builtin(builtin)) if builtin.role == Role::Field => Some(builtin.form),
        _ => None,
    };
    let (label, mut notes) = match form.filter(|_| words.list[opener].text == "(") {
        Some(form) => (Label::of_form(form)?, Vec::new()),
        None => {
            let (signature, name) = (called?.signature, name.map_or("", |it| words.list[it].text));
            // The declaration stays the same while arguments are typed, and their types change.
            let declared = match symbol {
                Some(Symbol::Function(callee)) => Some(callee),
                Some(Symbol::Class(class)) => Some(Callee::Class(class)),
                _ => None,
            };
            let declared = declared.map(|callee| callee.signature(db, words.dialect));
            let is_same = |it: &&std::sync::Arc<Signature>| {
                it.is_complete && it.params.len() == signature.params.len()
            };
            let signature = declared.filter(is_same).unwrap_or(&signature);
            (
                Label::new(db, name, signature, words.dialect),
                parameter_docs(db, signature),
            )
        }
    };
    notes.resize(label.parameters.len(), Docs::default());
    Some(SignatureHelp {
        active: active(words, opener, next, &label),
        parameters: label.parameters.into_iter().zip(notes).collect(),
        label: label.text,
        docs: symbol.map(|symbol| docs(db, symbol)).unwrap_or_default(),
    })
}

fn parameter_docs(db: &dyn Db, signature: &Signature) -> Vec<Docs> {
    let meanings = parameter_meanings(db, signature);
    if meanings.len() == signature.params.len() {
        return meanings.into_iter().map(Docs::note).collect();
    }
    let written = signature.params.iter().map(|it| Symbol::of_param(db, it));
    written
        .map(|it| it.map(|it| docs(db, it)).unwrap_or_default())
        .collect()
}

fn active(words: &Words, opener: usize, next: usize, label: &Label) -> usize {
    let texts = || {
        label
            .parameters
            .iter()
            .map(|range| &label.text[range.clone()])
    };
    let names = || texts().map(|text| text.split([' ', ':', '=']).next().unwrap_or(text));
    if let Some(keyword) = words.keyword_of(opener, next) {
        return names()
            .position(|name| name == keyword.name())
            .unwrap_or(label.parameters.len());
    }
    let earlier = words
        .arguments(opener)
        .take_while(|&at| at < next)
        .map(|at| &words.list[at]);
    let named: Vec<_> = earlier
        .filter(|it| it.role == Role::Keyword)
        .map(|it| it.name())
        .collect();
    let position = words.commas(opener, next).saturating_sub(named.len());
    let is_open = |&(at, name): &(usize, &str)| {
        name.starts_with('*') || at >= position && !named.iter().any(|it| it == name)
    };
    // One argument of `range` is its end.
    let is_count =
        label.text.starts_with("range(start") && words.commas(opener, words.closer(opener)) == 0;
    let found = names()
        .enumerate()
        .find(is_open)
        .map(|(at, _)| at + usize::from(is_count));
    found.unwrap_or(position.max(label.parameters.len()))
}

/// A sentence for each parameter of a derivative; none for any other function.
pub(crate) fn parameter_meanings(db: &dyn Db, derived: &Signature) -> Vec<String> {
    let Some(derivative) = derived.derivative else {
        return Vec::new();
    };
    let (primal, function) = (
        signature(db, derivative.operand),
        derivative.operand.name(db),
    );
    // With `wrt`, some parameters have no derivative.
    let adjoints = primal
        .params
        .iter()
        .filter(|it| it.direction != Direction::Out)
        .count();
    let is_whole = match derivative.mode {
        Mode::Forward => (primal.params.iter().map(|it| it.ty.diff(1)))
            .eq(derived.params.iter().map(|it| it.ty.clone())),
        Mode::Reverse => {
            derived.params.len()
                == primal.params.len() + adjoints + usize::from(primal.result != Ty::Void)
        }
    };
    let mut meanings = Vec::new();
    if !is_whole {
        return meanings;
    }
    for param in &primal.params {
        let (name, is_int) = (&param.name, param.ty.diff(1) == param.ty);
        let value = format!("The value of `{name}`, as `{function}` takes it.");
        match (derivative.mode, param.direction, is_int) {
            (Mode::Forward, _, true) => meanings.push(value + " Ints have no tangent."),
            (Mode::Forward, Direction::In, _) => meanings.push(format!(
                "`{name}` in `.val`, and its tangent in `.dval`: the direction to differentiate along."
            )),
            (Mode::Forward, Direction::Out | Direction::InOut, _) => meanings.push(format!(
                "Receives `{name}` in `.val`, and its derivative in `.dval`."
            )),
            (Mode::Reverse, Direction::In, true) => meanings.extend([
                value,
                format!("A slot for the adjoint of `{name}`. Ints have none, so it is left alone."),
            ]),
            (Mode::Reverse, Direction::In, _) => meanings.extend([
                value,
                format!("The adjoint of `{name}`: the gradient by `{name}` is added to it, so start it at zero."),
            ]),
            (Mode::Reverse, Direction::InOut, _) => meanings.extend([
                format!("The value that `{name}` has before `{function}` changes it."),
                format!("The adjoint of `{name}` after the call, which is replaced by its adjoint before."),
            ]),
            (Mode::Reverse, Direction::Out, _) => meanings.push(format!(
                "The adjoint of the output `{name}`, not its value: its weight in the gradient. Pass 1 for the gradient of `{name}` itself."
            )),
        }
    }
    if derivative.mode == Mode::Reverse && primal.result != Ty::Void {
        meanings.push(format!(
            "The adjoint of the result: its weight in the gradient. Pass 1 for the gradient of `{function}` itself."
        ));
    }
    meanings
}

#[test]
fn the_active_parameter_is_explained() {
    crate::fixture::check_each(
        &[
            "def f():\n    d_stiffness(a, $0",
            "def f():\n    d_stiffness(a, b[0], (pow(1, 2) + 1), d, (1 + $0))",
            "def f():\n    d_energy(a, b,\n        c, d, $0)",
            "def f():\n    y = = stiffness(sin(1), pow($0",
            "def g(\n    x : In[float],  # In metres.\n):\n    g($0)",
            "def f():\n    sin(1)$0",
            "def stiffness(s$0",
        ],
        |f| match signature_help(&f.db, f.file, f.cursor) {
            Some(help) => {
                let (range, docs) = help.parameters[help.active].clone();
                format!("{}\n{}", &help.label[range], docs.plain_text())
            }
            None => "nothing".into(),
        },
        expect_test::expect![[r#"
            def f():⏎    d_stiffness(a, $0
                _ds : Out[Spring]
                The adjoint of `s`: the gradient by `s` is added to it, so start it at zero.
            def f():⏎    d_stiffness(a, b[0], (pow(1, 2) + 1), d, (1 + $0))
                _dreturn : In[float]
                The adjoint of the result: its weight in the gradient. Pass 1 for the gradient of `stiffness` itself.
            def f():⏎    d_energy(a, b,⏎        c, d, $0)
                total : In[float]
                The adjoint of the output `total`, not its value: its weight in the gradient. Pass 1 for the gradient of `total` itself.
            def f():⏎    y = = stiffness(sin(1), pow($0
                base : In[float]
            def g(⏎    x : In[float],  # In metres.⏎):⏎    g($0)
                x : In[float]
                In metres.
            def f():⏎    sin(1)$0
                nothing
            def stiffness(s$0
                nothing
        "#]],
    );
}
