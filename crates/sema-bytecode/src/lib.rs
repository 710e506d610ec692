//! The instruction set and the compiled program: plain data that threads can share.
//!
//! A frame has two banks of registers. Numbers and `bool`s live untagged in the scalar bank, and everything
//! else in the value bank. A call's frame starts at the caller's argument registers, so arguments are not copied.

mod code;
mod goal;
mod listing;
mod op;
mod operand;
mod program;

pub use code::{Code, Function, FunctionCode, Location};
pub use goal::*;
pub use op::Op;
pub use operand::*;
pub use program::*;
