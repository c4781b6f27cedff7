//! Calls of intrinsics, functions and derivatives.

use std::collections::BTreeSet;

use ladera_hir::{Direction, ExprId, Item};
use ladera_ir::{Op, Operator, ScalarType, Type, Value};
use ladera_typeck::{Callee, Intrinsic, signature};

use crate::function::Context;
use crate::places::Place;
use crate::types::{buffer_type, is_by_value};

/// One leaf of an argument.
enum Passed {
    Copied(Value),
    Shared {
        place: Place,
        leaf: usize,
        direction: Direction,
    },
}

impl Context<'_, '_> {
    /// Gives the result, which has no leaves if there is none.
    pub(crate) fn call(&mut self, call: ExprId, args: &[ExprId]) -> Place {
        let leaves = match self
            .inference
            .callee(call)
            .expect("the checker found the callee")
        {
            Callee::Intrinsic(intrinsic) => self.intrinsic(call, intrinsic, args),
            Callee::Function(item) => self.call_function(call, item, args),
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
                self.write(Op::Accumulate, &place, place.leaves.start, term);
                return Vec::new();
            }
        };
        let operands: Vec<Value> = args.iter().map(|&arg| self.number(arg)).collect();
        self.point_at(self.body.expr_range(call));
        vec![self.builder.math(operator, &operands)]
    }

    fn call_function(&mut self, call: ExprId, item: Item, args: &[ExprId]) -> Vec<Value> {
        let (db, lowered) = (self.lowerer.db, self.lowerer.lowered[&item]);
        let (signature, mut passed) = (signature(db, item), Vec::new());
        for (param, &arg) in signature.params.iter().zip(args) {
            let (mut copies, place) = match is_by_value(param) {
                true => self.evaluate(arg),
                false => (Vec::new(), Some(self.place(arg))),
            };
            copies.resize(self.count_leaves(&param.ty), None);
            passed.extend(copies.into_iter().enumerate().filter_map(|(offset, copy)| {
                copy.map(Passed::Copied).or_else(|| {
                    let (place, direction) = (place.clone()?, param.direction);
                    Some(Passed::Shared {
                        leaf: place.leaves.start + offset,
                        place,
                        direction,
                    })
                })
            }));
        }

        self.point_at(self.body.expr_range(call));
        let result = self.lowerer.types.leaves(db, &signature.result);
        let array = |leaf| Some(buffer_type(leaf)).filter(|ty| !ty.axes().is_empty());
        let arrays: Vec<_> = result
            .iter()
            .map(|leaf| Some(self.builder.alloc(array(leaf)?)))
            .collect();
        let shared = passed.iter().filter_map(|passed| match passed {
            Passed::Shared { leaf, .. } => Some(*leaf),
            Passed::Copied(_) => None,
        });
        let scalars = self.for_each_binding(&shared.collect::<Vec<_>>(), &mut |this| {
            let value = |passed: &Passed| match passed {
                Passed::Copied(value) => *value,
                Passed::Shared { place, leaf, .. } => this.view(place, *leaf),
            };
            let args: Vec<Value> = passed
                .iter()
                .map(value)
                .chain(arrays.iter().flatten().copied())
                .collect();
            let callee = if this.may_overlap(&passed) {
                lowered.overlapping
            } else {
                lowered.plain
            };
            let scalars = result.iter().filter(|leaf| leaf.axes.is_empty());
            let types = scalars.map(|leaf| Type::Scalar(leaf.element));
            this.builder
                .emit(Op::Call(callee), &args, types, Vec::new())
        });
        let mut scalars = scalars.into_iter();
        arrays
            .into_iter()
            .filter_map(|array| array.or_else(|| scalars.next()))
            .collect()
    }

    /// Whether an `Out` argument may share memory with an `In` one.
    fn may_overlap(&mut self, passed: &[Passed]) -> bool {
        // `None` stands for all that the caller was given by reference.
        let mut memory = |wanted: Direction| {
            let origin = |passed: &Passed| match *passed {
                Passed::Shared {
                    leaf, direction, ..
                } if direction == wanted => {
                    let leaf = self.bound(leaf).0;
                    Some((self.may_alias.get(leaf) != Some(&true)).then_some(leaf))
                }
                _ => None,
            };
            passed.iter().filter_map(origin).collect::<BTreeSet<_>>()
        };
        !memory(Direction::In).is_disjoint(&memory(Direction::Out))
    }
}
