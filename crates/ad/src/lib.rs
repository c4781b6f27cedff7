//! Forward and reverse differentiation, from IR to IR.
