//! What a function, a derivative or a constant shows to its users.

use std::sync::Arc;

use ladera_hir::{
    Code, Db, Decl, DerivativeDecl, Diagnostic, Dialect, Direction, File, FunctionDecl, Help, Item,
    LocalId, Namespace, ParamDecl, Target, TextRange, names_near, resolve_member, resolve_name,
};

use crate::footprint::{Footprint, MAX_SCALARS};
use crate::inference::infer_result;
use crate::recursion::has_circular_interface;
use crate::resolve::{Header, NAME_THE_LENGTH, Resolve, check_contents, tables};
use crate::{Atom, Derivation, Derivative, Form, Intrinsic, Param, Signature, Ty, deeper};

/// The file's functions and derivatives, and its constants that are functions, in source order.
pub fn functions(db: &dyn Db, file: File) -> impl Iterator<Item = Item> {
    let items = file.items(db).iter().copied();
    items.filter(move |&item| {
        item.decl(db).namespace() == Some(Namespace::Functions) && is_function(db, item)
    })
}

/// The function, derivative or constant that `name` spells among the file's own and its imports.
pub fn find_function(db: &dyn Db, file: File, name: &str) -> Option<Item> {
    match resolve_member(db, file, Namespace::Functions, &ladera_hir::name(name))? {
        Target::Item(item) => Some(item),
        _ => None,
    }
}

/// The signature of a function. A constant that is none takes nothing, and gives its value; if it
/// has a type parameter, that is the precision of its use.
pub fn signature(db: &dyn Db, item: Item) -> &Signature {
    &interface(db, item).signature
}

