//! What a loop costs: the bytes that reverse mode stores for it, and how it is vectorised.

use std::collections::BTreeSet;

use ladera_codegen::Choice;
use ladera_ir::{
    Block, FuncId, Function, Inst, Label, Module, Op, Position, Roots, ScalarType, Sweep, Value,
    labels_by_value,
};
use rustc_hash::FxHashMap;

use super::variables::sources;
use super::{Study, vectorised};

/// What one trip puts on the tape.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Storage {
    /// On the dearest path, and without inner loops.
    pub bytes: u64,
    pub names: BTreeSet<String>,
    pub has_unnamed: bool,
    pub depends_on_path: bool,
    /// Whether a loop inside stores more.
    pub has_inner: bool,
}

#[derive(Debug, Default)]
pub struct LoopReport {
    /// One for each distinct loop that the line has become, such as the two of a checkpoint.
    pub copies: BTreeSet<Storage>,
    /// The arrays that are copied before the loop, or at each checkpoint. Its bytes mean nothing.
    pub saved: Storage,
    pub is_reversed: bool,
    /// Each with its file, unless that is the studied one, and its line.
    pub choices: BTreeSet<(Choice, Option<String>, u32)>,
}

impl Storage {
    fn include(&mut self, other: &Storage) {
        self.names.extend(other.names.iter().cloned());
        self.has_unnamed |= other.has_unnamed;
        self.depends_on_path |= other.depends_on_path;
        self.has_inner |= other.has_inner;
    }
}

impl Study {
    /// About the loop whose header is on these lines of the studied file.
    pub fn into_loop(self, lines: std::ops::RangeInclusive<u32>) -> LoopReport {
        let found =
            ladera_ad::resolve_with_dependences(&self.program.module, &self.program.functions);
        let program = ladera_lower::Program {
            module: found.module,
            functions: found.entries,
            ..self.program
        };
        let is_it = |at: Position| at.file == 0 && lines.contains(&at.line);
        let (mut report, mut callees) = (
            LoopReport {
                is_reversed: found.has_reverse,
                ..LoopReport::default()
            },
            FxHashMap::default(),
        );
        for id in program.module.reachable(&program.functions) {
            let tape = Tape::of(&program.module[id], &callees);
            program.module[id].body.walk(&mut |inst| {
                if inst.is_loop() && is_it(inst.at) {
                    let storage = tape.block(&inst.blocks[0]);
                    match inst.at.sweep {
                        Sweep::Save => report.saved.include(&storage),
                        _ => _ = report.copies.insert(storage),
                    }
                }
            });
            let whole = tape.block(&program.module[id].body);
            callees.insert(id, whole);
        }
        if has_regions(&program.module) {
            let notes = vectorised(&program)
                .notes
                .into_iter()
                .filter(|note| is_it(note.region));
            let file = |at: Position| {
                (at.file > 0).then(|| program.module.files[at.file as usize].clone())
            };
            report.choices = notes
                .map(|note| (note.choice, file(note.at), note.at.line))
                .collect();
        }
        report
    }
}

fn has_regions(module: &Module) -> bool {
    module.ids().any(|id| module.effects(id).replays)
}

/// Adds up the pushes of one function.
struct Tape<'a> {
    function: &'a Function,
    labels: FxHashMap<Value, Vec<&'a Label>>,
    definitions: Vec<Option<&'a Inst>>,
    roots: Roots,
    callees: &'a FxHashMap<FuncId, Storage>,
}

impl<'a> Tape<'a> {
    fn of(function: &'a Function, callees: &'a FxHashMap<FuncId, Storage>) -> Self {
        Tape {
            labels: labels_by_value(&function.labels),
            definitions: function.definitions(),
            roots: Roots::of(function),
            function,
            callees,
        }
    }

    fn block(&self, block: &Block) -> Storage {
        let mut total = Storage::default();
        for inst in &block.insts {
            let own = self.inst(inst);
            total.bytes = total.bytes.saturating_add(own.bytes);
            total.include(&own);
        }
        total
    }

    fn inst(&self, inst: &Inst) -> Storage {
        let mut own = Storage::default();
        match inst.op {
            Op::Push => {
                for &value in &inst.args[1..] {
                    own.bytes += ladera_codegen::stored_size(
                        self.function.ty(value).scalar().unwrap_or(ScalarType::I32),
                    );
                    let labels = sources(&self.definitions, &self.roots, value)
                        .filter_map(|value| self.labels.get(&value));
                    // The names of the library's variables would mean nothing to the reader.
                    match labels.flatten().find(|label| label.declared.line > 0) {
                        Some(label) => {
                            _ = own
                                .names
                                .insert("d_".repeat(label.order as usize) + label.variable())
                        }
                        None => own.has_unnamed = true,
                    }
                }
            }
            Op::Call(callee) => own = self.callees[&callee].clone(),
            Op::While | Op::For(_) => {
                let inner = self.block(&inst.blocks[0]);
                own.has_inner = inner.bytes > 0 || inner.has_inner;
            }
            _ => {
                let arms = Vec::from_iter(inst.blocks.iter().map(|arm| self.block(arm)));
                arms.iter().for_each(|arm| own.include(arm));
                own.bytes = arms.iter().map(|arm| arm.bytes).max().unwrap_or(0);
                own.depends_on_path |= arms.iter().any(|arm| arm.bytes != own.bytes);
            }
        }
        own
    }
}
