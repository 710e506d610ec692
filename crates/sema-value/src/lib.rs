//! Runtime values.
