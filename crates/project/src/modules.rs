//! The files of one database, and what their imports lead to.

mod cycles;
mod faults;
mod search;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ladera_hir::{Db, Dialect, File, Link, Name, library_file};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::faults::Faults;
use self::search::{Search, shown_path};
pub use self::search::{module_folders, module_name, module_paths, modules_in};
use crate::{Config, Projects, read_source, resolved};

/// One [`File`] for each real file, however it is reached. Its paths are absolute and without links.
///
/// The caller gives the text of the files that it holds. The others are read from the disk.
#[derive(Clone, Default)]
pub struct Modules {
    by_path: FxHashMap<PathBuf, File>,
    modules: FxHashMap<File, Module>,
    /// Salsa never frees a file, so the next one takes the place of one that was dropped.
    spare: Vec<File>,
    buffers: Arc<Buffers>,
    /// [`Module::sought`], turned round.
    seekers: OnceLock<FxHashMap<PathBuf, Vec<File>>>,
}

/// Texts that stand in for the files at these paths.
pub type Buffers = FxHashMap<PathBuf, String>;

#[derive(Clone, Default)]
struct Module {
    /// `None` in the standard library, and for a spare file.
    path: Option<PathBuf>,
    config: Arc<Config>,
    is_held: bool,
    /// What each import found, whether or not it closes a cycle.
    found: BTreeMap<Name, Link>,
    sought: Vec<PathBuf>,
}

impl Module {
    fn targets(&self) -> impl Iterator<Item = (&Name, File)> {
        (self.found.iter()).filter_map(|(name, link)| Some((name, link.file()?)))
    }
}

/// The state of one call of [`Modules::link`].
struct Linking<'a> {
    projects: &'a Projects,
    search: Search,
    due: Vec<File>,
    sought: Vec<PathBuf>,
}

impl Modules {
    pub fn with_buffers(buffers: Arc<Buffers>) -> Self {
        Modules {
            buffers,
            ..Modules::default()
        }
    }

    pub fn file_at(&self, path: &Path) -> Option<File> {
        self.by_path.get(path).copied()
    }

    /// `None` in the standard library.
    pub fn path(&self, file: File) -> Option<&Path> {
        self.modules.get(&file)?.path.as_deref()
    }

    pub fn config(&self, file: File) -> Arc<Config> {
        let module = self.modules.get(&file);
        module.map(|it| it.config.clone()).unwrap_or_default()
    }

    /// The paths at which a change of the disk can change what the file's own imports mean.
    pub fn sought(&self, file: File) -> &[PathBuf] {
        self.modules.get(&file).map_or(&[], |it| &it.sought)
    }

    /// What any file has [`Modules::sought`].
    pub fn all_sought(&self) -> impl Iterator<Item = &PathBuf> {
        self.by_sought().keys()
    }

    /// The files that have [`Modules::sought`] this path.
    pub fn seekers(&self, path: &Path) -> &[File] {
        self.by_sought().get(path).map_or(&[], Vec::as_slice)
    }

    fn by_sought(&self) -> &FxHashMap<PathBuf, Vec<File>> {
        self.seekers.get_or_init(|| {
            let mut seekers = FxHashMap::<_, Vec<_>>::default();
            for (&file, module) in &self.modules {
                for path in &module.sought {
                    seekers.entry(path.clone()).or_default().push(file);
                }
            }
            seekers
        })
    }

    /// Every file but those of the standard library, in no order.
    pub fn files(&self) -> impl Iterator<Item = (&PathBuf, File)> {
        self.by_path.iter().map(|(path, &file)| (path, file))
    }

    /// Holds `file` as the one at `path`, which need not exist.
    pub fn insert(&mut self, file: File, path: PathBuf, config: Arc<Config>) {
        self.by_path.insert(path.clone(), file);
        let module = self.modules.entry(file).or_default();
        (module.path, module.config, module.is_held) = (Some(path), config, true);
    }

    /// A file to [`Modules::insert`] at `path`: the one that was read from there, or else an empty one.
    pub fn file_for(&mut self, db: &mut dyn Db, path: &Path, shown: &Path) -> File {
        let file = (self
            .file_at(path)
            .filter(|file| !self.modules[file].is_held))
        .or_else(|| self.spare.pop())
        .unwrap_or_else(|| File::new(db, "", ""));
        file.rename(db, &shown.to_string_lossy());
        file
    }

