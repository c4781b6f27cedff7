//! What is kept of the files that are not open, by path without links.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ladera_ide::{Name, OutlineKind};
use rustc_hash::FxHashMap;
use tower_lsp::lsp_types::{Diagnostic, Url};

use crate::answers::navigation::FlatSymbol;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Classic,
    Module,
    /// A `loma.toml`, or a module that is only imported.
    Other,
}

#[derive(Clone)]
pub(crate) struct DiskFile {
    pub(crate) uri: Url,
    pub(crate) kind: Kind,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) symbols: Vec<FlatSymbol>,
    pub(crate) exports: Vec<(Name, OutlineKind)>,
    /// Where its imports were looked for.
    pub(crate) sought: Vec<PathBuf>,
}

impl DiskFile {
    pub(crate) fn empty(uri: Url, kind: Kind) -> Self {
        DiskFile {
            uri,
            kind,
            diagnostics: Vec::new(),
            symbols: Vec::new(),
            exports: Vec::new(),
            sought: Vec::new(),
        }
    }

    /// Whether a diagnostic of it names a place in another file, which any edit there can move.
    pub(crate) fn points_elsewhere(&self) -> bool {
        let related = self
            .diagnostics
            .iter()
            .flat_map(|it| &it.related_information);
        related.flatten().any(|it| it.location.uri != self.uri)
    }
}

pub(crate) type Definition = (Name, OutlineKind, Arc<Path>);

#[derive(Clone, Default)]
pub(crate) struct Index {
    files: BTreeMap<Arc<Path>, Arc<DiskFile>>,
    seekers: OnceLock<FxHashMap<PathBuf, Vec<Arc<Path>>>>,
    /// Sorted by name.
    definitions: OnceLock<Vec<Definition>>,
}

impl Index {
    pub(crate) fn get(&self, path: &Path) -> Option<&DiskFile> {
        self.files.get(path).map(Arc::as_ref)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Path, &DiskFile)> {
        self.files.iter().map(|(path, file)| (&**path, &**file))
    }

    pub(crate) fn modules(&self) -> impl Iterator<Item = &Path> {
        self.iter()
            .filter_map(|(path, file)| (file.kind == Kind::Module).then_some(path))
    }

    /// Returns the entry that was there.
    pub(crate) fn replace(&mut self, path: &Path, new: Option<DiskFile>) -> Option<Arc<DiskFile>> {
        let (old, new) = (self.files.remove(path), new.map(Arc::new));
        let both = [&old, &new].map(Option::as_deref);
        let [before, after] = both.map(|file| file.map(|it| &it.sought));
        if before != after {
            self.seekers.take();
        }
        let [before, after] = both.map(|file| file.map(|it| &it.exports));
        if before != after {
            self.definitions.take();
        }
        self.files.extend(new.map(|new| (path.into(), new)));
        old
    }

    /// The files whose imports were looked for at `path`.
    pub(crate) fn seekers(&self, path: &Path) -> impl Iterator<Item = &Path> + use<'_> {
        let seekers = self.seekers.get_or_init(|| {
            let mut seekers = FxHashMap::<_, Vec<_>>::default();
            for (seeker, file) in &self.files {
                for sought in &file.sought {
                    seekers
                        .entry(sought.clone())
                        .or_default()
                        .push(seeker.clone());
                }
            }
            seekers
        });
        seekers.get(path).into_iter().flatten().map(Arc::as_ref)
    }

    /// The modules' definitions that start with `prefix`, in alphabetical order.
    pub(crate) fn definitions(&self, prefix: &str) -> impl Iterator<Item = &Definition> {
        let all = self.definitions.get_or_init(|| {
            let mut all = Vec::new();
            for (path, file) in &self.files {
                let exports = file.exports.iter().cloned();
                all.extend(exports.map(|(name, kind)| (name, kind, path.clone())));
            }
            all.sort_by(|a, b| a.0.cmp(&b.0));
            all
        });
        let from = &all[all.partition_point(|(name, ..)| name.as_str() < prefix)..];
        from.iter()
            .take_while(move |(name, ..)| name.starts_with(prefix))
    }
}
