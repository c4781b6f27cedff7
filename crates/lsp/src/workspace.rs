//! The open documents, and what is known of the files on disk.

mod diagnostics;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use ladera_ide::{Database, File, Match};
use ladera_project::{Config, Projects, resolved};
use tokio::runtime::Handle;
use tower_lsp::lsp_types::{DidChangeTextDocumentParams, SymbolInformation, TextDocumentItem, Url};

use self::diagnostics::Check;
pub(crate) use self::diagnostics::report;
use crate::answers::navigation::{FlatSymbol, flat_symbols};
use crate::client::Client;
use crate::disk::{self, ConfigStamp, DiskFile, Order, Scan, Scanner};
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
    config: Arc<Config>,
    config_stamp: ConfigStamp,
    check: Check,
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
    /// The files of closed documents. Salsa never frees one, so the next document takes it.
    spare_files: Vec<File>,
    last_stamp: Stamp,

    pub(crate) roots: Vec<PathBuf>,
    on_disk: BTreeMap<PathBuf, DiskFile>,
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
    pub(crate) fn new(owner: Owner, workers: Handle) -> std::io::Result<Self> {
        Ok(Workspace {
            client: Client::default(),
            settings: Settings::default(),
            workers,
            scanner: Scanner::start(owner.clone())?,
            owner,
            db: Database::new(),
            documents: HashMap::new(),
            spare_files: Vec::new(),
            last_stamp: 0,
            roots: Vec::new(),
            on_disk: BTreeMap::new(),
            open_orders: 0,
            waiting: Vec::new(),
            pushed: HashMap::new(),
            is_pulled: false,
        })
    }

    fn view(&self, document: &Document) -> View {
        View {
            db: self.db.clone(),
            file: document.file,
            uri: document.uri.clone(),
            version: Some(document.version),
            opening: document.opening,
            config: document.config.clone(),
            client: self.client,
            settings: self.settings,
            sent_tokens: document.sent_tokens.clone(),
        }
    }

    fn served(&self) -> impl Iterator<Item = &Document> {
        self.documents.values().filter(|it| it.is_served)
    }

    /// Whether an open document stands in for this file on disk.
    fn is_open(&self, real_path: &Path) -> bool {
        self.scanner.open.lock().contains(real_path)
    }

    fn closed(&self) -> impl Iterator<Item = &DiskFile> {
        let files = self.on_disk.iter();
        files.filter_map(|(path, file)| (!self.is_open(path)).then_some(file))
    }

    /// The present state of an open document, or of one of the workspace's files.
    pub(crate) fn snapshot(&self, path: &Path) -> Option<(Stamp, Loader)> {
        if let Some(document) = self.documents.get(path).filter(|it| it.is_served) {
            let view = self.view(document);
            return Some((document.stamp, Box::new(|| Some(view))));
        }
        let uri = self
            .on_disk
            .get(&resolved(path))
            .filter(|file| file.is_source)?
            .uri
            .clone();
        let (path, client, settings) = (path.to_owned(), self.client, self.settings);
        let load = move || {
            let config = Projects::default().config_for(&path).ok()?;
            let text = disk::read(&path).ok()?;
            Some(View {
                settings,
                ..disk::view(&path, uri, &text, config, client)
            })
        };
        Some((0, Box::new(load)))
    }

    fn store(&mut self, path: PathBuf, mut document: Document) {
        self.last_stamp += 1;
        (document.stamp, document.check) = (self.last_stamp, Check::Stale);
        self.documents.insert(path, document);
    }

    /// Applies the `loma.toml` that now governs a document, and stores it.
    fn configure(&mut self, path: PathBuf, mut document: Document) {
        let projects = Projects::default();
        let was_served = document.is_served;
        document.config_stamp = disk::config_stamp(&path);
        if path.is_absolute() {
            document.config = projects.config_for(&path).unwrap_or_default();
        }
        document.is_served = document.should_be_served(&path, &self.roots, &projects);
        let dialect = document.config.dialect(&path);
        document.file.change_dialect(&mut self.db, dialect);
        let (uri, is_served) = (document.uri.clone(), document.is_served);
        let real_path = document.real_path.clone();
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
        let file = (self.documents.remove(&path).map(|again| again.file))
            .or_else(|| self.spare_files.pop())
            .unwrap_or_else(|| File::new(&mut self.db, "", ""));
        let document = Document {
            uri: item.uri,
            file,
            real_path: resolved(&path),
            version: item.version,
            opening: self.last_stamp + 1,
            stamp: 0,
            is_declared_loma,
            is_served: false,
            config: Arc::default(),
            config_stamp: None,
            check: Check::Stale,
            sent_tokens: Arc::default(),
        };
        self.configure(path.clone(), document);
        self.edit(path, |this, document| {
            document.file.set_text(&mut this.db, &item.text)
        });
    }

    /// The document is out of the map meanwhile, so that a panic leaves no half-edited text in use.
    fn edit(&mut self, path: PathBuf, edit: impl FnOnce(&mut Self, &mut Document)) {
        if let Some(mut document) = self.documents.remove(&path) {
            edit(self, &mut document);
            self.store(path, document);
        }
    }

    pub(crate) fn change(&mut self, params: DidChangeTextDocumentParams) {
        self.edit(path_of(&params.text_document.uri), |this, document| {
            document.version = params.text_document.version;
            for change in params.content_changes {
                match change
                    .range
                    .map(|range| this.view(document).text_range(range))
                {
                    Some(range) => document.file.edit(&mut this.db, range, &change.text),
                    None => document.file.set_text(&mut this.db, &change.text),
                }
            }
        });
    }

    pub(crate) fn close(&mut self, uri: &Url) {
        let path = path_of(uri);
        if let Some(document) = self.documents.remove(&path) {
            document.file.set_text(&mut self.db, "");
            self.spare_files.push(document.file);
            if document.is_served {
                self.switch_source(&document.real_path, document.uri, false);
                if self.is_pulled {
                    self.ask_to_pull_again();
                }
            }
        }
    }

    /// Has the disk read again. `changed` files are read even if they look the same.
    pub(crate) fn rescan(&mut self, changed: Vec<PathBuf>) {
        self.open_orders += 1;
        self.scanner.order(Order {
            roots: self.roots.clone(),
            changed,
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
        for (path, file) in scan.changes {
            has_news |= self.replace_on_disk(path, file);
        }
        let projects = Projects::default();
        let is_outdated = |path: &PathBuf, document: &mut Document| {
            document.config_stamp != disk::config_stamp(path)
                || document.is_served != document.should_be_served(path, &self.roots, &projects)
        };
        for (path, document) in Vec::from_iter(self.documents.extract_if(is_outdated)) {
            self.configure(path, document);
            has_news = true;
        }
        if has_news {
            self.ask_to_pull_again();
        }
        self.open_orders -= scan.orders;
        if self.open_orders == 0 {
            for job in std::mem::take(&mut self.waiting) {
                job(self);
            }
        }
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
