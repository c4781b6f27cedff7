//! IR to C. One emitter writes scalar and vector code: scalar code is the case with no lanes.
//!
//! A function is emitted once for each way that its arguments lie in memory and across lanes, so
//! every stride that can be is a constant. The text does not depend on the vector width, which the C
//! preprocessor picks.

mod body;
mod call;
mod control;
mod cost;
mod entry;
mod host;
mod kernel;
mod lanes;
mod locals;
mod math;
mod memory;
mod notes;
mod program;
mod rows;
mod sharing;
mod text;
mod view;

use ladera_ir::host::Signature;
use ladera_ir::{FuncId, Module};
use rustc_hash::FxHashMap;

use crate::abi::Lengths;
use crate::{CInterface, Flavour, VECTOR_RUNTIME};
pub use memory::stored_size;
pub use notes::{Choice, Note};
pub use program::NotAProgram;

const SCALAR_RUNTIME: &str = include_str!("../../runtime/scalar.h");

const MEMORY_RUNTIME: &str = concat!(
    include_str!("../../runtime/context.h"),
    include_str!("../../runtime/pages.h"),
    include_str!("../../runtime/overlay.h"),
    include_str!("../../runtime/text.h"),
);

const KERNEL_RUNTIME: &str = concat!(
    include_str!("../../runtime/lanes.h"),
    include_str!("../../runtime/launch.h"),
);

const PROGRAM_RUNTIME: &str = include_str!("../../runtime/program.h");

/// A C file that needs only the C library.
pub struct Source {
    pub text: String,
    /// Whether it would use threads, given OpenMP.
    pub has_kernels: bool,
    pub notes: Vec<Note>,
}

/// A library with the C ABI. `functions` are optimised, and match `signatures` one to one.
pub fn library_source(
    module: &Module,
    signatures: &[Signature],
    functions: &[FuncId],
    flavour: Flavour,
) -> Source {
    let mut unit = Unit::new(module, flavour, Lengths::Unknown, "stdout");
    let interface = CInterface::new(signatures);
    unit.text += &interface.library_declarations();
    for ((export, signature), &function) in
        interface.exports().iter().zip(signatures).zip(functions)
    {
        entry::export(&mut unit, export, signature, function);
    }
    // Weak, so that a program can link several static libraries.
    unit.text +=
        "\n__attribute__((weak)) const char *loma_last_error(void) { return lm_last_error(); }\n";
    unit.finish()
}

/// A library whose `lm_entry` calls one function, with arrays whose lengths are known. It
/// prints to standard error.
pub fn entry_source(
    module: &Module,
    signature: &Signature,
    function: FuncId,
    flavour: Flavour,
) -> Source {
    let mut unit = Unit::new(module, flavour, Lengths::Known, "stderr");
    entry::generic(&mut unit, signature, function);
    unit.finish()
}

/// A program that calls one function with the arguments of its command line.
pub fn program_source(
    module: &Module,
    signature: &Signature,
    function: FuncId,
    flavour: Flavour,
) -> Result<Source, NotAProgram> {
    program::check(signature)?;
    let mut unit = Unit::new(module, flavour, Lengths::Known, "stdout");
    unit.text += PROGRAM_RUNTIME;
    program::main(&mut unit, signature, function);
    Ok(unit.finish())
}

/// The C file under construction. Each function is added after those that it calls.
struct Unit<'m> {
    module: &'m Module,
    flavour: Flavour,
    lengths: Lengths,
    text: String,
    instances: FxHashMap<call::Instance, call::Emitted>,
    /// How many instances each function has.
    variants: FxHashMap<FuncId, usize>,
    /// In terms of each function's parameters.
    costs: FxHashMap<FuncId, cost::Estimate>,
    functions: usize,
    has_kernels: bool,
    notes: Vec<Note>,
    /// The parallel loops whose tasks are being written.
    regions: Vec<ladera_ir::Position>,
}

impl<'m> Unit<'m> {
    /// `output` is the C stream that it prints to.
    fn new(module: &'m Module, flavour: Flavour, lengths: Lengths, output: &str) -> Self {
        let names: String = module
            .files
            .iter()
            .map(|name| string_literal(name) + ", ")
            .collect();
        let text = format!(
            "static const char *lm_file_name(int file) {{\n    \
             static const char *const names[] = {{{names}\"\"}};\n    return names[file];\n}}\n\n\
             static FILE *lm_output(void) {{ return {output}; }}\n\n"
        );
        Unit {
            module,
            flavour,
            lengths,
            text,
            instances: FxHashMap::default(),
            variants: FxHashMap::default(),
            costs: FxHashMap::default(),
            functions: 0,
            has_kernels: false,
            notes: Vec::new(),
            regions: Vec::new(),
        }
    }

    /// A fresh C name, which recalls the user's as far as C allows.
    fn function_name(&mut self, name: &str) -> String {
        self.functions += 1;
        let plain = name
            .chars()
            .take(60)
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
        format!("lm_{}_{}", self.functions, plain.collect::<String>())
    }

    fn finish(self) -> Source {
        let runtime = match self.has_kernels {
            true => [VECTOR_RUNTIME, MEMORY_RUNTIME, KERNEL_RUNTIME].concat(),
            false => [SCALAR_RUNTIME, MEMORY_RUNTIME].concat(),
        };
        Source {
            text: runtime + "\n/* The program starts here. */\n\n" + &self.text,
            has_kernels: self.has_kernels,
            notes: self.notes,
        }
    }
}

fn string_literal(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b'\n' => "\\n".to_owned(),
        b' '..=b'~' if !br#""\?"#.contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
