//! Black-box tests of the `lsp-cli` binary.

mod build;
mod check;
mod run;
mod serve;
mod support;
