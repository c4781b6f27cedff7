//! Calls: what is called, and where a call may stand.

use ladera_hir::{Code, Diagnostic, Direction, Expr, ExprId, Ident, Namespace, is_defined_twice};

use super::arguments::with_param;
use super::{Callee, Context, Meaning, Site};
use crate::{Intrinsic, Signature, Ty, find_method};

impl Context<'_> {
    /// The callee is done.
    pub(super) fn call(
        &mut self,
        call: ExprId,
        function: ExprId,
        args: &[ExprId],
        keywords: &[Ident],
    ) -> Ty {
        let callee = self
            .result
            .callee(function)
            .filter(|_| !matches!(self.body[function], Expr::Call { .. }));
        self.mean(call, callee.map_or(Meaning::None, Meaning::Callee));
        if let Some(ty) = self.built_in_call(call, function, callee, args, keywords) {
            return ty;
        }
        let (name, reported) = (self.function_name(function), self.result.diagnostics.len());
        let ty = match self.type_of(function) {
            Ty::Function(mut signature) => {
                let type_args = self.instantiate_value(function);
                if !type_args.is_empty() {
                    let Ty::Function(instance) = self.type_of(function) else {
                        return Ty::Error;
                    };
                    signature = instance;
                }
                // The course compiler does not look for `Out` calls inside an intrinsic's arguments.
                let is_primitive =
                    matches!(callee, Some(Callee::Intrinsic(it)) if it != Intrinsic::MakeDual);
                let allowed = self.allows_out_calls;
                self.allows_out_calls |= is_primitive;
                let ty = self.apply(call, &name, &signature, args, keywords, &type_args);
                self.allows_out_calls = allowed;
                if self.check_placement(call, function, &signature) {
                    ty
                } else {
                    Ty::Error
                }
            }
            Ty::Struct(owner) if let Some(item) = find_method(self.db, &owner, "__call__") => {
                let signature = self.method(Site::Expr(call), function, item, false);
                self.apply(call, &name, &signature, args, keywords, &[])
            }
            ty => {
                self.unchecked_arguments(args);
                return self.not_callable(call, function, &ty, args);
            }
        };
        // With two definitions, the call may have meant the other.
        if let (Some(Callee::Function(item)), true) =
            (callee, self.result.diagnostics.len() > reported)
            && is_defined_twice(
                self.db,
                item.file(self.db),
                Namespace::Functions,
                item.name(self.db).into(),
            )
        {
            self.keep_wrong_names(reported);
            return Ty::Error;
        }
        ty
    }

    /// Infers the arguments of a call that has, or follows from, an error.
    pub(super) fn unchecked_arguments(&mut self, args: &[ExprId]) {
        for &arg in args {
            match self.body[arg] {
                Expr::Text(_) => {}
                Expr::Comprehension { .. } => _ = self.reduced(arg),
                _ => _ = self.expr(arg),
            }
        }
    }

    fn not_callable(&mut self, call: ExprId, function: ExprId, ty: &Ty, args: &[ExprId]) -> Ty {
        let (message, help) = match &self.body[function] {
            Expr::Name(name)
                if self.find(&name.name).is_none()
                    && !self.generics.iter().any(|it| it.name == name.name) =>
            {
                return self.unknown_function(call, name, args);
            }
            _ if ty.is_unknown() => return Ty::Error,
            &Expr::Local(local) if ty.is_array() => {
                let name = &self.body[local].ident.name;
                (
                    format!("`{name}` is no function"),
                    Some(self.square_brackets(call, name, self.body.expr_range(function), args)),
                )
            }
            _ => (
                format!(
                    "only a function can be called, but this is {}",
                    self.describe(ty)
                ),
                None,
            ),
        };
        let error = self.with_declaration(
            self.error_at(Code::CallTypeMismatch, function, message),
            function,
        );
        self.fail(error.maybe_help(help))
    }

    /// Whether the call may stand where it does.
    fn check_placement(&mut self, call: ExprId, function: ExprId, signature: &Signature) -> bool {
        let range = self.body.expr_range(function);
        let written = signature
            .params
            .iter()
            .find(|param| param.direction == Direction::Out);
        let error = match (self.result.callee(function), written) {
            (Some(Callee::Intrinsic(Intrinsic::ThreadId)), _) if !self.signature.is_simd => {
                let help = match self.is_full {
                    true => {
                        "mark this function `@simd`; in a `parallel` loop, use the loop's variable"
                    }
                    false => {
                        "mark this function `@simd`, or pass the number in as an `In[int]` parameter"
                    }
                };
                Diagnostic::new(
                    Code::SimdMisuse,
                    range,
                    "`thread_id()` has a meaning only in an `@simd` function",
                )
                .help(help)
            }
            _ if self.is_full => return true,
            (Some(Callee::Function(_)), _) if signature.is_simd => {
                let name = self.function_name(function);
                let message =
                    format!("{name} is an `@simd` function, which only the host can launch");
                let help = "move its work into a plain function that takes the work item's number, and call that";
                self.with_definition(Diagnostic::new(Code::SimdMisuse, range, message), call)
                    .help(help)
            }
            (Some(Callee::Function(_)), Some(written)) if !self.allows_out_calls => {
                let name = self.function_name(function);
                let message = format!(
                    "{name} writes to an argument, so its call must be a statement of its own"
                );
                let error = self.error_at(Code::CallWithOutArgNotInCallStmt, call, message);
                let help = match signature.result {
                    Ty::Void => {
                        "it has no result: call it on the line before, and read its `Out` argument"
                    }
                    _ => {
                        "return the result through another `Out` parameter, and call it on the line before"
                    }
                };
                with_param(
                    error,
                    written,
                    format!("`{}` is written by {name}", written.name),
                )
                .help(help)
            }
            _ => return true,
        };
        self.report(error);
        false
    }

    pub(super) fn with_definition(&self, error: Diagnostic, call: ExprId) -> Diagnostic {
        let Some(Callee::Function(item) | Callee::Class(item)) = self.result.callee(call) else {
            return error;
        };
        match item.decl(self.db).ident() {
            Some(ident) => error.note_in(
                item,
                ident.range,
                format!("`{}` is defined here", ident.name),
            ),
            None => error,
        }
    }
}
