//! What can be proved about the cells of an output that a function touches.

use std::collections::BTreeMap;

use ladera_ir::{
    Block, Function, Inst, Module, Op, Operator, Order, Polynomial, Polynomials, Roots, Value, Var,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// More cells than this are not worth a variable each.
const MOST_SLOTS: usize = 64;

/// The regions around an instruction, each with the position of the block within it.
type Path<'f> = Vec<(&'f Inst, usize)>;

struct Site<'f> {
    inst: &'f Inst,
    view: Var,
    path: Path<'f>,
}

pub(super) struct Survey<'f> {
    module: &'f Module,
    function: &'f Function,
    definitions: Vec<Option<&'f Inst>>,
    polynomials: Polynomials,
    /// The accesses to each parameter.
    sites: FxHashMap<Var, Vec<Site<'f>>>,
    in_loops: FxHashSet<Var>,
}

/// Accesses to single cells whose indices differ only by constants.
struct Family<'s, 'f> {
    /// On each axis, what the indices share.
    common: Vec<Polynomial>,
    by_offsets: BTreeMap<Vec<i32>, Vec<&'s Site<'f>>>,
}

impl<'f> Survey<'f> {
    pub(super) fn of(module: &'f Module, function: &'f Function, roots: &Roots) -> Self {
        let mut survey = Survey {
            module,
            function,
            definitions: function.definitions(),
            polynomials: Polynomials::of(function),
            sites: function
                .body
                .params
                .iter()
                .map(|&param| (param, Vec::new()))
                .collect(),
            in_loops: FxHashSet::default(),
        };
        survey.block(roots, &function.body, &mut Vec::new());
        survey
    }

    fn block(&mut self, roots: &Roots, block: &'f Block, path: &mut Path<'f>) {
        if path.iter().any(|(region, _)| region.is_loop()) {
            self.in_loops.extend(block.defined());
        }
        for inst in &block.insts {
            for (view, _) in self.module.accesses(inst) {
                if let Some(sites) = self.sites.get_mut(&roots.root(view)) {
                    let path = path.clone();
                    sites.push(Site { inst, view, path });
                }
            }
            for (position, inner) in inst.blocks.iter().enumerate() {
                path.push((inst, position));
                self.block(roots, inner, path);
                path.pop();
            }
        }
    }

    fn family(&self, param: Var) -> Option<Family<'_, 'f>> {
        let (mut common, mut by_offsets) = (None, BTreeMap::<_, Vec<_>>::new());
        for site in &self.sites[&param] {
            let (mut view, mut indices) = (site.view, Vec::new());
            while let Some(index) = self.definitions[view.index()] {
                indices.push(self.polynomials.get(index.args[1]).split());
                view = index.args[0].var()?;
            }
            let (shared, offsets): (Vec<_>, Vec<_>) = indices.into_iter().unzip();
            let is_cell = self.function.ty(site.view).axes().is_empty();
            if !is_cell || *common.get_or_insert_with(|| shared.clone()) != shared {
                return None;
            }
            by_offsets.entry(offsets).or_default().push(site);
        }
        Some(Family {
            common: common?,
            by_offsets,
        })
    }

    /// If one call touches just a few cells, known to be distinct: the views of each.
    pub(super) fn few_fixed_cells(&self, param: Var) -> Option<Vec<Vec<Var>>> {
        let family = self.family(param)?;
        // Work items would all write the variables.
        let mut regions = self.sites[&param].iter().flat_map(|site| &site.path);
        if regions.any(|(region, _)| region.op == Op::For(Order::Parallel)) {
            return None;
        }
        let mut vars = family.common.iter().flat_map(Polynomial::vars);
        if family.by_offsets.len() > MOST_SLOTS || vars.any(|var| self.in_loops.contains(&var)) {
            return None;
        }
        let views = |sites: &Vec<&Site>| sites.iter().map(|site| site.view).collect();
        Some(family.by_offsets.values().map(views).collect())
    }

    /// Whether one call seems to touch so much of it that a whole copy costs no more. A region that
    /// is to run again needs one in any case.
    pub(super) fn sweeps(&self, param: Var) -> bool {
        let first_index = |site: &Site| {
            let (mut view, mut first) = (site.view, None);
            while let Some(index) = self.definitions[view.index()] {
                (view, first) = (index.args[0].var()?, Some(index.args[1]));
            }
            first
        };
        let sweeps = |site: &Site| {
            let index = first_index(site).map(|index| self.polynomials.get(index).split().0);
            let counts =
                |region: &Inst| index == Some(Polynomial::of(region.blocks[0].params[0].into()));
            let is_passed_whole = index.is_none()
                && matches!(site.inst.op, Op::Call(callee) if {
                    self.module.effects(callee).replays || self.module[callee].rules.is_some()
                });
            is_passed_whole
                || site
                    .path
                    .iter()
                    .any(|(region, _)| region.is_replayed() || region.is_loop() && counts(region))
        };
        self.sites[&param].iter().any(sweeps)
    }

