//! The Language Server Protocol on top of the editor features.
//!
//! `framing` reads and writes messages, and `session` feeds them in order to tower-lsp's router. Its
//! `handlers` pass them on to the `owner` of the `workspace`, and `answers` puts each feature's result
//! in the protocol's types. `disk` follows the files that are not open, and `index` keeps what it finds.
//! `commands` show generated code and run programs.

mod answers;
mod capabilities;
mod catalog;
mod client;
mod commands;
mod disk;
mod files;
mod framing;
mod handlers;
mod index;
mod library;
mod marking;
mod owner;
mod session;
mod settings;
mod tokens;
mod view;
mod workspace;

pub use session::{Ending, serve};
