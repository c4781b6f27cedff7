//! Rename. It refuses a name that would change what any name in the file means.

use ladera_hir::{Db, Edit, File, Name, TextRange, TextSize};
use ladera_syntax::SyntaxKind::{self, Ident};
use ladera_typeck::{Intrinsic, named_type};

use crate::builtins::Builtin;
use crate::references::{for_each_use, search_scope};
use crate::symbol::Symbol;
use crate::words::{Role, Words};

/// The symbol to rename, and its name at `offset`: in `_dFoo`, only `Foo`.
fn target(db: &dyn Db, file: File, offset: TextSize) -> Result<(Symbol, &Name, TextRange), String> {
    let (words, index, symbol) =
        Symbol::at(db, file, offset).ok_or("there is no known name here to rename")?;
    let word = &words.list[index];
    match symbol.declaration(db) {
        Some((_, ident)) => Ok((
            symbol,
            &ident.name,
            without_prefixes(&words, index, &ident.name),
        )),
        None => Err(format!(
            "`{}` is built in, and cannot be renamed",
            word.text
        )),
    }
}

fn without_prefixes(words: &Words, index: usize, name: &str) -> TextRange {
    let word = &words.list[index];
    let prefixes = word.name().len() - name.len();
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
    target(db, file, offset).map(|(.., range)| range)
}

/// The edits that give the name at `offset` a new spelling, or why they would be wrong.
pub fn rename(db: &dyn Db, file: File, offset: TextSize, new: &str) -> Result<Vec<Edit>, String> {
    let (symbol, old, _) = target(db, file, offset)?;
    let name = ladera_hir::name(new);
    match [new, &name].map(SyntaxKind::of_word) {
        [Some(Ident), Some(Ident)] => {}
        [Some(_), Some(_)] => return Err(format!("`{new}` is a keyword")),
        _ => return Err(format!("`{new}` is not a valid name")),
    }
    if name != *old {
        check_is_free(db, file, symbol, &name)?;
    }
    let mut edits = Vec::new();
    for_each_use(db, file, symbol, old, |words, index| {
        let (range, text) = (without_prefixes(words, index, old), new.into());
        edits.push(Edit { range, text });
    });
    Ok(edits)
}

fn check_is_free(db: &dyn Db, file: File, symbol: Symbol, name: &str) -> Result<(), String> {
    let is_builtin = |role| Builtin::named(name, role).is_some();
    match symbol {
        Symbol::Function(_)
            if Intrinsic::named(name, file.dialect(db)).is_some() || is_builtin(Role::Function) =>
        {
            return Err(format!("`{name}` is a built-in function"));
        }
        Symbol::Class(_) if is_builtin(Role::Type) || name == "InOut" => {
            return Err(format!("`{name}` is a built-in type"));
        }
        Symbol::Class(_) if named_type(db, file, name).is_some() => {
            return Err(format!("`{name}` already names a type"));
        }
        _ => {}
    }
    for item in search_scope(db, file, symbol, name) {
        let words = Words::of(db, item);
        for (index, word) in words.list.iter().enumerate() {
            let spelled = word.name();
            let prefixes = spelled.strip_suffix(name).filter(|_| word.kind == Ident);
            let (kind, collides) = match (symbol, word.role, prefixes) {
                (Symbol::Local(..), Role::Local(_) | Role::Unknown, Some("")) => ("variable", true),
                (Symbol::Function(_), Role::Function | Role::Unknown, Some("")) => {
                    ("function", true)
                }
                (Symbol::Field(class, _), Role::Field, Some("")) => {
                    let owner = match word.is_declaration {
                        true => Some(item),
                        false => words.owner(index).and_then(|owner| owner.class),
                    };
                    ("field", owner == class)
                }
                (Symbol::Class(_), Role::Type, Some(prefixes)) => {
                    let is_own = words.symbol(index) == Some(symbol);
                    (
                        "type",
                        prefixes.trim_start_matches("_d").is_empty() && !is_own,
                    )
                }
                _ => continue,
            };
            if collides {
                let line = file.line_column(db, word.range.start()).line;
                return Err(format!("line {line} already has a {kind} `{spelled}`"));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::fixture::{Fixture, PROGRAM};

    fn renamed(snippet: &str, new: &str) -> Result<String, String> {
        let f = Fixture::at(snippet);
        rename(&f.db, f.file, f.cursor, new).map(|edits| crate::apply_edits(&f.text, &edits))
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
