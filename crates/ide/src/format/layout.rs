//! What goes in each gap: spaces, line breaks, indentation and the comments that were there.

use ladera_hir::Dialect;

use super::spacing::has_space;
use super::words::{Line, Word};

/// What the lexer skips within a line.
pub(super) const BLANKS: [char; 4] = [' ', '\t', '\x0c', '\u{feff}'];
const INDENT: usize = 4;
/// Lines do not align with a bracket beyond this column. That also bounds how much a file can grow.
const MAX_ALIGNMENT: usize = 80;

pub(super) struct Layout {
    dialect: Dialect,
    line_ending: &'static str,
    gap: String,
    column: usize,
    /// The indentation of the physical line.
    indent: usize,
    line: Line,
    /// How far the source indents each open block, from the top level inwards.
    block_widths: Vec<usize>,
    brackets: Vec<Bracket>,
}

/// The columns for the lines that start inside a bracket.
struct Bracket {
    contents: usize,
    closer: usize,
}

/// A line below the first in a gap: a comment, or the start of the next word's line.
struct Entry<'a> {
    blank_lines_above: usize,
    source_width: usize,
    comment: Option<&'a str>,
}

impl Layout {
    pub(super) fn new(dialect: Dialect, line_ending: &'static str) -> Self {
        Layout {
            dialect,
            line_ending,
            gap: String::new(),
            column: 0,
            indent: 0,
            line: Line::default(),
            block_widths: Vec::new(),
            brackets: Vec::new(),
        }
    }

    /// The formatted `source`, which lies between two words or at an end of the file. Gaps come in order.
    pub(super) fn gap(&mut self, left: Option<&Word>, source: &str, right: Option<&Word>) -> &str {
        self.gap.clear();
        let first_break = source.find(['\r', '\n']);
        if let Some(left) = left {
            self.pass(left, first_break.is_some());
        }
        match (left, right) {
            (Some(left), Some(right)) if right.line.is_none() => match first_break {
                Some(_) => self.within_statement(source, right),
                None if has_space(left, right, !source.is_empty(), self.dialect) => {
                    self.gap.push(' ');
                    self.column += 1;
                }
                None => {}
            },
            _ => self.between_statements(left.is_none(), source, right.and_then(|word| word.line)),
        }
        &self.gap
    }

    fn pass(&mut self, word: &Word, ends_line: bool) {
        self.column = match word.text.rsplit_once(['\r', '\n']) {
            Some((_, last_line)) => last_line.chars().count(),
            None => self.column + word.text.chars().count(),
        };
        if word.closes() {
            self.brackets.pop();
        } else if word.opens() {
            let contents = if !ends_line && self.column <= MAX_ALIGNMENT {
                self.column
            } else if word.closes_on_own_line || !self.brackets.is_empty() {
                self.indent + INDENT
            } else {
                self.hanging_indent()
            };
            let closer = self.indent;
            self.brackets.push(Bracket { contents, closer });
        }
    }

    /// The rest of a header goes deeper than the block under it.
    fn hanging_indent(&self) -> usize {
        INDENT * (self.line.depth + 1 + usize::from(self.line.is_header))
    }

    fn start_line(&mut self, blank_lines: usize, indent: usize, comment: Option<&str>) {
        self.gap
            .extend(std::iter::repeat_n(self.line_ending, blank_lines));
        self.gap.extend(std::iter::repeat_n(' ', indent));
        if let Some(comment) = comment {
            self.gap.extend([comment, self.line_ending]);
        }
        (self.column, self.indent) = (indent, indent);
    }

    /// Ends the line that the gap starts on, and gives the gap's other lines.
    fn end_line<'a>(&mut self, source: &'a str) -> Vec<Entry<'a>> {
        let mut lines = physical_lines(source);
        if let Some(comment) = lines.next().and_then(comment) {
            self.gap.extend(["  ", comment]);
        }
        self.gap += self.line_ending;
        entries(lines)
    }

    fn within_statement(&mut self, source: &str, right: &Word) {
        let Some(&Bracket { contents, closer }) = self.brackets.last() else {
            self.gap.extend([" \\", self.line_ending]);
            return self.start_line(0, self.hanging_indent(), None);
        };
        for entry in self.end_line(source) {
            match entry.comment {
                None if right.closes() => self.start_line(0, closer, None),
                comment => self.start_line(entry.blank_lines_above.min(1), contents, comment),
            }
        }
    }

    fn between_statements(&mut self, starts_file: bool, source: &str, next: Option<Line>) {
        let entries = if starts_file {
            entries(physical_lines(source))
        } else {
            self.end_line(source)
        };
        let line = next.unwrap_or_default();
        let mut owes_blank_line = line.borders_definition && !line.is_attached && !starts_file;
        let last_blank = entries
            .iter()
            .rposition(|entry| entry.blank_lines_above > 0);
        for (index, entry) in entries.iter().enumerate() {
            // A comment stays in the innermost block that it was indented as far as.
            while self.block_widths.len() > line.depth + 1
                && (entry.comment.is_none() || self.block_widths.last() > Some(&entry.source_width))
            {
                self.block_widths.pop();
            }
            let depth = line.depth.max(self.block_widths.len().saturating_sub(1));
            let most = match depth {
                _ if index == 0 && (starts_file || line.is_attached) => 0,
                _ if entry.comment.is_none() && next.is_none() => 0,
                0 => 2,
                _ => 1,
            };
            let mut blank_lines = entry.blank_lines_above.min(most);
            if depth == line.depth
                && std::mem::take(&mut owes_blank_line)
                && last_blank < Some(index)
            {
                blank_lines = 1;
            }
            self.start_line(blank_lines, INDENT * depth, entry.comment);
            if entry.comment.is_none() {
                self.block_widths.resize(depth + 1, entry.source_width);
            }
        }
        self.line = line;
        self.brackets.clear();
    }
}

fn physical_lines(source: &str) -> impl Iterator<Item = &str> {
    source
        .split("\r\n")
        .flat_map(|part| part.split(['\r', '\n']))
}

fn comment(line: &str) -> Option<&str> {
    Some(line[line.find('#')?..].trim_end_matches(BLANKS))
}

/// The comments among `lines`, and then one entry without a comment.
fn entries<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Entry<'a>> {
    let (mut entries, mut blank_lines) = (Vec::new(), 0);
    let mut lines = lines.peekable();
    while let Some(line) = lines.next() {
        let comment = comment(line);
        if comment.is_none() && lines.peek().is_some() {
            blank_lines += 1;
            continue;
        }
        let leading = line.chars().take_while(|next| BLANKS.contains(next));
        entries.push(Entry {
            blank_lines_above: std::mem::take(&mut blank_lines),
            source_width: leading.fold(0, |width, blank| match blank {
                ' ' => width + 1,
                '\t' => (width / 8 + 1) * 8,
                _ => 0,
            }),
            comment,
        });
    }
    entries
}
