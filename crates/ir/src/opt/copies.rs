//! Removes every `copy`: by using the source where nobody could tell, else by a loop.

use rustc_hash::FxHashMap;

use crate::{Block, Builder, Function, Inst, Module, Op, Roots, Substitution, Value, Var};

pub(super) fn run(module: &Module, function: Function) -> Function {
    let mut has_copies = false;
    function
        .body
        .walk(&mut |inst| has_copies |= inst.op == Op::Copy);
    if !has_copies {
        return function;
    }
    let mut finder = Finder {
        module,
        roots: Roots::of(&function),
        shared: FxHashMap::default(),
    };
    finder.block(&function.body);

    let mut pass = Expander {
        builder: Builder::default(),
        shared: finder.shared,
    };
    let mut values = Substitution::new(&function);
    let params = values.rename(&mut pass.builder, &function.body.params);
    for inst in &function.body.insts {
        pass.inst(&mut values, inst);
    }
    values.finish(pass.builder, params, values.all(&function.body.yields))
}

struct Finder<'m> {
    module: &'m Module,
    roots: Roots,
    /// The locals that need not exist, each with the class of the memory that stands in.
    shared: FxHashMap<Var, u32>,
}

impl Finder<'_> {
    fn block(&mut self, block: &Block) {
        if block.insts.iter().any(|inst| inst.op == Op::Copy) {
            self.find_unobserved(block);
        }
        for inner in block.insts.iter().flat_map(|inst| &inst.blocks) {
            self.block(inner);
        }
    }

    /// A local is not needed if a copy is its first use, and neither side changes until its last.
    fn find_unobserved(&mut self, block: &Block) {
        let mut uses: FxHashMap<Var, Option<(usize, usize)>> = FxHashMap::default();
        let mut writes: FxHashMap<u32, Vec<usize>> = FxHashMap::default();
        for (time, outer) in block.insts.iter().enumerate() {
            if outer.op == Op::Alloc {
                uses.insert(outer.results[0], None);
            }
            outer.walk(&mut |inst| {
                for arg in inst.args.iter().filter_map(|arg| arg.var()) {
                    if let Some(span) = uses.get_mut(&self.roots.root(arg)) {
                        span.get_or_insert((time, time)).1 = time;
                    }
                }
                for (view, _) in self
                    .module
                    .accesses(inst)
                    .filter(|(_, access)| access.writes())
                {
                    writes.entry(self.roots.class(view)).or_default().push(time);
                }
            });
        }
        for (time, inst) in block.insts.iter().enumerate() {
            if let (Op::Copy, &[Value::Var(to), Value::Var(from)]) = (&inst.op, &inst.args[..])
                && let Some(&Some((first, last))) = uses.get(&to)
                && first == time
                && self.roots.root(from) != to
            {
                let stand_in = self.shared.get(&self.roots.root(from)).copied();
                let source = stand_in.unwrap_or(self.roots.class(from));
                let changes = |class| {
                    let times = writes.get(&class).map_or(&[][..], Vec::as_slice);
                    let next = times.get(times.partition_point(|&other| other <= time));
                    next.is_some_and(|&next| next <= last)
                };
                if !changes(source) && !changes(self.roots.class(to)) {
                    self.shared.insert(to, source);
                }
            }
        }
    }
}

struct Expander {
    builder: Builder,
    shared: FxHashMap<Var, u32>,
}

impl Expander {
    fn inst(&mut self, values: &mut Substitution, inst: &Inst) {
        match (&inst.op, &inst.args[..]) {
            (Op::Alloc, _) if self.shared.contains_key(&inst.results[0]) => {}
            (Op::Copy, &[Value::Var(to), from]) if self.shared.contains_key(&to) => {
                values.bind(to, values.get(from));
            }
            (Op::Copy, &[to, from]) => {
                self.builder.at = inst.at;
                self.builder.copy_cells(values.get(to), values.get(from));
            }
            _ => values.copy_with(self, |pass| &mut pass.builder, inst, Self::inst),
        }
    }
}
