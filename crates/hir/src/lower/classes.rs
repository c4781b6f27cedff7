//! Classes and aliases.

use ladera_syntax::Node;
use ladera_syntax::SyntaxKind::{self, *};

use super::items::is_docstring;
use super::{Lowering, ident};
use crate::{AliasDecl, ClassDecl, Code, Decl, Diagnostic, FieldDecl, Name, TextRange, TypeRef};

impl Lowering<'_> {
    pub(super) fn alias(&mut self, node: Node) -> Decl {
        let Some(name) = node
            .tokens()
            .filter(|token| token.kind == SyntaxKind::Ident)
            .nth(1)
        else {
            return Decl::Other(Vec::new());
        };
        Decl::Alias(AliasDecl {
            ident: ident(name),
            generics: self.generics(node),
            ty: node
                .exprs()
                .next()
                .map_or(TypeRef::error(name.range), |ty| self.type_ref(ty)),
        })
    }

    pub(super) fn class(&mut self, node: Node, name: crate::Ident) -> ClassDecl {
        self.decorators(node, false);
        let generics = self.generics(node);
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
            let Some((field, default)) = self.field(member) else {
                // The fields that an `__init__` sets are not declared.
                let is_method = member.kind() == FunctionDef
                    && !self.is_classic()
                    && member
                        .token(SyntaxKind::Ident)
                        .is_none_or(|name| name.text != "__init__");
                is_complete &= member.kind() == PassStmt || is_docstring(member) || is_method;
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
                self.body.defaults.push(default);
            }
        }
        ClassDecl {
            ident: name,
            generics,
            fields,
            is_complete,
        }
    }

    fn field(&mut self, member: Node) -> Option<(FieldDecl, Option<crate::ExprId>)> {
        let range = member.range();
        let mut exprs = member.exprs();
        match (member.kind(), exprs.next().and_then(Node::as_name)) {
            (DeclareStmt, Some(name)) => {
                let ty = self.annotation(member.child(Annotation)?);
                let mut default = exprs.next();
                if let Some(value) = default.take_if(|_| self.is_classic()) {
                    let message = "this value is ignored: every field starts at zero";
                    self.report(Diagnostic::new(Code::IgnoredCode, value.range(), message));
                }
                let (ident, has_default) = (ident(name), default.is_some());
                let field = FieldDecl {
                    ident,
                    has_default,
                    ty,
                };
                return Some((field, default.map(|value| self.expr(value))));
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
}
