//! What the type tells the reader about the place that it is reading.

use sema_schema::{Enum, Field, Members, Type, TypeId, Types, VALUE_KEY};

use super::Document;
use crate::build::{is_container, normalizes};
use crate::names::names_type;
use crate::path::present;
use crate::tape::{Item, Kind};
use crate::{Extra, FixKind, Options};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Guide<'g> {
    /// A `JsonValue`, or a place that the type does not have.
    Any,
    /// A string, a time, or whatever a normalizer takes.
    Text,
    /// A number or a boolean.
    Scalar,
    Choice {
        choice: &'g Enum,
        optional: bool,
    },
    Fields(&'g Members<Field>),
    /// An object that is known only by some of its keys.
    Keys(&'g [&'g str]),
    Entries(TypeId),
    Items(TypeId),
    Tuple(&'g [TypeId]),
}

impl<'g> Guide<'g> {
    pub fn of(types: &'g Types, ty: TypeId, field: Option<&Field>) -> Guide<'g> {
        match present(types, ty) {
            Type::Str | Type::Date | Type::DateTime | Type::Duration => Guide::Text,
            Type::Struct(record) => Guide::Fields(&record.fields),
            Type::Enum(choice) => {
                Guide::Choice { choice, optional: matches!(types.base(ty), Type::Option(_)) }
            }
            Type::List(item) | Type::Set(item) => Guide::Items(*item),
            Type::Tuple(items) => Guide::Tuple(items),
            Type::Dict(_, value) => Guide::Entries(*value),
            Type::Json => Guide::Any,
            _ if normalizes(types, ty, field) => Guide::Text,
            _ => Guide::Scalar,
        }
    }

    pub fn item(self, types: &'g Types, index: usize) -> Guide<'g> {
        match self {
            Guide::Items(item) => Guide::of(types, item, None),
            Guide::Tuple(items) if index < items.len() => Guide::of(types, items[index], None),
            _ => Guide::Any,
        }
    }

    pub fn member(self, types: &'g Types, key: &str) -> Guide<'g> {
        let known = match self {
            Guide::Fields(fields) => {
                fields.find(key).map(|at| Guide::of(types, fields[at].ty, Some(&fields[at])))
            }
            Guide::Choice { choice, .. } => {
                choice.variants.find(key).map(|at| Guide::Fields(&choice.variants[at].fields))
            }
            Guide::Entries(value) => Some(Guide::of(types, value, None)),
            _ => None,
        };
        known.unwrap_or(Guide::Any)
    }

    /// Whether the type names this key.
    pub fn declares(self, key: &str) -> bool {
        match self {
            Guide::Fields(fields) => fields.find(key).is_some(),
            Guide::Keys(keys) => keys.iter().any(|known| crate::loose_eq(known, key)),
            Guide::Choice { choice, .. } => choice.variants.find(key).is_some(),
            _ => false,
        }
    }

    /// Whether an object here may have this key.
    pub fn admits(self, key: &str) -> bool {
        matches!(self, Guide::Any | Guide::Entries(_)) || self.declares(key)
    }

    pub fn is_sequence(self) -> bool {
        matches!(self, Guide::Items(_) | Guide::Tuple(_))
    }

    /// Whether this is, or is an array that holds, an object with the type's keys.
    fn is_claimed_by(self, types: &'g Types, item: Item, depth: usize) -> bool {
        let inner = |index: usize| if self.is_sequence() { self.item(types, index) } else { self };
        match item.kind() {
            _ if depth > 8 => false,
            Kind::Object if self.is_sequence() => inner(0).is_claimed_by(types, item, depth + 1),
            Kind::Object => item.children().step_by(2).any(|key| self.admits(key.text())),
            Kind::Array => {
                item.children().enumerate().any(|(at, item)| inner(at).is_claimed_by(types, item, depth + 1))
            }
            _ => false,
        }
    }
}

/// What a whole text is read as.
#[derive(Clone, Copy)]
pub(crate) struct Target<'g> {
    pub types: &'g Types,
    pub ty: Option<TypeId>,
    pub guide: Guide<'g>,
    pub options: Options,
}

impl<'g> Target<'g> {
    pub fn of(types: &'g Types, ty: TypeId, options: Options) -> Target<'g> {
        Target { types, ty: Some(ty), guide: Guide::of(types, ty, None), options }
    }

    pub fn with_keys(types: &'g Types, keys: &'g [&'g str]) -> Target<'g> {
        Target { types, ty: None, guide: Guide::Keys(keys), options: Options::default() }
    }

    pub fn is_wrapper(&self, key: &str) -> bool {
        self.is_requested_wrapper(key) || self.is_type_name(key)
    }

    fn is_requested_wrapper(&self, key: &str) -> bool {
        self.options.wrapped && crate::loose_eq(VALUE_KEY, key)
    }

    pub fn is_type_name(&self, key: &str) -> bool {
        let is_named = self.ty.is_some_and(|ty| names_type(self.types, ty, key));
        is_named && !matches!(self.guide, Guide::Any) && !self.guide.declares(key)
    }

    pub fn is_claimed_by(&self, item: Item) -> bool {
        self.guide.is_claimed_by(self.types, item, 0)
            || item.kind() == Kind::Object
                && item.children().step_by(2).any(|key| self.is_wrapper(key.text()))
    }

    /// Whether a string can only be the target's JSON encoded once more.
    pub fn is_structured(&self) -> bool {
        self.ty.is_none_or(|ty| is_container(present(self.types, ty)) && !normalizes(self.types, ty, None))
    }

    pub fn is_optional(&self) -> bool {
        self.ty.is_some_and(|ty| matches!(self.types.base(ty), Type::Option(_) | Type::Unit))
    }

    /// Steps inside `{"value": …}` if that was asked for, and inside a key that is named as the type.
    pub fn unwrap(&self, document: &mut Document) {
        self.unwrap_requested(document);
        let Some((key, value)) = document.item().only_member() else { return };
        let is_entry = match self.guide {
            Guide::Entries(ty) => {
                value.kind() != Kind::Object
                    || !matches!(Guide::of(self.types, ty, None), Guide::Text | Guide::Scalar)
            }
            _ => {
                self.is_structured()
                    && !value.is_container()
                    && !value.text().trim_start().starts_with(['{', '['])
            }
        };
        if self.is_type_name(key.text()) && !is_entry {
            document.fixes.add(FixKind::Wrapper, key.span().start);
            document.root += 2;
        }
    }

    pub fn unwrap_requested(&self, document: &mut Document) {
        if !self.options.wrapped {
            return;
        }
        let members = document.item().members();
        let mut wrappers = members.clone().filter(|(key, _)| self.is_requested_wrapper(key.text()));
        let (Some((key, _)), None) = (wrappers.next(), wrappers.next()) else { return };
        let (start, count) = (key.span().start, members.clone().count());
        let before: usize = members
            .take_while(|(key, _)| !self.is_requested_wrapper(key.text()))
            .map(|(_, value)| 1 + value.nodes().len())
            .sum();
        drop(wrappers);
        if count == 1 || self.options.extra == Extra::Ignore && !matches!(self.guide, Guide::Any) {
            document.root += before + 2;
            if count > 1 {
                document.fixes.add(FixKind::IgnoredField, start);
            }
        }
    }
}
