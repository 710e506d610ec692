//! What a patch round shows of the last candidate. Its size does not grow with the accepted fields.

use sema_base::clipped;
use sema_value::{Json, deeper};
use sema_wire::{Path, Segment};

use crate::opening::Opening;

/// In characters: an accepted value, all of those together, and an opened value.
const ACCEPTED: usize = 60;
const DIGEST: usize = 600;
const OPENED: usize = 4_000;

/// A candidate cut down to the opened paths, and as much of the rest as gives them a context.
pub(crate) fn digest(candidate: &Json, openings: &[Opening], shows_opened: bool) -> Json {
    Digest { openings, shows_opened, left: DIGEST }.of(&mut Path::default(), candidate).unwrap_or_default()
}

struct Digest<'a> {
    openings: &'a [Opening],
    shows_opened: bool,
    /// Characters still to spend on accepted values.
    left: usize,
}

impl Digest<'_> {
    fn of(&mut self, path: &mut Path, json: &Json) -> Option<Json> {
        if self.openings.iter().any(|opening| opening.path == *path) {
            return self.shows_opened.then(|| shortened(json, OPENED));
        }
        let mut part = |segment: Segment, value: &Json, name_length: usize| {
            path.0.push(segment);
            let is_open = self.openings.iter().any(|opening| opening.overlaps(path));
            let part =
                if is_open { deeper(|| self.of(path, value)) } else { self.accepted(value, name_length) };
            path.0.pop();
            part
        };
        Some(match json {
            Json::Object(members) => Json::object(members.iter().filter_map(|(key, value)| {
                Some((key.clone(), part(Segment::Key(key.clone()), value, key.len())?))
            })),
            Json::Array(items) => {
                let mut parts = Vec::new();
                let shown =
                    items.iter().enumerate().map(|(at, item)| (at, part(Segment::Index(at), item, 0)));
                let mut next = 0;
                for (at, item) in shown.filter_map(|(at, item)| Some((at, item?))) {
                    parts.extend(gap(next, at).into_iter().chain([item]));
                    next = at + 1;
                }
                Json::array(parts.into_iter().chain(gap(next, items.len())))
            }
            other => other.clone(),
        })
    }

    fn accepted(&mut self, value: &Json, name_length: usize) -> Option<Json> {
        let short = (self.left > 0).then(|| shortened(value, ACCEPTED))?;
        self.left = self.left.saturating_sub(name_length + short.spaced().len());
        Some(short)
    }
}

/// Stands for the items from `start` up to `end`, so that the indices of the others can still be told.
fn gap(start: usize, end: usize) -> Option<Json> {
    (start < end).then(|| Json::string(format!("… items {start} to {}", end - 1)))
}

fn shortened(json: &Json, limit: usize) -> Json {
    match json {
        Json::String(text) => Json::string(clipped(text, limit)),
        _ => match json.spaced() {
            text if text.len() > 2 * limit => Json::string(clipped(&text, limit)),
            _ => json.clone(),
        },
    }
}
