//! The parts of code generation that meet the C compiler.

mod interface;
mod program;
mod signatures;
mod sized;
mod toolchain;
mod vector;

use std::path::{Path, PathBuf};
use std::process::Command;

use ladera_codegen::{BuildOptions, Flavour, Product, Source, Toolchain};

const FLAVOURS: [Flavour; 2] = [Flavour::Portable, Flavour::Vectorised];

fn build(source: &Source, product: Product, flavour: Flavour) -> PathBuf {
    let toolchain = Toolchain {
        cache_root: env!("CARGO_TARGET_TMPDIR").into(),
        ..Toolchain::from_env()
    };
    let built = toolchain.build(
        &source.text,
        &BuildOptions {
            product,
            flavour,
            cpu: None,
        },
    );
    built.unwrap_or_else(|error| panic!("{error}")).path
}

/// Compiles `source` in `folder` into a program, with warnings as errors, and gives what it prints.
fn run_c(folder: &Path, source: &str, flags: &[&str]) -> String {
    std::fs::write(folder.join("main.c"), source).unwrap();
    let common = ["-Wall", "-Werror", "-Wno-psabi", "main.c", "-o", "main"];
    succeed(compiler(folder).args(common).args(flags).arg("-lm"));
    succeed(Command::new(folder.join("main")).current_dir(folder))
}

fn compiler(folder: &Path) -> Command {
    let words = std::env::var("CC").unwrap_or_default();
    let mut words = words.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or("cc"));
    command.args(words).current_dir(folder);
    command
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(
        output.status.success(),
        "{command:?}: {}\n{stdout}{stderr}",
        output.status
    );
    stdout.into_owned()
}
