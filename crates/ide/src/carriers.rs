//! Which variables carry a derivative: those that vary with an input and affect an output.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use ladera_compile::{Study, derivatives_of, takes_derivative};
use ladera_hir::{Db, Decl, File, Item, Name, TextRange};
use ladera_typeck::{callees, deeper};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::call_hierarchy::qualified_name;

/// A function's name, and that of one of its variables.
type Variable = (Name, Name);

/// They are known by name, so an edit leaves them nearly right until they are found again.
#[derive(Default)]
pub struct Carriers {
    /// What was found in each derivative, by the hash of all the text that it depends on.
    by_derivative: FxHashMap<u64, Vec<Variable>>,
    all: FxHashMap<Name, FxHashSet<Name>>,
}

/// One derivative, whose slow half needs no database.
pub struct CarrierSearch {
    key: u64,
    study: Option<Study>,
    /// The first line of each function that it uses, in order.
    functions: Vec<(u32, Name)>,
}

pub struct FoundCarriers(u64, Vec<Variable>);

/// The file's derivatives, each with a hash that changes when its code may have.
pub fn derivative_keys(db: &dyn Db, file: File) -> Vec<(Item, u64)> {
    let (mut types, mut hashes) = (FxBuildHasher.build_hasher(), FxHashMap::default());
    let mut roots = Vec::new();
    for &item in file.items(db) {
        match item.decl(db) {
            Decl::Class(_) | Decl::Alias(_) => item.syntax(db).chunk.text().hash(&mut types),
            decl if decl.rule().is_some() => hash_of(db, item, &mut hashes).hash(&mut types),
            _ => {}
        }
        if takes_derivative(db, item) {
            roots.extend(derivatives_of(db, item).next());
        }
    }
    let key = |root| {
        (
            root,
            FxBuildHasher.hash_one((types.finish(), hash_of(db, root, &mut hashes))),
        )
    };
    roots.into_iter().map(key).collect()
}

fn hash_of(db: &dyn Db, item: Item, known: &mut FxHashMap<Item, u64>) -> u64 {
    if let Some(&hash) = known.get(&item) {
        return hash;
    }
    known.insert(item, 0);
    let inner = callees(db, item).iter().fold(0, |sum: u64, &callee| {
        sum.wrapping_add(deeper(|| hash_of(db, callee, known)))
    });
    let hash = FxBuildHasher.hash_one((item.name(db), item.syntax(db).chunk.text(), inner));
    known.insert(item, hash);
    hash
}

impl CarrierSearch {
    /// The derivative must use nothing that has errors.
    pub fn of(db: &dyn Db, (root, key): (Item, u64)) -> CarrierSearch {
        let (file, mut pending, mut seen) =
            (root.file(db), vec![root], FxHashSet::from_iter([root]));
        while let Some(item) = pending.pop() {
            pending.extend(
                callees(db, item)
                    .iter()
                    .filter(|&&callee| callee.file(db) == file && seen.insert(callee)),
            );
        }
        let start = |item: Item| {
            item.line_column(db, TextRange::empty(item.syntax(db).range().start()))
                .line
        };
        let mut functions = Vec::from_iter(
            seen.into_iter()
                .map(|item| (start(item), qualified_name(db, item))),
        );
        functions.sort_unstable();
        CarrierSearch {
            key,
            study: Study::of(db, file, &[root]).ok(),
            functions,
        }
    }

    pub fn finish(self) -> FoundCarriers {
        let variable = |(line, name): (u32, Arc<str>)| {
            let before = self
                .functions
                .partition_point(|function| function.0 <= line);
            Some((
                self.functions[before.checked_sub(1)?].1.clone(),
                Name::new(name),
            ))
        };
        let found = self.study.into_iter().flat_map(Study::into_carriers);
        FoundCarriers(self.key, found.filter_map(variable).collect())
    }
}

impl Carriers {
    pub fn knows(&self, key: u64) -> bool {
        self.by_derivative.contains_key(&key)
    }

    pub fn add(&mut self, FoundCarriers(key, variables): FoundCarriers) {
        self.by_derivative.insert(key, variables);
    }

    /// Keeps only these derivatives, and puts them into effect. Gives whether that changes anything.
    pub fn settle(&mut self, keys: impl IntoIterator<Item = u64>) -> bool {
        let keys = FxHashSet::from_iter(keys);
        // One that is not known has errors, so its earlier marks stay for now.
        if keys.iter().all(|&key| self.knows(key)) || self.by_derivative.len() > 2 * keys.len() {
            self.by_derivative.retain(|key, _| keys.contains(key));
        }
        let mut all = FxHashMap::<_, FxHashSet<_>>::default();
        for (function, variable) in self.by_derivative.values().flatten().cloned() {
            all.entry(function).or_default().insert(variable);
        }
        std::mem::replace(&mut self.all, all) != self.all
    }

    pub(crate) fn of(&self, db: &dyn Db, function: Item) -> Option<&FxHashSet<Name>> {
        (!self.all.is_empty()).then(|| self.all.get(&*qualified_name(db, function)))?
    }
}
