//! The instruction set and the compiled program.
