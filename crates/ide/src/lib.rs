//! Editor features, in offsets and plain structs.
