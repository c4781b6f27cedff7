//! What hover adds from the compiler's own passes: a variable's part in a derivative, and a loop's cost.

use std::ops::RangeInclusive;

use ladera_compile::{
    Choice, Keeping, LoopReport, Storage, Study, VariableReport, derivatives_of, takes_data,
};
use ladera_hir::{Db, Decl, File, Item, LineColumn, Stmt, TextRange, TextSize};
use ladera_typeck::{Callee, Intrinsic, holds_function, infer, signature};

use crate::soundness::Soundness;
use crate::symbol::Symbol;
use crate::words::Words;

/// How many of the derivatives that a function is in get a note each.
const MOST_DERIVATIVES: usize = 3;

/// A question whose slow half needs no database.
pub struct Insight {
    pub range: TextRange,
    subject: Subject,
    /// Each with the name of its function.
    studies: Vec<(String, Study)>,
}

enum Subject {
    /// Where it is first named, and the lines of its function.
    Variable(LineColumn, RangeInclusive<u32>),
    /// The lines of its header.
    Loop(RangeInclusive<u32>),
    Kernel,
}

/// About the variable, the loop's keyword or the `@simd` at `offset`.
pub fn insight(db: &dyn Db, file: File, offset: TextSize) -> Option<Insight> {
    let words = Words::at(db, file, offset)?;
    let (item, index) = (
        words.item,
        words
            .list
            .iter()
            .position(|word| word.range.contains(offset))
            .or(words.name_at(offset))?,
    );
    let (body, types, word) = (
        item.body(db),
        infer(db, item),
        words.list[index].range - words.start,
    );
    let Decl::Function(decl) = item.decl(db) else {
        return None;
    };
    let lines = |range: TextRange| {
        let [first, last] =
            [range.start(), range.end()].map(|at| item.line_column(db, TextRange::empty(at)).line);
        first..=last
    };
    let (subject, is_parallel) = match (item.text(db, word), words.symbol(index)) {
        ("for" | "while", _) => {
            let header = |(id, stmt): (_, &Stmt)| match *stmt {
                Stmt::For { iterable: last, .. }
                | Stmt::While {
                    condition: last, ..
                } => (body.stmt_range(id).start() == word.start()).then_some(last),
                _ => None,
            };
            let last = body.stmts().find_map(header)?;
            (
                Subject::Loop(lines(word.cover(body.expr_range(last)))),
                types.callee(last) == Some(Callee::Intrinsic(Intrinsic::Parallel)),
            )
        }
        (_, Some(Symbol::Function(Callee::Intrinsic(Intrinsic::Parallel)))) => {
            (Subject::Loop(lines(word)), true)
        }
        (_, Some(Symbol::Local(_, local)))
            if !types.local_ty(local).core().is_whole()
                && !holds_function(db, types.local_ty(local)) =>
        {
            (
                Subject::Variable(
                    item.line_column(db, body[local].ident.range),
                    lines(item.syntax(db).range()),
                ),
                false,
            )
        }
        _ if decl.is_simd
            && word.end() <= decl.ident.range.start()
            && item.text(db, word) == "simd" =>
        {
            (Subject::Kernel, true)
        }
        _ => return None,
    };
    let mut roots = Vec::from_iter((is_parallel && takes_data(db, item)).then_some(item));
    let is_studied =
        |root: &Item| !matches!(subject, Subject::Kernel) || signature(db, *root).is_simd;
    roots.extend(
        derivatives_of(db, item)
            .filter(is_studied)
            .take(MOST_DERIVATIVES),
    );
    roots.dedup();
    let mut soundness = Soundness::default();
    roots.retain(|&root| soundness.holds(db, root));
    if roots.is_empty() {
        return None;
    }
    let study = |root: Item| Some((root.name(db).to_owned(), Study::of(db, file, &[root]).ok()?));
    Some(Insight {
        range: word + words.start,
        studies: roots.into_iter().filter_map(study).collect(),
        subject,
    })
}

impl Insight {
    /// A paragraph for each function that was studied.
    pub fn into_notes(self) -> Vec<String> {
        let note = |(name, study): (String, Study)| {
            let text = match &self.subject {
                Subject::Variable(declared, function) => {
                    variable(&study.into_variable(*declared, function.clone())?)
                }
                Subject::Loop(lines) => costs(&study.into_loop(lines.clone()), true)?,
                Subject::Kernel => costs(&study.into_loop(0..=u32::MAX), false)?,
            };
            Some(format!("In `{name}`: {text}"))
        };
        self.studies.into_iter().filter_map(note).collect()
    }
}

