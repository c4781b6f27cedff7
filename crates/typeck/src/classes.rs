//! The fields, sizes, constructors and methods of classes.

use std::sync::Arc;

use ladera_hir::{
    ClassDecl, Code, Db, Decl, Definition, Diagnostic, Direction, File, Item, Name, Namespace,
    lookup, method_name,
};
use rustc_hash::FxHashMap;

use crate::footprint::{Footprint, copies};
use crate::resolve::{Header, Resolve, generics, resolve_type, tables};
use crate::{Param, Signature, Size, Struct, Ty, deeper};
use ladera_hir::graph::{components, is_cycle};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: Name,
    pub ty: Ty,
    /// See [`Param::tables`].
    pub tables: u32,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Class {
    pub(crate) fields: Vec<Field>,
    pub(crate) field_numbers: FxHashMap<Name, usize>,
    pub(crate) constraints: Vec<Size>,
    /// Zero if the class is too big, so that its users are not reported too.
    pub(crate) size: Footprint,
    /// How often each type parameter is among its flattened fields; at least once.
    pub(crate) copies: Vec<u64>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Class {
    pub(crate) fn measures(&self) -> (Footprint, Vec<u64>) {
        (self.size, self.copies.clone())
    }
}

/// A query of its own, so that a change to one class disturbs only that class's users.
#[salsa::tracked(returns(deref))]
pub(crate) fn class(db: &dyn Db, item: Item) -> Arc<Class> {
    let file = item.file(db);
    let measured = deeper(|| match few_held_classes(db, item) {
        Some(items) => measure(db, &items).remove(&item),
        None => all_classes(db, file).get(&item).cloned(),
    });
    measured.unwrap_or_default()
}

/// The signature of `Class(...)`, which takes the fields.
#[salsa::tracked]
pub fn constructor(db: &dyn Db, item: Item) -> Arc<Signature> {
    let Decl::Class(decl) = item.decl(db) else {
        return Signature::unknown().into();
    };
    let (class, generics) = (class(db, item), generics(db, item));
    let params = class
        .fields
        .iter()
        .zip(&decl.fields)
        .map(|(field, written)| Param {
            has_default: written.has_default,
            origin: Some((item, written.ident.range.cover(written.ty.range))),
            ..Param::new(&field.name, Direction::In, field.ty.clone())
        });
    let result = Ty::Struct(Struct {
        class: Some(item),
        args: generics.iter().map(Ty::of_generic).collect(),
        order: 0,
    });
    Arc::new(Signature {
        generics,
        constraints: class.constraints.clone(),
        is_complete: decl.is_complete,
        ..Signature::plain(params.collect(), result)
    })
}

/// The `Diff` of a class has none of its methods.
pub fn find_method(db: &dyn Db, owner: &Struct, name: &str) -> Option<Item> {
    let class = owner.class.filter(|_| owner.order == 0)?;
    match lookup(
        db,
        class.file(db),
        Namespace::Methods,
        method_name(class.name(db), name),
    )? {
        Definition::Item(method) => Some(method),
        Definition::Unknown => None,
    }
}

/// In source order, `item` and the classes of its file that it holds at any depth, unless there are many.
fn few_held_classes(db: &dyn Db, item: Item) -> Option<Vec<Item>> {
    const MAX_CLASSES: usize = 12;
    let (mut found, mut followed) = (vec![item], 0);
    while let Some(&holder) = found.get(followed) {
        for written in holder.decl(db).types() {
            for held in held_classes(&resolve_type(db, holder, written)) {
                if held.file(db) == item.file(db) && !found.contains(&held) {
                    found.push(held);
                }
            }
            if found.len() > MAX_CLASSES {
                return None;
            }
        }
        followed += 1;
    }
    found.sort_by_key(|item| item.position(db));
    Some(found)
}

/// Deep nests of classes share their work here, or they would take quadratic time.
#[salsa::tracked]
fn all_classes(db: &dyn Db, file: File) -> FxHashMap<Item, Arc<Class>> {
    measure(db, file.items(db))
}

/// Measures the classes among `items` from the innermost outwards. They hold no others of their file.
fn measure(db: &dyn Db, items: &[Item]) -> FxHashMap<Item, Arc<Class>> {
    let decls: Vec<(Item, &ClassDecl)> = (items.iter())
        .filter_map(|&item| {
            if let Decl::Class(decl) = item.decl(db) {
                Some((item, decl))
            } else {
                None
            }
        })
        .collect();
    let numbers: FxHashMap<Item, usize> = decls
        .iter()
        .enumerate()
        .map(|(number, &(item, _))| (item, number))
        .collect();
    let mut classes: Vec<Class> = decls
        .iter()
        .map(|&(item, decl)| resolve_fields(db, item, decl))
        .collect();
    let held = |field: &Field| {
        held_classes(&field.ty)
            .into_iter()
            .filter_map(|item| numbers.get(&item).copied())
    };
    let edges: Vec<Vec<usize>> = classes
        .iter()
        .map(|class| class.fields.iter().flat_map(held).collect())
        .collect();

    for component in components(&edges) {
        let closes_cycle =
            |field: &Field| held(field).any(|number| component.binary_search(&number).is_ok());
        if is_cycle(&component, &edges) {
            let (class, decl) = (&mut classes[component[0]], decls[component[0]].1);
            let culprit = class
                .fields
                .iter()
                .zip(&decl.fields)
                .find(|(field, _)| closes_cycle(field));
            class.diagnostics.extend(culprit.map(|(_, field)| {
                let message = format!(
                    "`{}` contains itself, through its field `{}`",
                    decl.ident.name, field.ident.name
                );
                Diagnostic::new(Code::RecursiveStruct, field.ty.range, message)
                    .note(decl.ident.range, "this struct would have no end")
                    .help("keep the structs in an array, and refer to one by its index")
            }));
        }
        for &number in &component {
            let fields = classes[number]
                .fields
                .iter()
                .filter(|field| !closes_cycle(field));
            let size_of = |item| {
                numbers.get(&item).map_or_else(
                    || class(db, item).measures(),
                    |&held| classes[held].measures(),
                )
            };
            let held_copies = |index| {
                let each = fields
                    .clone()
                    .map(|field| copies(&field.ty, index, &|item| size_of(item).1));
                each.fold(0, u64::saturating_add).max(1)
            };
            let copies = (0..decls[number].1.generics.len())
                .map(held_copies)
                .collect();
            let mut size =
                Footprint::sum(fields.map(|field| Footprint::given(&field.ty, &size_of)));
            let (ident, decl) = (&decls[number].1.ident, decls[number].1);
            size.is_empty &= decl.is_complete && !is_cycle(&component, &edges);
            match size.check(false, ident.range, || format!("`{}`", ident.name)) {
                Some(too_big) => classes[number].diagnostics.push(too_big),
                None => (classes[number].size, classes[number].copies) = (size, copies),
            }
        }
    }
    decls
        .iter()
        .map(|&(item, _)| item)
        .zip(classes.into_iter().map(Arc::new))
        .collect()
}

fn resolve_fields(db: &dyn Db, item: Item, decl: &ClassDecl) -> Class {
    let (mut class, mut header) = (Class::default(), Header::new(db, item));
    class.constraints = header.constraints(&decl.generics);
    for field in &decl.fields {
        let (name, ty) = (field.ident.name.clone(), header.part(&field.ty, "a field"));
        class.field_numbers.insert(name.clone(), class.fields.len());
        class.fields.push(Field {
            name,
            ty,
            tables: tables(&field.ty),
        });
    }
    class.diagnostics = header.diagnostics;
    class
}

fn held_classes(ty: &Ty) -> Vec<Item> {
    let mut found = Vec::new();
    ty.all(&mut |part| {
        if let Ty::Struct(inner) = part {
            found.extend(inner.class);
        }
        true
    });
    found
}
