//! What the editor shows in and around the text.

use ladera_ide::{Code, CompletionKind, Docs, Encoding, InlayKind, Severity};
use tower_lsp::lsp_types::*;

use crate::view::View;

pub(crate) const SOURCE: &str = "loma";

pub(crate) fn diagnostics(view: &View) -> Vec<Diagnostic> {
    let found = view.diagnostics();
    found.iter().map(|it| diagnostic(view, it)).collect()
}

pub(crate) fn diagnostic(view: &View, diagnostic: &ladera_ide::Diagnostic) -> Diagnostic {
    let related = (diagnostic.related.iter()).filter_map(|related| {
        let location = match related.file {
            Some(other) => view.of(other)?.location(related.range),
            None => view.location(related.range),
        };
        let message = related.message.clone();
        Some(DiagnosticRelatedInformation { location, message })
    });
    Diagnostic {
        range: view.range(diagnostic.range),
        severity: Some(match diagnostic.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Hint => DiagnosticSeverity::HINT,
        }),
        code: Some(NumberOrString::String(diagnostic.code.as_str().into())),
        source: Some(SOURCE.into()),
        message: diagnostic.message_with_help(),
        related_information: (!diagnostic.related.is_empty()).then(|| related.collect()),
        tags: (diagnostic.code == Code::UnusedVariable).then(|| vec![DiagnosticTag::UNNECESSARY]),
        ..Default::default()
    }
}

fn documentation(docs: &Docs, is_markdown: bool) -> Option<Documentation> {
    (!docs.is_empty()).then(|| match is_markdown {
        true => Documentation::MarkupContent(MarkupContent {
            kind: MarkupKind::Markdown,
            value: docs.markdown(),
        }),
        false => Documentation::String(docs.plain_text()),
    })
}

/// A hover, less what the compiler has yet to find out.
pub(crate) struct PendingHover {
    range: Range,
    code: Option<String>,
    docs: Docs,
    insight: Option<ladera_ide::Insight>,
    is_markdown: bool,
}

pub(crate) fn hover(view: &View, at: Position) -> Option<PendingHover> {
    let offset = view.offset(at);
    let (plain, insight) = (
        ladera_ide::hover(&view.db, view.file, offset),
        ladera_ide::insight(&view.db, view.file, offset),
    );
    let range = plain
        .as_ref()
        .map(|it| it.range)
        .or(insight.as_ref().map(|it| it.range))?;
    let (code, docs) = plain.map(|it| (it.code, it.docs)).unzip();
    Some(PendingHover {
        range: view.range(range),
        code,
        docs: docs.unwrap_or_default(),
        insight,
        is_markdown: view.client.hover_markdown,
    })
}

impl PendingHover {
    pub(crate) fn is_slow(&self) -> bool {
        self.insight.is_some()
    }

    pub(crate) fn finish(mut self) -> Option<Hover> {
        self.docs.notes.extend(
            self.insight
                .into_iter()
                .flat_map(ladera_ide::Insight::into_notes),
        );
        let (kind, code, docs) = match self.is_markdown {
            true => (
                MarkupKind::Markdown,
                self.code.map(|code| format!("```loma\n{code}\n```")),
                self.docs.markdown(),
            ),
            false => (MarkupKind::PlainText, self.code, self.docs.plain_text()),
        };
        let value = format!("{}\n\n{docs}", code.unwrap_or_default())
            .trim()
            .to_owned();
        (!value.is_empty()).then_some(Hover {
            contents: HoverContents::Markup(MarkupContent { kind, value }),
            range: Some(self.range),
        })
    }
}

