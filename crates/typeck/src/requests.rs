//! The derivatives that an item asks for, and the written functions that they are of.

use ladera_hir::{Db, Decl, Direction, Expr, Item, LocalId, NestedId, TextRange};

use rustc_hash::FxHashMap;

use crate::{Derivation, Form, Param, Plan, Signature, Ty, infer, signature};

/// A derivative of a `def` or a `lambda`.
pub(crate) struct Request {
    pub(crate) range: TextRange,
    pub(crate) form: Form,
    /// The item that the function is, or is written in.
    pub(crate) item: Item,
    pub(crate) nested: Option<NestedId>,
    /// The variables of the parameters that it is by.
    pub(crate) wrt: Vec<LocalId>,
    /// Those of its `Out` parameters, and of the `InOut` ones that it is by.
    pub(crate) outputs: Vec<LocalId>,
    pub(crate) updated: Vec<LocalId>,
}

pub(crate) fn requests(db: &dyn Db, item: Item) -> Vec<Request> {
    if let Decl::Derivative(decl) = item.decl(db) {
        let declared = signature(db, item).derivative.and_then(|derivative| {
            let of = signature(db, derivative.operand);
            let derivation = Derivation::new(db, Form::Plain(decl.mode), of);
            request(db, decl.ident.range, &derivation, of)
        });
        return Vec::from_iter(declared);
    }
    if item.file(db).dialect(db) == ladera_hir::Dialect::Classic || !infer(db, item).derives() {
        return Vec::new();
    }
    let (body, types) = (item.body(db), infer(db, item));
    let called = body.exprs().filter_map(|(call, expr)| match expr {
        Expr::Call { args, .. } => match (types.plan(call)?, types.ty(*args.first()?)) {
            _ if matches!(types.plan(args[0]), Some(Plan::Derive(_))) => None,
            (Plan::Derive(derivation), Ty::Function(of)) => {
                request(db, body.expr_range(call), derivation, of)
            }
            _ => None,
        },
        _ => None,
    });
    called.collect()
}

/// By the range of each one's first parameter.
#[salsa::tracked]
fn nested_functions(db: &dyn Db, item: Item) -> FxHashMap<TextRange, NestedId> {
    item.body(db)
        .nested()
        .filter_map(|(id, nested)| Some((nested.params.first()?.range, id)))
        .collect()
}

fn request(
    db: &dyn Db,
    range: TextRange,
    derivation: &Derivation,
    of: &Signature,
) -> Option<Request> {
    let (item, first) = of
        .params
        .first()?
        .origin
        .filter(|_| of.derivative.is_none())?;
    let body = item.body(db);
    let nested = nested_functions(db, item)
        .get(&first)
        .map(|&id| (id, &body[id]));
    let written = match (nested, item.decl(db)) {
        (Some((_, nested)), _) => &nested.params,
        (_, Decl::Function(decl)) => &decl.params,
        _ => return None,
    };
    // A bound method lacks its first parameter.
    let skipped = written.len().checked_sub(of.params.len())?;
    let is_same = |(param, written): (&Param, &ladera_hir::ParamDecl)| {
        (&param.name, param.direction) == (&written.ident.name, written.direction)
    };
    let local = |&position: &usize| match nested {
        Some((_, nested)) => nested.locals[position + skipped],
        None => LocalId::param(position + skipped),
    };
    of.params
        .iter()
        .zip(&written[skipped..])
        .all(is_same)
        .then(|| Request {
            range,
            form: derivation.form,
            item,
            nested: nested.map(|(id, _)| id),
            wrt: derivation.wrt.iter().map(local).collect(),
            outputs: (0..of.params.len())
                .filter(|&at| of.params[at].direction == Direction::Out)
                .map(|at| local(&at))
                .collect(),
            updated: derivation
                .wrt
                .iter()
                .filter(|&&at| of.params[at].direction == Direction::InOut)
                .map(local)
                .collect(),
        })
}
