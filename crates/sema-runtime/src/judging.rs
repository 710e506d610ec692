//! What a host asks of judges directly: to calibrate a clause, to tell how it stands, or to judge a value.

use std::path::PathBuf;

use futures_util::stream::{self, StreamExt};
use sema_ladder::{Question, Score};

use crate::budget::Budgets;
use crate::calibration::{Calibration, Claim, JudgedSite, Level, Standing, Subject, Use};
use crate::journal::Failure;
use crate::task::{HostCall, Task};
use crate::{Runtime, Stop, Usage};

/// How many examples are with the judge at once, unless the model has a lower `max_concurrent`.
const EXAMPLES_AT_ONCE: usize = 16;

impl Runtime {
    /// The scores for a ladder's questions, as a call that gives a value `tries` tries would get them.
    pub async fn judge(
        &self,
        questions: &[Question<'_>],
        tries: u32,
    ) -> Result<Result<Vec<Option<Score>>, Failure>, Stop> {
        let host = HostCall::new(self.world(), None);
        let task = Task::root(self.shared(), &host);
        let judgement = task.judge(questions, tries, &Budgets::default(), &mut Usage::default()).await;
        self.world().journal.flush();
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
        let host = HostCall::new(self.world(), None);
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
        let host = HostCall::new(self.world(), None);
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
