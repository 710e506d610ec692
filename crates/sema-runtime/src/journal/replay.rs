//! Follows a journal in step with a run.
//!
//! A task runs without a break from one wait to the next, and every wait ends with an entry. So holding each
//! waiting task until the next entry is its own repeats the order of the recorded run.

use std::collections::HashMap;
use std::sync::Arc;
use std::task::{Poll, Waker};

use super::agreement::agrees;
use super::difference::{between, summary};
use super::{Entry, Line, RELEASE, Reader};
use crate::{Console, Level};

pub(super) struct Replay {
    reader: Reader,
    console: Arc<dyn Console>,
    /// The only call from the host that is followed.
    call: Option<String>,
    next: Option<Line>,
    /// How many damaged lines stood just before `next`.
    lost: usize,
    waiting: HashMap<String, Waker>,
}

/// Why a replay cannot go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the replay stops at line {line} of the journal: {detail}")]
pub struct Difference {
    pub line: usize,
    pub detail: String,
}

impl Replay {
    pub fn new(reader: Reader, call: Option<u64>, console: Arc<dyn Console>) -> Replay {
        let call = call.map(|number| number.to_string());
        let mut replay = Replay { reader, console, call, next: None, lost: 0, waiting: HashMap::new() };
        replay.advance();
        replay
    }

    pub fn advance(&mut self) {
        self.lost = 0;
        self.next = loop {
            match self.reader.next().transpose() {
                Ok(Some(line)) if self.passes_over(&line) => continue,
                Ok(line) => break line,
                Err(damage) => self.console.log(Level::Warn, &damage.to_string()),
            }
            self.lost += 1;
        };
        if let Some(waker) = self.next.as_ref().and_then(|next| self.waiting.remove(&next.task)) {
            waker.wake();
        }
    }

    fn passes_over(&self, line: &Line) -> bool {
        matches!(line.entry, Entry::Schema(_)) || self.call.as_ref().is_some_and(|call| line.call() != call)
    }

    pub fn poll_turn(&mut self, task: &str, waker: &Waker) -> Poll<()> {
        if self.next.as_ref().is_some_and(|next| next.task == task) {
            return Poll::Ready(());
        }
        self.waiting.insert(task.into(), waker.clone());
        Poll::Pending
    }

    /// The text of the next line, if it is this task's.
    pub fn peek(&self, task: &str) -> Option<&str> {
        self.next.as_ref().filter(|next| next.task == task).map(|_| self.reader.current().1)
    }

    /// Checks a line that the run would have written. One that the journal has lost cannot be checked.
    pub fn expect(&mut self, line: &str) -> Result<(), Difference> {
        let Some(recorded) = &self.next else { return Ok(()) };
        if self.reader.current().1 == line || Line::parse(line).is_ok_and(|now| agrees(recorded, &now)) {
            self.advance();
        } else if self.lost > 0 {
            self.lost -= 1;
        } else {
            return Err(self.differs_from(line));
        }
        Ok(())
    }

    pub fn differs_from(&self, line: &str) -> Difference {
        self.stop(|_| between(self.reader.current().1, line))
    }

    /// For when every task waits for an entry that is not the next one.
    pub fn stuck(&self) -> Difference {
        self.stop(|next| format!("the recorded run {} here, and this run does not", summary(next)))
    }

    fn stop(&self, describe: impl FnOnce(&Entry) -> String) -> Difference {
        let ((line, _), release) = (self.reader.current(), &self.reader.header.release);
        let detail = match &self.next {
            _ if self.lost > 0 => "the run needs an entry that is damaged".into(),
            None if self.call.is_some() => {
                "the journal has no more of this call, which another run may have made".into()
            }
            None => "the journal ends here, because the recorded run was interrupted".into(),
            Some(next) if release == RELEASE => describe(&next.entry),
            Some(next) => format!(
                "{}\nSema {release} wrote the journal, and may word a report or read an answer in another way than {RELEASE}",
                describe(&next.entry)
            ),
        };
        Difference { line: line - self.lost, detail }
    }
}
