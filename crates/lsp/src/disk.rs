//! The thread that follows the workspace's files on disk.
//!
//! It checks them in a database of its own, and keeps only what the index holds. It looks again when
//! the client reports a change, and on a timer, because no client reports every change.

mod batch;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant, SystemTime};

use ladera_ide::LineColumn;
use ladera_project::{Buffers, ConfigError, Error, Projects, read_source, resolved};
use rustc_hash::{FxHashMap, FxHashSet};
use tower_lsp::lsp_types::{Position, Range, Url};

pub(crate) use self::batch::Batch;
use self::batch::failure;
use crate::client::{Client, Progress};
use crate::files::{Files, lock};
use crate::index::{DiskFile, Kind};
use crate::owner::{Owner, guarded};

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

pub(crate) struct Order {
    pub(crate) roots: Arc<Vec<PathBuf>>,
    /// To be read even if they look the same.
    pub(crate) changed: Vec<PathBuf>,
    /// To be checked even if they are the same, by path without links.
    pub(crate) outdated: Vec<PathBuf>,
    pub(crate) client: Client,
}

/// Its paths are without links.
#[derive(Default)]
pub(crate) struct Scan {
    /// How many orders this carries out.
    pub(crate) orders: usize,
    /// The closed files that are new or gone, or differ in text, settings or selection.
    pub(crate) touched: Vec<PathBuf>,
    /// `None` for a file that is gone, or no longer selected.
    pub(crate) changes: FxHashMap<PathBuf, Option<DiskFile>>,
    /// No newer than the texts of open documents that the checks saw.
    pub(crate) buffers: Arc<Buffers>,
}

pub(crate) struct Scanner {
    orders: mpsc::Sender<Order>,
}

impl Scanner {
    pub(crate) fn start(owner: Owner, files: Files) -> io::Result<Scanner> {
        let (sender, orders) = mpsc::channel();
        let thread = std::thread::Builder::new().stack_size(ladera_ide::STACK_SIZE);
        let follower = Follower {
            files,
            ..Follower::default()
        };
        thread.spawn(move || follower.run(&orders, &owner))?;
        Ok(Scanner { orders: sender })
    }

    pub(crate) fn order(&self, order: Order) {
        self.orders
            .send(order)
            .expect("the scanner outlives its handle");
    }
}

fn hash(text: &Result<String, String>) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(text)
}

/// What a file was like at the last look.
#[derive(Default)]
struct Known {
    /// Its length and time; `None` if they do not prove that it is unchanged.
    metadata: Option<(u64, SystemTime)>,
    hash: u64,
    config_stamp: Option<u64>,
    is_selected: bool,
}

/// The state of one look at the disk.
#[derive(Default)]
struct Look {
    projects: Projects,
    present: FxHashSet<PathBuf>,
    /// The files to check, each as it is listed and without links.
    due: Vec<(PathBuf, PathBuf)>,
    /// The length of those that have changed.
    bytes: u64,
}

#[derive(Default)]
struct Follower {
    /// Without modules or an index.
    files: Files,
    client: Client,
    known: FxHashMap<PathBuf, Known>,
    /// Where the imports of closed files have been looked for.
    sought: FxHashSet<PathBuf>,
    look_time: Duration,
}

impl Follower {
    fn run(mut self, orders: &mpsc::Receiver<Order>, owner: &Owner) {
        let mut next = orders.recv().ok();
        std::thread::sleep(HEAD_START);
        loop {
            let (mut scan, mut outdated) = (Scan::default(), FxHashSet::default());
            for order in next.into_iter().chain(orders.try_iter()) {
                (self.files.roots, self.client) = (order.roots, order.client);
                for path in order.changed {
                    self.known
                        .entry(resolved(&path))
                        .and_modify(|it| it.metadata = None);
                }
                outdated.extend(order.outdated);
                scan.orders += 1;
            }
            _ = guarded(|| {
                let look = self.look(&mut scan, &outdated);
                let has_work = !look.due.is_empty();
                self.check(&mut scan, look);
                if has_work {
                    // It would keep the batch's memory for as long as the server is idle.
                    mimalloc::collect(true);
                }
            });
            owner.run(|workspace| workspace.finish_scan(scan));
            let pause = PAUSES[usize::from(self.client.watches_files)];
            next = match orders.recv_timeout(pause.max(PAUSE_PER_LOOK * self.look_time)) {
                Err(mpsc::RecvTimeoutError::Disconnected) => return,
                order => order.ok(),
            };
        }
    }

