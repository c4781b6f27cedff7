//! Annotations.

use ladera_syntax::SyntaxKind::*;
use ladera_syntax::{Node, Token};

use super::{Lowering, ident, literals};
use crate::{BinaryOp, Code, Diagnostic, Direction, Help, TextRange, TypeRef, TypeRefKind, name};

impl Lowering<'_> {
    /// The type in an `Annotation` node.
    pub(super) fn annotation(&mut self, annotation: Node) -> TypeRef {
        match annotation.exprs().next() {
            Some(node) => self.type_ref(node),
            None => TypeRef::error(annotation.range()),
        }
    }

    /// A parameter's direction, whether that is left out, and its type.
    pub(super) fn param_annotation(
        &mut self,
        param: Node,
        name: Token,
    ) -> (Option<Direction>, bool, TypeRef) {
        let (needs, what, example) = match self.is_classic() {
            true => (
                "must be marked `In[...]` or `Out[...]`",
                "a direction and a type",
                " : In[float]",
            ),
            false => ("needs a type", "one", ": float"),
        };
        let unannotated = |range| {
            let message = format!("the parameter `{}` {needs}", name.text);
            Diagnostic::new(Code::FuncArgNotAnnotated, range, message)
        };
        let Some(node) = param
            .child(Annotation)
            .and_then(|annotation| annotation.exprs().next())
        else {
            let help = format!("give it {what}, as in `{}{example}`", name.text);
            let mut help = Help::new(help);
            if param.range() == name.range {
                help = help.replace(TextRange::empty(name.range.end()), example);
            }
            self.report(unannotated(name.range).help(help));
            return (None, true, TypeRef::error(name.range));
        };
        let refused = self.diagnostics.len() + self.extensions.len();
        let ty = self.type_ref(node);
        let direction = match node.as_application(Subscript).map(|(head, _)| head.text) {
            // The parser has reported `in`.
            Some("In" | "in") => Some(Direction::In),
            Some("InOut") if !self.is_classic() => Some(Direction::InOut),
            Some("Out" | "InOut") => Some(Direction::Out),
            _ if !self.is_classic() => return (Some(Direction::In), true, ty),
            _ if self.diagnostics.len() + self.extensions.len() > refused => None,
            // A bare `In` or `Out` is reported as a type that lacks its brackets.
            _ if node
                .as_name()
                .is_some_and(|name| matches!(name.text, "In" | "Out")) =>
            {
                None
            }
            _ => {
                let help = Help::new("if the function only reads it, mark it `In`").wrap(
                    node.range(),
                    "In[",
                    "]",
                );
                self.report(unannotated(param.range()).help(help));
                None
            }
        };
        (direction, false, ty)
    }

    pub(super) fn type_ref(&mut self, node: Node) -> TypeRef {
        let range = node.range();
        if self.chunk.is_damaged(range.end())
            && node.as_name().is_none()
            && !self.text(range).ends_with(']')
        {
            return TypeRef::error(range);
        }
        if let Some(token) = node.as_name() {
            let name = name(token.text);
            if self.type_params.contains(&name) {
                return TypeRef::error(range);
            }
            if name == "_" && !self.is_classic() {
                return TypeRef::hole(token.range);
            }
            return TypeRef {
                kind: TypeRefKind::Name(name),
                range: token.range,
            };
        }
        if let Some(text) = node
            .as_literal()
            .filter(|token| token.kind == Str && !self.is_classic())
        {
            return self.quoted_type(text);
        }
        if let Some(kind) = self.full_type(node.unparenthesized()) {
            return TypeRef { kind, range };
        }
        let Some((head, brackets)) = node.as_application(Subscript) else {
            let called = node
                .as_application(ArgList)
                .filter(|(head, _)| CONSTRUCTORS.contains(&head.text));
            let help = called
                .map(|(head, _)| Help::new(format!("use square brackets: `{}[...]`", head.text)));
            self.report(
                Diagnostic::new(Code::InvalidType, range, "this is not a type").maybe_help(help),
            );
            return TypeRef::error(range);
        };
        let arguments = arguments_in(brackets);
        let kind = match (head.text, &arguments[..]) {
            // As in the course compiler, a direction means nothing except around a parameter's type.
            ("In" | "in" | "Out", &[inner]) => return self.type_ref(inner),
            ("InOut", &[inner]) => {
                let help = Help::new("a classic function may read its `Out` parameters")
                    .replace(head.range, "Out");
                self.extension(head.range, "`InOut`", Some(help));
                return self.type_ref(inner);
            }
            ("Diff", &[inner]) => TypeRefKind::Diff(Box::new(self.type_ref(inner))),
            ("Array", &[element]) => {
                TypeRefKind::Array(Box::new(self.type_ref(element)), Vec::new())
            }
            ("Array", &[length, element])
                if literals::count(length).is_some() && element.as_literal().is_none() =>
            {
                let help = Help::new("swap them")
                    .replace(length.range(), self.text(element.range()))
                    .replace(element.range(), self.text(length.range()));
                let message = "an array's element type comes before its length";
                self.report(Diagnostic::new(Code::InvalidType, range, message).help(help));
                TypeRefKind::Error
            }
            ("Array", &[element, ref lengths @ ..]) if lengths.len() == 1 || !self.is_classic() => {
                let element = Box::new(self.type_ref(element));
                TypeRefKind::Array(
                    element,
                    lengths.iter().map(|&length| self.length(length)).collect(),
                )
            }
            _ => {
                self.refuse_application(head, range, arguments.len());
                TypeRefKind::Error
            }
        };
        TypeRef { kind, range }
    }

    /// Python needs quotes round a class's name inside that class.
    fn quoted_type(&mut self, text: Token) -> TypeRef {
        let (range, inside) = (text.range, text.text.trim_matches(['"', '\'']));
        if ladera_syntax::SyntaxKind::of_word(inside) == Some(Ident) {
            return TypeRef {
                kind: TypeRefKind::Name(name(inside)),
                range,
            };
        }
        let help = Help::new("leave out the quotes: the order of definitions is free")
            .replace(range, inside);
        self.report(
            Diagnostic::new(
                Code::InvalidType,
                range,
                "only a plain name can be a type in quotes",
            )
            .help(help),
        );
        TypeRef::error(range)
    }

    fn refuse_application(&mut self, head: Token, range: TextRange, count: usize) {
        match head.text {
            "Array" if count > 2 => {
                let help = "nest arrays, as in `Array[Array[float, 3], 2]`";
                self.extension(range, "an array with several axes", Some(help.into()));
            }
            known if CONSTRUCTORS.contains(&known) => {
                let message = format!("`{known}` takes one type, but is given {count}");
                self.report(Diagnostic::new(Code::InvalidType, range, message));
            }
            "int" | "float" => {
                let help = format!("an array is written `Array[{}, 3]`", head.text);
                self.report(
                    Diagnostic::new(Code::InvalidType, range, "this is not a type").help(help),
                );
            }
            other => match Help::spelling(head.range, other, CONSTRUCTORS) {
                Some(meant) => {
                    let unknown = Diagnostic::new(
                        Code::UnknownType,
                        head.range,
                        format!("there is no type `{other}`"),
                    );
                    self.report(unknown.help(meant));
                }
                None => self.extension(range, format!("the generic type `{other}[...]`"), None),
            },
        }
    }

    fn length(&mut self, node: Node) -> TypeRef {
        let range = node.range();
        match literals::count(node) {
            Some(_) if !self.is_classic() && literals::is_fraction(node) => return self.size(node),
            Some(length @ 1..=0x7fff_ffff) => {
                let kind = TypeRefKind::Int(length as i32);
                return TypeRef { kind, range };
            }
            Some(1..) => {
                let message = format!("an array can have at most {} elements", i32::MAX);
                self.report(Diagnostic::new(Code::LimitExceeded, range, message));
            }
            _ if matches!(node.unparenthesized().kind(), Literal | PrefixExpr) => {
                let message = "the length of an array must be a number of at least 1";
                self.report(Diagnostic::new(Code::InvalidType, range, message));
            }
            _ if !self.is_classic() => return self.argument(node),
            _ if !self.type_params.is_empty() => {}
            _ => self.extension(
                range,
                "a length that is not a literal",
                Some("write the number itself".into()),
            ),
        }
        TypeRef::error(range)
    }

    /// The forms of type that only the full dialect has: `module.name`, and applications of all but
    /// the constructors of classic loma.
    fn full_type(&mut self, node: Node) -> Option<TypeRefKind> {
        if self.is_classic() || node.kind() != PostfixExpr {
            return None;
        }
        let mut steps = node.children().peekable();
        let first = steps.next()?.as_name()?;
        let mut head = TypeRef {
            kind: TypeRefKind::Name(name(first.text)),
            range: first.range,
        };
        if let Some(member) = steps.next_if(|step| step.kind() == Field) {
            let (range, member) = (
                head.range.cover(member.range()),
                ident(member.token(Ident)?),
            );
            let kind = TypeRefKind::Member(Box::new(head), member);
            head = TypeRef { kind, range };
        } else if CONSTRUCTORS.contains(&first.text)
            || matches!(first.text, "in" | "InOut" | "int" | "float")
        {
            return None;
        }
        let brackets = match (steps.next(), steps.next()) {
            (None, _) => return Some(head.kind),
            (Some(brackets), None) if brackets.kind() == Subscript => brackets,
            _ => return None,
        };
        let takes_types = matches!(head.name(), Some("tuple" | "list" | "Callable"));
        let arguments =
            arguments_in(brackets)
                .into_iter()
                .map(|argument| match argument.as_name() {
                    Some(_) if takes_types => self.type_ref(argument),
                    _ => self.argument(argument),
                });
        Some(TypeRefKind::Apply(Box::new(head), arguments.collect()))
    }

    /// What stands in the brackets of a generic type: a type, a size or a shape.
    fn argument(&mut self, node: Node) -> TypeRef {
        let (node, range) = (node.unparenthesized(), node.range());
        let head = node.as_name().or_else(|| node.children().next()?.as_name());
        let is_variable = self.is_in_body
            && head.is_some_and(|head| self.variables.get(&name(head.text)).is_some());
        let is_typelike =
            node.kind() == NameExpr || node.kind() == PostfixExpr && node.child(ArgList).is_none();
        let kind = match (node.kind(), node.exprs().next()) {
            (StarExpr, Some(shape)) => TypeRefKind::Star(Box::new(self.type_ref(shape))),
            (ListExpr, _) => {
                TypeRefKind::List(node.exprs().map(|ty| self.parameter_type(ty)).collect())
            }
            (Literal, _) if node.token(NoneKw).is_some() => TypeRefKind::Nothing,
            (Literal, _) if node.token(Str).is_some() => return self.type_ref(node),
            (Literal, _) if node.token(Ellipsis).is_some() => {
                let refused = Diagnostic::new(Code::InvalidType, range, "a type has no `...`");
                self.report(
                    refused.help(
                        "name each part; for any number of values of one type, use `Array[T]`",
                    ),
                );
                TypeRefKind::Error
            }
            _ if is_typelike && !is_variable => return self.type_ref(node),
            _ if self.is_in_body && node.kind() != Literal => TypeRefKind::Value(self.expr(node)),
            _ => return self.size(node),
        };
        TypeRef { kind, range }
    }

    /// One of a `Callable`'s parameters, whose direction counts.
    fn parameter_type(&mut self, node: Node) -> TypeRef {
        let (ty, range) = (self.type_ref(node), node.range());
        let Some((head, _)) = node
            .as_application(Subscript)
            .filter(|(head, _)| matches!(head.text, "Out" | "InOut"))
        else {
            return ty;
        };
        let head = TypeRef {
            kind: TypeRefKind::Name(head.text.into()),
            range: head.range,
        };
        let kind = TypeRefKind::Apply(Box::new(head), vec![ty]);
        TypeRef { kind, range }
    }

    /// A size outside a body.
    pub(super) fn size(&mut self, node: Node) -> TypeRef {
        const MAX_TERMS: usize = 32;
        let (node, range) = (node.unparenthesized(), node.range());
        let whole = node
            .as_literal()
            .filter(|token| token.kind == Int)
            .and(literals::count(node));
        let call = node
            .as_application(ArgList)
            .filter(|(head, _)| matches!(head.text, "min" | "max" | "len"));
        let is_arithmetic = |token: Token| {
            matches!(
                token.kind,
                Plus | Minus | Star | SlashSlash | Percent | StarStar | Shl
            )
        };
        let groups_left = node.token(StarStar).is_none() || node.tokens().count() == 1;
        if let Some(value) = whole.and_then(|value| i32::try_from(value).ok()) {
            let kind = TypeRefKind::Int(value);
            return TypeRef { kind, range };
        } else if node.kind() == PrefixExpr
            && node.tokens().map(|sign| sign.kind).eq([Minus])
            && let Some(operand) = node.exprs().next()
        {
            let zero = TypeRef {
                kind: TypeRefKind::Int(0),
                range,
            };
            let kind = TypeRefKind::Binary(BinaryOp::Sub, Box::new([zero, self.size(operand)]));
            return TypeRef { kind, range };
        } else if let Some((head, arguments)) = call {
            let kind = TypeRefKind::Call(
                head.text.into(),
                arguments.children().map(|it| self.size(it)).collect(),
            );
            return TypeRef { kind, range };
        } else if node.kind() == BinaryExpr
            && node.tokens().all(is_arithmetic)
            && groups_left
            && node.exprs().count() <= MAX_TERMS
        {
            let mut ops = node
                .tokens()
                .filter_map(|token| BinaryOp::written(token.text));
            let operands: Vec<TypeRef> = node.exprs().map(|operand| self.size(operand)).collect();
            let join = |left: TypeRef, right: TypeRef| TypeRef {
                range: left.range.cover(right.range),
                kind: TypeRefKind::Binary(
                    ops.next().unwrap_or(BinaryOp::Add),
                    Box::new([left, right]),
                ),
            };
            return operands
                .into_iter()
                .reduce(join)
                .unwrap_or(TypeRef::error(range));
        } else if node.kind() == NameExpr
            || node.kind() == PostfixExpr
                && node.child(Field).is_some()
                && node.children().count() == 2
        {
            return self.type_ref(node);
        }
        let help = match node.token(Slash) {
            Some(slash) => Help::new("divide with `//`").replace(slash.range, "//"),
            None => "a size here is made of ints, size parameters, int parameters and constants, with `+ - * // %`, `min` and `max`".into(),
        };
        self.report(Diagnostic::new(Code::InvalidType, range, "this is not a size").help(help));
        TypeRef::error(range)
    }
}

const CONSTRUCTORS: [&str; 4] = ["In", "Out", "Array", "Diff"];

fn arguments_in(brackets: Node) -> Vec<Node> {
    let arguments: Vec<Node> = brackets.exprs().collect();
    match arguments[..] {
        [only] if only.unparenthesized().kind() == TupleExpr => {
            only.unparenthesized().exprs().collect()
        }
        _ => arguments,
    }
}
