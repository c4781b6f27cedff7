//! Compiled functions as a program of the full dialect.

use ladera_hir::{Db, Diagnostic, File, Item};
use ladera_ir::Position;

/// How much of a line a comment quotes.
const LONGEST_QUOTE: usize = 100;

/// A whole program with no derivative left in it, in which each of `exports` gives the same results.
pub fn as_source(db: &dyn Db, file: File, exports: &[Item]) -> Result<String, Box<Diagnostic>> {
    let program = crate::resolved(ladera_lower::lower_with_names(db, file, exports)?);
    let texts = Vec::from_iter(
        program
            .files
            .iter()
            .map(|file| file.document(db).to_string()),
    );
    let lines = Vec::from_iter(texts.iter().map(|text| Vec::from_iter(text.lines())));
    let origin = |at: Position| {
        let line = lines[at.file as usize]
            .get(at.line as usize - 1)
            .map_or("", |line| line.trim());
        let quote = String::from_iter(line.chars().take(LONGEST_QUOTE));
        match at.file {
            0 => format!("line {}: {quote}", at.line),
            _ => format!(
                "{}, line {}: {quote}",
                program.module.files[at.file as usize], at.line
            ),
        }
    };
    Ok(ladera_ir::loma::print(
        &program.module,
        &program.signatures,
        &program.functions,
        &origin,
    ))
}
