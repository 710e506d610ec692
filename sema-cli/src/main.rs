//! The sema command.

fn main() {}