    /// Lets the disk stand for a held file again.
    pub fn release(&mut self, db: &mut dyn Db, projects: &Projects, file: File) {
        let module = self.modules.entry(file).or_default();
        module.is_held = false;
        let path = module.path.clone().unwrap_or_default();
        // Through a link, one file can be held twice.
        let is_twin = |other: &Module| other.is_held && other.path.as_ref() == Some(&path);
        let twin = self.modules.iter().find(|(_, other)| is_twin(other));
        let twin = twin.map(|(&twin, _)| twin);
        self.by_path.insert(path.clone(), twin.unwrap_or(file));
        let is_wanted = twin.is_none() && file.dialect(db) == Dialect::Full;
        let dropped = Vec::from_iter((!is_wanted).then_some(file));
        self.reread(db, projects, &[path], dropped);
    }

    /// Follows changes of the disk, or of held files, at `paths`. Returns whether that changed anything.
    pub fn refresh(&mut self, db: &mut dyn Db, projects: &Projects, paths: &[PathBuf]) -> bool {
        self.reread(db, projects, paths, Vec::new())
    }

    fn reread(
        &mut self,
        db: &mut dyn Db,
        projects: &Projects,
        paths: &[PathBuf],
        mut dropped: Vec<File>,
    ) -> bool {
        let (mut due, mut has_new_text) = (Vec::new(), false);
        for path in FxHashSet::from_iter(paths) {
            due.extend(self.seekers(path));
            let file = self.file_at(path).filter(|file| !dropped.contains(file));
            let Some(file) = file.filter(|file| !self.modules[file].is_held) else {
                continue;
            };
            match self.read(projects, path) {
                Ok((text, config)) if resolved(path) == *path => {
                    has_new_text |= file.set_text(db, &text);
                    self.modules.entry(file).or_default().config = config;
                    due.push(file);
                }
                _ => dropped.push(file),
            }
        }
        self.drop_and_link(db, projects, dropped, due) || has_new_text
    }

    fn drop_and_link(
        &mut self,
        db: &mut dyn Db,
        projects: &Projects,
        dropped: Vec<File>,
        mut due: Vec<File>,
    ) -> bool {
        for &file in &dropped {
            let path = self.modules.entry(file).or_default().path.take();
            if let Some(path) = path.filter(|path| self.file_at(path) == Some(file)) {
                self.by_path.remove(&path);
            }
            file.set_text(db, "");
        }
        due.extend(&dropped);
        due.sort_unstable();
        due.dedup();
        let changed = self.link(db, projects, &due);
        self.spare.extend(dropped);
        changed
    }

    /// Drops the files that no held file leads to.
    pub fn sweep(&mut self, db: &mut dyn Db) {
        let held = self.modules.iter().filter(|(_, module)| module.is_held);
        let mut due: Vec<File> = held.map(|(&file, _)| file).collect();
        let mut kept = FxHashSet::default();
        while let Some(file) = due.pop() {
            if kept.insert(file) {
                due.extend(self.modules[&file].targets().map(|(_, target)| target));
            }
        }
        let dropped = self.by_path.values().filter(|file| !kept.contains(file));
        let dropped = dropped.copied().collect();
        self.drop_and_link(db, &Projects::default(), dropped, Vec::new());
    }

    /// Whether an edit has changed which modules the file imports, so that it must be linked again.
    pub fn is_outdated(&self, db: &dyn Db, file: File) -> bool {
        let names = self.modules[&file].found.keys();
        !names.eq(&file.imported_modules(db))
    }

    /// Finds what `files` import, reads what is new among that from the disk, and so on. Returns
    /// whether any import now means something else.
    pub fn link(&mut self, db: &mut dyn Db, projects: &Projects, files: &[File]) -> bool {
        let mut linking = Linking {
            projects,
            search: Search::default(),
            due: files.iter().rev().copied().collect(),
            sought: Vec::new(),
        };
        let (mut changed, mut left) = (Vec::new(), Vec::new());
        while let Some(file) = linking.due.pop() {
            let mut found = BTreeMap::new();
            for name in file.imported_modules(db) {
                let link = self.find(db, &mut linking, file, &name);
                found.insert(name, link);
            }
            let sought = std::mem::take(&mut linking.sought);
            let module = self.modules.entry(file).or_default();
            if (&module.found, &module.sought) != (&found, &sought) {
                // A cycle that this opens is reached from what the file imported before.
                left.extend(module.targets().map(|(_, target)| target));
                changed.push(file);
                (module.found, module.sought) = (found, sought);
            }
        }
        if !changed.is_empty() {
            self.seekers.take();
        }
        cycles::link(db, &self.modules, changed.iter().copied().chain(left));
        !changed.is_empty()
    }

