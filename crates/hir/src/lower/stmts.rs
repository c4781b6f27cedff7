//! Statements and variables.

use ladera_syntax::Node;
use ladera_syntax::SyntaxKind::{self, *};

use super::items::is_docstring;
use super::{Lowering, ident, identifiers, literals};
use crate::{
    Arm, Block, Code, Diagnostic, ExprId, Help, Ident, Local, LocalId, LocalKind, Safety, Stmt,
    StmtId, TypeRef, TypeRefKind,
};

impl Lowering<'_> {
    /// The block of a compound statement or a clause.
    pub(super) fn block_of(&mut self, parent: Node) -> Block {
        let statements = parent
            .child(SyntaxKind::Block)
            .into_iter()
            .flat_map(Node::children);
        statements.map(|node| self.stmt(node)).collect()
    }

    pub(super) fn bind(&mut self, ident: Ident, kind: LocalKind) -> LocalId {
        let id = LocalId(self.body.locals.len() as u32);
        self.variables.insert(ident.name.clone(), id);
        self.body.locals.push(Local { ident, kind });
        id
    }

    pub(super) fn declare(&mut self, ident: Ident, kind: LocalKind) -> LocalId {
        if let Some(first) = self
            .variables
            .get(&ident.name)
            .map(|&first| &self.body[first])
            && matches!(first.kind, LocalKind::Param | LocalKind::Declared(_))
            && !self.chunk.is_damaged(first.ident.range.start())
        {
            let message = format!("`{}` is already declared in this function", ident.name);
            let help = match kind {
                LocalKind::Param => "give each parameter its own name",
                _ => "choose another name, or leave out the type to assign to the first variable",
            };
            let duplicate = Diagnostic::new(Code::DuplicateVariable, ident.range, message);
            self.report(
                duplicate
                    .note(first.ident.range, "first declared here")
                    .help(help),
            );
        }
        self.bind(ident, kind)
    }

    /// Makes a variable of unknown type for each new name below `node`.
    pub(super) fn bind_unknown(&mut self, node: Node) {
        for ident in identifiers(node) {
            if !self.variables.contains_key(&ident.name) {
                self.bind(ident, LocalKind::Unknown);
            }
        }
    }

    fn stmt(&mut self, node: Node) -> StmtId {
        let stmt = match node.kind() {
            DeclareStmt => self.declaration(node),
            AssignStmt => self.assign(node),
            IfStmt => self.if_stmt(node),
            WhileStmt => self.while_stmt(node),
            ForStmt => self.for_stmt(node),
            ReturnStmt => Stmt::Return(node.exprs().next().map(|value| self.expr(value))),
            ExprStmt => self.expr_stmt(node),
            _ => self.refused_stmt(node),
        };
        self.body.stmts.push(stmt);
        self.body.stmt_ranges.push(node.range());
        StmtId(self.body.stmts.len() as u32 - 1)
    }

    fn declaration(&mut self, node: Node) -> Stmt {
        let mut exprs = node.exprs();
        let target = exprs.next();
        let value = exprs.next().map(|value| self.expr(value));
        if let (Some(name), Some(annotation)) =
            (target.and_then(Node::as_name), node.child(Annotation))
        {
            let mut ty = self.annotation(annotation);
            if self.chunk.is_damaged(name.range.start()) && self.variables.contains_key(name.text) {
                ty.kind = TypeRefKind::Error;
            }
            return Stmt::Declare {
                local: self.declare(ident(name), LocalKind::Declared(ty)),
                value,
            };
        }
        let range = target.unwrap_or(node).range();
        let refused = Diagnostic::new(
            Code::NotAssignable,
            range,
            "only a plain name can be declared",
        );
        self.report(refused.help("leave out the type to assign to a field or an element"));
        other(value, [])
    }

    fn assign(&mut self, node: Node) -> Stmt {
        let mut exprs = node.exprs();
        let (Some(target), Some(value)) = (exprs.next(), exprs.next()) else {
            return other([], []);
        };
        let is_pattern = matches!(target.unparenthesized().kind(), TupleExpr | ListExpr);
        if is_pattern || exprs.next().is_some() {
            let what = if is_pattern {
                "unpacking"
            } else {
                "a chained assignment"
            };
            self.extension(
                node.range(),
                what,
                Some("assign one variable at a time".into()),
            );
            let mut parts: Vec<Node> = node.exprs().collect();
            let value = parts
                .pop()
                .map(|value| self.quietly(|this| this.expr(value)));
            parts
                .into_iter()
                .for_each(|target| self.bind_unknown(target));
            return other(value, []);
        }
        let value = self.expr(value);
        if let Some(name) = target.as_name().map(ident)
            && !self.variables.contains_key(&name.name)
        {
            let is_doubtful = self.may_be_declared(&name.name);
            self.bind(
                name,
                if is_doubtful {
                    LocalKind::Unknown
                } else {
                    LocalKind::Assigned
                },
            );
        }
        Stmt::Assign {
            target: self.expr(target),
            value,
        }
    }

    fn if_stmt(&mut self, node: Node) -> Stmt {
        let (mut arms, mut otherwise) = (Vec::new(), Block::default());
        for clause in node.children() {
            if clause.token(ElseKw).is_some() && clause.child(Error).is_none() {
                otherwise = self.block_of(clause);
            } else {
                let condition = self.expr_or_missing(clause.exprs().next(), clause);
                arms.push(Arm {
                    condition,
                    body: self.block_of(clause),
                });
            }
        }
        Stmt::If {
            arms: arms.into(),
            otherwise,
        }
    }

    fn while_stmt(&mut self, node: Node) -> Stmt {
        let (mut test, mut max_iter) = (node.exprs().next(), 0);
        match test {
            Some(pair) if pair.unparenthesized().kind() == TupleExpr => {
                test = pair.unparenthesized().exprs().next();
                max_iter = self.max_iter(pair.unparenthesized());
            }
            Some(test) => {
                let help = Help::new(
                    "say how often it runs at most: `while (condition, max_iter := 100):`",
                );
                let help = match test.token(RParen).filter(|_| test.kind() == ParenExpr) {
                    Some(close) => help.replace(close.range, ", max_iter := 100)"),
                    None => help.wrap(test.range(), "(", ", max_iter := 100)"),
                };
                let keyword = node
                    .token(WhileKw)
                    .map_or(test.range(), |keyword| keyword.range);
                self.extension(
                    keyword.cover(test.range()),
                    "a `while` without `max_iter`",
                    Some(help),
                );
                // `while True:` is one construct.
                if test.as_literal().is_some() {
                    return Stmt::Other {
                        exprs: [].into(),
                        blocks: self.loop_blocks(node).into(),
                    };
                }
            }
            None => {}
        }
        let condition = self.expr_or_missing(test, node);
        match <[Block; 1]>::try_from(self.loop_blocks(node)) {
            Ok([body]) => Stmt::While {
                condition,
                max_iter,
                body,
            },
            Err(blocks) => other([condition], blocks),
        }
    }

    fn max_iter(&mut self, pair: Node) -> u32 {
        let parts: Vec<Node> = pair.exprs().map(Node::unparenthesized).collect();
        let binding: Vec<Node> = match parts[..] {
            [_, binding] if binding.kind() == NamedExpr => binding.exprs().collect(),
            _ => Vec::new(),
        };
        let malformed = |range, message| Diagnostic::new(Code::SyntaxError, range, message);
        let error = match binding[..] {
            [name, _] if name.as_name().is_none_or(|name| name.text != "max_iter") => {
                malformed(name.range(), "expected `max_iter`")
                    .help(Help::did_you_mean(name.range(), "max_iter"))
            }
            [_, value] => match literals::count(value) {
                // The bound is only a hint, so a huge one may stand for any other.
                Some(count) => return count.min(i32::MAX as u64) as u32,
                None => malformed(
                    value.range(),
                    "`max_iter` must be a number literal without a sign",
                ),
            },
            _ => malformed(pair.range(), "expected `(condition, max_iter := N)`"),
        };
        self.report(error);
        0
    }

    /// The body of a loop, and its `else` block if it has one.
    fn loop_blocks(&mut self, node: Node) -> Vec<Block> {
        let mut blocks = vec![self.block_of(node)];
        if let Some(clause) = node.child(Clause) {
            let keyword = clause
                .token(ElseKw)
                .map_or(clause.range(), |keyword| keyword.range);
            self.unsupported(keyword, "`else` after a loop");
            blocks.push(self.block_of(clause));
        }
        blocks
    }

    fn for_stmt(&mut self, node: Node) -> Stmt {
        let mut exprs = node.exprs();
        let (target, iterable) = (exprs.next(), exprs.next());
        let keyword = node
            .tokens()
            .next()
            .map_or(node.range(), |keyword| keyword.range);
        let header = iterable.map_or(keyword, |iterable| keyword.cover(iterable.range()));
        let help = "count with an int variable in `while (i < n, max_iter := N):`";
        self.extension(header, "a `for` loop", Some(help.into()));
        let values = iterable.map(|iterable| self.quietly(|this| this.expr(iterable)));
        let counts = iterable.and_then(|iterable| iterable.as_application(ArgList));
        match target.and_then(Node::as_name).map(ident) {
            Some(counter)
                if counts
                    .is_some_and(|(callee, _)| matches!(callee.text, "range" | "parallel"))
                    && !self.variables.contains_key(&counter.name) =>
            {
                let ty = TypeRef {
                    kind: TypeRefKind::Name("int".into()),
                    range: counter.range,
                };
                self.bind(counter, LocalKind::Declared(ty));
            }
            _ => target
                .into_iter()
                .for_each(|target| self.bind_unknown(target)),
        }
        other(values, self.loop_blocks(node))
    }

    fn expr_stmt(&mut self, node: Node) -> Stmt {
        if is_docstring(node) {
            self.docstring(node.range());
            return other([], []);
        }
        let refused = self.diagnostics.len() + self.extensions.len();
        let value = self.expr_or_missing(node.exprs().next(), node);
        let help = match self.body[value] {
            crate::Expr::Call { .. } => return Stmt::Call(value),
            crate::Expr::Binary {
                op: crate::BinaryOp::Equal,
                ..
            } => "to assign, write `=` instead of `==`",
            _ => "assign it to a variable, or return it",
        };
        if self.diagnostics.len() + self.extensions.len() == refused {
            let message = "this value is not used: only a call can stand alone as a statement";
            self.report(Diagnostic::new(Code::UnsupportedSyntax, node.range(), message).help(help));
        }
        other([value], [])
    }

    /// Reports a statement that classic loma lacks, and keeps what can be understood of it.
    fn refused_stmt(&mut self, node: Node) -> Stmt {
        let range = node.range();
        let Some(keyword) = node.tokens().next().filter(|_| node.kind() != Error) else {
            return other([], [self.block_of(node)]);
        };
        match node.kind() {
            AugAssignStmt => {
                let help = self.spelled_out(node, keyword.text.trim_end_matches('='));
                self.extension(keyword.range, format!("`{}`", keyword.text), help);
                let exprs: Vec<ExprId> = node.exprs().map(|part| self.expr(part)).collect();
                return other(exprs, []);
            }
            PassStmt => self.extension(
                range,
                "`pass`",
                Some("remove it; a block needs at least one real statement".into()),
            ),
            BreakStmt | ContinueStmt => {
                let help = "keep a flag in an int variable, and test it in the loop's condition or an `if`";
                self.extension(range, format!("`{}`", keyword.text), Some(help.into()));
            }
            AssertStmt => self.extension(keyword.range, "`assert`", None),
            FunctionDef => {
                let name = node.token(SyntaxKind::Ident).unwrap_or(keyword);
                self.extension(
                    name.range,
                    "a nested function",
                    Some("move it to the top level".into()),
                );
                self.bind(ident(name), LocalKind::Unknown);
                return other([], []);
            }
            ClassDef | ImportStmt | TypeAliasStmt => {
                self.unsupported(
                    keyword.range,
                    &format!("`{}` inside a function", keyword.text),
                );
                return other([], []);
            }
            _ => self.unsupported_keyword(keyword),
        }
        let exprs: Vec<ExprId> = match node.kind() {
            AssertStmt => node
                .exprs()
                .map(|part| self.quietly(|this| this.expr(part)))
                .collect(),
            _ => Vec::new(),
        };
        let mut blocks = Vec::new();
        let clauses = node
            .children()
            .filter(|child| matches!(child.kind(), Clause | CaseStmt));
        for clause in std::iter::once(node).chain(clauses) {
            if matches!(clause.kind(), WithStmt | CaseStmt | Clause | ScopeStmt) {
                let header = clause
                    .children()
                    .filter(|child| child.kind() != SyntaxKind::Block);
                let named = clause
                    .tokens()
                    .filter(|token| token.kind == SyntaxKind::Ident)
                    .map(ident);
                self.damaged_names.extend(
                    header
                        .flat_map(identifiers)
                        .chain(named)
                        .map(|ident| ident.name),
                );
            }
            blocks.push(self.block_of(clause));
        }
        other(exprs, blocks)
    }

    /// `x += y` as `x = x + y`.
    fn spelled_out(&self, node: Node, operator: &str) -> Option<Help> {
        let mut exprs = node
            .exprs()
            .filter(|_| matches!(operator, "+" | "-" | "*" | "/"));
        let (target, value) = (self.text(exprs.next()?.range()), exprs.next()?);
        let (open, close) = if value.kind() == BinaryExpr {
            ("(", ")")
        } else {
            ("", "")
        };
        let text = format!(
            "{target} = {target} {operator} {open}{}{close}",
            self.text(value.range())
        );
        // Written out, a call in the target would run twice.
        let safety = match target.contains(['(', '\n', '\r']) || text.contains(['\n', '\r']) {
            true => Safety::Guess,
            false => Safety::IfItChecks,
        };
        let help = Help::new("write the assignment out").replace(node.range(), text);
        Some(help.with_safety(safety))
    }
}

fn other(exprs: impl IntoIterator<Item = ExprId>, blocks: impl IntoIterator<Item = Block>) -> Stmt {
    Stmt::Other {
        exprs: exprs.into_iter().collect(),
        blocks: blocks.into_iter().collect(),
    }
}
