//! The state of one C function as it is written, and the walk over its instructions.

use std::fmt::Display;

use ladera_ir::{Block, Function, Inst, Op, Order, Position, ScalarType, Value, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Unit;
use super::kernel::Registers;
use super::lanes::{LaneMap, Lanes};
use super::math::literal;
use super::view::View;

/// What a C function, or anything that it calls, asks of its caller.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    /// It can fail, allocate or print.
    pub(super) context: bool,
    /// It looks up cells in an overlay that may be its caller's, and that can grow the overlay.
    pub(super) one_thread: bool,
}

impl Needs {
    pub(super) fn include(&mut self, other: Needs) {
        self.context |= other.context;
        self.one_thread |= other.one_thread;
    }
}

/// Each scalar and tape of the IR is the C variable that [`name`] gives.
pub(super) struct Body<'u, 'm> {
    pub(super) unit: &'u mut Unit<'m>,
    pub(super) function: &'m Function,
    pub(super) lanes: LaneMap,
    /// The active lanes, of which there is always one; `None` in scalar code.
    pub(super) mask: Option<String>,
    /// Whether it is inside a parallel loop, so that another starts no threads.
    pub(super) is_nested: bool,
    pub(super) views: FxHashMap<Var, View>,
    /// Lengths that the host did not give, against which nothing is checked.
    pub(super) unknown_lengths: FxHashSet<Var>,
    pub(super) registers: Registers,
    pub(super) stack_used: u64,
    pub(super) needs: Needs,
    /// Where the open block's heap locals start, once it has any.
    pub(super) first_slot: Option<String>,
    pub(super) text: String,
    pub(super) depth: usize,
    temporaries: usize,
}

pub(super) fn name(var: Var) -> String {
    format!("v{}", var.0)
}

pub(super) fn place(at: Position) -> String {
    format!("LM_PLACE({}, {}, {})", at.file, at.line, at.column)
}

pub(super) fn c_type(ty: ScalarType, lanes: Lanes) -> String {
    format!("lm_{}{ty}", if lanes == Lanes::Varying { "v" } else { "" })
}

impl<'u, 'm> Body<'u, 'm> {
    pub(super) fn new(unit: &'u mut Unit<'m>, function: &'m Function) -> Self {
        Body {
            unit,
            function,
            lanes: LaneMap::uniform(function),
            mask: None,
            is_nested: false,
            views: FxHashMap::default(),
            unknown_lengths: FxHashSet::default(),
            registers: Registers::default(),
            stack_used: 0,
            needs: Needs::default(),
            first_slot: None,
            text: String::new(),
            depth: 1,
            temporaries: 0,
        }
    }

    pub(super) fn line(&mut self, line: impl Display) {
        const DEEPEST_INDENT: usize = 12;
        self.text += &format!("{:1$}{line}\n", "", 4 * self.depth.min(DEEPEST_INDENT));
    }

    /// `head {`, the lines that `inside` writes, and `}`.
    pub(super) fn braces(&mut self, head: impl Display, inside: impl FnOnce(&mut Self)) {
        self.line(format!("{head} {{"));
        self.depth += 1;
        inside(self);
        self.depth -= 1;
        self.line("}");
    }

    /// Declares a new variable, and gives its name.
    pub(super) fn temporary(&mut self, ty: &str, value: impl Display) -> String {
        self.temporaries += 1;
        let name = format!("t{}", self.temporaries);
        self.line(format!(
            "{ty}{}{name} = {value};",
            if ty.ends_with('*') { "" } else { " " }
        ));
        name
    }

    pub(super) fn element(&self, value: impl Into<Value>) -> ScalarType {
        self.function
            .ty(value)
            .element()
            .expect("a tape has no one element")
    }

    pub(super) fn type_of(&self, var: Var) -> String {
        c_type(self.element(var), self.lanes.of(var))
    }

