//! The model trait and its drivers. A driver maps a request and its reply, and knows nothing of the language.

mod hosted;
mod local;
mod model;

pub use hosted::{Hosted, Schema, Service, hosted};
pub use local::{Embedding, LocalEmbedder, LocalJudge, LocalOptions, Verdict, local};
pub use model::*;
