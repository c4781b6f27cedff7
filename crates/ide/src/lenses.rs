//! Code lenses: what can be shown or run, above each derivative and each function that needs no argument.

use ladera_compile::{Study, derivatives_of, takes_derivative, why_not_exported};
use ladera_hir::{Db, Decl, File, Item, TextRange, TextSize};
use ladera_typeck::{find_function, is_function};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    ShowDerivative,
    ShowGenerated,
    CheckGradient,
    Run,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Lens {
    pub range: TextRange,
    pub function: String,
    pub action: Action,
}

fn actions(db: &dyn Db, item: Item) -> &'static [Action] {
    use Action::*;
    match item.decl(db) {
        Decl::Derivative(_) | Decl::Constant(_)
            if takes_derivative(db, item) && is_function(db, item) =>
        {
            &[ShowDerivative, CheckGradient, ShowGenerated]
        }
        Decl::Function(decl) if decl.is_simd => &[ShowGenerated],
        Decl::Function(decl)
            if decl.generics.is_empty()
                && decl.class.is_none()
                && decl.params.iter().all(|it| it.has_default) =>
        {
            &[Run]
        }
        _ => &[],
    }
}

pub fn lenses(db: &dyn Db, file: File) -> Vec<Lens> {
    let mut lenses = Vec::new();
    for (item, start) in file.items_in(db, file.document(db).range()) {
        let actions = actions(db, item);
        if !actions.is_empty() && why_not_exported(db, item).is_none() {
            let range = TextRange::empty(start + item.syntax(db).range().start());
            lenses.extend(actions.iter().map(|&action| Lens {
                range,
                function: item.name(db).into(),
                action,
            }));
        }
    }
    lenses
}

/// The name of the function that `action` means at `offset`. A derivative is shown for a function
/// that takes part in it.
pub fn subject_at(
    db: &dyn Db,
    file: File,
    offset: TextSize,
    action: Action,
) -> Result<String, String> {
    let (item, _) = file
        .items_in(db, TextRange::empty(offset))
        .filter(|&(item, start)| start + item.syntax(db).range().start() <= offset)
        .last()
        .filter(|&(item, _)| is_function(db, item))
        .ok_or("the cursor is in no function")?;
    let name = item.name(db);
    let meant = match action {
        Action::ShowDerivative if !takes_derivative(db, item) => derivatives_of(db, item)
            .next()
            .ok_or_else(|| format!("nothing in this file takes a derivative of `{name}`"))?,
        _ => item,
    };
    match why_not_exported(db, meant) {
        Some(reason) => Err(format!("`{}` {reason}", meant.name(db))),
        None => Ok(meant.name(db).into()),
    }
}

/// The function of that name, lowered so that it can be shown; or why it cannot be.
pub fn study_function(db: &dyn Db, file: File, name: &str) -> Result<Study, String> {
    let function = find_function(db, file, name).filter(|&it| is_function(db, it));
    let function = function.ok_or_else(|| format!("the file has no function `{name}`"))?;
    if !crate::Soundness::default().holds(db, function) {
        return Err(format!("`{name}`, or something that it uses, has errors"));
    }
    match why_not_exported(db, function) {
        Some(reason) => Err(format!("`{name}` {reason}")),
        None => Ok(Study::of(db, file, &[function])
            .map_err(|error| error.message)?
            .with_texts(db)),
    }
}
