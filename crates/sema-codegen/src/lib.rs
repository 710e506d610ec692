//! Checked functions to bytecode.
