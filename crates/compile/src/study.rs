//! What the real passes make of some functions, for those who read or tune them.
//!
//! A [`Study`] is lowered from the database, and needs none afterwards. So its slow half holds up no edit.

mod loops;
mod roots;
mod source;
mod variables;

use std::path::Path;

use ladera_codegen::Flavour;
use ladera_hir::{Db, Diagnostic, File, Item};
use ladera_lower::Program;

pub use loops::{LoopReport, Storage};
pub use roots::{derivatives_of, takes_derivative};
pub use variables::{Keeping, VariableReport};

pub struct Study {
    program: Program,
    /// The text of each of its files.
    texts: Vec<String>,
}

impl Study {
    /// The file and its imports must have no errors.
    pub fn of(db: &dyn Db, file: File, functions: &[Item]) -> Result<Study, Box<Diagnostic>> {
        let mut program = ladera_lower::lower_with_names(db, file, functions)?;
        // The editor knows files by their whole paths, which would crowd each comment and note.
        let folder = Path::new(file.path(db)).parent().unwrap_or(Path::new(""));
        for name in program
            .module
            .files
            .iter_mut()
            .filter(|_| folder.is_absolute())
        {
            if let Ok(short) = Path::new(name).strip_prefix(folder) {
                *name = short.display().to_string();
            }
        }
        Ok(Study {
            program,
            texts: Vec::new(),
        })
    }

    /// Lets [`Study::into_source`] quote the lines that code comes from.
    pub fn with_texts(mut self, db: &dyn Db) -> Study {
        self.texts = self
            .program
            .files
            .iter()
            .map(|file| file.document(db).to_string())
            .collect();
        self
    }

    /// The C file that the default target compiles.
    pub fn into_c(self) -> String {
        vectorised(&crate::resolved(self.program)).text
    }
}

fn vectorised(program: &Program) -> ladera_codegen::Source {
    ladera_codegen::library_source(
        &program.module,
        &program.signatures,
        &program.functions,
        Flavour::Vectorised,
    )
}
