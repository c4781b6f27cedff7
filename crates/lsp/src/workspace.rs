//! The open documents, and what is known of the files on disk.

mod diagnostics;
mod following;
mod importers;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use ladera_ide::{Database, File, Match, library_file};
use ladera_project::{Projects, resolved};
use tokio::runtime::Handle;
use tower_lsp::lsp_types::{DidChangeTextDocumentParams, SymbolInformation, TextDocumentItem, Url};

use self::diagnostics::Check;
pub(crate) use self::diagnostics::report;
use self::importers::Spread;
use crate::answers::navigation::{FlatSymbol, flat_symbols};
use crate::client::Client;
use crate::commands::showing::Shown;
use crate::disk::{Batch, Order, Scan, Scanner};
use crate::files::{Files, lock};
use crate::index::{DiskFile, Kind};
use crate::library::Library;
use crate::owner::{Job, Owner};
use crate::settings::Settings;
use crate::tokens::SentTokens;
use crate::view::{View, path_of};

/// Tells apart all states of all documents.
type Stamp = u64;

/// Gives a view, on the thread that needs it.
type Loader = Box<dyn FnOnce() -> Option<View> + Send>;

struct Document {
    /// As the client spells it.
    uri: Url,
    /// Its path without links, as the files on disk are known.
    real_path: PathBuf,
    file: File,
    version: i32,
    opening: Stamp,
    stamp: Stamp,
    /// By its language id or its extension.
    is_declared_loma: bool,
    /// Other Python is followed too, since a change to `loma.toml` can make it loma.
    is_served: bool,
    config_stamp: Option<u64>,
    check: Check,
    /// Whether its imports have changed since it did.
    is_doubted: bool,
    /// A hash of the diagnostics last found for this text.
    found: Option<u64>,
    spread: Spread,
    sent_tokens: Arc<Mutex<SentTokens>>,
}

impl Document {
    fn should_be_served(&self, path: &Path, roots: &[PathBuf], projects: &Projects) -> bool {
        self.is_declared_loma
            || match path.is_absolute() {
                true => projects.any_selects(roots, path),
                false => projects.is_loma(path),
            }
    }
}

pub(crate) struct Workspace {
    pub(crate) client: Client,
    pub(crate) settings: Settings,
    pub(crate) workers: Handle,
    owner: Owner,
    db: Database,
    documents: HashMap<PathBuf, Document>,
    last_stamp: Stamp,
    /// When the edits so far are due to reach the files that import them.
    pub(crate) pause_at: Option<Instant>,
    /// Whether the scanner has yet to hear where the imports now lead.
    has_new_links: bool,
    /// The generated files that follow edits, the latest last.
    shown: Vec<Arc<Shown>>,
    are_shown_behind: bool,

    files: Files,
    scanner: Scanner,
    /// How many orders the scanner has yet to carry out, and what waits for them.
    open_orders: usize,
    waiting: Vec<Job>,
    /// The files that are not open, and whose last pushed diagnostics were not empty, with the URI used.
    pushed: HashMap<PathBuf, Url>,
    /// Whether the client has asked for the whole workspace's diagnostics, so that none are pushed.
    is_pulled: bool,
}

impl Workspace {
    pub(crate) fn new(owner: Owner, workers: Handle, library: Library) -> std::io::Result<Self> {
        let mut files = Files::default();
        files.library = library.into();
        Ok(Workspace {
            client: Client::default(),
            settings: Settings::default(),
            workers,
            scanner: Scanner::start(owner.clone(), files.clone())?,
            owner,
            db: Database::new(),
            documents: HashMap::new(),
            last_stamp: 0,
            pause_at: None,
            shown: Vec::new(),
            are_shown_behind: false,
            has_new_links: false,
            files,
            open_orders: 0,
            waiting: Vec::new(),
            pushed: HashMap::new(),
            is_pulled: false,
        })
    }

    fn view_of(&self, file: File, uri: Url) -> View {
        View {
            settings: self.settings,
            is_scanned: self.open_orders == 0,
            ..View::closed(&self.db, &self.files, file, uri, self.client)
        }
    }

    fn view(&self, document: &Document) -> View {
        View {
            version: Some(document.version),
            opening: document.opening,
            sent_tokens: document.sent_tokens.clone(),
            ..self.view_of(document.file, document.uri.clone())
        }
    }

    fn served(&self) -> impl Iterator<Item = &Document> {
        self.documents.values().filter(|it| it.is_served)
    }

