//! Statements.

use ladera_syntax::Node;
use ladera_syntax::SyntaxKind::{self, *};

use super::items::is_docstring;
use super::variables::Binding;
use super::{Lowering, ident, identifiers, literals};
use crate::{
    Arm, BinaryOp, Block, Code, Diagnostic, Expr, ExprId, Help, LocalKind, Safety, Stmt, StmtId,
    TextRange, TypeRefKind,
};

impl Lowering<'_> {
    /// The block of a compound statement or a clause.
    pub(super) fn block_of(&mut self, parent: Node) -> Block {
        let statements = parent
            .child(SyntaxKind::Block)
            .into_iter()
            .flat_map(Node::children);
        self.in_block(|this| statements.map(|node| this.stmt(node)).collect())
    }

    pub(super) fn add_stmt(&mut self, stmt: Stmt, range: TextRange) -> StmtId {
        self.body.stmts.push(stmt);
        self.body.stmt_ranges.push(range);
        StmtId(self.body.stmts.len() as u32 - 1)
    }

    fn stmt(&mut self, node: Node) -> StmtId {
        let stmt = match node.kind() {
            DeclareStmt => self.declaration(node),
            AssignStmt => self.assign(node),
            AugAssignStmt => self.update(node),
            IfStmt => self.if_stmt(node),
            WhileStmt => self.while_stmt(node),
            ForStmt => self.for_stmt(node),
            ReturnStmt => {
                let is_none = |value: &Node| value.as_literal().is_some_and(|it| it.kind == NoneKw);
                let value = node
                    .exprs()
                    .next()
                    .filter(|value| self.is_classic() || !is_none(value));
                self.returns_value |= value.is_some();
                Stmt::Return(value.map(|value| self.expr(value)))
            }
            PassStmt => {
                let help = "remove it; a block needs at least one real statement";
                self.extension(node.range(), "`pass`", Some(help.into()));
                Stmt::Pass
            }
            kind @ (BreakStmt | ContinueStmt) => {
                let help = "keep a flag in an int variable, and test it in the loop's condition or an `if`";
                self.extension(
                    node.range(),
                    format!("`{}`", self.text(node.range())),
                    Some(help.into()),
                );
                if kind == BreakStmt {
                    Stmt::Break
                } else {
                    Stmt::Continue
                }
            }
            AssertStmt => self.assertion(node),
            FunctionDef if node.token(SyntaxKind::Ident).is_some() => self.nested_def(node),
            ExprStmt => self.expr_stmt(node),
            _ => self.refused_stmt(node),
        };
        self.add_stmt(stmt, node.range())
    }

    fn declaration(&mut self, node: Node) -> Stmt {
        let mut exprs = node.exprs();
        let target = exprs.next();
        let value = exprs.next().map(|value| self.expr(value));
        if let (Some(name), Some(annotation)) =
            (target.and_then(Node::as_name), node.child(Annotation))
        {
            let mut ty = self.annotation(annotation);
            if self.chunk.is_damaged(name.range.start()) && self.variables.get(name.text).is_some()
            {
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
        if !is_pattern && exprs.next().is_none() {
            let value = self.expr(value);
            let target = self.target(target, Binding::Assignment);
            return Stmt::Assign { target, value };
        }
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
        self.extended(|this| {
            let mut parts: Vec<Node> = node.exprs().collect();
            let value = this.expr_or_missing(parts.pop(), node);
            let targets: Box<[ExprId]> = parts
                .iter()
                .map(|&part| this.target(part, Binding::Unpacking))
                .collect();
            let target = match *targets {
                [only] => only,
                _ => this.add(Expr::Each(targets), target.range()),
            };
            Stmt::Assign { target, value }
        })
    }

    fn update(&mut self, node: Node) -> Stmt {
        let (operator, mut exprs) = (node.token(AugmentedEq), node.exprs());
        let op = operator.and_then(|operator| {
            let symbol = operator.text.trim_end_matches('=');
            if self.is_classic() {
                let (what, help) = (
                    format!("`{}`", operator.text),
                    self.spelled_out(node, symbol),
                );
                self.extension(operator.range, what, help);
            }
            BinaryOp::written(symbol)
        });
        let [target, value] = [(); 2].map(|()| self.expr_or_missing(exprs.next(), node));
        match op {
            Some(op) => Stmt::Update { target, op, value },
            None => other([target, value], []),
        }
    }

    fn assertion(&mut self, node: Node) -> Stmt {
        let keyword = node
            .token(AssertKw)
            .map_or(node.range(), |keyword| keyword.range);
        self.extension(keyword, "`assert`", None);
        self.extended(|this| {
            let mut parts = node.exprs();
            let condition = this.expr_or_missing(parts.next(), node);
            let message = parts.next().map(|message| this.expr(message));
            if let Some(extra) = parts.next() {
                let message = "`assert` takes a condition, and at most one message";
                this.report(Diagnostic::new(Code::SyntaxError, extra.range(), message));
            }
            Stmt::Assert { condition, message }
        })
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
        let (mut test, mut max_iter) = (node.exprs().next(), None);
        match test {
            Some(pair) if pair.unparenthesized().kind() == TupleExpr => {
                test = pair.unparenthesized().exprs().next();
                max_iter = Some(self.max_iter(pair.unparenthesized()));
            }
            Some(test) if self.is_classic() => {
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
            _ => {}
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
        if let Some(keyword) = node.token(AsyncKw) {
            self.unsupported_keyword(keyword);
        }
        let head = iterable.and_then(|iterable| iterable.as_application(ArgList));
        let is_parallel = head.is_some_and(|(callee, _)| callee.text == "parallel");
        let iterable = self.extended(|this| this.iterable(iterable, node));
        let lower = |this: &mut Self| {
            let (first, binding) = (
                this.body.locals.len(),
                if is_parallel {
                    Binding::Fresh
                } else {
                    Binding::Loop
                },
            );
            let target = match target {
                Some(target) => this.extended(|this| this.target(target, binding)),
                None => this.expr_or_missing(None, node),
            };
            let blocks = this.loop_blocks(node);
            this.end_loop(target, first);
            match <[Block; 1]>::try_from(blocks) {
                Ok([body]) => Stmt::For {
                    target,
                    iterable,
                    body,
                },
                Err(blocks) => other([], blocks),
            }
        };
        if is_parallel {
            self.scoped(lower)
        } else {
            lower(self)
        }
    }

    fn expr_stmt(&mut self, node: Node) -> Stmt {
        if is_docstring(node) {
            self.docstring(node.range());
            return Stmt::Pass;
        }
        let is_ellipsis = |value: Node| {
            value
                .as_literal()
                .is_some_and(|token| token.kind == Ellipsis)
        };
        if !self.is_classic() && node.exprs().any(is_ellipsis) {
            return Stmt::Pass;
        }
        let refused = self.diagnostics.len() + self.extensions.len();
        let value = self.expr_or_missing(node.exprs().next(), node);
        let help = match self.body[value] {
            Expr::Call { .. } => return Stmt::Call(value),
            Expr::Binary {
                op: BinaryOp::Equal,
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

    /// Reports a statement that loma lacks, and keeps what can be understood of it.
    fn refused_stmt(&mut self, node: Node) -> Stmt {
        let Some(keyword) = node.tokens().next().filter(|_| node.kind() != Error) else {
            return other([], [self.block_of(node)]);
        };
        match node.kind() {
            FunctionDef => return other([], []),
            ClassDef | ImportStmt | TypeAliasStmt => {
                self.unsupported(
                    keyword.range,
                    &format!("`{}` inside a function", keyword.text),
                );
                return other([], []);
            }
            _ => self.unsupported_keyword(keyword),
        }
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
        other([], blocks)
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
