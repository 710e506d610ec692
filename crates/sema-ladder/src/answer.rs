//! Reads the answers that are not a whole JSON value: plain text, a patch, and giving up.

use sema_schema::{UNFIXABLE_KEY, VALUE_KEY};
use sema_value::Json;
use sema_wire::{Defect, DefectKind, Failure, Fix, Path, Segment, Stage, read_json, read_object};

use crate::opening::Opening;

/// The reason, if the answer is `{"_unfixable": "why"}`.
pub(crate) fn reason_to_give_up(answer: &str) -> Option<String> {
    if !answer.contains(UNFIXABLE_KEY) {
        return None;
    }
    match read_object(answer, &[UNFIXABLE_KEY]).ok()?.0.get(UNFIXABLE_KEY)? {
        Json::Null | Json::Bool(false) => None,
        Json::String(why) => Some(why.trim().to_string()).filter(|why| !why.is_empty() && why != "null"),
        other => Some(other.spaced()),
    }
}

/// The text of an answer for a target built on `str`, without the reasoning in front of it.
pub(crate) fn plain_text(answer: &str) -> Result<Json, Box<Failure>> {
    let opens_with_thought = answer.trim_start().starts_with("<think>");
    let text = match answer.split_once("</think>") {
        // Some chat templates write the opening tag themselves.
        Some((thought, rest)) if opens_with_thought || !thought.contains("<think>") => rest,
        _ if opens_with_thought => "",
        _ => answer,
    };
    match text.trim() {
        "" => Err(syntax(Path::default(), "the answer is empty")),
        text => Ok(Json::string(text)),
    }
}

pub(crate) fn patch(answer: &str, openings: &[Opening]) -> Result<(Json, Vec<Fix>), Box<Failure>> {
    if let Ok(json @ (Json::Object(_) | Json::Array(_))) = read_json(answer) {
        return Ok((json, Vec::new()));
    }
    let first_name = |opening: &'_ Opening| match opening.path.0.first() {
        Some(Segment::Key(name)) => name.clone(),
        _ => VALUE_KEY.into(),
    };
    let names: Vec<_> =
        openings.iter().flat_map(|opening| [opening.slot.key.clone(), first_name(opening)]).collect();
    read_object(answer, &names.iter().map(|name| name.as_str()).collect::<Vec<_>>())
}

pub(crate) fn syntax(path: Path, message: &str) -> Box<Failure> {
    Box::new(Defect::new(Stage::R0, DefectKind::Syntax, path, message).into())
}
