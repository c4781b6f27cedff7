//! The parts of outside memory that a region may read, and their way to the tape and back.
//!
//! A time step that reads one row of a long history must not save all of it.

use ladera_ir::{
    Block, Builder, Inst, Module, Op, Operator, Order, Polynomial, Polynomials, Type, Value, Var,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// Rows this far apart are not saved as one stretch.
const WIDEST_STENCIL: i64 = 64;

/// `count` neighbouring rows, from `first` on. Those that do not exist are passed over.
#[derive(Clone, PartialEq)]
struct Rows {
    first: Polynomial,
    count: Polynomial,
}

pub(super) struct Window {
    pub(super) view: Var,
    /// For each of the first axes. The others are taken whole.
    axes: Vec<Rows>,
}

/// An index: what all trips share, whether the work item's number is added, and a constant.
type Index = (Polynomial, bool, i32);

/// The windows that cover what `region` reads through the `wanted` views from outside it.
pub(super) fn read_by(
    module: &Module,
    polynomials: &Polynomials,
    region: &Inst,
    wanted: &[Var],
) -> Vec<Window> {
    let body = &region.blocks[0];
    let mut inside: FxHashSet<Var> = body.params.iter().copied().collect();
    // For each view, the one that it comes from, its leading indices, and whether these are all.
    let mut paths: FxHashMap<Var, (Var, Vec<Index>, bool)> = wanted
        .iter()
        .map(|&view| (view, (view, Vec::new(), true)))
        .collect();
    let mut read: FxHashMap<Var, Vec<Vec<Index>>> = FxHashMap::default();
    body.walk(&mut |inst| {
        inside.extend(
            inst.results
                .iter()
                .chain(inst.blocks.iter().flat_map(|block| &block.params)),
        );
        if let (Op::Index, Some(Value::Var(base))) = (&inst.op, inst.args.first())
            && let Some((view, mut path, is_whole)) = paths.get(base).cloned()
        {
            let index = split(polynomials.get(inst.args[1]), body, &inside).filter(|_| is_whole);
            let goes_on = index.as_ref().is_some_and(|&(_, by_item, _)| !by_item);
            path.extend(index);
            paths.insert(inst.results[0], (view, path, goes_on));
        }
        for (view, access) in module.accesses(inst) {
            if let Some((view, path, _)) = paths.get(&view).filter(|_| access.reads()) {
                read.entry(*view).or_default().push(path.clone());
            }
        }
    });
    let trips = region
        .args
        .first()
        .map(|&trips| Polynomial::of(trips))
        .unwrap_or_default();
    let windows = |&view: &Var| {
        let paths = read.remove(&view).unwrap_or_default();
        cover(&paths, &trips)
            .into_iter()
            .map(move |axes| Window { view, axes })
    };
    wanted.iter().flat_map(windows).collect()
}

fn split(index: Polynomial, body: &Block, inside: &FxHashSet<Var>) -> Option<Index> {
    let (mut shared, offset) = index.split();
    let item = body
        .params
        .first()
        .filter(|&&item| shared.factor_of(item).constant() == Some(1));
    if let Some(&item) = item {
        shared = shared.minus(&Polynomial::of(item.into()));
    }
    let is_shared = shared.vars().all(|var| !inside.contains(&var));
    is_shared.then_some((shared, item.is_some(), offset))
}

/// Groups paths by their first index, and then by the rest.
fn cover(paths: &[Vec<Index>], trips: &Polynomial) -> Vec<Vec<Rows>> {
    if paths.iter().any(Vec::is_empty) {
        return vec![Vec::new()];
    }
    let mut sorted: Vec<&Vec<Index>> = paths.iter().collect();
    sorted.sort_by_key(|path| &path[0]);
    let are_near = |a: &&Vec<Index>, b: &&Vec<Index>| {
        let ((left, by_item, low), (right, also_by_item, high)) = (&a[0], &b[0]);
        let reach = if *by_item { WIDEST_STENCIL } else { 0 };
        (left, by_item) == (right, also_by_item) && i64::from(*high) - i64::from(*low) <= reach
    };
    let constant = |n: i32| Polynomial::of(n.into());
    let of_group = |group: &[&Vec<Index>]| {
        let ((shared, by_item, low), (.., high)) = (&group[0][0], &group[group.len() - 1][0]);
        let rows = Rows {
            first: shared.plus(&constant(*low)),
            count: if *by_item {
                trips.plus(&constant(high - low))
            } else {
                constant(1)
            },
        };
        let rests: Vec<Vec<Index>> = group.iter().map(|path| path[1..].to_vec()).collect();
        cover(&rests, trips)
            .into_iter()
            .map(move |rest| [vec![rows.clone()], rest].concat())
    };
    sorted.chunk_by(are_near).flat_map(of_group).collect()
}

type Visit<'a> = &'a mut dyn FnMut(&mut Builder, [Value; 1]);

impl Window {
    pub(super) fn whole(view: Var) -> Window {
        Window {
            view,
            axes: Vec::new(),
        }
    }

    /// All that it takes to find the cells.
    pub(super) fn vars(&self) -> impl Iterator<Item = Var> {
        let indices = self
            .axes
            .iter()
            .flat_map(|rows| rows.first.vars().chain(rows.count.vars()));
        indices.chain([self.view])
    }

    pub(super) fn save(&self, builder: &mut Builder, tape: Value) {
        visit(
            builder,
            Order::Up,
            self.view.into(),
            &self.axes,
            &Value::Var,
            &mut |builder, [cell]| {
                let value = builder.load(cell);
                builder.effect(Op::Push, &[tape, value]);
            },
        );
    }

    /// `again` gives what stands for each of [`Self::vars`] in the backward sweep.
    pub(super) fn restore(&self, builder: &mut Builder, tape: Value, again: &dyn Fn(Var) -> Value) {
        visit(
            builder,
            Order::Down,
            again(self.view),
            &self.axes,
            again,
            &mut |builder, [cell]| {
                let value = builder.value(Op::Pop, &[tape], Type::Scalar(builder.element(cell)));
                builder.store(cell, value);
            },
        );
    }
}

fn visit(
    builder: &mut Builder,
    order: Order,
    view: Value,
    axes: &[Rows],
    value_of: &dyn Fn(Var) -> Value,
    body: Visit,
) {
    let Some((rows, inner)) = axes.split_first() else {
        return builder.each_cell(order, [view], body);
    };
    let [first, count] =
        [&rows.first, &rows.count].map(|polynomial| polynomial.emit(builder, value_of));
    let length = builder.length(view, 0);
    builder.for_each(order, count, |builder, trip| {
        let index = builder.math(Operator::Add, &[first, trip]);
        let bounds = [
            builder.math(Operator::Le, &[0.into(), index]),
            builder.math(Operator::Lt, &[index, length]),
        ];
        let exists = builder.math(Operator::And, &bounds);
        builder.open();
        let row = builder.index(view, index);
        visit(builder, order, row, inner, value_of, body);
        let then = builder.close(Vec::new(), Vec::new());
        builder.branch(exists, then, Block::default());
    });
}
