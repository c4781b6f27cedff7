//! Values in and out of interpreted and native code.
