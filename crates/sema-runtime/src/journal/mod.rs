//! The journal: everything that a run asked and was told, one JSON object a line. docs/journal.md has the format.

mod agreement;
mod difference;
mod entry;
mod reader;
mod replay;
mod secrets;
mod writer;

use std::future::poll_fn;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::task::Poll;

pub use entry::*;
pub use reader::{Damage, OpenError, Reader};
pub use replay::Difference;

use self::replay::Replay;
use self::secrets::Secrets;
use self::writer::Writer;
use crate::store::{Store, hash};
use crate::{Console, Format, Level, lock};

/// That of the first line, whose version stands for all the others.
pub(crate) const FORMAT: Format = Format { member: "sema_journal", version: 1 };

pub(crate) const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// Where a run's entries go: to a file, nowhere, or to be compared with those of a recorded run.
pub(crate) struct Journal {
    state: Mutex<State>,
    console: Arc<dyn Console>,
    is_digest: bool,
    is_replay: bool,
    is_off: bool,
}

struct State {
    sink: Sink,
    secrets: Secrets,
    /// The hashes of the schemas that are in the journal already.
    schemas: std::collections::HashSet<String>,
}

enum Sink {
    /// With the path of what was written before the journal had to be given up.
    Off(Option<PathBuf>),
    Write(Writer),
    Replay(Box<Replay>),
}

/// Patches have schemas of their own, so the set that keeps a schema from being written twice needs a bound.
const REMEMBERED_SCHEMAS: usize = 4096;

impl Journal {
    pub fn off(console: Arc<dyn Console>) -> Journal {
        Journal::new(Sink::Off(None), console)
    }

    pub fn writing(store: Store, header: &Header, console: Arc<dyn Console>) -> Journal {
        let journal = Journal::new(Sink::Write(Writer::new(store)), console);
        journal.write(&mut lock(&journal.state).sink, |writer| writer.append(&to_text(header)));
        Journal { is_digest: header.digest, ..journal }
    }

    pub fn replaying(reader: Reader, call: Option<u64>, console: Arc<dyn Console>) -> Journal {
        Journal::new(Sink::Replay(Box::new(Replay::new(reader, call, console.clone()))), console)
    }

    fn new(sink: Sink, console: Arc<dyn Console>) -> Journal {
        let (is_replay, is_off) = (matches!(sink, Sink::Replay(_)), matches!(sink, Sink::Off(_)));
        let state = State { sink, secrets: Secrets::default(), schemas: Default::default() };
        Journal { state: Mutex::new(state), console, is_digest: false, is_replay, is_off }
    }

    pub fn is_replay(&self) -> bool {
        self.is_replay
    }

    pub fn path(&self) -> Option<PathBuf> {
        match &lock(&self.state).sink {
            Sink::Write(writer) => writer.path().map(Into::into),
            Sink::Off(path) => path.clone(),
            Sink::Replay(_) => None,
        }
    }

    /// Writes an entry or, in a replay, checks that the recorded run had the same one here.
    pub fn record<E: Into<Entry>>(&self, task: &str, entry: impl FnOnce() -> E) -> Result<(), Difference> {
        if self.is_off {
            return Ok(());
        }
        let mut entry = entry().into();
        if self.is_digest {
            entry.digest();
        }
        let line = to_text(&Line { task: task.into(), entry });
        let state = &mut *lock(&self.state);
        let line = state.secrets.hide(line);
        match &mut state.sink {
            Sink::Replay(replay) => return replay.expect(&line),
            sink => self.write(sink, |writer| writer.append(&line)),
        }
        Ok(())
    }

    /// A replay compares none: the request that names it follows.
    pub fn record_schema(&self, task: &str, hash: &str, text: &str) -> Result<(), Difference> {
        {
            let schemas = &mut lock(&self.state).schemas;
            if self.is_replay || schemas.contains(hash) {
                return Ok(());
            }
            if schemas.len() == REMEMBERED_SCHEMAS {
                schemas.clear();
            }
            schemas.insert(hash.into());
        }
        self.record(task, || Schema { text: text.into(), hash: hash.into() })
    }

    pub fn record_env(&self, task: &str, name: &str, value: Option<&str>) -> Result<(), Difference> {
        self.record(task, || Env { name: name.into(), hash: value.map(hash) })?;
        if let Some(value) = value {
            lock(&self.state).secrets.add(value);
        }
        Ok(())
    }

    /// Puts a mark in place of each value that the run has read from the environment.
    pub fn conceal(&self, text: &mut String) {
        lock(&self.state).secrets.conceal(text);
    }

    /// Undoes [`Journal::conceal`]. False if a mark is left, because this run has not read its value.
    pub fn restore(&self, text: &mut String) -> bool {
        lock(&self.state).secrets.restore(text)
    }

    /// In a replay, waits until the next entry is this task's.
    pub async fn turn(&self, task: &str) {
        if !self.is_replay {
            return;
        }
        let poll = |context: &mut std::task::Context| match &mut lock(&self.state).sink {
            Sink::Replay(replay) => replay.poll_turn(task, context.waker()),
            _ => Poll::Ready(()),
        };
        poll_fn(poll).await;
    }

    /// In a replay, takes what the world told the recorded run. `asked` is the entry with a blank in place of
    /// that, and `fill` fills the blank from the recorded entry if it answers the same question.
    pub fn recall<E: Into<Entry>, T>(
        &self,
        task: &str,
        asked: E,
        fill: impl FnOnce(&E, Entry) -> Option<T>,
    ) -> Result<T, Difference> {
        let state = &mut *lock(&self.state);
        let Sink::Replay(replay) = &mut state.sink else { unreachable!("only a replay recalls") };
        let recorded = replay.peek(task).and_then(|line| Line::parse(&state.secrets.reveal(line)).ok());
        match recorded.and_then(|line| fill(&asked, line.entry)) {
            Some(found) => {
                replay.advance();
                Ok(found)
            }
            None => {
                let line = to_text(&Line { task: task.into(), entry: asked.into() });
                Err(replay.differs_from(&state.secrets.hide(line)))
            }
        }
    }

    /// What went wrong in a replay in which no task can go on.
    pub fn stuck(&self) -> Difference {
        match &lock(&self.state).sink {
            Sink::Replay(replay) => replay.stuck(),
            _ => unreachable!("only a replay gets stuck"),
        }
    }

    /// Notes that the run calls a model, and so has a journal to keep.
    pub fn keep(&self) {
        self.write(&mut lock(&self.state).sink, Writer::keep);
    }

    pub fn flush(&self) {
        self.write(&mut lock(&self.state).sink, Writer::flush);
    }

    /// Answers that were paid for matter more than their record, so a failed write ends only the journal.
    fn write(&self, sink: &mut Sink, action: impl FnOnce(&mut Writer) -> io::Result<()>) {
        let Sink::Write(writer) = sink else { return };
        let Err(error) = action(writer) else { return };
        if let Sink::Write(writer) = std::mem::replace(sink, Sink::Off(None)) {
            *sink = Sink::Off(writer.abandon());
        }
        let message = format!("cannot write the journal, so the run goes on without one: {error}");
        self.console.log(Level::Warn, &message);
    }
}

pub(crate) fn to_text(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("entries have string keys and no failing serializer")
}
