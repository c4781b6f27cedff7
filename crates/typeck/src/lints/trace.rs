//! Follows values through a function and its callees, for the lints that must prove what they say.
//!
//! Whatever is not followed leaves its variables unknown: a branch or a loop inside a loop, a call
//! past [`MAX_TRACED_CALLS`] levels, and a function with errors.

mod memory;

use std::rc::Rc;

use ladera_hir::{
    Arm, BinaryOp, Body, Db, Diagnostic, Dialect, Direction, Expr, ExprId, Item, MAX_TRACED_CALLS,
    Stmt, StmtId, TextRange,
};

pub(super) use memory::Start;
use memory::{Path, Value, Variable};

use crate::inference::fold;
use crate::{
    Callee, Conversion, Inference, Intrinsic, Param, Ty, holds_unsized_array, infer, signature,
};

/// The steps that a trace may take: these, and a few for each expression of its own function.
const BASE_STEPS: usize = 4096;
const STEPS_PER_EXPR: usize = 16;
/// Recursion is bounded by this, whatever the nesting of blocks, `elif` arms and expressions.
const MAX_NESTING: usize = 64;

/// A write of one shared cell by every work item.
pub(super) struct Race {
    pub(super) param: usize,
    /// The target in the traced function, or the call there that leads to the write.
    pub(super) range: TextRange,
    pub(super) in_callee: Option<(Item, TextRange)>,
}

#[derive(Default)]
pub(super) struct Findings {
    pub(super) races: Vec<Race>,
    /// The starting values that the derivatives of the outputs depend on.
    pub(super) needs: Vec<Start>,
    /// Whether a starting value went into a call that was not followed for being pure.
    pub(super) passes_start: bool,
}

/// What to do at a call of a function that takes all its arguments by value.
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
    /// Whether its indices are the same in every work item.
    is_uniform: bool,
}

/// One call of a function.
struct Frame<'db> {
    item: Item,
    body: &'db Body,
    types: &'db Inference,
    locals: Vec<Place>,
    result: usize,
    depth: usize,
    /// The call in the traced function that led here.
    call: Option<TextRange>,
}

struct Tracer<'db> {
    db: &'db dyn Db,
    variables: Vec<Rc<Variable>>,
    /// For each parameter of the traced function, whether work items share it.
    shared: Vec<bool>,
    races: Vec<Race>,
    pure_calls: PureCalls,
    passes_start: bool,
    steps_left: usize,
    nesting: usize,
    /// Whether all work items get here if one does.
    is_uniform: bool,
    is_in_loop: bool,
}

/// Whether a function has no errors, and its arrays keep their names.
#[salsa::tracked(returns(copy))]
fn is_traceable(db: &dyn Db, item: Item) -> bool {
    let (body, types, syntax) = (item.body(db), infer(db, item), item.syntax(db));
    let mut found = syntax.diagnostics.iter().chain(&types.diagnostics);
    let rebinds = |stmt: &Stmt| matches!(*stmt, Stmt::Assign { target, .. } if holds_unsized_array(db, types.ty(target)));
    let returns = |&stmt: &StmtId| matches!(body[stmt], Stmt::Return(_));
    let returns_early = |stmt: &Stmt| match stmt {
        Stmt::While { .. } => contains(body, stmt, &returns),
        _ => stmt.blocks().any(|block| {
            let early = &block[..block.len().saturating_sub(1)];
            early
                .iter()
                .any(|inner| returns(inner) || contains(body, &body[*inner], &returns))
        }),
    };
    !body.top().is_empty()
        && !body.has_syntax_errors()
        && syntax.extensions.is_empty()
        && signature(db, item).is_complete
        && !found.any(Diagnostic::is_error)
        && !body
            .stmts()
            .any(|(_, stmt)| rebinds(stmt) || returns_early(stmt))
}

fn contains(body: &Body, stmt: &Stmt, wanted: &impl Fn(&StmtId) -> bool) -> bool {
    (stmt.blocks().flatten()).any(|inner| wanted(inner) || contains(body, &body[*inner], wanted))
}

