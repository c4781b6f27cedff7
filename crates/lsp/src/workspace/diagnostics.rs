//! Getting diagnostics to the client, by one way at a time for each file.
//!
//! An open document's are pulled if the client can pull, and pushed otherwise. Those of the other
//! files are pushed until the client first pulls the whole workspace's, which many never do.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use tower_lsp::lsp_types::notification::PublishDiagnostics;
use tower_lsp::lsp_types::*;

use super::{Stamp, Workspace};
use crate::answers::reading;
use crate::client::{request, show_internal_error};
use crate::files::lock;
use crate::framing::notify;
use crate::index::DiskFile;
use crate::owner::{Interruption, guarded};
use crate::view::{View, path_of};

/// How far the pushing of a document's diagnostics has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Check {
    Stale,
    /// With a number that no other check has.
    Running(Stamp),
    Published,
}

fn publish(uri: Url, diagnostics: Vec<Diagnostic>, version: Option<i32>) {
    notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(uri, diagnostics, version));
}

fn hash(diagnostics: &[Diagnostic], opening: Stamp) -> u64 {
    let mut hasher = DefaultHasher::new();
    (opening, serde_json::to_vec(diagnostics).ok()).hash(&mut hasher);
    hasher.finish()
}

/// The answer to a pull. Its id is a hash of the diagnostics, so it needs no memory, and of
/// [`View::opening`], because a client may drop the diagnostics when it closes a file and keep the id.
pub(crate) fn report(
    items: Vec<Diagnostic>,
    opening: Stamp,
    previous: Option<&str>,
) -> DocumentDiagnosticReportKind {
    let result_id = format!("{:x}", hash(&items, opening));
    if previous == Some(&result_id) {
        return UnchangedDocumentDiagnosticReport { result_id }.into();
    }
    let result_id = Some(result_id);
    FullDocumentDiagnosticReport { result_id, items }.into()
}

impl Workspace {
    /// Views of the documents whose state `is_wanted`, the latest edited first, now marked as running.
    /// A client that pulls needs a check only to hear that it should.
    fn take_due(&mut self, is_wanted: fn(Check) -> bool) -> Vec<(Stamp, View)> {
        let is_pushed = !self.client.pulls_diagnostics;
        let is_due = |it: &super::Document| {
            it.is_served && (is_pushed || it.is_doubted) && is_wanted(it.check)
        };
        let mut due = Vec::from_iter(self.documents.values().filter(|it| is_due(it)));
        due.sort_by_key(|it| Reverse(it.stamp));
        self.last_stamp += 1;
        let views = due
            .into_iter()
            .map(|it| (self.last_stamp, self.view(it)))
            .collect();
        for document in self.documents.values_mut().filter(|it| is_due(it)) {
            document.check = Check::Running(self.last_stamp);
        }
        views
    }

    pub(crate) fn start_checks(&mut self) {
        let (views, owner) = (
            self.take_due(|check| check == Check::Stale),
            self.owner.clone(),
        );
        if views.is_empty() {
            return;
        }
        self.workers.spawn_blocking(move || {
            for (stamp, view) in views {
                let outcome = guarded(|| reading::diagnostics(&view));
                let View { uri, .. } = view;
                owner.run(move |workspace| workspace.finish_check(uri, stamp, outcome));
            }
        });
    }

    /// Runs all checks that are due, on this thread.
    pub(crate) fn finish_checks(&mut self) {
        for (stamp, view) in self.take_due(|check| check != Check::Published) {
            self.finish_check(
                view.uri.clone(),
                stamp,
                guarded(|| reading::diagnostics(&view)),
            );
        }
    }

    fn finish_check(
        &mut self,
        uri: Url,
        stamp: Stamp,
        outcome: Result<Vec<Diagnostic>, Interruption>,
    ) {
        let document = self.documents.get_mut(&path_of(&uri));
        let Some(document) = document.filter(|it| it.check == Check::Running(stamp)) else {
            return;
        };
        document.check = Check::Published;
        match outcome {
            Ok(diagnostics) => {
                let found = Some(hash(&diagnostics, 0));
                match std::mem::replace(&mut document.found, found) == found {
                    true => {}
                    false if self.client.pulls_diagnostics => self.ask_to_pull_again(),
                    false => publish(uri, diagnostics, Some(document.version)),
                }
            }
            Err(Interruption::Cancelled) => document.check = Check::Stale,
            Err(Interruption::Panic) => {
                show_internal_error("This file's diagnostics are out of date.")
            }
        }
    }

