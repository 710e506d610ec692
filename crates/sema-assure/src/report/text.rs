//! The report for a person, laid out as `cargo test` lays out its own.

use std::fmt::Write;

use sema_base::counted;
use sema_runtime::printable;

use super::{Adequacy, Check, Report, Status};

fn tinted(word: &str, status: Status, colour: bool) -> String {
    if colour { format!("\x1b[{}m{word}\x1b[0m", [32, 31, 33][status as usize]) } else { word.into() }
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}\n")).collect()
}

impl Check {
    /// What `--filter` is matched against.
    pub fn title(&self) -> String {
        sema_wire::printable(&format!("{} {}", self.kind, self.name)).to_string()
    }

    /// Its one line of progress.
    pub fn line(&self, colour: bool) -> String {
        let word = tinted(["ok", "FAILED", "not checked"][self.status as usize], self.status, colour);
        let note = match (&self.mutation, self.cases, self.passed_over) {
            (Some(adequacy), ..) => adequacy.summary(),
            _ if self.status != Status::Passed || self.cases == 0 => {
                return format!("{} ... {word}", self.title());
            }
            (None, cases, 0) => counted(cases, "case"),
            (None, cases, others) => format!("{}, and {others} passed over", counted(cases, "case")),
        };
        format!("{} ... {word} ({note})", self.title())
    }

    /// Why it did not pass.
    pub(super) fn explanation(&self, seed: u64) -> String {
        let mut out = format!("{}\n", self.message.as_deref().unwrap_or_default());
        if let Some(source) = &self.counterexample {
            _ = write!(out, "counterexample (--seed {seed}):\n{}", indented(source));
        }
        if !self.output.is_empty() {
            _ = write!(out, "output:\n{}", indented(&self.output));
        }
        out
    }
}

impl Adequacy {
    fn summary(&self) -> String {
        if self.mutants == 0 {
            return "no mistake applies".into();
        }
        let share = 100 * self.rejected / self.mutants;
        let mut out = format!("rejects {} of {}, {share}%", self.rejected, counted(self.mutants, "mutant"));
        let known = [(self.recorded, "recorded value"), (self.examples, "example")];
        let known: Vec<_> =
            known.into_iter().filter(|it| it.0 > 0).map(|(count, noun)| counted(count, noun)).collect();
        if !known.is_empty() {
            _ = write!(out, ", from {}", known.join(" and "));
        }
        out
    }

    /// A line for each field.
    pub(super) fn table(&self) -> String {
        let width = self.survivors.iter().map(|survivor| survivor.field.chars().count()).max().unwrap_or(0);
        let mut out = String::new();
        for group in self.survivors.chunk_by(|a, b| a.field == b.field) {
            let mistakes: Vec<_> =
                group.iter().map(|it| format!("{} ({}/{})", it.mistake, it.survived, it.mutants)).collect();
            _ = writeln!(out, "{:width$}  {}", group[0].field, mistakes.join(", "));
        }
        if self.unjudged > 0 {
            let hint = "`--record` asks it about those of the first recorded values and examples";
            _ = writeln!(out, "{} of these have no recorded verdict of a judge; {hint}", self.unjudged);
        }
        out
    }
}

impl Report {
    /// All that follows the lines of progress.
    pub fn conclusion(&self, colour: bool) -> String {
        let mut out = String::new();
        let tables = self.checks.iter().filter_map(|check| Some((check, check.mutation.as_ref()?.table())));
        for (check, table) in tables.filter(|(_, table)| !table.is_empty()) {
            _ = write!(out, "\nsurvivors of {}:\n{}", check.title(), indented(&table));
        }
        let own = self
            .checks
            .iter()
            .flat_map(|check| check.warnings.iter().map(|it| format!("{}: {it}", check.title())));
        for warning in own.chain(self.warnings.iter().cloned()) {
            _ = writeln!(out, "\nwarning: {}", warning.replace('\n', "\n    "));
        }
        for (status, heading) in [(Status::NotChecked, "not checked"), (Status::Failed, "failures")] {
            if self.count(status) > 0 {
                _ = writeln!(out, "\n{heading}:");
            }
            for check in self.checks.iter().filter(|check| check.status == status) {
                _ = write!(
                    out,
                    "\n---- {} ({}:{}) ----\n{}",
                    check.title(),
                    check.file,
                    check.line,
                    check.explanation(self.seed)
                );
            }
        }
        format!("{}\n{}", printable(&out), self.result(colour))
    }

    fn result(&self, colour: bool) -> String {
        let [passed, failed, unchecked] =
            [Status::Passed, Status::Failed, Status::NotChecked].map(|it| self.count(it));
        let word = match (failed, unchecked) {
            (0, 0) => tinted("ok", Status::Passed, colour),
            (0, _) => tinted("INCOMPLETE", Status::NotChecked, colour),
            _ => tinted("FAILED", Status::Failed, colour),
        };
        let unchecked = if unchecked > 0 { format!("{unchecked} not checked; ") } else { String::new() };
        let Report { filtered_out, seed, .. } = self;
        format!(
            "test result: {word}. {passed} passed; {failed} failed; {unchecked}{filtered_out} filtered out; seed {seed}"
        )
    }
}