    pub(super) fn define(&mut self, var: Var, value: impl Display) {
        self.line(format!("{} {} = {value};", self.type_of(var), name(var)));
    }

    /// The value in the form in which it is kept.
    pub(super) fn held(&self, value: Value) -> String {
        match value {
            Value::Var(var) => name(var),
            Value::Const(constant) => literal(constant),
        }
    }

    pub(super) fn vector(&self, value: Value) -> String {
        let held = self.held(value);
        match self.lanes.of(value) {
            Lanes::Varying => held,
            Lanes::UNIFORM => format!("lm_splat_{}({held})", self.element(value)),
            Lanes::Linear(step) => format!("lm_linear({held}, {step})"),
        }
    }

    /// The value in the form in which `like` is kept.
    pub(super) fn held_like(&self, value: Value, like: Var) -> String {
        if self.lanes.of(like) == Lanes::Varying {
            self.vector(value)
        } else {
            self.held(value)
        }
    }

    /// A vector in vector code, whatever the value.
    pub(super) fn widest(&self, value: Value) -> String {
        if self.mask.is_some() {
            self.vector(value)
        } else {
            self.held(value)
        }
    }

    pub(super) fn widest_lanes(&self) -> Lanes {
        if self.mask.is_some() {
            Lanes::Varying
        } else {
            Lanes::UNIFORM
        }
    }

    pub(super) fn active(&self) -> String {
        self.mask
            .clone()
            .expect("only vector code has varying values")
    }

    pub(super) fn context(&mut self) -> &'static str {
        self.needs.context = true;
        "cx"
    }

    pub(super) fn block(&mut self, block: &'m Block) {
        let outer = self.first_slot.take();
        block.insts.iter().for_each(|inst| self.inst(inst));
        if let Some(first) = std::mem::replace(&mut self.first_slot, outer) {
            self.line(format!("cx->free_slot = {first};"));
        }
    }

    fn inst(&mut self, inst: &'m Inst) {
        match inst.op {
            Op::Math(operator) => self.math(operator, &inst.args, inst.results[0]),
            Op::Alloc => self.alloc(inst),
            Op::Index => self.index(inst),
            Op::Lookup => self.lookup(inst),
            Op::Length(axis) => self.length(inst, axis as usize),
            Op::Load => self.load(inst),
            Op::Store => self.store(inst),
            Op::Accumulate => self.accumulate(inst),
            Op::Push | Op::Pop => self.tape_access(inst),
            Op::Check => self.check(inst),
            Op::Assert(ref text) => self.assert(inst, text),
            Op::Print(ref text) => self.print(inst, text),
            Op::Call(callee) => self.call(inst, callee),
            Op::If => self.branch(inst),
            Op::For(Order::Parallel) if self.can_launch(inst) => self.launch(inst),
            Op::For(Order::Parallel) => {
                self.note(inst, super::Choice::Plain);
                self.repeat(inst)
            }
            Op::While | Op::For(_) => self.repeat(inst),
            Op::Checkpoint => self.once(inst),
            Op::Choose | Op::Copy | Op::Seed | Op::Derive(..) => {
                unreachable!("only optimised code is emitted")
            }
        }
    }

    fn check(&mut self, inst: &Inst) {
        let (index, length) = (inst.args[0], inst.args[1]);
        if length
            .var()
            .is_some_and(|n| self.unknown_lengths.contains(&n))
        {
            return;
        }
        let (cx, place) = (self.context(), place(inst.at));
        self.line(
            if self.lanes.is_uniform(index) && self.lanes.is_uniform(length) {
                format!(
                    "lm_check({cx}, {}, {}, {place});",
                    self.held(index),
                    self.held(length)
                )
            } else {
                let (index, length) = (self.vector(index), self.vector(length));
                format!(
                    "lm_vcheck({cx}, {index}, {length}, {}, {place});",
                    self.active()
                )
            },
        );
    }
}
