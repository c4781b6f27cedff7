//! Importing a name that means nothing yet.

use ladera_hir::TextRange;
use ladera_syntax::SyntaxKind::Dot;

use super::Written;
use crate::imports::{Catalog, import_edit, import_line};
use crate::words::{Role, Words};

/// How many modules are offered for one name.
const MAX_SOURCES: usize = 8;

pub(super) fn actions(words: &Words, range: TextRange, catalog: &dyn Catalog) -> Vec<Written> {
    let is_unknown = |&index: &usize| {
        let is_global = matches!(
            words.list[index].role,
            Role::Unknown | Role::Function | Role::Type
        );
        words.is_full() && is_global && words.symbol(index).is_none()
    };
    let Some(index) = words.name_at(range.start()).filter(is_unknown) else {
        return Vec::new();
    };
    let name = words.list[index].name();
    let mut sources = Vec::new();
    if words.kind(index + 1) == Dot {
        let modules = catalog.modules().into_iter();
        let modules = modules.filter(|module| module.rsplit('.').next() == Some(&name));
        sources.extend(modules.take(MAX_SOURCES).map(|module| (module, None)));
    }
    let exports = catalog.search(&name, MAX_SOURCES).into_iter();
    sources.extend(
        exports
            .filter(|it| it.name == name)
            .map(|it| (it.module, Some(name.as_str()))),
    );
    let action = |(module, member): (ladera_hir::Name, _)| {
        let edit = import_edit(words.db, words.file(), &module, member);
        let title = format!("Add `{}`", import_line(&module, member));
        (Some(words.list[index].range), title, vec![edit])
    };
    sources.into_iter().map(action).collect()
}
