//! `lsp-cli check`

mod files;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::failure::{Failure, print};
use crate::report::{self, count};
use crate::source::Source;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files, folders, or `-` for standard input. A folder means its *.loma files, and its *.py files
    /// under any folder named loma_code, less what .gitignore names
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// How to print the diagnostics
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
    /// Exit with status 1 if there is a warning
    #[arg(long)]
    deny_warnings: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Human,
    Json,
}

/// What one file, or all of them, came to.
#[derive(Default)]
struct Findings {
    /// The text to print. For JSON, one object each.
    rendered: Vec<String>,
    files: usize,
    errors: usize,
    warnings: usize,
}

pub(crate) fn run(args: &Args) -> Result<(), Failure> {
    let files = files::select(&args.paths);
    let threads = std::thread::available_parallelism()
        .map_or(1, usize::from)
        .min(files.len());
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(ladera_ide::STACK_SIZE)
        .build();
    let pool = pool.map_err(|error| Failure::usage(format!("cannot start threads: {error}")))?;
    let results: Vec<_> = pool.install(|| {
        files
            .into_par_iter()
            .map(|path| check_file(&path?, args.format))
            .collect()
    });

    let (mut all, mut unreadable) = (Findings::default(), None);
    for result in results {
        match result {
            Ok(found) => {
                all.rendered.extend(found.rendered);
                all.files += found.files;
                all.errors += found.errors;
                all.warnings += found.warnings;
            }
            Err(failure) => unreadable = Some(failure.printed()),
        }
    }
    let Findings {
        rendered,
        files,
        errors,
        warnings,
    } = all;
    print(&match args.format {
        Format::Human if files == 0 => String::new(),
        Format::Human => {
            let (files, errors, warnings) = (
                count(files, "file"),
                count(errors, "error"),
                count(warnings, "warning"),
            );
            format!(
                "{}Checked {files}: {errors}, {warnings}\n",
                rendered.concat()
            )
        }
        Format::Json if rendered.is_empty() => "[]\n".into(),
        Format::Json => format!("[\n  {}\n]\n", rendered.join(",\n  ")),
    })?;
    match unreadable {
        Some(failure) => Err(failure),
        None if errors > 0 => Err(Failure::already_reported()),
        None if warnings > 0 && args.deny_warnings => Err(Failure::program(
            "there are warnings, and --deny-warnings is set",
        )),
        None => Ok(()),
    }
}

fn check_file(path: &Path, format: Format) -> Result<Findings, Failure> {
    let (source, diagnostics) = Source::check(path)?;
    let rendered = match format {
        Format::Human => vec![report::human(
            &source,
            &diagnostics,
            report::wants_colour(&std::io::stdout()),
        )],
        Format::Json => diagnostics
            .iter()
            .map(|diagnostic| report::json(&source, diagnostic).to_string())
            .collect(),
    };
    let errors = diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.is_error())
        .count();
    Ok(Findings {
        rendered,
        files: 1,
        errors,
        warnings: diagnostics.len() - errors,
    })
}
