//! Addresses. A view is kept as a formula, so that each access can pick its cheapest form.

use std::rc::Rc;

use ladera_ir::{Inst, Value, Var};

use super::body::{Body, name};
use super::lanes::Lanes;
use crate::abi::{LENGTH_OFFSET, Lengths, Step, scalar_size, split_at_axis};

/// How the lanes' addresses differ.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Spread {
    /// By this many bytes from lane to lane.
    Step(i64),
    /// By a vector of indices, times a stride in bytes.
    Gather(String, i64),
    /// In any way: the base is a vector of addresses.
    Scattered,
}

/// What a callee is specialised on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Form {
    pub(super) spread: Spread,
    /// The way on to the cells. It starts with the first axis.
    pub(super) path: Rc<[Step]>,
    /// A local of vector code, which has each cell once for each lane, side by side.
    pub(super) interleaved: bool,
    /// Other threads may add to it, so this one sums apart from them.
    pub(super) deferred: bool,
}

#[derive(Clone, Debug)]
pub(super) struct View {
    /// A C variable.
    pub(super) base: String,
    /// In bytes. The leaves of one array share their base, and differ in this.
    pub(super) offset: i64,
    /// The C variable with the first axis's length, if the host gave one. It is a vector when the
    /// view is scattered.
    pub(super) length: Option<String>,
    pub(super) form: Form,
}

impl View {
    pub(super) fn new(base: String, spread: Spread, path: Rc<[Step]>) -> View {
        let form = Form {
            spread,
            path,
            interleaved: false,
            deferred: false,
        };
        View {
            base,
            offset: 0,
            length: None,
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

    fn bytes(&self, bytes: i64) -> String {
        if self.form.interleaved {
            format!("(int64_t){bytes} * LM_W")
        } else {
            bytes.to_string()
        }
    }

    /// Every lane's address, as a vector.
    pub(super) fn addresses(&self) -> String {
        let (index, stride) = match &self.form.spread {
            Spread::Step(step) => ("lm_iota()", step),
            Spread::Gather(index, stride) => (index.as_str(), stride),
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

    pub(super) fn length_type(&self) -> &'static str {
        if self.form.spread == Spread::Scattered {
            "lm_vi32"
        } else {
            "lm_i32"
        }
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

    /// Follows the path up to the next axis of `var`, or to its cell.
    pub(super) fn settle(&mut self, view: &mut View, var: Var) {
        let path = view.form.path.clone();
        let (steps, rest) = split_at_axis(&path);
        (view.form.path, view.length) = (rest.into(), None);
        for step in steps {
            match step {
                Step::Offset(offset) => view.offset = view.offset.wrapping_add(*offset as i64),
                _ => self.dereference(view, self.function.ty(var).axes()[0].is_none()),
            }
        }
    }

    fn dereference(&mut self, view: &mut View, is_unsized: bool) {
        let has_length = is_unsized && self.unit.lengths == Lengths::Known;
        let length;
        if view.form.spread == Spread::Step(0) {
            let at = view.start();
            length = format!("(lm_i32)*(int64_t *)({at} + {LENGTH_OFFSET})");
            self.rebase(view, Spread::Step(0), format!("*(char **){at}"));
        } else {
            let (at, mask) = (view.addresses(), self.active());
            length = format!("lm_load_lengths({at} + {LENGTH_OFFSET}, {mask})");
            self.rebase(
                view,
                Spread::Scattered,
                format!("lm_load_pointers({at}, {mask})"),
            );
        }
        view.length = has_length.then(|| self.temporary(view.length_type(), length));
    }

    pub(super) fn index(&mut self, inst: &Inst) {
        let (mut view, index) = (self.view(inst.args[0]).clone(), inst.args[1]);
        let Step::Index { stride } = view.form.path[0] else {
            unreachable!("a settled view starts with an axis")
        };
        let (stride, spread) = (stride as i64, view.form.spread.clone());
        let is_plain = !view.form.interleaved;
        let moved = format!(
            "{} + (int64_t){} * {}",
            view.start(),
            self.held(index),
            view.bytes(stride)
        );
        match (index.int(), self.lanes.of(index), &spread) {
            (Some(index), ..) => {
                view.offset = view.offset.wrapping_add(stride.wrapping_mul(index.into()));
            }
            (_, Lanes::UNIFORM, _) => self.rebase(&mut view, spread, moved),
            // A step of 0 would pass for uniform, which the analysis did not find.
            (_, Lanes::Linear(step), &Spread::Step(earlier))
                if is_plain && earlier + i64::from(step) * stride != 0 =>
            {
                self.rebase(
                    &mut view,
                    Spread::Step(earlier + i64::from(step) * stride),
                    moved,
                );
            }
            (_, _, Spread::Step(0)) => {
                view.form.spread = Spread::Gather(self.vector(index), stride)
            }
            _ => {
                let offsets = format!("lm_offsets({}, {})", self.vector(index), view.bytes(stride));
                let addresses = format!("{} + {offsets}", view.addresses());
                self.rebase(&mut view, Spread::Scattered, addresses);
            }
        }
        view.form.path = view.form.path[1..].into();
        self.settle(&mut view, inst.results[0]);
        self.views.insert(inst.results[0], view);
    }

    pub(super) fn lookup(&mut self, inst: &Inst) {
        let (cx, overlay) = (self.context(), self.held(inst.args[0]));
        let (key, cell) = (self.view(inst.args[1]), inst.results[0]);
        let (spread, address) = match &self.mask {
            None => (
                Spread::Step(0),
                format!("lm_lookup({cx}, {overlay}, {})", key.start()),
            ),
            Some(mask) => {
                let (keys, size) = (key.addresses(), scalar_size(self.element(cell)));
                (
                    Spread::Scattered,
                    format!("lm_vlookup({cx}, {overlay}, {keys}, {size}, {mask})"),
                )
            }
        };
        let mut view = View::new(name(cell), Spread::Step(0), Rc::default());
        self.rebase(&mut view, spread, address);
        self.views.insert(cell, view);
    }

    pub(super) fn length(&mut self, inst: &Inst) {
        let (result, known) = (inst.results[0], self.view(inst.args[0]).length.clone());
        if known.is_none() {
            self.unknown_lengths.insert(result);
        }
        self.define(
            result,
            known.unwrap_or_else(|| self.held_like((-1).into(), result)),
        );
    }
}
