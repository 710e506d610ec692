//! Gathers the entries of interleaved tasks into calls. Only the calls that are under way are held.

use std::collections::{BTreeMap, VecDeque};

use sema_runtime::Usage;
use sema_runtime::journal::{self, Check, Damage, Defect, Entry, Failure, Header, Line, Reader, Reply, Said};
use sema_wire::read_json;
use serde::Serialize;

use crate::diff::{Change, changes};

/// Yields each call as it ends, and then those that never did.
pub struct Run {
    reader: Reader,
    open: BTreeMap<String, Call>,
    /// Those that have ended and are yet to be yielded.
    ready: VecDeque<Call>,
    pub(crate) sites: BTreeMap<String, Site>,
    pub(crate) events: BTreeMap<String, u64>,
    pub(crate) usage: Usage,
    /// None if the run was interrupted, or is still going.
    pub(crate) succeeded: Option<bool>,
    pub damage: Vec<Damage>,
}

#[derive(Default, Serialize)]
pub(crate) struct Site {
    pub calls: u64,
    pub first_try: u64,
    pub repaired: u64,
    pub failed: u64,
    pub usage: Usage,
}

#[derive(Default, Serialize)]
pub struct Call {
    /// Such as `1.0`. Its first number is the row of a batch.
    pub task: String,
    pub(crate) site: String,
    pub(crate) target: String,
    pub(crate) args: String,
    pub(crate) exchanges: Vec<Exchange>,
    pub(crate) status: Status,
    pub(crate) value: Option<String>,
    pub(crate) failure: Option<Failure>,
    pub(crate) checks: Vec<Check>,
    pub(crate) usage: Usage,
    /// The exchange that the next round is about: the first since the last round to get an answer.
    #[serde(skip)]
    answered: Option<usize>,
    #[serde(skip)]
    candidate: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Ok,
    Repaired,
    Failed,
    #[default]
    Unfinished,
}

/// One request and what came of it.
#[derive(Default, Serialize)]
pub(crate) struct Exchange {
    /// Such as `round 2, a patch`.
    pub title: String,
    pub model: String,
    pub messages: Vec<Said>,
    pub answer: Option<String>,
    pub problem: Option<String>,
    pub cost: String,
    pub fixes: Vec<String>,
    pub changes: Vec<Change>,
    pub defects: Vec<Defect>,
    #[serde(skip)]
    is_round: bool,
}

impl Run {
    pub fn new(reader: Reader) -> Run {
        let (open, ready, sites, events, usage, damage) = Default::default();
        Run { reader, open, ready, sites, events, usage, succeeded: None, damage }
    }

    pub fn header(&self) -> &Header {
        &self.reader.header
    }

    fn take(&mut self, Line { task, entry }: Line) {
        match entry {
            Entry::Call(journal::Call { site, target, args, .. }) => {
                let call =
                    Call { task: task.clone(), site, target, args: args.get().into(), ..Call::default() };
                self.ready.extend(self.open.insert(task, call));
            }
            Entry::Request(request) => {
                // A `semantics(…)` expression or an embedding asks outside any call.
                let alone = || Call { task: task.clone(), site: "a request".into(), ..Call::default() };
                let exchange = Exchange {
                    title: "asked".into(),
                    model: request.model,
                    messages: request.messages,
                    ..Exchange::default()
                };
                self.open.entry(task.clone()).or_insert_with(alone).exchanges.push(exchange);
            }
            Entry::Answer(answer) => {
                self.usage += answer.usage;
                let Some(call) = self.open.get_mut(&task) else { return };
                call.answer(answer);
                if call.target.is_empty() {
                    call.status = if call.answered.is_some() { Status::Ok } else { Status::Failed };
                    self.ready.extend(self.open.remove(&task));
                }
            }
            Entry::Round(round) => {
                self.open.get_mut(&task).into_iter().for_each(|call| call.round(round.clone()))
            }
            Entry::Outcome(outcome) => {
                self.ready.extend(self.open.remove(&task).map(|call| call.ended(outcome)))
            }
            Entry::Event(event) => *self.events.entry(event.name).or_default() += 1,
            Entry::End(end) => self.succeeded = Some(end.succeeded),
            _ => {}
        }
    }
}

