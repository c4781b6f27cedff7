//! The files that the paths of `check` and `fmt` stand for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ladera_ide::Dialect;
use ladera_project::{Error, Projects};
use rayon::prelude::*;

use crate::failure::{Failure, Problem};
use crate::source::Input;

#[derive(clap::Args)]
pub(crate) struct Inputs {
    /// Files, folders, or `-` for standard input. A folder means its *.loma files, and its *.py files
    /// under a folder named loma_code or in loma.toml's `include`, less what .gitignore and `exclude` name
    #[arg(value_name = "PATH", default_value = ".")]
    pub(crate) paths: Vec<PathBuf>,
    /// [default: loma.toml's, or else full for *.loma and classic for any other file]
    #[arg(long, value_enum)]
    dialect: Option<DialectName>,
    /// Treat standard input as this file: for its name in reports, its dialect and its loma.toml
    #[arg(long, value_name = "PATH")]
    stdin_filename: Option<PathBuf>,
    /// Skip the named files that the current folder does not mean. For hooks, which pass every changed file
    #[arg(long)]
    only_selected: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum DialectName {
    Classic,
    Full,
}

/// What a command came to on each file, and why it could not look at others.
pub(crate) struct Outcomes<T> {
    pub(crate) files: Vec<T>,
    pub(crate) problems: Vec<Problem>,
    /// The threads that did it.
    pub(crate) pool: rayon::ThreadPool,
}

impl Inputs {
    pub(crate) fn has_stdin(&self) -> bool {
        self.paths.iter().any(|path| path == "-")
    }

    /// Runs `work` on all cores, once for each file: paths in the order given, a folder's files by name.
    pub(crate) fn each<T: Send>(
        &self,
        projects: &Projects,
        work: impl Fn(Input) -> Result<T, String> + Sync,
    ) -> Result<Outcomes<T>, Failure> {
        let (paths, mut problems) = self.select(projects);
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads.min(paths.len()))
            .stack_size(ladera_ide::STACK_SIZE)
            .build();
        let pool =
            pool.map_err(|error| Failure::usage(format!("cannot start threads: {error}")))?;
        let read_and_work =
            |path: &PathBuf| work(self.read(path, projects)?).map_err(Problem::Other);
        let results: Vec<_> = pool.install(|| paths.par_iter().map(read_and_work).collect());
        let mut files = Vec::new();
        for result in results {
            match result {
                Ok(outcome) => files.push(outcome),
                Err(problem) => problems.push(problem),
            }
        }
        // A broken loma.toml stops every file below it.
        let mut seen = HashSet::new();
        problems.retain(|problem| seen.insert(problem.to_string()));
        Ok(Outcomes {
            files,
            problems,
            pool,
        })
    }

    fn read(&self, path: &Path, projects: &Projects) -> Result<Input, Problem> {
        let mut input = Input::read(path, self.stdin_filename.as_deref(), projects)?;
        input.dialect = match self.dialect {
            Some(DialectName::Classic) => Dialect::Classic,
            Some(DialectName::Full) => Dialect::Full,
            None => input.dialect,
        };
        Ok(input)
    }

    fn select(&self, projects: &Projects) -> (Vec<PathBuf>, Vec<Problem>) {
        let (mut files, mut problems) = (Vec::new(), Vec::new());
        for path in &self.paths {
            if path != "-" && path.is_dir() {
                let listing = projects.files_in(path);
                let found = listing.files.iter();
                files.extend(found.map(|file| file.strip_prefix(".").unwrap_or(file).into()));
                problems.extend(listing.errors.into_iter().map(|error| match error {
                    Error::Config(error) => Problem::Config(error),
                    other => Problem::Other(other.to_string()),
                }));
            } else if path == "-" || !self.only_selected || projects.selects(".".as_ref(), path) {
                files.push(path.clone());
            } else if let Err(error) = projects.config_for(path) {
                problems.push(Problem::Config(error));
            }
        }
        let mut seen = HashSet::new();
        files.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
        if files.is_empty() && problems.is_empty() && !self.only_selected {
            let folders: Vec<_> = self
                .paths
                .iter()
                .map(|path| path.to_string_lossy())
                .collect();
            problems.push(Problem::Other(format!(
                "no loma file in {}: a folder means its *.loma files, and the *.py files under a folder \
                 named loma_code or in loma.toml's `include`, less what .gitignore and `exclude` name. \
                 Any other file can be given by its own path",
                folders.join(", ")
            )));
        }
        (files, problems)
    }
}

/// Prints the problems, and fails with status 2 if there are any.
pub(crate) fn report_problems(problems: &[Problem]) -> Result<(), Failure> {
    let mut outcome = Ok(());
    for problem in problems {
        outcome = Err(Failure::usage(problem).printed());
    }
    outcome
}
