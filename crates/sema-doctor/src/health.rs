//! What is so of the machine and of `.sema/`, and what is wrong with them.

use serde::Serialize;

#[derive(Default)]
pub struct Health {
    pub facts: Vec<Fact>,
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
pub struct Fact {
    pub subject: String,
    pub state: String,
}

/// A fault that has no place in the source. Each code has a section in docs/errors/doctor.md.
#[derive(PartialEq)]
pub struct Finding {
    pub is_error: bool,
    pub code: &'static str,
    pub message: String,
    pub remedy: String,
}

impl Health {
    pub(crate) fn fact(&mut self, subject: impl Into<String>, state: impl Into<String>) {
        self.facts.push(Fact { subject: subject.into(), state: state.into() });
    }

    pub(crate) fn error(
        &mut self,
        code: &'static str,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) {
        self.add(Finding { is_error: true, code, message: message.into(), remedy: remedy.into() });
    }

    pub(crate) fn warning(
        &mut self,
        code: &'static str,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) {
        self.add(Finding { is_error: false, code, message: message.into(), remedy: remedy.into() });
    }

    fn add(&mut self, finding: Finding) {
        if !self.findings.contains(&finding) {
            self.findings.push(finding);
        }
    }
}
