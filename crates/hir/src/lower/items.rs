//! Top-level statements.

use ladera_syntax::SyntaxKind::{self, *};
use ladera_syntax::{Element, Node};

use super::types::error_type;
use super::{Lowering, ident, identifiers};
use crate::{
    ClassDecl, Code, Decl, DerivativeDecl, Diagnostic, Dialect, Direction, FieldDecl, FunctionDecl,
    Help, LocalKind, Mode, Name, ParamDecl, TextRange, closest,
};

const DECORATORS: [&str; 2] = ["simd", "openMpi"];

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
            (FunctionDef, Some(name)) => return Decl::Function(self.function(node, name)),
            (ClassDef, Some(name)) => return Decl::Class(self.class(node, name)),
            (Error, _) => return names(node),
            _ if self.chunk.is_damaged(node.range().start()) => return names(node),
            (FunctionDef | ClassDef, None) => return names(node),
            (AssignStmt, _) => return self.assignment(node),
            (ExprStmt, _) if is_docstring(node) => {}
            (ImportStmt, _) if self.dialect == Dialect::Classic => {}
            (kind @ (ImportStmt | DeclareStmt | TypeAliasStmt), _)
                if self.dialect == Dialect::Full =>
            {
                let what = match kind {
                    ImportStmt => "an import",
                    DeclareStmt => "a module constant",
                    _ => "a `type` alias",
                };
                self.extension(node.range(), what, None);
                return names(node);
            }
            _ => {
                let first_line = self
                    .text(node.range())
                    .split(['\n', '\r'])
                    .next()
                    .unwrap_or_default();
                let range = TextRange::at(node.range().start(), crate::TextSize::of(first_line));
                let help = "the top level holds only functions, classes and derivatives such as `d_f = rev_diff(f)`";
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

    /// Returns the known decorators that `node` has.
    fn decorators(&mut self, node: Node, known: &[&'static str]) -> Vec<&'static str> {
        let mut found = Vec::new();
        for decorator in node
            .children()
            .take_while(|child| child.kind() == Decorator)
        {
            let Some(value) = decorator.exprs().next() else {
                continue;
            };
            let called = value.as_application(ArgList).map(|(callee, _)| callee.text);
            let name = value.as_name().map(|token| token.text);
            if let Some(name) = known.iter().find(|known| Some(**known) == name) {
                found.push(*name);
            } else if self.dialect == Dialect::Full
                && matches!(called, Some("custom_fwd" | "custom_rev"))
            {
                self.extension(decorator.range(), "a custom derivative rule", None);
            } else {
                let meant = name.and_then(|name| closest(name, known.iter().copied()));
                let meant = meant.or(called.filter(|called| known.contains(called)));
                let ignored = Diagnostic::new(
                    Code::IgnoredCode,
                    decorator.range(),
                    "this decorator is ignored",
                );
                self.report(
                    ignored.maybe_help(meant.map(|meant| Help::did_you_mean(value.range(), meant))),
                );
            }
        }
        found
    }

    fn type_parameters(&mut self, node: Node) {
        if let Some(list) = node.child(TypeParams) {
            self.extension(list.range(), "a type parameter", None);
            let names = list
                .children()
                .filter_map(|param| param.token(SyntaxKind::Ident));
            self.type_params = names.map(|token| ident(token).name).collect();
        }
    }

    fn function(&mut self, node: Node, name: crate::Ident) -> FunctionDecl {
        if !self.chunk.errors().is_empty() {
            let damaged = identifiers(node)
                .into_iter()
                .filter(|ident| self.chunk.is_damaged(ident.range.start()));
            self.damaged_names = damaged.map(|ident| ident.name).collect();
            self.body.has_syntax_errors = true;
        }
        let decorators = self.decorators(node, &DECORATORS);
        if let Some(keyword) = node.token(AsyncKw) {
            self.unsupported_keyword(keyword);
        }
        self.type_parameters(node);
        let is_damaged = self.chunk.is_damaged(name.range.start());
        let mut is_complete = !is_damaged;
        self.may_lack_params = node
            .child(ParamList)
            .and_then(|list| list.token(RParen))
            .is_none()
            && !names_every_parameter(node);
        let mut params = Vec::new();
        for param in node.child(ParamList).into_iter().flat_map(Node::children) {
            if let Some(mark) = param
                .tokens()
                .next()
                .filter(|token| token.kind != SyntaxKind::Ident)
            {
                self.unsupported(
                    param.range(),
                    &format!("`{}` in a parameter list", mark.text),
                );
                self.damaged_names
                    .extend(identifiers(param).into_iter().map(|ident| ident.name));
                is_complete = false;
                continue;
            }
            let Some(token) = param.token(SyntaxKind::Ident) else {
                continue;
            };
            if let Some(default) = param.child(DefaultValue) {
                self.extension(default.range(), "a default argument", None);
                is_complete = false;
            }
            let (direction, ty) = self.param_annotation(param, token);
            is_complete &= direction.is_some();
            let direction = direction.unwrap_or(Direction::In);
            params.push(ParamDecl {
                ident: ident(token),
                direction,
                ty,
                range: param.range(),
            });
        }
        for param in &params {
            self.declare(param.ident.clone(), LocalKind::Param);
        }
        let is_none = |node: Node| node.as_literal().is_some_and(|token| token.kind == NoneKw);
        let result = match node.child(Annotation) {
            Some(annotation) if annotation.exprs().any(is_none) => None,
            Some(annotation) => Some(self.annotation(annotation)),
            None => is_damaged.then(|| error_type(name.range)),
        };
        self.body.top = self.block_of(node);
        let [is_simd, is_open_mpi] = DECORATORS.map(|name| decorators.contains(&name));
        FunctionDecl {
            ident: name,
            params,
            result,
            is_simd,
            is_open_mpi,
            is_complete,
        }
    }

    fn class(&mut self, node: Node, name: crate::Ident) -> ClassDecl {
        self.decorators(node, &[]);
        self.type_parameters(node);
        if let Some(bases) = node
            .child(ArgList)
            .filter(|bases| bases.children().next().is_some())
        {
            let message = "base classes are ignored: loma has no inheritance";
            self.report(Diagnostic::new(Code::IgnoredCode, bases.range(), message));
        }
        let mut fields = Vec::new();
        let mut first_ranges = rustc_hash::FxHashMap::<Name, TextRange>::default();
        let mut is_complete = self.chunk.errors().is_empty();
        for member in node.child(Block).into_iter().flat_map(Node::children) {
            let Some(field) = self.field(member) else {
                is_complete &= member.kind() == PassStmt || is_docstring(member);
                continue;
            };
            let crate::Ident { name, range } = &field.ident;
            if let Some(&first) = first_ranges.get(name) {
                let message = format!("the field `{name}` is declared twice");
                self.report(
                    Diagnostic::new(Code::DuplicateDefinition, *range, message)
                        .note(first, "first declared here"),
                );
            } else {
                first_ranges.insert(name.clone(), *range);
                fields.push(field);
            }
        }
        ClassDecl {
            ident: name,
            fields,
            is_complete,
        }
    }

    fn field(&mut self, member: Node) -> Option<FieldDecl> {
        let range = member.range();
        let mut exprs = member.exprs();
        match (member.kind(), exprs.next().and_then(Node::as_name)) {
            (DeclareStmt, Some(name)) => {
                match exprs.next() {
                    Some(value) if self.dialect == Dialect::Full => {
                        self.extension(value.range(), "a field's default", None)
                    }
                    Some(value) => {
                        let message = "this value is ignored: every field starts at zero";
                        self.report(Diagnostic::new(Code::IgnoredCode, value.range(), message));
                    }
                    None => {}
                }
                return Some(FieldDecl {
                    ident: ident(name),
                    ty: self.annotation(member.child(Annotation)?),
                });
            }
            (FunctionDef, _) => {
                let name = member
                    .token(SyntaxKind::Ident)
                    .map_or(range, |name| name.range);
                self.extension(
                    name,
                    "a method",
                    Some("write a function that takes the struct".into()),
                );
            }
            (PassStmt, _) => self.extension(
                range,
                "`pass`",
                Some("a classic class needs at least one field".into()),
            ),
            (ExprStmt, _) if is_docstring(member) => self.docstring(range),
            (Error, _) => {}
            _ => {
                let message = "a class holds only fields, written `name : type`";
                self.report(Diagnostic::new(Code::UnsupportedSyntax, range, message));
            }
        }
        None
    }

    pub(super) fn docstring(&mut self, range: TextRange) {
        self.extension(
            range,
            "a docstring inside a definition",
            Some("make it a `#` comment".into()),
        );
    }
}

/// Whether a broken header is finished, and has one plain name before each annotation.
fn names_every_parameter(function: Node) -> bool {
    let mut header = Vec::new();
    for element in function.elements() {
        match element {
            Element::Node(node) if matches!(node.kind(), Block | Decorator) => {}
            Element::Node(node) => node.walk_tokens(&mut |token| header.push(token)),
            Element::Token(token) => header.extend((token.kind != Newline).then_some(token)),
        }
    }
    let kind = |at: usize, back: usize| Some(header[at.checked_sub(back)?].kind);
    let is_name = |at, back| {
        kind(at, back) == Some(SyntaxKind::Ident)
            && matches!(kind(at, back + 1), Some(LParen | Comma | RBracket))
    };
    let is_named = |at: usize| match header[at].text {
        ":" => at + 1 == header.len() || is_name(at, 1),
        "In" | "Out" => kind(at, 1) == Some(Colon) || is_name(at, 1),
        _ => true,
    };
    kind(header.len(), 1) == Some(Colon) && (0..header.len()).all(is_named)
}

pub(super) fn is_docstring(statement: Node) -> bool {
    let literal = statement.exprs().next().and_then(Node::as_literal);
    statement.kind() == ExprStmt && literal.is_some_and(|token| token.kind == Str)
}
