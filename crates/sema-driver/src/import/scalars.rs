//! Numbers and strings, with their bounds, lengths, patterns and formats.

use sema_schema::{DECIMAL_PATTERN, DURATION_PATTERN, IntType, Pattern};
use serde_json::Value;

use super::spelling::{Kind, SUBJECT, quoted, raw};
use super::{Importer, Keywords, Place, take_text};

/// Zod bounds every integer by what JavaScript can hold, which is no rule of the data.
const SAFE_INTEGER: i64 = (1 << 53) - 1;

pub(super) fn integer(keywords: &mut Keywords) -> Place {
    use IntType::*;
    let bound = |key| keywords.get(key).and_then(|limit: &Value| limit.as_number()?.as_i128());
    let written = bound("minimum").zip(bound("maximum")).map(|(least, most)| least..=most);
    let sized = [I8, I16, I32, I64, U8, U16, U32, U64].into_iter().find(|int| Some(int.range()) == written);
    keywords.retain(|keyword, value| match keyword.as_str() {
        "minimum" | "maximum" => {
            sized.is_none() && value.as_i64().is_none_or(|limit| limit.unsigned_abs() != SAFE_INTEGER as u64)
        }
        "format" => *value != "int64",
        _ => true,
    });
    let is_narrow =
        keywords.get("format").is_some_and(|it| it == "int32") && keywords.shift_remove("format").is_some();
    let int = sized.unwrap_or(if is_narrow { I32 } else { I64 });
    let spell =
        |limit: &Value| whole(limit).filter(|limit| int.range().contains(limit)).map(|it| it.to_string());
    exact(Kind::Plain(int.name()), keywords, spell)
}

/// JSON Schema counts `2.0` as an integer.
fn whole(number: &Value) -> Option<i128> {
    number.as_number()?.as_i128().or(number.as_f64().filter(|it| it.fract() == 0.0).map(|it| it as i128))
}

pub(super) fn decimal(keywords: &mut Keywords) -> Place {
    let spell = |limit: &Value| Some(limit.as_number()?.to_string()).filter(|digits| !digits.contains('e'));
    exact(Kind::Plain("Decimal"), keywords, spell)
}

pub(super) fn number(keywords: &mut Keywords) -> Place {
    let format = keywords.get("format").and_then(Value::as_str);
    let name = if format == Some("float") { "f32" } else { "float" };
    if matches!(format, Some("float" | "double")) {
        keywords.shift_remove("format");
    }
    let rules = Vec::from_iter(range(keywords, &|limit| Some(limit.as_number()?.to_string())));
    Place { rules, ..Place::of(Kind::Plain(name)) }
}

/// A type whose remainders are exact, so that it can also say `multipleOf`.
fn exact(kind: Kind, keywords: &mut Keywords, spell: impl Fn(&Value) -> Option<String>) -> Place {
    let mut rules = Vec::from_iter(range(keywords, &spell));
    rules.extend(take(keywords, "multipleOf", &spell).map(|step| format!("{SUBJECT} % {step} == 0")));
    Place { rules, ..Place::of(kind) }
}

/// Takes a keyword out if its value can be spelled.
fn take(keywords: &mut Keywords, keyword: &str, spell: &dyn Fn(&Value) -> Option<String>) -> Option<String> {
    let spelled = spell(keywords.get(keyword)?)?;
    keywords.shift_remove(keyword);
    Some(spelled)
}

fn range(keywords: &mut Keywords, spell: &dyn Fn(&Value) -> Option<String>) -> Option<String> {
    let mut side = |inclusive: &str, exclusive: &str| {
        // In draft 4 and OpenAPI 3.0, the exclusive keyword is a flag on the other.
        let flag = keywords.get(exclusive).and_then(Value::as_bool);
        if flag.is_some() {
            keywords.shift_remove(exclusive);
        }
        let open = take(keywords, exclusive, spell).map(|limit| (limit, ""));
        open.or_else(|| Some((take(keywords, inclusive, spell)?, if flag == Some(true) { "" } else { "=" })))
    };
    between(side("minimum", "exclusiveMinimum"), SUBJECT, side("maximum", "exclusiveMaximum"))
}

