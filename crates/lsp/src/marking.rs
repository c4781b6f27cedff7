//! Finds the variables that carry a derivative, for semantic tokens, while the user is not typing.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use ladera_ide::{CarrierSearch, Soundness, derivative_keys};
use tower_lsp::lsp_types::Url;

use crate::client::request;
use crate::files::lock;
use crate::owner::{Owner, apart};
use crate::tokens::SentTokens;
use crate::view::View;

const PAUSE: Duration = Duration::from_millis(300);
/// How many derivatives are lowered from one snapshot.
const BATCH: usize = 8;

/// Starts a search after a pause, unless the document has one waiting. An edit ends it.
pub(crate) fn schedule(owner: &Owner, uri: Url, sent: Arc<Mutex<SentTokens>>) {
    let (owner, is_waiting) = (
        owner.clone(),
        std::mem::replace(&mut lock(&sent).is_search_due, true),
    );
    if is_waiting {
        return;
    }
    tokio::spawn(async move {
        let mut versions = [None, version(&owner, &uri).await];
        while versions[0] != versions[1] {
            _ = apart(|| std::thread::sleep(PAUSE)).await;
            versions = [versions[1], version(&owner, &uri).await];
        }
        lock(&sent).is_search_due = false;
        search(&owner, uri, versions[1]?, &sent).await
    });
}

async fn version(owner: &Owner, uri: &Url) -> Option<i32> {
    owner.ask(uri.clone(), |view| view.version).await.ok()?
}

async fn search(owner: &Owner, uri: Url, version: i32, sent: &Mutex<SentTokens>) -> Option<()> {
    let is_current = move |view: &View| view.version == Some(version);
    let keys = move |view: &View| {
        is_current(view).then(|| (derivative_keys(&view.db, view.file), view.client))
    };
    let (keys, client) = owner.ask(uri.clone(), keys).await.ok()??;
    let new = Vec::from_iter(
        keys.iter()
            .copied()
            .filter(|&(_, key)| !lock(sent).carriers.knows(key)),
    );
    for batch in new.chunks(BATCH).map(<[_]>::to_vec) {
        let lower = move |view: &View| {
            let mut soundness = is_current(view).then(Soundness::default)?;
            let search = |&root: &(_, u64)| {
                soundness
                    .holds(&view.db, root.0)
                    .then(|| CarrierSearch::of(&view.db, root))
            };
            Some(Vec::from_iter(batch.iter().filter_map(search)))
        };
        let searches = owner.ask(uri.clone(), lower).await.ok()??;
        let found = apart(|| Vec::from_iter(searches.into_iter().map(CarrierSearch::finish)))
            .await
            .ok()?;
        found
            .into_iter()
            .for_each(|found| lock(sent).carriers.add(found));
    }
    let mut sent = lock(sent);
    if sent.carriers.settle(keys.iter().map(|&(_, key)| key)) {
        sent.forget();
        if client.refreshes_tokens {
            request("workspace/semanticTokens/refresh", None);
        }
    }
    Some(())
}
