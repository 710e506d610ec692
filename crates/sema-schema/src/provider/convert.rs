//! Rewrites JSON text between the wire's shapes and a provider's. It judges nothing: numbers and strings keep
//! their text, repeated and unknown keys stay, and whatever is not exactly the expected shape is copied.

use std::borrow::Cow;
use std::fmt;

use sema_base::deeper;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Dialect, ENTRY_KEY, KEEP, KEEP_KEY, item_key};
use crate::place::{Member, Place, Root, quoted};
use crate::{Enum, Form, Provider, Type, TypeId, Types, UNFIXABLE_KEY, VALUE_KEY, is_wrapped};

/// The decoder refuses anything deeper.
const MAX_DEPTH: usize = 512;

/// A provider's answer in the wire's own shapes, with any text around it left in place.
pub fn lift<'a>(types: &Types, form: &Form, provider: Provider, answer: &'a str) -> Cow<'a, str> {
    Converter::run(types, form, provider, Way::Lift, answer)
}

/// An answer in the wire's own shapes as the provider's mode would give it.
pub fn lower<'a>(types: &Types, form: &Form, provider: Provider, answer: &'a str) -> Cow<'a, str> {
    Converter::run(types, form, provider, Way::Lower, answer)
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Lift,
    Lower,
}

/// An object's members in order, each value as its text.
type Pairs<'a> = Vec<(String, Cow<'a, str>)>;

/// Each method gives the new text, or None where the old one stands.
struct Converter<'t> {
    types: &'t Types,
    dialect: Dialect,
    way: Way,
    depth: usize,
}

