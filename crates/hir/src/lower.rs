//! Syntax to declarations and bodies, one chunk at a time.

mod exprs;
mod habits;
mod items;
mod literals;
mod stmts;
mod types;

use std::sync::Arc;

use ladera_syntax::{Chunk, SyntaxError, SyntaxKind, Token};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::links::Mention;
use crate::{
    Body, Code, Decl, Diagnostic, Dialect, Expr, Extension, Help, Ident, ItemSyntax, LocalId, Name,
    Safety, TextRange, TypeRef, name,
};

/// The fields of one item.
pub(crate) struct Lowered {
    pub(crate) decl: Decl,
    pub(crate) body: Body,
    pub(crate) called_names: Vec<Name>,
    pub(crate) mentions: Vec<Mention>,
    pub(crate) syntax: ItemSyntax,
}

impl Lowered {
    pub(crate) fn nothing(chunk: Arc<Chunk>) -> Self {
        let syntax = ItemSyntax {
            chunk,
            index: 0,
            diagnostics: Vec::new(),
            extensions: Vec::new(),
        };
        Lowered {
            decl: Decl::Other(Vec::new()),
            body: Body::default(),
            called_names: Vec::new(),
            mentions: Vec::new(),
            syntax,
        }
    }
}

/// The chunk's items: at least one, and the first holds the syntax errors.
pub(crate) fn lower_chunk(chunk: &Arc<Chunk>, dialect: Dialect) -> Vec<Lowered> {
    let mut items = Vec::with_capacity(1);
    for node in chunk.root().children() {
        let mut lowering = Lowering {
            chunk,
            dialect,
            diagnostics: Vec::new(),
            extensions: Vec::new(),
            body: Body::default(),
            variables: FxHashMap::default(),
            damaged_names: FxHashSet::default(),
            may_lack_params: false,
            type_params: Vec::new(),
            inside_reported: false,
        };
        let decl = lowering.item(node);
        let Lowering {
            diagnostics,
            extensions,
            body,
            ..
        } = lowering;
        let syntax = ItemSyntax {
            chunk: chunk.clone(),
            index: items.len(),
            diagnostics,
            extensions,
        };
        let called_names = called_names(&decl, &body);
        items.push(Lowered {
            mentions: mentions(node, &decl, &body, &called_names, &syntax),
            called_names,
            decl,
            body,
            syntax,
        });
    }
    if items.is_empty() {
        items.push(Lowered::nothing(chunk.clone()));
    }
    items[0]
        .syntax
        .diagnostics
        .extend(chunk.errors().iter().map(|error| {
            let plain = Diagnostic::from(error);
            match habits::suggest(chunk.text(), error) {
                Some(help) => plain.help(help),
                None => plain,
            }
        }));
    items
}