/// Each limit comes with the `=` of its operator, or without.
fn between(low: Option<(String, &str)>, subject: &str, high: Option<(String, &str)>) -> Option<String> {
    Some(match (low, high) {
        (Some(low), Some(high)) if low == high && low.1 == "=" => format!("{subject} == {}", low.0),
        (Some((low, first)), Some((high, second))) => format!("{low} <{first} {subject} <{second} {high}"),
        (Some((low, equal)), None) => format!("{subject} >{equal} {low}"),
        (None, Some((high, equal))) => format!("{subject} <{equal} {high}"),
        (None, None) => return None,
    })
}

/// `noun` is the end of the two keywords' names.
pub(super) fn length(keywords: &mut Keywords, noun: &str) -> Option<String> {
    let spell = |limit: &Value| Some(i64::try_from(whole(limit)?).ok()?.to_string());
    let [least, most] =
        ["min", "max"].map(|end| Some((take(keywords, &format!("{end}{noun}"), &spell)?, "=")));
    between(least.filter(|(least, _)| least != "0"), &format!("len({SUBJECT})"), most)
}

impl Importer<'_> {
    pub(super) fn string(&mut self, keywords: &mut Keywords) -> Place {
        let (format, pattern) = (take_text(keywords, "format"), take_text(keywords, "pattern"));
        // Zod puts a pattern beside each format, which only spells the format out.
        let name = match (format.as_deref(), pattern.as_deref()) {
            (_, Some(DECIMAL_PATTERN)) if format.is_none() => return decimal(keywords),
            (Some("duration"), _) | (_, Some(DURATION_PATTERN)) => return Place::of(Kind::Plain("Duration")),
            (Some("date"), _) => return Place::of(Kind::Plain("Date")),
            (Some("date-time"), _) => return Place::of(Kind::Plain("DateTime")),
            (Some("email"), _) => "Email",
            (Some("uuid" | "uuid4"), _) => "Uuid",
            (Some("uri" | "url"), _) => "Url",
            _ => "str",
        };
        let mut place =
            Place { rules: Vec::from_iter(length(keywords, "Length")), ..Place::of(Kind::Plain(name)) };
        self.formats.extend((name != "str").then_some(name));
        match (name, pattern, format) {
            ("Url", ..) => {
                place.losses.push("a URI of another scheme than http or https, which `Url` refuses".into())
            }
            ("str", Some(pattern), _) => match Pattern::new(for_whole_text(&pattern)) {
                whole if let Some(fault) = whole.fault() => {
                    place.losses.push(format!("the pattern {}: {fault}", quoted(&pattern)))
                }
                whole => place.rules.push(format!("{SUBJECT}.matches({})", raw(whole.source()))),
            },
            ("str", None, Some(format)) => place.losses.push(format!("the format {}", quoted(&format))),
            _ => {}
        }
        place
    }
}

/// JSON Schema looks for a pattern anywhere in the text, and `matches` wants all of it.
fn for_whole_text(pattern: &str) -> String {
    const ANY: &str = r"[\s\S]*";
    let (mut depth, mut in_class, mut escaped, mut has_branches, mut ends_anchored) =
        (0, false, false, false, false);
    for letter in pattern.chars() {
        ends_anchored = letter == '$' && !escaped;
        match letter {
            _ if escaped => {}
            '[' | ']' => in_class = letter == '[',
            '(' | ')' if !in_class => depth += if letter == '(' { 1 } else { -1 },
            '|' => has_branches |= depth == 0 && !in_class,
            _ => {}
        }
        escaped = letter == '\\' && !escaped;
    }
    if has_branches {
        return format!("{ANY}(?:{pattern}){ANY}");
    }
    let body =
        if ends_anchored { pattern[..pattern.len() - 1].to_owned() } else { format!("{pattern}{ANY}") };
    body.strip_prefix('^').map_or_else(|| format!("{ANY}{body}"), String::from)
}
