//! Keeps the generated files that the editor shows in step with their sources.

use std::sync::Arc;
use std::time::Instant;

use super::Workspace;
use super::importers::PAUSE;
use crate::commands::showing::{MOST_FOLLOWED, Shown, write};

impl Workspace {
    pub(crate) fn follow(&mut self, shown: Arc<Shown>) {
        let all = &mut self.shown;
        all.retain(|known| *known != shown);
        all.push(shown);
        all.drain(..all.len().saturating_sub(MOST_FOLLOWED));
    }

    /// Any edit may be to an import, or to a function that they call.
    pub(super) fn outdate_shown(&mut self) {
        if !self.shown.is_empty() {
            (self.are_shown_behind, self.pause_at) = (true, Some(Instant::now() + PAUSE));
        }
    }

    pub(super) fn refresh_shown(&mut self) {
        if std::mem::take(&mut self.are_shown_behind) {
            for shown in &self.shown {
                let (owner, shown) = (self.owner.clone(), shown.clone());
                self.workers
                    .spawn(async move { write(&owner, &shown).await.is_ok() });
            }
        }
    }
}
