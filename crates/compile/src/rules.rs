//! The errors of custom rules that show only in the IR. Only the functions that a rule concerns are lowered.

use ladera_hir::{Code, Db, Diagnostic, Dialect, File, Item, TextRange, may_have_rules};
use ladera_ir::Position;
use ladera_lower::{CustomRules, Trial};
use ladera_typeck::{callees, deeper, functions};
use rustc_hash::FxHashMap;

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
    let mut lacks_forward = FxHashMap::from_iter(rules.without_forward().map(|item| (item, true)));
    if !lacks_forward.is_empty() {
        tried.extend(functions(db, file).filter(|&item| reaches(db, item, &mut lacks_forward)));
    }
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
