//! Values as JSON, with `NaN` and `Infinity` as Python's `json` module has them.
//!
//! The reader takes JSON5, which adds those two and keys without quotes, as a shell leaves them.

use std::fmt;
use std::io::{self, Write};

use ladera_ir::host::{HostType, StructType};
use ladera_ir::{Scalar, ScalarType};
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use crate::Value;
use crate::place::{Place, describe};
use crate::sizes::Witnesses;

pub(crate) fn read(
    text: &str,
    ty: &HostType,
    name: &str,
    witnesses: &Witnesses,
) -> Result<Value, String> {
    let place = Place::Parameter(name);
    let mut parser = json5::Deserializer::from_str(text);
    let value = Reader {
        ty,
        place,
        witnesses,
    }
    .deserialize(&mut parser)
    .map_err(|error| match error.code() {
        Some(_) => format!(
            "`{name}` is not valid JSON: {error}; it must be {}",
            describe(ty)
        ),
        None if text.trim_end().contains('\n') => error.to_string(),
        // Ours name the place within the value, which on one line says enough.
        None => {
            let position = error
                .position()
                .map(|at| format!(" at {at}"))
                .unwrap_or_default();
            error.to_string().trim_end_matches(&position).to_owned()
        }
    })?;
    let ty = &HostType::Scalar(ScalarType::Bool);
    match (Reader {
        ty,
        place,
        witnesses,
    })
    .deserialize(&mut parser)
    {
        Err(error) if error.code() == Some(json5::ErrorCode::EofParsingValue) => Ok(value),
        _ => Err(format!(
            "`{name}` is not valid JSON: more text follows its value"
        )),
    }
}

/// Reads straight into a value of the type, so memory and depth are bounded by that value's.
struct Reader<'a> {
    ty: &'a HostType,
    place: Place<'a>,
    witnesses: &'a Witnesses<'a>,
}

impl Reader<'_> {
    fn refuse<E: Error>(&self, found: impl fmt::Display) -> Result<Value, E> {
        Err(E::custom(self.place.wrong_type(self.ty, found)))
    }

    fn tuple<'de, A: SeqAccess<'de>>(
        &self,
        class: &StructType,
        mut list: A,
    ) -> Result<Value, A::Error> {
        let mut fields = Vec::new();
        for (index, (_, ty)) in class.fields.iter().enumerate() {
            let place = Place::Element(&self.place, index);
            match list.next_element_seed(Reader { ty, place, ..*self })? {
                Some(field) => fields.push(field),
                None => return self.refuse(format_args!("a list of length {index}")),
            }
        }
        match list.next_element_seed(Surplus(self))? {
            Some(value) => Ok(value),
            None => Ok(Value::Struct(fields)),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        parser.deserialize_any(self)
    }
}

/// Refuses an element past a tuple's end without reading it, however deep it is.
struct Surplus<'a>(&'a Reader<'a>);

impl<'de> DeserializeSeed<'de> for Surplus<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, _: D) -> Result<Value, D::Error> {
        self.0.refuse("a longer list")
    }
}

