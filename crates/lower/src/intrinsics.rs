//! The built-in functions that have a signature.

use ladera_ir::{Op, Operator, ScalarType};
use ladera_typeck::Intrinsic;

use crate::emitter::{Emitter, Regions};
use crate::tree::Tree;
use crate::value::{Part, Val};

impl Emitter<'_> {
    pub(crate) fn intrinsic(&mut self, intrinsic: Intrinsic, args: &[Val]) -> Val {
        let numbers = Vec::from_iter(args.iter().flat_map(Val::scalars));
        let operator = match intrinsic {
            Intrinsic::Sin => Operator::Sin,
            Intrinsic::Cos => Operator::Cos,
            Intrinsic::Sqrt => Operator::Sqrt,
            Intrinsic::Exp => Operator::Exp,
            Intrinsic::Log => Operator::Log,
            Intrinsic::Pow => Operator::Pow,
            Intrinsic::Tan => Operator::Tan,
            Intrinsic::Asin => Operator::Asin,
            Intrinsic::Acos => Operator::Acos,
            Intrinsic::Atan => Operator::Atan,
            Intrinsic::Atan2 => Operator::Atan2,
            Intrinsic::Sinh => Operator::Sinh,
            Intrinsic::Cosh => Operator::Cosh,
            Intrinsic::Tanh => Operator::Tanh,
            Intrinsic::Log1p => Operator::Log1p,
            Intrinsic::Expm1 => Operator::Expm1,
            Intrinsic::Erf => Operator::Erf,
            Intrinsic::Bool => return self.cast(numbers[0], ScalarType::Bool).into(),
            Intrinsic::Int | Intrinsic::FloatToInt => {
                return self.cast(numbers[0], ScalarType::I32).into();
            }
            Intrinsic::Float | Intrinsic::IntToFloat => {
                return self.cast(numbers[0], self.float).into();
            }
            Intrinsic::Double => return args[0].clone(),
            Intrinsic::Dual | Intrinsic::MakeDual => return Tree::record(args.to_vec()),
            Intrinsic::StopGradient => {
                let at = self.builder.at;
                if at.line != 0 && !self.stops_gradients {
                    return args[0].map(|part| match part {
                        Part::View(view) => Part::View(self.copy(view)),
                        _ => part.clone(),
                    });
                }
                self.guides.stops.extend((at.line != 0).then_some(at));
                return self.stop_gradient(&args[0]);
            }
            _ => unreachable!("no signature describes the other built-in functions"),
        };
        self.math(operator, &numbers).into()
    }

    pub(crate) fn stop_gradient(&mut self, val: &Val) -> Val {
        val.map(|part| match part {
            &Part::Scalar(value) if self.holds_floats(part) => {
                Part::Scalar(self.math(Operator::StopGradient, &[value]))
            }
            Part::View(view) if self.holds_floats(part) => {
                let lengths = self.known_lengths(view);
                let frozen = self.new_array(self.builder.element(view.root), &lengths);
                self.for_each_index(&lengths, &mut |this, indices| {
                    let [to, from] = [&frozen, view].map(|view| this.under(view, indices));
                    let value = this.read(&Part::View(from));
                    let value = this.math(Operator::StopGradient, &[value]);
                    this.write(Op::Store, &to, value);
                });
                Part::View(frozen)
            }
            _ => part.clone(),
        })
    }
}
