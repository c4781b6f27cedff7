//! What the client can do, and what the server asks of it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;

use ladera_ide::Encoding;
use serde_json::{Value, json};
use tower_lsp::lsp_types::notification::ShowMessage;
use tower_lsp::lsp_types::{ClientCapabilities, MessageType, ShowMessageParams};

use crate::framing::{notify, send};

/// The capabilities that change what the server sends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Client {
    pub(crate) encoding: Encoding,
    pub(crate) hover_markdown: bool,
    pub(crate) completion_markdown: bool,
    pub(crate) signature_markdown: bool,
    pub(crate) snippets: bool,
    pub(crate) insert_replace: bool,
    pub(crate) label_offsets: bool,
    pub(crate) definition_links: bool,
    pub(crate) type_definition_links: bool,
    pub(crate) hierarchical_symbols: bool,
    pub(crate) document_changes: bool,
    pub(crate) prepare_rename: bool,
    pub(crate) folding_limit: usize,
    pub(crate) pulls_diagnostics: bool,
    pub(crate) refreshes_diagnostics: bool,
    pub(crate) refreshes_hints: bool,
    pub(crate) refreshes_tokens: bool,
    pub(crate) watches_files: bool,
    pub(crate) shows_progress: bool,
    pub(crate) shows_documents: bool,
}

impl Client {
    pub(crate) fn new(capabilities: &ClientCapabilities) -> Self {
        let all = json!(capabilities);
        let get = |path: &str| all.pointer(path).unwrap_or(&Value::Null);
        let text = |path: &str| get(&format!("/textDocument/{path}"));
        let lists = |list: &Value, entry: &str| {
            list.as_array().is_some_and(|it| it.contains(&entry.into()))
        };
        let item = |path: &str| text(&format!("completion/completionItem/{path}"));
        let signature = |path: &str| text(&format!("signatureHelp/signatureInformation/{path}"));
        Client {
            encoding: match lists(get("/general/positionEncodings"), "utf-8") {
                true => Encoding::Utf8,
                false => Encoding::Utf16,
            },
            hover_markdown: lists(text("hover/contentFormat"), "markdown"),
            completion_markdown: lists(item("documentationFormat"), "markdown"),
            signature_markdown: lists(signature("documentationFormat"), "markdown"),
            snippets: item("snippetSupport") == true,
            insert_replace: item("insertReplaceSupport") == true,
            label_offsets: signature("parameterInformation/labelOffsetSupport") == true,
            definition_links: text("definition/linkSupport") == true,
            type_definition_links: text("typeDefinition/linkSupport") == true,
            hierarchical_symbols: text("documentSymbol/hierarchicalDocumentSymbolSupport") == true,
            document_changes: get("/workspace/workspaceEdit/documentChanges") == true,
            prepare_rename: text("rename/prepareSupport") == true,
            folding_limit: (text("foldingRange/rangeLimit").as_u64())
                .map_or(usize::MAX, |it| it as usize),
            pulls_diagnostics: !text("diagnostic").is_null(),
            refreshes_diagnostics: get("/workspace/diagnostic/refreshSupport") == true,
            refreshes_hints: get("/workspace/inlayHint/refreshSupport") == true,
            refreshes_tokens: get("/workspace/semanticTokens/refreshSupport") == true,
            watches_files: get("/workspace/didChangeWatchedFiles/dynamicRegistration") == true,
            shows_progress: get("/window/workDoneProgress") == true,
            shows_documents: get("/window/showDocument/support") == true,
        }
    }
}

impl Default for Client {
    fn default() -> Self {
        Client::new(&ClientCapabilities::default())
    }
}

static AWAITED: Mutex<BTreeMap<i64, mpsc::Sender<bool>>> = Mutex::new(BTreeMap::new());

fn new_id() -> i64 {
    static LAST: AtomicI64 = AtomicI64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

/// Sends a request whose answer does not matter. tower-lsp's own way to ask panics on cancellation.
pub(crate) fn request(method: &str, params: Option<Value>) {
    send_request(new_id(), method, params);
}

fn send_request(id: i64, method: &str, params: Option<Value>) {
    let mut message = json!({"jsonrpc": "2.0", "id": id, "method": method});
    if let Some(params) = params {
        message["params"] = params;
    }
    send(&message);
}

/// Takes note of the client's answer to a request.
pub(crate) fn answered(id: i64, is_success: bool) {
    let waiter = AWAITED
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .remove(&id);
    if let Some(waiter) = waiter {
        _ = waiter.send(is_success);
    }
}

pub(crate) fn show_internal_error(consequence: &str) {
    notify::<ShowMessage>(ShowMessageParams {
        typ: MessageType::ERROR,
        message: format!("Ladera hit an internal error, which its log describes. {consequence}"),
    });
}

/// A progress bar, which ends when it is dropped.
pub(crate) struct Progress {
    token: i64,
    percentage: usize,
}

impl Progress {
    /// Waits briefly for the client to agree.
    pub(crate) fn begin(title: &str, is_cancellable: bool) -> Option<Self> {
        let (token, (sender, agreed)) = (new_id(), mpsc::channel());
        AWAITED
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(token, sender);
        send_request(
            token,
            "window/workDoneProgress/create",
            Some(json!({"token": token})),
        );
        let agreed = agreed.recv_timeout(Duration::from_secs(2));
        answered(token, false);
        agreed.ok()?.then(|| {
            let progress = Progress {
                token,
                percentage: 0,
            };
            progress.send(match is_cancellable {
                true => json!({"kind": "begin", "title": title, "cancellable": true}),
                false => json!({"kind": "begin", "title": title, "percentage": 0}),
            });
            progress
        })
    }

    pub(crate) fn report(&mut self, done: usize, total: usize) {
        let percentage = 100 * done / total;
        if percentage >= self.percentage + 5 {
            self.percentage = percentage;
            let message = format!("{done} of {total}");
            self.send(json!({"kind": "report", "message": message, "percentage": percentage}));
        }
    }

    fn send(&self, value: Value) {
        let params = json!({"token": self.token, "value": value});
        send(&json!({"jsonrpc": "2.0", "method": "$/progress", "params": params}));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.send(json!({"kind": "end"}));
    }
}
