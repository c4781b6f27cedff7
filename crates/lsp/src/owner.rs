//! The one thread that owns the workspace.
//!
//! It applies edits in the order they came. Questions run on other threads, each with a snapshot of
//! the database, and the next edit unwinds them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Instant;

use salsa::{CancellationToken, Database};
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tower_lsp::jsonrpc::{self, Error};
use tower_lsp::lsp_types::Url;

use crate::client::show_internal_error;
use crate::files::lock;
use crate::library::Library;
use crate::view::{View, path_of};
use crate::workspace::Workspace;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Interruption {
    Cancelled,
    Panic,
}

pub(crate) fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, Interruption> {
    // A panic that another thread passed on comes again, as this one's own, on the next try.
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.is::<salsa::Cancelled>() {
        true => Interruption::Cancelled,
        false => Interruption::Panic,
    })
}

fn internal_error() -> Error {
    Error {
        message: "Ladera hit an internal error, which its log describes".into(),
        ..Error::internal_error()
    }
}

/// Runs slow work that needs no database on another thread, where it holds up no edit.
pub(crate) async fn apart<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> jsonrpc::Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|_| internal_error())
}

pub(crate) type Job = Box<dyn FnOnce(&mut Workspace) + Send>;

/// A pause in typing is a job too.
fn next_job(jobs: &mpsc::Receiver<Job>, workspace: &Workspace) -> Option<Job> {
    let Some(pause) = workspace.pause_at else {
        return jobs.recv().ok();
    };
    let wait = pause.checked_duration_since(Instant::now());
    let job = wait.and_then(|wait| jobs.recv_timeout(wait).ok());
    Some(job.unwrap_or_else(|| Box::new(Workspace::spread_edits)))
}

/// Stops a question's work when the client cancels it, which drops the future that awaits it.
#[derive(Default)]
struct CancelOnDrop(Arc<OnceLock<CancellationToken>>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        if let Some(token) = self.0.get() {
            token.cancel();
        }
    }
}

/// A handle on the owning thread.
#[derive(Clone)]
pub(crate) struct Owner(mpsc::Sender<Job>);

impl Owner {
    pub(crate) fn start(workers: Handle, library: Library) -> std::io::Result<Owner> {
        let (sender, jobs) = mpsc::channel::<Job>();
        let mut workspace = Workspace::new(Owner(sender.clone()), workers, library)?;
        let thread = std::thread::Builder::new().stack_size(ladera_ide::STACK_SIZE);
        thread.spawn(move || {
            while let Some(first) = next_job(&jobs, &workspace) {
                let batch = std::iter::once(first).chain(jobs.try_iter());
                for job in batch.chain([Box::new(Workspace::start_checks) as Job]) {
                    if guarded(|| job(&mut workspace)).is_err() {
                        show_internal_error("Close the file and open it again.");
                    }
                }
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

    /// Runs `job` on the owning thread, once all known changes on disk have been read.
    pub(crate) async fn ask_workspace<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Workspace) -> T + Send + 'static,
    ) -> jsonrpc::Result<T> {
        let (reply, answer) = oneshot::channel();
        self.run(|workspace| {
            workspace.spread_edits();
            workspace.after_scan(Box::new(|workspace| {
                if !reply.is_closed() {
                    _ = reply.send(guarded(|| job(workspace)));
                    mimalloc::collect(true);
                }
            }));
        });
        answer
            .await
            .ok()
            .and_then(Result::ok)
            .ok_or_else(internal_error)
    }

    /// Answers a question about a file as it is now; `None` if the server does not serve it.
    pub(crate) async fn ask<T: Send + 'static>(
        &self,
        uri: Url,
        question: impl Fn(&View) -> Option<T> + Clone + Send + 'static,
    ) -> jsonrpc::Result<Option<T>> {
        /// The second try knows all importers, and a third those of what the second found.
        const MAX_LOADS: usize = 2;
        let (mut asked_about, mut loads) = (None, 0);
        loop {
            let ((reply, answer), cancel) = (oneshot::channel(), CancelOnDrop::default());
            let (path, question, token) = (path_of(&uri), question.clone(), cancel.0.clone());
            self.run(move |workspace| {
                let found = workspace.snapshot(&path);
                match found.filter(|(stamp, _)| asked_about.is_none_or(|asked| asked == *stamp)) {
                    Some((stamp, load)) => {
                        _ = workspace.workers.spawn_blocking(move || {
                            let work = || {
                                let view = load()?;
                                _ = token.set(view.db.cancellation_token());
                                Some((question(&view), std::mem::take(&mut *lock(&view.wanted))))
                            };
                            if !reply.is_closed() {
                                _ = reply.send(Some((stamp, guarded(work))));
                            }
                        })
                    }
                    None => _ = reply.send(None),
                }
            });
            match answer.await {
                Ok(Some((stamp, Ok(Some((_, wanted))))))
                    if !wanted.is_empty() && loads < MAX_LOADS =>
                {
                    (asked_about, loads) = (Some(stamp), loads + 1);
                    self.ask_workspace(move |workspace| workspace.load_importers(&wanted))
                        .await?;
                }
                Ok(Some((_, Ok(answer)))) => return Ok(answer.and_then(|(answer, _)| answer)),
                // If the edit was to another document, the question still stands.
                Ok(Some((stamp, Err(Interruption::Cancelled)))) => asked_about = Some(stamp),
                Ok(None) if asked_about.is_none() => return Ok(None),
                Ok(None) => return Err(Error::content_modified()),
                Ok(Some((_, Err(Interruption::Panic)))) | Err(_) => return Err(internal_error()),
            }
        }
    }

    /// Publishes all diagnostics of open documents that are due.
    pub(crate) async fn flush(&self) {
        let (reply, done) = oneshot::channel();
        self.run(|workspace| {
            workspace.spread_edits();
            workspace.finish_checks();
            _ = reply.send(());
        });
        _ = done.await;
    }
}

#[test]
fn a_panic_fails_only_its_own_request() {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    let owner = Owner::start(runtime.handle().clone(), Library::default()).unwrap();
    let uri = Url::parse("untitled:1").unwrap();
    let text = "def f():\n    sin(1.0)\n".into();
    let item = tower_lsp::lsp_types::TextDocumentItem::new(uri.clone(), "loma".into(), 1, text);
    owner.run(|workspace| {
        workspace.client.pulls_diagnostics = true;
        workspace.open(item);
    });
    let failed =
        runtime.block_on(owner.ask(uri.clone(), |_| -> Option<()> { panic!("on purpose") }));
    assert_eq!(failed, Err(internal_error()));
    assert_eq!(
        runtime.block_on(owner.ask(uri, |view| view.version)),
        Ok(Some(1))
    );
}
