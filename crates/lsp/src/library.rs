//! The standard library and generated code as files, which an editor can open.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ladera_ide::LIBRARY;
use ladera_project::{read_source, resolved};

#[derive(Default)]
pub(crate) struct Library {
    /// Each version has its own. It is written to only when a place in it is needed.
    folder: PathBuf,
}

impl Library {
    pub(crate) fn in_cache(cache: &Path) -> Self {
        let version = BuildHasherDefault::<DefaultHasher>::default().hash_one(LIBRARY);
        let folder = resolved(cache).join(format!("std-{version:016x}"));
        Library { folder }
    }

    /// The name of the module at a path without links.
    pub(crate) fn module_at(&self, path: &Path) -> Option<&'static str> {
        let stem = path
            .file_stem()
            .filter(|_| path.parent() == Some(&self.folder))?;
        LIBRARY
            .iter()
            .map(|(name, _)| *name)
            .find(|name| stem == *name)
    }

    /// Where the module that messages call `shown` lies, read-only.
    pub(crate) fn install(&self, shown: &Path) -> io::Result<PathBuf> {
        let path = self.folder.join(shown.file_name().unwrap_or_default());
        let module = LIBRARY
            .iter()
            .find(|(name, _)| Some(*name) == self.module_at(&path));
        let (_, text) = module.ok_or(io::ErrorKind::NotFound)?;
        write_read_only(&path, text)?;
        Ok(path)
    }

    /// Where a file that is made from `source` lies.
    pub(crate) fn generated(&self, source: &Path, name: &str) -> PathBuf {
        let folder = format!(
            "{:016x}",
            BuildHasherDefault::<DefaultHasher>::default().hash_one(source)
        );
        self.folder.with_file_name("shown").join(folder).join(name)
    }
}

/// Replaces a file of the cache atomically, unless it has that text.
pub(crate) fn write_read_only(path: &Path, text: &str) -> io::Result<()> {
    if read_source(path).as_deref() == Ok(text) {
        return Ok(());
    }
    let (folder, mut folders) = (path.parent().unwrap_or(path), std::fs::DirBuilder::new());
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
    folders.recursive(true).create(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    let mut permissions = file.as_file().metadata()?.permissions();
    permissions.set_readonly(true);
    // Before it has its name, since an editor that watches it reloads it at once.
    file.as_file().set_permissions(permissions)?;
    file.persist(path)?;
    Ok(())
}
