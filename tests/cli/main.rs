//! Black-box tests of the `lsp-cli` binary.

mod build;
mod check;
mod check_ci;
mod debugging;
mod examples;
mod explain;
mod fmt;
mod gradcheck;
mod manual;
mod modules;
mod run;
mod serve;
mod show;
mod support;
mod trace_nan;
