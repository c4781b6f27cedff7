//! Memory that lives to the end of its block: on the stack if it is small, or else in the context.

use ladera_ir::{Inst, Position, Type, Value, Var};

use super::body::{Body, name, place};
use super::view::{Extent, Spread, View};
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
    pub(super) fn for_all_lanes(&self, count: u64) -> String {
        if self.mask.is_some() {
            format!("(size_t){count} * LM_W")
        } else {
            count.to_string()
        }
    }

    pub(super) fn alloc(&mut self, inst: &Inst) {
        let local = inst.results[0];
        let view = match self.function.ty(local) {
            Type::Tape => {
                let cx = self.heap(inst.at);
                let tape = self.temporary("lm_tape", format!("lm_new_tape({cx})"));
                return self.line(format!("lm_tape *{} = &{tape};", name(local)));
            }
            Type::Overlay(_) => {
                let cx = self.heap(inst.at);
                self.line(format!("char *{} = lm_new_overlay({cx});", name(local)));
                self.local_view(local)
            }
            ty => self.array(inst, ty.axes()),
        };
        self.views.insert(local, view);
    }

    fn local_view(&self, local: Var) -> View {
        let is_vector = self.mask.is_some();
        let step = scalar_size(self.element(local)) as i64 * i64::from(is_vector);
        let mut view = View::new(name(local), Spread::Step(step), [].into());
        view.form.interleaved = is_vector;
        view
    }

    /// A length, and how many rows there must be room for. Lanes take the most that one needs.
    fn extent(&mut self, length: Value) -> (Extent, String) {
        if let Some(length) = length.int() {
            (Extent::Constant(length as u32), length.to_string())
        } else if self.lanes.is_uniform(length) {
            (Extent::Uniform(self.held(length)), self.held(length))
        } else {
            let lengths = self.temporary("lm_vi32", self.vector(length));
            let most = format!("lm_max_unsigned({} & {lengths})", self.active());
            (Extent::Varying(lengths), most)
        }
    }

    fn array(&mut self, inst: &Inst, axes: &[Option<u32>]) -> View {
        let (local, mut given) = (inst.results[0], inst.args.iter().rev());
        let (element, mut view, mut path) =
            (self.element(local), self.local_view(local), Vec::new());
        // The size of one row, from the innermost outwards. It stays constant while it can.
        let mut constant = Some(scalar_size(element));
        let mut size = scalar_size(element).to_string();
        for axis in axes.iter().rev() {
            path.insert(0, Step::Index(constant));
            if constant.is_none() {
                view.strides.insert(0, size.clone());
            }
            let fixed = axis.map(|length| Value::from(length as i32));
            let length = fixed.or_else(|| given.next().copied());
            let (extent, rows) = self.extent(length.expect("each axis has a length"));
            constant = match (constant, &extent) {
                (Some(row), Extent::Constant(rows)) => row
                    .checked_mul(u64::from(*rows))
                    .filter(|&size| size <= u64::MAX / 4 / MOST_LANES),
                _ => None,
            };
            size = match constant {
                Some(size) => size.to_string(),
                None => self.temporary("size_t", format!("lm_rows_size({size}, {rows})")),
            };
            view.lengths.insert(0, extent);
        }
        view.form.path = path.into();

        let (base, lanes) = (&view.base, if self.mask.is_some() { MOST_LANES } else { 1 });
        if let Some(size) =
            constant.filter(|size| self.stack_used + size * lanes <= STACK_ALLOWANCE)
        {
            self.stack_used += size * lanes;
            let cells = self.for_all_lanes((size / scalar_size(element)).max(1));
            self.line(format!("lm_{element} {base}_cells[{cells}] = {{0}};"));
            self.line(format!("char *{base} = (char *){base}_cells;"));
        } else {
            let (cx, lanes) = (self.heap(inst.at), self.for_all_lanes(1));
            self.line(format!(
                "char *{base} = lm_new_array({cx}, lm_rows_size({size}, {lanes}));"
            ));
        }
        view
    }
}
