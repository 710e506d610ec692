//! Rules and types in plain words, for a model to read.

use sema_base::counted;

use crate::place::{Place, gates};
use crate::{Bound, Clause, Field, IntType, Test, Type, TypeId, Types};

/// Joins phrases into running text, with a full stop between two where the first has none.
pub(crate) fn sentences(phrases: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut text = String::new();
    for phrase in phrases {
        if !text.is_empty() {
            text.push_str(if text.ends_with(['.', '!', '?', ':']) { " " } else { ". " });
        }
        text.push_str(phrase.as_ref());
    }
    text
}

/// What a place demands beyond its shape and its closed set, such as `from 0 to 130`.
pub(crate) fn limits(place: &Place) -> Vec<String> {
    let mut limits = Vec::new();
    let has_range = place.rules().any(|rule| matches!(rule.test, Test::Range { .. } | Test::OneOf(_)));
    match place.ty {
        Type::Int(IntType::U32 | IntType::U64) if !has_range => limits.push("at least 0".into()),
        Type::Int(int @ (IntType::I8 | IntType::I16 | IntType::U8 | IntType::U16)) if !has_range => {
            limits.push(format!("from {} to {}", int.range().start(), int.range().end()));
        }
        Type::Set(_) => limits.push("no repeats".into()),
        _ => {}
    }
    limits.extend(place.rules().filter_map(|rule| match &rule.test {
        Test::Range { min, max } => Some(range(min.as_ref(), max.as_ref(), place.ty)),
        Test::Length { min, max } => {
            length(*min, *max, if *place.ty == Type::Str { "character" } else { "item" })
        }
        Test::Pattern(pattern) => Some(format!("matches the pattern {}", pattern.source())),
        Test::OneOf(_) if place.closed_set().is_some() => None,
        Test::OneOf(members) => {
            let members: Vec<String> = members.iter().map(|member| member.to_string()).collect();
            Some(format!("one of {}", members.join(", ")))
        }
        Test::Hook(_) => Some(format!("must satisfy {}", rule.text)),
    }));
    limits
}

/// The words about a place in which a value may stand: its descriptors and its bounds. There are none for a closed
/// set, all of whose values are stated.
pub fn stated_values(types: &Types, ty: TypeId, field: Option<&Field>) -> Option<Vec<String>> {
    let place = Place::under(types, ty, field.map(|field| &field.contract));
    let bounds = place.rules().filter_map(|rule| match &rule.test {
        Test::Range { min, max } => Some(sides(min.as_ref(), max.as_ref(), place.ty)),
        _ => None,
    });
    let is_closed =
        matches!(place.ty, Type::Enum(_)) || place.rules().any(|rule| matches!(rule.test, Test::OneOf(_)));
    (!is_closed).then(|| place.sems().map(String::from).chain(bounds).collect())
}

fn range(min: Option<&Bound>, max: Option<&Bound>, ty: &Type) -> String {
    match (min, max) {
        (Some(min), Some(max)) if min.inclusive && max.inclusive => {
            format!("from {} to {}", limit(min, ty), limit(max, ty))
        }
        _ => sides(min, max, ty),
    }
}

/// Such as `at least 0 and less than 10`.
pub(crate) fn sides(min: Option<&Bound>, max: Option<&Bound>, ty: &Type) -> String {
    let side = |bound: &Bound, words: [&str; 2]| {
        format!("{} {}", words[usize::from(bound.inclusive)], limit(bound, ty))
    };
    let low = min.map(|bound| side(bound, ["more than", "at least"]));
    let high = max.map(|bound| side(bound, ["less than", "at most"]));
    Vec::from_iter(low.into_iter().chain(high)).join(" and ")
}

fn limit(bound: &Bound, ty: &Type) -> String {
    if *ty == Type::F32 { bound.limit.to_json(true).to_string() } else { bound.limit.to_string() }
}

fn length(min: u64, max: Option<u64>, unit: &str) -> Option<String> {
    let count = |count: u64| counted(count, unit);
    Some(match (min, max) {
        (0, None) => return None,
        (1, None) => "not empty".into(),
        (min, None) => format!("at least {}", count(min)),
        (min, Some(max)) if min == max => format!("exactly {}", count(max)),
        (0, Some(max)) => format!("at most {}", count(max)),
        (min, Some(max)) => format!("{min} to {}", count(max)),
    })
}

/// How a type that travels as a string is spelled. No sample value is shown, since a small model would copy it.
pub(crate) fn spelling(ty: &Type) -> Option<&'static str> {
    Some(match ty {
        Type::Decimal => "decimal number in a string",
        Type::Date => "date as YYYY-MM-DD",
        Type::DateTime => "date and time as YYYY-MM-DDThh:mm:ss and then Z or the UTC offset",
        Type::Duration => "ISO 8601 duration as PT#H#M#S",
        _ => return None,
    })
}

/// Each clause that a value has to pass, with its reason if it has one.
pub fn clauses_in_words(clauses: &[Clause]) -> Vec<String> {
    let in_words = |clause: &Clause| match &clause.why {
        Some(why) => format!("{why} ({})", clause.text),
        None => clause.text.to_string(),
    };
    gates(clauses).map(in_words).collect()
}
