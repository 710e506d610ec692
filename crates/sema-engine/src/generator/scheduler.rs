//! Decides which requests share each forward pass.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;

use super::guide::Guides;
use super::logits::panel_bits;
use super::prefixes::Prefixes;
use super::sequence::{Goal, Job, Sequence};
use super::vocabulary::Vocabulary;
use super::{Choice, Message, Reply, Request};
use crate::files::Files;
use crate::llama::{Cache, Config, Llama, common_prefix};
use crate::worker::{Promise, Service};
use crate::{Error, Result, Settings};

/// A longer pass is no faster a token, and is slower to notice a deadline.
const TOKENS_A_PASS: usize = 96;
const MOST_RUNNING: usize = 16;
/// For the keys and values of running requests, and as much again for those of finished ones.
const CACHE_BYTES: usize = 512 << 20;
/// About as many tokens as are computed in the time that the weights take to come from memory.
const FREE_TOKENS: usize = 6;

pub struct Scheduler {
    model: String,
    llama: Llama,
    vocabulary: Arc<Vocabulary>,
    guides: Guides,
    drafts: bool,
    waiting: VecDeque<Job>,
    running: Vec<Sequence>,
    prefixes: Prefixes,
}

impl Service for Scheduler {
    fn load(files: &Files, settings: &Settings) -> Result<Self> {
        let config = Config::load(files)?;
        let vocabulary = Arc::new(Vocabulary::load(files, &config)?);
        let (llama, guides) = rayon::join(|| Llama::load(files, config), || Guides::new(vocabulary.clone()));
        Ok(Self {
            model: files.model.to_owned(),
            llama: llama?,
            guides: guides?,
            vocabulary,
            drafts: !settings.no_drafts,
            waiting: VecDeque::new(),
            running: Vec::new(),
            prefixes: Prefixes::default(),
        })
    }

    fn step(&mut self) -> bool {
        self.retire();
        self.admit();
        self.retire();
        if !self.running.is_empty() {
            self.plan();
            self.pass();
            self.retire();
        }
        !self.running.is_empty() || !self.waiting.is_empty()
    }
}

impl Scheduler {
    pub fn context(&self) -> usize {
        self.llama.config.context
    }

    pub fn prompt(&self, messages: &[Message]) -> Result<Vec<u32>> {
        let limit = self.context();
        let too_long = |tokens| Error::TooLong { model: self.model.clone(), tokens, limit };
        // A huge text is refused without the time and memory that tokenizing it would take.
        let bytes: usize = messages.iter().map(|message| message.content.len()).sum();
        let fewest = bytes / self.vocabulary.trie.max_token_len().max(1);
        if fewest > limit {
            return Err(too_long(fewest));
        }
        match self.vocabulary.prompt(messages)? {
            prompt if prompt.is_empty() => Err(Error::BadRequest("the prompt is empty".to_owned())),
            prompt if prompt.len() > limit => Err(too_long(prompt.len())),
            prompt => Ok(prompt),
        }
    }

    pub fn generate(&mut self, request: Request, promise: Promise<Reply>) {
        self.queue(request, Goal::Reply(promise));
    }

    pub fn choose(
        &mut self,
        messages: Vec<Message>,
        words: Vec<String>,
        deadline: Option<Instant>,
        promise: Promise<Choice>,
    ) {
        let sets: Vec<_> = words.iter().map(|word| self.vocabulary.openings(word)).collect();
        let is_shared = |token: &u32| sets.iter().filter(|set| set.contains(token)).count() > 1;
        if let Some(index) = sets.iter().position(|set| set.is_empty() || set.iter().any(is_shared)) {
            let message =
                format!("{:?} cannot be told from the other answers by its first token", words[index]);
            return promise.keep(Err(Error::BadRequest(message)));
        }
        self.queue(Request { messages, deadline, ..Request::default() }, Goal::Choice(sets, promise));
    }

    fn queue(&mut self, request: Request, goal: Goal) {
        if let Some(wrong) = request.temperature.filter(|value| !(0.0..f32::INFINITY).contains(value)) {
            return goal.fail(Error::BadRequest(format!("the temperature must be 0 or more, not {wrong}")));
        }
        match self.prompt(&request.messages) {
            Ok(prompt) => self.waiting.push_back(Job { request, prompt, goal }),
            Err(error) => goal.fail(error),
        }
    }

    fn cache_tokens(&self) -> usize {
        CACHE_BYTES / Cache::bytes_per_token(&self.llama.config)
    }

    /// Answers the requests that are done or out of time, and drops the cancelled ones.
    fn retire(&mut self) {
        let (now, most_tokens) = (Instant::now(), self.cache_tokens());
        for sequence in
            self.running.extract_if(.., |sequence| sequence.is_done() || sequence.job.is_over(now))
        {
            self.prefixes.keep(sequence.finish(), most_tokens);
        }
        for job in std::mem::take(&mut self.waiting) {
            if job.is_over(now) { job.goal.fail(Error::TimedOut) } else { self.waiting.push_back(job) }
        }
    }

    /// Starts waiting requests, in order, while the coming pass has room for them.
    fn admit(&mut self) {
        while let Some(job) = self.waiting.pop_front() {
            let cache =
                self.prefixes.longest(&job.prompt, self.running.iter().map(|sequence| &sequence.cache));
            if !self.running.is_empty() && self.should_wait(&job, &cache) {
                return self.waiting.push_front(job);
            }
            match self.guides.start(job.request.grammar.as_deref()) {
                Ok(guide) => self.running.push(Sequence::start(job, guide, cache, self.context())),
                Err(error) => job.goal.fail(error),
            }
        }
    }

    fn should_wait(&self, job: &Job, cache: &Cache) -> bool {
        let reused = cache.tokens().len();
        let backlog: usize = self.running.iter().map(Sequence::backlog).sum();
        let held = Cache::footprint(self.running.iter().map(|sequence| &sequence.cache));
        let is_being_computed =
            |other: &Sequence| common_prefix(&other.job.prompt, &job.prompt) > reused + FREE_TOKENS;
        self.running.len() >= MOST_RUNNING
            || backlog >= TOKENS_A_PASS
            || held + backlog + job.prompt.len() - reused > self.cache_tokens()
            || self.running.iter().any(is_being_computed)
    }

    /// Older requests come first, so a long prompt does not hold up the answers that are under way.
    fn plan(&mut self) {
        // A wrong guess is free only while the pass waits for memory, which it does not in a large batch.
        let guesses = if self.drafts { (FREE_TOKENS / self.running.len()).saturating_sub(1) } else { 0 };
        let mut left = TOKENS_A_PASS;
        let share = |sequence: &Sequence| {
            let room = sequence.backlog().min(left);
            left -= room;
            room
        };
        let rooms: Vec<usize> = self.running.iter().map(share).collect();
        self.running.par_iter_mut().zip(rooms).for_each(|(sequence, room)| sequence.plan(room, guesses));
    }

    fn pass(&mut self) {
        let mut allowed = self.vocabulary.trie.alloc_token_set();
        let mut first_rows = vec![0];
        for sequence in &self.running {
            sequence.decisions().iter().for_each(|decision| allowed.or(&decision.mask));
            first_rows.push(first_rows[first_rows.len() - 1] + sequence.decisions().len());
        }
        let mut parts: Vec<_> = self.running.iter_mut().filter_map(Sequence::part).collect();
        let logits = self.llama.forward(&mut parts, &|panel| panel_bits(&allowed, panel) != 0);
        self.running
            .par_iter_mut()
            .zip(first_rows)
            .for_each(|(sequence, first)| sequence.advance(logits, first));
    }
}
