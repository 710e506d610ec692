//! Models that read a text and give numbers: the judge and the embedder.

mod batches;
mod embedder;
mod judge;

use candle_core::{DType, Device};
use candle_nn::VarBuilder;
pub use embedder::{Embedder, Embedding};
pub use judge::{Judge, Verdict};
use tokenizers::Tokenizer;

use crate::Result;
use crate::files::{Files, map_tensors};

/// A tokenizer that reads `[SEP]` in a text as text.
fn plain_tokenizer(files: &Files) -> Result<Tokenizer> {
    let mut tokenizer = files.tokenizer()?;
    tokenizer.set_encode_special_tokens(true);
    Ok(tokenizer)
}

fn load_network<N>(files: &Files, build: impl FnOnce(VarBuilder) -> candle_core::Result<N>) -> Result<N> {
    let tensors = map_tensors(&files.weights()?);
    let weights = tensors.map(|tensors| VarBuilder::from_backend(Box::new(tensors), DType::F32, Device::Cpu));
    weights.and_then(build).map_err(|cause| files.damaged_weights(cause))
}
