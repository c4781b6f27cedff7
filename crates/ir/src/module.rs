//! A list of functions, callees first.

use std::ops::Index;
use std::sync::Arc;

use crate::{Effects, FuncId, Function, Op, Position, Rules};

#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The names that run-time errors give to the source files.
    pub files: Vec<String>,
    /// Whether to leave to run time the arithmetic on constants that makes a NaN or an infinity.
    pub keeps_faults: bool,
    functions: Vec<(Arc<Function>, Effects)>,
}

impl Module {
    pub fn new(files: Vec<String>) -> Module {
        Module {
            files,
            ..Module::default()
        }
    }

    pub fn add(&mut self, function: Function) -> FuncId {
        let effects = Effects::of(self, &function);
        self.functions.push((Arc::new(function), effects));
        FuncId(self.functions.len() as u32 - 1)
    }

    /// Callees come first.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = FuncId> + use<> {
        (0..self.functions.len() as u32).map(FuncId)
    }

    /// The function, to hold on to while the module grows.
    pub fn share(&self, id: FuncId) -> Arc<Function> {
        self.functions[id.0 as usize].0.clone()
    }

    pub fn effects(&self, id: FuncId) -> &Effects {
        &self.functions[id.0 as usize].1
    }

    /// The last function of that name.
    pub fn find(&self, name: &str) -> Option<FuncId> {
        self.ids().rev().find(|&id| self[id].name == name)
    }

    /// `entries` and all that they call or have as rules, callees first.
    pub fn reachable(&self, entries: &[FuncId]) -> Vec<FuncId> {
        let mut reached = vec![false; self.functions.len()];
        for entry in entries {
            reached[entry.0 as usize] = true;
        }
        for id in self.ids().rev() {
            if reached[id.0 as usize] {
                for rule in self[id].rules.iter().flat_map(Rules::functions) {
                    reached[rule.0 as usize] = true;
                }
                self[id].body.walk(&mut |inst| {
                    if let Op::Call(callee) | Op::Derive(callee, _) = inst.op {
                        reached[callee.0 as usize] = true;
                    }
                });
            }
        }
        self.ids().filter(|id| reached[id.0 as usize]).collect()
    }

    /// `file:line:column`
    pub fn describe(&self, at: Position) -> String {
        let file = self.files.get(at.file as usize).map_or("", String::as_str);
        format!("{file}:{}:{}", at.line, at.column)
    }
}

impl Index<FuncId> for Module {
    type Output = Function;

    fn index(&self, id: FuncId) -> &Function {
        &self.functions[id.0 as usize].0
    }
}
