//! What a run found. It holds no time, so that one seed always gives one report.

mod junit;
mod text;

use std::fmt;

use sema_runtime::Totals;
use serde::Serialize;

/// The version of the JSON rendering.
const VERSION: u32 = 1;

pub struct Report {
    pub seed: u64,
    pub cases: usize,
    pub checks: Vec<Check>,
    pub filtered_out: usize,
    /// Those that belong to no one check.
    pub warnings: Vec<String>,
    pub totals: Totals,
}

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub kind: Kind,
    pub name: String,
    pub file: String,
    pub line: usize,
    pub status: Status,
    /// How many were tried, up to the first that failed.
    pub cases: usize,
    /// The cases that a law says nothing about.
    pub passed_over: usize,
    /// Why it did not pass.
    pub message: Option<String>,
    /// As Sema source.
    pub counterexample: Option<String>,
    /// What it printed and logged, if it failed.
    pub output: String,
    pub warnings: Vec<String>,
    pub mutation: Option<Adequacy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Test,
    Law,
    Examples,
    Normalizer,
    Roundtrip,
    Ladder,
    Mutation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Failed,
    NotChecked,
}

#[derive(Clone, Debug, Serialize)]
pub struct Adequacy {
    /// There is none where no mistake applies to the type.
    pub score: Option<f64>,
    pub rejected: usize,
    pub mutants: usize,
    /// The survivors that a judged clause might have rejected.
    pub unjudged: usize,
    /// How many of the mutated values the tests were given, and how many are the function's examples.
    pub recorded: usize,
    pub examples: usize,
    pub survivors: Vec<Survivor>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Survivor {
    pub field: String,
    pub mistake: String,
    pub survived: usize,
    pub mutants: usize,
}

impl Report {
    pub fn count(&self, status: Status) -> usize {
        self.checks.iter().filter(|check| check.status == status).count()
    }

    /// What could not be checked has not passed.
    pub fn is_ok(&self) -> bool {
        self.count(Status::Passed) == self.checks.len()
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::json!({
            "sema_assure": VERSION,
            "ok": self.is_ok(),
            "seed": self.seed,
            "cases": self.cases,
            "passed": self.count(Status::Passed),
            "failed": self.count(Status::Failed),
            "not_checked": self.count(Status::NotChecked),
            "filtered_out": self.filtered_out,
            "checks": self.checks,
            "warnings": self.warnings,
        })
    }
}

impl Check {
    pub(crate) fn new(kind: Kind, name: &str, file: &str, line: usize) -> Check {
        Check {
            kind,
            name: name.into(),
            file: file.into(),
            line,
            status: Status::Passed,
            cases: 0,
            passed_over: 0,
            message: None,
            counterexample: None,
            output: String::new(),
            warnings: Vec::new(),
            mutation: None,
        }
    }

    pub(crate) fn fail(&mut self, message: impl Into<String>) {
        (self.status, self.message) = (Status::Failed, Some(message.into()));
    }

    pub(crate) fn refute(&mut self, counterexample: String, message: String) {
        self.counterexample = Some(counterexample).filter(|source| !source.is_empty());
        self.fail(message);
    }

    /// Leaves it not checked.
    pub(crate) fn leave(&mut self, message: impl Into<String>) {
        (self.status, self.message) = (Status::NotChecked, Some(message.into()));
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
}
