//! The walk over expressions, and the values that are written in brackets.

use ladera_hir::{Code, Expr, ExprId, Kind};

use super::{Context, Meaning};
use crate::footprint::{Footprint, check_nesting};
use crate::resolve::check_contents;
use crate::{Size, Ty, holds_function};

/// What the expression around one does with it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Usage {
    Value,
    Called,
    Indexed,
    Member,
}

impl Context<'_> {
    pub(super) fn expr(&mut self, expr: ExprId) -> Ty {
        let outer = self.spines.len();
        self.spines.extend(self.body.spine(expr));
        while self.spines.len() > outer
            && let Some(step) = self.spines.pop()
        {
            let usage = match self.spines[outer..]
                .last()
                .map(|&parent| &self.body[parent])
            {
                Some(Expr::Call { .. }) => Usage::Called,
                Some(Expr::Index { .. }) => Usage::Indexed,
                Some(Expr::Field { .. }) => Usage::Member,
                _ => Usage::Value,
            };
            let ty = self.step(step, usage);
            self.set(step, ty);
        }
        self.type_of(expr)
    }

    pub(super) fn set(&mut self, expr: ExprId, ty: Ty) {
        let too_big = self
            .is_full
            .then(|| check_nesting(&ty, self.body.expr_range(expr)))
            .flatten();
        self.result.exprs[expr.index()].ty = too_big.map_or(ty, |too_big| self.fail(too_big));
    }

    pub(super) fn mean(&mut self, expr: ExprId, meaning: Meaning) {
        self.result.exprs[expr.index()].meaning = meaning;
    }

    pub(super) fn expr_allowing_out_calls(&mut self, expr: ExprId) -> Ty {
        let before = std::mem::replace(&mut self.allows_out_calls, true);
        let ty = self.expr(expr);
        self.allows_out_calls = before;
        ty
    }

    /// Infers an expression that must give something to keep.
    pub(super) fn kept(&mut self, expr: ExprId) -> Ty {
        match self.expr(expr) {
            Ty::Void => {
                self.fail(self.error_at(Code::AssignTypeMismatch, expr, "this call gives no value"))
            }
            ty => ty,
        }
    }

    /// Like [`Context::kept`], for a part of `holder`.
    pub(super) fn part_of(&mut self, expr: ExprId, holder: &str) -> Ty {
        match self.kept(expr) {
            Ty::List(_) => self.fail(self.error_at(
                Code::InvalidType,
                expr,
                format!("{holder} cannot hold a list"),
            )),
            ty => ty,
        }
    }

    pub(super) fn refused_parts(&mut self, parts: &[ExprId]) {
        let before = self.result.diagnostics.len();
        self.extended(|this| parts.iter().for_each(|&part| _ = this.expr(part)));
        self.keep_wrong_names(before);
    }

    /// Infers an expression whose first operand is done.
    fn step(&mut self, id: ExprId, usage: Usage) -> Ty {
        match &self.body[id] {
            &Expr::Int(value) => {
                self.mean(id, Meaning::Constant(value));
                Ty::Int
            }
            Expr::Float(_) if self.is_full => self.table.fresh(Kind::Real),
            Expr::Float(_) => Ty::Float,
            Expr::Bool(_) => Ty::Bool,
            Expr::Text(text) => {
                let message = "a string can only be printed, or be the message of an `assert`";
                let help = (text.trim_start_matches('-') == "inf")
                    .then(|| "infinity is the constant `inf`".into());
                self.fail(
                    self.error_at(Code::UnsupportedSyntax, id, message)
                        .maybe_help(help),
                )
            }
            &Expr::Local(local) => self.variable(id, local, usage),
            Expr::Name(ident) => self.name(id, ident, usage),
            &Expr::Unary { op, operand } => self.unary(id, op, operand),
            &Expr::Binary { op, lhs, rhs } => {
                self.expr(rhs);
                self.binary(super::Site::Expr(id), op, lhs, rhs)
            }
            Expr::Compare { operands, .. } => {
                operands.iter().for_each(|&operand| _ = self.expr(operand));
                self.chain(operands)
            }
            Expr::Conditional { conditions, values } => {
                conditions
                    .iter()
                    .for_each(|&condition| self.condition(condition));
                let ty = self.common_type(values, "a conditional expression");
                self.check_room(id, &ty);
                ty
            }
            Expr::Field { base, field } => self.field(id, *base, field, usage),
            &Expr::Index { base, index } => self.index(id, base, index),
            Expr::Call {
                callee,
                args,
                keywords,
            } => self.call(id, *callee, args, keywords),
            Expr::Tuple(parts) if parts.is_empty() => {
                self.fail(self.error_at(Code::InvalidType, id, "a tuple has at least one part"))
            }
            Expr::Tuple(parts) => Ty::tuple(
                parts
                    .iter()
                    .map(|&part| self.part_of(part, "a tuple"))
                    .collect(),
            ),
            Expr::List(elements) if elements.is_empty() => {
                Ty::array(self.hole_at(id), Size::Fixed(0))
            }
            Expr::List(elements) => {
                let ty = Ty::array(
                    self.common_type(elements, "an array"),
                    Size::Fixed(elements.len() as i32),
                );
                self.checked_container(id, ty)
            }
            Expr::Comprehension { .. } => {
                let ty = self.comprehension(id);
                self.checked_container(id, ty)
            }
            &Expr::Function(nested) => self.nested(nested, None),
            Expr::Other(parts) => {
                self.refused_parts(parts);
                Ty::Error
            }
            Expr::Slice { .. } | Expr::Each(_) => Ty::Error,
        }
    }

    /// `ty`, the array or list that `expr` makes, if it could be written in an annotation too.
    pub(super) fn checked_container(&mut self, expr: ExprId, ty: Ty) -> Ty {
        let (ty, range) = (self.table.resolve(&ty), self.body.expr_range(expr));
        let too_big = Footprint::of(self.db, &ty).check(true, range, || "this array".into());
        too_big
            .or_else(|| check_contents(self.db, &ty, range))
            .map_or(ty, |error| self.fail(error))
    }

    fn hole_at(&mut self, expr: ExprId) -> Ty {
        crate::resolve::Resolve::hole(self, Kind::Type, self.body.expr_range(expr))
    }

    /// The type that all of `values` widen to, as alternatives in `holder`.
    pub(super) fn common_type(&mut self, values: &[ExprId], holder: &str) -> Ty {
        let types: Vec<Ty> = values
            .iter()
            .map(|&value| self.part_of(value, holder))
            .collect();
        if types.iter().any(Ty::is_unknown) {
            return Ty::Error;
        }
        let common = types[1..].iter().fold(types[0].clone(), |common, ty| {
            self.table.widest(&common, ty)
        });
        let common = self.table.resolve(&common);
        if holds_function(self.db, &common) {
            let message = format!(
                "{holder} cannot hold a function, because each call is resolved at compile time"
            );
            let help = "branch inside one function instead: `lambda x: f(x) if c else g(x)`";
            return self.fail(
                self.error_at(Code::FunctionValue, values[0], message)
                    .help(help),
            );
        }
        for &value in values {
            if let Err(clash) = self.coerce(value, &common) {
                let error = self.mismatch(
                    Code::AssignTypeMismatch,
                    value,
                    &common,
                    "the first value",
                    clash,
                );
                return self
                    .fail(error.note(self.body.expr_range(values[0]), "this is the first value"));
            }
        }
        common
    }

    /// Reports a value that needs its memory before it is computed, if its type cannot say how much.
    pub(super) fn check_room(&mut self, expr: ExprId, ty: &Ty) {
        let ty = self.table.resolve(ty);
        if ty.has_size(Size::is_dynamic) || crate::holds_unsized_array(self.db, &ty) {
            let message = format!(
                "the size of this {} is known only once it is computed",
                self.describe(&ty)
            );
            let help =
                "put the length in a variable that is assigned once, and use that: `a[i:i + n]`";
            self.report(self.error_at(Code::UnknownSize, expr, message).help(help));
        }
    }
}