impl Converter<'_> {
    fn run<'a>(types: &Types, form: &Form, provider: Provider, way: Way, answer: &'a str) -> Cow<'a, str> {
        let mut converter = Converter { types, dialect: provider.dialect(), way, depth: 0 };
        let converted = answer.find('{').zip(answer.rfind('}')).and_then(|(start, end)| {
            let json = converter.root(form, answer.get(start..=end)?)?;
            Some([&answer[..start], &json, &answer[end + 1..]].concat())
        });
        converted.map_or(answer.into(), Cow::Owned)
    }

    fn root(&mut self, form: &Form, json: &str) -> Option<String> {
        let mut pairs = read_pairs(json)?;
        let count = pairs.len();
        if form.may_give_up() && self.way == Way::Lift {
            pairs.retain(|(key, reason)| {
                key != UNFIXABLE_KEY || !matches!(&**reason, "null" | r#""""# | r#""null""#)
            });
            if let Some(reason) =
                pairs.iter().find(|(key, reason)| key == UNFIXABLE_KEY && reason.starts_with('"'))
            {
                return Some(object(std::slice::from_ref(reason)));
            }
        }
        let mut changed = pairs.len() != count;
        changed |= match self.dialect.root(self.types, form) {
            Root::Text => false,
            Root::Patch(slots) => self.members(&slots, &mut pairs, KEEP),
            Root::Wrapped(member) if matches!(form, Form::Whole { target, .. } if is_wrapped(self.types, *target)) => {
                self.members(&[member], &mut pairs, "null")
            }
            Root::Wrapped(member) => self.root_dict(member.place?.id, &mut pairs).is_some(),
            Root::Bare(place) => match place.ty {
                Type::Struct(declared) => {
                    self.members(&Member::of_fields(self.types, &declared.fields), &mut pairs, "null")
                }
                Type::Dict(_, value) => self.each(pairs.iter_mut().map(|(_, json)| (*value, json))),
                _ => false,
            },
        };
        if form.may_give_up() && self.way == Way::Lower && !self.dialect.optional {
            pairs.push((UNFIXABLE_KEY.into(), "null".into()));
            changed = true;
        }
        changed.then(|| object(&pairs))
    }

    /// A dict that is the whole answer has a wrapper only in the provider's shapes.
    fn root_dict(&mut self, dict: TypeId, pairs: &mut Pairs) -> Option<()> {
        *pairs = match (self.way, &pairs[..]) {
            (Way::Lower, _) => vec![(VALUE_KEY.into(), self.value(dict, &object(pairs))?.into())],
            (Way::Lift, [(key, entries)]) if key == VALUE_KEY && entries.starts_with('[') => {
                let lifted = self.value(dict, entries)?;
                read_pairs(&lifted)?.into_iter().map(|(key, json)| (key, json.into_owned().into())).collect()
            }
            (Way::Lift, _) => return None,
        };
        Some(())
    }

    fn value(&mut self, id: TypeId, json: &str) -> Option<String> {
        if self.depth >= MAX_DEPTH || !json.starts_with(['{', '[']) {
            return None;
        }
        self.depth += 1;
        let converted = deeper(|| self.container(Place::of(self.types, id).ty, json));
        self.depth -= 1;
        converted
    }

    fn container(&mut self, ty: &Type, json: &str) -> Option<String> {
        match ty {
            Type::List(item) | Type::Set(item) => {
                let mut items = read_items(json)?;
                self.each(items.iter_mut().map(|json| (*item, json))).then(|| array(&items))
            }
            Type::Dict(key, value) => self.dict(*key, *value, json),
            Type::Tuple(items) => self.tuple(items, json),
            Type::Struct(declared) => self.fields(&declared.fields, json),
            Type::Enum(declared) => self.variant(declared, json),
            _ => None,
        }
    }

    /// Converts values in place, and says whether any changed.
    fn each<'v, 'a: 'v>(&mut self, values: impl Iterator<Item = (TypeId, &'v mut Cow<'a, str>)>) -> bool {
        values.filter_map(|(ty, json)| self.value(ty, json).map(|converted| *json = converted.into())).count()
            > 0
    }

    fn fields(&mut self, fields: &[crate::Field], json: &str) -> Option<String> {
        let mut pairs = read_pairs(json)?;
        self.members(&Member::of_fields(self.types, fields), &mut pairs, "null").then(|| object(&pairs))
    }

    fn variant(&mut self, declared: &Enum, json: &str) -> Option<String> {
        let [(tag, payload)] = <[_; 1]>::try_from(read_pairs(json)?).ok()?;
        let variant = &declared.variants[declared.variants.find_exact(&tag)?];
        Some(object(&[(tag, self.fields(&variant.fields, &payload)?.into())]))
    }

    /// `absent` is what stands for a member that is left out, in a mode where none may be.
    fn members(&mut self, members: &[Member], pairs: &mut Pairs, absent: &'static str) -> bool {
        let by_key: foldhash::HashMap<&str, (usize, &Member)> =
            members.iter().enumerate().map(|(index, member)| (member.key, (index, member))).collect();
        let count = pairs.len();
        if !self.dialect.optional {
            let mut counts: foldhash::HashMap<String, usize> = foldhash::HashMap::default();
            pairs.iter().for_each(|(key, _)| *counts.entry(key.clone()).or_default() += 1);
            if self.way == Way::Lift {
                // A repeated key keeps all its values, so that the decoder sees that they differ.
                let is_absent = |key: &str, json: &str| {
                    counts[key] == 1
                        && by_key.get(key).is_some_and(|(_, member)| stands_for_absent(member, json, absent))
                };
                pairs.retain(|(key, json)| !is_absent(key, json));
            } else {
                let missing =
                    members.iter().filter(|member| !member.required && !counts.contains_key(member.key));
                pairs.extend(missing.map(|member| (member.key.into(), absent.into())));
                pairs.sort_by_key(|(key, _)| by_key.get(key.as_str()).map(|(index, _)| *index));
            }
        }
        let resized = pairs.len() != count;
        let known = pairs.iter_mut().filter(|(_, json)| *json != absent);
        self.each(
            known.filter_map(|(key, json)| Some((by_key.get(key.as_str())?.1.place.as_ref()?.id, json))),
        ) | resized
    }

    fn dict(&mut self, key: TypeId, value: TypeId, json: &str) -> Option<String> {
        let has_number_keys = matches!(self.types.base(key), Type::Int(_));
        let from_entries = !self.dialect.dicts && self.way == Way::Lift && json.starts_with('[');
        let mut pairs = if from_entries { read_entries(json, has_number_keys)? } else { read_pairs(json)? };
        let changed = self.each(pairs.iter_mut().map(|(_, json)| (value, json)));
        if self.dialect.dicts || self.way == Way::Lift {
            return (changed || from_entries).then(|| object(&pairs));
        }
        let entry = |(key, value): (String, Cow<str>)| {
            let key = if has_number_keys { key } else { quoted(&key) };
            object(&[(ENTRY_KEY.into(), key.into()), (VALUE_KEY.into(), value)])
        };
        Some(array(&pairs.into_iter().map(entry).collect::<Vec<_>>()))
    }

    fn tuple(&mut self, types: &[TypeId], json: &str) -> Option<String> {
        let keys: Vec<String> = (0..types.len()).map(item_key).collect();
        let from_object = !self.dialect.tuples && self.way == Way::Lift && json.starts_with('{');
        let mut items = if from_object { read_exactly(json, &keys)? } else { read_items(json)? };
        let changed = self.each(types.iter().copied().zip(&mut items));
        if self.dialect.tuples || self.way == Way::Lift || items.len() != keys.len() {
            return (changed || from_object).then(|| array(&items));
        }
        Some(object(&keys.into_iter().zip(items).collect::<Pairs>()))
    }
}

