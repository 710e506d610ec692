//! Text to typed value, and back.
//!
//! The decoder repairs whatever has exactly one reading, and never guesses, drops or invents data. Clean JSON
//! goes straight into values; anything else is read onto a tape (`read`, R0) and built from there (`build`, R1 to R3).

mod build;
mod lines;
mod names;
mod options;
mod outcome;
mod parse;
mod path;
mod read;
mod report;
mod scalar;
pub mod table;
mod tape;
mod write;

pub use build::{contracts, core, holds, own_normalizers, validate};
pub use lines::{Lines, Text, text_of};
pub use options::{Format, Hooks, NoHooks, Options};
pub use outcome::{Decoded, Defect, DefectKind, Evidence, Failure, Fix, FixKind, Pending, Stage};
pub use parse::{parse, parse_json, read_json, read_object};
pub use path::{Path, Place, Segment};
pub use report::{printable, report, report_from_line};
pub use scalar::{parse_date, parse_date_time, parse_decimal, parse_duration};
pub use sema_schema::{ABI_VERSION, Extra, loose_eq};
pub use write::{flatten, serialize, to_json, write_decimal, write_float, write_json};

/// The size of the largest document.
pub const MAX_BYTES: usize = 256 << 20;

/// How deep a document's containers may be nested.
pub const MAX_DEPTH: usize = 512;

/// How many defects are kept for one document.
pub const MAX_DEFECTS: usize = 1000;
