//! `zero-gradient`: how each parameter reaches the outputs of its function.
//!
//! The order of statements is ignored, which can only make a parameter seem to reach further.

mod path;

use ladera_hir::{
    Body, Clause, Code, Db, Decl, Diagnostic, Dialect, Direction, Expr, ExprId, Item, LocalId,
    LocalKind, Stmt,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::custom_rules::has_rule;
use crate::footprint::Footprint;
use crate::recursion::is_recursive;
use crate::requests::requests;
use crate::summaries::{WEAK_PARAMS, publish};
use crate::{
    Callee, Conversion, Inference, Intrinsic, Meaning, Plan, Site, Ty, deeper, holds_unsized_array,
    infer, signature,
};

/// How many parameters of one derivative get their path shown.
const MOST_PATHS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Reach {
    Nothing,
    /// Only through ints and comparisons.
    Flat,
    Smooth,
}

pub(crate) fn zero_gradients(db: &dyn Db, item: Item) -> impl Iterator<Item = Diagnostic> {
    requests(db, item).into_iter().filter_map(move |request| {
        let (body, types) = (request.item.body(db), infer(db, request.item));
        let is_flat = |&&local: &&LocalId| {
            reach(db, request.item, local) == Reach::Flat && Footprint::of(db, types.local_ty(local)).holds_floats()
        };
        let flat: Vec<LocalId> = request.wrt.iter().filter(is_flat).copied().collect();
        let names: Vec<&str> = flat.iter().map(|&local| body[local].ident.name.as_str()).collect();
        let message = format!(
            "the derivative by `{}` is always zero: it reaches the outputs only through an int or a comparison",
            names.join("` and by `")
        );
        let help = match item.file(db).dialect(db) {
            Dialect::Classic => "for a slope, blend smoothly instead of rounding or branching",
            Dialect::Full => "for a slope, blend smoothly, as with `sigmoid`; or leave it out with `wrt`",
        };
        let warning = Diagnostic::new(Code::ZeroGradient, request.range, message).help(help);
        let warning = warning.note_in(request.item, body[*flat.first()?].ident.range, "the parameter is declared here");
        Some(flat.iter().take(MOST_PATHS).fold(warning, |warning, &local| path::with_path(db, warning, request.item, local)))
    })
}

fn reach(db: &dyn Db, item: Item, param: LocalId) -> Reach {
    let weak = weak_params(db, item);
    weak.binary_search_by_key(&param, |&(local, _)| local)
        .map_or(Reach::Smooth, |at| weak[at].1)
}

/// In order, the parameters of `item` and of the functions in it that do not reach an output smoothly.
#[salsa::tracked(returns(deref))]
pub(crate) fn weak_params(db: &dyn Db, item: Item) -> Vec<(LocalId, Reach)> {
    publish(db, item, WEAK_PARAMS, find_weak_params(db, item))
}

fn find_weak_params(db: &dyn Db, item: Item) -> Vec<(LocalId, Reach)> {
    let (body, types) = (item.body(db), infer(db, item));
    let own = body
        .locals()
        .take_while(|(_, local)| local.kind == LocalKind::Param)
        .map(|(id, _)| id);
    let mut params: Vec<LocalId> = own
        .chain(body.nested().flat_map(|(_, it)| it.locals.iter().copied()))
        .collect();
    let mut found = item.syntax(db).diagnostics.iter().chain(&types.diagnostics);
    if params.is_empty()
        || is_recursive(db, item)
        || found.any(Diagnostic::is_error)
        || body.has_syntax_errors()
        || !item.syntax(db).extensions.is_empty()
    {
        return Vec::new();
    }
    let walk = Walk::of(db, item);
    params.sort_unstable();
    let reaches = params
        .into_iter()
        .map(|param| (param, walk.reaches[param.index()]));
    let mut weak: Vec<_> = reaches
        .filter(|&(_, reach)| reach != Reach::Smooth)
        .collect();
    if !weak.is_empty() && has_rule(db, item) {
        weak.clear();
    }
    weak
}

struct Walk<'a> {
    db: &'a dyn Db,
    body: &'a Body,
    types: &'a Inference,
    is_classic: bool,
    /// For each variable, what is stored in it.
    sources: Vec<Vec<ExprId>>,
    reaches: Vec<Reach>,
    seen: Vec<Reach>,
    /// The calls that may write an argument.
    writers: FxHashSet<ExprId>,
    /// The call of each `object.method`.
    method_calls: FxHashMap<ExprId, ExprId>,
    pending: Vec<(ExprId, Reach)>,
}

