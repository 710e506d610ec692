//! One place of a schema that Sema wrote, with its `$ref` followed and its `null` peeled off.

use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::keywords::*;

/// What a place holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Any,
    Null,
    Bool,
    Integer,
    F32,
    Float,
    Str,
    Decimal,
    Date,
    DateTime,
    Duration,
    List,
    Tuple,
    Dict,
    Struct,
    /// An enum in which some variant has fields.
    Variants,
}

pub(super) struct View<'a> {
    pub nullable: bool,
    pub reference: Option<&'a str>,
    /// The place as written, then what stands beside `null`, then what that refers to.
    layers: [&'a Value; 3],
}

impl<'a> View<'a> {
    pub fn of(root: &'a Value, place: &'a Value) -> View<'a> {
        let inner = place["anyOf"].get(0).filter(|_| place["anyOf"][1]["type"] == "null");
        let own = inner.unwrap_or(place);
        let reference = own["$ref"].as_str();
        let target = reference.and_then(|pointer| root.pointer(pointer.strip_prefix('#')?));
        View { nullable: inner.is_some(), reference, layers: [place, own, target.unwrap_or(own)] }
    }

    /// A keyword, or `null`.
    pub fn get(&self, keyword: &str) -> &'a Value {
        self.layers.iter().find_map(|layer| layer.get(keyword)).unwrap_or(&Value::Null)
    }

    /// The items of a keyword's list, in every layer.
    pub fn list(&self, keyword: &str) -> Vec<&'a Value> {
        let mut layers = self.layers.to_vec();
        layers.dedup_by(|one, other| std::ptr::eq(*one, *other));
        layers.into_iter().filter_map(|layer| layer[keyword].as_array()).flatten().collect()
    }

    pub fn descriptions(&self) -> [&'a Value; 2] {
        let [own, named] = [self.layers[0], self.layers[2]].map(|layer| &layer["description"]);
        if self.reference.is_some() { [own, named] } else { [own, &Value::Null] }
    }

    pub fn kind(&self) -> Kind {
        let has = |keyword| !self.get(keyword).is_null();
        match (self.get("type").as_str(), self.get("format").as_str(), self.get("pattern").as_str()) {
            (Some("null"), ..) => Kind::Null,
            (Some("boolean"), ..) => Kind::Bool,
            (Some("integer"), ..) | (Some("string"), _, Some(INTEGER_KEY_PATTERN)) => Kind::Integer,
            (Some("number"), Some("float"), _) => Kind::F32,
            (Some("number"), ..) => Kind::Float,
            (Some("string"), Some("date"), _) => Kind::Date,
            (Some("string"), Some("date-time"), _) => Kind::DateTime,
            (Some("string"), _, Some(DECIMAL_PATTERN)) => Kind::Decimal,
            (Some("string"), _, Some(DURATION_PATTERN)) => Kind::Duration,
            (Some("string"), ..) => Kind::Str,
            (Some("array"), ..) if has("items") => Kind::List,
            (Some("array"), ..) => Kind::Tuple,
            (Some("object"), ..) if has("properties") => Kind::Struct,
            (Some("object"), ..) => Kind::Dict,
            _ if has("oneOf") => Kind::Variants,
            _ => Kind::Any,
        }
    }

    pub fn spelled(&self) -> &'a str {
        match self.kind() {
            Kind::Any => "JsonValue",
            Kind::Null => "None",
            Kind::Bool => "bool",
            Kind::Integer => "an integer",
            Kind::F32 => "f32",
            Kind::Float => "float",
            Kind::Decimal => "Decimal",
            Kind::Date => "Date",
            Kind::DateTime => "DateTime",
            Kind::Duration => "Duration",
            Kind::List => "a list",
            Kind::Tuple => "a tuple",
            Kind::Dict => "a dict",
            Kind::Str | Kind::Struct | Kind::Variants => self.get("title").as_str().unwrap_or("str"),
        }
    }

    /// The variants of an enum or the members of a closed set, as JSON text, each with its own schema if it has one.
    pub fn choices(&self) -> Option<IndexMap<String, &'a Value>> {
        let tag = |branch: &Value| branch.get("const").unwrap_or(&branch["required"][0]).to_string();
        let variants: IndexMap<_, _> =
            self.list("oneOf").into_iter().map(|branch| (tag(branch), branch)).collect();
        let own = |member: &Value| variants.get(&member.to_string()).copied().unwrap_or(&Value::Null);
        match self.get("enum").as_array() {
            Some(members) => Some(members.iter().map(|member| (member.to_string(), own(member))).collect()),
            None => (!variants.is_empty()).then_some(variants),
        }
    }

    pub fn narrows_enum(&self) -> bool {
        self.layers[1].get("enum").is_some()
    }

    /// A bound and whether it is exclusive. That of an integer is always there, and inclusive.
    pub fn bound(&self, side: Side) -> Option<(Value, bool)> {
        let written = self.layers.iter().find_map(|layer| side.limit(layer.as_object()?));
        if self.kind() != Kind::Integer {
            return written.map(|(limit, exclusive)| (limit.clone(), exclusive));
        }
        let (end, step) = if side == Side::Low { (i64::MIN, 1) } else { (i64::MAX, -1) };
        let limit = written.and_then(|(limit, exclusive)| {
            Some(limit.as_number()?.as_i128()? + i128::from(exclusive) * step)
        });
        Some((limit.and_then(serde_json::Number::from_i128).map_or(json!(end), Value::from), false))
    }

    /// The patterns and the rules in words, each as a message shows it; those of a struct only if `with_named`.
    pub fn rules(&self, with_named: bool) -> Vec<String> {
        let patterns =
            [self.get("pattern")].into_iter().chain(self.list("allOf").into_iter().map(|it| &it["pattern"]));
        let patterns = patterns.filter(|_| self.kind() == Kind::Str).filter_map(Value::as_str);
        let own = self.layers[1][RULES_KEY].as_array().into_iter().flatten().collect();
        let rules: Vec<&Value> = if with_named { self.list(RULES_KEY) } else { own };
        let rules = rules.into_iter().filter_map(|it| it.get("rule").unwrap_or(&it["claim"]).as_str());
        let mut all: Vec<String> = patterns.map(|pattern| format!("the pattern `{pattern}`")).collect();
        all.extend(rules.map(|rule| format!("the rule `{rule}`")));
        all.extend((*self.get("uniqueItems") == true).then(|| "the rule that no item repeats".into()));
        all
    }
}
