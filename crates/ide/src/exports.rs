//! What a module offers to the files that import it.

use std::hash::{Hash, Hasher};

use ladera_hir::{Db, Decl, File, Name, Namespace, TextRange, names_from};
use ladera_typeck::signature;
use rustc_hash::FxHasher;

use crate::OutlineKind;

/// The first `limit` of its functions and constants that start with `prefix`, then as many of its types.
pub fn exports(db: &dyn Db, file: File, prefix: &str, limit: usize) -> Vec<(Name, OutlineKind)> {
    let names = |namespace| {
        let names = names_from(db, file, namespace, prefix);
        names
            .take_while(|(name, _)| name.starts_with(prefix))
            .take(limit)
    };
    let all = names(Namespace::Functions).chain(names(Namespace::Classes));
    all.map(|(name, item)| (name.into(), OutlineKind::of(db, item)))
        .collect()
}

/// Changes with whatever the types of an importer can depend on: all but the bodies of functions,
/// which count only by what is inferred from them.
pub fn interface_hash(db: &dyn Db, file: File) -> u64 {
    let mut hasher = FxHasher::default();
    for &item in file.items(db) {
        let (mut range, body) = (item.syntax(db).range(), item.body(db));
        if let (Decl::Function(_), Some(&first)) = (item.decl(db), body.top().first()) {
            let end = body.stmt_range(first).start();
            range = TextRange::new(range.start().min(end), end);
            signature(db, item).hash(&mut hasher);
        }
        item.text(db, range).hash(&mut hasher);
    }
    hasher.finish()
}

#[test]
fn a_body_counts_only_by_its_inferred_result() {
    let hash_changes = |old: &str, new: &str| {
        let text = "N = 3\ndef f(x: float, k: int = 1) -> float:\n    return x + 1.0\ndef g(n: int):\n    return n + 2\n";
        let mut db = crate::Database::new();
        let file = File::new(&mut db, "a.loma", text);
        let before = interface_hash(&db, file);
        file.set_text(&mut db, &text.replace(old, new));
        interface_hash(&db, file) != before
    };
    assert!(!hash_changes("return x + 1.0", "y = x\n    return oops"));
    assert!(!hash_changes("n + 2", "n * 5"));
    assert!(hash_changes("n + 2", "n + 2.5"));
    assert!(hash_changes("int = 1", "int"));
    assert!(hash_changes("N = 3", "N = 4"));
}
