//! Tests named `real_…` download real models, and run with `cargo test -- --ignored real_`. The rest use a tiny
//! network with random weights.

mod generation;
mod grammars;
mod hub;
mod loading;
mod real;
mod tiny;
