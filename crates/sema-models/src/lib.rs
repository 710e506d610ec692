//! The model trait and its drivers. A driver maps a request and its reply, and knows nothing of the language.

mod hosted;
mod local;
mod model;
mod roles;

pub use hosted::{Hosted, Schema, Service, hosted};
pub use local::{Embedding, LocalEmbedder, LocalJudge, LocalOptions, Verdict, local, local_source};
pub use model::*;
pub use roles::{as_embedder, as_judge};
pub use sema_engine::{DEFAULT_EMBEDDER, DEFAULT_JUDGE};
