//! Branches and loops. Where lanes may part ways they become masks, and no lane means no work.

use ladera_ir::{Block, Inst, Op, Order, Value, Var};

use super::body::{Body, name};
use super::lanes::Lanes;

impl<'m> Body<'_, 'm> {
    pub(super) fn under(&mut self, mask: String, inside: impl FnOnce(&mut Self)) {
        let outer = self.mask.replace(mask);
        inside(self);
        self.mask = outer;
    }

    /// Assigns `value` in the lanes of `mask`, or in all.
    fn assign(&mut self, var: Var, value: String, mask: Option<&str>) {
        let (ty, var) = (self.element(var), name(var));
        self.line(match mask {
            Some(mask) => format!("{var} = lm_select_{ty}({mask}, {value}, {var});"),
            None => format!("{var} = {value};"),
        });
    }

    fn arm(&mut self, arm: &'m Block, results: &[Var], mask: Option<&str>) {
        self.block(arm);
        for (&result, &value) in results.iter().zip(&arm.yields) {
            self.assign(result, self.held_like(value, result), mask);
        }
    }

    /// A region whose one block runs once.
    pub(super) fn once(&mut self, inst: &'m Inst) {
        inst.results
            .iter()
            .for_each(|&result| self.define(result, "{0}"));
        self.braces("/* once */", |body| {
            body.arm(&inst.blocks[0], &inst.results, None)
        });
    }

    pub(super) fn branch(&mut self, inst: &'m Inst) {
        let (condition, results) = (self.held(inst.args[0]), &inst.results);
        results
            .iter()
            .for_each(|&result| self.define(result, "{0}"));
        if !self.lanes.diverges(inst) {
            self.braces(format!("if ({condition})"), |body| {
                body.arm(&inst.blocks[0], results, None)
            });
            if !results.is_empty() || !inst.blocks[1].insts.is_empty() {
                self.braces("else", |body| body.arm(&inst.blocks[1], results, None));
            }
            return;
        }
        // An empty arm just gives the starting values. Otherwise the first arm does.
        if let Some(empty) = inst.blocks.iter().position(|arm| arm.insts.is_empty()) {
            self.arm(&inst.blocks[empty], results, None);
            return self.masked_arm(inst, 1 - empty, true);
        }
        self.masked_arm(inst, 0, false);
        self.masked_arm(inst, 1, true);
    }

    fn masked_arm(&mut self, inst: &'m Inst, position: usize, blends: bool) {
        let (sign, condition) = (["", "~"][position], self.held(inst.args[0]));
        let mask = self.temporary("lm_vbool", format!("{} & {sign}{condition}", self.active()));
        self.braces(format!("if (lm_any({mask}))"), |body| {
            let blend = blends.then_some(mask.as_str());
            body.under(mask.clone(), |body| {
                body.arm(&inst.blocks[position], &inst.results, blend)
            });
        });
    }

    pub(super) fn repeat(&mut self, inst: &'m Inst) {
        let (block, diverges) = (&inst.blocks[0], self.lanes.diverges(inst));
        for carried in inst.carried() {
            self.define(carried.param, self.held_like(carried.first, carried.param));
            if self.is_latched(carried.param, diverges) {
                self.define(carried.result, self.vector(carried.first));
            }
        }
        let (trip, control) = (self.temporary("uint32_t", 0), inst.args[0]);
        // What the loop goes on by: the lanes still at work, a flag, or a count.
        let (state, head);
        if inst.op == Op::While {
            self.define(inst.results[0], "{0}");
            if diverges {
                state = self.temporary(
                    "lm_vbool",
                    format!("{} & {}", self.active(), self.vector(control)),
                );
                head = format!("for (; lm_any({state}); {trip}++)");
            } else {
                state = self.temporary("lm_bool", self.held(control));
                head = format!("for (; {state}; {trip}++)");
            }
        } else {
            let most = match diverges {
                true => format!(
                    "lm_max_unsigned({} & {})",
                    self.active(),
                    self.vector(control)
                ),
                false => self.held(control),
            };
            state = self.temporary("uint32_t", most);
            head = match inst.op {
                Op::For(Order::Down) => format!("for ({trip} = {state}; {trip}-- > 0;)"),
                _ => format!("for (; {trip} < {state}; {trip}++)"),
            };
        }

        self.braces(head, |body| {
            body.define(block.params[0], format!("(lm_i32){trip}"));
            if !diverges {
                return body.trip(inst, &state, None);
            }
            let mut live = state.clone();
            if inst.op != Op::While {
                let (trip, trips) = (body.vector(block.params[0].into()), body.vector(control));
                live = format!("{} & lm_vbelow({trip}, {trips})", body.active());
            }
            let live = body.temporary("lm_vbool", live);
            body.under(live.clone(), |body| body.trip(inst, &state, Some(&live)));
        });
        for carried in inst.carried() {
            if !self.is_latched(carried.param, diverges) {
                self.define(
                    carried.result,
                    self.held_like(carried.param.into(), carried.result),
                );
            }
        }
    }

    /// A value that the live lanes share still differs at their exits, where a vector catches it.
    fn is_latched(&self, param: Var, diverges: bool) -> bool {
        diverges && self.lanes.of(param) != Lanes::Varying
    }

    fn trip(&mut self, inst: &'m Inst, state: &str, live: Option<&str>) {
        let block = &inst.blocks[0];
        self.block(block);
        if inst.op == Op::While {
            let (trips, again) = (inst.results[0], block.yields[0]);
            let (count, again) = match live {
                Some(live) => (
                    format!("lm_vsub_i32({}, {live})", name(trips)),
                    format!("{live} & {}", self.vector(again)),
                ),
                None => (format!("lm_add_i32({}, 1)", name(trips)), self.held(again)),
            };
            self.assign(trips, count, None);
            self.line(format!("{state} = {again};"));
        }
        // Carried values change all at once, since one may be the next of another.
        let mut updates = Vec::new();
        for carried in inst.carried() {
            let is_latched = self.is_latched(carried.param, live.is_some());
            if is_latched {
                self.assign(carried.result, self.vector(carried.next), live);
            }
            let mut next = self.held_like(carried.next, carried.param);
            if matches!(carried.next, Value::Var(var) if block.params.contains(&var)) {
                next = self.temporary(&self.type_of(carried.param), next);
            }
            updates.push((carried.param, next, live.filter(|_| !is_latched)));
        }
        for (param, next, mask) in updates {
            self.assign(param, next, mask);
        }
    }
}
