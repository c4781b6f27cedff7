//! What each request and notification does. No handler may `await` before it has called the owner.

use serde_json::Value;
use tower_lsp::LanguageServer;
use tower_lsp::jsonrpc::{ErrorCode, Result};
use tower_lsp::lsp_types::*;

use crate::answers::{editing, navigation, reading};
use crate::client::{Client, request};
use crate::owner::{Owner, apart};
use crate::view::{View, path_of};
use crate::workspace::report;
use crate::{capabilities, commands, marking, tokens};

pub(crate) struct Handlers(pub(crate) Owner);

impl Handlers {
    async fn at<T: Send + 'static>(
        &self,
        params: TextDocumentPositionParams,
        answer: impl Fn(&View, Position) -> Option<T> + Clone + Send + 'static,
    ) -> Result<Option<T>> {
        let (uri, position) = (params.text_document.uri, params.position);
        self.0.ask(uri, move |view| answer(view, position)).await
    }

    async fn about<T: Send + 'static>(
        &self,
        uri: Url,
        answer: impl Fn(&View) -> T + Clone + Send + 'static,
    ) -> Result<Option<T>> {
        self.0.ask(uri, move |view| Some(answer(view))).await
    }

    /// Answers at once. What only the compiler can tell comes with a later answer.
    async fn tokens<T: Send + 'static>(
        &self,
        uri: Url,
        answer: impl Fn(&View) -> T + Clone + Send + 'static,
    ) -> Result<Option<T>> {
        let found = self
            .about(uri.clone(), move |view| {
                (answer(view), view.sent_tokens.clone())
            })
            .await?;
        Ok(found.map(|(answer, sent)| {
            marking::schedule(&self.0, uri, sent);
            answer
        }))
    }
}

fn folder_paths(uris: impl IntoIterator<Item = Url>) -> Vec<std::path::PathBuf> {
    let on_disk = uris.into_iter().filter(|uri| uri.scheme() == "file");
    on_disk.map(|uri| path_of(&uri)).collect()
}

