//! The steps from a checked file to optimised IR, and the errors that only they find.

mod rules;

use ladera_hir::{Db, Diagnostic, File, Item};
pub use ladera_lower::{Program, why_not_exported};

/// Lowers, differentiates and optimises. The file and its imports must have no errors.
pub fn compile(db: &dyn Db, file: File, exports: &[Item]) -> Result<Program, Box<Diagnostic>> {
    let program = ladera_lower::lower(db, file, exports)?;
    let (module, functions) = ladera_ad::resolve(&program.module, &program.functions);
    Ok(Program {
        module,
        functions,
        ..program
    })
}

/// The file's errors and warnings, in source order.
pub fn diagnostics(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let mut found = ladera_typeck::diagnostics(db, file);
    if !found.iter().any(Diagnostic::is_error) {
        found.extend(rules::check(db, file));
        found.sort_by_key(|diagnostic| diagnostic.range.start());
    }
    found
}
