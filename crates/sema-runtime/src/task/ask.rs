//! Puts one question to a model: its policy, its fallbacks, and the journal's record of each try.

use std::rc::Rc;
use std::time::Instant;

use sema_ladder::FailureKind;
use sema_models::SchemaMode;
use sema_value::{Message, Value};

use super::Task;
use crate::budget::Budgets;
use crate::gist::Gist;
use crate::journal::{Answer, Entry, Failure, Reply, Request, Said};
use crate::models::{Backend, Member, Route, Shape};
use crate::{Preview, Stop, Usage, lock};

/// What the rounds of one call have in common.
pub(super) struct Asker<'c> {
    pub site: &'c str,
    pub budgets: &'c Budgets,
    pub route: Rc<Route>,
    /// The member that answered last. A repair goes back to the model that made the mistake.
    pub member: usize,
    /// That of the next request, where Sema puts words of its own into it.
    pub gist: Option<Gist>,
    purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Answer,
    /// A monitor's, which no stored answer may stand in for.
    Probe,
    /// A vector for each message.
    Vectors,
}

impl<'c> Asker<'c> {
    pub fn new(site: &'c str, budgets: &'c Budgets, route: Rc<Route>, purpose: Purpose) -> Asker<'c> {
        Asker { site, budgets, route, member: 0, gist: None, purpose }
    }
}

/// What to ask, given the model's mode.
pub(super) type Wording<'w> = &'w dyn Fn(SchemaMode) -> (Vec<Message>, Rc<Shape>);

/// One try at one model.
pub(super) struct Attempt<'c> {
    pub site: &'c str,
    pub budgets: &'c Budgets,
    pub member: &'c Member,
    pub has_fallback: bool,
    pub shape: &'c Shape,
    pub gist: Option<Gist>,
    pub purpose: Purpose,
}

impl Task<'_> {
    pub(super) fn asker<'c>(
        &self,
        site: &'c str,
        model: &Value,
        budgets: &'c Budgets,
    ) -> Result<Asker<'c>, Stop> {
        let route = self.world().models.route(model, &self.shared.routes, &self.host.routes)?;
        Ok(Asker::new(site, budgets, route, Purpose::Answer))
    }

    /// Gives the answer with the shape that it is in. What every try cost is added to `usage`.
    pub(super) async fn ask(
        &self,
        asker: &mut Asker<'_>,
        wording: Wording<'_>,
        usage: &mut Usage,
    ) -> Result<Result<(String, Rc<Shape>), Failure>, Stop> {
        let Asker { site, budgets, route, member: current, gist, purpose } = asker;
        let mut failures: Vec<Failure> = Vec::new();
        let mut denial = None;
        for (position, member) in route.members.iter().enumerate().skip(*current) {
            if let Some(policy) = self.blocks.denying(&member.names) {
                let message = format!("the policy `{policy}` does not allow the model {}", member.label());
                denial.get_or_insert(Failure { kind: FailureKind::Denied, message });
                continue;
            }
            let mode = match &member.backend {
                Backend::Model(model) => model.mode(),
                Backend::Script(_) => SchemaMode::Script,
            };
            let (messages, shape) = wording(mode);
            let gist = gist.as_ref().map(|gist| Gist::of((gist, mode_name(mode))));
            let has_fallback = position + 1 < route.members.len();
            let attempt =
                Attempt { site, budgets, member, has_fallback, shape: &shape, gist, purpose: *purpose };
            let answer = self.exchange(attempt, messages).await?;
            *usage += answer.usage;
            let failure = match answer.reply {
                Reply::Text(text) => {
                    *current = position;
                    return Ok(Ok((text, shape)));
                }
                Reply::Fault(message) => return Err(Stop::fault(message)),
                Reply::Failure(failure) => failure,
            };
            let is_down = failure.kind.is_transient();
            failures.push(failure);
            if !is_down {
                break;
            }
        }
        let joined = |first: Failure, next: Failure| Failure {
            message: format!("{}; then {}", first.message, next.message),
            ..next
        };
        Ok(Err(failures.into_iter().reduce(joined).or(denial).ok_or_else(Stop::wrong_arguments)?))
    }

    async fn exchange(&self, attempt: Attempt<'_>, messages: Vec<Message>) -> Result<Answer, Stop> {
        let Attempt { member, shape, .. } = attempt;
        let model = member.identity().to_owned();
        if let Some(preview) = &self.host.preview {
            let _ = preview.set(Preview {
                model,
                messages,
                format: shape.format.clone(),
                max_output: attempt.max_output(),
            });
            return Err(Stop::fault("the request is only shown"));
        }
        let journal = &self.world().journal;
        let said = Vec::from_iter(messages.iter().map(Said::from));
        let media = Vec::from_iter(said.iter().flat_map(|said| &said.media));
        let gist = attempt.gist.as_ref().map(|gist| Gist::of((gist, media)).into_text());
        let request = Request { model, messages: said, schema: shape.hash.clone(), gist };
        journal.keep();
        if let Some((hash, text)) = shape.hash.as_deref().zip(shape.text()) {
            journal.record_schema(&self.id, hash, text)?;
        }
        self.record(|| request.clone())?;
        let answer = if journal.is_replay() {
            self.recall_answer().await?
        } else {
            self.fresh_answer(attempt, request, messages).await?
        };
        let mut totals = lock(&self.world().totals);
        *(if answer.stored { &mut totals.reused } else { &mut totals.asked }) += answer.usage;
        Ok(answer)
    }

    async fn fresh_answer(
        &self,
        attempt: Attempt<'_>,
        request: Request,
        messages: Vec<Message>,
    ) -> Result<Answer, Stop> {
        let start = Instant::now();
        let answer = self.obtain(&attempt, request, messages).await;
        let answer = Answer { millis: start.elapsed().as_millis() as u64, ..answer };
        self.turn().await;
        self.record(|| answer.clone())?;
        Ok(answer)
    }

    async fn recall_answer(&self) -> Result<Answer, Stop> {
        self.turn().await;
        Ok(self.world().journal.recall(&self.id, Answer::default(), |_, recorded| match recorded {
            Entry::Answer(answer) => Some(Answer { stored: true, ..answer }),
            _ => None,
        })?)
    }
}

fn mode_name(mode: SchemaMode) -> &'static str {
    match mode {
        SchemaMode::Grammar | SchemaMode::Script => "grammar",
        SchemaMode::StrictSubset(_) => "strict_subset",
        SchemaMode::JsonOnly => "json_only",
        SchemaMode::None => "none",
    }
}

impl Attempt<'_> {
    /// As the program sets it. A token budget may leave less.
    pub fn max_output(&self) -> Option<u64> {
        self.budgets.max_output(self.member.limits.max_output)
    }
}
