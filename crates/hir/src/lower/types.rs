//! Annotations.

use ladera_syntax::SyntaxKind::*;
use ladera_syntax::{Node, Token};

use super::{Lowering, literals};
use crate::{Code, Diagnostic, Direction, Help, TextRange, TypeRef, TypeRefKind, name};

pub(super) fn error_type(range: TextRange) -> TypeRef {
    TypeRef {
        kind: TypeRefKind::Error,
        range,
    }
}

impl Lowering<'_> {
    /// The type in an `Annotation` node.
    pub(super) fn annotation(&mut self, annotation: Node) -> TypeRef {
        match annotation.exprs().next() {
            Some(node) => self.type_ref(node),
            None => error_type(annotation.range()),
        }
    }

    /// A parameter's direction and type.
    pub(super) fn param_annotation(
        &mut self,
        param: Node,
        name: Token,
    ) -> (Option<Direction>, TypeRef) {
        let unannotated = |range| {
            let message = format!(
                "the parameter `{}` must be marked `In[...]` or `Out[...]`",
                name.text
            );
            Diagnostic::new(Code::FuncArgNotAnnotated, range, message)
        };
        let Some(node) = param
            .child(Annotation)
            .and_then(|annotation| annotation.exprs().next())
        else {
            let help = format!(
                "give it a direction and a type, as in `{} : In[float]`",
                name.text
            );
            let mut help = Help::new(help);
            if param.range() == name.range {
                help = help.replace(TextRange::empty(name.range.end()), " : In[float]");
            }
            self.report(unannotated(name.range).help(help));
            return (None, error_type(name.range));
        };
        let refused = self.diagnostics.len() + self.extensions.len();
        let ty = self.type_ref(node);
        let direction = match node.as_application(Subscript).map(|(head, _)| head.text) {
            // The parser has reported `in`.
            Some("In" | "in") => Some(Direction::In),
            Some("Out" | "InOut") => Some(Direction::Out),
            _ if self.diagnostics.len() + self.extensions.len() > refused => None,
            // A bare `In` or `Out` is reported as a type that lacks its brackets.
            _ if node
                .as_name()
                .is_some_and(|name| matches!(name.text, "In" | "Out")) =>
            {
                None
            }
            _ if self.dialect == crate::Dialect::Full => {
                let help = Help::new("mark it `In`").wrap(node.range(), "In[", "]");
                self.extension(
                    node.range(),
                    "a parameter without `In` or `Out`",
                    Some(help),
                );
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
        (direction, ty)
    }

    fn type_ref(&mut self, node: Node) -> TypeRef {
        let range = node.range();
        if self.chunk.is_damaged(range.end())
            && node.as_name().is_none()
            && !self.text(range).ends_with(']')
        {
            return error_type(range);
        }
        if let Some(token) = node.as_name() {
            let name = name(token.text);
            if self.type_params.contains(&name) {
                return error_type(range);
            }
            return TypeRef {
                kind: TypeRefKind::Name(name),
                range: token.range,
            };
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
            return error_type(range);
        };
        let mut arguments: Vec<Node> = brackets.exprs().collect();
        if let [only] = arguments[..]
            && only.unparenthesized().kind() == TupleExpr
        {
            arguments = only.unparenthesized().exprs().collect();
        }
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
            ("Array", &[element]) => TypeRefKind::Array(Box::new(self.type_ref(element)), None),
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
            ("Array", &[element, length]) => match (self.type_ref(element), self.length(length)) {
                (element, Some(length)) => TypeRefKind::Array(Box::new(element), Some(length)),
                _ => TypeRefKind::Error,
            },
            _ => {
                self.refuse_application(head, range, arguments.len());
                TypeRefKind::Error
            }
        };
        TypeRef { kind, range }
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

    fn length(&mut self, node: Node) -> Option<u32> {
        let range = node.range();
        match literals::count(node) {
            Some(length @ 1..=0x7fff_ffff) => return Some(length as u32),
            Some(1..) => {
                let message = format!("an array can have at most {} elements", i32::MAX);
                self.report(Diagnostic::new(Code::LimitExceeded, range, message));
            }
            _ if matches!(node.unparenthesized().kind(), Literal | PrefixExpr) => {
                let message = "the length of an array must be a number of at least 1";
                self.report(Diagnostic::new(Code::InvalidType, range, message));
            }
            _ if !self.type_params.is_empty() => {}
            _ => self.extension(
                range,
                "a length that is not a literal",
                Some("write the number itself".into()),
            ),
        }
        None
    }
}

const CONSTRUCTORS: [&str; 4] = ["In", "Out", "Array", "Diff"];
