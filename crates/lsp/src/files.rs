//! The files of one database, and those around them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ladera_ide::{Database, Diagnostic, File, diagnose};
use ladera_project::{Buffers, Faults, Modules, Projects};
use rustc_hash::{FxHashMap, FxHashSet};
use tower_lsp::lsp_types::Url;

use crate::index::Index;
use crate::library::Library;

/// A cancelled question unwinds, and may hold a lock then.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What the workspace's owner tells the other threads. Its paths are without links.
#[derive(Default)]
pub(crate) struct Desk {
    /// The URI and version of each document that is served.
    pub(crate) open: FxHashMap<PathBuf, (Url, i32)>,
    /// The text of those that another file imports, as of the last pause in typing.
    pub(crate) buffers: Arc<Buffers>,
    /// Where the imports of the owner's database were looked for.
    pub(crate) sought: Vec<PathBuf>,
}

#[derive(Clone, Default)]
pub(crate) struct Files {
    pub(crate) roots: Arc<Vec<PathBuf>>,
    pub(crate) modules: Arc<Modules>,
    pub(crate) index: Arc<Index>,
    pub(crate) desk: Arc<Mutex<Desk>>,
    pub(crate) library: Arc<Library>,
    faults: Arc<Mutex<(Faults, Projects)>>,
}

impl Files {
    /// What `lsp-cli check` reports.
    pub(crate) fn diagnostics(&self, db: &Database, file: File) -> Vec<Diagnostic> {
        let mut diagnostics = diagnose(db, file);
        if file.imported_files(db).next().is_some() {
            let (faults, projects) = &mut *lock(&self.faults);
            let is_reported = |module| {
                let path = self.modules.path(module);
                path.is_some_and(|path| self.is_open(path) || self.is_selected(projects, path))
            };
            faults.add(db, file, &mut diagnostics, is_reported, |it| {
                diagnose(db, it)
            });
        }
        self.modules.config(file).apply_levels(&mut diagnostics);
        diagnostics
    }

    /// Call it after any change but an edit that leaves the imports alone.
    pub(crate) fn forget_faults(&mut self) {
        self.faults = Arc::default();
    }

    pub(crate) fn note_edit(&mut self, file: File) {
        if lock(&self.faults).0.depends_on(file) {
            self.forget_faults();
        }
    }

    /// Whether an open document stands in for this file on disk.
    pub(crate) fn is_open(&self, path: &Path) -> bool {
        lock(&self.desk).open.contains_key(path)
    }

    pub(crate) fn is_selected(&self, projects: &Projects, path: &Path) -> bool {
        self.roots.iter().any(|root| projects.selects(root, path))
    }

    /// The file's URI as the client spells it, and its version if it is open.
    pub(crate) fn address(&self, db: &Database, file: File) -> Option<(Url, Option<i32>)> {
        let Some(path) = self.modules.path(file) else {
            let path = self.library.install(file.path(db).as_ref()).ok()?;
            return Some((Url::from_file_path(path).ok()?, None));
        };
        if let Some((uri, version)) = lock(&self.desk).open.get(path) {
            return Some((uri.clone(), Some(*version)));
        }
        Some((self.uri_on_disk(path)?, None))
    }

    /// Through the workspace's folder that holds it, which may be a link.
    pub(crate) fn uri_on_disk(&self, path: &Path) -> Option<Url> {
        if let Some(known) = self.index.get(path) {
            return Some(known.uri.clone());
        }
        let through =
            |root: &PathBuf| Some(root.join(path.strip_prefix(root.canonicalize().ok()?).ok()?));
        Url::from_file_path(
            self.roots
                .iter()
                .find_map(through)
                .as_deref()
                .unwrap_or(path),
        )
        .ok()
    }

    /// The files, open or not, that import one at `paths` at any remove, or would if it existed.
    pub(crate) fn dependents<'a>(
        &'a self,
        paths: impl IntoIterator<Item = &'a Path>,
    ) -> FxHashSet<&'a Path> {
        let (mut due, mut found) = (Vec::from_iter(paths), FxHashSet::default());
        while let Some(path) = due.pop() {
            let loaded = self.modules.seekers(path).iter();
            let loaded = loaded.filter_map(|&file| self.modules.path(file));
            let seekers = loaded.chain(self.index.seekers(path));
            due.extend(seekers.filter(|seeker| found.insert(*seeker)));
        }
        found
    }

    /// The files that may use a name of `module`, whether or not they are loaded.
    pub(crate) fn importers(&self, module: File) -> FxHashSet<&Path> {
        match self.modules.path(module) {
            Some(path) => self.dependents([path]),
            None => {
                let loaded = self.modules.files().map(|(path, _)| path.as_path());
                loaded.chain(self.index.modules()).collect()
            }
        }
    }
}
