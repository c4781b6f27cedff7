//! Built libraries, each in a file named by the hash of all that went into it.
//!
//! A file arrives by one rename and never changes, so no lock is needed. Its modification time is
//! that of its last use.

use std::env::consts::DLL_EXTENSION;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

const SIZE_LIMIT: u64 = 128 << 20;

/// A workspace of this age belongs to a build that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(6 * 60 * 60);

pub(crate) struct Cache {
    folder: PathBuf,
}

impl Cache {
    /// `root` may hold the user's own files, so the cache keeps to one folder inside it.
    pub(crate) fn open(root: &Path) -> io::Result<Cache> {
        let folder = std::path::absolute(root)?.join("ladera-libraries");
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&folder)?;
        #[cfg(unix)]
        ensure_private(&folder)?;
        Ok(Cache { folder })
    }

    fn path(&self, key: blake3::Hash) -> PathBuf {
        self.folder.join(format!("{key}.{DLL_EXTENSION}"))
    }

    pub(crate) fn find(&self, key: blake3::Hash) -> Option<PathBuf> {
        let path = self.path(key);
        // A cache on a read-only disk still serves.
        let _ = File::open(&path).ok()?.set_modified(SystemTime::now());
        Some(path)
    }

    /// A folder to build in, from which a file can be renamed into the cache.
    pub(crate) fn workspace(&self) -> io::Result<TempDir> {
        TempDir::with_prefix_in("build-", &self.folder)
    }

    pub(crate) fn insert(&self, key: blake3::Hash, built: &Path) -> io::Result<PathBuf> {
        File::open(built)?.sync_all()?;
        self.trim(SIZE_LIMIT.saturating_sub(fs::metadata(built)?.len()))?;
        let path = self.path(key);
        fs::rename(built, &path)?;
        Ok(path)
    }

    /// Another process may be trimming too, so a file that has gone is no error.
    fn trim(&self, limit: u64) -> io::Result<()> {
        let mut libraries = Vec::new();
        for entry in fs::read_dir(&self.folder)?.flatten() {
            let Ok(metadata) = entry.metadata() else {
                continue;
            };
            let used = metadata.modified()?;
            if !metadata.is_dir() {
                libraries.push((used, metadata.len(), entry.path()));
            } else if used.elapsed().is_ok_and(|age| age > ABANDONED_AFTER) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        libraries.sort_unstable();
        let mut total = 0;
        for (_, size, path) in libraries.into_iter().rev() {
            total += size;
            if total > limit {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// Whoever can write here can run code as this user.
#[cfg(unix)]
fn ensure_private(folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    let user = rustix::process::geteuid().as_raw();
    let metadata = fs::metadata(folder)?;
    if metadata.uid() != user || fs::symlink_metadata(folder)?.uid() != user {
        return Err(io::Error::other("it belongs to another user"));
    }
    if metadata.mode() & 0o077 != 0 {
        fs::set_permissions(folder, PermissionsExt::from_mode(0o700))?;
    }
    if metadata.mode() & 0o022 != 0 {
        // Anyone could have planted what is here.
        Cache {
            folder: folder.to_owned(),
        }
        .trim(0)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn age(path: &Path, hours: u64) {
        let time = SystemTime::now() - Duration::from_secs(hours * 60 * 60);
        File::open(path).unwrap().set_modified(time).unwrap();
    }

    fn add(cache: &Cache, name: &str, size: u64) -> blake3::Hash {
        let (key, workspace) = (blake3::hash(name.as_bytes()), cache.workspace().unwrap());
        let built = workspace.path().join(name);
        File::create(&built).unwrap().set_len(size).unwrap();
        cache.insert(key, &built).unwrap();
        key
    }

    #[test]
    fn the_least_recently_used_go_first() {
        let root = TempDir::new().unwrap();
        let cache = Cache::open(root.path()).unwrap();
        let [first, second] = ["first", "second"].map(|name| add(&cache, name, SIZE_LIMIT / 2));
        age(&cache.path(first), 2);
        age(&cache.path(second), 1);
        cache.find(first).unwrap();
        let third = add(&cache, "third", 1);
        assert_eq!(
            [first, second, third].map(|key| cache.find(key).is_some()),
            [true, false, true]
        );
    }

    #[test]
    fn only_abandoned_workspaces_are_removed() {
        let root = TempDir::new().unwrap();
        let cache = Cache::open(root.path()).unwrap();
        let [abandoned, busy] = [(); 2].map(|()| cache.workspace().unwrap());
        age(abandoned.path(), 24);
        add(&cache, "library", 1);
        assert!(!abandoned.path().exists() && busy.path().exists());
    }

    #[cfg(unix)]
    #[test]
    fn a_folder_that_others_could_write_is_closed_and_emptied() {
        use std::os::unix::fs::PermissionsExt;

        let root = TempDir::new().unwrap();
        let cache = Cache::open(root.path()).unwrap();
        let mode = || fs::metadata(&cache.folder).unwrap().permissions().mode() & 0o777;
        assert_eq!(mode(), 0o700);
        let key = add(&cache, "library", 1);
        fs::set_permissions(&cache.folder, PermissionsExt::from_mode(0o777)).unwrap();
        assert_eq!(Cache::open(root.path()).unwrap().find(key), None);
        assert_eq!(mode(), 0o700);
    }
}
