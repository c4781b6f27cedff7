//! Semantic tokens, for names. A chunk's tokens depend on its own text, and in the full dialect on
//! what kind of thing each top-level name is.

use ladera_hir::{
    Db, Dialect, Direction, File, Item, LocalId, Name, Namespace, TextRange, names_from,
};
use ladera_syntax::SyntaxKind::{DefKw, Ident, LParen};
use ladera_typeck::{Callee, Intrinsic};

use crate::builtins::Builtin;
use crate::carriers::Carriers;
use crate::outline::OutlineKind;
use crate::symbol::Symbol;
use crate::words::{Role, Words};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenKind {
    Function,
    Struct,
    Type,
    Parameter,
    Variable,
    Field,
    Decorator,
    Keyword,
    TypeParameter,
    Method,
    Module,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SemanticToken {
    pub range: TextRange,
    pub kind: TokenKind,
    pub is_declaration: bool,
    pub is_builtin: bool,
    /// An `Out` or `InOut` parameter.
    pub is_output: bool,
    pub is_constant: bool,
    pub carries_derivative: bool,
}

/// The tokens of the document's chunk at that index, in order.
pub fn semantic_tokens(
    db: &dyn Db,
    file: File,
    chunk: usize,
    carriers: &Carriers,
) -> Vec<SemanticToken> {
    let mut tokens = Vec::new();
    for (item, _) in file.items_of_chunks(db, chunk..chunk + 1) {
        let words = Words::of(db, item);
        let variables = variables(&words);
        let carriers = carriers.of(db, item);
        for (index, word) in words.list.iter().enumerate() {
            let carries_derivative = matches!(word.role, Role::Local(local) if carriers.is_some_and(|names| names.contains(&item.body(db)[local].ident.name)));
            tokens.extend(token(&words, index, &variables).map(|token| SemanticToken {
                carries_derivative,
                ..token
            }));
        }
    }
    // A class may have fields below its methods.
    tokens.sort_by_key(|token| token.range.start());
    tokens
}

/// The kind of each variable, and whether it is an output.
fn variables(words: &Words) -> Vec<(TokenKind, bool)> {
    let body = words.item.body(words.db);
    let mut kinds = vec![(TokenKind::Variable, false); body.locals().len()];
    let own = match words.item.decl(words.db) {
        ladera_hir::Decl::Function(function) => &function.params[..],
        _ => &[],
    };
    let nested = body
        .nested()
        .flat_map(|(_, it)| it.locals.iter().copied().zip(&it.params));
    for (local, param) in (0..).map(LocalId::param).zip(own).chain(nested) {
        kinds[local.index()] = (TokenKind::Parameter, param.direction != Direction::In);
    }
    for (index, word) in words.list.iter().enumerate() {
        if let (Role::Local(local), DefKw) = (word.role, words.kind_before(index)) {
            kinds[local.index()].0 = TokenKind::Function;
        }
    }
    kinds
}

fn token(words: &Words, index: usize, variables: &[(TokenKind, bool)]) -> Option<SemanticToken> {
    let word = Some(&words.list[index]).filter(|word| word.kind == Ident)?;
    let is_builtin =
        |role| !word.is_declaration && Builtin::named(word.text, role, words.dialect).is_some();
    let is_global = words.is_full()
        && match word.role {
            Role::Field => words.module_before(index).is_some(),
            role => matches!(
                role,
                Role::Unknown | Role::Function | Role::Type | Role::Imported(_)
            ),
        };
    let global = is_global.then(|| words.symbol(index)).flatten();
    let (kind, is_builtin) = match word.role {
        Role::Unknown if index == 0 && word.text == "type" && words.kind(1) == Ident => {
            (TokenKind::Keyword, false)
        }
        _ if let Some(symbol) = global => of_global(words.db, symbol),
        Role::Unknown | Role::Imported(_) => return None,
        Role::Local(local) => (variables[local.index()].0, false),
        Role::Generic(..) => (TokenKind::TypeParameter, false),
        Role::Function => {
            let is_intrinsic =
                !word.is_declaration && Intrinsic::named(word.text, words.dialect).is_some();
            (TokenKind::Function, is_intrinsic || is_builtin(word.role))
        }
        Role::Type if is_builtin(word.role) || word.text.trim_start_matches("_d") == "float" => {
            (TokenKind::Type, true)
        }
        Role::Type => (TokenKind::Struct, false),
        Role::Field if words.kind(index + 1) == LParen => (TokenKind::Method, false),
        Role::Field => (TokenKind::Field, false),
        Role::Decorator => (TokenKind::Decorator, is_builtin(word.role)),
        Role::MaxIter => (TokenKind::Keyword, true),
        Role::Keyword | Role::Wrt => (TokenKind::Parameter, false),
        Role::Module(_) => (TokenKind::Module, false),
    };
    Some(SemanticToken {
        carries_derivative: false,
        range: word.range,
        kind,
        is_declaration: word.is_declaration,
        is_builtin,
        is_output: matches!(word.role, Role::Local(local) if variables[local.index()].1),
        is_constant: global.is_some() && kind == TokenKind::Variable,
    })
}

/// The kind of a top-level or built-in name, and whether it comes with Ladera.
fn of_global(db: &dyn Db, symbol: Symbol) -> (TokenKind, bool) {
    match symbol {
        Symbol::Function(Callee::Function(item)) | Symbol::Class(item) => {
            let kind = match OutlineKind::of(db, item) {
                OutlineKind::Function => TokenKind::Function,
                OutlineKind::Method => TokenKind::Method,
                OutlineKind::Constant | OutlineKind::Field => TokenKind::Variable,
                OutlineKind::Class => TokenKind::Struct,
                OutlineKind::Alias => TokenKind::Type,
            };
            (kind, item.file(db).is_library(db))
        }
        Symbol::Module(module) => (TokenKind::Module, module.is_library(db)),
        Symbol::Function(_) => (TokenKind::Function, true),
        _ => (TokenKind::Type, true),
    }
}

/// Top-level names, each with how its uses are shown.
pub type NameKinds = Vec<(Name, Option<(TokenKind, bool)>)>;

/// The names that a chunk defines or imports. If they differ after an edit, so may the tokens of
/// their [`chunks_using`].
pub fn defined_kinds(db: &dyn Db, file: File, chunk: usize) -> NameKinds {
    let items = file.items_of_chunks(db, chunk..chunk + 1);
    let names = items
        .filter(|_| file.dialect(db) == Dialect::Full)
        .flat_map(|(item, _)| match item.decl(db) {
            decl if decl.namespace() == Some(Namespace::Methods) => Vec::new(),
            decl => decl.defined_names(),
        });
    names.map(|name| with_kind(db, file, name)).collect()
}

/// Like [`defined_kinds`] for all the imports, which also change with other files.
pub fn imported_kinds(db: &dyn Db, file: File) -> NameKinds {
    let names = names_from(db, file, Namespace::Imports, "");
    names
        .map(|(name, _)| with_kind(db, file, name.into()))
        .collect()
}

fn with_kind(db: &dyn Db, file: File, name: Name) -> (Name, Option<(TokenKind, bool)>) {
    let kind = Symbol::member(db, file, &name).map(|symbol| of_global(db, symbol));
    (name, kind)
}

/// The indices of the chunks that may mention `name`.
pub fn chunks_using(db: &dyn Db, file: File, name: &str) -> Vec<usize> {
    let chunk_of = |item: Item| file.document(db).chunk_at(item.start(db));
    file.users(db, name)
        .into_iter()
        .filter_map(chunk_of)
        .collect()
}

#[test]
fn each_name_has_its_kind_even_on_a_broken_line() {
    let f = crate::fixture::Fixture::new(
        "@simd\ndef f(y : Out[P]):\n    f : int\n    while (f < < sin(f(y.x, z)), max_iter := 1):",
    );
    let lines = semantic_tokens(&f.db, f.file, 0, &Default::default())
        .into_iter()
        .map(|it| {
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
