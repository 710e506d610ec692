//! Words for how a replayed run differs from the recorded one.

use serde_json::Value;

use super::{Entry, Line};

/// How many characters are shown before and after the first one that differs.
const BEFORE: usize = 30;
const AFTER: usize = 60;

/// Describes the first difference between two lines of a journal.
pub(super) fn between(recorded: &str, now: &str) -> String {
    let (Ok(before), Ok(after)) = (Line::parse(recorded), Line::parse(now)) else {
        return excerpts(recorded, now);
    };
    let (did, does) = (summary(&before.entry), summary(&after.entry));
    if did != does {
        return format!("the recorded run {did} here, but this run {does}");
    }
    if before.task != after.task {
        return format!(
            "the recorded run {did} in task {}, but this run in task {}",
            before.task, after.task
        );
    }
    let values = serde_json::from_str(recorded).ok().zip(serde_json::from_str(now).ok());
    let detail = match (&after.entry, &values) {
        (Entry::Print(_), _) => "the text is not what it printed then".into(),
        (Entry::Env(_), _) => {
            "its value has changed; a journal keeps only a hash, so set it as it was".into()
        }
        (_, Some((before, after))) => first(before, after, String::new()).unwrap_or_default(),
        (_, None) => excerpts(recorded, now),
    };
    format!("the program {does} as before, but {detail}")
}

pub(super) fn summary(entry: &Entry) -> String {
    match entry {
        Entry::Call(call) => format!("calls `{}`", call.site),
        Entry::Request(_) => "asks a model".into(),
        Entry::Schema(_) => "describes the answer's type".into(),
        Entry::Answer(_) => "gets a model's answer".into(),
        Entry::Round(_) => "checks an answer".into(),
        Entry::Outcome(outcome) => format!("ends a call of `{}`", outcome.site),
        Entry::Event(event) => format!("sends `{}`", event.name),
        Entry::Item(_) => "starts an item of `parallel_map`".into(),
        Entry::Input(input) => format!("calls `{}`", input.function),
        Entry::Env(variable) => format!("reads the variable `{}`", variable.name),
        Entry::Print(_) => "prints".into(),
        Entry::End(_) => "ends".into(),
    }
}

fn first(before: &Value, after: &Value, path: String) -> Option<String> {
    if before == after {
        return None;
    }
    let inner = match (before, after) {
        (Value::Object(old), Value::Object(new)) => old.keys().chain(new.keys()).find_map(|key| {
            let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
            first(&before[key], &after[key], path)
        }),
        (Value::Array(old), Value::Array(new)) => (0..old.len().max(new.len()))
            .find_map(|index| first(&before[index], &after[index], format!("{path}[{index}]"))),
        _ => None,
    };
    inner.or_else(|| Some(format!("`{path}` {}", excerpts(&before.to_string(), &after.to_string()))))
}

fn excerpts(before: &str, after: &str) -> String {
    let common = before.chars().zip(after.chars()).take_while(|(old, new)| old == new).count();
    let start = common.saturating_sub(BEFORE);
    let excerpt = |text: &str| {
        let mut rest = text.chars().skip(start);
        let shown: String = rest.by_ref().take(BEFORE + AFTER).collect();
        let dots = |is_cut| if is_cut { "…" } else { "" };
        format!("{}{shown}{}", dots(start > 0), dots(rest.next().is_some()))
    };
    format!("differs\n  recorded: {}\n  this run: {}", excerpt(before), excerpt(after))
}
