//! What a host asks of judges directly: to calibrate a clause, to tell how it stands, or to judge a value.

use std::path::PathBuf;
use std::pin::pin;

use futures_util::stream::{self, StreamExt};
use sema_ladder::{Ladder, Question, Score, Step};
use sema_schema::TypeId;
use sema_value::Value;
use sema_wire::Decoded;

use crate::budget::Budgets;
use crate::calibration::{Calibration, Claim, JudgedSite, Level, Standing, Subject, Use};
use crate::executor::run_until_stalled;
use crate::journal::Failure;
use crate::task::Task;
use crate::{Runtime, Stop, Usage};

/// How many examples are with the judge at once, unless the model has a lower `max_concurrent`.
const EXAMPLES_AT_ONCE: usize = 16;

/// Why a value from outside is not let in.
#[derive(Debug)]
pub enum Refusal {
    /// It has defects.
    Unfit(Box<sema_wire::Failure>),
    /// A judge gave no score, so nothing is known against the value.
    Unjudged(Failure),
    Stopped(Stop),
}

impl Runtime {
    /// Takes a value that the host has decoded up the last step of the ladder, its judged clauses.
    pub async fn admit(&self, ty: TypeId, decoded: Decoded) -> Result<Value, Refusal> {
        if decoded.pending.is_empty() {
            return Ok(decoded.value);
        }
        let (mut ladder, mut step) =
            Ladder::judge(&self.world().program.types, ty, decoded, &mut self.vm().hooks());
        if let Step::Judge(questions) = &step {
            let scores = Box::pin(self.judge(questions, 1)).await.map_err(Refusal::Stopped)?;
            step = ladder.judged(&scores.map_err(Refusal::Unjudged)?);
        }
        let Step::Done(outcome) = step else { return Err(Refusal::Stopped(Stop::wrong_arguments())) };
        outcome.result.map_err(|failed| {
            let (defects, candidate) = (failed.defects, failed.candidate);
            Refusal::Unfit(Box::new(sema_wire::Failure { defects, candidate, ..Default::default() }))
        })
    }

    /// The scores for a ladder's questions, as a call that gives a value `tries` tries would get them.
    pub async fn judge(
        &self,
        questions: &[Question<'_>],
        tries: u32,
    ) -> Result<Result<Vec<Option<Score>>, Failure>, Stop> {
        let host = self.host(None);
        let task = Task::root(self.shared(), &host);
        let (budgets, mut usage, journal) = (Budgets::default(), Usage::default(), &self.world().journal);
        let work = pin!(task.judge(questions, tries, &budgets, &mut usage));
        let judgement = match journal.is_replay() {
            true => run_until_stalled(work).unwrap_or_else(|| Err(journal.stuck().into())),
            false => work.await,
        };
        journal.flush();
        Ok(judgement?.map(|judgement| judgement.scores))
    }

    /// Asks no model.
    pub fn judged_site(&self, used: Use) -> JudgedSite {
        let Use { claim, tries, is_monitored, .. } = used;
        let (judge, standing, calibration) = match self.subject(claim) {
            Ok(subject) => {
                let level = Level::new(claim.alpha(), tries);
                let assessment = self.world().calibrations.assess(&subject, level, is_monitored);
                (subject.judge, assessment.standing, assessment.calibration)
            }
            Err(stop) => (String::new(), Standing::Void(stop.to_string()), None),
        };
        JudgedSite {
            site: claim.judged.site.to_string(),
            claim: claim.clause.text.to_string(),
            gates: claim.clause.gates,
            alpha: claim.alpha(),
            judge,
            tries,
            is_monitored,
            standing,
            calibration,
        }
    }

    /// What a calibration of the clause is of. For a `fallback`, that is its first model.
    pub fn subject(&self, claim: Claim) -> Result<Subject, Stop> {
        let host = self.host(None);
        let route = Task::root(self.shared(), &host).judge_of(claim)?;
        Ok(claim.subject(&self.world().program.types, route.members[0].identity()))
    }

    /// The score of each text, or the position of one that got none and why. `progress` is called for each.
    pub async fn score_examples(
        &self,
        claim: Claim<'_>,
        texts: &[&str],
        progress: impl Fn(),
    ) -> Result<Vec<f64>, (usize, String)> {
        let host = self.host(None);
        let score = async |(at, text): (usize, &&str)| {
            let score = Task::root(self.shared(), &host).numbered(at).score_example(claim, text).await;
            self.world().journal.flush();
            progress();
            score.map_err(|stop| (at, stop.to_string()))?.map_err(|failure| (at, failure.message))
        };
        let mut running = stream::iter(texts.iter().enumerate()).map(score).buffered(EXAMPLES_AT_ONCE);
        let mut scores = Vec::new();
        while let Some(score) = running.next().await {
            scores.push(score?);
        }
        Ok(scores)
    }

    /// Gives the path of its file.
    pub fn save_calibration(&self, calibration: &Calibration) -> Result<PathBuf, String> {
        self.world().calibrations.save(calibration)
    }
}
