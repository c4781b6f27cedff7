//! `lsp-cli run`

use std::path::PathBuf;

use clap::value_parser;
use ladera_codegen::{BuildOptions, Product};
use ladera_exec::{NativeLibrary, Runner, Save};

use crate::compile::{Target, native_library};
use crate::failure::{Failure, print_with};
use crate::source::Source;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A loma file, or `-` for standard input
    file: PathBuf,
    /// A function or a derivative
    function: String,
    /// The arguments, and any sizes that do not follow from them. A VALUE is JSON, or @PATH of a .json or .npy file
    #[arg(value_name = "NAME=VALUE")]
    values: Vec<String>,
    #[arg(long, value_enum, default_value_t)]
    target: Target,
    /// The number of work items of an @simd function
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = value_parser!(i32).range(0..))]
    work: Option<i32>,
    /// The most threads to use [default: all cores]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = value_parser!(i32).range(1..=1024))]
    threads: Option<i32>,
    /// Also write an output to a .json or .npy file
    #[arg(long, value_name = "NAME=PATH")]
    save: Vec<String>,
}

pub(crate) fn run(args: &Args) -> Result<(), Failure> {
    let source = Source::load(&args.file)?;
    let program = source.compile(&source.select(Some(&args.function))?)?;
    let (module, signature, function) = (
        &program.module,
        &program.signatures[0],
        program.functions[0],
    );
    let values = ladera_exec::parse_arguments(signature, &args.values).map_err(Failure::usage)?;
    let saves = Save::parse_all(signature, &args.save).map_err(Failure::usage)?;
    if signature.is_kernel != args.work.is_some() {
        let name = &signature.name;
        return Err(Failure::usage(match signature.is_kernel {
            true => format!(
                "`{name}` is an `@simd` function: give its number of work items with `--work N`"
            ),
            false => format!("`{name}` is not an `@simd` function, so it takes no `--work`"),
        }));
    }

    let library;
    let runner = if let Target::Interp = args.target {
        Runner::Interpreter { module, function }
    } else {
        let flavour = args.target.flavour()?;
        let code = ladera_codegen::entry_source(module, signature, function, flavour);
        let path = native_library(
            &code,
            &BuildOptions {
                product: Product::SharedLibrary,
                flavour,
                cpu: None,
            },
        )?;
        // SAFETY: the library was generated for this signature just now.
        library = unsafe { NativeLibrary::load(&path) }.map_err(Failure::usage)?;
        Runner::Native {
            library: &library,
            threads: args.threads.unwrap_or(0),
        }
    };
    let work = args.work.unwrap_or(0);
    let outputs = ladera_exec::call(signature, values, work, runner).map_err(Failure::program)?;
    Save::write_all(&saves, &outputs).map_err(Failure::usage)?;
    print_with(|out| ladera_exec::write_outputs(out, &outputs))
}
