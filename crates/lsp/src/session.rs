//! The server's life, from the first message to `exit`.

use std::future::poll_fn;
use std::io;
use std::path::Path;
use std::pin::Pin;
use std::task::Poll;

use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tower_lsp::jsonrpc::{Id, Request};
use tower_lsp::lsp_types::SemanticTokensParams;
use tower_lsp::{LanguageServer, LspService};
use tower_service::Service;

use crate::commands::stop_all;
use crate::framing::{self, Incoming};
use crate::handlers::Handlers;
use crate::library::Library;
use crate::owner::Owner;

/// How the client ended the session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    AfterShutdown,
    WithoutShutdown,
}

/// Serves on standard input and output, until `exit` or the end of the input. The standard
/// library is written to a folder in `cache` when the editor needs to show it.
pub fn serve(cache: &Path) -> io::Result<Ending> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .thread_stack_size(ladera_ide::STACK_SIZE)
        .build()?;
    let owner = Owner::start(runtime.handle().clone(), Library::in_cache(cache))?;
    let (sender, messages) = mpsc::unbounded_channel();
    // This thread is never joined: after `exit` it may wait on an input that stays open.
    std::thread::Builder::new().spawn(move || {
        let mut input = io::stdin().lock();
        std::iter::from_fn(|| framing::receive(&mut input).transpose())
            .try_for_each(|message| sender.send(message).ok())
    })?;
    let ending = runtime.block_on(dispatch(owner, messages));
    runtime.shutdown_background();
    ending
}

/// A well-formed request for all tokens, whose answer is too long to go through `LspService`.
fn for_all_tokens(request: &Request) -> Option<(Id, SemanticTokensParams)> {
    let params = request
        .params()
        .filter(|_| request.method() == "textDocument/semanticTokens/full")?;
    Some((
        request.id()?.clone(),
        serde_json::from_value(params.clone()).ok()?,
    ))
}

type Answering = Pin<Box<dyn Future<Output = ()> + Send>>;

fn answer_all_tokens(handlers: Handlers, id: Id, params: SemanticTokensParams) -> Answering {
    Box::pin(async move { framing::answer(id, handlers.semantic_tokens_full(params).await) })
}

fn answer(service: &mut LspService<Handlers>, request: Request) -> Answering {
    let is_about_workspace = request.method().starts_with("workspace/");
    let handled = service.call(request);
    Box::pin(async move {
        if let Ok(Some(response)) = handled.await {
            framing::send(&response);
            drop(response);
            if is_about_workspace {
                // Such an answer takes megabytes, which an idle server would keep.
                mimalloc::collect(true);
            }
        }
    })
}

async fn dispatch(
    owner: Owner,
    mut messages: mpsc::UnboundedReceiver<io::Result<Incoming>>,
) -> io::Result<Ending> {
    let (mut service, _) = LspService::new(|_| Handlers(owner.clone()));
    let (mut running, mut ending) = (JoinSet::new(), Ending::WithoutShutdown);
    let mut is_serving = false;
    while let Some(message) = messages.recv().await {
        let request = match message? {
            Ok(request) => request,
            Err(refusal) => {
                framing::send(&refusal);
                continue;
            }
        };
        match request.method() {
            "exit" => {
                stop_all();
                return Ok(ending);
            }
            // Only a running program offers to be cancelled.
            "window/workDoneProgress/cancel" => {
                stop_all();
                continue;
            }
            "initialized" => is_serving = ending == Ending::WithoutShutdown,
            "shutdown" => {
                is_serving = false;
                finish(&owner, &mut running).await;
                ending = Ending::AfterShutdown;
            }
            _ => while running.try_join_next().is_some() {},
        }
        poll_fn(|context| service.poll_ready(context))
            .await
            .map_err(io::Error::other)?;
        let mut answered = match for_all_tokens(&request).filter(|_| is_serving) {
            Some((id, params)) => answer_all_tokens(Handlers(owner.clone()), id, params),
            None => answer(&mut service, request),
        };
        // Each handler reaches the owner before its first `await`, so this poll keeps messages in order.
        if poll_fn(|context| Poll::Ready(answered.as_mut().poll(context)))
            .await
            .is_pending()
        {
            running.spawn(answered);
        }
    }
    finish(&owner, &mut running).await;
    Ok(ending)
}

/// Sends every answer and diagnostic that is still due.
async fn finish(owner: &Owner, running: &mut JoinSet<()>) {
    stop_all();
    while running.join_next().await.is_some() {}
    owner.flush().await;
}
