//! Keeps the environment's values out of stored text, even where a program puts one into a prompt.

use std::borrow::Cow;

use super::{Line, to_text};
use crate::store::hash;

/// A shorter value is no key, and would match all over the text.
const SHORTEST: usize = 8;

const MARK_START: &str = "«env ";

/// Each value that the run has read, the longest first, since one may hold another.
/// A replay reads the same values again, and so can put them back.
#[derive(Default)]
pub(super) struct Secrets(Vec<Secret>);

struct Secret {
    value: String,
    /// The value as it stands inside a JSON string.
    escaped: String,
    mark: String,
}

impl Secrets {
    /// A prompt or an answer may hold the value inside JSON of its own, so that spelling is one to hide too.
    pub fn add(&mut self, value: &str) {
        if value.len() >= SHORTEST {
            self.add_spelling(value);
            self.add_spelling(&escaped(value));
        }
    }

    fn add_spelling(&mut self, value: &str) {
        if self.0.iter().all(|known| known.value != value) {
            let mark = format!("{MARK_START}{}»", &hash(value)[..7]);
            self.0.push(Secret { value: value.into(), escaped: escaped(value), mark });
            self.0.sort_by_key(|secret| std::cmp::Reverse(secret.value.len()));
        }
    }

    /// For a line of a journal.
    pub fn hide(&self, mut line: String) -> String {
        for Secret { escaped, mark, .. } in &self.0 {
            if line.contains(escaped) {
                // A value that spells a number or one of the journal's own words cannot be replaced there.
                let hidden = line.replace(escaped, mark);
                if Line::parse(&hidden).is_ok() {
                    line = hidden;
                }
            }
        }
        line
    }

    pub fn reveal<'a>(&self, line: &'a str) -> Cow<'a, str> {
        self.0.iter().fold(line.into(), |line, secret| line.replace(&secret.mark, &secret.escaped).into())
    }

    /// For plain text.
    pub fn conceal(&self, text: &mut String) {
        self.0.iter().for_each(|secret| *text = text.replace(&secret.value, &secret.mark));
    }

    pub fn restore(&self, text: &mut String) -> bool {
        self.0.iter().for_each(|secret| *text = text.replace(&secret.mark, &secret.value));
        !text.contains(MARK_START)
    }
}

fn escaped(value: &str) -> String {
    let quoted = to_text(&value);
    quoted[1..quoted.len() - 1].into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_hidden_inside_an_answer_s_json_too() {
        for value in ["private\"word", "private\\", "private\nkey\n", "\"private"] {
            let mut secrets = Secrets::default();
            secrets.add(value);
            let answer = format!("{value} {}", to_text(&[value]));
            let line = format!(r#"{{"task":"1","type":"event","name":"E","payload":{}}}"#, to_text(&answer));
            let hidden = secrets.hide(line.clone());
            assert!(!hidden.contains("private") && secrets.reveal(&hidden) == line, "{hidden}");
            let mut text = answer.clone();
            secrets.conceal(&mut text);
            assert!(!text.contains("private") && secrets.restore(&mut text) && text == answer, "{text}");
        }
    }
}
