//! `lsp-cli build`

use std::path::PathBuf;

use clap::ValueEnum;
use ladera_codegen::{BuildOptions, CInterface, files};

use crate::compile::{Target, library_source, native_library};
use crate::failure::Failure;
use crate::source::Source;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A loma file, or `-` for standard input
    file: PathBuf,
    /// The library to write. Its header goes beside it, with the extension .h
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    target: Target,
    #[arg(long, value_enum, default_value = "lib")]
    emit: Emit,
    /// `native`, or a CPU that the C compiler knows [default: native for simd, any for c]
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Emit {
    /// A shared library
    Lib,
}

pub(crate) fn run(args: &Args) -> Result<(), Failure> {
    let (flavour, Emit::Lib) = (args.target.flavour()?, args.emit);
    let source = Source::load(&args.file)?;
    let is_loma = args
        .output
        .extension()
        .is_some_and(|end| end == "py" || end == "loma");
    if is_loma
        || args
            .output
            .canonicalize()
            .is_ok_and(|out| args.file.canonicalize().is_ok_and(|file| file == out))
    {
        let output = args.output.display();
        return Err(Failure::usage(format!(
            "`-o {output}` names a source file, not a library"
        )));
    }
    let program = source.compile(&source.select(None)?);
    let options = BuildOptions {
        flavour,
        cpu: args.cpu.clone(),
    };
    let library = native_library(&library_source(&program, flavour), &options)?;
    let header = CInterface::new(&program.signatures).header();
    files::install(&library, &header, &args.output).map_err(Failure::usage)?;
    Ok(())
}
