//! References to a name, which also serve as its highlights.

use ladera_hir::{
    Db, Decl, Dialect, Direction, File, Item, Name, Namespace, TextRange, TextSize, names_from,
};
use ladera_syntax::SyntaxKind::{AugmentedEq, Colon, Comma, Dot, Eq, Ident, LBracket, RParen};
use ladera_typeck::{Callee, Intrinsic};
use rustc_hash::FxHashSet;

use crate::symbol::{Symbol, imports_of};
use crate::words::{Role, Words, class_of};

/// Given the file that defines a name, the files that may use it: those that import it, at any remove.
pub type Importers<'a> = &'a dyn Fn(File) -> Vec<File>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub file: File,
    pub range: TextRange,
    pub is_declaration: bool,
    /// Whether this sets the variable or the field, or a part of it.
    pub is_write: bool,
}

/// Each place that means the same as the name at `offset`, in source order and the defining file's
/// first. `_dFoo` refers to `Foo`, and so does the `Bar` of `import Foo as Bar`.
pub fn references(
    db: &dyn Db,
    file: File,
    offset: TextSize,
    importers: Importers,
) -> Vec<Reference> {
    find(db, file, offset, |symbol| {
        files_to_search(db, file, symbol, importers)
    })
}

/// The references in `file` itself.
pub fn highlights(db: &dyn Db, file: File, offset: TextSize) -> Vec<Reference> {
    find(db, file, offset, |_| vec![file])
}

fn find(
    db: &dyn Db,
    file: File,
    offset: TextSize,
    files: impl Fn(Symbol) -> Vec<File>,
) -> Vec<Reference> {
    let mut found = Vec::new();
    if let Some((words, index, symbol)) = Symbol::at(db, file, offset) {
        let name = words.list[index].name();
        for_each_use(db, &files(symbol), symbol, &name, |words, index| {
            found.push(Reference {
                file: words.file(),
                range: words.list[index].range,
                is_declaration: words.list[index].is_declaration,
                is_write: matches!(symbol, Symbol::Local(..) | Symbol::Field(..))
                    && is_write(words, index),
            });
        });
    }
    found
}

/// The files that may use `symbol`, which `file` names.
pub(crate) fn files_to_search(
    db: &dyn Db,
    file: File,
    symbol: Symbol,
    importers: Importers,
) -> Vec<File> {
    let home = match (symbol, symbol.declaration(db)) {
        (Symbol::Local(..) | Symbol::Generic(..), _) if symbol.default(db).is_none() => None,
        (Symbol::Module(module), _) => Some(module),
        (_, declaration) => declaration.map(|(item, _)| item.file(db)),
    };
    let mut files = home.map_or_else(Vec::new, importers);
    files.extend(home.into_iter().chain([file]));
    files.sort_by_key(|&file| (Some(file) != home, file.path(db)));
    let mut seen = FxHashSet::default();
    files.retain(|&file| seen.insert(file));
    files
}

fn imported_names(db: &dyn Db, file: File) -> impl Iterator<Item = (&str, Item)> {
    names_from(db, file, Namespace::Imports, "")
}

/// The names that `files` may know `symbol` by, `name` among them.
fn spellings(db: &dyn Db, files: &[File], symbol: Symbol, name: &str) -> Vec<Name> {
    let mut names = vec![Name::new(name)];
    names.extend(symbol.declaration(db).map(|(_, ident)| ident.name.clone()));
    if let Symbol::Function(_) | Symbol::Class(_) | Symbol::Module(_) = symbol {
        for &file in files {
            for (name, item) in imported_names(db, file) {
                let mut imports = imports_of(db, item)
                    .iter()
                    .filter(|it| it.ident.name == name);
                let is_it = imports.any(|it| Symbol::of_import(db, file, it) == Some(symbol));
                names.extend(is_it.then(|| name.into()));
            }
        }
    }
    names.sort_unstable();
    names.dedup();
    names
}

