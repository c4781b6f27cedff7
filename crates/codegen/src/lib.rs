//! IR to C, and C to a cached native library.

pub mod abi;
mod cache;
mod emit;
pub mod files;
mod header;
mod names;
mod toolchain;
mod toolchain_identity;

pub use emit::{
    Choice, NotAProgram, Note, Source, entry_source, library_source, program_source, stored_size,
};
pub use header::{CInterface, Export};
pub use toolchain::{BuildError, BuildOptions, Flavour, Library, Product, Toolchain};

/// The C behind `lm_vf32`, `lm_vsin_f32` and their kin, for the top of vectorised code.
pub const VECTOR_RUNTIME: &str = concat!(
    include_str!("../runtime/scalar.h"),
    include_str!("../runtime/vector_isa.h"),
    include_str!("../runtime/vector.h"),
    include_str!("../runtime/vector_memory.h"),
    include_str!("../runtime/math.h"),
);
