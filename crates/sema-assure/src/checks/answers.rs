//! Valid answers to a target, each with the arguments that it answers: recorded ones, examples, and made-up ones.

use sema_ladder::{Call, Ladder, Step};
use sema_runtime::Accepted;
use sema_schema::{Clause, Form, HookId, Repair, Site, Verdict};
use sema_value::{Json, Value};
use sema_vm::Vm;
use sema_wire::{Hooks, Options};

use super::Bench;
use crate::parts::Slot;

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Recorded,
    Example,
    Generated,
}

#[derive(Clone)]
pub struct Answer {
    pub value: Value,
    /// `None` stands for one that has no wire form, such as an image.
    pub args: Vec<Value>,
    pub origin: Origin,
}

/// Those that the tests were given, and then the function's examples.
pub fn known(vm: &Vm, slot: Slot, site: Option<&Site>, accepted: &[Accepted]) -> Vec<Answer> {
    let read = |ty, json: &Json| {
        Some(sema_wire::parse_json(slot.types, ty, json, Options::default(), &mut vm.hooks()).ok()?.value)
    };
    let target = slot.types.name(slot.ty);
    let own =
        accepted.iter().filter(|it| it.target == target && site.is_none_or(|site| site.name == it.site));
    let recorded = own.filter_map(|accepted| {
        let parameters = site.iter().flat_map(|site| &site.parameters);
        let args = parameters
            .map(|it| accepted.args.get(&it.name).and_then(|json| read(it.ty, json)).unwrap_or_default());
        Some(Answer {
            value: read(slot.ty, &accepted.value)?,
            args: args.collect(),
            origin: Origin::Recorded,
        })
    });
    let examples = site.iter().flat_map(|site| &site.examples).filter_map(|hook| example(vm, *hook).ok());
    let mut seen = foldhash::HashSet::default();
    recorded.chain(examples).filter(|answer| seen.insert(slot.source(&answer.value))).collect()
}

fn example(vm: &Vm, hook: HookId) -> Result<Answer, String> {
    let mut args = vm.call_hook(hook, &[])?.as_record().unwrap_or_default().to_vec();
    Ok(Answer { value: args.pop().unwrap_or_default(), args, origin: Origin::Example })
}

impl Answer {
    /// Whether this is a plain `ensure` that does not hold.
    pub fn breaks(&self, clause: &Clause, hooks: &mut dyn Hooks) -> bool {
        let Verdict::Predicate(hook) = clause.verdict else { return false };
        let operands = [std::slice::from_ref(&self.value), &self.args].concat();
        clause.gates && hooks.call(hook, &operands) != Ok(Value::Bool(true))
    }

    /// Hands the ladder a document as the model's only answer to these arguments.
    pub fn submit<'c>(
        &self,
        slot: Slot<'c>,
        clauses: &'c [Clause],
        json: &Json,
        hooks: &mut dyn Hooks,
    ) -> Option<(Ladder<'c>, Step<'c>)> {
        let mut ladder = Ladder::simulate(Call {
            types: slot.types,
            target: slot.ty,
            task: String::new(),
            parameters: &[],
            arguments: self.args.clone(),
            examples: Vec::new(),
            clauses,
            repair: Repair { retries: 0, ..Repair::default() },
        })
        .ok()?;
        let text = match ladder.form() {
            Form::Text => json.as_str()?.to_string(),
            _ if sema_schema::is_wrapped(slot.types, slot.ty) => {
                Json::object([(sema_schema::VALUE_KEY, json.clone())]).spaced()
            }
            _ => json.spaced(),
        };
        let step = ladder.answered(&text, sema_ladder::Style::Scripted, hooks);
        Some((ladder, step))
    }
}

impl<'p> Bench<'p> {
    /// An example that breaks its function's `ensure` teaches the model an answer that will be turned down.
    pub(super) fn examples(&mut self, site: &'p Site) {
        for (hook, number) in site.examples.iter().zip(1..) {
            self.check.cases += 1;
            let answer = match example(self.runtime.vm(), *hook) {
                Ok(answer) => answer,
                Err(fault) => return self.check.fail(format!("example {number} faults: {fault}")),
            };
            if let Some(clause) = site.clauses.iter().find(|it| answer.breaks(it, &mut self.generator.hooks))
            {
                return self.check.fail(format!("example {number} breaks `ensure {}`", clause.text));
            }
        }
    }

    /// A generated answer that meets the function's `ensure`s, or else the last of several tries.
    pub(super) fn made_up(&mut self, slot: Slot<'p>, site: Option<&'p Site>) -> Option<Answer> {
        let mut last = None;
        for _ in 0..16 {
            let Some(value) = self.generator.ordinary(slot) else { continue };
            // Text that quotes all of the answer meets an `ensure` that the answer be taken from the text.
            let words =
                slot.spots(&value).into_iter().filter(|spot| crate::parts::parts(&spot.value).is_empty());
            let mut quoted = String::new();
            for spot in words {
                sema_vm::builtins::show(slot.types, spot.slot.core_id(), &spot.value, &mut quoted);
                quoted.push('\n');
            }
            let args = site.iter().flat_map(|site| &site.parameters).map(|parameter| {
                let slot = slot.of_type(parameter.ty);
                match slot.core() {
                    sema_schema::Type::Str => Value::str(quoted.as_str()),
                    _ => self.generator.ordinary(slot).unwrap_or_default(),
                }
            });
            let answer = Answer { value, args: args.collect(), origin: Origin::Generated };
            if !site
                .iter()
                .flat_map(|site| &site.clauses)
                .any(|it| answer.breaks(it, &mut self.generator.hooks))
            {
                return Some(answer);
            }
            last = Some(answer);
        }
        last
    }
}
