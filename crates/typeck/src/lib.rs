//! Types, inference and the rules of each dialect.
