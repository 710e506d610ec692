//! Tests through the real binary. They share one executable, because each would cost a link.
//!
//! `SEMA_TESTS=text` runs only the programs, error cases and snippets whose path holds that text.

mod assure;
mod batch;
mod commands;
mod docs;
mod doctor;
mod errors;
mod fmt;
mod formats;
mod hosted;
mod journal;
mod judges;
mod library;
mod local;
mod parse;
mod programs;
mod repair;
mod schema;
mod serve;
mod support;
