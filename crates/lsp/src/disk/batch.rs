//! Checking closed files, in a database that lasts no longer than the work.

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread;

use ladera_ide::{Database, Dialect, File, exports};
use ladera_project::{Modules, Projects, read_source};
use tower_lsp::lsp_types::{Diagnostic, DiagnosticSeverity, Range, Url};

use crate::answers::navigation::flat_symbols;
use crate::answers::reading::{self, SOURCE};
use crate::client::Client;
use crate::files::{Files, lock};
use crate::index::{DiskFile, Kind};
use crate::owner::guarded;
use crate::view::View;

pub(crate) struct Batch {
    db: Database,
    pub(super) files: Files,
}

impl Batch {
    pub(crate) fn new(around: &Files) -> Self {
        let mut files = around.clone();
        files.modules = Modules::with_buffers(lock(&around.desk).buffers.clone()).into();
        files.forget_faults();
        Batch {
            db: Database::new(),
            files,
        }
    }

    pub(super) fn text_at(&self, path: &Path) -> Option<String> {
        Some(self.files.modules.file_at(path)?.text(&self.db))
    }

    /// The file at `path`, which is `real` without links, with all that it imports.
    pub(crate) fn view(
        &mut self,
        projects: &Projects,
        path: &Path,
        real: &Path,
        uri: Url,
        client: Client,
    ) -> Result<View, String> {
        let (db, modules) = (&mut self.db, Arc::make_mut(&mut self.files.modules));
        let file = match modules.file_at(real) {
            Some(file) => file,
            None => {
                let config = projects
                    .config_for(path)
                    .map_err(|error| error.to_string())?;
                let (name, text) = (path.to_string_lossy(), read_source(path)?);
                let file = File::with_dialect(db, &name, &text, config.dialect(path));
                modules.insert(file, real.into(), config);
                modules.link(db, projects, &[file]);
                file
            }
        };
        Ok(View::closed(db, &self.files, file, uri, client))
    }

    /// Checks each file, given as it is listed and without links, and has `keep` take the result.
    ///
    /// Each thread has its own pages of memory. So the work runs on another, and this one copies the
    /// results, which would otherwise lie scattered over the database's pages and hold on to them.
    pub(super) fn check_all(
        &mut self,
        projects: &Projects,
        due: &[(PathBuf, PathBuf)],
        client: Client,
        mut keep: impl FnMut(&Path, Option<DiskFile>),
    ) {
        if due.is_empty() {
            return;
        }
        let (sender, results) = mpsc::channel();
        let work = move || {
            for (path, real) in due {
                _ = sender.send(self.check(projects, path, real, client));
            }
        };
        thread::scope(|scope| {
            let worker = thread::Builder::new().stack_size(ladera_ide::STACK_SIZE);
            let worker = worker
                .spawn_scoped(scope, work)
                .expect("the server can start threads");
            for ((_, real), checked) in due.iter().zip(results) {
                keep(real, checked.as_ref().cloned());
            }
            // Unlike the end of the scope, this waits until the thread has given up its pages.
            _ = worker.join();
        });
    }

    fn check(
        &mut self,
        projects: &Projects,
        path: &Path,
        real: &Path,
        client: Client,
    ) -> Option<DiskFile> {
        let uri = Url::from_file_path(path).ok()?;
        // A classic file shares nothing, so its memory can go at once.
        let mut alone = None;
        let (batch, kind) = match projects.config_for(path).ok()?.dialect(path) {
            Dialect::Classic => (alone.insert(Batch::new(&self.files)), Kind::Classic),
            Dialect::Full => (self, Kind::Module),
        };
        let checked = guarded(|| {
            let view = batch.view(projects, path, real, uri.clone(), client)?;
            let limit = if kind == Kind::Module { usize::MAX } else { 0 };
            Ok(DiskFile {
                diagnostics: reading::diagnostics(&view),
                symbols: flat_symbols(&view),
                exports: exports(&view.db, view.file, "", limit),
                sought: view.files.modules.sought(view.file).to_vec(),
                uri: view.uri,
                kind,
            })
        });
        let checked = checked.unwrap_or_else(|_| {
            Err("Ladera hit an internal error, which its log describes".into())
        });
        Some(checked.unwrap_or_else(|message| failure(uri, kind, Range::default(), message)))
    }
}

pub(super) fn failure(uri: Url, kind: Kind, range: Range, message: String) -> DiskFile {
    let (severity, source) = (Some(DiagnosticSeverity::ERROR), Some(SOURCE.into()));
    DiskFile {
        diagnostics: vec![Diagnostic::new(
            range, severity, None, source, message, None, None,
        )],
        ..DiskFile::empty(uri, kind)
    }
}
