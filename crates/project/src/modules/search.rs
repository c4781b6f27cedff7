//! Where a module may be, and what to say if it is not there.

use std::path::{Path, PathBuf};

use ladera_hir::{LIBRARY, Link, closest};
use rustc_hash::FxHashMap;

use crate::{Config, resolved};

const EXTENSION: &str = "loma";

fn folders<'a>(importer: &'a Path, config: &'a Config) -> impl Iterator<Item = &'a Path> {
    let beside = importer.parent().filter(|_| importer.is_absolute());
    (beside.into_iter()).chain(config.roots.iter().map(PathBuf::as_path))
}

/// The files that `import name` may mean in the file at `importer`, without links, the first choice first.
pub(super) fn paths<'a>(
    importer: &'a Path,
    config: &'a Config,
    name: &str,
) -> impl Iterator<Item = PathBuf> + use<'a> {
    let below = Path::new(&name.replace('.', "/")).with_extension(EXTENSION);
    folders(importer, config).map(move |folder| resolved(&folder.join(&below)))
}

/// What messages call the file at `path`, if they call the one at `importer` `shown`.
pub(super) fn shown_path(shown: &Path, importer: &Path, path: &Path) -> PathBuf {
    let shown_folder = shown.parent().unwrap_or(shown);
    let folder = importer.parent().unwrap_or(importer);
    match path.strip_prefix(folder) {
        Ok(below) if resolved(shown_folder) == folder => shown_folder.join(below),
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
    /// The modules that lie directly in `folder`, sorted.
    fn stems(&mut self, folder: PathBuf) -> &[String] {
        self.0.entry(folder).or_insert_with_key(|folder| {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            let stem = |entry: std::fs::DirEntry| {
                let name = entry.file_name().into_string().ok()?;
                Some(name.strip_suffix(EXTENSION)?.strip_suffix('.')?.to_owned())
            };
            let mut stems: Vec<_> = entries.filter_map(stem).collect();
            stems.sort();
            stems
        })
    }

    pub(super) fn missing(&mut self, importer: Option<&Path>, config: &Config, name: &str) -> Link {
        let importer = importer.unwrap_or("".as_ref());
        let (package, last) = name.split_at(name.rfind('.').map_or(0, |dot| dot + 1));
        let library = LIBRARY.iter().map(|(known, _)| *known);
        let mut near = Vec::from_iter(closest(name, library).map(String::from));
        let (mut inside, mut roots) = (None, Vec::new());
        for folder in folders(importer, config) {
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