    fn closed(&self) -> impl Iterator<Item = &DiskFile> {
        let files = self.files.index.iter();
        files.filter_map(|(path, file)| (!self.files.is_open(path)).then_some(file))
    }

    pub(crate) fn change_roots(&mut self, removed: &[PathBuf], added: Vec<PathBuf>) {
        let roots = Arc::make_mut(&mut self.files.roots);
        roots.retain(|root| !removed.contains(root));
        roots.extend(added);
    }

    /// The present state of an open document, one of the workspace's files, or a module that they import.
    pub(crate) fn snapshot(&mut self, path: &Path) -> Option<(Stamp, Loader)> {
        if let Some(document) = self.documents.get(path).filter(|it| it.is_served) {
            let view = self.view(document);
            return Some((document.stamp, Box::new(|| Some(view))));
        }
        let real = resolved(path);
        let file = match (
            self.files.index.get(&real),
            self.files.library.module_at(&real),
        ) {
            (_, Some(module)) => library_file(&mut self.db, module)?,
            (Some(file), _) if file.kind == Kind::Classic => {
                let (mut batch, path) = (Batch::new(&self.files), path.to_owned());
                let (uri, client, settings) = (file.uri.clone(), self.client, self.settings);
                let load = move || {
                    let view = batch.view(&Projects::default(), &path, &real, uri, client);
                    Some(View {
                        settings,
                        ..view.ok()?
                    })
                };
                return Some((0, Box::new(load)));
            }
            (Some(file), _) if file.kind == Kind::Module => {
                self.load(&Projects::default(), &real)?
            }
            _ if self.documents.contains_key(path) => return None,
            _ => self.files.modules.file_at(&real)?,
        };
        let view = self.view_of(file, Url::from_file_path(path).ok()?);
        Some((0, Box::new(|| Some(view))))
    }

    fn store(&mut self, path: PathBuf, mut document: Document) {
        self.last_stamp += 1;
        (document.stamp, document.check) = (self.last_stamp, Check::Stale);
        (document.is_doubted, document.found) = (false, None);
        if document.is_served {
            let address = (document.uri.clone(), document.version);
            lock(&self.files.desk)
                .open
                .insert(document.real_path.clone(), address);
        }
        self.note_edit(&mut document);
        self.outdate_shown();
        self.documents.insert(path, document);
    }

    /// Applies the `loma.toml` that now governs a document, and any new text, and stores it.
    fn configure(&mut self, path: PathBuf, mut document: Document, text: Option<&str>) {
        let projects = Projects::default();
        let was_served = document.is_served;
        document.config_stamp = projects.config_stamp(&path);
        let config = path.is_absolute().then(|| projects.config_for(&path).ok());
        let config = config.flatten().unwrap_or_default();
        document.is_served = document.should_be_served(&path, &self.files.roots, &projects);
        let (file, real_path) = (document.file, document.real_path.clone());
        file.change_dialect(&mut self.db, config.dialect(&path));
        if let Some(text) = text {
            file.set_text(&mut self.db, text);
        }
        self.change_modules(|modules, db| {
            modules.insert(file, real_path.clone(), config);
            modules.refresh(db, &projects, std::slice::from_ref(&real_path));
            modules.link(db, &projects, &[file]);
        });
        document.spread.forget_interface();
        let (uri, is_served) = (document.uri.clone(), document.is_served);
        self.store(path, document);
        if is_served != was_served {
            self.switch_source(&real_path, uri, is_served);
        }
    }

    pub(crate) fn open(&mut self, item: TextDocumentItem) {
        let path = path_of(&item.uri);
        let has_extension = |wanted: &str| path.extension().is_some_and(|it| it == wanted);
        let is_declared_loma = item.language_id == "loma" || has_extension("loma");
        if !is_declared_loma && !has_extension("py") {
            return;
        }
        let real_path = if path.is_absolute() {
            resolved(&path)
        } else {
            path.clone()
        };
        // The standard library is served as it is built in.
        if self.files.library.module_at(&real_path).is_some() {
            return;
        }
        let file = match self.documents.remove(&path) {
            Some(again) => again.file,
            None => self.change_modules(|modules, db| modules.file_for(db, &real_path, &path)),
        };
        let document = Document {
            uri: item.uri,
            file,
            real_path,
            version: item.version,
            opening: self.last_stamp + 1,
            stamp: 0,
            is_declared_loma,
            is_served: false,
            config_stamp: None,
            check: Check::Stale,
            is_doubted: false,
            found: None,
            spread: Spread::default(),
            sent_tokens: Arc::default(),
        };
        self.configure(path, document, Some(&item.text));
    }

