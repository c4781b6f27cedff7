//! The statements of one printed function, and the variables that hold its values.

use rustc_hash::FxHashMap;

use super::Printer;
use super::exprs::{Expr, Precedence, quoted};
use super::memory::Memory;
use super::names::{Names, mentions};
use super::uses::Uses;
use crate::{Block, Function, Inst, Label, Op, Position, Text, Value, Var, labels_by_value};

/// A longer expression gets a variable.
const LONGEST_INLINED: usize = 60;

/// The text of one `def`.
pub(super) struct Writer<'p, 'm> {
    pub(super) printer: &'p mut Printer<'m>,
    pub(super) names: Names,
    pub(super) lines: Vec<String>,
    pub(super) depth: usize,
    /// The file and the line of the last comment.
    origin: (u32, u32),
}

#[derive(Clone)]
pub(super) enum Binding {
    Number(Expr),
    Memory(Memory),
}

/// One IR function, while it is written into a `def`.
pub(super) struct Body<'w, 'p, 'm> {
    pub(super) out: &'w mut Writer<'p, 'm>,
    pub(super) function: &'m Function,
    pub(super) uses: Uses,
    labels: FxHashMap<Value, Vec<&'m Label>>,
    pub(super) bindings: FxHashMap<Var, Binding>,
    /// The value that each of this function's own variables holds, and the depth of the block that may give it another.
    pub(super) holders: FxHashMap<String, (Var, usize)>,
    /// For the next value of something that a loop carries, the variable that it ends up in.
    pub(super) destinations: FxHashMap<Var, String>,
}

impl<'p, 'm> Writer<'p, 'm> {
    pub(super) fn new(printer: &'p mut Printer<'m>) -> Self {
        Writer {
            names: printer.names.clone(),
            printer,
            lines: Vec::new(),
            depth: 1,
            origin: (0, 0),
        }
    }

    pub(super) fn line(&mut self, text: impl AsRef<str>) {
        self.lines
            .push("    ".repeat(self.depth) + text.as_ref() + "\n");
    }

    /// A statement, after a comment if it comes from another line than the last.
    pub(super) fn statement(&mut self, at: Position, text: impl AsRef<str>) {
        if at.line > 0 && std::mem::replace(&mut self.origin, (at.file, at.line)) != self.origin {
            let origin = (self.printer.origin)(at).replace(char::is_control, " ");
            self.line(format!("# {}", origin.trim_end()));
        }
        self.line(text);
    }

    pub(super) fn finish(mut self) -> String {
        if self.lines.iter().all(String::is_empty) {
            self.line("pass");
        }
        self.lines.concat()
    }
}

impl<'w, 'p, 'm> Body<'w, 'p, 'm> {
    pub(super) fn new(
        out: &'w mut Writer<'p, 'm>,
        function: &'m Function,
        args: Vec<Binding>,
    ) -> Self {
        Body {
            uses: Uses::of(out.printer.module, function),
            labels: labels_by_value(&function.labels),
            bindings: function.body.params.iter().copied().zip(args).collect(),
            holders: FxHashMap::default(),
            destinations: FxHashMap::default(),
            out,
            function,
        }
    }

    pub(super) fn expr(&self, value: Value) -> Expr {
        match value {
            Value::Const(scalar) => Expr::constant(scalar),
            Value::Var(var) => match &self.bindings[&var] {
                Binding::Number(expr) => expr.clone(),
                Binding::Memory(_) => unreachable!("the IR is typed"),
            },
        }
    }

    /// A new name for the first of `vars` that the user has one for.
    pub(super) fn name(&mut self, vars: &[Value], otherwise: &str) -> String {
        let label = vars
            .iter()
            .filter(|value| value.var().is_some())
            .find_map(|value| self.labels.get(value));
        self.out
            .names
            .fresh(&label.map_or(otherwise.into(), |labels| labels[0].spelling()))
    }

    /// A new name for the array of structs that a buffer is a field of.
    pub(super) fn whole_name(&mut self, var: Var) -> String {
        let spelling = self
            .labels
            .get(&var.into())
            .map_or("argument".into(), |labels| labels[0].spelling());
        self.out
            .names
            .fresh(spelling.split('.').next().unwrap_or_default())
    }

