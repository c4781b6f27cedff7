//! Passing a change on to the files that import what has changed.
//!
//! Open ones are in the database, which redoes only what an edit has reached. Closed ones are checked
//! afresh, so an edit reaches them only if it changes the module's interface, and else when it is saved.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ladera_ide::{Database, Dialect, File, interface_hash};
use ladera_project::{Buffers, Modules, Projects, read_source};
use rustc_hash::FxHashSet;

use super::diagnostics::Check;
use super::{Document, Workspace};
use crate::client::request;
use crate::files::lock;

/// How long typing must stop before other files are looked at.
pub(super) const PAUSE: Duration = Duration::from_millis(50);

/// How much of a document its importers have seen.
#[derive(Default)]
pub(super) struct Spread {
    is_due: bool,
    /// `None` while they know only the file on disk, or there are none.
    interface: Option<u64>,
    /// Whether the closed ones were last checked against other bodies.
    has_new_bodies: bool,
}

impl Spread {
    pub(super) fn forget_interface(&mut self) {
        self.interface = self.interface.map(|hash| !hash);
    }
}

impl Workspace {
    pub(super) fn await_pause(&mut self) {
        self.pause_at.get_or_insert(Instant::now() + PAUSE);
    }

    pub(super) fn change_modules<T>(
        &mut self,
        change: impl FnOnce(&mut Modules, &mut Database) -> T,
    ) -> T {
        let outcome = change(Arc::make_mut(&mut self.files.modules), &mut self.db);
        self.files.forget_faults();
        self.await_pause();
        self.has_new_links = true;
        outcome
    }

    pub(super) fn load(&mut self, projects: &Projects, path: &Path) -> Option<File> {
        let loaded = self.files.modules.file_at(path);
        loaded.or_else(|| self.change_modules(|modules, db| modules.load(db, projects, path).ok()))
    }

    /// They stay until a document is closed.
    pub(crate) fn load_importers(&mut self, modules: &[File]) {
        let importers = modules.iter().flat_map(|&it| self.files.importers(it));
        let projects = Projects::default();
        for path in Vec::from_iter(importers.map(Path::to_path_buf)) {
            self.load(&projects, &path);
        }
    }

    pub(super) fn note_edit(&mut self, document: &mut Document) {
        if document.file.dialect(&self.db) == Dialect::Full || document.spread.interface.is_some() {
            self.files.note_edit(document.file);
            document.spread.is_due = true;
            self.pause_at = Some(Instant::now() + PAUSE);
        }
    }

    /// Lets the disk stand for a document again. The next scan tells its closed importers.
    pub(super) fn release(&mut self, document: &Document) {
        self.change_modules(|modules, db| {
            modules.release(db, &Projects::default(), document.file);
            modules.sweep(db);
        });
        let path = &document.real_path;
        Arc::make_mut(&mut lock(&self.files.desk).buffers).remove(path);
        let (open, closed) = self.dependents_of(std::slice::from_ref(path));
        self.doubt(&open, true);
        if document.spread.interface.is_some() {
            self.recheck(closed);
        }
    }

    /// The open and the closed files that lead to one at `paths`.
    fn dependents_of(&self, paths: &[PathBuf]) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let all = self.files.dependents(paths.iter().map(PathBuf::as_path));
        let all = all.into_iter().map(Path::to_path_buf);
        let (open, mut closed): (Vec<_>, Vec<_>) = all.partition(|it| self.files.is_open(it));
        closed.retain(|path| self.files.index.get(path).is_some());
        (open, closed)
    }

    /// Has these documents' diagnostics sent again if they differ.
    fn doubt(&mut self, open: &[PathBuf], has_new_types: bool) {
        for document in self.documents.values_mut() {
            if open.contains(&document.real_path) {
                (document.check, document.is_doubted) = (Check::Stale, true);
            }
        }
        let refreshes = [
            (self.client.refreshes_hints, "workspace/inlayHint/refresh"),
            (
                self.client.refreshes_tokens,
                "workspace/semanticTokens/refresh",
            ),
        ];
        for (is_understood, method) in refreshes {
            if is_understood && has_new_types && !open.is_empty() {
                request(method, None);
            }
        }
    }

    fn recheck(&mut self, closed: Vec<PathBuf>) {
        if !closed.is_empty() {
            self.order(Vec::new(), closed);
        }
    }

    /// Tells the importers of each document that has been edited.
    pub(crate) fn spread_edits(&mut self) {
        self.pause_at = None;
        self.refresh_shown();
        if std::mem::take(&mut self.has_new_links) {
            lock(&self.files.desk).sought = self.files.modules.all_sought().cloned().collect();
        }
        let due = self.documents.iter().filter(|(_, it)| it.spread.is_due);
        for path in Vec::from_iter(due.map(|(path, _)| path.clone())) {
            self.spread(&path);
        }
    }

    fn spread(&mut self, path: &Path) {
        let (db, document) = (&self.db, &self.documents[path]);
        let (real_path, seen) = (document.real_path.clone(), document.spread.interface);
        let (open, mut closed) = self.dependents_of(std::slice::from_ref(&real_path));
        if open.is_empty() && closed.is_empty() {
            return;
        }
        let (interface, text) = (interface_hash(db, document.file), document.file.text(db));
        let is_as_checked = seen.is_none()
            && read_source(&real_path).as_ref() == Ok(&text)
            && self.files.is_selected(&Projects::default(), &real_path);
        let has_new_types = seen != Some(interface) && !is_as_checked;
        if !has_new_types {
            let index = &self.files.index;
            closed.retain(|it| {
                !is_as_checked && index.get(it).is_some_and(|it| it.points_elsewhere())
            });
        }
        Arc::make_mut(&mut lock(&self.files.desk).buffers).insert(real_path, text);
        self.doubt(&open, has_new_types);
        self.recheck(closed);
        if let Some(document) = self.documents.get_mut(path) {
            document.spread = Spread {
                is_due: false,
                interface: Some(interface),
                has_new_bodies: !has_new_types && !is_as_checked,
            };
        }
    }

    /// The closed files that have yet to be checked against the bodies of the `saved` documents.
    pub(super) fn outdated_by_saving(&mut self, saved: &[PathBuf]) -> Vec<PathBuf> {
        self.spread_edits();
        let mut paths = Vec::new();
        for path in saved {
            if let Some(document) = self.documents.get_mut(path)
                && std::mem::take(&mut document.spread.has_new_bodies)
            {
                paths.push(document.real_path.clone());
            }
        }
        self.dependents_of(&paths).1
    }

    /// A file that was `checked` against the `seen` texts may be an importer that later edits did not know of.
    pub(super) fn catch_up(&mut self, seen: &Buffers, checked: &FxHashSet<PathBuf>) {
        let now = lock(&self.files.desk).buffers.clone();
        let edited = now
            .keys()
            .chain(seen.keys())
            .filter(|it| now.get(*it) != seen.get(*it));
        let (_, mut closed) = self.dependents_of(&Vec::from_iter(edited.cloned()));
        closed.retain(|path| checked.contains(path));
        self.recheck(closed);
    }

    /// Takes in the files that a scan found `touched`, after which it `checked` some.
    pub(super) fn follow_disk(
        &mut self,
        projects: &Projects,
        touched: &[PathBuf],
        checked: &FxHashSet<PathBuf>,
    ) {
        let (open, mut closed) = self.dependents_of(touched);
        let has_news = self.change_modules(|modules, db| modules.refresh(db, projects, touched));
        closed.retain(|path| !checked.contains(path));
        self.doubt(&open, has_news);
        self.recheck(closed);
    }
}
