//! Follows values through a function and its callees, for the lints that must prove what they say.
//!
//! Whatever is not followed leaves its variables unknown: a branch inside a loop, a loop that can be
//! left early or whose trips depend on another's, a call past [`MAX_TRACED_CALLS`] levels, and a
//! function with errors.
//!
//! [`MAX_TRACED_CALLS`]: ladera_hir::MAX_TRACED_CALLS

mod exprs;
mod memory;
mod races;
mod stmts;

use std::rc::Rc;

use ladera_hir::{
    Body, Db, Diagnostic, Dialect, Expr, ExprId, Item, LocalId, Stmt, StmtId, TextRange,
};
use rustc_hash::FxHashSet;

pub(super) use memory::Start;
use memory::{Cell, Line, Path, Value, Variable};
pub(super) use races::Hazard;
use races::{Access, Action, Location, Race, races};

use crate::custom_rules::has_rule;
use crate::requests::Request;
use crate::{Callee, Inference, Intrinsic, Ty, holds_unsized_array, infer, signature};

/// The steps that a trace may take: these, and a few for each expression of its own function.
const BASE_STEPS: usize = 4096;
const STEPS_PER_EXPR: usize = 16;
/// Recursion is bounded by this, whatever the nesting of blocks, `elif` arms and expressions.
const MAX_NESTING: usize = 64;

#[derive(Default)]
pub(super) struct Findings {
    /// The starting values that the derivatives of the outputs depend on.
    pub(super) needs: Vec<Start>,
    /// Whether a starting value went into a call that was not followed for being pure.
    pub(super) passes_start: bool,
}

/// What to do at a call of a function that can write none of its arguments.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PureCalls {
    /// Take the result to depend on every argument, so that an edit of the callee changes nothing.
    Assume,
    Follow,
}

#[derive(Clone)]
struct Place {
    variable: usize,
    path: Path,
    /// The same in terms of the work item's number, if all of it is known.
    cell: Option<Cell>,
    /// Whether its indices are the same in every work item.
    is_uniform: bool,
    /// Whether it is a slice, or a part of one, which `path` only covers.
    is_sliced: bool,
}

/// One call of a function.
struct Frame<'db> {
    item: Item,
    body: &'db Body,
    types: &'db Inference,
    is_full: bool,
    /// The arguments that calls may write.
    written: FxHashSet<ExprId>,
    locals: Vec<Place>,
    result: usize,
    depth: usize,
    /// The call that led out of the traced function's file.
    exit: Option<(Item, TextRange)>,
    /// The call in the traced function that led here.
    call: Option<TextRange>,
}

struct Tracer<'db> {
    db: &'db dyn Db,
    /// Those of the traced function come first, in order.
    variables: Vec<Rc<Variable>>,
    /// For each variable of the traced function, whether work items share it.
    shared: Vec<bool>,
    accesses: Vec<Access>,
    pure_calls: PureCalls,
    passes_start: bool,
    steps_left: usize,
    nesting: usize,
    /// Whether all work items get here if one does.
    is_uniform: bool,
    is_in_loop: bool,
    /// Whether this path has left the traced function or its work item.
    has_left: bool,
}

/// Whether all of a function is understood, and its arrays keep their names.
fn is_understood(db: &dyn Db, item: Item) -> bool {
    let (body, types, syntax) = (item.body(db), infer(db, item), item.syntax(db));
    let is_classic = item.file(db).dialect(db) == Dialect::Classic;
    let rebinds = |stmt: &Stmt| matches!(*stmt, Stmt::Assign { target, .. } if holds_unsized_array(db, types.ty(target)));
    !body.has_syntax_errors()
        && syntax.extensions.is_empty()
        && signature(db, item).is_complete
        && !syntax.diagnostics.iter().any(Diagnostic::is_error)
        && !(is_classic && body.stmts().any(|(_, stmt)| rebinds(stmt)))
}

fn is_sound(db: &dyn Db, item: Item) -> bool {
    is_understood(db, item) && !infer(db, item).diagnostics.iter().any(Diagnostic::is_error)
}

