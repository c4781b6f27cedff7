//! Removes what affects no result, no parameter's memory and no run-time error.

use rustc_hash::FxHashMap;

use crate::{Block, Function, Inst, Module, Op, Roots, Value, Var};

pub(super) fn run(module: &Module, mut function: Function) -> Function {
    let mut marker = Marker {
        module,
        roots: Roots::of(&function),
        insts: Vec::new(),
        owners: vec![None; function.vars.len()],
        writers: FxHashMap::default(),
        pending: Vec::new(),
    };
    marker.survey(&function.body, None);
    marker
        .pending
        .extend(function.body.params.iter().copied().map(Need::Contents));
    marker.need(&function.body.yields);
    let (insts, vars) = marker.mark();
    sweep(&mut function.body, &mut insts.into_iter(), &vars);
    function
}

enum Need {
    Inst(usize),
    Var(Var),
    Contents(Var),
}

struct Marker<'a> {
    module: &'a Module,
    roots: Roots,
    /// In the order of the walk, each with the region around it.
    insts: Vec<(&'a Inst, Option<usize>)>,
    /// The instruction that defines a variable, and where among a region's merged values it is.
    owners: Vec<Option<(usize, Option<usize>)>>,
    writers: FxHashMap<Var, Vec<usize>>,
    pending: Vec<Need>,
}

impl<'a> Marker<'a> {
    fn survey(&mut self, block: &'a Block, region: Option<usize>) {
        for inst in &block.insts {
            let id = self.insts.len();
            self.insts.push((inst, region));
            for (k, result) in inst.results.iter().enumerate() {
                self.owners[result.index()] = Some((id, k.checked_sub(inst.lead())));
            }
            for (view, access) in self.module.accesses(inst) {
                if access.writes() {
                    self.writers
                        .entry(self.roots.root(view))
                        .or_default()
                        .push(id);
                }
            }
            if self.module.may_fail(inst) || self.module.seeds(inst) || self.module.prints(inst) {
                self.pending.push(Need::Inst(id));
            }
            for inner in &inst.blocks {
                for (k, param) in inner.params.iter().enumerate() {
                    self.owners[param.index()] = Some((id, k.checked_sub(1)));
                }
                self.survey(inner, Some(id));
            }
        }
    }

    fn need(&mut self, values: &[Value]) {
        self.pending
            .extend(values.iter().filter_map(|value| value.var()).map(Need::Var));
    }

    /// Which instructions and which variables are needed.
    fn mark(mut self) -> (Vec<bool>, Vec<bool>) {
        let mut insts = vec![false; self.insts.len()];
        let mut vars = vec![false; self.owners.len()];
        while let Some(need) = self.pending.pop() {
            match need {
                Need::Inst(id) if !std::mem::replace(&mut insts[id], true) => self.mark_inst(id),
                Need::Var(var) if !std::mem::replace(&mut vars[var.index()], true) => {
                    self.mark_var(var);
                }
                Need::Contents(root) => {
                    let writers = self.writers.remove(&root).unwrap_or_default();
                    self.pending.extend(writers.into_iter().map(Need::Inst));
                }
                _ => {}
            }
        }
        (insts, vars)
    }

    fn mark_inst(&mut self, id: usize) {
        let (inst, region) = self.insts[id];
        self.pending.extend(region.map(Need::Inst));
        match inst.op {
            Op::While => self.need(&[inst.args[0], inst.blocks[0].yields[0]]),
            Op::For(_) => self.need(&inst.args[..1]),
            _ => self.need(&inst.args),
        }
        let read = self
            .module
            .accesses(inst)
            .filter(|(_, access)| access.reads());
        self.pending
            .extend(read.map(|(view, _)| Need::Contents(self.roots.root(view))));
    }

    fn mark_var(&mut self, var: Var) {
        let Some((id, merged)) = self.owners[var.index()] else {
            return;
        };
        self.pending.push(Need::Inst(id));
        let (inst, Some(k)) = (self.insts[id].0, merged) else {
            return;
        };
        for block in &inst.blocks {
            self.need(&[block.yields[inst.lead() + k]]);
        }
        if inst.is_loop() {
            self.need(&[inst.args[1 + k], inst.results[inst.lead() + k].into()]);
        }
    }
}

fn sweep(block: &mut Block, insts: &mut impl Iterator<Item = bool>, vars: &[bool]) {
    block.insts.retain_mut(|inst| {
        let is_needed = insts.next() == Some(true);
        for inner in &mut inst.blocks {
            sweep(inner, insts, vars);
        }
        if !inst.blocks.is_empty() {
            let merged = inst.results[inst.lead()..].iter();
            let keep: Vec<bool> = merged.map(|result| vars[result.index()]).collect();
            inst.retain_results(&keep);
        }
        is_needed
    });
}
