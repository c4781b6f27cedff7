//! Whether a function can be lowered although its file, or an import, has errors elsewhere.

use ladera_hir::{Code, Db, Decl, Diagnostic, File, Item, TextRange, TextSize};
use ladera_typeck::{Ty, callees, constructor, infer, signature};
use rustc_hash::{FxHashMap, FxHashSet};

/// Checks only the files that it is led to, each once.
#[derive(Default)]
pub struct Soundness {
    /// The functions that have errors. `None` if an error may reach code that calls none of them: one
    /// in a class, a constant or a name.
    files: FxHashMap<File, Option<FxHashSet<Item>>>,
}

fn faulty_functions(db: &dyn Db, file: File) -> Option<FxHashSet<Item>> {
    let function = |error: Diagnostic| {
        let is_around = |&(item, start): &(Item, TextSize)| {
            (item.syntax(db).range() + start).contains_range(error.range)
        };
        // A method comes after its class.
        let (item, _) = file
            .items_in(db, TextRange::empty(error.range.start()))
            .filter(is_around)
            .last()?;
        let is_function = matches!(item.decl(db), Decl::Function(_) | Decl::Derivative(_));
        (is_function && error.code != Code::DuplicateDefinition).then_some(item)
    };
    crate::diagnostics(db, file)
        .into_iter()
        .filter(Diagnostic::is_error)
        .map(function)
        .collect()
}

impl Soundness {
    /// Whether no error lies in what `function` uses.
    pub fn holds(&mut self, db: &dyn Db, function: Item) -> bool {
        let (mut pending, mut seen, mut files) =
            (vec![function], FxHashSet::default(), FxHashSet::default());
        while let Some(item) = pending.pop() {
            if !seen.insert(item) {
                continue;
            }
            let file = item.file(db);
            let faulty = self
                .files
                .entry(file)
                .or_insert_with(|| faulty_functions(db, file));
            if faulty.as_ref().is_none_or(|faulty| faulty.contains(&item)) {
                return false;
            }
            // Lowering finds rules without a call.
            if files.insert(file) {
                pending.extend(file.rules(db));
            }
            pending.extend(callees(db, item));
            let own = if let Decl::Class(_) = item.decl(db) {
                constructor(db, item)
            } else {
                signature(db, item)
            };
            let locals = item
                .body(db)
                .locals()
                .map(|(local, _)| infer(db, item).local_ty(local));
            let mut is_known = |part: &Ty| {
                if let Ty::Struct(inner) = part {
                    pending.extend(inner.class);
                }
                *part != Ty::Error
            };
            if !own.types().chain(locals).all(|ty| ty.all(&mut is_known)) {
                return false;
            }
        }
        true
    }
}
