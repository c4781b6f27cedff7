//! Every diagnostic of an item, and of a file.

use std::sync::Mutex;

use ladera_hir::{
    Code, Database, Db, Decl, Definition, Diagnostic, Dialect, Extension, File, Ident, Item,
    Namespace, Stmt, has_repeated_names, in_parallel, lookup,
};
use rustc_hash::FxHashSet;

use crate::classes::class;
use crate::control::flow_errors;
use crate::custom_rules::check_rule;
use crate::growth::check_growth;
use crate::interface::{header, interface};
use crate::recursion::{hides_user_function, is_recursive, recursive_calls, recursive_items};
use crate::resolve::{alias, check_contents, named_type};
use crate::{Ty, fixes, imports, infer, lints, owning_class, rules, signature, summaries};

/// How many items go through each step of a check together, which keeps its code in the processor's cache.
const STRETCH: usize = 48;

/// The file's errors and warnings, in source order, with ranges that count from the start of the file.
pub fn diagnostics(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let (mut all, mut clean) = (Vec::new(), Vec::new());
    let (mut warned, mut has_cycle) = (FxHashSet::default(), false);
    let suspects = suspects(db, file);
    let stretches = suspects.chunks(STRETCH);
    for verdict in stretches.flat_map(|items| verdicts(db, items)) {
        let Verdict { item, found, .. } = verdict;
        all.extend(found.iter().map(|diagnostic| item.locate(db, diagnostic)));
        for (reader, read) in verdict.reads.into_iter().flatten() {
            if !is_ignored(db, *reader, read) && warned.insert((*reader, read.range)) {
                all.push(reader.locate(db, read));
            }
        }
        let hints = verdict.singular.iter().flatten();
        let hints = hints.filter(|hint| !is_ignored(db, item, hint));
        all.extend(hints.map(|hint| item.locate(db, hint)));
        has_cycle |= verdict.is_in_cycle;
        clean.extend(verdict.acquitted(db));
    }
    file.acquit(db, &clean);
    if has_cycle {
        all.extend(
            recursive_calls(db, file).map(|(item, diagnostic)| item.locate(db, &diagnostic)),
        );
    }
    all.sort_by_key(|diagnostic| diagnostic.range.start());
    all
}

struct Verdict<'db> {
    item: Item,
    found: &'db [Diagnostic],
    reads: Option<&'db Vec<(Item, Diagnostic)>>,
    singular: Vec<Option<Diagnostic>>,
    is_in_cycle: bool,
}

impl Verdict<'_> {
    /// The item, unless it must stay a suspect.
    fn acquitted(&self, db: &dyn Db) -> Option<Item> {
        // What these depend on lies deeper than an edit's effects are followed.
        let is_deep = self.reads.is_some()
            || !self.singular.is_empty()
            || self.item.decl(db).rule().is_some();
        // The edit that closes a cycle reaches one of its members, which then stays a suspect.
        (self.found.is_empty() && !is_deep && !self.is_in_cycle).then_some(self.item)
    }
}

fn verdicts<'db>(db: &'db dyn Db, items: &'db [Item]) -> impl Iterator<Item = Verdict<'db>> {
    let is_function = |item: &Item| matches!(item.decl(db), Decl::Function(_));
    let functions = Vec::from_iter(items.iter().copied().filter(is_function));
    functions.iter().for_each(|&item| _ = header(db, item));
    functions.iter().for_each(|&item| _ = infer(db, item));
    items.iter().map(move |&item| {
        let found = item_diagnostics(db, item);
        let is_sound = matches!(item.decl(db), Decl::Function(_) | Decl::Constant(_))
            && !found.iter().any(Diagnostic::is_error);
        let singular = is_sound.then(|| lints::singularities(db, item));
        Verdict {
            item,
            found,
            reads: output_reads(db, item),
            singular: singular.unwrap_or_default(),
            is_in_cycle: is_recursive(db, item),
        }
    })
}

fn output_reads(db: &dyn Db, item: Item) -> Option<&Vec<(Item, Diagnostic)>> {
    match item.decl(db) {
        Decl::Function(_) if item.file(db).dialect(db) == Dialect::Classic => None,
        Decl::Function(_) | Decl::Constant(_) if !infer(db, item).derives() => None,
        Decl::Function(_) | Decl::Derivative(_) | Decl::Constant(_) => {
            lints::output_reads(db, item).as_ref()
        }
        _ => None,
    }
}

