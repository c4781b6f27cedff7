//! Results, defaults, lambdas and nested functions.

use ladera_hir::{
    Code, Diagnostic, ExprId, Ident, NestedId, StmtId, TextRange, TypeRef, TypeRefKind,
};

use super::Context;
use crate::interface::{check_result, param};
use crate::resolve::Resolve;
use crate::{Atom, Param, Signature, Size, Ty};

/// The function whose body is being inferred.
#[derive(Default)]
pub(super) struct Function {
    pub(super) nested: Option<NestedId>,
    pub(super) name: Option<Ident>,
    /// `None` until the first `return`, if it is left to inference.
    pub(super) result: Option<Ty>,
    /// The annotation of the result.
    pub(super) written: Option<TextRange>,
    /// The value that an inferred result was first taken from.
    first_value: Option<ExprId>,
}

impl Context<'_> {
    pub(super) fn annotate_result(&mut self, written: Option<&TypeRef>) {
        if let Some(written) = written.filter(|written| written.kind != TypeRefKind::Hole) {
            (self.function.result, self.function.written) =
                (Some(self.ty(written)), Some(written.range));
        }
    }

    pub(super) fn defaults(&mut self, defaults: &[Option<ExprId>], params: &[Param]) {
        for (default, param) in defaults.iter().zip(params) {
            let Some(default) = *default else { continue };
            self.argument(default, &param.ty);
            if let Err(clash) = self.coerce(default, &param.ty) {
                let error = self.mismatch(
                    Code::DeclareTypeMismatch,
                    default,
                    &param.ty,
                    &format!("`{}`", param.name),
                    clash,
                );
                self.report(error);
            }
        }
    }

    /// The result of the innermost function, with no size that its caller could not know.
    pub(super) fn inferred_result(&mut self) -> Ty {
        let result = self.function.result.clone().unwrap_or(Ty::Error);
        let owner = self.function.nested;
        let is_param = |local| match owner {
            Some(owner) => self.body[owner].locals.contains(&local),
            None => self.body[local].kind == ladera_hir::LocalKind::Param,
        };
        let result = self
            .table
            .resolve(&result)
            .rewrite(&mut |atom| match *atom {
                Atom::Local(item, local, _)
                    if item == self.item && self.body[local].owner == owner && !is_param(local) =>
                {
                    Some(Ty::Size(Size::Unknown))
                }
                Atom::Runtime(_) => Some(Ty::Size(Size::Unknown)),
                _ => None,
            });
        let value = self
            .function
            .first_value
            .map(|value| self.body.expr_range(value));
        let range = self.function.written.or(value).unwrap_or_default();
        match check_result(
            self.db,
            self.item,
            &result,
            owner.is_none() && self.signature.is_simd,
            range,
        ) {
            Some(refused) => self.fail(refused),
            None => result,
        }
    }

    /// `expected` is the type of the parameter that a lambda is passed to.
    pub(super) fn nested(&mut self, id: NestedId, expected: Option<&Signature>) -> Ty {
        let nested = &self.body[id];
        // The size of any other parameter may name an int.
        for (written, &local) in nested.params.iter().zip(&nested.locals) {
            if written.ty.name() == Some("int") {
                self.set_type(local, Ty::Int);
            }
        }
        let mut params = Vec::new();
        for (position, (written, &local)) in nested.params.iter().zip(&nested.locals).enumerate() {
            let given = expected.and_then(|signature| signature.params.get(position));
            let ty = if written.ty.kind != TypeRefKind::Hole {
                self.ty(&written.ty)
            } else {
                let given = given
                    .map(|given| self.table.resolve(&given.ty))
                    .filter(|ty| !matches!(ty, Ty::Var(_)) || ty.is_number());
                let floor = self.lessons.floors.get(&local).cloned();
                self.lambda_params.insert(written.range, local);
                given.or(floor).unwrap_or(Ty::Pending(local))
            };
            let (param, error) = param(self.db, self.item, written, local, ty);
            self.result.diagnostics.extend(error);
            self.set_type(local, param.ty.clone());
            params.push(param);
        }
        self.defaults(&nested.defaults, &params);
        let inner = Function {
            nested: Some(id),
            name: Some(nested.ident.clone()),
            result: nested.result.is_none().then_some(Ty::Void),
            ..Function::default()
        };
        let outer = std::mem::replace(&mut self.function, inner);
        self.annotate_result(nested.result.as_ref());
        self.block(&nested.body);
        let result = self.inferred_result();
        self.function = outer;
        Ty::Function(Signature::plain(params, result).into())
    }

    pub(super) fn return_stmt(&mut self, stmt: StmtId, value: Option<ExprId>) {
        let Some(Ident {
            name,
            range: name_range,
        }) = self.function.name.clone()
        else {
            return;
        };
        let expected = self.function.result.clone().unwrap_or(Ty::Error);
        let found = value.map_or(Ty::Void, |value| self.argument(value, &expected));
        let wanted = match (self.function.result.take(), self.function.first_value) {
            (None, _) => {
                (self.function.result, self.function.first_value) = (Some(found), value);
                return;
            }
            (Some(earlier), Some(_)) => self.table.widest(&earlier, &found),
            (Some(written), None) => written,
        };
        self.function.result = Some(wanted.clone());
        let error = match value.map(|value| (value, self.coerce(value, &wanted))) {
            Some((_, Ok(()))) => return,
            None if matches!(wanted, Ty::Void | Ty::Error) => return,
            None => {
                let message = format!(
                    "`{name}` returns {}, but this `return` has no value",
                    self.describe(&wanted)
                );
                Diagnostic::new(
                    Code::ReturnTypeMismatch,
                    self.body.stmt_range(stmt),
                    message,
                )
            }
            Some((value, _)) if wanted == Ty::Void => {
                let shown = found.display_in(self.db, self.dialect());
                let help = match self.signature.is_simd || found.is_array() && !self.is_full {
                    true => "write to an `Out` parameter instead".into(),
                    false => format!("declare the result: put `-> {shown}` after the parameters"),
                };
                let message = format!("`{name}` has no result, but this returns `{shown}`");
                self.error_at(Code::ReturnTypeMismatch, value, message)
                    .help(help)
            }
            Some((value, Err(clash))) => self.mismatch(
                Code::ReturnTypeMismatch,
                value,
                &wanted,
                &format!("the result of `{name}`"),
                clash,
            ),
        };
        self.report(match (self.function.written, self.function.first_value) {
            (Some(written), _) => error.note(written, "the result is declared here"),
            (_, Some(first)) => error.note(
                self.body.expr_range(first),
                "the result's type comes from here",
            ),
            _ => error.note(name_range, "declared without a result"),
        });
    }
}
