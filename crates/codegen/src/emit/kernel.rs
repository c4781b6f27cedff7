//! A parallel loop becomes a task over vectors of work items, and its launch.

use std::collections::{BTreeMap, BTreeSet};

use ladera_ir::{Block, Inst, ScalarType, Type, Var};

use super::body::{Body, place};
use super::lanes::Lanes;
use super::notes::Choice;
use super::rows::items_walk_rows;
use super::sharing::{self, Rows};
use super::view::{Extent, Spread, Sums, View};
use crate::Flavour;
use crate::abi::{Step, scalar_size};

/// Sums into cells whose address never changes, which a task keeps in a variable each.
#[derive(Default)]
pub(super) struct Registers {
    /// The C variables that the task captured.
    fixed_bases: BTreeSet<String>,
    by_address: BTreeMap<(String, ScalarType, Sums), String>,
}

impl Registers {
    pub(super) fn sum_for(&mut self, cell: &View, ty: ScalarType) -> Option<String> {
        let is_fixed = cell.form.spread == Spread::Step(0) && self.fixed_bases.contains(&cell.base);
        let fresh = format!("sum{}", self.by_address.len());
        let register = || {
            self.by_address
                .entry((cell.start(), ty, cell.form.sums))
                .or_insert(fresh)
                .clone()
        };
        (is_fixed && cell.form.sums != Sums::AtOnce).then(register)
    }
}

