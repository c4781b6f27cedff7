//! The files that paths on the command line stand for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::failure::Failure;

type Selected = Result<PathBuf, Failure>;

/// The files, each once: paths in the order given, a folder's files by name. Never empty, because
/// finding nothing is a failure too.
pub(super) fn select(paths: &[PathBuf]) -> Vec<Selected> {
    let mut selected = Vec::new();
    for path in paths {
        if path != "-" && path.is_dir() {
            selected.extend(walk(path));
        } else {
            selected.push(Ok(path.clone()));
        }
    }
    if paths.len() > 1 {
        let mut seen = HashSet::new();
        selected.retain(|file| {
            file.as_ref()
                .map_or(true, |path| seen.insert(resolved(path)))
        });
    }
    if selected.is_empty() {
        let folders: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
        selected.push(Err(Failure::usage(format!(
            "no loma file in {}: a folder means its *.loma files and the *.py files under a folder named \
             loma_code, less what .gitignore names. Any other file can be given by its own path",
            folders.join(", ")
        ))));
    }
    selected
}

fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

fn walk(folder: &Path) -> impl Iterator<Item = Selected> {
    let root = resolved(folder);
    let walk = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .git_ignore(true)
        .parents(true)
        // Inside a repository, a .gitignore above its root has no say.
        .require_git(
            root.ancestors()
                .any(|ancestor| ancestor.join(".git").exists()),
        )
        .filter_entry(|entry| entry.file_name() != ".git")
        .sort_by_file_name(Ord::cmp)
        .build();
    walk.filter_map(move |entry| match entry {
        Ok(entry) => {
            let path = entry.path();
            let absolute = root.join(path.strip_prefix(folder).unwrap_or(path));
            let is_selected = (ladera_ide::is_loma_path(&absolute)
                || ladera_ide::is_loma_path(path))
                && path.is_file();
            is_selected.then(|| Ok(path.strip_prefix(".").unwrap_or(path).into()))
        }
        Err(error) => Some(Err(Failure::usage(format!("cannot read {error}")))),
    })
}
