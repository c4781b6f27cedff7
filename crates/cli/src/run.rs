//! `lsp-cli run`

use clap::value_parser;
use ladera_codegen::{BuildOptions, Product};
use ladera_exec::{NativeLibrary, Output, RunError, Runner, Save};

use crate::compile::{Target, native_library};
use crate::failure::{Failure, print_to_stderr, print_with};
use crate::source::{Named, Source};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    file: Named,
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
    /// Name the first line that makes a NaN or an infinity. Runs in the interpreter, whatever the target
    #[arg(long)]
    trace_nan: bool,
}

pub(crate) fn run(args: &Args) -> Result<(), Failure> {
    let source = Source::load(&args.file)?;
    let exports = source.select(Some(&args.function))?;
    let program = match args.trace_nan {
        true => ladera_compile::compile_with_faults(&source.db, source.file, &exports)
            .map_err(|error| source.refusal(*error))?,
        false => source.compile(&exports)?,
    };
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

    let work = args.work.unwrap_or(0);
    let deliver = |outputs: Result<Vec<Output>, RunError>| {
        let outputs = outputs.map_err(Failure::program)?;
        Save::write_all(&saves, &outputs).map_err(Failure::usage)?;
        print_with(|out| ladera_exec::write_outputs(out, &outputs))
    };
    if args.trace_nan {
        let trace = ladera_exec::trace_nan(module, function, signature, values, work);
        print_to_stderr(&crate::trace::report(&source, &program, &trace));
        deliver(trace.outputs)?;
        return trace
            .harmful
            .map_or(Ok(()), |_| Err(Failure::already_reported()));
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
    deliver(ladera_exec::call(signature, values, work, runner))
}
