//! The wire description and its renderings.
