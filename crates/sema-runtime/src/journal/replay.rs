//! Follows a journal in step with a run.
//!
//! A task runs without a break from one wait to the next, and every wait ends with an entry. So holding each
//! waiting task until the next entry is its own repeats the order of the recorded run.

use std::collections::HashMap;
use std::sync::Arc;
use std::task::{Poll, Waker};

use serde_json::Value;

use super::difference::{between, summary};
use super::{Entry, Line, Reader};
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

    /// Whether only one call is followed. Any call may have been the first to use a schema, so none is compared.
    pub fn is_partial(&self) -> bool {
        self.call.is_some()
    }

    fn passes_over(&self, line: &Line) -> bool {
        self.call.as_ref().is_some_and(|call| line.call() != call || matches!(line.entry, Entry::Schema(_)))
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
        if self.next.is_none() {
            return Ok(());
        }
        // A tool such as `jq` may have written the journal again, with its keys in another order.
        let (recorded, json) = (self.reader.current().1, |text| serde_json::from_str::<Value>(text).ok());
        if recorded == line || json(recorded).is_some_and(|recorded| Some(recorded) == json(line)) {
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
        let (line, _) = self.reader.current();
        let detail = match &self.next {
            _ if self.lost > 0 => "the run needs an entry that is damaged".into(),
            None if self.is_partial() => {
                "the journal has no more of this call, which another run may have made".into()
            }
            None => "the journal ends here, because the recorded run was interrupted".into(),
            Some(next) => describe(&next.entry),
        };
        Difference { line: line - self.lost, detail }
    }
}
