//! The repair loop.
