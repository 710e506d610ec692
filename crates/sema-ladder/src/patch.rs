//! Merges a model's patch into a candidate. Whatever shape the answer has, only opened paths change.

use sema_schema::{VALUE_KEY, is_wrapped};
use sema_value::{Json, Str, deeper};
use sema_wire::{Path, Segment, loose_eq};

use crate::opening::{Document, Opening};

/// The merged candidate, or the path for which the answer gives two different values.
pub(crate) fn merge(document: Document, openings: &[Opening], answer: &Json) -> Result<Json, Path> {
    let mut reader = Reader { document, openings, writes: Vec::new() };
    reader.read(&Path::default(), answer);
    // A write inside an opened container goes on top of a write of the container.
    reader.writes.sort_by_key(|(path, _)| path.0.len());
    let mut written = foldhash::HashMap::default();
    let mut merged = document.json.clone();
    for (path, value) in &reader.writes {
        if written.insert(path, value).is_some_and(|other| other != value) {
            return Err(path.clone());
        }
        let is_unknown = path.place(document.types, document.target).is_none();
        write(&mut merged, &path.0, (!is_unknown || **value != Json::Null).then_some(value));
    }
    Ok(merged)
}

struct Reader<'a> {
    document: Document<'a>,
    openings: &'a [Opening],
    writes: Vec<(Path, &'a Json)>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, path: &Path, answer: &'a Json) {
        if self.openings.iter().any(|opening| path.starts_with(&opening.path)) {
            self.writes.push((path.clone(), answer));
            return;
        }
        match answer {
            _ if !self.is_open(path) => {}
            Json::Object(members) => {
                for (key, value) in members.iter() {
                    if let Some(path) = self.resolve(path, key) {
                        deeper(|| self.read(&path, value));
                    }
                }
            }
            Json::Array(items) => {
                let Some(Json::Array(old)) = path.find(self.document.json) else { return };
                for (index, item) in items.iter().enumerate().take(old.len()) {
                    let path = path.join(Segment::Index(index));
                    if self.is_open(&path) && self.is_in_place(&path, index, items, old) {
                        deeper(|| self.read(&path, item));
                    }
                }
            }
            _ => {}
        }
    }

    fn is_open(&self, path: &Path) -> bool {
        self.openings.iter().any(|opening| opening.overlaps(path))
    }

    /// Whether the answer's item at an index stands for the candidate's. A model that writes a whole list again
    /// may drop, add or reorder items, and then that index holds another item's value.
    fn is_in_place(&self, path: &Path, index: usize, items: &[Json], old: &[Json]) -> bool {
        let item = &items[index];
        let came_from = |other: usize| {
            let has_left = other != index && items[other] != old[other];
            has_left && (*item == old[other] || self.is_same_item(path, item, &old[other]))
        };
        self.is_same_item(path, item, &old[index])
            || items.len() == old.len() && !(0..old.len()).any(came_from)
    }

    /// Whether the two share closed members, and agree on all of those.
    fn is_same_item(&self, path: &Path, item: &Json, before: &Json) -> bool {
        let Json::Object(members) = item else { return false };
        let mut closed =
            (members.iter().filter(|(key, _)| !self.is_open(&path.join(Segment::Key(key.clone())))))
                .filter_map(|(key, value)| Some(before.get(key)? == value))
                .peekable();
        closed.peek().is_some() && closed.all(|agrees| agrees)
    }

    /// The path that a key of the answer stands for: a member's name, a whole path, or a wrapper.
    fn resolve(&self, base: &Path, key: &Str) -> Option<Path> {
        let as_flat = self.openings.iter().find(|opening| base.is_root() && opening.slot.key == *key);
        let member = self.member(base, key);
        if let Some(opening) = as_flat {
            return Some(opening.path.clone());
        }
        if self.is_open(&member) || member.find(self.document.json).is_some() {
            return Some(member);
        }
        let segments = parse(key)?;
        let skipped = usize::from(base.is_root() && self.is_wrapper(segments.first()?));
        Some(segments[skipped..].iter().fold(base.clone(), |path, segment| match segment {
            Segment::Key(key) => self.member(&path, key),
            index => path.join(index.clone()),
        }))
    }

    fn is_wrapper(&self, segment: &Segment) -> bool {
        let Document { types, target, json } = self.document;
        let Segment::Key(key) = segment else { return false };
        let member = self.member(&Path::default(), key);
        let is_named = key == VALUE_KEY && is_wrapped(types, target) || loose_eq(key, &types.name(target));
        is_named && member.find(json).is_none() && member.place(types, target).is_none()
    }

    /// The member under `base`, with a field's name in its wire spelling.
    fn member(&self, base: &Path, key: &Str) -> Path {
        let is_present = base.find(self.document.json).is_some_and(|json| json.get(key).is_some());
        let fields = self.document.fields_at(base).filter(|_| !is_present);
        let name =
            fields.and_then(|(_, _, fields)| Some(&fields[fields.find(key)?].wire_name)).unwrap_or(key);
        base.join(Segment::Key(name.clone()))
    }
}

/// The inverse of a path's `Display`.
fn parse(text: &str) -> Option<Vec<Segment>> {
    let (mut segments, mut rest) = (Vec::new(), text);
    while !rest.is_empty() && segments.len() <= 512 {
        if let Some(quoted) = rest.strip_prefix('[').filter(|inner| inner.starts_with('"')) {
            let mut strings = serde_json::Deserializer::from_str(quoted).into_iter::<String>();
            segments.push(Segment::Key(strings.next()?.ok()?.into()));
            rest = quoted[strings.byte_offset()..].strip_prefix(']')?;
        } else if let Some(inner) = rest.strip_prefix('[') {
            let (index, after) = inner.split_once(']')?;
            segments.push(Segment::Index(index.parse().ok()?));
            rest = after;
        } else {
            let name = if segments.is_empty() { rest } else { rest.strip_prefix('.')? };
            let end = name.find(['.', '[']).unwrap_or(name.len());
            segments.push(Segment::Key(name[..end].into()));
            rest = &name[end..];
        }
    }
    rest.is_empty().then_some(segments)
}

/// Sets a member or an item, or removes a member. Where the container is not there, nothing changes.
fn write(json: &mut Json, path: &[Segment], value: Option<&Json>) {
    match (json, path, value) {
        (json, [], Some(value)) => *json = value.clone(),
        (Json::Object(object), [Segment::Key(key)], _) => {
            let position = object.position(key).unwrap_or(object.len());
            let members = object.make_mut();
            // A repeated key goes with all its copies.
            members.retain(|(name, _)| name != key);
            members.splice(position..position, value.map(|value| (key.clone(), value.clone())));
        }
        (Json::Object(object), [Segment::Key(key), rest @ ..], _) => {
            if let Some(position) = object.position(key) {
                deeper(|| write(&mut object.make_mut()[position].1, rest, value));
            }
        }
        (Json::Array(items), [Segment::Index(index), rest @ ..], _) if *index < items.len() => {
            deeper(|| write(&mut items.make_mut()[*index], rest, value));
        }
        _ => {}
    }
}
