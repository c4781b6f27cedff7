//! Resolved types.

use std::sync::Arc;

use ladera_hir::{Db, Item};

use crate::classes::{Field, class};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Int,
    Float,
    Array(Arc<Array>),
    Struct(Struct),
    /// What a function without a result gives.
    Void,
    /// The type of something whose error has been reported. It fits everywhere.
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    pub element: Ty,
    /// From 1 to `i32::MAX`, or `None` where only the caller knows it.
    pub length: Option<u32>,
}

/// A class or `float`, inside `order` applications of `Diff`.
///
/// Structs can hold each other to any depth, so walk through their fields with a worklist.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Struct {
    /// `None` for `Diff[float]`, `Diff[Diff[float]]` and so on.
    pub class: Option<Item>,
    pub order: u32,
}

impl Ty {
    /// `Diff[float]`
    pub const DUAL: Ty = Ty::Struct(Struct {
        class: None,
        order: 1,
    });

    pub fn array(element: Ty, length: Option<u32>) -> Ty {
        if element == Ty::Error {
            Ty::Error
        } else {
            Ty::Array(Arc::new(Array { element, length }))
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Ty::Int | Ty::Float)
    }

    /// This type inside `order` applications of `Diff`.
    pub fn diff(&self, order: u32) -> Ty {
        match self {
            Ty::Float if order > 0 => Ty::Struct(Struct { class: None, order }),
            Ty::Struct(inner) => Ty::Struct(Struct {
                order: inner.order + order,
                ..*inner
            }),
            Ty::Array(array) if order > 0 => Ty::array(array.element.diff(order), array.length),
            _ => self.clone(),
        }
    }

    /// The type as a user writes it.
    pub fn display(&self, db: &dyn Db) -> String {
        match self {
            Ty::Int => "int".into(),
            Ty::Float => "float".into(),
            Ty::Array(array) => match array.length {
                Some(length) => format!("Array[{}, {length}]", array.element.display(db)),
                None => format!("Array[{}]", array.element.display(db)),
            },
            Ty::Struct(inner) => {
                let order = inner.order as usize;
                format!(
                    "{}{}{}",
                    "Diff[".repeat(order),
                    inner.base_name(db),
                    "]".repeat(order)
                )
            }
            Ty::Void => "None".into(),
            Ty::Error => "?".into(),
        }
    }
}

impl Struct {
    fn base_name(self, db: &dyn Db) -> &str {
        self.class.map_or("float", |class| class.name(db))
    }

    /// The course compiler's name for it: `Foo`, `_dFoo`, `_dfloat`, `_d_dfloat`. No other struct of
    /// a file without errors has that name.
    pub fn course_name(self, db: &dyn Db) -> String {
        "_d".repeat(self.order as usize) + self.base_name(db)
    }

    /// The fields, in order; at least one in a file without errors.
    pub fn fields(self, db: &dyn Db) -> Vec<Field> {
        match self.class {
            Some(item) => {
                let fields = class(db, item).fields.iter();
                fields
                    .map(|field| Field {
                        name: field.name.clone(),
                        ty: field.ty.diff(self.order),
                    })
                    .collect()
            }
            None => DUAL_FIELDS
                .map(|name| Field {
                    name: name.into(),
                    ty: Ty::Float.diff(self.order - 1),
                })
                .into(),
        }
    }

    /// The number and the type of a field.
    pub fn field(self, db: &dyn Db, name: &str) -> Option<(usize, Ty)> {
        let Some(item) = self.class else {
            return Some((
                DUAL_FIELDS.iter().position(|field| *field == name)?,
                Ty::Float.diff(self.order - 1),
            ));
        };
        let class = class(db, item);
        let number = *class.field_numbers.get(name)?;
        Some((number, class.fields[number].ty.diff(self.order)))
    }
}

const DUAL_FIELDS: [&str; 2] = ["val", "dval"];
