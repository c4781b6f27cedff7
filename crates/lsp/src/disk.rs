//! The thread that follows the workspace's files on disk.
//!
//! It checks each in a database of its own and keeps only the diagnostics and symbols. It looks again
//! when the client reports a change, and on a timer, because no client reports every change.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant, SystemTime};

use ladera_ide::{Database, File, LineColumn, SyntaxError};
use ladera_project::{
    CONFIG_NAME, Config, Error, Projects, read_text, resolved, split_byte_order_mark,
};
use tower_lsp::lsp_types::{Diagnostic, DiagnosticSeverity, Position, Range, Url};

use crate::answers::navigation::{FlatSymbol, flat_symbols};
use crate::answers::reading::{self, SOURCE};
use crate::client::{Client, Progress};
use crate::owner::{Owner, guarded};
use crate::view::View;

/// How long the first look waits, so that the documents on screen are served first.
const HEAD_START: Duration = Duration::from_millis(50);
/// The time between looks, without and with a client that watches files.
const PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(3)];
/// In a large tree, the pause is this many times as long as a look.
const PAUSE_PER_LOOK: u32 = 50;
/// The coarsest clock of a file system. A file this fresh can change again and keep its time.
const CLOCK_TICK: Duration = Duration::from_secs(2);
/// Checking this many files, or bytes, takes long enough to show its progress.
const LONG_WORK: (usize, u64) = (50, 1 << 20);

pub(crate) struct DiskFile {
    pub(crate) uri: Url,
    /// False for a `loma.toml`.
    pub(crate) is_source: bool,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) symbols: Vec<FlatSymbol>,
}

pub(crate) struct Order {
    pub(crate) roots: Vec<PathBuf>,
    pub(crate) changed: Vec<PathBuf>,
    pub(crate) client: Client,
}

#[derive(Default)]
pub(crate) struct Scan {
    /// How many orders this carries out.
    pub(crate) orders: usize,
    /// By path without links. `None` for a file that is gone, or no longer selected.
    pub(crate) changes: Vec<(PathBuf, Option<DiskFile>)>,
}

/// The files that open documents stand in for, by path without links. They need no checking.
#[derive(Clone, Default)]
pub(crate) struct OpenFiles(Arc<Mutex<HashSet<PathBuf>>>);

impl OpenFiles {
    pub(crate) fn lock(&self) -> MutexGuard<'_, HashSet<PathBuf>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Scanner {
    orders: mpsc::Sender<Order>,
    pub(crate) open: OpenFiles,
}

impl Scanner {
    pub(crate) fn start(owner: Owner) -> io::Result<Scanner> {
        let (sender, orders) = mpsc::channel();
        let thread = std::thread::Builder::new().stack_size(ladera_ide::STACK_SIZE);
        let follower = Follower::default();
        let open = follower.open.clone();
        thread.spawn(move || follower.run(&orders, &owner))?;
        Ok(Scanner {
            orders: sender,
            open,
        })
    }

    pub(crate) fn order(&self, order: Order) {
        self.orders
            .send(order)
            .expect("the scanner outlives its handle");
    }
}

/// The nearest `loma.toml` and a hash of it.
pub(crate) type ConfigStamp = Option<(PathBuf, u64)>;

pub(crate) fn config_stamp(file: &Path) -> ConfigStamp {
    let folder = file.parent().filter(|_| file.is_absolute())?;
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
    let mut candidates = folder.ancestors().map(|folder| folder.join(CONFIG_NAME));
    let config = candidates.find(|config| config.is_file())?;
    let hash = hash(&read(&config));
    Some((config, hash))
}

fn hash(text: &Result<String, String>) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(text)
}

/// A file's text, or the message that says why there is none.
pub(crate) fn read(path: &Path) -> Result<String, String> {
    match std::fs::File::open(path).and_then(read_text) {
        Ok(Some(text)) => Ok(text),
        Ok(None) => Err(SyntaxError::file_too_large().message),
        Err(error) => Err(format!("cannot read this file: {error}")),
    }
}

pub(crate) fn view(path: &Path, uri: Url, text: &str, config: Arc<Config>, client: Client) -> View {
    let (mut db, (_, text)) = (Database::new(), split_byte_order_mark(text));
    View {
        file: File::with_dialect(&mut db, &path.to_string_lossy(), text, config.dialect(path)),
        db,
        uri,
        version: None,
        opening: 0,
        config,
        client,
        settings: Default::default(),
        sent_tokens: Arc::default(),
    }
}

fn failure(uri: Url, range: Range, message: String, is_source: bool) -> DiskFile {
    let (severity, source) = (Some(DiagnosticSeverity::ERROR), Some(SOURCE.into()));
    DiskFile {
        uri,
        is_source,
        diagnostics: vec![Diagnostic::new(
            range, severity, None, source, message, None, None,
        )],
        symbols: Vec::new(),
    }
}

/// What a file was like when it was last checked.
#[derive(Default, PartialEq)]
struct Known {
    /// Its length and time; `None` if they do not prove that it is unchanged.
    metadata: Option<(u64, SystemTime)>,
    hash: u64,
    config: ConfigStamp,
}

