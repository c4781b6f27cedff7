//! Where each variable can be named.

use ladera_hir::{Clause, Expr, LocalId, TextRange, TextSize};
use ladera_syntax::Encoding;
use ladera_syntax::SyntaxKind::*;
use ladera_typeck::{Ty, infer};

use super::{Role, Words};

impl Words<'_> {
    /// The nested function or comprehension that a variable belongs to; `None` for the whole item.
    pub(crate) fn scope(&self, local: LocalId) -> Option<TextRange> {
        self.scopes.get_or_init(|| self.find_scopes())[local.index()]
    }

    fn find_scopes(&self) -> Vec<Option<TextRange>> {
        let (body, chunk) = (self.item.body(self.db), &self.item.syntax(self.db).chunk);
        let mut scopes = vec![None; body.locals().len()];
        let mut functions = vec![None; body.nested().len()];
        let extent = |expr| {
            let range = chunk.trimmed(body.expr_range(expr));
            // What the parser skipped was most likely meant to be inside.
            let rest = chunk.text()[range.end().into()..]
                .split(['\n', '\r'])
                .next();
            let rest = || TextSize::of(rest.unwrap_or_default());
            let skipped = chunk.is_damaged(range.end()).then(rest).unwrap_or_default();
            Some(range.cover_offset(range.end() + skipped) + self.start)
        };
        for (id, expr) in body.exprs() {
            match expr {
                Expr::Function(nested) => functions[nested.index()] = extent(id),
                Expr::Comprehension { clauses, .. } => {
                    let targets = clauses.iter().flat_map(|clause| match *clause {
                        Clause::For { target, .. } => body.targets(target),
                        Clause::If(_) => Vec::new(),
                    });
                    for target in targets {
                        if let Expr::Local(local) = body[target] {
                            scopes[local.index()] = extent(id);
                        }
                    }
                }
                _ => {}
            }
        }
        for (scope, (_, local)) in scopes.iter_mut().zip(body.locals()) {
            *scope = scope.or_else(|| functions[local.owner?.index()]);
        }
        scopes
    }

    pub(crate) fn is_in_scope(&self, local: LocalId, offset: TextSize) -> bool {
        let Some(scope) = self.is_full().then(|| self.scope(local)).flatten() else {
            return true;
        };
        // A nested function goes on in the blank lines below it, as far as they are indented.
        let continues = || {
            let chunk = &self.item.syntax(self.db).chunk;
            let column = |at| chunk.position(at - self.start, Encoding::Utf8).column;
            let mut between = self.count_before(scope.end())..self.count_before(offset);
            self.kind(self.count_before(scope.start())) == DefKw
                && between.all(|index| self.kind(index) == Newline)
                && column(offset) > column(scope.start())
        };
        scope.contains_inclusive(offset) || offset > scope.end() && continues()
    }

    /// The names after `for` and `lambda` that a syntax error kept from becoming variables with types.
    pub(crate) fn loose_variables(&self) -> Vec<usize> {
        let is_broken = self.is_full() && !self.item.syntax(self.db).chunk.errors().is_empty();
        let is_untyped = |role| match role {
            Role::Local(local) => *infer(self.db, self.item).local_ty(local) == Ty::Error,
            _ => role == Role::Unknown,
        };
        let (mut found, mut is_binding) = (Vec::new(), false);
        for (index, word) in self.list.iter().enumerate().filter(|_| is_broken) {
            match word.kind {
                ForKw | LambdaKw => is_binding = true,
                Ident if is_binding && is_untyped(word.role) => found.push(index),
                Ident | Comma | LParen | RParen => {}
                _ => is_binding = false,
            }
        }
        found
    }
}