#[tower_lsp::async_trait]
impl LanguageServer for Handlers {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let client = Client::new(&params.capabilities);
        let roots = match params.workspace_folders.filter(|it| !it.is_empty()) {
            Some(folders) => folder_paths(folders.into_iter().map(|folder| folder.uri)),
            #[expect(deprecated, reason = "old clients send only `rootPath`")]
            None => {
                let from_path = || Url::from_file_path(params.root_path?).ok();
                folder_paths(params.root_uri.or_else(from_path))
            }
        };
        let options = params.initialization_options.unwrap_or_default();
        self.0.run(move |workspace| {
            workspace.client = client;
            workspace.change_roots(&[], roots);
            workspace.settings.update(&options);
        });
        Ok(InitializeResult {
            capabilities: capabilities::of_server(client),
            server_info: Some(ServerInfo {
                name: "ladera".into(),
                version: Some(env!("CARGO_PKG_VERSION").into()),
            }),
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.0.run(|workspace| {
            if workspace.client.watches_files {
                capabilities::register_file_watchers();
            }
            workspace.rescan(Vec::new());
        });
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.0.run(|workspace| workspace.open(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.0.run(|workspace| workspace.change(params));
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        let saved = vec![path_of(&params.text_document.uri)];
        self.0.run(|workspace| workspace.rescan(saved));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.0
            .run(move |workspace| workspace.close(&params.text_document.uri));
    }

    async fn did_change_watched_files(&self, params: DidChangeWatchedFilesParams) {
        let changed = params.changes.iter().map(|it| path_of(&it.uri)).collect();
        self.0.run(|workspace| workspace.rescan(changed));
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let [added, removed] = [params.event.added, params.event.removed]
            .map(|folders| folder_paths(folders.into_iter().map(|folder| folder.uri)));
        self.0.run(move |workspace| {
            workspace.change_roots(&removed, added);
            workspace.rescan(Vec::new());
        });
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        self.0.run(move |workspace| {
            let before = workspace.settings;
            workspace.settings.update(&params.settings);
            if workspace.settings != before && workspace.client.refreshes_hints {
                request("workspace/inlayHint/refresh", None);
            }
        });
    }

    async fn diagnostic(
        &self,
        params: DocumentDiagnosticParams,
    ) -> Result<DocumentDiagnosticReportResult> {
        // This question is about no position, so after an edit it stands for the new text.
        let answer = |view: &View| (reading::diagnostics(view), view.opening);
        let (items, opening) = loop {
            match self.about(params.text_document.uri.clone(), answer).await {
                Err(error) if error.code == ErrorCode::ContentModified => {}
                answer => break answer?.unwrap_or_default(),
            }
        };
        let report: DocumentDiagnosticReport =
            match report(items, opening, params.previous_result_id.as_deref()) {
                DocumentDiagnosticReportKind::Full(report) => RelatedFullDocumentDiagnosticReport {
                    related_documents: None,
                    full_document_diagnostic_report: report,
                }
                .into(),
                DocumentDiagnosticReportKind::Unchanged(report) => {
                    RelatedUnchangedDocumentDiagnosticReport {
                        related_documents: None,
                        unchanged_document_diagnostic_report: report,
                    }
                    .into()
                }
            };
        Ok(report.into())
    }

    async fn workspace_diagnostic(
        &self,
        params: WorkspaceDiagnosticParams,
    ) -> Result<WorkspaceDiagnosticReportResult> {
        let known = params.previous_result_ids;
        self.0
            .ask_workspace(|workspace| workspace.pull_all(known).into())
            .await
    }

    async fn symbol(
        &self,
        params: WorkspaceSymbolParams,
    ) -> Result<Option<Vec<SymbolInformation>>> {
        self.0
            .ask_workspace(move |workspace| Some(workspace.symbols(&params.query)))
            .await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let Some(hover) = self
            .at(params.text_document_position_params, reading::hover)
            .await?
        else {
            return Ok(None);
        };
        match hover.is_slow() {
            true => apart(|| hover.finish()).await,
            false => Ok(hover.finish()),
        }
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        // An editor asks at a word's first letter and not again, so typing on must not fail this.
        let mut is_overtaken = false;
        loop {
            let answer = move |view: &View, at| reading::completion(view, at, is_overtaken);
            match self.at(params.text_document_position.clone(), answer).await {
                Err(error) if error.code == ErrorCode::ContentModified => is_overtaken = true,
                answer => return answer,
            }
        }
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        self.at(
            params.text_document_position_params,
            reading::signature_help,
        )
        .await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        let answer = move |view: &View| reading::inlay_hints(view, params.range);
        self.about(params.text_document.uri, answer).await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.about(params.text_document.uri, reading::folding_ranges)
            .await
    }

    async fn selection_range(
        &self,
        params: SelectionRangeParams,
    ) -> Result<Option<Vec<SelectionRange>>> {
        let answer = move |view: &View| {
            let positions = params.positions.iter();
            positions
                .map(|&at| reading::selection_range(view, at))
                .collect()
        };
        self.about(params.text_document.uri, answer).await
    }

    async fn goto_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        self.at(params.text_document_position_params, navigation::definition)
            .await
    }

    async fn goto_type_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        self.at(
            params.text_document_position_params,
            navigation::type_definition,
        )
        .await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        let with_declaration = params.context.include_declaration;
        let answer =
            move |view: &View, at| Some(navigation::references(view, at, with_declaration));
        self.at(params.text_document_position, answer).await
    }

    async fn document_highlight(
        &self,
        params: DocumentHighlightParams,
    ) -> Result<Option<Vec<DocumentHighlight>>> {
        self.at(params.text_document_position_params, navigation::highlights)
            .await
    }

    async fn document_symbol(
        &self,
        params: DocumentSymbolParams,
    ) -> Result<Option<DocumentSymbolResponse>> {
        self.about(params.text_document.uri, navigation::document_symbols)
            .await
    }

    async fn prepare_call_hierarchy(
        &self,
        params: CallHierarchyPrepareParams,
    ) -> Result<Option<Vec<CallHierarchyItem>>> {
        self.at(
            params.text_document_position_params,
            navigation::prepare_call_hierarchy,
        )
        .await
    }

    async fn incoming_calls(
        &self,
        params: CallHierarchyIncomingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyIncomingCall>>> {
        let CallHierarchyItem { uri, name, .. } = params.item;
        self.about(uri, move |view| navigation::incoming_calls(view, &name))
            .await
    }

    async fn outgoing_calls(
        &self,
        params: CallHierarchyOutgoingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyOutgoingCall>>> {
        let CallHierarchyItem { uri, name, .. } = params.item;
        self.about(uri, move |view| navigation::outgoing_calls(view, &name))
            .await
    }

    async fn prepare_rename(
        &self,
        params: TextDocumentPositionParams,
    ) -> Result<Option<PrepareRenameResponse>> {
        let answer = |view: &View, at| Some(editing::prepare_rename(view, at));
        self.at(params, answer).await?.transpose()
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        let answer = move |view: &View, at| Some(editing::rename(view, at, &params.new_name));
        self.at(params.text_document_position, answer)
            .await?
            .transpose()
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let answer = move |view: &View| editing::code_actions(view, params.range, &params.context);
        self.about(params.text_document.uri, answer).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        commands::execute(&self.0, params).await.map(Some)
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.about(params.text_document.uri, commands::lenses).await
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.0
            .ask(params.text_document.uri, editing::formatting)
            .await
    }

    async fn semantic_tokens_full(
        &self,
        params: SemanticTokensParams,
    ) -> Result<Option<SemanticTokensResult>> {
        self.tokens(params.text_document.uri, |view| tokens::full(view).into())
            .await
    }

    async fn semantic_tokens_full_delta(
        &self,
        params: SemanticTokensDeltaParams,
    ) -> Result<Option<SemanticTokensFullDeltaResult>> {
        let answer = move |view: &View| tokens::delta(view, &params.previous_result_id);
        self.tokens(params.text_document.uri, answer).await
    }

    async fn semantic_tokens_range(
        &self,
        params: SemanticTokensRangeParams,
    ) -> Result<Option<SemanticTokensRangeResult>> {
        let answer =
            move |view: &View| tokens::in_range(view, view.text_range(params.range)).into();
        self.tokens(params.text_document.uri, answer).await
    }
}
