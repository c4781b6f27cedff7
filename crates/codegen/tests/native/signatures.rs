//! Host types and signatures, briefly.

use std::sync::Arc;

use ladera_ir::ScalarType;
use ladera_ir::host::{HostType, Length, Mode, Param, Signature, Size, StructType};

pub(crate) const BOOL: HostType = HostType::Scalar(ScalarType::Bool);
pub(crate) const INT: HostType = HostType::Scalar(ScalarType::I32);
pub(crate) const DOUBLE: HostType = HostType::Scalar(ScalarType::F64);
pub(crate) const FLOAT: HostType = HostType::Scalar(ScalarType::F32);

pub(crate) fn array(element: HostType, length: Option<u32>) -> HostType {
    HostType::Array {
        is_table: matches!(element, HostType::Array { .. }),
        element: Arc::new(element),
        length: length.map_or(Length::Unknown, Length::Fixed),
    }
}

pub(crate) fn class(name: &str, fields: &[(&str, HostType)]) -> HostType {
    let fields = fields
        .iter()
        .map(|(name, ty)| (name.to_string(), ty.clone()))
        .collect();
    HostType::Struct(Arc::new(StructType {
        name: name.to_owned(),
        fields,
        is_tuple: false,
    }))
}

pub(crate) fn function(name: &str, params: &[(&str, Mode, HostType)]) -> Signature {
    let params = params.iter().cloned().map(|(name, mode, ty)| Param {
        name: name.to_owned(),
        mode,
        ty,
        default: None,
    });
    Signature {
        name: name.to_owned(),
        params: params.collect(),
        result: Some(FLOAT),
        is_kernel: false,
        sizes: Vec::new(),
    }
}

/// Contiguous, with these lengths.
pub(crate) fn tensor(element: HostType, sizes: &[Size]) -> HostType {
    sizes
        .iter()
        .rev()
        .fold(element, |element, size| HostType::Array {
            element: element.into(),
            length: match *size {
                Size::Fixed(length) => Length::Fixed(length as u32),
                _ => Length::Computed(size.clone()),
            },
            is_table: false,
        })
}

pub(crate) fn tuple(fields: &[HostType]) -> HostType {
    let fields = fields
        .iter()
        .enumerate()
        .map(|(index, ty)| (format!("_{index}"), ty.clone()));
    HostType::Struct(Arc::new(StructType {
        name: String::new(),
        fields: fields.collect(),
        is_tuple: true,
    }))
}
