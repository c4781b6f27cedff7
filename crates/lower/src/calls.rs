//! Calls and the names of functions, as a body writes them.

use std::rc::Rc;

use ladera_hir::{Direction, Expr, ExprId, NestedId};
use ladera_ir::Op;
use ladera_typeck::{Callee, Intrinsic, Method, Plan, Site, Ty, is_function, signature};

use crate::closures::{Closure, Code};
use crate::elementwise::{Operand, Pointwise};
use crate::form::{Scope, TypeArg};
use crate::frame::Frame;
use crate::survey::Time;
use crate::tree::Tree;
use crate::value::{Part, Val};

impl Frame<'_, '_> {
    fn type_args(&mut self, types: &[Ty], expr: Option<ExprId>) -> Vec<TypeArg> {
        let scope = match expr {
            Some(expr) if !types.is_empty() => &self.scope_for(types, self.body.expr_range(expr)),
            _ => &self.scope,
        };
        types
            .iter()
            .map(|ty| self.out.type_arg(ty, scope))
            .collect()
    }

    /// `val`, with the type arguments that it gets at `expr`.
    pub(crate) fn instantiated(&mut self, expr: ExprId, val: Val) -> Val {
        let Tree::Leaf(Part::Function(closure)) = &val else {
            return val;
        };
        let args = self.type_args(self.types.type_args(expr), Some(expr));
        closure.instantiated(&args).into()
    }

    /// A function, a class or a constant of a module, or a built-in function.
    pub(crate) fn global(&mut self, expr: ExprId, callee: Callee) -> Val {
        let (db, types) = (self.out.db, self.types.type_args(expr));
        self.point_at(self.body.expr_range(expr));
        let closure = match callee {
            Callee::Function(constant) if !is_function(db, constant) => {
                let args = self.type_args(types, None);
                let getter = self.out.plain(callee).instantiated(&args);
                return self.out.constant(&getter);
            }
            Callee::Function(item) => self.out.function_value(item),
            _ => self.out.plain(callee),
        };
        self.instantiated(expr, closure.into())
    }

    /// The scope as a closure keeps it.
    fn captured_scope(&mut self) -> Scope {
        let mut scope = self.scope.clone();
        scope
            .sizes
            .iter_mut()
            .for_each(|(_, size)| *size = self.out.loaded(*size));
        scope
    }

    pub(crate) fn nested_function(&mut self, expr: ExprId, id: NestedId) -> Val {
        let Ty::Function(signature) = self.types.ty(expr) else {
            unreachable!("the checker found a function")
        };
        let until = Time::end(self.body.expr_range(expr));
        let defaults = self.body[id].defaults.iter();
        let defaults = Tree::record(
            defaults.map(|default| default.map_or(Val::MISSING, |it| self.kept(it, until))),
        );
        let captures = Tree::record(
            self.flow
                .captures(id)
                .iter()
                .map(|&local| self.local(local)),
        );
        let held = self.out.loaded_numbers(&Tree::record([captures, defaults]));
        let scope = self.captured_scope();
        self.out
            .closure(Code::Nested(self.item, id), signature.clone(), scope, held)
            .into()
    }

    fn method(&mut self, method: &Method) -> Rc<Closure> {
        let args = self.type_args(&method.type_args, None);
        self.out
            .plain(Callee::Function(method.item))
            .instantiated(&args)
    }

    /// A method that changes its object is called at once, so it can keep the place.
    pub(crate) fn bound_method(&mut self, method: &Method, receiver: &Val) -> Val {
        let receiver = match signature(self.out.db, method.item).params[0].direction {
            Direction::In => self.out.loaded_numbers(receiver),
            _ => receiver.clone(),
        };
        let function = self.method(method);
        let (signature, held) = (
            function.signature.clone(),
            Tree::record([function.into(), receiver]),
        );
        self.out
            .closure(Code::Bound, signature, Scope::default(), held)
            .into()
    }

    pub(crate) fn call_method(
        &mut self,
        method: &Method,
        args: Vec<Val>,
        offered: Option<Val>,
    ) -> Val {
        let function = self.method(method);
        self.out.call(&function, args, offered.as_ref())
    }

    pub(crate) fn call_operator(
        &mut self,
        method: &Method,
        mut operands: [Val; 2],
        offered: Option<Val>,
    ) -> Val {
        if method.is_reflected {
            operands.reverse();
        }
        self.call_method(method, operands.into(), offered)
    }

