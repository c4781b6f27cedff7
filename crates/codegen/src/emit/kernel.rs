//! A parallel loop becomes a task over vectors of work items, and its launch.

use std::collections::{BTreeMap, BTreeSet};

use ladera_ir::{Block, Inst, Module, Op, ScalarType, Var};

use super::body::{Body, place};
use super::lanes::Lanes;
use super::sharing::{self, Rows};
use super::view::{Spread, View};
use crate::abi::{Step, scalar_size};

/// What a loop whose trips are unknown is taken to make. It errs towards using threads.
const ASSUMED_TRIPS: u64 = 200;
const HIGHEST_COST: u64 = 1 << 30;

/// Sums into cells whose address never changes, which a task keeps in a vector each.
#[derive(Default)]
pub(super) struct Registers {
    /// The C variables that the task captured.
    fixed_bases: BTreeSet<String>,
    by_address: BTreeMap<(String, ScalarType), String>,
}

impl Registers {
    pub(super) fn sum_for(&mut self, cell: &View, ty: ScalarType) -> Option<String> {
        let is_fixed = cell.form.spread == Spread::Step(0) && self.fixed_bases.contains(&cell.base);
        let fresh = format!("sum{}", self.by_address.len());
        let register = || {
            self.by_address
                .entry((cell.start(), ty))
                .or_insert(fresh)
                .clone()
        };
        (is_fixed && cell.form.deferred).then(register)
    }
}

