//! Control flow: which variables are assigned where, where each one lives, and what closures capture.

use ladera_hir::{
    Body, Code, Db, Decl, Diagnostic, Dialect, Expr, ExprId, Ident, Item, LocalId, NestedId, Stmt,
    StmtId, TextRange, TextSize, TypeRef,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Atom, Callee, Inference, Intrinsic, Meaning, Size, Ty, holds_function, holds_unsized_array,
    infer,
};

/// How a variable comes into being.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// This statement of its block assigns it as a whole, before any other use.
    Assigned(StmtId),
    /// It is first assigned somewhere inside this statement of its block, and used after it.
    Before(StmtId),
    /// The header of the loop whose body is its block assigns it.
    Header,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Flow {
    /// By the first statement of the innermost block that holds all their uses.
    blocks: FxHashMap<StmtId, Vec<(LocalId, Start)>>,
    captures: FxHashMap<NestedId, Vec<LocalId>>,
    diagnostics: Vec<Diagnostic>,
}

impl Flow {
    /// The variables that live in `block`. Parameters and the variables of comprehensions live in none.
    pub fn locals_of(&self, block: &[StmtId]) -> &[(LocalId, Start)] {
        block
            .first()
            .and_then(|first| self.blocks.get(first))
            .map_or(&[], Vec::as_slice)
    }

    /// The variables from outside that a nested function reads.
    pub fn captures(&self, nested: NestedId) -> &[LocalId] {
        self.captures.get(&nested).map_or(&[], Vec::as_slice)
    }
}

#[salsa::tracked]
pub fn flow(db: &dyn Db, item: Item) -> Flow {
    follow(db, item, true)
}

/// Not through [`flow`], whose tables a check would keep for nothing.
pub(crate) fn flow_errors(db: &dyn Db, item: Item) -> Vec<Diagnostic> {
    follow(db, item, false).diagnostics
}

fn follow(db: &dyn Db, item: Item, fills_blocks: bool) -> Flow {
    let body = item.body(db);
    let mut walk = Walk {
        db,
        body,
        types: infer(db, item),
        flow: Flow::default(),
        homes: vec![None; body.locals().len()],
        is_assigned: vec![false; body.locals().len()],
        trail: Vec::with_capacity(body.locals().len()),
        unread: Vec::with_capacity(16),
        is_reachable: true,
        blocks: Vec::new(),
        clock: 0,
        loops: Vec::new(),
        functions: Vec::new(),
        function_writes: Vec::new(),
        reported: FxHashSet::default(),
    };
    let params = body
        .locals()
        .take_while(|(_, local)| local.kind == ladera_hir::LocalKind::Param);
    let params: Vec<LocalId> = params.map(|(id, _)| id).collect();
    body.defaults()
        .iter()
        .flatten()
        .for_each(|&default| walk.read(default));
    match item.decl(db) {
        Decl::Function(decl) => walk.function(
            &params,
            body.top(),
            &decl.ident,
            decl.result.as_ref(),
            &crate::signature(db, item).result,
        ),
        _ => walk.block(body.top(), None),
    }
    walk.place_variables(item, fills_blocks);
    if item.file(db).dialect(db) == Dialect::Classic {
        walk.flow
            .diagnostics
            .retain(|found| found.code == Code::MissingReturn);
    }
    walk.flow
}

#[derive(Clone, Copy)]
struct Home<'a> {
    block: &'a [StmtId],
    /// When the variable was first met, and where.
    time: u32,
    offset: TextSize,
    is_param: bool,
    /// The block whose own statement or header first assigned it, and that statement.
    start: Option<(StmtId, Option<StmtId>)>,
}

struct Loop {
    /// The length of the trail at its start.
    mark: usize,
    is_parallel: bool,
    /// What is assigned in it at every `break`, and at every other way past the end of a trip.
    at_breaks: Option<Vec<LocalId>>,
    at_ends: Option<Vec<LocalId>>,
}

