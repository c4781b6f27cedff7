//! A declaration for a variable that is assigned without one.

use ladera_hir::{
    Code, Diagnostic, Dialect, Direction, Edit, Expr, ExprId, Help, LocalKind, Stmt, TextRange,
    closest,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Function;
use crate::{Callee, Intrinsic, Ty};

pub(super) fn attach(function: &Function, diagnostics: &mut [Diagnostic]) {
    let (body, types) = (function.body, function.types);
    let mut other_types = FxHashMap::<_, Vec<&Ty>>::default();
    let mut store = |target: ExprId, ty| {
        if let Expr::Local(local) = body[target]
            && ty != types.local_ty(local)
        {
            other_types.entry(local).or_default().push(ty);
        }
    };
    for (_, stmt) in body.stmts() {
        if let Stmt::Assign { target, value } = *stmt {
            store(target, types.ty(value));
        }
    }
    for (id, expr) in body.exprs() {
        let (Expr::Call { args, .. }, Some(callee)) = (expr, types.callee(id)) else {
            continue;
        };
        if let (Callee::Intrinsic(Intrinsic::AtomicAdd), &[target, amount]) = (callee, &args[..]) {
            store(target, types.ty(amount));
            continue;
        }
        for (&arg, param) in args
            .iter()
            .zip(&callee.signature(function.db, Dialect::Classic).params)
        {
            if param.direction == Direction::Out {
                store(arg, &param.ty);
            }
        }
    }
    let (mut read, mut unresolved) = (vec![0u32; body.locals().len()], FxHashSet::default());
    for (_, expr) in body.exprs() {
        match expr {
            Expr::Local(local) => read[local.index()] += 1,
            Expr::Name(ident) => _ = unresolved.insert(&ident.name),
            _ => {}
        }
    }
    for (_, stmt) in body.stmts() {
        if let Stmt::Assign { target, .. } = *stmt
            && let Expr::Local(local) = body[target]
        {
            read[local.index()] -= 1;
        }
    }
    let (mut assigned, mut declared) = (FxHashMap::default(), FxHashSet::default());
    for (id, local) in body.locals() {
        match local.kind {
            LocalKind::Assigned => _ = assigned.insert(local.ident.range, id),
            _ => _ = declared.insert(&local.ident.name),
        }
    }

    for diagnostic in diagnostics {
        let (Code::UndeclaredVariable, Some(&local)) =
            (diagnostic.code, assigned.get(&diagnostic.range))
        else {
            continue;
        };
        let (name, mut ty) = (&body[local].ident.name, types.local_ty(local));
        if *ty == Ty::Error || declared.contains(name) {
            continue;
        }
        let others = other_types.get(&local).map_or(&[][..], Vec::as_slice);
        // A float holds ints too, so only a first int leaves the type in doubt.
        let is_certain = (others.iter()).all(|other| *ty == Ty::Float && **other == Ty::Int);
        if *ty == Ty::Int && others.contains(&&Ty::Float) {
            ty = &Ty::Float;
        }
        let (annotation, at) = (
            format!(" : {}", ty.display_in(function.db, Dialect::Classic)),
            diagnostic.range,
        );
        let declaration = format!("{name}{annotation}");
        let edit = match body.outermost_start(at.start()) == Some(at.start()) {
            true => Some(Edit {
                range: TextRange::empty(at.end()),
                text: annotation,
            }),
            false => (function.item).insert_above(
                function.db,
                at.start(),
                std::slice::from_ref(&declaration),
            ),
        };
        let Some(Edit { range, text }) = edit else {
            continue;
        };
        let help = Help::new(format!("declare it: `{declaration}`")).replace(range, text);
        // A name that is never read, or is close to another, is more likely a slip.
        let names = body.locals().map(|(_, other)| other.ident.name.as_str());
        let is_meant =
            read[local.index()] > 0 && !unresolved.contains(name) && closest(name, names).is_none();
        match diagnostic.help {
            Some(_) => diagnostic.alternatives.push(help),
            None => {
                diagnostic.help = Some(help.with_safety(function.safe_if(is_certain && is_meant)));
            }
        }
    }
}
