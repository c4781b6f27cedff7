//! The open documents, and the one thread that owns their database.
//!
//! The owner applies edits in the order they came. Questions run on other threads, each with a
//! snapshot of the database, and the next edit unwinds them.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc;

use ladera_ide::{Database, Encoding, File};
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tower_lsp::jsonrpc::{self, Error};
use tower_lsp::lsp_types::notification::{PublishDiagnostics, ShowMessage};
use tower_lsp::lsp_types::{
    Diagnostic, DidChangeTextDocumentParams, MessageType, PublishDiagnosticsParams,
    ShowMessageParams, TextDocumentItem, Url,
};

use crate::convert;
use crate::framing::notify;

/// One document as it was at some moment. Edits wait until it is dropped.
pub(crate) struct View {
    pub(crate) db: Database,
    pub(crate) file: File,
    pub(crate) uri: Url,
    pub(crate) encoding: Encoding,
    stamp: Stamp,
}

/// Tells apart all states of all documents.
type Stamp = u64;

enum Interruption {
    Edit,
    Panic,
}

fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, Interruption> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast_ref() {
        Some(salsa::Cancelled::PendingWrite) => Interruption::Edit,
        _ => Interruption::Panic,
    })
}

fn show_internal_error(consequence: &str) {
    let message = format!("Ladera hit an internal error, which its log describes. {consequence}");
    notify::<ShowMessage>(ShowMessageParams {
        typ: MessageType::ERROR,
        message,
    });
}

type Job = Box<dyn FnOnce(&mut Workspace) + Send>;

/// A handle on the owning thread.
#[derive(Clone)]
pub(crate) struct Owner(mpsc::Sender<Job>);

impl Owner {
    pub(crate) fn start(workers: Handle) -> std::io::Result<Owner> {
        let (sender, jobs) = mpsc::channel();
        let mut workspace = Workspace {
            db: Database::new(),
            encoding: Encoding::Utf16,
            documents: HashMap::new(),
            files: HashMap::new(),
            last_stamp: 0,
            owner: Owner(sender.clone()),
            workers,
        };
        std::thread::Builder::new()
            .stack_size(ladera_ide::STACK_SIZE)
            .spawn(move || {
                while let Ok(first) = jobs.recv() {
                    for job in std::iter::once(first).chain(jobs.try_iter()) {
                        if guarded(|| job(&mut workspace)).is_err() {
                            show_internal_error("Close the file and open it again.");
                        }
                    }
                    workspace.start_checks();
                }
            })?;
        Ok(Owner(sender))
    }

    /// Queues `job` behind all earlier ones.
    pub(crate) fn run(&self, job: impl FnOnce(&mut Workspace) + Send + 'static) {
        self.0
            .send(Box::new(job))
            .expect("the owning thread outlives its handles");
    }

    /// Answers a question about a document as it is now; `None` if the server does not serve it.
    pub(crate) async fn ask<T: Send + 'static>(
        &self,
        uri: Url,
        question: impl Fn(&View) -> Option<T> + Clone + Send + 'static,
    ) -> jsonrpc::Result<Option<T>> {
        let mut asked_about = None;
        loop {
            let (reply, answer) = oneshot::channel();
            let (path, question) = (convert::path(&uri), question.clone());
            self.run(move |workspace| {
                match workspace
                    .documents
                    .get(&path)
                    .map(|document| workspace.view(document))
                {
                    Some(view) if asked_about.is_none_or(|stamp| stamp == view.stamp) => {
                        workspace.workers.spawn_blocking(move || {
                            reply
                                .send(Some((view.stamp, guarded(|| question(&view)))))
                                .is_ok()
                        });
                    }
                    _ => _ = reply.send(None),
                }
            });
            match answer.await {
                Ok(Some((_, Ok(answer)))) => return Ok(answer),
                // If the edit was to another document, the question still stands.
                Ok(Some((stamp, Err(Interruption::Edit)))) => asked_about = Some(stamp),
                Ok(None) if asked_about.is_none() => return Ok(None),
                Ok(None) => return Err(Error::content_modified()),
                Ok(Some((_, Err(Interruption::Panic)))) | Err(_) => {
                    return Err(Error::internal_error());
                }
            }
        }
    }

    /// Publishes all diagnostics that are due.
    pub(crate) async fn flush(&self) {
        let (reply, done) = oneshot::channel();
        self.run(|workspace| {
            for view in workspace.take_unpublished(&[Progress::Stale, Progress::Checking]) {
                workspace.finish_check(&view.uri, view.stamp, check(&view));
            }
            _ = reply.send(());
        });
        _ = done.await;
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Stale,
    Checking,
    Published,
}

