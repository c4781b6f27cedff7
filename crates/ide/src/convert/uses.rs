//! Where a function reads and writes its variables, and whether a value is ever read.

use ladera_hir::{Body, Expr, ExprId, LocalId, Stmt, StmtId, TextRange, TextSize};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub(super) struct Write {
    pub(super) offset: TextSize,
    pub(super) local: LocalId,
    /// `None` for a declaration.
    pub(super) place: Option<ExprId>,
    /// The statement, if it gives the whole variable a value.
    pub(super) stmt: Option<StmtId>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Place<'a> {
    pub(super) block: &'a [StmtId],
    pub(super) position: usize,
    pub(super) parent: Option<StmtId>,
    /// The innermost loop around it.
    pub(super) in_loop: Option<StmtId>,
}

/// What a run of statements does with the value that a variable has before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Replaced,
    Kept,
    Read,
}

pub(super) struct Uses<'a> {
    body: &'a Body,
    places: Vec<Place<'a>>,
    /// For each variable, where it is named, in order.
    mentions: Vec<Vec<TextSize>>,
    /// In order; and the same for each variable.
    writes: Vec<Write>,
    writes_of: Vec<Vec<Write>>,
    /// The loops that give their counter its first value themselves.
    pub(super) binders: FxHashMap<StmtId, LocalId>,
}

/// The part of a sorted list that lies in `range`.
fn within<T>(list: &[T], range: TextRange, offset: impl Fn(&T) -> TextSize) -> &[T] {
    let before = |limit| list.partition_point(|it| offset(it) < limit);
    &list[before(range.start())..before(range.end())]
}

/// The variable that a statement gives a value as a whole, and that value unless it is a declaration's zero.
pub(super) fn assignment(body: &Body, stmt: StmtId) -> Option<(LocalId, Option<ExprId>)> {
    match body[stmt] {
        Stmt::Declare { local, value } => Some((local, value)),
        Stmt::Assign { target, value } if let Expr::Local(local) = body[target] => {
            Some((local, Some(value)))
        }
        _ => None,
    }
}

impl<'a> Uses<'a> {
    pub(super) fn new(body: &'a Body, written: Vec<ExprId>) -> Self {
        let mut uses = Uses {
            body,
            places: vec![Place::default(); body.stmts().len()],
            mentions: vec![Vec::new(); body.locals().len()],
            writes: Vec::new(),
            writes_of: vec![Vec::new(); body.locals().len()],
            binders: FxHashMap::default(),
        };
        uses.place(body.top(), None, None);
        for (id, expr) in body.exprs() {
            if let Expr::Local(local) = expr {
                uses.mentions[local.index()].push(body.expr_range(id).start());
            }
        }
        let mut assigned = FxHashMap::default();
        for (id, stmt) in body.stmts() {
            match *stmt {
                Stmt::Declare { local, .. } => {
                    let offset = body[local].ident.range.start();
                    uses.mentions[local.index()].push(offset);
                    let (place, stmt) = (None, Some(id));
                    uses.writes.push(Write {
                        offset,
                        local,
                        place,
                        stmt,
                    });
                }
                Stmt::Assign { target, .. } if assignment(body, id).is_some() => {
                    assigned.insert(target, id);
                }
                _ => {}
            }
        }
        uses.writes.extend(written.into_iter().filter_map(|place| {
            Some(Write {
                offset: body.expr_range(place).start(),
                local: body.place_root(place)?,
                place: Some(place),
                stmt: assigned.get(&place).copied(),
            })
        }));
        uses.mentions.iter_mut().for_each(|list| list.sort());
        uses.writes.sort_by_key(|write| write.offset);
        for &write in &uses.writes {
            uses.writes_of[write.local.index()].push(write);
        }
        uses
    }

    fn place(&mut self, block: &'a [StmtId], parent: Option<StmtId>, in_loop: Option<StmtId>) {
        for (position, &stmt) in block.iter().enumerate() {
            self.places[stmt.index()] = Place {
                block,
                position,
                parent,
                in_loop,
            };
            let is_loop = matches!(self.body[stmt], Stmt::While { .. });
            for inner in self.body[stmt].blocks() {
                self.place(inner, Some(stmt), is_loop.then_some(stmt).or(in_loop));
            }
        }
    }

    pub(super) fn place_of(&self, stmt: StmtId) -> Place<'a> {
        self.places[stmt.index()]
    }

    pub(super) fn mentions_in(&self, local: LocalId, range: TextRange) -> &[TextSize] {
        within(&self.mentions[local.index()], range, |&offset| offset)
    }

    pub(super) fn names(&self, expr: ExprId, local: LocalId) -> bool {
        !self
            .mentions_in(local, self.body.expr_range(expr))
            .is_empty()
    }

    pub(super) fn writes_in(&self, range: TextRange) -> &[Write] {
        within(&self.writes, range, |write| write.offset)
    }

    pub(super) fn writes_of(&self, local: LocalId) -> &[Write] {
        &self.writes_of[local.index()]
    }

    pub(super) fn writes_of_in(&self, local: LocalId, range: TextRange) -> &[Write] {
        within(self.writes_of(local), range, |write| write.offset)
    }

    pub(super) fn span(&self, block: &[StmtId]) -> TextRange {
        let ends = block.first().zip(block.last());
        let range = |&stmt| self.body.stmt_range(stmt);
        ends.map_or_else(TextRange::default, |(first, last)| {
            range(first).cover(range(last))
        })
    }

    /// Whether the value that `local` has after `stmt` may be read.
    pub(super) fn is_live_after(&self, mut stmt: StmtId, local: LocalId) -> bool {
        loop {
            let place = self.place_of(stmt);
            match (
                self.fate(&place.block[place.position + 1..], local),
                place.parent,
            ) {
                (Fate::Read, _) => return true,
                (Fate::Replaced, _) | (_, None) => return false,
                (Fate::Kept, Some(parent)) => stmt = parent,
            }
            if matches!(self.body[stmt], Stmt::While { .. })
                && self.fate_in(stmt, local) == Fate::Read
            {
                return true;
            }
        }
    }

    fn fate(&self, mut block: &[StmtId], local: LocalId) -> Fate {
        while let Some(&next) = self.mentions_in(local, self.span(block)).first() {
            let after = block.partition_point(|&stmt| self.body.stmt_range(stmt).start() <= next);
            match self.fate_in(block[after - 1], local) {
                Fate::Kept => block = &block[after..],
                fate => return fate,
            }
        }
        Fate::Kept
    }

    fn fate_in(&self, id: StmtId, local: LocalId) -> Fate {
        let stmt = &self.body[id];
        let inner = || stmt.blocks().map(|block| self.fate(block, local)).max();
        match assignment(self.body, id) {
            _ if self.binders.get(&id) == Some(&local) => Fate::Replaced,
            Some((target, value))
                if target == local && !value.is_some_and(|it| self.names(it, local)) =>
            {
                Fate::Replaced
            }
            _ if stmt.exprs().into_iter().any(|it| self.names(it, local)) => Fate::Read,
            _ if matches!(stmt, Stmt::If { .. }) => inner().unwrap_or(Fate::Kept),
            _ => inner().unwrap_or(Fate::Kept).max(Fate::Kept),
        }
    }
}
