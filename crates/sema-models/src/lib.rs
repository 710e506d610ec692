//! The model trait and its drivers.
