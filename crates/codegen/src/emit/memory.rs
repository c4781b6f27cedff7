//! Loads, stores, sums and tapes. No access touches the address of an inactive lane.

use ladera_ir::{Inst, Op, Operator, ScalarType, Value};

use super::body::{Body, c_type, place};
use super::math::expression;
use super::notes::Choice;
use super::view::{Spread, Sums};
use crate::abi::scalar_size;

/// The bytes that one work item's value takes on a tape.
pub fn stored_size(ty: ScalarType) -> u64 {
    scalar_size(ty).max(4)
}

impl Body<'_, '_> {
    /// The cell as a C variable, if all lanes have the same one.
    fn shared_cell(&self, cell: Value) -> Option<String> {
        let (view, ty) = (self.view(cell), self.element(cell));
        (view.form.spread == Spread::Step(0)).then(|| format!("*(lm_{ty} *){}", view.start()))
    }

    /// The cells as a C vector, if they are a local's own, where inactive lanes have cells too.
    pub(super) fn own_cells(&self, cell: Value) -> Option<String> {
        let (view, ty) = (self.view(cell), self.element(cell));
        let is_whole = view.form.interleaved && view.form.spread != Spread::Scattered;
        (is_whole && scalar_size(ty) >= 4).then(|| format!("LM_STORED(lm_v{ty}, {})", view.start()))
    }

    pub(super) fn load(&mut self, inst: &Inst) {
        self.note_access(inst, Choice::Gather);
        let cell = inst.args[0];
        let (view, ty) = (self.view(cell), self.element(cell));
        let value = self
            .shared_cell(cell)
            .or_else(|| self.own_cells(cell))
            .unwrap_or_else(|| {
                let (start, mask) = (view.start(), self.active());
                match &view.form.spread {
                    Spread::Step(step) => format!("lm_load_strided_{ty}({start}, {step}, {mask})"),
                    Spread::Gather(index, stride) => {
                        format!("lm_gather_{ty}({start}, {index}, {stride}, {mask})")
                    }
                    Spread::Scattered => format!("lm_load_at_{ty}({start}, {mask})"),
                }
            });
        self.define(inst.results[0], value);
    }

    pub(super) fn store(&mut self, inst: &Inst) {
        self.note_access(inst, Choice::Scatter);
        let (cell, value) = (inst.args[0], inst.args[1]);
        if let Some(cell) = self
            .shared_cell(cell)
            .filter(|_| self.lanes.is_uniform(value))
        {
            return self.line(format!("{cell} = {};", self.held(value)));
        }
        let (view, ty) = (self.view(cell), self.element(cell));
        let (start, value, mask) = (view.start(), self.vector(value), self.active());
        self.line(match (self.own_cells(cell), &view.form.spread) {
            (Some(cells), _) => format!("{cells} = lm_select_{ty}({mask}, {value}, {cells});"),
            (_, Spread::Step(step)) => {
                format!("lm_store_strided_{ty}({start}, {step}, {value}, {mask});")
            }
            (_, Spread::Gather(index, stride)) => {
                format!("lm_scatter_{ty}({start}, {index}, {stride}, {value}, {mask});")
            }
            (_, Spread::Scattered) => format!("lm_store_at_{ty}({start}, {value}, {mask});"),
        });
    }

    pub(super) fn accumulate(&mut self, inst: &Inst) {
        self.note_access(inst, Choice::ScatteredSum);
        if self.view(inst.args[0]).form.sums == Sums::Shared {
            self.note(inst, Choice::PrivateSum);
        }
        let (cell, term) = (inst.args[0], self.widest(inst.args[1]));
        let (view, ty) = (self.view(cell).clone(), self.element(cell));
        let Some(mask) = self.mask.clone() else {
            let register = self.registers.sum_for(&view, ty);
            if register.is_none() && view.form.sums == Sums::Shared {
                return self.line(format!(
                    "*lm_sum_cell_{ty}(cx, cx->has_peers, (uintptr_t){}) += {term};",
                    view.start()
                ));
            }
            let cell = register
                .or_else(|| self.shared_cell(cell))
                .expect("scalar code has one address");
            let sum = expression(Operator::Add, ty, false, &[cell.clone(), term]);
            return self.line(format!("{cell} = {sum};"));
        };
        let active = format!("lm_active_{ty}({term}, {mask})");
        if let Some(sums) = self
            .own_cells(cell)
            .or_else(|| self.registers.sum_for(&view, ty))
        {
            return self.line(format!("{sums} = lm_plus_{ty}({sums}, {active});"));
        }
        let (to, start) = (
            format!("cx, {}", u8::from(view.form.sums == Sums::Shared)),
            view.start(),
        );
        self.line(match &view.form.spread {
            Spread::Gather(index, stride) => {
                format!("lm_add_gathered_{ty}({to}, {start}, {index}, {stride}, {term}, {mask});")
            }
            Spread::Step(0) => format!("lm_add_to_one_{ty}({to}, {start}, {active});"),
            Spread::Step(step) => {
                format!("lm_add_strided_{ty}({to}, {start}, {step}, {term}, {mask});")
            }
            Spread::Scattered => format!("lm_add_at_{ty}({to}, {start}, {term}, {mask});"),
        });
    }

    /// Vector code pushes and pops whole vectors, so all lanes share the tape's top. That holds
    /// because the backward sweep meets the same masks in the opposite order.
    pub(super) fn tape_access(&mut self, inst: &Inst) {
        let popped = inst.results.iter().map(|&result| Value::Var(result));
        let values: Vec<Value> = inst.args[1..].iter().copied().chain(popped).collect();
        let size = |value: Value| stored_size(self.element(value));
        let sizes: Vec<u64> = values.iter().map(|&value| size(value)).collect();
        let (tape, total) = (
            self.held(inst.args[0]),
            self.for_all_lanes(sizes.iter().sum()),
        );
        let record = match inst.op {
            Op::Push => format!(
                "lm_push({}, {tape}, {total}, {})",
                self.context(),
                place(inst.at)
            ),
            _ => format!("lm_pop({tape}, {total})"),
        };
        let (record, mut offset) = (self.temporary("char *", record), 0);
        for (value, size) in values.into_iter().zip(sizes) {
            let ty = c_type(self.element(value), self.widest_lanes());
            let stored = format!("LM_STORED({ty}, {record} + {})", self.for_all_lanes(offset));
            match value {
                Value::Var(result) if inst.op == Op::Pop => self.define(result, stored),
                _ => self.line(format!("{stored} = {};", self.widest(value))),
            }
            offset += size;
        }
    }
}
