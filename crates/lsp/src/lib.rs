//! The Language Server Protocol on top of the editor features.
