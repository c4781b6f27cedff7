//! Offsets to lines and columns, and back.

/// What a column counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
    Characters,
}

/// A place in a text. Both numbers start at 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// The lines of one text, which end at LF, CRLF or a lone CR.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct LineIndex {
    starts: Vec<u32>,
    wide: Vec<WideCharacter>,
}

/// A character of several bytes, with how many more bytes than units the text has up to its end.
#[derive(Debug, PartialEq, Eq)]
struct WideCharacter {
    end: u32,
    surplus_over_utf16: u32,
    surplus_over_characters: u32,
}

impl LineIndex {
    pub(crate) fn new(text: &str) -> Self {
        let bytes = text.as_bytes();
        let mut starts = Vec::with_capacity(text.len().min(1024) / 24 + 3);
        starts.push(0);
        for index in memchr::memchr2_iter(b'\n', b'\r', bytes) {
            if bytes[index] == b'\n' || bytes.get(index + 1) != Some(&b'\n') {
                starts.push(index as u32 + 1);
            }
        }
        let mut wide = Vec::new();
        if !text.is_ascii() {
            let (mut surplus_over_utf16, mut surplus_over_characters) = (0, 0);
            for (index, character) in text.char_indices().filter(|(_, c)| !c.is_ascii()) {
                surplus_over_utf16 += (character.len_utf8() - character.len_utf16()) as u32;
                surplus_over_characters += character.len_utf8() as u32 - 1;
                let end = (index + character.len_utf8()) as u32;
                wide.push(WideCharacter {
                    end,
                    surplus_over_utf16,
                    surplus_over_characters,
                });
            }
        }
        LineIndex { starts, wide }
    }

    pub(crate) fn line_breaks(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    fn units_before(&self, offset: u32, encoding: Encoding) -> u32 {
        let passed = self
            .wide
            .partition_point(|character| character.end <= offset);
        let surplus = self.wide[..passed].last().map_or(0, |last| match encoding {
            Encoding::Utf8 => 0,
            Encoding::Utf16 => last.surplus_over_utf16,
            Encoding::Characters => last.surplus_over_characters,
        });
        offset - surplus
    }

    pub(crate) fn position(&self, offset: u32, encoding: Encoding) -> Position {
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        let line_start = self.units_before(self.starts[line], encoding);
        Position {
            line: line as u32,
            column: self.units_before(offset, encoding) - line_start,
        }
    }

    /// The nearest character boundary at or before `position`, within its line.
    pub(crate) fn offset(&self, text: &str, position: Position, encoding: Encoding) -> u32 {
        let Some(&start) = self.starts.get(position.line as usize) else {
            return text.len() as u32;
        };
        let (mut offset, mut column) = (start, 0);
        for character in text[start as usize..].chars() {
            column += match encoding {
                Encoding::Utf8 => character.len_utf8(),
                Encoding::Utf16 => character.len_utf16(),
                Encoding::Characters => 1,
            };
            if column > position.column as usize || matches!(character, '\n' | '\r') {
                break;
            }
            offset += character.len_utf8() as u32;
        }
        offset
    }
}
