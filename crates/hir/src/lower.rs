//! Syntax to declarations and bodies, one chunk at a time.

mod calls;
mod classes;
mod exprs;
mod functions;
mod habits;
mod imports;
mod items;
mod literals;
mod mentions;
mod stmts;
mod types;
mod variables;

use std::sync::Arc;

use ladera_syntax::{Chunk, Node, SyntaxError, SyntaxKind, Token};
use rustc_hash::FxHashSet;

pub(crate) use self::mentions::mentions;
use crate::{
    Body, Code, Decl, Diagnostic, Dialect, Extension, Help, Ident, Import, ItemSyntax, Local,
    LocalKind, Name, NestedId, Safety, TextRange, name,
};

/// The fields of one item.
pub(crate) struct Lowered {
    pub(crate) decl: Decl,
    pub(crate) body: Body,
    pub(crate) called_names: Vec<Name>,
    pub(crate) syntax: ItemSyntax,
}

impl Lowered {
    pub(crate) fn nothing(chunk: Arc<Chunk>) -> Self {
        let syntax = ItemSyntax {
            chunk,
            index: 0,
            member: None,
            diagnostics: Vec::new(),
            extensions: Vec::new(),
            spelled: Box::default(),
        };
        Lowered {
            decl: Decl::Other(Vec::new()),
            body: Body::default(),
            called_names: Vec::new(),
            syntax,
        }
    }
}

/// The chunk's items: at least one, and the first holds the syntax errors.
pub(crate) fn lower_chunk(chunk: &Arc<Chunk>, root: Node, dialect: Dialect) -> Vec<Lowered> {
    let mut items = Vec::with_capacity(1);
    for (index, node) in root.children().enumerate() {
        let mut lowering = Lowering::new(chunk, dialect);
        if node.kind() == SyntaxKind::FunctionDef {
            lowering.body.reserve_for(node.range().len());
        }
        let decl = lowering.item(node);
        let class = match &decl {
            Decl::Class(class) if dialect == Dialect::Full => Some(class.clone()),
            _ => None,
        };
        items.push(lowering.finish(node, decl, index, None));
        let Some(class) = class else { continue };
        let members = node
            .child(SyntaxKind::Block)
            .into_iter()
            .flat_map(Node::children);
        for (member, node) in members.enumerate() {
            if let (SyntaxKind::FunctionDef, Some(name)) =
                (node.kind(), node.token(SyntaxKind::Ident))
            {
                let mut lowering = Lowering::new(chunk, dialect);
                lowering.body.reserve_for(node.range().len());
                let decl = Decl::Function(lowering.function(node, ident(name), Some(&class)));
                items.push(lowering.finish(node, decl, index, Some(member)));
            }
        }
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

/// The imports among the chunk's items, at less cost than [`lower_chunk`].
pub(crate) fn lower_imports(chunk: &Arc<Chunk>) -> impl Iterator<Item = Import> {
    let decl = |node| Lowering::new(chunk, Dialect::Full).item(node);
    chunk
        .root()
        .children()
        .map(decl)
        .flat_map(|decl| match decl {
            Decl::Import(imports) => imports,
            _ => Vec::new(),
        })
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
    chunk: &'a Arc<Chunk>,
    dialect: Dialect,
    diagnostics: Vec<Diagnostic>,
    extensions: Vec<Extension>,
    body: Body,
    variables: variables::Variables,
    /// The nested function that is being lowered.
    owner: Option<NestedId>,
    /// For each nested function, the one around it.
    outer_owners: Vec<Option<NestedId>>,
    /// Whether a size may be any expression.
    is_in_body: bool,
    /// Whether the function that is being lowered has a `return` with a value.
    returns_value: bool,
    /// Names on lines with a syntax error, any of which such a line may have meant to declare.
    damaged_names: FxHashSet<Name>,
    /// Whether a syntax error may have hidden a parameter.
    may_lack_params: bool,
    /// Those that a classic file has refused.
    type_params: Vec<Name>,
    /// Whether an enclosing expression was refused already, so that its parts are not.
    inside_reported: bool,
}

impl<'a> Lowering<'a> {
    fn new(chunk: &'a Arc<Chunk>, dialect: Dialect) -> Self {
        Lowering {
            chunk,
            dialect,
            diagnostics: Vec::new(),
            extensions: Vec::new(),
            body: Body::default(),
            variables: variables::Variables::default(),
            owner: None,
            outer_owners: Vec::new(),
            is_in_body: false,
            returns_value: false,
            damaged_names: FxHashSet::default(),
            may_lack_params: false,
            type_params: Vec::new(),
            inside_reported: false,
        }
    }

    fn finish(mut self, node: Node, decl: Decl, index: usize, member: Option<usize>) -> Lowered {
        let is_declared = |local: &Local| local.kind != LocalKind::Assigned;
        let is_understood = self.chunk.errors().is_empty()
            && self.diagnostics.is_empty()
            && self.extensions.is_empty()
            && (!self.is_classic() || self.body.locals.iter().all(is_declared));
        let spelled = match is_understood {
            true => Box::default(),
            false => identifiers(node).into_iter().map(|it| it.name).collect(),
        };
        self.body.shrink_to_fit();
        let syntax = ItemSyntax {
            chunk: self.chunk.clone(),
            index,
            member,
            diagnostics: self.diagnostics,
            extensions: self.extensions,
            spelled,
        };
        Lowered {
            called_names: mentions::called_names(&decl, &self.body),
            decl,
            body: self.body,
            syntax,
        }
    }

    fn is_classic(&self) -> bool {
        self.dialect == Dialect::Classic
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        if !self.inside_reported && !diagnostic.may_follow_syntax_error(self.chunk) {
            self.diagnostics.push(diagnostic);
        }
    }

    /// Notes a construct of the full dialect, if the file is classic.
    fn extension(&mut self, range: TextRange, what: impl Into<String>, help: Option<Help>) {
        if self.is_classic() && !self.inside_reported && !self.chunk.is_damaged(range.start()) {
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

    /// Lowers the parts of a construct of the full dialect, which a classic file has refused already.
    fn extended<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        match self.dialect {
            Dialect::Classic => self.quietly(lower),
            Dialect::Full => lower(self),
        }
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
fn identifiers(node: Node) -> Vec<Ident> {
    let mut found = Vec::new();
    node.walk_tokens(&mut |token| {
        if token.kind == SyntaxKind::Ident {
            found.push(ident(token));
        }
    });
    found
}
