//! Scores claims with a natural-language-inference model.

use candle_core::Tensor;
use candle_transformers::models::debertav2::{Config, DebertaV2SeqClassificationModel};
use tokenizers::{Encoding, Tokenizer};

use super::batches::{Batch, Batches, Network, Output};
use super::{load_network, plain_tokenizer};
use crate::files::Files;
use crate::worker::Worker;
use crate::{Error, Pending, Result, Settings};

/// A natural-language-inference model, which scores claims about texts.
#[derive(Clone)]
pub struct Judge(Worker<Batches<Inference>>);

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Verdict {
    /// entailment / (entailment + contradiction), from 0 to 1.
    pub score: f32,
    /// The probability of entailment among all the model's labels. Unlike `score`, it is low where the text
    /// does not speak of the claim.
    pub entailment: f32,
    pub tokens: usize,
}

impl Judge {
    /// `model` is a hub name or a folder.
    pub fn open(model: &str, settings: Settings) -> Self {
        Self(Worker::start(model, settings))
    }

    /// Loads the model, and gives the length of its window in tokens.
    pub fn ready(&self) -> Pending<usize> {
        self.0.call(|batches| Ok(batches.network.window))
    }

    /// Scores each `(text, claim)`. A pair that does not fit the window is [`TooLong`](crate::Error::TooLong).
    pub fn judge(&self, pairs: Vec<(String, String)>) -> Pending<Vec<Verdict>> {
        self.0.submit(move |batches, promise| {
            let labels = batches.network.labels;
            let verdicts =
                move |outputs: Vec<Output>| outputs.iter().map(|output| labels.read(output)).collect();
            match pairs.iter().map(|(text, claim)| batches.network.encode(text, claim)).collect() {
                Ok(inputs) => batches.queue(inputs, promise, verdicts),
                Err(error) => promise.keep(Err(error)),
            }
        })
    }
}

struct Inference {
    model: String,
    tokenizer: Tokenizer,
    network: DebertaV2SeqClassificationModel,
    window: usize,
    labels: Labels,
}

/// Which of the network's outputs is which.
#[derive(Clone, Copy)]
struct Labels {
    entailment: usize,
    contradiction: usize,
}

impl Network for Inference {
    fn load(files: &Files) -> Result<Self> {
        let config: Config = files.config(&["deberta-v2"])?;
        let labels = Labels::find(&config).ok_or_else(|| {
            files.invalid("a judge needs the labels `entailment` and `contradiction` in its config.json")
        })?;
        let tokenizer = plain_tokenizer(files)?;
        let network = load_network(files, |weights| {
            DebertaV2SeqClassificationModel::load(weights.pp("deberta"), &config, None)
        })?;
        Ok(Self {
            model: files.model.to_owned(),
            tokenizer,
            network,
            window: config.max_position_embeddings,
            labels,
        })
    }

    fn forward(&self, batch: &Batch) -> candle_core::Result<Tensor> {
        self.network.forward(&batch.ids, Some(batch.segments.clone()), Some(batch.mask.clone()))
    }
}

impl Inference {
    fn encode(&self, text: &str, claim: &str) -> Result<Encoding> {
        let input = self.tokenizer.encode_fast((text, claim), true).map_err(Error::failed)?;
        if input.len() > self.window {
            return Err(Error::TooLong {
                model: self.model.clone(),
                tokens: input.len(),
                limit: self.window,
            });
        }
        Ok(input)
    }
}

impl Labels {
    fn find(config: &Config) -> Option<Self> {
        let labels = config.id2label.as_ref()?;
        let find = |names: &[&str]| {
            let found = labels.iter().find(|(_, label)| names.contains(&label.to_lowercase().as_str()));
            found.map(|(index, _)| *index as usize).filter(|index| *index < labels.len())
        };
        Some(Self {
            entailment: find(&["entailment"])?,
            contradiction: find(&["contradiction", "not_entailment"])?,
        })
    }

    fn read(self, output: &Output) -> Verdict {
        let odds_against = |logit: &f32| (logit - output.numbers[self.entailment]).exp();
        Verdict {
            score: (1.0 + odds_against(&output.numbers[self.contradiction])).recip(),
            entailment: output.numbers.iter().map(odds_against).sum::<f32>().recip(),
            tokens: output.tokens,
        }
    }
}
