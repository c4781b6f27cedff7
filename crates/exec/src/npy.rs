//! Values as NumPy's `.npy` files.
//!
//! Arrays are axes, and a struct is a record. On reading, a struct may also be an axis with one
//! entry for each field, so that an array of shape `(n, 3)` fills `n` structs of three floats.

use std::io::{self, Write};

use ladera_ir::ScalarType;
use ladera_ir::host::{HostType, StructType};
use npyz::{DType, Deserialize, Endianness, Field, NpyHeader, TypeChar, TypeRead, WriterBuilder};

use crate::place::Place;
use crate::sizes::Witnesses;
use crate::value::{encode, holds_unsized_array, width};
use crate::{Numbers, Value};

/// A shape such as `(n, 0)` claims no data, yet each of its rows takes memory.
const MOST_EMPTY_ROWS: usize = 1 << 20;

pub(crate) fn read(
    mut bytes: &[u8],
    ty: &HostType,
    name: &str,
    witnesses: &Witnesses,
) -> Result<Value, String> {
    let header = NpyHeader::from_reader(&mut bytes)
        .map_err(|error| format!("`{name}` is not valid .npy: {error}"))?;
    let dtype = header.dtype();
    if header.uses_pickled_array() {
        return Err(format!(
            "`{name}` holds Python objects; save it as an array of numbers"
        ));
    }
    let lengths = header
        .shape()
        .iter()
        .map(|&length| usize::try_from(length).unwrap_or(usize::MAX));
    let claimed = lengths.clone().fold(size(&dtype), usize::saturating_mul);
    if claimed > bytes.len() {
        let (shape, present) = (header.shape(), bytes.len());
        return Err(format!(
            "`{name}` is cut short: its header claims the shape {shape:?}, but only {present} bytes of data follow"
        ));
    }
    let stride = |&records: &u64| (records as usize).saturating_mul(size(&dtype));
    let axes = lengths.zip(header.strides()).map(|(length, records)| Axis {
        length,
        stride: stride(records),
    });
    let axes: Vec<_> = axes.collect();
    let view = View {
        bytes,
        dtype: &dtype,
        axes: &axes,
    };
    let mut reader = Reader {
        rows_left: bytes.len().saturating_mul(axes.len() + 1) + MOST_EMPTY_ROWS,
        witnesses,
    };
    reader.value(view, ty, &Place::Parameter(name))
}

fn size(dtype: &DType) -> usize {
    dtype.num_bytes().unwrap_or(usize::MAX)
}

#[derive(Clone, Copy)]
struct Axis {
    length: usize,
    /// In bytes.
    stride: usize,
}

/// Part of the file's array.
#[derive(Clone, Copy)]
struct View<'a> {
    bytes: &'a [u8],
    dtype: &'a DType,
    axes: &'a [Axis],
}

impl<'a> View<'a> {
    /// Its outermost axis, and its first row.
    fn rows(self) -> Option<(Axis, View<'a>)> {
        match (self.axes, self.dtype) {
            ([axis, axes @ ..], _) => Some((*axis, View { axes, ..self })),
            ([], DType::Array(length, dtype)) => Some((
                Axis {
                    length: *length as usize,
                    stride: size(dtype),
                },
                View { dtype, ..self },
            )),
            ([], _) => None,
        }
    }

    /// Only an array without data has offsets past the end.
    fn skip(self, offset: usize) -> View<'a> {
        View {
            bytes: self.bytes.get(offset..).unwrap_or_default(),
            ..self
        }
    }

    /// The numbers along `axis` from here, if they need no conversion.
    fn packed(self, axis: Axis, ty: &HostType) -> Option<Numbers> {
        let HostType::Scalar(element) = *ty else {
            return None;
        };
        let is_packed =
            self.axes.is_empty() && axis.stride == width(element) && element != ScalarType::Bool;
        if !is_packed || *self.dtype != scalar_dtype(element) {
            return None;
        }
        let bytes = self.bytes.get(..axis.length * axis.stride)?.to_vec();
        Some(Numbers { element, bytes })
    }

    fn number(self) -> Option<f64> {
        fn read<T: Deserialize>(view: View) -> Option<T> {
            T::reader(view.dtype).ok()?.read_one(view.bytes).ok()
        }
        let DType::Plain(plain) = self.dtype else {
            return None;
        };
        match (plain.type_char(), plain.size_field()) {
            (TypeChar::Bool, 1) => read::<bool>(self).map(f64::from),
            (TypeChar::Int, 1) => read::<i8>(self).map(f64::from),
            (TypeChar::Int, 2) => read::<i16>(self).map(f64::from),
            (TypeChar::Int, 4) => read::<i32>(self).map(f64::from),
            (TypeChar::Int, 8) => read::<i64>(self).map(|n| n as f64),
            (TypeChar::Uint, 1) => read::<u8>(self).map(f64::from),
            (TypeChar::Uint, 2) => read::<u16>(self).map(f64::from),
            (TypeChar::Uint, 4) => read::<u32>(self).map(f64::from),
            (TypeChar::Uint, 8) => read::<u64>(self).map(|n| n as f64),
            (TypeChar::Float, 4) => read::<f32>(self).map(f64::from),
            (TypeChar::Float, 8) => read::<f64>(self),
            _ => None,
        }
    }
}

struct Reader<'a> {
    rows_left: usize,
    witnesses: &'a Witnesses<'a>,
}

