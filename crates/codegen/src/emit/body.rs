//! The state of one C function as it is written, and the walk over its instructions.

use std::fmt::Display;

use ladera_ir::{Block, Function, Inst, Op, Order, Position, ScalarType, Value, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Unit;
use super::kernel::Registers;
use super::lanes::{LaneMap, Lanes};
use super::math::literal;
use super::view::View;
use crate::Flavour;

/// Each scalar, tape and overlay of the IR is the C variable that [`name`] gives.
pub(super) struct Body<'u, 'm> {
    pub(super) unit: &'u mut Unit<'m>,
    pub(super) function: &'m Function,
    pub(super) lanes: LaneMap,
    /// The active lanes, of which there is always one; `None` in scalar code.
    pub(super) mask: Option<String>,
    pub(super) views: FxHashMap<Var, View>,
    /// Lengths that the host did not give, against which nothing is checked.
    pub(super) unknown_lengths: FxHashSet<Var>,
    pub(super) registers: Registers,
    pub(super) stack_used: u64,
    /// Whether it, or anything that it calls, can fail or allocate.
    pub(super) uses_context: bool,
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
            views: FxHashMap::default(),
            unknown_lengths: FxHashSet::default(),
            registers: Registers::default(),
            stack_used: 0,
            uses_context: false,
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
        self.uses_context = true;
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
        let can_launch = self.unit.flavour == Flavour::Vectorised && self.mask.is_none();
        match inst.op {
            Op::Math(operator) => self.math(operator, &inst.args, inst.results[0]),
            Op::Alloc => self.alloc(inst.results[0], inst.at),
            Op::Index => self.index(inst),
            Op::Lookup => self.lookup(inst),
            Op::Length(_) => self.length(inst),
            Op::Load => self.load(inst),
            Op::Store => self.store(inst),
            Op::Accumulate => self.accumulate(inst),
            Op::Push | Op::Pop => self.tape_access(inst),
            Op::Check | Op::Assert(_) => self.check(inst),
            Op::Call(callee) => self.call(inst, callee),
            Op::If => self.branch(inst),
            Op::For(Order::Parallel) if can_launch => self.launch(inst),
            Op::While | Op::For(_) => self.repeat(inst),
            Op::Print(_) => unimplemented!("printing in native code"),
            Op::Checkpoint | Op::Choose | Op::Copy | Op::Seed | Op::Derive(..) => {
                unreachable!("only optimised code is emitted")
            }
        }
    }

    fn check(&mut self, inst: &Inst) {
        let args = &inst.args;
        if args
            .last()
            .and_then(|arg| arg.var())
            .is_some_and(|n| self.unknown_lengths.contains(&n))
        {
            return;
        }
        let (cx, place) = (self.context(), place(inst.at));
        let is_uniform = args.iter().all(|&arg| self.lanes.is_uniform(arg));
        let arg = |k: usize| {
            if is_uniform {
                self.held(args[k])
            } else {
                self.vector(args[k])
            }
        };
        self.line(match inst.op {
            Op::Assert(ref text) => {
                let fails = match is_uniform {
                    true => format!("!{}", arg(0)),
                    false => format!("lm_any({} & ~{})", self.active(), arg(0)),
                };
                format!("if ({fails}) lm_fail({cx}, \"{}\", {place});", text.0[0])
            }
            _ if is_uniform => format!("lm_check({cx}, {}, {}, {place});", arg(0), arg(1)),
            _ => format!(
                "lm_vcheck({cx}, {}, {}, {}, {place});",
                arg(0),
                arg(1),
                self.active()
            ),
        });
    }
}
