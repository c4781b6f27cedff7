//! The errors of custom rules that show only in the IR. Only the functions that a rule concerns are lowered.

use ladera_hir::{Code, Db, Diagnostic, Dialect, File, Item, Namespace, TextRange, may_have_rules};
use ladera_ir::Position;
use ladera_lower::{CustomRules, Trial};
use ladera_typeck::{callees, deeper, is_function, owning_class};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) fn check(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    if file.dialect(db) == Dialect::Classic || !may_have_rules(db) {
        return Vec::new();
    }
    let rules = CustomRules::of(db, file);
    let has_errors = |&module: &File| {
        ladera_typeck::diagnostics(db, module)
            .iter()
            .any(Diagnostic::is_error)
    };
    let is_own = |item: &Item| item.file(db) == file;
    let mut tried = Vec::from_iter(rules.with_forward().filter(is_own));
    tried.extend(users_of(db, file, rules.without_forward().collect()));
    if tried.is_empty() || rules.imports.iter().any(has_errors) {
        return Vec::new();
    }
    let Trial {
        mut errors,
        module,
        forward_rules,
    } = ladera_lower::try_out(db, file, &tried);
    for rule in forward_rules.iter().filter(|rule| is_own(&rule.item)) {
        let at = ladera_ad::nonlinearity(&module, rule.function, &rule.tangents, &[]);
        errors.extend(at.map(|at| nonlinear(db, rule.item, at)));
    }
    errors.sort_by_key(|error| error.range.start());
    errors.dedup_by_key(|error| error.range);
    errors
}

/// In source order, the file's functions that are among `ruled` or use one, however indirectly.
fn users_of(db: &dyn Db, file: File, ruled: Vec<Item>) -> Vec<Item> {
    let mut marks = FxHashMap::from_iter(ruled.iter().map(|&item| (item, true)));
    let (mut due, foreign): (Vec<_>, Vec<_>) = ruled.iter().partition(|it| it.file(db) == file);
    if !foreign.is_empty() {
        let has_rules = |&(_, module): &(_, File)| {
            let rules = CustomRules::of(db, module);
            rules.without_forward().next().is_some()
        };
        let sources = FxHashMap::from_iter(file.imported_files(db).filter(has_rules));
        let imports = file.imports(db).map(|(_, import)| import);
        for import in imports.filter(|it| sources.contains_key(&it.module.name)) {
            due.extend(file.dependents(db, &import.ident.name));
        }
    }
    let (mut found, mut seen, mut classes) =
        (Vec::new(), FxHashSet::default(), FxHashSet::default());
    while let Some(item) = due.pop() {
        if !seen.insert(item) || !reaches(db, item, &mut marks) {
            continue;
        }
        if item.decl(db).namespace() == Some(Namespace::Functions) {
            found.extend(is_function(db, item).then_some(item));
            due.extend(file.users(db, item.name(db)));
        } else {
            // A class and its methods can be used without being named.
            let class = owning_class(db, item).unwrap_or(item);
            if classes.insert(class) {
                due.extend(file.dependents(db, class.name(db)));
            }
        }
    }
    found.sort_by_cached_key(|item| item.position(db));
    found
}

/// Whether an item uses, however indirectly, one that is already marked.
fn reaches(db: &dyn Db, item: Item, marks: &mut FxHashMap<Item, bool>) -> bool {
    if let Some(&known) = marks.get(&item) {
        return known;
    }
    marks.insert(item, false);
    let found = deeper(|| {
        callees(db, item)
            .iter()
            .any(|&callee| reaches(db, callee, marks))
    });
    marks.insert(item, found);
    found
}

fn nonlinear(db: &dyn Db, rule: Item, at: Position) -> Diagnostic {
    let (body, name) = (rule.body(db), rule.name(db));
    let is_there = |&range: &TextRange| at.file == 0 && rule.line_column(db, range).line == at.line;
    let statement = body
        .stmts()
        .map(|(id, _)| body.stmt_range(id))
        .find(is_there);
    let range = statement
        .or(rule.decl(db).ident().map(|ident| ident.range))
        .unwrap_or_default();
    let message = format!(
        "the rule `{name}` must be linear in `dval`, so that it can serve reverse mode too"
    );
    let help = "give each tangent as a sum of terms `factor * x.dval`, and let no value, factor or branch depend on a `dval`";
    rule.locate(
        db,
        &Diagnostic::new(Code::NonlinearRule, range, message).help(help),
    )
}

#[test]
fn a_rules_users_are_found_through_classes_and_imports() {
    const LIBRARY: &str = "
def ruled(x: float) -> float:
    return x
@custom_rev(ruled)
def rule(x: float, dx: Out[float], d: float):
    dx += d
class Box:
    x: float
    def __neg__(self) -> float:
        return ruled(self.x)
def make(x: float):
    return Box(x)
def by_operator(x: float) -> float:
    return -make(x)
again = by_operator
def apart(x: float) -> float:
    return make(x).x
";
    const USER: &str = "
import library
from library import make as box, apart
def by_module(x: float) -> float:
    return library.again(x)
def by_operator(x: float) -> float:
    return -box(x)
def further(x: float) -> float:
    return by_operator(x)
def unrelated(x: float) -> float:
    return apart(x)
";
    let mut db = ladera_hir::Database::new();
    let library = File::new(&mut db, "library.loma", LIBRARY);
    let user = File::new(&mut db, "user.loma", USER);
    let link = ("library".into(), ladera_hir::Link::File(library));
    user.link(&mut db, [link].into());
    let users = |file| {
        let ruled = CustomRules::of(&db, file).without_forward().collect();
        Vec::from_iter(users_of(&db, file, ruled).iter().map(|it| it.name(&db)))
    };
    assert_eq!(users(library), ["ruled", "by_operator", "again"]);
    assert_eq!(users(user), ["by_module", "by_operator", "further"]);
}