/// `None` if the function cannot be followed to its end.
pub(super) fn trace(db: &dyn Db, item: Item, pure_calls: PureCalls) -> Option<Findings> {
    if !is_traceable(db, item) {
        return None;
    }
    let params = &signature(db, item).params;
    let mut tracer = Tracer {
        db,
        variables: Vec::new(),
        shared: params.iter().map(|param| !param.is_by_value()).collect(),
        races: Vec::new(),
        steps_left: BASE_STEPS + STEPS_PER_EXPR * item.body(db).exprs().len(),
        nesting: 0,
        pure_calls,
        passes_start: false,
        is_uniform: true,
        is_in_loop: false,
    };
    let places = params.iter().enumerate().map(|(number, param)| {
        tracer.allocate(match param.direction {
            Direction::In | Direction::InOut => Value {
                is_active: true,
                ..Value::literal(None)
            },
            Direction::Out => Value {
                start: Some(Start {
                    param: number,
                    read: None,
                }),
                ..Value::default()
            },
        })
    });
    let places = places.collect();
    let result = tracer.function(item, places, 0, None)?;
    let outputs = params.iter().zip(&tracer.variables);
    let outputs = outputs.filter(|(param, _)| param.direction == Direction::Out);
    let needs = outputs.flat_map(|(_, variable)| variable.needs());
    Some(Findings {
        needs: needs.chain(result.needs).collect(),
        passes_start: tracer.passes_start,
        races: tracer.races,
    })
}

