//! Derivatives of programs in the IR's text form. Those of loma programs are in `tests/conformance`.

mod checkpoints;
mod linearity;
mod modes;
mod parallel;
mod random;
mod rules;
mod shapes;
mod support;
