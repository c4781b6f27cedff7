//! `lsp-cli show`

use clap::ValueEnum;
use ladera_compile::Study;

use crate::compile::{Target, library_source};
use crate::failure::{Failure, print};
use crate::source::{Named, Source};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    file: Named,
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
    /// A program of the full dialect that gives the same results, with all derivatives written out
    Loma,
    /// The optimised IR, with all derivatives resolved
    Ir,
    /// The C file that `build` compiles
    C,
}

pub(crate) fn run(args: &Args) -> Result<(), Failure> {
    let source = Source::load(&args.file)?;
    let exports = source.select(args.function.as_deref())?;
    print(&match args.form {
        Form::Loma => {
            let study = Study::of(&source.db, source.file, &exports)
                .map_err(|error| source.refusal(*error))?;
            study.with_texts(&source.db).into_source()
        }
        Form::Ir => {
            let program = source.compile(&exports)?;
            program.module.print(&program.functions)
        }
        Form::C => library_source(&source.compile(&exports)?, args.target.flavour()?).text,
    })
}
