//! `infinite-derivative`: a root, a logarithm or a quotient of something that is built to reach zero.
//!
//! It follows only variables that are assigned once or sum one term, and says nothing if a condition might guard the value.

use ladera_hir::{
    BinaryOp, Body, Code, Db, Decl, Diagnostic, Expr, ExprId, Item, LocalId, Stmt, UnaryOp,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Callee, Inference, Intrinsic, Plan, callees, derivative_operand, infer};

/// How many definitions deep a value is followed, and how many callers are.
const DEPTH: usize = 24;
const MOST_CALLERS: usize = 64;

/// Where the function might have an infinite derivative, and the hint if one is taken by what leads there.
pub(crate) fn singularities(db: &dyn Db, item: Item) -> Vec<Option<Diagnostic>> {
    let mut reader = Reader::new(db, item);
    let (body, mut found, mut causes) = (reader.body, Vec::new(), FxHashSet::default());
    let is_gap_or_max = |(id, expr): (ExprId, &Expr)| {
        matches!(
            expr,
            Expr::Binary {
                op: BinaryOp::Sub,
                ..
            }
        ) || reader
            .call(id)
            .is_some_and(|call| matches!(call.0, "max" | "clamp"))
    };
    let risks = Vec::from_iter(
        body.exprs()
            .filter(|(_, expr)| {
                matches!(
                    expr,
                    Expr::Call { .. }
                        | Expr::Binary {
                            op: BinaryOp::Div | BinaryOp::Pow,
                            ..
                        }
                )
            })
            .filter_map(|(id, _)| Some((id, reader.risk(id)?))),
    );
    if risks.is_empty() || !body.exprs().any(is_gap_or_max) {
        return found;
    }
    reader.find_values();
    for (site, (operation, operand)) in risks {
        let Some((cause, reason)) = reader
            .zero(operand, DEPTH)
            .filter(|&(cause, _)| causes.insert(cause))
        else {
            continue;
        };
        let sources = reader.sources([operand]);
        if !reader.is_guarded(&sources) {
            let message =
                format!("the derivative of this {operation} is infinite where its operand is 0");
            let hint = Diagnostic::new(Code::InfiniteDerivative, body.expr_range(site), message)
                .note(body.expr_range(cause), reason)
                .help("if that can happen, add a small constant to the operand, or branch on it");
            found.push(is_differentiated(db, item, &sources).then_some(hint));
        }
    }
    found
}

struct Reader<'db> {
    db: &'db dyn Db,
    item: Item,
    body: &'db Body,
    types: &'db Inference,
    /// All that is written to each variable.
    values: FxHashMap<LocalId, Vec<(ExprId, Write)>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Write {
    Assigned,
    Added,
    /// To a part, or by something else.
    Other,
}

impl<'db> Reader<'db> {
    fn new(db: &'db dyn Db, item: Item) -> Self {
        Reader {
            db,
            item,
            body: item.body(db),
            types: infer(db, item),
            values: FxHashMap::default(),
        }
    }

    fn find_values(&mut self) {
        let body = self.body;
        let mut write = |target: ExprId, value, how: Write| {
            for place in body.targets(target) {
                let is_whole = place == target && matches!(body[place], Expr::Local(_));
                body.place_root(place).inspect(|&local| {
                    self.values
                        .entry(local)
                        .or_default()
                        .push((value, if is_whole { how } else { Write::Other }))
                });
            }
        };
        self.types
            .written_arguments()
            .iter()
            .for_each(|&(place, call)| write(place, call, Write::Other));
        for (_, stmt) in body.stmts() {
            match *stmt {
                Stmt::Assign { target, value } => write(target, value, Write::Assigned),
                Stmt::Update {
                    target,
                    op: BinaryOp::Add,
                    value,
                } => write(target, value, Write::Added),
                Stmt::Update { target, value, .. }
                | Stmt::For {
                    target,
                    iterable: value,
                    ..
                } => write(target, value, Write::Other),
                _ => {}
            }
        }
        for (_, stmt) in body.stmts() {
            if let Stmt::Declare {
                local,
                value: Some(value),
            } = *stmt
            {
                self.values
                    .entry(local)
                    .or_default()
                    .push((value, Write::Assigned));
            }
        }
    }

    /// A call of an intrinsic or of the prelude.
    fn call(&self, expr: ExprId) -> Option<(&'db str, &'db [ExprId])> {
        let Expr::Call { args, .. } = &self.body[expr] else {
            return None;
        };
        match self.types.callee(expr)? {
            Callee::Intrinsic(intrinsic) => Some((Intrinsic::name(intrinsic), args)),
            Callee::Function(item) if item.file(self.db).is_library(self.db) => {
                Some((item.name(self.db), args))
            }
            _ => None,
        }
    }

