//! Semantic tokens, for names. A chunk's tokens depend on its own text alone.

use ladera_hir::{Db, Decl, Direction, File, TextRange};
use ladera_typeck::Intrinsic;

use crate::builtins::Builtin;
use crate::words::{Role, Words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Function,
    Struct,
    Type,
    Parameter,
    Variable,
    Field,
    Decorator,
    Keyword,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SemanticToken {
    pub range: TextRange,
    pub kind: TokenKind,
    pub is_declaration: bool,
    pub is_builtin: bool,
    /// An `Out` parameter.
    pub is_output: bool,
}

/// The tokens of the document's chunk at that index, in order.
pub fn semantic_tokens(db: &dyn Db, file: File, chunk: usize) -> Vec<SemanticToken> {
    let mut tokens = Vec::new();
    for (item, _) in file.items_of_chunks(db, chunk..chunk + 1) {
        let params = match item.decl(db) {
            Decl::Function(function) => &function.params[..],
            _ => &[],
        };
        for word in Words::of(db, item).list {
            let (is_builtin, param) = match word.role {
                Role::Unknown => continue,
                Role::Local(local) => (false, params.get(local.index())),
                _ if word.is_declaration => (false, None),
                Role::Function if Intrinsic::named(word.text, file.dialect(db)).is_some() => {
                    (true, None)
                }
                Role::Type if word.text.trim_start_matches("_d") == "float" => (true, None),
                role => (Builtin::named(word.text, role).is_some(), None),
            };
            let kind = match word.role {
                Role::Local(_) if param.is_some() => TokenKind::Parameter,
                Role::Local(_) | Role::Unknown => TokenKind::Variable,
                Role::Function => TokenKind::Function,
                Role::Type if is_builtin => TokenKind::Type,
                Role::Type => TokenKind::Struct,
                Role::Field => TokenKind::Field,
                Role::Decorator => TokenKind::Decorator,
                Role::MaxIter => TokenKind::Keyword,
            };
            tokens.push(SemanticToken {
                range: word.range,
                kind,
                is_declaration: word.is_declaration,
                is_builtin,
                is_output: param.is_some_and(|param| param.direction == Direction::Out),
            });
        }
    }
    tokens
}

#[test]
fn each_name_has_its_kind_even_on_a_broken_line() {
    let f = crate::fixture::Fixture::new(
        "@simd\ndef f(y : Out[P]):\n    f : int\n    while (f < < sin(f(y.x, z)), max_iter := 1):",
    );
    let lines = semantic_tokens(&f.db, f.file, 0).into_iter().map(|it| {
        let flags = [
            (it.is_declaration, " declaration"),
            (it.is_builtin, " builtin"),
            (it.is_output, " output"),
        ];
        let flags = flags.map(|(is_set, flag)| if is_set { flag } else { "" });
        format!("{} {:?}{}\n", &f.text[it.range], it.kind, flags.concat())
    });
    expect_test::expect![[r#"
        simd Decorator builtin
        f Function declaration
        y Parameter declaration output
        Out Type builtin
        P Struct
        f Variable declaration
        int Type builtin
        f Variable
        sin Function builtin
        f Function
        y Parameter output
        x Field
        max_iter Keyword builtin
    "#]]
    .assert_eq(&lines.collect::<String>());
}