struct Walk<'a> {
    db: &'a dyn Db,
    body: &'a Body,
    types: &'a Inference,
    flow: Flow,
    homes: Vec<Option<Home<'a>>>,
    is_assigned: Vec<bool>,
    /// The assigned variables, in order.
    trail: Vec<LocalId>,
    /// The stack of [`Walk::read`].
    unread: Vec<ExprId>,
    is_reachable: bool,
    /// The open blocks, each with the time at which it opened.
    blocks: Vec<(&'a [StmtId], u32)>,
    clock: u32,
    /// Those of the innermost function.
    loops: Vec<Loop>,
    /// The open nested functions, each with the number of blocks that were open around it.
    functions: Vec<(NestedId, usize)>,
    /// The assignments of values that hold functions, each with the first statement of its block.
    function_writes: Vec<(LocalId, StmtId, TextRange)>,
    reported: FxHashSet<LocalId>,
}

/// What both lists hold. `None` is a path that is never taken, on which everything is assigned.
fn common(a: Option<Vec<LocalId>>, b: Option<Vec<LocalId>>) -> Option<Vec<LocalId>> {
    let (mut a, b) = match (a, b) {
        (Some(a), Some(b)) => (a, FxHashSet::from_iter(b)),
        (a, b) => return a.or(b),
    };
    a.retain(|local| b.contains(local));
    Some(a)
}

impl<'a> Walk<'a> {
    fn report(&mut self, code: Code, range: TextRange, message: impl Into<String>, help: &str) {
        self.flow
            .diagnostics
            .push(Diagnostic::new(code, range, message).help(help));
    }

    fn assigned_since(&self, mark: usize) -> Option<Vec<LocalId>> {
        self.is_reachable.then(|| self.trail[mark..].to_vec())
    }

    /// Runs `walk` as one of several paths, and gives what it assigns.
    fn path(&mut self, walk: impl FnOnce(&mut Self)) -> Option<Vec<LocalId>> {
        let (mark, was_reachable) = (self.trail.len(), self.is_reachable);
        walk(self);
        let assigned = self.assigned_since(mark);
        self.trail
            .drain(mark..)
            .for_each(|local| self.is_assigned[local.index()] = false);
        self.is_reachable = was_reachable;
        assigned
    }

    fn resume(&mut self, assigned: Option<Vec<LocalId>>) {
        self.is_reachable &= assigned.is_some();
        assigned
            .into_iter()
            .flatten()
            .for_each(|local| self.assign(local));
    }

    fn assign(&mut self, local: LocalId) {
        if !std::mem::replace(&mut self.is_assigned[local.index()], true) {
            self.trail.push(local);
        }
    }

    /// Notes a use of `local`, which `start` begins the life of if it is the first.
    fn mention(&mut self, local: LocalId, offset: TextSize, start: Option<Option<StmtId>>) {
        let inside = self
            .functions
            .iter()
            .rev()
            .take_while(|&&(nested, _)| Some(nested) != self.body[local].owner);
        let mut open = self.blocks.len();
        for &(nested, blocks) in inside {
            self.flow.captures.entry(nested).or_default().push(local);
            open = blocks;
        }
        let Some(&(innermost, _)) = self.blocks[..open]
            .last()
            .filter(|(block, _)| !block.is_empty())
        else {
            return;
        };
        let home = self.homes[local.index()].get_or_insert(Home {
            block: innermost,
            time: self.clock,
            offset,
            is_param: start.is_none(),
            start: start.map(|stmt| (innermost[0], stmt)),
        });
        let older = self.blocks[..open].partition_point(|&(_, opened)| opened <= home.time);
        home.block = self.blocks[older.max(1) - 1].0;
    }

