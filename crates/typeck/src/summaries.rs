//! What a body means to the limits and lints of its users.

use std::hash::{BuildHasher, Hash};

use ladera_hir::{Db, Decl, Item, SummaryKind};
use rustc_hash::FxBuildHasher;

use crate::growth::growth;
use crate::lints::weak_params;

pub(crate) const GROWTH: SummaryKind = 0;
pub(crate) const WEAK_PARAMS: SummaryKind = 1;

/// Each result of a summary's query must pass through this.
pub(crate) fn publish<T: Hash>(db: &dyn Db, item: Item, kind: SummaryKind, summary: T) -> T {
    item.publish_summary(db, kind, FxBuildHasher.hash_one(&summary));
    summary
}

/// The users that become suspects, because a summary of `item` has changed.
pub(crate) fn revise(db: &dyn Db, item: Item) -> Vec<Item> {
    if !matches!(item.decl(db), Decl::Function(_) | Decl::Constant(_)) {
        return Vec::new();
    }
    let weak = || FxBuildHasher.hash_one(weak_params(db, item));
    let mut users = Vec::from_iter(item.revise_summary(db, WEAK_PARAMS, weak));
    users.extend(item.revise_summary(db, GROWTH, || FxBuildHasher.hash_one(growth(db, item))));
    users
}
