//! The functions that a file takes derivatives of.

use std::sync::Arc;

use ladera_hir::{Db, Decl, Expr, ExprId, File, Item, Mode, NestedId};
use ladera_typeck::{
    Callee, Derivation, Form, Plan, Signature, Size, Ty, derivative_operand, flow,
    holds_unsized_array, infer, is_function, signature,
};

use crate::CustomRules;

/// A function that can be made without running the code around it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Item(Item),
    Lambda(Item, ExprId, NestedId),
    Derived(Box<Operand>, Derivation),
}

/// A function, and the parameters to differentiate it by.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Subject {
    pub(crate) function: Operand,
    /// Their positions, in order.
    pub wrt: Vec<usize>,
}

/// A derivative or a function with custom rules, where it is written.
pub struct Site {
    pub name: String,
    pub line: u32,
    /// The error says why the function cannot be called on its own.
    pub subject: Result<Subject, String>,
}

impl Operand {
    fn of(db: &dyn Db, item: Item, expr: ExprId) -> Option<Operand> {
        let (body, types) = (item.body(db), infer(db, item));
        match (&body[expr], types.plan(expr), types.callee(expr)) {
            (Expr::Call { args, .. }, Some(Plan::Derive(derivation)), _) => {
                let of = Operand::of(db, item, args[0])?;
                Some(Operand::Derived(of.into(), derivation.clone()))
            }
            (Expr::Call { .. }, ..) => None,
            (&Expr::Function(id), ..) => {
                let lambda = Operand::Lambda(item, expr, id);
                let has_own_sizes = |ty: &Ty| ty.has_size(|size| matches!(size, Size::Sum(_)));
                let is_closed = signature(db, item).generics.is_empty()
                    && flow(db, item).captures(id).is_empty()
                    && body[id].defaults.iter().all(Option::is_none)
                    && !lambda.signature(db).types().any(has_own_sizes);
                is_closed.then_some(lambda)
            }
            (.., Some(Callee::Function(named))) if is_function(db, named) => {
                Some(Operand::Item(named))
            }
            _ => None,
        }
    }

    pub(crate) fn signature(&self, db: &dyn Db) -> Arc<Signature> {
        match self {
            &Operand::Item(item) => signature(db, item).clone().into(),
            &Operand::Lambda(item, expr, _) => match infer(db, item).ty(expr) {
                Ty::Function(signature) => signature.clone(),
                _ => unreachable!("the checker found a function"),
            },
            Operand::Derived(of, derivation) => derivation.signature(&of.signature(db)).into(),
        }
    }

    /// The item that it is written in, or that it is a derivative of.
    pub(crate) fn item(&self) -> Item {
        match self {
            Operand::Item(item) | Operand::Lambda(item, ..) => *item,
            Operand::Derived(of, _) => of.item(),
        }
    }

    pub(crate) fn name(&self, db: &dyn Db) -> String {
        match self {
            Operand::Item(item) => item.name(db).into(),
            &Operand::Lambda(item, _, id) => item.body(db)[id].ident.name.to_string(),
            Operand::Derived(of, derivation) => {
                let form = match derivation.form {
                    Form::Plain(Mode::Forward) => "fwd_diff",
                    Form::Plain(Mode::Reverse) => "rev_diff",
                    Form::Gradient => "grad",
                    Form::ValueAndGradient => "value_and_grad",
                    Form::Jacobian => "jacobian",
                    Form::Hessian => "hessian",
                };
                format!("{form}({})", of.name(db))
            }
        }
    }

    /// What an item stands for, if it only names a derivative.
    fn declared(db: &dyn Db, item: Item) -> Option<Operand> {
        match item.decl(db) {
            Decl::Derivative(decl) => {
                let of = derivative_operand(db, item)?;
                let derivation = Derivation::new(db, Form::Plain(decl.mode), signature(db, of));
                Some(Operand::Derived(Operand::Item(of).into(), derivation))
            }
            Decl::Constant(_) => {
                let body = item.body(db);
                let value = *body[*body.top().first()?].exprs().first()?;
                match Operand::of(db, item, value)? {
                    Operand::Item(other) => Operand::declared(db, other),
                    derived @ Operand::Derived(..) => Some(derived),
                    Operand::Lambda(..) => None,
                }
            }
            _ => None,
        }
    }
}

impl Subject {
    /// A plain function by all its inputs, or else the function that the item is a derivative of.
    pub fn of(db: &dyn Db, item: Item) -> Result<Subject, String> {
        Subject::under(
            db,
            Operand::declared(db, item).unwrap_or(Operand::Item(item)),
        )
    }

    fn under(db: &dyn Db, operand: Operand) -> Result<Subject, String> {
        let is_unsized = |of: &Operand| holds_unsized_array(db, &of.signature(db).result);
        let (function, mut wrt) = match operand {
            Operand::Derived(of, derivation) if derivation.form == Form::Hessian => {
                let (form, wrt) = (Form::Gradient, derivation.wrt.clone());
                let first = Derivation {
                    form,
                    is_tuple: false,
                    ..derivation
                };
                let gradient = Operand::Derived(of.clone(), first);
                (if is_unsized(&gradient) { *of } else { gradient }, wrt)
            }
            Operand::Derived(of, derivation) => (*of, derivation.wrt),
            plain => {
                let all = Derivation::new(db, Form::Plain(Mode::Reverse), &plain.signature(db));
                (plain, all.wrt)
            }
        };
        wrt.sort_unstable();
        let problem = if !crate::has_only_data(db, &function.signature(db)) {
            "takes or gives a function or a list"
        } else if is_unsized(&function) {
            "gives an array of unknown length"
        } else {
            return Ok(Subject { function, wrt });
        };
        Err(format!(
            "`{}` {problem}; name a function of plain data that calls it",
            function.name(db)
        ))
    }

    pub fn name(&self, db: &dyn Db) -> String {
        self.function.name(db)
    }
}

/// Each derivative that the file declares or takes in a body, and each of its functions that has a custom rule.
pub fn sites(db: &dyn Db, file: File) -> Vec<Site> {
    let (rules, mut sites) = (CustomRules::of(db, file), Vec::new());
    for &item in file.items(db) {
        let decl @ (Decl::Function(_) | Decl::Derivative(_) | Decl::Constant(_)) = item.decl(db)
        else {
            continue;
        };
        let is_declared = Operand::declared(db, item).is_some();
        if let Some(ident) = decl
            .ident()
            .filter(|_| is_declared || rules.get(item).is_some())
        {
            sites.push(Site {
                name: item.name(db).into(),
                line: item.line_column(db, ident.range).line,
                subject: Subject::of(db, item),
            });
        }
        if is_declared {
            continue;
        }
        let (body, types) = (item.body(db), infer(db, item));
        for (expr, _) in body.exprs() {
            if let Some(Plan::Derive(_)) = types.plan(expr) {
                let (operand, range) = (Operand::of(db, item, expr), body.expr_range(expr));
                let unnamed = "its function is a variable or captures one; only a function of the file can be checked";
                sites.push(Site {
                    name: operand.as_ref().map_or_else(
                        || format!("the derivative in {}", item.name(db)),
                        |operand| operand.name(db),
                    ),
                    line: item.line_column(db, range).line,
                    subject: operand.map_or(Err(unnamed.into()), |it| Subject::under(db, it)),
                });
            }
        }
    }
    sites
}
