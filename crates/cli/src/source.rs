//! Reading one loma file.

use std::io::{self, Read};
use std::path::Path;

use ladera_ide::{Database, Diagnostic, File, MAX_FILE_SIZE, SyntaxError};

use crate::failure::{Failure, print_to_stderr};
use crate::report;

/// A file, in a database of its own.
pub(crate) struct Source {
    pub(crate) db: Database,
    pub(crate) file: File,
}

impl Source {
    /// Reads a file for a command that compiles it. If it has errors, prints them to standard error
    /// and fails with status 1.
    pub(crate) fn load(path: &Path) -> Result<Source, Failure> {
        let (source, mut diagnostics) = Source::check(path)?;
        diagnostics.retain(Diagnostic::is_error);
        if diagnostics.is_empty() {
            return Ok(source);
        }
        print_to_stderr(&report::human(
            &source,
            &diagnostics,
            report::wants_colour(&io::stderr()),
        ));
        let errors = report::count(diagnostics.len(), "error");
        Err(Failure::program(format!(
            "{} has {errors}",
            source.file.path(&source.db)
        )))
    }

    /// Reads a file, or standard input for `-`, and finds its errors and warnings.
    pub(crate) fn check(path: &Path) -> Result<(Source, Vec<Diagnostic>), Failure> {
        let name = if path == "-" {
            "<stdin>".into()
        } else {
            path.to_string_lossy()
        };
        let text =
            read(path).map_err(|error| Failure::usage(format!("cannot read {name}: {error}")))?;
        let mut db = Database::new();
        let content = text.as_deref().unwrap_or_default();
        // Editors do not count the byte-order mark as a column.
        let file = File::new(
            &mut db,
            &name,
            content.strip_prefix('\u{feff}').unwrap_or(content),
        );
        let diagnostics = match text {
            Some(_) => ladera_ide::diagnostics(&db, file),
            None => vec![Diagnostic::from(&SyntaxError::file_too_large())],
        };
        Ok((Source { db, file }, diagnostics))
    }
}

/// The text, or `None` if it is past the size limit.
fn read(path: &Path) -> io::Result<Option<String>> {
    let input: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(std::fs::File::open(path)?)
    };
    let mut bytes = Vec::new();
    if input
        .take(MAX_FILE_SIZE as u64 + 1)
        .read_to_end(&mut bytes)?
        > MAX_FILE_SIZE
    {
        return Ok(None);
    }
    String::from_utf8(bytes).map(Some).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
        io::Error::other(format!(
            "line {line} is not UTF-8; save the file in that encoding"
        ))
    })
}
