//! `JsonValue`: a JSON tree that keeps the text of its numbers. Unlike a [`Value`](crate::Value) it can
//! cross threads, and cloning it shares its containers.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use crate::compare::hash_in_any_order;
use crate::{Str, deeper};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Json {
    #[default]
    Null,
    Bool(bool),
    /// Valid JSON number text, as it was written.
    Number(Str),
    String(Str),
    Array(JsonArray),
    Object(JsonObject),
}

impl Json {
    pub fn string(text: impl Into<Str>) -> Json {
        Json::String(text.into())
    }

    pub fn array(items: impl IntoIterator<Item = Json>) -> Json {
        Json::Array(JsonArray(Arc::new(items.into_iter().collect())))
    }

    pub fn object<K: Into<Str>>(members: impl IntoIterator<Item = (K, Json)>) -> Json {
        let members = members.into_iter().map(|(key, value)| (key.into(), value)).collect();
        Json::Object(JsonObject(Arc::new(Members { members, index: OnceLock::new() })))
    }

    /// An object's member.
    pub fn get(&self, key: &str) -> Option<&Json> {
        match self {
            Json::Object(object) => object.get(key),
            _ => None,
        }
    }

    /// An array's item.
    pub fn at(&self, index: usize) -> Option<&Json> {
        match self {
            Json::Array(items) => items.get(index),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Json::String(text) => Some(text),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct JsonArray(Arc<Vec<Json>>);

impl JsonArray {
    pub fn make_mut(&mut self) -> &mut Vec<Json> {
        Arc::make_mut(&mut self.0)
    }
}

impl Deref for JsonArray {
    type Target = [Json];

    fn deref(&self) -> &[Json] {
        &self.0
    }
}

impl PartialEq for JsonArray {
    fn eq(&self, other: &JsonArray) -> bool {
        deeper(|| self.0 == other.0)
    }
}

impl Eq for JsonArray {}

impl Hash for JsonArray {
    fn hash<H: Hasher>(&self, state: &mut H) {
        deeper(|| self.0.hash(state));
    }
}

impl Drop for JsonArray {
    fn drop(&mut self) {
        if let Some(items) = Arc::get_mut(&mut self.0) {
            deeper(|| items.clear());
        }
    }
}

/// Members in document order. A defective answer may repeat a key, and then both members are kept.
#[derive(Clone, Debug)]
pub struct JsonObject(Arc<Members>);

#[derive(Clone, Debug)]
struct Members {
    members: Vec<(Str, Json)>,
    /// Built by the first look-up in a large object; most objects are small or only walked.
    index: OnceLock<HashMap<Str, usize>>,
}

impl JsonObject {
    const SCANNED: usize = 16;

    /// The first member with this key.
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.position(key).map(|position| &self[position].1)
    }

    pub fn position(&self, key: &str) -> Option<usize> {
        if self.len() <= JsonObject::SCANNED {
            return self.iter().position(|(name, _)| name == key);
        }
        let positions = || self.iter().enumerate().rev().map(|(at, (name, _))| (name.clone(), at)).collect();
        self.0.index.get_or_init(positions).get(key).copied()
    }

    pub fn make_mut(&mut self) -> &mut Vec<(Str, Json)> {
        let inner = Arc::make_mut(&mut self.0);
        inner.index.take();
        &mut inner.members
    }
}

impl Deref for JsonObject {
    type Target = [(Str, Json)];

    fn deref(&self) -> &[(Str, Json)] {
        &self.0.members
    }
}

/// The order of members does not count, unless a key is repeated.
impl PartialEq for JsonObject {
    fn eq(&self, other: &JsonObject) -> bool {
        if self.len() != other.len() {
            return false;
        }
        if self.iter().zip(other.iter()).all(|(ours, theirs)| ours.0 == theirs.0) {
            return deeper(|| **self == **other);
        }
        let is_matched = |(at, (key, value)): (usize, &(Str, Json))| {
            self.position(key) == Some(at) && other.get(key) == Some(value)
        };
        deeper(|| self.iter().enumerate().all(is_matched))
    }
}

impl Eq for JsonObject {}

impl Hash for JsonObject {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(hash_in_any_order(self.iter()));
    }
}

impl Drop for JsonObject {
    fn drop(&mut self) {
        if let Some(inner) = Arc::get_mut(&mut self.0) {
            deeper(|| inner.members.clear());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_key_does_not_stand_in_for_another() {
        let object = |keys: [&str; 2]| Json::object(keys.map(|key| (key, Json::Null)));
        assert_eq!(object(["a", "b"]), object(["b", "a"]));
        assert_eq!(object(["a", "a"]), object(["a", "a"]));
        assert_ne!(object(["a", "a"]), object(["a", "b"]));
        assert_ne!(object(["a", "b"]), object(["a", "a"]));
    }
}
