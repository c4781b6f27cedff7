//! The names that a file defines.

use rustc_hash::FxHashMap;

use crate::{Db, Decl, File, Item, Name};

/// Functions and classes do not share names, and variables share them with neither.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    /// Functions and derivatives.
    Functions,
    Classes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// The first item with that name.
    Item(Item),
    /// A statement with an error may have meant to define it.
    Unknown,
}

#[salsa::tracked]
fn scope(db: &dyn Db, file: File, namespace: Namespace) -> FxHashMap<Name, Definition> {
    let mut scope = FxHashMap::default();
    for &item in file.items(db) {
        if let Decl::Other(names) = item.decl(db) {
            for name in names {
                scope.entry(name.clone()).or_insert(Definition::Unknown);
            }
        } else if let Some(name) = name_in(db, item, namespace) {
            let definition = scope.entry(name.clone()).or_insert(Definition::Unknown);
            if *definition == Definition::Unknown {
                *definition = Definition::Item(item);
            }
        }
    }
    scope
}

fn name_in(db: &dyn Db, item: Item, namespace: Namespace) -> Option<&Name> {
    let decl = item.decl(db);
    let belongs = matches!(decl, Decl::Class(_)) == (namespace == Namespace::Classes);
    decl.ident().filter(|_| belongs).map(|ident| &ident.name)
}

/// What `name` means in `file`. It is a query of its own so that a new name disturbs only its users.
#[salsa::tracked(returns(copy))]
pub fn lookup(db: &dyn Db, file: File, namespace: Namespace, name: Name) -> Option<Definition> {
    scope(db, file, namespace).get(&name).copied()
}

/// The names in a namespace, in source order.
#[salsa::tracked(returns(deref))]
pub fn names(db: &dyn Db, file: File, namespace: Namespace) -> Vec<Name> {
    file.items(db)
        .iter()
        .filter_map(|&item| name_in(db, item, namespace).cloned())
        .collect()
}