impl<'m> Body<'_, 'm> {
    pub(super) fn launch(&mut self, inst: &'m Inst) {
        let (module, kernel, total) = (self.unit.module, &inst.blocks[0], self.held(inst.args[0]));
        let (captured, outer_views) = (kernel.captured(), self.views.clone());
        let (mut is_serial, mut deferred, mut spans) = (false, BTreeSet::new(), BTreeMap::new());
        for (view, sharing) in sharing::survey(module, self.function, kernel, &captured) {
            if let Some(span) = sharing.rows.and_then(|rows| self.span(view, rows, &total)) {
                spans
                    .entry(self.views[&view].base.clone())
                    .or_insert(Vec::new())
                    .push(span);
            } else if sharing.only_adds {
                deferred.insert(self.element(view));
                self.views
                    .entry(view)
                    .and_modify(|view| view.form.deferred = true);
            } else {
                // It reads back sums that other items may share, and atomics would not repeat.
                is_serial = true;
            }
        }

        let variables = captured.iter().flat_map(|&var| self.variables(var));
        let variables: BTreeMap<_, _> = variables.map(|(ty, name)| (name, ty)).collect();
        let task = self.task(kernel, &variables);
        self.views = outer_views;
        let merge = |ty: &ScalarType| format!(", .merges[LM_SUMS_{ty}] = lm_merge_{ty}");
        let (cost, merges) = (
            cost(module, kernel),
            deferred.iter().map(merge).collect::<String>(),
        );
        self.unit.text += &format!(
            "\nstatic const lm_kernel {task}_kernel = {{.task = {task}, .cost = {cost}{merges}}};\n"
        );
        self.unit.has_kernels = true;

        let mut serial = u8::from(is_serial).to_string();
        if !is_serial && spans.len() > 1 {
            let grouped = spans.values().enumerate().flat_map(|(group, spans)| {
                spans.iter().map(move |span| format!("{{{span}, {group}}}"))
            });
            let spans: Vec<String> = grouped.collect();
            serial = format!(
                "lm_spans_overlap((lm_span[]){{{}}}, {})",
                spans.join(", "),
                spans.len()
            );
        }
        self.line(format!("cx->allocating = {};", place(inst.at)));
        let values: String = variables.keys().map(|name| format!(", {name}")).collect();
        let (cx, values) = (self.context(), format!("&({task}_captured){{0{values}}}"));
        self.line(format!(
            "lm_launch({cx}, &{task}_kernel, {values}, {total}, {serial});"
        ));
    }

    /// The addresses, from and to, that all items' rows cover. Rows behind pointers have none.
    fn span(&self, var: Var, rows: Rows, total: &str) -> Option<String> {
        let (view, ty) = (&self.views[&var], self.function.ty(var));
        let mut strides = Vec::new();
        for step in view.form.path.iter() {
            match step {
                Step::Index { stride } => strides.push(*stride),
                Step::Offset(_) => {}
                Step::Deref => return None,
            }
        }
        let within = view
            .form
            .path
            .iter()
            .map(|step| if let Step::Offset(n) = step { *n } else { 0 });
        let inner = strides.iter().zip(ty.axes()).skip(1);
        let reach = inner.map(|(stride, length)| stride * u64::from(length.unwrap_or(1) - 1));
        let extent = within.chain(reach).sum::<u64>() + scalar_size(self.element(var));
        let row = |index| {
            format!(
                "(uintptr_t){} + (int64_t)({index}) * {}",
                view.start(),
                strides[0]
            )
        };
        let Rows { step, first, last } = rows;
        let last = format!("(int64_t){step} * ({total} - 1) + {last}");
        Some(format!(
            "{}, {} + {extent}",
            row(first.to_string()),
            row(last)
        ))
    }

    /// Emits the function that runs one thread's share, and gives its name. Captured variables
    /// keep their names in it.
    fn task(&mut self, kernel: &'m Block, variables: &BTreeMap<String, String>) -> String {
        let name = self
            .unit
            .function_name(&format!("{}.items", self.function.name));
        let outer = (
            std::mem::take(&mut self.text),
            std::mem::replace(&mut self.depth, 1),
        );
        self.registers.fixed_bases = variables.keys().cloned().collect();
        self.lanes
            .analyse(self.unit.module, kernel, &[Lanes::Linear(1)]);
        self.braces("LM_FOR_VECTORS(item, share)", |body| {
            body.define(kernel.params[0], "(lm_i32)item");
            let mask = body.temporary("lm_vbool", "lm_items_from(item, share)");
            body.under(mask, |body| body.block(kernel));
        });
        let (mut fields, mut prologue) = (String::new(), String::new());
        for (variable, ty) in variables {
            fields += &format!("    {ty} {variable};\n");
            prologue += &format!(
                "    {ty} {variable} = ((const {name}_captured *)captured)->{variable};\n"
            );
        }
        for ((address, ty), sum) in std::mem::take(&mut self.registers).by_address {
            prologue += &format!("    lm_v{ty} {sum} = {{0}};\n");
            self.line(format!("lm_add_to_one_{ty}(cx, 1, {address}, {sum});"));
        }
        let text = std::mem::replace(&mut self.text, outer.0);
        self.depth = outer.1;
        self.unit.text += &format!(
            "\ntypedef struct {{\n    char never_empty;\n{fields}}} {name}_captured;\n\n\
             static void {name}(lm_context *cx, const void *captured, lm_share share) {{\n\
             {prologue}{text}}}\n"
        );
        name
    }
}

/// Roughly, the operations of one pass over `block`. A callee is taken to hold a loop.
fn cost(module: &Module, block: &Block) -> u64 {
    let of_inst = |inst: &Inst| {
        let inner: u64 = inst.blocks.iter().map(|inner| cost(module, inner)).sum();
        match inst.op {
            Op::Call(callee) => module.effects(callee).size as u64 * ASSUMED_TRIPS,
            Op::While | Op::For(_) => {
                inner
                    * inst.args[0]
                        .int()
                        .map_or(ASSUMED_TRIPS, |trips| u64::from(trips as u32))
            }
            Op::Math(operator) if operator.cost() == ladera_ir::Cost::High => 15,
            _ => 1 + inner,
        }
        .min(HIGHEST_COST)
    };
    block
        .insts
        .iter()
        .map(of_inst)
        .sum::<u64>()
        .min(HIGHEST_COST)
}