fn called_names(decl: &Decl, body: &Body) -> Vec<Name> {
    if let Decl::Derivative(derivative) = decl {
        return vec![derivative.operand.name.clone()];
    }
    let callees = body.exprs.iter().filter_map(|expr| match expr {
        Expr::Call { callee, .. } => Some(callee.name.clone()),
        _ => None,
    });
    let mut names: Vec<Name> = callees.collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Every name in an item that may mean another item; sorted, without repeats.
fn mentions(
    node: ladera_syntax::Node,
    decl: &Decl,
    body: &Body,
    called_names: &[Name],
    syntax: &ItemSyntax,
) -> Vec<Mention> {
    let type_mention = |ty: &TypeRef, is_private| {
        let name = ty
            .name()
            .filter(|name| !matches!(name.as_str(), "int" | "float"))?;
        Some(Mention::new(name, is_private))
    };
    let is_derivative = matches!(decl, Decl::Derivative(_));
    let mut found: Vec<Mention> = (decl.types().filter_map(|ty| type_mention(ty, false)))
        .chain(body.types().filter_map(|ty| type_mention(ty, true)))
        .chain(
            called_names
                .iter()
                .map(|name| Mention::new(name, !is_derivative)),
        )
        .chain(decl.ident().map(|ident| Mention::new(&ident.name, true)))
        .collect();
    let is_understood = syntax.chunk.errors().is_empty()
        && syntax.diagnostics.is_empty()
        && syntax.extensions.is_empty()
        && !(body.exprs.iter()).any(|expr| matches!(expr, Expr::Undeclared(_)))
        && !(body.locals.iter()).any(|local| local.kind == crate::LocalKind::Assigned);
    if !is_understood {
        let names = identifiers(node).into_iter();
        found.extend(names.map(|ident| Mention::new(&ident.name, true)));
    }
    found.sort_unstable();
    found.dedup_by(|later, first| later.key == first.key);
    found
}

impl From<&SyntaxError> for Diagnostic {
    fn from(error: &SyntaxError) -> Self {
        let code = if error.is_limit {
            Code::LimitExceeded
        } else {
            Code::SyntaxError
        };
        let help = error.fix.map(|(range, text)| {
            let message = match text {
                " " => "replace it with a plain space".into(),
                _ if range.is_empty() => format!("add `{text}`"),
                _ => format!("write `{}`", text.trim()),
            };
            // Where a bracket closes, and whether `=` is a test, can only be guessed.
            let safety = match text {
                ")" | "]" | "}" | "==" => Safety::Guess,
                _ => Safety::IfItChecks,
            };
            Help::new(message).replace(range, text).with_safety(safety)
        });
        Diagnostic::new(code, error.range, &error.message).maybe_help(help)
    }
}

struct Lowering<'a> {
    chunk: &'a Chunk,
    dialect: Dialect,
    diagnostics: Vec<Diagnostic>,
    extensions: Vec<Extension>,
    body: Body,
    /// The variables declared so far.
    variables: FxHashMap<Name, LocalId>,
    /// Names on lines with a syntax error, any of which such a line may have meant to declare.
    damaged_names: FxHashSet<Name>,
    /// Whether a syntax error may have hidden a parameter.
    may_lack_params: bool,
    type_params: Vec<Name>,
    /// Whether an enclosing expression was refused already, so that its parts are not.
    inside_reported: bool,
}

impl<'a> Lowering<'a> {
    fn report(&mut self, diagnostic: Diagnostic) {
        if !self.inside_reported && !diagnostic.may_follow_syntax_error(self.chunk) {
            self.diagnostics.push(diagnostic);
        }
    }

    /// Notes a construct of the full dialect.
    fn extension(&mut self, range: TextRange, what: impl Into<String>, help: Option<Help>) {
        if !self.inside_reported && !self.chunk.is_damaged(range.start()) {
            self.extensions.push(Extension {
                what: what.into(),
                range,
                help,
            });
        }
    }

    /// Refuses Python that neither dialect has.
    fn unsupported(&mut self, range: TextRange, what: &str) {
        self.report(Diagnostic::new(
            Code::UnsupportedSyntax,
            range,
            format!("loma has no {what}"),
        ));
    }

    fn unsupported_keyword(&mut self, keyword: Token) {
        self.unsupported(keyword.range, &format!("`{}`", keyword.text));
    }

    /// Lowers the parts of something that was refused as a whole.
    fn quietly<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.inside_reported, true);
        let result = lower(self);
        self.inside_reported = before;
        result
    }

    /// Whether a syntax error may be why `name` is not declared.
    fn may_be_declared(&self, name: &Name) -> bool {
        self.may_lack_params || self.damaged_names.contains(name)
    }

    fn text(&self, range: TextRange) -> &'a str {
        &self.chunk.text()[range]
    }
}

fn ident(token: Token) -> Ident {
    Ident {
        name: name(token.text),
        range: token.range,
    }
}

/// The identifiers anywhere below `node`.
fn identifiers(node: ladera_syntax::Node) -> Vec<Ident> {
    let mut found = Vec::new();
    node.walk_tokens(&mut |token| {
        if token.kind == SyntaxKind::Ident {
            found.push(ident(token));
        }
    });
    found
}
