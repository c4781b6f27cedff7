//! The lsp-cli command.

fn main() {}
