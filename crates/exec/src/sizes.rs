//! Sizes from the lengths of the arguments, and lengths from the sizes.

use std::cell::RefCell;
use std::sync::Arc;

use ladera_ir::Scalar;
use ladera_ir::host::{HostType, Length, Signature, Size, StructType};

use crate::Value;
use crate::place::Place;

/// The first array that was read with some computed length.
struct Witness {
    size: Size,
    length: usize,
    place: String,
}

/// Checks each array's length as it is read.
pub(crate) struct Witnesses<'s> {
    signature: &'s Signature,
    first: RefCell<Vec<Witness>>,
}

impl<'s> Witnesses<'s> {
    pub(crate) fn new(signature: &'s Signature) -> Self {
        Witnesses {
            signature,
            first: RefCell::default(),
        }
    }

    pub(crate) fn meet(
        &self,
        place: &Place,
        declared: &Length,
        length: usize,
    ) -> Result<(), String> {
        place.check_length(declared.fixed(), length)?;
        let Some(size) = declared.computed() else {
            return Ok(());
        };
        let mut first = self.first.borrow_mut();
        match first.iter().find(|witness| witness.size == *size) {
            None => first.push(Witness {
                size: size.clone(),
                length,
                place: place.to_string(),
            }),
            Some(witness) if witness.length == length => {}
            Some(witness) => {
                let (other, expected, size) = (
                    &witness.place,
                    witness.length,
                    size.describe(self.signature),
                );
                return Err(format!(
                    "`{place}` has length {length}, but `{other}` has length {expected}, and both must be `{size}`"
                ));
            }
        }
        Ok(())
    }

    /// The length of an array whose type has just this size.
    pub(crate) fn length(&self, size: &Size) -> Option<i32> {
        let first = self.first.borrow();
        first
            .iter()
            .find(|witness| witness.size == *size)
            .map(|witness| witness.length as i32)
    }

    pub(crate) fn check(&self, sizes: &Sizes) -> Result<(), String> {
        for Witness {
            size,
            length,
            place,
        } in self.first.borrow().iter()
        {
            let expected = sizes.length(size)?;
            if expected as usize != *length {
                let size = size.describe(self.signature);
                return Err(format!(
                    "`{place}` has length {length}, but must have length `{size}`, which is {expected}"
                ));
            }
        }
        Ok(())
    }
}

/// All that the lengths of one call depend on.
pub(crate) struct Sizes<'s> {
    signature: &'s Signature,
    pub(crate) sizes: &'s [i32],
    /// For each parameter; 0 if it is no int.
    ints: Vec<i32>,
}

impl<'s> Sizes<'s> {
    pub(crate) fn new<'v>(
        signature: &'s Signature,
        sizes: &'s [i32],
        values: impl Iterator<Item = Option<&'v Value>>,
    ) -> Self {
        let int = |value: Option<&Value>| match value {
            Some(Value::Scalar(Scalar::I32(int))) => *int,
            _ => 0,
        };
        Sizes {
            signature,
            sizes,
            ints: values.map(int).collect(),
        }
    }

    pub(crate) fn length(&self, size: &Size) -> Result<u32, String> {
        let known = |size: &Size| match *size {
            Size::Param(index) => self.sizes[index],
            Size::Argument(index) => self.ints[index],
            _ => unreachable!("the others are computed"),
        };
        let length = size.evaluate(&known).map(|size| size.max(0) as u32);
        length.ok_or_else(|| {
            let size = size.describe(self.signature);
            format!("the length `{size}` is too large for an int, or divides by zero")
        })
    }

    /// The type with a fixed length for each computed one.
    pub(crate) fn fix(&self, ty: &HostType) -> Result<HostType, String> {
        Ok(match ty {
            HostType::Struct(class) if ty.has_computed_length() => {
                let mut class = StructType::clone(class);
                for (_, field) in &mut class.fields {
                    *field = self.fix(field)?;
                }
                HostType::Struct(Arc::new(class))
            }
            HostType::Array {
                element,
                length,
                is_table,
            } => HostType::Array {
                element: Arc::new(self.fix(element)?),
                length: match length {
                    Length::Computed(size) => Length::Fixed(self.length(size)?),
                    _ => length.clone(),
                },
                is_table: *is_table,
            },
            _ => ty.clone(),
        })
    }
}
