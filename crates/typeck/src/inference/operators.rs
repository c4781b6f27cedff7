//! Operators.

use ladera_hir::{
    BinaryOp, Code, Expr, ExprId, Help, Kind, Namespace, Target, TextRange, UnaryOp, resolve_member,
};

use super::{Context, Conversion, Meaning, Method, Site};
use crate::unify::Clash;
use crate::{Size, Ty, find_method, signature};

impl Context<'_> {
    pub(super) fn unary(&mut self, id: ExprId, op: UnaryOp, operand: ExprId) -> Ty {
        let ty = self.type_of(operand);
        self.guess(&ty, &Ty::Float);
        let (method, rule) = match op {
            UnaryOp::Neg => ("__neg__", "only a number can be negated"),
            UnaryOp::Plus => ("__pos__", "only a number has a sign"),
            UnaryOp::Invert => ("__invert__", "`~` works on an `int`"),
            UnaryOp::Not => ("", "`not` works on a number"),
        };
        if let Ty::Struct(owner) = &ty
            && let Some(item) = find_method(self.db, owner, method)
        {
            let signature = self.method(Site::Expr(id), operand, item, false);
            return self.apply(id, &format!("`{method}`"), &signature, &[], &[], &[]);
        }
        let number = if self.is_full && op != UnaryOp::Not {
            ty.core()
        } else {
            &ty
        };
        if !number.is_number() || self.is_full && op == UnaryOp::Invert && !number.is_whole() {
            if !ty.is_unknown() && (self.is_full || op == UnaryOp::Neg) {
                let error = self.mismatch_with_number(Code::BinaryOpTypeMismatch, operand, rule);
                let test =
                    Help::new("test its length").wrap(self.body.expr_range(operand), "len(", ")");
                self.report(if matches!(ty, Ty::List(_)) && op == UnaryOp::Not {
                    error.help(test)
                } else {
                    error
                });
            }
            return Ty::Error;
        }
        match self.result.constant(operand) {
            Some(value) if op == UnaryOp::Neg => {
                self.mean(id, Meaning::Constant(value.wrapping_neg()))
            }
            _ if !self.is_full
                && ty == Ty::Float
                && (op == UnaryOp::Not || self.result.is_whole(operand)) =>
            {
                self.mean(id, Meaning::Truth)
            }
            _ => {}
        }
        match op {
            UnaryOp::Not if self.is_full => Ty::Bool,
            _ => ty.with_core(self.table.join(number, &Ty::Int)),
        }
    }

    /// Both operands are done.
    pub(super) fn binary(&mut self, site: Site, op: BinaryOp, lhs: ExprId, rhs: ExprId) -> Ty {
        let (left, right) = (self.type_of(lhs), self.type_of(rhs));
        if left.is_unknown() || right.is_unknown() {
            for (own, other) in [(&left, &right), (&right, &left)] {
                self.guess(own, if other.is_real() { other } else { &Ty::Float });
            }
            return Ty::Error;
        } else if let Some(ty) = self.operator_method(site, op, [(lhs, &left), (rhs, &right)]) {
            return ty;
        }
        let is_elementwise = self.is_full && !op.is_test();
        let [a, b] = [&left, &right].map(|ty| if is_elementwise { ty.core() } else { ty });
        if !a.is_number() || !b.is_number() {
            return self.not_numbers(op, if a.is_number() { rhs } else { lhs }, &left, &right);
        }
        match site {
            Site::Expr(id) if !self.is_full => return self.classic_binary(id, op, lhs, rhs),
            _ if op == BinaryOp::MatMul => return self.matrix_product(site, lhs, rhs),
            _ if matches!(op, BinaryOp::And | BinaryOp::Or) => return Ty::Bool,
            _ => {}
        }
        let number = self.arithmetic(site, op, [(lhs, a), (rhs, b)]);
        if op.is_test() {
            return Ty::Bool;
        }
        let is_single =
            |side: ExprId| matches!(&self.body[side], Expr::List(elements) if elements.len() == 1);
        if op == BinaryOp::Mul
            && (is_single(lhs) && right == Ty::Int || is_single(rhs) && left == Ty::Int)
        {
            let error = self.error_at(
                Code::BinaryOpTypeMismatch,
                lhs,
                "`*` multiplies each element, and does not repeat an array",
            );
            return self.fail(error.help(
                "write `[value for _ in range(n)]`, or for zeros declare `a: Array[float, n]`",
            ));
        }
        if !left.is_array() && !right.is_array() {
            return number;
        }
        match self.common_shape(&[lhs, rhs], &format!("`{}`", op.spellings().0)) {
            Ty::Error => Ty::Error,
            shape => shape.with_core(number),
        }
    }

    /// The type of the first array among `operands`, all of which must have its shape; else any number.
    pub(super) fn common_shape(&mut self, operands: &[ExprId], what: &str) -> Ty {
        let mut common: Option<(ExprId, Ty)> = None;
        for &operand in operands {
            let ty = self.type_of(operand);
            let Some((first, shape)) = common
                .take()
                .or(ty.is_array().then(|| (operand, ty.clone())))
            else {
                continue;
            };
            if ty.is_array()
                && self
                    .fit(
                        operand,
                        &ty.with_core(Ty::Int),
                        &shape.with_core(Ty::Int),
                        false,
                    )
                    .is_err()
            {
                let (left, right) = (self.describe(&shape), self.describe(&ty));
                let error = self.error_at(
                    Code::ShapeMismatch,
                    operand,
                    format!("{what} needs equal shapes, but is given {left} and {right}"),
                );
                let error = error.note(self.body.expr_range(first), format!("this is {left}"));
                let error = self.with_declaration(error, first);
                let error = self.with_declaration(error, operand);
                let is_broadcast = shape.layers().count() != ty.layers().count();
                let error = error.maybe_help(
                    is_broadcast
                        .then(|| "arrays do not broadcast: write `[row + v for row in m]`".into()),
                );
                return self.fail(error);
            }
            let is_better = ty.is_array() && shape.has_size(crate::Size::is_dynamic);
            common = Some((first, if is_better { ty } else { shape }));
        }
        common.map_or(Ty::Int, |(_, shape)| shape)
    }

    /// The type that an operator of the full dialect works in.
    fn arithmetic(
        &mut self,
        site: Site,
        op: BinaryOp,
        [(lhs, a), (rhs, b)]: [(ExprId, &Ty); 2],
    ) -> Ty {
        let joined = self.table.join(a, b);
        let number = self.table.join(&joined, &Ty::Int);
        match op {
            BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor if joined.is_whole() => joined,
            BinaryOp::BitAnd
            | BinaryOp::BitOr
            | BinaryOp::BitXor
            | BinaryOp::Shl
            | BinaryOp::Shr
                if !joined.is_whole() =>
            {
                let (culprit, rule) = (
                    if a.is_whole() { rhs } else { lhs },
                    format!("`{}` works on ints", op.spellings().0),
                );
                let error = self.mismatch_with_number(Code::BinaryOpTypeMismatch, culprit, &rule);
                self.fail(
                    error.maybe_help(
                        (op == BinaryOp::BitXor).then(|| "for a power, write `**`".into()),
                    ),
                )
            }
            BinaryOp::Pow
                if number == Ty::Int && matches!(self.size_of(rhs).fixed(), Some(..0)) =>
            {
                self.table.fresh(Kind::Real)
            }
            BinaryOp::Div if !number.is_real() => self.int_division(site, lhs, rhs, &number),
            _ => number,
        }
    }

    fn int_division(&mut self, site: Site, lhs: ExprId, rhs: ExprId, number: &Ty) -> Ty {
        let (left, right) = (self.body.expr_range(lhs), self.body.expr_range(rhs));
        let message = match number {
            Ty::Int => {
                "`/` on two ints would drop the fraction in classic loma, and keep it in Python"
                    .into()
            }
            _ => format!(
                "`/` needs a float, and {} may be `int`",
                self.describe(number)
            ),
        };
        let mut error =
            ladera_hir::Diagnostic::new(Code::IntDivision, self.range_of(site), message)
                .into_error();
        let keep = Help::new("to keep the fraction, convert one side; to round down, write `//`");
        let between = self
            .item
            .text(self.db, TextRange::new(left.end(), right.start()));
        if let Some(slash) = between.find('/').filter(|_| !between.contains('#')) {
            let slash = TextRange::empty(left.end() + ladera_hir::TextSize::new(slash as u32));
            error
                .alternatives
                .push(Help::new("round down, with `//`").replace(slash, "/"));
        }
        // An int variable that is declared cannot take the fraction.
        let is_fixed = matches!(site, Site::Update(_))
            && self
                .body
                .place_root(lhs)
                .is_some_and(|local| !self.is_inferred(local));
        if is_fixed && let Some(round) = error.alternatives.pop() {
            return self.fail(error.help(round));
        }
        self.fail(error.help(match self.body[rhs] {
            Expr::Int(value) => keep.replace(right, format!("{value}.0")),
            _ => keep.wrap(right, "float(", ")"),
        }))
    }

    /// `a < b <= c`, whose operands are done.
    pub(super) fn chain(&mut self, operands: &[ExprId]) -> Ty {
        for pair in operands.windows(2) {
            let (left, right) = (self.type_of(pair[0]), self.type_of(pair[1]));
            if left.is_number() && right.is_number() {
                self.table.join(&left, &right);
            } else if !left.is_unknown() && !right.is_unknown() {
                return self.not_numbers(
                    BinaryOp::Less,
                    pair[usize::from(left.is_number())],
                    &left,
                    &right,
                );
            }
        }
        Ty::Bool
    }

    fn operator_method(
        &mut self,
        site: Site,
        op: BinaryOp,
        operands: [(ExprId, &Ty); 2],
    ) -> Option<Ty> {
        let mirrored = match op {
            BinaryOp::Less => BinaryOp::Greater,
            BinaryOp::LessEqual => BinaryOp::GreaterEqual,
            BinaryOp::Greater => BinaryOp::Less,
            BinaryOp::GreaterEqual => BinaryOp::LessEqual,
            _ => op,
        };
        [false, true].into_iter().find_map(|is_reflected| {
            let ((receiver, Ty::Struct(owner)), (other, _)) = (
                operands[usize::from(is_reflected)],
                operands[usize::from(!is_reflected)],
            ) else {
                return None;
            };
            let name = match is_reflected {
                false => format!("__{}__", op.spellings().1),
                true if op.is_test() => format!("__{}__", mirrored.spellings().1),
                true => format!("__r{}__", op.spellings().1),
            };
            let item = find_method(self.db, owner, &name)?;
            let signature = self.method(site, receiver, item, is_reflected);
            Some(self.pass_operands(site, &format!("`{name}`"), &signature, &[other]))
        })
    }

    /// `a @ b`, which is a function of the prelude for each pair of ranks.
    fn matrix_product(&mut self, site: Site, lhs: ExprId, rhs: ExprId) -> Ty {
        let (left, right) = (self.type_of(lhs), self.type_of(rhs));
        let name = match (left.layers().count() - 1, right.layers().count() - 1) {
            (1, 1) => "dot",
            (1, 2) => "_vector_times_matrix",
            (2, 1) => "_matrix_times_vector",
            (2, 2) => "_matrix_times_matrix",
            _ => {
                let message = format!(
                    "`@` works on vectors and matrices, but is given {} and {}",
                    self.describe(&left),
                    self.describe(&right)
                );
                return self.fail(ladera_hir::Diagnostic::new(
                    Code::ShapeMismatch,
                    self.range_of(site),
                    message,
                ));
            }
        };
        let length = |ty: Option<&Ty>| match ty {
            Some(Ty::Array(array)) => array.length.clone(),
            _ => Size::Unknown,
        };
        let inner = [
            length(left.layers().filter(|it| it.is_array()).last()),
            length(Some(&right)),
        ];
        if let Err(Clash::Size(columns, rows)) = self.table.equate(&inner[0], &inner[1]) {
            let (left, right) = (self.describe(&left), self.describe(&right));
            let message = format!(
                "`@` needs equal inner sizes, but is given {left} and {right}: the size `{columns}` is not `{rows}`"
            );
            let error =
                ladera_hir::Diagnostic::new(Code::ShapeMismatch, self.range_of(site), message);
            let error = self.with_declaration(error, lhs);
            let error = self.with_declaration(error, rhs);
            return self.fail(error);
        }
        let prelude = self.file.prelude(self.db);
        let Some(Target::Item(item)) = prelude
            .and_then(|prelude| resolve_member(self.db, prelude, Namespace::Functions, name))
        else {
            return Ty::Error;
        };
        let (instance, type_args) = self.instantiate(
            signature(self.db, item),
            Vec::new(),
            "`@`".into(),
            self.range_of(site),
        );
        self.result.methods.insert(
            site,
            Method {
                item,
                type_args: type_args.clone(),
                is_reflected: false,
            },
        );
        let ty = self.pass_operands(site, "`@`", &instance, &[lhs, rhs]);
        type_args
            .iter()
            .for_each(|arg| self.table.leave_to_run_time(arg));
        ty
    }

    fn not_numbers(&mut self, op: BinaryOp, culprit: ExprId, left: &Ty, right: &Ty) -> Ty {
        let message = format!(
            "operators work only on numbers, but this one is given {} and {}",
            self.describe(left),
            self.describe(right)
        );
        let help = match self.type_of(culprit) {
            Ty::Array(_) if self.is_full && op.is_test() => {
                Some("compare the elements: `all(a[i] < b[i] for i in range(N))`".into())
            }
            Ty::Struct(owner)
                if owner.class.is_some() && self.is_full && !op.spellings().1.is_empty() =>
            {
                let reflected = if left.is_number() && !op.is_test() {
                    "r"
                } else {
                    ""
                };
                Some(
                    format!(
                        "apply it to each field, or give the class a method `__{reflected}{}__`",
                        op.spellings().1
                    )
                    .into(),
                )
            }
            Ty::Struct(_) => self
                .bridge(culprit, &Ty::Float)
                .or(Some("apply it to each field".into())),
            _ => self.bridge(culprit, &Ty::Float),
        };
        let error = self.with_declaration(
            self.error_at(Code::BinaryOpTypeMismatch, culprit, message)
                .maybe_help(help),
            culprit,
        );
        self.fail(error)
    }

    /// In classic loma a comparison has the type of its operands.
    fn classic_binary(&mut self, id: ExprId, op: BinaryOp, lhs: ExprId, rhs: ExprId) -> Ty {
        match (
            self.result.ty(lhs).is_whole(),
            self.result.ty(rhs).is_whole(),
        ) {
            (true, true) => {
                let operands = self.result.constant(lhs).zip(self.result.constant(rhs));
                self.mean(
                    id,
                    operands
                        .and_then(|(a, b)| fold(op, a, b))
                        .map_or(Meaning::None, Meaning::Constant),
                );
                return Ty::Int;
            }
            (true, false) => self.convert(lhs, Conversion::IntToFloat),
            (false, true) => self.convert(rhs, Conversion::IntToFloat),
            (false, false) => {}
        }
        if op.is_test()
            || op != BinaryOp::Div && self.result.is_whole(lhs) && self.result.is_whole(rhs)
        {
            self.mean(id, Meaning::Truth);
        }
        Ty::Float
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
