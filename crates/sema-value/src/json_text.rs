//! Writing JSON text. Everything that Sema writes as JSON escapes its strings here.

use std::fmt::{self, Write};

use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::{Json, deeper};

/// Appends `text` as a JSON string, escaping only what JSON requires.
pub fn write_json_string(text: &str, out: &mut String) {
    let needs_escape = |byte: u8| byte < 0x20 || byte == b'"' || byte == b'\\';
    out.push('"');
    // A fold with no early exit compiles to vector code, and most strings have nothing to escape.
    if text.bytes().fold(false, |found, byte| found | needs_escape(byte)) {
        let mut rest = text;
        while let Some(at) = rest.bytes().position(needs_escape) {
            out.push_str(&rest[..at]);
            write_escape(rest.as_bytes()[at], out);
            rest = &rest[at + 1..];
        }
        out.push_str(rest);
    } else {
        out.push_str(text);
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
