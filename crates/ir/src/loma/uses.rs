//! Which values are written where they are used, and how long each one is needed.
//!
//! Times count the instructions in order. A region also has a time for its end, as has each block.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Block, Function, Inst, Module, Op, Value, Var, labels_by_value};

pub(super) struct Uses {
    counts: Vec<u32>,
    is_inlined: Vec<bool>,
    /// When the text that names a value last runs.
    last: Vec<u32>,
    omitted: FxHashSet<*const Inst>,
    times: FxHashMap<*const Inst, (u32, u32)>,
}

#[derive(Clone, Copy)]
struct Use<'f> {
    time: u32,
    /// The instruction, if it is in the block that defines the value. None for a yield too.
    user: Option<&'f Inst>,
    /// The outermost region around the use that is not around the definition.
    region: Option<&'f Inst>,
}

struct Survey<'f> {
    module: &'f Module,
    omitted: FxHashSet<*const Inst>,
    uses: Vec<Vec<Use<'f>>>,
    /// How many regions are around each definition.
    depths: Vec<usize>,
    regions: Vec<&'f Inst>,
    /// Each variable in the order of its definition.
    defined: Vec<(Var, Option<&'f Inst>)>,
    times: FxHashMap<*const Inst, (u32, u32)>,
    writes: Vec<u32>,
    clock: u32,
}

impl<'f> Survey<'f> {
    fn define(&mut self, vars: &[Var], inst: Option<&'f Inst>) {
        for &var in vars {
            self.depths[var.index()] = self.regions.len();
            self.defined.push((var, inst));
        }
    }

    fn note(&mut self, values: &[Value], user: Option<&'f Inst>) {
        self.clock += 1;
        for var in values.iter().filter_map(|value| value.var()) {
            let region = self.regions.get(self.depths[var.index()]).copied();
            self.uses[var.index()].push(Use {
                time: self.clock,
                user,
                region,
            });
        }
    }

    fn block(&mut self, block: &'f Block) {
        self.define(&block.params, None);
        for inst in &block.insts {
            if self.omitted.contains(&std::ptr::from_ref(inst)) {
                continue;
            }
            self.note(&inst.args, Some(inst));
            let start = self.clock;
            if self
                .module
                .accesses(inst)
                .any(|(_, access)| access.writes())
            {
                self.writes.push(start);
            }
            self.regions.push(inst);
            inst.blocks.iter().for_each(|inner| self.block(inner));
            self.regions.pop();
            self.times.insert(inst, (start, self.clock));
            self.define(&inst.results, Some(inst));
        }
        self.note(&block.yields, None);
    }
}

/// The checks that indexing makes by itself, and what only those use.
fn implied(function: &Function) -> FxHashSet<*const Inst> {
    let (mut insts, mut indices, mut needed) = (
        Vec::new(),
        FxHashSet::default(),
        FxHashSet::<Value>::default(),
    );
    needed.extend(&function.body.yields);
    function.body.walk(&mut |inst| {
        insts.push(inst);
        indices.extend(inst.args.get(1).copied().filter(|_| inst.op == Op::Index));
        needed.extend(inst.blocks.iter().flat_map(|block| &block.yields));
    });
    let is_implied = |inst: &&Inst| {
        let is_implied = match inst.op {
            Op::Check => indices.contains(&inst.args[0]),
            Op::Math(_) | Op::Length(_) | Op::Index => !needed.contains(&inst.results[0].into()),
            _ => false,
        };
        needed.extend(inst.args.iter().filter(|_| !is_implied));
        is_implied
    };
    insts
        .into_iter()
        .rev()
        .filter(is_implied)
        .map(std::ptr::from_ref)
        .collect()
}

impl Uses {
    pub(super) fn is_omitted(&self, inst: &Inst) -> bool {
        self.omitted.contains(&std::ptr::from_ref(inst))
    }

    pub(super) fn of(module: &Module, function: &Function) -> Uses {
        let count = function.vars.len();
        let mut survey = Survey {
            module,
            omitted: implied(function),
            uses: vec![Vec::new(); count],
            depths: vec![0; count],
            regions: Vec::new(),
            defined: Vec::new(),
            times: FxHashMap::default(),
            writes: Vec::new(),
            clock: 0,
        };
        survey.block(&function.body);
        let labels = labels_by_value(&function.labels);
        let mut uses = Uses {
            counts: survey.uses.iter().map(|uses| uses.len() as u32).collect(),
            is_inlined: vec![false; count],
            last: vec![0; count],
            times: survey.times,
            omitted: survey.omitted,
        };
        for &(var, inst) in survey.defined.iter().rev() {
            let own = &survey.uses[var.index()];
            let last = own.iter().map(|&it| uses.time_of(it)).max().unwrap_or(0);
            // A value that has a name keeps it, unless it goes straight to a place with another.
            let is_passing = match own[..] {
                [
                    Use {
                        region: None, user, ..
                    },
                ] => {
                    !labels.contains_key(&var.into())
                        || user.is_none_or(|user| matches!(user.op, Op::Store | Op::Accumulate))
                }
                _ => false,
            };
            uses.last[var.index()] = last;
            uses.is_inlined[var.index()] = inst.is_some_and(|inst| match inst.op {
                Op::Index | Op::Lookup => true,
                Op::Math(_) | Op::Length(_) => is_passing,
                Op::Load => {
                    let next = survey
                        .writes
                        .partition_point(|&time| time < uses.start(inst));
                    is_passing && survey.writes.get(next).is_none_or(|&time| time >= last)
                }
                _ => false,
            });
        }
        uses
    }

    fn time_of(&self, Use { time, user, region }: Use) -> u32 {
        match (region, user.and_then(|user| user.results.first())) {
            (Some(region), _) => self.end(region),
            (_, Some(&result)) if self.is_inlined(result) => self.last(result),
            _ => time,
        }
    }

    pub(super) fn is_used(&self, var: Var) -> bool {
        self.counts[var.index()] > 0
    }

    pub(super) fn is_inlined(&self, var: Var) -> bool {
        self.is_inlined[var.index()]
    }

    pub(super) fn last(&self, var: Var) -> u32 {
        self.last[var.index()]
    }

    pub(super) fn start(&self, inst: &Inst) -> u32 {
        self.times[&std::ptr::from_ref(inst)].0
    }

    pub(super) fn end(&self, inst: &Inst) -> u32 {
        self.times[&std::ptr::from_ref(inst)].1
    }
}
