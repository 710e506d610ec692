//! Any text goes through the lexer, the parser and the checker; one that checks is compiled and run for a moment.
//! Seed it with the `.sema` files under `tests/`.

#![no_main]

#[path = "../../crates/sema-codegen/tests/it/trial.rs"]
mod trial;

libfuzzer_sys::fuzz_target!(|text: &str| {
    trial::check_and_run(&mut sema_analysis::Database::new(), text);
});