impl Reader<'_> {
    /// An empty array's shape still tells the lengths of its rows.
    fn absent_row(&self, view: View, ty: &HostType, place: &Place) -> Result<(), String> {
        if let (
            Some((axis, first)),
            HostType::Array {
                element, length, ..
            },
        ) = (view.rows(), ty)
        {
            let place = Place::Element(place, 0);
            self.witnesses.meet(&place, length, axis.length)?;
            self.absent_row(first, element, &place)?;
        }
        Ok(())
    }

    fn value(&mut self, view: View, ty: &HostType, place: &Place) -> Result<Value, String> {
        match (view.rows(), ty, view.dtype) {
            (
                Some((axis, first)),
                HostType::Array {
                    element, length, ..
                },
                _,
            ) => {
                self.witnesses.meet(place, length, axis.length)?;
                if axis.length == 0 {
                    self.absent_row(first, element, place)?;
                }
                if let Some(numbers) = first.packed(axis, element) {
                    return Ok(Value::Numbers(numbers));
                }
                let too_many = || {
                    format!(
                        "`{place}` claims {} elements that hold no data",
                        axis.length
                    )
                };
                self.rows_left = self
                    .rows_left
                    .checked_sub(axis.length)
                    .ok_or_else(too_many)?;
                let mut array = Value::empty_array(element);
                for index in 0..axis.length {
                    let row = first.skip(index.saturating_mul(axis.stride));
                    array.push(self.value(row, element, &Place::Element(place, index))?);
                }
                Ok(array)
            }
            (Some((axis, first)), HostType::Struct(class), _)
                if axis.length == class.fields.len() =>
            {
                let fields = class.fields.iter().enumerate().map(|(index, (_, ty))| {
                    self.value(
                        first.skip(index.saturating_mul(axis.stride)),
                        ty,
                        &place.field(class, index),
                    )
                });
                fields.collect::<Result<_, _>>().map(Value::Struct)
            }
            (Some((axis, _)), ..) => {
                Err(place.wrong_type(ty, format_args!("an array of length {}", axis.length)))
            }
            (None, HostType::Struct(class), DType::Record(fields)) => {
                self.record(view, fields, class, place)
            }
            (None, _, DType::Record(_)) => Err(place.wrong_type(ty, "a record")),
            (None, _, dtype) => match view.number() {
                Some(number) => place.number(ty, number),
                None => Err(format!(
                    "`{place}` has the dtype {}; save it as bool, an int type, float32 or float64",
                    dtype.descr()
                )),
            },
        }
    }

    fn record(
        &mut self,
        mut view: View,
        fields: &[Field],
        class: &StructType,
        place: &Place,
    ) -> Result<Value, String> {
        let mut given = vec![None; class.fields.len()];
        for Field { name, dtype } in fields {
            let is_padding = name.is_empty();
            if !is_padding {
                let slot = place.field_slot(class, &given, name)?;
                let field = View { dtype, ..view };
                given[slot] =
                    Some(self.value(field, &class.fields[slot].1, &Place::Field(place, name))?);
            }
            view = view.skip(size(dtype));
        }
        place.complete_struct(class, given)
    }
}

pub(crate) fn write(out: &mut dyn Write, value: &Value, ty: &HostType) -> io::Result<()> {
    let ragged = || {
        io::Error::other("its arrays differ in length, which .npy cannot hold; save it as .json")
    };
    let (mut dtype, mut shape) = (dtype_of(Some(value), ty).ok_or_else(ragged)?, Vec::new());
    while let DType::Array(length, element) = dtype {
        shape.push(length);
        dtype = *element;
    }
    let options = npyz::WriteOptions::new_header_only()
        .dtype(dtype)
        .shape(&shape);
    options.writer(&mut *out).write_header_only()?;
    write_data(out, value)
}

/// With outer arrays as part of it. An empty array's element has no value. `None` if ragged.
fn dtype_of(value: Option<&Value>, ty: &HostType) -> Option<DType> {
    let parts = match value {
        Some(Value::Struct(parts) | Value::Array(parts)) => parts.as_slice(),
        _ => &[],
    };
    match ty {
        HostType::Scalar(scalar) => Some(scalar_dtype(*scalar)),
        HostType::Struct(class) => {
            let fields = class.fields.iter().enumerate().map(|(index, (name, ty))| {
                Some(Field {
                    name: name.clone(),
                    dtype: dtype_of(parts.get(index), ty)?,
                })
            });
            fields.collect::<Option<_>>().map(DType::Record)
        }
        HostType::Array {
            element, length, ..
        } => {
            let first = dtype_of(parts.first(), element)?;
            let is_regular = !holds_unsized_array(element)
                || parts
                    .iter()
                    .skip(1)
                    .all(|part| dtype_of(Some(part), element).as_ref() == Some(&first));
            let length = value.map_or(length.fixed().unwrap_or(0).into(), |array| {
                array.length() as u64
            });
            is_regular.then(|| DType::Array(length, Box::new(first)))
        }
    }
}

fn scalar_dtype(scalar: ScalarType) -> DType {
    let native = Endianness::of_machine().to_str();
    let (order, kind) = match scalar {
        ScalarType::Bool => ("|", 'b'),
        ScalarType::I32 => (native, 'i'),
        ScalarType::F32 | ScalarType::F64 => (native, 'f'),
    };
    let name = format!("{order}{kind}{}", width(scalar));
    DType::Plain(name.parse().expect("a valid dtype"))
}

fn write_data(out: &mut dyn Write, value: &Value) -> io::Result<()> {
    match value {
        Value::Scalar(scalar) => {
            let bytes = &mut [0; 8][..width(scalar.ty())];
            encode(*scalar, bytes);
            out.write_all(bytes)
        }
        Value::Numbers(numbers) => out.write_all(&numbers.bytes),
        Value::Struct(parts) | Value::Array(parts) => {
            parts.iter().try_for_each(|part| write_data(out, part))
        }
    }
}