    /// The file at `path`, with all that it imports, or the reason why it cannot be read.
    pub fn load(
        &mut self,
        db: &mut dyn Db,
        projects: &Projects,
        path: &Path,
    ) -> Result<File, String> {
        if let Some(file) = self.file_at(path) {
            return Ok(file);
        }
        let file = self.add(db, projects, path, path)?;
        self.link(db, projects, &[file]);
        Ok(file)
    }

    /// What `import name` means in `importer`.
    fn find(&mut self, db: &mut dyn Db, linking: &mut Linking, importer: File, name: &str) -> Link {
        let module = &self.modules[&importer];
        let (own, config) = (
            module.path.clone().unwrap_or_default(),
            module.config.clone(),
        );
        let mut is_own_name = false;
        for mut path in module_paths(&own, &config, name) {
            // The folder has no links, so a plain name needs only one look at the disk.
            let mut kind = None;
            if !self.by_path.contains_key(&path) {
                kind = path.symlink_metadata().ok().map(|it| it.file_type());
            }
            if kind.is_some_and(|it| it.is_symlink())
                || name.contains('.') && !self.by_path.contains_key(&path)
            {
                kind = path.metadata().ok().map(|it| it.file_type());
                let real = resolved(&path);
                linking.sought.extend((real != path).then_some(path));
                path = real;
            }
            linking.sought.push(path.clone());
            match self.file_at(&path) {
                // A file may share its name with the module that it builds on.
                Some(file) if file == importer => is_own_name = true,
                Some(file) if file.dialect(db) == Dialect::Classic => {
                    return Link::Unreadable(IS_CLASSIC.into());
                }
                Some(file) => return Link::File(file),
                None if self.buffers.contains_key(&path) || kind.is_some_and(|it| it.is_file()) => {
                    let shown = shown_path(importer.path(db).as_ref(), &own, &path);
                    let added = self.add(db, linking.projects, &path, &shown);
                    linking.due.extend(added.iter());
                    return added.map_or_else(Link::Unreadable, Link::File);
                }
                None => {}
            }
        }
        match library_file(db, name) {
            Some(file) => {
                self.modules.entry(file).or_insert_with(|| {
                    linking.due.push(file);
                    Module::default()
                });
                Link::File(file)
            }
            None if is_own_name => Link::File(importer),
            None => linking.search.missing(&own, &config, name),
        }
    }

    fn read(&self, projects: &Projects, path: &Path) -> Result<(String, Arc<Config>), String> {
        let config = (projects.config_for(path)).map_err(|error| error.to_string())?;
        if config.dialect(path) == Dialect::Classic {
            return Err(IS_CLASSIC.into());
        }
        let buffer = self.buffers.get(path).cloned();
        Ok((buffer.map_or_else(|| read_source(path), Ok)?, config))
    }

    fn add(
        &mut self,
        db: &mut dyn Db,
        projects: &Projects,
        path: &Path,
        shown: &Path,
    ) -> Result<File, String> {
        let (text, config) = self.read(projects, path)?;
        let file = self.file_for(db, path, shown);
        file.change_dialect(db, Dialect::Full);
        file.set_text(db, &text);
        self.insert(file, path.into(), config);
        self.modules.entry(file).or_default().is_held = false;
        Ok(file)
    }
}

const IS_CLASSIC: &str = "it is read as classic loma, and only the full dialect has modules";

/// `files` and all that they lead to, less the standard library. Each comes after what it imports.
pub fn with_imports(db: &dyn Db, files: &[File]) -> Vec<File> {
    let mut entered = FxHashSet::default();
    imports_first(db, files, |file| entered.insert(file))
}

/// Like [`with_imports`], through the files that it may `enter`, which must accept each only once.
fn imports_first(db: &dyn Db, files: &[File], mut enter: impl FnMut(File) -> bool) -> Vec<File> {
    let mut found = Vec::new();
    let mut steps: Vec<_> = files.iter().rev().map(|&file| (file, false)).collect();
    while let Some((file, is_ready)) = steps.pop() {
        if is_ready {
            found.push(file);
        } else if !file.is_library(db) && enter(file) {
            steps.push((file, true));
            let first = steps.len();
            steps.extend(file.imported_files(db).map(|(_, module)| (module, false)));
            steps[first..].reverse();
        }
    }
    found
}
