//! `data-race` and `reads-output`: uses of outputs that give wrong numbers.

use ladera_hir::{Code, Db, Diagnostic, Dialect, Item, Mode};

use super::trace::{Hazard, PureCalls, Start, find_races, trace_derivative};
use crate::requests::{Request, requests};
use crate::{Form, Ty, infer, signature};

/// These lints are errors in the full dialect.
fn graded(db: &dyn Db, item: Item, lint: Diagnostic) -> Diagnostic {
    match item.file(db).dialect(db) {
        Dialect::Classic => lint,
        Dialect::Full => lint.into_error(),
    }
}

pub(crate) fn data_races(db: &dyn Db, item: Item) -> impl Iterator<Item = Diagnostic> {
    let mut races = find_races(db, item);
    races.sort_by_key(|race| race.write.range.start());
    races.dedup_by_key(|race| race.write.range);
    races.into_iter().map(move |race| {
        let (ident, ty) = (&item.body(db)[race.variable].ident, infer(db, item).local_ty(race.variable));
        let (name, is_full) = (&ident.name, item.file(db).dialect(db) == Dialect::Full);
        let is_local = race.variable.index() >= signature(db, item).params.len();
        let message = match race.hazard {
            Hazard::SameCell if is_full && !ty.is_array() => format!("every work item writes `{name}`, so writes can be lost"),
            Hazard::SameCell => format!("every work item writes the same cell of `{name}`, so writes can be lost"),
            Hazard::Read(_) => format!("this writes a cell of `{name}` that another work item reads"),
            Hazard::Written(_) => format!("this writes a cell of `{name}` that another work item writes too"),
        };
        let help = match race.hazard {
            Hazard::Read(_) if ty.is_array() => "read from one array, and write to another",
            Hazard::Read(_) => "give each work item its own element, and combine them after the loop",
            _ if !is_full => "to sum, use `atomic_add(target, amount)`; otherwise give each work item its own element",
            _ if matches!(ty, Ty::List(_)) => "give each work item its own element of an array, or loop over `range`",
            Hazard::SameCell if is_local => "to sum, use `+=`; for a variable of each work item's own, choose a new name",
            _ => "to sum, use `+=`; otherwise give each work item its own element",
        };
        let mut lint = Diagnostic::new(Code::DataRace, race.write.range, message).help(help);
        if let Some((callee, range)) = race.write.in_callee {
            lint = lint.note_in(callee, range, format!("`{}` writes it here", callee.name(db)));
        }
        let lint = match race.hazard {
            Hazard::Read(other) => lint.note(other, "another work item reads it here"),
            Hazard::Written(other) => lint.note(other, "another work item writes it here"),
            Hazard::SameCell if is_local => lint.note(ident.range, "it starts outside the loop, so the work items share it"),
            Hazard::SameCell => lint,
        };
        graded(db, item, lint)
    })
}

/// The reads of starting values that the derivatives in `item` need, each with the item that it is in.
/// Unless this is `None`, it may depend on any callee, so the item must stay a suspect.
#[salsa::tracked]
pub(crate) fn output_reads(db: &dyn Db, item: Item) -> Option<Vec<(Item, Diagnostic)>> {
    let may_read = |request: &Request| {
        let rough = (request.form == Form::Plain(Mode::Reverse))
            .then(|| trace_derivative(db, request, PureCalls::Assume));
        rough
            .flatten()
            .is_some_and(|rough| !rough.needs.is_empty() || rough.passes_start)
    };
    let mut requests = requests(db, item);
    requests.retain(|request| !request.outputs.is_empty() && may_read(request));
    let reads = requests.iter().flat_map(|request| {
        let needs = trace_derivative(db, request, PureCalls::Follow)
            .unwrap_or_default()
            .needs;
        needs
            .into_iter()
            .filter_map(move |start| output_read(db, item, request, start))
    });
    (!requests.is_empty()).then(|| reads.collect())
}

fn output_read(
    db: &dyn Db,
    item: Item,
    request: &Request,
    start: Start,
) -> Option<(Item, Diagnostic)> {
    let ((reader, range), body) = (start.read?, request.item.body(db));
    let name = &body[start.param].ident.name;
    let function = request
        .nested
        .map_or(request.item.name(db), |nested| &body[nested].ident.name);
    let message = format!(
        "the derivative of `{function}` needs the starting value of `{name}`, but takes it to be zero"
    );
    let help = match item.file(db).dialect(db) {
        Dialect::Classic => {
            format!("pass the starting value as an `In` parameter, or assign `{name}` first")
        }
        Dialect::Full => format!("mark `{name}` as `InOut`, or assign it first"),
    };
    let lint = graded(
        db,
        item,
        Diagnostic::new(Code::ReadsOutput, range, message).help(help),
    );
    if reader.file(db) != item.file(db) {
        let lint = Diagnostic {
            range: request.range,
            ..lint
        };
        return Some((item, lint.note_in(reader, range, "it is read here")));
    }
    let derivative = match item.decl(db) {
        ladera_hir::Decl::Function(_) => "this derivative".into(),
        _ => format!("`{}`", item.name(db)),
    };
    let note = format!("{derivative} is given the adjoint of `{name}`, not its value");
    Some((reader, lint.note_in(item, request.range, note)))
}