/// `a`, `a and b`, or `a, b and c`
pub(crate) fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut items = Vec::from_iter(items);
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}

fn variable(report: &VariableReport) -> String {
    let inputs = listed(report.inputs.iter().map(|name| format!("`{name}`")));
    let flow = match (inputs.is_empty(), report.reaches_output) {
        (_, None) => return "it is a constant.".into(),
        (true, Some(true)) => "it varies with no input, and affects the outputs.".into(),
        (true, Some(false)) => "it carries no derivative from the inputs to the outputs.".into(),
        (false, Some(true)) => format!("it varies with {inputs}, and affects the outputs."),
        (false, Some(false)) => {
            format!("it varies with {inputs}, but no derivative flows from it to the outputs.")
        }
    };
    flow + match report.keeping {
        None => "",
        Some(Keeping::NotNeeded) => " The backward sweep does not need it.",
        Some(Keeping::AtHand) => " The backward sweep still has it, so it is not stored.",
        Some(Keeping::Recomputed) => " Reverse mode recomputes it.",
        Some(Keeping::Stored) => " Reverse mode stores it.",
    }
}

fn names(storage: &Storage) -> String {
    let names = storage.names.iter().map(|name| format!("`{name}`"));
    listed(names.chain(storage.has_unnamed.then(|| "intermediate values".into())))
}

fn storage(copy: &Storage) -> String {
    let names = names(copy);
    let most = if copy.depends_on_path { "up to " } else { "" };
    match (copy.bytes, copy.has_inner) {
        (0, _) => "only what its inner loops store".into(),
        (bytes, false) => format!("{most}{bytes} bytes an iteration, for {names}"),
        (bytes, true) => format!(
            "{most}{bytes} bytes an iteration, for {names}, besides what its inner loops store"
        ),
    }
}

fn costs(report: &LoopReport, has_storage: bool) -> Option<String> {
    let mut sentences = Vec::new();
    let stored = Vec::from_iter(
        report
            .copies
            .iter()
            .filter(|copy| copy.bytes > 0 || copy.has_inner)
            .map(storage),
    );
    if has_storage && report.copies.is_empty() {
        sentences.push("the optimiser unrolls or removes this loop.".into());
    } else if has_storage && report.is_reversed {
        let saved = names(&report.saved);
        sentences.push(match stored.len() {
            0 if !saved.is_empty() => format!("reverse mode stores only a copy of {saved}."),
            0 => "reverse mode stores nothing for this loop.".into(),
            1 => format!("reverse mode stores {}.", stored[0]),
            count => format!(
                "this becomes {count} loops that store: {}.",
                stored.join("; ")
            ),
        });
        if !stored.is_empty() && !saved.is_empty() {
            sentences.push(format!("it also stores a copy of {saved}."));
        }
    }
    let mut choices = Vec::from_iter(report.choices.iter().map(|(choice, ..)| *choice));
    choices.dedup();
    let has_vector_copy = choices.contains(&Choice::Vectors);
    for choice in choices {
        let places = report
            .choices
            .iter()
            .filter(|(own, ..)| *own == choice)
            .map(|(_, file, line)| match file {
                Some(file) => format!("line {line} of `{}`", file.replace('`', "'")),
                None => format!("line {line}"),
            });
        let places = listed(places);
        sentences.push(match choice {
            Choice::Vectors => "it is vectorised.".into(),
            Choice::Rows => "its items walk along rows, so they go to threads one by one, and a `parallel` loop inside gets the vectors.".into(),
            Choice::Plain => format!(
                "{} not vectorised, since it is inside vector code, or its items share stored values.",
                if has_vector_copy { "a copy of it is" } else { "it is itself" }
            ),
            Choice::OneThread => "it runs on one thread, since it reads back sums that items may share.".into(),
            Choice::Gather => format!("it gathers on {places}."),
            Choice::Scatter => format!("it scatters on {places}."),
            Choice::ScatteredSum => format!("it adds to scattered cells on {places}."),
            Choice::PrivateSum => format!("in place of atomics, each thread has private sums for {places}."),
        });
    }
    let capitalised = |sentence: &String| sentence[..1].to_uppercase() + &sentence[1..];
    let (first, rest) = sentences.split_first()?;
    Some(
        [first.clone()]
            .into_iter()
            .chain(rest.iter().map(capitalised))
            .collect::<Vec<_>>()
            .join(" "),
    )
}
