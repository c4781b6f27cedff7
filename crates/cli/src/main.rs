//! The `lsp-cli` command.

mod build;
mod check;
mod compile;
mod explain;
mod failure;
mod fmt;
mod gradcheck;
mod inputs;
mod report;
mod run;
mod serve;
mod show;
mod source;
mod trace;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::failure::{Failure, print};

/// Checking a file makes many small allocations, which this serves faster than the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// mimalloc reserves 1 GiB of address space at a time, which fails under `ulimit -v`. The loader runs
/// this before `main`, since the runtime's first allocation already makes a reservation.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static RESERVE_LITTLE: extern "C" fn() = {
    extern "C" fn reserve_little() {
        const KIB: std::ffi::c_long = 32 << 10;
        // SAFETY: options may be set while no other thread runs.
        unsafe { mimalloc::sys::mi_option_set_default(mimalloc::sys::mi_option_arena_reserve, KIB) }
    }
    reserve_little
};

/// Check, differentiate and run loma programs.
#[derive(Parser)]
#[command(name = "lsp-cli", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Report the errors and warnings in files and folders
    Check(check::Args),
    /// Run the language server on standard input and output
    Serve(serve::Args),
    /// Call one function, and print its outputs as JSON
    Run(run::Args),
    /// Build a shared library and its C header
    Build(build::Args),
    /// Print generated code
    Show(show::Args),
    /// Hold forward mode, reverse mode and finite differences against each other
    Gradcheck(gradcheck::Args),
    /// Format files and folders
    Fmt(fmt::Args),
    /// Describe a diagnostic's code, with an example
    Explain(explain::Args),
    /// Print a script that makes a shell complete these commands
    Completions { shell: clap_complete::Shell },
}

fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Check(args) => check::run(&args),
        Command::Serve(_) => serve::run(),
        Command::Run(args) => run::run(&args),
        Command::Build(args) => build::run(&args),
        Command::Show(args) => show::run(&args),
        Command::Gradcheck(args) => gradcheck::run(&args),
        Command::Fmt(args) => fmt::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "lsp-cli", &mut script);
            print(&String::from_utf8_lossy(&script))
        }
    }
}

fn main() -> ExitCode {
    let command = Cli::parse().command;
    // The main thread's own stack is too small for the deepest nesting that loma allows.
    let worker = std::thread::Builder::new()
        .stack_size(ladera_ide::STACK_SIZE)
        .spawn(|| run(command));
    let outcome = match worker {
        Ok(worker) => worker
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(error) => Err(Failure::usage(format!("cannot start a thread: {error}"))),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}
