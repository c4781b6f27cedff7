//! Which items mention which names, so that an edit leads straight to the items that it can affect.
//!
//! Salsa alone would have to visit every item to learn that its result still holds. These tables are
//! updated in place by each edit, and queries read nothing of them but [`File::may_recurse`].

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};
use salsa::Setter;

use crate::levels::Levels;
use crate::lower::mentions;
use crate::scope::Scope;
use crate::{Db, Decl, File, Item, Mode, Name};

/// How many levels of callees a lint of a kernel or of a derivative may read the bodies of.
pub const MAX_TRACED_CALLS: usize = 4;

/// A name in an item that may mean another item.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mention {
    pub(crate) key: Name,
    /// Whether only the item itself is affected by what the name means, and not its users too.
    pub(crate) is_private: bool,
}

impl Mention {
    pub(crate) fn new(name: &str, is_private: bool) -> Self {
        let key = key(name).into();
        Mention { key, is_private }
    }
}

/// `_dFoo` depends on `Foo`, and so do the users of its methods, so they are filed together.
fn key(name: &str) -> &str {
    // On short names, these loops are several times faster than the searches of `str`.
    let dot = name.bytes().position(|byte| byte == b'.');
    let mut class = &name[..dot.unwrap_or(name.len())];
    while let Some(primal) = class.strip_prefix("_d") {
        class = primal;
    }
    class
}

#[derive(Debug, Default)]
pub(crate) struct Links {
    /// Made when first needed, which a check alone never does.
    users: OnceLock<Users>,
    levels: Levels,
    /// Any other item is known to have no diagnostics.
    suspects: Mutex<FxHashSet<Item>>,
    /// What [`File::foreign_edits`] was when the suspects were last listed.
    foreign_edits: Mutex<u64>,
    is_checked: AtomicBool,
}

impl Links {
    pub(crate) fn new(levels: Levels, items: &[Item]) -> Self {
        Links {
            levels,
            suspects: Mutex::new(items.iter().copied().collect()),
            ..Links::default()
        }
    }

    fn users(&self, db: &dyn Db, file: File) -> &Users {
        self.users.get_or_init(|| {
            let mut users = Users::default();
            (file.items(db).iter()).for_each(|&item| users.relink(db, item));
            users
        })
    }
}

#[derive(Debug, Default)]
struct Users {
    /// For each key, the items that mention it, and whether they do so privately.
    by_key: FxHashMap<Name, FxHashMap<Item, bool>>,
    /// The same, turned round.
    mentions: FxHashMap<Item, Vec<Mention>>,
}

impl Users {
    fn of(&self, name: &str) -> impl Iterator<Item = (Item, bool)> + use<'_> {
        let users = self.by_key.get(key(name)).into_iter().flatten();
        users.map(|(&item, &is_private)| (item, is_private))
    }

    fn relink(&mut self, db: &dyn Db, item: Item) {
        let (old, new) = (self.mentions.entry(item).or_default(), mentions(db, item));
        for gone in old.iter().filter(|old| new.binary_search(old).is_err()) {
            if let Some(users) = self.by_key.get_mut(&gone.key) {
                users.remove(&item);
                if users.is_empty() {
                    self.by_key.remove(&gone.key);
                }
            }
        }
        for added in new.iter().filter(|new| old.binary_search(new).is_err()) {
            let users = self.by_key.entry(added.key.clone()).or_default();
            users.insert(item, added.is_private);
        }
        *old = new;
        old.shrink_to_fit();
    }

    fn dependents(&self, db: &dyn Db, mut names: Vec<Name>) -> FxHashSet<Item> {
        let (mut found, mut followed) = (FxHashSet::default(), FxHashSet::default());
        while let Some(name) = names.pop() {
            if followed.insert(Name::new(key(&name))) {
                for (user, is_private) in self.of(&name) {
                    found.insert(user);
                    if !is_private {
                        names.extend(user.decl(db).defined_names());
                    }
                }
            }
        }
        found
    }

    /// The kernels and derivatives whose lints may read the body of one of `changed`. A lint that reads
    /// a function which writes no argument keeps its item among the suspects instead.
    fn tracers(&self, db: &dyn Db, changed: &FxHashSet<Item>) -> Vec<Item> {
        let (mut found, mut followed) = (Vec::new(), FxHashSet::default());
        let mut level = Vec::from_iter(changed.iter().copied());
        let mentions = |user: &Item, name| {
            self.by_key
                .get(name)
                .is_some_and(|users| users.contains_key(user))
        };
        // A derivative is one step further away than its operand.
        for _ in 0..=MAX_TRACED_CALLS {
            let functions =
                std::mem::take(&mut level)
                    .into_iter()
                    .filter_map(|item| match item.decl(db) {
                        Decl::Function(function) if function.may_write_arguments() => {
                            Some(key(&function.ident.name))
                        }
                        Decl::Constant(constant) => Some(key(&constant.ident.name)),
                        _ => None,
                    });
            for name in functions.filter(|&name| followed.insert(name)) {
                level.extend(self.of(name).map(|(user, _)| user));
            }
            found.extend(level.iter().filter(|user| match user.decl(db) {
                Decl::Function(function) if function.is_simd => true,
                Decl::Derivative(derivative) => derivative.mode == Mode::Reverse,
                _ => mentions(user, "parallel") || mentions(user, Mode::Reverse.operator()),
            }));
        }
        found
    }
}

/// What one edit did to the items of a file.
#[derive(Default)]
pub(crate) struct Changes {
    pub(crate) edited: Vec<Item>,
    pub(crate) old_decls: Vec<(Item, Decl)>,
    /// The items whose edges in the call graph may differ.
    pub(crate) new_calls: Vec<Item>,
}