    /// Whether one call writes no cell twice.
    pub(super) fn writes_cells_once(&self, param: Var) -> bool {
        let (Some(family), sites) = (self.family(param), &self.sites[&param]) else {
            return false;
        };
        let loops = loops_around(&sites[0]);
        let is_plain = |site: &Site| !matches!(site.inst.op, Op::Call(_));
        let trip = |region: &Inst| region.blocks[0].params[0];
        let in_same_loops = |site: &Site| {
            loops_around(site)
                .into_iter()
                .map(trip)
                .eq(loops.iter().copied().map(trip))
        };
        let is_indexed_by = |region: &&Inst| {
            family
                .common
                .iter()
                .flat_map(Polynomial::vars)
                .any(|var| var == trip(region))
        };
        let tells_trips = |(axis, index): (usize, &Polynomial)| {
            let offsets = || family.by_offsets.keys().map(|offsets| offsets[axis]);
            let spread = offsets().max().zip(offsets().min());
            let width = spread.and_then(|(max, min)| max.checked_sub(min)?.checked_add(1));
            width.is_some_and(|width| self.tells_trips(index, width, &loops))
        };
        sites
            .iter()
            .all(|site| is_plain(site) && in_same_loops(site))
            && loops.iter().all(is_indexed_by)
            && family.common.iter().enumerate().all(tells_trips)
            && family
                .by_offsets
                .values()
                .all(|alike| exclude_each_other(alike))
    }

    /// Whether `index`, plus any offset below `width`, determines the trip numbers in it. It does
    /// if they are the digits of a mixed-radix number, as in `3 * (w * row + column) + channel`.
    fn tells_trips(&self, index: &Polynomial, width: i32, loops: &[&Inst]) -> bool {
        let loop_of = |var: Var| {
            loops
                .iter()
                .find(|region| region.blocks[0].params[0] == var)
        };
        let mut digits: Vec<Var> = index
            .vars()
            .filter(|var| self.in_loops.contains(var))
            .collect();
        digits.sort_unstable();
        digits.dedup();
        let mut span = Some(Polynomial::of(width.into()));
        while !digits.is_empty() {
            let Some(below) = span.map(|span| span.negated()) else {
                return false;
            };
            let weights = digits.iter().flat_map(|&digit| {
                let weight = index.factor_of(digit);
                [(digit, weight.negated()), (digit, weight)]
            });
            let slack = |weight: &Polynomial| weight.plus(&below).constant().filter(|&s| s >= 0);
            let clearing =
                weights.filter_map(|(digit, weight)| Some((slack(&weight)?, digit, weight)));
            let Some((_, digit, weight)) = clearing.min_by_key(|&(slack, ..)| slack) else {
                return false;
            };
            let Some(region) = loop_of(digit) else {
                return false;
            };
            span = self.trips(region).map(|trips| weight.times(&trips));
            digits.retain(|&other| other != digit);
        }
        true
    }

    /// The trips of a counted loop, given that it makes any.
    fn trips(&self, region: &Inst) -> Option<Polynomial> {
        let definition = |value: Value| self.definitions[value.var()?.index()];
        let trips = match definition(region.args[0]) {
            _ if region.op == Op::While => return None,
            Some(inst) if inst.op == Op::Math(Operator::Select) && inst.args[2] == 0.into() => {
                inst.args[1]
            }
            _ => region.args[0],
        };
        let trips = self.polynomials.get(trips);
        let is_fixed = trips.vars().all(|var| !self.in_loops.contains(&var));
        is_fixed.then_some(trips)
    }
}

fn loops_around<'f>(site: &Site<'f>) -> Vec<&'f Inst> {
    let regions = site.path.iter().map(|&(region, _)| region);
    regions.filter(|region| region.is_loop()).collect()
}

/// Whether at most one of the sites, which are in program order, runs on any trip.
fn exclude_each_other(sites: &[&Site]) -> bool {
    sites.windows(2).all(|pair| {
        let mut steps = pair[0].path.iter().zip(&pair[1].path);
        steps.any(|(a, b)| std::ptr::eq(a.0, b.0) && a.1 != b.1)
    })
}
