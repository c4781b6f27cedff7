//! `module-has-errors`: an import of a broken module whose own errors nobody reports.

use std::path::Path;

use ladera_hir::{Code, Db, Diagnostic, File, Related};
use rustc_hash::{FxHashMap, FxHashSet};

use super::imports_first;

/// What is known of the imported modules. It holds until a file changes that it [`Faults::depends_on`].
#[derive(Default)]
pub struct Faults {
    /// The first error in each module, or in the unreported ones that it leads to.
    first: FxHashMap<File, Option<Related>>,
    /// The unreported modules, and all that they lead to.
    read: FxHashSet<File>,
}

impl Faults {
    pub fn depends_on(&self, file: File) -> bool {
        self.read.contains(&file)
    }

    /// Adds the errors of the file's imports to its `diagnostics`, which stay in source order.
    pub fn add(
        &mut self,
        db: &dyn Db,
        file: File,
        diagnostics: &mut Vec<Diagnostic>,
        is_reported: impl Fn(File) -> bool,
        diagnose: impl Fn(File) -> Vec<Diagnostic>,
    ) {
        let imported = |file: File| file.imported_files(db).map(|(_, module)| module);
        let (modules, mut entered) = (Vec::from_iter(imported(file)), FxHashSet::default());
        let unreported = imports_first(db, &modules, |module| {
            let is_new = !self.first.contains_key(&module) && entered.insert(module);
            if is_new && is_reported(module) {
                self.first.insert(module, None);
                return false;
            }
            is_new
        });
        imports_first(db, &unreported, |module| self.read.insert(module));
        for module in unreported {
            let own = diagnose(module).into_iter().find(Diagnostic::is_error);
            let own = own.map(|error| Related {
                item: None,
                file: Some(module),
                range: error.range,
                message: error.message,
            });
            let first = own.or_else(|| imported(module).find_map(|it| self.error(it).cloned()));
            self.first.insert(module, first);
        }
        if modules.iter().all(|&module| self.error(module).is_none()) {
            return;
        }
        for (item, import) in file.imports(db) {
            let (name, range) = (&import.module.name, import.module.range + item.start(db));
            let module = file.link_of(db, name).and_then(|link| link.file());
            let Some(error) = module.and_then(|module| self.error(module)) else {
                continue;
            };
            let culprit = error.file.filter(|_| error.file != module);
            let message = match culprit.and_then(|it| Path::new(it.path(db)).file_name()) {
                Some(culprit) => format!(
                    "the module `{name}` needs `{}`, which has errors",
                    culprit.display()
                ),
                None => format!("the module `{name}` has errors"),
            };
            let mut found = Diagnostic::new(Code::ModuleHasErrors, range, message);
            found.related.push(error.clone());
            diagnostics.push(found);
        }
        diagnostics.sort_by_key(|found| found.range.start());
        // One statement can import many names from its module.
        diagnostics.dedup_by(|later, first| later.code == Code::ModuleHasErrors && later == first);
    }

    fn error(&self, module: File) -> Option<&Related> {
        self.first.get(&module)?.as_ref()
    }
}
