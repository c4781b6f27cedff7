//! `@custom_fwd` and `@custom_rev`.

use ladera_hir::{
    Code, Db, Decl, Diagnostic, Dialect, File, FunctionDecl, Item, Mode, Name, Namespace, Target,
    resolve_member,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::footprint::Footprint;
use crate::interface::interface;
use crate::requests::{Request, requests};
use crate::{Derivation, Form, Ty, callees, signature};

/// The first rule of each mode for each function's name.
#[salsa::tracked]
fn rules(db: &dyn Db, file: File) -> FxHashMap<(Mode, Name), Item> {
    let rule = |item: Item| {
        let (mode, of) = item.decl(db).rule()?;
        Some(((*mode, of.name.clone()), item))
    };
    file.rules(db).into_iter().rev().filter_map(rule).collect()
}

pub(crate) fn has_rule(db: &dyn Db, item: Item) -> bool {
    let has = |mode| rules(db, item.file(db)).contains_key(&(mode, item.name(db).into()));
    item.file(db).dialect(db) == Dialect::Full
        && item.decl(db).namespace() == Some(Namespace::Functions)
        && (has(Mode::Forward) || has(Mode::Reverse))
}

/// The error if `item` is a custom rule that does not fit its function.
pub(crate) fn check_rule(db: &dyn Db, item: Item) -> Option<Diagnostic> {
    let Decl::Function(FunctionDecl {
        rule: Some((mode, of)),
        ident,
        ..
    }) = item.decl(db)
    else {
        return None;
    };
    let invalid = |range, message: String| Some(Diagnostic::new(Code::InvalidRule, range, message));
    let name = &of.name;
    let function = match resolve_member(db, item.file(db), Namespace::Functions, name) {
        Some(Target::Unknown) => return None,
        Some(Target::Item(it))
            if it.file(db) == item.file(db)
                && it != item
                && matches!(it.decl(db), Decl::Function(_)) =>
        {
            it
        }
        _ => {
            return invalid(
                of.range,
                format!("a rule is for another `def` of its own file, and `{name}` is none"),
            );
        }
    };
    let first = rules(db, item.file(db)).get(&(*mode, name.clone()));
    if let Some(&first) = first.filter(|&&first| first != item) {
        let message = format!("`{name}` has a rule for `{}` already", mode.operator());
        let error = invalid(of.range, message)?.note_in(
            first,
            first.decl(db).ident()?.range,
            "this is the first",
        );
        return Some(error.help("remove one of the two"));
    }
    let (primal, own) = (
        signature(db, function),
        interface(db, item).signature.clone(),
    );
    let derivation = Derivation::new(db, Form::Plain(*mode), primal);
    let takes_function = primal
        .params
        .iter()
        .any(|param| Footprint::of(db, &param.ty).holds_function);
    let problem = derivation
        .problem(db, primal)
        .or((takes_function || primal.is_simd)
            .then(|| "it is a kernel, or takes a function".into()));
    if let Some(problem) = problem {
        return invalid(of.range, format!("`{name}` can have no rule: {problem}"));
    }
    let wanted = derivation.signature(primal);
    let is_alike = crate::unify::Table::default()
        .unify(&Ty::Function(own), &Ty::Function(wanted.clone().into()))
        .is_ok();
    let message = format!(
        "this rule must have the signature of `{}({name})`",
        mode.operator()
    );
    let help = format!(
        "that is `def {}`",
        wanted.display(db, &ident.name, Dialect::Full)
    );
    if !is_alike {
        return Some(invalid(ident.range, message)?.help(help));
    }
    let message = format!("this rule uses the derivative of `{name}` that it defines");
    let endless = invalid(ident.range, message)?.help(format!("a rule may call `{name}`; to differentiate its body, move that into a function without a rule"));
    needs_itself(db, item, function, *mode).then_some(endless)
}

/// Whether `rule` leads to a derivative of `function` that it would have to serve.
fn needs_itself(db: &dyn Db, rule: Item, function: Item, mode: Mode) -> bool {
    let has_reverse =
        rules(db, rule.file(db)).contains_key(&(Mode::Reverse, function.name(db).into()));
    let is_served = |request: &Request| match mode {
        Mode::Forward => !has_reverse || request.form == Form::Plain(Mode::Forward),
        Mode::Reverse => request.form != Form::Plain(Mode::Forward),
    };
    let asked = used_by(db, vec![rule])
        .into_iter()
        .flat_map(|item| requests(db, item));
    let differentiated = asked.filter(|request| request.nested.is_none() && is_served(request));
    used_by(db, differentiated.map(|request| request.item).collect()).contains(&function)
}

/// `pending`, and all that they use at any depth.
fn used_by(db: &dyn Db, mut pending: Vec<Item>) -> FxHashSet<Item> {
    let mut found = FxHashSet::default();
    while let Some(item) = pending.pop() {
        if found.insert(item) {
            pending.extend(callees(db, item));
        }
    }
    found
}
