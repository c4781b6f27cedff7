//! Text to a lossless syntax tree, and typed views of it.
