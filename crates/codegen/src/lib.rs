//! IR to C, and C to a cached native library.
