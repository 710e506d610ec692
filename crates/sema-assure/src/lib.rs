//! What `sema assure` runs: a project's tests and laws, and the checks that every decode target gets unasked.
//!
//! A [`Suite`] lists the checks, and running it gives a [`Report`]. All but tests rest on `generate`, which
//! builds values that meet their contracts, and on `shrink`, which makes a failing one small.

mod checks;
mod generate;
mod parts;
mod plan;
mod recordings;
mod report;
mod shrink;
mod suite;

pub use report::{Adequacy, Check, Kind, Report, Status, Survivor};
pub use suite::{Options, Suite};
