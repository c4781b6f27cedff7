//! References to a name, which also serve as its highlights.

use ladera_hir::{Db, Direction, File, Item, TextRange, TextSize};
use ladera_syntax::SyntaxKind::{
    AugmentedEq, Colon, Comma, Dot, Eq, Ident, LBracket, Newline, RParen,
};

use crate::symbol::Symbol;
use crate::words::Words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub range: TextRange,
    pub is_declaration: bool,
    /// Whether this sets the variable or the field, or a part of it.
    pub is_write: bool,
}

/// Each place that means the same as the name at `offset`, in source order. `_dFoo` refers to `Foo`.
pub fn references(db: &dyn Db, file: File, offset: TextSize) -> Vec<Reference> {
    let mut found = Vec::new();
    if let Some((words, index, symbol)) = Symbol::at(db, file, offset) {
        for_each_use(
            db,
            file,
            symbol,
            &words.list[index].name(),
            |words, index| {
                found.push(Reference {
                    range: words.list[index].range,
                    is_declaration: words.list[index].is_declaration,
                    is_write: matches!(symbol, Symbol::Local(..) | Symbol::Field(..))
                        && is_write(words, index),
                });
            },
        );
    }
    found
}

/// The items that may use `symbol`, which is called `name`.
pub(crate) fn search_scope(db: &dyn Db, file: File, symbol: Symbol, name: &str) -> Vec<Item> {
    match symbol {
        Symbol::Local(item, _) => vec![item],
        Symbol::Function(_) | Symbol::Class(_) => file.users(db, name),
        Symbol::Field(Some(class), _) => file.dependents(db, class.name(db)),
        Symbol::Field(None, _) | Symbol::Builtin(_) => (file.items(db).iter().copied())
            .filter(|item| item.syntax(db).chunk.text().contains(name))
            .collect(),
    }
}

pub(crate) fn for_each_use(
    db: &dyn Db,
    file: File,
    symbol: Symbol,
    name: &str,
    mut visit: impl FnMut(&Words, usize),
) {
    let core = name.trim_start_matches("_d");
    for item in search_scope(db, file, symbol, name) {
        let words = Words::of(db, item);
        for (index, word) in words.list.iter().enumerate() {
            let may_match =
                word.kind == Ident && (word.text.ends_with(core) || !word.text.is_ascii());
            if may_match && words.symbol(index) == Some(symbol) {
                visit(&words, index);
            }
        }
    }
}

fn is_write(words: &Words, index: usize) -> bool {
    let level = words.list[index].opener;
    let mut end = index + 1;
    loop {
        match words.kind(end) {
            Dot => end += 2,
            LBracket => {
                let ends = |&at: &usize| words.kind(at) == Newline || words.enclosing(at) == level;
                end = (end + 1..).find(ends).unwrap_or(end + 1);
            }
            Eq | AugmentedEq => return level.is_none(),
            Colon => return level.is_none() && words.list[index].is_declaration,
            Comma | RParen => break,
            _ => return false,
        }
    }
    let param = level.and_then(|opener| {
        let params = &words
            .callee(opener)?
            .signature(words.db, words.dialect)
            .params;
        params.get(words.commas(opener, index))
    });
    param.is_some_and(|param| param.direction == Direction::Out)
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
            let lines = references(&f.db, f.file, f.cursor).into_iter();
            let mark = |it: Reference| if it.is_write { "  (write)" } else { "" };
            lines
                .map(|it| format!("{}{}\n", f.show(it.range), mark(it)))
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
