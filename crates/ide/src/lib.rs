//! Editor features, in offsets and plain structs. Knows no protocol.
//!
//! Every offset and range here counts from the start of the file.

mod format;
mod hover;
mod inlay_hints;
mod safe_fixes;

use std::path::Path;

pub use format::{apply_edits, format};
pub use hover::{Hover, hover};
pub use inlay_hints::{InlayHint, inlay_hints};
pub use ladera_hir::{
    Code, Database, Db, Diagnostic, Dialect, Edit, File, Help, LineColumn, STACK_SIZE, Safety,
    Severity, TextRange, TextSize,
};
pub use ladera_syntax::{Encoding, MAX_FILE_SIZE, Position, SyntaxError};
pub use safe_fixes::{apply_fixes, safe_fixes};

/// What the editor and `lsp-cli check` report for a file, in source order.
pub fn diagnostics(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    ladera_typeck::diagnostics(db, file)
}

/// Whether an absolute path says that its file is loma: `*.loma`, or `*.py` under a `loma_code` folder.
pub fn is_loma_path(path: &Path) -> bool {
    let is_python = path.extension().is_some_and(|extension| extension == "py");
    Dialect::of(path) == Dialect::Full || (is_python && path.iter().any(|part| part == "loma_code"))
}
