//! The types and values that fit in a register.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ScalarType {
    Bool,
    I32,
    F32,
    F64,
}

impl ScalarType {
    pub const ALL: [ScalarType; 4] = [Self::Bool, Self::I32, Self::F32, Self::F64];

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::I32 => "i32",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }

    pub fn loma_name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::I32 => "int",
            Self::F32 => "float",
            Self::F64 => "double",
        }
    }

    /// The nearest value of this type. Ints saturate, and NaN gives 0.
    pub fn of(self, number: f64) -> Scalar {
        match self {
            Self::Bool => Scalar::Bool(number != 0.0),
            Self::I32 => Scalar::I32(number as i32),
            Self::F32 => Scalar::F32(number as f32),
            Self::F64 => Scalar::F64(number),
        }
    }

    pub fn zero(self) -> Scalar {
        self.of(0.0)
    }

    pub fn with_bits(self, bits: u64) -> Scalar {
        match self {
            Self::Bool => Scalar::Bool(bits != 0),
            Self::I32 => Scalar::I32(bits as i32),
            Self::F32 => Scalar::F32(f32::from_bits(bits as u32)),
            Self::F64 => Scalar::F64(f64::from_bits(bits)),
        }
    }
}

impl fmt::Display for ScalarType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Equal when the bits are, so `0.0` and `-0.0` differ and NaN equals itself.
#[derive(Clone, Copy, Debug)]
pub enum Scalar {
    Bool(bool),
    I32(i32),
    F32(f32),
    F64(f64),
}

impl Scalar {
    pub fn ty(self) -> ScalarType {
        match self {
            Self::Bool(_) => ScalarType::Bool,
            Self::I32(_) => ScalarType::I32,
            Self::F32(_) => ScalarType::F32,
            Self::F64(_) => ScalarType::F64,
        }
    }

    /// Exact for every type.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Bool(b) => f64::from(u8::from(b)),
            Self::I32(n) => f64::from(n),
            Self::F32(x) => f64::from(x),
            Self::F64(x) => x,
        }
    }

    /// Whether this result is a NaN or an infinity that its operands do not account for.
    pub fn is_fault_of(self, operands: &[Scalar]) -> bool {
        let (result, mut operands) = (self.to_f64(), operands.iter().map(|it| it.to_f64()));
        match result.is_nan() {
            true => !operands.any(f64::is_nan),
            false => result.is_infinite() && operands.all(f64::is_finite),
        }
    }

    /// As Python's `print` writes it, with the shortest digits that give the same value.
    pub fn printed(self) -> String {
        let (plain, scientific) = match self {
            Self::Bool(b) => return if b { "True" } else { "False" }.into(),
            Self::I32(n) => return n.to_string(),
            Self::F32(x) => shortest(x),
            Self::F64(x) => shortest(x),
        };
        let Some((digits, exponent)) = scientific.split_once('e') else {
            return plain.to_lowercase();
        };
        match exponent.parse::<i32>().expect("an exponent is an int") {
            -4..16 if plain.contains('.') => plain,
            -4..16 => plain + ".0",
            exponent => format!("{digits}e{exponent:+03}"),
        }
    }

    pub fn bits(self) -> u64 {
        match self {
            Self::Bool(b) => u64::from(b),
            Self::I32(n) => u64::from(n as u32),
            Self::F32(x) => u64::from(x.to_bits()),
            Self::F64(x) => x.to_bits(),
        }
    }
}

/// A float without an exponent and with one. Rust would round a tie up, where Python rounds to even.
fn shortest<T: fmt::Display + fmt::LowerExp + FromStr + PartialEq>(x: T) -> (String, String) {
    let decimals = |text: &str| {
        text.split_once('.')
            .map_or(0, |(_, rest)| rest.find('e').unwrap_or(rest.len()))
    };
    let better = |first: String, second: String| match second.parse::<T>() {
        Ok(read) if read == x => second,
        _ => first,
    };
    let (plain, scientific) = (x.to_string(), format!("{x:e}"));
    let evened = (
        format!("{x:.*}", decimals(&plain)),
        format!("{x:.*e}", decimals(&scientific)),
    );
    let plain = if plain.contains('.') {
        better(plain, evened.0)
    } else {
        plain
    };
    (plain, better(scientific, evened.1))
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        self.ty() == other.ty() && self.bits() == other.bits()
    }
}

impl Eq for Scalar {}

impl Hash for Scalar {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits().hash(state);
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bool(b) => write!(f, "{b}"),
            Self::I32(n) => write!(f, "{n}"),
            Self::F32(x) => write!(f, "{x:?}"),
            Self::F64(x) => write!(f, "{x:?}d"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Scalar::*;

    #[test]
    fn values_print_as_in_python() {
        let cases = [
            (Bool(true), "True"),
            (I32(-3), "-3"),
            (F32(1.0), "1.0"),
            (F32(-0.0), "-0.0"),
            (F32(0.1), "0.1"),
            (F32(1e-4), "0.0001"),
            (F32(1e-7), "1e-07"),
            (F64(1e15), "1000000000000000.0"),
            (F64(1.5e16), "1.5e+16"),
            (F64(1e-300), "1e-300"),
            (F32(f32::NAN), "nan"),
            (F64(f64::NEG_INFINITY), "-inf"),
        ];
        for (value, text) in cases {
            assert_eq!(value.printed(), text);
        }
    }
}
