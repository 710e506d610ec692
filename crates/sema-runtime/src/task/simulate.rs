//! `simulate def`, `decode` and a judged `parse`: the ladder says what to ask, and this asks it.

use sema_ladder::{Ladder, Outcome, Step};
use sema_schema::{Extra, Monitor, PatchMode, Repair, Site, TypeId};
use sema_value::{Json, Value};
use sema_vm::builtins::failures::{Attempts, Blame, failure_value};

use super::Task;
use super::blocks::Traced;
use super::values::Finished;
use crate::budget::{Budgets, spelled};
use crate::gist::Gist;
use crate::journal::{self, Failure, raw};
use crate::{FailedCall, Stop, Usage};

/// What a call is known by in journals, traces and events.
struct Call<'c> {
    site: &'c str,
    target: TypeId,
    /// The arguments by name.
    args: &'c dyn Fn() -> Json,
    /// The model, and what it is asked. A `parse` has none.
    model: Option<(&'c Value, Gist)>,
    budgets: Budgets,
    depth: usize,
    /// How many candidates may reach the judges.
    tries: u32,
    monitor: Option<Monitor>,
}

impl<'a> Task<'a> {
    pub(super) async fn simulate(&mut self, args: &[Value], depth: usize) -> Result<Value, Stop> {
        let [Value::Int(site), model, arguments] = args else { return Err(Stop::wrong_arguments()) };
        let site = self.world().program.sites.get(*site as usize).ok_or_else(Stop::wrong_arguments)?;
        let (types, arguments) = (self.types(), arguments.as_record().unwrap_or_default());
        let request = self.request(site, arguments).map_err(Stop::fault)?;
        let gist = self.shared.targets.simulate(&request);
        let ladder = Ladder::simulate(request).map_err(Stop::fault)?;
        let named = || {
            Json::object(site.parameters.iter().zip(arguments).map(|(parameter, value)| {
                let json = match value {
                    Value::Media(file) => Json::string(file.name.as_str()),
                    _ => sema_wire::to_json(types, parameter.ty, value).unwrap_or_default(),
                };
                (parameter.name.clone(), json)
            }))
        };
        let budgets = self.blocks.budgets().narrowed(site.budget);
        let (target, tries, monitor) = (site.target, site.repair.retries.saturating_add(1), site.monitor);
        let call = Call {
            site: &site.name,
            target,
            args: &named,
            model: Some((model, gist)),
            budgets,
            depth,
            tries,
            monitor,
        };
        self.call(call, ladder, Step::Ask).await
    }

