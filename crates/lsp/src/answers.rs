//! Each editor feature's answer, in the protocol's types.

pub(crate) mod converting;
pub(crate) mod editing;
pub(crate) mod navigation;
pub(crate) mod reading;
