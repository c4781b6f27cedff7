//! The interpreter, which defines what the IR means. Every target is tested against it.

mod memory;

use std::cell::RefCell;
use std::io::Write;
use std::rc::Rc;

use smallvec::SmallVec;

use memory::Overlay;
pub use memory::{Buffer, Shape};

use crate::{
    Block, FuncId, Function, Inst, Module, Op, Operator, Position, Scalar, ScalarType, Text, Type,
    Value, Var,
};

#[derive(Clone, Debug)]
pub enum Argument {
    Scalar(Scalar),
    Buffer(Buffer),
}

/// Sees a run's arithmetic, and may change it or end the run.
pub trait Watcher {
    fn evaluate(
        &mut self,
        operator: Operator,
        operands: &[Scalar],
        result: ScalarType,
        _at: Position,
    ) -> Scalar {
        operator.evaluate(operands, result)
    }

    /// What to print for a value.
    fn shown(&mut self, value: Scalar) -> Scalar {
        value
    }

    /// Whether the run may go on, into a block of that many steps.
    fn allows(&mut self, _steps: usize) -> bool {
        true
    }
}

impl Watcher for () {}

/// Calls a function whose derivatives are resolved, and writes what it prints to `printed`. The
/// error is a run-time error's message.
pub fn run(
    module: &Module,
    function: FuncId,
    args: &[Argument],
    printed: &mut dyn Write,
) -> Result<Vec<Scalar>, String> {
    run_watched(module, function, args, printed, &mut ())
}

/// As [`run`].
pub fn run_watched(
    module: &Module,
    function: FuncId,
    args: &[Argument],
    printed: &mut dyn Write,
    watcher: &mut impl Watcher,
) -> Result<Vec<Scalar>, String> {
    let slot = |arg: &Argument| match arg {
        Argument::Scalar(scalar) => Slot::Scalar(*scalar),
        Argument::Buffer(buffer) => Slot::Buffer(buffer.clone()),
    };
    Ok(call(
        module,
        function,
        args.iter().map(slot),
        Position::CALLER,
        printed,
        watcher,
    )?
    .into_vec())
}

type Scalars = SmallVec<Scalar, 4>;

fn call(
    module: &Module,
    id: FuncId,
    args: impl Iterator<Item = Slot>,
    caller: Position,
    printed: &mut dyn Write,
    watcher: &mut impl Watcher,
) -> Result<Scalars, String> {
    let function = &module[id];
    let mut slots = vec![Slot::Scalar(Scalar::Bool(false)); function.vars.len()];
    for (param, arg) in function.body.params.iter().zip(args) {
        slots[param.index()] = arg;
    }
    let mut frame = Frame {
        module,
        function,
        slots,
        caller,
        printed,
        watcher,
    };
    frame.block(&function.body)
}

#[derive(Clone)]
enum Slot {
    Scalar(Scalar),
    Buffer(Buffer),
    Tape(Rc<RefCell<Vec<u64>>>),
    Overlay(Rc<Overlay>),
}

struct Frame<'m, W> {
    module: &'m Module,
    function: &'m Function,
    slots: Vec<Slot>,
    caller: Position,
    printed: &'m mut dyn Write,
    watcher: &'m mut W,
}

