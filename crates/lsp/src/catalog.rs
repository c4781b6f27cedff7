//! The modules that a file can import, and what they define.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ladera_ide::{
    Catalog, Database, Dialect, Export, File, LIBRARY, Name, OutlineKind, exports, library_file,
};
use ladera_project::{module_folders, module_name, module_paths, modules_in, read_source};

use crate::files::lock;
use crate::view::View;

/// The prelude needs no import.
fn library_modules() -> impl Iterator<Item = &'static str> {
    LIBRARY
        .iter()
        .map(|(name, _)| *name)
        .filter(|name| *name != "prelude")
}

static LIBRARY_EXPORTS: LazyLock<Vec<Export>> = LazyLock::new(|| {
    let (mut db, mut all) = (Database::new(), Vec::new());
    for module in library_modules() {
        library_file(&mut db, "prelude");
        let file = library_file(&mut db, module).expect("it is in the library");
        all.extend(of_module(module, exports(&db, file, "", usize::MAX)));
    }
    all
});

fn of_module(module: &str, exports: Vec<(Name, OutlineKind)>) -> Vec<Export> {
    let export = |(name, kind)| Export {
        module: module.into(),
        name,
        kind,
    };
    exports.into_iter().map(export).collect()
}

impl View {
    fn own_path(&self) -> &Path {
        self.files.modules.path(self.file).unwrap_or("".as_ref())
    }

    fn open_modules(&self) -> Vec<(PathBuf, File)> {
        let paths = Vec::from_iter(lock(&self.files.desk).open.keys().cloned());
        let with_file = |path: PathBuf| {
            let file = self.files.modules.file_at(&path)?;
            (file != self.file && file.dialect(&self.db) == Dialect::Full).then_some((path, file))
        };
        paths.into_iter().filter_map(with_file).collect()
    }
}

impl Catalog for View {
    fn modules(&self) -> Vec<Name> {
        let (own, config) = (self.own_path(), &self.config);
        let mut paths: BTreeSet<PathBuf> =
            module_folders(own, config).flat_map(modules_in).collect();
        paths.extend(self.files.index.modules().map(Path::to_path_buf));
        paths.extend(self.open_modules().into_iter().map(|(path, _)| path));
        let name = |path: &PathBuf| module_name(own, config, path, |it| paths.contains(it));
        let names = paths
            .iter()
            .filter_map(name)
            .chain(library_modules().map(Name::new));
        Vec::from_iter(names.collect::<BTreeSet<_>>())
    }

    fn members(&self, module: &str) -> Vec<Export> {
        let of_path = |path: PathBuf| match self.files.modules.file_at(&path) {
            Some(file) => (file != self.file).then(|| exports(&self.db, file, "", usize::MAX)),
            None => {
                let (text, mut db) = (read_source(&path).ok()?, Database::new());
                let file = File::with_dialect(&mut db, module, &text, Dialect::Full);
                Some(exports(&db, file, "", usize::MAX))
            }
        };
        match module_paths(self.own_path(), &self.config, module).find_map(of_path) {
            Some(found) => of_module(module, found),
            None => LIBRARY_EXPORTS
                .iter()
                .filter(|it| it.module == module)
                .cloned()
                .collect(),
        }
    }

    fn search(&self, prefix: &str, limit: usize) -> Vec<Export> {
        let files = &self.files;
        let exists =
            |path: &Path| files.modules.file_at(path).is_some() || files.index.get(path).is_some();
        let name_of = |path: &Path| module_name(self.own_path(), &self.config, path, exists);
        let closed = files
            .index
            .definitions(prefix)
            .filter(|(.., path)| !files.is_open(path));
        let importable = closed.filter_map(|(name, kind, path)| {
            Some(Export {
                module: name_of(path)?,
                name: name.clone(),
                kind: *kind,
            })
        });
        let mut found = Vec::from_iter(importable.take(limit));
        for (path, file) in self.open_modules() {
            let module = name_of(&path).into_iter();
            found.extend(
                module.flat_map(|it| of_module(&it, exports(&self.db, file, prefix, limit))),
            );
        }
        found.extend(
            LIBRARY_EXPORTS
                .iter()
                .filter(|it| it.name.starts_with(prefix))
                .cloned(),
        );
        found.sort_by(|a, b| (&a.name, &a.module).cmp(&(&b.name, &b.module)));
        found.truncate(limit);
        found
    }
}