/// Does most of a long file's first check on all cores, so that [`diagnostics`] finds it done.
pub fn check_ahead(db: &Database, file: File) {
    /// A thread pays off for this many items.
    const LEAST_PART: usize = 100;
    let items = file.items(db);
    // A cycle is best entered at one place.
    if items.len() < 2 * LEAST_PART || !file.is_unchecked(db) || file.may_recurse(db) {
        return;
    }
    let (shared, suspects) = (Mutex::new(db.clone()), &file.suspects(db));
    let pieces = suspects.len().div_ceil(STRETCH);
    let clean = in_parallel(items.len() / LEAST_PART, pieces, || {
        let db = shared.lock().ok().map(|db| db.clone());
        move |piece| {
            let (db, items) = (db.as_ref()?, suspects.chunks(STRETCH).nth(piece)?);
            let clean = verdicts(db, items).filter_map(|verdict| verdict.acquitted(db));
            let clean = Vec::from_iter(clean);
            // All their users are being checked too.
            items.iter().for_each(|&it| _ = summaries::revise(db, it));
            Some(clean)
        }
    });
    if let Some(clean) = clean
        .into_iter()
        .map(Option::flatten)
        .collect::<Option<Vec<_>>>()
    {
        file.acquit(db, &clean.concat());
    }
}

/// The items to ask again: those that an edit has reached, and the users of each function whose
/// body now means something else to them.
fn suspects(db: &dyn Db, file: File) -> Vec<Item> {
    let mut seen = FxHashSet::default();
    loop {
        let suspects = file.suspects(db);
        let has_cycle = suspects.iter().any(|&item| is_recursive(db, item));
        let in_cycles = has_cycle.then(|| recursive_items(db, file));
        let all = suspects.iter().chain(in_cycles.into_iter().flatten());
        let mut pending = Vec::from_iter(all.copied().filter(|item| !seen.contains(item)));
        if pending.is_empty() {
            return suspects;
        }
        while let Some(item) = pending.pop() {
            if seen.insert(item) {
                pending.extend(summaries::revise(db, item));
            }
        }
    }
}

/// All that is wrong with one item, except for its part in a cycle of calls.
#[salsa::tracked(returns(deref))]
pub fn item_diagnostics(db: &dyn Db, item: Item) -> Vec<Diagnostic> {
    let (syntax, decl, body) = (item.syntax(db), item.decl(db), item.body(db));
    let mut found = Vec::new();
    let is_classic = item.file(db).dialect(db) == Dialect::Classic;
    match decl {
        Decl::Function(_) => {
            found.extend_from_slice(&header(db, item).diagnostics);
            found.extend(
                check_rule(db, item)
                    .into_iter()
                    .chain(check_method(db, item)),
            );
            if is_classic {
                rules::check(body, &mut found);
            }
        }
        Decl::Derivative(_) => found.extend_from_slice(&interface(db, item).diagnostics),
        Decl::Class(decl) => {
            let class = class(db, item);
            found.extend_from_slice(&class.diagnostics);
            let fields = class
                .fields
                .iter()
                .zip(&decl.fields)
                .filter(|_| !is_classic);
            found
                .extend(fields.filter_map(|(field, written)| {
                    check_contents(db, &field.ty, written.ty.range)
                }));
        }
        Decl::Alias(_) => found.extend_from_slice(&alias(db, item).1),
        Decl::Import(imports) => imports::check(db, item, imports, &mut found),
        Decl::Constant(_) | Decl::Other(_) => {}
    }
    if body.exprs().len() + body.stmts().len() > 0 || matches!(decl, Decl::Function(_)) {
        found.extend_from_slice(&infer(db, item).diagnostics);
        match is_classic {
            true => found.extend(missing_classic_return(db, item)),
            false => found.extend(
                flow_errors(db, item)
                    .into_iter()
                    .chain(check_growth(db, item)),
            ),
        }
    }
    found.extend(decl.ident().and_then(|ident| check_name(db, item, ident)));
    found.retain(|diagnostic| !diagnostic.may_follow_syntax_error(&syntax.chunk));
    found.extend_from_slice(&syntax.diagnostics);
    found.extend(syntax.extensions.iter().map(not_classic));

    drop_repeats_in_blocks(&mut found);
    if is_classic {
        fixes::attach(db, item, &mut found);
    }

    // In a function with errors, a lint would mostly see their consequences.
    let is_sound = !found.iter().any(Diagnostic::is_error) && !body.has_syntax_errors();
    if matches!(decl, Decl::Function(_)) {
        if is_sound {
            lints::check(db, item, &mut found);
        }
        if is_sound || !is_classic {
            found.extend(lints::data_races(db, item));
        }
    }
    if is_sound && decl.namespace() != Some(Namespace::Classes) {
        found.extend(lints::zero_gradients(db, item));
    }
    found.retain(|diagnostic| !is_ignored(db, item, diagnostic));
    fixes::spare_comments(&syntax.chunk, &mut found);
    found
}

fn is_ignored(db: &dyn Db, item: Item, diagnostic: &Diagnostic) -> bool {
    let comment = item
        .syntax(db)
        .chunk
        .comment_after(diagnostic.range.start());
    !diagnostic.is_error() && comment.is_some_and(|comment| ignores(comment, diagnostic.code))
}

