//! `lsp-cli check`

mod fix;
mod github;
mod sarif;
mod watch;

use ladera_ide::Diagnostic;

use crate::compile::Target;
use crate::failure::{Failure, print, print_to_stderr};
use crate::inputs::{Inputs, Outcomes, report_problems};
use crate::report::{self, count};
use crate::source::{Input, Source};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    inputs: Inputs,
    /// How to print the diagnostics
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
    /// Exit with status 1 if there is a warning
    #[arg(long)]
    deny_warnings: bool,
    /// Apply the safe repairs to the files, and report what is left
    #[arg(long)]
    fix: bool,
    /// Check again whenever a file changes, until interrupted
    #[arg(long, conflicts_with = "fix")]
    watch: bool,
    /// What the program will run on. These targets all take the same programs
    #[arg(long, value_enum, default_value_t)]
    target: Target,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// With the source lines and suggested repairs
    Human,
    /// An array of objects
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// A SARIF 2.1.0 log, for code scanning
    Sarif,
}

/// What one file came to.
struct Findings {
    /// The text to print. For JSON and SARIF, one object each.
    rendered: Vec<String>,
    errors: usize,
    warnings: usize,
    /// A line for each.
    repairs: Vec<String>,
}

pub(crate) fn run(args: &Args) -> Result<(), Failure> {
    if args.inputs.has_stdin() && (args.fix || args.watch) {
        let option = if args.fix { "--fix" } else { "--watch" };
        return Err(Failure::usage(format!(
            "{option} needs files, not standard input"
        )));
    }
    if args.watch {
        return watch::run(&args.inputs.paths, || check_once(args));
    }
    check_once(args)
}

fn check_once(args: &Args) -> Result<(), Failure> {
    let Outcomes { files, problems } = args.inputs.each(|input| check_file(input, args))?;
    let total = |part: fn(&Findings) -> usize| files.iter().map(part).sum::<usize>();
    let (errors, warnings) = (total(|file| file.errors), total(|file| file.warnings));
    let repairs = match total(|file| file.repairs.len()) {
        0 => String::new(),
        repairs => format!(" left after {}", count(repairs, "repair")),
    };
    let summary = match files.len() {
        0 => String::new(),
        checked => format!(
            "Checked {}: {}, {}{repairs}\n",
            count(checked, "file"),
            count(errors, "error"),
            count(warnings, "warning")
        ),
    };
    files
        .iter()
        .for_each(|file| print_to_stderr(&file.repairs.concat()));
    let rendered: Vec<_> = files.into_iter().flat_map(|file| file.rendered).collect();
    print(&match args.format {
        Format::Human | Format::Github => rendered.concat() + &summary,
        Format::Json if rendered.is_empty() => "[]\n".into(),
        Format::Json => format!("[\n  {}\n]\n", rendered.join(",\n  ")),
        Format::Sarif => sarif::log(&rendered, &problems),
    })?;
    match args.format {
        Format::Github => github::report_problems(&problems)?,
        _ => report_problems(&problems)?,
    }
    if errors > 0 {
        Err(Failure::already_reported())
    } else if warnings > 0 && args.deny_warnings {
        Err(Failure::program(
            "there are warnings, and --deny-warnings is set",
        ))
    } else {
        Ok(())
    }
}

fn diagnose(input: &Input) -> (Source, Vec<Diagnostic>) {
    let (source, mut diagnostics) = input.check();
    input.config.apply_levels(&mut diagnostics);
    (source, diagnostics)
}

fn check_file(mut input: Input, args: &Args) -> Result<Findings, String> {
    let repairs = if args.fix {
        fix::repair(&mut input)?
    } else {
        Vec::new()
    };
    let (source, diagnostics) = diagnose(&input);
    let rendered = match args.format {
        Format::Human => {
            let colour = report::wants_colour(&std::io::stdout());
            vec![report::human(&source, &diagnostics, colour)]
        }
        Format::Json => diagnostics
            .iter()
            .map(|found| report::json(&source, found).to_string())
            .collect(),
        Format::Github => github::annotations(&source, &diagnostics),
        Format::Sarif => sarif::results(&source, &diagnostics),
    };
    let errors = diagnostics.iter().filter(|found| found.is_error()).count();
    Ok(Findings {
        rendered,
        errors,
        warnings: diagnostics.len() - errors,
        repairs: repairs.iter().map(|it| it.describe(&source)).collect(),
    })
}
