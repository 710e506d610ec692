//! R0: from text to a tape.
//!
//! `scan` walks the prose of an answer and `choose` picks its one value. `reader` reads each value, with `strings`,
//! `quotes`, `bare` and `trivia` for its tokens. Valid JSON is what the reader reads with no fix.

mod bare;
mod choose;
mod escapes;
mod fenced;
mod flaw;
mod guide;
mod lone;
mod prose;
mod quotes;
mod reader;
mod scan;
mod strings;
mod toml;
mod trivia;
mod yaml;

pub(crate) use escapes::strict_string;
pub(crate) use fenced::read_fenced;
pub(crate) use flaw::{Flaw, Why};
pub(crate) use guide::Target;
pub(crate) use reader::{strict_document, strict_value};
pub(crate) use scan::locate;
pub(crate) use toml::read_toml;
pub(crate) use yaml::read_yaml;

use crate::outcome::Fixes;
use crate::tape::{Item, Tape};

/// A value that was read, and what that took.
#[derive(Debug, Default)]
pub(crate) struct Document<'t> {
    pub tape: Tape<'t>,
    /// Where the value is on the tape, inside any wrappers.
    pub root: usize,
    pub fixes: Fixes,
}

impl<'t> Document<'t> {
    pub fn new(tape: Tape<'t>) -> Document<'t> {
        Document { tape, ..Document::default() }
    }

    pub fn item(&self) -> Item<'_> {
        self.tape.item(self.root)
    }
}
