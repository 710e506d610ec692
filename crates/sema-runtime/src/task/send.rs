//! Gets one answer from a script, the stores or a model, within the budgets and the model's limits.

use std::time::{Duration, Instant};

use sema_ladder::FailureKind;
use sema_models::{Format, Model, ModelError, ModelErrorKind};
use sema_value::Message;

use super::Task;
use super::ask::{Attempt, Purpose};
use crate::budget::Cost;
use crate::cache::{Keys, Stored};
use crate::executor::{reactor, until};
use crate::journal::{Answer, Failure, Reply, Request, to_text};
use crate::models::{Backend, PromptSize};
use crate::{Answers, Usage};

/// For one request and its transport retries, where the model sets no `timeout`.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

impl Task<'_> {
    pub(super) async fn obtain(
        &self,
        attempt: &Attempt<'_>,
        request: Request,
        messages: Vec<Message>,
    ) -> Answer {
        let model = match &attempt.member.backend {
            Backend::Model(model) => model.as_ref(),
            Backend::Script(script) => {
                self.wait_for_earlier_items().await;
                let size = PromptSize::estimate(&messages, "");
                let play = async |cap| {
                    let (reply, usage) = script.play(&attempt.member.label(), size.likely, cap);
                    Answer { reply, usage, ..Answer::default() }
                };
                return budgeted(attempt, size, async |cap| gated(attempt, play(cap)).await).await;
            }
        };
        if attempt.purpose == Purpose::Vectors {
            return Box::pin(self.obtain_vectors(attempt, model, &messages)).await;
        }
        let cache = &self.world().cache;
        let keys =
            (cache.is_used() && attempt.purpose != Purpose::Probe).then(|| self.keys(attempt, &request));
        let answer = match keys.as_ref().and_then(|keys| self.stored(keys, &request)) {
            Some(stored) => {
                budgeted(attempt, PromptSize::exact(stored.usage.input_tokens), async |cap| {
                    fitted(stored, cap)
                })
                .await
            }
            // The recorded run may have had its budget spent here, and so have sent nothing.
            None if cache.answers == Answers::Recorded => {
                budgeted(attempt, estimate(attempt, &messages), async |_| missing(attempt)).await
            }
            None => live(attempt, model, messages).await,
        };
        match keys.map(|keys| self.store(keys, attempt.site, request, &answer)) {
            Some(Err(message)) => Answer { reply: Reply::Fault(message), ..answer },
            _ => answer,
        }
    }

    fn keys(&self, attempt: &Attempt, request: &Request) -> Keys {
        let next = |text: String| self.host.next_key(blake3::hash(text.as_bytes()));
        let is_json_mode = matches!(attempt.shape.format, Format::Json);
        let Request { model, messages, schema, gist } = request;
        let cached = next(to_text(&(model, messages, schema, attempt.max_output(), is_json_mode)));
        match gist.as_ref().filter(|_| self.world().cache.answers.reads_recordings()) {
            Some(gist) => Keys { cached, recorded: next(to_text(&(model, gist, attempt.max_output()))) },
            None => Keys::same(cached),
        }
    }

    /// The request as a recording has it.
    fn concealed(&self, mut request: Request) -> Request {
        let journal = &self.world().journal;
        journal.conceal(&mut request.model);
        request.messages.iter_mut().for_each(|said| journal.conceal(&mut said.text));
        request
    }

    pub(super) fn stored(&self, keys: &Keys, request: &Request) -> Option<Answer> {
        let is_current = |recorded: &Request| recorded.is_worded_as(&self.concealed(request.clone()));
        let mut answer = self.world().cache.find(keys, is_current)?.into_answer();
        let is_whole = match &mut answer.reply {
            Reply::Text(text) | Reply::Failure(Failure { message: text, .. }) => {
                self.world().journal.restore(text)
            }
            Reply::Fault(_) => false,
        };
        is_whole.then_some(answer)
    }

    /// The cache takes answers only. A recording also takes the failures that asking again would meet.
    pub(super) fn store(
        &self,
        keys: Keys,
        site: &str,
        request: Request,
        answer: &Answer,
    ) -> Result<(), String> {
        use FailureKind::{CutOff, Refused, TooLong};
        let (cache, journal) = (&self.world().cache, &self.world().journal);
        let mut reply = answer.reply.clone();
        match &mut reply {
            Reply::Text(text)
            | Reply::Failure(Failure { kind: Refused | CutOff | TooLong, message: text }) => {
                journal.conceal(text)
            }
            _ => return Ok(()),
        }
        if !answer.stored && matches!(reply, Reply::Text(_)) {
            cache.keep(&Stored::new(keys.cached, site, reply.clone(), answer.usage));
        }
        if cache.answers != Answers::Recording {
            return Ok(());
        }
        let mut entry = Stored::new(keys.recorded, site, reply, answer.usage);
        entry.request = Some(self.concealed(request));
        cache.record(&entry)
    }
}

