//! The names that a file defines. Each edit updates the table in place.

use std::collections::BTreeMap;
use std::ops::Bound;

use rustc_hash::FxHashMap;

use crate::{Db, Decl, File, Item, Name};

/// Functions and classes do not share names, and variables share them with neither.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    /// Functions, derivatives and constants.
    Functions,
    /// Classes and aliases.
    Classes,
    /// See [`crate::method_name`].
    Methods,
    /// An imported name stands for whatever its module means by it.
    Imports,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// The first item with that name.
    Item(Item),
    /// A statement with an error may have meant to define it.
    Unknown,
}

type Table = BTreeMap<Name, Vec<Item>>;

#[derive(Debug, Default)]
pub(crate) struct Scope {
    namespaces: [Table; 4],
    /// What statements with errors may have meant to define.
    doubtful: Table,
    /// How many entries of the tables follow another of their name.
    repeats: usize,
}

impl Scope {
    fn table_for(&mut self, namespace: Option<Namespace>) -> &mut Table {
        match namespace {
            Some(namespace) => &mut self.namespaces[namespace as usize],
            None => &mut self.doubtful,
        }
    }

    pub(crate) fn insert(&mut self, item: Item, namespace: Option<Namespace>, names: Vec<Name>) {
        for name in names {
            let items = self.table_for(namespace).entry(name).or_default();
            items.push(item);
            self.repeats += usize::from(items.len() > 1);
        }
    }

    pub(crate) fn remove(&mut self, item: Item, decl: &Decl) {
        for name in &decl.defined_names() {
            let table = self.table_for(decl.namespace());
            if let Some(items) = table.get_mut(name) {
                let before = items.len();
                items.retain(|&other| other != item);
                let fewer = before - items.len().max(1);
                if items.is_empty() {
                    table.remove(name);
                }
                self.repeats -= fewer;
            }
        }
    }

    fn definitions(&self, db: &dyn Db, name: &Name) -> Definitions {
        let doubt = (self.doubtful.contains_key(name)).then_some(Definition::Unknown);
        Definitions(self.namespaces.each_ref().map(|table| {
            let items = table.get(name);
            items
                .map(|items| Definition::Item(first(db, items)))
                .or(doubt)
        }))
    }

    pub(crate) fn all_definitions(&self, db: &dyn Db) -> FxHashMap<Name, Definitions> {
        let doubt = |name: &Name| (name.clone(), Definitions([Some(Definition::Unknown); 4]));
        let mut all = FxHashMap::from_iter(self.doubtful.keys().map(doubt));
        all.reserve(self.namespaces.iter().map(Table::len).sum());
        for (namespace, table) in self.namespaces.iter().enumerate() {
            for (name, items) in table {
                let found = Some(Definition::Item(first(db, items)));
                all.entry(name.clone()).or_default().0[namespace] = found;
            }
        }
        all
    }

    /// An item comes once for each name that it defines, even if another defines that first.
    pub(crate) fn items(&self, namespace: Namespace) -> impl Iterator<Item = Item> {
        self.namespaces[namespace as usize]
            .values()
            .flatten()
            .copied()
    }

    pub(crate) fn has_function(&self, name: &str) -> bool {
        self.namespaces[Namespace::Functions as usize].contains_key(name)
    }
}

fn first(db: &dyn Db, items: &[Item]) -> Item {
    match *items {
        [only] => only,
        _ => (items.iter().copied())
            .min_by_key(|item| item.position(db))
            .expect("a name without items leaves the table"),
    }
}

/// What a name means in each [`Namespace`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Definitions([Option<Definition>; 4]);

impl Definitions {
    pub(crate) fn get(self, namespace: Namespace) -> Option<Definition> {
        self.0[namespace as usize]
    }
}

pub(crate) fn definitions(db: &dyn Db, file: File, name: Name) -> Definitions {
    match file.frozen_definitions(db) {
        Some(all) => all.get(&name).copied().unwrap_or_default(),
        None => present_definitions(db, file, name),
    }
}

/// It is a query of its own so that a new name disturbs only its users.
#[salsa::tracked(returns(copy))]
fn present_definitions(db: &dyn Db, file: File, name: Name) -> Definitions {
    file.scope(db).definitions(db, &name)
}

/// False if no two items of one namespace have the same name.
#[salsa::tracked(returns(copy))]
pub fn has_repeated_names(db: &dyn Db, file: File) -> bool {
    file.scope(db).repeats > 0
}

/// What `name` means in `file`.
pub fn lookup(db: &dyn Db, file: File, namespace: Namespace, name: Name) -> Option<Definition> {
    definitions(db, file, name).get(namespace)
}

/// Whether several items have this name, so that a use may have meant any of them.
#[salsa::tracked(returns(copy))]
pub fn is_defined_twice(db: &dyn Db, file: File, namespace: Namespace, name: Name) -> bool {
    let items = file.scope(db).namespaces[namespace as usize].get(&name);
    items.is_some_and(|items| items.len() > 1)
}

/// The names in a namespace from `start` on, in alphabetical order, each with its first item.
pub fn names_from<'db>(
    db: &'db dyn Db,
    file: File,
    namespace: Namespace,
    start: &str,
) -> impl Iterator<Item = (&'db str, Item)> + use<'db> {
    file.scope(db).namespaces[namespace as usize]
        .range::<str, _>((Bound::Included(start), Bound::Unbounded))
        .map(move |(name, items)| (name.as_str(), first(db, items)))
}

/// All the names in a namespace, starting with the neighbours of `name` in alphabetical order.
pub fn names_near<'db>(
    db: &'db dyn Db,
    file: File,
    namespace: Namespace,
    name: &str,
) -> impl Iterator<Item = &'db str> + use<'db> {
    let table = &file.scope(db).namespaces[namespace as usize];
    let mut before = table.range::<str, _>((Bound::Unbounded, Bound::Excluded(name)));
    let mut after = table.range::<str, _>((Bound::Included(name), Bound::Unbounded));
    std::iter::repeat_with(move || [before.next_back(), after.next()])
        .take_while(|pair| pair.iter().any(Option::is_some))
        .flatten()
        .flatten()
        .map(|(name, _)| name.as_str())
}
