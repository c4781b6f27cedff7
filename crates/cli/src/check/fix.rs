//! `check --fix`

use ladera_ide::{
    Database, Edit, File, Help, LineColumn, TextSize, apply_fixes, diagnose, fix_title, safe_fixes,
};

use crate::source::{Input, Source};

/// Fixes that undid each other would otherwise go on for ever.
const MAX_ROUNDS: usize = 100;

pub(super) struct Repair {
    /// In the repaired text.
    offset: TextSize,
    title: String,
}

impl Repair {
    pub(super) fn describe(&self, Source { db, file }: &Source) -> String {
        let LineColumn { line, column } = file.line_column(db, self.offset);
        format!("{}:{line}:{column}: fixed: {}\n", file.path(db), self.title)
    }
}

/// Moves the repairs, which are in order, to where their text is after `fixes`.
fn follow(repairs: &mut [Repair], fixes: &[&Help]) {
    let mut edits: Vec<&Edit> = fixes.iter().flat_map(|help| &help.edits).collect();
    edits.sort_by_key(|edit| (edit.range.start(), edit.range.end()));
    let mut edits = edits.into_iter().peekable();
    let (mut added, mut removed) = (TextSize::new(0), TextSize::new(0));
    for Repair { offset, .. } in repairs {
        while let Some(edit) = edits.next_if(|edit| edit.range.start() < *offset) {
            added += TextSize::of(&edit.text);
            removed += edit.range.len();
            *offset = edit.range.end().max(*offset);
        }
        *offset = (*offset + added).max(removed) - removed;
    }
}

/// Applies safe fixes until none is left, and saves the file if there were any.
pub(super) fn repair(
    db: &mut Database,
    file: File,
    input: &mut Input,
    mut relink: impl FnMut(&mut Database),
) -> Result<Vec<Repair>, String> {
    let mut repairs = Vec::new();
    for _ in 0..MAX_ROUNDS {
        let mut diagnostics = diagnose(db, file);
        input.config.apply_levels(&mut diagnostics);
        let fixes = safe_fixes(db, file, &diagnostics);
        let Some(text) = input.text.as_mut().filter(|_| !fixes.is_empty()) else {
            break;
        };
        repairs.extend(fixes.iter().filter_map(|help| {
            Some(Repair {
                offset: help.edits.first()?.range.start(),
                title: fix_title(&help.message),
            })
        }));
        repairs.sort_by_key(|repair| repair.offset);
        follow(&mut repairs, &fixes);
        *text = apply_fixes(text, fixes);
        file.set_text(db, text);
        relink(db);
    }
    if !repairs.is_empty() {
        input.save()?;
    }
    Ok(repairs)
}
