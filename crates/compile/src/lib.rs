//! The steps from a checked file to optimised IR, and the errors that only they find.

mod rules;
mod study;
mod widened;

pub use ladera_codegen::Choice;
use ladera_hir::{Db, Diagnostic, File, Item};
pub use ladera_lower::{
    Guides, Ignored, Program, Ruled, Site, Subject, sites, takes_data, why_not_exported,
};
pub use study::{
    Keeping, LoopReport, Storage, Study, VariableReport, derivatives_of, takes_derivative,
};
pub use widened::{compile_widened, flat_functions};

/// Lowers, differentiates and optimises. The file and its imports must have no errors.
pub fn compile(db: &dyn Db, file: File, exports: &[Item]) -> Result<Program, Box<Diagnostic>> {
    ladera_lower::lower(db, file, exports).map(resolved)
}

/// As [`compile`], but arithmetic on constants still makes its NaNs and infinities at run time.
pub fn compile_with_faults(
    db: &dyn Db,
    file: File,
    exports: &[Item],
) -> Result<Program, Box<Diagnostic>> {
    ladera_lower::lower_with_faults(db, file, exports).map(resolved)
}

fn resolved(program: Program) -> Program {
    let (module, functions) = ladera_ad::resolve(&program.module, &program.functions);
    Program {
        module,
        functions,
        ..program
    }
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
