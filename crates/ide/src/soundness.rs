//! Whether a function can be lowered although its file, or an import, has errors elsewhere.

use ladera_hir::{Code, Db, Decl, Diagnostic, File, Item, TextRange};
use ladera_typeck::callees;
use rustc_hash::FxHashSet;

/// The functions that have errors, in a file and all that it imports.
pub struct Faulty {
    functions: FxHashSet<Item>,
    /// Whether an error may reach code that does not call it: one in a class, a constant or a name.
    is_general: bool,
    /// Lowering finds them without a call.
    rules: Vec<Item>,
}

impl Faulty {
    pub fn of(db: &dyn Db, file: File) -> Faulty {
        let mut faulty = Faulty { functions: FxHashSet::default(), is_general: false, rules: Vec::new() };
        let (mut pending, mut seen) = (vec![file], FxHashSet::default());
        while let Some(file) = pending.pop() {
            for error in crate::diagnostics(db, file).into_iter().filter(Diagnostic::is_error) {
                let is_around = |&(item, start): &(Item, _)| (item.syntax(db).range() + start).contains_range(error.range);
                // A method comes after its class.
                let holder = file.items_in(db, TextRange::empty(error.range.start())).filter(is_around).last();
                match holder.map(|(item, _)| (item, item.decl(db))) {
                    Some((item, Decl::Function(_) | Decl::Derivative(_))) if error.code != Code::DuplicateDefinition => _ = faulty.functions.insert(item),
                    _ => faulty.is_general = true,
                }
            }
            faulty.rules.extend(file.rules(db));
            pending.extend(file.imported_files(db).map(|(_, import)| import).filter(|&import| seen.insert(import)));
        }
        faulty
    }

    /// Whether no error lies in what `function` uses.
    pub fn spares(&self, db: &dyn Db, function: Item) -> bool {
        let (mut pending, mut seen) = ([&self.rules[..], &[function]].concat(), FxHashSet::default());
        while let Some(item) = pending.pop().filter(|_| !self.functions.is_empty()) {
            if self.functions.contains(&item) {
                return false;
            }
            pending.extend(callees(db, item).iter().filter(|&&callee| seen.insert(callee)));
        }
        !self.is_general
    }
}
