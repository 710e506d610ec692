//! Matching keys and variants to the names that a type declares.

use sema_schema::{Field, Type, TypeId, Types, Variant};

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

pub(crate) trait Named {
    fn wire_name(&self) -> &str;
}

impl Named for Field {
    fn wire_name(&self) -> &str {
        &self.wire_name
    }
}

impl Named for Variant {
    fn wire_name(&self) -> &str {
        &self.wire_name
    }
}

impl Named for &str {
    fn wire_name(&self) -> &str {
        self
    }
}

#[inline]
pub(crate) fn find_exact(names: &[impl Named], key: &str) -> Option<usize> {
    names.iter().position(|name| name.wire_name() == key)
}

/// The name that is `key`, or else the only one that is loosely so.
pub(crate) fn find(names: &[impl Named], key: &str) -> Option<usize> {
    find_exact(names, key).or_else(|| {
        let mut matches = (0..names.len()).filter(|index| loose_eq(names[*index].wire_name(), key));
        matches.next().filter(|_| matches.next().is_none())
    })
}

/// Whether `key` is the name of the type or of one that it is an alias of, with or without type arguments.
pub(crate) fn names_type(types: &Types, ty: TypeId, key: &str) -> bool {
    let is =
        |name: &str| loose_eq(name, key) || name.split_once('[').is_some_and(|(name, _)| loose_eq(name, key));
    match &types[ty] {
        Type::Struct(record) => is(&record.name),
        Type::Enum(choice) => is(&choice.name),
        Type::Alias(alias) => is(&alias.name) || names_type(types, alias.base, key),
        Type::Option(inner) => names_type(types, *inner, key),
        // An alias with no contract stands beside its base in the table, and nothing refers to it.
        _ => types.iter().any(|(_, other)| matches!(other, Type::Alias(alias) if alias.base == ty && alias.contract == Default::default() && is(&alias.name))),
    }
}

/// The names as a message lists them.
pub(crate) fn listed(names: &[impl Named]) -> String {
    const SHOWN: usize = 24;
    let shown: Vec<String> =
        names.iter().take(SHOWN).map(|name| format!("\"{}\"", name.wire_name())).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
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
        assert_eq!(find(&["mb", "MB"], "MB"), Some(1));
        assert_eq!(find(&["mb", "MB"], "Mb"), None);
    }
}
