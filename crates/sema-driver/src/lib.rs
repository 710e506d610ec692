//! A project as a whole, and the one door to it for the command line, the server and Python.
//!
//! A [`Project`] is source on disk, loaded into the compiler's database. An [`App`] is what it compiles to.

mod app;
mod artifacts;
mod calibrate;
mod command_line;
mod config;
mod error;
mod import;
mod layout;
mod parser;
mod project;
mod python;
mod text_value;

pub use app::{App, Function, Returned};
pub use artifacts::{ArtifactError, Described, Written};
pub use calibrate::{Calibrator, calibration_report};
pub use command_line::CommandLine;
pub use config::Config;
pub use error::ProjectError;
pub use import::{Imported, import_schema};
pub use layout::{CONFIG_FILE, Layout, read_source};
pub use parser::{Parser, ParserError};
pub use project::Project;
pub use python::{Surface, is_failure, python_name};
pub use sema_analysis::Report;
pub use sema_codegen::Roots;
pub use text_value::from_text;
