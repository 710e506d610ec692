//! What every layer needs and none owns: the stack guards, and the wording of counts, lists and suggestions.

mod stack;
mod words;

pub use stack::{deeper, with_stack};
pub use words::{clipped, counted, listing, nearest};
