//! One request, from its prompt to its answer.

use std::time::Instant;

use llguidance::toktrie::{SimpleVob, TokenizerEnv};

use super::draft::{Decision, Drafter};
use super::guide::Guide;
use super::logits::Logits;
use super::{Choice, Reply, Request, Stop, Usage};
use crate::kernels::Product;
use crate::llama::{Cache, Part, common_prefix};
use crate::worker::Promise;
use crate::{Error, Result};

/// What a request wants.
pub enum Goal {
    Reply(Promise<Reply>),
    /// The probability that the next token is in each of these sets.
    Choice(Vec<Vec<u32>>, Promise<Choice>),
}

impl Goal {
    pub fn fail(self, error: Error) {
        match self {
            Self::Reply(promise) => promise.keep(Err(error)),
            Self::Choice(_, promise) => promise.keep(Err(error)),
        }
    }
}

/// A request that has not started.
pub struct Job {
    pub request: Request,
    pub prompt: Vec<u32>,
    pub goal: Goal,
}

impl Job {
    /// Whether nobody waits for the answer any more.
    pub fn is_over(&self, now: Instant) -> bool {
        let cancelled = match &self.goal {
            Goal::Reply(promise) => promise.is_cancelled(),
            Goal::Choice(_, promise) => promise.is_cancelled(),
        };
        cancelled || self.request.deadline.is_some_and(|deadline| deadline <= now)
    }
}

pub struct Sequence {
    pub job: Job,
    pub cache: Cache,
    /// The prompt, then the answer so far.
    tokens: Vec<u32>,
    /// The most that `tokens` may hold.
    limit: usize,
    guide: Guide,
    drafter: Drafter,
    rng: fastrand::Rng,
    usage: Usage,
    /// `tokens` as far as the coming pass takes them, and perhaps a draft after that.
    planned: Vec<u32>,
    decisions: Vec<Decision>,
    probabilities: Option<Vec<f32>>,
    failure: Option<Error>,
}

