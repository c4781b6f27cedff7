//! The steps from a checked file to native code that `run`, `build` and `show` share.

use std::path::PathBuf;

use clap::ValueEnum;
use ladera_codegen::{BuildError, BuildOptions, Flavour, Toolchain};
use ladera_compile::{Program, why_not_exported};
use ladera_hir::{Diagnostic, Item, closest};

use crate::failure::{Failure, print_to_stderr};
use crate::source::Source;

#[derive(Clone, Copy, Default, ValueEnum)]
pub(crate) enum Target {
    /// Vector instructions and all cores
    #[default]
    Simd,
    /// Portable C, on one thread
    C,
    /// The interpreter, which needs no C compiler
    Interp,
}

impl Target {
    pub(crate) fn flavour(self) -> Result<Flavour, Failure> {
        match self {
            Target::Simd => Ok(Flavour::Vectorised),
            Target::C => Ok(Flavour::Portable),
            Target::Interp => Err(Failure::usage(
                "the target `interp` has no native code; use `--target simd` or `--target c`",
            )),
        }
    }
}

impl Source {
    /// The function of that name or, with no name, all that a host can call.
    pub(crate) fn select(&self, name: Option<&str>) -> Result<Vec<Item>, Failure> {
        let db = &self.db;
        let Some(name) = name else {
            return Ok(ladera_typeck::functions(db, self.file)
                .filter(|&function| why_not_exported(db, function).is_none())
                .collect());
        };
        let function = self.find(name)?;
        match why_not_exported(db, function) {
            Some(reason) => Err(Failure::usage(format!("`{name}` {reason}"))),
            None => Ok(vec![function]),
        }
    }

    pub(crate) fn find(&self, name: &str) -> Result<Item, Failure> {
        const MOST_LISTED: usize = 12;
        let (db, file) = (&self.db, self.file);
        if let Some(function) = ladera_typeck::find_function(db, file, name) {
            return Ok(function);
        }
        let all = ladera_typeck::functions(db, file);
        let names: Vec<&str> = all.map(|function| function.name(db)).collect();
        let help = match closest(name, names.iter().copied()) {
            Some(meant) => format!("; did you mean `{meant}`?"),
            None if (1..=MOST_LISTED).contains(&names.len()) => {
                format!("; it has `{}`", names.join("`, `"))
            }
            None => String::new(),
        };
        Err(Failure::usage(format!(
            "{} has no function `{name}`{help}",
            file.path(db)
        )))
    }

    pub(crate) fn compile(&self, exports: &[Item]) -> Result<Program, Failure> {
        ladera_compile::compile(&self.db, self.file, exports).map_err(|error| self.refusal(*error))
    }

    pub(crate) fn refusal(&self, error: Diagnostic) -> Failure {
        Failure::program(self.report_errors(&[error]))
    }
}

pub(crate) fn library_source(program: &Program, flavour: Flavour) -> ladera_codegen::Source {
    ladera_codegen::library_source(
        &program.module,
        &program.signatures,
        &program.functions,
        flavour,
    )
}

pub(crate) fn build_failure(error: BuildError) -> Failure {
    match error {
        BuildError::Failed { .. } => Failure::program(error),
        _ => Failure::usage(error),
    }
}

/// The library's path in the cache.
pub(crate) fn native_library(
    source: &ladera_codegen::Source,
    options: &BuildOptions,
) -> Result<PathBuf, Failure> {
    let library = Toolchain::from_env()
        .build(&source.text, options)
        .map_err(build_failure)?;
    if library.lacks_openmp && source.has_kernels {
        print_to_stderr(
            "warning: the C compiler has no OpenMP, so `@simd` functions and `parallel` loops run on one thread\n",
        );
    }
    Ok(library.path)
}
