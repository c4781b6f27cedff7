//! A function's arguments from `NAME=VALUE` words.

use std::fs;
use std::path::Path;

use ladera_ir::host::{Mode, Param, Signature};

use crate::place::{describe, suggestion};
use crate::value::holds_unsized_array;
use crate::{Value, json, npy};

/// Bad usage, or a file that cannot be read.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InputError(pub(crate) String);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Format {
    Json,
    Npy,
}

impl Format {
    pub(crate) fn of(path: &Path) -> Option<Format> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "json" => Some(Format::Json),
            "npy" => Some(Format::Npy),
            _ => None,
        }
    }
}

/// One value for each parameter, in the signature's order.
pub fn parse_arguments(
    signature: &Signature,
    words: &[impl AsRef<str>],
) -> Result<Vec<Value>, InputError> {
    let (function, params) = (&signature.name, &signature.params);
    let mut texts = vec![None; params.len()];
    for word in words.iter().map(AsRef::as_ref) {
        let Some((name, text)) = word.split_once('=') else {
            return Err(InputError(format!(
                "`{word}` is not of the form NAME=VALUE; quote a value that holds spaces"
            )));
        };
        let Some(index) = params.iter().position(|param| param.name == name) else {
            let help = suggestion(name, params.iter().map(|param| param.name.as_str()));
            return Err(InputError(format!(
                "`{function}` has no parameter `{name}`; {help}"
            )));
        };
        if texts[index].replace(text).is_some() {
            // Bash turns an unquoted x={a,b} into x=a x=b.
            let help = if text.contains(':') {
                "; quote a value that holds braces"
            } else {
                ""
            };
            return Err(InputError(format!("`{name}` is given twice{help}")));
        }
    }

    let missing = params
        .iter()
        .zip(&texts)
        .filter(|(param, text)| param.mode == Mode::In && text.is_none());
    let missing: Vec<_> = missing
        .map(|(param, _)| format!("`{}` ({})", param.name, describe(&param.ty)))
        .collect();
    if !missing.is_empty() {
        return Err(InputError(format!(
            "`{function}` needs a value for {}",
            missing.join(", ")
        )));
    }

    let mut values = Vec::new();
    for (param, text) in params.iter().zip(texts) {
        let value = match text {
            Some(text) => parse_value(param, text),
            None => starting_value(param, params, &values),
        };
        values.push(value.map_err(InputError)?);
    }
    Ok(values)
}

fn parse_value(Param { name, ty, .. }: &Param, text: &str) -> Result<Value, String> {
    let Some(path) = text.strip_prefix('@') else {
        return json::read(text, ty, name);
    };
    let unreadable = |cause| format!("cannot read `{name}` from {path}: {cause}");
    let value = match Format::of(Path::new(path)) {
        // JSON5 takes a byte-order mark as white space.
        Some(Format::Json) => json::read(&fs::read_to_string(path).map_err(unreadable)?, ty, name),
        Some(Format::Npy) => npy::read(&fs::read(path).map_err(unreadable)?, ty, name),
        None => {
            return Err(format!(
                "cannot read `{name}` from {path}: it must be a .json or .npy file"
            ));
        }
    };
    value.map_err(|problem| format!("{path}: {problem}"))
}

/// For an `Out` parameter that is left out. An adjoint `_dx` takes the lengths of `x`.
fn starting_value(param: &Param, params: &[Param], earlier: &[Value]) -> Result<Value, String> {
    let name = &param.name;
    if !holds_unsized_array(&param.ty) {
        return Value::zero(&param.ty).ok_or_else(|| format!("`{name}` is too large to allocate"));
    }
    let is_primal =
        |other: &Param| name.strip_prefix("_d") == Some(&other.name) && other.ty == param.ty;
    match params
        .iter()
        .zip(earlier)
        .find(|(other, _)| is_primal(other))
    {
        Some((_, primal)) => Ok(primal.zeroed()),
        None => Err(format!(
            "`{name}` holds an array of unknown length; give its starting value, {}, as `{name}=VALUE`",
            describe(&param.ty)
        )),
    }
}