    pub(crate) fn change(&mut self, params: DidChangeTextDocumentParams) {
        let path = path_of(&params.text_document.uri);
        // It is out of the map meanwhile, so that a panic leaves no half-edited text in use.
        let Some(mut document) = self.documents.remove(&path) else {
            return;
        };
        let file = document.file;
        document.version = params.text_document.version;
        for change in params.content_changes {
            match change
                .range
                .map(|range| self.view(&document).text_range(range))
            {
                Some(range) => file.edit(&mut self.db, range, &change.text),
                None => _ = file.set_text(&mut self.db, &change.text),
            }
        }
        if self.files.modules.is_outdated(&self.db, file) {
            self.change_modules(|modules, db| modules.link(db, &Projects::default(), &[file]));
        }
        self.store(path, document);
    }

    pub(crate) fn close(&mut self, uri: &Url) {
        let Some(document) = self.documents.remove(&path_of(uri)) else {
            return;
        };
        self.shown.retain(|shown| shown.source != *uri);
        self.release(&document);
        if document.is_served {
            self.switch_source(&document.real_path, document.uri, false);
            if self.is_pulled {
                self.ask_to_pull_again();
            }
        }
    }

    /// Has the disk read again. `changed` files are read even if they look the same.
    pub(crate) fn rescan(&mut self, changed: Vec<PathBuf>) {
        let outdated = self.outdated_by_saving(&changed);
        self.order(changed, outdated);
    }

    fn order(&mut self, changed: Vec<PathBuf>, outdated: Vec<PathBuf>) {
        self.open_orders += 1;
        self.scanner.order(Order {
            roots: self.files.roots.clone(),
            changed,
            outdated,
            client: self.client,
        });
    }

    pub(crate) fn after_scan(&mut self, job: Job) {
        match self.open_orders {
            0 => job(self),
            _ => self.waiting.push(job),
        }
    }

    pub(crate) fn finish_scan(&mut self, scan: Scan) {
        let mut has_news = false;
        let checked = scan.changes.keys().cloned().collect();
        for (path, file) in scan.changes {
            has_news |= self.replace_on_disk(&path, file);
        }
        let projects = Projects::default();
        if !scan.touched.is_empty() {
            self.follow_disk(&projects, &scan.touched, &checked);
            self.catch_up(&scan.buffers, &checked);
        }
        let is_outdated = |path: &PathBuf, document: &mut Document| {
            document.config_stamp != projects.config_stamp(path)
                || document.is_served
                    != document.should_be_served(path, &self.files.roots, &projects)
        };
        for (path, document) in Vec::from_iter(self.documents.extract_if(is_outdated)) {
            self.configure(path, document, None);
            has_news = true;
        }
        if has_news {
            self.ask_to_pull_again();
        }
        // An edit may have found its first importer.
        if !self.waiting.is_empty() {
            self.spread_edits();
        } else if !checked.is_empty() {
            self.await_pause();
        }
        self.open_orders -= scan.orders;
        if self.open_orders == 0 {
            for job in std::mem::take(&mut self.waiting) {
                job(self);
            }
        }
        self.served().for_each(|it| it.file.index_users(&self.db));
    }

    /// The best matches of `query` among all files' symbols.
    pub(crate) fn symbols(&self, query: &str) -> Vec<SymbolInformation> {
        const MAX_SYMBOLS: usize = 1000;
        let open: Vec<_> = self
            .served()
            .map(|it| (&it.uri, flat_symbols(&self.view(it))))
            .collect();
        let files = (open.iter().map(|(uri, symbols)| (*uri, symbols)))
            .chain(self.closed().map(|file| (&file.uri, &file.symbols)));
        let mut found: Vec<(Match, &Url, &FlatSymbol)> = Vec::new();
        for (uri, symbols) in files {
            let matches = symbols
                .iter()
                .filter_map(|it| Some((Match::of(query, &it.name)?, uri, it)));
            found.extend(matches);
        }
        found.sort_by_key(|&(quality, uri, _)| (quality, uri));
        let best = found.into_iter().take(MAX_SYMBOLS);
        best.map(|(_, uri, symbol)| symbol.in_file(uri)).collect()
    }
}
