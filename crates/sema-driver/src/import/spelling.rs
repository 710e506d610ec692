//! Types, names and values as Sema source spells them.

use std::fmt;
use std::rc::Rc;

use serde_json::Value;

/// Stands in a rule for the name of the value. No literal can hold it, since it is escaped there.
pub(super) const SUBJECT: &str = "\0";

/// The types that imported source may refer to, and so must not declare.
pub(super) const RESERVED: [&str; 16] = [
    "Date",
    "DateTime",
    "Decimal",
    "Duration",
    "Email",
    "Err",
    "Image",
    "JsonValue",
    "None",
    "Ok",
    "Option",
    "Pdf",
    "Result",
    "Some",
    "Url",
    "Uuid",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Kind {
    #[default]
    Json,
    /// A scalar, by its name.
    Plain(&'static str),
    Option(Box<Kind>),
    List(Box<Kind>),
    Set(Box<Kind>),
    Dict(Box<Kind>, Box<Kind>),
    Tuple(Vec<Kind>),
    Struct(String),
    /// With the wire name and the name of each variant that has no fields.
    Enum(String, Rc<[(String, String)]>),
    Alias(String, Box<Kind>),
}

impl Kind {
    pub const STR: Kind = Kind::Plain("str");

    /// The type that also takes `null`, if `nullable`.
    pub fn or_none(self, nullable: bool) -> Kind {
        if nullable && !self.takes_null() { Kind::Option(Box::new(self)) } else { self }
    }

    fn takes_null(&self) -> bool {
        match self {
            Kind::Alias(_, base) => base.takes_null(),
            other => matches!(other, Kind::Json | Kind::Option(_) | Kind::Plain("None")),
        }
    }

    /// An expression of this type for a JSON value.
    pub fn expression(&self, json: &Value) -> String {
        self.literal(json).unwrap_or_else(|| format!("parse[{self}]({}).unwrap()", quoted(&json.to_string())))
    }

    fn literal(&self, json: &Value) -> Option<String> {
        let joined = |parts: Option<Vec<String>>| Some(parts?.join(", "));
        Some(match (self, json) {
            (Kind::Plain("str" | "Email" | "Url" | "Uuid"), Value::String(text)) => quoted(text),
            (Kind::Plain("Decimal"), Value::String(digits)) => {
                digits.parse::<serde_json::Number>().map(|_| digits.clone()).ok()?
            }
            (Kind::Plain("bool"), Value::Bool(_))
            | (Kind::Plain("float" | "f32" | "Decimal"), Value::Number(_)) => json.to_string(),
            (Kind::Plain(name), Value::Number(number)) if name.starts_with(['i', 'u']) => {
                number.as_i128()?.to_string()
            }
            (Kind::Option(_) | Kind::Plain("None"), Value::Null) => "None".into(),
            (Kind::Enum(name, variants), Value::String(text)) => {
                format!("{name}.{}", variants.iter().find(|(wire_name, _)| wire_name == text)?.1)
            }
            (Kind::Alias(_, base), _) => base.literal(json)?,
            (Kind::Set(_), Value::Array(items)) if items.is_empty() => "set()".into(),
            (Kind::List(item), Value::Array(items)) => {
                format!("[{}]", joined(items.iter().map(|it| item.literal(it)).collect())?)
            }
            (Kind::Tuple(kinds), Value::Array(items)) if kinds.len() == items.len() && items.len() > 1 => {
                format!("({})", joined(kinds.iter().zip(items).map(|(kind, it)| kind.literal(it)).collect())?)
            }
            (Kind::Dict(key, value), Value::Object(members)) => {
                let entry = |(name, it): (&String, _)| {
                    Some(format!("{}: {}", key.literal(&name.as_str().into())?, value.literal(it)?))
                };
                format!("{{{}}}", joined(members.iter().map(entry).collect())?)
            }
            _ => return None,
        })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Kind::Json => f.write_str("JsonValue"),
            Kind::Plain(name) => f.write_str(name),
            Kind::Struct(name) | Kind::Enum(name, _) | Kind::Alias(name, _) => f.write_str(name),
            Kind::Option(inner) => write!(f, "Option[{inner}]"),
            Kind::List(item) => write!(f, "list[{item}]"),
            Kind::Set(member) => write!(f, "set[{member}]"),
            Kind::Dict(key, value) => write!(f, "dict[{key}, {value}]"),
            Kind::Tuple(items) => {
                write!(f, "tuple[{}]", items.iter().map(Kind::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

/// Each escape of a JSON string means the same in Sema.
pub(super) fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// A raw string where one can hold the text.
pub(super) fn raw(text: &str) -> String {
    let fits = text.contains('\\')
        && !text.ends_with('\\')
        && !text.contains(|it: char| it == '"' || it.is_control());
    if fits { format!("r\"{text}\"") } else { quoted(text) }
}

/// The words of a name in any style, in lower case.
fn words(name: &str) -> Vec<String> {
    let (mut words, letters) = (vec![String::new()], Vec::from_iter(name.chars()));
    for (at, letter) in letters.iter().enumerate() {
        let before = at.checked_sub(1).map(|before| letters[before]);
        let ends_capitals =
            before.is_some_and(char::is_uppercase) && letters.get(at + 1).is_some_and(|it| it.is_lowercase());
        let is_part = letter.is_alphabetic() || letter.is_ascii_digit();
        if !is_part || letter.is_uppercase() && (ends_capitals || before.is_some_and(|it| !it.is_uppercase()))
        {
            words.push(String::new());
        }
        words.last_mut().into_iter().filter(|_| is_part).for_each(|word| word.extend(letter.to_lowercase()));
    }
    words.retain(|word| !word.is_empty());
    words
}

/// In `UpperCamelCase`.
pub(super) fn type_name(name: &str) -> String {
    let capitalized = |word: String| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    let is_fit = name.starts_with(|it: char| it.is_ascii_uppercase())
        && name.chars().all(|it| it.is_ascii_alphanumeric())
        && name.contains(|it: char| it.is_ascii_lowercase());
    let name: String = if is_fit { name.into() } else { words(name).into_iter().map(capitalized).collect() };
    let choices = [name.clone(), format!("{name}Value"), format!("Value{name}")];
    let is_usable = |it: &String| !name.is_empty() && it.starts_with(char::is_uppercase) && is_name(it);
    choices.into_iter().find(is_usable).unwrap_or("Value".into())
}

/// In `snake_case`. It hides no function that a rule or a default calls.
pub(super) fn field_name(name: &str) -> String {
    let name = words(name).join("_");
    let choices = [name.clone(), format!("{name}_"), format!("field_{name}")];
    let is_usable = |it: &String| {
        !name.is_empty() && !matches!(it.as_str(), "len" | "self" | "set" | "parse") && is_name(it)
    };
    choices.into_iter().find(is_usable).unwrap_or("field".into())
}

fn is_name(text: &str) -> bool {
    let parsed = sema_syntax::parse(&format!("struct T:\n    {text}: int where {text}.x\n"));
    parsed.diagnostics.is_empty()
}