/// False for a constant that is data.
pub fn is_function(db: &dyn Db, item: Item) -> bool {
    !matches!(item.decl(db), Decl::Constant(_)) || interface(db, item).is_function
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Interface {
    pub(crate) signature: Arc<Signature>,
    pub(crate) is_function: bool,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Interface {
    fn of(signature: Signature, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Self {
        Interface {
            signature: signature.into(),
            is_function: true,
            diagnostics: diagnostics.into_iter().collect(),
        }
    }
}

pub(crate) fn interface(db: &dyn Db, item: Item) -> &Interface {
    match item.decl(db) {
        decl @ Decl::Function(_) if !decl.is_inferred() => header(db, item),
        _ => computed(db, item),
    }
}

/// All of a function's signature that is written. A result that is left to inference is an error here.
#[salsa::tracked]
pub(crate) fn header(db: &dyn Db, item: Item) -> Interface {
    match item.decl(db) {
        Decl::Function(decl) => written(db, item, decl),
        _ => Interface::of(Signature::plain(Vec::new(), Ty::Error), None),
    }
}

/// The interface of an item that depends on those of others. A cycle is reported as recursion.
#[salsa::tracked(cycle_result = recursive)]
fn computed(db: &dyn Db, item: Item) -> Interface {
    if has_circular_interface(db, item) {
        return circular(db, item);
    }
    deeper(|| match item.decl(db) {
        Decl::Derivative(decl) => derived(db, item, decl),
        Decl::Function(_) => {
            let (result, header) = (infer_result(db, item), header(db, item));
            Interface::of(
                Signature {
                    result,
                    ..(*header.signature).clone()
                },
                None,
            )
        }
        Decl::Constant(_) => match infer_result(db, item) {
            Ty::Function(signature) => Interface::of(Arc::unwrap_or_clone(signature), None),
            result => {
                let mut signature = Signature::plain(Vec::new(), result.clone());
                result.all(&mut |part| {
                    if let Ty::Param(precision) = part {
                        signature.generics = vec![precision.clone()];
                    }
                    true
                });
                Interface {
                    is_function: false,
                    ..Interface::of(signature, None)
                }
            }
        },
        _ => Interface::of(Signature::unknown(), None),
    })
}

fn recursive(db: &dyn Db, _: salsa::Id, item: Item) -> Interface {
    circular(db, item)
}

fn circular(db: &dyn Db, item: Item) -> Interface {
    match item.decl(db) {
        Decl::Function(_) => Interface::of((*header(db, item).signature).clone(), None),
        Decl::Derivative(_) => Interface::of(Signature::unknown(), None),
        _ => Interface {
            is_function: false,
            ..Interface::of(Signature::plain(Vec::new(), Ty::Error), None)
        },
    }
}

/// The parameter that `written` declares as the variable `local` of `item`, and its error.
pub(crate) fn param(
    db: &dyn Db,
    item: Item,
    written: &ParamDecl,
    local: LocalId,
    ty: Ty,
) -> (Param, Option<Diagnostic>) {
    let (name, range, is_input) = (
        &written.ident.name,
        written.ty.range,
        written.direction == Direction::In,
    );
    let is_full = item.file(db).dialect(db) == Dialect::Full;
    let mut param = Param {
        has_default: written.has_default,
        is_reference: !written.is_bare,
        as_size: (is_full && is_input && ty == Ty::Int)
            .then(|| Atom::Local(item, local, name.clone())),
        tables: tables(&written.ty),
        origin: Some((item, written.range)),
        ..Param::new(name, written.direction, ty)
    };
    let error = check_param_size(db, &param, range).or_else(|| {
        match Footprint::of(db, &param.ty).holds_function {
            _ if !is_full => None,
            true if !is_input => Some(Diagnostic::new(
                Code::FunctionValue,
                range,
                "a parameter that is written cannot hold a function",
            )),
            _ if !is_input && written.has_default => Some(Diagnostic::new(
                Code::CallTypeMismatch,
                written.range,
                "a parameter that is written can have no default",
            )),
            _ => check_contents(db, &param.ty, range),
        }
    });
    if error.is_some() {
        param.ty = Ty::Error;
    }
    (param, error)
}

fn written(db: &dyn Db, item: Item, decl: &FunctionDecl) -> Interface {
    let mut header = Header::new(db, item);
    let constraints = header.constraints(&decl.generics);
    // Ints come first, since the size of any other parameter may name them.
    let is_int = |written: &ParamDecl| written.ty.name() == Some("int");
    let mut positions: Vec<usize> = (0..decl.params.len()).collect();
    positions.sort_by_key(|&position| !is_int(&decl.params[position]));
    for &position in &positions {
        let written = &decl.params[position];
        let ty = header.ty(&written.ty);
        let (param, error) = param(db, item, written, LocalId::param(position), ty);
        header.params.push(param);
        header.diagnostics.extend(error);
    }
    let result = match &decl.result {
        None => Ty::Void,
        Some(_) if item.decl(db).is_inferred() => Ty::Error,
        Some(written) => {
            let result = header.ty(written);
            let refused = check_result(db, item, &result, decl.is_simd, written.range);
            let result = if refused.is_some() { Ty::Error } else { result };
            header.diagnostics.extend(refused);
            result
        }
    };
    let mut params: Vec<_> = positions.into_iter().zip(header.params).collect();
    params.sort_by_key(|&(position, _)| position);
    let signature = Signature {
        generics: header.generics,
        constraints,
        is_simd: decl.is_simd,
        is_open_mpi: decl.is_open_mpi,
        is_complete: decl.is_complete,
        ..Signature::plain(params.into_iter().map(|(_, param)| param).collect(), result)
    };
    Interface::of(signature, header.diagnostics)
}

fn check_param_size(db: &dyn Db, param: &Param, range: TextRange) -> Option<Diagnostic> {
    Footprint::of(db, &param.ty).check(param.is_by_value(), range, || {
        format!("the parameter `{}`", param.name)
    })
}

pub(crate) fn check_result(
    db: &dyn Db,
    item: Item,
    result: &Ty,
    is_simd: bool,
    range: TextRange,
) -> Option<Diagnostic> {
    let (footprint, is_full) = (
        Footprint::of(db, result),
        item.file(db).dialect(db) == Dialect::Full,
    );
    let (code, message) = match result {
        Ty::Error | Ty::Void => return None,
        _ if is_simd => (
            Code::SimdMisuse,
            "an `@simd` function runs once for each work item, and has no result".into(),
        ),
        Ty::List(_) => {
            let refused = Diagnostic::new(
                Code::UnknownSize,
                range,
                "a list is a local, and cannot be returned",
            );
            return Some(refused.help("return an array whose size follows from the parameters, or take an `InOut[list[...]]`"));
        }
        _ if is_full
            && !footprint.holds_function
            && (footprint.holds_unsized_array || result.has_size(crate::Size::is_dynamic)) =>
        {
            let message = format!(
                "the size of the result, `{}`, does not follow from the parameters",
                result.display(db)
            );
            let help = format!("a caller makes room for the result first, so {NAME_THE_LENGTH}");
            return Some(Diagnostic::new(Code::UnknownSize, range, message).help(help));
        }
        _ if is_full => {
            return footprint
                .check(true, range, || "the result".into())
                .or_else(|| check_contents(db, result, range));
        }
        Ty::Array(_) => (
            Code::ArrayResult,
            "a function cannot return an array".into(),
        ),
        _ if footprint.holds_unsized_array => {
            let ty = result.display(db);
            (
                Code::ArrayResult,
                format!("a function cannot return `{ty}`, which holds an array without a length"),
            )
        }
        _ => return footprint.check(true, range, || "the result".into()),
    };
    Some(Diagnostic::new(code, range, message).help("write to an `Out` parameter instead"))
}

/// What a derivative's declaration names as its operand, if that is an item.
pub fn derivative_operand(db: &dyn Db, item: Item) -> Option<Item> {
    let Decl::Derivative(decl) = item.decl(db) else {
        return None;
    };
    match resolve_name(db, item.file(db), Namespace::Functions, &decl.operand.name)? {
        Target::Item(operand) => Some(operand),
        _ => None,
    }
}

fn derived(db: &dyn Db, item: Item, decl: &DerivativeDecl) -> Interface {
    let Some(operand) = derivative_operand(db, item) else {
        return Interface::of(
            Signature::unknown(),
            unknown_operand(db, item.file(db), decl),
        );
    };
    let (inner, form) = (interface(db, operand), Form::Plain(decl.mode));
    if *inner.signature == Signature::unknown()
        || !inner.is_function && inner.signature.result == Ty::Error
    {
        return Interface::of(Signature::unknown(), None);
    }
    let derivation = Derivation::new(db, form, &inner.signature);
    let problem = match inner.is_function {
        true => derivation.problem(db, &inner.signature),
        false => Some("it is no function".into()),
    };
    let signature = Signature {
        derivative: Some(Derivative {
            mode: decl.mode,
            operand,
        }),
        ..derivation.signature(&inner.signature)
    };
    let refused = problem.map(|problem| {
        not_differentiable(
            &format!("`{}`", decl.operand.name),
            &problem,
            decl.operand.range,
        )
    });
    match refused.or_else(|| check_derived(db, &signature, decl.ident.range)) {
        None => Interface::of(signature, None),
        refused => Interface::of(Signature::unknown(), refused),
    }
}

pub(crate) fn not_differentiable(function: &str, problem: &str, range: TextRange) -> Diagnostic {
    Diagnostic::new(
        Code::NotDifferentiable,
        range,
        format!("{function} has no such derivative: {problem}"),
    )
}

/// The error if a derivative's signature has grown past a limit.
pub(crate) fn check_derived(
    db: &dyn Db,
    signature: &Signature,
    range: TextRange,
) -> Option<Diagnostic> {
    if signature.params.len() as u64 > MAX_SCALARS {
        return Some(Diagnostic::new(
            Code::LimitExceeded,
            range,
            "this derivative has more than 65,536 parameters",
        ));
    }
    let too_big = signature
        .params
        .iter()
        .find_map(|param| check_param_size(db, param, range));
    too_big
        .or_else(|| Footprint::of(db, &signature.result).check(true, range, || "the result".into()))
}

fn unknown_operand(db: &dyn Db, file: File, decl: &DerivativeDecl) -> Option<Diagnostic> {
    let ladera_hir::Ident { name, range } = &decl.operand;
    if resolve_name(db, file, Namespace::Functions, name) == Some(Target::Unknown) {
        return None;
    }
    let (message, help) = if Intrinsic::named(name, file.dialect(db)).is_some() {
        let help = "call it from a function of your own, and differentiate that";
        (
            format!("`{name}` is built in, and cannot be differentiated by itself"),
            Some(help.into()),
        )
    } else {
        let others = names_near(db, file, Namespace::Functions, name)
            .filter(|other| *other != decl.ident.name);
        (
            format!("there is no function `{name}` to differentiate"),
            Help::spelling(*range, name, others),
        )
    };
    Some(Diagnostic::new(Code::CallIdNotFound, *range, message).maybe_help(help))
}
