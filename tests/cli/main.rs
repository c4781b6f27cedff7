//! Black-box tests of the `lsp-cli` binary.

mod check;
mod serve;
mod support;
