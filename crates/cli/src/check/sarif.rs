//! Diagnostics as a SARIF 2.1.0 log.

use std::path::{Component, Path};

use ladera_ide::{Code, Diagnostic, Edit, File, TextRange};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use crate::explain;
use crate::failure::Problem;
use crate::source::{Source, path_from};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// A relative reference for a relative path, and a `file:` URI for an absolute one.
fn uri(path: &Path) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    let segments = path.components().filter(|part| *part != Component::RootDir);
    let encode =
        |part: Component| percent_encode(part.as_os_str().as_encoded_bytes(), RESERVED).to_string();
    let scheme = if path.is_absolute() { "file:///" } else { "" };
    format!(
        "{scheme}{}",
        segments.map(encode).collect::<Vec<_>>().join("/")
    )
}

/// Single braces would mark a placeholder.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn level(diagnostic: &Diagnostic) -> &'static str {
    match diagnostic.severity {
        ladera_hir::Severity::Hint => "note",
        other => other.as_str(),
    }
}

/// One JSON object for each diagnostic.
pub(super) fn results(source: &Source, diagnostics: &[Diagnostic]) -> Vec<String> {
    let artifact_of =
        |file: File| json!({"uri": uri(&path_from(".".as_ref(), file.path(&source.db).as_ref()))});
    let artifact = artifact_of(source.file);
    let region = |file: Option<File>, range: TextRange| {
        let place = |offset| file.unwrap_or(source.file).line_column(&source.db, offset);
        let (start, end) = (place(range.start()), place(range.end()));
        json!({"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column})
    };
    let location = |file: Option<File>, range| {
        let artifact = file.map_or_else(|| artifact.clone(), artifact_of);
        json!({"artifactLocation": artifact, "region": region(file, range)})
    };
    let replacement = |edit: &Edit| json!({"deletedRegion": region(None, edit.range), "insertedContent": {"text": edit.text}});
    let result = |diagnostic: &Diagnostic| {
        let related = (1..).zip(&diagnostic.related).map(|(id, related)| {
            json!({"id": id, "physicalLocation": location(related.file, related.range), "message": message(&related.message)})
        });
        let helps = diagnostic.help.iter().filter(|help| !help.edits.is_empty());
        let fixes = helps.map(|help| {
            let replacements: Value = help.edits.iter().map(replacement).collect();
            let change = json!({"artifactLocation": artifact, "replacements": replacements});
            json!({"description": message(&help.message), "artifactChanges": [change]})
        });
        json!({
            "ruleId": diagnostic.code.as_str(),
            "level": level(diagnostic),
            "message": message(&diagnostic.message_with_help()),
            "locations": [{"physicalLocation": location(None, diagnostic.range)}],
            "relatedLocations": related.collect::<Value>(),
            "fixes": fixes.collect::<Value>(),
        })
        .to_string()
    };
    diagnostics.iter().map(result).collect()
}

fn rule(&code: &Code) -> Value {
    let (mut help, summary) = (
        message(&explain::page(code)),
        message(&explain::summary(code)),
    );
    help["markdown"] = help["text"].clone();
    json!({
        "id": code.as_str(),
        "shortDescription": summary,
        "fullDescription": summary,
        "help": help,
        "defaultConfiguration": {"level": level(&Diagnostic::new(code, TextRange::default(), ""))},
    })
}

/// The whole log, around the rendered `results`.
pub(super) fn log(results: &[String], problems: &[Problem]) -> String {
    let rules: Value = Code::ALL.iter().map(rule).collect();
    let driver = json!({"name": "Ladera", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let notification =
        |problem: &Problem| json!({"level": "error", "message": message(&problem.to_string())});
    let invocation = json!({
        "executionSuccessful": problems.is_empty(),
        "toolExecutionNotifications": problems.iter().map(notification).collect::<Value>(),
    });
    format!(
        r#"{{"$schema": "{SCHEMA}", "version": "2.1.0", "runs": [{{
"tool": {{"driver": {driver}}},
"invocations": [{invocation}],
"columnKind": "unicodeCodePoints",
"newlineSequences": ["\r\n", "\n", "\r"],
"results": [
{}
]}}]}}
"#,
        results.join(",\n")
    )
}
