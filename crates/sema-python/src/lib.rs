//! `sema._native`, which the Python package in `python/sema` wraps.
//!
//! Sema's values stay on the thread that made them, so they cross to Python only as Python objects (`to_python`)
//! and back only as JSON that climbs the ladder (`from_python`). Functions run on a thread of their own (`worker`).

mod from_python;
mod outcome;
mod program;
mod shape;
mod to_python;
mod worker;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the `sema` command, and gives its exit code.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| sema_cli::main(arguments))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<program::Program>()?;
    module.add_class::<program::Call>()?;
    module.add_class::<shape::Shape>()?;
    module.add_function(wrap_pyfunction!(main, module)?)
}
