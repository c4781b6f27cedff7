//! The calls that no signature describes.

use ladera_hir::{Code, Expr, ExprId, Ident};

use super::{Callee, Context, Plan};
use crate::{Intrinsic, Signature, Size, Ty, find_method, holds_function};

impl Context<'_> {
    /// `None` if it is an ordinary call.
    pub(super) fn built_in_call(
        &mut self,
        call: ExprId,
        function: ExprId,
        callee: Option<Callee>,
        args: &[ExprId],
        keywords: &[Ident],
    ) -> Option<Ty> {
        if let Expr::Field { base, field } = &self.body[function]
            && matches!(field.name.as_str(), "append" | "pop")
            && matches!(self.type_of(*base), Ty::Array(_) | Ty::List(_))
            && self.is_full
        {
            return Some(self.list_method(call, *base, &field.name, args));
        }
        let intrinsic = match callee? {
            Callee::Intrinsic(intrinsic) => intrinsic,
            callee
                if self.extreme(callee).is_some()
                    && keywords.is_empty()
                    && !matches!(args.len(), 0 | 2) =>
            {
                return Some(self.fold(call, function, args));
            }
            _ => return None,
        };
        let takes = match (intrinsic, args, keywords) {
            (Intrinsic::AtomicAdd, &[target, amount], []) => {
                return Some(self.atomic_add(call, target, amount));
            }
            (Intrinsic::Print, ..) => return Some(self.print(args, keywords)),
            (Intrinsic::Len, &[value], []) => return Some(self.length(call, value)),
            (Intrinsic::Sum | Intrinsic::Any | Intrinsic::All, &[values], []) => {
                return Some(self.reduction(intrinsic, values));
            }
            (Intrinsic::Len | Intrinsic::Sum | Intrinsic::Any | Intrinsic::All, ..) => {
                "takes one argument"
            }
            _ if intrinsic.is_iterable() => "can only be looped over",
            _ => return Some(self.derivative(call, intrinsic.form()?, args, keywords)),
        };
        self.unchecked_arguments(args);
        let code = if intrinsic.is_iterable() {
            Code::NotIterable
        } else {
            Code::CallTypeMismatch
        };
        let help = intrinsic
            .is_iterable()
            .then(|| "for an array, write a comprehension: `[i for i in range(n)]`".into());
        Some(
            self.fail(
                self.error_at(code, call, format!("`{}` {takes}", intrinsic.name()))
                    .maybe_help(help),
            ),
        )
    }

    fn atomic_add(&mut self, call: ExprId, target: ExprId, amount: ExprId) -> Ty {
        let [ty, added] = [target, amount].map(|arg| self.expr_allowing_out_calls(arg));
        if (!ty.is_number() || ty == Ty::Bool) && !ty.is_unknown() {
            let error = self.mismatch_with_number(
                Code::CallTypeMismatch,
                target,
                "`atomic_add` adds to an `int` or a `float`",
            );
            self.report(error);
        } else if !self.is_writable(target) {
            let message = "`atomic_add` adds to a variable, or to a field or an element of one";
            self.report(self.error_at(Code::CallTypeMismatch, target, message));
        }
        self.note_written(target, call);
        self.make_room(target, &added);
        let ty = self.type_of(target);
        if !added.is_number() && added != ty && !added.is_unknown() {
            let error = self.mismatch_with_number(
                Code::CallTypeMismatch,
                amount,
                "`atomic_add` adds a number",
            );
            self.report(error);
        } else if let (Err(clash), true) = (self.coerce(amount, &ty), ty.is_number()) {
            let error = self.mismatch(Code::CallTypeMismatch, amount, &ty, "the target", clash);
            self.report(error);
        }
        Ty::Void
    }

    fn print(&mut self, args: &[ExprId], keywords: &[Ident]) -> Ty {
        let (values, options) = args.split_at(args.len() - keywords.len());
        for &value in values
            .iter()
            .filter(|&&value| !matches!(self.body[value], Expr::Text(_)))
        {
            let ty = self.kept(value);
            if holds_function(self.db, &ty) {
                self.report(self.error_at(
                    Code::FunctionValue,
                    value,
                    "a function cannot be printed",
                ));
            }
        }
        for (keyword, &option) in keywords.iter().zip(options) {
            if !matches!(
                (keyword.name.as_str(), &self.body[option]),
                ("sep" | "end", Expr::Text(_)) | ("flush", Expr::Bool(_))
            ) {
                self.report(self.error_at(
                    Code::CallTypeMismatch,
                    option,
                    "`print` takes values, and string literals for `sep` and `end`",
                ));
            }
        }
        Ty::Void
    }

    fn length(&mut self, call: ExprId, value: ExprId) -> Ty {
        match self.expr(value) {
            Ty::Array(_) | Ty::List(_) | Ty::Tuple(_) => Ty::Int,
            Ty::Struct(owner) if let Some(item) = find_method(self.db, &owner, "__len__") => {
                let signature = self.method(super::Site::Expr(call), value, item, false);
                self.apply(call, "`__len__`", &signature, &[], &[], &[])
            }
            ty if ty.is_unknown() => Ty::Int,
            ty => {
                let message = format!(
                    "`len` takes an array, a list or a tuple, but this is {}",
                    self.describe(&ty)
                );
                self.fail(self.error_at(Code::CallTypeMismatch, value, message))
            }
        }
    }

    fn reduction(&mut self, intrinsic: Intrinsic, values: ExprId) -> Ty {
        let element = self.reduced(values);
        let element = self.table.resolve(&element);
        let number = if intrinsic == Intrinsic::Sum {
            element.core()
        } else {
            &element
        };
        if element.is_unknown() {
            Ty::Error
        } else if !number.is_number() {
            let message = format!(
                "`{}` works on numbers, but each of these is {}",
                intrinsic.name(),
                self.describe(&element)
            );
            self.fail(self.error_at(Code::CallTypeMismatch, values, message))
        } else if intrinsic == Intrinsic::Sum {
            self.check_room(values, &element);
            element.with_core(self.table.join(number, &Ty::Int))
        } else {
            Ty::Bool
        }
    }

    /// `min` or `max` of an iterable, or of more than two numbers.
    fn fold(&mut self, call: ExprId, function: ExprId, args: &[ExprId]) -> Ty {
        let element = match *args {
            [values] => self.reduced(values),
            _ => self.common_type(args, "an array"),
        };
        let (element, type_args) = (
            self.table.resolve(&element),
            self.instantiate_value(function),
        );
        self.result.plans.insert(call, Plan::Fold);
        if element.is_number() || element.is_unknown() {
            _ = self.table.widen(&element, &type_args[0]);
            return if element.is_unknown() {
                Ty::Error
            } else {
                type_args[0].clone()
            };
        }
        let message = format!(
            "{} works on numbers, but each of these is {}",
            self.function_name(function),
            self.describe(&element)
        );
        let help = element.is_array().then(|| "it runs over the first axis: for all the cells, give it `v for row in m for v in row`".into());
        self.fail(
            self.error_at(Code::CallTypeMismatch, args[0], message)
                .maybe_help(help),
        )
    }

    /// Whether a built-in function of numbers is given an array. The arguments are done.
    pub(super) fn is_mapped(
        &mut self,
        call: ExprId,
        signature: &Signature,
        args: &[ExprId],
    ) -> bool {
        let is_built_in = match self.result.callee(call) {
            Some(Callee::Function(item)) => item.file(self.db).is_library(self.db),
            callee => matches!(callee, Some(Callee::Intrinsic(_))),
        };
        self.is_full
            && is_built_in
            && signature.params.iter().all(|param| param.ty.is_number())
            && args.iter().any(|&arg| self.type_of(arg).is_array())
    }

    pub(super) fn map(
        &mut self,
        call: ExprId,
        name: &str,
        signature: &Signature,
        args: &[ExprId],
    ) -> Ty {
        self.result.plans.insert(call, Plan::Mapped);
        let (shape, types) = (
            self.common_shape(args, name),
            args.iter()
                .map(|&arg| self.type_of(arg))
                .collect::<Vec<_>>(),
        );
        args.iter()
            .zip(&types)
            .for_each(|(&arg, ty)| self.set(arg, ty.core().clone()));
        let result = self.pass_operands(super::Site::Expr(call), name, signature, args);
        args.iter()
            .zip(types)
            .for_each(|(&arg, ty)| self.set(arg, ty));
        if shape == Ty::Error {
            shape
        } else {
            shape.with_core(result)
        }
    }

    /// Makes a list of an inferred variable that is used as the list `ty`. Only the next round shows it.
    pub(super) fn make_list(&mut self, place: ExprId, ty: &Ty) -> bool {
        let (Expr::Local(local), Ty::List(_), Ty::Array(_)) =
            (&self.body[place], ty, self.type_of(place))
        else {
            return false;
        };
        let can_grow = self.is_inferred(*local);
        if can_grow {
            self.raise_floor(*local, ty);
        }
        can_grow
    }

    fn list_method(&mut self, call: ExprId, list: ExprId, name: &str, args: &[ExprId]) -> Ty {
        args.iter().for_each(|&arg| _ = self.part_of(arg, "a list"));
        let element = match (self.type_of(list), &self.body[list]) {
            (Ty::List(element), _) => element,
            (_, &Expr::Local(local))
                if self.make_list(list, &Ty::List(Ty::Pending(local).into()))
                    && self.lessons.has_news =>
            {
                return Ty::Error;
            }
            _ => {
                let error = self.error_at(
                    Code::StructAccessTypeMismatch,
                    list,
                    format!("an array keeps its size, so it has no `{name}`"),
                );
                return self.fail(error.help("make it a list: `items: list[float] = []`"));
            }
        };
        self.note_written(list, call);
        match (name, args) {
            ("pop", []) => {
                self.result.plans.insert(call, Plan::Pop);
                (*element).clone()
            }
            ("append", &[value]) => {
                self.result.plans.insert(call, Plan::Append);
                let found = self.type_of(value);
                self.make_room(list, &Ty::List(found.clone().into()));
                let Ty::List(element) = self.type_of(list) else {
                    return Ty::Void;
                };
                if holds_function(self.db, &found) {
                    self.report(self.error_at(
                        Code::FunctionValue,
                        value,
                        "a list cannot hold a function",
                    ));
                } else if self.checked_container(call, Ty::List(found.into())) == Ty::Error {
                    return Ty::Void;
                } else if element.has_size(|size| *size == Size::Unknown) {
                    self.check_room(value, &element);
                } else if let Err(clash) = self.coerce(value, &element) {
                    let error = self.mismatch(
                        Code::CallTypeMismatch,
                        value,
                        &element,
                        "an element of the list",
                        clash,
                    );
                    let error = self.with_declaration(error, list);
                    self.report(error);
                }
                Ty::Void
            }
            _ => self.fail(self.error_at(
                Code::CallTypeMismatch,
                call,
                "a list has `append(value)` and `pop()`",
            )),
        }
    }
}
