//! The checker's types as the host and the IR see them.

use std::sync::Arc;

use ladera_hir::{Db, Direction, Item};
use ladera_ir::host::{self, HostType, Leaf, Length, Mode, StructType};
use ladera_ir::{Builder, ScalarType, Type, Var};
use ladera_typeck::{Struct, Ty, signature};
use rustc_hash::FxHashMap;

pub(crate) struct Class {
    host: Arc<StructType>,
    /// Each field's first leaf, and last the number of leaves.
    pub(crate) offsets: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Types {
    classes: FxHashMap<Struct, Class>,
}

/// The IR's parameters for a signature.
#[derive(Default)]
pub(crate) struct Params {
    /// The leaves of each parameter.
    pub(crate) declared: Vec<Vec<Var>>,
    /// The buffers that take the result's arrays.
    pub(crate) result: Vec<Var>,
    /// A work item's number, or a launch's count of them.
    pub(crate) work: Option<Var>,
    /// The arrays inside structs that are passed by value. The caller has copied them.
    pub(crate) unique: Vec<Var>,
}

impl Params {
    pub(crate) fn all(&self) -> Vec<Var> {
        self.declared
            .iter()
            .flatten()
            .chain(&self.result)
            .chain(&self.work)
            .copied()
            .collect()
    }
}

pub(crate) fn buffer_type(leaf: &Leaf) -> Type {
    Type::Buffer(leaf.element, leaf.axes[..].into())
}

pub(crate) fn scalar_type(ty: &Ty) -> ScalarType {
    match ty {
        Ty::Int => ScalarType::I32,
        Ty::Float => ScalarType::F32,
        _ => unreachable!("the checker found a number"),
    }
}

impl Types {
    pub(crate) fn class(&mut self, db: &dyn Db, class: Struct) -> &Class {
        if !self.classes.contains_key(&class) {
            let (mut fields, mut offsets) = (Vec::new(), vec![0]);
            for field in class.fields(db) {
                offsets.push(offsets[fields.len()] + self.count_leaves(db, &field.ty));
                fields.push((field.name.to_string(), self.host(db, &field.ty)));
            }
            let name = class.course_name(db);
            let host = Arc::new(StructType {
                name,
                fields,
                is_tuple: false,
            });
            self.classes.insert(class.clone(), Class { host, offsets });
        }
        &self.classes[&class]
    }

    pub(crate) fn count_leaves(&mut self, db: &dyn Db, ty: &Ty) -> usize {
        match ty {
            Ty::Array(array) => self.count_leaves(db, &array.element),
            Ty::Struct(class) => self
                .class(db, class.clone())
                .offsets
                .last()
                .copied()
                .unwrap_or(0),
            _ => usize::from(ty.is_number()),
        }
    }

    fn host(&mut self, db: &dyn Db, ty: &Ty) -> HostType {
        match ty {
            Ty::Array(array) => HostType::Array {
                element: Arc::new(self.host(db, &array.element)),
                length: array
                    .length
                    .fixed()
                    .map_or(Length::Unknown, |n| Length::Fixed(n as u32)),
                is_table: matches!(array.element, Ty::Array(_)),
            },
            Ty::Struct(class) => HostType::Struct(self.class(db, class.clone()).host.clone()),
            _ => HostType::Scalar(scalar_type(ty)),
        }
    }

    pub(crate) fn leaves(&mut self, db: &dyn Db, ty: &Ty) -> Vec<Leaf> {
        if *ty == Ty::Void {
            Vec::new()
        } else {
            self.host(db, ty).leaves()
        }
    }

    pub(crate) fn signature(&mut self, db: &dyn Db, item: Item) -> host::Signature {
        let signature = signature(db, item);
        let param = |param: &ladera_typeck::Param| host::Param {
            name: param.name.to_string(),
            mode: if param.direction == Direction::In {
                Mode::In
            } else {
                Mode::Out
            },
            ty: self.host(db, &param.ty),
            default: None,
        };
        host::Signature {
            name: item.name(db).to_owned(),
            params: signature.params.iter().map(param).collect(),
            result: (signature.result != Ty::Void).then(|| self.host(db, &signature.result)),
            is_kernel: signature.is_simd,
            sizes: Vec::new(),
        }
    }

    pub(crate) fn params(&mut self, db: &dyn Db, item: Item, builder: &mut Builder) -> Params {
        let (signature, mut params) = (signature(db, item), Params::default());
        for param in &signature.params {
            let declare = |leaf: &Leaf| {
                if param.direction == Direction::In && leaf.axes.is_empty() {
                    return builder.var(Type::Scalar(leaf.element));
                }
                let buffer = builder.var(buffer_type(leaf));
                if param.is_by_value() && !leaf.axes.contains(&None) {
                    params.unique.push(buffer);
                }
                buffer
            };
            let leaves = self.leaves(db, &param.ty).iter().map(declare).collect();
            params.declared.push(leaves);
        }
        let result = self.leaves(db, &signature.result);
        let arrays = result.iter().filter(|leaf| !leaf.axes.is_empty());
        params.result = arrays.map(|leaf| builder.var(buffer_type(leaf))).collect();
        params.work = signature.is_simd.then(|| builder.var(Type::I32));
        params
    }
}
