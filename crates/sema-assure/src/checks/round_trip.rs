//! The round-trip law, and the idempotence of normalizers on which it rests.

use sema_value::Value;
use sema_wire::{Format, Hooks, Options};

use super::Bench;
use crate::generate::Generator;
use crate::parts::Slot;
use crate::shrink::shrink;

/// The value that comes back, or why none does.
pub fn there_and_back(slot: Slot, value: &Value, hooks: &mut dyn Hooks) -> Result<Value, String> {
    let text = sema_wire::serialize(slot.types, slot.ty, value, Format::Json)
        .map_err(|fault| format!("`serialize(value)` faults: {fault}"))?;
    match sema_wire::parse(slot.types, slot.ty, &text, Options::default(), hooks) {
        Ok(decoded) => Ok(decoded.value),
        Err(failure) => {
            let defects = sema_wire::report(&failure.defects, failure.more, None);
            Err(format!("`parse` refuses what `serialize` wrote: {text}\n{}", defects.trim_end()))
        }
    }
}

/// What happens the second time that a value is normalized, if anything does. `Err` if it is refused the first time.
fn second_effect<'p>(
    generator: &mut Generator<'p>,
    slot: Slot<'p>,
    raw: &Value,
) -> Result<Option<String>, String> {
    let (once, bare) = (generator.normalized(slot, raw.clone())?, slot.of_type(slot.core_id()));
    let twice = match generator.normalized(slot, once.clone()) {
        Ok(twice) if twice == once => return Ok(None),
        Ok(twice) => bare.source(&twice),
        Err(reason) => format!("refused: {reason}"),
    };
    let names: Vec<&str> = slot.own_normalizers().iter().map(|step| step.name.as_str()).collect();
    Ok(Some(format!(
        "`coerce by {}` is not idempotent, so a value changes when it is written and read again\n  once:  {}\n  twice: {twice}",
        names.join(", "),
        bare.source(&once)
    )))
}

impl<'p> Bench<'p> {
    pub(super) fn round_trip(&mut self, slot: Slot<'p>) {
        self.for_all(slot, |generator, value| match there_and_back(slot, value, &mut generator.hooks) {
            Ok(back) if back == *value => None,
            Ok(back) => Some(format!("`parse(serialize(value))` is another value: {}", slot.source(&back))),
            Err(message) => Some(message),
        });
    }

    pub(super) fn idempotence(&mut self, slot: Slot<'p>) {
        let (bare, mut probes) = (slot.of_type(slot.core_id()), self.generator.probes(slot));
        for _ in 0..self.attempts().saturating_add(probes.len()) {
            let probe = probes.pop();
            let is_counted = probe.is_none();
            if self.check.cases == self.options.cases {
                break;
            }
            let Some(raw) = probe.or_else(|| self.generator.raw(slot)) else { continue };
            let Ok(effect) = second_effect(&mut self.generator, slot, &raw) else { continue };
            self.check.cases += usize::from(is_counted || effect.is_some());
            if let Some(mut message) = effect {
                let smallest = shrink(&mut self.generator, &[bare], vec![raw], |generator, case| {
                    second_effect(generator, slot, &case[0])
                        .ok()
                        .flatten()
                        .map(|found| message = found)
                        .is_some()
                });
                return self.check.refute(format!("value = {}", bare.source(&smallest[0])), message);
            }
        }
        self.mind_gaps();
    }
}
