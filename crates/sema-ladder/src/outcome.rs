//! How a loop ended, and the record of its rounds.

use std::fmt::Write;

use sema_value::{Json, Value};
use sema_wire::{Defect, Fix, Stage, printable};
use serde::{Deserialize, Serialize};

use crate::Check;

pub struct Outcome {
    pub result: Result<Value, Failed>,
    /// One for each answer of the model.
    pub rounds: Vec<Round>,
    /// The evidence about the last candidate.
    pub checks: Vec<Check>,
}

/// In the order of the prelude's `FailureKind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FailureKind {
    Malformed,
    Oscillation,
    Unfixable,
    Refused,
    CutOff,
    TimedOut,
    OverBudget,
    TooLong,
    Unavailable,
    Denied,
}

impl FailureKind {
    pub const ALL: [FailureKind; 10] = {
        use FailureKind::*;
        [
            Malformed,
            Oscillation,
            Unfixable,
            Refused,
            CutOff,
            TimedOut,
            OverBudget,
            TooLong,
            Unavailable,
            Denied,
        ]
    };

    /// Whether the model was down, so that another one, or a later try, may do better.
    pub fn is_transient(self) -> bool {
        matches!(self, FailureKind::Unavailable | FailureKind::TimedOut)
    }
}

/// In the order of the prelude's `RoundKind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RoundKind {
    First,
    Patch,
    Full,
}

#[derive(Clone, Debug)]
pub struct Round {
    pub kind: RoundKind,
    pub answer: String,
    pub fixes: Vec<Fix>,
    /// What was still wrong after this answer.
    pub defects: Vec<Defect>,
    /// The candidate after this answer, unless it was accepted or nothing could be read.
    pub candidate: Option<Json>,
}

#[derive(Clone, Debug)]
pub struct Failed {
    pub kind: FailureKind,
    /// Why the loop ended, in words.
    pub cause: String,
    /// Those of the last candidate.
    pub defects: Vec<Defect>,
    /// How many defects there were past the limit.
    pub more: usize,
    pub candidate: Option<Json>,
    /// The text that the defects' spans point into.
    pub text: Option<String>,
}

impl Failed {
    /// The earliest stage with a defect.
    pub fn stage(&self) -> Stage {
        self.defects.iter().map(|defect| defect.stage).min().unwrap_or(Stage::R0)
    }

    /// Whether this sends `RepairExhausted`.
    pub fn is_exhausted(&self) -> bool {
        match self.kind {
            FailureKind::Malformed | FailureKind::Oscillation | FailureKind::Unfixable => true,
            FailureKind::OverBudget => !self.defects.is_empty(),
            _ => false,
        }
    }

    /// What `.report()` gives. `site` is the function's name, or such as `decode[Patient]`.
    pub fn report(&self, site: &str) -> String {
        let headline = format!("{site} failed ({:?}): {}", self.kind, self.cause);
        if self.defects.is_empty() {
            return headline;
        }
        format!("{headline}\n{}", sema_wire::report(&self.defects, self.more, self.text.as_deref()))
    }
}

impl Outcome {
    /// Every round for a person to read: the answer, what was mended locally, and what was still wrong.
    pub fn transcript(&self) -> String {
        let mut out = String::new();
        for (index, round) in self.rounds.iter().enumerate() {
            let kind = ["the first answer", "a patch", "a full answer"][round.kind as usize];
            _ = writeln!(out, "round {}, {kind}:", index + 1);
            for line in round.answer.lines() {
                _ = writeln!(out, "  > {}", printable(line));
            }
            for fix in &round.fixes {
                _ = writeln!(out, "  fixed: {fix}");
            }
            for line in sema_wire::report(&round.defects, 0, None).lines() {
                _ = writeln!(out, "  {}", line.trim_start());
            }
        }
        for check in &self.checks {
            _ = writeln!(out, "check: {}", printable(&check.to_string()));
        }
        out
    }
}