impl Tracer<'_> {
    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(steps)?;
        (self.nesting < MAX_NESTING).then_some(())
    }

    fn allocate(&mut self, value: Value) -> Place {
        self.variables.push(Rc::new(Variable::new(value)));
        Place {
            variable: self.variables.len() - 1,
            path: Path::new(),
            is_uniform: true,
        }
    }

    fn store(&mut self, place: &Place, value: Value) {
        Rc::make_mut(&mut self.variables[place.variable]).write(&place.path, value);
    }

    fn function(
        &mut self,
        item: Item,
        mut locals: Vec<Place>,
        depth: usize,
        call: Option<TextRange>,
    ) -> Option<Value> {
        let (body, types) = (item.body(self.db), infer(self.db, item));
        self.spend(body.locals().len())?;
        locals.resize_with(body.locals().len(), || self.allocate(Value::default()));
        let result = self.allocate(Value::default()).variable;
        let frame = Frame {
            item,
            body,
            types,
            locals,
            result,
            depth,
            call,
        };
        self.block(&frame, body.top())?;
        Some(self.variables[result].read(&[]))
    }

    fn block(&mut self, frame: &Frame, block: &[StmtId]) -> Option<()> {
        self.nesting += 1;
        block.iter().try_for_each(|&stmt| self.stmt(frame, stmt))?;
        self.nesting -= 1;
        Some(())
    }

    fn stmt(&mut self, frame: &Frame, id: StmtId) -> Option<()> {
        self.spend(1)?;
        match frame.body[id] {
            Stmt::Declare { local, value } => {
                let value = value.map_or(Some(Value::literal(Some(0))), |value| {
                    self.expr(frame, value)
                })?;
                self.store(&frame.locals[local.index()], value);
            }
            Stmt::Assign { target, value } => {
                let (value, place) = (self.expr(frame, value)?, self.place(frame, target)?);
                if self.is_uniform
                    && place.is_uniform
                    && self.shared.get(place.variable) == Some(&true)
                {
                    let range = frame.body.expr_range(target);
                    self.races.push(Race {
                        param: place.variable,
                        range: frame.call.unwrap_or(range),
                        in_callee: frame.call.map(|_| (frame.item, range)),
                    });
                }
                self.store(&place, value);
            }
            Stmt::Return(None) => {}
            Stmt::Return(Some(value)) => {
                let value = self.expr(frame, value)?;
                self.variables[frame.result] = Rc::new(Variable::new(value));
            }
            Stmt::Call(call) => _ = self.expr(frame, call)?,
            Stmt::If { .. } | Stmt::While { .. } if self.is_in_loop => self.skip(frame, id)?,
            Stmt::If {
                ref arms,
                ref otherwise,
            } => self.branch(frame, arms, otherwise)?,
            Stmt::While {
                condition,
                ref body,
                ..
            } => self.repeat(frame, condition, body)?,
            _ => return None,
        }
        Some(())
    }

    fn branch(&mut self, frame: &Frame, arms: &[Arm], otherwise: &[StmtId]) -> Option<()> {
        let Some((arm, rest)) = arms.split_first() else {
            return self.block(frame, otherwise);
        };
        let condition = self.expr(frame, arm.condition)?;
        self.spend(self.variables.len() / 8)?;
        let was_uniform = self.is_uniform;
        self.is_uniform &= condition.is_uniform;
        self.nesting += 1;
        match condition.constant {
            Some(0) => self.branch(frame, rest, otherwise)?,
            Some(_) => self.block(frame, &arm.body)?,
            None => {
                let before = self.variables.clone();
                self.block(frame, &arm.body)?;
                let taken = std::mem::replace(&mut self.variables, before);
                self.branch(frame, rest, otherwise)?;
                for (variable, taken) in self.variables.iter_mut().zip(&taken) {
                    if !Rc::ptr_eq(variable, taken) {
                        *variable = Rc::new(taken.either(variable, condition));
                    }
                }
            }
        }
        self.nesting -= 1;
        self.is_uniform = was_uniform;
        Some(())
    }

    /// Follows two trips: the second shows whether what the first computes is kept.
    fn repeat(&mut self, frame: &Frame, condition: ExprId, body: &[StmtId]) -> Option<()> {
        self.spend(self.variables.len() / 8)?;
        let (before, was_uniform) = (self.variables.clone(), self.is_uniform);
        self.is_in_loop = true;
        for _ in 0..2 {
            let condition = self.expr(frame, condition)?;
            if condition.constant == Some(0) {
                break;
            }
            self.is_uniform &= condition.is_uniform;
            self.block(frame, body)?;
        }
        (self.is_in_loop, self.is_uniform) = (false, was_uniform);
        for (variable, before) in self.variables.iter_mut().zip(&before) {
            if !Rc::ptr_eq(variable, before) {
                let joined = variable.either(before, Value::default());
                *variable = Rc::new(match joined.is_whole() {
                    true => Variable::new(Value {
                        constant: None,
                        ..joined.read(&[])
                    }),
                    false => variable.blurred(),
                });
            }
        }
        Some(())
    }

    /// Forgets every variable that a statement may write.
    fn skip(&mut self, frame: &Frame, id: StmtId) -> Option<()> {
        let body = frame.body;
        let (mut stmts, mut exprs, mut written) = (vec![id], Vec::new(), Vec::new());
        while let Some(stmt) = stmts.pop() {
            self.spend(1)?;
            stmts.extend(body[stmt].blocks().flatten());
            match body[stmt] {
                Stmt::Declare { local, value } => {
                    written.push(local);
                    exprs.extend(value);
                }
                Stmt::Assign { target, value } => {
                    written.extend(body.place_root(target));
                    exprs.extend([target, value]);
                }
                Stmt::If { ref arms, .. } => exprs.extend(arms.iter().map(|arm| arm.condition)),
                Stmt::While {
                    condition: expr, ..
                }
                | Stmt::Call(expr)
                | Stmt::Return(Some(expr)) => exprs.push(expr),
                Stmt::Return(None) => {}
                _ => return None,
            }
        }
        while let Some(expr) = exprs.pop() {
            self.spend(1)?;
            exprs.extend(body[expr].first_operand());
            match body[expr] {
                Expr::Binary { rhs: other, .. } | Expr::Index { index: other, .. } => {
                    exprs.push(other)
                }
                Expr::Call { ref args, .. } => {
                    exprs.extend(args);
                    let passed = args.iter().zip(
                        &frame
                            .types
                            .callee(expr)?
                            .signature(self.db, Dialect::Classic)
                            .params,
                    );
                    let passed = passed.filter(|(_, param)| !param.is_by_value());
                    written.extend(passed.filter_map(|(&arg, _)| body.place_root(arg)));
                }
                _ => {}
            }
        }
        for local in written {
            self.store(&frame.locals[local.index()], Value::default());
        }
        Some(())
    }

    fn place(&mut self, frame: &Frame, expr: ExprId) -> Option<Place> {
        let mut place = frame.locals[frame.body.place_root(expr)?.index()].clone();
        let steps: Vec<ExprId> = frame.body.spine(expr).collect();
        self.spend(steps.len() + place.path.len())?;
        for &step in steps.iter().rev().skip(1) {
            place.path.push(match frame.body[step] {
                Expr::Index { index, .. } => {
                    let index = self.expr(frame, index)?;
                    place.is_uniform &= index.is_uniform;
                    index.constant
                }
                _ => Some(frame.types.field_number(step)? as i32),
            });
        }
        Some(place)
    }

    fn load(&self, frame: &Frame, place: &Place, expr: ExprId) -> Value {
        let mut value = self.variables[place.variable].read(&place.path);
        value.is_uniform &= place.is_uniform;
        if let Some(start) = &mut value.start {
            start
                .read
                .get_or_insert((frame.item, frame.body.expr_range(expr)));
        }
        value
    }

    fn expr(&mut self, frame: &Frame, expr: ExprId) -> Option<Value> {
        let Frame { body, types, .. } = *frame;
        let is_operator =
            |&step: &ExprId| matches!(body[step], Expr::Unary { .. } | Expr::Binary { .. });
        let operators: Vec<ExprId> = body.spine(expr).take_while(is_operator).collect();
        let first = operators
            .last()
            .map_or(Some(expr), |&last| body[last].first_operand())?;
        self.spend(1 + operators.len())?;
        self.nesting += 1;
        let typed = |value: Value, step| match types.ty(step) == &Ty::Int
            || types.conversion(step) == Some(Conversion::FloatToInt)
        {
            true => value.flat(),
            false => value,
        };
        let mut value = typed(self.operand(frame, first)?, first);
        for &step in operators.iter().rev() {
            value = match body[step] {
                Expr::Binary { op, rhs, .. } => {
                    let is_exact = op.is_test() || types.ty(step) == &Ty::Int;
                    binary(op, value, self.expr(frame, rhs)?, is_exact)
                }
                _ => Value {
                    constant: value.constant.map(i32::wrapping_neg),
                    ..value
                },
            };
            value = typed(value, step);
        }
        self.nesting -= 1;
        Some(value)
    }

    fn operand(&mut self, frame: &Frame, expr: ExprId) -> Option<Value> {
        match frame.body[expr] {
            Expr::Int(value) => Some(Value::literal(Some(value))),
            Expr::Float(value) => Some(Value::literal(
                Some(value as i32).filter(|&whole| f64::from(whole) == value),
            )),
            Expr::Call { ref args, .. } => match frame.types.callee(expr)? {
                Callee::Intrinsic(intrinsic) => self.intrinsic(frame, intrinsic, args),
                Callee::Function(callee) => self.call(frame, expr, callee, args),
                Callee::Class(_) => None,
            },
            _ => {
                let place = self.place(frame, expr)?;
                Some(self.load(frame, &place, expr))
            }
        }
    }

    fn intrinsic(&mut self, frame: &Frame, intrinsic: Intrinsic, args: &[ExprId]) -> Option<Value> {
        let mut sum = Value::literal(None);
        for &arg in args {
            sum = sum.plus(self.expr(frame, arg)?);
        }
        Some(match intrinsic {
            Intrinsic::ThreadId | Intrinsic::MakeDual => Value::default(),
            Intrinsic::AtomicAdd => {
                let place = self.place(frame, args[0])?;
                self.store(&place, sum);
                Value::default()
            }
            Intrinsic::IntToFloat | Intrinsic::FloatToInt => sum,
            _ => sum.curved(),
        })
    }

    fn call(
        &mut self,
        frame: &Frame,
        call: ExprId,
        callee: Item,
        args: &[ExprId],
    ) -> Option<Value> {
        let (db, first_own) = (self.db, self.variables.len());
        let signature = signature(db, callee);
        if !signature.is_complete || signature.params.len() != args.len() {
            return None;
        }
        let mut places = Vec::new();
        for (&arg, param) in args.iter().zip(&signature.params) {
            places.push(if param.is_by_value() {
                let value = self.expr(frame, arg)?;
                self.allocate(value)
            } else {
                self.place(frame, arg)?
            });
        }
        let mut result = Value::default();
        if self.pure_calls == PureCalls::Assume && signature.params.iter().all(Param::is_by_value) {
            let arguments = self.variables[first_own..]
                .iter()
                .map(|argument| argument.read(&[]));
            result = arguments.fold(Value::literal(None), Value::plus);
            self.passes_start |= result.start.is_some();
        } else if frame.depth < MAX_TRACED_CALLS && is_traceable(db, callee) {
            let site = frame.call.unwrap_or(frame.body.expr_range(call));
            result = self.function(callee, places, frame.depth + 1, Some(site))?;
        } else {
            places
                .iter()
                .for_each(|place| self.store(place, Value::default()));
        }
        self.variables.truncate(first_own);
        Some(result)
    }
}

/// `is_exact` says whether int arithmetic gives the operator's value on whole numbers.
fn binary(op: BinaryOp, a: Value, b: Value, is_exact: bool) -> Value {
    let operands = a.constant.zip(b.constant).filter(|_| is_exact);
    let constant = operands.and_then(|(a, b)| {
        Some(i32::from(match op {
            BinaryOp::Less => a < b,
            BinaryOp::LessEqual => a <= b,
            BinaryOp::Greater => a > b,
            BinaryOp::GreaterEqual => a >= b,
            BinaryOp::Equal => a == b,
            BinaryOp::And => a != 0 && b != 0,
            BinaryOp::Or => a != 0 || b != 0,
            _ => return fold(op, a, b),
        }))
    });
    let mut value = match op {
        BinaryOp::Mul if a.constant == Some(0) || b.constant == Some(0) => {
            return Value::literal(Some(0));
        }
        BinaryOp::Mul => a.times(b),
        BinaryOp::Div => a.times(b.curved()),
        _ if op.is_test() => a.plus(b).flat(),
        _ => a.plus(b),
    };
    // A starting value on both sides may cancel.
    if op != BinaryOp::Mul && a.start.is_some() && b.start.is_some() {
        value.start = None;
    }
    Value { constant, ..value }
}