impl<'a> Walk<'a> {
    fn of(db: &'a dyn Db, item: Item) -> Self {
        let body = item.body(db);
        let mut walk = Walk {
            db,
            body,
            types: infer(db, item),
            is_classic: item.file(db).dialect(db) == Dialect::Classic,
            sources: vec![Vec::new(); body.locals().len()],
            reaches: vec![Reach::Nothing; body.locals().len()],
            seen: vec![Reach::Nothing; body.exprs().len()],
            writers: FxHashSet::default(),
            method_calls: FxHashMap::default(),
            pending: Vec::new(),
        };
        deeper(|| walk.run(item));
        walk
    }

    fn is_whole(&self, expr: ExprId) -> bool {
        self.types.ty(expr).core().is_whole() && !self.writers.contains(&expr)
    }

    /// Whether no derivative passes through an expression.
    fn is_cut(&self, expr: ExprId) -> bool {
        self.is_whole(expr)
            || self.types.meaning(expr) == Meaning::Truth
            || self.types.conversion(expr) == Some(Conversion::FloatToInt)
    }

    fn run(&mut self, item: Item) {
        let (db, body) = (self.db, self.body);
        body.stmts().for_each(|(_, stmt)| self.stmt(stmt));
        body.exprs()
            .for_each(|(id, expr)| self.note_stores(id, expr));
        for &(place, writer) in self.types.written_arguments() {
            // The object of a method is written by `object.method`, but gets what its call is given.
            let call = self.method_calls.get(&writer).copied().unwrap_or(writer);
            self.store(place, call);
            self.writers.insert(call);
        }
        for (_, nested) in body.nested() {
            self.pending.extend(
                nested
                    .defaults
                    .iter()
                    .flatten()
                    .map(|&value| (value, Reach::Smooth)),
            );
            let params = nested.params.iter().zip(&nested.locals);
            for (_, &output) in params.filter(|(param, _)| param.direction != Direction::In) {
                self.raise(output, Reach::Smooth);
            }
        }
        if let Decl::Function(decl) = item.decl(db) {
            for (position, param) in decl.params.iter().enumerate() {
                let local = LocalId::param(position);
                if param.direction != Direction::In {
                    self.raise(local, Reach::Smooth);
                } else if self.is_shared(self.types.local_ty(local)) {
                    let sources = self.sources[position].iter();
                    self.pending
                        .extend(sources.map(|&source| (source, Reach::Smooth)));
                }
            }
        }
        while let Some((expr, reach)) = self.pending.pop() {
            if reach > self.seen[expr.index()] {
                self.seen[expr.index()] = reach;
                self.expr(expr, reach);
            }
        }
    }

    /// Whether a classic function that is given this can write its caller's data, even as an input.
    fn is_shared(&self, ty: &Ty) -> bool {
        self.is_classic && !ty.is_number() && (ty.is_array() || holds_unsized_array(self.db, ty))
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match *stmt {
            Stmt::Declare { local, value } => self.sources[local.index()].extend(value),
            Stmt::Assign { target, value }
            | Stmt::Update { target, value, .. }
            | Stmt::For {
                target,
                iterable: value,
                ..
            } => {
                self.store(target, value);
                if self.is_shared(self.types.ty(target)) {
                    self.pending.push((value, Reach::Smooth));
                } else if matches!(stmt, Stmt::For { .. }) && self.types.ty(target).is_whole() {
                    self.pending.push((value, Reach::Flat));
                }
            }
            Stmt::Return(Some(value)) => self.pending.push((value, Reach::Smooth)),
            Stmt::If { .. } | Stmt::While { .. } => self
                .pending
                .extend(stmt.exprs().into_iter().map(|test| (test, Reach::Flat))),
            _ => {}
        }
    }

