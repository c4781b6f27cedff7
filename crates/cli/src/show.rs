//! `lsp-cli show`

use std::path::PathBuf;

use clap::ValueEnum;

use crate::compile::{Target, library_source};
use crate::failure::{Failure, print};
use crate::source::Source;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A loma file, or `-` for standard input
    file: PathBuf,
    /// Only this function, and what it calls
    function: Option<String>,
    #[arg(long = "as", value_enum, value_name = "FORM")]
    form: Form,
    /// Which target's C to print
    #[arg(long, value_enum, default_value_t)]
    target: Target,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    /// The optimised IR, with all derivatives resolved
    Ir,
    /// The C file that `build` compiles
    C,
}

pub(crate) fn run(args: &Args) -> Result<(), Failure> {
    let source = Source::load(&args.file)?;
    let program = source.compile(&source.select(args.function.as_deref())?)?;
    print(&match args.form {
        Form::Ir => program.module.print(&program.functions),
        Form::C => library_source(&program, args.target.flavour()?).text,
    })
}
