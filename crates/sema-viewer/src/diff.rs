//! What a round changed, path by path.

use sema_value::{Json, deeper};
use sema_wire::{Path, Segment};
use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct Change {
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

pub(crate) fn changes(before: &Json, after: &Json) -> Vec<Change> {
    let mut found = Vec::new();
    compare(&mut Path::default(), Some(before), Some(after), &mut found);
    found
}

fn compare(path: &mut Path, before: Option<&Json>, after: Option<&Json>, found: &mut Vec<Change>) {
    let mut inner = |segment, before, after| {
        path.0.push(segment);
        deeper(|| compare(path, before, after, found));
        path.0.pop();
    };
    match (before, after) {
        _ if before == after => {}
        // The wire format leaves `None` out.
        (Some(Json::Null), None) => {}
        (Some(Json::Object(old)), Some(Json::Object(new))) => {
            let added = new.iter().filter(|(key, _)| old.get(key).is_none());
            old.iter()
                .chain(added)
                .for_each(|(key, _)| inner(Segment::Key(key.clone()), old.get(key), new.get(key)));
        }
        (Some(Json::Array(old)), Some(Json::Array(new))) => {
            (0..old.len().max(new.len())).for_each(|at| inner(Segment::Index(at), old.get(at), new.get(at)));
        }
        _ => found.push(Change {
            path: path.to_string(),
            before: before.map(Json::spaced),
            after: after.map(Json::spaced),
        }),
    }
}
