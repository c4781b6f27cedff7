//! The files of one database, and what their imports lead to.

mod cycles;
mod search;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ladera_hir::{Db, Dialect, File, Link, Name, library_file};
use rustc_hash::{FxHashMap, FxHashSet};

use self::search::{Search, shown_path};
use crate::{Config, Projects, read_source};

/// One [`File`] for each real file, however it is reached.
#[derive(Default)]
pub struct Modules {
    by_path: FxHashMap<PathBuf, File>,
    modules: FxHashMap<File, Module>,
}

#[derive(Default)]
struct Module {
    /// Absolute and without links. `None` in the standard library.
    path: Option<PathBuf>,
    config: Arc<Config>,
    /// What each import found, whether or not it closes a cycle.
    found: BTreeMap<Name, Link>,
}

impl Module {
    fn targets(&self) -> impl Iterator<Item = (&Name, File)> {
        (self.found.iter()).filter_map(|(name, link)| Some((name, link.file()?)))
    }
}

impl Modules {
    /// Makes `file` stand for `path`, which is absolute and without links, and need not exist.
    pub fn insert(&mut self, file: File, path: PathBuf, config: Arc<Config>) {
        self.by_path.insert(path.clone(), file);
        let module = self.modules.entry(file).or_default();
        (module.path, module.config) = (Some(path), config);
    }

    /// Finds what `files` import, reads what is new among that from the disk, and so on.
    pub fn link(&mut self, db: &mut dyn Db, projects: &Projects, files: &[File]) {
        let (mut due, mut changed, mut search) = (files.to_vec(), Vec::new(), Search::default());
        due.reverse();
        while let Some(file) = due.pop() {
            let mut found = BTreeMap::new();
            for name in file.imported_modules(db) {
                let link = self.find(db, projects, &mut search, file, &name, &mut due);
                found.insert(name, link);
            }
            let module = self.modules.entry(file).or_default();
            if module.found != found {
                // A cycle that this opens is reached from what the file imported before.
                changed.extend(module.targets().map(|(_, target)| target).chain([file]));
                module.found = found;
            }
        }
        cycles::link(db, &self.modules, changed);
    }

    /// What `import name` means in `importer`. A file that it has to load is added to `loaded`.
    fn find(
        &mut self,
        db: &mut dyn Db,
        projects: &Projects,
        search: &mut Search,
        importer: File,
        name: &Name,
        loaded: &mut Vec<File>,
    ) -> Link {
        let module = &self.modules[&importer];
        let (own, config) = (module.path.clone(), module.config.clone());
        let mut is_own_name = false;
        for path in own.iter().flat_map(|own| search::paths(own, &config, name)) {
            match self.by_path.get(&path) {
                // A file may share its name with the module that it builds on.
                Some(&file) if file == importer => is_own_name = true,
                Some(&file) => return Link::File(file),
                None if path.is_file() => {
                    let own = own.as_deref().unwrap_or(&path);
                    let shown = shown_path(importer.path(db).as_ref(), own, &path);
                    let link = self.load(db, projects, path, &shown);
                    let link = link.map_or_else(Link::Unreadable, Link::File);
                    loaded.extend(link.file());
                    return link;
                }
                None => {}
            }
        }
        match library_file(db, name) {
            Some(file) => {
                self.modules.entry(file).or_insert_with(|| {
                    loaded.push(file);
                    Module::default()
                });
                Link::File(file)
            }
            None if is_own_name => Link::File(importer),
            None => search.missing(own.as_deref(), &config, name),
        }
    }

    fn load(
        &mut self,
        db: &mut dyn Db,
        projects: &Projects,
        path: PathBuf,
        shown: &Path,
    ) -> Result<File, String> {
        let config = (projects.config_for(&path)).map_err(|error| error.to_string())?;
        let text = read_source(&path)?;
        let file = File::with_dialect(db, &shown.to_string_lossy(), &text, Dialect::Full);
        self.insert(file, path, config);
        Ok(file)
    }
}

/// `files` and all that they lead to, less the standard library. Each comes after what it imports.
pub fn with_imports(db: &dyn Db, files: &[File]) -> Vec<File> {
    let (mut found, mut entered) = (Vec::new(), FxHashSet::default());
    let mut steps: Vec<_> = files.iter().rev().map(|&file| (file, false)).collect();
    while let Some((file, is_ready)) = steps.pop() {
        if is_ready {
            found.push(file);
        } else if !file.is_library(db) && entered.insert(file) {
            steps.push((file, true));
            let first = steps.len();
            steps.extend(file.imported_files(db).map(|(_, module)| (module, false)));
            steps[first..].reverse();
        }
    }
    found
}
