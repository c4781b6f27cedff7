//! Checks every signature, scope and region of a function.

use crate::{Block, Derivative, Function, Inst, Module, Op, Order, Rules, Text, Type, Value, Var};

pub fn verify_module(module: &Module) -> Result<(), String> {
    module.ids().try_for_each(|id| verify(module, &module[id]))
}

pub fn verify(module: &Module, function: &Function) -> Result<(), String> {
    let mut verifier = Verifier {
        module,
        function,
        states: vec![State::Undefined; function.vars.len()],
    };
    let mut verdict = verifier.block(&function.body);
    if function
        .rules
        .as_ref()
        .is_some_and(|rules| !rules_fit(module, function, rules))
    {
        verdict = verdict.and(Err("a rule has the wrong signature".into()));
    }
    verdict.map_err(|problem| format!("in `{}`: {problem}", function.name))
}

fn rules_fit(module: &Module, function: &Function, rules: &Rules) -> bool {
    let signature = |rule| (module[rule].param_types(), module[rule].result_types());
    let reverse = Derivative::Reverse {
        roles: rules.roles.clone(),
        overlap: false,
    };
    let (params, mut results) = reverse.signature(function);
    results.drain(..function.body.yields.len());
    let forward = Derivative::forward_of(function).signature(function);
    covers(&reverse, function)
        && rules
            .functions()
            .all(|rule| module.ids().next_back() >= Some(rule))
        && signature(rules.reverse) == (params, results)
        && rules.forward.is_none_or(|rule| signature(rule) == forward)
}