    fn look(&mut self, scan: &mut Scan, outdated: &FxHashSet<PathBuf>) -> Look {
        let (start, mut look) = (Instant::now(), Look::default());
        for root in self.files.roots.clone().iter() {
            let (listing, real_root) = (look.projects.files_in(root), resolved(root));
            for error in listing.errors {
                if let Error::Config(error) = error {
                    self.known.insert(error.path.clone(), Known::default());
                    look.present.insert(error.path.clone());
                    scan.changes
                        .insert(error.path.clone(), config_failure(error));
                }
            }
            for path in listing.files {
                let real = match path.strip_prefix(root) {
                    Ok(below) if !path.is_symlink() => real_root.join(below),
                    _ => resolved(&path),
                };
                // Like `check`, say nothing of the files under a broken `loma.toml`.
                if look.projects.config_for(&path).is_ok()
                    && (self.has_changed(&mut look, scan, &path, &real, true)
                        || outdated.contains(&real))
                    && !self.files.is_open(&real)
                {
                    look.due.push((path, real));
                }
            }
        }
        let mut imported = lock(&self.files.desk).sought.clone();
        imported.extend(
            self.sought
                .iter()
                .filter(|it| !look.present.contains(*it))
                .cloned(),
        );
        for path in imported {
            if self.has_changed(&mut look, scan, &path, &path, false) {
                scan.changes.insert(path, None);
            }
        }
        for (path, _) in self
            .known
            .extract_if(|path, _| !look.present.contains(path))
        {
            scan.touched
                .extend((!self.files.is_open(&path)).then(|| path.clone()));
            scan.changes.insert(path, None);
        }
        // Reading new files is no measure of the next look.
        if scan.touched.is_empty() {
            self.look_time = start.elapsed();
        }
        look
    }

    /// False too for a file that is open, or that this look has come by already.
    fn has_changed(
        &mut self,
        look: &mut Look,
        scan: &mut Scan,
        path: &Path,
        real: &Path,
        is_selected: bool,
    ) -> bool {
        if self.files.is_open(real) || !look.present.insert(real.into()) {
            return false;
        }
        let config_stamp = look.projects.config_stamp(path);
        let metadata = path
            .metadata()
            .and_then(|it| Ok((it.len(), it.modified()?)))
            .ok();
        let old = (self.known.get(real))
            .filter(|old| (old.config_stamp, old.is_selected) == (config_stamp, is_selected));
        if metadata.is_some() && old.is_some_and(|old| old.metadata == metadata) {
            return false;
        }
        let is_fresh = |time: SystemTime| time.elapsed().is_ok_and(|age| age < CLOCK_TICK);
        let new = Known {
            metadata: metadata.filter(|&(_, time)| !is_fresh(time)),
            hash: hash(&read_module(path)),
            config_stamp,
            is_selected,
        };
        let has_changed = old.is_none_or(|old| old.hash != new.hash);
        self.known.insert(real.into(), new);
        if has_changed {
            look.bytes += metadata.map_or(0, |(length, _)| length);
            scan.touched.push(real.into());
        }
        has_changed
    }

    fn check(&mut self, scan: &mut Scan, mut look: Look) {
        scan.buffers = lock(&self.files.desk).buffers.clone();
        let due = std::mem::take(&mut look.due);
        let is_long = due.len().min(scan.touched.len()) >= LONG_WORK.0 || look.bytes >= LONG_WORK.1;
        let is_shown = is_long && self.client.shows_progress;
        let mut progress = is_shown
            .then(|| Progress::begin("Checking loma files", false))
            .flatten();
        let (mut batch, mut done) = (Batch::new(&self.files), 0);
        batch.check_all(&look.projects, &due, self.client, |real, checked| {
            done += 1;
            if let Some(progress) = &mut progress {
                progress.report(done, due.len());
            }
            scan.changes.insert(real.into(), checked);
        });
        let modules = &batch.files.modules;
        for path in modules.all_sought() {
            self.sought.insert(path.clone());
            let is_selected = self.known.get(path).is_some_and(|it| it.is_selected);
            if is_selected || self.files.is_open(path) {
                continue;
            }
            // As the check saw it, so that the next look finds any change since.
            self.known.entry(path.clone()).or_insert_with(|| Known {
                hash: hash(&batch.text_at(path).map_or_else(|| read_module(path), Ok)),
                config_stamp: look.projects.config_stamp(path),
                ..Known::default()
            });
            if let (Some(file), Some(uri)) = (modules.file_at(path), self.files.uri_on_disk(path)) {
                let sought = modules.sought(file).to_vec();
                let entry = DiskFile {
                    sought,
                    ..DiskFile::empty(uri, Kind::Other)
                };
                scan.changes.insert(path.clone(), Some(entry));
            }
        }
    }
}

/// Like the loader, this opens nothing but a plain file.
fn read_module(path: &Path) -> Result<String, String> {
    match path.is_file() {
        true => read_source(path),
        false => Err(String::new()),
    }
}

fn config_failure(error: ConfigError) -> Option<DiskFile> {
    let position = |at: LineColumn| Position::new(at.line - 1, at.column - 1);
    let range = Range::new(position(error.start), position(error.end));
    let uri = Url::from_file_path(&error.path).ok()?;
    Some(failure(uri, Kind::Other, range, error.message))
}
