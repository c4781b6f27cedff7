//! Expressions. The parser's flat chains become nested by id, which costs no stack.

use ladera_syntax::SyntaxKind::{self, *};
use ladera_syntax::{Element, Node, Token};

use super::{Lowering, ident, literals};
use crate::{BinaryOp, Code, Diagnostic, Expr, ExprId, Help, Safety, TextRange, UnaryOp, name};

impl Lowering<'_> {
    fn add(&mut self, expr: Expr, range: TextRange) -> ExprId {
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

    pub(super) fn expr(&mut self, node: Node) -> ExprId {
        let node = node.unparenthesized();
        let expr = match (node.kind(), node.elements().next()) {
            (NameExpr, Some(Element::Token(token))) => {
                let name = name(token.text);
                match self.variables.get(&name) {
                    Some(&local) => Expr::Local(local),
                    None if self.may_be_declared(&name) => Expr::Other([].into()),
                    None => Expr::Undeclared(name),
                }
            }
            (Literal, Some(Element::Token(token))) => self.literal(token, false),
            (PrefixExpr, _) => return self.prefix(node),
            (BinaryExpr, _) => return self.binary(node),
            (PostfixExpr, _) => return self.postfix(node),
            _ => self.refused_expr(node),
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
                if (value as f32).is_infinite() {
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
                return Expr::Int(value);
            }
            Str => self.extension(token.range, "a string", None),
            Imaginary => self.unsupported(token.range, "complex numbers"),
            _ => self.unsupported_keyword(token),
        }
        Expr::Other([].into())
    }

    fn prefix(&mut self, node: Node) -> ExprId {
        let operators: Vec<Token> = node.tokens().collect();
        let operand = node.exprs().next();
        let mut value = match operand.and_then(Node::as_literal) {
            Some(token) => {
                let literal = self.literal(
                    token,
                    operators.last().is_some_and(|last| last.kind == Minus),
                );
                self.add(literal, token.range)
            }
            None => self.expr_or_missing(operand, node),
        };
        if let Some(&refused) = operators.iter().find(|operator| operator.kind != Minus) {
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
        let is_plain = self.check_operators(node);
        if !is_plain {
            let parts = self.parts(node, None);
            return self.add(Expr::Other(parts), node.range());
        }
        let mut operands = node.exprs();
        let mut lhs = self.expr_or_missing(operands.next(), node);
        for op in node.tokens().filter_map(|token| binary_op(token.kind)) {
            let operand = operands.next();
            let rhs = self.expr_or_missing(operand, node);
            let range = TextRange::new(node.range().start(), operand.unwrap_or(node).range().end());
            lhs = self.add(Expr::Binary { op, lhs, rhs }, range);
        }
        lhs
    }

    /// Reports the first thing in a chain that classic loma lacks. Returns whether the chain means
    /// its operators applied from left to right.
    fn check_operators(&mut self, node: Node) -> bool {
        for (position, operator) in node.tokens().enumerate() {
            let help = match (operator.kind, position) {
                (Plus | Minus | Star | Slash, _)
                | (Lt | LtEq | Gt | GtEq | EqEq | AndKw | OrKw, 0) => continue,
                (InKw | IsKw | NotKw, _) => {
                    let what = if operator.kind == IsKw {
                        "`is`"
                    } else {
                        "`in` test"
                    };
                    self.unsupported(operator.range, what);
                    return false;
                }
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
                    return true;
                }
                (Lt | LtEq | Gt | GtEq | EqEq | NotEq, 1..) => {
                    let help = "join two comparisons with `and`: `a < b and b < c`";
                    self.extension(node.range(), "a chained comparison", Some(help.into()));
                    return false;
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
            let groups_left =
                !matches!(operator.kind, StarStar | NotEq) || node.tokens().count() == 1;
            return groups_left && node.tokens().all(|token| binary_op(token.kind).is_some());
        }
        true
    }

    fn postfix(&mut self, node: Node) -> ExprId {
        let range_to = |step: Node| TextRange::new(node.range().start(), step.range().end());
        let mut steps = node.children().peekable();
        let head = steps.next();
        let mut base = match head.and_then(Node::as_name).zip(steps.peek().copied()) {
            Some((callee, arguments)) if arguments.kind() == ArgList => {
                steps.next();
                let call = self.call(callee, arguments);
                self.add(call, range_to(arguments))
            }
            _ => self.expr_or_missing(head, node),
        };
        while let Some(step) = steps.next() {
            let is_called = steps.peek().is_some_and(|next| next.kind() == ArgList);
            if is_called || step.kind() == ArgList {
                let rest: Vec<Node> = std::iter::once(step).chain(steps).collect();
                return self.indirect_call(node, base, &rest);
            }
            let mut indices = step.exprs();
            let expr = match (step.token(SyntaxKind::Ident), indices.next()) {
                (Some(field), _) => Expr::Field {
                    base,
                    field: ident(field),
                },
                (_, Some(index)) if step.token(Comma).is_none() && index.kind() != SliceExpr => {
                    Expr::Index {
                        base,
                        index: self.expr(index),
                    }
                }
                _ => {
                    match step.child(SliceExpr) {
                        Some(slice) => self.extension(slice.range(), "a slice", None),
                        None => self.extension(
                            step.range(),
                            "an index with several axes",
                            Some("write `a[i][j]`".into()),
                        ),
                    }
                    Expr::Other(self.parts(step, Some(base)))
                }
            };
            base = self.add(expr, range_to(step));
        }
        base
    }

    fn call(&mut self, callee: Token, arguments: Node) -> Expr {
        let name = ident(callee);
        let is_nested =
            |local: &crate::LocalId| self.body[*local].kind == crate::LocalKind::Unknown;
        if let Some(keyword) = arguments.child(KeywordArg) {
            self.extension(
                keyword.range(),
                "a keyword argument",
                Some("pass the arguments in order, without names".into()),
            );
        } else if !self.variables.get(&name.name).is_some_and(is_nested) {
            return Expr::Call {
                callee: name,
                args: arguments
                    .exprs()
                    .map(|argument| self.expr(argument))
                    .collect(),
            };
        }
        Expr::Other(self.parts(arguments, None))
    }

    /// A call of anything but a name, with all the `steps` that follow `base`.
    fn indirect_call(&mut self, node: Node, base: ExprId, steps: &[Node]) -> ExprId {
        let callee = TextRange::new(node.range().start(), steps[0].range().end());
        // A name that is no variable is a module or a generic function.
        let base = Some(base).filter(|&base| !matches!(self.body[base], Expr::Undeclared(_)));
        match steps[0].token(SyntaxKind::Ident) {
            Some(function) if base.is_none() => {
                let help = Help::new("classic functions are called by their bare names")
                    .replace(callee, function.text);
                self.extension(callee, "a call through a module", Some(help));
            }
            Some(_) => self.extension(callee, "a method call", None),
            None => self.extension(callee, "a call of a computed function", None),
        }
        let mut parts = Vec::from_iter(base);
        for &step in steps.iter().filter(|step| step.kind() == ArgList) {
            parts.extend(self.parts(step, None));
        }
        self.add(Expr::Other(parts.into()), node.range())
    }

    /// `first` and the outermost expressions below `node`, which has been refused.
    fn parts(&mut self, node: Node, first: Option<ExprId>) -> Box<[ExprId]> {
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

    fn refused_expr(&mut self, node: Node) -> Expr {
        let range = node.range();
        match node.kind() {
            TupleExpr => self.extension(
                range,
                "a tuple",
                Some("use a struct, or `Out` parameters".into()),
            ),
            ListExpr => self.extension(
                range,
                "a list",
                Some("declare an array, and assign each element".into()),
            ),
            ConditionalExpr => self.extension(
                range,
                "a conditional expression",
                Some("use an `if` statement".into()),
            ),
            Comprehension => self.extension(range, "a comprehension", None),
            LambdaExpr => self.extension(range, "a `lambda`", None),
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
                ParamList => self.bind_unknown(child),
                NameExpr if node.kind() == NamedExpr && child.range().start() == range.start() => {
                    self.bind_unknown(child)
                }
                _ => {}
            }
        }
        Expr::Other(self.parts(node, None))
    }
}

fn binary_op(kind: SyntaxKind) -> Option<BinaryOp> {
    Some(match kind {
        Plus => BinaryOp::Add,
        Minus => BinaryOp::Sub,
        Star => BinaryOp::Mul,
        Slash => BinaryOp::Div,
        Lt => BinaryOp::Less,
        LtEq => BinaryOp::LessEqual,
        Gt => BinaryOp::Greater,
        GtEq => BinaryOp::GreaterEqual,
        EqEq => BinaryOp::Equal,
        AndKw => BinaryOp::And,
        OrKw => BinaryOp::Or,
        NotEq => BinaryOp::NotEqual,
        SlashSlash => BinaryOp::FloorDiv,
        Percent => BinaryOp::Rem,
        StarStar => BinaryOp::Pow,
        Amp => BinaryOp::BitAnd,
        Pipe => BinaryOp::BitOr,
        Caret => BinaryOp::BitXor,
        Shl => BinaryOp::Shl,
        Shr => BinaryOp::Shr,
        _ => return None,
    })
}
