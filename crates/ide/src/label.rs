//! Signatures and types as the editor shows them.

use std::ops::Range;

use ladera_hir::{Db, Dialect, Item, TextRange};
use ladera_typeck::{Param, Signature, Size, Ty, signature};

use crate::symbol::Symbol;

/// A signature on one line.
pub(crate) struct Label {
    pub(crate) text: String,
    /// Each one's bytes in `text`.
    pub(crate) parameters: Vec<Range<usize>>,
}

impl Label {
    pub(crate) fn new(db: &dyn Db, name: &str, signature: &Signature, dialect: Dialect) -> Label {
        let bare = Signature {
            params: Vec::new(),
            result: Ty::Void,
            ..signature.clone()
        };
        let mut text = bare.display(db, name, dialect);
        text.pop();
        let mut parameters = Vec::new();
        for param in &signature.params {
            text += if parameters.is_empty() { "" } else { ", " };
            let start = text.len();
            text += &parameter(db, param, dialect);
            parameters.push(start..text.len());
        }
        text += ")";
        if signature.result != Ty::Void {
            text += &format!(" -> {}", signature.result.display_in(db, dialect));
        }
        Label { text, parameters }
    }

    /// From the text of a call whose parameters have no commas in them.
    pub(crate) fn of_form(form: &str) -> Option<Label> {
        let (mut start, end) = (form.find('(')? + 1, form.find(')')?);
        let parameters = form[start..end].split_terminator(", ").map(|param| {
            let range = start..start + param.len();
            start = range.end + ", ".len();
            range
        });
        Some(Label {
            parameters: parameters.collect(),
            text: form.into(),
        })
    }
}

/// A parameter with its default, as that is written. One of a `Callable` has only a type.
pub(crate) fn parameter(db: &dyn Db, param: &Param, dialect: Dialect) -> String {
    let shown = param.display(db, dialect);
    let default = || Some((param.origin?.0, Symbol::of_param(db, param)?.default(db)??));
    match (shown.strip_suffix("..."), shown.split_once(": ")) {
        (Some(head), _) if let Some((item, value)) = default() => {
            format!(
                "{head}{}",
                short_text(db, item, item.body(db).expr_range(value))
            )
        }
        (_, Some((name, ty)))
            if param.origin.is_none() && name.starts_with('_') && dialect == Dialect::Full =>
        {
            ty.into()
        }
        _ => shown,
    }
}

/// An item's text at `range`, or three dots if it does not fit in a line of a hover.
pub(crate) fn short_text(db: &dyn Db, item: Item, range: TextRange) -> &str {
    const MAX_BYTES: usize = 80;
    let text = item.text(db, range);
    if text.len() > MAX_BYTES || text.contains(['\n', '\r']) {
        "..."
    } else {
        text
    }
}

/// The type of a constant that is data, where nothing asks for more precision than a float's.
pub(crate) fn constant_type(db: &dyn Db, constant: Item) -> Ty {
    signature(db, constant).result.instantiate(&[Ty::Float])
}

/// Whether inference found all of it.
pub(crate) fn is_known(ty: &Ty) -> bool {
    *ty != Ty::Size(Size::Unknown)
        && ty.all(&mut |part| !matches!(part, Ty::Error | Ty::Pending(_) | Ty::Var(_)))
}

/// A type argument, with a shape of several axes in brackets.
pub(crate) fn argument(db: &dyn Db, arg: &Ty) -> String {
    match arg {
        Ty::Void => "()".into(),
        _ if *arg.core() == Ty::Void && arg.layers().count() > 2 => {
            format!("({})", arg.display(db))
        }
        _ => arg.display(db),
    }
}

/// A sentence that says what each type parameter is at some use; `None` if each keeps its name.
pub(crate) fn bindings(db: &dyn Db, declared: &Signature, args: &[Ty]) -> Option<String> {
    let pairs = declared.generics.iter().zip(args);
    let pairs = pairs
        .map(|(it, arg)| (&it.name, argument(db, arg)))
        .filter(|(name, arg)| *name != arg);
    let pairs: Vec<_> = pairs
        .map(|(name, arg)| format!("`{name} = {arg}`"))
        .collect();
    (!pairs.is_empty()).then(|| format!("Here with {}.", pairs.join(", ")))
}

/// What stands between a name and its annotation.
pub(crate) fn colon(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Classic => " :",
        Dialect::Full => ":",
    }
}
