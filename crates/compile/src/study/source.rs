//! Compiled functions as a program of the full dialect.

use ladera_ir::Position;

use super::Study;

/// How much of a line a comment quotes.
const LONGEST_QUOTE: usize = 100;

impl Study {
    /// A whole program with no derivative left in it, in which each function gives the same results.
    pub fn into_source(self) -> String {
        let program = crate::resolved(self.program);
        let lines = Vec::from_iter(self.texts.iter().map(|text| Vec::from_iter(text.lines())));
        let origin = |at: Position| {
            let line = lines
                .get(at.file as usize)
                .and_then(|lines| lines.get(at.line as usize - 1));
            let quote = String::from_iter(
                line.map_or("", |line| line.trim())
                    .chars()
                    .take(LONGEST_QUOTE),
            );
            match at.file {
                0 => format!("line {}: {quote}", at.line),
                _ => format!(
                    "{}, line {}: {quote}",
                    program.module.files[at.file as usize], at.line
                ),
            }
        };
        ladera_ir::loma::print(
            &program.module,
            &program.signatures,
            &program.functions,
            &origin,
        )
    }
}
