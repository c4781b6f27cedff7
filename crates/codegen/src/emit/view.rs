//! Addresses. A view is kept as a formula, so that each access can pick its cheapest form.

use std::fmt::Display;
use std::rc::Rc;

use ladera_ir::{Inst, Type, Value};

use super::body::{Body, place};
use super::lanes::Lanes;
use crate::abi::{LENGTH_OFFSET, Lengths, Step, scalar_size, split_at_axis};

/// How the lanes' addresses differ.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Spread {
    /// By this many bytes from lane to lane.
    Step(i64),
    /// By a vector of indices, times a stride in bytes.
    Gather(String, String),
    /// In any way: the base is a vector of addresses.
    Scattered,
}

/// When what is added to a view must arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Sums {
    AtOnce,
    /// By the end of the parallel loop, which does nothing else with it.
    Deferred,
    /// Likewise, and other threads add to it too, so this one sums apart from them.
    Shared,
}

/// The length of one axis.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Extent {
    /// The host does not say, or does so beside a pointer that is yet to be loaded.
    Unknown,
    Constant(u32),
    /// A C variable, as is the next.
    Uniform(String),
    Varying(String),
}

/// What a callee is specialised on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Form {
    pub(super) spread: Spread,
    /// The way on to the cells. It starts with the first axis.
    pub(super) path: Rc<[Step]>,
    /// A local of vector code, which has each cell once for each lane, side by side.
    pub(super) interleaved: bool,
    pub(super) sums: Sums,
}

/// A buffer, or an overlay, which has no axes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct View {
    /// A C variable.
    pub(super) base: String,
    /// In bytes. The leaves of one array share their base, and differ in this.
    pub(super) offset: i64,
    pub(super) lengths: Vec<Extent>,
    /// The C variables with those strides of the path that are not constant.
    pub(super) strides: Vec<String>,
    pub(super) form: Form,
}

impl View {
    pub(super) fn new(base: String, spread: Spread, path: Rc<[Step]>) -> View {
        let form = Form {
            spread,
            path,
            interleaved: false,
            sums: Sums::AtOnce,
        };
        View {
            base,
            offset: 0,
            lengths: Vec::new(),
            strides: Vec::new(),
            form,
        }
    }

    /// The base plus the offset.
    pub(super) fn start(&self) -> String {
        match self.offset {
            0 => self.base.clone(),
            offset => format!("({} + {})", self.base, self.bytes(offset)),
        }
    }

    fn bytes(&self, bytes: impl Display) -> String {
        if self.form.interleaved {
            format!("(int64_t){bytes} * LM_W")
        } else {
            bytes.to_string()
        }
    }

    /// Every lane's address, as a vector.
    pub(super) fn addresses(&self) -> String {
        let (index, stride) = match &self.form.spread {
            Spread::Step(step) => ("lm_iota()", step.to_string()),
            Spread::Gather(index, stride) => (index.as_str(), stride.clone()),
            Spread::Scattered => return self.start(),
        };
        format!(
            "((uintptr_t){} + lm_offsets({index}, {stride}))",
            self.start()
        )
    }

    pub(super) fn base_type(&self) -> &'static str {
        if self.form.spread == Spread::Scattered {
            "lm_vaddress"
        } else {
            "char *"
        }
    }

    /// The C variables that hold it, each with its type.
    pub(super) fn variables(&mut self) -> Vec<(&'static str, &mut String)> {
        let mut variables = vec![(self.base_type(), &mut self.base)];
        variables.extend(self.lengths.iter_mut().filter_map(|length| match length {
            Extent::Uniform(name) => Some(("lm_i32", name)),
            Extent::Varying(name) => Some(("lm_vi32", name)),
            Extent::Unknown | Extent::Constant(_) => None,
        }));
        variables.extend(self.strides.iter_mut().map(|name| ("int64_t", name)));
        variables
    }

    /// Whether all lanes agree on its lengths, and on those of any row.
    pub(super) fn has_uniform_lengths(&self) -> bool {
        let is_uniform =
            |length: &Extent| matches!(length, Extent::Constant(_) | Extent::Uniform(_));
        self.lengths.iter().all(is_uniform)
    }
}

impl Body<'_, '_> {
    pub(super) fn view(&self, value: Value) -> &View {
        &self.views[&value.var().expect("memory is never a constant")]
    }

    /// Moves the view to a new base.
    fn rebase(&mut self, view: &mut View, spread: Spread, base: String) {
        (view.form.spread, view.offset) = (spread, 0);
        view.base = self.temporary(view.base_type(), base);
    }

    pub(super) fn scatter(&mut self, view: &mut View) {
        self.rebase(view, Spread::Scattered, view.addresses());
    }

    /// Follows the path up to its next axis, or to its cell.
    pub(super) fn settle(&mut self, view: &mut View) {
        let path = view.form.path.clone();
        let (steps, rest) = split_at_axis(&path);
        view.form.path = rest.into();
        for step in steps {
            match step {
                Step::Offset(offset) => view.offset = view.offset.wrapping_add(*offset as i64),
                _ => self.dereference(view),
            }
        }
    }

