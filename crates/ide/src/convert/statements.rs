//! A function's statements: declarations that go, `+=`, constructors and the headers of loops.

use ladera_hir::{
    BinaryOp, Body, Db, Expr, ExprId, Item, LocalId, LocalKind, Name, Namespace, Stmt, StmtId,
    TextRange, TextSize,
};
use ladera_syntax::Node;
use ladera_syntax::SyntaxKind::{Block, Clause, IfStmt, WhileStmt};
use ladera_typeck::{Callee, Inference, Intrinsic, Struct, Ty, holds_unsized_array, infer};
use rustc_hash::{FxHashMap, FxHashSet};

use super::exprs::{Facts, Kind, parts};
use super::loops::{Count, Start};
use super::uses::{Uses, assignment};
use super::{Edits, Program};

pub(super) struct Function<'a> {
    pub(super) db: &'a dyn Db,
    pub(super) program: &'a Program<'a>,
    pub(super) item: Item,
    pub(super) body: &'a Body,
    pub(super) types: &'a Inference,
    pub(super) uses: Uses<'a>,
    pub(super) facts: Vec<Facts>,
    pub(super) counts: FxHashMap<StmtId, Count>,
    variables: FxHashSet<&'a Name>,
    counters: FxHashSet<LocalId>,
    /// By where each `while` starts, what stands between it and its colon.
    loop_tests: FxHashMap<TextSize, TextRange>,
    /// By where each condition of an `if` starts, the same with its parentheses.
    conditions: FxHashMap<TextSize, TextRange>,
}

pub(super) fn rewrite(program: &Program, item: Item, edits: &mut Edits) -> Result<(), String> {
    let (db, body) = (program.db, item.body(program.db));
    let mut function = Function {
        db,
        program,
        item,
        body,
        types: infer(db, item),
        uses: Uses::new(body, program.passing.written_places(db, item)),
        facts: Vec::new(),
        counts: FxHashMap::default(),
        variables: body.locals().map(|(_, local)| &local.ident.name).collect(),
        counters: FxHashSet::default(),
        loop_tests: FxHashMap::default(),
        conditions: FxHashMap::default(),
    };
    function.refuse_other_meanings()?;
    function.find_kinds();
    function.widen_assigned_ints();
    function.find_counts(edits);
    function.counters = function.counts.values().map(|it| it.counter).collect();
    function.find_naturals();
    item.syntax(db)
        .node()
        .into_iter()
        .for_each(|node| function.find_headers(node));
    function.block(body.top(), edits);
    Ok(())
}