impl Sequence {
    /// `cache` holds a proper prefix of the prompt.
    pub fn start(job: Job, mut guide: Guide, cache: Cache, context: usize) -> Self {
        let Job { request, prompt, .. } = &job;
        let source_len = request.messages.last().map_or(0, |message| message.content.len());
        let mut tokens = prompt.clone();
        Self {
            failure: guide.force(&mut tokens).err(),
            limit: context.min(prompt.len().saturating_add(request.max_output.unwrap_or(context))),
            drafter: Drafter::new(prompt, source_len, &guide.vocabulary),
            rng: request.seed.map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed),
            usage: Usage {
                input_tokens: prompt.len(),
                reused_tokens: cache.tokens().len(),
                ..Usage::default()
            },
            planned: Vec::new(),
            decisions: Vec::new(),
            probabilities: None,
            tokens,
            guide,
            cache,
            job,
        }
    }

    /// How many tokens must be computed before the next choice.
    pub fn backlog(&self) -> usize {
        self.tokens.len() - self.cache.tokens().len()
    }

    pub fn is_done(&self) -> bool {
        self.failure.is_some()
            || self.probabilities.is_some()
            || self.guide.is_finished()
            || self.tokens.len() > self.limit
    }

    /// Plans the coming pass: `room` tokens of the backlog and, if that is all of it, some `guesses`.
    pub fn plan(&mut self, room: usize, guesses: usize) {
        self.planned = self.tokens[..self.cache.tokens().len() + room].to_vec();
        self.decisions.clear();
        if room < self.backlog() {
            return;
        }
        match self.guide.mask() {
            Ok(mask) => self.decisions.push(Decision { after: self.tokens.len(), mask }),
            Err(error) => return self.failure = Some(error),
        }
        if guesses > 0 && matches!(self.job.goal, Goal::Reply(_)) {
            // A draft that fails is only shorter: if the answer goes the same way, it meets the error itself.
            let _ = self.drafter.extend(self.guide.clone(), guesses, &mut self.planned, &mut self.decisions);
            self.decisions.retain(|decision| decision.after <= self.limit);
            self.planned.truncate(self.decisions.last().map_or(self.tokens.len(), |last| last.after));
        }
    }

    pub fn decisions(&self) -> &[Decision] {
        &self.decisions
    }

    /// None if the sequence sits this pass out.
    pub fn part(&mut self) -> Option<Part<'_>> {
        let tokens = &self.planned[self.cache.tokens().len()..];
        let outputs = self.decisions.iter().map(|decision| decision.after - 1).collect();
        self.usage.passes += usize::from(!tokens.is_empty());
        (!tokens.is_empty()).then_some(Part { cache: &mut self.cache, tokens, outputs })
    }

    /// Makes the planned choices, whose logits start at `first_row`, for as long as the draft was right.
    pub fn advance(&mut self, product: &Product, first_row: usize) {
        for (row, Decision { after, mask }) in (first_row..).zip(std::mem::take(&mut self.decisions)) {
            if self.is_done() || self.tokens != self.planned[..after] {
                break;
            }
            self.failure = self.decide(Logits { product, row, mask: &mask }).err();
        }
        self.cache.truncate(common_prefix(self.cache.tokens(), &self.tokens));
        if !self.is_done() {
            // The next choice needs the logits of the last token, even if a draft has already computed it.
            self.cache.truncate(self.tokens.len() - 1);
        }
    }

    fn decide(&mut self, logits: Logits) -> Result<()> {
        if let Goal::Choice(sets, _) = &self.job.goal {
            self.probabilities = Some(logits.probabilities(sets)?);
            return Ok(());
        }
        let token = logits.sample(self.job.request.temperature.unwrap_or(0.0), &mut self.rng)?;
        match self.without_stray_space(token, logits.mask) {
            Some(tokens) => {
                tokens.into_iter().try_for_each(|token| self.guide.accept(token, &mut self.tokens))
            }
            None => self.guide.accept(token, &mut self.tokens),
        }
    }

    /// A word's token starts with the space before it, and a small model copies the token whole even at the start
    /// of a string, writing `" Leeds"`. This spells the word without the space, unless the prompt quotes it so.
    fn without_stray_space(&mut self, token: u32, mask: &SimpleVob) -> Option<Vec<u32>> {
        let vocabulary = self.guide.vocabulary.clone();
        let word = vocabulary.trie.token(token).strip_prefix(b" ")?;
        word.first().filter(|first| first.is_ascii_alphanumeric() || !first.is_ascii())?;
        let answer = &self.tokens[self.job.prompt.len()..];
        let before = vocabulary.trie.decode_raw(&answer[answer.len().saturating_sub(3)..]);
        let opens_string = matches!(before[..], [.., b':' | b',', b' ', b'"'] | [.., b'[' | b'{', b'"']);
        // In a closed set of strings, a space is part of the member.
        let is_open = || mask.num_set() > mask.len() / 2;
        let quoted = || format!("\" {}", String::from_utf8_lossy(word));
        let is_quoted =
            || self.job.request.messages.iter().any(|message| message.content.contains(&quoted()));
        if !opens_string || !is_open() || is_quoted() {
            return None;
        }
        Some(vocabulary.tokenize_bytes(word)).filter(|tokens| self.guide.grammar_allows(tokens))
    }

    /// Answers the request, and gives back what was computed for it.
    pub fn finish(self) -> Cache {
        let stop = if self.tokens.len() > self.limit { Stop::CutOff } else { Stop::Finished };
        let answer = &self.tokens[self.job.prompt.len()..self.tokens.len().min(self.limit)];
        let usage = Usage { output_tokens: answer.len(), ..self.usage };
        match (self.is_done(), self.failure, self.job.goal) {
            (false, _, goal) => goal.fail(Error::TimedOut),
            (_, Some(error), goal) => goal.fail(error),
            (_, None, Goal::Choice(_, promise)) => {
                promise.keep(Ok(Choice { probabilities: self.probabilities.unwrap_or_default(), usage }));
            }
            (_, None, Goal::Reply(promise)) => {
                let text = self.guide.vocabulary.trie.decode_str(answer);
                // Some tokenizers start every text with a space.
                let text =
                    text.strip_prefix(' ').filter(|_| self.guide.is_free()).unwrap_or(&text).to_owned();
                promise.keep(Ok(Reply { text, stop, usage }));
            }
        }
        self.cache
    }
}
