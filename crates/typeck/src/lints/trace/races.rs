//! Which uses of shared cells certainly meet in different work items.

use ladera_hir::{Item, LocalId, TextRange};

use super::memory::{Cell, Line};

/// The most uses that are compared in pairs.
const MAX_ACCESSES: usize = 512;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    Read,
    Write,
    /// A reduction.
    Add,
}

#[derive(Clone, Copy)]
pub(crate) struct Location {
    /// The place in the traced function, or the call there that leads to it.
    pub(crate) range: TextRange,
    pub(crate) in_callee: Option<(Item, TextRange)>,
}

pub(super) struct Access {
    pub(super) variable: LocalId,
    pub(super) action: Action,
    /// The indices and field numbers, if all are known.
    pub(super) cell: Option<Cell>,
    /// Whether its indices are the same in every work item.
    pub(super) is_uniform: bool,
    /// Whether all work items make it if one does.
    pub(super) is_certain: bool,
    pub(super) location: Location,
}

pub(crate) struct Race {
    pub(crate) variable: LocalId,
    pub(crate) write: Location,
    pub(crate) hazard: Hazard,
}

#[derive(Clone, Copy)]
pub(crate) enum Hazard {
    SameCell,
    /// With the place where another work item does so.
    Read(TextRange),
    Written(TextRange),
}

/// `items` is the number of work items, if that is known.
pub(super) fn races(mut accesses: Vec<Access>, items: Option<i64>) -> Vec<Race> {
    let writes = accesses
        .iter()
        .filter(|access| access.action != Action::Read);
    let written: rustc_hash::FxHashSet<LocalId> = writes.map(|write| write.variable).collect();
    accesses
        .retain(|access| written.contains(&access.variable) && items.is_none_or(|items| items > 1));
    let compared = &accesses[..accesses.len().min(MAX_ACCESSES)];
    let race = |(position, write): (usize, &Access)| {
        let meets = |&(earlier, other): &(usize, &Access)| {
            let is_hazard = match (write.action, other.action) {
                (_, Action::Read) | (Action::Write, Action::Add) => true,
                (Action::Write, Action::Write) => earlier < position && !other.is_uniform,
                _ => false,
            };
            is_hazard && write.variable == other.variable && meet(write, other, items)
        };
        let hazard = match write.action {
            Action::Read => return None,
            Action::Write if write.is_uniform && write.is_certain => Hazard::SameCell,
            _ => match compared.iter().enumerate().find(meets)?.1 {
                other if other.action == Action::Read => Hazard::Read(other.location.range),
                other => Hazard::Written(other.location.range),
            },
        };
        Some(Race {
            variable: write.variable,
            write: write.location,
            hazard,
        })
    };
    accesses.iter().enumerate().filter_map(race).collect()
}

fn meet(write: &Access, other: &Access, items: Option<i64>) -> bool {
    let (Some(written), Some(used)) = (&write.cell, &other.cell) else {
        return false;
    };
    let axes = || written.iter().zip(used);
    if written.len() != used.len() || axes().any(|(a, b)| a.symbol != b.symbol) {
        return false;
    }
    let gap = |(a, b): (&Line, &Line)| i64::from(b.offset) - i64::from(a.offset);
    let Some(moving) = axes().find(|(a, _)| a.stride != 0) else {
        return written == used && (write.is_certain || other.is_certain);
    };
    // The work item that writes the cell which the first one uses.
    let writer = gap(moving) / i64::from(moving.0.stride);
    let reaches = axes().all(|axis| gap(axis) == writer * i64::from(axis.0.stride));
    let exists = if used.iter().all(|line| line.stride == 0) {
        (0..items.unwrap_or(1)).contains(&writer)
    } else {
        axes().all(|(a, b)| a.stride == b.stride) && (1..items.unwrap_or(2)).contains(&writer.abs())
    };
    reaches && exists && write.is_certain && other.is_certain
}