/// Those of `files` that may name `symbol`, and its [`spellings`] there. The others need no parsing.
fn spellers(db: &dyn Db, files: &[File], symbol: Symbol, name: &str) -> (Vec<File>, Vec<Name>) {
    let mut names = spellings(db, &[], symbol, name);
    loop {
        let may_spell = |file: &File| {
            let mut bare = names.iter().map(|name| name.trim_start_matches("_d"));
            matches!(symbol, Symbol::Module(_)) || bare.any(|name| file.may_spell(db, name))
        };
        let spellers = Vec::from_iter(files.iter().copied().filter(may_spell));
        let all = spellings(db, &spellers, symbol, name);
        if all == names {
            return (spellers, names);
        }
        names = all;
    }
}

/// In source order, the items of `file` that may use `symbol` by one of `names`.
pub(crate) fn search_scope(db: &dyn Db, file: File, symbol: Symbol, names: &[Name]) -> Vec<Item> {
    let is_full = file.dialect(db) == Dialect::Full;
    let users = || names.iter().flat_map(|name| file.users(db, name));
    // A field or a parameter is named wherever a value of its class or its function gets to.
    let reached_from = |item: Item| {
        let mut sources = item.decl(db).defined_names();
        if item.file(db) != file {
            sources.extend(imported_names(db, file).map(|(name, _)| name.into()));
        }
        sources
            .into_iter()
            .flat_map(|name| file.dependents(db, &name))
    };
    let has_name = |item: &Item| {
        let text = item.text(db, item.syntax(db).range());
        names.iter().any(|name| text.contains(name.as_str())) || !text.is_ascii()
    };
    let mut items: Vec<Item> = match symbol {
        Symbol::Local(item, _) if is_full && symbol.default(db).is_some() => {
            let names_parameters = |item: &Item| {
                item.syntax(db).has_errors() || item.body(db).exprs().any(|(_, expr)| {
                    matches!(expr, ladera_hir::Expr::Call { keywords, .. } if !keywords.is_empty())
                })
            };
            reached_from(item)
                .filter(names_parameters)
                .filter(has_name)
                .collect()
        }
        Symbol::Local(..) => Vec::new(),
        Symbol::Generic(class, _)
            if matches!(class.decl(db), Decl::Class(_)) && class.file(db) == file =>
        {
            let later = file.items(db)[class.position(db) + 1..].iter().copied();
            later
                .take_while(|&item| class_of(db, item) == Some(class))
                .collect()
        }
        Symbol::Generic(..) => Vec::new(),
        // A derivative's declaration does not count as a user of its operator.
        Symbol::Function(Callee::Intrinsic(Intrinsic::ForwardDiff | Intrinsic::ReverseDiff)) => {
            file.items(db).iter().copied().filter(has_name).collect()
        }
        // Many classes may have a method of one name.
        Symbol::Function(Callee::Function(method)) if let Some(class) = class_of(db, method) => {
            reached_from(class).filter(has_name).collect()
        }
        Symbol::Function(_) | Symbol::Class(_) => users().collect(),
        Symbol::Module(_) => users()
            .chain(imported_names(db, file).map(|(_, it)| it))
            .collect(),
        Symbol::Field(Some(class), _) => reached_from(class).filter(has_name).collect(),
        Symbol::Field(None, _) | Symbol::Builtin(_) => {
            file.items(db).iter().copied().filter(has_name).collect()
        }
    };
    let own = symbol.declaration(db).map(|(item, _)| item);
    items.extend(own.filter(|item| item.file(db) == file));
    items.sort_by_cached_key(|item| item.position(db));
    items.dedup();
    items
}

/// Visits the words of `files` that mean `symbol`, which one of them calls `name`.
pub(crate) fn for_each_use(
    db: &dyn Db,
    files: &[File],
    symbol: Symbol,
    name: &str,
    mut visit: impl FnMut(&Words, usize),
) {
    let (files, names) = spellers(db, files, symbol, name);
    let is_spelled = |text: &str| {
        !text.is_ascii()
            || names
                .iter()
                .any(|it| text.ends_with(it.trim_start_matches("_d")))
    };
    for item in files
        .iter()
        .flat_map(|&file| search_scope(db, file, symbol, &names))
    {
        let words = Words::of(db, item);
        for (index, word) in words.list.iter().enumerate() {
            let may_match = word.kind == Ident
                && (is_spelled(word.text) || matches!(word.role, Role::Module(_)));
            if may_match && words.symbol(index) == Some(symbol) {
                visit(&words, index);
            }
        }
    }
}

