//! Reading, checking and rewriting one loma file.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ladera_codegen::files::Staged;
use ladera_ide::{Database, Diagnostic, Dialect, File, SyntaxError, diagnose};
use ladera_project::{
    Config, Modules, Projects, read_text, resolved, split_byte_order_mark, with_imports,
};
use rayon::prelude::*;

use crate::failure::{Failure, Problem, print_to_stderr};
use crate::report;

/// A file, in a database that also holds what it imports.
pub(crate) struct Source {
    pub(crate) db: Database,
    pub(crate) file: File,
}

/// The file that a command compiles.
#[derive(clap::Args)]
pub(crate) struct Named {
    /// A loma file, or `-` for standard input
    file: PathBuf,
    /// Treat standard input as this file: for its name, its dialect, its imports and its loma.toml
    #[arg(long, value_name = "PATH")]
    stdin_filename: Option<PathBuf>,
}

/// A file's path from `base`, or its absolute path if it lies elsewhere.
pub(crate) fn path_from(base: &Path, given: &Path) -> PathBuf {
    let (Ok(path), Ok(base)) = (given.canonicalize(), base.canonicalize()) else {
        return given.into();
    };
    path.strip_prefix(base).unwrap_or(&path).into()
}

/// The inputs' files in one database, with all that they import.
pub(crate) fn load_all(inputs: &[Input], projects: &Projects) -> (Database, Modules, Vec<File>) {
    let (mut db, mut modules) = (Database::new(), Modules::default());
    let mut add = |input: &Input| {
        let text = input.text.as_deref().unwrap_or_default();
        let file = File::with_dialect(&mut db, &input.name, text, input.dialect);
        if input.dialect == Dialect::Full {
            modules.insert(file, resolved(input.name.as_ref()), input.config.clone());
        }
        file
    };
    let files: Vec<File> = inputs.iter().map(&mut add).collect();
    if files.len() > 1 {
        // Each file keeps the answer, which linking would seek on one thread.
        let skim = |db: &mut Database, file: &File| _ = file.imported_modules(db);
        files.par_iter().for_each_with(db.clone(), skim);
    }
    modules.link(&mut db, projects, &files);
    (db, modules, files)
}

impl Source {
    pub(crate) fn path(&self) -> &Path {
        self.file.path(&self.db).as_ref()
    }

    /// Prints errors to standard error, and says how many there were.
    pub(crate) fn report_errors(&self, errors: &[Diagnostic]) -> String {
        let colour = report::wants_colour(&io::stderr());
        print_to_stderr(&report::human(self, errors, colour));
        format!(
            "{} has {}",
            self.file.path(&self.db),
            report::count(errors.len(), "error")
        )
    }

    /// Reads a file and all that it imports, for a command that compiles it. If any has errors, prints
    /// them to standard error and fails with status 1.
    pub(crate) fn load(
        Named {
            file: path,
            stdin_filename,
        }: &Named,
    ) -> Result<Source, Failure> {
        let projects = Projects::default();
        let input =
            Input::read(path, stdin_filename.as_deref(), &projects).map_err(Failure::usage)?;
        let (db, _, files) = load_all(std::slice::from_ref(&input), &projects);
        let file = files[0];
        let mut broken = Vec::new();
        for module in with_imports(&db, &[file]) {
            let mut errors = input.refusal().unwrap_or_else(|| diagnose(&db, module));
            errors.retain(Diagnostic::is_error);
            if !errors.is_empty() {
                let source = Source {
                    db: db.clone(),
                    file: module,
                };
                broken.push(source.report_errors(&errors));
            }
        }
        match broken.is_empty() {
            true => Ok(Source { db, file }),
            false => Err(Failure::program(broken.join(", "))),
        }
    }
}

/// A file's text and settings.
pub(crate) struct Input {
    /// `None` for standard input.
    path: Option<PathBuf>,
    /// What messages call it.
    pub(crate) name: String,
    pub(crate) dialect: Dialect,
    pub(crate) config: Arc<Config>,
    pub(crate) byte_order_mark: String,
    /// The rest of the text; `None` if it is past the size limit.
    pub(crate) text: Option<String>,
}

impl Input {
    /// Reads a file, or standard input for `-`.
    pub(crate) fn read(
        path: &Path,
        stdin_name: Option<&Path>,
        projects: &Projects,
    ) -> Result<Input, Problem> {
        let path = Some(path).filter(|path| *path != "-");
        let named = path.or(stdin_name).unwrap_or("<stdin>".as_ref());
        let name = named.to_string_lossy().into_owned();
        let config = projects.config_for(named).map_err(Problem::Config)?;
        let text = match path {
            Some(path) => std::fs::File::open(path).and_then(read_text),
            None => read_text(io::stdin()),
        };
        let mut text =
            text.map_err(|error| Problem::Other(format!("cannot read {name}: {error}")))?;
        let take_mark = |text: &mut String| {
            let length = split_byte_order_mark(text).0.len();
            text.drain(..length).collect()
        };
        Ok(Input {
            path: path.map(Path::to_path_buf),
            name,
            dialect: config.dialect(named),
            config,
            byte_order_mark: text.as_mut().map(take_mark).unwrap_or_default(),
            text,
        })
    }

    /// The one diagnostic of a file that is past the size limit.
    pub(crate) fn refusal(&self) -> Option<Vec<Diagnostic>> {
        let too_large = || vec![Diagnostic::from(&SyntaxError::file_too_large())];
        self.text.is_none().then(too_large)
    }

    /// Replaces the file with the present text, atomically.
    pub(crate) fn save(&self) -> Result<(), String> {
        let (Some(path), Some(text)) = (&self.path, &self.text) else {
            return Ok(());
        };
        if path
            .metadata()
            .is_ok_and(|file| file.permissions().readonly())
        {
            return Err(format!("cannot write {}: it is read-only", self.name));
        }
        Staged::new(path, |to| write!(to, "{}{text}", self.byte_order_mark))
            .and_then(Staged::commit)
            .map_err(|error| error.to_string())
    }
}