    fn constant(&self, expr: ExprId) -> Option<f64> {
        match self.body[expr] {
            Expr::Int(n) => Some(n.into()),
            Expr::Float(x) => Some(x),
            Expr::Unary {
                op: UnaryOp::Neg,
                operand,
            } if !matches!(self.body[operand], Expr::Unary { .. }) => {
                self.constant(operand).map(|x| -x)
            }
            Expr::Binary {
                op: BinaryOp::Div,
                lhs,
                rhs,
            } if !matches!(self.body[lhs], Expr::Binary { .. })
                && matches!(self.body[rhs], Expr::Float(_) | Expr::Int(_)) =>
            {
                Some(self.constant(lhs)? / self.constant(rhs)?)
            }
            _ => None,
        }
    }

    /// The one term that a variable sums up from zero, as by `s += term` or `s = s + term`.
    fn summed(&self, expr: ExprId) -> Option<ExprId> {
        let Expr::Local(local) = self.body[expr] else {
            return None;
        };
        let is_start = |&&(value, how): &&(ExprId, Write)| {
            how == Write::Assigned && self.constant(value) == Some(0.0)
        };
        let mut writes = self
            .values
            .get(&local)?
            .iter()
            .filter(|write| !is_start(write));
        let (&(value, how), None) = (writes.next()?, writes.next()) else {
            return None;
        };
        match (how, &self.body[value]) {
            _ if self.body[local].kind == ladera_hir::LocalKind::Param => None,
            (Write::Added, _) => Some(value),
            (
                Write::Assigned,
                &Expr::Binary {
                    op: BinaryOp::Add,
                    lhs,
                    rhs,
                },
            ) if self.body[lhs] == Expr::Local(local) => Some(rhs),
            _ => None,
        }
    }

    fn power(&self, expr: ExprId) -> Option<(ExprId, f64)> {
        match (&self.body[expr], self.call(expr)) {
            (
                &Expr::Binary {
                    op: BinaryOp::Pow,
                    lhs,
                    rhs,
                },
                _,
            )
            | (_, Some(("pow", &[lhs, rhs]))) => Some((lhs, self.constant(rhs)?)),
            _ => None,
        }
    }

    /// An operation whose derivative is infinite where that operand is zero.
    fn risk(&self, expr: ExprId) -> Option<(&'static str, ExprId)> {
        match (&self.body[expr], self.call(expr)) {
            (
                &Expr::Binary {
                    op: BinaryOp::Div,
                    rhs,
                    ..
                },
                _,
            ) if self.types.ty(rhs).core().is_real() => Some(("division", rhs)),
            (_, Some(("sqrt", &[operand]))) => Some(("`sqrt`", operand)),
            (_, Some(("log", &[operand]))) => Some(("`log`", operand)),
            _ => self
                .power(expr)
                .filter(|&(_, exponent)| exponent < 1.0 && exponent != 0.0)
                .map(|(base, _)| ("power", base)),
        }
    }

