//! Statements.

use ladera_hir::{
    Code, Decl, Diagnostic, Direction, Expr, ExprId, LocalId, LocalKind, Safety, Stmt, StmtId,
    TextRange,
};

use super::Context;
use crate::Ty;
use crate::resolve::resolve;
use crate::size::Size;

impl Context<'_> {
    pub(super) fn declare_locals(&mut self) {
        for (id, local) in self.body.locals() {
            let LocalKind::Declared(written) = &local.kind else {
                continue;
            };
            let ty = resolve(self.db, self.file, written, &mut self.result.diagnostics);
            let (size, name) = (Size::of(self.db, &ty), &local.ident.name);
            if size.holds_unsized_array {
                let message = match &ty {
                    Ty::Array(array) if array.length.is_none() => {
                        format!("the local array `{name}` needs a length")
                    }
                    _ => format!(
                        "the local `{name}` holds an array without a length, in `{}`",
                        ty.display(self.db)
                    ),
                };
                let help = "give it one, as in `Array[float, 10]`, or take it as a parameter";
                self.report(
                    Diagnostic::new(Code::DeclareUnboundedArray, written.range, message).help(help),
                );
            } else {
                self.result
                    .diagnostics
                    .extend(size.check(true, written.range, || format!("the local `{name}`")));
            }
            self.result.locals[id.index()] = ty;
        }
    }

    pub(super) fn block(&mut self, block: &[StmtId]) {
        for &stmt in block {
            self.stmt(stmt);
        }
    }

    fn stmt(&mut self, id: StmtId) {
        let stmt = &self.body[id];
        match *stmt {
            Stmt::Declare {
                local,
                value: Some(value),
            } => self.initialize(local, value),
            Stmt::Declare { value: None, .. } => {}
            Stmt::Assign { target, value } => self.assign(target, value),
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
            Stmt::Return(value) => self.return_stmt(id, value),
            Stmt::Call(call) => self.expr_allowing_out_calls(call),
            Stmt::Other { ref exprs, .. } => {
                self.refused_parts(exprs);
                stmt.blocks().for_each(|block| self.block(block));
            }
        }
    }

    fn condition(&mut self, condition: ExprId) {
        self.expr(condition);
        let ty = self.result.ty(condition);
        if !ty.is_number() && *ty != Ty::Error {
            let error = self.mismatch_with_number(
                Code::IfElseCondTypeMismatch,
                condition,
                "a condition must be a number",
            );
            self.report(error);
        }
    }

    fn initialize(&mut self, local: LocalId, value: ExprId) {
        self.expr(value);
        let (ty, ident) = (self.result.local_ty(local).clone(), &self.body[local].ident);
        if !self.coerce(value, &ty) {
            let error = self.mismatch(
                Code::DeclareTypeMismatch,
                value,
                &ty,
                &format!("`{}`", ident.name),
            );
            self.report(error);
        } else if matches!((&ty, self.result.ty(value)), (Ty::Array(array), Ty::Array(_)) if array.length.is_some())
        {
            self.report(whole_array_copy(self.body.expr_range(value)));
        }
    }

    fn assign(&mut self, target: ExprId, value: ExprId) {
        self.expr(value);
        if let Expr::Local(local) = self.body[target]
            && self.body[local].kind == LocalKind::Assigned
            && self.body[local].ident.range == self.body.expr_range(target)
        {
            self.assign_undeclared(local, value);
        }
        self.expr_allowing_out_calls(target);
        let ty = self.result.ty(target).clone();
        if ty == Ty::Error {
            return;
        }
        let Some(root) = self.body.place_root(target) else {
            let message = "only a variable, or a field or an element of one, can be assigned to";
            return self.report(self.error_at(Code::NotAssignable, target, message));
        };
        if !self.coerce(value, &ty) {
            let error = self.mismatch(Code::AssignTypeMismatch, value, &ty, "the target");
            self.report(self.with_declaration(error, target));
        } else if !ty.is_number() && *self.result.ty(value) != Ty::Error {
            self.check_array_assignment(target, root, &ty);
        }
    }

    /// Reports the first assignment to an undeclared name, which then counts as its declaration.
    fn assign_undeclared(&mut self, local: LocalId, value: ExprId) {
        let (ident, ty) = (&self.body[local].ident, self.result.ty(value).clone());
        let is_value = !matches!(ty, Ty::Void | Ty::Error | Ty::Array(_));
        if let Some(mut error) = self.undeclared(&ident.name, ident.range) {
            // An assignment to a new name may well mean a new variable.
            error.help = error.help.map(|help| help.with_safety(Safety::Guess));
            self.report(error);
        }
        if is_value {
            self.result.locals[local.index()] = ty;
        }
    }

    fn check_array_assignment(&mut self, target: ExprId, root: LocalId, ty: &Ty) {
        let range = self.body.expr_range(target);
        if matches!(ty, Ty::Array(array) if array.length.is_some()) {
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
        if !is_private && Size::of(self.db, ty).holds_unsized_array {
            let message = "this would make the caller's data point to another array, instead of copying the elements";
            let error = Diagnostic::new(Code::ArrayAssignment, range, message);
            self.report(
                self.with_declaration(error, target)
                    .help("copy the elements one by one in a `while` loop"),
            );
        }
    }

    fn return_stmt(&mut self, stmt: StmtId, value: Option<ExprId>) {
        let (wanted, name) = (&self.signature.result, self.item.name(self.db));
        let Decl::Function(decl) = self.item.decl(self.db) else {
            return;
        };
        value.into_iter().for_each(|value| self.expr(value));
        let mut error = match value {
            Some(value) if self.coerce(value, wanted) => return,
            None if matches!(wanted, Ty::Void | Ty::Error) => return,
            None => {
                let message = format!(
                    "`{name}` returns {}, but this `return` has no value",
                    self.describe(wanted)
                );
                Diagnostic::new(
                    Code::ReturnTypeMismatch,
                    self.body.stmt_range(stmt),
                    message,
                )
            }
            Some(value) if *wanted == Ty::Void => {
                let found = self.result.ty(value).display(self.db);
                let help = match self.signature.is_simd
                    || matches!(self.result.ty(value), Ty::Array(_))
                {
                    true => "write to an `Out` parameter instead".into(),
                    false => format!("declare the result: put `-> {found}` after the parameters"),
                };
                let message = format!("`{name}` has no result, but this returns `{found}`");
                self.error_at(Code::ReturnTypeMismatch, value, message)
                    .help(help)
            }
            Some(value) => self.mismatch(
                Code::ReturnTypeMismatch,
                value,
                wanted,
                &format!("the result of `{name}`"),
            ),
        };
        error = match &decl.result {
            Some(written) => error.note(written.range, "the result is declared here"),
            None => error.note(decl.ident.range, "declared without a result"),
        };
        self.report(error);
    }
}

fn whole_array_copy(range: TextRange) -> Diagnostic {
    Diagnostic::new(
        Code::ArrayAssignment,
        range,
        "an array of fixed size cannot be assigned as a whole",
    )
    .help("copy the elements in a `while` loop, or put the array in a struct and assign that")
}
