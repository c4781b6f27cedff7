//! Text to a lossless syntax tree, whatever the text. Knows no database.
//!
//! A [`Document`] is a sequence of [`Chunk`]s, each one top-level statement with the blank lines and
//! comments after it. A chunk has its own tree, and ranges inside it count from its own start, so
//! an edit leaves every other chunk as it was.

mod document;
mod grammar;
mod kind;
mod lexer;
mod lines;
mod node;
mod parser;

pub use document::{Chunk, Document, Splice, Tree};
pub use kind::SyntaxKind;
pub use lines::{Encoding, Position};
pub use node::{Element, Node, Token};
pub use rowan::{TextRange, TextSize};

/// The largest file that is parsed, in bytes.
pub const MAX_FILE_SIZE: usize = 64 << 20;
/// The deepest nesting of brackets, and of blocks.
pub const MAX_DEPTH: u32 = 200;
/// A stack on which any pass can recurse through [`MAX_DEPTH`] levels, even in a debug build.
pub const STACK_SIZE: usize = 128 << 20;

/// Something that is not Python. A logical line has at most one that stops the parser.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub message: String,
    pub range: TextRange,
    /// The text that the parser may have misread, so that later passes keep quiet about it.
    pub damaged: TextRange,
    /// The likely repair: a range and its new text.
    pub fix: Option<(TextRange, &'static str)>,
    /// Whether the text is merely past one of the limits.
    pub is_limit: bool,
}

impl SyntaxError {
    /// The error for a file of more than [`MAX_FILE_SIZE`] bytes.
    pub fn file_too_large() -> Self {
        SyntaxError {
            message: format!("the file is larger than {} MiB", MAX_FILE_SIZE >> 20),
            range: TextRange::default(),
            damaged: TextRange::default(),
            fix: None,
            is_limit: true,
        }
    }
}