    /// Follows a file's diagnostics from the disk to an open document, or back.
    pub(super) fn switch_source(&mut self, path: &Path, uri: Url, is_served: bool) {
        let pulls = self.client.pulls_diagnostics;
        if is_served {
            if let Some(earlier) = self.pushed.remove(path)
                && (pulls || earlier != uri)
            {
                publish(earlier, Vec::new(), None);
            }
            return;
        }
        if !pulls {
            self.pushed.insert(path.into(), uri);
        }
        // Through a link, one file can be open twice.
        let twin = self.served().find(|other| other.real_path == path);
        match twin.map(|twin| (twin.uri.clone(), twin.version)) {
            Some(address) => lock(&self.files.desk).open.insert(path.into(), address),
            None => lock(&self.files.desk).open.remove(path),
        };
        self.push_from_disk(path);
        self.rescan(vec![path.into()]);
    }

    fn push_from_disk(&mut self, path: &Path) {
        let is_pushed = !self.is_pulled && !self.files.is_open(path);
        let file =
            (self.files.index.get(path)).filter(|it| is_pushed && !it.diagnostics.is_empty());
        if let Some(earlier) = self.pushed.remove(path)
            && file.is_none_or(|file| file.uri != earlier)
        {
            publish(earlier, Vec::new(), None);
        }
        if let Some(file) = file {
            self.pushed.insert(path.into(), file.uri.clone());
            publish(file.uri.clone(), file.diagnostics.clone(), None);
        }
    }

    /// Returns whether the file's diagnostics have changed.
    pub(super) fn replace_on_disk(&mut self, path: &Path, new: Option<DiskFile>) -> bool {
        let old = Arc::make_mut(&mut self.files.index).replace(path, new);
        let files = [old.as_deref(), self.files.index.get(path)];
        let [before, after] = files.map(|file| file.map_or(&[][..], |file| &file.diagnostics));
        let is_news = before != after && !self.files.is_open(path);
        if is_news {
            self.push_from_disk(path);
        }
        is_news
    }

    pub(super) fn ask_to_pull_again(&self) {
        if self.client.pulls_diagnostics && self.client.refreshes_diagnostics {
            request("workspace/diagnostic/refresh", None);
        }
    }

    /// Reports on each file that has diagnostics, or that the client knows of.
    pub(crate) fn pull_all(
        &mut self,
        previous: Vec<PreviousResultId>,
    ) -> WorkspaceDiagnosticReport {
        self.is_pulled = true;
        for (_, uri) in self.pushed.drain() {
            publish(uri, Vec::new(), None);
        }
        let mut previous: HashMap<_, _> = previous
            .into_iter()
            .map(|it| (path_of(&it.uri), it))
            .collect();
        let open = self.served().map(|it| {
            let diagnostics = reading::diagnostics(&self.view(it));
            (&it.uri, Some(it.version.into()), it.opening, diagnostics)
        });
        let closed = (self.closed()).map(|file| (&file.uri, None, 0, file.diagnostics.clone()));
        let mut items = Vec::new();
        for (uri, version, opening, diagnostics) in open.chain(closed) {
            let known = previous.remove(&path_of(uri)).map(|it| it.value);
            if known.is_some() || !diagnostics.is_empty() {
                items.push(entry(
                    uri.clone(),
                    version,
                    report(diagnostics, opening, known.as_deref()),
                ));
            }
        }
        let gone = previous.into_values();
        items.extend(gone.map(|it| entry(it.uri, None, report(Vec::new(), 0, Some(&it.value)))));
        WorkspaceDiagnosticReport { items }
    }
}

fn entry(
    uri: Url,
    version: Option<i64>,
    report: DocumentDiagnosticReportKind,
) -> WorkspaceDocumentDiagnosticReport {
    match report {
        DocumentDiagnosticReportKind::Full(report) => WorkspaceFullDocumentDiagnosticReport {
            uri,
            version,
            full_document_diagnostic_report: report,
        }
        .into(),
        DocumentDiagnosticReportKind::Unchanged(report) => {
            WorkspaceUnchangedDocumentDiagnosticReport {
                uri,
                version,
                unchanged_document_diagnostic_report: report,
            }
            .into()
        }
    }
}
