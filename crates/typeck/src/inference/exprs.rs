//! Expressions other than calls.

use ladera_hir::{
    BinaryOp, Code, Decl, Definition, Diagnostic, Expr, ExprId, Help, Ident, LocalKind, Namespace,
    TextRange, UnaryOp, is_defined_twice, lookup,
};

use super::{Context, Conversion, Fact};
use crate::{Intrinsic, Struct, Ty};

const UNKNOWN: (Ty, Fact) = (Ty::Error, Fact::None);
/// How many variables a suggestion is chosen from.
pub(super) const MAX_SUGGESTED_LOCALS: usize = 2000;
const MAX_LISTED_FIELDS: usize = 12;

impl Context<'_> {
    pub(super) fn expr(&mut self, expr: ExprId) {
        let outer = self.spines.len();
        self.spines.extend(self.body.spine(expr));
        while self.spines.len() > outer
            && let Some(step) = self.spines.pop()
        {
            let (ty, fact) = self.step(step);
            let typed = &mut self.result.exprs[step.index()];
            (typed.ty, typed.fact) = (ty, fact);
        }
    }

    pub(super) fn expr_allowing_out_calls(&mut self, expr: ExprId) {
        let before = std::mem::replace(&mut self.allows_out_calls, true);
        self.expr(expr);
        self.allows_out_calls = before;
    }

    pub(super) fn refused_parts(&mut self, parts: &[ExprId]) {
        let before = std::mem::replace(&mut self.inside_refused, true);
        parts
            .iter()
            .for_each(|&part| self.expr_allowing_out_calls(part));
        self.inside_refused = before;
    }

    /// Infers an expression whose first operand is done.
    fn step(&mut self, id: ExprId) -> (Ty, Fact) {
        match self.body[id] {
            Expr::Int(value) => (Ty::Int, Fact::Constant(value)),
            Expr::Float(_) => (Ty::Float, Fact::None),
            Expr::Local(local) => (self.result.local_ty(local).clone(), Fact::None),
            Expr::Unary { op, operand } => self.unary(op, operand),
            Expr::Binary { op, lhs, rhs } => self.binary(op, lhs, rhs),
            Expr::Field { base, ref field } => self.field(base, field),
            Expr::Index { base, index } => (self.index(base, index), Fact::None),
            Expr::Call {
                ref callee,
                ref args,
            } => self.call(id, callee, args),
            Expr::Undeclared(ref name) => {
                let error = self.undeclared(name, self.body.expr_range(id));
                self.result.diagnostics.extend(error);
                UNKNOWN
            }
            Expr::Other(ref parts) => {
                self.refused_parts(parts);
                UNKNOWN
            }
        }
    }

    /// The error for a name that is no variable, unless another error accounts for it.
    pub(super) fn undeclared(&self, name: &str, range: TextRange) -> Option<Diagnostic> {
        let error = Diagnostic::new(
            Code::UndeclaredVariable,
            range,
            format!("there is no variable `{name}`"),
        );
        let locals = || {
            self.body
                .locals()
                .take(MAX_SUGGESTED_LOCALS)
                .map(|(_, local)| local)
        };
        let mut declared = locals().filter(|local| matches!(local.kind, LocalKind::Declared(_)));
        if let Some(later) = declared.find(|local| local.ident.name == name) {
            let error = Diagnostic {
                message: format!("`{name}` is used before its declaration"),
                ..error
            };
            return Some(
                error
                    .note(later.ident.range, "declared here")
                    .help("move the declaration above this line"),
            );
        }
        if let Some(intrinsic) = Intrinsic::named(name).filter(|_| !self.inside_refused) {
            return Some(
                error.help(match intrinsic {
                    Intrinsic::ThreadId => Help::new("it is a function: write `thread_id()`")
                        .replace(range, "thread_id()"),
                    _ => format!("`{name}` is a function, which can only be called: `{name}(...)`")
                        .into(),
                }),
            );
        }
        let visible = locals().filter(|local| local.ident.range.end() < range.start());
        let visible = visible.map(|local| local.ident.name.as_str());
        if let Some(meant) = Help::spelling(range, name, visible) {
            return Some(error.help(meant));
        }
        match lookup(self.db, self.file, Namespace::Functions, name.into()) {
            Some(Definition::Unknown) => None,
            Some(Definition::Item(_)) if self.inside_refused => None,
            Some(Definition::Item(_)) => Some(error.help(format!(
                "`{name}` is a function, which can only be called: `{name}(...)`"
            ))),
            None => Some(error),
        }
    }

    /// The error for `expr`, which breaks a `rule` that asks for a number.
    pub(super) fn mismatch_with_number(&self, code: Code, expr: ExprId, rule: &str) -> Diagnostic {
        let ty = self.result.ty(expr);
        let verb = if *ty == Ty::Void {
            "this call gives"
        } else {
            "this is"
        };
        let error = self.error_at(
            code,
            expr,
            format!("{rule}, but {verb} {}", self.describe(ty)),
        );
        self.with_declaration(error, expr)
            .maybe_help(self.bridge(expr, &Ty::Float))
    }

    fn unary(&mut self, op: UnaryOp, operand: ExprId) -> (Ty, Fact) {
        let ty = self.result.ty(operand).clone();
        if !ty.is_number() {
            if ty != Ty::Error && op == UnaryOp::Neg {
                self.report(self.mismatch_with_number(
                    Code::BinaryOpTypeMismatch,
                    operand,
                    "only a number can be negated",
                ));
            }
            return UNKNOWN;
        }
        let fact = match self.result.constant(operand) {
            Some(value) if op == UnaryOp::Neg => Fact::Constant(value.wrapping_neg()),
            _ if ty == Ty::Float && (op == UnaryOp::Not || self.result.is_whole(operand)) => {
                Fact::Truth
            }
            _ => Fact::None,
        };
        (ty, fact)
    }

    fn binary(&mut self, op: BinaryOp, lhs: ExprId, rhs: ExprId) -> (Ty, Fact) {
        self.expr(rhs);
        match (self.result.ty(lhs), self.result.ty(rhs)) {
            (Ty::Int, Ty::Int) => {
                let operands = self.result.constant(lhs).zip(self.result.constant(rhs));
                return (
                    Ty::Int,
                    operands
                        .and_then(|(a, b)| fold(op, a, b))
                        .map_or(Fact::None, Fact::Constant),
                );
            }
            (Ty::Float, Ty::Float) => {}
            (Ty::Int, Ty::Float) => self.convert(lhs, Conversion::IntToFloat),
            (Ty::Float, Ty::Int) => self.convert(rhs, Conversion::IntToFloat),
            (Ty::Error, _) | (_, Ty::Error) => return UNKNOWN,
            (left, right) => {
                let culprit = if left.is_number() { rhs } else { lhs };
                let (left, right) = (self.describe(left), self.describe(right));
                let message = format!(
                    "operators work only on numbers, but this one is given {left} and {right}"
                );
                let help =
                    self.bridge(culprit, &Ty::Float)
                        .or_else(|| match self.result.ty(culprit) {
                            Ty::Struct(_) => Some("apply it to each field".into()),
                            _ => None,
                        });
                let error = self
                    .error_at(Code::BinaryOpTypeMismatch, culprit, message)
                    .maybe_help(help);
                self.report(self.with_declaration(error, culprit));
                return UNKNOWN;
            }
        }
        let keeps_whole =
            op != BinaryOp::Div && self.result.is_whole(lhs) && self.result.is_whole(rhs);
        (
            Ty::Float,
            if op.is_test() || keeps_whole {
                Fact::Truth
            } else {
                Fact::None
            },
        )
    }

    fn field(&mut self, base: ExprId, field: &Ident) -> (Ty, Fact) {
        let error = match *self.result.ty(base) {
            Ty::Error => None,
            Ty::Struct(owner) => match owner.field(self.db, &field.name) {
                Some((number, ty)) => return (ty, Fact::Field(number as u32)),
                None => self.no_such_field(owner, field),
            },
            ref other => {
                let help = match (other, field.name.as_str()) {
                    (Ty::Array(array), _) if matches!(array.element, Ty::Struct(_)) => {
                        let end = TextRange::empty(self.body.expr_range(base).end());
                        Some(Help::new("pick one element first").replace(end, "[0]"))
                    }
                    (Ty::Array(_), "length" | "len" | "size" | "shape") => {
                        Some("pass the length as an `In[int]` parameter".into())
                    }
                    (Ty::Float, "val" | "dval") => {
                        Some("only a `Diff[float]` has `.val` and `.dval`".into())
                    }
                    (Ty::Int, "val" | "dval") => {
                        Some("an int has no tangent: `Diff[int]` is just `int`".into())
                    }
                    _ => None,
                };
                let message = format!(
                    "only a struct has fields, but `.{}` is taken of {}",
                    field.name,
                    self.describe(other)
                );
                let error = Diagnostic::new(Code::StructAccessTypeMismatch, field.range, message);
                Some(self.with_declaration(error, base).maybe_help(help))
            }
        };
        self.result.diagnostics.extend(error);
        UNKNOWN
    }

    fn no_such_field(&self, owner: Struct, field: &Ident) -> Option<Diagnostic> {
        let message = format!(
            "`{}` has no field `{}`",
            Ty::Struct(owner).display(self.db),
            field.name
        );
        let mut error = Diagnostic::new(Code::StructMemberNotFound, field.range, message);
        let mut names = vec!["val", "dval"];
        if let Some(class) = owner.class
            && let Decl::Class(decl) = class.decl(self.db)
        {
            let name = decl.ident.name.clone();
            if !decl.is_complete || is_defined_twice(self.db, self.file, Namespace::Classes, name) {
                return None;
            }
            error = error.note_in(
                class,
                decl.ident.range,
                format!("`{}` is defined here", decl.ident.name),
            );
            names = decl
                .fields
                .iter()
                .take(MAX_SUGGESTED_LOCALS)
                .map(|field| field.ident.name.as_str())
                .collect();
        }
        let help = match Help::spelling(field.range, &field.name, names.iter().copied()) {
            Some(meant) => Some(meant),
            None => (1..=MAX_LISTED_FIELDS)
                .contains(&names.len())
                .then(|| format!("it has `{}`", names.join("`, `")).into()),
        };
        Some(error.maybe_help(help))
    }

    fn index(&mut self, base: ExprId, index: ExprId) -> Ty {
        self.expr(index);
        match self.result.ty(index) {
            Ty::Int | Ty::Error => {}
            Ty::Float if self.result.is_whole(index) => {
                self.convert(index, Conversion::TruthToIndex)
            }
            other => {
                let convert = Help::new("drop its fraction").wrap(
                    self.body.expr_range(index),
                    "float2int(",
                    ")",
                );
                let error = self.mismatch_with_number(
                    Code::ArrayAccessTypeMismatch,
                    index,
                    "an index must be an `int`",
                );
                self.report(error.maybe_help((*other == Ty::Float).then_some(convert)));
            }
        }
        let array = match self.result.ty(base) {
            Ty::Array(array) => array.clone(),
            Ty::Error => return Ty::Error,
            other => {
                let message = format!(
                    "only an array can be indexed, but this is {}",
                    self.describe(other)
                );
                self.report(self.with_declaration(
                    self.error_at(Code::ArrayAccessTypeMismatch, base, message),
                    base,
                ));
                return Ty::Error;
            }
        };
        if let (Some(value), Some(length)) = (self.result.constant(index), array.length)
            && !u32::try_from(value).is_ok_and(|value| value < length)
        {
            let message = format!("the index {value} is outside an array of length {length}");
            let error = self.error_at(Code::IndexOutOfRange, index, message);
            self.report(
                self.with_declaration(error, base)
                    .help(format!("its indices run from 0 to {}", length - 1)),
            );
        }
        array.element.clone()
    }
}

pub(crate) fn fold(op: BinaryOp, a: i32, b: i32) -> Option<i32> {
    match op {
        BinaryOp::Add => Some(a.wrapping_add(b)),
        BinaryOp::Sub => Some(a.wrapping_sub(b)),
        BinaryOp::Mul => Some(a.wrapping_mul(b)),
        BinaryOp::Div => a.checked_div(b),
        _ => None,
    }
}