/// Whether `derivative` says what it may about each parameter of `function`.
fn covers(derivative: &Derivative, function: &Function) -> bool {
    let params = function.param_types();
    match derivative {
        Derivative::Forward { active } => {
            let is_allowed = |(ty, &active): (&Type, &bool)| !active || ty.may_hold_floats();
            active.len() == params.len() && params.iter().zip(&**active).all(is_allowed)
        }
        Derivative::Reverse { roles, .. } => roles.len() == params.len(),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Undefined,
    InScope,
    OutOfScope,
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    states: Vec<State>,
}

impl Verifier<'_> {
    fn define(&mut self, vars: &[Var]) -> Result<(), String> {
        for var in vars {
            match self.states.get_mut(var.index()) {
                Some(state @ State::Undefined) => *state = State::InScope,
                _ => return Err(format!("v{} is defined twice, or has no type", var.0)),
            }
        }
        Ok(())
    }

    fn require_in_scope(&self, values: &[Value]) -> Result<(), String> {
        let mut vars = values.iter().filter_map(|value| value.var());
        match vars.find(|var| self.states.get(var.index()) != Some(&State::InScope)) {
            Some(var) => Err(format!("v{} is used out of scope", var.0)),
            None => Ok(()),
        }
    }

    fn types<T: Copy + Into<Value>>(&self, values: &[T]) -> Vec<Type> {
        values.iter().map(|&v| self.function.ty(v)).collect()
    }

    fn block(&mut self, block: &Block) -> Result<(), String> {
        self.define(&block.params)?;
        for inst in &block.insts {
            self.require_in_scope(&inst.args)?;
            inst.blocks.iter().try_for_each(|inner| self.block(inner))?;
            self.define(&inst.results)?;
            if !self.fits(inst) {
                let (args, results) = (self.types(&inst.args), self.types(&inst.results));
                let list = |types: Vec<Type>| {
                    let names: Vec<_> = types.iter().map(Type::to_string).collect();
                    names.join(", ")
                };
                let (name, args, results) = (inst.op.name(), list(args), list(results));
                return Err(format!("`{name}` cannot be ({args}) -> ({results})"));
            }
        }
        self.require_in_scope(&block.yields)?;
        if !are_scalars(&self.types(&block.yields)) {
            return Err("only scalars can be yielded".into());
        }
        for var in block.defined() {
            self.states[var.index()] = State::OutOfScope;
        }
        Ok(())
    }

    fn fits(&self, inst: &Inst) -> bool {
        let (args, results) = (self.types(&inst.args), self.types(&inst.results));
        let is_cell_of =
            |cell: &Type, value: &Type| value.scalar().is_some_and(|ty| *cell == Type::cell(ty));
        let has_type = |block: &Block, params: &[Type], yields: &[Type]| {
            self.types(&block.params) == params && self.types(&block.yields) == yields
        };
        let after = |first: Type, rest: &[Type]| [&[first], rest].concat();
        let is_known = |callee| self.module.ids().next_back() >= Some(callee);
        match (&inst.op, &args[..], &results[..], &inst.blocks[..]) {
            (Op::Math(operator), _, [Type::Scalar(result)], []) => {
                let operands: Option<Vec<_>> = args.iter().map(Type::scalar).collect();
                operands.and_then(|types| operator.result_type(&types)) == Some(*result)
            }
            (Op::Alloc, _, [ty], []) => {
                let unfixed = ty.axes().iter().filter(|axis| axis.is_none()).count();
                ty.scalar().is_none() && args == vec![Type::I32; unfixed]
            }
            (Op::Index, [Type::Buffer(element, axes), Type::I32], [view], []) => {
                !axes.is_empty() && *view == Type::Buffer(*element, axes[1..].into())
            }
            (Op::Choose, [Type::I32, rest @ ..], [view @ Type::Buffer(..)], []) => {
                let (indices, buffers) = rest.split_at(rest.partition_point(|ty| *ty == Type::I32));
                let leads_to_view = |ty: &Type| {
                    matches!(ty, Type::Buffer(..))
                        && ty.element() == view.element()
                        && ty.axes().ends_with(view.axes())
                        && ty.axes().len() <= view.axes().len() + indices.len()
                };
                !buffers.is_empty() && buffers.iter().all(leads_to_view)
            }
            (Op::Length(axis), [buffer], [Type::I32], []) => (*axis as usize) < buffer.axes().len(),
            (Op::Check, [Type::I32, Type::I32], [], []) => true,
            (Op::Assert(Text(pieces)), [Type::BOOL, values @ ..], [], [])
            | (Op::Print(Text(pieces)), values, [], []) => {
                are_scalars(values) && pieces.len() == values.len() + 1
            }
            (Op::Load, [cell], [value], []) | (Op::Store, [cell, value], [], []) => {
                is_cell_of(cell, value)
            }
            (Op::Accumulate, [cell, value], [], []) => {
                is_cell_of(cell, value) && *value != Type::BOOL
            }
            (Op::Copy, [to @ Type::Buffer(..), from], [], []) => to == from && to.cells().is_some(),
            (Op::Push, [Type::Tape, values @ ..], [], []) | (Op::Pop, [Type::Tape], values, []) => {
                are_scalars(values)
            }
            (Op::Lookup, [Type::Overlay(element), key], [cell], []) => {
                let is_cell = matches!(key, Type::Buffer(_, axes) if axes.is_empty());
                (is_cell || *key == Type::I32) && *cell == Type::cell(*element)
            }
            (Op::Seed, [Type::Scalar(value), Type::Scalar(adjoint), flag @ ..], [], []) => {
                let flag_fits =
                    flag.is_empty() || flag.len() == 1 && is_cell_of(&flag[0], &Type::BOOL);
                value.is_float() && value == adjoint && flag_fits
            }
            (Op::Call(callee), _, _, []) if is_known(*callee) => {
                let callee = &self.module[*callee];
                callee.param_types() == args && callee.result_types() == results
            }
            (Op::Derive(callee, derivative), _, _, []) if is_known(*callee) => {
                let callee = &self.module[*callee];
                covers(derivative, callee) && derivative.signature(callee) == (args, results)
            }
            (Op::If, [Type::BOOL], _, [then, otherwise]) => {
                has_type(then, &[], &results) && has_type(otherwise, &[], &results)
            }
            (Op::Checkpoint, [], _, [body]) => has_type(body, &[], &results),
            (Op::While, [Type::BOOL, carried @ ..], _, [body]) => {
                results == after(Type::I32, carried) && has_type(body, &results, &args)
            }
            (Op::For(order), [Type::I32, carried @ ..], _, [body]) => {
                let may_carry = *order != Order::Parallel || carried.is_empty();
                may_carry && results == carried && has_type(body, &args, carried)
            }
            _ => false,
        }
    }
}

fn are_scalars(types: &[Type]) -> bool {
    types.iter().all(|ty| ty.scalar().is_some())
}

#[cfg(test)]
mod tests {
    fn problem(text: &str) -> String {
        crate::parse(text).unwrap_err()
    }

    #[test]
    fn a_wrong_operand_type_is_named() {
        let found = problem("fn f(x: f32) { y: f32 = add x, 1; yield y }");
        assert_eq!(found, "in `f`: `add` cannot be (f32, i32) -> (f32)");
    }

    #[test]
    fn a_value_does_not_outlive_its_block() {
        let found = problem("fn f(c: bool) { if c { y: i32 = add 1, 2 } {}; yield y }");
        assert_eq!(found, "in `f`: v1 is used out of scope");
    }

    #[test]
    fn arms_must_agree() {
        let found = problem("fn f(c: bool) { y: i32 = if c { yield 1 } { yield 1.0 } }");
        assert_eq!(found, "in `f`: `if` cannot be (bool) -> (i32)");
    }

    #[test]
    fn a_buffer_cannot_be_yielded() {
        assert_eq!(
            problem("fn f(a: f32[3]) { yield a }"),
            "in `f`: only scalars can be yielded"
        );
    }
}