/// Whether a call of a function can be followed: it has no errors and no rule, and runs to its end.
#[salsa::tracked(returns(copy))]
fn is_traceable(db: &dyn Db, item: Item) -> bool {
    let body = item.body(db);
    let returns = |stmt: &Stmt| matches!(stmt, Stmt::Return(_));
    let ends_early = |block: &[StmtId]| {
        block
            .iter()
            .rev()
            .skip(1)
            .any(|&stmt| contains(body, stmt, &returns))
    };
    let returns_early = |(id, stmt): (StmtId, &Stmt)| match stmt {
        Stmt::While { .. } | Stmt::For { .. } => contains(body, id, &returns),
        _ => stmt.blocks().any(ends_early),
    };
    matches!(item.decl(db), ladera_hir::Decl::Function(decl) if !decl.is_simd)
        && is_sound(db, item)
        && !ends_early(body.top())
        && !body.stmts().any(returns_early)
        && !has_rule(db, item)
}

/// Whether `stmt`, or a statement in it, is `wanted`.
fn contains(body: &Body, stmt: StmtId, wanted: &impl Fn(&Stmt) -> bool) -> bool {
    wanted(&body[stmt])
        || body[stmt]
            .blocks()
            .flatten()
            .any(|&inner| contains(body, inner, wanted))
}

/// `None` if the function cannot be followed to its end.
pub(super) fn trace_derivative(
    db: &dyn Db,
    request: &Request,
    pure_calls: PureCalls,
) -> Option<Findings> {
    let (item, body) = (request.item, request.item.body(db));
    if !is_sound(db, item) || has_rule(db, item) {
        return None;
    }
    let (mut tracer, frame) = Tracer::new(db, item, pure_calls)?;
    let block = request
        .nested
        .map_or(body.top(), |nested| &body[nested].body);
    for &param in &request.wrt {
        let value = Value {
            is_active: true,
            ..Value::literal(None)
        };
        tracer.store(&frame.locals[param.index()], value);
    }
    for &param in &request.outputs {
        let start = Some(Start { param, read: None });
        tracer.store(
            &frame.locals[param.index()],
            Value {
                start,
                ..Value::default()
            },
        );
    }
    tracer.block(&frame, block)?;
    let written = request
        .outputs
        .iter()
        .chain(&request.updated)
        .map(|local| local.index());
    Some(Findings {
        needs: written
            .chain([frame.result])
            .flat_map(|variable| tracer.variables[variable].needs())
            .collect(),
        passes_start: tracer.passes_start,
    })
}

/// The races of a kernel, or else those of a function's outermost `parallel` loops.
pub(super) fn find_races(db: &dyn Db, item: Item) -> Vec<Race> {
    let (body, types, signature) = (item.body(db), infer(db, item), signature(db, item));
    let is_region = |stmt: &Stmt| matches!(*stmt, Stmt::For { iterable, .. } if types.callee(iterable) == Some(Callee::Intrinsic(Intrinsic::Parallel)));
    let is_parallel = signature.is_simd || body.stmts().any(|(_, stmt)| is_region(stmt));
    let started =
        (is_parallel && is_understood(db, item)).then(|| Tracer::new(db, item, PureCalls::Assume));
    let Some((mut tracer, frame)) = started.flatten() else {
        return Vec::new();
    };
    if signature.is_simd {
        tracer.shared = signature
            .params
            .iter()
            .map(|param| !param.is_by_value())
            .collect();
        tracer.block(&frame, body.top());
        return races(tracer.accesses, None);
    }
    let (mut found, mut outermost) = (Vec::new(), TextRange::default());
    // A statement comes after those in it.
    for (region, _) in body.stmts().rev().filter(|(_, stmt)| is_region(stmt)) {
        if !outermost.contains_range(body.stmt_range(region)) {
            outermost = body.stmt_range(region);
            found.extend(tracer.region(&frame, region).into_iter().flatten());
        }
    }
    found
}

