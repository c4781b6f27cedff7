//! Between the protocol's types and the editor features' own.

use std::path::PathBuf;

use ladera_ide::{Code, TextRange, TextSize};
use tower_lsp::lsp_types::*;

use crate::workspace::View;

/// What a URI names, the same for each of its spellings, such as `c%3A` and `C:`.
pub(crate) fn path(uri: &Url) -> PathBuf {
    let Some(path) = uri.to_file_path().ok().filter(|_| uri.scheme() == "file") else {
        let mut bare = uri.clone();
        bare.set_fragment(None);
        return bare.as_str().into();
    };
    match path
        .to_str()
        .map(|text| (text, text.trim_start_matches('/').as_bytes()))
    {
        Some((text, rest @ [drive, b':', ..])) if drive.is_ascii_alphabetic() => {
            let (start, tail) = text.split_at(text.len() - rest.len() + 1);
            (start.to_ascii_lowercase() + tail).into()
        }
        _ => path,
    }
}

pub(crate) fn offset(view: &View, Position { line, character }: Position) -> TextSize {
    view.file.document(&view.db).offset(
        ladera_ide::Position {
            line,
            column: character,
        },
        view.encoding,
    )
}

pub(crate) fn text_range(view: &View, range: Range) -> TextRange {
    TextRange::empty(offset(view, range.start)).cover_offset(offset(view, range.end))
}

fn position(view: &View, offset: TextSize) -> Position {
    let position = view.file.document(&view.db).position(offset, view.encoding);
    Position::new(position.line, position.column)
}

fn range(view: &View, range: TextRange) -> Range {
    Range::new(position(view, range.start()), position(view, range.end()))
}

pub(crate) fn diagnostic(view: &View, diagnostic: &ladera_ide::Diagnostic) -> Diagnostic {
    let related = diagnostic
        .related
        .iter()
        .map(|related| DiagnosticRelatedInformation {
            location: Location::new(view.uri.clone(), range(view, related.range)),
            message: related.message.clone(),
        });
    Diagnostic {
        range: range(view, diagnostic.range),
        severity: Some(if diagnostic.is_error() {
            DiagnosticSeverity::ERROR
        } else {
            DiagnosticSeverity::WARNING
        }),
        code: Some(NumberOrString::String(diagnostic.code.as_str().into())),
        source: Some("loma".into()),
        message: diagnostic.message_with_help(),
        related_information: (related.len() > 0).then(|| related.collect()),
        tags: (diagnostic.code == Code::UnusedVariable).then(|| vec![DiagnosticTag::UNNECESSARY]),
        ..Default::default()
    }
}

pub(crate) fn hover(view: &View, hover: ladera_ide::Hover, kind: MarkupKind) -> Hover {
    let code = if kind == MarkupKind::Markdown {
        format!("```loma\n{}\n```", hover.code)
    } else {
        hover.code
    };
    let value = match hover.note {
        Some(note) => format!("{code}\n\n{note}"),
        None => code,
    };
    Hover {
        contents: HoverContents::Markup(MarkupContent { kind, value }),
        range: Some(range(view, hover.range)),
    }
}

pub(crate) fn inlay_hint(view: &View, hint: ladera_ide::InlayHint) -> InlayHint {
    InlayHint {
        position: position(view, hint.offset),
        label: hint.label.to_owned().into(),
        kind: Some(InlayHintKind::TYPE),
        tooltip: Some(hint.tooltip.to_owned().into()),
        text_edits: None,
        padding_left: None,
        padding_right: None,
        data: None,
    }
}
