//! A part of an argument, such as `balls[2].mass`, and what can be wrong with the data given for it.

use std::fmt;

use ladera_ir::host::{HostType, Length, StructType};
use ladera_ir::{Scalar, ScalarType};

use crate::Value;
use crate::json::Number;

#[derive(Clone, Copy)]
pub(crate) enum Place<'a> {
    Parameter(&'a str),
    Element(&'a Place<'a>, usize),
    Field(&'a Place<'a>, &'a str),
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Place::Parameter(name) => f.write_str(name),
            Place::Element(array, index) => write!(f, "{array}[{index}]"),
            Place::Field(object, name) => write!(f, "{object}.{name}"),
        }
    }
}

impl<'a> Place<'a> {
    pub(crate) fn field(&'a self, class: &'a StructType, index: usize) -> Place<'a> {
        match class.is_tuple {
            true => Place::Element(self, index),
            false => Place::Field(self, &class.fields[index].0),
        }
    }

    pub(crate) fn wrong_type(&self, ty: &HostType, found: impl fmt::Display) -> String {
        format!("`{self}` must be {}, but is {found}", describe(ty))
    }

    /// Only a float may be rounded, and never to infinity.
    pub(crate) fn number(&self, ty: &HostType, number: f64) -> Result<Value, String> {
        let found = Number(Scalar::F64(number));
        let HostType::Scalar(scalar_type) = ty else {
            return Err(self.wrong_type(ty, "a number"));
        };
        let scalar = scalar_type.of(number);
        let overflows = number.is_finite() && scalar.to_f64().is_infinite();
        if scalar.to_f64() == number || scalar_type.is_float() && !overflows {
            Ok(Value::Scalar(scalar))
        } else if overflows || *scalar_type == ScalarType::I32 && number.fract() == 0.0 {
            Err(format!(
                "`{self}` is {found}, which is out of range for {}",
                describe(ty)
            ))
        } else {
            Err(self.wrong_type(ty, found))
        }
    }

    pub(crate) fn check_length(&self, fixed: Option<u32>, found: usize) -> Result<(), String> {
        match fixed {
            Some(fixed) if fixed as usize != found => Err(format!(
                "`{self}` must have length {fixed}, but has length {found}"
            )),
            _ if i32::try_from(found).is_err() => Err(format!(
                "`{self}` has {found} elements, more than an int can index"
            )),
            _ => Ok(()),
        }
    }

    /// Where the named field goes in `given`, which has a slot for each of the class's fields.
    pub(crate) fn field_slot(
        &self,
        class: &StructType,
        given: &[Option<Value>],
        name: &str,
    ) -> Result<usize, String> {
        let names = || class.fields.iter().map(|(name, _)| name.as_str());
        match names().position(|field| field == name) {
            Some(index) if given[index].is_none() => Ok(index),
            Some(_) => Err(format!("`{}` is given twice", Place::Field(self, name))),
            None => Err(format!(
                "`{self}` has no field `{name}`; {}",
                suggestion(name, names())
            )),
        }
    }

    pub(crate) fn complete_struct(
        &self,
        class: &StructType,
        given: Vec<Option<Value>>,
    ) -> Result<Value, String> {
        let fields = given.into_iter().zip(&class.fields);
        let fields = fields.map(|(field, (name, _))| {
            field.ok_or_else(|| format!("`{}` is missing", Place::Field(self, name)))
        });
        fields.collect::<Result<_, _>>().map(Value::Struct)
    }
}

pub(crate) fn describe(ty: &HostType) -> String {
    match ty {
        HostType::Scalar(ScalarType::Bool) => "true or false".to_owned(),
        HostType::Scalar(ScalarType::I32) => "an int".to_owned(),
        HostType::Scalar(ScalarType::F32) => "a float".to_owned(),
        HostType::Scalar(ScalarType::F64) => "a double".to_owned(),
        HostType::Struct(class) if class.is_tuple => {
            format!("a list of length {}", class.fields.len())
        }
        HostType::Struct(class) => {
            let fields: Vec<_> = class
                .fields
                .iter()
                .map(|(name, _)| format!("\"{name}\": ..."))
                .collect();
            format!("an object {{{}}}", fields.join(", "))
        }
        HostType::Array {
            length: Length::Fixed(length),
            ..
        } => format!("a list of length {length}"),
        HostType::Array { .. } => "a list".to_owned(),
    }
}

/// The likeliest of the known names, or else all of them.
pub(crate) fn suggestion<'a>(unknown: &str, known: impl Iterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.collect();
    let likeness = |name: &str| {
        strsim::normalized_damerau_levenshtein(&unknown.to_lowercase(), &name.to_lowercase())
    };
    match known
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
    {
        Some(name) if likeness(name) > 0.6 => format!("did you mean `{name}`?"),
        Some(_) => format!("it has `{}`", known.join("`, `")),
        None => "it has none".to_owned(),
    }
}
