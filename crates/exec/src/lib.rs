//! Values in and out of interpreted and native code.

mod arguments;
mod call;
mod floats;
mod interpreted;
mod invent;
mod json;
mod native;
mod npy;
mod output;
mod place;
mod sizes;
mod trace;
mod value;

pub use arguments::{Arguments, InputError, parse_arguments};
pub use call::{RunError, Runner, call, call_watched};
pub use invent::{Invented, Inventor};
pub use native::{LoadError, NativeLibrary};
pub use output::{Output, Save, write_outputs};
pub use trace::{Fault, Trace, trace_nan};
pub use value::{Numbers, Value};
