//! Every diagnostic of an item, and of a file.

use ladera_hir::{
    Code, Db, Decl, Definition, Diagnostic, Dialect, Extension, File, Ident, Item, Namespace,
    lookup,
};
use rustc_hash::FxHashSet;

use crate::classes::class;
use crate::recursion::{hides_user_function, recursive_calls};
use crate::resolve::named_type;
use crate::signature::checked_signature;
use crate::{Ty, fixes, infer, lints, rules, signature};

/// The file's errors and warnings, in source order, with ranges that count from the start of the file.
pub fn diagnostics(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let (mut all, mut clean) = (Vec::new(), Vec::new());
    let mut warned = FxHashSet::default();
    for item in file.suspects(db) {
        let found = item_diagnostics(db, item);
        all.extend(found.iter().map(|diagnostic| item.locate(db, diagnostic)));
        let reads = match item.decl(db) {
            Decl::Derivative(_) => lints::output_reads(db, item).as_ref(),
            _ => None,
        };
        for (reader, read) in reads.into_iter().flatten() {
            if !is_ignored(db, *reader, read) && warned.insert((*reader, read.range)) {
                all.push(reader.locate(db, read));
            }
        }
        clean.extend((found.is_empty() && reads.is_none()).then_some(item));
    }
    file.acquit(db, &clean);
    all.extend(recursive_calls(db, file).map(|(item, diagnostic)| item.locate(db, &diagnostic)));
    all.sort_by_key(|diagnostic| diagnostic.range.start());
    all
}

/// All that is wrong with one item, except for its part in a cycle of calls.
#[salsa::tracked(returns(deref))]
pub fn item_diagnostics(db: &dyn Db, item: Item) -> Vec<Diagnostic> {
    let (syntax, decl) = (item.syntax(db), item.decl(db));
    let mut found = Vec::new();
    match decl {
        Decl::Function(function) => {
            found.extend_from_slice(&checked_signature(db, item).diagnostics);
            found.extend_from_slice(&infer(db, item).diagnostics);
            rules::check(
                item.body(db),
                function,
                &signature(db, item).result,
                &mut found,
            );
        }
        Decl::Derivative(_) => found.extend_from_slice(&checked_signature(db, item).diagnostics),
        Decl::Class(_) => found.extend_from_slice(&class(db, item).diagnostics),
        Decl::Other(_) => {}
    }
    found.extend(decl.ident().and_then(|ident| check_name(db, item, ident)));
    found.retain(|diagnostic| !diagnostic.may_follow_syntax_error(&syntax.chunk));
    if item.file(db).dialect(db) == Dialect::Full {
        let relaxed = found
            .iter_mut()
            .filter(|it| may_be_right_in_full(db, item, it));
        relaxed.for_each(blame_classic_rules);
    }
    found.extend_from_slice(&syntax.diagnostics);
    found.extend(
        syntax
            .extensions
            .iter()
            .map(|extension| not_classic(extension, item.file(db).dialect(db))),
    );

    drop_repeats_in_blocks(&mut found);
    fixes::attach(db, item, &mut found);

    // In a function with errors, a lint would mostly see their consequences.
    if matches!(decl, Decl::Function(_))
        && !found.iter().any(Diagnostic::is_error)
        && !item.body(db).has_syntax_errors()
    {
        lints::check(db, item, &mut found);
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

/// Says why a construct of the full dialect is refused.
pub(crate) fn full_only(what: &str, dialect: Dialect) -> String {
    match dialect {
        Dialect::Classic => format!("{what} is not part of classic loma"),
        Dialect::Full => format!("{what} belongs to the full dialect, which is not supported yet"),
    }
}

/// The full dialect relaxes many of the classic rules, but it makes no misspelt name right.
fn may_be_right_in_full(db: &dyn Db, item: Item, diagnostic: &Diagnostic) -> bool {
    let text = &item.syntax(db).chunk.text()[diagnostic.range];
    match (diagnostic.code, &diagnostic.help) {
        (Code::CallIdNotFound, _) if matches!(text, "int" | "float" | "Diff") => true,
        (Code::UndeclaredVariable, _) if matches!(text, "pi" | "inf") => true,
        (_, Some(help)) if help.is_spelling() => false,
        // An assignment declares its name there.
        (Code::UndeclaredVariable, None) => {
            let mut locals = item.body(db).locals();
            locals.any(|(_, local)| local.ident.range == diagnostic.range)
        }
        (Code::CallIdNotFound, None)
        | (
            Code::UnknownType
            | Code::StructMemberNotFound
            | Code::DuplicateDefinition
            | Code::RecursiveStruct
            | Code::MissingReturn
            | Code::LimitExceeded,
            _,
        ) => false,
        _ => true,
    }
}

fn blame_classic_rules(diagnostic: &mut Diagnostic) {
    if diagnostic.is_error() && !diagnostic.message_with_help().contains("not supported yet") {
        diagnostic.message += " (by the classic rules: the full dialect is not supported yet)";
    }
}

fn not_classic(extension: &Extension, dialect: Dialect) -> Diagnostic {
    let message = full_only(&extension.what, dialect);
    Diagnostic::new(Code::NotClassic, extension.range, message).maybe_help(extension.help.clone())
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
    let (file, is_class) = (item.file(db), matches!(item.decl(db), Decl::Class(_)));
    let namespace = if is_class {
        Namespace::Classes
    } else {
        Namespace::Functions
    };
    let duplicate = |message| {
        Diagnostic::new(Code::DuplicateDefinition, *range, message).help("choose another name")
    };
    if let Some(Definition::Item(first)) = lookup(db, file, namespace, name.clone())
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
        return hides_user_function(name).then(|| {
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
