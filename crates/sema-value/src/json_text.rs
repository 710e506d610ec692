//! Writing JSON text. Everything that Sema writes as JSON escapes its strings here.

use std::fmt::{self, Write};

use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::{Json, deeper};

/// How many bytes come before the first that a JSON string cannot hold as it is: a quote, a backslash or a
/// control character.
#[inline(always)]
pub fn plain_run(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let first_in = |word: &[u8; 8]| {
        let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
        let word = u64::from_le_bytes(*word);
        // Flipping one bit puts the quote just after the control characters, so one test finds both.
        let found =
            (below(word ^ (ONES * 2), 0x21) | below(word ^ (ONES * u64::from(b'\\')), 1)) & (ONES * 0x80);
        (found != 0).then(|| found.trailing_zeros() as usize / 8)
    };
    let Some(last) = bytes.last_chunk() else {
        return bytes.iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..0x20)).count();
    };
    for (index, word) in bytes.as_chunks().0.iter().enumerate() {
        if let Some(at) = first_in(word) {
            return index * 8 + at;
        }
    }
    bytes.len() - 8 + first_in(last).unwrap_or(8)
}

/// Appends `text` as a JSON string, escaping only what JSON requires.
#[inline]
pub fn write_json_string(mut text: &str, out: &mut String) {
    out.push('"');
    loop {
        let (plain, rest) = text.split_at(plain_run(text.as_bytes()));
        out.push_str(plain);
        let Some(byte) = rest.bytes().next() else { break };
        write_escape(byte, out);
        text = &rest[1..];
    }
    out.push('"');
}

fn write_escape(byte: u8, out: &mut String) {
    match byte {
        b'"' => out.push_str("\\\""),
        b'\\' => out.push_str("\\\\"),
        b'\n' => out.push_str("\\n"),
        b'\r' => out.push_str("\\r"),
        b'\t' => out.push_str("\\t"),
        0x08 => out.push_str("\\b"),
        0x0c => out.push_str("\\f"),
        _ => _ = write!(out, "\\u{byte:04x}"),
    }
}

impl Json {
    /// Appends the compact text.
    pub fn write(&self, out: &mut String) {
        self.write_with(",", ":", out);
    }

    /// The text with a space after each comma and colon, which is how models read and write it best.
    pub fn spaced(&self) -> String {
        let mut out = String::new();
        self.write_with(", ", ": ", &mut out);
        out
    }

    fn write_with(&self, comma: &str, colon: &str, out: &mut String) {
        match self {
            Json::Null => out.push_str("null"),
            Json::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
            Json::Number(text) => out.push_str(text),
            Json::String(text) => write_json_string(text, out),
            Json::Array(items) => {
                out.push('[');
                for (position, item) in items.iter().enumerate() {
                    out.push_str(if position == 0 { "" } else { comma });
                    deeper(|| item.write_with(comma, colon, out));
                }
                out.push(']');
            }
            Json::Object(members) => {
                out.push('{');
                for (position, (key, value)) in members.iter().enumerate() {
                    out.push_str(if position == 0 { "" } else { comma });
                    write_json_string(key, out);
                    out.push_str(colon);
                    deeper(|| value.write_with(comma, colon, out));
                }
                out.push('}');
            }
        }
    }
}

impl fmt::Display for Json {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut text = String::new();
        self.write(&mut text);
        out.write_str(&text)
    }
}

/// Goes into a serde_json document as it stands, so that numbers keep their text.
impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        RawValue::from_string(self.to_string()).map_err(S::Error::custom)?.serialize(serializer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_run_stops_at_exactly_the_special_bytes() {
        for byte in 0..=255u8 {
            for at in 0..20 {
                let mut bytes = [b'a'; 20];
                bytes[at] = byte;
                let is_special = byte < 0x20 || byte == b'"' || byte == b'\\';
                assert_eq!(plain_run(&bytes), if is_special { at } else { 20 });
            }
        }
    }

    #[test]
    fn strings_are_escaped_as_serde_json_escapes_them() {
        let text: String = ('\0'..='\u{100}').chain("“é🌻".chars()).collect();
        assert_eq!(Json::string(text.as_str()).to_string(), serde_json::to_string(&text).unwrap());
    }

    #[test]
    fn numbers_keep_their_text_inside_other_documents() {
        let json = Json::object([("n", Json::array([Json::Number("1.50".into()), Json::Null]))]);
        assert_eq!(serde_json::to_string(&[&json]).unwrap(), r#"[{"n":[1.50,null]}]"#);
        assert_eq!(json.spaced(), r#"{"n": [1.50, null]}"#);
    }
}
