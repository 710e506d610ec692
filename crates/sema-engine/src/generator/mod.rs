//! Text generation.

mod chat;
mod draft;
mod guide;
mod logits;
mod prefixes;
mod request;
mod scheduler;
mod sequence;
mod vocabulary;

use std::time::Instant;

pub use request::{Choice, Message, Reply, Request, Role, Stop, Usage};

use self::scheduler::Scheduler;
use crate::worker::Worker;
use crate::{Pending, Settings};

/// A chat model. Requests that are pending together share forward passes, and an answer never depends on what
/// else was asked.
#[derive(Clone)]
pub struct Generator(Worker<Scheduler>);

impl Generator {
    /// `model` is a hub name or a folder.
    pub fn open(model: &str, settings: Settings) -> Self {
        Self(Worker::start(model, settings))
    }

    /// Loads the model, and gives the length of its context in tokens. Await this before starting a clock, so
    /// that a first download does not count against a time limit.
    pub fn ready(&self) -> Pending<usize> {
        self.0.call(|scheduler| Ok(scheduler.context()))
    }

    pub fn generate(&self, request: Request) -> Pending<Reply> {
        self.0.submit(|scheduler, promise| scheduler.generate(request, promise))
    }

    /// The `input_tokens` of a request with these messages.
    pub fn count_tokens(&self, messages: Vec<Message>) -> Pending<usize> {
        self.0.call(move |scheduler| Ok(scheduler.prompt(&messages)?.len()))
    }

    /// The probability that the answer's first token starts each of `words`, such as `yes` and `no`. Spellings
    /// that differ in case or by a leading space count for the same word.
    pub fn choose(
        &self,
        messages: Vec<Message>,
        words: Vec<String>,
        deadline: Option<Instant>,
    ) -> Pending<Choice> {
        self.0.submit(move |scheduler, promise| scheduler.choose(messages, words, deadline, promise))
    }
}
