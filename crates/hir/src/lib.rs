//! Files, items, names and bodies, as incremental queries.
