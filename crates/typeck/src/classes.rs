//! The fields and sizes of classes.

use std::sync::Arc;

use ladera_hir::{ClassDecl, Code, Db, Decl, Diagnostic, File, Item, Name};
use rustc_hash::FxHashMap;

use crate::Ty;
use crate::graph::{components, is_cycle};
use crate::resolve::{resolve, resolve_type};
use crate::size::Size;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: Name,
    pub ty: Ty,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Class {
    pub(crate) fields: Vec<Field>,
    pub(crate) field_numbers: FxHashMap<Name, usize>,
    /// Zero if the class is too big, so that its users are not reported too.
    pub(crate) size: Size,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

/// A query of its own, so that a change to one class disturbs only that class's users.
#[salsa::tracked(returns(deref))]
pub(crate) fn class(db: &dyn Db, item: Item) -> Arc<Class> {
    let file = item.file(db);
    let measured = match few_held_classes(db, item) {
        Some(items) => measure(db, file, &items).remove(&item),
        None => all_classes(db, file).get(&item).cloned(),
    };
    measured.unwrap_or_default()
}

/// In source order, `item` and the classes that it holds at any depth, unless there are many.
fn few_held_classes(db: &dyn Db, item: Item) -> Option<Vec<Item>> {
    const MAX_CLASSES: usize = 12;
    let (mut found, mut followed) = (vec![item], 0);
    while let Some(&holder) = found.get(followed) {
        for written in holder.decl(db).types() {
            let held = held_class(&resolve_type(db, item.file(db), written));
            found.extend(held.filter(|held| !found.contains(held)));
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
    measure(db, file, file.items(db))
}

/// Measures the classes among `items` from the innermost outwards. They hold no others.
fn measure(db: &dyn Db, file: File, items: &[Item]) -> FxHashMap<Item, Arc<Class>> {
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
        .map(|(_, decl)| resolve_fields(db, file, decl))
        .collect();
    let held = |field: &Field| held_class(&field.ty).map(|item| numbers[&item]);
    let edges: Vec<Vec<usize>> = classes
        .iter()
        .map(|class| class.fields.iter().filter_map(held).collect())
        .collect();

    for component in components(&edges) {
        let closes_cycle = |field: &Field| {
            held(field).is_some_and(|number| component.binary_search(&number).is_ok())
        };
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
            let sizes =
                fields.map(|field| Size::given(&field.ty, &|item| classes[numbers[&item]].size));
            let (size, ident) = (
                sizes.fold(Size::default(), Size::plus),
                &decls[number].1.ident,
            );
            match size.check(false, ident.range, || format!("`{}`", ident.name)) {
                Some(too_big) => classes[number].diagnostics.push(too_big),
                None => classes[number].size = size,
            }
        }
    }
    decls
        .iter()
        .map(|&(item, _)| item)
        .zip(classes.into_iter().map(Arc::new))
        .collect()
}

fn resolve_fields(db: &dyn Db, file: File, decl: &ClassDecl) -> Class {
    let mut class = Class::default();
    for field in &decl.fields {
        let (name, ty) = (
            field.ident.name.clone(),
            resolve(db, file, &field.ty, &mut class.diagnostics),
        );
        class.field_numbers.insert(name.clone(), class.fields.len());
        class.fields.push(Field { name, ty });
    }
    class
}

fn held_class(ty: &Ty) -> Option<Item> {
    match ty {
        Ty::Array(array) => held_class(&array.element),
        Ty::Struct(inner) => inner.class,
        _ => None,
    }
}
