//! Answers that change the text.

use ladera_ide::Edit;
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp::lsp_types::*;

use super::{converting, reading};
use crate::client::Client;
use crate::view::View;

fn document_edit(view: &View, edits: Vec<Edit>) -> TextDocumentEdit {
    let (uri, version) = (view.uri.clone(), view.version);
    TextDocumentEdit {
        text_document: OptionalVersionedTextDocumentIdentifier { uri, version },
        edits: view.edits(edits).into_iter().map(OneOf::Left).collect(),
    }
}

fn workspace_edit<'a>(
    client: Client,
    files: impl IntoIterator<Item = (&'a View, Vec<Edit>)>,
) -> WorkspaceEdit {
    let files = files.into_iter();
    if !client.document_changes {
        let changes = files.map(|(view, edits)| (view.uri.clone(), view.edits(edits)));
        return WorkspaceEdit::new(changes.collect());
    }
    let changes = files.map(|(view, edits)| document_edit(view, edits));
    WorkspaceEdit {
        document_changes: Some(DocumentChanges::Edits(changes.collect())),
        ..Default::default()
    }
}

/// The protocol's `RequestFailed`, whose message editors show.
pub(crate) fn refusal(message: String) -> Error {
    Error {
        code: ErrorCode::ServerError(-32803),
        message: message.into(),
        data: None,
    }
}

pub(crate) fn prepare_rename(view: &View, at: Position) -> Result<PrepareRenameResponse> {
    let range =
        ladera_ide::prepare_rename(&view.db, view.file, view.offset(at)).map_err(refusal)?;
    Ok(PrepareRenameResponse::Range(view.range(range)))
}

pub(crate) fn rename(view: &View, at: Position, name: &str) -> Result<WorkspaceEdit> {
    let importers = |module| view.importers(module);
    let files = ladera_ide::rename(&view.db, view.file, view.offset(at), name, &importers);
    let (files, edits): (Vec<_>, Vec<_>) = files.map_err(refusal)?.into_iter().unzip();
    let views: Option<Vec<View>> = files.into_iter().map(|file| view.of(file)).collect();
    let views = views.ok_or_else(|| refusal("a file that uses the name has no URI".into()))?;
    Ok(workspace_edit(view.client, views.iter().zip(edits)))
}

/// `None` for a file with a syntax error, which its diagnostics show already.
pub(crate) fn formatting(view: &View) -> Option<Vec<TextEdit>> {
    let edits = ladera_ide::format(view.file.document(&view.db), view.file.dialect(&view.db));
    Some(view.edits(edits.ok()?))
}

pub(crate) fn code_actions(
    view: &View,
    range: Range,
    context: &CodeActionContext,
) -> CodeActionResponse {
    let only = context.only.as_deref();
    let is_asked = |kind: &CodeActionKind| {
        let covers = |asked: &CodeActionKind| {
            let rest = kind.as_str().strip_prefix(asked.as_str());
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        only.is_some_and(|only| only.iter().any(covers))
    };
    let (diagnostics, mut actions) = (view.diagnostics(), Vec::new());
    for action in ladera_ide::code_actions(
        &view.db,
        view.file,
        view.text_range(range),
        &diagnostics,
        view,
    ) {
        let kind = match action.fixes {
            Some(_) => CodeActionKind::QUICKFIX,
            None => CodeActionKind::REFACTOR_REWRITE,
        };
        if only.is_none() || is_asked(&kind) {
            let fixed = action
                .fixes
                .map(|index| reading::diagnostic(view, &diagnostics[index]));
            actions.push(CodeAction {
                title: action.title,
                kind: Some(kind),
                diagnostics: fixed.map(|fixed| vec![fixed]),
                edit: Some(workspace_edit(view.client, [(view, action.edits)])),
                is_preferred: action.is_preferred.then_some(true),
                ..Default::default()
            });
        }
    }
    if (only.is_none() || is_asked(&CodeActionKind::REFACTOR_REWRITE))
        && !diagnostics.iter().any(|it| it.is_error())
    {
        actions.extend(converting::action(view, context));
    }
    // This may check the whole file again, so it is offered only when asked for.
    if is_asked(&CodeActionKind::SOURCE_FIX_ALL) {
        let fixes = ladera_ide::safe_fixes(&view.db, view.file, &diagnostics).into_iter();
        let edits: Vec<Edit> = fixes.flat_map(|help| help.edits.clone()).collect();
        actions.extend((!edits.is_empty()).then(|| CodeAction {
            title: "Apply all safe fixes".into(),
            kind: Some(CodeActionKind::SOURCE_FIX_ALL),
            edit: Some(workspace_edit(view.client, [(view, edits)])),
            ..Default::default()
        }));
    }
    actions.into_iter().map(Into::into).collect()
}
