//! Document symbols, and the search that workspace symbols and completion share.

use ladera_hir::{Db, Decl, File, Item, Name, TextRange};
use ladera_typeck::{Struct, signature};

use crate::symbol::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutlineKind {
    Function,
    Class,
    Field,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outline {
    pub name: Name,
    pub kind: OutlineKind,
    /// A signature or a type; empty for a class.
    pub detail: String,
    pub extent: TextRange,
    pub name_range: TextRange,
    pub children: Vec<Outline>,
}

/// The file's functions, derivatives, and classes with their fields, in source order.
pub fn outline(db: &dyn Db, file: File) -> Vec<Outline> {
    let items = file.items(db).iter();
    items.filter_map(|&item| describe(db, item)).collect()
}

pub(crate) fn describe(db: &dyn Db, item: Item) -> Option<Outline> {
    let (start, dialect) = (item.start(db), item.file(db).dialect(db));
    let entry = |symbol: Symbol, kind, detail| {
        let (_, ident) = symbol.declaration(db)?;
        Some(Outline {
            name: ident.name.clone(),
            kind,
            detail,
            extent: symbol.extent(db)? + start,
            name_range: ident.range + start,
            children: Vec::new(),
        })
    };
    if !matches!(item.decl(db), Decl::Class(_)) {
        let function = Symbol::Function(ladera_typeck::Callee::Function(item));
        return entry(
            function,
            OutlineKind::Function,
            signature(db, item).display(db, "", dialect),
        );
    }
    let (class, order) = (Some(item), 0);
    let fields = Struct {
        class,
        order,
        args: Default::default(),
    }
    .fields(db)
    .into_iter()
    .enumerate();
    let children = fields.filter_map(|(number, field)| {
        entry(
            Symbol::Field(class, number),
            OutlineKind::Field,
            field.ty.display_in(db, dialect),
        )
    });
    Some(Outline {
        children: children.collect(),
        ..entry(Symbol::Class(item), OutlineKind::Class, String::new())?
    })
}

/// How well a name fits what the user has typed. Better matches sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    Whole,
    Prefix,
    /// The letters come in this order, whatever their case.
    Scattered,
}

impl Match {
    pub fn of(typed: &str, name: &str) -> Option<Match> {
        match name.strip_prefix(typed) {
            Some("") => Some(Match::Whole),
            Some(_) => Some(Match::Prefix),
            None => {
                let mut letters = name.chars();
                let is_same = |a: char, b: char| match a.is_ascii() {
                    true => a.eq_ignore_ascii_case(&b),
                    false => a.to_lowercase().eq(b.to_lowercase()),
                };
                let is_found = typed.chars().all(|a| letters.any(|b| is_same(a, b)));
                is_found.then_some(Match::Scattered)
            }
        }
    }
}

#[test]
fn a_half_typed_definition_is_listed() {
    let f = crate::fixture::Fixture::at("def half(x : In[fl");
    let mut lines = String::new();
    for entry in outline(&f.db, f.file) {
        for it in std::iter::once(&entry).chain(&entry.children) {
            assert!(
                entry.extent.contains_range(it.extent) && it.extent.contains_range(it.name_range)
            );
            let height = f.text[it.extent].lines().count();
            lines += &format!("{:?} {} {}, {height} high\n", it.kind, it.name, it.detail);
        }
    }
    expect_test::expect![[r#"
        Class Spring , 3 high
        Field k float, 1 high
        Field ends Array[int, 2], 1 high
        Function energy (x : In[Array[float]], s : In[Spring], total : Out[float]), 6 high
        Function d_energy (x : In[Array[float]], _dx : Out[Array[float]], s : In[Spring], _ds : Out[Spring], total : In[float]), 1 high
        Function stiffness (s : In[Spring], scale : In[float]) -> float, 2 high
        Function stiffer (s : In[Diff[Spring]]) -> Diff[Spring], 3 high
        Function d_stiffness (s : In[Spring], _ds : Out[Spring], scale : In[float], _dscale : Out[float], _dreturn : In[float]), 1 high
        Function half (x : In[?]) -> ?, 1 high
    "#]].assert_eq(&lines);
}

#[test]
fn a_search_takes_letters_in_order() {
    let matches = ["step", "steps", "SphereTrace_ep", "pets"].map(|name| Match::of("step", name));
    assert_eq!(
        matches,
        [
            Some(Match::Whole),
            Some(Match::Prefix),
            Some(Match::Scattered),
            None
        ]
    );
}
