//! What each request and notification does. No handler may `await` before it has called the owner.

use std::sync::OnceLock;

use ladera_ide::Encoding;
use tower_lsp::LanguageServer;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::convert;
use crate::workspace::Owner;

pub(crate) struct Handlers {
    owner: Owner,
    hover_format: OnceLock<MarkupKind>,
}

impl Handlers {
    pub(crate) fn new(owner: Owner) -> Self {
        Handlers {
            owner,
            hover_format: OnceLock::new(),
        }
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Handlers {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let ClientCapabilities {
            general,
            text_document,
            ..
        } = params.capabilities;
        let offered = general
            .and_then(|general| general.position_encodings)
            .unwrap_or_default();
        let (name, encoding) = match offered.contains(&PositionEncodingKind::UTF8) {
            true => (PositionEncodingKind::UTF8, Encoding::Utf8),
            false => (PositionEncodingKind::UTF16, Encoding::Utf16),
        };
        self.owner
            .run(move |workspace| workspace.encoding = encoding);
        let formats = text_document.and_then(|text| text.hover?.content_format);
        let is_plain = formats.is_some_and(|formats| !formats.contains(&MarkupKind::Markdown));
        self.hover_format.get_or_init(|| {
            if is_plain {
                MarkupKind::PlainText
            } else {
                MarkupKind::Markdown
            }
        });

        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            ..Default::default()
        };
        Ok(InitializeResult {
            capabilities: ServerCapabilities {
                position_encoding: Some(name),
                text_document_sync: Some(sync.into()),
                hover_provider: Some(true.into()),
                inlay_hint_provider: Some(OneOf::Left(true)),
                ..Default::default()
            },
            server_info: Some(ServerInfo {
                name: "ladera".into(),
                version: Some(env!("CARGO_PKG_VERSION").into()),
            }),
        })
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.owner
            .run(|workspace| workspace.open(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.owner.run(|workspace| workspace.change(params));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.owner
            .run(move |workspace| workspace.close(&params.text_document.uri));
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let TextDocumentPositionParams {
            text_document,
            position,
        } = params.text_document_position_params;
        let format = self
            .hover_format
            .get()
            .cloned()
            .unwrap_or(MarkupKind::Markdown);
        let answer = self.owner.ask(text_document.uri, move |view| {
            let hover = ladera_ide::hover(&view.db, view.file, convert::offset(view, position))?;
            Some(convert::hover(view, hover, format.clone()))
        });
        answer.await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        let answer = self.owner.ask(params.text_document.uri, move |view| {
            let hints = ladera_ide::inlay_hints(
                &view.db,
                view.file,
                convert::text_range(view, params.range),
            );
            Some(
                hints
                    .into_iter()
                    .map(|hint| convert::inlay_hint(view, hint))
                    .collect(),
            )
        });
        answer.await
    }
}
