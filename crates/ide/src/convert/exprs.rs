//! Expressions: the conversions that classic loma leaves unwritten, and its division of ints.

use ladera_hir::{BinaryOp, Body, Expr, ExprId, TextRange};
use ladera_typeck::{Callee, Conversion, Intrinsic, Ty};

use super::statements::Function;
use super::uses::assignment;

/// The type of a converted expression in the full dialect.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Bool,
    Int,
    Float,
    Other,
}

impl Kind {
    pub(super) fn of(ty: &Ty) -> Kind {
        match ty {
            Ty::Int => Kind::Int,
            Ty::Float => Kind::Float,
            _ => Kind::Other,
        }
    }
}

/// What is known of one expression.
#[derive(Clone, Copy)]
pub(super) struct Facts {
    /// Without the cast.
    kind: Kind,
    cast: Option<Kind>,
    is_natural: bool,
}

/// `expr` and all that is inside it.
pub(super) fn parts(body: &Body, expr: ExprId) -> impl Iterator<Item = ExprId> {
    let mut pending = vec![expr];
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        body[next].each_operand(|operand| pending.push(operand));
        Some(next)
    })
}

impl Function<'_> {
    pub(super) fn kind(&self, expr: ExprId) -> Kind {
        let facts = self.facts[expr.index()];
        facts.cast.unwrap_or(facts.kind)
    }

    pub(super) fn cast(&mut self, expr: ExprId, kind: Kind) {
        self.facts[expr.index()].cast = Some(kind);
    }

    pub(super) fn find_kinds(&mut self) {
        for (id, expr) in self.body.exprs() {
            let classic = Kind::of(self.types.ty(id));
            let kind = match *expr {
                Expr::Binary { op, .. } if op.is_test() => Kind::Bool,
                Expr::Binary { op, lhs, rhs } if classic == Kind::Float => {
                    self.float_arithmetic(op, lhs, rhs)
                }
                Expr::Unary { operand, .. } => self.kind(operand).max(Kind::Int),
                _ => classic,
            };
            let narrows = self.types.conversion(id) == Some(Conversion::FloatToInt);
            self.facts.push(Facts {
                kind,
                cast: (narrows && kind == Kind::Float).then_some(Kind::Int),
                is_natural: false,
            });
            if let Expr::Index { index, .. } = *expr
                && self.kind(index) == Kind::Float
            {
                self.cast(index, Kind::Int);
            }
        }
    }

    /// A comparison of floats is a float only in classic loma. It is made one where that shows.
    fn float_arithmetic(&mut self, op: BinaryOp, lhs: ExprId, rhs: ExprId) -> Kind {
        let [left, right] = [lhs, rhs].map(|it| *self.types.ty(it) == Ty::Float);
        match (op, self.kind(lhs).max(self.kind(rhs))) {
            (_, Kind::Float) => {}
            (BinaryOp::Add | BinaryOp::Sub, _) | (BinaryOp::Mul, Kind::Bool) if left && right => {
                return Kind::Int;
            }
            _ => self.cast(if left { lhs } else { rhs }, Kind::Float),
        }
        Kind::Float
    }

    /// Finds ints that are never negative, for which `//` truncates. A sum is not among them, as it may wrap.
    pub(super) fn find_naturals(&mut self) {
        const ROUNDS: usize = 3;
        let rising = self.counts.values().filter(|count| count.step > 0);
        let steps: rustc_hash::FxHashSet<_> = rising.map(|count| count.increment).collect();
        for _ in 0..ROUNDS {
            let keeps_natural = |stmt| {
                let value = assignment(self.body, stmt).and_then(|(_, value)| value);
                steps.contains(&stmt) || value.is_none_or(|value| self.is_natural(value))
            };
            let locals = self.body.locals().map(|(local, _)| {
                let mut writes = self.uses.writes_of(local).iter();
                !self.is_param(local) && writes.all(|write| write.stmt.is_some_and(keeps_natural))
            });
            let locals: Vec<bool> = locals.collect();
            for (id, expr) in self.body.exprs() {
                self.facts[id.index()].is_natural = self.kind(id) == Kind::Bool
                    || *self.types.ty(id) == Ty::Int
                        && match *expr {
                            _ if let Some(value) = self.types.constant(id) => value >= 0,
                            Expr::Local(local) => locals[local.index()],
                            Expr::Binary {
                                op: BinaryOp::Div,
                                lhs,
                                rhs,
                            } => self.is_natural(lhs) && self.is_natural(rhs),
                            _ => {
                                self.types.callee(id)
                                    == Some(Callee::Intrinsic(Intrinsic::ThreadId))
                            }
                        };
            }
        }
    }

    fn is_natural(&self, expr: ExprId) -> bool {
        self.facts[expr.index()].is_natural
    }

    /// The operator of a binary expression, or `None` if it takes a call.
    pub(super) fn operator(&self, id: ExprId) -> Option<BinaryOp> {
        match self.body[id] {
            Expr::Binary {
                op: BinaryOp::Div,
                lhs,
                rhs,
            } if *self.types.ty(id) == Ty::Int => {
                (self.is_natural(lhs) && self.is_natural(rhs)).then_some(BinaryOp::FloorDiv)
            }
            Expr::Binary { op, .. } => Some(op),
            _ => None,
        }
    }

    /// The full dialect's name for one of classic loma's conversions.
    fn modern(&self, intrinsic: Intrinsic) -> &'static str {
        let name = match intrinsic {
            Intrinsic::IntToFloat => "float",
            Intrinsic::FloatToInt => "int",
            Intrinsic::MakeDual => "Diff",
            other => other.name(),
        };
        if self.can_call(name) {
            name
        } else {
            intrinsic.name()
        }
    }

    /// The converted expression. It may need brackets around it if it has several lines.
    pub(super) fn text(&self, expr: ExprId) -> String {
        let spine: Vec<ExprId> = self.body.spine(expr).collect();
        let mut text = String::new();
        for &id in spine.iter().rev() {
            self.extend(id, &mut text);
            let intrinsic = match (self.facts[id.index()].cast, self.literal(id)) {
                (None, _) => continue,
                (Some(Kind::Float), Some(value)) => {
                    text = format!("{value}.0");
                    continue;
                }
                (Some(Kind::Float), _) => Intrinsic::IntToFloat,
                _ => Intrinsic::FloatToInt,
            };
            text = format!("{}({text})", self.modern(intrinsic));
        }
        text
    }

    /// Turns the `text` of an expression's first operand into its own.
    fn extend(&self, id: ExprId, text: &mut String) {
        let (expr, range) = (&self.body[id], self.body.expr_range(id));
        let source = |start, end| self.item.text(self.db, TextRange::new(start, end));
        let Some(first) = expr.first_operand() else {
            return text.push_str(self.item.text(self.db, range));
        };
        match (expr, self.types.callee(id)) {
            (&Expr::Binary { rhs, .. }, _) if self.operator(id).is_none() => {
                self.program.uses_divide.set(true);
                *text = format!("{}({text}, {})", self.program.divide, self.text(rhs));
                return;
            }
            (Expr::Call { .. }, Some(Callee::Intrinsic(intrinsic))) => {
                *text = self.modern(intrinsic).into()
            }
            _ => {}
        }
        let mut done = self.body.expr_range(first);
        text.insert_str(0, source(range.start(), done.start()));
        expr.each_operand(|operand| {
            if operand != first {
                let next = self.body.expr_range(operand);
                let gap = source(done.end(), next.start());
                match self.operator(id) {
                    Some(BinaryOp::FloorDiv) => {
                        text.extend(gap.split_inclusive(['\n', '\r']).flat_map(|line| {
                            let (code, comment) =
                                line.split_at(line.find('#').unwrap_or(line.len()));
                            [code.replace('/', "//"), comment.into()]
                        }))
                    }
                    _ => text.push_str(gap),
                }
                text.push_str(&self.text(operand));
                done = next;
            }
        });
        text.push_str(source(done.end(), range.end()));
    }

    /// [`Function::text`], where no bracket is around it.
    pub(super) fn bare_text(&self, expr: ExprId) -> String {
        let (text, mut depth) = (self.text(expr), 0);
        let breaks_outside = text.split(['\n', '\r']).rev().skip(1).collect::<Vec<_>>();
        let needs_brackets = breaks_outside.into_iter().rev().any(|line| {
            let code = line.split('#').next().unwrap_or_default();
            depth += code.matches(['(', '[']).count();
            depth -= code.matches([')', ']']).count();
            depth == 0
        });
        if needs_brackets {
            format!("({text})")
        } else {
            text
        }
    }
}
