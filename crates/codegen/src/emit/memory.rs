//! Locals, loads, stores, sums and tapes. No access touches the address of an inactive lane.

use ladera_ir::{Inst, Op, Operator, Position, Type, Value, Var};

use super::body::{Body, c_type, name, place};
use super::math::expression;
use super::view::{Spread, View};
use crate::abi::{Step, scalar_size};

/// How many bytes of arrays one function may keep on the stack. The rest go to the heap.
const STACK_ALLOWANCE: u64 = 32 << 10;
const MOST_LANES: u64 = 16;

impl Body<'_, '_> {
    /// Call before each allocation from the context, which the end of the block then undoes.
    fn heap(&mut self, at: Position) -> &'static str {
        self.line(format!("cx->allocating = {};", place(at)));
        if self.first_slot.is_none() {
            self.first_slot = Some(self.temporary("lm_slot **", "cx->free_slot"));
        }
        self.context()
    }

    /// A count of bytes or cells for each lane.
    fn for_all_lanes(&self, count: u64) -> String {
        if self.mask.is_some() {
            format!("(size_t){count} * LM_W")
        } else {
            count.to_string()
        }
    }

    pub(super) fn alloc(&mut self, local: Var, at: Position) {
        match self.function.ty(local) {
            Type::Tape => {
                let cx = self.heap(at);
                let tape = self.temporary("lm_tape", format!("lm_new_tape({cx})"));
                self.line(format!("lm_tape *{} = &{tape};", name(local)));
            }
            Type::Overlay(_) => {
                let cx = self.heap(at);
                self.line(format!("lm_pages *{} = lm_new_overlay({cx});", name(local)));
            }
            ty => self.array(local, ty.axes(), at),
        }
    }

    fn array(&mut self, local: Var, axes: &[Option<u32>], at: Position) {
        let (element, base) = (self.element(local), name(local));
        let (cell_size, mut path) = (scalar_size(element), Vec::new());
        let mut size = cell_size;
        for &length in axes.iter().rev().flatten() {
            path.insert(0, Step::Index { stride: size });
            size *= u64::from(length);
        }
        let on_stack = size * if self.mask.is_some() { MOST_LANES } else { 1 };
        if self.stack_used + on_stack <= STACK_ALLOWANCE {
            self.stack_used += on_stack;
            let cells = self.for_all_lanes(size / cell_size);
            self.line(format!("lm_{element} {base}_cells[{cells}] = {{0}};"));
            self.line(format!("char *{base} = (char *){base}_cells;"));
        } else {
            let (cx, size) = (self.heap(at), self.for_all_lanes(size));
            self.line(format!("char *{base} = lm_new_array({cx}, {size});"));
        }
        let step = if self.mask.is_some() {
            cell_size as i64
        } else {
            0
        };
        let mut view = View::new(base, Spread::Step(step), path.into());
        view.form.interleaved = self.mask.is_some();
        self.views.insert(local, view);
    }

    /// The cell as a C variable, if all lanes have the same one.
    fn shared_cell(&self, cell: Value) -> Option<String> {
        let (view, ty) = (self.view(cell), self.element(cell));
        (view.form.spread == Spread::Step(0)).then(|| format!("*(lm_{ty} *){}", view.start()))
    }

    /// The cells as a C vector, if they are a local's own, where inactive lanes have cells too.
    fn own_cells(&self, cell: Value) -> Option<String> {
        let (view, ty) = (self.view(cell), self.element(cell));
        let is_whole = view.form.interleaved && view.form.spread != Spread::Scattered;
        (is_whole && scalar_size(ty) >= 4).then(|| format!("LM_STORED(lm_v{ty}, {})", view.start()))
    }

    pub(super) fn load(&mut self, inst: &Inst) {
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
        let (cell, term) = (inst.args[0], self.widest(inst.args[1]));
        let (view, ty) = (self.view(cell).clone(), self.element(cell));
        let Some(mask) = self.mask.clone() else {
            let cell = self.shared_cell(cell).expect("scalar code has one address");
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
            format!("cx, {}", u8::from(view.form.deferred)),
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
        let size = |value: Value| scalar_size(self.element(value)).max(4);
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
