//! What the checks of other items have been told about a body, so that they can hear of a change.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Db, Item};

/// Tells apart the summaries of one item.
pub type SummaryKind = u8;

type Hashes = FxHashMap<(Item, SummaryKind), u64>;

#[derive(Debug, Default)]
pub(crate) struct Summaries(Mutex<Hashes>);

impl Item {
    fn summaries(self, db: &dyn Db) -> MutexGuard<'_, Hashes> {
        let Summaries(hashes) = self.file(db).summaries(db);
        hashes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For the query that makes a summary to call, with its hash. Only the first call counts.
    pub fn publish_summary(self, db: &dyn Db, kind: SummaryKind, hash: u64) {
        self.summaries(db).entry((self, kind)).or_insert(hash);
    }

    /// If this summary has been published, and its hash is `now` another, the item's users become
    /// suspects and are returned. Nothing can depend on one that has not.
    pub fn revise_summary(
        self,
        db: &dyn Db,
        kind: SummaryKind,
        now: impl FnOnce() -> u64,
    ) -> FxHashSet<Item> {
        let known = self.summaries(db).get(&(self, kind)).copied();
        match known.map(|known| (known, now())) {
            Some((known, now)) if known != now => {
                let users = self.file(db).suspect_users(db, self);
                self.summaries(db).insert((self, kind), now);
                users
            }
            _ => FxHashSet::default(),
        }
    }
}
