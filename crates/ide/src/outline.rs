//! Document symbols, and the search that workspace symbols and completion share.

use ladera_hir::{Db, Decl, File, Item, Name, Namespace, TextRange};
use ladera_typeck::{infer, is_function, resolve_type, signature};

use crate::label::{Label, constant_type};
use crate::symbol::{Symbol, plain};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutlineKind {
    Function,
    Method,
    Constant,
    Class,
    Alias,
    Field,
}

impl OutlineKind {
    pub(crate) fn of(db: &dyn Db, item: Item) -> OutlineKind {
        match item.decl(db) {
            Decl::Class(_) => OutlineKind::Class,
            Decl::Alias(_) => OutlineKind::Alias,
            decl if decl.namespace() == Some(Namespace::Methods) => OutlineKind::Method,
            _ if is_function(db, item) => OutlineKind::Function,
            _ => OutlineKind::Constant,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outline {
    pub name: Name,
    pub kind: OutlineKind,
    /// A signature or a type; empty for a class.
    pub detail: String,
    pub file: File,
    pub extent: TextRange,
    pub name_range: TextRange,
    pub children: Vec<Outline>,
}

/// The file's definitions in source order: classes with their fields and methods, and functions with
/// those nested in them.
pub fn outline(db: &dyn Db, file: File) -> Vec<Outline> {
    let mut entries = Vec::<Outline>::new();
    for entry in file.items(db).iter().filter_map(|&item| describe(db, item)) {
        match entries.last_mut() {
            Some(class) if entry.kind == OutlineKind::Method => {
                let at = class
                    .children
                    .partition_point(|it| it.extent.start() < entry.extent.start());
                class.children.insert(at, entry);
            }
            _ => entries.push(entry),
        }
    }
    entries
}

pub(crate) fn describe(db: &dyn Db, item: Item) -> Option<Outline> {
    let (start, file, body) = (item.start(db), item.file(db), item.body(db));
    let dialect = file.dialect(db);
    let entry = |symbol: Symbol, kind, detail| {
        let (_, ident) = symbol.declaration(db)?;
        Some(Outline {
            name: ident.name.clone(),
            kind,
            detail,
            file,
            extent: symbol.extent(db)? + start,
            name_range: ident.range + start,
            children: Vec::new(),
        })
    };
    let (kind, mut children) = (OutlineKind::of(db, item), Vec::new());
    let detail = match item.decl(db) {
        Decl::Class(_) => {
            let fields = plain(item).fields(db).into_iter().enumerate();
            children.extend(fields.filter_map(|(number, field)| {
                let ty = field.ty.display_in(db, dialect);
                entry(Symbol::Field(Some(item), number), OutlineKind::Field, ty)
            }));
            String::new()
        }
        Decl::Alias(alias) => resolve_type(db, item, &alias.ty).display(db),
        _ if kind == OutlineKind::Constant => constant_type(db, item).display(db),
        _ => Label::new(db, "", signature(db, item), dialect).text,
    };
    let has_defs = body
        .nested()
        .any(|(_, nested)| nested.ident.name != "lambda");
    for (id, _) in body.locals().filter(|_| has_defs) {
        if let ladera_typeck::Ty::Function(signature) = infer(db, item).local_ty(id)
            && Symbol::Local(item, id).nested_def(db).is_some()
        {
            let detail = Label::new(db, "", signature, dialect).text;
            children.extend(entry(
                Symbol::Local(item, id),
                OutlineKind::Function,
                detail,
            ));
        }
    }
    children.sort_by_key(|child| child.extent.start());
    Some(Outline {
        children,
        ..entry(Symbol::of_item(db, item), kind, detail)?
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
