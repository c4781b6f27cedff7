//! Matching arguments to parameters, which infers type arguments.

use std::borrow::Cow;

use ladera_hir::{Code, Diagnostic, Direction, Expr, ExprId, Help, Ident, Kind};

use super::{Callee, Context, Plan, Site};
use crate::unify::Clash;
use crate::{Atom, Intrinsic, Param, Signature, Size, Ty};

impl Context<'_> {
    /// Infers a value for a place of type `expected`, from which a lambda takes its parameters' types, and a
    /// generic class its arguments.
    pub(super) fn argument(&mut self, arg: ExprId, expected: &Ty) -> Ty {
        let nested = match self.body[arg] {
            Expr::Call { .. } => {
                if let Ty::Struct(instance) = self.table.resolve(expected)
                    && !instance.args.is_empty()
                {
                    self.expected.insert(arg, instance);
                }
                return self.expr(arg);
            }
            Expr::Function(nested) => nested,
            _ => return self.expr(arg),
        };
        let Ty::Function(expected) = self.table.resolve(expected) else {
            return self.expr(arg);
        };
        let ty = self.nested(nested, Some(&expected));
        self.set(arg, ty.clone());
        ty
    }

    /// Infers the arguments of a call of `signature`, whose type arguments are `type_args`. Gives the result.
    pub(super) fn apply(
        &mut self,
        call: ExprId,
        name: &str,
        signature: &Signature,
        args: &[ExprId],
        keywords: &[Ident],
        type_args: &[Ty],
    ) -> Ty {
        let mut signature = Cow::Borrowed(signature);
        if signature.is_simd && self.is_full {
            signature
                .to_mut()
                .params
                .push(Param::new("work", Direction::In, Ty::Int));
        }
        let order = signature
            .is_complete
            .then(|| self.match_names(call, name, &signature, args.len(), keywords));
        let Some(order) = order.flatten() else {
            self.unchecked_arguments(args);
            return if type_args.is_empty() && signature.generics.is_empty() {
                signature.result.clone()
            } else {
                Ty::Error
            };
        };
        let waiting = |this: &Self, arg: ExprId| matches!(this.body[arg], Expr::Function(_));
        self.meet_expectation(call, &signature.result);
        let mut expected = vec![&Ty::Error; args.len()];
        for (param, position) in signature.params.iter().zip(&order) {
            position
                .iter()
                .for_each(|&position| expected[position] = &param.ty);
        }
        for (&arg, expected) in args.iter().zip(expected) {
            if !waiting(self, arg) {
                self.argument(arg, expected);
            }
        }
        let given: Vec<Option<ExprId>> = order
            .iter()
            .map(|position| Some(args[(*position)?]))
            .collect();
        if !order.iter().copied().eq((0..args.len()).map(Some)) {
            self.result.plans.insert(call, Plan::Named(order));
        } else if self.is_mapped(call, &signature, args) {
            return self.map(call, name, &signature, args);
        }
        let result = self.pass(Site::Expr(call), name, &signature, &given);
        type_args
            .iter()
            .for_each(|arg| self.table.leave_to_run_time(arg));
        result
    }

    /// A struct never converts, so the place that a call's result goes to decides its number types.
    fn meet_expectation(&mut self, call: ExprId, result: &Ty) {
        if let (Some(wanted), Ty::Struct(made)) = (self.expected.remove(&call), result)
            && (made.class, made.order) == (wanted.class, wanted.order)
        {
            for (open, wanted) in made.args.iter().zip(&*wanted.args) {
                if matches!(open, Ty::Var(_))
                    && wanted.core().is_number()
                    && !wanted.has(|atom| matches!(atom, Atom::Var(_)))
                {
                    _ = self.table.unify(wanted, open);
                }
            }
        }
    }

    /// Passes the operands of an operator, which are done.
    pub(super) fn pass_operands(
        &mut self,
        site: Site,
        name: &str,
        signature: &Signature,
        operands: &[ExprId],
    ) -> Ty {
        if signature.params.len() != operands.len()
            || signature
                .params
                .iter()
                .any(|param| param.direction != Direction::In)
        {
            let message = format!("{name} must take `self` and one value, to serve as an operator");
            return if signature.is_complete {
                self.fail(Diagnostic::new(
                    Code::CallTypeMismatch,
                    self.range_of(site),
                    message,
                ))
            } else {
                Ty::Error
            };
        }
        self.pass(
            site,
            name,
            signature,
            &operands.iter().copied().map(Some).collect::<Vec<_>>(),
        )
    }

    /// For each parameter, the position of its argument if it has one.
    fn match_names(
        &mut self,
        call: ExprId,
        name: &str,
        signature: &Signature,
        count: usize,
        keywords: &[Ident],
    ) -> Option<Vec<Option<usize>>> {
        let (params, positional) = (&signature.params, count - keywords.len());
        let mut order: Vec<Option<usize>> = (0..params.len())
            .map(|at| (at < positional).then_some(at))
            .collect();
        let mut error = None;
        for (
            position,
            Ident {
                name: keyword,
                range,
            },
        ) in (positional..).zip(keywords)
        {
            let wrong = |message| Diagnostic::new(Code::CallTypeMismatch, *range, message);
            match params.iter().rposition(|param| param.name == *keyword) {
                Some(at) if order[at].replace(position).is_none() => {}
                Some(_) => error = error.or(Some(wrong(format!("`{keyword}` is given twice")))),
                None => {
                    let meant = Help::spelling(
                        *range,
                        keyword,
                        params.iter().map(|param| param.name.as_str()),
                    );
                    error = error.or(Some(
                        wrong(format!("{name} has no parameter `{keyword}`")).maybe_help(meant),
                    ));
                }
            }
        }
        let missing = params
            .iter()
            .zip(&order)
            .find(|(param, position)| position.is_none() && !param.has_default);
        let is_launch = signature.is_simd && self.is_full;
        let lacks_work = missing.is_none_or(|(param, _)| param.name == "work")
            && !keywords.iter().any(|keyword| keyword.name == "work");
        let message = match missing {
            _ if is_launch && lacks_work => Some(format!(
                "{name} is an `@simd` function, so it needs its number of work items: `work=n`"
            )),
            Some((param, _)) if !keywords.is_empty() || params.iter().any(|it| it.has_default) => {
                Some(format!("{name} needs `{}`", param.name))
            }
            _ if missing.is_some() || positional > params.len() => Some(format!(
                "{name} takes {} argument{}, but is given {count}",
                params.len(),
                if params.len() == 1 { "" } else { "s" }
            )),
            _ => None,
        };
        let Some(error) =
            error.or(message.map(|message| self.error_at(Code::CallTypeMismatch, call, message)))
        else {
            return Some(order);
        };
        let declared = self.result.callee(call).map_or(signature, |callee| {
            callee.signature(self.db, self.dialect())
        });
        let shown = declared.display(
            self.db,
            name.strip_prefix('`')
                .map_or("", |name| name.trim_end_matches('`')),
            self.dialect(),
        );
        let help = error
            .help
            .clone()
            .unwrap_or_else(|| format!("its signature is `{shown}`").into());
        self.report(self.with_definition(error, call).help(help));
        None
    }

    /// Checks each argument against its parameter. All but the lambdas are done.
    fn pass(
        &mut self,
        site: Site,
        name: &str,
        signature: &Signature,
        given: &[Option<ExprId>],
    ) -> Ty {
        let reported = self.result.diagnostics.len();
        let mut signature = Cow::Borrowed(signature);
        let mentions_ints = |ty: &Ty| ty.has(|atom| matches!(atom, Atom::Local(..)));
        if self.is_full && signature.types().any(mentions_ints) {
            let size_at = |position: usize| {
                given[position].map_or(Size::Unknown, |arg| self.lasting_size(arg))
            };
            signature = Cow::Owned(signature.with_arguments(size_at));
        }
        let pairs = signature
            .params
            .iter()
            .zip(given)
            .filter_map(|(param, arg)| Some((param, (*arg)?)));
        let mut pairs: Vec<(&Param, ExprId)> = pairs.collect();
        if self.is_full {
            // Types that cannot widen come first, and functions last, when their parameters are known.
            let turn = |param: &Param| match param.ty.core() {
                Ty::Function(_) => 2,
                Ty::Var(_) if param.direction == Direction::In => 1,
                _ => 0,
            };
            pairs.sort_by_key(|(param, _)| turn(param));
            let rigid = pairs.partition_point(|(param, _)| turn(param) == 0);
            (0..rigid).for_each(|done| self.pass_one(site, name, &signature, &pairs[..=done]));
            self.choose_numbers(&pairs[rigid..]);
            (rigid..pairs.len())
                .for_each(|done| self.pass_one(site, name, &signature, &pairs[..=done]));
        } else {
            (0..pairs.len())
                .for_each(|done| self.pass_one(site, name, &signature, &pairs[..=done]));
        }
        let is_open = signature.result.has(|atom| matches!(atom, Atom::Var(_)));
        let is_spoilt = |this: &mut Self| {
            this.result.diagnostics.len() > reported
                || pairs.iter().any(|&(_, arg)| this.type_of(arg).is_unknown())
        };
        if is_open && is_spoilt(self) {
            Ty::Error
        } else {
            signature.result.clone()
        }
    }

    /// Gives each open type parameter the widest of the numbers that are passed for it.
    fn choose_numbers(&mut self, pairs: &[(&Param, ExprId)]) {
        let mut widest: Vec<(Ty, Ty)> = Vec::new();
        for &(param, arg) in pairs {
            let (wanted, found) = (self.table.resolve(&param.ty), self.type_of(arg));
            let found = if let Ty::List(element) = &found {
                Ty::array((**element).clone(), Size::Unknown)
            } else {
                found
            };
            let found = match self.lessons.seeds.get(&arg).cloned() {
                Some(wider) => self.table.widest(&found, &wider),
                None => found,
            };
            let is_as_deep = wanted.layers().count() == found.layers().count()
                || wanted.layers().any(|it| matches!(it, Ty::Shaped(_)));
            if matches!(wanted.core(), Ty::Var(_)) && found.core().is_number() && is_as_deep {
                match widest.iter_mut().find(|(var, _)| var == wanted.core()) {
                    Some((_, number)) => *number = self.table.join(number, found.core()),
                    None => widest.push((wanted.core().clone(), found.core().clone())),
                }
            }
        }
        for (var, number) in widest {
            let needs_real = matches!(var, Ty::Var(it) if it.kind == Kind::Real)
                && !number.is_whole()
                && !number.is_real();
            _ = self
                .table
                .widen(if needs_real { &Ty::Double } else { &number }, &var);
        }
    }

    /// Checks the last of `pairs`.
    fn pass_one(
        &mut self,
        site: Site,
        name: &str,
        signature: &Signature,
        pairs: &[(&Param, ExprId)],
    ) {
        let [earlier @ .., (param, arg)] = pairs else {
            return;
        };
        let (arg, is_written) = (*arg, param.direction != Direction::In);
        if matches!(self.body[arg], Expr::Function(_)) {
            self.argument(arg, &param.ty);
        }
        let is_exact = !self.is_full
            && matches!(site, Site::Expr(call) if matches!(self.result.callee(call), Some(Callee::Intrinsic(Intrinsic::IntToFloat | Intrinsic::FloatToInt))));
        if is_written && self.is_full {
            self.make_room(arg, &param.ty);
            self.make_list(arg, &param.ty);
        }
        let verdict = if is_written || is_exact {
            self.equal(arg, &param.ty)
        } else {
            self.coerce(arg, &param.ty)
        };
        if verdict.is_err()
            && let (Ty::Function(given), Ty::Function(wanted)) = (self.type_of(arg), &param.ty)
            && given.result.is_real()
            && !matches!(given.result, Ty::Var(_))
        {
            // In `fold(lambda s, x: s + x, 0, v)`, the 0 is as wide as the lambda's result.
            for &(_, seed) in earlier
                .iter()
                .filter(|(other, _)| matches!(other.ty, Ty::Var(_)) && other.ty == wanted.result)
            {
                self.lessons.has_news |= self
                    .lessons
                    .seeds
                    .insert(seed, given.result.clone())
                    .is_none();
            }
        }
        if let Err(Clash::Narrowing) = verdict {
            let found = self.type_of(arg);
            self.widen_lambda_param(param, &found);
        }
        let place = || format!("the parameter `{}` of {name}", param.name);
        let mut error = match (verdict, site) {
            (Err(clash), _) => {
                let error = self.mismatch(Code::CallTypeMismatch, arg, &param.ty, &place(), clash);
                match (self.type_of(arg).is_number(), is_written) {
                    (true, true) => error.help("an `Out` argument is never converted: pass a variable of exactly that type"),
                    (true, false) if is_exact => error.help(format!("it needs no conversion: leave out {name}")),
                    _ => error,
                }
            }
            _ if is_written && !self.is_writable(arg) => {
                let message = format!(
                    "{} is `{:?}`, so it needs a variable, or a field or an element of one",
                    place(),
                    param.direction
                );
                self.error_at(Code::CallTypeMismatch, arg, message)
                    .help("declare a variable, and pass that")
            }
            (_, Site::Expr(call)) if is_written => return self.note_written(arg, call),
            _ => return,
        };
        let shares_variable = |other: &Param| {
            other
                .ty
                .has(|atom| matches!(atom, Atom::Var(_)) && param.ty.has(|own| own == atom))
        };
        if let Some(&(_, cause)) = earlier.iter().find(|(other, _)| shares_variable(other)) {
            let ty = self.type_of(cause);
            error = error.note(
                self.body.expr_range(cause),
                format!(
                    "the parameter's type follows from this, which is {}",
                    self.describe(&ty)
                ),
            );
        }
        let note = match signature.derivative {
            Some(_) => format!(
                "`{}` derives from this parameter",
                param.display(self.db, self.dialect())
            ),
            None => "the parameter is declared here".into(),
        };
        self.report(with_param(error, param, note));
    }

    /// In classic loma an array may also be a part of a call's result.
    pub(super) fn is_writable(&mut self, arg: ExprId) -> bool {
        let is_part_of_result = matches!(self.body[arg], Expr::Field { .. } | Expr::Index { .. })
            && self
                .body
                .spine(arg)
                .any(|part| matches!(self.body[part], Expr::Call { .. }));
        let ty = self.type_of(arg);
        self.is_place(arg) || ty.is_unknown() || ty.is_array() && is_part_of_result
    }
}

pub(super) fn with_param(error: Diagnostic, param: &Param, note: String) -> Diagnostic {
    match param.origin {
        Some((item, range)) => error.note_in(item, range, note),
        None => error,
    }
}
