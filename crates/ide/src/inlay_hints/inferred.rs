//! Hints for what the full dialect leaves to inference, unless it is plain from the line.

use ladera_hir::{
    Body, Clause, Db, Decl, Expr, ExprId, Item, LocalKind, Stmt, TextSize, TypeRef, TypeRefKind,
    UnaryOp,
};
use ladera_syntax::Node;
use ladera_syntax::SyntaxKind::ParamList;
use ladera_typeck::{Callee, Inference, Site, Ty, infer, is_function, signature};

use super::{InlayHint, InlayKind};
use crate::docs::definition_at;
use crate::label::{self, Label};

struct Hinter<'a> {
    db: &'a dyn Db,
    item: Item,
    start: TextSize,
    body: &'a Body,
    types: &'a Inference,
    hints: &'a mut Vec<InlayHint>,
}

pub(super) fn add(db: &dyn Db, item: Item, hints: &mut Vec<InlayHint>) {
    let (start, body, types) = (item.start(db), item.body(db), infer(db, item));
    let mut hinter = Hinter {
        db,
        item,
        start,
        body,
        types,
        hints,
    };
    hinter.header();
    hinter.variables();
    hinter.calls();
}

impl Hinter<'_> {
    fn push(&mut self, at: TextSize, kind: InlayKind, label: String, tooltip: Option<String>) {
        if !self.item.syntax(self.db).chunk.is_damaged(at) {
            let offset = self.start + at;
            self.hints.push(InlayHint {
                offset,
                kind,
                label,
                tooltip,
            });
        }
    }

    fn ty(&mut self, at: TextSize, before: &str, ty: &Ty) {
        if label::is_known(ty) {
            self.push(
                at,
                InlayKind::Type,
                format!("{before}{}", ty.display(self.db)),
                None,
            );
        }
    }

    fn holes(&mut self, written: &TypeRef, ty: &Ty) {
        if written.parts().any(|part| part.kind == TypeRefKind::Hole) {
            self.ty(written.range.end(), " = ", ty);
        }
    }

    fn result(&mut self, function: Option<Node>, written: Option<&TypeRef>, ty: &Ty) {
        let (Some(params), Some(written)) = (function.and_then(|it| it.child(ParamList)), written)
        else {
            return;
        };
        match written.range.start() < params.range().end() {
            true => self.ty(params.range().end(), " -> ", ty),
            false => self.holes(written, ty),
        }
    }

    fn header(&mut self) {
        let (db, item, syntax) = (self.db, self.item, self.item.syntax(self.db));
        match item.decl(db) {
            Decl::Function(function) => {
                self.result(
                    syntax.node(),
                    function.result.as_ref(),
                    &signature(db, item).result,
                );
            }
            Decl::Constant(_) if is_function(db, item) => {
                if !signature(db, item).is_complete {
                    return;
                }
                let label = Label::new(db, "", signature(db, item), ladera_hir::Dialect::Full).text;
                self.push(
                    syntax.range().end(),
                    InlayKind::DerivativeSignature,
                    label,
                    None,
                );
            }
            Decl::Constant(constant) => {
                let ty = label::constant_type(db, item);
                let value = self
                    .body
                    .top()
                    .first()
                    .and_then(|&it| self.body[it].exprs().pop());
                match &constant.ty {
                    Some(written) => self.holes(written, &ty),
                    None if value.is_some_and(|value| self.shows(value, &ty)) => {}
                    None => self.ty(constant.ident.range.end(), ": ", &ty),
                }
            }
            _ => {}
        }
    }

    /// Whether `value` says by itself that its variable has the type `ty`.
    fn shows(&self, value: ExprId, ty: &Ty) -> bool {
        let unsigned = match self.body[value] {
            Expr::Unary {
                op: UnaryOp::Neg,
                operand,
            } => operand,
            _ => value,
        };
        match (&self.body[unsigned], ty) {
            (Expr::Int(_), Ty::Int) | (Expr::Float(_), Ty::Float) | (Expr::Bool(_), _) => true,
            (Expr::Function(_), _) => true,
            (&Expr::Call { callee, .. }, _) => match &self.body[callee] {
                Expr::Name(name) | Expr::Field { field: name, .. } => {
                    name.name == ty.display(self.db)
                }
                _ => false,
            },
            _ => false,
        }
    }

    fn variables(&mut self) {
        let (body, types) = (self.body, self.types);
        let mut is_plain = vec![false; body.locals().len()];
        let (mut loops, mut assignments) = (Vec::new(), Vec::new());
        for (_, stmt) in body.stmts() {
            match *stmt {
                Stmt::For { target, .. } => loops.push(target),
                Stmt::Assign { target, value } => match (&body[target], &body[value]) {
                    (Expr::Tuple(targets), Expr::Tuple(values)) => {
                        assignments.extend(targets.iter().copied().zip(values.iter().copied()));
                    }
                    _ => assignments.push((target, value)),
                },
                _ => {}
            }
        }
        for (id, expr) in body.exprs() {
            match (expr, types.ty(id)) {
                (Expr::Comprehension { clauses, .. }, _) => {
                    loops.extend(clauses.iter().filter_map(|clause| match *clause {
                        Clause::For { target, .. } => Some(target),
                        Clause::If(_) => None,
                    }));
                }
                (&Expr::Function(nested), ty) if body[nested].ident.name != "lambda" => {
                    body[nested]
                        .locals
                        .iter()
                        .for_each(|it| is_plain[it.index()] = true);
                    if let Ty::Function(signature) = ty {
                        let root = self.item.syntax(self.db).node();
                        let node = definition_at(root, body[nested].ident.range.start());
                        self.result(node, body[nested].result.as_ref(), &signature.result);
                    }
                }
                _ => {}
            }
        }
        for target in loops.into_iter().flat_map(|target| body.targets(target)) {
            if let Expr::Local(local) = body[target] {
                is_plain[local.index()] |= *types.local_ty(local) == Ty::Int;
            }
        }
        for (target, value) in assignments {
            if let Expr::Local(local) = body[target]
                && body[local].ident.range == body.expr_range(target)
            {
                is_plain[local.index()] |= self.shows(value, types.local_ty(local));
            }
        }
        for (id, local) in body
            .locals()
            .filter(|(id, it)| !is_plain[id.index()] && it.ident.name != "_")
        {
            match &local.kind {
                LocalKind::Declared(written) => self.holes(written, types.local_ty(id)),
                LocalKind::Assigned | LocalKind::Bound => {
                    self.ty(local.ident.range.end(), ": ", types.local_ty(id))
                }
                LocalKind::Param | LocalKind::Unknown => {}
            }
        }
    }

    /// The type arguments at calls of the user's generic functions, unless they only repeat their names.
    fn calls(&mut self) {
        let (db, body, types) = (self.db, self.body, self.types);
        for (_, expr) in body.exprs() {
            let Expr::Call { callee, .. } = *expr else {
                continue;
            };
            let (item, signature, args, given) =
                match (types.callee(callee), types.method(Site::Expr(callee))) {
                    _ if !matches!(body[callee], Expr::Name(_) | Expr::Field { .. }) => continue,
                    (Some(it @ (Callee::Function(item) | Callee::Class(item))), _) => (
                        item,
                        &**it.signature(db, ladera_hir::Dialect::Full),
                        types.type_args(callee),
                        0,
                    ),
                    (_, Some(method)) => {
                        let own = method.item.decl(db).generics().len();
                        let given = method.type_args.len().saturating_sub(own);
                        (
                            method.item,
                            signature(db, method.item),
                            &method.type_args[..],
                            given,
                        )
                    }
                    _ => continue,
                };
            let shown: Vec<String> = args[given..]
                .iter()
                .map(|arg| label::argument(db, arg))
                .collect();
            let mut pairs = signature.generics.iter().skip(given).zip(&shown);
            if pairs.any(|(generic, arg)| generic.name != *arg)
                && args.iter().all(label::is_known)
                && !item.file(db).is_library(db)
            {
                let (label, tooltip) = (
                    format!("[{}]", shown.join(", ")),
                    label::bindings(db, signature, args),
                );
                self.push(
                    body.expr_range(callee).end(),
                    InlayKind::TypeArguments,
                    label,
                    tooltip,
                );
            }
        }
    }
}
