//! What the server says it can do.

use ladera_ide::Encoding;
use serde_json::json;
use tower_lsp::lsp_types::ServerCapabilities;

use crate::client::{Client, request};
use crate::{commands, tokens};

pub(crate) fn of_server(client: Client) -> ServerCapabilities {
    let mut capabilities = json!({
        "positionEncoding": if client.encoding == Encoding::Utf8 { "utf-8" } else { "utf-16" },
        "textDocumentSync": {"openClose": true, "change": 2, "save": true},
        "hoverProvider": true,
        "completionProvider": {"triggerCharacters": [".", "@"]},
        "signatureHelpProvider": {"triggerCharacters": ["(", ","], "retriggerCharacters": [")"]},
        "inlayHintProvider": true,
        "definitionProvider": true,
        "typeDefinitionProvider": true,
        "referencesProvider": true,
        "documentHighlightProvider": true,
        "renameProvider": true,
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "callHierarchyProvider": true,
        "foldingRangeProvider": true,
        "selectionRangeProvider": true,
        "documentFormattingProvider": true,
        "codeActionProvider": {"codeActionKinds": ["quickfix", "refactor.rewrite", "source.fixAll"]},
        "executeCommandProvider": {"commands": commands::names()},
        "codeLensProvider": {},
        "semanticTokensProvider": {
            "legend": {"tokenTypes": tokens::TYPES, "tokenModifiers": tokens::MODIFIERS},
            "full": {"delta": true},
            "range": true,
        },
        "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
    });
    if client.prepare_rename {
        capabilities["renameProvider"] = json!({"prepareProvider": true});
    }
    if client.pulls_diagnostics {
        capabilities["diagnosticProvider"] = json!({"identifier": "loma", "interFileDependencies": true, "workspaceDiagnostics": true});
    }
    serde_json::from_value(capabilities).expect("these are the protocol's own names")
}

pub(crate) fn register_file_watchers() {
    let patterns = ["**/*.loma", "**/*.py", "**/loma.toml", "**/.gitignore"];
    let registration = json!({
        "id": "loma-files",
        "method": "workspace/didChangeWatchedFiles",
        "registerOptions": {"watchers": patterns.map(|pattern| json!({"globPattern": pattern}))},
    });
    request(
        "client/registerCapability",
        Some(json!({"registrations": [registration]})),
    );
}
