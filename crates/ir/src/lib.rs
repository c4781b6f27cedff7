//! Typed, structured SSA with its verifier, optimiser and interpreter. Knows no front end.

pub mod host;
mod scalar;

pub use scalar::{Scalar, ScalarType};
