//! Llama-family networks: tokens in, logits out.

mod cache;
mod config;
mod forward;
mod quantized;
mod weights;

pub use cache::{Cache, common_prefix};
pub use config::Config;
pub use forward::{Llama, Part};