struct Document {
    /// As the client spells it.
    uri: Url,
    file: File,
    version: i32,
    stamp: Stamp,
    diagnostics: Progress,
}

pub(crate) struct Workspace {
    db: Database,
    pub(crate) encoding: Encoding,
    documents: HashMap<PathBuf, Document>,
    /// Every file opened so far. Salsa never frees one, so opening it again uses it again.
    files: HashMap<PathBuf, File>,
    last_stamp: Stamp,
    owner: Owner,
    workers: Handle,
}

impl Workspace {
    fn view(&self, document: &Document) -> View {
        let Document { file, stamp, .. } = *document;
        View {
            db: self.db.clone(),
            file,
            uri: document.uri.clone(),
            encoding: self.encoding,
            stamp,
        }
    }

    fn store(&mut self, uri: Url, file: File, version: i32) {
        self.last_stamp += 1;
        let document = Document {
            uri,
            file,
            version,
            stamp: self.last_stamp,
            diagnostics: Progress::Stale,
        };
        self.documents
            .insert(convert::path(&document.uri), document);
    }

    pub(crate) fn open(&mut self, item: TextDocumentItem) {
        let path = convert::path(&item.uri);
        if item.language_id != "loma" && !ladera_ide::is_loma_path(&path) {
            return;
        }
        let file = self
            .files
            .remove(&path)
            .unwrap_or_else(|| File::new(&mut self.db, &path.to_string_lossy(), ""));
        file.set_text(&mut self.db, &item.text);
        self.files.insert(path, file);
        self.store(item.uri, file, item.version);
    }

    pub(crate) fn change(&mut self, params: DidChangeTextDocumentParams) {
        // Both maps lack the file meanwhile, so that a panic leaves no half-edited text in use.
        let path = convert::path(&params.text_document.uri);
        let Some(document) = self.documents.remove(&path) else {
            return;
        };
        self.files.remove(&path);
        for change in params.content_changes {
            match change
                .range
                .map(|range| convert::text_range(&self.view(&document), range))
            {
                Some(range) => document.file.edit(&mut self.db, range, &change.text),
                None => document.file.set_text(&mut self.db, &change.text),
            }
        }
        self.files.insert(path, document.file);
        self.store(document.uri, document.file, params.text_document.version);
    }

    pub(crate) fn close(&mut self, uri: &Url) {
        if let Some(document) = self.documents.remove(&convert::path(uri)) {
            document.file.set_text(&mut self.db, "");
            notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(
                document.uri,
                Vec::new(),
                None,
            ));
        }
    }

    /// Views of the documents in one of these states, the latest edited first, now marked as being checked.
    fn take_unpublished(&mut self, states: &[Progress]) -> Vec<View> {
        let is_due = |document: &Document| states.contains(&document.diagnostics);
        let mut views: Vec<View> = self
            .documents
            .values()
            .filter(|document| is_due(document))
            .map(|document| self.view(document))
            .collect();
        views.sort_by_key(|view| std::cmp::Reverse(view.stamp));
        for document in self
            .documents
            .values_mut()
            .filter(|document| is_due(document))
        {
            document.diagnostics = Progress::Checking;
        }
        views
    }

    fn start_checks(&mut self) {
        let (views, owner) = (
            self.take_unpublished(&[Progress::Stale]),
            self.owner.clone(),
        );
        if views.is_empty() {
            return;
        }
        self.workers.spawn_blocking(move || {
            for view in views {
                let (uri, stamp, outcome) = (view.uri.clone(), view.stamp, check(&view));
                owner.run(move |workspace| workspace.finish_check(&uri, stamp, outcome));
            }
        });
    }

    fn finish_check(
        &mut self,
        uri: &Url,
        stamp: Stamp,
        outcome: Result<Vec<Diagnostic>, Interruption>,
    ) {
        let Some(document) = self.documents.get_mut(&convert::path(uri)) else {
            return;
        };
        if document.stamp != stamp || document.diagnostics == Progress::Published {
            return;
        }
        document.diagnostics = Progress::Published;
        match outcome {
            Ok(diagnostics) => {
                notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(
                    uri.clone(),
                    diagnostics,
                    Some(document.version),
                ));
            }
            Err(Interruption::Edit) => document.diagnostics = Progress::Stale,
            Err(Interruption::Panic) => {
                show_internal_error("This file's diagnostics are out of date.")
            }
        }
    }
}

fn check(view: &View) -> Result<Vec<Diagnostic>, Interruption> {
    guarded(|| {
        let diagnostics = ladera_ide::diagnostics(&view.db, view.file);
        diagnostics
            .iter()
            .map(|diagnostic| convert::diagnostic(view, diagnostic))
            .collect()
    })
}
