//! `sema batch`: calls a function for each row of a file, and writes a line for each as soon as it ends.
//!
//! The output is the only record of what is done, so no crash can make it disagree with another one.

mod input;
mod output;
mod row;
mod run;
mod summary;

use std::io;
use std::path::PathBuf;

pub use input::{Input, Reading};
pub use output::{Identity, Output, Resume};
pub use row::Failure;
pub use run::Batch;
pub use summary::Summary;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {path}: {1}", path = .0.display())]
    Read(PathBuf, io::Error),
    #[error("cannot write {path}: {1}", path = .0.display())]
    Write(PathBuf, io::Error),
    /// The command is wrong for these files.
    #[error("{0}")]
    Refused(String),
    /// Something that is no row's fault ended the batch.
    #[error(transparent)]
    Stopped(#[from] sema_runtime::Stop),
}
