//! `In` or `Out` for a parameter that has neither.

use ladera_hir::{Code, Decl, Diagnostic, Dialect, Direction, Expr, ExprId, Help, Stmt};

use super::Function;
use crate::Ty;

#[derive(Clone, Copy, Default)]
struct Usage {
    mentions: u32,
    writes: u32,
    /// It is passed to a function that may or may not write it.
    escapes: bool,
}

fn usages(function: &Function) -> Vec<Usage> {
    let body = function.body;
    let mut usages = vec![Usage::default(); body.locals().len()];
    let root = |place: ExprId| body.place_root(place).map(|local| local.index());
    for (_, stmt) in body.stmts() {
        if let Stmt::Assign { target, .. } = *stmt
            && let Some(local) = root(target)
        {
            usages[local].writes += 1;
        }
    }
    for (id, expr) in body.exprs() {
        match expr {
            Expr::Local(local) => usages[local.index()].mentions += 1,
            Expr::Call { args, .. } => {
                let callee = function.types.callee(id);
                let signature =
                    callee.map(|callee| callee.signature(function.db, Dialect::Classic));
                let known = signature.filter(|s| s.is_complete && s.params.len() == args.len());
                for (position, &arg) in args.iter().enumerate() {
                    match (root(arg), known.map(|s| s.params[position].direction)) {
                        (Some(local), Some(Direction::Out)) => usages[local].writes += 1,
                        (Some(local), None) => usages[local].escapes = true,
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
    usages
}

pub(super) fn attach(function: &Function, diagnostics: &mut [Diagnostic]) {
    let Decl::Function(decl) = function.item.decl(function.db) else {
        return;
    };
    let locals: Vec<_> = function.body.locals().zip(usages(function)).collect();
    for diagnostic in diagnostics {
        let (Code::FuncArgNotAnnotated, Some([open, close])) = (
            diagnostic.code,
            diagnostic.help.as_ref().map(|help| &help.edits[..]),
        ) else {
            continue;
        };
        let position = (decl.params).partition_point(|param| param.range.end() < close.range.end());
        let Some(&((local, _), usage)) = locals.get(position).filter(|_| open.text == "In[") else {
            continue;
        };
        let written = open.range.cover(close.range);
        let mark = |message: &str, direction| Help::new(message).wrap(written, direction, "]");
        let is_array = matches!(function.types.local_ty(local), Ty::Array(_));
        let (help, other, is_certain) = match usage.writes {
            0 => (
                mark("the function only reads it: mark it `In`", "In["),
                mark("mark it `Out`", "Out["),
                !usage.escapes,
            ),
            // A scalar or a struct that is also read may be meant as the function's own copy.
            writes => (
                mark("the function writes it: mark it `Out`", "Out["),
                mark("mark it `In`, so that the caller sees no change", "In["),
                is_array || writes == usage.mentions,
            ),
        };
        diagnostic.help = Some(help.with_safety(function.safe_if(is_certain)));
        diagnostic
            .alternatives
            .extend((!is_certain).then_some(other));
    }
}
