//! Hover: the type of any expression or variable, a function's or derivative's full signature, and a
//! struct's fields.

use std::fmt::Write;

use ladera_hir::{
    Db, Decl, Expr, ExprId, File, Item, LocalId, LocalKind, TextRange, TextSize, TypeRef,
    TypeRefKind,
};
use ladera_typeck::{
    Callee, Conversion, Struct, Ty, find_function, infer, resolve_type, signature,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    pub range: TextRange,
    /// Loma source.
    pub code: String,
    /// A sentence, with code between backticks.
    pub note: Option<String>,
}

/// What can be hovered over.
enum Target<'a> {
    Function(Callee),
    Class(Item),
    Field(&'a str, &'a TypeRef),
    Type(&'a TypeRef),
    Local(LocalId),
    Expr(ExprId),
}

/// Describes the innermost thing at `offset`. A cursor just after a name still means that name.
pub fn hover(db: &dyn Db, file: File, offset: TextSize) -> Option<Hover> {
    let (item, start, range, target) =
        file.items_in(db, TextRange::empty(offset))
            .find_map(|(item, start)| {
                target_at(db, item, offset - start)
                    .map(|(range, target)| (item, start, range, target))
            })?;
    let (code, note) = describe(db, item, target)?;
    Some(Hover {
        range: range + start,
        code,
        note,
    })
}

fn target_at(db: &dyn Db, item: Item, offset: TextSize) -> Option<(TextRange, Target<'_>)> {
    let mut best: Option<(TextRange, Target)> = None;
    let following = item.syntax(db).chunk.text().get(usize::from(offset)..)?;
    let points_back = !following.starts_with(|c| is_word(c) || "+-*/<>=".contains(c));
    let mut offer = |range: TextRange, target| {
        let ends_here =
            points_back && range.end() == offset && item.text(db, range).ends_with(is_word);
        if (range.contains(offset) || ends_here)
            && best
                .as_ref()
                .is_none_or(|(other, _)| range.len() < other.len())
        {
            best = Some((range, target));
        }
    };
    let mut types = Vec::new();
    match item.decl(db) {
        Decl::Function(function) => {
            offer(
                function.ident.range,
                Target::Function(Callee::Function(item)),
            );
            types.extend(
                function
                    .params
                    .iter()
                    .map(|param| &param.ty)
                    .chain(&function.result),
            );
        }
        Decl::Derivative(derivative) => {
            let operator = TextRange::new(
                derivative.ident.range.end(),
                derivative.operand.range.start(),
            );
            offer(
                derivative.ident.range,
                Target::Function(Callee::Function(item)),
            );
            if let Some(operand) = find_function(db, item.file(db), &derivative.operand.name) {
                offer(
                    derivative.operand.range,
                    Target::Function(Callee::Function(operand)),
                );
            }
            offer(
                derivative.ident.range.cover(operator),
                Target::Function(Callee::Function(item)),
            );
        }
        Decl::Class(class) => {
            offer(class.ident.range, Target::Class(item));
            for field in &class.fields {
                offer(
                    field.ident.range,
                    Target::Field(&field.ident.name, &field.ty),
                );
                types.push(&field.ty);
            }
        }
        Decl::Other(_) => {}
    }
    let body = item.body(db);
    for (id, local) in body.locals() {
        offer(local.ident.range, Target::Local(id));
        if let LocalKind::Declared(ty) = &local.kind {
            types.push(ty);
        }
    }
    while let Some(ty) = types.pop() {
        offer(ty.range, Target::Type(ty));
        if let TypeRefKind::Array(inner, _) | TypeRefKind::Diff(inner) = &ty.kind {
            types.push(inner);
        }
    }
    for (id, expr) in body.exprs() {
        match expr {
            Expr::Field { field, .. } => offer(field.range, Target::Expr(id)),
            Expr::Call { callee: name, .. } => {
                infer(db, item)
                    .callee(id)
                    .into_iter()
                    .for_each(|callee| offer(name.range, Target::Function(callee)));
            }
            _ => {}
        }
        offer(body.expr_range(id), Target::Expr(id));
    }
    best
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn describe(db: &dyn Db, item: Item, target: Target) -> Option<(String, Option<String>)> {
    let known = |ty: &Ty| (*ty != Ty::Error).then(|| ty.display(db));
    let code = match target {
        Target::Function(callee) => return function(db, callee),
        Target::Class(class) => fields(
            db,
            Struct {
                class: Some(class),
                order: 0,
            },
        ),
        Target::Field(name, ty) => {
            format!("{name} : {}", known(&resolve_type(db, item.file(db), ty))?)
        }
        Target::Type(ty) => match resolve_type(db, item.file(db), ty) {
            Ty::Struct(owner) => fields(db, owner),
            other => known(&other)?,
        },
        Target::Local(local) => {
            let ty = known(infer(db, item).local_ty(local))?;
            match signature(db, item).params.get(local.index()) {
                Some(param) => param.display(db),
                None => format!("{} : {ty}", item.body(db)[local].ident.name),
            }
        }
        Target::Expr(expr) => {
            let types = infer(db, item);
            let code = match &item.body(db)[expr] {
                Expr::Local(local) => describe(db, item, Target::Local(*local))?.0,
                Expr::Field { field, .. } => format!("{} : {}", field.name, known(types.ty(expr))?),
                _ => known(types.ty(expr))?,
            };
            let note = match types.conversion(expr) {
                Some(Conversion::IntToFloat) => Some("Converted to `float` here.".into()),
                Some(Conversion::FloatToInt) => {
                    Some("Converted to `int` here, towards zero.".into())
                }
                Some(Conversion::TruthToIndex) | None => None,
            };
            return Some((code, note));
        }
    };
    Some((code, None))
}

fn fields(db: &dyn Db, owner: Struct) -> String {
    let mut code = format!("class {}:", Ty::Struct(owner).display(db));
    for field in owner.fields(db) {
        _ = write!(code, "\n    {} : {}", field.name, field.ty.display(db));
    }
    code
}

fn function(db: &dyn Db, callee: Callee) -> Option<(String, Option<String>)> {
    let signature = callee.signature(db);
    let (name, note) = match (callee, signature.derivative) {
        (Callee::Intrinsic(intrinsic), _) => (intrinsic.name(), Some("Built in.".into())),
        (Callee::Function(item), Some(derivative)) => {
            let (mode, operand) = (derivative.mode, derivative.operand.name(db));
            (
                item.name(db),
                Some(format!("{mode:?}-mode derivative of `{operand}`.")),
            )
        }
        (Callee::Function(item), None) if matches!(item.decl(db), Decl::Function(_)) => {
            (item.name(db), None)
        }
        // A derivative whose operand is in error has no signature.
        (Callee::Function(_), None) => return None,
    };
    let decorators = [
        (signature.is_open_mpi, "@openMpi\n"),
        (signature.is_simd, "@simd\n"),
    ];
    let decorators: String = decorators
        .into_iter()
        .filter_map(|(has, text)| has.then_some(text))
        .collect();
    Some((
        format!("{decorators}def {}", signature.display(db, name)),
        note,
    ))
}
