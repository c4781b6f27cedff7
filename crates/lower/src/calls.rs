//! Calls of intrinsics, functions and derivatives.

use std::collections::BTreeSet;

use ladera_hir::{Direction, ExprId, Item};
use ladera_ir::{Op, Operator, ScalarType, Type, Value};
use ladera_typeck::{Callee, Intrinsic, signature};

use crate::function::Context;
use crate::places::Place;
use crate::types::buffer_type;

impl Context<'_, '_> {
    /// Gives the result, which has no leaves if there is none.
    pub(crate) fn call(&mut self, call: ExprId, args: &[ExprId]) -> Place {
        let leaves = match self
            .inference
            .callee(call)
            .expect("the checker found the callee")
        {
            Callee::Intrinsic(intrinsic) => self.intrinsic(call, intrinsic, args),
            Callee::Function(item) | Callee::Class(item) => self.call_function(call, item, args),
        };
        self.temporary(leaves)
    }

    fn intrinsic(&mut self, call: ExprId, intrinsic: Intrinsic, args: &[ExprId]) -> Vec<Value> {
        let operator = match intrinsic {
            Intrinsic::Sin => Operator::Sin,
            Intrinsic::Cos => Operator::Cos,
            Intrinsic::Sqrt => Operator::Sqrt,
            Intrinsic::Exp => Operator::Exp,
            Intrinsic::Log => Operator::Log,
            Intrinsic::Pow => Operator::Pow,
            Intrinsic::IntToFloat => Operator::Convert(ScalarType::F32),
            Intrinsic::FloatToInt => Operator::Convert(ScalarType::I32),
            Intrinsic::ThreadId => return Vec::from_iter(self.work_item),
            Intrinsic::MakeDual => return args.iter().map(|&arg| self.number(arg)).collect(),
            Intrinsic::AtomicAdd => {
                let (place, term) = (self.place(args[0]), self.number(args[1]));
                let cell = self.view(&place, place.leaves.start);
                self.builder.effect(Op::Accumulate, &[cell, term]);
                return Vec::new();
            }
            _ => unreachable!("classic loma has no other intrinsics"),
        };
        let operands: Vec<Value> = args.iter().map(|&arg| self.number(arg)).collect();
        self.point_at(self.body.expr_range(call));
        vec![self.builder.math(operator, &operands)]
    }

    fn call_function(&mut self, call: ExprId, item: Item, args: &[ExprId]) -> Vec<Value> {
        let (db, lowered) = (self.lowerer.db, self.lowerer.lowered[&item]);
        let (signature, mut passed) = (signature(db, item), Vec::new());
        // The leaves passed by reference. `None` stands for all that the caller was given so.
        let (mut read, mut written) = (BTreeSet::new(), BTreeSet::new());
        for (param, &arg) in signature.params.iter().zip(args) {
            let (mut leaves, place) = match param.is_by_value() {
                true => self.evaluate(arg),
                false => (Vec::new(), Some(self.place(arg))),
            };
            if let Some(place) = place {
                leaves.resize(place.leaves.len(), None);
                let shared = if param.direction == Direction::In {
                    &mut read
                } else {
                    &mut written
                };
                for (value, leaf) in leaves.iter_mut().zip(place.leaves.clone()) {
                    value.get_or_insert_with(|| {
                        shared.insert((self.may_alias.get(leaf) != Some(&true)).then_some(leaf));
                        self.view(&place, leaf)
                    });
                }
            }
            passed.extend(leaves.into_iter().flatten());
        }

        self.point_at(self.body.expr_range(call));
        let (mut results, mut scalars) = (Vec::new(), Vec::new());
        for leaf in self.lowerer.types.leaves(db, &signature.result) {
            results.push(match leaf.axes.is_empty() {
                true => Value::Var(*scalars.push_mut(self.builder.var(Type::Scalar(leaf.element)))),
                false => *passed.push_mut(self.builder.alloc(buffer_type(&leaf))),
            });
        }
        let callee = if read.is_disjoint(&written) {
            lowered.plain
        } else {
            lowered.overlapping
        };
        self.builder
            .define(Op::Call(callee), &passed, &scalars, Vec::new());
        results
    }
}
