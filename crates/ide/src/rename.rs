//! Rename. It refuses a name that would change what any name in the files means.

use ladera_hir::{
    Db, Dialect, Edit, File, Ident, Item, Name, Namespace, TextRange, TextSize, lookup,
};
use ladera_syntax::SyntaxKind;
use ladera_typeck::{Callee, Intrinsic, find_method, named_type};

use crate::builtins::Builtin;
use crate::references::{Importers, files_to_search, for_each_use, search_scope};
use crate::symbol::{Symbol, plain};
use crate::words::{Role, Word, Words, class_of};

/// What is renamed.
struct Target {
    symbol: Symbol,
    /// Where its name is made: in its declaration, or after an import's `as`.
    item: Item,
    ident: Ident,
    /// The name at the cursor: in `_dFoo`, only `Foo`.
    range: TextRange,
}

/// Where the name at `index`, which means `symbol`, is made.
fn source<'a>(words: &'a Words, index: usize, symbol: Symbol) -> Option<(Item, &'a Ident)> {
    (words.renaming_import(index, symbol)).or_else(|| symbol.declaration(words.db))
}

fn target(db: &dyn Db, file: File, offset: TextSize) -> Result<Target, String> {
    let (words, index, symbol) =
        Symbol::at(db, file, offset).ok_or("there is no known name here to rename")?;
    let text = words.list[index].text;
    match (symbol, source(&words, index, symbol)) {
        (Symbol::Module(_), None) => Err(format!("`{text}` is a module, and has its file's name")),
        (_, None) => Err(format!("`{text}` is built in, and cannot be renamed")),
        (_, Some((item, _))) if item.file(db).is_library(db) => Err(format!(
            "`{text}` belongs to the standard library, and cannot be renamed"
        )),
        _ if method_class(db, symbol).is_some() && is_special(text) => Err(format!(
            "`{text}` has its meaning from its name, and cannot be renamed"
        )),
        (_, Some((item, ident))) => Ok(Target {
            symbol,
            item,
            ident: ident.clone(),
            range: without_prefixes(&words, index, &ident.name),
        }),
    }
}

fn method_class(db: &dyn Db, symbol: Symbol) -> Option<Item> {
    match symbol {
        Symbol::Function(Callee::Function(item)) => class_of(db, item),
        _ => None,
    }
}

fn is_special(method: &str) -> bool {
    method.starts_with("__") && method.ends_with("__")
}

fn without_prefixes(words: &Words, index: usize, name: &str) -> TextRange {
    let word = &words.list[index];
    let prefixes = word.name().len().saturating_sub(name.len());
    let start = word
        .text
        .char_indices()
        .nth(prefixes)
        .map_or(0, |(at, _)| at);
    TextRange::new(
        word.range.start() + TextSize::new(start as u32),
        word.range.end(),
    )
}

/// The text at `offset` that [`rename`] would replace, or why there is none.
pub fn prepare_rename(db: &dyn Db, file: File, offset: TextSize) -> Result<TextRange, String> {
    target(db, file, offset).map(|target| target.range)
}

/// The edits of each file that give the name at `offset` a new spelling, or why they would be wrong.
///
/// Of `from m import a as b`, `a` and `b` are renamed apart from each other.
pub fn rename(
    db: &dyn Db,
    file: File,
    offset: TextSize,
    new: &str,
    importers: Importers,
) -> Result<Vec<(File, Vec<Edit>)>, String> {
    let Target {
        symbol,
        item,
        ident,
        ..
    } = target(db, file, offset)?;
    let name = ladera_hir::name(new);
    match [new, &name].map(SyntaxKind::of_word) {
        [Some(SyntaxKind::Ident), Some(SyntaxKind::Ident)] => {}
        [Some(_), Some(_)] => return Err(format!("`{new}` is a keyword")),
        _ => return Err(format!("`{new}` is not a valid name")),
    }
    let files = match symbol.declaration(db) == Some((item, &ident)) {
        true => files_to_search(db, file, symbol, importers),
        false => files_to_search(db, file, Symbol::Module(item.file(db)), importers),
    };
    let (mut edits, mut users) = (Vec::<(File, Vec<Edit>)>::new(), Vec::new());
    for_each_use(db, &files, symbol, &ident.name, |words, index| {
        if source(words, index, symbol) != Some((item, &ident)) {
            return;
        }
        if edits.last().is_none_or(|(file, _)| *file != words.file()) {
            edits.push((words.file(), Vec::new()));
        }
        let (range, text) = (without_prefixes(words, index, &ident.name), new.into());
        let last = edits.len() - 1;
        edits[last].1.push(Edit { range, text });
        let is_renamed = words.kind(index + 1) == SyntaxKind::AsKw;
        if words.list[index].role != Role::Field && !is_renamed {
            users.push(words.item);
        }
    });
    users.dedup();
    if name != ident.name {
        Check {
            db,
            asker: file,
            symbol,
            name,
        }
        .is_free(item, &users)?;
    }
    Ok(edits)
}

