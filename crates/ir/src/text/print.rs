//! IR to text.

use std::fmt::{self, Write};

use rustc_hash::FxHashMap;

use crate::{Block, Derivative, FuncId, Function, Inst, Module, Op, Role, Type, Value, Var};

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Scalar(scalar) => write!(f, "{scalar}"),
            Type::Buffer(element, axes) => {
                let length = |axis: &Option<u32>| axis.map_or("?".into(), |n| n.to_string());
                write!(f, "{element}[{}]", list(axes.iter().map(length)))
            }
            Type::Tape => f.write_str("tape"),
            Type::Overlay(element) => write!(f, "overlay {element}"),
        }
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

impl Module {
    /// The text of `entries` and of all that they call.
    pub fn print(&self, entries: &[FuncId]) -> String {
        let mut names = FxHashMap::default();
        let mut uses: FxHashMap<&str, u32> = FxHashMap::default();
        let ids = self.reachable(entries);
        // Callers come last, and get the plain name.
        for &id in ids.iter().rev() {
            let name = &self[id].name;
            let count = uses
                .entry(name)
                .and_modify(|count| *count += 1)
                .or_insert(1);
            let distinct = if *count == 1 {
                name.clone()
            } else {
                format!("{name}.{count}")
            };
            names.insert(id, distinct);
        }
        let print = |&id: &FuncId| {
            let mut printer = Printer {
                function: &self[id],
                names: &names,
                numbers: FxHashMap::default(),
                text: format!("fn {}", names[&id]),
            };
            printer.block(&self[id].body, 0);
            if let Some(rules) = &self[id].rules {
                printer.text += " rules";
                printer.roles(&rules.roles);
                let rules = [rules.reverse].into_iter().chain(rules.forward);
                printer.write(format_args!(
                    " {}",
                    list(rules.map(|rule| names[&rule].clone()))
                ));
            }
            printer.text + "\n"
        };
        ids.iter().map(print).collect::<Vec<_>>().join("\n")
    }
}

struct Printer<'a> {
    function: &'a Function,
    names: &'a FxHashMap<FuncId, String>,
    /// Variables are numbered as they appear, so the text does not depend on the passes' history.
    numbers: FxHashMap<Var, usize>,
    text: String,
}

impl Printer<'_> {
    fn value(&mut self, value: Value) -> String {
        let next = self.numbers.len();
        match value {
            Value::Var(var) => format!("v{}", self.numbers.entry(var).or_insert(next)),
            Value::Const(scalar) => scalar.to_string(),
        }
    }

    fn values(&mut self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.value(value)))
    }

    fn declarations(&mut self, vars: &[Var]) -> String {
        list(vars.iter().map(|&var| {
            let mark = |marked: &[Var], word| if marked.contains(&var) { word } else { "" };
            let unique = mark(&self.function.unique, "unique ");
            let dense = mark(&self.function.dense, "dense ");
            format!(
                "{}: {unique}{dense}{}",
                self.value(var.into()),
                self.function.ty(var)
            )
        }))
    }

    fn write(&mut self, text: fmt::Arguments) {
        self.text.write_fmt(text).expect("a string takes any text");
    }

    fn positions<T: PartialEq>(&mut self, items: &[T], wanted: T) {
        let positions = (0..items.len()).filter(|&position| items[position] == wanted);
        self.write(format_args!(
            " [{}]",
            list(positions.map(|p| p.to_string()))
        ));
    }

    fn roles(&mut self, roles: &[Role]) {
        self.positions(roles, Role::Output);
        if roles.contains(&Role::Constant) {
            self.positions(roles, Role::Constant);
        }
    }

    fn new_line(&mut self, depth: usize) {
        self.write(format_args!("\n{:1$}", "", 4 * depth));
    }

    fn block(&mut self, block: &Block, depth: usize) {
        if depth == 0 || !block.params.is_empty() {
            let (gap, params) = (
                if depth == 0 { "" } else { " " },
                self.declarations(&block.params),
            );
            self.write(format_args!("{gap}({params})"));
        }
        self.text += " {";
        for inst in &block.insts {
            self.new_line(depth + 1);
            self.inst(inst, depth + 1);
        }
        if !block.yields.is_empty() {
            self.new_line(depth + 1);
            let yields = self.values(&block.yields);
            self.write(format_args!("yield {yields}"));
        }
        self.new_line(depth);
        self.text += "}";
    }

    fn inst(&mut self, inst: &Inst, depth: usize) {
        if !inst.results.is_empty() {
            let results = self.declarations(&inst.results);
            self.write(format_args!("{results} = "));
        }
        self.text += inst.op.name();
        if let Op::Call(callee) | Op::Derive(callee, _) = inst.op {
            self.text += " ";
            self.text += &self.names[&callee];
        }
        match &inst.op {
            Op::Derive(_, Derivative::Reverse { roles, .. }) => self.roles(roles),
            Op::Derive(_, Derivative::Forward { active }) => self.positions(active, true),
            Op::Length(axis @ 1..) => self.write(format_args!(" [{axis}]")),
            Op::Assert(text) | Op::Print(text) => {
                let pieces = list(text.0.iter().map(|piece| format!("{piece:?}")));
                self.write(format_args!(" [{pieces}]"));
            }
            _ => {}
        }
        if !inst.args.is_empty() {
            let args = self.values(&inst.args);
            self.write(format_args!(" {args}"));
        }
        for block in &inst.blocks {
            self.block(block, depth);
        }
        if matches!(inst.op, Op::Check | Op::Assert(_)) {
            self.write(format_args!(" @ {}:{}", inst.at.line, inst.at.column));
        }
    }
}