#[derive(Default)]
struct Follower {
    roots: Vec<PathBuf>,
    client: Client,
    open: OpenFiles,
    known: HashMap<PathBuf, Known>,
    look_time: Duration,
}

impl Follower {
    fn run(mut self, orders: &mpsc::Receiver<Order>, owner: &Owner) {
        let mut next = orders.recv().ok();
        std::thread::sleep(HEAD_START);
        loop {
            let mut scan = Scan::default();
            for order in next.into_iter().chain(orders.try_iter()) {
                (self.roots, self.client) = (order.roots, order.client);
                for path in order.changed {
                    self.known
                        .entry(resolved(&path))
                        .and_modify(|it| it.metadata = None);
                }
                scan.orders += 1;
            }
            _ = guarded(|| self.scan(&mut scan));
            owner.run(|workspace| workspace.finish_scan(scan));
            let pause = PAUSES[usize::from(self.client.watches_files)];
            next = match orders.recv_timeout(pause.max(PAUSE_PER_LOOK * self.look_time)) {
                Err(mpsc::RecvTimeoutError::Disconnected) => return,
                order => order.ok(),
            };
        }
    }

    fn scan(&mut self, scan: &mut Scan) {
        let (start, projects) = (Instant::now(), Projects::default());
        let (mut present, mut due, mut bytes) = (HashSet::new(), Vec::new(), 0);
        let mut config_stamps = HashMap::new();
        for root in &self.roots {
            let (listing, real_root) = (projects.files_in(root), resolved(root));
            for error in listing.errors {
                if let Error::Config(error) = error
                    && let Ok(uri) = Url::from_file_path(&error.path)
                {
                    let position = |at: LineColumn| Position::new(at.line - 1, at.column - 1);
                    let range = Range::new(position(error.start), position(error.end));
                    self.known.insert(error.path.clone(), Known::default());
                    present.insert(error.path.clone());
                    scan.changes
                        .push((error.path, Some(failure(uri, range, error.message, false))));
                }
            }
            for path in listing.files {
                let real = match path.strip_prefix(root) {
                    Ok(below) if !path.is_symlink() => real_root.join(below),
                    _ => resolved(&path),
                };
                // Like `check`, say nothing of the files under a broken `loma.toml`.
                let config = projects.config_for(&path).ok();
                let config = config.filter(|_| !self.open.lock().contains(&real));
                let Some(config) = config.filter(|_| present.insert(real.clone())) else {
                    continue;
                };
                let stamp = config_stamps.entry(path.with_file_name(CONFIG_NAME));
                let stamp: &ConfigStamp = stamp.or_insert_with(|| config_stamp(&path));
                let metadata = path
                    .metadata()
                    .and_then(|it| Ok((it.len(), it.modified()?)))
                    .ok();
                let is_same = |known: &Known| (known.metadata, &known.config) == (metadata, stamp);
                if metadata.is_none() || !self.known.get(&real).is_some_and(is_same) {
                    bytes += metadata.map_or(0, |(length, _)| length);
                    due.push((path, real, config, metadata, stamp.clone()));
                }
            }
        }
        let gone = self.known.extract_if(|path, _| !present.contains(path));
        scan.changes.extend(gone.map(|(path, _)| (path, None)));
        self.look_time = start.elapsed();

        let (total, mut progress) = (due.len(), None);
        let is_long = self.client.shows_progress && (total >= LONG_WORK.0 || bytes >= LONG_WORK.1);
        for (done, (path, real, config, metadata, config_stamp)) in due.into_iter().enumerate() {
            let is_fresh = |time: SystemTime| time.elapsed().is_ok_and(|age| age < CLOCK_TICK);
            let metadata = metadata.filter(|&(_, time)| !is_fresh(time));
            let text = read(&path);
            let new = Known {
                metadata,
                hash: hash(&text),
                config: config_stamp,
            };
            let is_same = |old: &Known| (old.hash, &old.config) == (new.hash, &new.config);
            if !self.known.get(&real).is_some_and(is_same) {
                let begin = || {
                    is_long
                        .then(|| Progress::begin("Checking loma files"))
                        .flatten()
                };
                if let Some(progress) = progress.get_or_insert_with(begin) {
                    progress.report(done, total);
                }
                scan.changes
                    .push((real.clone(), self.check(&path, text, config)));
            }
            self.known.insert(real, new);
        }
    }

    fn check(
        &self,
        path: &Path,
        text: Result<String, String>,
        config: Arc<Config>,
    ) -> Option<DiskFile> {
        let uri = Url::from_file_path(path).ok()?;
        let checked = text.and_then(|text| {
            let check = || {
                let view = view(path, uri.clone(), &text, config, self.client);
                (reading::diagnostics(&view), flat_symbols(&view))
            };
            guarded(check)
                .map_err(|_| "Ladera hit an internal error, which its log describes".into())
        });
        Some(match checked {
            Ok((diagnostics, symbols)) => DiskFile {
                uri,
                is_source: true,
                diagnostics,
                symbols,
            },
            Err(message) => failure(uri, Range::default(), message, true),
        })
    }
}
