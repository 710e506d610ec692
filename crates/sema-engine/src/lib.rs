//! Embedded generation, embedding and judging.
//!
//! [`Generator`], [`Judge`] and [`Embedder`] are cheap `Send + Sync` handles, each to a model on a thread of
//! its own. Opening one does nothing: the model is fetched and loaded by its first job, and a load that fails
//! is tried again by the next. A job returns a [`Pending`], which is awaited or waited for.

mod encoder;
mod error;
mod files;
mod generator;
mod kernels;
mod llama;
mod settings;
mod worker;

pub use encoder::{Embedder, Embedding, Judge, Verdict};
pub use error::{Error, Result};
pub use files::{cached_bytes, fetch_config};
pub use generator::{Choice, Generator, Message, Reply, Request, Role, Stop, Usage};
pub use settings::{Progress, Settings, Stage};
pub use worker::Pending;

pub const DEFAULT_GENERATOR: &str = "HuggingFaceTB/SmolLM2-360M-Instruct";
pub const DEFAULT_JUDGE: &str = "cross-encoder/nli-deberta-v3-xsmall";
pub const DEFAULT_EMBEDDER: &str = "sentence-transformers/all-MiniLM-L6-v2";
