//! Top-level statements.

use ladera_syntax::Node;
use ladera_syntax::SyntaxKind::{self, *};

use super::{Lowering, ident, identifiers};
use crate::{
    AliasDecl, Code, ConstantDecl, Decl, DerivativeDecl, Diagnostic, Help, Mode, Name, Stmt,
    TextRange, TypeRef, TypeRefKind, closest,
};

/// An assignment of one of these, with its brackets, is an alias.
const TYPE_HEADS: [&str; 7] = ["Array", "Vec", "Mat", "Diff", "tuple", "list", "Callable"];

/// The built-in functions that have derivatives. They are no items, so such a derivative is a constant.
const MATH: [&str; 17] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "sqrt", "pow",
    "exp", "expm1", "log", "log1p", "erf",
];

impl Lowering<'_> {
    pub(super) fn item(&mut self, node: Node) -> Decl {
        let name = node.token(SyntaxKind::Ident).map(ident);
        let names = |node| {
            Decl::Other(
                identifiers(node)
                    .into_iter()
                    .map(|ident| ident.name)
                    .collect(),
            )
        };
        let meant = self.mangled_names(node);
        match (node.kind(), name) {
            _ if !meant.is_empty() => {
                let written = identifiers(node).into_iter().map(|ident| ident.name);
                return Decl::Other(written.chain(meant).collect());
            }
            (FunctionDef, Some(name)) => return Decl::Function(self.function(node, name, None)),
            (ClassDef, Some(name)) => return Decl::Class(self.class(node, name)),
            (Error, _) => return names(node),
            _ if self.chunk.is_damaged(node.range().start()) => return names(node),
            (FunctionDef | ClassDef, None) => return names(node),
            (AssignStmt, _) => return self.assignment(node),
            (ExprStmt, _) if is_docstring(node) => {}
            (ImportStmt, _) if self.is_classic() => {}
            (ImportStmt, _) => return self.import(node),
            (DeclareStmt, _) if !self.is_classic() => return self.constant(node),
            (TypeAliasStmt, _) if !self.is_classic() => return self.alias(node),
            _ => {
                let first_line = self
                    .text(node.range())
                    .split(['\n', '\r'])
                    .next()
                    .unwrap_or_default();
                let range = TextRange::at(node.range().start(), crate::TextSize::of(first_line));
                let help = match self.is_classic() {
                    true => {
                        "the top level holds only functions, classes and derivatives such as `d_f = rev_diff(f)`"
                    }
                    false => {
                        "the top level holds only definitions: put what should run in `def main():`"
                    }
                };
                self.report(
                    Diagnostic::new(Code::IgnoredCode, range, "this statement is ignored")
                        .help(help),
                );
            }
        }
        Decl::Other(Vec::new())
    }

    /// What a definition may be called whose keyword and name are not two plain words.
    fn mangled_names(&self, node: Node) -> Vec<Name> {
        let start = match node.kind() {
            FunctionDef | ClassDef => node
                .tokens()
                .find(|token| matches!(token.kind, DefKw | ClassKw))
                .map(|keyword| keyword.range.end()),
            Error => Some(node.range().start()),
            _ => None,
        };
        let Some(start) = start.filter(|&start| self.chunk.is_damaged(start)) else {
            return Vec::new();
        };
        let header = self.text(TextRange::new(start, node.range().end()));
        let mut head = header
            .split(['(', '[', ':', '\n', '\r'])
            .next()
            .unwrap_or_default()
            .trim();
        if node.kind() == Error {
            head = head.strip_prefix("def").unwrap_or_default();
        } else if SyntaxKind::of_word(head) == Some(SyntaxKind::Ident) {
            return Vec::new();
        }
        let words = head.split(|c: char| !c.is_alphanumeric() && c != '_');
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        let joined = [words.concat(), words.join("_")];
        (words.into_iter().chain(joined.iter().map(String::as_str)))
            .map(|word| crate::name(word.trim_start_matches(char::is_numeric)))
            .filter(|name| !name.is_empty())
            .collect()
    }

    fn assignment(&mut self, node: Node) -> Decl {
        let mut targets: Vec<Node> = node.exprs().collect();
        let Some(value) = targets.pop() else {
            return Decl::Other(Vec::new());
        };
        let call = value.as_application(ArgList);
        let modes = [Mode::Forward, Mode::Reverse];
        let mode = call.and_then(|(callee, _)| {
            modes
                .into_iter()
                .find(|mode| mode.operator() == callee.text)
        });
        let malformed =
            |range, message: &str| Diagnostic::new(Code::CallTypeMismatch, range, message);
        let is_plain = |(_, list): (_, Node)| {
            list.children().count() == 1
                && list.exprs().any(|operand| {
                    operand
                        .as_name()
                        .is_some_and(|name| !MATH.contains(&name.text))
                })
        };
        let is_derivative = mode.is_some() && call.is_some_and(is_plain) && targets.len() == 1;
        let is_type = value
            .as_application(Subscript)
            .is_some_and(|(head, _)| TYPE_HEADS.contains(&head.text));
        if let ([target], true) = (&targets[..], is_type && !self.is_classic())
            && let Some(name) = target.as_name()
        {
            return Decl::Alias(AliasDecl {
                ident: ident(name),
                generics: Vec::new(),
                ty: self.type_ref(value),
            });
        }
        if !self.is_classic() && !is_derivative {
            return self.constant(node);
        }
        match (call, mode) {
            (Some((callee, arguments)), Some(mode)) => {
                let list: Vec<Node> = arguments.children().collect();
                let operand = list.first().and_then(|operand| operand.as_name());
                if let Some(keyword) = arguments.child(KeywordArg) {
                    self.extension(keyword.range(), "a keyword argument", None);
                } else if list.len() != 1 {
                    let message = format!(
                        "`{}` takes one function, but is given {}",
                        callee.text,
                        list.len()
                    );
                    self.report(malformed(arguments.range(), &message));
                } else if let ([target], Some(operand)) = (&targets[..], operand)
                    && let Some(target) = target.as_name()
                {
                    return Decl::Derivative(DerivativeDecl {
                        ident: ident(target),
                        mode,
                        operand: ident(operand),
                    });
                } else if operand.is_some() {
                    let message = "a derivative is assigned to exactly one name";
                    self.report(Diagnostic::new(
                        Code::NotAssignable,
                        targets[0].range(),
                        message,
                    ));
                } else {
                    let help =
                        "give the inner function a name on a line of its own, and pass that name";
                    self.extension(
                        list[0].range(),
                        "a derivative of an expression",
                        Some(help.into()),
                    );
                }
            }
            (Some((callee, _)), None) => match closest(callee.text, modes.map(Mode::operator)) {
                Some(meant) => {
                    let message = format!("there is no function transform `{}`", callee.text);
                    let unknown = Diagnostic::new(Code::CallIdNotFound, callee.range, message);
                    self.report(unknown.help(Help::did_you_mean(callee.range, meant)));
                }
                None => {
                    let help = "a classic file can assign only `fwd_diff(f)` or `rev_diff(f)` here";
                    self.extension(
                        value.range(),
                        format!("`{}(...)` at the top level", callee.text),
                        Some(help.into()),
                    );
                }
            },
            (None, _) => {
                let help = "declare a variable in each function that needs it, or return it from a function";
                self.extension(node.range(), "a module constant", Some(help.into()));
            }
        }
        Decl::Other(
            targets
                .into_iter()
                .flat_map(identifiers)
                .map(|ident| ident.name)
                .collect(),
        )
    }

    /// `name = value` or `name: type = value`, in the full dialect.
    fn constant(&mut self, node: Node) -> Decl {
        let parts: Vec<Node> = node.exprs().collect();
        let (Some(name), &[_, value]) = (parts.first().and_then(|part| part.as_name()), &parts[..])
        else {
            let message = "a module constant is one name with one value";
            self.report(Diagnostic::new(Code::NotAssignable, node.range(), message));
            let targets = parts
                .iter()
                .take(parts.len().max(2) - 1)
                .flat_map(|&part| identifiers(part));
            return Decl::Other(targets.map(|ident| ident.name).collect());
        };
        let ty = node
            .child(Annotation)
            .map(|annotation| self.annotation(annotation));
        let size = Some(self.quietly(|this| this.size(value))).filter(|size| {
            let is_arithmetic = |part: &TypeRef| {
                use TypeRefKind::*;
                matches!(
                    part.kind,
                    Name(_) | Member(..) | Int(_) | Binary(..) | Call(..)
                )
            };
            size.parts().all(is_arithmetic)
        });
        self.is_in_body = true;
        let returned = Stmt::Return(Some(self.expr(value)));
        self.body.top = [self.add_stmt(returned, value.range())].into();
        Decl::Constant(ConstantDecl {
            ident: ident(name),
            ty,
            size,
        })
    }

    pub(super) fn docstring(&mut self, range: TextRange) {
        self.extension(
            range,
            "a docstring inside a definition",
            Some("make it a `#` comment".into()),
        );
    }
}

pub(super) fn is_docstring(statement: Node) -> bool {
    let literal = statement.exprs().next().and_then(Node::as_literal);
    statement.kind() == ExprStmt && literal.is_some_and(|token| token.kind == Str)
}
