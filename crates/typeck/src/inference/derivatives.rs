//! `grad(f, wrt=x)` and the other forms of derivative.

use std::sync::Arc;

use ladera_hir::{Code, Direction, Expr, ExprId, Help, Ident, Kind};

use super::{Callee, Context, Plan};
use crate::interface::{check_derived, not_differentiable};
use crate::{Atom, Derivation, Derivative, Form, Generic, Signature, Size, Ty, find_method};

impl Context<'_> {
    pub(super) fn derivative(
        &mut self,
        call: ExprId,
        form: Form,
        args: &[ExprId],
        keywords: &[Ident],
    ) -> Ty {
        let (operand, wrt) = match (args, keywords) {
            (&[operand], []) => (operand, None),
            (&[operand, wrt], [keyword]) if keyword.name == "wrt" => (operand, Some(wrt)),
            _ => {
                self.unchecked_arguments(&args[..args.len().min(1)]);
                let error = self.error_at(
                    Code::CallTypeMismatch,
                    call,
                    "a derivative takes one function, and perhaps `wrt=`",
                );
                return self
                    .fail(error.help("the function's own arguments come after: `grad(f)(x)`"));
            }
        };
        let (ty, name, range) = (
            self.expr(operand),
            self.function_name(operand),
            self.body.expr_range(operand),
        );
        let of = match ty {
            Ty::Function(signature) if signature.is_complete => signature,
            Ty::Function(_) => return Ty::Error,
            _ if ty.is_unknown() => return Ty::Error,
            _ => {
                let has_call = matches!(&ty, Ty::Struct(owner) if find_method(self.db, owner, "__call__").is_some());
                let help =
                    has_call.then(|| Help::new("take its method").wrap(range, "", ".__call__"));
                let message = format!(
                    "only a function has a derivative, but this is {}",
                    self.describe(&ty)
                );
                return self.fail(
                    self.error_at(Code::NotDifferentiable, operand, message)
                        .maybe_help(help),
                );
            }
        };
        let mut derivation = Derivation::new(self.db, form, &of);
        if let Some(wrt) = wrt {
            let Some(positions) = self.positions(wrt, &of, &name) else {
                return Ty::Error;
            };
            derivation.wrt = positions;
        }
        derivation
            .wrt
            .iter()
            .for_each(|&position| self.guess(&of.params[position].ty, &Ty::Float));
        let of = over_reals(of, &derivation);
        if wrt.is_some() || !matches!(form, Form::Plain(_)) {
            // In `grad(lambda x: x * x)(3)`, x is a float.
            for param in derivation.wrt.iter().map(|&position| &of.params[position]) {
                if param.ty.core().is_whole() {
                    self.widen_lambda_param(param, &param.ty.with_core(Ty::Float));
                }
            }
        }
        if let Some(problem) = derivation.problem(self.db, &of) {
            return self.fail(not_differentiable(&name, &problem, range));
        }
        let is_closed = !of.generics.is_empty() || !Ty::Function(of.clone()).has(|_| true);
        let of = derivation.name_lengths(&of, |generic| match is_closed {
            true => Atom::Param(generic).into(),
            false => {
                if let Ty::Size(size) = crate::resolve::Resolve::hole(self, Kind::Size, range) {
                    size
                } else {
                    Size::Unknown
                }
            }
        });
        derivation.is_tuple =
            wrt.is_some_and(|wrt| matches!(self.body[wrt], Expr::Tuple(_) | Expr::List(_)));
        let mut signature = derivation.signature(&of);
        if let (Form::Plain(mode), Some(Callee::Function(item)), false) = (
            form,
            self.result.callee(operand),
            matches!(self.body[operand], Expr::Call { .. }),
        ) {
            signature.derivative = Some(Derivative {
                mode,
                operand: item,
            });
        }

        self.result.plans.insert(call, Plan::Derive(derivation));
        match check_derived(self.db, &signature, self.body.expr_range(call)) {
            Some(too_big) => self.fail(too_big),
            None => Ty::Function(signature.into()),
        }
    }

    /// The parameters of `of` that `wrt` names or numbers.
    fn positions(&mut self, wrt: ExprId, of: &Signature, name: &str) -> Option<Vec<usize>> {
        let parts = match &self.body[wrt] {
            Expr::Tuple(parts) | Expr::List(parts) if !parts.is_empty() => &parts[..],
            _ => std::slice::from_ref(&wrt),
        };
        let (mut positions, names) = (Vec::new(), || {
            of.params.iter().map(|param| param.name.as_str())
        });
        for &part in parts {
            let (range, written) = (self.body.expr_range(part), &self.body[part]);
            let spelling = match written {
                Expr::Name(ident) => Some(ident.name.as_str()),
                Expr::Text(text) => Some(&**text),
                _ => None,
            };
            let position = match *written {
                Expr::Int(position) => usize::try_from(position)
                    .ok()
                    .filter(|&position| position < of.params.len()),
                _ => names().position(|name| Some(name) == spelling),
            };
            let (problem, help) = match position.map(|position| (position, &of.params[position])) {
                Some((position, _)) if positions.contains(&position) => {
                    ("this parameter is named twice".into(), None)
                }
                Some((_, param)) if param.direction == Direction::Out => {
                    (format!("`{}` is an output of {name}", param.name), None)
                }
                Some((_, param))
                    if param.ty.core().is_whole()
                        && !self.lessons.has_news
                        && !is_inferred(param) =>
                {
                    (
                        format!(
                            "`{}` holds no float, and ints carry no derivative",
                            param.name
                        ),
                        None,
                    )
                }
                Some((position, _)) => {
                    positions.push(position);
                    continue;
                }
                None => {
                    let all = format!(
                        "its parameters are `{}`, numbered from 0",
                        names().collect::<Vec<_>>().join("`, `")
                    );
                    let meant =
                        spelling.and_then(|spelling| Help::spelling(range, spelling, names()));
                    (
                        format!("this is no parameter of {name}"),
                        meant.or(Some(all.into())),
                    )
                }
            };
            self.report(
                self.error_at(Code::NotDifferentiable, part, problem)
                    .maybe_help(help),
            );
            return None;
        }
        Some(positions)
    }
}

/// `of`, with `Real` for each `Number` that a gradient is by.
fn over_reals(of: Arc<Signature>, derivation: &Derivation) -> Arc<Signature> {
    let is_by = |generic: &Arc<Generic>| {
        derivation.wrt.iter().any(|&position| {
            of.params[position]
                .ty
                .has(|atom| *atom == Atom::Param(generic.clone()))
        })
    };
    let narrowed = |generic: &Arc<Generic>| match generic.kind {
        Kind::Number if is_by(generic) => Arc::new(Generic {
            kind: Kind::Real,
            ..(**generic).clone()
        }),
        _ => generic.clone(),
    };
    if of.generics.is_empty() || matches!(derivation.form, Form::Plain(_)) {
        return of;
    }
    let generics: Vec<_> = of.generics.iter().map(narrowed).collect();
    let args: Vec<Ty> = generics.iter().map(Ty::of_generic).collect();
    Arc::new(Signature {
        generics,
        ..of.instantiate(&args)
    })
}

/// Whether it is a lambda's, whose range is just its name.
fn is_inferred(param: &crate::Param) -> bool {
    param
        .origin
        .is_some_and(|(_, range)| usize::from(range.len()) == param.name.len())
}
