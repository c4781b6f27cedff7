//! Generated code as a read-only file in the cache, which is written again at each pause in typing.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use ladera_ide::Action;
use serde_json::Value;
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::Url;

use crate::client::Client;
use crate::files::lock;
use crate::library::write_read_only;
use crate::owner::{Owner, apart};
use crate::view::{View, path_of};

/// Older files stay as they are.
pub(crate) const MOST_FOLLOWED: usize = 8;

pub(crate) struct Shown {
    pub(crate) source: Url,
    function: String,
    action: Action,
    /// The number of the latest request, and of the one whose text is in the file.
    requested: AtomicU64,
    written: Mutex<u64>,
}

impl PartialEq for Shown {
    fn eq(&self, other: &Shown) -> bool {
        (&self.source, &self.function, self.action)
            == (&other.source, &other.function, other.action)
    }
}

pub(super) async fn show(
    owner: &Owner,
    source: Url,
    function: &str,
    action: Action,
) -> jsonrpc::Result<Result<Value, String>> {
    let shown = Arc::new(Shown {
        source,
        function: function.into(),
        action,
        requested: AtomicU64::new(0),
        written: Mutex::new(0),
    });
    Ok(write(owner, &shown).await?.and_then(|(client, path)| {
        owner.run(|workspace| workspace.follow(shown));
        Ok(super::open(client, &path, false)?.as_str().into())
    }))
}

/// If the source has errors, the file keeps its text.
pub(crate) async fn write(
    owner: &Owner,
    shown: &Arc<Shown>,
) -> jsonrpc::Result<Result<(Client, PathBuf), String>> {
    let (number, own) = (
        shown.requested.fetch_add(1, Ordering::Relaxed) + 1,
        shown.clone(),
    );
    let study = move |view: &View| {
        let name = format!(
            "{}.{}",
            own.function,
            if own.action == Action::ShowGenerated {
                "c"
            } else {
                "loma"
            }
        );
        let path = view.files.library.generated(&path_of(&view.uri), &name);
        Some(
            ladera_ide::study_function(&view.db, view.file, &own.function)
                .map(|study| (study, view.client, path)),
        )
    };
    let (study, client, path) = match owner.ask(shown.source.clone(), study).await? {
        Some(Ok(found)) => found,
        Some(Err(reason)) => return Ok(Err(reason)),
        None => return Ok(Err("it is no loma file".into())),
    };
    let shown = shown.clone();
    apart(move || {
        let text = if shown.action == Action::ShowGenerated {
            study.into_c()
        } else {
            study.into_source()
        };
        let mut written = lock(&shown.written);
        if *written < number {
            *written = number;
            write_read_only(&path, &text)
                .map_err(|cause| format!("cannot write {}: {cause}", path.display()))?;
        }
        Ok((client, path))
    })
    .await
}
