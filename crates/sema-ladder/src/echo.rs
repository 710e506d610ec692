//! Tells a value that was read from the input from one that was copied from the instructions.
//!
//! Asked again, a small model often answers with a bound of the range, the sample in a descriptor or the value of
//! an example. Each passes its contract, so it would be accepted, and it is almost always wrong.

use sema_base::deeper;
use sema_schema::{BLANK, Provider, stated_values};
use sema_value::Json;
use sema_wire::{Path, Segment, printable};

use crate::prompt::{Prompt, Style};

/// What a descriptor's samples come after.
const SAMPLE_MARKS: [&str; 5] = ["such as", "e.g.", "for example", "for instance", " like "];

/// How much of the instructions a model is not trusted to have read from the input.
#[derive(Clone, Copy)]
pub(crate) enum Doubt {
    /// Whatever they state. The embedded model is known to be small.
    All,
    /// Only a descriptor's samples. A served model may be large, and may rightly arrive at a bound.
    Samples,
}

impl Doubt {
    /// There is none for the large providers' own modes, or for a script.
    pub fn of(style: Style) -> Option<Doubt> {
        match style {
            Style::Masked => Some(Doubt::All),
            Style::Free | Style::Cut(Provider::Compatible | Provider::Ollama) => Some(Doubt::Samples),
            Style::Cut(_) | Style::Scripted => None,
        }
    }
}

/// Says which value a repair has copied from the instructions, if any.
pub(crate) fn copied(prompt: &Prompt, doubt: Doubt, before: &Json, after: &Json) -> Option<String> {
    let mut found = None;
    each_new_leaf(&mut Path::default(), Some(before), after, &mut |path, value| {
        if found.is_none() && is_echo(prompt, doubt, path, value) {
            found = Some(format!("{} for `{path}`", value.spaced()));
        }
    });
    Some(format!("the model's repair took {} from its instructions, not from the input", printable(&found?)))
}

/// Where an answer has left the blank of the outline that it was shown.
pub(crate) fn blanks(answer: &Json) -> Vec<Path> {
    let mut found = Vec::new();
    each_new_leaf(&mut Path::default(), None, answer, &mut |path, value| {
        found.extend((value.as_str() == Some(BLANK)).then(|| path.clone()));
    });
    found
}

/// Visits each string and number that was not there before.
fn each_new_leaf(path: &mut Path, before: Option<&Json>, after: &Json, visit: &mut dyn FnMut(&Path, &Json)) {
    let mut within = |segment: Segment, before: Option<&Json>, after: &Json| {
        path.0.push(segment);
        deeper(|| each_new_leaf(path, before, after, visit));
        path.0.pop();
    };
    match after {
        _ if before == Some(after) => {}
        Json::Object(members) => {
            for (key, value) in members.iter() {
                within(Segment::Key(key.clone()), before.and_then(|it| it.get(key)), value);
            }
        }
        Json::Array(items) => {
            for (at, item) in items.iter().enumerate() {
                within(Segment::Index(at), before.and_then(|it| it.at(at)), item);
            }
        }
        Json::Null | Json::Bool(_) => {}
        _ => visit(path, after),
    }
}

fn is_echo(prompt: &Prompt, doubt: Doubt, path: &Path, value: &Json) -> bool {
    let stated = |path: &Path| {
        let place = path.place(prompt.types, prompt.target)?;
        stated_values(prompt.types, place.ty, place.field)
    };
    // A member of a closed set is meant to come from the instructions.
    let Some(mut stated_here) = stated(path) else { return false };
    // The descriptor of a list speaks for its items.
    let is_item = matches!(path.0.last(), Some(Segment::Index(_)));
    stated_here.extend(path.parent().filter(|_| is_item).and_then(|list| stated(&list)).unwrap_or_default());
    let text = value.as_str().map_or_else(|| value.spaced(), String::from);
    let is_stated = match doubt {
        Doubt::All => {
            let is_example = prompt.examples.iter().any(|(_, answer)| path.find(answer) == Some(value));
            is_example || stated_here.iter().any(|words| mentions(words, &text))
        }
        Doubt::Samples => stated_here.iter().any(|words| mentions(&samples(words), &text)),
    };
    // An image or a PDF may hold anything.
    is_stated && prompt.input.media.is_empty() && !mentions(&prompt.input.text, &text)
}

fn samples(descriptor: &str) -> String {
    let descriptor = descriptor.to_lowercase();
    let start = SAMPLE_MARKS.iter().filter_map(|mark| Some(descriptor.find(mark)? + mark.len())).min();
    start.map_or_else(String::new, |start| descriptor[start..].into())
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
