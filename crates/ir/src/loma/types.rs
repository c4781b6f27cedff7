//! Host types as annotations, and the classes that those name.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Printer;
use crate::host::{HostType, Length, Size, StructType};

#[derive(Default)]
pub(super) struct Classes {
    /// By the wanted name and the text of the fields.
    names: FxHashMap<(String, String), String>,
    pub(super) definitions: Vec<String>,
}

/// The distinct run-time sizes in a type, in order.
pub(super) fn collect_sizes(ty: &HostType, sizes: &mut Vec<Size>) {
    match ty {
        HostType::Scalar(_) => {}
        HostType::Struct(class) => class
            .fields
            .iter()
            .for_each(|(_, field)| collect_sizes(field, sizes)),
        HostType::Array {
            element, length, ..
        } => {
            sizes.extend(
                length
                    .computed()
                    .filter(|size| !sizes.contains(size))
                    .cloned(),
            );
            collect_sizes(element, sizes);
        }
    }
}

/// Spells each of `sizes` as the name at its position.
pub(super) fn spelling(sizes: &[Size], names: &[String]) -> impl Fn(&Size) -> String {
    |size| {
        let position = sizes.iter().position(|known| known == size);
        names[position.expect("each size was collected")].clone()
    }
}

/// The type whose `Diff` this is.
fn primal(ty: &HostType) -> Option<HostType> {
    Some(match ty {
        HostType::Scalar(scalar) if scalar.is_float() => return None,
        HostType::Scalar(_) => ty.clone(),
        HostType::Array {
            element,
            length,
            is_table,
        } => HostType::Array {
            element: primal(element)?.into(),
            length: length.clone(),
            is_table: *is_table,
        },
        HostType::Struct(class) => match (class.name.strip_prefix("_d"), &class.fields[..]) {
            (Some(_), [(val, number @ HostType::Scalar(scalar)), (dval, _)])
                if val == "val" && dval == "dval" && scalar.is_float() =>
            {
                number.clone()
            }
            (None, _) if !class.is_tuple => return None,
            (name, fields) => {
                let fields = fields
                    .iter()
                    .map(|(name, field)| Some((name.clone(), primal(field)?)));
                HostType::Struct(Arc::new(StructType {
                    name: name.unwrap_or_default().into(),
                    fields: fields.collect::<Option<_>>()?,
                    is_tuple: class.is_tuple,
                }))
            }
        },
    })
}

pub(super) fn is_dual(ty: &HostType) -> bool {
    matches!(ty, HostType::Struct(class) if !class.is_tuple) && primal(ty).is_some()
}

/// The type parameters `[N1: Size, N2: Size]` with these names, if there are any.
pub(super) fn size_parameters(names: &[String]) -> String {
    bracketed(names.iter().map(|name| format!("{name}: Size")))
}

pub(super) fn bracketed(parts: impl Iterator<Item = String>) -> String {
    match parts.collect::<Vec<_>>().join(", ") {
        nothing if nothing.is_empty() => nothing,
        parts => format!("[{parts}]"),
    }
}

impl Printer<'_> {
    /// `size` spells each size that is known only at run time.
    pub(super) fn annotation(&mut self, ty: &HostType, size: &dyn Fn(&Size) -> String) -> String {
        match ty {
            HostType::Scalar(scalar) => scalar.loma_name().into(),
            HostType::Array {
                element,
                length: Length::Unknown,
                ..
            } => format!("Array[{}]", self.annotation(element, size)),
            HostType::Array { .. } => {
                let (mut inner, mut lengths) = (ty, Vec::new());
                while let HostType::Array {
                    element,
                    length: length @ (Length::Fixed(_) | Length::Computed(_)),
                    is_table,
                } = inner
                {
                    lengths.extend(
                        length
                            .fixed()
                            .map(|fixed| fixed.to_string())
                            .or(length.computed().map(size)),
                    );
                    inner = element;
                    if *is_table {
                        break;
                    }
                }
                format!(
                    "Array[{}, {}]",
                    self.annotation(inner, size),
                    lengths.join(", ")
                )
            }
            HostType::Struct(class) if class.is_tuple => {
                format!(
                    "tuple{}",
                    bracketed(
                        class
                            .fields
                            .iter()
                            .map(|(_, field)| self.annotation(field, size))
                    )
                )
            }
            HostType::Struct(_) if let Some(primal) = primal(ty) => {
                format!("Diff[{}]", self.annotation(&primal, size))
            }
            HostType::Struct(class) => {
                let mut sizes = Vec::new();
                collect_sizes(ty, &mut sizes);
                self.class(class, &sizes) + &bracketed(sizes.iter().map(size))
            }
        }
    }

    /// Defines a class, with a parameter for each of `sizes`, and gives its name.
    fn class(&mut self, class: &StructType, sizes: &[Size]) -> String {
        let names = Vec::from_iter((1..=sizes.len()).map(|number| format!("N{number}")));
        let own = spelling(sizes, &names);
        let fields = class
            .fields
            .iter()
            .map(|(name, ty)| format!("    {name}: {}\n", self.annotation(ty, &own)));
        let key = (class.name.clone(), fields.collect::<String>());
        if let Some(name) = self.classes.names.get(&key) {
            return name.clone();
        }
        let (name, fields) = (
            self.names.fresh(&class.name),
            if key.1.is_empty() {
                "    pass\n"
            } else {
                &key.1
            },
        );
        self.classes.definitions.push(format!(
            "class {name}{}:\n{fields}",
            size_parameters(&names)
        ));
        self.classes.names.insert(key, name.clone());
        name
    }
}
