//! Matching a key to the name of a type, and listing the names that one declares.

use sema_schema::{Named, Type, TypeId, Types, loose_eq};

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