    fn request(&self, site: &'a Site, arguments: &[Value]) -> Result<sema_ladder::Call<'a>, String> {
        let task = site.task_hook.map(|hook| self.vm().call_hook(hook, arguments)).transpose()?;
        let example =
            |hook: &_| Ok(self.vm().call_hook(*hook, &[])?.as_record().unwrap_or_default().to_vec());
        Ok(sema_ladder::Call {
            types: self.types(),
            target: site.target,
            task: task.as_ref().and_then(Value::as_str).unwrap_or(&site.task).into(),
            parameters: &site.parameters,
            arguments: arguments.to_vec(),
            examples: site.examples.iter().map(example).collect::<Result<_, String>>()?,
            clauses: &site.clauses,
            repair: site.repair,
        })
    }

    pub(super) async fn decode(
        &mut self,
        target: TypeId,
        args: &[Value],
        depth: usize,
    ) -> Result<Value, Stop> {
        let [Value::Str(text), model, Value::Int(retries), Value::Tag(patch), Value::Tag(extra)] = args
        else {
            return Err(Stop::wrong_arguments());
        };
        if *retries < 0 {
            return Err(Stop::fault(format!("`retries` cannot be negative, and is {retries}")));
        }
        let repair = Repair {
            retries: (*retries).try_into().unwrap_or(u32::MAX),
            patch: [PatchMode::Fields, PatchMode::Full][*patch as usize],
            extra: [Extra::Deny, Extra::Ignore][*extra as usize],
        };
        let site = format!("decode[{}]", self.types().name(target));
        let named = || Json::object([("text", Json::String(text.clone()))]);
        let (ladder, step) = Ladder::decode(self.types(), target, text, repair, &mut self.vm().hooks());
        let budgets = self.blocks.budgets().clone();
        let gist = self.shared.targets.decode(self.types(), target, text, repair);
        let (model, tries) = (Some((model, gist)), repair.retries.saturating_add(1));
        let call = Call { site: &site, target, args: &named, model, budgets, depth, tries, monitor: None };
        self.call(call, ladder, step).await
    }

    /// Only a type with judged clauses gets here. The VM parses the others itself.
    pub(super) async fn parse(&mut self, target: TypeId, args: &[Value]) -> Result<Value, Stop> {
        let (types, mut hooks) = (self.types(), self.vm().hooks());
        let text = args.first().and_then(Value::as_str);
        let decoded = match sema_vm::builtins::parse(types, target, args, &mut hooks).map_err(Stop::fault)? {
            Ok(decoded) => decoded,
            Err(failure) => {
                let report = failure.report(&types.name(target), text);
                return self.fail(
                    failure_value(&failure, Blame::Input, Attempts::default(), &report),
                    &report,
                    String::new,
                );
            }
        };
        let site = format!("parse[{}]", types.name(target));
        let named = || {
            Json::object([(
                "text",
                args[0].as_json().cloned().or(text.map(Json::string)).unwrap_or_default(),
            )])
        };
        let (ladder, step) = Ladder::judge(types, target, decoded, &mut hooks);
        let budgets = self.blocks.budgets().clone();
        let call = Call {
            site: &site,
            target,
            args: &named,
            model: None,
            budgets,
            depth: 0,
            tries: 1,
            monitor: None,
        };
        self.call(call, ladder, step).await
    }

    async fn call(&mut self, call: Call<'_>, ladder: Ladder<'a>, step: Step<'a>) -> Result<Value, Stop> {
        self.record(|| journal::Call {
            site: call.site.into(),
            target: self.types().name(call.target),
            args: raw(&(call.args)()),
            budgets: call.budgets.limits().map(spelled).collect(),
        })?;
        let mut finished = self.climb(&call, ladder, step).await?;
        self.record(|| self.outcome_entry(&call, &finished))?;
        if let (Some(monitor), Some(judgement)) = (call.monitor, &mut finished.judgement) {
            Box::pin(self.monitor(monitor, judgement, &mut finished.usage, call.depth)).await?;
        }
        self.blocks.trace(|| Traced { call: finished.traced_value(call.site), usage: finished.usage });
        let failed = match &finished.outcome.result {
            Ok(value) => {
                self.world().note_accepted(|| crate::Accepted {
                    site: call.site.into(),
                    target: self.types().name(call.target),
                    args: (call.args)(),
                    value: sema_wire::to_json(self.types(), call.target, value).unwrap_or_default(),
                });
                return Ok(Value::ok(value.clone()));
            }
            Err(failed) => failed,
        };
        let report = failed.report(call.site);
        let error = finished.failure_value(failed, &report);
        if failed.is_exhausted() && call.model.is_some() {
            let event = Value::record([Value::str(call.site), Value::json((call.args)()), error.clone()]);
            self.emit_prelude("RepairExhausted", &["site", "args", "error"], &event, call.depth).await?;
        }
        let was_answered = !finished.outcome.rounds.is_empty();
        self.host.failures.borrow_mut().note(&report, FailedCall { kind: failed.kind, was_answered });
        self.fail(error, &report, || finished.outcome.transcript())
    }

    fn fail(&self, error: Value, report: &str, transcript: impl FnOnce() -> String) -> Result<Value, Stop> {
        if !self.world().settings.strict {
            return Ok(Value::err(error));
        }
        let transcript = transcript();
        Err(Stop::fault(format!(
            "{}\n{transcript}SEMA_STRICT=1 makes this failure end the run",
            report.trim_end()
        )))
    }

    async fn climb(
        &self,
        call: &Call<'_>,
        mut ladder: Ladder<'a>,
        mut step: Step<'a>,
    ) -> Result<Finished, Stop> {
        let mut asker =
            call.model.as_ref().map(|(model, _)| self.asker(call.site, model, &call.budgets)).transpose()?;
        let (types, shapes) = (self.types(), &self.shared.shapes);
        let (mut meter, mut judgement) = (Meter::default(), None);
        loop {
            let next = match step {
                Step::Done(outcome) => {
                    self.close_round(&outcome.rounds, &mut meter)?;
                    return Ok(Finished {
                        outcome: *outcome,
                        round_usage: meter.rounds,
                        usage: meter.total,
                        judgement,
                    });
                }
                Step::Judge(questions) => {
                    let judged = Box::pin(self.judge(&questions, call.tries, &call.budgets, &mut meter.open));
                    let judged = judged.await?;
                    let next = judged.as_ref().map(|it| ladder.judged(&it.scores)).map_err(Failure::clone);
                    judgement =
                        questions.iter().any(|it| it.clause.gates).then(|| judged.unwrap_or_default());
                    next
                }
                Step::Ask => {
                    self.close_round(ladder.rounds(), &mut meter)?;
                    let wording = |mode| {
                        let shape = shapes.of(types, call.target, ladder.form(), mode);
                        (ladder.messages(shape.style), shape)
                    };
                    let asker = asker.as_mut().ok_or_else(Stop::wrong_arguments)?;
                    asker.gist = call.model.as_ref().map(|(_, gist)| gist.of_round(&ladder));
                    self.ask(asker, &wording, &mut meter.open).await?.map(|(text, shape)| {
                        ladder.answered(
                            &shape.lift(types, ladder.form(), &text),
                            shape.style,
                            &mut self.vm().hooks(),
                        )
                    })
                }
            };
            step = next.unwrap_or_else(|Failure { kind, message }| {
                Step::Done(Box::new(ladder.abort(kind, message)))
            });
        }
    }

    /// Books what was spent since the last round, and notes the new round if there is one.
    fn close_round(&self, rounds: &[sema_ladder::Round], meter: &mut Meter) -> Result<(), Stop> {
        let spent = std::mem::take(&mut meter.open);
        meter.total += spent;
        let Some(round) = rounds.get(meter.rounds.len()) else { return Ok(()) };
        meter.rounds.push(spent);
        self.record(|| journal::Round::from(round))
    }

    fn outcome_entry(&self, call: &Call, finished: &Finished) -> journal::Outcome {
        let Outcome { result, checks, .. } = &finished.outcome;
        journal::Outcome {
            site: call.site.into(),
            value: result.as_ref().ok().map(|value| self.wire(call.target, value)),
            failure: result
                .as_ref()
                .err()
                .map(|failed| Failure { kind: failed.kind, message: failed.cause.clone() }),
            checks: checks.iter().map(journal::Check::from).collect(),
            usage: finished.usage,
        }
    }
}

#[derive(Default)]
struct Meter {
    /// Spent on the round that is under way.
    open: Usage,
    rounds: Vec<Usage>,
    total: Usage,
}