impl<'db> Tracer<'db> {
    /// Each variable starts as some value that all work items see.
    fn new(db: &'db dyn Db, item: Item, pure_calls: PureCalls) -> Option<(Self, Frame<'db>)> {
        let body = item.body(db);
        let mut tracer = Tracer {
            db,
            variables: Vec::new(),
            shared: Vec::new(),
            accesses: Vec::new(),
            steps_left: BASE_STEPS + STEPS_PER_EXPR * body.exprs().len(),
            nesting: 0,
            pure_calls,
            passes_start: false,
            is_uniform: true,
            is_in_loop: false,
            has_left: false,
        };
        let locals = body.locals().map(|(id, _)| {
            let line = (*infer(db, item).local_ty(id) == Ty::Int).then(|| Line::symbol(id));
            tracer.allocate(Value {
                line,
                ..Value::literal(None)
            })
        });
        let locals = locals.collect();
        let frame = tracer.frame(item, locals, 0, None)?;
        Some((tracer, frame))
    }

    fn frame(
        &mut self,
        item: Item,
        mut locals: Vec<Place>,
        depth: usize,
        call: Option<TextRange>,
    ) -> Option<Frame<'db>> {
        let (body, types) = (item.body(self.db), infer(self.db, item));
        self.spend(body.locals().len() + types.written_arguments().len())?;
        locals.resize_with(body.locals().len(), || self.allocate(Value::default()));
        Some(Frame {
            item,
            body,
            types,
            is_full: item.file(self.db).dialect(self.db) == Dialect::Full,
            written: types
                .written_arguments()
                .iter()
                .map(|&(place, _)| place)
                .collect(),
            locals,
            result: self.allocate(Value::default()).variable,
            depth,
            exit: None,
            call,
        })
    }

    /// Follows one work item of a `parallel` loop.
    fn region(&mut self, frame: &Frame, region: StmtId) -> Option<Vec<Race>> {
        let Stmt::For {
            target,
            iterable,
            ref body,
        } = frame.body[region]
        else {
            return None;
        };
        (
            self.nesting,
            self.is_uniform,
            self.is_in_loop,
            self.has_left,
        ) = (0, true, false, false);
        self.spend(self.variables.len() / 8)?;
        let (outside, start) = (
            self.variables.clone(),
            frame.body.stmt_range(region).start(),
        );
        self.shared.clear();
        let trips = self.trips(frame, iterable)?;
        self.shared.extend(
            frame
                .body
                .locals()
                .map(|(_, local)| local.ident.range.start() < start),
        );
        let line = trips
            .first
            .as_line()
            .zip(trips.step)
            .map(|(first, stride)| Line { stride, ..first });
        if let Expr::Local(counter) = frame.body[target] {
            self.store(
                &frame.locals[counter.index()],
                Value {
                    line,
                    ..Value::default()
                },
            );
            self.block(frame, body);
        }
        self.variables = outside;
        Some(races(std::mem::take(&mut self.accesses), trips.count))
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(steps)?;
        (self.nesting < MAX_NESTING).then_some(())
    }

    fn allocate(&mut self, value: Value) -> Place {
        self.variables.push(Rc::new(Variable::new(value)));
        Place {
            variable: self.variables.len() - 1,
            path: Path::new(),
            cell: Some(Cell::new()),
            is_uniform: true,
            is_sliced: false,
        }
    }

    fn store(&mut self, place: &Place, value: Value) {
        Rc::make_mut(&mut self.variables[place.variable]).write(&place.path, value);
    }

    /// Notes what `expr` does to `place`, if work items share that.
    fn touch(&mut self, frame: &Frame, place: &Place, expr: ExprId, action: Action) {
        if self.shared.get(place.variable) == Some(&true) {
            let range = frame.body.expr_range(expr);
            self.accesses.push(Access {
                variable: LocalId::param(place.variable),
                action,
                cell: place.cell.clone(),
                is_uniform: place.is_uniform,
                is_certain: self.is_uniform,
                location: Location {
                    range: frame.call.unwrap_or(range),
                    in_callee: frame.call.map(|_| (frame.item, range)),
                },
            });
        }
    }
}