/// `is_overtaken` says that the text has been edited since the question was asked.
pub(crate) fn completion(
    view: &View,
    at: Position,
    is_overtaken: bool,
) -> Option<CompletionResponse> {
    let (client, offset) = (view.client, view.offset(at));
    let mut found = ladera_ide::completions(&view.db, view.file, offset, view)?;
    (found.items).retain(|item| client.snippets || item.kind != CompletionKind::Snippet);
    let word = view.range(found.range);
    let insert = Range::new(word.start, view.position(offset));
    // The editor itself adds the letters typed since.
    let replace = if is_overtaken { insert } else { word };
    let digits = found.items.len().to_string().len();
    let items = found.items.into_iter().enumerate().map(|(rank, item)| {
        let snippet = item.snippet.filter(|_| client.snippets);
        let format = snippet.as_ref().map(|_| InsertTextFormat::SNIPPET);
        let new_text = snippet.unwrap_or_else(|| item.label.clone());
        CompletionItem {
            label: item.label,
            kind: Some(match item.kind {
                CompletionKind::Field => CompletionItemKind::FIELD,
                CompletionKind::Variable | CompletionKind::Argument => CompletionItemKind::VARIABLE,
                CompletionKind::Method => CompletionItemKind::METHOD,
                CompletionKind::TypeParameter => CompletionItemKind::TYPE_PARAMETER,
                CompletionKind::Constant => CompletionItemKind::CONSTANT,
                CompletionKind::Module => CompletionItemKind::MODULE,
                CompletionKind::Keyword => CompletionItemKind::KEYWORD,
                CompletionKind::Type => CompletionItemKind::CLASS,
                CompletionKind::Class => CompletionItemKind::STRUCT,
                CompletionKind::Function | CompletionKind::Intrinsic => {
                    CompletionItemKind::FUNCTION
                }
                CompletionKind::Snippet => CompletionItemKind::SNIPPET,
            }),
            detail: item.detail,
            documentation: documentation(&item.docs, client.completion_markdown),
            sort_text: Some(format!("{rank:0digits$}")),
            insert_text_format: format,
            additional_text_edits: item.import.map(|edit| view.edits(vec![edit])),
            text_edit: Some(match client.insert_replace {
                true => InsertReplaceEdit {
                    new_text,
                    insert,
                    replace,
                }
                .into(),
                false => TextEdit::new(replace, new_text).into(),
            }),
            ..Default::default()
        }
    });
    Some(CompletionResponse::List(CompletionList {
        items: items.collect(),
        is_incomplete: found.is_incomplete,
    }))
}

pub(crate) fn signature_help(view: &View, at: Position) -> Option<SignatureHelp> {
    let (client, help) = (
        view.client,
        ladera_ide::signature_help(&view.db, view.file, view.offset(at))?,
    );
    let (mut bytes, mut units) = (0, 0);
    let mut units_before = |offset: usize| {
        let passed = &help.label[std::mem::replace(&mut bytes, offset)..offset];
        units += match client.encoding {
            Encoding::Utf8 => passed.len(),
            _ => passed.encode_utf16().count(),
        };
        units as u32
    };
    let parameters = help
        .parameters
        .iter()
        .map(|(range, docs)| ParameterInformation {
            label: match client.label_offsets {
                true => {
                    ParameterLabel::LabelOffsets([range.start, range.end].map(&mut units_before))
                }
                false => ParameterLabel::Simple(help.label[range.clone()].into()),
            },
            documentation: documentation(docs, client.signature_markdown),
        });
    Some(SignatureHelp {
        signatures: vec![SignatureInformation {
            parameters: Some(parameters.collect()),
            documentation: documentation(&help.docs, client.signature_markdown),
            label: help.label,
            active_parameter: None,
        }],
        active_signature: Some(0),
        active_parameter: Some(help.active as u32),
    })
}

pub(crate) fn inlay_hints(view: &View, range: Range) -> Vec<InlayHint> {
    let hints = ladera_ide::inlay_hints(&view.db, view.file, view.text_range(range)).into_iter();
    let hints = hints.filter(|hint| view.settings.shows(hint.kind));
    let convert = |hint: ladera_ide::InlayHint| InlayHint {
        position: view.position(hint.offset),
        label: hint.label.into(),
        kind: Some(match hint.kind {
            InlayKind::ParameterName => InlayHintKind::PARAMETER,
            _ => InlayHintKind::TYPE,
        }),
        tooltip: hint.tooltip.map(Into::into),
        text_edits: None,
        padding_left: (hint.kind == InlayKind::DerivativeSignature).then_some(true),
        padding_right: (hint.kind == InlayKind::ParameterName).then_some(true),
        data: None,
    };
    hints.map(convert).collect()
}

pub(crate) fn folding_ranges(view: &View) -> Vec<FoldingRange> {
    let folds = ladera_ide::folds(&view.db, view.file).into_iter();
    let convert = |fold: ladera_ide::Fold| FoldingRange {
        start_line: fold.first_line,
        end_line: fold.last_line,
        kind: fold.is_comment.then_some(FoldingRangeKind::Comment),
        ..Default::default()
    };
    folds.take(view.client.folding_limit).map(convert).collect()
}

pub(crate) fn selection_range(view: &View, at: Position) -> SelectionRange {
    // JSON parsers refuse deep nesting, commonly past 128 levels.
    const MAX_STEPS: usize = 100;
    let mut ranges = ladera_ide::selection_ranges(&view.db, view.file, view.offset(at));
    ranges.truncate(MAX_STEPS);
    let inward = ranges.into_iter().rev().map(|range| view.range(range));
    let nest = |parent: Option<_>, range| {
        Some(SelectionRange {
            range,
            parent: parent.map(Box::new),
        })
    };
    inward.fold(None, nest).unwrap_or_default()
}
