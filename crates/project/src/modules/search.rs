//! Where a module may be, and what to say if it is not there.

use std::path::{Path, PathBuf};

use ladera_hir::{LIBRARY, Link, Name, closest};
use rustc_hash::FxHashMap;

use crate::{Config, resolved};

const EXTENSION: &str = "loma";

/// The folders in which the file at `importer` finds modules, the first choice first.
pub fn module_folders<'a>(
    importer: &'a Path,
    config: &'a Config,
) -> impl Iterator<Item = &'a Path> {
    let beside = importer.parent().filter(|_| importer.is_absolute());
    (beside.into_iter()).chain(config.roots.iter().map(PathBuf::as_path))
}

/// The files that `import name` may mean in the file at `importer`, the first choice first.
pub fn module_paths<'a>(
    importer: &'a Path,
    config: &'a Config,
    name: &str,
) -> impl Iterator<Item = PathBuf> + use<'a> {
    let below = Path::new(&name.replace('.', "/")).with_extension(EXTENSION);
    module_folders(importer, config).map(move |folder| folder.join(&below))
}

/// The shortest name by which the file at `importer` can import the one at `path`, given which files exist.
pub fn module_name(
    importer: &Path,
    config: &Config,
    path: &Path,
    exists: impl Fn(&Path) -> bool,
) -> Option<Name> {
    let name_below = |folder: &Path| {
        let below = path.strip_prefix(folder).ok()?.with_extension("");
        let parts = below
            .iter()
            .map(|part| part.to_str().filter(|it| is_identifier(it)));
        Some(parts.collect::<Option<Vec<_>>>()?.join("."))
    };
    let leads_there = |name: &String| {
        let first = module_paths(importer, config, name).find(|it| it != importer && exists(it));
        first.is_some_and(|first| first == path)
    };
    let names = module_folders(importer, config).filter_map(name_below);
    Some(names.filter(leads_there).min_by_key(String::len)?.into())
}

fn is_identifier(text: &str) -> bool {
    !text.starts_with(char::is_numeric) && text.chars().all(|it| it == '_' || it.is_alphanumeric())
}

/// The modules that lie directly in `folder`, sorted.
pub fn modules_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension() == Some(EXTENSION.as_ref()));
    paths.sort();
    paths
}

/// What messages call the file at `path`, if they call the one at `importer` `shown`.
pub(super) fn shown_path(shown: &Path, importer: &Path, path: &Path) -> PathBuf {
    let shown_folder = shown.parent().unwrap_or(shown);
    let folder = importer.parent().unwrap_or(importer);
    match path.strip_prefix(folder) {
        Ok(below) if shown_folder == folder || resolved(shown_folder) == folder => {
            shown_folder.join(below)
        }
        _ if shown.is_absolute() => path.into(),
        _ => relative(&resolved(".".as_ref()), path),
    }
}

/// The way from one absolute path to another, unless they share no folder.
fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.ancestors().filter(|it| it.parent().is_some());
    let way = shared.enumerate().find_map(|(steps_up, folder)| {
        let up: PathBuf = std::iter::repeat_n("..", steps_up).collect();
        Some(up.iter().chain(to.strip_prefix(folder).ok()?).collect())
    });
    way.unwrap_or_else(|| to.into())
}

/// Remembers the folders that it has listed.
#[derive(Default)]
pub(super) struct Search(FxHashMap<PathBuf, Vec<String>>);

impl Search {
    fn stems(&mut self, folder: PathBuf) -> &[String] {
        self.0.entry(folder).or_insert_with_key(|folder| {
            let stem = |path: &PathBuf| Some(path.file_stem()?.to_str()?.to_owned());
            modules_in(folder).iter().filter_map(stem).collect()
        })
    }

    pub(super) fn missing(&mut self, importer: &Path, config: &Config, name: &str) -> Link {
        let (package, last) = name.split_at(name.rfind('.').map_or(0, |dot| dot + 1));
        let library = LIBRARY.iter().map(|(known, _)| *known);
        let mut near = Vec::from_iter(closest(name, library).map(String::from));
        let (mut inside, mut roots) = (None, Vec::new());
        for folder in module_folders(importer, config) {
            let stems = self.stems(folder.join(package.replace('.', "/")));
            let is_other = |stem: &&String| importer.file_stem() != Some(stem.as_ref());
            let meant = closest(last, stems.iter().filter(is_other).map(String::as_str));
            near.extend(meant.map(|meant| format!("{package}{meant}")));
            let stems = self.stems(folder.join(name.replace('.', "/")));
            inside = inside.or(stems.first().map(|stem| format!("{name}.{stem}").into()));
            if let Some(beside) = importer.parent().filter(|beside| *beside != folder) {
                roots.push(relative(beside, folder).to_string_lossy().into_owned());
            }
        }
        Link::Missing {
            meant: closest(name, near.iter().map(String::as_str)).map(Into::into),
            inside,
            roots,
        }
    }
}
