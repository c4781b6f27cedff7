//! Typed function bodies to IR.
