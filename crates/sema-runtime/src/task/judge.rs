//! Judged claims: their scores, the thresholds that those are held to, and the assurance that follows.

use std::rc::Rc;
use std::sync::Arc;

use futures_util::stream::{self, StreamExt};
use sema_ladder::{FailureKind, Question, Score};
use sema_value::Value;
use serde::{Deserialize, Serialize};

use super::Task;
use super::ask::{Asker, Purpose};
use crate::budget::Budgets;
use crate::calibration::{self, Calibration, Claim, DEFAULT_THRESHOLD, Level, Standing, passes};
use crate::gist::Gist;
use crate::journal::{Failure, Item};
use crate::models::{Role, Route};
use crate::{Stop, Usage};

/// How many claims about one value are with their judges at once.
const CLAIMS_AT_ONCE: usize = 16;

/// What the judges made of one candidate.
#[derive(Default)]
pub(crate) struct Judgement {
    /// One for each question. A `check` whose judge failed has none.
    pub scores: Vec<Option<Score>>,
    /// The sum over the clauses that gate, or None if one of them has no alpha that holds.
    pub alpha: Option<f64>,
    /// The clauses that gate and whose alpha holds, each once.
    pub(super) calibrated: Vec<Calibrated>,
}

pub(super) struct Calibrated {
    pub site: String,
    pub claim: String,
    /// The model that gave the score.
    pub judge: Rc<Route>,
    /// A replay reads none.
    pub calibration: Option<Arc<Calibration>>,
}

/// What a score was held to. It goes through the journal, so that a replay outlives its calibration.
#[derive(Serialize, Deserialize)]
struct Bar {
    threshold: f64,
    alpha: Option<f64>,
}

struct Verdict {
    score: Score,
    /// With its alpha, if that holds.
    calibrated: Option<(f64, Calibrated)>,
}

impl<'a> Task<'a> {
    /// `tries` is how many candidates the loop may bring. Clauses that gate go first, so that no `check` spends
    /// the budget that they need; where their judge fails, so does the call.
    pub(crate) async fn judge(
        &self,
        questions: &[Question<'_>],
        tries: u32,
        budgets: &Budgets,
        usage: &mut Usage,
    ) -> Result<Result<Judgement, Failure>, Stop> {
        let routes = questions.iter().map(|it| self.judge_of(Claim { clause: it.clause, judged: it.judged }));
        let routes: Vec<Rc<Route>> = routes.collect::<Result<_, _>>()?;
        let mut judgement =
            Judgement { scores: vec![None; questions.len()], alpha: Some(0.0), calibrated: Vec::new() };
        for gates in [true, false] {
            let chosen =
                Vec::from_iter((0..questions.len()).filter(|at| questions[*at].clause.gates == gates));
            let overlaps = chosen.len() > 1 && !routes.iter().any(|route| route.has_script());
            let start = async |at: usize| {
                let (mut spent, branch) = (Usage::default(), self.branch_if(overlaps, at).await?);
                let task = branch.as_ref().unwrap_or(self);
                let verdict = task.verdict(&questions[at], &routes[at], tries, budgets, &mut spent).await?;
                Ok::<_, Stop>((at, verdict, spent))
            };
            let mut running =
                stream::iter(chosen).map(start).buffered(if overlaps { CLAIMS_AT_ONCE } else { 1 });
            while let Some((at, verdict, spent)) = running.next().await.transpose()? {
                *usage += spent;
                match verdict {
                    Ok(verdict) => judgement.add(at, verdict, gates),
                    Err(failure) if gates => return Ok(Err(failure)),
                    Err(Failure { message, .. }) => {
                        self.warn_once(format!("a `check` is left without evidence: {message}"))
                    }
                }
            }
        }
        Ok(Ok(judgement))
    }

    /// Gives the `Sim` of a `semantics(…)` expression.
    pub(super) async fn semantics(&self, args: &[Value]) -> Result<Value, Stop> {
        let [Value::Str(claim), Value::List(subjects), alpha, judge] = args else {
            return Err(Stop::wrong_arguments());
        };
        if !alpha.is_none() {
            self.warn_once(
                "`alpha` bounds nothing in a `semantics(…)` expression, which holds above 0.5; only a clause can be calibrated"
                    .into(),
            );
        }
        let text = Vec::from_iter(subjects.iter().filter_map(Value::as_str)).join("\n");
        let route = self.route_for(Role::Judge, judge)?;
        let mut asker = Asker::new("semantics", self.blocks.budgets(), route, Purpose::Answer);
        let score = self.score(&mut asker, claim, &text, &mut Usage::default()).await?;
        score.map(sim_value).map_err(|failure| Stop::fault(self.unanswered(failure.kind, failure.message)))
    }

    pub(crate) fn judge_of(&self, claim: Claim) -> Result<Rc<Route>, Stop> {
        let model = claim.judged.judge.map_or(Ok(Value::NONE), |hook| self.vm().call_hook(hook, &[]));
        self.route_for(Role::Judge, &model.map_err(Stop::fault)?)
    }

    pub(super) fn route_for(&self, role: Role, model: &Value) -> Result<Rc<Route>, Stop> {
        role.route(self.world(), model, &self.shared.defaults, [&self.shared.routes, &self.host.routes])
    }

    /// Scores an example with a clause's own judge, and never with its fallback.
    pub(crate) async fn score_example(
        &self,
        claim: Claim<'_>,
        text: &str,
    ) -> Result<Result<f64, Failure>, Stop> {
        let route = self.judge_of(claim)?.only(0);
        let mut asker = Asker::new(&claim.judged.site, self.blocks.budgets(), route, Purpose::Answer);
        self.score(&mut asker, &claim.clause.text, text, &mut Usage::default()).await
    }

    pub(super) async fn score(
        &self,
        asker: &mut Asker<'_>,
        claim: &str,
        text: &str,
        usage: &mut Usage,
    ) -> Result<Result<f64, Failure>, Stop> {
        let grading = &self.shared.grading;
        asker.gist = Some(Gist::of((claim, text)));
        let answer = self.ask(asker, &|mode| grading.wording(claim, text, mode), usage).await?;
        let score = answer.and_then(|(answer, _)| {
            let message = format!("{} gave no score from 0 to 1", asker.route.members[asker.member].label());
            grading.score(&answer).ok_or(Failure { kind: FailureKind::Unavailable, message })
        });
        Ok(score.map_err(|Failure { kind, message }| Failure {
            kind,
            message: format!("the claim \"{claim}\" could not be judged: {message}"),
        }))
    }

    /// Requests that overlap need tasks of their own, so that a replay can tell their entries apart.
    async fn branch_if(&self, overlaps: bool, index: usize) -> Result<Option<Task<'a>>, Stop> {
        if !overlaps {
            return Ok(None);
        }
        let (id, blocks) = (format!("{}.{index}", self.id), self.blocks.inherited());
        let branch = Task { id, blocks, handlers: Vec::new(), ..*self };
        branch.turn().await;
        branch.record(|| Item {})?;
        Ok(Some(branch))
    }