/// Whether `symbol` can be called `name`.
struct Check<'db> {
    db: &'db dyn Db,
    asker: File,
    symbol: Symbol,
    name: Name,
}

impl Check<'_> {
    /// `home` makes the name, and `users` write it with no dot before it.
    fn is_free(&self, home: Item, users: &[Item]) -> Result<(), String> {
        let Check {
            db, symbol, name, ..
        } = self;
        let is_bare = |word: &Word| {
            !matches!(
                word.role,
                Role::Field | Role::Keyword | Role::Wrt | Role::Decorator | Role::Module(_)
            )
        };
        match (*symbol, method_class(*db, *symbol)) {
            (Symbol::Local(..) | Symbol::Generic(..), _) if name == "_" && self.is_full(home) => {
                Err("`_` stands for a value that is not used".into())
            }
            (Symbol::Local(_, local), _) => self.none_in(&[home], |words, word| {
                let is_inside = words
                    .scope(local)
                    .is_none_or(|it| it.contains_range(word.range));
                let is_own_name = word.is_declaration && word.role == Role::Function;
                match words.is_full() {
                    true => is_inside && is_bare(word) && !is_own_name,
                    false => matches!(word.role, Role::Local(_) | Role::Unknown),
                }
            }),
            (Symbol::Generic(..), _) => {
                let items = search_scope(*db, home.file(*db), *symbol, &[]);
                self.none_in(&items, |_, word| is_bare(word))
            }
            (_, Some(_)) if is_special(name) => {
                Err(format!("a method called `{name}` has a special meaning"))
            }
            (Symbol::Field(Some(class), _), _) | (_, Some(class)) => self.is_free_member(class),
            _ => {
                for items in users.chunk_by(|a, b| a.file(*db) == b.file(*db)) {
                    let file = items[0].file(*db);
                    self.is_not_built_in(file)?;
                    let mentions = file.users(*db, name);
                    if !self.is_full(items[0]) {
                        self.is_free_in_classic(&mentions)?;
                        continue;
                    }
                    self.none_in(items, |_, word| {
                        matches!(word.role, Role::Local(_) | Role::Generic(..))
                    })?;
                    self.none_in(&mentions, |words, word| match word.role {
                        Role::Imported(_) | Role::Module(_) => {
                            lookup(*db, file, Namespace::Imports, name.clone()).is_some()
                        }
                        Role::Function if word.is_declaration => {
                            class_of(*db, words.item).is_none()
                        }
                        role => matches!(role, Role::Function | Role::Type | Role::Unknown),
                    })?;
                }
                Ok(())
            }
        }
    }

    fn is_full(&self, item: Item) -> bool {
        item.file(self.db).dialect(self.db) == Dialect::Full
    }

    fn is_free_member(&self, class: Item) -> Result<(), String> {
        let Check {
            db, symbol, name, ..
        } = self;
        if let Some(method) = find_method(*db, &plain(class), name) {
            return self.none_in(&[method], |_, word| {
                word.is_declaration && word.role == Role::Function
            });
        }
        let field = Symbol::Field(Some(class), 0);
        let mut items = search_scope(*db, class.file(*db), field, std::slice::from_ref(name));
        items.retain(|&item| item == class || matches!(symbol, Symbol::Field(..)));
        self.none_in(&items, |words, word| {
            let owner = || words.owner(words.count_before(word.range.start()))?.class;
            word.role == Role::Field
                && Some(class)
                    == if word.is_declaration {
                        Some(words.item)
                    } else {
                        owner()
                    }
        })
    }

    fn is_not_built_in(&self, file: File) -> Result<(), String> {
        let Check {
            db, symbol, name, ..
        } = self;
        let dialect = file.dialect(*db);
        let is_builtin = |role| Builtin::named(name, role, dialect).is_some();
        let (is_class, is_full) = (matches!(symbol, Symbol::Class(_)), dialect == Dialect::Full);
        if (is_class || is_full) && (is_builtin(Role::Type) || name == "InOut") {
            Err(format!("`{name}` is a built-in type"))
        } else if (!is_class || is_full)
            && (Intrinsic::named(name, dialect).is_some() || is_builtin(Role::Function))
        {
            Err(format!("`{name}` is a built-in function"))
        } else if is_class
            && (!is_full || name.starts_with("_d"))
            && named_type(*db, file, name).is_some()
        {
            Err(format!("`{name}` already names a type"))
        } else {
            Ok(())
        }
    }

    /// In classic loma, functions and classes hide neither each other nor variables.
    fn is_free_in_classic(&self, items: &[Item]) -> Result<(), String> {
        if !matches!(self.symbol, Symbol::Class(_)) {
            return self.none_in(items, |_, word| {
                matches!(word.role, Role::Function | Role::Unknown)
            });
        }
        self.none_like(items, |words, index| {
            let (word, name) = (&words.list[index], self.name.as_str());
            let is_dual = word
                .name()
                .strip_suffix(name)
                .is_some_and(|it| it.trim_start_matches("_d").is_empty());
            word.role == Role::Type && is_dual && words.symbol(index) != Some(self.symbol)
        })
    }

    /// Refuses if a word with the new name `collides`.
    fn none_in(
        &self,
        items: &[Item],
        collides: impl Fn(&Words, &Word) -> bool,
    ) -> Result<(), String> {
        self.none_like(items, |words, index| {
            words.list[index].name() == self.name && collides(words, &words.list[index])
        })
    }

    fn none_like(
        &self,
        items: &[Item],
        collides: impl Fn(&Words, usize) -> bool,
    ) -> Result<(), String> {
        for &item in items {
            let (db, words) = (self.db, Words::of(self.db, item));
            let mut names = (0..words.list.len()).filter(|&at| words.kind(at) == SyntaxKind::Ident);
            let Some(word) = names
                .find(|&at| collides(&words, at))
                .map(|at| words.list[at])
            else {
                continue;
            };
            let kind = match (word.role, self.symbol) {
                (Role::Local(_), _) => "a variable",
                (Role::Unknown, Symbol::Local(..)) if !words.is_full() => "a variable",
                (Role::Generic(..), _) => "a type parameter",
                (Role::Type, _) => "a type",
                (Role::Field, _) => "a field",
                (Role::Imported(_) | Role::Module(_), _) => "an import",
                (Role::Function, _) if !words.is_full() => "a function",
                _ => "the name",
            };
            let line = words.file().line_column(db, word.range.start()).line;
            let file = match words.file() {
                file if file == self.asker => String::new(),
                file => format!(" of {}", file.path(db)),
            };
            return Err(format!(
                "line {line}{file} already has {kind} `{}`",
                word.name()
            ));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::fixture::{Fixture, PROGRAM};

    fn renamed(snippet: &str, new: &str) -> Result<String, String> {
        let f = Fixture::at(snippet);
        let edits = rename(&f.db, f.file, f.cursor, new, &|_| Vec::new())?;
        Ok(crate::apply_edits(&f.text, &edits[0].1))
    }

    #[test]
    fn every_use_follows() {
        assert_eq!(
            renamed("_dSpr$0ing", "Coil"),
            Ok(PROGRAM.replace("Spring", "Coil"))
        );
        let fields = PROGRAM.replace(".k", ".κ").replace(" k :", " κ :");
        assert_eq!(renamed("s.k$0 * d", "κ"), Ok(fields));
        // Variables and functions have separate namespaces.
        assert_eq!(
            renamed("* sca$0le", "energy"),
            Ok(PROGRAM.replace("scale", "energy"))
        );
        let f = Fixture::at("_dSpr$0ing");
        assert_eq!(
            &f.text[prepare_rename(&f.db, f.file, f.cursor).unwrap()],
            "Spring"
        );
    }

    #[test]
    fn a_name_that_would_change_a_meaning_is_refused() {
        let attempts = [
            ("$0i : int", "total"),
            ("$0i : int", "while"),
            ("$0i : int", "a b"),
            ("$0i : int", ""),
            ("def f(a$0 : Out[int]):\n    a = b", "b"),
            ("def ener$0gy", "stiffer"),
            ("def ener$0gy", "sin"),
            ("def ener$0gy", "rev_diff"),
            ("def f$0():\n    g()", "g"),
            ("class Spr$0ing", "_dfloat"),
            ("class Spr$0ing", "Array"),
            ("class A$0:\n    x : int\nclass _dB:\n    x : int", "B"),
            ("class A$0:\n    x : int", "_dSpring"),
            ("$0k : float", "ends"),
            ("d.v$0al", "value"),
            ("thread$0_id", "id"),
        ];
        let reasons = attempts.map(|(snippet, new)| renamed(snippet, new).unwrap_err() + "\n");
        expect![[r#"
            line 8 already has a variable `total`
            `while` is a keyword
            `a b` is not a valid name
            `` is not a valid name
            line 25 already has a variable `b`
            line 19 already has a function `stiffer`
            `sin` is a built-in function
            `rev_diff` is a built-in function
            line 25 already has a function `g`
            `_dfloat` already names a type
            `Array` is a built-in type
            line 26 already has a type `_dB`
            `_dSpring` already names a type
            line 4 already has a field `ends`
            `val` is built in, and cannot be renamed
            `thread_id` is built in, and cannot be renamed
        "#]]
        .assert_eq(&reasons.concat());
    }
}
