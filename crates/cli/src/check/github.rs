//! Diagnostics as the workflow commands of GitHub Actions.

use std::path::PathBuf;

use ladera_ide::Diagnostic;

use crate::failure::{Failure, print};
use crate::source::Source;

fn escape_message(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_message(text).replace(':', "%3A").replace(',', "%2C")
}

pub(super) fn annotations(source: &Source, diagnostics: &[Diagnostic]) -> Vec<String> {
    // GitHub reads paths from the repository's root, whichever folder the step runs in.
    let root = std::env::var_os("GITHUB_WORKSPACE").map_or(".".into(), PathBuf::from);
    let path = source.path_from(&root);
    let path = path
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/");
    let place = |offset| source.file.line_column(&source.db, offset);
    let annotation = |diagnostic: &Diagnostic| {
        let (start, end) = (
            place(diagnostic.range.start()),
            place(diagnostic.range.end()),
        );
        // It refuses columns on an annotation of several lines.
        let columns = if start.line == end.line {
            format!(",col={},endColumn={}", start.column, end.column)
        } else {
            String::new()
        };
        // The log shows only the message, so the place is repeated there.
        let text = diagnostic.message_with_help();
        let message = format!("{path}:{}:{}: {text}", start.line, start.column);
        format!(
            "::{} file={},line={},endLine={}{columns},title={}::{}\n",
            if diagnostic.is_error() {
                "error"
            } else {
                "warning"
            },
            escape_property(&path),
            start.line,
            end.line,
            diagnostic.code.as_str(),
            escape_message(&message)
        )
    };
    diagnostics.iter().map(annotation).collect()
}

/// Prints the problems as annotations, and fails with status 2 if there are any.
pub(super) fn report_problems(problems: &[String]) -> Result<(), Failure> {
    for problem in problems {
        print(&format!("::error::{}\n", escape_message(problem)))?;
    }
    match problems {
        [] => Ok(()),
        _ => Err(Failure::usage("not every file could be checked")),
    }
}
