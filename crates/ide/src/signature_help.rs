//! Signature help. For a derivative, it says what each parameter means.

use std::ops::Range;

use ladera_hir::{Db, Direction, File, Mode, TextSize};
use ladera_typeck::{Callee, Signature, Ty, signature};

use crate::docs::{Docs, docs};
use crate::symbol::Symbol;
use crate::words::Words;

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
    let (opener, callee) = openers.find_map(|opener| Some((opener, words.callee(opener)?)))?;
    let (signature, name) = (callee.signature(db, words.dialect), callee.name(db));
    let mut meanings = parameter_meanings(db, signature).into_iter();
    let mut locals = match callee {
        Callee::Function(item) => Some(item.body(db).locals().map(move |(id, _)| (item, id))),
        Callee::Intrinsic(_) | Callee::Class(_) => None,
    };
    let mut start = name.len() + "(".len();
    let parameters = signature.params.iter().map(|param| {
        let range = start..start + param.display(db, words.dialect).len();
        start = range.end + ", ".len();
        let local = locals.as_mut().and_then(Iterator::next);
        let written = local.map(|(item, id)| docs(db, Symbol::Local(item, id)));
        (
            range,
            meanings
                .next()
                .map(Docs::note)
                .or(written)
                .unwrap_or_default(),
        )
    });
    Some(SignatureHelp {
        parameters: parameters.collect(),
        label: signature.display(db, name, words.dialect),
        docs: docs(db, Symbol::Function(callee)),
        active: words.commas(opener, next),
    })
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
    let mut meanings = Vec::new();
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
            (Mode::Reverse, Direction::Out | Direction::InOut, _) => meanings.push(format!(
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
