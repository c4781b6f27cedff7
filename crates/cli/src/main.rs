//! The `lsp-cli` command.

mod check;
mod failure;
mod report;
mod serve;
mod source;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::failure::Failure;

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
}

fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Check(args) => check::run(&args),
        Command::Serve(_) => serve::run(),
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