    /// Whether this block may give a variable a new value at `time`.
    pub(super) fn is_free(&self, name: &str, time: u32) -> bool {
        self.holders.get(name).is_some_and(|&(holder, depth)| {
            depth == self.out.depth && self.uses.last(holder) <= time
        })
    }

    pub(super) fn hold(&mut self, var: Var, name: &str) {
        self.bindings.insert(var, Binding::Number(Expr::atom(name)));
        self.holders.insert(name.into(), (var, self.out.depth));
    }

    /// The variable for a result of `inst`.
    pub(super) fn variable(&mut self, inst: &Inst, result: Var) -> String {
        let name = match self.destinations.remove(&result) {
            _ if !self.uses.is_used(result) => self.out.names.fresh("_unused"),
            Some(name) if self.is_free(&name, self.uses.end(inst)) => name,
            _ => self.name(&[result.into()], "t"),
        };
        self.hold(result, &name);
        name
    }

    /// Assigns all at once.
    pub(super) fn assign(&mut self, at: Position, mut pairs: Vec<(String, Expr)>) {
        pairs.retain(|(target, value)| *target != value.text);
        while !pairs.is_empty() {
            let is_unread = |position: usize| {
                let mut others = pairs
                    .iter()
                    .enumerate()
                    .filter(|&(other, _)| other != position);
                others.all(|(_, (_, value))| !mentions(&value.text, &pairs[position].0))
            };
            let Some(position) = (0..pairs.len()).find(|&position| is_unread(position)) else {
                let (targets, values): (Vec<_>, Vec<_>) = pairs
                    .into_iter()
                    .map(|(target, value)| (target, value.text))
                    .unzip();
                return self.out.statement(
                    at,
                    format!("{} = {}", targets.join(", "), values.join(", ")),
                );
            };
            let (target, value) = pairs.remove(position);
            self.out
                .statement(value.at.or(at), value.assigned_to(&target));
        }
    }

    pub(super) fn block(&mut self, block: &'m Block) {
        block.insts.iter().for_each(|inst| self.inst(inst));
    }

    pub(super) fn inst(&mut self, inst: &'m Inst) {
        if self.uses.is_omitted(inst) {
            return;
        }
        let value = match &inst.op {
            &Op::Math(operator) => self.math(operator, &inst.args),
            Op::Load => Expr::atom(self.place(inst.args[0]).text),
            &Op::Length(axis) => self.place(inst.args[0]).length(axis),
            Op::Check => return self.check(inst),
            Op::Assert(Text(pieces)) => {
                let condition = self.expr(inst.args[0]);
                let message = pieces.join("...");
                let message = message
                    .strip_prefix("assertion failed: ")
                    .unwrap_or(&message);
                return self
                    .out
                    .statement(inst.at, format!("assert {condition}, {}", quoted(message)));
            }
            Op::Print(Text(pieces)) => {
                let values = inst
                    .args
                    .iter()
                    .map(|&arg| self.typed(arg).text)
                    .chain([String::new()]);
                let parts = pieces
                    .iter()
                    .map(|piece| quoted(piece))
                    .zip(values)
                    .flat_map(<[String; 2]>::from);
                let parts = Vec::from_iter(parts.filter(|part| !part.is_empty() && part != "\"\""));
                return self.out.statement(
                    inst.at,
                    format!(
                        "print({})",
                        [parts, vec!["sep=\"\", end=\"\"".into()]]
                            .concat()
                            .join(", ")
                    ),
                );
            }
            &Op::Call(callee) => return self.call(inst, callee),
            Op::If => return self.branch(inst),
            Op::While | Op::For(_) => return self.repeat(inst),
            Op::Seed => return,
            Op::Choose | Op::Derive(..) | Op::Checkpoint => {
                unreachable!("derivatives have been resolved")
            }
            _ => return self.access(inst),
        };
        let result = inst.results[0];
        if self.uses.is_inlined(result) && value.text.len() <= LONGEST_INLINED {
            let mut value = value;
            value.at = inst.at;
            self.bindings.insert(result, Binding::Number(value));
        } else {
            let name = self.variable(inst, result);
            self.out.statement(inst.at, value.assigned_to(&name));
        }
    }

    fn check(&mut self, inst: &Inst) {
        let [index, length] =
            [0, 1].map(|position| self.expr(inst.args[position]).at_least(Precedence::BitOr));
        self.out.statement(
            inst.at,
            format!("assert 0 <= {index} < {length}, \"an index is out of range\""),
        );
    }
}