fn is_write(words: &Words, index: usize) -> bool {
    let word = &words.list[index];
    if matches!(word.role, Role::Keyword | Role::Wrt) {
        return false;
    } else if words.is_full() && is_assigned(words, index) {
        return true;
    }
    let (level, mut end) = (word.opener, index + 1);
    loop {
        match words.kind(end) {
            Dot => end += 2,
            LBracket => end = words.closer(end) + 1,
            Eq | AugmentedEq => return level.is_none() && !word.is_in_type,
            Colon => return level.is_none() && word.is_declaration,
            Comma | RParen => break,
            _ => return false,
        }
    }
    let param = level.and_then(|opener| words.parameter(opener, index));
    param.is_some_and(|param| param.direction != Direction::In)
}

/// Whether the variable at `index` is a loop's, a part of an unpacking, or one that a call changes.
fn is_assigned(words: &Words, index: usize) -> bool {
    use ladera_hir::Stmt::{Assign, For};
    let (body, Some(expr)) = (words.item.body(words.db), words.expr(index)) else {
        return false;
    };
    let written = ladera_typeck::infer(words.db, words.item).written_arguments();
    let follows = |kind| words.kind(index + 1) == kind;
    let is_target = || {
        body.stmts().any(|(_, stmt)| match *stmt {
            Assign { target, .. } | For { target, .. } => {
                body.expr_range(target)
                    .contains_range(body.expr_range(expr))
                    && body.targets(target).contains(&expr)
            }
            _ => false,
        })
    };
    follows(Dot) && written.iter().any(|&(place, _)| place == expr)
        || [Comma, RParen, ladera_syntax::SyntaxKind::InKw]
            .into_iter()
            .any(follows)
            && is_target()
}

#[test]
fn every_use_is_found_and_no_namesake() {
    crate::fixture::check_each(
        &[
            "class Spr$0ing",
            "$0k : float",
            "(to$0tal,",
            "def ener$0gy",
            "d.v$0al",
            "def f(stiffer : Out[Array[int]]):\n    stiffer[stiffer[0]] = = stiffer(stiffer$0",
        ],
        |f| {
            let lines = highlights(&f.db, f.file, f.cursor).into_iter();
            let mark = |it: Reference| if it.is_write { "  (write)" } else { "" };
            lines
                .map(|it| format!("{}{}\n", f.show(it.file, it.range), mark(it)))
                .collect()
        },
        expect_test::expect![[r#"
            class Spr$0ing
                class ‹Spring›:
                def energy(x : In[Array[float]], s : In[‹Spring›], total : Out[float]):
                def stiffness(s : In[‹Spring›], scale : In[float]) -> float:
                def stiffer(s : In[‹_dSpring›]) -> Diff[Spring]:
                def stiffer(s : In[_dSpring]) -> Diff[‹Spring›]:
            $0k : float
                ‹k› : float  # Newtons a metre.  (write)
                atomic_add(total, (i + 1) * s.‹k› * d.val)
                return s.‹k› * scale
                s.‹k›.val = 2.0 * s.k.val  (write)
                s.k.val = 2.0 * s.‹k›.val
            (to$0tal,
                def energy(x : In[Array[float]], s : In[Spring], ‹total› : Out[float]):
                atomic_add(‹total›, (i + 1) * s.k * d.val)  (write)
            def ener$0gy
                def ‹energy›(x : In[Array[float]], s : In[Spring], total : Out[float]):
                d_energy = rev_diff(‹energy›)
            d.v$0al
                atomic_add(total, (i + 1) * s.k * d.‹val›)
                s.k.‹val› = 2.0 * s.k.val  (write)
                s.k.val = 2.0 * s.k.‹val›
            def f(stiffer : Out[Array[int]]):⏎    stiffer[stiffer[0]] = = stiffer(stiffer$0
                def f(‹stiffer› : Out[Array[int]]):
                ‹stiffer›[stiffer[0]] = = stiffer(stiffer  (write)
                stiffer[‹stiffer›[0]] = = stiffer(stiffer
                stiffer[stiffer[0]] = = stiffer(‹stiffer›
        "#]],
    );
}
