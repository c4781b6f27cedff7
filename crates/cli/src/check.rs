//! `lsp-cli check`

mod fix;
mod github;
mod group;
mod sarif;
mod watch;

use std::path::PathBuf;

use ladera_ide::{Diagnostic, Dialect};
use ladera_project::Projects;
use rayon::iter::Either;

use self::fix::Repair;
use self::group::Group;
use crate::compile::Target;
use crate::failure::{Failure, Problem, print, print_to_stderr};
use crate::inputs::{Inputs, Outcomes, report_problems};
use crate::report::{self, count};
use crate::source::Source;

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
        return watch::run(&args.inputs.paths, |sought| check_once(args, sought));
    }
    check_once(args, &mut Vec::new())
}

/// The files' findings in their order. `sought` becomes where their imports were looked for.
fn check_all(
    args: &Args,
    sought: &mut Vec<PathBuf>,
) -> Result<(Vec<Findings>, Vec<Problem>), Failure> {
    let projects = Projects::default();
    let check = |inputs| {
        let mut group = Group::load(inputs, &projects);
        let render = |source: &Source, found: &[_], repairs: &[_]| {
            findings(args.format, source, found, repairs)
        };
        (group.check(args.fix, render), group)
    };
    // The others may import one another, so they wait for a database that they can share.
    let Outcomes {
        files,
        mut problems,
        pool,
    } = args.inputs.each(&projects, |input| {
        Ok(
            match input.dialect == Dialect::Classic || input.text.is_none() {
                true => Either::Left(check(vec![input]).0.remove(0)),
                false => Either::Right(input),
            },
        )
    })?;
    let (mut outcomes, mut modules) = (Vec::new(), Vec::new());
    for file in files {
        outcomes.push(file.map_right(|module| modules.push(module)).left());
    }
    let (checked, group) = pool.install(|| check(modules));
    *sought = group.sought();
    if !args.watch {
        // The process is about to end, which frees it sooner.
        std::mem::forget(group);
    }
    let (mut files, mut checked) = (Vec::new(), checked.into_iter());
    for outcome in outcomes
        .into_iter()
        .filter_map(|it| it.or_else(|| checked.next()))
    {
        match outcome {
            Ok(findings) => files.push(findings),
            Err(message) => problems.push(Problem::Other(message)),
        }
    }
    Ok((files, problems))
}

fn check_once(args: &Args, sought: &mut Vec<PathBuf>) -> Result<(), Failure> {
    let (files, problems) = check_all(args, sought)?;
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

fn findings(
    format: Format,
    source: &Source,
    diagnostics: &[Diagnostic],
    repairs: &[Repair],
) -> Findings {
    let rendered = match format {
        Format::Human => {
            let colour = report::wants_colour(&std::io::stdout());
            vec![report::human(source, diagnostics, colour)]
        }
        Format::Json => diagnostics
            .iter()
            .map(|found| report::json(source, found).to_string())
            .collect(),
        Format::Github => github::annotations(source, diagnostics),
        Format::Sarif => sarif::results(source, diagnostics),
    };
    let errors = diagnostics.iter().filter(|found| found.is_error()).count();
    Findings {
        rendered,
        errors,
        warnings: diagnostics
            .iter()
            .filter(|found| found.severity == ladera_hir::Severity::Warning)
            .count(),
        repairs: repairs.iter().map(|it| it.describe(source)).collect(),
    }
}