impl Iterator for Run {
    type Item = Call;

    fn next(&mut self) -> Option<Call> {
        while self.ready.is_empty() {
            match self.reader.next() {
                Some(Ok(line)) => self.take(line),
                Some(Err(damage)) => self.damage.push(damage),
                None => break,
            }
        }
        let call = self.ready.pop_front().or_else(|| Some(self.open.pop_first()?.1))?;
        let site = self.sites.entry(call.site.clone()).or_default();
        site.calls += 1;
        site.first_try += u64::from(call.status == Status::Ok);
        site.repaired += u64::from(call.status == Status::Repaired);
        site.failed += u64::from(call.status == Status::Failed);
        site.usage += call.usage;
        Some(call)
    }
}

impl Call {
    /// Whether it ended with no value, or never ended.
    pub fn has_failed(&self) -> bool {
        matches!(self.status, Status::Failed | Status::Unfinished)
    }

    fn answer(&mut self, answer: journal::Answer) {
        let position = self.exchanges.len().saturating_sub(1);
        let Some(exchange) = self.exchanges.last_mut() else { return };
        let Usage { input_tokens, output_tokens, .. } = answer.usage;
        let source = if answer.stored { "stored".into() } else { format!("{} ms", answer.millis) };
        exchange.cost = format!("{input_tokens} tokens in, {output_tokens} out, {source}");
        self.usage += answer.usage;
        match answer.reply {
            Reply::Text(text) => {
                exchange.answer = Some(text);
                self.answered.get_or_insert(position);
            }
            Reply::Failure(Failure { kind, message }) => {
                exchange.problem = Some(format!("{kind:?}: {message}"))
            }
            Reply::Fault(message) => exchange.problem = Some(message),
        }
    }

    fn round(&mut self, round: journal::Round) {
        let Some(position) = self.answered.take() else { return };
        let number = self.rounds() + 1;
        let kind = ["the first answer", "a patch", "a full answer"][round.kind as usize];
        let candidate = round.candidate.map(|candidate| candidate.get().to_owned());
        let changes = self.changes_to(candidate.as_deref());
        self.candidate = candidate.or(self.candidate.take());
        self.exchanges[position + 1..].iter_mut().for_each(|judged| judged.title = "a judge".into());
        let exchange = &mut self.exchanges[position];
        (exchange.title, exchange.is_round) = (format!("round {number}, {kind}"), true);
        (exchange.fixes, exchange.defects, exchange.changes) = (round.fixes, round.defects, changes);
    }

    fn rounds(&self) -> usize {
        self.exchanges.iter().filter(|exchange| exchange.is_round).count()
    }

    fn changes_to(&self, after: Option<&str>) -> Vec<Change> {
        let read = |text: Option<&str>| read_json(text?).ok();
        read(self.candidate.as_deref())
            .zip(read(after))
            .map(|(before, after)| changes(&before, &after))
            .unwrap_or_default()
    }

    fn ended(mut self, outcome: journal::Outcome) -> Call {
        self.value = outcome.value.map(|value| value.get().into());
        self.status = match outcome.failure {
            Some(_) => Status::Failed,
            None if self.rounds() > 1 => Status::Repaired,
            None => Status::Ok,
        };
        // The round that was accepted has no candidate of its own.
        let changes = self.changes_to(self.value.as_deref());
        if let Some(last) = self.exchanges.iter_mut().rfind(|exchange| exchange.is_round) {
            last.changes.extend(changes);
        }
        Call { failure: outcome.failure, checks: outcome.checks, ..self }
    }
}
