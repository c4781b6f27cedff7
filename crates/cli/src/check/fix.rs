//! `check --fix`

use ladera_ide::{apply_fixes, safe_fixes};

use crate::source::{Input, Source};

/// Fixes that undid each other would otherwise go on for ever.
const MAX_ROUNDS: usize = 100;

/// Applies safe fixes until none is left, and saves the file if there were any. Returns their number.
pub(super) fn repair(input: &mut Input) -> Result<usize, String> {
    let mut total = 0;
    for _ in 0..MAX_ROUNDS {
        let (Source { db, file }, diagnostics) = super::diagnose(input);
        let fixes = safe_fixes(&db, file, &diagnostics);
        let Some(text) = input.text.as_mut().filter(|_| !fixes.is_empty()) else {
            break;
        };
        total += fixes.len();
        *text = apply_fixes(text, fixes);
    }
    if total > 0 {
        input.save()?;
    }
    Ok(total)
}
