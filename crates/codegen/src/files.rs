//! Replacing the user's files atomically.

use std::env::consts::DLL_EXTENSION;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Product;
use crate::header::BANNER;

#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
pub struct WriteError {
    pub path: PathBuf,
    pub cause: io::Error,
}

impl WriteError {
    fn at(path: &Path) -> impl Fn(io::Error) -> WriteError {
        |cause| WriteError {
            path: path.to_owned(),
            cause,
        }
    }
}

/// A complete file beside its destination, which is untouched until [`Staged::commit`].
pub struct Staged {
    file: NamedTempFile,
    destination: PathBuf,
}

impl Staged {
    /// Creates missing folders, follows a link, and keeps the permissions of a file that it replaces.
    pub fn new(
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Staged, WriteError> {
        Self::with_mode(path, 0o666, write).map_err(WriteError::at(path))
    }

    fn with_mode(
        path: &Path,
        #[cfg_attr(not(unix), expect(unused))] mode: u32,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Staged> {
        let replaced = fs::metadata(path).ok();
        let destination = match &replaced {
            Some(metadata) if metadata.is_file() => fs::canonicalize(path)?,
            None if !path.to_string_lossy().ends_with(std::path::is_separator) => {
                std::path::absolute(path)?
            }
            _ => return Err(io::Error::other("it is a folder or a device; name a file")),
        };
        let folder = destination.parent().unwrap_or(&destination);
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
        let file = builder.tempfile_in(folder)?;
        if let Some(metadata) = replaced {
            file.as_file().set_permissions(metadata.permissions())?;
        }
        let mut writer = BufWriter::new(file.as_file());
        write(&mut writer)?;
        writer.into_inner()?.sync_all()?;
        Ok(Staged { file, destination })
    }

    pub fn commit(self) -> Result<(), WriteError> {
        match self.file.persist(&self.destination) {
            Ok(_) => Ok(()),
            Err(failure) => Err(WriteError::at(&self.destination)(failure.error)),
        }
    }
}

/// Whether `path` neither is named like a library nor starts like `built`.
fn holds_other_data(path: &Path, built: &Path) -> bool {
    let magic = |path: &Path| {
        let mut magic = Vec::new();
        File::open(path)
            .and_then(|file| file.take(4).read_to_end(&mut magic))
            .map(|_| magic)
            .unwrap_or_default()
    };
    path.is_file()
        && path
            .extension()
            .is_none_or(|end| end != DLL_EXTENSION && end != "a")
        && ![Vec::new(), magic(built)].contains(&magic(path))
}

fn stage_copy(built: &Path, product: Product, out: &Path) -> Result<Staged, WriteError> {
    if holds_other_data(out, built) {
        let noun = product.noun();
        let reason =
            format!("it exists, and is not a {noun}; move it, or give the {noun} another name");
        return Err(WriteError::at(out)(io::Error::other(reason)));
    }
    let mode = if product == Product::StaticLibrary {
        0o666
    } else {
        0o777
    };
    let copy = |to: &mut dyn Write| io::copy(&mut File::open(built)?, to).map(drop);
    Staged::with_mode(out, mode, copy).map_err(WriteError::at(out))
}

/// Copies a built program to `out`, where whoever may read it may run it.
pub fn install_program(program: &Path, out: &Path) -> Result<(), WriteError> {
    let staged = stage_copy(program, Product::Program, out)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;

        let file = staged.file.as_file();
        let mode = file
            .metadata()
            .map_err(WriteError::at(out))?
            .permissions()
            .mode();
        let runnable = PermissionsExt::from_mode(mode | (mode & 0o444) >> 2);
        file.set_permissions(runnable)
            .map_err(WriteError::at(out))?;
    }
    staged.commit()
}

/// Copies a built library to `out` and puts its header beside it, with the extension `.h`.
/// Gives the header's path. A process that has the old library loaded keeps the old one.
pub fn install(
    library: &Path,
    product: Product,
    header: &str,
    out: &Path,
) -> Result<PathBuf, WriteError> {
    let header_path = out.with_extension("h");
    let refuse = |reason| Err(WriteError::at(&header_path)(io::Error::other(reason)));
    if header_path == out && !out.is_dir() {
        return refuse("the header needs this name; give the library another");
    }
    if fs::read(&header_path)
        .is_ok_and(|old| !old.is_empty() && !old.starts_with(BANNER.trim_end().as_bytes()))
    {
        return refuse(
            "it is a file that Ladera did not generate; move it, or give the library another name",
        );
    }
    let staged_library = stage_copy(library, product, out)?;
    let staged_header = Staged::new(&header_path, |to| to.write_all(header.as_bytes()))?;
    staged_library.commit()?;
    staged_header.commit()?;
    Ok(header_path)
}