    fn function(
        &mut self,
        params: &[LocalId],
        block: &'a [StmtId],
        name: &Ident,
        written: Option<&TypeRef>,
        result: &Ty,
    ) {
        params.iter().for_each(|&param| self.assign(param));
        self.clock += 1;
        self.blocks.push((block, self.clock));
        params
            .iter()
            .for_each(|&param| self.mention(param, name.range.start(), None));
        block.iter().for_each(|&stmt| self.stmt(stmt));
        self.blocks.pop();
        let Some(written) = written
            .filter(|_| !matches!(result, Ty::Error | Ty::Void) && !self.body.has_syntax_errors())
        else {
            return;
        };
        if self.is_reachable {
            let help = match block.last().map(|&last| &self.body[last]) {
                Some(Stmt::If { .. }) => {
                    "end every branch with a `return`, and give the `if` an `else`"
                }
                _ => "end the function with a `return`",
            };
            let missing = Diagnostic::new(
                Code::MissingReturn,
                name.range,
                format!(
                    "`{}` can reach its end without returning a value",
                    name.name
                ),
            );
            let missing = if written.range == name.range {
                missing
            } else {
                missing.note(written.range, "its result is declared here")
            };
            self.flow.diagnostics.push(missing.help(help));
        } else if holds_function(self.db, result) {
            let early = block.split_last().and_then(|(&last, before)| {
                let inner = self.body[last].blocks().flatten();
                before
                    .iter()
                    .chain(inner)
                    .find_map(|&stmt| self.first_return(stmt))
            });
            if let Some(early) = early {
                let message = "a function that is returned cannot be chosen by a branch, because each call is resolved at compile time";
                self.report(
                    Code::FunctionValue,
                    self.body.stmt_range(early),
                    message,
                    "branch inside the returned function instead",
                );
            }
        }
    }

    fn first_return(&self, stmt: StmtId) -> Option<StmtId> {
        match &self.body[stmt] {
            Stmt::Return(_) => Some(stmt),
            other => other
                .blocks()
                .flatten()
                .find_map(|&inner| self.first_return(inner)),
        }
    }

    /// `target` is that of the loop whose body it is.
    fn block(&mut self, block: &'a [StmtId], target: Option<ExprId>) {
        self.clock += 1;
        self.blocks.push((block, self.clock));
        target
            .into_iter()
            .for_each(|target| self.write(target, None));
        block.iter().for_each(|&stmt| self.stmt(stmt));
        self.blocks.pop();
    }

    fn stmt(&mut self, id: StmtId) {
        let (stmt, range) = (&self.body[id], self.body.stmt_range(id));
        match *stmt {
            Stmt::Declare { local, value } => {
                if let ladera_hir::LocalKind::Declared(written) = &self.body[local].kind {
                    self.read_sizes(written);
                }
                value.into_iter().for_each(|value| self.read(value));
                self.set(local, range, Some(id));
            }
            Stmt::Assign { target, value } => {
                self.read(value);
                self.write(target, Some(id));
            }
            Stmt::If {
                ref arms,
                ref otherwise,
            } => {
                let mut assigned = None;
                for arm in arms {
                    self.read(arm.condition);
                    assigned = common(assigned, self.path(|this| this.block(&arm.body, None)));
                }
                assigned = common(assigned, self.path(|this| this.block(otherwise, None)));
                self.resume(assigned);
            }
            Stmt::While {
                condition,
                ref body,
                ..
            } => {
                self.read(condition);
                let is_endless = matches!(self.body[condition], Expr::Bool(true) | Expr::Int(1..));
                let exits = self.repeat(body, None, false);
                self.resume(if is_endless {
                    exits.at_breaks
                } else {
                    Some(Vec::new())
                });
            }
            Stmt::For {
                target,
                iterable,
                ref body,
            } => {
                self.read(iterable);
                let is_parallel =
                    self.types.callee(iterable) == Some(Callee::Intrinsic(Intrinsic::Parallel));
                let exits = self.repeat(body, Some(target), is_parallel);
                self.resume(if self.types.never_empty.contains(&id) {
                    common(exits.at_breaks, exits.at_ends)
                } else {
                    Some(Vec::new())
                });
            }
            Stmt::Break | Stmt::Continue => self.leave_trip(*stmt == Stmt::Break, range),
            Stmt::Return(value) => {
                value.into_iter().for_each(|value| self.read(value));
                if self.loops.iter().any(|open| open.is_parallel) {
                    self.report(
                        Code::MisplacedExit,
                        range,
                        "`return` cannot leave a `parallel` loop",
                        "add what the work items find to a variable, with `+=`",
                    );
                }
                self.is_reachable = false;
            }
            // What a refused statement does is unknown, so it gets the benefit of the doubt.
            Stmt::Other { .. } => self.is_reachable = false,
            _ => {
                stmt.exprs().into_iter().for_each(|expr| self.read(expr));
                self.is_reachable &= !matches!(*stmt, Stmt::Assert { condition, .. } if matches!(self.body[condition], Expr::Bool(false) | Expr::Int(0)));
            }
        }
    }

