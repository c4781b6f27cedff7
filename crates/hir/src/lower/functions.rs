//! The headers of functions, methods, nested functions and lambdas.

use ladera_syntax::SyntaxKind::{self, *};
use ladera_syntax::{Element, Node};

use super::variables::Binding;
use super::{Lowering, ident, identifiers};
use crate::{
    ClassDecl, Code, Diagnostic, Direction, Expr, ExprId, FunctionDecl, GenericDecl, Help, Kind,
    LocalId, LocalKind, Mode, Nested, NestedId, ParamDecl, Stmt, TypeRef, TypeRefKind, closest,
};

const DECORATORS: [&str; 2] = ["simd", "openMpi"];

#[derive(Default)]
pub(super) struct Decorators {
    /// For each of [`DECORATORS`].
    has: [bool; 2],
    rule: Option<(Mode, crate::Ident)>,
    /// Whether one that loma lacks would change how the function is called.
    is_refused: bool,
}

#[derive(Default)]
struct Params {
    decls: Vec<ParamDecl>,
    locals: Vec<LocalId>,
    defaults: Vec<Option<ExprId>>,
    has_gaps: bool,
}

impl Lowering<'_> {
    pub(super) fn decorators(&mut self, node: Node, is_function: bool) -> Decorators {
        let known = if is_function { &DECORATORS[..] } else { &[] };
        let mut found = Decorators::default();
        for decorator in node
            .children()
            .take_while(|child| child.kind() == Decorator)
        {
            let Some(value) = decorator.exprs().next() else {
                continue;
            };
            let call = value.as_application(ArgList);
            let (name, called) = (
                value.as_name().map(|token| token.text),
                call.map(|(callee, _)| callee.text),
            );
            let mode = match called.or(name).filter(|_| !self.is_classic()) {
                Some("custom_fwd") => Some(Mode::Forward),
                Some("custom_rev") => Some(Mode::Reverse),
                _ => None,
            };
            if let Some(position) = known.iter().position(|known| Some(*known) == name) {
                found.has[position] = true;
            } else if let Some(mode) = mode {
                let arguments: Vec<Node> = call
                    .into_iter()
                    .flat_map(|(_, list)| list.children())
                    .collect();
                let operand = arguments.first().and_then(|operand| operand.as_name());
                match operand
                    .filter(|_| arguments.len() == 1 && is_function && found.rule.is_none())
                {
                    Some(operand) => found.rule = Some((mode, ident(operand))),
                    None => {
                        let message =
                            "a rule is a top-level function, for one function of its own file";
                        let invalid =
                            Diagnostic::new(Code::InvalidRule, decorator.range(), message);
                        self.report(
                            invalid.help("name that function in the decorator: `@custom_fwd(f)`"),
                        );
                    }
                }
            } else if self.is_classic() {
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
            } else if let Some(name @ ("property" | "staticmethod" | "classmethod")) = name {
                let refused = Diagnostic::new(
                    Code::UnsupportedSyntax,
                    decorator.range(),
                    format!("loma has no `@{name}`"),
                );
                self.report(refused.help(
                    "write a plain method that takes `self`, or a function outside the class",
                ));
                found.is_refused = true;
            } else if !(node.kind() == ClassDef && called.or(name) == Some("dataclass")) {
                let head = call.map(|(callee, _)| callee).or(value.as_name());
                let all = known.iter().copied().chain(["custom_fwd", "custom_rev"]);
                let help = head.and_then(|head| Help::spelling(head.range, head.text, all));
                let ignored = Diagnostic::new(
                    Code::IgnoredCode,
                    decorator.range(),
                    "this decorator is ignored",
                );
                self.report(ignored.maybe_help(help));
            }
        }
        found
    }

    pub(super) fn generics(&mut self, node: Node) -> Vec<GenericDecl> {
        let Some(list) = node.child(TypeParams) else {
            return Vec::new();
        };
        self.extension(list.range(), "a type parameter", None);
        let mut generics: Vec<GenericDecl> = Vec::new();
        for param in list.children() {
            let Some(ident) = param.token(SyntaxKind::Ident).map(ident) else {
                continue;
            };
            if self.is_classic() {
                self.type_params.push(ident.name);
                continue;
            }
            if let Some(default) = param.child(DefaultValue) {
                self.unsupported(default.range(), "defaults for type parameters");
            }
            if let Some(first) = generics
                .iter()
                .take(MAX_GENERICS)
                .find(|other| other.ident.name == ident.name)
            {
                let message = format!("the type parameter `{}` is declared twice", ident.name);
                let duplicate = Diagnostic::new(Code::DuplicateDefinition, ident.range, message);
                self.report(duplicate.note(first.ident.range, "first declared here"));
            }
            let (kind, bounds) = match param.child(Annotation).and_then(|it| it.exprs().next()) {
                _ if param.token(Star).is_some() => (Kind::Shape, Vec::new()),
                Some(bound) => self.bound(bound),
                None => (Kind::Type, Vec::new()),
            };
            generics.push(GenericDecl {
                ident,
                kind,
                bounds,
            });
        }
        if generics.len() > MAX_GENERICS {
            let message = format!("there are more than {MAX_GENERICS} type parameters");
            self.report(Diagnostic::new(Code::LimitExceeded, list.range(), message));
        }
        generics
    }

    /// `Real`, `Number`, or `Size` alone or among comparisons.
    fn bound(&mut self, node: Node) -> (Kind, Vec<crate::Bound>) {
        const KINDS: [(&str, Kind); 3] = [
            ("Real", Kind::Real),
            ("Number", Kind::Number),
            ("Size", Kind::Size),
        ];
        let (node, name) = (
            node.unparenthesized(),
            node.as_name().map(|token| token.text),
        );
        if let Some(&(_, kind)) = KINDS.iter().find(|(known, _)| Some(*known) == name) {
            return (kind, Vec::new());
        }
        let (operands, operators): (Vec<_>, Vec<_>) =
            (node.exprs().collect(), node.tokens().collect());
        let center = operands
            .iter()
            .position(|it| it.as_name().is_some_and(|name| name.text == "Size"));
        let compares = operators
            .iter()
            .all(|operator| matches!(operator.kind, Lt | LtEq | Gt | GtEq));
        if let Some(center @ 0..=1) = center
            && compares
            && operands.len() == operators.len() + 1
            && operands.len() <= center + 2
        {
            let bound = |(position, operator): (usize, &ladera_syntax::Token)| crate::Bound {
                is_lower: matches!(operator.kind, Gt | GtEq) == (position == center),
                is_strict: matches!(operator.kind, Lt | Gt),
                size: self.size(operands[position + usize::from(position == center)]),
            };
            return (
                Kind::Size,
                operators.iter().enumerate().map(bound).collect(),
            );
        }
        let message = "a type parameter's bound is `Real`, `Number`, `Size`, or a comparison such as `Size >= 1`";
        let meant = match name {
            Some("int") => Some("Size"),
            Some("float" | "double") => Some("Real"),
            _ => name.and_then(|name| closest(name, KINDS.map(|(known, _)| known))),
        };
        let help = meant.map(|meant| Help::did_you_mean(node.range(), meant));
        self.report(Diagnostic::new(Code::KindMismatch, node.range(), message).maybe_help(help));
        let kind = KINDS
            .iter()
            .find(|(known, _)| Some(*known) == meant || center.is_some() && *known == "Size");
        (kind.map_or(Kind::Type, |&(_, kind)| kind), Vec::new())
    }

    /// Declares the parameters of `function`. `class` is that of a method.
    fn params(&mut self, function: Node, class: Option<&ClassDecl>) -> Params {
        let (mut params, mut written) = (Params::default(), Vec::new());
        let kind = if self.owner.is_some() {
            LocalKind::Bound
        } else {
            LocalKind::Param
        };
        for param in function
            .child(ParamList)
            .into_iter()
            .flat_map(Node::children)
        {
            match param.tokens().next() {
                Some(name) if name.kind == SyntaxKind::Ident => written.push((param, name)),
                Some(mark) => {
                    self.unsupported(
                        param.range(),
                        &format!("`{}` in a parameter list", mark.text),
                    );
                    self.damaged_names
                        .extend(identifiers(param).into_iter().map(|ident| ident.name));
                    params.has_gaps = true;
                }
                None => {}
            }
        }
        // Defaults cannot see the parameters, which must still be an item's first variables.
        let defaults = |this: &mut Self| -> Vec<Option<ExprId>> {
            let default = |&(param, _): &(Node, _)| {
                let default = param.child(DefaultValue)?;
                this.extension(default.range(), "a default argument", None);
                (!this.is_classic()).then(|| this.expr_or_missing(default.exprs().next(), default))
            };
            written.iter().map(default).collect()
        };
        if let Some(owner) = self.owner {
            self.owner = self.outer_owners[owner.index()];
            params.defaults = defaults(self);
            self.owner = Some(owner);
        }
        params.locals = written
            .iter()
            .map(|&(_, name)| self.declare(ident(name), kind.clone()))
            .collect();
        if self.owner.is_none() {
            let variables = std::mem::take(&mut self.variables);
            params.defaults = defaults(self);
            self.variables = variables;
        }
        for (position, &(param, name)) in written.iter().enumerate() {
            let (direction, is_bare, mut ty) = match param.child(Annotation) {
                None if function.kind() == LambdaExpr => {
                    (Some(Direction::In), true, TypeRef::hole(name.range))
                }
                None if position == 0 && class.is_some() => {
                    (Some(Direction::In), true, TypeRef::hole(name.range))
                }
                _ => self.param_annotation(param, name),
            };
            if let (Some(class), 0, TypeRefKind::Hole) = (class, position, &ty.kind) {
                ty.kind = own_type(class, ty.range);
            }
            let has_default = param.child(DefaultValue).is_some();
            if !has_default
                && !self.is_classic()
                && !params.has_gaps
                && params.decls.last().is_some_and(|last| last.has_default)
            {
                let message = "a parameter without a default cannot follow one that has a default";
                self.report(Diagnostic::new(Code::SyntaxError, name.range, message));
            }
            params.has_gaps |= direction.is_none() || has_default && self.is_classic();
            params.decls.push(ParamDecl {
                ident: ident(name),
                direction: direction.unwrap_or(Direction::In),
                is_bare,
                has_default,
                ty,
                range: param.range(),
            });
        }
        params
    }

    /// Lowers the result's annotation and then the block.
    fn result_and_block(
        &mut self,
        node: Node,
        name: &crate::Ident,
    ) -> (Option<TypeRef>, crate::Block) {
        let is_none = |node: Node| node.as_literal().is_some_and(|token| token.kind == NoneKw);
        let annotation = node.child(Annotation);
        let written = annotation
            .filter(|it| !it.exprs().any(is_none))
            .map(|it| self.annotation(it));
        let outer = std::mem::take(&mut self.returns_value);
        self.is_in_body = true;
        let block = self.block_of(node);
        let returns_value = std::mem::replace(&mut self.returns_value, outer);
        let result = match annotation {
            Some(_) => written,
            None if self.chunk.is_damaged(name.range.start()) => Some(TypeRef::error(name.range)),
            None => (returns_value && (!self.is_classic() || self.owner.is_some()))
                .then(|| TypeRef::hole(name.range)),
        };
        (result, block)
    }

    pub(super) fn function(
        &mut self,
        node: Node,
        name: crate::Ident,
        class: Option<&ClassDecl>,
    ) -> FunctionDecl {
        if !self.chunk.errors().is_empty() {
            let damaged = identifiers(node)
                .into_iter()
                .filter(|ident| self.chunk.is_damaged(ident.range.start()));
            self.damaged_names = damaged.map(|ident| ident.name).collect();
            self.body.has_syntax_errors = true;
        }
        let decorators = self.decorators(node, class.is_none());
        if let Some(keyword) = node.token(AsyncKw) {
            self.unsupported_keyword(keyword);
        }
        let generics = self.generics(node);
        self.may_lack_params = node
            .child(ParamList)
            .and_then(|list| list.token(RParen))
            .is_none()
            && !names_every_parameter(node);
        let params = self.params(node, class);
        let result;
        (result, self.body.top) = self.result_and_block(node, &name);
        self.body.defaults = params.defaults;
        let [is_simd, is_open_mpi] = decorators.has;
        FunctionDecl {
            is_complete: !params.has_gaps
                && !decorators.is_refused
                && !self.chunk.is_damaged(name.range.start()),
            ident: name,
            class: class.map(|class| class.ident.name.clone()),
            generics,
            params: params.decls,
            result,
            is_simd,
            is_open_mpi,
            rule: decorators.rule,
        }
    }

    fn nested(
        &mut self,
        node: Node,
        ident: crate::Ident,
        rest: impl FnOnce(&mut Self, &crate::Ident) -> (Option<TypeRef>, crate::Block),
    ) -> Expr {
        let id = NestedId(self.body.nested.len() as u32);
        self.body.nested.push(Nested {
            params: Vec::new(),
            locals: Vec::new(),
            defaults: Vec::new(),
            result: None,
            body: [].into(),
            ident: ident.clone(),
        });
        self.outer_owners.push(self.owner.replace(id));
        let (params, (result, body)) =
            self.scoped(|this| this.in_block(|this| (this.params(node, None), rest(this, &ident))));
        self.owner = self.outer_owners[id.index()];
        self.body.nested[id.index()] = Nested {
            params: params.decls,
            locals: params.locals,
            defaults: params.defaults,
            result,
            body,
            ident,
        };
        match params.has_gaps {
            true => Expr::Other([self.add(Expr::Function(id), node.range())].into()),
            false => Expr::Function(id),
        }
    }

    pub(super) fn lambda(&mut self, node: Node) -> Expr {
        let range = node
            .token(LambdaKw)
            .map_or(node.range(), |keyword| keyword.range);
        let name = "lambda".into();
        self.nested(node, crate::Ident { name, range }, |this, _| {
            let value = this.expr_or_missing(node.exprs().next(), node);
            let returned = this.add_stmt(Stmt::Return(Some(value)), this.body.expr_range(value));
            (Some(TypeRef::hole(range)), [returned].into())
        })
    }

    /// A `def` in a function, as the assignment of its value.
    pub(super) fn nested_def(&mut self, node: Node) -> Stmt {
        let name = ident(
            node.token(SyntaxKind::Ident)
                .expect("the caller found a name"),
        );
        self.extension(
            name.range,
            "a nested function",
            Some("move it to the top level".into()),
        );
        let value = self.add_extended(node.range(), |this| {
            let extra = node.child(TypeParams).or(node.child(Decorator));
            if let Some(extra) = extra
                .map(Node::range)
                .or(node.token(AsyncKw).map(|it| it.range))
            {
                let message = "only a top-level function can have type parameters or a decorator";
                this.report(Diagnostic::new(Code::UnsupportedSyntax, extra, message));
                return Expr::Other([].into());
            }
            this.nested(node, name.clone(), |this, name| {
                this.result_and_block(node, name)
            })
        });
        let target = self.assigned(name, Binding::Unpacking);
        Stmt::Assign { target, value }
    }
}

const MAX_GENERICS: usize = 200;

/// The class, applied to its own type parameters.
fn own_type(class: &ClassDecl, range: crate::TextRange) -> TypeRefKind {
    let named = |ident: &crate::Ident| TypeRef {
        kind: TypeRefKind::Name(ident.name.clone()),
        range,
    };
    let argument = |generic: &GenericDecl| match generic.kind {
        Kind::Shape => TypeRef {
            kind: TypeRefKind::Star(Box::new(named(&generic.ident))),
            range,
        },
        _ => named(&generic.ident),
    };
    match class.generics.is_empty() {
        true => named(&class.ident).kind,
        false => TypeRefKind::Apply(
            Box::new(named(&class.ident)),
            class.generics.iter().map(argument).collect(),
        ),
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
