//! Checked code to bytecode.
//!
//! Compilation starts from the [`Roots`] and reaches only the functions that they can call, each once for
//! every list of type arguments. A `Builder` walks one typed tree and writes its instructions, `liveness` then
//! turns last uses into moves, and the `Linker` holds the tables that all functions share.

mod arithmetic;
mod assign;
mod builder;
mod call;
mod condition;
mod construct;
mod contracts;
mod expression;
mod function;
mod goals;
mod intrinsics;
mod linker;
mod literal;
mod liveness;
mod loops;
mod pattern;
mod place;
mod roots;
mod statement;
mod text;
mod variables;

pub use roots::{Roots, compile};