fn stands_for_absent(member: &Member, json: &str, absent: &str) -> bool {
    // Where `null` is a value of its own, the decoder has to see it.
    let takes_null = member.place.as_ref().is_none_or(|place| place.nullable || *place.ty == Type::Unit);
    let keeps = || absent == KEEP && json.contains(KEEP_KEY) && read_exactly(json, &[KEEP_KEY]).is_some();
    !member.required && (json == "null" && !takes_null || keeps())
}

fn object(pairs: &[(String, Cow<str>)]) -> String {
    let pairs: Vec<String> = pairs.iter().map(|(key, json)| format!("{}: {json}", quoted(key))).collect();
    format!("{{{}}}", pairs.join(", "))
}

fn array(items: &[impl std::borrow::Borrow<str>]) -> String {
    format!("[{}]", items.join(", "))
}

fn read_items(json: &str) -> Option<Vec<Cow<'_, str>>> {
    let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    Some(items.into_iter().map(|item| item.get().into()).collect())
}

fn read_pairs(json: &str) -> Option<Pairs<'_>> {
    serde_json::from_str::<Object>(json).ok().map(|object| object.0)
}

/// The values of an object that has each of these keys once, and no other.
fn read_exactly<'a>(json: &'a str, keys: &[impl AsRef<str>]) -> Option<Vec<Cow<'a, str>>> {
    let pairs = read_pairs(json).filter(|pairs| pairs.len() == keys.len())?;
    keys.iter().map(|key| Some(pairs.iter().find(|(name, _)| name == key.as_ref())?.1.clone())).collect()
}

fn read_entries(json: &str, has_number_keys: bool) -> Option<Pairs<'_>> {
    let entries: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    let pairs = entries.into_iter().map(|entry| {
        let [key, value] = read_exactly(entry.get(), &[ENTRY_KEY, VALUE_KEY])?.try_into().ok()?;
        let key = if has_number_keys {
            key.parse::<i128>().ok()?.to_string()
        } else {
            serde_json::from_str(&key).ok()?
        };
        Some((key, value))
    });
    pairs.collect()
}

/// Unlike a map, it keeps a repeated key.
struct Object<'a>(Pairs<'a>);

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Object<'de>, D::Error> {
        deserializer.deserialize_map(Object(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Object<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Object<'de>, A::Error> {
        while let Some((key, value)) = map.next_entry::<String, &RawValue>()? {
            self.0.push((key, value.get().into()));
        }
        Ok(self)
    }
}
