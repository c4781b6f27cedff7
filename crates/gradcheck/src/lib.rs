//! Holds forward mode, reverse mode and finite differences against each other, in double precision.
//!
//! The outputs are summed with random weights, so that each mode gives one number for a direction.
//! Where those differ, the program is compiled again without a custom rule or without `stop_gradient`, to find the cause.

mod causes;
mod differences;
mod engine;
mod point;
mod report;

use ladera_codegen::{BuildError, Flavour};
use ladera_compile::{Ignored, Subject};
use ladera_exec::{InputError, Invented, Inventor};
use ladera_hir::{Db, Diagnostic, File};

use causes::Inquiry;
use engine::Engine;
use point::Point;
pub use report::Report;

#[derive(Clone, Copy)]
pub enum Target {
    /// The interpreter for short runs, and vector code for long ones.
    Quickest,
    Interpreter,
    Native(Flavour),
}

pub struct Options<'a> {
    /// `NAME=VALUE`
    pub words: &'a [String],
    pub seed: u64,
    pub work: Option<i32>,
    pub target: Target,
}

/// Why nothing was checked.
pub enum Problem {
    /// The user must give more: the end of a sentence that starts with the function's name.
    Needs(String),
    Usage(String),
    /// The function failed on what it was given.
    Run(String),
    Compile(Box<Diagnostic>),
    Build(BuildError),
}

impl From<InputError> for Problem {
    fn from(error: InputError) -> Problem {
        Problem::Usage(error.to_string())
    }
}

/// The interpreter's steps for one point from which native code pays for its compilation.
const SHORT_CHECK: u64 = 20_000_000;
/// The steps after which a run on invented inputs alone is taken to be endless.
const ENDLESS_RUN: u64 = 30_000_000;

/// For each try at inputs: the floats' magnitudes, the share that is negative, and the first size.
const RECIPES: [(std::ops::Range<f64>, f64, i32); 6] = [
    (0.25..1.75, 0.0, 3),
    (0.1..2.0, 0.5, 4),
    (0.05..0.45, 0.0, 3),
    (0.1..2.0, 1.0, 2),
    (1.5..6.0, 0.0, 8),
    (0.25..0.95, 0.0, 16),
];

/// The file and its imports must have no errors.
pub fn check(
    db: &dyn Db,
    file: File,
    subject: &Subject,
    options: &Options,
) -> Result<Report, Problem> {
    let mut engine = Engine::new(db, file, subject, &Ignored::default(), options.work)?;
    let signature = engine.signature().clone();
    let mut needs = Inventor::needs(&signature, options.words)?;
    match (signature.is_kernel, options.work) {
        (true, None) => needs.push("`--work N` (it is an `@simd` function)".into()),
        (false, Some(_)) => {
            let name = &signature.name;
            return Err(Problem::Usage(format!(
                "`{name}` is not an `@simd` function, so it takes no `--work`"
            )));
        }
        _ => {}
    }
    if !needs.is_empty() {
        return Err(Problem::Needs(format!("needs {}", needs.join(", "))));
    }

    let (mut first, mut failure) = (None::<Report>, None);
    for (number, (magnitudes, negative, size)) in RECIPES.into_iter().enumerate() {
        let seed = fastrand::Rng::with_seed(options.seed).u64(..) ^ number as u64;
        let Invented { arguments, names } = match Inventor::new(seed, magnitudes, negative, size)
            .arguments(&signature, options.words)
        {
            Err(_) if number > 0 => continue,
            invented => invented?,
        };
        // Further points are a bonus, so they must be cheap.
        let is_bonus = first.is_some();
        let is_users = !options.words.is_empty() || options.work.is_some();
        let is_chosen = !matches!(options.target, Target::Quickest);
        let short = SHORT_CHECK / point::runs(&engine, &arguments);
        let limit = match (is_bonus, is_users || is_chosen) {
            (true, _) => short / RECIPES.len() as u64,
            (_, true) => short,
            _ => ENDLESS_RUN,
        };
        match engine.steps(&arguments, limit) {
            None if is_bonus => continue,
            None if !is_users && !is_chosen => {
                let names = names.join(", ");
                return Err(Problem::Needs(format!(
                    "runs too long on invented inputs ({names}); give their values, or a `--target`"
                )));
            }
            steps => engine.prepare(options.target, steps.filter(|&steps| steps <= short))?,
        }
        match Point::new(&engine, arguments, seed) {
            Ok(point) => {
                let rows = Inquiry { db, file, subject }.rows(&point)?;
                // Such a point may well lie outside what the function is meant for.
                if is_bonus && rows.iter().any(|row| !row.measure.is_finite()) {
                    continue;
                }
                let report = Report::new(&point, rows, &names, options.seed);
                if report.has_mismatch() || names.is_empty() {
                    return Ok(report);
                }
                first = Some(match first {
                    Some(earlier) => earlier.or(report),
                    None => report,
                });
            }
            Err(message) if names.is_empty() => return Err(Problem::Run(message)),
            Err(message) => _ = failure.get_or_insert((names, message)),
        }
    }
    first.ok_or_else(|| {
        let (names, message) = failure.expect("the first try gave a report or failed");
        Problem::Needs(format!(
            "needs other values than were invented for {}: {message}",
            names.join(", ")
        ))
    })
}