    /// Each member of a fallback is held to its own calibration.
    async fn verdict(
        &self,
        question: &Question<'_>,
        route: &Rc<Route>,
        tries: u32,
        budgets: &Budgets,
        usage: &mut Usage,
    ) -> Result<Result<Verdict, Failure>, Stop> {
        let Question { clause, judged, subjects, .. } = question;
        let text = calibration::render(self.types(), judged, subjects.as_record().unwrap_or_default());
        let mut asker = Asker::new(&judged.site, budgets, route.clone(), Purpose::Answer);
        let score = match self.score(&mut asker, &clause.text, &text.map_err(Stop::fault)?, usage).await? {
            Ok(score) => score,
            Err(failure) => return Ok(Err(failure)),
        };
        let (judge, mut calibration) = (route.only(asker.member), None);
        let bar = self.input("calibration", &[&judged.site], || {
            self.bar(Claim { clause, judged }, judge.members[0].identity(), tries, &mut calibration)
        });
        let Bar { threshold, alpha } = bar?.map_err(Stop::fault)?;
        let (site, claim) = (judged.site.to_string(), clause.text.to_string());
        Ok(Ok(Verdict {
            score: Score { score, holds: passes(score, threshold) },
            calibrated: alpha.map(|alpha| (alpha, Calibrated { site, claim, judge, calibration })),
        }))
    }

    fn bar(
        &self,
        claim: Claim,
        judge: &str,
        tries: u32,
        found: &mut Option<Arc<Calibration>>,
    ) -> Result<Bar, String> {
        let (world, site) = (self.world(), &claim.judged.site);
        let level = Level::new(claim.alpha(), claim.tries(tries));
        let assessment =
            world.calibrations.assess(&claim.subject(self.types(), judge), level, world.monitors(claim));
        let alpha = (assessment.standing == Standing::Statistical).then(|| claim.alpha());
        match assessment.standing {
            Standing::Unreadable(why) => {
                return Err(format!("{why}; restore it, or calibrate `{site}` again"));
            }
            Standing::Void(why) | Standing::Decayed(why) if claim.clause.gates => {
                self.warn_once(format!("the claim of `{site}` is only `best_effort`: {why}"))
            }
            _ => {}
        }
        *found = assessment.calibration;
        Ok(Bar { threshold: assessment.threshold, alpha })
    }

    pub(super) fn warn_once(&self, message: String) {
        let mut warned = crate::lock(&self.world().warned);
        if warned.len() < MOST_WARNINGS && warned.insert(message.clone()) {
            self.host.console.log(crate::Level::Warn, &message);
        }
    }
}

/// Messages that quote a count may all differ.
const MOST_WARNINGS: usize = 100;

impl Judgement {
    fn add(&mut self, at: usize, verdict: Verdict, gates: bool) {
        self.scores[at] = Some(verdict.score);
        if !gates {
            return;
        }
        let (alpha, calibrated) = verdict.calibrated.unzip();
        // Rounded, so that three times 0.1 is 0.3.
        self.alpha =
            self.alpha.zip(alpha).map(|(sum, alpha)| (((sum + alpha) * 1e15).round() / 1e15).min(1.0));
        let is_new =
            |new: &Calibrated| !self.calibrated.iter().any(|it| it.site == new.site && it.claim == new.claim);
        let calibrated = calibrated.filter(is_new);
        self.calibrated.extend(calibrated);
    }
}

/// A `Sim`.
pub(super) fn sim_value(score: f64) -> Value {
    Value::record([Value::Float(score), Value::Bool(passes(score, DEFAULT_THRESHOLD))])
}
