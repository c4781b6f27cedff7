//! A function's arguments from `NAME=VALUE` words.

use std::fs;
use std::path::Path;

use ladera_ir::Scalar;
use ladera_ir::host::{Mode, Param, Signature, Size};

use crate::invent::{Inventor, is_size};
use crate::place::{describe, suggestion};
use crate::sizes::{Sizes, Witnesses};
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arguments {
    /// One for each parameter, in the signature's order.
    pub values: Vec<Value>,
    /// One for each size parameter.
    pub sizes: Vec<i32>,
}

pub fn parse_arguments(
    signature: &Signature,
    words: &[impl AsRef<str>],
) -> Result<Arguments, InputError> {
    let (params, texts) = (&signature.params, sort_words(signature, words)?);
    let (value_texts, size_texts) = texts.split_at(params.len());
    let is_missing = |(param, text): &(&Param, &Option<&str>)| {
        param.mode != Mode::Out && param.default.is_none() && text.is_none()
    };
    let missing: Vec<_> = params
        .iter()
        .zip(value_texts)
        .filter(is_missing)
        .map(|(param, _)| format!("`{}` ({})", param.name, describe(&param.ty)))
        .collect();
    if !missing.is_empty() {
        let (function, missing) = (&signature.name, missing.join(", "));
        return Err(InputError(format!(
            "`{function}` needs a value for {missing}"
        )));
    }
    read_arguments(signature, value_texts, size_texts, None).map_err(InputError)
}

/// The text for each parameter, and then for each size.
pub(crate) fn sort_words<'w>(
    signature: &Signature,
    words: &'w [impl AsRef<str>],
) -> Result<Vec<Option<&'w str>>, InputError> {
    let (function, params) = (
        &signature.name,
        signature.params.iter().map(|param| &param.name),
    );
    let names: Vec<&str> = params.chain(&signature.sizes).map(String::as_str).collect();
    let mut texts = vec![None; names.len()];
    for word in words.iter().map(AsRef::as_ref) {
        let Some((name, text)) = word.split_once('=') else {
            return Err(InputError(format!(
                "`{word}` is not of the form NAME=VALUE; quote a value that holds spaces"
            )));
        };
        let Some(index) = names.iter().position(|known| *known == name) else {
            let help = suggestion(name, names.into_iter());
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
    Ok(texts)
}

/// `inventor` gives the inputs and sizes that are left out.
pub(crate) fn read_arguments(
    signature: &Signature,
    value_texts: &[Option<&str>],
    size_texts: &[Option<&str>],
    mut inventor: Option<&mut Inventor>,
) -> Result<Arguments, String> {
    let (params, witnesses) = (&signature.params, Witnesses::new(signature));
    let mut given = Vec::new();
    for (param, text) in params.iter().zip(value_texts) {
        given.push(match (text, &param.default) {
            (Some(text), _) => Some(parse_value(param, text, &witnesses)?),
            (None, Some(leaves)) => {
                Some(Value::from_leaves(&param.ty, &mut leaves.iter().copied()))
            }
            (None, None) => None,
        });
    }

    let size = |(index, (name, text)): (usize, (&String, &Option<&str>))| {
        if let Some(text) = text {
            let size = text.parse().ok().filter(|&size| size >= 0);
            return size.ok_or_else(|| {
                format!("the size `{name}` must be an int from 0 on, but is `{text}`")
            });
        }
        let size = Size::Param(index);
        // An array of this length that was not met is inside an empty one.
        let is_in_empty = params.iter().zip(&given).any(|(param, value)| {
            value.is_some()
                && param
                    .ty
                    .has_length(&|length| length.computed() == Some(&size))
        });
        witnesses.length(&size).or(is_in_empty.then_some(0))
            .or_else(|| Some(inventor.as_mut()?.size(name)))
            .ok_or_else(|| format!("the size `{name}` does not follow from the arguments; give it, as in `{name}=3`"))
    };
    let sizes = signature.sizes.iter().zip(size_texts).enumerate().map(size);
    let sizes = sizes.collect::<Result<Vec<_>, _>>()?;
    for (index, param) in params.iter().enumerate() {
        if let Some(inventor) = &mut inventor
            && given[index].is_none()
            && is_size(signature, index)
        {
            let size = witnesses.length(&Size::Argument(index));
            let size = size.unwrap_or_else(|| inventor.size(&param.name));
            given[index] = Some(Value::Scalar(Scalar::I32(size)));
        }
    }
    let known = Sizes::new(signature, &sizes, given.iter().map(Option::as_ref));
    witnesses.check(&known)?;

    for (index, param) in params.iter().enumerate() {
        if given[index].is_none() {
            let zeros = starting_value(param, params, &given, &known)?;
            given[index] = Some(match &mut inventor {
                Some(inventor) if param.mode != Mode::Out => inventor.fill(&param.name, zeros),
                _ => zeros,
            });
        }
    }
    let values = given.into_iter().flatten().collect();
    Ok(Arguments { values, sizes })
}

fn parse_value(
    Param { name, ty, .. }: &Param,
    text: &str,
    witnesses: &Witnesses,
) -> Result<Value, String> {
    let Some(path) = text.strip_prefix('@') else {
        return json::read(text, ty, name, witnesses);
    };
    let unreadable = |cause| format!("cannot read `{name}` from {path}: {cause}");
    let value = match Format::of(Path::new(path)) {
        // JSON5 takes a byte-order mark as white space.
        Some(Format::Json) => json::read(
            &fs::read_to_string(path).map_err(unreadable)?,
            ty,
            name,
            witnesses,
        ),
        Some(Format::Npy) => npy::read(&fs::read(path).map_err(unreadable)?, ty, name, witnesses),
        None => {
            return Err(format!(
                "cannot read `{name}` from {path}: it must be a .json or .npy file"
            ));
        }
    };
    value.map_err(|problem| format!("{path}: {problem}"))
}

/// For an `Out` parameter that is left out. An adjoint `_dx` takes the lengths of `x`.
fn starting_value(
    param: &Param,
    params: &[Param],
    given: &[Option<Value>],
    sizes: &Sizes,
) -> Result<Value, String> {
    let name = &param.name;
    let ty = sizes.fix(&param.ty)?;
    if !holds_unsized_array(&ty) {
        return Value::zero(&ty).ok_or_else(|| format!("`{name}` is too large to allocate"));
    }
    let is_primal =
        |other: &Param| name.strip_prefix("_d") == Some(&other.name) && other.ty == param.ty;
    match params.iter().zip(given).find(|(other, _)| is_primal(other)) {
        Some((_, Some(primal))) => Ok(primal.zeroed()),
        _ => Err(format!(
            "`{name}` holds an array of unknown length; give its starting value, {}, as `{name}=VALUE`",
            describe(&param.ty)
        )),
    }
}
