//! Bytes to text.

use std::io::{self, Read};
use std::path::Path;

use ladera_syntax::{MAX_FILE_SIZE, SyntaxError};

/// A file's text without its byte-order mark, or the message that says why there is none.
pub fn read_source(path: &Path) -> Result<String, String> {
    match std::fs::File::open(path).and_then(read_text) {
        Ok(Some(mut text)) => {
            text.drain(..split_byte_order_mark(&text).0.len());
            Ok(text)
        }
        Ok(None) => Err(SyntaxError::file_too_large().message),
        Err(error) => Err(format!("cannot read the file: {error}")),
    }
}

/// All of `input`, or `None` if it is past the size limit.
pub fn read_text(input: impl Read) -> io::Result<Option<String>> {
    // Most files then take one read.
    let mut bytes = Vec::with_capacity(16 << 10);
    let limit = MAX_FILE_SIZE as u64 + 1;
    if input.take(limit).read_to_end(&mut bytes)? > MAX_FILE_SIZE {
        return Ok(None);
    }
    bytes.shrink_to_fit();
    String::from_utf8(bytes).map(Some).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
        io::Error::other(format!(
            "line {line} is not UTF-8; save the file in that encoding"
        ))
    })
}

/// The byte-order mark, which may be empty, and the rest. Editors do not count the mark as a column.
pub fn split_byte_order_mark(text: &str) -> (&str, &str) {
    let rest = text.strip_prefix('\u{feff}').unwrap_or(text);
    text.split_at(text.len() - rest.len())
}
