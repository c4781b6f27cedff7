//! `data-race` and `reads-output`: uses of an `Out` parameter that give wrong numbers.

use ladera_hir::{Code, Db, Diagnostic, Direction, Item, Mode};

use super::trace::{PureCalls, Start, trace};
use crate::signature;

pub(super) fn data_races(db: &dyn Db, kernel: Item) -> impl Iterator<Item = Diagnostic> {
    let mut races = trace(db, kernel, PureCalls::Assume)
        .unwrap_or_default()
        .races;
    races.sort_by_key(|race| race.range.start());
    races.dedup_by_key(|race| race.range);
    races.into_iter().map(move |race| {
        let name = &signature(db, kernel).params[race.param].name;
        let message = format!("every work item writes the same cell of `{name}`, so writes can be lost");
        let help = "to sum, use `atomic_add(target, amount)`; otherwise give each work item its own element";
        let warning = Diagnostic::new(Code::DataRace, race.range, message).help(help);
        match race.in_callee {
            Some((callee, range)) => warning.note_in(callee, range, format!("`{}` writes it here", callee.name(db))),
            None => warning,
        }
    })
}

/// The reads of starting values that a derivative needs, each with the function that it is in.
/// Unless this is `None`, it may depend on any callee, so the derivative must stay a suspect.
#[salsa::tracked]
pub(crate) fn output_reads(db: &dyn Db, item: Item) -> Option<Vec<(Item, Diagnostic)>> {
    let (Some(derivative), Some(ident)) = (signature(db, item).derivative, item.decl(db).ident())
    else {
        return None;
    };
    let params = &signature(db, derivative.operand).params;
    if derivative.mode != Mode::Reverse
        || params.iter().all(|param| param.direction == Direction::In)
    {
        return None;
    }
    let rough = trace(db, derivative.operand, PureCalls::Assume)?;
    if rough.needs.is_empty() && !rough.passes_start {
        return None;
    }
    let warning = |Start { param, read }| {
        let ((reader, range), name) = (read?, &params[param].name);
        let message = format!(
            "the derivative of `{}` needs the starting value of `{name}`, but takes it to be zero",
            derivative.operand.name(db)
        );
        let note = format!(
            "`{}` is given the adjoint of `{name}`, not its value",
            ident.name
        );
        let warning = Diagnostic::new(Code::ReadsOutput, range, message)
            .note_in(item, ident.range, note)
            .help(format!(
                "pass the starting value as an `In` parameter, or assign `{name}` first"
            ));
        Some((reader, warning))
    };
    let needs = trace(db, derivative.operand, PureCalls::Follow)
        .unwrap_or_default()
        .needs;
    Some(needs.into_iter().filter_map(warning).collect())
}