    fn repeat(&mut self, body: &'a [StmtId], target: Option<ExprId>, is_parallel: bool) -> Loop {
        let (mark, at_breaks, at_ends) = (self.trail.len(), None, None);
        self.loops.push(Loop {
            mark,
            is_parallel,
            at_breaks,
            at_ends,
        });
        let at_end = self.path(|this| this.block(body, target));
        let mut exits = self.loops.pop().expect("the loop was pushed");
        exits.at_ends = common(exits.at_ends, at_end);
        exits
    }

    fn leave_trip(&mut self, is_break: bool, range: TextRange) {
        let word = if is_break { "break" } else { "continue" };
        let Some(mut open) = self.loops.pop() else {
            return self.report(
                Code::MisplacedExit,
                range,
                format!("`{word}` is outside any loop"),
                "to leave the function, write `return`",
            );
        };
        if is_break && open.is_parallel {
            self.report(
                Code::MisplacedExit,
                range,
                "`break` cannot leave a `parallel` loop, whose work items have no order",
                "to skip one item, write `continue`",
            );
        }
        let exits = if is_break {
            &mut open.at_breaks
        } else {
            &mut open.at_ends
        };
        match exits {
            Some(earlier) if self.is_reachable => {
                earlier.retain(|local| self.is_assigned[local.index()])
            }
            Some(_) => {}
            None => *exits = self.assigned_since(open.mark),
        }
        self.loops.push(open);
        self.is_reachable = false;
    }

    fn set(&mut self, local: LocalId, range: TextRange, stmt: Option<StmtId>) {
        self.mention(local, range.start(), Some(stmt));
        self.assign(local);
        self.note_function_write(local, self.types.local_ty(local), range);
    }

    fn note_function_write(&mut self, local: LocalId, ty: &Ty, range: TextRange) {
        if let Some(&first) = self.blocks.last().and_then(|(block, _)| block.first())
            && !ty.is_number()
            && holds_function(self.db, ty)
        {
            self.function_writes.push((local, first, range));
        }
    }

    fn write(&mut self, target: ExprId, stmt: Option<StmtId>) {
        for place in self.body.targets(target) {
            let range = self.body.expr_range(place);
            match (&self.body[place], self.body.place_root(place)) {
                (&Expr::Local(local), _) => self.set(local, range, stmt),
                (_, root) => {
                    self.read(place);
                    root.into_iter().for_each(|root| {
                        self.note_function_write(root, self.types.ty(place), range)
                    });
                }
            }
        }
    }

    fn read_sizes(&mut self, written: &TypeRef) {
        for part in written.parts() {
            if let ladera_hir::TypeRefKind::Value(size) = part.kind {
                self.read(size);
            }
        }
    }

    fn read(&mut self, expr: ExprId) {
        let outer = self.unread.len();
        self.unread.push(expr);
        while self.unread.len() > outer
            && let Some(expr) = self.unread.pop()
        {
            match &self.body[expr] {
                &Expr::Local(local) if !matches!(self.types.meaning(expr), Meaning::Callee(_)) => {
                    self.read_variable(local, expr)
                }
                Expr::Comprehension { clauses, .. } => {
                    for clause in clauses {
                        if let ladera_hir::Clause::For { target, .. } = *clause {
                            for local in self
                                .body
                                .targets(target)
                                .into_iter()
                                .filter_map(|it| self.body.place_root(it))
                            {
                                self.assign(local);
                                self.mention(local, self.body.expr_range(target).start(), None);
                            }
                        }
                    }
                }
                &Expr::Function(nested) => self.nested(nested, expr),
                _ => {}
            }
            self.body[expr].each_operand(|operand| self.unread.push(operand));
        }
    }

