//! Turns texts into vectors with a sentence-embedding model.

use candle_core::{DType, IndexOp, Tensor};
use candle_transformers::models::bert::{BertModel, Config};
use serde_json::Value;
use tokenizers::{Encoding, Tokenizer, TruncationDirection};

use super::batches::{Batch, Batches, Network, Output};
use super::{load_network, plain_tokenizer};
use crate::files::Files;
use crate::worker::Worker;
use crate::{Error, Pending, Result, Settings};

/// `[CLS]` and `[SEP]`.
const MARKERS: usize = 2;

/// A sentence-embedding model.
#[derive(Clone)]
pub struct Embedder(Worker<Batches<Sentences>>);

#[derive(Debug, Clone, PartialEq)]
pub struct Embedding {
    /// Of length 1, so that a dot product is a cosine.
    pub vector: Vec<f32>,
    pub tokens: usize,
}

impl Embedder {
    /// `model` is a hub name or a folder.
    pub fn open(model: &str, settings: Settings) -> Self {
        Self(Worker::start(model, settings))
    }

    /// Loads the model, and gives the length of its window in tokens.
    pub fn ready(&self) -> Pending<usize> {
        self.0.call(|batches| Ok(batches.network.window))
    }

    /// A text longer than the window is read window by window, and all of it counts.
    pub fn embed(&self, texts: Vec<String>) -> Pending<Vec<Embedding>> {
        self.0.submit(move |batches, promise| {
            let texts: Vec<_> = match texts.iter().map(|text| batches.network.windows(text)).collect() {
                Ok(texts) => texts,
                Err(error) => return promise.keep(Err(error)),
            };
            let counts: Vec<usize> = texts.iter().map(Vec::len).collect();
            batches.queue(texts.into_iter().flatten().collect(), promise, move |outputs| {
                let mut outputs = outputs.into_iter();
                counts.into_iter().map(|count| combine(outputs.by_ref().take(count))).collect()
            });
        })
    }
}

struct Sentences {
    tokenizer: Tokenizer,
    network: BertModel,
    window: usize,
    /// Whether the first token stands for the text, and not the mean of all.
    first_token: bool,
}

impl Network for Sentences {
    fn load(files: &Files) -> Result<Self> {
        let config: Config = files.config(&["bert"])?;
        let trained = files.json::<Value>("sentence_bert_config.json")?["max_seq_length"].as_u64();
        let window = config.max_position_embeddings.min(trained.map_or(usize::MAX, |len| len as usize));
        if window <= MARKERS {
            return Err(files.invalid("its window holds no text"));
        }
        let pooling: Value = files.json("1_Pooling/config.json")?;
        let pools_by = |key: &str, name: &str| pooling[key] == true || pooling["pooling_mode"] == name;
        let first_token = pools_by("pooling_mode_cls_token", "cls");
        if first_token == pools_by("pooling_mode_mean_tokens", "mean") {
            return Err(files.unsupported("its kind of pooling", "the mean, and the first token"));
        }
        let modules: Vec<Value> = files.json("modules.json")?;
        let is_known =
            |kind: &&str| ["Transformer", "Pooling", "Normalize"].iter().any(|end| kind.ends_with(end));
        if let Some(kind) =
            modules.iter().filter_map(|module| module["type"].as_str()).find(|kind| !is_known(kind))
        {
            return Err(files.unsupported(format!("the module `{kind}`"), "a transformer with pooling"));
        }
        let tokenizer = plain_tokenizer(files)?;
        let network = load_network(files, |weights| BertModel::load(weights, &config))?;
        Ok(Self { tokenizer, network, window, first_token })
    }

    fn forward(&self, batch: &Batch) -> candle_core::Result<Tensor> {
        let states = self.network.forward(&batch.ids, &batch.segments, Some(&batch.mask))?;
        if self.first_token {
            return states.i((.., 0));
        }
        let mask = batch.mask.to_dtype(DType::F32)?.unsqueeze(1)?;
        mask.matmul(&states)?.broadcast_div(&mask.sum_keepdim(2)?)?.squeeze(1)
    }
}

impl Sentences {
    /// The fewest windows that hold the text, of nearly equal length.
    fn windows(&self, text: &str) -> Result<Vec<Encoding>> {
        let mut first = self.tokenizer.encode_fast(text, false).map_err(Error::failed)?;
        let count = first.len().div_ceil(self.window - MARKERS);
        if count > 1 {
            first.truncate(first.len().div_ceil(count), 0, TruncationDirection::Right);
        }
        let rest = first.take_overflowing();
        let mark = |window| self.tokenizer.post_process(window, None, true).map_err(Error::failed);
        std::iter::once(first).chain(rest).map(mark).collect()
    }
}

/// The mean of a text's windows, each weighted by its tokens.
fn combine(windows: impl Iterator<Item = Output>) -> Embedding {
    let mut whole = Embedding { vector: Vec::new(), tokens: 0 };
    for Output { numbers, tokens } in windows {
        whole.vector.resize(numbers.len(), 0.0);
        whole.vector.iter_mut().zip(numbers).for_each(|(sum, number)| *sum += number * tokens as f32);
        whole.tokens += tokens;
    }
    let length = whole.vector.iter().map(|number| number * number).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    whole.vector.iter_mut().for_each(|number| *number /= length);
    whole
}
