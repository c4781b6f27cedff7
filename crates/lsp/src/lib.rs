//! The Language Server Protocol on top of the editor features.
//!
//! `framing` reads and writes messages, `session` feeds them in order to tower-lsp's router, whose
//! `handlers` pass them on to the thread that owns the `workspace`.

mod convert;
mod framing;
mod handlers;
mod session;
mod workspace;

pub use session::{Ending, serve};