macro_rules! visit_integers {
    ($($method:ident: $integer:ty),*) => {$(
        fn $method<E: Error>(self, number: $integer) -> Result<Value, E> {
            self.visit_f64(number as f64)
        }
    )*};
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&describe(self.ty))
    }

    fn visit_unit<E: Error>(self) -> Result<Value, E> {
        self.refuse("null")
    }

    fn visit_str<E: Error>(self, _: &str) -> Result<Value, E> {
        self.refuse("a string")
    }

    fn visit_bool<E: Error>(self, truth: bool) -> Result<Value, E> {
        match self.ty {
            HostType::Scalar(ScalarType::Bool) => Ok(Value::Scalar(Scalar::Bool(truth))),
            _ => self.refuse(truth),
        }
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Value, E> {
        self.place.number(self.ty, number).map_err(E::custom)
    }

    visit_integers!(visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128);

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let (ty, length) = match self.ty {
            HostType::Array {
                element, length, ..
            } => (element, length),
            HostType::Struct(class) if class.is_tuple => return self.tuple(class, list),
            _ => return self.refuse("a list"),
        };
        let (mut array, mut count) = (Value::empty_array(ty), 0);
        while let Some(element) = list.next_element_seed(Reader {
            ty,
            place: Place::Element(&self.place, count),
            ..self
        })? {
            array.push(element);
            count += 1;
        }
        self.witnesses
            .meet(&self.place, length, count)
            .map_err(Error::custom)?;
        Ok(array)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Value, A::Error> {
        let class = match self.ty {
            HostType::Struct(class) if !class.is_tuple => class,
            _ => return self.refuse("an object"),
        };
        let mut given = vec![None; class.fields.len()];
        while let Some(name) = object.next_key::<String>()? {
            let slot = self
                .place
                .field_slot(class, &given, &name)
                .map_err(Error::custom)?;
            let (ty, place) = (&class.fields[slot].1, Place::Field(&self.place, &name));
            given[slot] = Some(object.next_value_seed(Reader { ty, place, ..self })?);
        }
        self.place
            .complete_struct(class, given)
            .map_err(Error::custom)
    }
}

/// A float shows the fewest digits that identify it in its precision, with a point or an exponent.
pub(crate) struct Number(pub(crate) Scalar);

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.0, self.0.to_f64()) {
            (_, x) if x.is_nan() => f.write_str("NaN"),
            (_, f64::INFINITY) => f.write_str("Infinity"),
            (_, f64::NEG_INFINITY) => f.write_str("-Infinity"),
            (Scalar::Bool(truth), _) => write!(f, "{truth}"),
            (Scalar::I32(n), _) => write!(f, "{n}"),
            (Scalar::F32(x), _) => write!(f, "{x:?}"),
            (Scalar::F64(x), _) => write!(f, "{x:?}"),
        }
    }
}

pub(crate) fn write(out: &mut dyn Write, value: &Value, ty: &HostType) -> io::Result<()> {
    match (value, ty) {
        (Value::Scalar(scalar), _) => write!(out, "{}", Number(*scalar)),
        (Value::Numbers(numbers), _) => write_joined(out, *b"[]", numbers.iter(), |out, scalar| {
            write!(out, "{}", Number(scalar))
        }),
        (Value::Array(elements), HostType::Array { element: ty, .. }) => {
            write_joined(out, *b"[]", elements.iter(), |out, element| {
                write(out, element, ty)
            })
        }
        (Value::Struct(fields), HostType::Struct(class)) if class.is_tuple => write_joined(
            out,
            *b"[]",
            fields.iter().zip(&class.fields),
            |out, (field, (_, ty))| write(out, field, ty),
        ),
        (Value::Struct(fields), HostType::Struct(class)) => write_object(
            out,
            class
                .fields
                .iter()
                .zip(fields)
                .map(|((name, ty), field)| (name.as_str(), field, ty)),
        ),
        _ => unreachable!("a value has its type"),
    }
}

pub(crate) fn write_object<'a>(
    out: &mut dyn Write,
    members: impl Iterator<Item = (&'a str, &'a Value, &'a HostType)>,
) -> io::Result<()> {
    write_joined(out, *b"{}", members, |out, (name, value, ty)| {
        serde_json::to_writer(&mut *out, name)?;
        out.write_all(b": ")?;
        write(out, value, ty)
    })
}

fn write_joined<T>(
    out: &mut dyn Write,
    [open, close]: [u8; 2],
    items: impl Iterator<Item = T>,
    write_item: impl Fn(&mut dyn Write, T) -> io::Result<()>,
) -> io::Result<()> {
    out.write_all(&[open])?;
    for (index, item) in items.enumerate() {
        if index > 0 {
            out.write_all(b", ")?;
        }
        write_item(out, item)?;
    }
    out.write_all(&[close])
}
