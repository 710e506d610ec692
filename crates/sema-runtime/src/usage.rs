//! What model calls cost.

use std::fmt;
use std::ops::AddAssign;

use sema_base::counted;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub model_calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

/// A whole run's calls: those that reached a model, and those answered from the cache, a recording or a journal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub asked: Usage,
    pub reused: Usage,
}

impl Usage {
    pub(crate) fn of_one_call(usage: sema_models::Usage) -> Usage {
        Usage { model_calls: 1, input_tokens: usage.input_tokens, output_tokens: usage.output_tokens }
    }

    pub fn tokens(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Usage) {
        self.model_calls = self.model_calls.saturating_add(other.model_calls);
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
    }
}

impl Totals {
    pub fn is_empty(self) -> bool {
        self == Totals::default()
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Usage { model_calls, input_tokens, output_tokens } = *self;
        write!(out, "{}, {input_tokens} tokens in, {output_tokens} out", counted(model_calls, "model call"))
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.asked)?;
        match self.reused.model_calls {
            0 => Ok(()),
            answers => write!(out, "; {} reused", counted(answers, "stored answer")),
        }
    }
}