    fn dereference(&mut self, view: &mut View) {
        let has_length = view.lengths[0] == Extent::Unknown && self.unit.lengths == Lengths::Known;
        if view.form.spread == Spread::Step(0) {
            let at = view.start();
            if has_length {
                let length = format!("(lm_i32)*(int64_t *)({at} + {LENGTH_OFFSET})");
                view.lengths[0] = Extent::Uniform(self.temporary("lm_i32", length));
            }
            self.rebase(view, Spread::Step(0), format!("*(char **){at}"));
        } else {
            let (at, mask) = (view.addresses(), self.active());
            if has_length {
                let lengths = format!("lm_load_lengths({at} + {LENGTH_OFFSET}, {mask})");
                view.lengths[0] = Extent::Varying(self.temporary("lm_vi32", lengths));
            }
            self.rebase(
                view,
                Spread::Scattered,
                format!("lm_load_pointers({at}, {mask})"),
            );
        }
    }

    pub(super) fn index(&mut self, inst: &Inst) {
        let (mut view, index) = (self.view(inst.args[0]).clone(), inst.args[1]);
        let Step::Index(constant) = view.form.path[0] else {
            unreachable!("a settled view starts with an axis")
        };
        let (constant, spread) = (
            constant.map(|stride| stride as i64),
            view.form.spread.clone(),
        );
        let stride = constant.map_or_else(|| view.strides.remove(0), |stride| stride.to_string());
        let stride = view.bytes(stride);
        let moved = format!(
            "{} + (int64_t){} * {stride}",
            view.start(),
            self.held(index)
        );
        // A step of 0 would pass for uniform, which the analysis did not find.
        let step = match (self.lanes.of(index), &spread, constant) {
            (Lanes::Linear(step), Spread::Step(earlier), Some(stride))
                if !view.form.interleaved =>
            {
                Some(earlier.wrapping_add(stride.wrapping_mul(step.into())))
                    .filter(|&step| step != 0)
            }
            _ => None,
        };
        if let Some((index, stride)) = index.int().zip(constant) {
            view.offset = view.offset.wrapping_add(stride.wrapping_mul(index.into()));
        } else if self.lanes.is_uniform(index) {
            self.rebase(&mut view, spread, moved);
        } else if let Some(step) = step {
            self.rebase(&mut view, Spread::Step(step), moved);
        } else if spread == Spread::Step(0) {
            view.form.spread = Spread::Gather(self.vector(index), stride);
        } else {
            let addresses = format!(
                "{} + lm_offsets({}, {stride})",
                view.addresses(),
                self.vector(index)
            );
            self.rebase(&mut view, Spread::Scattered, addresses);
        }
        view.form.path = view.form.path[1..].into();
        view.lengths.remove(0);
        self.settle(&mut view);
        self.views.insert(inst.results[0], view);
    }

    pub(super) fn lookup(&mut self, inst: &Inst) {
        let (cx, key, at) = (self.context(), inst.args[1], place(inst.at));
        let mut view = self.view(inst.args[0]).clone();
        let (size, is_own) = (
            scalar_size(self.element(inst.results[0])),
            view.form.interleaved,
        );
        let (overlay, own) = (format!("{cx}, {}", view.base), u8::from(is_own));
        let (mut spread, is_list) = (view.form.spread.clone(), self.function.ty(key) == Type::I32);
        self.needs.one_thread |= !is_list && !is_own;
        let address = match (is_list, self.lanes.is_uniform(key)) {
            (true, true) => format!(
                "lm_list_cell({overlay}, {}, {}, {at})",
                self.held(key),
                view.bytes(size)
            ),
            (false, true) => format!(
                "lm_lookup({overlay}, (uintptr_t){}, {})",
                self.view(key).start(),
                view.bytes(1)
            ),
            (true, false) => {
                spread = Spread::Scattered;
                let (keys, mask) = (self.vector(key), self.active());
                format!("lm_list_cells({overlay}, {own}, {keys}, {size}, {mask}, {at})")
            }
            (false, false) => {
                spread = Spread::Scattered;
                let (keys, mask) = (self.view(key).addresses(), self.active());
                format!("lm_vlookup({overlay}, {own}, {keys}, {size}, {mask})")
            }
        };
        self.rebase(&mut view, spread, address);
        self.views.insert(inst.results[0], view);
    }

    pub(super) fn length(&mut self, inst: &Inst, axis: usize) {
        let result = inst.results[0];
        let uniform = match self.view(inst.args[0]).lengths[axis].clone() {
            Extent::Varying(lengths) => return self.define(result, lengths),
            Extent::Uniform(length) => length,
            Extent::Constant(length) => length.to_string(),
            Extent::Unknown => {
                self.unknown_lengths.insert(result);
                "-1".to_owned()
            }
        };
        match self.lanes.is_uniform(result) {
            true => self.define(result, uniform),
            false => self.define(result, format!("lm_splat_i32({uniform})")),
        }
    }
}
