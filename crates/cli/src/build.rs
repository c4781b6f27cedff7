//! `lsp-cli build`

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use ladera_codegen::{BuildOptions, CInterface, Product, files};

use crate::compile::{Target, library_source, native_library};
use crate::failure::{Failure, print_to_stderr};
use crate::source::{Named, Source};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    file: Named,
    /// The file to write. A library's header goes beside it, with the extension .h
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
    /// A static library
    Static,
    /// A program that calls the function `main`
    Exe,
}

pub(crate) fn run(args: &Args) -> Result<(), Failure> {
    let options = BuildOptions {
        product: match args.emit {
            Emit::Lib => Product::SharedLibrary,
            Emit::Static => Product::StaticLibrary,
            Emit::Exe => Product::Program,
        },
        flavour: args.target.flavour()?,
        cpu: args.cpu.clone(),
    };
    let source = Source::load(&args.file)?;
    let is_source = args
        .output
        .extension()
        .is_some_and(|end| ["c", "py", "loma"].iter().any(|e| end == *e));
    if is_source || args.output.as_os_str() == "-" {
        let (output, noun) = (args.output.display(), options.product.noun());
        return Err(Failure::usage(format!(
            "`-o {output}` is no name for a {noun}; for the C source, use `show --as c`"
        )));
    }
    match options.product {
        Product::Program => build_program(&source, &options, &args.output),
        _ => build_library(&source, &options, &args.output),
    }
}

fn build_program(source: &Source, options: &BuildOptions, output: &Path) -> Result<(), Failure> {
    let program = source.compile(&source.select(Some("main"))?)?;
    let (signature, function) = (&program.signatures[0], program.functions[0]);
    let code =
        ladera_codegen::program_source(&program.module, signature, function, options.flavour);
    let built = native_library(&code.map_err(Failure::usage)?, options)?;
    files::install_program(&built, output).map_err(Failure::usage)
}

fn build_library(source: &Source, options: &BuildOptions, output: &Path) -> Result<(), Failure> {
    let program = source.compile(&source.select(None)?)?;
    let code = library_source(&program, options.flavour);
    let library = native_library(&code, options)?;
    let interface = CInterface::new(&program.signatures);
    files::install(&library, options.product, &interface.header(), output)
        .map_err(Failure::usage)?;
    // A host that asked for the old name would get the C library's function.
    for (signature, export) in program.signatures.iter().zip(interface.exports()) {
        let (name, symbol) = (&signature.name, export.symbol);
        if *name != symbol {
            print_to_stderr(&format!(
                "warning: C reserves the name `{name}`, so it is exported as `{symbol}`\n"
            ));
        }
    }
    if options.product == Product::StaticLibrary {
        let (output, threads) = (
            output.display(),
            if code.has_kernels { " -fopenmp" } else { "" },
        );
        print_to_stderr(&format!(
            "note: link it as in `cc main.c {output}{threads} -lm`\n"
        ));
    }
    Ok(())
}
