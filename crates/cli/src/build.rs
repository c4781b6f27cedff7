//! `lsp-cli build`

use std::path::PathBuf;

use clap::ValueEnum;
use ladera_codegen::{BuildOptions, CInterface, files};

use crate::compile::{Target, library_source, native_library};
use crate::failure::{Failure, print_to_stderr};
use crate::source::Source;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A loma file, or `-` for standard input
    file: PathBuf,
    /// The library to write. Its header goes beside it, with the extension .h
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// `simd` or `c`
    #[arg(long, value_enum, default_value_t, hide_possible_values = true)]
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
    let is_source = args
        .output
        .extension()
        .is_some_and(|end| ["c", "py", "loma"].iter().any(|e| end == *e));
    if is_source || args.output.as_os_str() == "-" {
        let output = args.output.display();
        return Err(Failure::usage(format!(
            "`-o {output}` is no name for a library; for the C source, use `show --as c`"
        )));
    }
    let program = source.compile(&source.select(None)?);
    let options = BuildOptions {
        flavour,
        cpu: args.cpu.clone(),
    };
    let library = native_library(&library_source(&program, flavour), &options)?;
    let interface = CInterface::new(&program.signatures);
    files::install(&library, &interface.header(), &args.output).map_err(Failure::usage)?;
    // A host that asked for the old name would get the C library's function.
    for (signature, export) in program.signatures.iter().zip(interface.exports()) {
        let (name, symbol) = (&signature.name, export.symbol);
        if *name != symbol {
            print_to_stderr(&format!(
                "warning: C reserves the name `{name}`, so it is exported as `{symbol}`\n"
            ));
        }
    }
    Ok(())
}