impl<'m> Body<'_, 'm> {
    /// Otherwise it is a plain loop: inside vector code, or where items take turns on one tape.
    pub(super) fn can_launch(&self, inst: &Inst) -> bool {
        let is_tape = |&var: &Var| self.function.ty(var) == Type::Tape;
        self.unit.flavour == Flavour::Vectorised
            && self.mask.is_none()
            && !inst.blocks[0].captured().iter().any(is_tape)
    }

    pub(super) fn launch(&mut self, inst: &'m Inst) {
        let (module, kernel, total) = (self.unit.module, &inst.blocks[0], self.held(inst.args[0]));
        let (captured, outer_views) = (kernel.captured(), self.views.clone());
        let (mut is_serial, mut deferred, mut spans) = (false, BTreeSet::new(), BTreeMap::new());
        for (view, sharing) in sharing::survey(module, self.function, kernel, &captured) {
            if let Some(span) = sharing.rows.and_then(|rows| self.span(view, rows, &total)) {
                let View { base, lengths, .. } = &self.views[&view];
                spans
                    .entry((base.clone(), lengths.len()))
                    .or_insert(Vec::new())
                    .push(span);
            } else if sharing.only_adds {
                deferred.insert(self.element(view));
                let sums = if self.is_nested {
                    Sums::Deferred
                } else {
                    Sums::Shared
                };
                self.views
                    .entry(view)
                    .and_modify(|view| view.form.sums = view.form.sums.max(sums));
            } else {
                // It reads back sums that other items may share, and atomics would not repeat.
                is_serial = true;
            }
        }

        let variables = captured.iter().flat_map(|&var| self.variables(var));
        let variables: BTreeMap<_, _> = variables.map(|(ty, name)| (name, ty)).collect();
        for &var in &captured {
            if let Some(view) = self.views.get(&var) {
                self.lanes.meet(var, view);
            }
        }
        let outer_needs = std::mem::take(&mut self.needs);
        let has_lanes = !items_walk_rows(module, self.function, kernel);
        self.note(
            inst,
            if has_lanes {
                Choice::Vectors
            } else {
                Choice::Rows
            },
        );
        self.unit.regions.push(inst.at);
        let task = self.task(kernel, &variables, has_lanes);
        self.unit.regions.pop();
        let is_overlay = |&var: &Var| matches!(self.function.ty(var), Type::Overlay(_));
        is_serial |= self.needs.one_thread && captured.iter().any(is_overlay);
        if is_serial {
            self.note(inst, Choice::OneThread);
        }
        self.needs.include(outer_needs);
        self.views = outer_views;
        self.unit.has_kernels = true;

        let values: String = variables.keys().map(|name| format!(", {name}")).collect();
        let (cx, values) = (self.context(), format!("&({task}_captured){{0{values}}}"));
        if self.is_nested {
            return self.line(format!("{task}({cx}, {values}, lm_all_items({total}));"));
        }
        let merge = |ty: &ScalarType| format!(", .merges[LM_SUMS_{ty}] = lm_merge_{ty}");
        let merges: String = deferred.iter().map(merge).collect();
        let step = if has_lanes { "LM_W" } else { "1" };
        self.unit.text += &format!(
            "\nstatic const lm_kernel {task}_kernel = {{.task = {task}, .step = {step}{merges}}};\n"
        );
        let cost = self.item_cost(inst, &captured);
        let workers = match is_serial {
            true => "1".to_owned(),
            false => self.temporary(
                "int",
                format!("lm_wanted_workers({cx}, &{task}_kernel, {total}, {cost})"),
            ),
        };
        if !is_serial && spans.len() > 1 {
            let grouped = spans.values().enumerate().flat_map(|(group, spans)| {
                spans.iter().map(move |span| format!("{{{span}, {group}}}"))
            });
            let spans: Vec<String> = grouped.collect();
            let (count, spans) = (spans.len(), spans.join(", "));
            self.line(format!("if ({workers} > 1 && lm_spans_overlap((lm_span[]){{{spans}}}, {count})) {workers} = 1;"));
        }
        self.line(format!("cx->allocating = {};", place(inst.at)));
        self.line(format!(
            "lm_launch({cx}, &{task}_kernel, {values}, {total}, {workers});"
        ));
    }

    /// An `lm_span` of all items' rows, less its group. Rows behind pointers have none.
    fn span(&self, var: Var, rows: Rows, total: &str) -> Option<String> {
        let view = &self.views[&var];
        let (mut lengths, mut strides) = (view.lengths.iter(), view.strides.iter().cloned());
        let (mut stride, mut width) = (None, scalar_size(self.element(var)).to_string());
        for step in view.form.path.iter() {
            match step {
                Step::Deref => return None,
                Step::Offset(offset) => width += &format!(" + {offset}"),
                Step::Index(constant) => {
                    let own = constant
                        .map(|bytes| bytes.to_string())
                        .or_else(|| strides.next())?;
                    let length = match lengths.next()? {
                        _ if stride.is_none() => {
                            stride = Some(own);
                            continue;
                        }
                        Extent::Constant(length) => length.to_string(),
                        Extent::Uniform(length) => length.clone(),
                        Extent::Unknown | Extent::Varying(_) => return None,
                    };
                    width += &format!(" + ((int64_t){length} - 1) * {own}");
                }
            }
        }
        let (stride, Rows { step, first, last }) = (stride?, rows);
        // The leaves of one array differ in the offset after their first axis.
        let skipped = if let Some(Step::Offset(offset)) = view.form.path.get(1) {
            *offset
        } else {
            0
        };
        let row = |index| {
            format!(
                "(uintptr_t){} + (int64_t)({index}) * {stride}",
                view.start()
            )
        };
        let last = format!("(int64_t){step} * ({total} - 1) + {last}");
        let (start, end) = (row(first.to_string()), row(last));
        Some(format!(
            "{start} + {skipped}, {end} + {width}, {stride}, {width} - {skipped}"
        ))
    }

    /// Emits the function that runs one thread's share, and gives its name. Captured variables
    /// keep their names in it.
    fn task(
        &mut self,
        kernel: &'m Block,
        variables: &BTreeMap<String, String>,
        has_lanes: bool,
    ) -> String {
        let name = self
            .unit
            .function_name(&format!("{}.items", self.function.name));
        let outer = (
            std::mem::take(&mut self.text),
            std::mem::replace(&mut self.depth, 1),
        );
        let registers = Registers {
            fixed_bases: variables.keys().cloned().collect(),
            ..Registers::default()
        };
        let outer_registers = std::mem::replace(&mut self.registers, registers);
        let was_nested = std::mem::replace(&mut self.is_nested, true);
        let step = if has_lanes { "LM_W" } else { "1" };
        if has_lanes {
            self.lanes
                .analyse(self.unit.module, kernel, &[Lanes::Linear(1)]);
        }
        self.braces(format!("LM_FOR_ITEMS(item, share, {step})"), |body| {
            body.define(kernel.params[0], "(lm_i32)item");
            if !has_lanes {
                return body.block(kernel);
            }
            let mask = body.temporary("lm_vbool", "lm_items_from(item, share)");
            body.under(mask, |body| body.block(kernel));
        });
        self.is_nested = was_nested;
        let (mut fields, mut prologue) = (String::new(), String::new());
        for (variable, ty) in variables {
            fields += &format!("    {ty} {variable};\n");
            prologue += &format!(
                "    {ty} {variable} = ((const {name}_captured *)captured)->{variable};\n"
            );
        }
        for ((address, ty, sums), sum) in
            std::mem::replace(&mut self.registers, outer_registers).by_address
        {
            let is_shared = u8::from(sums == Sums::Shared);
            let (v, sums) = match has_lanes {
                true => ("v", sum.clone()),
                false => ("", format!("(lm_v{ty}){{{sum}}}")),
            };
            prologue += &format!("    lm_{v}{ty} {sum} = {{0}};\n");
            self.line(format!(
                "lm_finish_sum_{ty}(cx, {is_shared}, {address}, {sums});"
            ));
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
