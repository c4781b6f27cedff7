//! "Convert to the full dialect": a `.loma` file beside a classic one.

use std::io::{self, Write};
use std::path::PathBuf;

use ladera_ide::Dialect;
use serde_json::json;
use tower_lsp::lsp_types::*;

use crate::client::Client;
use crate::view::View;

pub(crate) const COMMAND: &str = "loma.convert";
const TITLE: &str = "Convert to the full dialect";

/// The action converts the whole file to see whether it can, so the cursor's moves must not ask for it.
pub(super) fn action(view: &View, context: &CodeActionContext) -> Option<CodeAction> {
    /// Bounds the cost with a client that does not say who asks.
    const SMALL_FILE: u32 = 16 << 10;
    let is_wanted = match context.trigger_kind {
        Some(trigger) => trigger == CodeActionTriggerKind::INVOKED,
        None => {
            context.only.is_some()
                || view.file.document(&view.db).range().len() <= SMALL_FILE.into()
        }
    };
    let is_classic = view.file.dialect(&view.db) == Dialect::Classic;
    (is_wanted && is_classic && Converted::of(view).is_ok()).then(|| CodeAction {
        title: TITLE.into(),
        kind: Some(CodeActionKind::REFACTOR_REWRITE),
        command: Some(Command::new(
            TITLE.into(),
            COMMAND.into(),
            Some(vec![json!(view.uri)]),
        )),
        ..Default::default()
    })
}

pub(crate) struct Converted {
    path: PathBuf,
    text: String,
    client: Client,
}

impl Converted {
    pub(crate) fn of(view: &View) -> Result<Converted, String> {
        let source = view
            .uri
            .to_file_path()
            .ok()
            .filter(|_| view.uri.scheme() == "file");
        let path = source.ok_or("save it first")?.with_extension("loma");
        if view.config.dialect(&path) == Dialect::Classic {
            return Err("`loma.toml` sets the classic dialect for `.loma` files too".into());
        } else if view.file.dialect(&view.db) == Dialect::Classic
            && (path.symlink_metadata().is_ok()
                || view.files.is_open(&ladera_project::resolved(&path)))
        {
            return Err(format!("{} exists already", path.display()));
        }
        Ok(Converted {
            text: ladera_ide::convert(&view.db, view.file)?,
            path,
            client: view.client,
        })
    }

    /// Writes the new file, unless another has taken its name, and has the editor open it.
    pub(crate) fn create(self) -> Result<Url, String> {
        let shown = self.path.display();
        self.write()
            .map_err(|cause| format!("cannot write {shown}: {cause}"))?;
        crate::commands::open(self.client, &self.path, true)
    }

    fn write(&self) -> io::Result<()> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut file = builder.tempfile_in(self.path.parent().unwrap_or(&self.path))?;
        file.write_all(self.text.as_bytes())?;
        file.persist_noclobber(&self.path)?;
        Ok(())
    }
}