    fn note_stores(&mut self, id: ExprId, expr: &Expr) {
        match expr {
            Expr::Comprehension { clauses, .. } => {
                for clause in clauses {
                    if let Clause::For { target, iterable } = *clause {
                        self.store(target, iterable);
                    }
                }
            }
            Expr::Call { callee, args, .. } => {
                if matches!(self.body[*callee], Expr::Field { .. }) {
                    self.method_calls.insert(*callee, id);
                }
                for &arg in args {
                    if self.is_shared(self.types.ty(arg)) {
                        self.store(arg, id);
                        self.writers.insert(id);
                    }
                }
            }
            _ => {}
        }
    }

    fn store(&mut self, target: ExprId, source: ExprId) {
        for place in self.body.targets(target) {
            if let Some(local) = self.body.place_root(place) {
                self.sources[local.index()].push(source);
            }
            for step in self.body.spine(place) {
                if let Expr::Index { index, .. } = self.body[step] {
                    self.pending.push((index, Reach::Flat));
                }
            }
        }
    }

    fn raise(&mut self, local: LocalId, reach: Reach) {
        if reach > self.reaches[local.index()] {
            self.reaches[local.index()] = reach;
            self.pending.extend(
                self.sources[local.index()]
                    .iter()
                    .map(|&source| (source, reach)),
            );
        }
    }

    /// The function or method that a call runs, and the argument of each of its parameters.
    fn passed(
        &self,
        call: ExprId,
    ) -> Option<(Item, impl Iterator<Item = Option<ExprId>> + use<'a>)> {
        let (body, types) = (self.body, self.types);
        let Expr::Call { callee, args, .. } = &body[call] else {
            return None;
        };
        let (item, object) = match (types.callee(call), &body[*callee]) {
            _ if types.plan(call) == Some(&Plan::Fold) => return None,
            (Some(Callee::Function(item)), _) => (item, None),
            (None, &Expr::Field { base, .. }) => {
                (types.method(Site::Expr(*callee))?.item, Some(Some(base)))
            }
            _ => return None,
        };
        Some((item, object.into_iter().chain(types.arguments(call, args))))
    }

    fn expr(&mut self, id: ExprId, mut reach: Reach) {
        let (types, expr) = (self.types, &self.body[id]);
        if self.is_cut(id) {
            reach = Reach::Flat;
        }
        match *expr {
            Expr::Local(local) => self.raise(local, reach),
            // An int field and a length are no use of the floats beside them.
            Expr::Field { .. } if self.is_whole(id) => {}
            Expr::Call { .. } if types.callee(id) == Some(Callee::Intrinsic(Intrinsic::Len)) => {}
            Expr::Call { .. } if let Some((callee, args)) = self.passed(id) => {
                let count = signature(self.db, callee).params.len();
                for (position, arg) in args.enumerate() {
                    let Some(arg) = arg else { continue };
                    let inside = match self.body[arg] {
                        Expr::Int(_) | Expr::Float(_) => continue,
                        _ if position < count
                            && matches!(callee.decl(self.db), Decl::Function(_)) =>
                        {
                            self::reach(self.db, callee, LocalId::param(position))
                        }
                        _ => Reach::Smooth,
                    };
                    self.pending.push((arg, reach.min(inside)));
                }
            }
            Expr::Conditional {
                ref conditions,
                ref values,
            } => {
                self.pending
                    .extend(conditions.iter().map(|&test| (test, Reach::Flat)));
                self.pending
                    .extend(values.iter().map(|&value| (value, reach)));
            }
            Expr::Comprehension {
                value, ref clauses, ..
            } => {
                self.pending.push((value, reach));
                for clause in clauses {
                    if let Clause::If(test) = *clause {
                        self.pending.push((test, Reach::Flat));
                    }
                }
            }
            _ => expr.each_operand(|operand| self.pending.push((operand, reach))),
        }
    }
}
