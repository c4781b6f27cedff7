//! One `loma.toml`.

use std::fs::File;
use std::hash::BuildHasher;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ladera_hir::{Code, Diagnostic, Dialect, LineColumn, Severity, TextRange, closest};
use rustc_hash::FxBuildHasher;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::{read_text, split_byte_order_mark};

pub const CONFIG_NAME: &str = "loma.toml";

const KEYS: [&str; 5] = ["include", "exclude", "roots", "dialect", "lints"];
const DIALECTS: [(&str, Dialect); 2] = [("classic", Dialect::Classic), ("full", Dialect::Full)];
const LEVELS: [(&str, Option<Severity>); 3] = [
    ("allow", None),
    ("warn", Some(Severity::Warning)),
    ("error", Some(Severity::Error)),
];

/// The settings for the files below a `loma.toml`. The default serves where there is none.
#[derive(Debug, Default)]
pub struct Config {
    /// The folders in which imports are looked for, as absolute paths.
    pub roots: Vec<PathBuf>,
    include: Option<Gitignore>,
    exclude: Option<Gitignore>,
    dialect: Option<Dialect>,
    /// A level of `None` silences the warning.
    levels: Vec<(Code, Option<Severity>)>,
    /// A hash of the file's place and text, and of where its roots lead.
    pub(crate) stamp: u64,
}

/// The first thing that is wrong with a `loma.toml`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}:{}:{}: {message}", path.display(), start.line, start.column)]
pub struct ConfigError {
    pub path: PathBuf,
    pub start: LineColumn,
    pub end: LineColumn,
    pub message: String,
}

struct Problem(Range<usize>, String);

type Value<'a> = Spanned<DeValue<'a>>;

impl Config {
    /// Reads the `loma.toml` at an absolute path.
    pub(crate) fn load(path: &Path) -> Result<Config, ConfigError> {
        let text = File::open(path).and_then(read_text);
        let text = text.and_then(|text| text.ok_or(std::io::ErrorKind::FileTooLarge.into()));
        let (text, parsed) = match &text {
            Ok(text) => {
                let (_, text) = split_byte_order_mark(text);
                (text, Config::parse(text, path.parent().unwrap_or(path)))
            }
            Err(error) => ("", Err(Problem(0..0, format!("cannot read it: {error}")))),
        };
        parsed.map_err(|Problem(span, message)| ConfigError {
            path: path.into(),
            start: line_column(text, span.start),
            end: line_column(text, span.end),
            message,
        })
    }

    fn parse(text: &str, folder: &Path) -> Result<Config, Problem> {
        let table = DeTable::parse(text).map_err(|error| {
            let message = format!("this is not TOML: {}", error.message());
            Problem(error.span().unwrap_or(0..0), message)
        })?;
        let mut config = Config::default();
        for (key, value) in table.get_ref() {
            match key.get_ref().as_ref() {
                name @ "include" => config.include = Some(patterns(name, value, folder)?),
                name @ "exclude" => config.exclude = Some(patterns(name, value, folder)?),
                "roots" => config.roots = roots(value, folder)?,
                name @ "dialect" => config.dialect = Some(choice(name, value, &DIALECTS)?),
                "lints" => config.levels = levels(value)?,
                name => {
                    let help = match closest(name, KEYS) {
                        Some(meant) => format!("did you mean `{meant}`?"),
                        None if code(name).is_some() => {
                            "a code's level goes under `[lints]`".into()
                        }
                        None => format!("the keys are `{}`", KEYS.join("`, `")),
                    };
                    return Err(Problem(key.span(), format!("unknown key `{name}`; {help}")));
                }
            }
        }
        config.stamp = FxBuildHasher.hash_one((folder, text, &config.roots));
        Ok(config)
    }

    /// The configured dialect or, without one, the one that the file's extension implies.
    pub fn dialect(&self, file: &Path) -> Dialect {
        self.dialect.unwrap_or_else(|| Dialect::of(file))
    }

    /// Drops the warnings that are allowed, and raises those that are set to `error`.
    pub fn apply_levels(&self, diagnostics: &mut Vec<Diagnostic>) {
        diagnostics.retain_mut(|diagnostic| {
            let mut levels = self.levels.iter();
            match levels.find(|(code, _)| *code == diagnostic.code && !diagnostic.is_error()) {
                Some((_, None)) => return false,
                Some((_, Some(severity))) => diagnostic.severity = *severity,
                None => {}
            }
            true
        });
    }

