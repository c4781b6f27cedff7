//! Files that are checked in one database, so that a module is checked once however many import it.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use ladera_ide::{Database, Diagnostic, File, diagnose};
use ladera_project::{Faults, Modules, Projects, with_imports};
use rayon::prelude::*;

use super::fix::{self, Repair};
use crate::source::{Input, Source, load_all};

pub(super) struct Group<'a> {
    projects: &'a Projects,
    db: Database,
    modules: Modules,
    inputs: Vec<Input>,
    /// One for each input.
    files: Vec<File>,
}

impl<'a> Group<'a> {
    pub(super) fn load(inputs: Vec<Input>, projects: &'a Projects) -> Self {
        let (db, modules, files) = load_all(&inputs, projects);
        Group {
            projects,
            db,
            modules,
            inputs,
            files,
        }
    }

    /// Where the imports were looked for.
    pub(super) fn sought(&self) -> Vec<PathBuf> {
        self.modules.all_sought().cloned().collect()
    }

    /// What `render` makes of each input, or why its repairs could not be saved. Call it only once.
    pub(super) fn check<T: Send>(
        &mut self,
        should_fix: bool,
        render: impl Fn(&Source, &[Diagnostic], &[Repair]) -> T + Sync,
    ) -> Vec<Result<T, String>> {
        let mut repairs: Vec<_> = self.files.iter().map(|_| Ok(Vec::new())).collect();
        if should_fix {
            self.repair(&mut repairs);
        }
        let mut files = Vec::from_iter(
            self.modules
                .files()
                .map(|(_, file)| file)
                .chain(self.files.clone()),
        );
        files.sort_unstable();
        files.dedup();
        ladera_hir::freeze(&mut self.db, &files);
        let (named, faults) = (
            HashSet::<_>::from_iter(&self.files),
            Mutex::new(Faults::default()),
        );
        let work = (self.inputs.par_iter().zip(&self.files)).zip(repairs);
        let check =
            |db: &mut Database, ((input, &file), repairs): ((&Input, _), Result<Vec<_>, _>)| {
                let mut found = input.refusal().unwrap_or_else(|| diagnose(db, file));
                let mut faults = faults.lock().unwrap_or_else(PoisonError::into_inner);
                faults.add(
                    db,
                    file,
                    &mut found,
                    |it| named.contains(&it),
                    |it| diagnose(db, it),
                );
                drop(faults);
                input.config.apply_levels(&mut found);
                Ok(render(
                    &Source {
                        db: db.clone(),
                        file,
                    },
                    &found,
                    &repairs?,
                ))
            };
        work.map_with(self.db.clone(), check).collect()
    }

    /// A module comes before its importers, whose fixes may depend on it.
    fn repair(&mut self, repairs: &mut [Result<Vec<Repair>, String>]) {
        let numbers: HashMap<File, usize> = self.files.iter().copied().zip(0..).collect();
        for file in with_imports(&self.db, &self.files) {
            if let Some(&number) = numbers.get(&file) {
                let relink = |db: &mut Database| _ = self.modules.link(db, self.projects, &[file]);
                repairs[number] = fix::repair(&mut self.db, file, &mut self.inputs[number], relink);
            }
        }
    }
}
