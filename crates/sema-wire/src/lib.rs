//! Text to typed value, and back.

mod options;
mod outcome;
mod path;

pub use options::{Extra, Format, Hooks, NoHooks, Options};
pub use outcome::{Decoded, Defect, DefectKind, Evidence, Failure, Fix, FixKind, Pending, Stage};
pub use path::{Path, Place, Segment};
