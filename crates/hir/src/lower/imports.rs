//! Imports.

use ladera_syntax::SyntaxKind::{self, *};
use ladera_syntax::{Node, Token};

use super::{Lowering, ident};
use crate::{Code, Decl, Diagnostic, Ident, Import};

impl Lowering<'_> {
    pub(super) fn import(&mut self, node: Node) -> Decl {
        let tokens: Vec<Token> = node
            .tokens()
            .filter(|token| !matches!(token.kind, LParen | RParen))
            .collect();
        let keyword = tokens
            .iter()
            .position(|token| token.kind == ImportKw)
            .unwrap_or(0);
        let (source, list) = (tokens.get(1..keyword), &tokens[keyword + 1..]);
        // `from .m import f` means the module beside the file, which is where a search starts anyway.
        let source = source.map(|path| {
            if path.first().is_some_and(|dot| dot.kind == Dot) {
                &path[1..]
            } else {
                path
            }
        });
        let mut imports = Vec::new();
        let mut refuse = |message: &str, help: String| {
            self.report(Diagnostic::new(Code::UnsupportedSyntax, node.range(), message).help(help));
            Decl::Other(list.iter().map(|&token| ident(token).name).collect())
        };
        if source
            .and_then(<[_]>::first)
            .is_some_and(|first| first.kind != SyntaxKind::Ident)
        {
            let help =
                "add the folder to `roots` in `loma.toml`, and import the module by its name";
            return refuse(
                "an import cannot lead out of the file's folder",
                help.into(),
            );
        }
        for entry in list
            .split(|token| token.kind == Comma)
            .filter(|entry| !entry.is_empty())
        {
            let (path, alias) = match entry {
                [path @ .., keyword, alias] if keyword.kind == AsKw => (path, Some(ident(*alias))),
                _ => (entry, None),
            };
            let (Some(named), module) = (dotted(path), source.and_then(dotted)) else {
                return refuse(
                    "loma has no `import *`",
                    "name each thing that you need".into(),
                );
            };
            if path.len() > 1 && (alias.is_none() || module.is_some()) {
                let help = format!(
                    "write `import {} as {}`",
                    named.name,
                    path[path.len() - 1].text
                );
                return refuse("a name with dots cannot be imported as it is", help);
            }
            let ident = alias.unwrap_or_else(|| named.clone());
            imports.push(match module {
                Some(module) => Import {
                    module,
                    member: Some(named),
                    ident,
                },
                None => Import {
                    module: named,
                    member: None,
                    ident,
                },
            });
        }
        Decl::Import(imports)
    }
}

/// Names with dots between them, as one.
fn dotted(path: &[Token]) -> Option<Ident> {
    let first = path
        .first()
        .filter(|first| first.kind == SyntaxKind::Ident)?;
    Some(Ident {
        name: crate::name(&path.iter().map(|token| token.text).collect::<String>()),
        range: first.range.cover(path.last()?.range),
    })
}
