//! How a command fails, and how it prints.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::process::ExitCode;

use ladera_project::ConfigError;

/// Why a file could not be looked at.
pub(crate) enum Problem {
    Config(ConfigError),
    Other(String),
}

impl Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Problem::Config(error) => error.fmt(out),
            Problem::Other(message) => message.fmt(out),
        }
    }
}

/// The reason that a command stops, with its exit status.
#[derive(Debug)]
pub(crate) struct Failure {
    status: u8,
    /// `None` if the command's own output has said it all.
    message: Option<String>,
}

impl Failure {
    /// Status 1: the loma program has errors, or failed.
    pub(crate) fn program(message: impl Display) -> Self {
        Failure {
            status: 1,
            message: Some(message.to_string()),
        }
    }

    /// Status 1, for errors that the command has printed.
    pub(crate) fn already_reported() -> Self {
        Failure {
            status: 1,
            message: None,
        }
    }

    /// Status 2: bad usage, or input or output failed.
    pub(crate) fn usage(message: impl Display) -> Self {
        Failure {
            status: 2,
            message: Some(message.to_string()),
        }
    }

    /// Prints the message now, and keeps only the status.
    pub(crate) fn printed(self) -> Self {
        if let Some(message) = &self.message {
            print_to_stderr(&format!("error: {message}\n"));
        }
        Failure {
            message: None,
            ..self
        }
    }

    pub(crate) fn report(self) -> ExitCode {
        ExitCode::from(self.printed().status)
    }
}

/// Writes a command's output. A reader that has stopped reading, as `head` does, is no failure.
pub(crate) fn print(text: &str) -> Result<(), Failure> {
    print_with(|out| out.write_all(text.as_bytes()))
}

pub(crate) fn print_with(
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Failure> {
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::usage(format!(
            "cannot write to standard output: {error}"
        ))),
        _ => Ok(()),
    }
}

/// Unlike `eprint!`, this does not panic when standard error is closed.
pub(crate) fn print_to_stderr(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
}
