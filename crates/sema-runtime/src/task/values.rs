//! The prelude's structs that the runtime hands to a program. Their fields are in the order of its declarations.

use sema_ladder::{Check, Failed, Outcome};
use sema_value::{Record, Value};
use sema_vm::builtins::failures::{Attempts, Blame, defect_value, failure_value};
use sema_wire::Failure;

use super::judge::Judgement;
use crate::Usage;

/// A call's outcome, with what it cost.
pub(super) struct Finished {
    pub outcome: Outcome,
    /// For each round, with its judges.
    pub round_usage: Vec<Usage>,
    pub usage: Usage,
    /// Of the last candidate that reached the judges.
    pub judgement: Option<Judgement>,
}

/// A `Result[T]`.
pub(super) fn outcome_value(outcome: Result<Value, String>) -> Value {
    Value::result(outcome.map_err(|message| Value::record([Value::str(message)])))
}

pub(super) fn usage_value(usage: Usage) -> Value {
    let counts = [usage.model_calls, usage.input_tokens, usage.output_tokens];
    Value::record(counts.map(|count| Value::Int(count.try_into().unwrap_or(i64::MAX))))
}

impl Finished {
    /// A `DecodeError` or a `SimulationFailed`.
    pub fn failure_value(&self, failed: &Failed, report: &str) -> Value {
        let blame = if self.outcome.rounds.is_empty() { Blame::Input } else { Blame::Model };
        let (defects, candidate) = (failed.defects.clone(), failed.candidate.clone());
        let (kind, usage) = (Value::Tag(failed.kind as u32), usage_value(self.usage));
        let attempts = Attempts { kind, transcript: self.rounds_value(), usage };
        failure_value(&Failure { defects, candidate, ..Failure::default() }, blame, attempts, report)
    }

    /// A `TracedCall`.
    pub fn traced_value(&self, site: &str) -> Value {
        let Outcome { result, checks, .. } = &self.outcome;
        Value::record([
            Value::str(site),
            self.rounds_value(),
            usage_value(self.usage),
            Value::list(checks.iter().map(check_value)),
            self.assurance_value(),
            Value::option(result.as_ref().err().map(|failed| Value::Tag(failed.kind as u32))),
        ])
    }

    /// An `Assurance`.
    fn assurance_value(&self) -> Value {
        let is_judged = match self.outcome.result {
            Ok(_) => self.outcome.checks.iter().any(|check| check.gates),
            Err(_) => self.judgement.is_some(),
        };
        match self.judgement.as_ref().and_then(|judgement| judgement.alpha) {
            _ if !is_judged => Value::Tag(0),
            Some(alpha) => Value::Variant(1, Record::from([Value::Float(alpha)])),
            None => Value::Tag(2),
        }
    }

    fn rounds_value(&self) -> Value {
        Value::list(self.outcome.rounds.iter().zip(&self.round_usage).map(|(round, usage)| {
            Value::record([
                Value::Tag(round.kind as u32),
                Value::str(round.answer.as_str()),
                Value::list(round.fixes.iter().map(|fix| Value::str(fix.to_string()))),
                Value::list(round.defects.iter().map(|defect| defect_value(defect, Blame::Model))),
                usage_value(*usage),
            ])
        }))
    }
}

fn check_value(check: &Check) -> Value {
    let path = Value::str(check.path.to_string());
    Value::record([
        Value::Str(check.clause.clone()),
        path,
        Value::Bool(check.holds),
        Value::Float(check.score),
    ])
}
