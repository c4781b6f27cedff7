//! Blocks, and leaving them early. The IR has no jumps, so `break`, `continue` and `return` set flags.

use ladera_hir::{Code, ExprId, LocalId, Stmt, StmtId};
use ladera_ir::Value;
use ladera_typeck::Start;
use rustc_hash::FxHashMap;

use crate::emitter::Regions;
use crate::frame::Frame;
use crate::survey::{Time, last_read};
use crate::tree::Tree;
use crate::value::Val;

/// After so many nested tests of a flag, the next one follows them instead, so that the IR stays shallow.
const MOST_NESTED_TESTS: usize = 8;

/// A function or a loop.
pub(crate) struct Level {
    /// A cell that says whether the rest of the function, or of this trip, is skipped.
    pub(crate) skips: Value,
    /// A cell that says whether the loop ends.
    pub(crate) stops: Option<Value>,
    /// How many statements set `skips`.
    pub(crate) exits: usize,
    pub(crate) may_stop: bool,
}

/// The variables that are first assigned somewhere inside each statement.
type Earlier = FxHashMap<StmtId, Vec<LocalId>>;

impl Frame<'_, '_> {
    pub(crate) fn function_block(&mut self, block: &[StmtId]) -> Val {
        let returns_early = block.iter().any(|&stmt| self.holds_return(stmt));
        if returns_early {
            let room = self
                .room
                .take()
                .unwrap_or_else(|| self.out.room(&self.result_form, None));
            let room = self.room.insert(self.out.with_cells(&room));
            self.out.label_own(room, "result");
            self.enter_level(None);
        }
        self.block(block);
        match (self.result.take(), self.room.take()) {
            (Some(result), _) => result,
            (_, Some(room)) => self.out.loaded_numbers(&room),
            _ if self.result_form.first_leaf().is_none() => Tree::nothing(),
            _ => {
                let message = "this calls a function that never returns its result".into();
                self.out.refuse(
                    Code::MissingReturn,
                    message,
                    "end that function with a `return`",
                )
            }
        }
    }

    fn holds_return(&self, stmt: StmtId) -> bool {
        let mut inner = self.body[stmt].blocks().flatten();
        inner.any(|&inner| matches!(self.body[inner], Stmt::Return(_)) || self.holds_return(inner))
    }

    pub(crate) fn enter_level(&mut self, stops: Option<Value>) {
        let skips = self.out.flag(if stops.is_some() {
            "skips"
        } else {
            "has_returned"
        });
        self.levels.push(Level {
            skips,
            stops,
            exits: 0,
            may_stop: false,
        });
    }

    /// Skips the rest of the innermost `count` levels.
    pub(crate) fn leave(&mut self, count: usize, stops: bool) {
        for level in self.levels.iter_mut().rev().take(count) {
            let flags = [level.skips]
                .into_iter()
                .chain(level.stops.filter(|_| stops));
            flags.for_each(|flag| self.out.builder.store(flag, true.into()));
            level.exits += 1;
            level.may_stop |= stops;
        }
    }

    pub(crate) fn return_stmt(&mut self, value: Option<ExprId>) {
        let val = value.map(|value| match self.room.clone() {
            Some(room) => self.value_into(value, &room),
            None => self.value(value),
        });
        let val = val
            .filter(|_| self.result_form.first_leaf().is_some())
            .unwrap_or_else(Tree::nothing);
        match &self.room {
            Some(room) if !self.levels.is_empty() => self.out.assign(room, &val),
            Some(room) => self.result = Some(self.out.deliver(room, &val)),
            None => self.result = Some(self.out.convert(&val, &self.result_form)),
        }
        self.leave(self.levels.len(), true);
    }

    pub(crate) fn block(&mut self, block: &[StmtId]) {
        self.block_after(block, |_| {});
    }

    /// `header` assigns the variables of the loop whose body it is.
    pub(crate) fn block_after(&mut self, block: &[StmtId], header: impl FnOnce(&mut Self)) {
        let Some(&last) = block.last() else { return };
        let outer = (self.block_end, self.late_starts, self.scope.sizes.len());
        self.block_end = Time::after(self.body.stmt_range(last));
        let statements = block.iter().map(|&stmt| last_read(self.body, stmt));
        let outer_statements = std::mem::replace(&mut self.statements, statements.collect());
        let (locals, mut earlier) = (self.flow.locals_of(block), Earlier::default());
        let is_straight = self.levels.is_empty() || block.len() <= 4 * MOST_NESTED_TESTS;
        for &(local, start) in locals {
            match start {
                Start::Header if !self.out.is_classic => {}
                Start::Assigned(_)
                    if is_straight && !self.out.is_classic && self.is_plain_number(local) => {}
                _ if self.types.local_ty(local).is_number() => self.allocate(local),
                Start::Header => self.allocate(local),
                Start::Before(stmt) => earlier.entry(stmt).or_default().push(local),
                Start::Assigned(_) => {}
            }
        }
        header(self);
        let mut rest = self.statements(block, &earlier);
        while !rest.is_empty() {
            rest = self.unless_left(rest, &earlier, 1, self.late_starts);
        }
        locals
            .iter()
            .for_each(|(local, _)| _ = self.locals.remove(local));
        (self.block_end, self.late_starts) = (outer.0, outer.1);
        self.scope.sizes.truncate(outer.2);
        self.statements = outer_statements;
    }

    /// Whether a variable can be its value itself, so that a constant or an index stays recognisable.
    fn is_plain_number(&self, local: LocalId) -> bool {
        !self.survey.is_changed(local)
            && !self.types.is_literal(local)
            && !self.survey.sizes.contains_key(&local)
    }

    /// Lowers statements up to one that may leave the block, and gives those that can run after it.
    fn statements<'s>(&mut self, block: &'s [StmtId], earlier: &Earlier) -> &'s [StmtId] {
        let exits = |this: &Self| this.levels.last().map(|level| level.exits);
        let before = exits(self);
        for (position, &stmt) in block.iter().enumerate() {
            self.point_at(self.body.stmt_range(stmt));
            for &local in earlier.get(&stmt).into_iter().flatten() {
                self.late_starts += 1;
                self.allocate(local);
            }
            self.stmt(stmt);
            if matches!(
                self.body[stmt],
                Stmt::Break | Stmt::Continue | Stmt::Return(_)
            ) {
                break;
            } else if exits(self) != before {
                return &block[position + 1..];
            }
        }
        &[]
    }

    /// Lowers some of `block` under a test of the flag, and gives the rest. A variable that starts
    /// under a test needs all that follows to be under it too.
    fn unless_left<'s>(
        &mut self,
        block: &'s [StmtId],
        earlier: &Earlier,
        depth: usize,
        late_starts: usize,
    ) -> &'s [StmtId] {
        let flag = self
            .levels
            .last()
            .expect("a statement has left a level")
            .skips;
        let has_left = self.out.builder.load(flag);
        self.when(has_left, false, |this| {
            match this.statements(block, earlier) {
                rest if rest.is_empty()
                    || depth >= MOST_NESTED_TESTS && this.late_starts == late_starts =>
                {
                    rest
                }
                rest => ladera_typeck::deeper(|| {
                    this.unless_left(rest, earlier, depth + 1, late_starts)
                }),
            }
        })
    }
}
