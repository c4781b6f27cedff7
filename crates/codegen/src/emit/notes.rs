//! What the emitter chose for each parallel loop, for those who tune one.

use ladera_ir::{Inst, Position};

use super::body::Body;
use super::view::Spread;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Choice {
    /// The loop's items are the lanes of vectors.
    Vectors,
    /// Its items run one by one, so that a loop inside gets the lanes.
    Rows,
    /// It is a plain loop: inside vector code, or on a tape that its items share.
    Plain,
    /// It reads back sums that other items may share, so it has one thread.
    OneThread,
    Gather,
    Scatter,
    /// A sum whose cell differs by lane in no regular way.
    ScatteredSum,
    /// A sum into memory that is private to the thread, and merged when the loop ends.
    PrivateSum,
}

#[derive(Clone, Copy, Debug)]
pub struct Note {
    pub choice: Choice,
    pub at: Position,
    /// The innermost parallel loop that was launched around it, or itself.
    pub region: Position,
}

impl Body<'_, '_> {
    pub(super) fn note(&mut self, inst: &Inst, choice: Choice) {
        let region = if inst.is_loop() {
            Some(inst.at)
        } else {
            self.unit.regions.last().copied()
        };
        self.unit.notes.extend(region.map(|region| Note {
            choice,
            at: inst.at,
            region,
        }));
    }

    /// Notes `choice` if the lanes' cells lie at no regular distance.
    pub(super) fn note_access(&mut self, inst: &Inst, choice: Choice) {
        if !matches!(self.view(inst.args[0]).form.spread, Spread::Step(_))
            && self.own_cells(inst.args[0]).is_none()
        {
            self.note(inst, choice);
        }
    }
}