    /// Whether `include` names this file, or a folder above it.
    pub(crate) fn includes(&self, file: &Path) -> bool {
        let matches =
            |globs: &Gitignore| globs.matched_path_or_any_parents(file, false).is_ignore();
        self.include.as_ref().is_some_and(matches)
    }

    pub(crate) fn excludes(&self, path: &Path, is_folder: bool) -> bool {
        let matches = |globs: &Gitignore| globs.matched(path, is_folder).is_ignore();
        self.exclude.as_ref().is_some_and(matches)
    }
}

fn line_column(text: &str, offset: usize) -> LineColumn {
    let before = &text[..text.floor_char_boundary(offset)];
    let line = before.rsplit('\n').next().unwrap_or_default();
    LineColumn {
        line: 1 + before.matches('\n').count() as u32,
        column: 1 + line.chars().count() as u32,
    }
}

fn strings<'a>(key: &str, value: &'a Value) -> Result<Vec<Spanned<&'a str>>, Problem> {
    let wrong = |value: &Value| {
        let message = format!("`{key}` takes a list of strings, as in `{key} = [\"kernels\"]`");
        Problem(value.span(), message)
    };
    let list = value.get_ref().as_array().ok_or_else(|| wrong(value))?;
    list.iter()
        .map(|element| match element.get_ref().as_str() {
            Some(text) => Ok(Spanned::new(element.span(), text)),
            None => Err(wrong(element)),
        })
        .collect()
}

fn patterns(key: &str, value: &Value, folder: &Path) -> Result<Gitignore, Problem> {
    let mut builder = GitignoreBuilder::new(folder);
    builder.allow_unclosed_class(false);
    for pattern in strings(key, value)? {
        let wrong = |cause: String| Problem(pattern.span(), format!("in `{key}`: {cause}"));
        let text = *pattern.get_ref();
        if text.split('/').any(|part| part == "..") {
            let cause = format!("`{text}` leaves the folder that this file governs");
            return Err(wrong(cause));
        }
        let anchored = match text.strip_prefix("./") {
            _ if matches!(text, "." | "./") => "*".into(),
            Some(rest) => format!("/{rest}"),
            None => text.into(),
        };
        builder
            .add_line(None, &anchored)
            .map_err(|error| wrong(error.to_string()))?;
    }
    let built = builder.build();
    built.map_err(|error| Problem(value.span(), format!("in `{key}`: {error}")))
}

fn roots(value: &Value, folder: &Path) -> Result<Vec<PathBuf>, Problem> {
    let resolve = |root: Spanned<&str>| {
        let found = folder.join(root.get_ref()).canonicalize().ok();
        found.filter(|path| path.is_dir()).ok_or_else(|| {
            let message = format!("in `roots`: there is no folder `{}`", root.get_ref());
            Problem(root.span(), message)
        })
    };
    strings("roots", value)?.into_iter().map(resolve).collect()
}

fn choice<T: Copy>(key: &str, value: &Value, choices: &[(&str, T)]) -> Result<T, Problem> {
    let given = value.get_ref().as_str();
    let found = choices.iter().find(|(name, _)| Some(*name) == given);
    found.map(|&(_, choice)| choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        let message = format!("`{key}` must be \"{}\"", names.join("\" or \""));
        Problem(value.span(), message)
    })
}

fn code(name: &str) -> Option<Code> {
    Code::ALL.iter().copied().find(|code| code.as_str() == name)
}

fn levels(value: &Value) -> Result<Vec<(Code, Option<Severity>)>, Problem> {
    let Some(table) = value.get_ref().as_table() else {
        let message = "`lints` is a table: write `[lints]`, then `unused-variable = \"allow\"`";
        return Err(Problem(value.span(), message.into()));
    };
    let mut levels = Vec::new();
    for (key, value) in table {
        let name = key.get_ref().as_ref();
        let Some(code) = code(name) else {
            let help = match closest(name, Code::ALL.iter().map(|code| code.as_str())) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None if KEYS.contains(&name) => "move this key above `[lints]`".into(),
                None => "`lsp-cli explain` lists the codes".into(),
            };
            let message = format!("in `lints`: unknown code `{name}`; {help}");
            return Err(Problem(key.span(), message));
        };
        let level = choice(name, value, &LEVELS)?;
        let is_error = Diagnostic::new(code, TextRange::default(), "").is_error();
        if is_error && level != Some(Severity::Error) {
            let message =
                format!("`{name}` is an error that stops a build, so it cannot be lowered");
            return Err(Problem(value.span(), message));
        }
        levels.push((code, level));
    }
    Ok(levels)
}
