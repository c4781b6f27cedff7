//! Which functions of a program have custom rules.

use ladera_hir::{Db, File, Item, Mode};
use ladera_typeck::find_function;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Default)]
pub(crate) struct RuleItems {
    pub(crate) forward: Option<Item>,
    pub(crate) reverse: Option<Item>,
}

#[derive(Default)]
pub struct CustomRules {
    by_function: FxHashMap<Item, RuleItems>,
    /// All that the file imports, however indirectly.
    pub imports: Vec<File>,
}

impl CustomRules {
    pub fn of(db: &dyn Db, file: File) -> CustomRules {
        let (mut rules, mut pending, mut seen) =
            (CustomRules::default(), vec![file], FxHashSet::default());
        while let Some(file) = pending.pop() {
            for (_, import) in file
                .imported_files(db)
                .filter(|&(_, import)| seen.insert(import))
            {
                pending.push(import);
                rules.imports.push(import);
            }
            if !file.may_hold_rules(db) {
                continue;
            }
            for item in file.rules(db) {
                if let Some((mode, of)) = item.decl(db).rule()
                    && let Some(function) = find_function(db, file, &of.name)
                {
                    let own = rules.by_function.entry(function).or_default();
                    match mode {
                        Mode::Forward => own.forward = Some(item),
                        Mode::Reverse => own.reverse = Some(item),
                    }
                }
            }
        }
        rules
    }

    pub(crate) fn forget(&mut self, functions: &[Item]) {
        functions
            .iter()
            .for_each(|function| _ = self.by_function.remove(function));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_function.is_empty()
    }

    pub(crate) fn get(&self, function: Item) -> Option<RuleItems> {
        self.by_function.get(&function).copied()
    }

    pub fn with_forward(&self) -> impl Iterator<Item = Item> {
        self.by_function
            .iter()
            .filter_map(|(&function, rules)| rules.forward.map(|_| function))
    }

    pub fn without_forward(&self) -> impl Iterator<Item = Item> {
        self.by_function
            .iter()
            .filter_map(|(&function, rules)| rules.forward.is_none().then_some(function))
    }
}