pub(super) async fn live(attempt: &Attempt<'_>, model: &dyn Model, messages: Vec<Message>) -> Answer {
    reactor().await;
    // Fetching and loading a local model is no part of the call's time.
    if let Err(error) = attempt.budgets.paused(model.ready()).await {
        return Answer { usage: Usage::default(), ..of_error(error) };
    }
    let size = match attempt.budgets.limits_tokens() {
        true => model
            .input_tokens(&messages)
            .await
            .map_or_else(|| estimate(attempt, &messages), PromptSize::exact),
        false => PromptSize::default(),
    };
    let send = async |max_output| {
        let timeout = attempt
            .member
            .limits
            .timeout
            .unwrap_or(DEFAULT_TIMEOUT)
            .min(Duration::from_secs(u32::MAX.into()));
        let own = Instant::now() + timeout;
        let deadline = attempt.budgets.deadline().map_or(own, |(deadline, _)| deadline.min(own));
        let request =
            sema_models::Request { messages, format: attempt.shape.format.clone(), max_output, deadline };
        model.ask(&request).await.map_or_else(of_error, |reply| Answer {
            reply: Reply::Text(reply.text),
            usage: Usage::of_one_call(reply.usage),
            ..Answer::default()
        })
    };
    budgeted(attempt, size, async |cap| gated(attempt, send(cap)).await).await
}

fn estimate(attempt: &Attempt, messages: &[Message]) -> PromptSize {
    let is_read = matches!(attempt.shape.format, Format::Schema { .. });
    PromptSize::estimate(messages, attempt.shape.text().filter(|_| is_read).unwrap_or_default())
}

/// Reserves, gets the answer under the output cap that is left, and charges what it cost.
async fn budgeted(
    attempt: &Attempt<'_>,
    size: PromptSize,
    answer: impl AsyncFnOnce(Option<u64>) -> Answer,
) -> Answer {
    let reservation = match in_time(attempt, attempt.budgets.reserve(size, attempt.max_output())).await {
        Ok(Ok(reservation)) => reservation,
        Ok(Err(spent)) | Err(spent) => return failed(FailureKind::OverBudget, spent),
    };
    let mut answer = answer(reservation.max_output).await;
    if let (Reply::Failure(failure @ Failure { kind: FailureKind::CutOff, .. }), Some(cap)) =
        (&mut answer.reply, reservation.max_output)
        && reservation.is_shrunk
        && answer.usage.output_tokens >= cap
    {
        let message = format!("the answer needs more than the {cap} tokens that the budget had left for it");
        *failure = Failure { kind: FailureKind::OverBudget, message };
    }
    reservation.settle(Cost { calls: answer.usage.model_calls, tokens: answer.usage.tokens() });
    answer
}

/// Waits for the model's `max_concurrent` and `requests_per_minute`, and those of the fallbacks around it.
async fn gated(attempt: &Attempt<'_>, answer: impl Future<Output = Answer>) -> Answer {
    let enter = async {
        let mut places = Vec::new();
        for gate in &attempt.member.gates {
            places.extend(gate.enter().await);
        }
        places
    };
    match in_time(attempt, enter).await {
        Ok(_places) => answer.await,
        Err(spent) => failed(FailureKind::OverBudget, spent),
    }
}

/// The deadline is read again after the wait, since a model's loading may have moved it.
async fn in_time<T>(attempt: &Attempt<'_>, wait: impl Future<Output = T>) -> Result<T, String> {
    let mut wait = std::pin::pin!(wait);
    loop {
        let deadline = attempt.budgets.deadline();
        if let Some((_, time)) = deadline.filter(|(deadline, _)| *deadline <= Instant::now()) {
            return Err(format!("the budget of time={time:?} is spent"));
        }
        if let Some(output) = until(deadline.map(|(deadline, _)| deadline), wait.as_mut()).await {
            return Ok(output);
        }
    }
}

/// A stored answer is held to a budget as a fresh one would be.
fn fitted(stored: Answer, cap: Option<u64>) -> Answer {
    match cap.filter(|cap| stored.usage.output_tokens > *cap) {
        Some(cap) => {
            let message = format!("the stored answer is longer than the {cap} tokens that are allowed");
            Answer {
                usage: Usage { output_tokens: cap, ..stored.usage },
                stored: true,
                ..failed(FailureKind::OverBudget, message)
            }
        }
        None => stored,
    }
}

/// The recorded run may have fallen back to the next model.
pub(super) fn missing(attempt: &Attempt) -> Answer {
    let message =
        format!("no answer of {} is recorded for this request of `{}`", attempt.member.label(), attempt.site);
    if attempt.has_fallback {
        return failed(FailureKind::Unavailable, message);
    }
    Answer {
        reply: Reply::Fault(format!("{message}; `sema assure --record` asks the model and keeps its answer")),
        ..Answer::default()
    }
}

pub(super) fn failed(kind: FailureKind, message: String) -> Answer {
    Answer { reply: Reply::Failure(Failure { kind, message }), ..Answer::default() }
}

fn of_error(error: ModelError) -> Answer {
    use ModelErrorKind::*;
    let kind = match error.kind {
        Refused => FailureKind::Refused,
        CutOff => FailureKind::CutOff,
        TimedOut => FailureKind::TimedOut,
        TooLong => FailureKind::TooLong,
        Unavailable | OutOfCredit | BadKey | Rejected => FailureKind::Unavailable,
    };
    Answer { usage: Usage::of_one_call(error.usage), ..failed(kind, error.message) }
}