impl<'a> Function<'a> {
    pub(super) fn name(&self, local: LocalId) -> &'a str {
        self.item.text(self.db, self.body[local].ident.range)
    }

    pub(super) fn is_param(&self, local: LocalId) -> bool {
        self.body[local].kind == LocalKind::Param
    }

    pub(super) fn has_variable(&self, name: &str) -> bool {
        self.variables.contains(&Name::new(name))
    }

    pub(super) fn can_call(&self, name: &str) -> bool {
        self.program.can_call(name) && !self.has_variable(name)
    }

    /// Refuses what both dialects take, and understand differently.
    fn refuse_other_meanings(&self) -> Result<(), String> {
        let refuse = |expr, reason| {
            Err(self
                .program
                .refusal(self.item, self.body.expr_range(expr), reason))
        };
        for (_, stmt) in self.body.stmts() {
            if let Stmt::Assign { value, .. }
            | Stmt::Declare {
                value: Some(value), ..
            } = *stmt
                && holds_unsized_array(self.db, self.types.ty(value))
            {
                return refuse(
                    value,
                    "gives an array another name, where the full dialect would copy it",
                );
            }
        }
        for (_, expr) in self.body.exprs() {
            if let Expr::Index { index, .. } = *expr
                && matches!(self.types.constant(index), Some(..0))
            {
                return refuse(
                    index,
                    "has a negative index, which the full dialect counts from the end",
                );
            }
        }
        Ok(())
    }

    /// `x = 0.0` says that `x` is a float, where `x = 0` needs a declaration.
    fn widen_assigned_ints(&mut self) {
        for (id, _) in self.body.stmts() {
            if let Some((local, Some(value))) = assignment(self.body, id)
                && *self.types.local_ty(local) == Ty::Float
                && self.kind(value) != Kind::Float
            {
                self.cast(value, Kind::Float);
            }
        }
    }

    fn find_headers(&mut self, node: Node) {
        match (node.kind(), node.exprs().next()) {
            (WhileStmt, Some(test)) => {
                _ = self.loop_tests.insert(node.range().start(), test.range())
            }
            (Clause, Some(test)) => {
                _ = self
                    .conditions
                    .insert(test.unparenthesized().range().start(), test.range())
            }
            _ => {}
        }
        let inner = node.children();
        (inner.filter(|it| matches!(it.kind(), Block | Clause | IfStmt | WhileStmt)))
            .for_each(|it| self.find_headers(it));
    }

    fn range(&self, stmt: StmtId) -> TextRange {
        self.item
            .syntax(self.db)
            .chunk
            .trimmed(self.body.stmt_range(stmt))
    }

    fn block(&self, block: &[StmtId], edits: &mut Edits) {
        let (mut position, mut is_empty) = (0, true);
        while let Some(&id) = block.get(position) {
            let is_last = position + 1 == block.len();
            if self.is_needless(id, edits) && !(is_last && is_empty) {
                edits.remove(self.range(id));
            } else if let Some((count, text)) = self.construction(&block[position..], edits) {
                position += count - 1;
                edits.replace(self.range(id).cover(self.range(block[position])), text);
                is_empty = false;
            } else {
                self.stmt(id, edits);
                is_empty = false;
            }
            position += 1;
        }
    }

    fn stmt(&self, id: StmtId, edits: &mut Edits) {
        let (stmt, range) = (&self.body[id], self.range(id));
        match *stmt {
            Stmt::Declare { local, value } => edits.replace(range, self.declaration(local, value)),
            Stmt::Assign { target, value } if let Some(update) = self.update(target, value) => {
                edits.replace(range, update);
            }
            Stmt::While {
                condition,
                ref body,
                ..
            } => {
                let header = TextRange::new(range.start(), self.loop_tests[&range.start()].end());
                let Some(count) = self.counts.get(&id) else {
                    edits.replace(header, format!("while {}", self.bare_text(condition)));
                    return self.block(body, edits);
                };
                edits.replace(header, self.header(id, count));
                edits.remove(self.range(count.increment));
                self.block(&body[..body.len() - 1], edits);
            }
            _ => {
                for expr in stmt.exprs() {
                    let own = self.body.expr_range(expr);
                    let with_brackets = self.conditions.get(&own.start()).copied().unwrap_or(own);
                    let is_plain = !self
                        .item
                        .text(self.db, with_brackets)
                        .contains(['\n', '\r']);
                    match with_brackets != own && is_plain {
                        true => edits.replace(with_brackets, format!(" {}", self.text(expr))),
                        false => edits.replace(own, self.text(expr)),
                    }
                }
                stmt.blocks().for_each(|block| self.block(block, edits));
            }
        }
    }

    /// Only a declared variable may have the name of a function or a type that is used beside it.
    fn needs_annotation(&self, local: LocalId) -> bool {
        let name = &self.body[local].ident.name;
        name == "_"
            || self.item.called_names(self.db).binary_search(name).is_ok()
            || self.program.defines(Namespace::Classes, name)
            || matches!(name.as_str(), "int" | "float" | "Array" | "Diff")
            || Intrinsic::named(name, ladera_hir::Dialect::Classic).is_some()
    }

    fn is_number(&self, expr: ExprId) -> bool {
        let unsigned = match self.body[expr] {
            Expr::Unary { operand, .. } => operand,
            _ => expr,
        };
        matches!(self.body[unsigned], Expr::Int(_) | Expr::Float(_))
    }

    /// Whether a variable that is assigned `value` gets its declared type and the same number.
    fn shows_type(&self, local: LocalId, value: ExprId) -> bool {
        // The full dialect works out a variable made of literals alone in double precision.
        let may_be_literal = |local| {
            let writes = self.uses.writes_of(local);
            let last = writes
                .last()
                .and_then(|it| assignment(self.body, it.stmt?)?.1);
            !self.is_param(local) && writes.len() <= 2 && last.is_some_and(|it| self.is_number(it))
        };
        let is_constant = || {
            parts(self.body, value).all(|part| match self.body[part] {
                Expr::Local(local) => may_be_literal(local),
                _ => !matches!(
                    self.types.callee(part),
                    Some(Callee::Function(_) | Callee::Intrinsic(Intrinsic::ThreadId))
                ),
            })
        };
        let kind = Kind::of(self.types.local_ty(local));
        self.kind(value) == kind && (kind != Kind::Float || self.is_number(value) || !is_constant())
    }

    /// Whether it is a declaration, or sets a counter, and its value is never read.
    fn is_needless(&self, id: StmtId, edits: &Edits) -> bool {
        let Some((local, value)) = assignment(self.body, id) else {
            return false;
        };
        let place = self.uses.place_of(id);
        let next = place
            .block
            .get(place.position + 1)
            .and_then(|it| self.counts.get(it));
        let is_moved =
            matches!(next, Some(Count { start: Start::Moved(from, _), .. }) if *from == id);
        let is_inferred = || {
            let values = self.uses.writes_of(local).iter();
            let mut values = values.filter_map(|write| assignment(self.body, write.stmt?)?.1);
            !self.needs_annotation(local) && values.all(|value| self.shows_type(local, value))
        };
        let is_counter = self.counters.contains(&local);
        let can_go = match self.body[id] {
            Stmt::Declare { .. } => {
                (is_counter || !edits.has_comment(self.range(id))) && is_inferred()
            }
            _ => is_counter,
        };
        (is_moved || value.is_none_or(|value| self.is_number(value)))
            && can_go
            && edits.is_alone(self.range(id))
            && !self.uses.is_live_after(id, local)
    }

    fn declaration(&self, local: LocalId, value: Option<ExprId>) -> String {
        let (name, is_inferred) = (self.name(local), !self.needs_annotation(local));
        let ty = match &self.body[local].kind {
            LocalKind::Declared(written) => self.program.type_text(self.item, written),
            _ => String::new(),
        };
        match (value, self.types.local_ty(local)) {
            (Some(value), _) if is_inferred && self.shows_type(local, value) => {
                format!("{name} = {}", self.bare_text(value))
            }
            (Some(value), _) => format!("{name}: {ty} = {}", self.bare_text(value)),
            (None, Ty::Int) if is_inferred => format!("{name} = 0"),
            (None, Ty::Float) if is_inferred => format!("{name} = 0.0"),
            (None, _) => format!("{name}: {ty}"),
        }
    }

    /// `target += other` and its kin, if that is what the assignment does.
    fn update(&self, target: ExprId, value: ExprId) -> Option<String> {
        let (op, &Expr::Binary { lhs, rhs, .. }) = (self.operator(value)?, &self.body[value])
        else {
            return None;
        };
        let (place, root) = (self.text(target), self.body.place_root(target));
        let is_target = |expr| {
            self.body.place_root(expr) == root
                && self.text(expr).split_whitespace().collect::<String>()
                    == place.split_whitespace().collect::<String>()
        };
        let other = match op {
            _ if op.is_test() || self.types.conversion(value).is_some() => return None,
            _ if is_target(lhs) => rhs,
            BinaryOp::Add | BinaryOp::Mul if is_target(rhs) => lhs,
            _ => return None,
        };
        // A call that writes would make the order of the reads matter.
        let is_pure = |expr| self.uses.writes_in(self.body.expr_range(expr)).is_empty();
        (is_pure(value) && !place.contains(['\n', '\r']))
            .then(|| format!("{place} {}= {}", op.spellings().0, self.bare_text(other)))
    }

    /// A constructor's call for a declaration and the assignments of its fields, and how many statements that is.
    fn construction(&self, block: &[StmtId], edits: &Edits) -> Option<(usize, String)> {
        let Stmt::Declare { local, value: None } = self.body[block[0]] else {
            return None;
        };
        let Ty::Struct(
            owner @ Struct {
                class: Some(class),
                order: 0,
                ..
            },
        ) = self.types.local_ty(local)
        else {
            return None;
        };
        let (class, count) = (class.name(self.db), owner.fields(self.db).len());
        let values = block
            .get(1..=count)?
            .iter()
            .enumerate()
            .map(|(number, &stmt)| match self.body[stmt] {
                Stmt::Assign { target, value }
                    if let Expr::Field { base, .. } = self.body[target] =>
                {
                    let is_next = self.body[base] == Expr::Local(local)
                        && self.types.field_number(target) == Some(number);
                    (is_next && !self.uses.names(value, local)).then(|| self.text(value))
                }
                _ => None,
            });
        let call = format!(
            "{class}({})",
            values.collect::<Option<Vec<_>>>()?.join(", ")
        );
        let is_returned = block.get(count + 1).is_some_and(|&next| {
            matches!(self.body[next], Stmt::Return(Some(value)) if self.body[value] == Expr::Local(local))
        });
        let (count, text) = match is_returned {
            true => (count + 2, format!("return {call}")),
            false => (count + 1, format!("{} = {call}", self.name(local))),
        };
        const MAX_WIDTH: usize = 100;
        let is_clear = text.len() <= MAX_WIDTH
            && !edits.has_comment(self.uses.span(&block[..count]))
            && !self.needs_annotation(local)
            && !self.has_variable(class)
            && !self.program.defines(Namespace::Functions, class);
        is_clear.then_some((count, text))
    }
}
