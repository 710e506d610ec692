//! Tells a repair that was read from the input from one that was copied from the instructions.
//!
//! Asked again, a small model often answers with a bound of the range, the sample in a descriptor or the value of
//! an example. Each passes its contract, so it would be accepted, and it is almost always wrong.

use sema_schema::stated_values;
use sema_value::{Json, deeper};
use sema_wire::{Path, Segment};

use crate::prompt::Prompt;

/// A value that the instructions hold and the input does not.
pub(crate) struct Echo {
    pub path: Path,
    pub value: Json,
}

/// The first echo among the values that differ between two candidates.
pub(crate) fn find(prompt: &Prompt, before: &Json, after: &Json) -> Option<Echo> {
    search(prompt, &mut Path::default(), Some(before), after)
}

fn search(prompt: &Prompt, path: &mut Path, before: Option<&Json>, after: &Json) -> Option<Echo> {
    let mut within = |segment: Segment, before: Option<&Json>, after: &Json| {
        path.0.push(segment);
        let echo = deeper(|| search(prompt, path, before, after));
        path.0.pop();
        echo
    };
    match after {
        _ if before == Some(after) => None,
        Json::Object(members) => members.iter().find_map(|(key, value)| {
            within(Segment::Key(key.clone()), before.and_then(|it| it.get(key)), value)
        }),
        Json::Array(items) => (items.iter().enumerate())
            .find_map(|(at, item)| within(Segment::Index(at), before.and_then(|it| it.at(at)), item)),
        Json::Null | Json::Bool(_) => None,
        _ => is_echo(prompt, path, after).then(|| Echo { path: path.clone(), value: after.clone() }),
    }
}

fn is_echo(prompt: &Prompt, path: &Path, value: &Json) -> bool {
    let stated = |path: &Path| {
        let place = path.place(prompt.types, prompt.target)?;
        stated_values(prompt.types, place.ty, place.field)
    };
    // A member of a closed set is meant to come from the instructions.
    let Some(own) = stated(path) else { return false };
    // The descriptor of a list speaks for its items.
    let is_item = matches!(path.0.last(), Some(Segment::Index(_)));
    let of_list = path.parent().filter(|_| is_item).and_then(|list| stated(&list)).unwrap_or_default();
    let text = value.as_str().map_or_else(|| value.spaced(), String::from);
    let is_example = prompt.examples.iter().any(|(_, answer)| path.find(answer) == Some(value));
    (is_example || mentions(&own, &text) || mentions(&of_list, &text)) && !mentions(&prompt.input.text, &text)
}

/// Whether a text holds the value as whole words, or as a number in any spelling of its digits.
fn mentions(text: &str, value: &str) -> bool {
    let number = |text: &str| text.trim_matches(['-', '.']).parse::<f64>().ok().filter(|it| it.is_finite());
    if let Some(wanted) = number(value) {
        let is_wanted = |digits: &str| number(digits) == Some(wanted);
        let mut runs = text.split(|c: char| !c.is_ascii_digit() && c != '.' && c != ',');
        return runs.any(|run| is_wanted(&run.replace(',', "")) || run.split(',').any(is_wanted));
    }
    let (text, value) = (text.to_lowercase(), value.to_lowercase());
    let is_whole = |at: usize| {
        !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + value.len()..].starts_with(char::is_alphanumeric)
    };
    !value.is_empty() && text.match_indices(&value).any(|(at, _)| is_whole(at))
}

#[cfg(test)]
mod tests {
    use super::mentions;

    #[test]
    fn a_value_is_mentioned_only_as_a_whole() {
        let text = "Zoë, of Genzano (nz), paid 1,200.50 for 3,4 and 12.";
        for value in ["NZ", "zoë", "1200.5", "3", "4", "12", "12.0"] {
            assert!(mentions(text, value), "{value}");
        }
        for value in ["", "Zo", "enz", "2", "50", "120"] {
            assert!(!mentions(text, value), "{value}");
        }
    }
}
