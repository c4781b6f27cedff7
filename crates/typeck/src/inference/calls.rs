//! Calls.

use ladera_hir::{
    Code, Definition, Diagnostic, Direction, Expr, ExprId, Help, Ident, Namespace, TextRange,
    is_defined_twice, lookup, names_near,
};

use super::exprs::MAX_SUGGESTED_LOCALS;
use super::{Callee, Context, Fact, find_callee, fits};
use crate::check::full_only;
use crate::intrinsic::is_in_full_prelude;
use crate::{Intrinsic, Param, Signature, Ty};

impl Context<'_> {
    pub(super) fn call(&mut self, call: ExprId, name: &Ident, args: &[ExprId]) -> (Ty, Fact) {
        let intrinsic = Intrinsic::named(&name.name);
        // The course compiler does not look for `Out` calls inside an intrinsic's arguments.
        let is_primitive = intrinsic.is_some_and(|intrinsic| intrinsic != Intrinsic::MakeDual);
        for &arg in args {
            if is_primitive {
                self.expr_allowing_out_calls(arg)
            } else {
                self.expr(arg)
            }
        }
        let Some(callee) = find_callee(self.db, self.file, &name.name) else {
            return match lookup(self.db, self.file, Namespace::Functions, name.name.clone()) {
                Some(_) => (Ty::Error, Fact::None),
                None => (self.unknown_function(call, name, args), Fact::None),
            };
        };
        let signature = callee.signature(self.db);
        if signature.is_complete {
            let reported = self.result.diagnostics.len();
            self.check_arguments(call, callee, name, args);
            if self.result.diagnostics.len() > reported
                && is_defined_twice(self.db, self.file, Namespace::Functions, name.name.clone())
            {
                self.result.diagnostics.truncate(reported);
                return (Ty::Error, Fact::None);
            }
        }
        let is_allowed = self.check_placement(call, callee, name);
        (
            if is_allowed {
                signature.result.clone()
            } else {
                Ty::Error
            },
            Fact::Callee(callee),
        )
    }

    /// Reports a call of something that is no function, and returns the type that it was meant to have.
    fn unknown_function(
        &mut self,
        call: ExprId,
        Ident { name, range }: &Ident,
        args: &[ExprId],
    ) -> Ty {
        let dialect = self.file.dialect(self.db);
        if let Some(Definition::Item(class)) =
            lookup(self.db, self.file, Namespace::Classes, name.clone())
        {
            if !self.inside_refused {
                let help = format!("declare a variable of type `{name}`, and assign its fields");
                self.report(
                    Diagnostic::new(
                        Code::NotClassic,
                        *range,
                        full_only("a constructor call", dialect),
                    )
                    .help(help),
                );
            }
            return Ty::Struct(crate::Struct {
                class: Some(class),
                order: 0,
            });
        }
        let has_refused_argument = args
            .iter()
            .any(|&arg| matches!(self.body[arg], Expr::Other(_)));
        if (self.inside_refused || has_refused_argument) && is_in_full_prelude(name) {
            return Ty::Error;
        }
        let defined = names_near(self.db, self.file, Namespace::Functions, name);
        let mut locals = self.body.locals().take(MAX_SUGGESTED_LOCALS);
        let is_array = locals.any(|(id, local)| {
            local.ident.name == *name && matches!(self.result.local_ty(id), Ty::Array(_))
        });
        let help = match name.as_str() {
            _ if is_array => {
                let help = Help::new(format!(
                    "`{name}` is an array: index it with square brackets, as in `{name}[i]`"
                ));
                let brackets = TextRange::new(range.end(), self.body.expr_range(call).end());
                let written = self.item.text(self.db, brackets).trim_start();
                Some(
                    match written
                        .strip_prefix('(')
                        .and_then(|rest| rest.strip_suffix(')'))
                    {
                        Some(index) if args.len() == 1 => {
                            help.replace(brackets, format!("[{index}]"))
                        }
                        _ => help,
                    },
                )
            }
            "int" => Some(Help::did_you_mean(*range, Intrinsic::FloatToInt.name())),
            "float" => Some(Help::did_you_mean(*range, Intrinsic::IntToFloat.name())),
            "Diff" | "_dfloat" => Some(Help::did_you_mean(*range, Intrinsic::MakeDual.name())),
            "fwd_diff" | "rev_diff" => {
                Some(format!("declare the derivative at the top level: `d_f = {name}(f)`").into())
            }
            _ if is_in_full_prelude(name) => {
                Some(full_only(&format!("the built-in `{name}`"), dialect).into())
            }
            _ => Help::spelling(
                *range,
                name,
                Intrinsic::ALL
                    .map(Intrinsic::name)
                    .into_iter()
                    .chain(defined),
            ),
        };
        self.report(
            Diagnostic::new(
                Code::CallIdNotFound,
                *range,
                format!("there is no function `{name}`"),
            )
            .maybe_help(help),
        );
        Ty::Error
    }

    /// Whether the call may stand where it does.
    fn check_placement(
        &mut self,
        call: ExprId,
        callee: Callee,
        Ident { name, range }: &Ident,
    ) -> bool {
        let signature = callee.signature(self.db);
        let written = signature
            .params
            .iter()
            .find(|param| param.direction == Direction::Out);
        let error = match (callee, written) {
            (Callee::Intrinsic(Intrinsic::ThreadId), _) if !self.signature.is_simd => {
                Diagnostic::new(
                    Code::SimdMisuse,
                    *range,
                    "`thread_id()` has a meaning only in an `@simd` function",
                )
                .help("mark this function `@simd`, or pass the number in as an `In[int]` parameter")
            }
            (Callee::Function(_), _) if signature.is_simd => {
                let message =
                    format!("`{name}` is an `@simd` function, which only the host can launch");
                let help = "move its work into a plain function that takes the work item's number, and call that";
                self.with_definition(Diagnostic::new(Code::SimdMisuse, *range, message), callee)
                    .help(help)
            }
            (Callee::Function(_), Some(written)) if !self.allows_out_calls => {
                let message = format!(
                    "`{name}` writes to an argument, so its call must be a statement of its own"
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
                    format!("`{}` is written by `{name}`", written.name),
                )
                .help(help)
            }
            _ => return true,
        };
        self.report(error);
        false
    }

    fn with_definition(&self, error: Diagnostic, callee: Callee) -> Diagnostic {
        let Callee::Function(item) = callee else {
            return error;
        };
        let Some(ident) = item.decl(self.db).ident() else {
            return error;
        };
        error.note_in(
            item,
            ident.range,
            format!("`{}` is defined here", ident.name),
        )
    }

    fn check_arguments(&mut self, call: ExprId, callee: Callee, name: &Ident, args: &[ExprId]) {
        let (signature, name): (&Signature, _) = (callee.signature(self.db), name.name.as_str());
        if args.len() != signature.params.len() {
            let (wanted, given) = (signature.params.len(), args.len());
            let message = format!(
                "`{name}` takes {wanted} argument{}, but is given {given}",
                if wanted == 1 { "" } else { "s" }
            );
            let error =
                self.with_definition(self.error_at(Code::CallTypeMismatch, call, message), callee);
            return self.report(error.help(format!(
                "its signature is `{}`",
                signature.display(self.db, name)
            )));
        }
        let mut is_exact = false;
        match callee {
            Callee::Intrinsic(Intrinsic::AtomicAdd) => {
                return self.check_atomic_add(args[0], args[1]);
            }
            Callee::Intrinsic(Intrinsic::IntToFloat | Intrinsic::FloatToInt) => is_exact = true,
            _ => {}
        }
        for (&arg, param) in args.iter().zip(&signature.params) {
            let is_out = param.direction == Direction::Out;
            let place = || format!("the parameter `{}` of `{name}`", param.name);
            let accepted = if is_out || is_exact {
                fits(self.result.ty(arg), &param.ty)
            } else {
                self.coerce(arg, &param.ty)
            };
            let error = if !accepted {
                let error = self.mismatch(Code::CallTypeMismatch, arg, &param.ty, &place());
                match (self.result.ty(arg).is_number(), is_out) {
                    (true, true) => error.help("an `Out` argument is never converted: pass a variable of exactly that type"),
                    (true, false) if is_exact => error.help(format!("it needs no conversion: leave out `{name}`")),
                    _ => error,
                }
            } else if is_out && !self.is_writable(arg) {
                let message = format!(
                    "{} is `Out`, so it needs a variable, or a field or an element of one",
                    place()
                );
                self.error_at(Code::CallTypeMismatch, arg, message)
                    .help("declare a variable, and pass that")
            } else {
                continue;
            };
            let note = match signature.derivative {
                Some(_) => format!("`{}` derives from this parameter", param.display(self.db)),
                None => "the parameter is declared here".into(),
            };
            self.report(with_param(error, param, note));
        }
    }

    fn is_writable(&self, arg: ExprId) -> bool {
        self.body.place_root(arg).is_some()
            || matches!(self.result.ty(arg), Ty::Array(_) | Ty::Error)
    }

    fn check_atomic_add(&mut self, target: ExprId, amount: ExprId) {
        let ty = self.result.ty(target).clone();
        if !ty.is_number() && ty != Ty::Error {
            self.report(self.mismatch_with_number(
                Code::CallTypeMismatch,
                target,
                "`atomic_add` adds to an `int` or a `float`",
            ));
        } else if !self.is_writable(target) {
            let message = "`atomic_add` adds to a variable, or to a field or an element of one";
            self.report(self.error_at(Code::CallTypeMismatch, target, message));
        }
        if self.result.ty(amount).is_number() {
            self.coerce(amount, &ty);
        } else if ![&ty, &Ty::Error].contains(&self.result.ty(amount)) {
            self.report(self.mismatch_with_number(
                Code::CallTypeMismatch,
                amount,
                "`atomic_add` adds a number",
            ));
        }
    }
}

fn with_param(error: Diagnostic, param: &Param, note: String) -> Diagnostic {
    match param.origin {
        Some((item, range)) => error.note_in(item, range, note),
        None => error,
    }
}
