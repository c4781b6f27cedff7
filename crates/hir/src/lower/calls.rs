//! Calls, fields and subscripts.

use ladera_syntax::Node;
use ladera_syntax::SyntaxKind::{self, *};

use super::{Lowering, ident};
use crate::{Code, Diagnostic, Expr, ExprId, Help, LocalKind, TextRange};

impl Lowering<'_> {
    pub(super) fn postfix(&mut self, node: Node) -> ExprId {
        let mut steps = node.children().peekable();
        let head = steps.next();
        let is_called = steps.peek().is_some_and(|next| next.kind() == ArgList);
        let mut base = match head.and_then(Node::as_name).filter(|_| is_called) {
            Some(name) => self.callee(ident(name)),
            None => self.expr_or_missing(head, node),
        };
        let mut is_by_name = is_called && head.and_then(Node::as_name).is_some();
        while let Some(step) = steps.next() {
            let is_called = steps.peek().is_some_and(|next| next.kind() == ArgList);
            if self.is_classic()
                && !std::mem::take(&mut is_by_name)
                && (is_called || step.kind() == ArgList)
            {
                let rest: Vec<Node> = std::iter::once(step).chain(steps).collect();
                return self.indirect_call(node, base, &rest);
            }
            let range = TextRange::new(node.range().start(), step.range().end());
            base = match (step.kind(), step.token(SyntaxKind::Ident)) {
                (ArgList, _) => self.call(base, step, range),
                (Subscript, _) => self.subscript(base, step, range),
                (_, Some(field)) => self.add(
                    Expr::Field {
                        base,
                        field: ident(field),
                    },
                    range,
                ),
                _ => self.add(Expr::Other([base].into()), range),
            };
        }
        base
    }

    fn callee(&mut self, name: crate::Ident) -> ExprId {
        let (range, variable) = (name.range, self.variables.get(&name.name));
        // In classic loma a variable hides no function.
        let may_be_function = |local: &crate::LocalId| {
            !self.is_classic()
                || matches!(
                    self.body[*local].kind,
                    LocalKind::Bound | LocalKind::Unknown
                )
        };
        self.add(
            variable
                .filter(may_be_function)
                .map_or(Expr::Name(name), Expr::Local),
            range,
        )
    }

    fn call(&mut self, callee: ExprId, arguments: Node, range: TextRange) -> ExprId {
        let lower = |this: &mut Self| this.arguments(callee, arguments);
        if let Some(keyword) = arguments.child(KeywordArg) {
            let help = "pass the arguments in order, without names";
            self.extension(keyword.range(), "a keyword argument", Some(help.into()));
        } else if !matches!(self.body[callee], Expr::Local(_)) {
            let call = lower(self);
            return self.add(call, range);
        }
        self.add_extended(range, lower)
    }

    fn arguments(&mut self, callee: ExprId, list: Node) -> Expr {
        const FORMS: [&str; 6] = [
            "fwd_diff",
            "rev_diff",
            "grad",
            "value_and_grad",
            "jacobian",
            "hessian",
        ];
        let is_derivative =
            matches!(&self.body[callee], Expr::Name(it) if FORMS.contains(&it.name.as_str()));
        let (mut args, mut keywords) = (Vec::new(), Vec::new());
        for argument in list.children() {
            if let (KeywordArg, Some(keyword)) =
                (argument.kind(), argument.token(SyntaxKind::Ident))
            {
                // The names after `wrt=` are the operand's parameters, never variables.
                let hidden = (is_derivative && keyword.text == "wrt")
                    .then(|| std::mem::take(&mut self.variables));
                args.push(self.expr_or_missing(argument.exprs().next(), argument));
                self.variables = hidden.unwrap_or_else(|| std::mem::take(&mut self.variables));
                keywords.push(ident(keyword));
            } else if argument.kind().is_expr() {
                args.push(self.expr(argument));
                if !keywords.is_empty() {
                    let message = "an argument without a name cannot follow one that has a name";
                    self.report(Diagnostic::new(
                        Code::SyntaxError,
                        argument.range(),
                        message,
                    ));
                    return Expr::Other(args.into());
                }
            }
        }
        Expr::Call {
            callee,
            args: args.into(),
            keywords: keywords.into(),
        }
    }

    fn subscript(&mut self, base: ExprId, brackets: Node, range: TextRange) -> ExprId {
        let has_axes = brackets.token(Comma).is_some();
        let lower = |this: &mut Self| {
            let parts: Box<[ExprId]> = brackets.exprs().map(|part| this.position(part)).collect();
            let index = match *parts {
                [] => return Expr::Other([base].into()),
                [only] if !has_axes => only,
                _ => this.add(Expr::Tuple(parts), brackets.range()),
            };
            Expr::Index { base, index }
        };
        if let Some(slice) = brackets.child(SliceExpr) {
            self.extension(slice.range(), "a slice", None);
        } else if has_axes {
            self.extension(
                brackets.range(),
                "an index with several axes",
                Some("write `a[i][j]`".into()),
            );
        } else {
            let index = lower(self);
            return self.add(index, range);
        }
        self.add_extended(range, lower)
    }

    /// An index or a slice.
    fn position(&mut self, node: Node) -> ExprId {
        if node.kind() != SliceExpr {
            return self.expr(node);
        }
        let mut bounds = [None; 2];
        for part in node.exprs() {
            let colons = node
                .tokens()
                .filter(|colon| colon.range.end() <= part.range().start());
            match bounds.get_mut(colons.count()) {
                Some(bound) => *bound = Some(self.expr(part)),
                None => {
                    let refused = Diagnostic::new(
                        Code::UnsupportedSyntax,
                        part.range(),
                        "a slice has no step",
                    );
                    self.report(refused.help(
                        "pick the elements in a comprehension: `[a[2 * i] for i in range(n)]`",
                    ));
                    return self.add(
                        Expr::Other(bounds.into_iter().flatten().collect()),
                        node.range(),
                    );
                }
            }
        }
        let [start, end] = bounds;
        self.add(Expr::Slice { start, end }, node.range())
    }

    /// In a classic file, a call of anything but a name, with all the `steps` that follow `base`.
    fn indirect_call(&mut self, node: Node, base: ExprId, steps: &[Node]) -> ExprId {
        let callee = TextRange::new(node.range().start(), steps[0].range().end());
        // A name that is no variable is a module or a generic function.
        let base = Some(base).filter(|&base| !matches!(self.body[base], Expr::Name(_)));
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
}
