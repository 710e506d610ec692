//! Runs the inputs of all pending jobs through a network, those of a like length together.

use std::collections::VecDeque;

use candle_core::{Device, Tensor};
use rayon::prelude::*;
use tokenizers::Encoding;

use crate::files::Files;
use crate::worker::{Promise, Service};
use crate::{Error, Result, Settings};

/// Padding included. Attention's memory grows with this times the longest input.
const TOKENS_A_BATCH: usize = 1024;
/// Between steps, new jobs join and cancelled ones leave.
const INPUTS_A_STEP: usize = 64;

pub trait Network: Sized + Send + Sync + 'static {
    fn load(files: &Files) -> Result<Self>;

    /// A row of numbers for each input.
    fn forward(&self, batch: &Batch) -> candle_core::Result<Tensor>;
}

/// Each tensor has a row for each input.
pub struct Batch {
    pub ids: Tensor,
    pub segments: Tensor,
    /// 1 for a token, 0 for padding.
    pub mask: Tensor,
}

pub struct Batches<N> {
    pub network: N,
    jobs: VecDeque<Box<dyn Job>>,
}

/// What the network made of one input.
pub struct Output {
    pub numbers: Vec<f32>,
    pub tokens: usize,
}

trait Job: Send {
    fn inputs(&self) -> &[Encoding];
    fn outputs(&mut self) -> &mut Vec<Output>;
    fn is_cancelled(&self) -> bool;
    fn finish(self: Box<Self>, outcome: Result<()>);
}

struct Queued<T, F> {
    inputs: Vec<Encoding>,
    outputs: Vec<Output>,
    answer: F,
    promise: Promise<T>,
}

impl<T: Send, F: FnOnce(Vec<Output>) -> T + Send> Job for Queued<T, F> {
    fn inputs(&self) -> &[Encoding] {
        &self.inputs[self.outputs.len()..]
    }

    fn outputs(&mut self) -> &mut Vec<Output> {
        &mut self.outputs
    }

    fn is_cancelled(&self) -> bool {
        self.promise.is_cancelled()
    }

    fn finish(self: Box<Self>, outcome: Result<()>) {
        let Self { outputs, answer, promise, .. } = *self;
        promise.keep(outcome.map(|()| answer(outputs)));
    }
}

impl<N: Network> Batches<N> {
    /// Keeps the promise with the `answer` to the inputs' outputs.
    pub fn queue<T: Send + 'static>(
        &mut self,
        inputs: Vec<Encoding>,
        promise: Promise<T>,
        answer: impl FnOnce(Vec<Output>) -> T + Send + 'static,
    ) {
        self.jobs.push_back(Box::new(Queued { inputs, outputs: Vec::new(), answer, promise }));
    }
}

impl<N: Network> Service for Batches<N> {
    fn load(files: &Files, _: &Settings) -> Result<Self> {
        Ok(Self { network: N::load(files)?, jobs: VecDeque::new() })
    }

    fn step(&mut self) -> bool {
        self.jobs.retain(|job| !job.is_cancelled());
        let inputs: Vec<_> = self.jobs.iter().flat_map(|job| job.inputs()).take(INPUTS_A_STEP).collect();
        match run(&self.network, &inputs) {
            Ok(outputs) => {
                let mut outputs = outputs.into_iter();
                while let Some(mut job) = self.jobs.pop_front() {
                    let wanted = job.inputs().len();
                    job.outputs().extend(outputs.by_ref().take(wanted));
                    if !job.inputs().is_empty() {
                        self.jobs.push_front(job);
                        break;
                    }
                    job.finish(Ok(()));
                }
            }
            Err(cause) => self.jobs.drain(..).for_each(|job| job.finish(Err(Error::failed(&cause)))),
        }
        !self.jobs.is_empty()
    }
}

fn run(network: &impl Network, inputs: &[&Encoding]) -> candle_core::Result<Vec<Output>> {
    let mut order: Vec<usize> = (0..inputs.len()).collect();
    order.sort_by_key(|index| std::cmp::Reverse(inputs[*index].len()));
    let mut batches = Vec::new();
    let mut rest = order.as_slice();
    while let Some(first) = rest.first() {
        let longest = inputs[*first].len().max(1);
        let alike = rest.iter().take_while(|index| 2 * inputs[**index].len() >= longest);
        let batch;
        (batch, rest) = rest.split_at(alike.take(TOKENS_A_BATCH / longest).count().max(1));
        batches.push(batch.iter().map(|index| inputs[*index]).collect::<Vec<_>>());
    }
    let rows = batches.par_iter().map(|batch| network.forward(&pad(batch)?)?.to_vec2::<f32>());
    let rows = rows.collect::<candle_core::Result<Vec<_>>>()?;
    let mut placed: Vec<_> = order.into_iter().zip(rows.into_iter().flatten()).collect();
    placed.sort_by_key(|(index, _)| *index);
    Ok(placed.into_iter().map(|(index, numbers)| Output { numbers, tokens: inputs[index].len() }).collect())
}

/// The first input is the longest.
fn pad(inputs: &[&Encoding]) -> candle_core::Result<Batch> {
    let width = inputs[0].len();
    let tensor = |row: fn(&Encoding) -> &[u32]| {
        let padded = inputs
            .iter()
            .flat_map(|input| row(input).iter().copied().chain(std::iter::repeat(0)).take(width));
        Tensor::from_vec(padded.collect(), (inputs.len(), width), &Device::Cpu)
    };
    Ok(Batch {
        ids: tensor(Encoding::get_ids)?,
        segments: tensor(Encoding::get_type_ids)?,
        mask: tensor(Encoding::get_attention_mask)?,
    })
}
