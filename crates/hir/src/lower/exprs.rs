//! Expressions. The parser's flat chains become nested by id, which costs no stack.

use ladera_syntax::SyntaxKind::*;
use ladera_syntax::{Element, MAX_DEPTH, Node, Token};

use super::variables::Binding;
use super::{Lowering, ident, literals};
use crate::{BinaryOp, Code, Diagnostic, Expr, ExprId, Help, Safety, TextRange, UnaryOp};

impl Lowering<'_> {
    pub(super) fn add(&mut self, expr: Expr, range: TextRange) -> ExprId {
        self.body.exprs.push(expr);
        self.body.expr_ranges.push(range);
        ExprId(self.body.exprs.len() as u32 - 1)
    }

    /// `node`, or a stand-in at the end of `parent` if a syntax error left it out.
    pub(super) fn expr_or_missing(&mut self, node: Option<Node>, parent: Node) -> ExprId {
        match node {
            Some(node) => self.expr(node),
            None => self.add(
                Expr::Other([].into()),
                TextRange::empty(parent.range().end()),
            ),
        }
    }

    /// What a `for` runs over. A tuple that is written there is the array of its parts.
    pub(super) fn iterable(&mut self, node: Option<Node>, parent: Node) -> ExprId {
        let iterable = self.expr_or_missing(node, parent);
        if let Expr::Tuple(parts) = &self.body[iterable] {
            self.body.exprs[iterable.index()] = Expr::List(parts.clone());
        }
        iterable
    }

    pub(super) fn expr(&mut self, node: Node) -> ExprId {
        let node = node.unparenthesized();
        let expr = match (node.kind(), node.elements().next()) {
            (NameExpr, Some(Element::Token(token))) => {
                let ident = ident(token);
                match self.variables.get(&ident.name) {
                    Some(local) => Expr::Local(local),
                    None if self.may_be_declared(&ident.name) => Expr::Other([].into()),
                    None => Expr::Name(ident),
                }
            }
            (Literal, Some(Element::Token(token))) if token.kind == Str => self.string(node),
            (Literal, Some(Element::Token(token))) => self.literal(token, false),
            (PrefixExpr, _) => return self.prefix(node),
            (BinaryExpr, _) => return self.binary(node),
            (PostfixExpr, _) => return self.postfix(node),
            _ => self.compound(node),
        };
        self.add(expr, node.range())
    }

    fn literal(&mut self, token: Token, is_negated: bool) -> Expr {
        let out_of_range = |message| Diagnostic::new(Code::LiteralOutOfRange, token.range, message);
        match token.kind {
            Int => {
                let (wrapped, exact) = literals::int_value(token.text);
                if exact.is_none_or(|exact| exact > i32::MAX as u64 + u64::from(is_negated)) {
                    let message = format!(
                        "this number does not fit a 32-bit `int`, and wraps to {}",
                        wrapped as i32
                    );
                    self.report(
                        out_of_range(message)
                            .help("if it is meant as a float, give it a decimal point"),
                    );
                }
                return Expr::Int(wrapped as i32);
            }
            Float => {
                let value = literals::float_value(token.text);
                if value.is_infinite() || self.is_classic() && (value as f32).is_infinite() {
                    self.report(out_of_range(
                        "this number does not fit a 32-bit `float`, and becomes infinity".into(),
                    ));
                }
                return Expr::Float(value);
            }
            TrueKw | FalseKw => {
                let value = i32::from(token.kind == TrueKw);
                let help = Help::new(format!("write `{value}`"))
                    .replace(token.range, value.to_string())
                    .with_safety(Safety::Safe);
                self.extension(token.range, format!("`{}`", token.text), Some(help));
                return if self.is_classic() {
                    Expr::Int(value)
                } else {
                    Expr::Bool(value != 0)
                };
            }
            Str => self.unsupported(token.range, "arithmetic on strings"),
            Imaginary => self.unsupported(token.range, "complex numbers"),
            _ => self.unsupported_keyword(token),
        }
        Expr::Other([].into())
    }

    fn string(&mut self, node: Node) -> Expr {
        self.extension(node.range(), "a string", None);
        match node
            .tokens()
            .map(|token| literals::text_value(token.text))
            .collect()
        {
            _ if self.is_classic() => {}
            Some(text) => return Expr::Text(String::into_boxed_str(text)),
            None => {
                let message = "loma has no f-strings or bytes";
                let refused = Diagnostic::new(Code::UnsupportedSyntax, node.range(), message);
                self.report(
                    refused.help("pass the values beside the text: `print(\"loss\", loss)`"),
                );
            }
        }
        Expr::Other([].into())
    }

    /// Adds a construct of the full dialect. A classic file has refused it, and knows no type for it.
    pub(super) fn add_extended(
        &mut self,
        range: TextRange,
        lower: impl FnOnce(&mut Self) -> Expr,
    ) -> ExprId {
        let expr = self.extended(lower);
        let id = self.add(expr, range);
        match self.is_classic() {
            true => self.add(Expr::Other([id].into()), range),
            false => id,
        }
    }

    fn prefix(&mut self, node: Node) -> ExprId {
        let operators: Vec<Token> = node.tokens().collect();
        let operand = node.exprs().next();
        let mut value = match operand
            .and_then(Node::as_literal)
            .filter(|token| token.kind != Str)
        {
            Some(token) => {
                let literal = self.literal(
                    token,
                    operators.last().is_some_and(|last| last.kind == Minus),
                );
                self.add(literal, token.range)
            }
            None => self.expr_or_missing(operand, node),
        };
        let awaited = operators.iter().find(|operator| operator.kind == AwaitKw);
        if let Some(&refused) = awaited.or(operators.iter().find(|operator| operator.kind != Minus))
        {
            let what = format!("the prefix `{}`", refused.text);
            match refused.kind {
                AwaitKw => self.unsupported_keyword(refused),
                NotKw => self.extension(
                    refused.range,
                    "`not`",
                    Some("compare with zero: `(a) == 0`".into()),
                ),
                Plus => self.extension(
                    refused.range,
                    what,
                    Some(Help::new("remove it").replace(refused.range, "")),
                ),
                _ => self.extension(refused.range, what, None),
            }
        }
        for operator in operators.iter().rev() {
            let op = match operator.kind {
                Minus => UnaryOp::Neg,
                NotKw => UnaryOp::Not,
                Tilde => UnaryOp::Invert,
                _ => UnaryOp::Plus,
            };
            value = self.add(
                Expr::Unary { op, operand: value },
                operator.range.cover_offset(node.range().end()),
            );
        }
        value
    }

    fn binary(&mut self, node: Node) -> ExprId {
        let range = node.range();
        if let Some(operator) = node
            .tokens()
            .find(|token| matches!(token.kind, InKw | IsKw | NotKw))
        {
            self.unsupported(
                operator.range,
                if operator.kind == IsKw {
                    "`is`"
                } else {
                    "`in` test"
                },
            );
            let parts = self.parts(node, None);
            return self.add(Expr::Other(parts), range);
        }
        if self.is_classic() {
            self.note_extended_operator(node);
        }
        let mut ops = node
            .tokens()
            .filter_map(|token| BinaryOp::written(token.text))
            .peekable();
        let first = ops.peek().copied();
        let is_comparison =
            first.is_some_and(|op| op.is_test() && !matches!(op, BinaryOp::And | BinaryOp::Or));
        let is_long = node.tokens().nth(1).is_some();
        if is_long && (is_comparison || first == Some(BinaryOp::Pow)) {
            let ops: Box<[BinaryOp]> = ops.collect();
            return self.add_extended(range, |this| this.chain(node, ops));
        }
        if first == Some(BinaryOp::MatMul) && self.is_classic() {
            let parts = self.parts(node, None);
            return self.add(Expr::Other(parts), range);
        }
        let mut operands = node.exprs();
        let mut lhs = self.expr_or_missing(operands.next(), node);
        for op in ops {
            let operand = operands.next();
            let rhs = self.expr_or_missing(operand, node);
            let range = TextRange::new(range.start(), operand.unwrap_or(node).range().end());
            lhs = self.add(Expr::Binary { op, lhs, rhs }, range);
        }
        lhs
    }

    /// A chain that does not group from the left: of comparisons, or of powers.
    fn chain(&mut self, node: Node, ops: Box<[BinaryOp]>) -> Expr {
        let mut parts = node.exprs();
        let operands: Box<[ExprId]> = (0..=ops.len())
            .map(|_| self.expr_or_missing(parts.next(), node))
            .collect();
        if ops[0] != BinaryOp::Pow {
            return Expr::Compare { operands, ops };
        }
        if ops.len() > MAX_DEPTH as usize {
            let message = format!("`**` nests more than {MAX_DEPTH} levels deep here");
            self.report(Diagnostic::new(Code::LimitExceeded, node.range(), message));
            return Expr::Other(operands);
        }
        let (op, mut rhs) = (BinaryOp::Pow, operands[ops.len()]);
        for &lhs in operands[1..ops.len()].iter().rev() {
            let range = self.body.expr_range(lhs).cover_offset(node.range().end());
            rhs = self.add(Expr::Binary { op, lhs, rhs }, range);
        }
        let lhs = operands[0];
        Expr::Binary { op, lhs, rhs }
    }

    /// Notes the first thing in a chain that classic loma lacks.
    fn note_extended_operator(&mut self, node: Node) {
        for (position, operator) in node.tokens().enumerate() {
            let help = match (operator.kind, position) {
                (Plus | Minus | Star | Slash, _)
                | (Lt | LtEq | Gt | GtEq | EqEq | AndKw | OrKw, 0) => continue,
                (AndKw | OrKw, _) => {
                    let pair = node
                        .exprs()
                        .take(2)
                        .map(Node::range)
                        .reduce(TextRange::cover);
                    let help = Help::new("group the operands in pairs").wrap(
                        pair.unwrap_or(node.range()),
                        "(",
                        ")",
                    );
                    self.extension(
                        operator.range,
                        format!("`{}` with more than two operands", operator.text),
                        Some(help),
                    );
                    return;
                }
                (Lt | LtEq | Gt | GtEq | EqEq | NotEq, 1..) => {
                    let help = "join two comparisons with `and`: `a < b and b < c`";
                    self.extension(node.range(), "a chained comparison", Some(help.into()));
                    return;
                }
                (NotEq, _) => Some("write `(a == b) == 0`"),
                (Percent, _) => Some("for ints that are not negative, write `a - a / b * b`"),
                (SlashSlash, _) => Some("`/` on two ints already drops the fraction, towards zero"),
                (StarStar | Caret, _) => Some("for a power, write `pow(a, b)`"),
                _ => None,
            };
            self.extension(
                operator.range,
                format!("the operator `{}`", operator.text),
                help.map(Help::from),
            );
            return;
        }
    }

    /// `first` and the outermost expressions below `node`, which has been refused.
    pub(super) fn parts(&mut self, node: Node, first: Option<ExprId>) -> Box<[ExprId]> {
        let below = node.children().flat_map(|child| {
            let is_expr = child.kind().is_expr();
            is_expr
                .then_some(child)
                .into_iter()
                .chain(child.exprs().filter(move |_| !is_expr))
        });
        self.quietly(|this| {
            first
                .into_iter()
                .chain(below.map(|part| this.expr(part)))
                .collect()
        })
    }

    pub(super) fn all(&mut self, node: Node) -> Box<[ExprId]> {
        node.exprs().map(|part| self.expr(part)).collect()
    }

    /// An expression in brackets or with keywords, of which classic loma has none.
    fn compound(&mut self, node: Node) -> Expr {
        let range = node.range();
        let (what, help, lower): (_, _, fn(&mut Self, Node) -> Expr) = match node.kind() {
            TupleExpr => (
                "a tuple",
                Some("use a struct, or `Out` parameters"),
                |this, node| Expr::Tuple(this.all(node)),
            ),
            ListExpr => (
                "a list",
                Some("declare an array, and assign each element"),
                |this, node| Expr::List(this.all(node)),
            ),
            ConditionalExpr => (
                "a conditional expression",
                Some("use an `if` statement"),
                Self::conditional,
            ),
            Comprehension => ("a comprehension", None, Self::comprehension),
            LambdaExpr => ("a `lambda`", None, Self::lambda),
            _ => return self.refused_expr(node),
        };
        self.extension(range, what, help.map(Help::from));
        let expr = self.extended(|this| lower(this, node));
        match self.is_classic() {
            true => Expr::Other([self.add(expr, range)].into()),
            false => expr,
        }
    }

    fn conditional(&mut self, node: Node) -> Expr {
        let mut parts = node.exprs();
        let mut next = |this: &mut Self| this.expr_or_missing(parts.next(), node);
        let (mut values, mut conditions) = (vec![next(self)], Vec::new());
        for _ in node.tokens().filter(|token| token.kind == IfKw) {
            conditions.push(next(self));
            values.push(next(self));
        }
        Expr::Conditional {
            conditions: conditions.into(),
            values: values.into(),
        }
    }

    fn comprehension(&mut self, node: Node) -> Expr {
        let written = node
            .children()
            .filter(|child| matches!(child.kind(), ForClause | IfClause));
        if written.count() > MAX_DEPTH as usize {
            let message = format!("this comprehension has more than {MAX_DEPTH} clauses");
            self.report(Diagnostic::new(Code::LimitExceeded, node.range(), message));
            return Expr::Other([].into());
        }
        self.scoped(|this| {
            let mut clauses = Vec::new();
            for clause in node.children() {
                let mut parts = clause.exprs();
                match (clause.kind(), parts.next()) {
                    (ForClause, Some(target)) => {
                        if let Some(keyword) = clause.token(AsyncKw) {
                            this.unsupported_keyword(keyword);
                        }
                        let iterable = this.iterable(parts.next(), clause);
                        let target = this.target(target, Binding::Fresh);
                        clauses.push(crate::Clause::For { target, iterable });
                    }
                    (IfClause, test) => {
                        clauses.push(crate::Clause::If(this.expr_or_missing(test, clause)))
                    }
                    _ => {}
                }
            }
            Expr::Comprehension {
                value: this.expr_or_missing(node.exprs().next(), node),
                clauses: clauses.into(),
                is_list: node.token(LBracket).is_some(),
            }
        })
    }

    fn refused_expr(&mut self, node: Node) -> Expr {
        let range = node.range();
        match node.kind() {
            BraceExpr => self.unsupported(range, "dictionaries or sets"),
            NamedExpr => self.unsupported(range, "`:=`, except in `max_iter := N`"),
            StarExpr => self.unsupported(range, "`*` or `**` unpacking"),
            YieldExpr => self.unsupported(range, "`yield`"),
            _ => {}
        }
        for child in node.children() {
            match child.kind() {
                ForClause => child
                    .exprs()
                    .take(1)
                    .for_each(|target| self.bind_unknown(target)),
                NameExpr if node.kind() == NamedExpr && child.range().start() == range.start() => {
                    self.bind_unknown(child)
                }
                _ => {}
            }
        }
        Expr::Other(self.parts(node, None))
    }
}
