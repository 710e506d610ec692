//! A type's fields or variants, and finding the one that a key names.

use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use ecow::EcoString;
use foldhash::HashMap;

use crate::{Field, Variant};

/// Up to this many members are quicker to scan than to look up.
const SCANNED: usize = 24;

/// It reads like a `Vec`, in declaration order.
#[derive(Clone, Debug)]
pub struct Members<T> {
    all: Vec<T>,
    /// Built by the first look-up among many.
    index: OnceLock<Box<Index>>,
}

#[derive(Clone, Debug, Default)]
struct Index {
    exact: HashMap<EcoString, usize>,
    /// By [`essence`]; `None` where several have it.
    loose: HashMap<String, Option<usize>>,
}

pub trait Named {
    fn wire_name(&self) -> &EcoString;
}

impl Named for Field {
    fn wire_name(&self) -> &EcoString {
        &self.wire_name
    }
}

impl Named for Variant {
    fn wire_name(&self) -> &EcoString {
        &self.wire_name
    }
}

impl<T: Named> Members<T> {
    #[inline]
    pub fn find_exact(&self, key: &str) -> Option<usize> {
        match self.index() {
            Some(index) => index.exact.get(key).copied(),
            None => self.iter().position(|member| member.wire_name() == key),
        }
    }

    /// The member whose wire name is `key`, or else the only one that is loosely so.
    pub fn find(&self, key: &str) -> Option<usize> {
        self.find_exact(key).or_else(|| {
            if let Some(index) = self.index() {
                return *index.loose.get(&essence(key).collect::<String>())?;
            }
            let mut matches = (0..self.len()).filter(|at| loose_eq(self[*at].wire_name(), key));
            matches.next().filter(|_| matches.next().is_none())
        })
    }

    #[inline]
    fn index(&self) -> Option<&Index> {
        (self.len() > SCANNED).then(|| &**self.index.get_or_init(|| Box::new(Index::of(self))))
    }
}

impl Index {
    fn of(members: &[impl Named]) -> Index {
        let mut index = Index::default();
        for (at, name) in members.iter().map(Named::wire_name).enumerate() {
            index.exact.entry(name.clone()).or_insert(at);
            index.loose.entry(essence(name).collect()).and_modify(|only| *only = None).or_insert(Some(at));
        }
        index.loose.remove("");
        index
    }
}

impl<T> Default for Members<T> {
    fn default() -> Members<T> {
        Vec::new().into()
    }
}

impl<T> From<Vec<T>> for Members<T> {
    fn from(all: Vec<T>) -> Members<T> {
        Members { all, index: OnceLock::new() }
    }
}

impl<T> FromIterator<T> for Members<T> {
    fn from_iter<I: IntoIterator<Item = T>>(members: I) -> Members<T> {
        Vec::from_iter(members).into()
    }
}

impl<'a, T> IntoIterator for &'a Members<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.all.iter()
    }
}

impl<T> Deref for Members<T> {
    type Target = Vec<T>;

    #[inline]
    fn deref(&self) -> &Vec<T> {
        &self.all
    }
}

impl<T> DerefMut for Members<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        self.index.take();
        &mut self.all
    }
}

impl<T: PartialEq> PartialEq for Members<T> {
    fn eq(&self, other: &Members<T>) -> bool {
        self.all == other.all
    }
}

/// Whether two names differ only in case, `_`, `-` or space. A mark that may carry meaning counts: a `-` at
/// either end (`A-` is not `A`), and any of them between digits (`1-2` is not `12`).
pub fn loose_eq(a: &str, b: &str) -> bool {
    if a == b {
        return true;
    }
    let initial = |name: &str| name.bytes().next().filter(u8::is_ascii_alphanumeric).map(|byte| byte | 0x20);
    if matches!((initial(a), initial(b)), (Some(a), Some(b)) if a != b) {
        return false;
    }
    essence(a).next().is_some() && essence(a).eq(essence(b))
}

fn essence(name: &str) -> impl Iterator<Item = char> {
    let name = name.trim_matches([' ', '_']);
    let bytes = name.as_bytes();
    let kept = move |(at, letter): (usize, char)| match letter {
        '_' | '-' | ' ' if at == 0 || at + 1 == bytes.len() => Some('-'),
        '_' | '-' | ' ' => (bytes[at - 1].is_ascii_digit() && bytes[at + 1].is_ascii_digit()).then_some('-'),
        _ if letter.is_ascii() => Some(letter.to_ascii_lowercase()),
        _ => letter.to_lowercase().next(),
    };
    name.char_indices().filter_map(kept)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_separators_do_not_count() {
        for (a, b) in [("unit_price", "Unit Price"), ("InProgress", "IN-PROGRESS"), ("_id", "ID"), ("É", "é")]
        {
            assert!(loose_eq(a, b), "{a} {b}");
        }
    }

    #[test]
    fn marks_with_a_meaning_count() {
        for (a, b) in [("A-", "A"), ("-1", "1"), ("1-2", "12"), ("_", " "), ("name", "names")] {
            assert!(!loose_eq(a, b), "{a} {b}");
        }
    }

    #[test]
    fn a_loose_match_has_to_be_the_only_one() {
        for others in [0, 2 * SCANNED] {
            let names = ["mb", "MB", "Unit Price", "_"]
                .map(String::from)
                .into_iter()
                .chain((0..others).map(|n| format!("v{n}")));
            let variants: Members<Variant> =
                names.map(|name| Variant { wire_name: name.into(), ..Variant::default() }).collect();
            let found = ["MB", "Mb", "unit_price", "_", " ", "price"].map(|key| variants.find(key));
            assert_eq!(found, [Some(1), None, Some(2), Some(3), None, None]);
        }
    }
}
