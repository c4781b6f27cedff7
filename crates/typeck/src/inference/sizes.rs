//! Int expressions as sizes.

use ladera_hir::{Code, Expr, ExprId, Kind, LocalId, UnaryOp};

use super::{Callee, Context};
use crate::resolve::int_constant;
use crate::size::Function;
use crate::{Atom, Intrinsic, Size, Ty};

/// Arithmetic that nests deeper is left to run time.
const MAX_DEPTH: usize = 24;

impl Context<'_> {
    /// Whether a variable keeps the value that it first gets.
    pub(super) fn is_stable(&self, local: LocalId) -> bool {
        self.assignments[local.index()] <= 1 && !self.lessons.written.contains(&local)
    }

    /// Notes that an int variable that is assigned once is `value`.
    pub(super) fn define_size(&mut self, local: LocalId, value: ExprId) {
        if self.is_full && self.is_stable(local) && *self.result.local_ty(local) == Ty::Int {
            let size = self.size_of(value);
            self.sizes
                .extend((!size.is_dynamic()).then_some((local, size)));
        }
    }

    /// The size that an expression is, which is done. A variable that changes is a run-time atom in it,
    /// which cancels within one statement.
    pub(super) fn size_of(&mut self, expr: ExprId) -> Size {
        self.size_within(expr, MAX_DEPTH)
    }

    /// The size of an expression, or `Unknown` where a type could not keep it.
    pub(super) fn lasting_size(&mut self, expr: ExprId) -> Size {
        lasting(self.size_of(expr))
    }

    /// Infers an expression that is written as a size.
    pub(super) fn size_argument(&mut self, expr: ExprId) -> Size {
        match self.expr(expr) {
            Ty::Int => match self.size_of(expr) {
                size if size.is_dynamic() => Atom::Runtime(expr).into(),
                size => size,
            },
            _ if matches!(self.body[expr], Expr::Slice { .. }) => {
                self.report(self.error_at(
                    Code::KindMismatch,
                    expr,
                    "a size is needed here, and this is a slice",
                ));
                Size::Unknown
            }
            ty if ty.is_unknown() => Size::Unknown,
            _ => {
                let error =
                    self.mismatch_with_number(Code::KindMismatch, expr, "a size is an `int`");
                self.report(error);
                Size::Unknown
            }
        }
    }

    fn size_within(&mut self, expr: ExprId, depth: usize) -> Size {
        if depth == 0 || self.type_of(expr) != Ty::Int {
            return Size::Unknown;
        }
        match (&self.body[expr], self.result.callee(expr)) {
            (&Expr::Int(value), _) => Size::Fixed(value),
            (&Expr::Local(local), _) => {
                let atom = match self.is_stable(local) {
                    true => Atom::Local(self.item, local, self.body[local].ident.name.clone()),
                    false => Atom::Runtime(expr),
                };
                self.sizes
                    .entry(local)
                    .or_insert_with(|| atom.into())
                    .clone()
            }
            (Expr::Call { args, keywords, .. }, Some(callee)) if keywords.is_empty() => {
                match (callee, &args[..]) {
                    (Callee::Intrinsic(Intrinsic::Len), &[array]) => match self.type_of(array) {
                        Ty::Array(array) => lasting(array.length.clone()),
                        Ty::Tuple(parts) => Size::Fixed(parts.len() as i32),
                        _ => Size::Unknown,
                    },
                    (_, &[a, b]) if let Some(function) = self.extreme(callee) => Size::apply(
                        function,
                        self.size_within(a, depth - 1),
                        self.size_within(b, depth - 1),
                    ),
                    _ => Size::Unknown,
                }
            }
            (Expr::Name(_) | Expr::Field { .. }, Some(Callee::Function(item))) => {
                int_constant(self.db, item).map_or(Size::Unknown, Size::Fixed)
            }
            (Expr::Name(ident), _) => {
                let generic = self
                    .generics
                    .iter()
                    .rfind(|it| it.name == ident.name && it.kind == Kind::Size);
                generic.map_or(Size::Unknown, |generic| Atom::Param(generic.clone()).into())
            }
            _ if self.result.method(super::Site::Expr(expr)).is_some() => Size::Unknown,
            (
                &Expr::Unary {
                    op: UnaryOp::Neg,
                    operand,
                },
                _,
            ) => Size::Fixed(0).minus(&self.size_within(operand, depth - 1)),
            (&Expr::Binary { op, lhs, rhs }, _) => match self.size_within(rhs, depth - 1) {
                Size::Unknown => Size::Unknown,
                right => self.size_within(lhs, depth - 1).binary(op, &right),
            },
            _ => Size::Unknown,
        }
    }

    /// Which of the prelude's `min` and `max` this is.
    pub(super) fn extreme(&self, callee: Callee) -> Option<Function> {
        match (callee, callee.name(self.db)) {
            (Callee::Function(item), _) if !item.file(self.db).is_library(self.db) => None,
            (Callee::Function(_), "min") => Some(Function::Min),
            (Callee::Function(_), "max") => Some(Function::Max),
            _ => None,
        }
    }
}

pub(super) fn lasting(size: Size) -> Size {
    if size.is_dynamic() {
        Size::Unknown
    } else {
        size
    }
}
