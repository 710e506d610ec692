//! Names, types, effects, trust and lints, as incremental queries.
