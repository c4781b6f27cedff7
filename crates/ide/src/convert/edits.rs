//! The edits of one item. None of them loses a comment.

use ladera_hir::{Chunk, Db, Edit, Item, TextRange, TextSize};

pub(super) struct Edits<'db> {
    chunk: &'db Chunk,
    start: TextSize,
    list: Vec<Edit>,
}

impl<'db> Edits<'db> {
    pub(super) fn new(db: &'db dyn Db, item: Item) -> Self {
        Edits {
            chunk: &item.syntax(db).chunk,
            start: item.start(db),
            list: Vec::new(),
        }
    }

    pub(super) fn in_file(mut self) -> Vec<Edit> {
        (self.list.iter_mut()).for_each(|edit| edit.range += self.start);
        self.list
    }

    /// What is before `range` on its first line, and after it on its last.
    fn around(&self, range: TextRange) -> (&'db str, &'db str) {
        let (text, breaks) = (self.chunk.text(), ['\n', '\r']);
        let before = text[..range.start().into()].rsplit(breaks).next();
        let after = text[range.end().into()..].split(breaks).next();
        (before.unwrap_or_default(), after.unwrap_or_default())
    }

    /// Whether no other statement shares a line with the one at `range`.
    pub(super) fn is_alone(&self, range: TextRange) -> bool {
        let range = self.chunk.trimmed(range);
        let above = self.chunk.text()[..range.start().into()].trim_end();
        let (before, after) = self.around(range);
        let after = after.split('#').next().unwrap_or_default();
        before.trim_start_matches('\u{feff}').trim().is_empty()
            && !above.ends_with('\\')
            && matches!(after.trim(), "" | ";")
    }

    pub(super) fn has_comment(&self, range: TextRange) -> bool {
        let range = self.chunk.trimmed(range);
        self.chunk.text()[range].contains('#') || self.around(range).1.contains('#')
    }

    /// Puts `new` for code that holds no string. The comments that it lacks go on lines before it.
    pub(super) fn replace(&mut self, range: TextRange, new: String) {
        let (old, indent) = (&self.chunk.text()[range], self.indent(range));
        let (mut kept, mut text) = (comments(&new).peekable(), String::new());
        for comment in comments(old) {
            if kept.next_if_eq(&comment).is_none() {
                text += &format!("{comment}\n{indent}");
            }
        }
        text += &new;
        if text != old {
            self.list.push(Edit { range, text });
        }
    }

    fn indent(&self, range: TextRange) -> &'db str {
        let has_comment = self.chunk.text()[range].contains('#');
        let before = if has_comment {
            self.around(range).0
        } else {
            ""
        };
        &before[..before.len() - before.trim_start().len()]
    }

    /// Removes a statement that is alone on its lines.
    pub(super) fn remove(&mut self, range: TextRange) {
        let range = self.chunk.trimmed(range);
        let (before, after) = self.around(range);
        let before = before.trim_start_matches('\u{feff}');
        if self.is_alone(range) {
            let line_end = range.end() + TextSize::of(after);
            let rest = &self.chunk.text()[line_end.into()..];
            let line_break = if rest.starts_with("\r\n") {
                2
            } else {
                rest.len().min(1)
            };
            let start = range.start() - TextSize::of(before);
            let lines = TextRange::new(start, line_end + TextSize::new(line_break as u32));
            let kept = comments(&self.chunk.text()[lines]);
            let end = &rest[..line_break];
            let end = if end.is_empty() { "\n" } else { end };
            let text = kept.map(|it| format!("{before}{it}{end}")).collect();
            self.list.push(Edit { range: lines, text });
        }
    }

    /// For what classic loma ignores, and the full dialect might not.
    pub(super) fn comment_out(&mut self, range: TextRange) {
        let range = self.chunk.trimmed(range);
        if self.is_alone(range) {
            let lines = self.chunk.text()[range].split_inclusive('\n');
            let text =
                lines.map(|line| format!("# {}", line.replace("\r\n", "\n").replace('\r', "\n# ")));
            self.list.push(Edit {
                range,
                text: text.collect(),
            });
        }
    }
}

/// Those of code that holds no string.
fn comments(code: &str) -> impl Iterator<Item = &str> {
    (code.split(['\n', '\r'])).filter_map(|line| Some(&line[line.find('#')?..]))
}
