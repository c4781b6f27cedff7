mod arguments;
mod calls;
mod doubles;
mod files;
mod locals;
mod operators;
mod regions;
mod sizes;
mod targets;

use std::sync::Arc;

use ladera_exec::{InputError, Output, parse_arguments, write_outputs};
use ladera_ir::ScalarType;
use ladera_ir::host::{HostType, Length, Mode, Param, Signature, Size, StructType};
use targets::Targets;

const BOOL: HostType = HostType::Scalar(ScalarType::Bool);
const INT: HostType = HostType::Scalar(ScalarType::I32);
const FLOAT: HostType = HostType::Scalar(ScalarType::F32);
const DOUBLE: HostType = HostType::Scalar(ScalarType::F64);

fn list(element: HostType) -> HostType {
    HostType::Array {
        is_table: matches!(element, HostType::Array { .. }),
        element: element.into(),
        length: Length::Unknown,
    }
}

fn fixed(element: HostType, length: u32) -> HostType {
    HostType::Array {
        is_table: matches!(element, HostType::Array { .. }),
        element: element.into(),
        length: Length::Fixed(length),
    }
}

fn class<const N: usize>(fields: [(&str, HostType); N]) -> HostType {
    let fields = fields.map(|(name, ty)| (name.to_owned(), ty)).into();
    HostType::Struct(Arc::new(StructType {
        name: "Class".to_owned(),
        fields,
        is_tuple: false,
    }))
}

/// Contiguous, with these lengths.
fn tensor(element: HostType, sizes: &[Size]) -> HostType {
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

fn tuple<const N: usize>(fields: [HostType; N]) -> HostType {
    let fields = fields
        .into_iter()
        .enumerate()
        .map(|(index, ty)| (format!("_{index}"), ty));
    HostType::Struct(Arc::new(StructType {
        name: String::new(),
        fields: fields.collect(),
        is_tuple: true,
    }))
}

fn ball() -> HostType {
    class([("mass", FLOAT), ("cell", fixed(INT, 2))])
}

/// `f`, with `In` and then `Out` parameters.
fn function(inputs: &[(&str, HostType)], outputs: &[(&str, HostType)]) -> Signature {
    let inputs = inputs.iter().map(|param| (param, Mode::In));
    let params = inputs.chain(outputs.iter().map(|param| (param, Mode::Out)));
    let params = params.map(|((name, ty), mode)| Param {
        name: name.to_string(),
        mode,
        ty: ty.clone(),
        default: None,
    });
    Signature {
        name: "f".to_owned(),
        params: params.collect(),
        result: None,
        is_kernel: false,
        sizes: Vec::new(),
    }
}

/// The arguments, as if each were an output.
fn echo(signature: &Signature, words: &[&str]) -> Result<Vec<Output>, InputError> {
    let values = signature
        .params
        .iter()
        .cloned()
        .zip(parse_arguments(signature, words)?.values);
    Ok(values
        .map(|(Param { name, ty, .. }, value)| Output { name, ty, value })
        .collect())
}

/// The printed outputs, or the error.
fn shown(outcome: Result<Vec<Output>, impl ToString>) -> String {
    let mut text = Vec::new();
    match outcome {
        Ok(outputs) => write_outputs(&mut text, &outputs).unwrap(),
        Err(error) => return error.to_string(),
    }
    String::from_utf8(text).unwrap().trim_end().to_owned()
}

/// Checks that what is shown for `x=TEXT` holds `expected`.
#[track_caller]
fn check_value(ty: HostType, text: &str, expected: &str) {
    let found = shown(echo(&function(&[("x", ty)], &[]), &[&format!("x={text}")]));
    assert!(found.contains(expected), "{found}");
}