    /// `function` is the value of the callee.
    pub(crate) fn call(&mut self, call: ExprId, function: &Val, args: &[ExprId]) -> Operand {
        let range = self.body.expr_range(call);
        Operand::Ready(match (self.types.plan(call), function) {
            (Some(Plan::Mapped), _) => {
                let operand = |&arg: &ExprId| {
                    let operand = self.operand(arg);
                    self.keep_operand(
                        operand,
                        (
                            Time::end(self.body.expr_range(arg)),
                            Time::before_end(range),
                        ),
                    )
                };
                let operands = args.iter().map(operand).collect();
                self.point_at(range);
                let operator = Pointwise::Call(function.closure().clone(), self.element(call));
                return self.out.apply(operator, operands);
            }
            (Some(Plan::Fold), _) => self.fold(call, function.closure(), args),
            (Some(Plan::Derive(derivation)), _) => {
                let Ty::Function(of) = self.types.ty(args[0]) else {
                    unreachable!("the checker found a function")
                };
                let (operand, scope) = (self.value(args[0]), self.captured_scope());
                self.point_at(range);
                self.out
                    .derived(operand.closure(), of, derivation.clone(), scope)
                    .into()
            }
            (Some(plan @ (Plan::Append | Plan::Pop)), Tree::Leaf(Part::List(list))) => {
                let element = args.first().map(|&element| self.value(element));
                self.point_at(range);
                self.out.note_update(function);
                match (plan, element) {
                    (Plan::Append, Some(element)) => {
                        self.out.append(list, &element);
                        Tree::nothing()
                    }
                    _ => self.out.pop(list),
                }
            }
            _ => self
                .built_in_call(call, args)
                .unwrap_or_else(|| self.plain_call(call, function, args)),
        })
    }

    /// The calls that no signature describes.
    fn built_in_call(&mut self, call: ExprId, args: &[ExprId]) -> Option<Val> {
        let Some(Callee::Intrinsic(intrinsic)) = self.types.callee(call) else {
            return None;
        };
        Some(match (intrinsic, &self.body[call]) {
            (Intrinsic::ThreadId, _) => self.out.work_item?.into(),
            (Intrinsic::AtomicAdd, _) => {
                let (target, amount) = (self.value(args[0]), self.number(args[1]));
                self.out.write(Op::Accumulate, target.view(), amount);
                Tree::nothing()
            }
            (Intrinsic::Print, Expr::Call { keywords, .. }) => {
                self.print(call, args, keywords);
                Tree::nothing()
            }
            (Intrinsic::Len, _) => {
                let val = self.value(args[0]);
                self.point_at(self.body.expr_range(call));
                match (self.types.method(Site::Expr(call)), self.types.ty(args[0])) {
                    (Some(method), _) => self.call_method(method, vec![val], None),
                    (_, Ty::Tuple(parts)) => ladera_ir::Value::from(parts.len() as i32).into(),
                    _ => self.out.count(&val).into(),
                }
            }
            (Intrinsic::Sum, _) => self.sum(call, args[0]),
            (Intrinsic::Any | Intrinsic::All, _) => self
                .search(call, args[0], intrinsic == Intrinsic::Any)
                .into(),
            _ => return None,
        })
    }

    fn plain_call(&mut self, call: ExprId, function: &Val, args: &[ExprId]) -> Val {
        let (range, Expr::Call { callee, .. }) = (self.body.expr_range(call), &self.body[call])
        else {
            unreachable!("this is a call")
        };
        let (until, method) = (Time::before_end(range), self.types.method(Site::Expr(call)));
        let period = (Time::end(self.body.expr_range(*callee)), until);
        let is_changed = self
            .body
            .spine(*callee)
            .take(2)
            .any(|part| self.survey.written_arguments.contains(&part));
        let function = if is_changed {
            function.clone()
        } else {
            self.keep(function, period)
        };
        let evaluate = |&arg: &ExprId| match self.survey.written_arguments.contains(&arg) {
            true => self.value(arg),
            false => self.kept(arg, until),
        };
        let mut given: Vec<Val> = args.iter().map(evaluate).collect();
        if let Some(Plan::Named(order)) = self.types.plan(call) {
            given = order
                .iter()
                .map(|position| position.map_or(Val::MISSING, |it| given[it].clone()))
                .collect();
        }
        self.point_at(range);
        let offered = self.offered(call);
        let result = match method {
            Some(method) => self.call_method(method, [vec![function], given].concat(), offered),
            None => self.out.call(function.closure(), given, offered.as_ref()),
        };
        if self.types.callee(call).is_some() && self.out.is_classic {
            return result;
        }
        // A function that was passed may give narrower numbers than its type says.
        let form = self.form(self.types.ty(call));
        self.out.convert(&result, &form)
    }
}
