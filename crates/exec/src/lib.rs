//! Values in and out of interpreted and native code.

mod arguments;
mod call;
mod interpreted;
mod json;
mod native;
mod npy;
mod output;
mod place;
mod sizes;
mod value;

pub use arguments::{Arguments, InputError, parse_arguments};
pub use call::{RunError, Runner, call};
pub use native::{LoadError, NativeLibrary};
pub use output::{Output, Save, write_outputs};
pub use value::{Numbers, Value};
