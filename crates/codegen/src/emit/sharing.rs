//! How the work items of a kernel can add to memory from outside it, without atomics.

use std::collections::{BTreeMap, BTreeSet};

use ladera_ir::{Access, Block, Function, Module, Op, Polynomial, Polynomials, Roots, Var};

/// Each item adds only to rows of its own: `step * item + offset`, for an offset in this range.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    pub(super) step: i32,
    pub(super) first: i32,
    pub(super) last: i32,
}

pub(super) struct Sharing {
    /// `None` if two items may add to one cell.
    pub(super) rows: Option<Rows>,
    /// Whether the kernel does nothing else with it, so that sums can wait for the end.
    pub(super) only_adds: bool,
}

/// For each captured view that `kernel` adds to.
pub(super) fn survey(
    module: &Module,
    function: &Function,
    kernel: &Block,
    captured: &BTreeSet<Var>,
) -> BTreeMap<Var, Sharing> {
    let (roots, polynomials) = (Roots::of(function), Polynomials::of(function));
    let (accesses, definitions) = (
        roots.accesses(module, &kernel.insts),
        function.definitions(),
    );
    let item = kernel.params[0];
    let rows_at = |index: Polynomial| {
        let (variable, offset) = index.split();
        let step = variable
            .factor_of(item)
            .constant()
            .filter(|&step| step > 0)?;
        let rows = Rows {
            step,
            first: offset,
            last: offset,
        };
        variable.vars().all(|var| var == item).then_some(rows)
    };
    let overwritten = overwritten_cells(kernel);
    let mut found: BTreeMap<Var, Sharing> = BTreeMap::new();
    kernel.walk(&mut |inst| {
        for (mut view, _) in module
            .accesses(inst)
            .filter(|(view, access)| access.accumulates() && !overwritten.contains(view))
        {
            let mut index = None;
            while !captured.contains(&view)
                && let Some(definition) = definitions[view.index()]
                && matches!(definition.op, Op::Index | Op::Lookup)
                && let Some(base) = definition.args.first().and_then(|base| base.var())
            {
                (view, index) = (base, Some(definition.args[1]));
            }
            if captured.contains(&view) {
                let rows = index.and_then(|index| rows_at(polynomials.get(index)));
                let only_adds = accesses[roots.root(view).index()] == Access::ACCUMULATE;
                let sharing = found.entry(view).or_insert(Sharing { rows, only_adds });
                sharing.rows = sharing.rows.zip(rows).and_then(|(a, b)| a.joined(b));
            }
        }
    });
    found
}

/// The cells that an item stores to whenever it finds them. They are its own, or it races anyway.
fn overwritten_cells(kernel: &Block) -> BTreeSet<Var> {
    let mut blocks = vec![kernel];
    kernel.walk(&mut |inst| blocks.extend(&inst.blocks));
    let mut cells = BTreeSet::new();
    for block in blocks {
        let defined: BTreeSet<Var> = block.defined().collect();
        let stores = block.insts.iter().filter(|inst| inst.op == Op::Store);
        cells.extend(
            stores
                .filter_map(|store| store.args[0].var())
                .filter(|cell| defined.contains(cell)),
        );
    }
    cells
}

impl Rows {
    fn joined(self, other: Rows) -> Option<Rows> {
        let (first, last) = (self.first.min(other.first), self.last.max(other.last));
        let are_apart = self.step == other.step && last.abs_diff(first) < self.step as u32;
        are_apart.then_some(Rows {
            first,
            last,
            ..self
        })
    }
}
