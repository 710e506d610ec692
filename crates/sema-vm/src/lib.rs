//! The interpreter and its builtins. It does no I/O: a [`Fiber`] runs until it is done, faults, or needs
//! something from the outside world, which it asks for with a [`Request`].

mod access;
pub mod builtins;
mod context;
mod cursor;
mod fault;
mod fiber;
mod hooks;
mod interpret;
mod numbers;
mod operations;
mod quick;
mod registers;
mod stack;
mod text_index;
mod vm;

pub use context::Context;
pub use fault::{Fault, TraceFrame};
pub use fiber::{Fiber, Request, Step};
pub use hooks::VmHooks;
pub use vm::{Log, Settings, Vm};
