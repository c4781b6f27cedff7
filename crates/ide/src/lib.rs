//! Editor features, in offsets and plain structs. Knows no protocol.
//!
//! Every offset and range here counts from the start of the file. Most features read an item as
//! `words`, and ask `symbol` what a name among them means.

mod builtins;
mod call_hierarchy;
mod carriers;
mod code_actions;
mod completion;
mod convert;
mod definition;
mod docs;
mod exports;
#[cfg(test)]
mod fixture;
mod folding;
mod format;
#[cfg(test)]
mod full_dialect;
mod hover;
mod imports;
mod inlay_hints;
mod insight;
mod label;
mod lenses;
mod outline;
mod references;
mod rename;
mod safe_fixes;
mod selection;
mod semantic_tokens;
mod signature_help;
mod soundness;
mod symbol;
mod words;

pub use call_hierarchy::{Calls, function_at, incoming_calls, outgoing_calls};
pub use carriers::{CarrierSearch, Carriers, derivative_keys};
pub use code_actions::{CodeAction, code_actions, fix_title};
pub use completion::{Completion, CompletionKind, Completions, completions};
pub use convert::convert;
pub use definition::{Link, definition, type_definition};
pub use docs::Docs;
pub use exports::{exports, interface_hash};
pub use folding::{Fold, folds};
pub use format::{apply_edits, format};
pub use hover::{Hover, hover};
pub use imports::{Catalog, Export};
pub use inlay_hints::{InlayHint, InlayKind, inlay_hints};
pub use insight::{Insight, insight};
pub use ladera_compile::{Study, diagnostics};
pub use ladera_hir::{
    Code, Database, Db, Diagnostic, Dialect, Edit, File, Help, LIBRARY, LineColumn, Name,
    STACK_SIZE, Safety, Severity, TextRange, TextSize, library_file,
};
pub use ladera_syntax::{Chunk, Encoding, MAX_FILE_SIZE, Position, SyntaxError};
pub use lenses::{Action, Lens, lenses, study_function, subject_at};
pub use outline::{Match, Outline, OutlineKind, outline};
pub use references::{Importers, Reference, highlights, references};
pub use rename::{prepare_rename, rename};
pub use safe_fixes::{apply_fixes, safe_fixes};
pub use selection::selection_ranges;
pub use semantic_tokens::{
    NameKinds, SemanticToken, TokenKind, chunks_using, defined_kinds, imported_kinds,
    semantic_tokens,
};
pub use signature_help::{SignatureHelp, signature_help};
pub use soundness::Soundness;

/// All that is wrong in the file itself, before lint levels apply. A first check uses all cores.
pub fn diagnose(db: &Database, file: File) -> Vec<Diagnostic> {
    ladera_typeck::check_ahead(db, file);
    diagnostics(db, file)
}
