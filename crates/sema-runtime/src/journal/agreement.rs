//! Whether a replayed run does what the recorded one did, whatever words Sema itself now has for it.

use super::{Entry, Line};

pub(super) fn agrees(recorded: &Line, now: &Line) -> bool {
    let essence = |line: &Line| serde_json::to_value(without_wording(line.entry.clone())).ok();
    recorded.task == now.task
        && match (&recorded.entry, &now.entry) {
            (Entry::Request(old), Entry::Request(new)) => {
                old.model == new.model
                    && (old.is_worded_as(new) || old.gist.is_some() && old.gist == new.gist)
            }
            _ => essence(recorded).is_some_and(|recorded| Some(recorded) == essence(now)),
        }
}

fn without_wording(mut entry: Entry) -> Entry {
    match &mut entry {
        Entry::Round(round) => {
            round.fixes.clear();
            round.defects.iter_mut().for_each(|defect| defect.message.clear());
        }
        Entry::Outcome(outcome) => outcome.failure.iter_mut().for_each(|failure| failure.message.clear()),
        // It holds a report, and nothing else that the entries of its call do not.
        Entry::Event(event) if event.name == "RepairExhausted" => event.payload = super::raw(&()),
        _ => {}
    }
    entry
}
