//! Picks the answer among several candidates, if only one can be meant.

use std::ops::Range;

use sema_value::{Json, Value};

use super::Document;
use super::bare::is_type_word;
use super::flaw::{Flaw, Why};
use super::guide::{Guide, Target};
use crate::build::candidate;
use crate::tape::{Item, Kind};
use crate::{FixKind, Stage};

/// Builds a candidate: its value, or the earliest stage at which it has a defect.
pub(crate) type Judge<'j> = dyn FnMut(Item) -> Result<Value, Stage> + 'j;

pub(super) struct Candidate<'t> {
    pub document: Document<'t>,
    pub span: Range<usize>,
    pub flaw: Option<Flaw>,
}

/// A candidate that could be read, as the type sees it.
struct Reading {
    index: usize,
    json: Json,
    outcome: Result<Value, Stage>,
}

impl Reading {
    fn has_shape(&self) -> bool {
        !matches!(self.outcome, Err(Stage::R1))
    }

    fn is_same(&self, other: &Reading) -> bool {
        self.json == other.json || self.outcome.is_ok() && self.outcome == other.outcome
    }

    fn size(&self) -> usize {
        members(&self.json).len()
    }

    /// Whether a fragment adds nothing to the answer. One before it may be a draft with other values; one after it
    /// may be a correction.
    fn is_covered_by(&self, answer: &Reading, guide: Guide) -> bool {
        let is_draft = self.index < answer.index;
        if !matches!((&self.json, &answer.json), (Json::Object(_), Json::Object(_))) {
            let is_echo = |whole: &Json, part: &Json| matches!(whole, Json::Array(items) if items.len() <= 64 && items.contains(part));
            let holds_objects =
                |json: &Json| matches!(json, Json::Object(_)) || matches!(json.at(0), Some(Json::Object(_)));
            return is_draft && guide.is_sequence()
                || !holds_objects(&self.json)
                || is_echo(&answer.json, &self.json);
        }
        let mut known = members(&self.json).iter().filter(|(key, value)| {
            guide.admits(key) && (*value != Json::Null || answer.json.get(key).is_some())
        });
        known.all(|(key, value)| answer.json.get(key).is_some_and(|given| is_draft || given == value))
    }
}

fn members(json: &Json) -> &[(sema_value::Str, Json)] {
    if let Json::Object(members) = json { members } else { &[] }
}

pub(super) fn choose<'t>(
    mut candidates: Vec<Candidate<'t>>,
    target: Target,
    judge: &mut Judge,
) -> Result<Document<'t>, Flaw> {
    let mut fixes = Vec::new();
    if candidates.len() > 1 {
        let (echoes, answers): (Vec<_>, Vec<_>) =
            candidates.into_iter().partition(|it| it.is_echo(target, judge));
        fixes.extend(
            echoes.iter().filter(|_| !answers.is_empty()).map(|echo| (FixKind::SchemaEcho, echo.span.start)),
        );
        candidates = if answers.is_empty() { echoes } else { answers };
    }
    if let Some(flaw) = candidates.iter_mut().find_map(|candidate| candidate.flaw.take()) {
        return Err(flaw);
    }
    let chosen =
        if candidates.len() == 1 { 0 } else { only_answer(&mut candidates, target, judge, &mut fixes)? };
    let mut document = candidates.swap_remove(chosen).document;
    fixes.into_iter().for_each(|(kind, at)| document.fixes.add(kind, at));
    Ok(document)
}

fn only_answer(
    candidates: &mut [Candidate],
    target: Target,
    judge: &mut Judge,
    fixes: &mut Vec<(FixKind, usize)>,
) -> Result<usize, Flaw> {
    let read = |(index, it): (usize, &mut Candidate)| {
        let (root, fixes) = (it.document.root, it.document.fixes.clone());
        target.unwrap(&mut it.document);
        let item = it.document.item();
        let json = target.ty.map_or_else(|| item.to_json(), |ty| candidate(target.types, ty, item));
        let reading = Reading { index, json, outcome: judge(item) };
        (it.document.root, it.document.fixes) = (root, fixes);
        reading
    };
    let readings: Vec<Reading> = candidates.iter_mut().enumerate().map(read).collect();
    let fullest = || readings.iter().rev().max_by_key(|reading| reading.size());
    let answer = readings.iter().find(|reading| reading.has_shape()).or_else(fullest).unwrap_or(&readings[0]);
    for other in readings.iter().filter(|other| other.index != answer.index) {
        let is_fragment = !other.has_shape() && (answer.has_shape() || other.size() < answer.size());
        let kind = if other.is_same(answer) {
            FixKind::RepeatedAnswer
        } else if is_fragment && other.is_covered_by(answer, target.guide) {
            FixKind::Surroundings
        } else {
            let why = Why::Said("this is a second answer that differs from the first; give exactly one");
            return Err(Flaw::new(candidates[other.index.max(answer.index)].span.clone(), why));
        };
        fixes.push((kind, candidates[other.index].span.start));
    }
    Ok(answer.index)
}

impl Candidate<'_> {
    /// Whether it repeats the schema or a template of the answer, and so is none itself.
    fn is_echo(&self, target: Target, judge: &mut Judge) -> bool {
        if self.document.tape.0.is_empty() {
            return false;
        }
        let item = self.document.item();
        let mut is_no_value = || self.flaw.is_some() || judge(item).is_err();
        self.is_schema(target) && (!target.guide.admits("type") || is_no_value())
            || is_template(item) && is_no_value()
    }

    pub fn is_schema(&self, target: Target) -> bool {
        let item = self.document.item();
        let has = |key: &str| item.get(key).filter(|_| !target.guide.declares(key));
        let is_typed = item.get("type").is_some_and(|ty| matches!(ty.text(), "object" | "array" | "string"));
        let has_parts = ["properties", "items", "prefixItems", "additionalProperties", "enum"]
            .into_iter()
            .any(|key| has(key).is_some());
        let is_described = |(_, part): (Item, Item)| {
            ["type", "$ref", "anyOf", "enum"].iter().any(|key| part.get(key).is_some())
        };
        let describes =
            |object: Item| object.members().next().is_some() && object.members().all(is_described);
        is_typed && has_parts
            || has("$defs").is_some()
            || has("properties").is_some_and(describes)
            || describes(item)
                && item.members().all(|(_, part)| {
                    part.get("type")
                        .is_none_or(|ty| is_type_word(ty.text()) || matches!(ty.text(), "array" | "object"))
                })
    }
}

/// Whether every value in it is a placeholder or the name of a type.
fn is_template(item: Item) -> bool {
    let mut leaves = Vec::new();
    let mut stack = vec![item];
    while let Some(item) = stack.pop() {
        match item.kind() {
            Kind::Array => stack.extend(item.children()),
            Kind::Object => stack.extend(item.members().map(|(_, value)| value)),
            _ => leaves.push(item),
        }
    }
    let is_placeholder = |leaf: &Item| {
        let text = leaf.text();
        let first_word = text.split([' ', ';', '|', '?', '(']).next().unwrap_or_default();
        let is_marked =
            text.starts_with('<') && text.ends_with('>') || matches!(text, "..." | "…" | "?" | "_");
        is_marked
            || is_type_word(first_word)
            || leaf.kind() == Kind::Unreadable
                && text.chars().all(char::is_alphabetic)
                && !text.eq_ignore_ascii_case("nan")
    };
    !leaves.is_empty() && leaves.iter().all(is_placeholder)
}