    fn read_variable(&mut self, local: LocalId, expr: ExprId) {
        let (range, ident) = (self.body.expr_range(expr), &self.body[local].ident);
        self.mention(local, range.start(), Some(None));
        let is_known = self.body[local].kind != ladera_hir::LocalKind::Unknown
            && !self.body.has_syntax_errors();
        if self.is_reachable
            && is_known
            && !self.is_assigned[local.index()]
            && self.reported.insert(local)
        {
            let error = Diagnostic::new(
                Code::UnassignedVariable,
                range,
                format!("`{}` may not be assigned yet here", ident.name),
            );
            let error = error.note(ident.range, "a branch or a loop may skip this assignment");
            self.flow
                .diagnostics
                .push(error.help("give it a value before the branch or the loop"));
        }
    }

    fn nested(&mut self, id: NestedId, expr: ExprId) {
        let nested = &self.body[id];
        let result = match self.types.ty(expr) {
            Ty::Function(signature) => &signature.result,
            _ => &Ty::Error,
        };
        nested
            .defaults
            .iter()
            .flatten()
            .for_each(|&default| self.read(default));
        let loops = std::mem::take(&mut self.loops);
        self.functions.push((id, self.blocks.len()));
        self.path(|this| {
            this.function(
                &nested.locals,
                &nested.body,
                &nested.ident,
                nested.result.as_ref(),
                result,
            )
        });
        self.functions.pop();
        self.loops = loops;
        if let Some(captures) = self.flow.captures.get_mut(&id) {
            captures.sort_unstable();
            captures.dedup();
            if let Some(&list) = captures
                .iter()
                .find(|&&local| matches!(self.types.local_ty(local), Ty::List(_)))
            {
                let message = format!(
                    "this function captures the list `{}`, and lists are not copied",
                    self.body[list].ident.name
                );
                self.report(
                    Code::FunctionValue,
                    nested.ident.range,
                    message,
                    "capture its elements as an array: `items = xs[:]`",
                );
            }
        }
    }

    fn place_variables(&mut self, item: Item, fills_blocks: bool) {
        for (id, local) in self.body.locals() {
            let Some(home) = self.homes[id.index()].filter(|home| !home.is_param) else {
                continue;
            };
            let before = home
                .block
                .partition_point(|&stmt| self.body.stmt_range(stmt).start() <= home.offset);
            let stmt = home.block[before.max(1) - 1];
            let start = match home.start {
                Some((block, own)) if block == home.block[0] => {
                    own.map_or(Start::Header, Start::Assigned)
                }
                _ => Start::Before(stmt),
            };
            if fills_blocks {
                let locals = self.flow.blocks.entry(home.block[0]).or_default();
                locals.push((id, start));
            }
            let (ty, begins) = (self.types.local_ty(id), self.body.stmt_range(stmt).start());
            let is_later = |atom: &Atom| matches!(*atom, Atom::Local(owner, size, _) if owner == item && self.body[size].ident.range.start() > begins);
            let is_unknown = || {
                ty.has_size(Size::is_dynamic)
                    || ty.has(is_later)
                    || holds_unsized_array(self.db, ty)
            };
            if matches!(ty, Ty::List(_)) && ty.has(is_later) {
                let message = format!(
                    "the size of the elements of `{}` is not known yet here",
                    local.ident.name
                );
                self.report(
                    Code::UnknownSize,
                    local.ident.range,
                    message,
                    "compute that size before the list is made",
                );
            } else if matches!(start, Start::Before(_))
                && !ty.is_number()
                && is_unknown()
                && !self.reported.contains(&id)
            {
                let message = format!(
                    "`{}` outlives the block that assigns it, so its size must be known before that block",
                    local.ident.name
                );
                self.report(
                    Code::UnknownSize,
                    local.ident.range,
                    message,
                    "declare it first, as in `a: Array[float, n]`",
                );
            }
        }
        for (local, block, range) in std::mem::take(&mut self.function_writes) {
            if self.homes[local.index()].is_some_and(|home| home.block[0] != block)
                && self.reported.insert(local)
            {
                let message = format!(
                    "`{}` holds a function, so a branch or a loop cannot choose its value",
                    self.body[local].ident.name
                );
                self.report(
                    Code::FunctionValue,
                    range,
                    message,
                    "each call is resolved at compile time: branch inside one function instead",
                );
            }
        }
    }
}
