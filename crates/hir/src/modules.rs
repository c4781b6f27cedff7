//! Imports, the standard library, and what a name means at the top level of a file.
//!
//! Nothing here reads the disk. Whoever owns the database finds a file's [`File::imported_modules`],
//! and says what they are with [`File::link`].

use std::collections::BTreeMap;

use salsa::{Durability, Setter};

use crate::scope::{Definitions, definitions};
use crate::{Db, Decl, Definition, Dialect, File, Import, Item, Name, Namespace};

/// The name and text of each module of the standard library.
pub const LIBRARY: &[(&str, &str)] = &[(PRELUDE, include_str!("../../../std/prelude.loma"))];
const PRELUDE: &str = "prelude";

/// What an imported module turned out to be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Link {
    File(File),
    /// It leads back to its importer, through the modules with these names.
    Cycle(Vec<Name>),
    /// It exists, and cannot be used for this reason.
    Unreadable(String),
    Missing {
        /// The module that its name may be a misspelling of.
        meant: Option<Name>,
        /// If its name is a folder's, a module in that folder.
        inside: Option<Name>,
        /// The roots that were searched, as seen from the importer's folder.
        roots: Vec<String>,
    },
}

impl Link {
    pub fn file(&self) -> Option<File> {
        match self {
            Link::File(file) => Some(*file),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Item(Item),
    Module(File),
    /// An error, reported elsewhere, hides what it is.
    Unknown,
}

#[salsa::input(singleton)]
pub(crate) struct World {
    /// The modules of the standard library that are loaded.
    library: BTreeMap<Name, File>,
    /// How often a file of the full dialect has changed.
    #[returns(copy)]
    edits: u64,
    #[returns(copy)]
    may_have_rules: bool,
}

fn world(db: &dyn Db) -> World {
    World::try_get(db).unwrap_or_else(|| World::new(db, BTreeMap::new(), 0, false))
}

/// False if no file of the database has ever had a custom rule.
pub fn may_have_rules(db: &dyn Db) -> bool {
    world(db).may_have_rules(db)
}

/// Promises that `files` and the set of library modules will not change again, so that no query need
/// record what it reads. Any later edit of them panics.
pub fn freeze(db: &mut dyn Db, files: &[File]) {
    let (world, library) = (world(db), world(db).library(db).clone());
    for &file in files.iter().chain(library.values()) {
        file.freeze(db);
    }
    let setter = world.set_library(db);
    setter.with_durability(Durability::NEVER_CHANGE).to(library);
}

/// A module of the standard library.
pub fn library_file(db: &mut dyn Db, name: &str) -> Option<File> {
    if let Some(&loaded) = world(db).library(db).get(name) {
        return Some(loaded);
    }
    let (_, text) = LIBRARY.iter().find(|(known, _)| *known == name)?;
    let file = File::create(db, &format!("std/{name}.loma"), text, Dialect::Full, true);
    let mut library = world(db).library(db).clone();
    library.insert(name.into(), file);
    world(db).set_library(db).to(library);
    Some(file)
}

impl File {
    /// Every import, with its statement, in no order.
    pub fn imports(self, db: &dyn Db) -> impl Iterator<Item = (Item, &Import)> {
        let mut items = Vec::from_iter(self.scope(db).items(Namespace::Imports));
        items.sort_unstable();
        items.dedup();
        items.into_iter().flat_map(|item| {
            let imports = match item.decl(db) {
                Decl::Import(imports) => &imports[..],
                _ => &[],
            };
            imports.iter().map(move |import| (item, import))
        })
    }

    /// Sorted, without repeats.
    pub fn imported_modules(self, db: &dyn Db) -> Vec<Name> {
        if self.dialect(db) == Dialect::Classic {
            return Vec::new();
        }
        let all = || {
            self.imports(db)
                .map(|(_, it)| it.module.name.clone())
                .collect()
        };
        let mut names = self.skim_imports(db).unwrap_or_else(all);
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Says what the imported modules are. Links to files must form no cycle.
    pub fn link(self, db: &mut dyn Db, modules: BTreeMap<Name, Link>) {
        if *self.modules(db) != modules {
            self.set_modules(db).to(modules);
            let (world, edits) = (world(db), world(db).edits(db));
            world.set_edits(db).to(edits + 1);
        }
    }

    /// This file with another text, in another database, which also gets all that the file imports now.
    pub fn copy_with_text(self, db: &dyn Db, into: &mut dyn Db, text: &str) -> File {
        let own = File::with_dialect(into, self.path(db), text, self.dialect(db));
        let (mut copies, mut due) = (BTreeMap::from([(self, own)]), vec![self]);
        while let Some(file) = due.pop() {
            let mut links = file.modules(db).clone();
            for (name, link) in &mut links {
                let Link::File(module) = link else { continue };
                *module = *copies.entry(*module).or_insert_with_key(|&module| {
                    due.push(module);
                    let library = module.is_library(db).then(|| library_file(into, name));
                    library.flatten().unwrap_or_else(|| {
                        let text = module.text(db);
                        File::with_dialect(into, module.path(db), &text, Dialect::Full)
                    })
                });
            }
            copies[&file].link(into, links);
        }
        own
    }

    pub fn link_of<'db>(self, db: &'db dyn Db, module: &str) -> Option<&'db Link> {
        self.modules(db).get(module)
    }

    /// The files that it imports directly, each with its module's name.
    pub fn imported_files(self, db: &dyn Db) -> impl Iterator<Item = (&Name, File)> {
        self.modules(db)
            .iter()
            .filter_map(|(name, link)| Some((name, link.file()?)))
    }

    /// The prelude, for a file of the full dialect.
    pub fn prelude(self, db: &dyn Db) -> Option<File> {
        let world = (self.dialect(db) == Dialect::Full).then(|| world(db))?;
        world.library(db).get(PRELUDE).copied()
    }

    /// The prelude, if the file may take this name from it.
    pub fn prelude_for(self, db: &dyn Db, name: &str) -> Option<File> {
        (self.prelude(db)).filter(|_| !name.starts_with('_') || self.is_library(db))
    }

    pub(crate) fn count_edit(self, db: &mut dyn Db) {
        if self.dialect(db) == Dialect::Classic {
            return;
        }
        if !may_have_rules(db) && self.may_hold_rules(db) {
            let world = world(db);
            world.set_may_have_rules(db).to(true);
        }
        if !self.is_library(db) {
            library_file(db, PRELUDE);
            let (world, all, own) = (world(db), world(db).edits(db), self.edits(db));
            world.set_edits(db).to(all + 1);
            self.set_edits(db).to(own + 1);
        }
    }

    /// A number that changes whenever an imported file may have.
    pub(crate) fn foreign_edits(self, db: &dyn Db) -> u64 {
        match self.modules(db).is_empty() {
            true => 0,
            false => world(db).edits(db) - self.edits(db),
        }
    }
}

/// What `name` means in `file`: its own definition, an import, or else a public name of the prelude.
pub fn resolve_name(db: &dyn Db, file: File, namespace: Namespace, name: &str) -> Option<Target> {
    resolve_member(db, file, namespace, name)
        .or_else(|| resolve_member(db, file.prelude_for(db, name)?, namespace, name))
}

/// What `module.name` means. An imported module is found in either namespace.
pub fn resolve_member(
    db: &dyn Db,
    module: File,
    namespace: Namespace,
    name: &str,
) -> Option<Target> {
    let name = Name::new(name);
    follow(
        db,
        module,
        namespace,
        name.clone(),
        definitions(db, module, name),
    )
}

/// What `module.name` means in an expression: a function or a constant, or else a class.
pub fn resolve_value(db: &dyn Db, module: File, name: &str) -> Option<Target> {
    let name = Name::new(name);
    let found = definitions(db, module, name.clone());
    VALUES
        .into_iter()
        .find_map(|namespace| follow(db, module, namespace, name.clone(), found))
}

const VALUES: [Namespace; 2] = [Namespace::Functions, Namespace::Classes];

/// Goes from what is `found` for `name` through the imports that pass it on.
fn follow(
    db: &dyn Db,
    mut module: File,
    namespace: Namespace,
    mut name: Name,
    mut found: Definitions,
) -> Option<Target> {
    let mut is_imported = false;
    loop {
        match found.get(namespace) {
            Some(Definition::Item(item)) => return Some(Target::Item(item)),
            Some(Definition::Unknown) => return Some(Target::Unknown),
            None => {}
        }
        let Some(Definition::Item(item)) = found.get(Namespace::Imports) else {
            // An import of nothing has its own error.
            let is_missing = VALUES.iter().all(|&it| found.get(it).is_none());
            return (is_imported && is_missing).then_some(Target::Unknown);
        };
        if module.dialect(db) == Dialect::Classic {
            return None;
        }
        let Decl::Import(imports) = item.decl(db) else {
            return None;
        };
        let import = imports.iter().find(|import| import.ident.name == name)?;
        match (module.link_of(db, &import.module.name), &import.member) {
            (Some(&Link::File(file)), None) => return Some(Target::Module(file)),
            (Some(&Link::File(file)), Some(member)) => {
                (module, name, is_imported) = (file, member.name.clone(), true);
                found = definitions(db, module, name.clone());
            }
            _ => return Some(Target::Unknown),
        }
    }
}

/// What one of the imports of `file` brings in; `None` if its module has no such member.
pub fn resolve_import(db: &dyn Db, file: File, import: &Import) -> Option<Target> {
    match (file.link_of(db, &import.module.name), &import.member) {
        (Some(&Link::File(module)), None) => Some(Target::Module(module)),
        (Some(&Link::File(module)), Some(member)) => resolve_value(db, module, &member.name),
        _ => Some(Target::Unknown),
    }
}
