//! One file as it was at some moment, and its positions as the client counts them.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use ladera_ide::{Database, Dialect, Edit, File, TextRange, TextSize};
use ladera_project::Config;
use tower_lsp::lsp_types::{Location, Position, Range, TextEdit, Url};

use crate::client::Client;
use crate::files::{Files, lock};
use crate::settings::Settings;
use crate::tokens::SentTokens;

/// Edits to its database wait until it is dropped.
pub(crate) struct View {
    pub(crate) db: Database,
    pub(crate) file: File,
    pub(crate) uri: Url,
    /// `None` for a file that is not open.
    pub(crate) version: Option<i32>,
    /// Differs each time the file is opened; 0 if it is not open.
    pub(crate) opening: u64,
    pub(crate) config: Arc<Config>,
    pub(crate) client: Client,
    pub(crate) settings: Settings,
    pub(crate) sent_tokens: Arc<Mutex<SentTokens>>,
    pub(crate) files: Files,
    /// Whether all known changes on disk have been read.
    pub(crate) is_scanned: bool,
    /// The modules for which [`View::importers`] could give only a part.
    pub(crate) wanted: Arc<Mutex<Vec<File>>>,
}

impl View {
    pub(crate) fn closed(
        db: &Database,
        files: &Files,
        file: File,
        uri: Url,
        client: Client,
    ) -> View {
        View {
            db: db.clone(),
            file,
            uri,
            version: None,
            opening: 0,
            config: files.modules.config(file),
            client,
            settings: Settings::default(),
            sent_tokens: Arc::default(),
            files: files.clone(),
            is_scanned: true,
            wanted: Arc::default(),
        }
    }

    /// Any file of the same database, with its URI and version. `None` if it is in the standard
    /// library, and that cannot be written to the disk.
    pub(crate) fn of(&self, file: File) -> Option<View> {
        let (uri, version) = match file == self.file {
            true => (self.uri.clone(), self.version),
            false => self.files.address(&self.db, file)?,
        };
        Some(View {
            version,
            settings: self.settings,
            is_scanned: self.is_scanned,
            wanted: self.wanted.clone(),
            ..View::closed(&self.db, &self.files, file, uri, self.client)
        })
    }

    /// The files that import `module` at any remove, open or not. If some are not loaded yet, the
    /// answer is dropped, and the question is asked again when they are.
    pub(crate) fn importers(&self, module: File) -> Vec<File> {
        if module.dialect(&self.db) == Dialect::Classic {
            return Vec::new();
        }
        let paths = self.files.importers(module);
        let loaded = paths
            .iter()
            .filter_map(|path| self.files.modules.file_at(path));
        let mut loaded = Vec::from_iter(loaded);
        if !self.is_scanned || loaded.len() < paths.len() {
            lock(&self.wanted).push(module);
        }
        loaded.retain(|file| file.dialect(&self.db) == Dialect::Full);
        loaded
    }

    /// What `lsp-cli check` reports.
    pub(crate) fn diagnostics(&self) -> Vec<ladera_ide::Diagnostic> {
        self.files.diagnostics(&self.db, self.file)
    }

    pub(crate) fn offset(&self, Position { line, character }: Position) -> TextSize {
        let position = ladera_ide::Position {
            line,
            column: character,
        };
        self.file
            .document(&self.db)
            .offset(position, self.client.encoding)
    }

    pub(crate) fn text_range(&self, range: Range) -> TextRange {
        TextRange::empty(self.offset(range.start)).cover_offset(self.offset(range.end))
    }

    pub(crate) fn position(&self, offset: TextSize) -> Position {
        let position = self
            .file
            .document(&self.db)
            .position(offset, self.client.encoding);
        Position::new(position.line, position.column)
    }

    pub(crate) fn range(&self, range: TextRange) -> Range {
        Range::new(self.position(range.start()), self.position(range.end()))
    }

    pub(crate) fn location(&self, range: TextRange) -> Location {
        Location::new(self.uri.clone(), self.range(range))
    }

    pub(crate) fn edits(&self, mut edits: Vec<Edit>) -> Vec<TextEdit> {
        edits.sort_by_key(|edit| (edit.range.start(), edit.range.end()));
        let edits = edits.into_iter();
        edits
            .map(|edit| TextEdit::new(self.range(edit.range), edit.text))
            .collect()
    }
}

/// What a URI names, the same for each of its spellings, such as `c%3A` and `C:`.
pub(crate) fn path_of(uri: &Url) -> PathBuf {
    let Some(path) = uri.to_file_path().ok().filter(|_| uri.scheme() == "file") else {
        let mut bare = uri.clone();
        bare.set_fragment(None);
        return bare.as_str().into();
    };
    match path
        .to_str()
        .map(|text| (text, text.trim_start_matches('/').as_bytes()))
    {
        Some((text, rest @ [drive, b':', ..])) if drive.is_ascii_alphabetic() => {
            let (start, tail) = text.split_at(text.len() - rest.len() + 1);
            (start.to_ascii_lowercase() + tail).into()
        }
        _ => path,
    }
}
