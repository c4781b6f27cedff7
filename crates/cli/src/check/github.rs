//! Diagnostics as the workflow commands of GitHub Actions.

use std::path::{Path, PathBuf};

use ladera_hir::Severity;
use ladera_ide::{Diagnostic, LineColumn};
use ladera_project::CONFIG_NAME;

use crate::failure::{Failure, Problem, print};
use crate::source::{Source, path_from};

fn escape_message(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_message(text).replace(':', "%3A").replace(',', "%2C")
}

/// GitHub reads paths from the repository's root, whichever folder the step runs in.
fn repository_path(file: &Path) -> String {
    let root = std::env::var_os("GITHUB_WORKSPACE").map_or(".".into(), PathBuf::from);
    let path = path_from(&root, file);
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

fn annotation(
    level: &str,
    path: &str,
    [start, end]: [LineColumn; 2],
    title: &str,
    text: &str,
) -> String {
    // It refuses columns on an annotation of several lines.
    let columns = if start.line == end.line {
        format!(",col={},endColumn={}", start.column, end.column)
    } else {
        String::new()
    };
    // The log shows only the message, so the place is repeated there.
    let message = format!("{path}:{}:{}: {text}", start.line, start.column);
    format!(
        "::{level} file={},line={},endLine={}{columns},title={title}::{}\n",
        escape_property(path),
        start.line,
        end.line,
        escape_message(&message)
    )
}

pub(super) fn annotations(source: &Source, diagnostics: &[Diagnostic]) -> Vec<String> {
    let path = repository_path(source.path());
    let annotate = |found: &Diagnostic| {
        let ends = [found.range.start(), found.range.end()];
        let place = ends.map(|offset| source.file.line_column(&source.db, offset));
        let level = match found.severity {
            Severity::Hint => "notice",
            other => other.as_str(),
        };
        let title = found.code.as_str();
        let mut text = found.message_with_help();
        for related in &found.related {
            if let Some(file) = related.file {
                let path = repository_path(file.path(&source.db).as_ref());
                let LineColumn { line, column } =
                    file.line_column(&source.db, related.range.start());
                text += &format!("\n{path}:{line}:{column}: {}", related.message);
            }
        }
        annotation(level, &path, place, title, &text)
    };
    diagnostics.iter().map(annotate).collect()
}

/// Prints the problems as annotations, and fails with status 2 if there are any.
pub(super) fn report_problems(problems: &[Problem]) -> Result<(), Failure> {
    for problem in problems {
        print(&match problem {
            Problem::Config(error) => {
                let (path, place) = (repository_path(&error.path), [error.start, error.end]);
                annotation("error", &path, place, CONFIG_NAME, &error.message)
            }
            Problem::Other(message) => format!("::error::{}\n", escape_message(message)),
        })?;
    }
    match problems {
        [] => Ok(()),
        _ => Err(Failure::usage("not every file could be checked")),
    }
}
