//! `lsp-cli gradcheck`

use clap::value_parser;
use ladera_compile::{Site, Subject, sites};
use ladera_gradcheck::{Options, Problem, check};

use crate::compile::{Target, build_failure};
use crate::failure::{Failure, print};
use crate::report::count;
use crate::source::{Named, Source};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    file: Named,
    /// A function, or a derivative of one [default: each derivative in the file]
    function: Option<String>,
    /// The function's arguments, as for `run`. Floats, bools and sizes that are left out are invented
    #[arg(value_name = "NAME=VALUE")]
    values: Vec<String>,
    /// Chooses the invented values, the directions and the sampled elements
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The number of work items of an @simd function
    #[arg(long, value_name = "N", requires = "function", allow_negative_numbers = true, value_parser = value_parser!(i32).range(0..))]
    work: Option<i32>,
    /// [default: `interp` for short runs, else `simd`]
    #[arg(long, value_enum)]
    target: Option<Target>,
}

pub(crate) fn run(args: &Args) -> Result<(), Failure> {
    let source = Source::load(&args.file)?;
    let options = Options {
        words: &args.values,
        seed: args.seed,
        work: args.work,
        target: match args.target {
            None => ladera_gradcheck::Target::Quickest,
            Some(Target::Interp) => ladera_gradcheck::Target::Interpreter,
            Some(native) => ladera_gradcheck::Target::Native(native.flavour()?),
        },
    };
    let has_mismatch = match &args.function {
        Some(word) if word.contains('=') => {
            return Err(Failure::usage(format!(
                "name the function that `{word}` is for, before the values"
            )));
        }
        Some(name) => check_one(&source, name, &options)?,
        None => check_all(&source, &options)?,
    };
    match has_mismatch {
        true => Err(Failure::already_reported()),
        false => Ok(()),
    }
}

fn failure(source: &Source, function: &str, problem: Problem) -> Failure {
    match problem {
        Problem::Needs(what) => Failure::usage(format!("`{function}` {what}")),
        Problem::Usage(message) => Failure::usage(message),
        Problem::Run(message) => Failure::program(message),
        Problem::Compile(error) => source.refusal(*error),
        Problem::Build(error) => build_failure(error),
    }
}

fn check_one(source: &Source, name: &str, options: &Options) -> Result<bool, Failure> {
    let Source { db, file } = source;
    let subject = Subject::of(db, source.find(name)?).map_err(Failure::usage)?;
    let function = subject.name(db);
    let report = check(db, *file, &subject, options)
        .map_err(|problem| failure(source, &function, problem))?;
    if report.inputs.is_empty() {
        return Err(Failure::usage(format!(
            "`{function}` has no finite float to differentiate by"
        )));
    }
    let (of, outcome) = (
        if function == name {
            String::new()
        } else {
            format!(": the derivative of `{function}`")
        },
        if report.has_mismatch() {
            "a mismatch"
        } else {
            "no mismatch"
        },
    );
    print(&format!("{name}{of}\n{report}\n{name} has {outcome}\n"))?;
    Ok(report.has_mismatch())
}

fn check_all(source: &Source, options: &Options) -> Result<bool, Failure> {
    let Source { db, file } = source;
    // Both modes are checked, whichever a site asks for.
    let mut groups: Vec<Vec<Site>> = Vec::new();
    for site in sites(db, *file) {
        match groups
            .iter_mut()
            .find(|group| site.subject.is_ok() && group[0].subject == site.subject)
        {
            Some(group) => group.push(site),
            None => groups.push(vec![site]),
        }
    }
    if groups.is_empty() {
        return Err(Failure::usage(format!(
            "{} has no derivative; name a function to check",
            file.path(db)
        )));
    }
    let (mut checked, mut mismatched, mut skipped) = (0, 0, 0);
    for group in groups {
        let names = Vec::from_iter(
            group
                .iter()
                .map(|site| format!("{} (line {})", site.name, site.line)),
        )
        .join(", ");
        let outcome = match &group[0].subject {
            Ok(subject) => {
                let function = subject.name(db);
                match check(db, *file, subject, options) {
                    Ok(report) => Ok((function, report)),
                    Err(Problem::Needs(what)) => Err(format!("`{function}` {what}")),
                    Err(Problem::Usage(reason) | Problem::Run(reason)) => Err(reason),
                    Err(problem) => return Err(failure(source, &function, problem)),
                }
            }
            Err(reason) => Err(reason.clone()),
        };
        print(&match outcome {
            Ok((function, report)) => {
                checked += group.len();
                mismatched += if report.has_mismatch() {
                    group.len()
                } else {
                    0
                };
                format!("{names}: the derivative of `{function}`\n{report}\n")
            }
            Err(reason) => {
                skipped += group.len();
                format!("{names}: not checked: {reason}\n\n")
            }
        })?;
    }
    let checked = count(checked, "derivative");
    print(&format!(
        "{checked} checked, {mismatched} with a mismatch, {skipped} not checked\n"
    ))?;
    Ok(mismatched > 0)
}
