//! `check --watch`

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use ladera_project::{Projects, is_settings_file};
use notify::{ErrorKind, Event, RecursiveMode, Watcher};

use crate::failure::{Failure, print, print_to_stderr};

/// Saving a file, or switching branches, is a burst of events that one check should cover.
const BURST: Duration = Duration::from_millis(50);

/// What a check reads, in absolute paths.
#[derive(Default)]
struct Scope {
    projects: Projects,
    /// The paths as given, each loma file, where links among them lead, and where imports were looked for.
    named: BTreeSet<PathBuf>,
    /// The folders in which a new file or folder would count.
    walked: BTreeSet<PathBuf>,
    /// Those, and all folders above what is named, where a `loma.toml` may appear.
    folders: BTreeSet<PathBuf>,
}

impl Scope {
    fn of(paths: &[PathBuf], sought: &[PathBuf]) -> Scope {
        let mut scope = Scope::default();
        scope.named.extend(sought.iter().cloned());
        for path in paths {
            let listing = scope.projects.files_in(path);
            let walked = listing
                .folders
                .iter()
                .flat_map(|folder| folder.canonicalize());
            scope.walked.extend(walked);
            for named in listing.files.iter().chain([path]) {
                scope.named.extend(named.canonicalize());
                scope.named.extend(unfollowed(named));
            }
        }
        let above = scope
            .named
            .iter()
            .flat_map(|named| named.ancestors().skip(1));
        scope.folders = above.map(Path::to_path_buf).collect();
        scope.folders.retain(|folder| folder.is_dir());
        scope.folders.extend(scope.walked.iter().cloned());
        scope
    }

    fn is_affected(&self, event: &Event) -> bool {
        let matters = |path: &PathBuf| {
            let holds_named = self.named.range::<PathBuf, _>(path..).next();
            is_settings_file(path)
                || holds_named.is_some_and(|named| named.starts_with(path))
                || (path
                    .parent()
                    .is_some_and(|parent| self.walked.contains(parent))
                    && (path.is_dir() || self.walked.contains(path) || self.projects.is_loma(path)))
        };
        event.need_rescan() || (!event.kind.is_access() && event.paths.iter().any(matters))
    }
}

/// The absolute path of an entry that may be a link, or missing.
fn unfollowed(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let mut above = path.ancestors().skip(1);
    above.find_map(|folder| {
        Some(
            folder
                .canonicalize()
                .ok()?
                .join(path.strip_prefix(folder).ok()?),
        )
    })
}

fn cannot_watch(error: notify::Error) -> Failure {
    Failure::usage(format!("cannot watch for changes: {error}"))
}

/// Runs `check` now and after each change. Returns only if watching fails.
pub(super) fn run(
    paths: &[PathBuf],
    check: impl Fn(&mut Vec<PathBuf>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let mut sought = Vec::new();
    loop {
        // A new watcher each time forgets removed folders, and the events that this check will cover.
        let (sender, events) = mpsc::channel();
        let mut watcher = notify::recommended_watcher(sender).map_err(cannot_watch)?;
        let (start, before) = (SystemTime::now(), watch(paths, &sought, &mut watcher)?);
        if std::io::stdout().is_terminal() {
            print("\x1b[2J\x1b[H")?;
        }
        _ = check(&mut sought).map_err(Failure::printed);
        let scope = watch(paths, &sought, &mut watcher)?;
        // Only the check tells which modules there are, so one may have changed before it was watched.
        let is_missed = |path: &PathBuf| {
            let changed = path.metadata().and_then(|it| it.modified());
            !before.named.contains(path) && changed.is_ok_and(|time| time >= start)
        };
        if sought.iter().any(is_missed) {
            continue;
        }
        print_to_stderr("Watching for changes. Press Ctrl+C to stop.\n");
        for event in &events {
            let event = event.map_err(cannot_watch)?;
            if scope.is_affected(&event) || before.is_affected(&event) {
                break;
            }
        }
        std::thread::sleep(BURST);
    }
}

/// Lists and watches in turn until no folder is new, so that nothing can appear unseen in between.
fn watch(
    paths: &[PathBuf],
    sought: &[PathBuf],
    watcher: &mut impl Watcher,
) -> Result<Scope, Failure> {
    let mut watched = BTreeSet::new();
    loop {
        let scope = Scope::of(paths, sought);
        if scope.folders.is_subset(&watched) {
            return Ok(scope);
        }
        for folder in scope.folders.difference(&watched) {
            match watcher.watch(folder, RecursiveMode::NonRecursive) {
                Err(error) if matches!(error.kind, ErrorKind::MaxFilesWatch) => {
                    return Err(cannot_watch(error));
                }
                // The check itself reports a folder that it needs and cannot read.
                _ => {}
            }
        }
        watched.extend(scope.folders);
    }
}
