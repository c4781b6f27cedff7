//! Typed function bodies to IR.
//!
//! Generics, closures, structs, slices and lists end here. Lowering runs each body at compile time on
//! values that say what is known of them, and writes IR for the rest. A function gets one IR function
//! for each distinct way in which it is called.

mod access;
mod arithmetic;
mod assignment;
mod calls;
mod closures;
mod custom_rules;
mod derivatives;
mod elementwise;
mod emitter;
mod entries;
mod exits;
mod exprs;
mod form;
mod frame;
mod host_types;
mod instances;
mod intrinsics;
mod labels;
mod limits;
mod lists;
mod loops;
mod memory;
mod modes;
mod packing;
mod passing;
mod print;
mod rebinding;
mod reductions;
mod regions;
mod rules;
mod stmts;
mod subjects;
mod survey;
mod tables;
mod tree;
mod value;
mod views;
mod widened;

use ladera_hir::{Db, Diagnostic, File, Item};
use ladera_ir::host::Signature;
use ladera_ir::{FuncId, Module};
use ladera_typeck::{Ty, holds_function, signature};

pub use custom_rules::CustomRules;
use emitter::Emitter;
pub use host_types::why_not_exported;
pub use rules::ForwardRule;
pub use subjects::{Site, Subject, sites};
pub use widened::{Guides, Ignored, Ruled, lower_widened};

/// A module whose derivatives are yet to be resolved, with the functions that the host may call.
pub struct Program {
    pub module: Module,
    pub signatures: Vec<Signature>,
    /// One for each signature.
    pub functions: Vec<FuncId>,
    /// One for each of the module's files.
    pub files: Vec<File>,
}

/// Lowers `exports` and all that they need. The file and its imports must have no errors.
pub fn lower(db: &dyn Db, file: File, exports: &[Item]) -> Result<Program, Box<Diagnostic>> {
    lower_with(Emitter::new(db, file), exports)
}

/// As [`lower`], for a module that [keeps its faults](Module::keeps_faults).
pub fn lower_with_faults(
    db: &dyn Db,
    file: File,
    exports: &[Item],
) -> Result<Program, Box<Diagnostic>> {
    let mut emitter = Emitter::new(db, file);
    emitter.module.keeps_faults = true;
    lower_with(emitter, exports)
}

/// As [`lower`], and gives values the [labels](ladera_ir::Label) of their variables.
pub fn lower_with_names(
    db: &dyn Db,
    file: File,
    exports: &[Item],
) -> Result<Program, Box<Diagnostic>> {
    let mut emitter = Emitter::new(db, file);
    emitter.keeps_names = true;
    lower_with(emitter, exports)
}

fn lower_with(mut emitter: Emitter, exports: &[Item]) -> Result<Program, Box<Diagnostic>> {
    let entries = limits::attempt(|| exports.iter().map(|&item| emitter.entry(item)).unzip());
    let (signatures, functions) = entries?;
    Ok(Program {
        module: emitter.module,
        signatures,
        functions,
        files: emitter.files,
    })
}

/// Whether a function can be lowered by itself, with plain types for its type parameters.
pub fn takes_data(db: &dyn Db, function: Item) -> bool {
    has_only_data(db, signature(db, function))
}

fn has_only_data(db: &dyn Db, signature: &ladera_typeck::Signature) -> bool {
    signature
        .types()
        .all(|ty| !holds_function(db, ty) && !matches!(ty, Ty::List(_)))
}

/// What [`try_out`] finds.
pub struct Trial {
    pub errors: Vec<Diagnostic>,
    pub module: Module,
    pub forward_rules: Vec<ForwardRule>,
}

/// Lowers those of `functions` that take plain data, with their rules, and with plain types for their type parameters.
pub fn try_out(db: &dyn Db, file: File, functions: &[Item]) -> Trial {
    let (mut emitter, mut errors) = (Emitter::new(db, file), Vec::new());
    for &item in functions.iter().filter(|&&item| takes_data(db, item)) {
        emitter.order = u32::from(emitter.rules.get(item).is_some());
        emitter.usage = limits::Usage::default();
        errors.extend(
            limits::attempt(|| emitter.entry(item))
                .err()
                .map(|error| *error),
        );
    }
    Trial {
        errors,
        module: emitter.module,
        forward_rules: emitter.forward_rules,
    }
}
