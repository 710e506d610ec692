//! `scripted(…)`: answers that are played in order.

use std::sync::atomic::{AtomicUsize, Ordering};

use sema_base::counted;
use sema_ladder::FailureKind;
use sema_value::Value;

use super::tokens;
use crate::journal::{Failure, Reply};
use crate::{Stop, Usage};

pub(crate) struct Script {
    replies: Vec<Reply>,
    cursor: AtomicUsize,
}

impl Script {
    pub(super) fn new(entries: &[Value]) -> Result<Script, Stop> {
        let replies = entries.iter().map(reply).collect::<Option<_>>().ok_or_else(Stop::wrong_arguments)?;
        Ok(Script { replies, cursor: AtomicUsize::new(0) })
    }

    /// Counts tokens by estimate and heeds the output cap, so that a script can test a budget.
    pub fn play(&self, label: &str, input_tokens: u64, max_output: Option<u64>) -> (Reply, Usage) {
        let usage = |output_tokens| Usage { model_calls: 1, input_tokens, output_tokens };
        let Some(reply) = self.replies.get(self.cursor.fetch_add(1, Ordering::Relaxed)) else {
            let answers = counted(self.replies.len(), "answer");
            return (
                Reply::Fault(format!("the script of {label} has run out after {answers}")),
                Usage::default(),
            );
        };
        let Reply::Text(text) = reply else { return (reply.clone(), usage(0)) };
        match (tokens::count(text), max_output) {
            (length, Some(cap)) if length > cap => {
                let message = format!("the answer was cut off at the limit of {cap} tokens");
                (Reply::Failure(Failure { kind: FailureKind::CutOff, message }), usage(cap))
            }
            (length, _) => (reply.clone(), usage(length)),
        }
    }
}

/// Reads the prelude's `ScriptEntry`. A score is played as the text that a judge would write.
fn reply(entry: &Value) -> Option<Reply> {
    Some(match entry.as_variant()?.1 {
        [Value::Str(text)] => Reply::Text(text.to_string()),
        [Value::Float(score)] => Reply::Text(score.to_string()),
        [Value::Tag(kind)] => {
            let kind = *FailureKind::ALL.get(*kind as usize)?;
            Reply::Failure(Failure { kind, message: format!("the script plays `{kind:?}`") })
        }
        _ => return None,
    })
}
