//! Which files a folder means, and which settings govern each.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ignore::gitignore::Gitignore;
use ladera_hir::Dialect;

use crate::{CONFIG_NAME, Config, ConfigError};

const GITIGNORE: &str = ".gitignore";

/// Whether a change to this file can change which files are selected, or their settings.
pub fn is_settings_file(path: &Path) -> bool {
    path.ends_with(CONFIG_NAME) || path.ends_with(GITIGNORE)
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Config(ConfigError),
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
}

/// What a walk found. Each path starts with the folder as it was given.
#[derive(Debug, Default)]
pub struct Listing {
    /// In the order of their names. Those under a broken `loma.toml` are selected as if it were empty.
    pub files: Vec<PathBuf>,
    /// The folders that were entered, which are the ones to watch.
    pub folders: Vec<PathBuf>,
    pub errors: Vec<Error>,
}

/// The settings files on disk, each read once.
#[derive(Default)]
pub struct Projects {
    folders: Mutex<HashMap<PathBuf, Arc<Folder>>>,
    /// The same, by the paths that they were asked for by.
    spellings: Mutex<HashMap<PathBuf, Arc<Folder>>>,
}

/// What holds for the entries of one folder.
struct Folder {
    /// Absolute, and without links.
    path: PathBuf,
    config: Result<Arc<Config>, ConfigError>,
    /// The outermost first.
    gitignores: Vec<Arc<Gitignore>>,
}

impl Projects {
    /// The nearest `loma.toml` above a file, which need not exist.
    pub fn config_for(&self, file: &Path) -> Result<Arc<Config>, ConfigError> {
        self.folder_of(file).config.clone()
    }

    /// Tells apart the settings that [`Projects::config_for`] may give. `None` if they are broken.
    pub fn config_stamp(&self, file: &Path) -> Option<u64> {
        Some(self.config_for(file).ok()?.stamp)
    }

    /// Whether a file's name, or `include`, says that it is loma, even if it is ignored or excluded.
    pub fn is_loma(&self, file: &Path) -> bool {
        self.folder_of(file).holds_loma(file)
    }

    /// Whether [`Projects::files_in`] lists `file` for `folder`, or will once the file exists.
    pub fn selects(&self, folder: &Path, file: &Path) -> bool {
        let (root, holder) = (resolved(folder), self.folder_of(file));
        let mut between = holder.path.ancestors().take_while(|path| *path != root);
        holder.path.starts_with(&root)
            && holder.holds_loma(file)
            && holder.admits(file, false)
            && between.all(|path| {
                self.folder(path.parent().unwrap_or(path))
                    .admits(path, true)
            })
    }

    /// Whether one of the `roots` selects `file`. If it is in none, its own project's folder decides.
    pub fn any_selects(&self, roots: &[PathBuf], file: &Path) -> bool {
        let holder = &self.folder_of(file).path;
        let holds = |root: &&PathBuf| holder.starts_with(resolved(root));
        let mut around = roots.iter().filter(holds).peekable();
        if around.peek().is_some() {
            return around.any(|root| self.selects(root, file));
        }
        let is_top = |folder: &&Path| {
            let is_marked = [CONFIG_NAME, ".git"]
                .iter()
                .any(|it| folder.join(it).exists());
            is_marked || folder.parent().is_none()
        };
        let top = holder.ancestors().find(is_top);
        top.is_some_and(|top| self.selects(top, file))
    }

    /// The `*.loma` files, and the `*.py` files that are under a `loma_code` folder or in `include`,
    /// less what `.gitignore` and `exclude` name. Links to folders are not followed.
    pub fn files_in(&self, folder: &Path) -> Listing {
        let mut listing = Listing::default();
        self.walk(folder, &self.folder(&resolved(folder)), &mut listing);
        listing
    }

