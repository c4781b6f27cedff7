//! Diagnostics as text for people, and as JSON.

use std::collections::HashMap;
use std::io::IsTerminal;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Patch, Renderer, Snippet};
use ladera_hir::Related;
use ladera_hir::Severity;
use ladera_ide::{Database, Diagnostic, File, Help, LineColumn, TextRange, TextSize};
use serde_json::{Value, json};

use crate::source::Source;

/// The most bytes quoted around a place. Generated code can have thousands of errors on one line.
const MAX_CONTEXT: usize = 2000;

pub(crate) fn wants_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// "1 error", "2 errors"
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub(crate) fn json(Source { db, file }: &Source, diagnostic: &Diagnostic) -> Value {
    let place = |file: File, range: TextRange| {
        let (start, end) = (
            file.line_column(db, range.start()),
            file.line_column(db, range.end()),
        );
        json!({"file": file.path(db), "line": start.line, "column": start.column, "end_line": end.line, "end_column": end.column})
    };
    let mut object = place(*file, diagnostic.range);
    object["severity"] = diagnostic.severity.as_str().into();
    object["code"] = diagnostic.code.as_str().into();
    object["message"] = diagnostic.message_with_help().into();
    if !diagnostic.related.is_empty() {
        let related = diagnostic.related.iter().map(|related| {
            let mut object = place(related.file.unwrap_or(*file), related.range);
            object["message"] = related.message.as_str().into();
            object
        });
        object["related"] = related.collect();
    }
    object
}

/// Each diagnostic with the lines that it is about, and a blank line after it.
pub(crate) fn human(source: &Source, diagnostics: &[Diagnostic], colour: bool) -> String {
    if diagnostics.is_empty() {
        return String::new();
    }
    let renderer = if colour {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    let related = diagnostics.iter().flat_map(|found| &found.related);
    let mut quoters = HashMap::new();
    for file in related
        .filter_map(|related| related.file)
        .chain([source.file])
    {
        (quoters.entry(file)).or_insert_with(|| Quoter::new(&source.db, file));
    }
    let groups = |diagnostic| quoters[&source.file].groups(diagnostic, &quoters);
    diagnostics
        .iter()
        .map(|diagnostic| renderer.render(&groups(diagnostic)) + "\n\n")
        .collect()
}

struct Quoter<'a> {
    db: &'a Database,
    file: File,
    text: String,
}

type Place<'a> = (AnnotationKind, TextRange, Option<&'a str>);

/// Whole lines of the text.
struct Excerpt<'a> {
    text: &'a str,
    start: TextSize,
    line: usize,
}

impl<'a> Excerpt<'a> {
    fn snippet<T: Clone>(&self) -> Snippet<'a, T> {
        Snippet::source(self.text).line_start(self.line)
    }

    fn span(&self, range: TextRange) -> Range<usize> {
        (range - self.start).into()
    }
}

impl<'a> Quoter<'a> {
    fn new(db: &'a Database, file: File) -> Self {
        // The renderer knows only LF and CRLF as line ends.
        let text = file.document(db).to_string();
        let parts = text.split("\r\n").map(|part| part.replace('\r', "\n"));
        let text = parts.collect::<Vec<_>>().join("\r\n");
        Quoter { db, file, text }
    }

    fn path(&self) -> &'a str {
        self.file.path(self.db)
    }

    fn line_column(&self, offset: TextSize) -> LineColumn {
        self.file.line_column(self.db, offset)
    }

    /// The lines that `range` touches, unless there are none or they are too long to show.
    fn excerpt(&'a self, range: TextRange) -> Option<Excerpt<'a>> {
        let (before, after) = (
            self.text[..range.start().into()].bytes().rev(),
            self.text[range.end().into()..].bytes(),
        );
        let rest_of_line = |bytes: &mut dyn Iterator<Item = u8>| {
            bytes
                .take(MAX_CONTEXT)
                .take_while(|&byte| byte != b'\n')
                .count()
        };
        let start = usize::from(range.start()) - rest_of_line(&mut { before });
        let end = usize::from(range.end()) + rest_of_line(&mut { after });
        (end - start < MAX_CONTEXT && !self.text.is_empty()).then(|| Excerpt {
            text: &self.text[start..self.text.len().min(end + 1)],
            start: TextSize::new(start as u32),
            line: self.line_column(range.start()).line as usize,
        })
    }

    fn groups(
        &'a self,
        diagnostic: &'a Diagnostic,
        quoters: &'a HashMap<File, Self>,
    ) -> Vec<Group<'a>> {
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Hint => Level::INFO.with_name("hint"),
        };
        let title = level
            .primary_title(&diagnostic.message)
            .id(diagnostic.code.as_str());
        let context =
            |note: &'a Related| (AnnotationKind::Context, note.range, Some(&*note.message));
        let mut places = vec![(AnnotationKind::Primary, diagnostic.range, None)];
        let own = diagnostic.related.iter().filter(|note| note.file.is_none());
        places.extend(own.map(context));
        let mut group = self.quote(Group::with_title(title), &places);
        for note in &diagnostic.related {
            if let Some(file) = note.file {
                group = quoters[&file].quote(group, &[context(note)]);
            }
        }
        match &diagnostic.help {
            Some(help) => match self.patched(help) {
                Some(patched) => vec![
                    group,
                    Level::HELP.secondary_title(&help.message).element(patched),
                ],
                None => vec![group.element(Level::HELP.message(&help.message))],
            },
            None => vec![group],
        }
    }

    fn quote(&'a self, mut group: Group<'a>, places: &[Place<'a>]) -> Group<'a> {
        let cover = |places: &[Place]| {
            places
                .iter()
                .fold(places[0].1, |all, place| all.cover(place.1))
        };
        let together = if self.excerpt(cover(places)).is_some() {
            places.len()
        } else {
            1
        };
        for places in places.chunks(together) {
            group = match self.excerpt(cover(places)) {
                Some(excerpt) => {
                    let marks = places
                        .iter()
                        .map(|&(kind, range, label)| kind.span(excerpt.span(range)).label(label));
                    group.element(excerpt.snippet().path(self.path()).annotations(marks))
                }
                None => {
                    let (_, range, label) = places[0];
                    let LineColumn { line, column } = self.line_column(range.start());
                    let origin = Origin::path(self.path())
                        .line(line as usize)
                        .char_column(column as usize);
                    group
                        .element(origin)
                        .elements(label.map(|label| Level::NOTE.message(label)))
                }
            };
        }
        group
    }

    fn patched(&'a self, help: &'a Help) -> Option<Snippet<'a, Patch<'a>>> {
        let excerpt = self.excerpt(
            help.edits
                .iter()
                .map(|edit| edit.range)
                .reduce(TextRange::cover)?,
        )?;
        let patches = help
            .edits
            .iter()
            .map(|edit| Patch::new(excerpt.span(edit.range), &edit.text));
        Some(excerpt.snippet().path(self.path()).patches(patches))
    }
}
