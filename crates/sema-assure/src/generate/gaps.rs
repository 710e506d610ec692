//! The slots that no value was found for. An `Option`, an empty list or another variant can hide one, and a
//! check that never saw it filled has not passed.

use indexmap::IndexMap;
use sema_schema::{Contract, Field, Type, TypeId};

use super::Generator;
use super::draw::LONGEST;
use super::limits::Limits;
use super::vocabulary::ENDLESS;
use crate::parts::Slot;

/// After this many failures and no success, a slot is given up on.
const PATIENCE: u32 = 40;

pub struct Gap {
    pub message: String,
    /// Whether no value can exist, as opposed to none having been found.
    pub is_certain: bool,
}

#[derive(Default)]
pub struct Tallies<'p>(IndexMap<(TypeId, Option<*const Field>), Tally<'p>, foldhash::fast::RandomState>);

struct Tally<'p> {
    slot: Slot<'p>,
    was_filled: bool,
    failures: u32,
    /// There is none where it was a part that failed.
    obstacle: Option<&'p str>,
}

fn key(slot: Slot) -> (TypeId, Option<*const Field>) {
    (slot.ty, slot.field.map(std::ptr::from_ref))
}

impl<'p> Tallies<'p> {
    pub fn is_hopeless(&self, slot: Slot) -> bool {
        self.0.get(&key(slot)).is_some_and(|tally| !tally.was_filled && tally.failures >= PATIENCE)
    }

    pub fn note(&mut self, slot: Slot<'p>, is_filled: bool, obstacle: Option<&'p str>) {
        let tally =
            self.0.entry(key(slot)).or_insert(Tally { slot, was_filled: false, failures: 0, obstacle });
        tally.was_filled |= is_filled;
        tally.failures += u32::from(!is_filled);
        tally.obstacle = obstacle.or(tally.obstacle);
    }

    fn unfilled(&self) -> impl Iterator<Item = &Tally<'p>> {
        self.0.values().filter(|tally| !tally.was_filled)
    }
}

impl Generator<'_> {
    /// Each slot that was tried and never filled, and is itself to blame.
    pub fn gaps(&mut self) -> Vec<Gap> {
        // One that is seldom reached may only have been unlucky.
        for slot in self.tallies.unfilled().map(|tally| tally.slot).collect::<Vec<_>>() {
            _ = (0..PATIENCE).find_map(|_| {
                self.begin(false);
                self.present(slot)
            });
        }
        self.tallies.unfilled().filter_map(|tally| self.gap(tally)).collect()
    }

    fn gap(&self, &Tally { slot, obstacle, .. }: &Tally) -> Option<Gap> {
        let (ty, none) = (slot.types.name(slot.ty), Contract::default());
        let place = slot.field.map_or_else(|| format!("`{ty}`"), |field| format!("`{}: {ty}`", field.name));
        let contract = slot.field.map_or(&none, |field| &field.contract);
        if let Some(why) = sema_schema::contradiction(slot.types, slot.ty, contract) {
            return Some(Gap {
                message: format!("nothing can satisfy the rules of {place}: {why}"),
                is_certain: true,
            });
        }
        let message = match (obstacle, slot.core()) {
            (Some(rule), _) => format!(
                "no value of {place} was found that satisfies `{rule}`\n\
                 If there is one, write it in a test, as a literal or as JSON text, and it will be used."
            ),
            (_, Type::Opaque(_)) => format!("values of {place} cannot be generated"),
            _ if self.vocabulary.height(slot.core_id()) == ENDLESS => {
                format!("every value of {place} holds itself, or something that cannot be generated")
            }
            _ if Limits::of(slot).shortest > LONGEST => {
                format!("every value of {place} is too long to generate")
            }
            _ => return None,
        };
        Some(Gap { message, is_certain: false })
    }
}