    fn walk(&self, given: &Path, folder: &Folder, listing: &mut Listing) {
        if let Err(error) = &folder.config
            && (listing.folders.is_empty() || error.path.parent() == Some(&folder.path))
        {
            listing.errors.push(Error::Config(error.clone()));
        }
        let mut entries = match entries(given) {
            Ok(entries) => entries,
            Err(cause) => {
                let path = given.into();
                return listing.errors.push(Error::Unreadable { path, cause });
            }
        };
        listing.folders.push(given.into());
        // The same order as by path, which is far slower to compare.
        entries.sort_by(|(a, _), (b, _)| a.as_os_str().cmp(b.as_os_str()));
        for (path, is_folder) in entries {
            if is_folder && folder.admits(&path, true) {
                self.walk(&path, &self.folder(&folder.entry(&path)), listing);
            } else if folder.holds_loma(&path) && folder.admits(&path, false) && path.is_file() {
                listing.files.push(path);
            }
        }
    }

    fn folder_of(&self, file: &Path) -> Arc<Folder> {
        let given = file.parent().unwrap_or(file);
        // Resolving costs a system call for each part of the path.
        let spellings = || {
            self.spellings
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        if let Some(known) = spellings().get(given) {
            return known.clone();
        }
        let folder = self.folder(&resolved(given));
        spellings().insert(given.into(), folder.clone());
        folder
    }

    fn folder(&self, path: &Path) -> Arc<Folder> {
        let folders = || self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = folders().get(path) {
            return known.clone();
        }
        let parent = path.parent().map(|parent| self.folder(parent));
        let folder = Arc::new(Folder::read(path, parent.as_deref()));
        folders().entry(path.into()).or_insert(folder).clone()
    }
}

impl Folder {
    fn read(path: &Path, parent: Option<&Folder>) -> Folder {
        let (config, gitignore) = (path.join(CONFIG_NAME), path.join(GITIGNORE));
        let config = match parent {
            _ if config.is_file() => Config::load(&config).map(Arc::new),
            Some(parent) => parent.config.clone(),
            None => Ok(Arc::default()),
        };
        // A .gitignore above a repository's root has no say in it.
        let outer = parent.filter(|_| !path.join(".git").exists());
        let mut gitignores = outer.map_or_else(Vec::new, |outer| outer.gitignores.clone());
        if gitignore.is_file() {
            // Like git, go on without a line that is no pattern.
            gitignores.push(Arc::new(Gitignore::new(gitignore).0));
        }
        Folder {
            path: path.into(),
            config,
            gitignores,
        }
    }

    /// The absolute path of an entry, however the folder was spelled.
    fn entry(&self, given: &Path) -> PathBuf {
        self.path.join(given.file_name().unwrap_or_default())
    }

    fn holds_loma(&self, file: &Path) -> bool {
        let in_loma_code = |path: &Path| path.iter().any(|part| part == "loma_code");
        let is_included = |config: &Arc<Config>| config.includes(&self.entry(file));
        Dialect::of(file) == Dialect::Full
            || (file.extension().is_some_and(|extension| extension == "py")
                && (in_loma_code(file)
                    || in_loma_code(&self.path)
                    || self.config.as_ref().is_ok_and(is_included)))
    }

    fn admits(&self, given: &Path, is_folder: bool) -> bool {
        let path = self.entry(given);
        let nearest_first = self.gitignores.iter().rev();
        let is_ignored = nearest_first
            .map(|gitignore| gitignore.matched(&path, is_folder))
            .find(|verdict| !verdict.is_none())
            .is_some_and(|verdict| verdict.is_ignore());
        let is_excluded = |config: &Arc<Config>| config.excludes(&path, is_folder);
        !(path.ends_with(".git") || is_ignored || self.config.as_ref().is_ok_and(is_excluded))
    }
}

/// Each entry, and whether it is a folder rather than a link to one.
fn entries(folder: &Path) -> io::Result<Vec<(PathBuf, bool)>> {
    let describe = |entry: std::fs::DirEntry| Ok((entry.path(), entry.file_type()?.is_dir()));
    let entries = folder.read_dir()?;
    entries.map(|entry| entry.and_then(describe)).collect()
}

/// An absolute path without links, as far as it exists.
pub fn resolved(folder: &Path) -> PathBuf {
    let folder = Path::new(".").join(folder);
    let found = folder.ancestors().find_map(|existing| {
        let missing = folder.strip_prefix(existing).ok()?;
        Some(existing.canonicalize().ok()?.join(missing).iter().collect())
    });
    found.unwrap_or(folder)
}
