//! Statements.

use ladera_hir::{
    BinaryOp, Code, Diagnostic, Direction, Expr, ExprId, Help, LocalId, LocalKind, Safety, Stmt,
    StmtId, TextRange, TypeRef,
};

use super::{Context, Site};
use crate::footprint::Footprint;
use crate::resolve::{Resolve, check_contents};
use crate::{Size, Ty};

impl Context<'_> {
    /// A classic local has its type from the start, for the sake of reads before its declaration.
    pub(super) fn declare_classic_locals(&mut self) {
        for (id, local) in self.body.locals() {
            if let LocalKind::Declared(written) = &local.kind {
                self.declare(id, written, false);
            }
        }
    }

    fn declare(&mut self, local: LocalId, written: &TypeRef, has_value: bool) {
        let reported = self.result.diagnostics.len();
        let (ty, name) = (self.ty(written), &self.body[local].ident.name);
        let footprint = Footprint::of(self.db, &ty);
        // A size with an error is unknown too.
        let is_reported = self.result.diagnostics.len() > reported
            || written
                .parts()
                .any(|part| part.kind == ladera_hir::TypeRefKind::Error);
        let error = if footprint.holds_unsized_array && !has_value && !is_reported {
            let message = match &ty {
                Ty::Array(array) if array.length == Size::Unknown => {
                    format!("the local array `{name}` needs a length")
                }
                _ => format!(
                    "the local `{name}` holds an array without a length, in {}",
                    self.describe(&ty)
                ),
            };
            let help = "give it one, as in `Array[float, 10]`, or take it as a parameter";
            Some(Diagnostic::new(Code::DeclareUnboundedArray, written.range, message).help(help))
        } else if footprint.holds_function && !has_value {
            Some(Diagnostic::new(
                Code::FunctionValue,
                written.range,
                format!("`{name}` holds a function, so it needs a value"),
            ))
        } else {
            let too_big = footprint.check(true, written.range, || format!("the local `{name}`"));
            too_big.or_else(|| {
                self.is_full
                    .then(|| check_contents(self.db, &ty, written.range))?
            })
        };
        self.result.diagnostics.extend(error);
        self.set_type(local, ty);
    }

    pub(super) fn block(&mut self, block: &[StmtId]) {
        for &stmt in block {
            self.stmt(stmt);
        }
    }

    fn stmt(&mut self, id: StmtId) {
        let stmt = &self.body[id];
        match *stmt {
            Stmt::Declare { local, value } => {
                if let (LocalKind::Declared(written), false) =
                    (&self.body[local].kind, self.is_typed[local.index()])
                {
                    self.declare(local, written, value.is_some());
                }
                value
                    .into_iter()
                    .for_each(|value| self.initialize(local, value));
            }
            Stmt::Assign { target, value } => match self.body[target] {
                Expr::Local(local) if self.body[local].kind == LocalKind::Bound => {
                    self.extended(|this| this.assign(target, value))
                }
                Expr::Tuple(_) | Expr::Each(_) => self.extended(|this| this.assign(target, value)),
                _ if self.is_full => self.assign(target, value),
                _ => self.assign_classic(target, value),
            },
            Stmt::Update { target, op, value } => {
                self.extended(|this| this.update(id, target, op, value))
            }
            Stmt::If {
                ref arms,
                ref otherwise,
            } => {
                for arm in arms {
                    self.condition(arm.condition);
                    self.block(&arm.body);
                }
                self.block(otherwise);
            }
            Stmt::While {
                condition,
                ref body,
                ..
            } => {
                self.condition(condition);
                self.block(body);
            }
            Stmt::For {
                target,
                iterable,
                ref body,
            } => {
                let trips = self.extended(|this| this.loop_header(target, iterable));
                self.result.never_empty.extend(
                    trips
                        .minus(&Size::Fixed(1))
                        .is_provably_natural(&self.signature.constraints)
                        .then_some(id),
                );
                self.block(body);
            }
            Stmt::Assert { condition, message } => self.extended(|this| {
                this.condition(condition);
                if let Some(message) =
                    message.filter(|&it| !matches!(this.body[it], Expr::Text(_) | Expr::Other(_)))
                {
                    this.report(this.error_at(
                        Code::UnsupportedSyntax,
                        message,
                        "the message of an `assert` is a string literal",
                    ));
                }
            }),
            Stmt::Break | Stmt::Continue | Stmt::Pass => {}
            Stmt::Return(value) => self.return_stmt(id, value),
            Stmt::Call(call) => _ = self.expr_allowing_out_calls(call),
            Stmt::Other { ref exprs, .. } => {
                self.refused_parts(exprs);
                stmt.blocks().for_each(|block| self.block(block));
            }
        }
    }

    pub(super) fn condition(&mut self, condition: ExprId) {
        let ty = self.expr(condition);
        if !ty.is_number() && !ty.is_unknown() {
            let error = self.mismatch_with_number(
                Code::IfElseCondTypeMismatch,
                condition,
                "a condition must be a number",
            );
            let test =
                Help::new("test its length").wrap(self.body.expr_range(condition), "len(", ") > 0");
            self.report(if matches!(ty, Ty::List(_)) {
                error.help(test)
            } else {
                error
            });
        }
    }

    fn initialize(&mut self, local: LocalId, value: ExprId) {
        let (ty, ident) = (self.result.local_ty(local).clone(), &self.body[local].ident);
        let found = self.argument(value, &ty);
        if let Err(clash) = self.coerce(value, &ty) {
            let error = self.mismatch(
                Code::DeclareTypeMismatch,
                value,
                &ty,
                &format!("`{}`", ident.name),
                clash,
            );
            self.report(match &self.body[local].kind {
                LocalKind::Declared(written) if self.is_full => {
                    error.note(written.range, "its type is declared here")
                }
                _ => error,
            });
        } else if !self.is_full && found.is_array() && has_fixed_length(&ty) {
            self.report(whole_array_copy(self.body.expr_range(value)));
        }
        self.define_size(local, value);
    }

    fn assign(&mut self, target: ExprId, value: ExprId) {
        let found = self.kept(value);
        self.bind(target, &found, value, true);
    }

    /// Assigns `found` to a target that is not yet inferred. It is the type of `source` if `is_whole`,
    /// and else that of a part or an element.
    pub(super) fn bind(&mut self, target: ExprId, found: &Ty, source: ExprId, is_whole: bool) {
        let found = self.table.resolve(found);
        match &self.body[target] {
            Expr::Each(targets) => targets
                .iter()
                .for_each(|&target| self.bind(target, &found, source, false)),
            Expr::Tuple(targets) => {
                let parts = self.unpack(target, targets.len(), &found, source);
                for (position, (&target, part)) in targets.iter().zip(&parts).enumerate() {
                    match &self.body[source] {
                        Expr::Tuple(values) if is_whole && values.len() == targets.len() => {
                            self.bind(target, part, values[position], true)
                        }
                        _ => self.bind(target, part, source, false),
                    }
                }
            }
            &Expr::Local(local) if !self.is_typed[local.index()] => {
                self.start_variable(local, &found, is_whole.then_some(source));
                let ty = self.result.local_ty(local).clone();
                if !self.result.is_literal(local) {
                    _ = self.fit(source, &found, &ty, true);
                }
                self.set(target, ty);
                if is_whole {
                    self.define_size(local, source);
                }
                return;
            }
            _ => {
                self.expr(target);
                self.check_write(target, false);
                return self.store(target, &found, source, is_whole);
            }
        }
        self.set(target, found);
    }

    fn unpack(&mut self, target: ExprId, count: usize, found: &Ty, source: ExprId) -> Vec<Ty> {
        match found {
            Ty::Tuple(parts) if parts.len() == count => return parts.to_vec(),
            Ty::Array(array)
                if self
                    .table
                    .equate(&array.length, &Size::Fixed(count as i32))
                    .is_ok() =>
            {
                return vec![array.element.clone(); count];
            }
            _ if found.is_unknown() => {}
            _ => {
                let message = format!(
                    "this unpacks {count} values, but is given {}",
                    self.describe(found)
                );
                let error = self.error_at(Code::AssignTypeMismatch, target, message);
                self.report(error.note(self.body.expr_range(source), "the value comes from here"));
            }
        }
        vec![Ty::Error; count]
    }

    /// Checks that the place `target`, which is inferred, can hold `found`.
    fn store(&mut self, target: ExprId, found: &Ty, source: ExprId, is_whole: bool) {
        if self.type_of(target) == Ty::Error || !self.check_place(target) {
            return;
        }
        self.make_room(target, found);
        let ty = self.type_of(target);
        // As in NumPy, a number fills a slice.
        let is_filled =
            found.is_number() && ty.is_array() && matches!(self.body[target], Expr::Index { .. });
        let wanted = if is_filled { ty.core() } else { &ty };
        let verdict = if is_whole {
            self.coerce(source, wanted)
        } else {
            self.fit(source, found, wanted, true)
        };
        if let Err(clash) = verdict {
            let error = self.mismatch_of(
                Code::AssignTypeMismatch,
                source,
                found,
                wanted,
                "the target",
                clash,
            );
            let mut error = self.with_declaration(error, target);
            if self.is_full
                && ty.is_number()
                && found.is_array()
                && matches!(self.body[target], Expr::Local(local) if self.is_inferred(local))
            {
                error = error.help(format!(
                    "a variable keeps its shape: to start from zeros, declare it as {}",
                    self.describe(found)
                ));
            }
            self.report(error);
        }
    }

    /// Whether `target` is a variable or a part of one.
    pub(super) fn is_place(&self, target: ExprId) -> bool {
        let is_computed = |part| {
            self.result.method(Site::Expr(part)).is_some()
                || !self.result.type_args(part).is_empty()
        };
        self.body.place_root(target).is_some()
            && !(self.is_full && self.body.spine(target).any(is_computed))
    }

    fn check_place(&mut self, target: ExprId) -> bool {
        let is_place = self.is_place(target);
        if !is_place {
            let message = "only a variable, or a field or an element of one, can be assigned to";
            let is_constant = |part| {
                matches!(
                    (&self.body[part], self.result.callee(part)),
                    (Expr::Name(_), Some(super::Callee::Function(_)))
                )
            };
            let help = self.body.spine(target).last().filter(|&root| {
                self.is_full
                    && is_constant(root)
                    && !self
                        .body
                        .spine(target)
                        .any(|part| matches!(self.body[part], Expr::Call { .. }))
            });
            let help = help.map(|_| "a module constant never changes: copy it into a local".into());
            self.report(
                self.error_at(Code::NotAssignable, target, message)
                    .maybe_help(help),
            );
        }
        is_place
    }

    fn update(&mut self, stmt: StmtId, target: ExprId, op: BinaryOp, value: ExprId) {
        let before = self.result.diagnostics.len();
        self.expr(target);
        if let (Expr::Name(ident), [error], false) = (
            &self.body[target],
            &mut self.result.diagnostics[before..],
            self.file.dialect(self.db) == ladera_hir::Dialect::Classic,
        ) && error.code == Code::UndeclaredVariable
        {
            error.code = Code::UnassignedVariable;
            error.message = format!("`{}` is read before it is assigned", ident.name);
            error.help.get_or_insert(
                format!("give it a starting value first: `{} = 0`", ident.name).into(),
            );
        }
        self.expr(value);
        let found = self.binary(Site::Update(stmt), op, target, value);
        // A struct's operator makes a new value, and an array's works in place.
        let is_in_place = !matches!(self.type_of(target), Ty::Struct(_));
        self.check_write(target, is_in_place);
        let reported = self.result.diagnostics.len();
        self.store(target, &found, value, false);
        let (wanted, text) = (self.type_of(target), |expr| {
            self.item.text(self.db, self.body.expr_range(expr))
        });
        // What is narrowed is the operator's result, so the whole statement is written anew.
        if let [error] = &mut self.result.diagnostics[reported..]
            && error.code == Code::ImplicitNarrowing
            && matches!(wanted.core(), Ty::Bool | Ty::Int | Ty::Float)
        {
            let (convert, place) = (wanted.core().display(self.db), text(target));
            let (open, close) = if matches!(
                self.body[value],
                Expr::Local(_)
                    | Expr::Float(_)
                    | Expr::Call { .. }
                    | Expr::Index { .. }
                    | Expr::Field { .. }
            ) {
                ("", "")
            } else {
                ("(", ")")
            };
            let written = format!(
                "{place} = {convert}({place} {} {open}{}{close})",
                op.spellings().0,
                text(value)
            );
            error.help = Some(
                Help::new("if that is meant, say so").replace(self.body.stmt_range(stmt), written),
            );
        }
    }

    fn assign_classic(&mut self, target: ExprId, value: ExprId) {
        let found = self.expr(value);
        if let Expr::Local(local) = self.body[target]
            && self.body[local].kind == LocalKind::Assigned
            && self.body[local].ident.range == self.body.expr_range(target)
        {
            self.assign_undeclared(local, found.clone());
        }
        let (ty, reported) = (
            self.expr_allowing_out_calls(target),
            self.result.diagnostics.len(),
        );
        self.store(target, &found, value, true);
        if let Some(root) = self.body.place_root(target)
            && !ty.is_number()
            && !ty.is_unknown()
            && found != Ty::Error
            && self.result.diagnostics.len() == reported
        {
            self.check_array_assignment(target, root, &ty);
        }
    }

    /// Reports the first assignment to an undeclared name, which then counts as its declaration.
    fn assign_undeclared(&mut self, local: LocalId, ty: Ty) {
        let ident = &self.body[local].ident;
        if let Some(mut error) = self.undeclared(&ident.name, ident.range) {
            // An assignment to a new name may well mean a new variable.
            error.help = error.help.map(|help| help.with_safety(Safety::Guess));
            self.report(error);
        }
        self.set_type(
            local,
            if matches!(ty, Ty::Void | Ty::Array(_)) {
                Ty::Error
            } else {
                ty
            },
        );
    }

    fn check_array_assignment(&mut self, target: ExprId, root: LocalId, ty: &Ty) {
        let range = self.body.expr_range(target);
        if has_fixed_length(ty) {
            return self.report(whole_array_copy(range));
        }
        // A local that holds an array without a length has its error already.
        let Some(param) = self.signature.params.get(root.index()) else {
            return;
        };
        let is_indexed = self
            .body
            .spine(target)
            .any(|part| matches!(self.body[part], Expr::Index { .. }));
        let is_private =
            !is_indexed && (param.direction == Direction::In || matches!(param.ty, Ty::Array(_)));
        if !is_private && Footprint::of(self.db, ty).holds_unsized_array {
            let message = "this would make the caller's data point to another array, instead of copying the elements";
            let error = self.with_declaration(
                Diagnostic::new(Code::ArrayAssignment, range, message),
                target,
            );
            self.report(error.help("copy the elements one by one in a `while` loop"));
        }
    }
}

fn has_fixed_length(ty: &Ty) -> bool {
    matches!(ty, Ty::Array(array) if array.length != Size::Unknown)
}

fn whole_array_copy(range: TextRange) -> Diagnostic {
    Diagnostic::new(
        Code::ArrayAssignment,
        range,
        "an array of fixed size cannot be assigned as a whole",
    )
    .help("copy the elements in a `while` loop, or put the array in a struct and assign that")
}
