//! Arithmetic on arrays. It waits until its result is used, so that `a + 2 * b` is one loop with no temporary.

use std::rc::Rc;

use ladera_hir::{BinaryOp, UnaryOp};
use ladera_ir::{Op, Position, ScalarType, Value};

use crate::closures::Closure;
use crate::emitter::{Emitter, Regions};
use crate::frame::Frame;
use crate::survey::Period;
use crate::value::{Part, Val};
use crate::views::View;

/// A deeper expression is stored on the way, which bounds the recursion here.
const MOST_PENDING: usize = 32;

pub(crate) enum Operand {
    Ready(Val),
    Mapped(Box<Mapped>),
}

/// An array whose elements are yet to be computed.
pub(crate) struct Mapped {
    operator: Pointwise,
    operands: Vec<Operand>,
    lengths: Vec<Value>,
    depth: usize,
    at: Position,
}

/// Each has the type of its result.
pub(crate) enum Pointwise {
    Unary(UnaryOp, ScalarType),
    Binary(BinaryOp, ScalarType),
    Call(Rc<Closure>, ScalarType),
}

impl Operand {
    fn views(&self) -> Vec<&View> {
        match self {
            Operand::Ready(val) => val.views(),
            Operand::Mapped(mapped) => mapped.operands.iter().flat_map(Operand::views).collect(),
        }
    }
}

impl Mapped {
    fn element(&self) -> ScalarType {
        let (Pointwise::Unary(_, ty) | Pointwise::Binary(_, ty) | Pointwise::Call(_, ty)) =
            self.operator;
        ty
    }
}

impl Emitter<'_> {
    /// Applies an operator to numbers now, or to arrays later.
    pub(crate) fn apply(&mut self, operator: Pointwise, operands: Vec<Operand>) -> Operand {
        let prepare = |operand| match operand {
            Operand::Ready(val) => Operand::Ready(self.loaded_numbers(&val)),
            Operand::Mapped(ref mapped) if mapped.depth >= MOST_PENDING => {
                Operand::Ready(self.force(operand, None))
            }
            pending => pending,
        };
        let operands: Vec<Operand> = operands.into_iter().map(prepare).collect();
        let views: Vec<&View> = operands.iter().flat_map(Operand::views).collect();
        if views.is_empty() {
            return Operand::Ready(self.compute(&operator, &operands, &[]).into());
        }
        let depth = |operand: &Operand| match operand {
            Operand::Ready(_) => 1,
            Operand::Mapped(mapped) => mapped.depth + 1,
        };
        Operand::Mapped(Box::new(Mapped {
            lengths: self.common_lengths(&views),
            depth: operands.iter().map(depth).max().unwrap_or(0),
            at: self.builder.at,
            operator,
            operands,
        }))
    }

    fn compute(&mut self, operator: &Pointwise, operands: &[Operand], indices: &[Value]) -> Value {
        let at = self.builder.at;
        let values = Vec::from_iter(
            operands
                .iter()
                .map(|operand| self.number_at(operand, indices)),
        );
        self.builder.at = at;
        match *operator {
            Pointwise::Unary(op, ty) => {
                let value = self.cast(values[0], ty);
                self.unary(op, value)
            }
            Pointwise::Binary(op, ty) => {
                let [a, b] = [values[0], values[1]].map(|value| self.cast(value, ty));
                self.arithmetic(op, a, b)
            }
            Pointwise::Call(ref closure, ty) => {
                let result = self.call(closure, values.into_iter().map(Val::from).collect(), None);
                self.cast(result.scalars()[0], ty)
            }
        }
    }

    /// One element. A number is each of its own elements.
    pub(crate) fn number_at(&mut self, operand: &Operand, indices: &[Value]) -> Value {
        match operand {
            Operand::Ready(val) => {
                let element = self.element(val, indices);
                self.read(element.leaf())
            }
            Operand::Mapped(mapped) => {
                self.builder.at = mapped.at;
                self.compute(&mapped.operator, &mapped.operands, indices)
            }
        }
    }

    pub(crate) fn lengths(&mut self, operand: &Operand) -> Vec<Value> {
        match operand {
            Operand::Ready(val) => val
                .leaf()
                .view()
                .map_or(Vec::new(), |view| self.known_lengths(view)),
            Operand::Mapped(mapped) => mapped.lengths.clone(),
        }
    }

    /// Stores or accumulates each element.
    pub(crate) fn write_all(&mut self, op: Op, target: &View, source: &Operand) {
        let views = [vec![target], source.views()].concat();
        let lengths = self.common_lengths(&views);
        self.for_each_index(&lengths, &mut |this, indices| {
            let (value, cell) = (this.number_at(source, indices), this.under(target, indices));
            this.write(op.clone(), &cell, value);
        });
    }

    /// Computes an array, in `offered` if that fits.
    pub(crate) fn force(&mut self, operand: Operand, offered: Option<&Val>) -> Val {
        let mapped = match operand {
            Operand::Ready(val) => return val,
            Operand::Mapped(ref mapped) => mapped,
        };
        let target = match offered.and_then(Val::first_leaf).and_then(Part::view) {
            Some(view) => view.clone(),
            None => self.new_array(mapped.element(), &mapped.lengths),
        };
        self.write_all(Op::Store, &target, &operand);
        target.into()
    }

    /// Whether writing `target` may change `source`. Large arrays from the host alias as they do in C.
    pub(crate) fn clobbers(&self, target: &View, source: &View) -> bool {
        const MOST_CELLS: u64 = 64;
        let is_small = source.cells().is_some_and(|cells| cells <= MOST_CELLS);
        target.root == source.root
            || (is_small || self.has_aliases) && self.may_overlap(target, source)
    }
}

impl Frame<'_, '_> {
    pub(crate) fn force(&mut self, operand: Operand) -> Val {
        self.out.force(operand, None)
    }

    pub(crate) fn keep_operand(&mut self, operand: Operand, period: Period) -> Operand {
        let is_steady = |view: &&View| !self.may_change(view, period);
        match operand {
            Operand::Mapped(_) if operand.views().iter().all(is_steady) => operand,
            _ => {
                let val = self.force(operand);
                Operand::Ready(self.keep(&val, period))
            }
        }
    }

    /// `source`, in a state in which writing `target` element by element does not disturb it.
    pub(crate) fn apart_from(&mut self, target: &View, source: Operand) -> Operand {
        let is_disturbed =
            |out: &Emitter, view: &View| out.clobbers(target, view) && !target.is_same(view);
        match source {
            Operand::Ready(val) => {
                let val = self.out.as_array(&val);
                Operand::Ready(self.out.detach(&val, &is_disturbed))
            }
            _ if source
                .views()
                .iter()
                .any(|view| is_disturbed(self.out, view)) =>
            {
                Operand::Ready(self.force(source))
            }
            _ => source,
        }
    }
}