    /// What a variable that is assigned once stands for.
    fn defined(&self, expr: ExprId) -> Option<ExprId> {
        match self.body[expr] {
            Expr::Local(local) if self.body[local].kind != ladera_hir::LocalKind::Param => {
                match self.values.get(&local)?[..] {
                    [(value, Write::Assigned)] => Some(value),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn is_same(&self, a: ExprId, b: ExprId) -> bool {
        let [a, b] = [a, b].map(|expr| self.item.text(self.db, self.body.expr_range(expr)));
        a == b
    }

    /// The difference of two variables' values that this is, or is a part of.
    fn gap(&self, expr: ExprId, depth: usize) -> Option<ExprId> {
        let depth = depth.checked_sub(1)?;
        match self.body[expr] {
            Expr::Binary {
                op: BinaryOp::Sub,
                lhs,
                rhs,
            } => {
                let is_point = |side| {
                    self.body.place_root(side).is_some()
                        && self.types.ty(side).core().is_real()
                        && self.defined(side).is_none()
                };
                (is_point(lhs) && is_point(rhs)).then_some(expr)
            }
            Expr::Field { base, .. } | Expr::Index { base, .. } => self.gap(base, depth),
            _ => self.gap(self.defined(expr)?, depth),
        }
    }

    /// Why a value that is never negative can be zero.
    fn zero(&self, expr: ExprId, depth: usize) -> Option<(ExprId, &'static str)> {
        let depth = depth.checked_sub(1)?;
        let distance = |side| {
            Some((
                self.gap(side, depth)?,
                "this is 0 when its two sides are equal",
            ))
        };
        match (&self.body[expr], self.call(expr), self.power(expr)) {
            (
                &Expr::Binary {
                    op: BinaryOp::Mul,
                    lhs,
                    rhs,
                },
                ..,
            )
            | (_, Some(("dot", &[lhs, rhs])), _)
                if self.is_same(lhs, rhs) =>
            {
                distance(lhs).or_else(|| self.zero(lhs, depth / 2))
            }
            (
                &Expr::Binary {
                    op: BinaryOp::Add,
                    lhs,
                    rhs,
                },
                ..,
            ) => self
                .zero(rhs, depth / 2)
                .and_then(|_| self.zero(lhs, depth)),
            (_, _, Some((base, 2.0))) | (_, Some(("norm" | "abs", &[base])), _) => {
                distance(base).or_else(|| self.zero(base, depth))
            }
            (_, Some(("sqrt" | "sum", &[inner])), _) => self.zero(inner, depth),
            (_, Some(("max", &[a, b])), _)
                if [a, b].map(|it| self.constant(it)).contains(&Some(0.0)) =>
            {
                Some((expr, "this is 0 for every negative value"))
            }
            (_, Some(("clamp", &[_, least, _])), _) if self.constant(least) == Some(0.0) => {
                Some((expr, "this is 0 for every negative value"))
            }
            (
                &Expr::Binary {
                    op: BinaryOp::Div,
                    lhs,
                    ..
                },
                ..,
            ) => self.zero(lhs, depth),
            (&Expr::Comprehension { value, .. }, ..) => self.zero(value, depth),
            _ => self.zero(self.summed(expr).or_else(|| self.defined(expr))?, depth),
        }
    }

    /// The variables that these may be made of.
    fn sources(&self, exprs: impl IntoIterator<Item = ExprId>) -> FxHashSet<LocalId> {
        let (mut pending, mut found) = (Vec::from_iter(exprs), FxHashSet::default());
        while let Some(expr) = pending.pop() {
            match self.body[expr] {
                Expr::Local(local) if found.insert(local) => pending.extend(
                    self.values
                        .get(&local)
                        .into_iter()
                        .flatten()
                        .map(|value| value.0),
                ),
                ref other => other.each_operand(|operand| pending.push(operand)),
            }
        }
        found
    }

    fn is_guarded(&self, sources: &FxHashSet<LocalId>) -> bool {
        let (mut tests, mut loop_tests) = (Vec::new(), Vec::new());
        for (_, stmt) in self.body.stmts() {
            match *stmt {
                Stmt::If { ref arms, .. } => tests.extend(arms.iter().map(|arm| arm.condition)),
                Stmt::Assert { condition, .. } => tests.push(condition),
                Stmt::While { condition, .. } => loop_tests.push(condition),
                _ => {}
            }
        }
        for (_, expr) in self.body.exprs() {
            match expr {
                Expr::Conditional { conditions, .. } => tests.extend(conditions),
                Expr::Comprehension { clauses, .. } => {
                    tests.extend(clauses.iter().filter_map(|clause| {
                        if let ladera_hir::Clause::If(test) = *clause {
                            Some(test)
                        } else {
                            None
                        }
                    }))
                }
                _ => {}
            }
        }
        // A loop's counter guards nothing.
        let of_loops = self
            .sources(loop_tests)
            .into_iter()
            .filter(|&local| !self.types.local_ty(local).is_whole());
        self.sources(tests)
            .into_iter()
            .chain(of_loops)
            .any(|local| sources.contains(&local))
    }
}

/// Whether a derivative of this file is by something that reaches one of these variables of `function`.
fn is_differentiated(db: &dyn Db, function: Item, sources: &FxHashSet<LocalId>) -> bool {
    let (mut pending, mut visits) = (vec![(function, sources.clone())], 0..MOST_CALLERS);
    while let Some((item, sources)) = pending.pop() {
        let (is_source, body, types) = (
            |position: usize| sources.contains(&LocalId::param(position)),
            item.body(db),
            infer(db, item),
        );
        // Its own lambdas.
        let is_by_source = |(id, expr): (ExprId, &Expr)| match (types.plan(id), expr) {
            (Some(Plan::Derive(by)), Expr::Call { args, .. })
                if let Expr::Function(nested) = body[args[0]] =>
            {
                by.wrt
                    .iter()
                    .any(|&position| sources.contains(&body[nested].locals[position]))
            }
            _ => false,
        };
        if body.exprs().any(is_by_source) {
            return true;
        }
        let users = item
            .file(db)
            .users(db, item.name(db))
            .into_iter()
            .filter(|&user| callees(db, user).contains(&item));
        for (user, _) in users.zip(&mut visits) {
            match user.decl(db) {
                Decl::Derivative(_) if derivative_operand(db, user) == Some(item) => return true,
                Decl::Function(_) | Decl::Constant(_) => {}
                _ => continue,
            }
            let (mut reader, mut passed) = (Reader::new(db, user), Vec::new());
            let means_it = |expr| reader.types.callee(expr) == Some(Callee::Function(item));
            for (id, expr) in reader.body.exprs() {
                match (expr, reader.types.plan(id)) {
                    (Expr::Call { args, .. }, Some(Plan::Derive(by)))
                        if means_it(args[0]) && by.wrt.iter().copied().any(is_source) =>
                    {
                        return true;
                    }
                    (Expr::Call { args, .. }, None) if means_it(id) => passed.extend(
                        args.iter()
                            .enumerate()
                            .filter_map(|(position, &arg)| is_source(position).then_some(arg)),
                    ),
                    _ => {}
                }
            }
            reader.find_values();
            pending.extend(
                Some((user, reader.sources(passed))).filter(|(_, sources)| !sources.is_empty()),
            );
        }
    }
    false
}