impl Changes {
    pub(crate) fn apply(self, db: &mut dyn Db, file: File) {
        let parsed = file.parsed(db);
        let mut renamed: Vec<&(Item, Decl)> = self.old_decls.iter().collect();
        renamed.retain(|(item, old)| {
            let new = item.decl(db);
            (old.namespace(), old.defined_names()) != (new.namespace(), new.defined_names())
        });
        if !renamed.is_empty() {
            let mut scope = parsed.set_scope(db).to(Scope::default());
            for (item, old) in &renamed {
                scope.remove(*item, old);
                let new = item.decl(db);
                scope.insert(*item, new.namespace(), new.defined_names());
            }
            parsed.set_scope(db).to(scope);
        }

        for (item, old) in &self.old_decls {
            let is_rule = item.decl(db).rule().is_some();
            if is_rule != old.rule().is_some() {
                let mut rules = parsed.set_rules(db).to(Vec::new());
                rules.retain(|other| other != item);
                rules.extend(is_rule.then_some(item));
                parsed.set_rules(db).to(rules);
            }
        }

        let mut links = parsed.set_links(db).to(Links::default());
        if let Some(users) = links.users.get_mut() {
            (self.edited.iter()).for_each(|&item| users.relink(db, item));
        }
        let old_names = renamed.iter().flat_map(|(_, old)| old.defined_names());
        for name in old_names.filter(|name| !file.scope(db).has_function(name)) {
            links.levels.forget(&name);
        }
        let mut levels = std::mem::take(&mut links.levels);
        levels.update(db, file, self.new_calls, |name| {
            links
                .users(db, file)
                .of(name)
                .map(|(user, _)| user)
                .collect()
        });
        links.levels = levels;

        let decls = (self.old_decls.iter()).flat_map(|(item, old)| [old, item.decl(db)]);
        let inferred = self.edited.iter().map(|item| item.decl(db));
        let ruled = (decls.clone()).filter_map(|decl| Some(decl.rule()?.1.name.clone()));
        let names = decls
            .chain(inferred.filter(|decl| decl.is_inferred()))
            .flat_map(Decl::defined_names)
            .chain(ruled);
        let users = links.users(db, file);
        let mut affected = users.dependents(db, names.collect());
        affected.extend(self.edited);
        let tracers = users.tracers(db, &affected);
        let suspects = links.suspects.get_mut().expect(NEVER_POISONED);
        suspects.extend(affected.into_iter().chain(tracers));
        parsed.set_links(db).to(links);
    }
}

const NEVER_POISONED: &str = "nothing panics while it holds the suspects";

impl File {
    /// If the file has been checked, indexes its users, so that the first edit or search need not.
    pub fn index_users(self, db: &dyn Db) {
        if self.is_parsed(db) && !self.is_unchecked(db) {
            self.links(db).users(db, self);
        }
    }

    /// In source order, the items that may mention `name` or a `_d` form of it.
    pub fn users(self, db: &dyn Db, name: &str) -> Vec<Item> {
        let users = self.links(db).users(db, self).of(name);
        self.in_source_order(db, users.map(|(user, _)| user))
    }

    /// In source order, the users of `name`, the users of each declaration among those, and so on.
    pub fn dependents(self, db: &dyn Db, name: &str) -> Vec<Item> {
        let users = self.links(db).users(db, self);
        self.in_source_order(db, users.dependents(db, vec![name.into()]))
    }

    /// The custom rules, in source order.
    pub fn rules(self, db: &dyn Db) -> Vec<Item> {
        self.in_source_order(db, self.parsed(db).rules(db).iter().copied())
    }

    /// False if the file's calls certainly form no cycle.
    pub fn may_recurse(self, db: &dyn Db) -> bool {
        self.links(db).levels.has_cycle()
    }

    /// In source order, the items that may have diagnostics: those that had some at the last call
    /// of [`File::acquit`], and those that an edit has reached since.
    pub fn suspects(self, db: &dyn Db) -> Vec<Item> {
        let (links, items, foreign_edits) =
            (self.links(db), self.items(db), self.foreign_edits(db));
        let suspects = {
            let mut suspects = links.suspects.lock().expect(NEVER_POISONED);
            let mut seen = links.foreign_edits.lock().expect(NEVER_POISONED);
            if std::mem::replace(&mut *seen, foreign_edits) != foreign_edits {
                suspects.extend(items);
            }
            Vec::from_iter(suspects.iter().copied())
        };
        self.in_source_order(db, suspects)
    }

    /// Makes suspects of all that depend on `item`, and returns them.
    pub(crate) fn suspect_users(self, db: &dyn Db, item: Item) -> FxHashSet<Item> {
        let (links, names) = (self.links(db), item.decl(db).defined_names());
        let users = links.users(db, self).dependents(db, names);
        links.suspects.lock().expect(NEVER_POISONED).extend(&users);
        users
    }

    /// Whether no check of it has been finished.
    pub fn is_unchecked(self, db: &dyn Db) -> bool {
        !self.links(db).is_checked.load(Ordering::Relaxed)
    }

    /// Records that these items have no diagnostics.
    pub fn acquit(self, db: &dyn Db, items: &[Item]) {
        let links = self.links(db);
        links.is_checked.store(true, Ordering::Relaxed);
        let mut suspects = links.suspects.lock().expect(NEVER_POISONED);
        for item in items {
            suspects.remove(item);
        }
        // Walking a set takes as long as its capacity.
        suspects.shrink_to_fit();
    }
}
