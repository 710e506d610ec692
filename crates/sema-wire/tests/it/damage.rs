//! Writes a document the way a careless model would.

use sema_schema::{Type, TypeId};
use sema_value::Json;

use crate::arbitrary::Arbitrary;

pub struct Damage<'a> {
    pub it: &'a mut Arbitrary,
    /// One in this many chances is taken.
    pub rarity: usize,
    pub out: String,
}

impl Damage<'_> {
    fn chance(&mut self) -> bool {
        self.it.rng.usize(..self.rarity) == 0
    }

    /// The first choice, or by chance any of them.
    fn maybe(&mut self, choices: &[&str]) {
        let choice = if self.chance() { self.it.pick(choices) } else { choices[0] };
        self.out.push_str(choice);
    }

    pub fn answer(&mut self, ty: TypeId, json: &Json) {
        let is_named = matches!(self.it.program.types[ty], Type::Struct(_)) && self.chance();
        if is_named {
            self.out += &format!("{{\"{}\": ", self.it.program.types.name(ty));
        }
        self.value(json);
        self.out.push_str(if is_named { "}" } else { "" });
        let mut body = std::mem::take(&mut self.out);
        if self.chance() && self.chance() {
            body = Json::string(body).to_string();
        }
        self.maybe(&["", "<think>Maybe {\"name\": 1} or [2].</think>\n", "\u{feff}"]);
        self.maybe(&["", "Here is the {result}, see [1]:\n", "It's 12\" wide.\n\n"]);
        let around = if self.chance() {
            self.it.pick(&[("```json\n", "\n```"), ("<answer>", "</answer>")])
        } else {
            ("", "")
        };
        self.out.extend([around.0, &body, around.1]);
        self.maybe(&["", "\nHope that helps [2]!", "\n\n", "<|im_end|>"]);
    }

    fn value(&mut self, json: &Json) {
        match json {
            Json::Null => self.maybe(&["null", "None"]),
            Json::Bool(true) => self.maybe(&["true", "True"]),
            Json::Bool(false) => self.maybe(&["false", "False"]),
            Json::Number(text) => self.out.push_str(text),
            Json::String(text) => self.string(text),
            Json::Array(items) => self.entries("[]", items, Self::value),
            Json::Object(members) => self.entries("{}", members, |this, (key, value)| {
                this.string(key);
                this.maybe(&[": ", ":", " :\n"]);
                this.value(value);
            }),
        }
    }

    fn entries<T>(&mut self, brackets: &str, entries: &[T], write: impl Fn(&mut Self, &T)) {
        self.out.push_str(&brackets[..1]);
        for (index, entry) in entries.iter().enumerate() {
            if index > 0 {
                self.maybe(&[", ", "\n", " ", ",, ", ", // it's \"so\"\n", " /* a, b] */, ", ",\n# note\n"]);
            }
            write(self, entry);
        }
        if !entries.is_empty() {
            self.maybe(&["", ",", "\n", " // done }\n"]);
        }
        self.out.push_str(&brackets[1..]);
    }

    fn string(&mut self, text: &str) {
        let quoted = Json::string(text).to_string();
        let inner = &quoted[1..quoted.len() - 1];
        let is_word = !text.is_empty() && text.chars().all(|letter| letter.is_alphabetic() || letter == '_');
        let way = if self.chance() { self.it.rng.usize(..5) } else { 5 };
        self.out += &match way {
            0 => format!("'{}'", inner.replace("\\\"", "\"").replace('\'', "\\'")),
            1 => format!("“{inner}”"),
            2 if is_word => text.into(),
            3 => quoted.replace("\\n", "\n"),
            4 => quoted.replace("\\\"", "\""),
            _ => quoted,
        };
    }
}
