//! The model trait and its drivers. A driver maps a request and its reply, and knows nothing of the language.

mod model;

pub use model::*;