/// Moving a name's declarations out of their blocks leaves one, so their repetition is no second error.
fn drop_repeats_in_blocks(found: &mut Vec<Diagnostic>) {
    let is_nested =
        |found: &&Diagnostic| found.code == Code::DeclarationNotOutmostLevel && found.is_error();
    let nested: FxHashSet<_> = found
        .iter()
        .filter(is_nested)
        .map(|found| found.range)
        .collect();
    found.retain(|found| {
        found.code != Code::DuplicateVariable
            || !nested.contains(&found.range)
            || !found
                .related
                .iter()
                .all(|first| nested.contains(&first.range))
    });
}

fn not_classic(extension: &Extension) -> Diagnostic {
    let message = format!("{} is not part of classic loma", extension.what);
    Diagnostic::new(Code::NotClassic, extension.range, message).maybe_help(extension.help.clone())
}

/// Most functions end in a `return`, which spares them the walk.
fn missing_classic_return(db: &dyn Db, item: Item) -> Option<Diagnostic> {
    let (body, has_result) = (item.body(db), signature(db, item).result != Ty::Void);
    let ends_well = body
        .top()
        .last()
        .is_some_and(|&last| matches!(body[last], Stmt::Return(_)));
    (has_result && !ends_well).then(|| flow_errors(db, item).into_iter().next())?
}

fn check_method(db: &dyn Db, item: Item) -> Option<Diagnostic> {
    let (Decl::Function(decl), class) = (item.decl(db), owning_class(db, item)?) else {
        return None;
    };
    let Ident { name, range } = &decl.ident;
    let (code, message) = match signature(db, item).params.first().map(|own| &own.ty) {
        _ if name == "__init__" => (
            Code::UnsupportedSyntax,
            format!(
                "a class has no `__init__`: `{}(...)` takes its fields",
                class.name(db)
            ),
        ),
        _ if name == "__setitem__"
            || name.starts_with("__i")
                && ["__iadd__", "__isub__", "__imul__", "__itruediv__"]
                    .contains(&name.as_str()) =>
        {
            (
                Code::UnsupportedSyntax,
                format!(
                    "loma never calls `{name}`: `a += b` means `a = a + b`, and only arrays have assignable elements"
                ),
            )
        }
        _ if self::class(db, class).field_numbers.contains_key(name) => (
            Code::DuplicateDefinition,
            format!("`{name}` is a field too"),
        ),
        Some(Ty::Struct(owner)) if owner.class == Some(class) => return None,
        Some(Ty::Error) => return None,
        _ if !decl.is_complete => return None,
        _ => (
            Code::FuncArgNotAnnotated,
            "a method's first parameter is its object: `self`".into(),
        ),
    };
    Some(Diagnostic::new(code, *range, message))
}

/// Whether the comment holds `loma: ignore[...]` with `code` among those listed.
fn ignores(comment: &str, code: Code) -> bool {
    comment.split('#').any(|part| {
        let listed = part
            .trim_start()
            .strip_prefix("loma:")
            .and_then(|rest| rest.trim_start().strip_prefix("ignore"))
            .and_then(|rest| rest.trim_start().strip_prefix('['));
        let listed = listed.and_then(|rest| rest.split_once(']'));
        listed.is_some_and(|(codes, _)| {
            codes
                .split(',')
                .any(|listed| listed.trim() == code.as_str())
        })
    })
}

fn check_name(db: &dyn Db, item: Item, Ident { name, range }: &Ident) -> Option<Diagnostic> {
    let (file, namespace) = (item.file(db), item.decl(db).namespace()?);
    let is_class = namespace == Namespace::Classes;
    let duplicate = |message| {
        Diagnostic::new(Code::DuplicateDefinition, *range, message).help("choose another name")
    };
    if has_repeated_names(db, file)
        && let Some(Definition::Item(first)) =
            lookup(db, file, namespace, item.decl(db).defined_names().pop()?)
        && first != item
    {
        let first_range = first.decl(db).ident()?.range;
        return Some(duplicate(format!("`{name}` is defined twice")).note_in(
            first,
            first_range,
            "first defined here",
        ));
    }
    if !is_class {
        return (file.dialect(db) == Dialect::Classic && hides_user_function(name)).then(|| {
            let message =
                format!("calls of `{name}` go to the built-in function, never to this one");
            Diagnostic::new(Code::ShadowedByIntrinsic, *range, message).help("choose another name")
        });
    }
    if matches!(name.as_str(), "int" | "float") {
        return Some(duplicate(format!("`{name}` is a built-in type")));
    }
    let primal = named_type(db, file, name.strip_prefix("_d")?)
        .filter(|ty| !matches!(ty, Ty::Int | Ty::Error))?;
    Some(duplicate(format!(
        "`{name}` is already the name of `{}`",
        primal.diff(1).display(db)
    )))
}
