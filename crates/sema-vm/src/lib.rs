//! The interpreter and its builtins.
