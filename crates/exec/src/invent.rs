//! Random values for the arguments that are left out.

use std::ops::Range;

use ladera_ir::host::{Length, Mode, Param, Signature, Size};
use ladera_ir::{Scalar, ScalarType};

use crate::arguments::{read_arguments, sort_words};
use crate::value::holds_unsized_array;
use crate::{Arguments, InputError, Value};

/// Invents floats, bools and sizes. What other ints and lengths mean, only the user knows.
pub struct Inventor {
    random: fastrand::Rng,
    magnitudes: Range<f64>,
    /// The share of the floats that are negative.
    negative: f64,
    next_size: i32,
    invented: Vec<String>,
}

pub struct Invented {
    pub arguments: Arguments,
    /// The name of each parameter that was invented, and `N=3` for each size.
    pub names: Vec<String>,
}

/// Whether the parameter at that position is the length of an array.
pub(crate) fn is_size(signature: &Signature, position: usize) -> bool {
    let is_it = |length: &Length| length.computed() == Some(&Size::Argument(position));
    signature
        .params
        .iter()
        .any(|param| param.ty.has_length(&is_it))
}

impl Inventor {
    /// Sizes count up from `first_size`, so that mixing up two of them shows.
    pub fn new(seed: u64, magnitudes: Range<f64>, negative: f64, first_size: i32) -> Inventor {
        Inventor {
            random: fastrand::Rng::with_seed(seed),
            magnitudes,
            negative,
            next_size: first_size,
            invented: Vec::new(),
        }
    }

    /// The parameters that are not among `words` and cannot be invented, each with the reason.
    pub fn needs(signature: &Signature, words: &[String]) -> Result<Vec<String>, InputError> {
        let (params, texts) = (&signature.params, sort_words(signature, words)?);
        let need = |(position, param): (usize, &Param)| {
            let is_adjoint =
                |of: &Param| param.name.strip_prefix("_d") == Some(&of.name) && of.ty == param.ty;
            let (is_out, leaves) = (param.mode == Mode::Out, param.ty.leaves());
            let reason = if texts[position].is_some() || param.default.is_some() {
                return None;
            } else if holds_unsized_array(&param.ty) && !(is_out && params.iter().any(is_adjoint)) {
                "an array of unknown length"
            } else if !is_out
                && !is_size(signature, position)
                && leaves.iter().any(|leaf| leaf.element == ScalarType::I32)
            {
                "an int may be an index or a count"
            } else {
                return None;
            };
            Some(format!("`{}` ({reason})", param.name))
        };
        Ok(params.iter().enumerate().filter_map(need).collect())
    }

    /// As [`crate::parse_arguments`], for words that leave no [needs](Self::needs).
    pub fn arguments(
        mut self,
        signature: &Signature,
        words: &[String],
    ) -> Result<Invented, InputError> {
        let texts = sort_words(signature, words)?;
        let (values, sizes) = texts.split_at(signature.params.len());
        let arguments =
            read_arguments(signature, values, sizes, Some(&mut self)).map_err(InputError)?;
        Ok(Invented {
            arguments,
            names: self.invented,
        })
    }

    pub(crate) fn size(&mut self, name: &str) -> i32 {
        self.invented.push(format!("{name}={}", self.next_size));
        self.next_size += 1;
        self.next_size - 1
    }

    pub(crate) fn fill(&mut self, name: &str, mut value: Value) -> Value {
        self.invented.push(name.into());
        let (random, Range { start, end }) = (&mut self.random, &self.magnitudes);
        value.edit_scalars(&mut |zero| match zero {
            Scalar::Bool(_) => Scalar::Bool(random.bool()),
            _ => {
                let sign = if random.f64() < self.negative {
                    -1.0
                } else {
                    1.0
                };
                zero.ty().of(sign * (start + (end - start) * random.f64()))
            }
        });
        value
    }
}