impl<W: Watcher> Frame<'_, W> {
    fn slot(&self, value: Value) -> &Slot {
        &self.slots[value.var().expect("memory is never a constant").index()]
    }

    fn scalar(&self, value: Value) -> Scalar {
        value.constant().unwrap_or_else(|| match self.slot(value) {
            Slot::Scalar(scalar) => *scalar,
            _ => unreachable!("the verifier found a scalar"),
        })
    }

    fn scalars(&self, values: &[Value]) -> Scalars {
        values.iter().map(|&value| self.scalar(value)).collect()
    }

    /// An int as unsigned, or a bool as 0 or 1.
    fn count(&self, value: Value) -> u32 {
        self.scalar(value).bits() as u32
    }

    fn buffer(&self, value: Value) -> &Buffer {
        match self.slot(value) {
            Slot::Buffer(buffer) => buffer,
            _ => unreachable!("the verifier found a buffer"),
        }
    }

    fn tape(&self, value: Value) -> Rc<RefCell<Vec<u64>>> {
        match self.slot(value) {
            Slot::Tape(tape) => tape.clone(),
            _ => unreachable!("the verifier found a tape"),
        }
    }

    fn set(&mut self, vars: &[Var], values: &[Scalar]) {
        for (var, &value) in vars.iter().zip(values) {
            self.slots[var.index()] = Slot::Scalar(value);
        }
    }

    fn lengths(&self, ty: &Type, unfixed: &[Value]) -> Vec<usize> {
        ty.lengths(unfixed)
            .map(|length| self.count(length) as usize)
            .collect()
    }

    fn failure(&self, inst: &Inst, message: &str) -> String {
        format!("{}: {message}", self.module.describe(inst.at))
    }

    fn evaluate(
        &mut self,
        inst: &Inst,
        operator: Operator,
        operands: &[Scalar],
        ty: ScalarType,
    ) -> Scalar {
        self.watcher
            .evaluate(operator, operands, ty, inst.at.or(self.caller))
    }

    fn filled(&mut self, text: &Text, values: &[Value]) -> String {
        let values = self.scalars(values).into_iter();
        text.fill(&Scalars::from_iter(
            values.map(|value| self.watcher.shown(value)),
        ))
    }

    fn block(&mut self, block: &Block) -> Result<Scalars, String> {
        if !self.watcher.allows(block.insts.len() + 1) {
            return Err("the run was stopped".into());
        }
        for inst in &block.insts {
            match self.value(inst)? {
                Some(slot) => self.slots[inst.results[0].index()] = slot,
                None => self.execute(inst)?,
            }
        }
        Ok(self.scalars(&block.yields))
    }

    /// The result of an instruction that does nothing but give one.
    fn value(&mut self, inst: &Inst) -> Result<Option<Slot>, String> {
        let (args, function) = (&inst.args, self.function);
        let ty = || &function.vars[inst.results[0].index()];
        Ok(Some(match inst.op {
            Op::Math(operator) => {
                let ty = ty().scalar().expect("operators give scalars");
                Slot::Scalar(self.evaluate(inst, operator, &self.scalars(args), ty))
            }
            Op::Alloc => match ty() {
                Type::Buffer(element, _) => {
                    match Buffer::zeros(*element, &self.lengths(ty(), args)) {
                        Some(buffer) => Slot::Buffer(buffer),
                        None => return Err(self.failure(inst, "out of memory")),
                    }
                }
                Type::Overlay(element) => Slot::Overlay(Rc::new(Overlay::new(*element))),
                _ => Slot::Tape(Rc::default()),
            },
            Op::Index => Slot::Buffer(self.buffer(args[0]).row(self.count(args[1]) as usize)),
            Op::Choose => {
                let is_int = |arg: &Value| self.function.ty(*arg) == Type::I32;
                let (ints, buffers) = args.split_at(args.partition_point(is_int));
                let chosen = buffers[self.count(args[0]) as usize];
                let depth = self.function.ty(chosen).axes().len() - ty().axes().len();
                let row = |buffer: Buffer, &index| buffer.row(self.count(index) as usize);
                Slot::Buffer(
                    ints[ints.len() - depth..]
                        .iter()
                        .fold(self.buffer(chosen).clone(), row),
                )
            }
            Op::Length(axis) => Slot::Scalar(Scalar::I32(self.buffer(args[0]).length(axis) as i32)),
            Op::Load => Slot::Scalar(self.buffer(args[0]).load()),
            Op::Lookup => match self.slot(args[0]) {
                Slot::Overlay(overlay) if self.function.ty(args[1]) == Type::I32 => {
                    Slot::Buffer(overlay.numbered(self.count(args[1]) as usize))
                }
                Slot::Overlay(overlay) => Slot::Buffer(overlay.lookup(self.buffer(args[1]))),
                _ => unreachable!("the verifier found an overlay"),
            },
            _ => return Ok(None),
        }))
    }

    fn execute(&mut self, inst: &Inst) -> Result<(), String> {
        let args = &inst.args;
        match inst.op {
            Op::Check if self.count(args[0]) >= self.count(args[1]) => {
                let (index, length) = (self.scalar(args[0]), self.scalar(args[1]));
                let message = format!("index {index} is out of range for length {length}");
                return Err(self.failure(inst, &message));
            }
            Op::Assert(ref text) if self.count(args[0]) == 0 => {
                let message = self.filled(text, &args[1..]);
                return Err(self.failure(inst, &message));
            }
            Op::Print(ref text) => {
                let text = self.filled(text, args);
                // As in native code, a closed output does not stop the program.
                _ = self.printed.write_all(text.as_bytes());
            }
            Op::Checkpoint => {
                let results = self.block(&inst.blocks[0])?;
                self.set(&inst.results, &results);
            }
            Op::Store => self.buffer(args[0]).store(&[self.scalar(args[1])]),
            Op::Accumulate => {
                let terms = [self.buffer(args[0]).load(), self.scalar(args[1])];
                let sum = self.evaluate(inst, Operator::Add, &terms, terms[0].ty());
                self.buffer(args[0]).store(&[sum]);
            }
            Op::Copy => self.buffer(args[0]).store(&self.buffer(args[1]).cells()),
            Op::Push => {
                let tape = self.tape(args[0]);
                let mut tape = tape.borrow_mut();
                if tape.try_reserve(args.len()).is_err() {
                    return Err(self.failure(inst, "out of memory"));
                }
                tape.extend(args[1..].iter().map(|&value| self.scalar(value).bits()));
            }
            Op::Pop => {
                let tape = self.tape(args[0]);
                for &result in inst.results.iter().rev() {
                    let bits = tape.borrow_mut().pop().expect("a pop follows its push");
                    let ty = self
                        .function
                        .ty(result)
                        .scalar()
                        .expect("tapes hold scalars");
                    self.set(&[result], &[ty.with_bits(bits)]);
                }
            }
            Op::Call(callee) => {
                let slot = |&arg: &Value| match arg {
                    Value::Const(scalar) => Slot::Scalar(scalar),
                    _ => self.slot(arg).clone(),
                };
                let args: SmallVec<Slot, 6> = args.iter().map(slot).collect();
                let results = call(
                    self.module,
                    callee,
                    args.into_iter(),
                    inst.at.or(self.caller),
                    self.printed,
                    self.watcher,
                )?;
                self.set(&inst.results, &results);
            }
            Op::Derive(..) => return Err(self.failure(inst, "a derivative is not resolved")),
            Op::If => {
                let results = self.block(&inst.blocks[usize::from(self.count(args[0]) == 0)])?;
                self.set(&inst.results, &results);
            }
            Op::While => {
                let (body, mut state, mut trips) = (&inst.blocks[0], self.scalars(args), 0i32);
                while std::mem::replace(&mut state[0], Scalar::I32(trips)) == Scalar::Bool(true) {
                    self.set(&body.params, &state);
                    state = self.block(body)?;
                    trips = trips.wrapping_add(1);
                }
                self.set(&inst.results, &state);
            }
            Op::For(order) => {
                let (body, trips) = (&inst.blocks[0], self.count(args[0]));
                let mut state = self.scalars(&args[1..]);
                for trip in order.trips(trips) {
                    self.set(&body.params[..1], &[Scalar::I32(trip)]);
                    self.set(&body.params[1..], &state);
                    state = self.block(body)?;
                }
                self.set(&inst.results, &state);
            }
            _ => {}
        }
        Ok(())
    }
}
