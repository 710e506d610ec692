//! The top of the ladder: a function's own `ensure`s, judged clauses, and the evidence of `check`s.

use std::fmt;

use sema_schema::{Clause, Judged, Types, Verdict};
use sema_value::{Str, Value};
use sema_wire::{Defect, Evidence, Hooks, Path, Pending};

/// A judged clause to put to its judge.
#[derive(Clone, Debug)]
pub struct Question<'p> {
    /// Where the value lies that the clause belongs to.
    pub path: Path,
    /// Its `text` is the claim.
    pub clause: &'p Clause,
    pub judged: &'p Judged,
    /// A tuple, of type `judged.subjects_type`.
    pub subjects: Value,
}

/// A judge's answer to a [`Question`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    pub score: f64,
    pub holds: bool,
}

/// The evidence of a `check`, or of a judged `ensure`.
#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    pub clause: Str,
    pub path: Path,
    pub holds: bool,
    /// A plain `check` scores 1 or 0.
    pub score: f64,
    pub gates: bool,
}

/// What the clauses say of one candidate.
#[derive(Default)]
pub(crate) struct Findings<'p> {
    pub defects: Vec<Defect>,
    pub checks: Vec<Check>,
    pub questions: Vec<Question<'p>>,
}

impl<'p> Findings<'p> {
    pub fn of_structs(
        types: &'p Types,
        evidence: Vec<Evidence>,
        pending: Vec<Pending>,
        hooks: &mut dyn Hooks,
    ) -> Findings<'p> {
        let plain = |evidence: Evidence| Check::plain(evidence.text, evidence.path, evidence.holds);
        let mut findings =
            Findings { checks: evidence.into_iter().map(plain).collect(), ..Findings::default() };
        for pending in pending {
            findings.apply(pending.clause(types), pending.path, &[pending.value], hooks);
        }
        findings
    }

    pub fn apply(&mut self, clause: &'p Clause, path: Path, operands: &[Value], hooks: &mut dyn Hooks) {
        let (hook, judged) = match &clause.verdict {
            Verdict::Predicate(hook) => (*hook, None),
            Verdict::Judged(judged) => (judged.subjects, Some(judged)),
        };
        match (hooks.call(hook, operands), judged) {
            (Ok(subjects), Some(judged)) => self.questions.push(Question { path, clause, judged, subjects }),
            (outcome, _) if !clause.gates => {
                self.checks.push(Check::plain(clause.text.clone(), path, outcome == Ok(Value::Bool(true))));
            }
            (Ok(Value::Bool(true)), _) => {}
            (Ok(_), _) => {
                let computed = clause.why_hook.and_then(|why| hooks.call(why, operands).ok());
                let message = match computed.as_ref().and_then(Value::as_str).or(clause.why.as_deref()) {
                    Some(why) => format!("{why}: `{}` does not hold", clause.text),
                    None => format!("`{}` does not hold", clause.text),
                };
                self.defects.push(Defect::of_clause(clause, path, message));
            }
            (Err(fault), _) => {
                let message = format!("`{}` could not be checked: {fault}", clause.text);
                self.defects.push(Defect::of_clause(clause, path, message));
            }
        }
    }

    /// A clause that gates and has no score does not hold. A `check` with none leaves no evidence.
    pub fn settle(&mut self, scores: &[Option<Score>]) {
        for (index, Question { path, clause, .. }) in
            std::mem::take(&mut self.questions).into_iter().enumerate()
        {
            let unscored = clause.gates.then_some(Score { score: 0.0, holds: false });
            let Some(Score { score, holds }) = scores.get(index).copied().flatten().or(unscored) else {
                continue;
            };
            if clause.gates && !holds {
                let message =
                    format!("a judge found that this does not hold: {} (score {score:.2})", clause.text);
                self.defects.push(Defect::of_clause(clause, path.clone(), message));
            }
            self.checks.push(Check { clause: clause.text.clone(), path, holds, score, gates: clause.gates });
        }
    }
}

impl Check {
    fn plain(clause: Str, path: Path, holds: bool) -> Check {
        Check { clause, path, holds, score: f64::from(u8::from(holds)), gates: false }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_root() {
            write!(out, "{}: ", self.path)?;
        }
        write!(out, "{} (score {:.2})", self.clause, self.score)
    }
}
