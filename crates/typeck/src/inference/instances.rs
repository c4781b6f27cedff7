//! The uses of generic functions: their type arguments, and the checks that wait until all are known.

use std::sync::Arc;

use ladera_hir::{Code, Diagnostic, Expr, ExprId, Kind, TextRange};

use super::{Context, Meaning};
use crate::resolve::Resolve;
use crate::{Atom, Callee, Generic, Signature, Size, Ty, holds_function};

pub(super) struct Instance {
    range: TextRange,
    name: String,
    generics: Vec<Arc<Generic>>,
    args: Vec<Ty>,
    /// Each as it is declared, and as it is here.
    constraints: Vec<(Size, Size)>,
}

impl Context<'_> {
    /// How a message calls the function at `expr`.
    pub(super) fn function_name(&self, expr: ExprId) -> String {
        let name = match (&self.body[expr], self.result.callee(expr)) {
            (ladera_hir::Expr::Call { .. } | ladera_hir::Expr::Function(_), _) => None,
            (_, Some(callee)) => Some(callee.name(self.db)),
            (ladera_hir::Expr::Local(local), _) => Some(&*self.body[*local].ident.name),
            (ladera_hir::Expr::Field { field, .. }, _) => Some(&*field.name),
            _ => None,
        };
        // Each call asks, and `format!` takes several times as long.
        name.map_or_else(|| "this function".into(), |name| ["`", name, "`"].concat())
    }

    /// `signature` with `args` for its first type parameters and variables for the rest, and all of those.
    pub(super) fn instantiate(
        &mut self,
        signature: &Signature,
        mut args: Vec<Ty>,
        name: String,
        range: TextRange,
    ) -> (Signature, Vec<Ty>) {
        let open = signature.generics[args.len()..].iter();
        args.extend(open.map(|generic| self.table.fresh_for(generic)));
        let mut instance = signature.instantiate(&args);
        let constraints = signature
            .constraints
            .iter()
            .cloned()
            .zip(std::mem::take(&mut instance.constraints));
        self.instances.push(Instance {
            range,
            name,
            generics: signature.generics.clone(),
            args: args.clone(),
            constraints: constraints.collect(),
        });
        (instance, args)
    }

    /// Makes the function at `expr` one instance, if it is generic. Gives its new type arguments.
    pub(super) fn instantiate_value(&mut self, expr: ExprId) -> Vec<Ty> {
        let signature = match self.result.ty(expr) {
            Ty::Function(signature) if !signature.generics.is_empty() => signature.clone(),
            _ => return Vec::new(),
        };
        let (instance, args) = self.instantiate(
            &signature,
            Vec::new(),
            self.function_name(expr),
            self.body.expr_range(expr),
        );
        self.result
            .type_args
            .entry(expr)
            .or_default()
            .extend(args.iter().cloned());
        self.set(expr, Ty::Function(instance.into()));
        args
    }

    /// `function[arguments]`
    pub(super) fn explicit_instance(
        &mut self,
        id: ExprId,
        function: ExprId,
        signature: &Signature,
        index: ExprId,
    ) -> Ty {
        let (name, range) = (self.function_name(function), self.body.expr_range(id));
        let written: Vec<_> = self
            .body
            .subscripts(&index)
            .iter()
            .map(|&argument| self.body.as_type(argument))
            .collect();
        let Some(mut args) =
            self.arguments(&signature.generics, &written, name.trim_matches('`'), range)
        else {
            return Ty::Error;
        };
        if let Some(callee @ (Callee::Function(_) | Callee::Class(_))) =
            self.result.callee(function)
        {
            self.mean(id, Meaning::Callee(callee));
        }
        let instance;
        // With closed arguments it can stay generic in the rest.
        if args.len() < signature.generics.len() && !args.iter().any(|arg| arg.has(|_| true)) {
            instance = signature.instantiate(&args);
        } else {
            (instance, args) = self.instantiate(signature, args, name, range);
        }
        self.result.type_args.insert(id, args);
        Ty::Function(instance.into())
    }

    pub(super) fn check_postponed(&mut self) {
        for (range, found, wanted) in std::mem::take(&mut self.equations) {
            if let Err(crate::unify::Clash::Size(found, wanted)) =
                self.table.equate(&found, &wanted)
            {
                self.report(Diagnostic::new(
                    Code::ShapeMismatch,
                    range,
                    format!("the size `{found}` here is not `{wanted}`"),
                ));
            }
        }
        let (instances, holes) = (
            std::mem::take(&mut self.instances),
            std::mem::take(&mut self.holes),
        );
        let all = instances.iter().flat_map(|instance| &instance.args);
        all.chain(holes.iter().map(|(_, ty)| ty))
            .for_each(|ty| self.table.leave_to_run_time(ty));
        // After an error, what is left open is most likely its consequence.
        let is_sound = !self.result.diagnostics.iter().any(Diagnostic::is_error);
        let mut ambiguities = Vec::from_iter(self.unused_lambda_parameter());
        // What a parameter without a type meets is left open too.
        let has_cause = !ambiguities.is_empty();
        for (range, ty) in holes {
            if self.close(&ty) && !has_cause {
                let error = Diagnostic::new(
                    Code::AmbiguousType,
                    range,
                    "nothing says what type or size this has",
                );
                ambiguities.push(error.help("write it in an annotation"));
            }
        }
        for instance in &instances {
            let all = instance.generics.iter().zip(&instance.args);
            let open: Vec<_> = all.filter(|(_, arg)| self.close(arg)).collect();
            if let Some((generic, _)) = open.first().filter(|_| !has_cause) {
                let message = format!(
                    "nothing says what `{}` of {} is here",
                    generic.name, instance.name
                );
                let example = if generic.kind == Kind::Size {
                    "3"
                } else {
                    "float"
                };
                let help = format!(
                    "give the type arguments in order, as in `{}[{example}]`",
                    instance.name.trim_matches('`')
                );
                ambiguities
                    .push(Diagnostic::new(Code::AmbiguousType, instance.range, message).help(help));
            }
            self.check_instance(instance);
        }
        let has_unknown_parts = || {
            self.item.syntax(self.db).has_errors()
                || self.result.uses(self.body).iter().any(|&(item, _)| {
                    let signature = Callee::Function(item).signature(self.db, self.dialect());
                    item.decl(self.db).namespace() != Some(ladera_hir::Namespace::Classes)
                        && signature.types().any(Ty::is_unknown)
                })
        };
        // Such as a field of a class that could not be imported, whose error is reported elsewhere.
        let has_unknown_argument = || {
            self.body.exprs().any(|(call, expr)| {
                matches!(self.result.callee(call), Some(Callee::Function(_)))
                    && matches!(expr, Expr::Call { args, .. }
                        if args.iter().any(|&arg| *self.result.ty(arg).core() == Ty::Error))
            })
        };
        if is_sound
            && !ambiguities.is_empty()
            && !has_unknown_parts()
            && (has_cause || !has_unknown_argument())
        {
            self.result.diagnostics.extend(ambiguities);
        }
    }

    /// Whether `ty` has unknowns, which it gives up on so that each is reported once.
    fn close(&mut self, ty: &Ty) -> bool {
        let mut was_open = false;
        self.table.resolve(ty).rewrite(&mut |atom| {
            if let Atom::Var(var) = *atom
                && var.kind != Kind::Real
            {
                self.table.set(
                    var,
                    if var.kind == Kind::Size {
                        Ty::Size(Size::Unknown)
                    } else {
                        Ty::Error
                    },
                );
                was_open = true;
            }
            None
        });
        was_open
    }

    fn check_instance(
        &mut self,
        Instance {
            range,
            name,
            generics,
            args,
            constraints,
        }: &Instance,
    ) {
        for (generic, arg) in generics.iter().zip(args) {
            let arg = self.table.resolve(arg);
            if holds_function(self.db, &arg) || matches!(arg, Ty::List(_)) {
                let message = format!(
                    "`{}` of {name} must be data, but is {} here",
                    generic.name,
                    self.describe(&arg)
                );
                let help = "a function or a list needs a parameter of its own type: `Callable[[float], float]`, `list[float]`";
                self.report(Diagnostic::new(Code::KindMismatch, *range, message).help(help));
            }
        }
        if constraints.is_empty() {
            return;
        }
        let class = crate::owning_class(self.db, self.item)
            .map(|class| &crate::constructor(self.db, class).constraints);
        let assumed = [
            &self.signature.constraints[..],
            class.map_or(&[], Vec::as_slice),
        ]
        .concat();
        for (declared, slack) in constraints {
            let slack = self.table.resolve_size(slack);
            let is_static = !slack.is_dynamic()
                && !slack.has(|atom| matches!(atom, Atom::Local(..) | Atom::Var(_)));
            if is_static && !slack.is_provably_natural(&assumed) {
                let mut values = Vec::new();
                for (generic, arg) in generics.iter().zip(args) {
                    if declared.has(|atom| *atom == Atom::Param(generic.clone())) {
                        values.push(format!("`{}` is {}", generic.name, self.describe(arg)));
                    }
                }
                let message = format!(
                    "{name} needs `{}`, but here {}",
                    declared.as_constraint(),
                    values.join(" and ")
                );
                let help = slack.fixed().is_none().then(|| {
                    format!(
                        "ask for `{}` in this function's own signature",
                        slack.as_constraint()
                    )
                    .into()
                });
                self.report(
                    Diagnostic::new(Code::SizeConstraint, *range, message).maybe_help(help),
                );
            }
        }
    }
}
