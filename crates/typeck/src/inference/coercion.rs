//! Where a value may stand, and what to say where it may not.

use ladera_hir::{Code, Diagnostic, ExprId, Help, TextRange};

use super::{Context, Conversion};
use crate::Ty;
use crate::unify::{Clash, describe_kind};

impl Context<'_> {
    pub(super) fn convert(&mut self, expr: ExprId, conversion: Conversion) {
        self.result.exprs[expr.index()].conversion = Some(conversion);
    }

    /// Whether `expr` can stand where `wanted` is.
    pub(super) fn coerce(&mut self, expr: ExprId, wanted: &Ty) -> Result<(), Clash> {
        if self.is_full {
            if matches!(self.table.resolve(wanted), Ty::Function(it) if it.generics.is_empty()) {
                self.instantiate_value(expr);
            }
            let found = self.type_of(expr);
            return self.fit(expr, &found, wanted, true);
        }
        match (self.result.ty(expr), wanted) {
            (Ty::Int, Ty::Float) => self.convert(expr, Conversion::IntToFloat),
            (Ty::Float, Ty::Int) => self.convert(expr, Conversion::FloatToInt),
            _ => return self.equal(expr, wanted),
        }
        Ok(())
    }

    /// Whether `expr` has the type `wanted`, with no conversion.
    pub(super) fn equal(&mut self, expr: ExprId, wanted: &Ty) -> Result<(), Clash> {
        match self.type_of(expr) {
            found if self.is_full => self.fit(expr, &found, wanted, false),
            found if found == *wanted || found.is_unknown() || wanted.is_unknown() => Ok(()),
            _ => Err(Clash::Type),
        }
    }

    /// Relates the type of something at `expr` to `wanted`.
    pub(super) fn fit(
        &mut self,
        expr: ExprId,
        found: &Ty,
        wanted: &Ty,
        widens: bool,
    ) -> Result<(), Clash> {
        let verdict = if widens {
            self.table.widen(found, wanted)
        } else {
            self.table.unify(found, wanted)
        };
        let range = self.body.expr_range(expr);
        let postponed = self.table.postponed.drain(..);
        self.equations
            .extend(postponed.map(|(found, wanted)| (range, found, wanted)));
        verdict
    }

    /// The error for `expr` where `place`, of type `wanted`, needs something else.
    pub(super) fn mismatch(
        &mut self,
        code: Code,
        expr: ExprId,
        wanted: &Ty,
        place: &str,
        clash: Clash,
    ) -> Diagnostic {
        let found = self.type_of(expr);
        self.mismatch_of(code, expr, &found, wanted, place, clash)
    }

    /// Like [`Context::mismatch`], where `found` is made from `expr` or is a part of it.
    pub(super) fn mismatch_of(
        &mut self,
        code: Code,
        expr: ExprId,
        found: &Ty,
        wanted: &Ty,
        place: &str,
        clash: Clash,
    ) -> Diagnostic {
        let verb = if *found == Ty::Void {
            "this call gives"
        } else {
            "this is"
        };
        let (range, shown) = (self.body.expr_range(expr), self.describe(found));
        let message = format!("{place} is {}, but {verb} {shown}", self.describe(wanted));
        let (is_whole_value, wanted) = (*found == self.type_of(expr), self.table.resolve(wanted));
        let error = match clash {
            Clash::Type => Diagnostic::new(code, range, message)
                .maybe_help(self.bridge(expr, &wanted).filter(|_| is_whole_value)),
            Clash::Size(found, wanted) => Diagnostic::new(
                Code::ShapeMismatch,
                range,
                format!(
                    "{message}: the size {} is not {}",
                    self.describe(&Ty::Size(found)),
                    self.describe(&Ty::Size(wanted))
                ),
            ),
            Clash::Kind(kind, ty) => {
                let message = format!(
                    "{place} needs {} where {verb} {}",
                    describe_kind(kind),
                    self.describe(&ty)
                );
                Diagnostic::new(Code::KindMismatch, range, message)
            }
            Clash::Narrowing => {
                let help = match wanted.core() {
                    narrow @ (Ty::Bool | Ty::Int | Ty::Float) if is_whole_value => Help::new(
                        "if that is meant, say so",
                    )
                    .wrap(range, &format!("{}(", narrow.display(self.db)), ")"),
                    _ => "give the two the same type, or make the place wider".into(),
                };
                Diagnostic::new(
                    Code::ImplicitNarrowing,
                    range,
                    format!("{message}, which it cannot hold"),
                )
                .into_error()
                .help(help)
            }
        };
        if self.is_full {
            self.with_declaration(error, expr)
        } else {
            error
        }
    }

    /// The error for `expr`, which breaks a `rule` that asks for a number.
    pub(super) fn mismatch_with_number(
        &mut self,
        code: Code,
        expr: ExprId,
        rule: &str,
    ) -> Diagnostic {
        let ty = self.type_of(expr);
        let verb = if ty == Ty::Void {
            "this call gives"
        } else {
            "this is"
        };
        let message = format!("{rule}, but {verb} {}", self.describe(&ty));
        let help = self.bridge(expr, &Ty::Float);
        self.with_declaration(self.error_at(code, expr, message), expr)
            .maybe_help(help)
    }

    /// The likely way from the type of `expr` to `wanted`.
    pub(super) fn bridge(&mut self, expr: ExprId, wanted: &Ty) -> Option<Help> {
        let range = self.body.expr_range(expr);
        let append = |message: &str, text: &str| {
            Help::new(message).replace(TextRange::empty(range.end()), text)
        };
        let is_dual = |ty: &Ty| matches!(ty, Ty::Struct(it) if it.class.is_none() && it.order == 1);
        Some(match (&self.type_of(expr), wanted) {
            (found, _) if is_dual(found) && wanted.is_number() => append("take its value with `.val`, or its tangent with `.dval`", ".val"),
            (found, _) if found.is_number() && is_dual(wanted) => {
                let make = if self.is_full { "Diff(" } else { "make__dfloat(" };
                Help::new("pair the value with a tangent").wrap(range, make, ", 0.0)")
            }
            (Ty::Array(found), Ty::Array(wanted)) if !self.is_full && found.element == wanted.element => {
                "in classic loma the lengths must be written alike, or be left out on both sides".into()
            }
            (Ty::Array(found), _) if found.element == *wanted || (found.element.is_number() && wanted.is_number()) => {
                append("pick one element", "[0]")
            }
            (Ty::Struct(found), Ty::Struct(wanted)) if found.class != wanted.class => {
                "two structs are different types even if their fields are alike: copy field by field".into()
            }
            (Ty::Param(generic), _) if wanted.is_number() => {
                format!("`{0}` may be any type: declare it as `{0}: Real` or `{0}: Number`", generic.name).into()
            }
            (Ty::Tuple(_), Ty::Array(_)) => "an array is written in square brackets: `[a, b]`".into(),
(Ty::Struct(owner), Ty::Function(_)) if crate::find_method(self.db, owner, "__call__").is_some() => append("take its method", ".__call__"),
(Ty::Function(_), _) if wanted.is_number() => "it is a function: call it".into(),
            _ => return None,
        })
    }

    /// Points at the declaration of the variable that `expr` is, or is a part of.
    pub(super) fn with_declaration(&mut self, diagnostic: Diagnostic, expr: ExprId) -> Diagnostic {
        let Some(local) = self.body.place_root(expr) else {
            return diagnostic;
        };
        let (ident, ty) = (
            &self.body[local].ident,
            self.describe(&self.result.local_ty(local).clone()),
        );
        let verb = match self.body[local].kind {
            ladera_hir::LocalKind::Assigned | ladera_hir::LocalKind::Bound if self.is_full => {
                "starts here as"
            }
            _ => "is declared as",
        };
        match diagnostic
            .related
            .iter()
            .any(|note| note.range.contains_range(ident.range))
            || diagnostic.range == ident.range
        {
            true => diagnostic,
            false => diagnostic.note(ident.range, format!("`{}` {verb} {ty}", ident.name)),
        }
    }
}
