//! The part of a prompt that says what the answer must look like.

use std::fmt::Write;

use foldhash::HashMap;
use sema_base::deeper;

use crate::place::{Member, Place, Root, quoted};
use crate::provider::{Dialect, ENTRY_KEY, KEEP, item_key};
use crate::words::{limits, sentences, spelling};
use crate::{
    Enum, Form, Provider, Type, TypeId, Types, UNFIXABLE_KEY, VALUE_KEY, clauses_in_words, form_schema,
};

/// The heading under which a schema goes into the instructions.
pub const SCHEMA_HEADING: &str = "## Answer format";

/// What stands for a string in an [`outline`].
pub const BLANK: &str = "...";

/// The form as a compact list of fields with their descriptors and rules, for a model that is held to the
/// form by a mask and never sees the schema. It is empty for plain text, and is silent on giving up.
pub fn prompt(types: &Types, form: &Form) -> String {
    field_list(types, form, Dialect::FULL)
}

/// Like [`prompt`], in the shapes of a provider's mode.
pub fn cut_prompt(types: &Types, form: &Form, provider: Provider) -> String {
    field_list(types, form, provider.dialect())
}

/// A type that is not a struct, in a few words.
pub(crate) fn phrase(types: &Types, id: TypeId) -> String {
    FieldList::new(types, Dialect::FULL).part(id, "", &mut Vec::new())
}

fn field_list(types: &Types, form: &Form, dialect: Dialect) -> String {
    let mut list = FieldList { is_patch: matches!(form, Form::Patch(_)), ..FieldList::new(types, dialect) };
    let heading = "Answer with one JSON object that has these fields:";
    match dialect.root(types, form) {
        Root::Text => {}
        Root::Wrapped(member) => list.under(heading, |list| list.members(&[member], 0)),
        Root::Patch(members) => list.under(heading, |list| list.members(&members, 0)),
        Root::Bare(place) => {
            let mut nested = Vec::new();
            let kind = list.kind(&place, "the whole answer", &mut nested);
            let heading = match place.ty {
                Type::Struct(_) => heading.to_string(),
                _ => format!("Answer with one JSON {kind}."),
            };
            let about = list.about(&place, &nested);
            if !about.is_empty() {
                _ = writeln!(list.out, "The answer: {about}");
            }
            list.under(&heading, |list| list.details(&nested, 0));
        }
    }
    if form.may_give_up() && !dialect.optional {
        list.line(0, &format!("{UNFIXABLE_KEY} (null, unless you give up)"), "");
    }
    list.out.truncate(list.out.trim_end().len());
    list.out
}

/// The form as its JSON Schema under a fixed heading, for a model that no mask holds. It is empty for plain text.
pub fn schema_prompt(types: &Types, form: &Form) -> String {
    form_schema(types, form).map_or_else(String::new, |schema| {
        format!("{SCHEMA_HEADING}\nAnswer with one JSON object that fits this JSON Schema, and nothing else.\n{schema}")
    })
}

/// The keys of an answer in one line, such as `{"name": "...", "age": ...}`. There is none where they are not fixed.
pub fn outline(types: &Types, form: &Form) -> Option<String> {
    let members = match Root::of(types, form) {
        Root::Wrapped(member) => vec![member],
        Root::Patch(members) => members,
        Root::Bare(Place { ty: Type::Struct(declared), .. }) => Member::of_fields(types, &declared.fields),
        Root::Bare(_) | Root::Text => return None,
    };
    let string = quoted(BLANK);
    let blank = |place: &Place| match place.ty {
        Type::List(_) | Type::Set(_) | Type::Tuple(_) => "[...]",
        Type::Struct(_) | Type::Dict(..) => "{...}",
        Type::Enum(declared) if declared.is_plain() => string.as_str(),
        ty if *ty == Type::Str || spelling(ty).is_some() => string.as_str(),
        _ => "...",
    };
    let pair =
        |member: &Member| format!("{}: {}", quoted(member.key), member.place.as_ref().map_or("null", blank));
    Some(format!(
        "Answer with JSON in the form {{{}}}",
        members.iter().map(pair).collect::<Vec<_>>().join(", ")
    ))
}

/// The descriptors and rules of a target that is asked for as plain text. It is empty if there are none.
pub fn text_prompt(types: &Types, target: TypeId) -> String {
    let place = Place::of(types, target);
    let list = FieldList::new(types, Dialect::FULL);
    let choices = place.closed_set().map(|members| {
        let members: Vec<String> = members.iter().map(|member| member.to_string()).collect();
        format!("exactly one of {}, without the quotes", members.join(", "))
    });
    let about =
        sentences(choices.into_iter().chain([list.about(&place, &[])]).filter(|text| !text.is_empty()));
    if about.is_empty() { about } else { format!("The answer: {about}") }
}

struct FieldList<'a> {
    types: &'a Types,
    dialect: Dialect,
    is_patch: bool,
    out: String,
    /// Where each struct and enum was spelled out. That happens once, so the text grows linearly.
    listed: HashMap<TypeId, String>,
}

impl<'a> FieldList<'a> {
    fn new(types: &'a Types, dialect: Dialect) -> FieldList<'a> {
        FieldList { types, dialect, is_patch: false, out: String::new(), listed: HashMap::default() }
    }

    fn under(&mut self, heading: &str, body: impl FnOnce(&mut Self)) {
        _ = writeln!(self.out, "{heading}");
        body(self);
    }

    fn line(&mut self, depth: usize, head: &str, about: &str) {
        let colon = if about.is_empty() { "" } else { ": " };
        let about = about.split_whitespace().collect::<Vec<_>>().join(" ");
        _ = writeln!(self.out, "{:indent$}- {head}{colon}{about}", "", indent = depth * 2);
    }

    fn members(&mut self, members: &[Member], depth: usize) {
        for member in members {
            let Some(place) = &member.place else {
                self.line(depth, &format!("{} (null)", member.key), "not a field, so null removes it");
                continue;
            };
            let mut nested = Vec::new();
            let mut kind = self.kind(place, member.key, &mut nested);
            match member.default {
                _ if member.required && !place.nullable => {}
                _ if self.is_patch && depth == 0 && !member.required && !self.dialect.optional => {
                    _ = write!(kind, ", or {KEEP} to leave it as it is");
                }
                _ if place.nullable => kind.push_str(" if not given"),
                _ if !self.dialect.optional => kind.push_str(", or null if not given"),
                Some(default) => _ = write!(kind, ", {default} if not given"),
                None => kind.push_str(", optional"),
            }
            self.line(depth, &format!("{} ({kind})", member.key), &self.about(place, &nested));
            deeper(|| self.details(&nested, depth + 1));
        }
    }

    /// The descriptors and rules of a place, and the descriptors of the types that are spelled out under it.
    fn about(&self, place: &Place, nested: &[TypeId]) -> String {
        let own = nested.iter().filter_map(|id| match &self.types[*id] {
            Type::Struct(declared) => declared.sem.as_deref(),
            Type::Enum(declared) => declared.sem.as_deref(),
            _ => None,
        });
        let limits = limits(place).join(", ");
        sentences(place.sems().chain(own).chain(Some(limits.as_str()).filter(|text| !text.is_empty())))
    }

    /// The phrase for a type inside another, with its own descriptors and rules.
    fn part(&mut self, id: TypeId, key: &str, nested: &mut Vec<TypeId>) -> String {
        let place = Place::of(self.types, id);
        let (kind, about) = (self.kind(&place, key, nested), self.about(&place, &[]));
        if about.is_empty() { kind } else { format!("{kind} [{about}]") }
    }

    /// A short phrase for the type. The structs and enums that have yet to be spelled out join `nested`.
    fn kind(&mut self, place: &Place, key: &str, nested: &mut Vec<TypeId>) -> String {
        let dialect = self.dialect;
        let mut inner = |id: &TypeId| self.part(*id, key, nested);
        let kind = match (place.ty, place.closed_set()) {
            (_, Some(members)) => one_of(members.iter().map(|member| member.to_string())),
            (Type::Unit, _) => "null".into(),
            (Type::Bool, _) => "true or false".into(),
            (Type::Int(_), _) => "integer".into(),
            (Type::F32 | Type::F64, _) => "number".into(),
            (Type::Json, _) => "any JSON".into(),
            (Type::List(item) | Type::Set(item), _) => format!("list of {}", inner(item)),
            (Type::Dict(key, value), _) if !dialect.dicts => {
                format!(r#"list of {{"{ENTRY_KEY}": {}, "{VALUE_KEY}": {}}}"#, inner(key), inner(value))
            }
            (Type::Tuple(items), _) if !dialect.tuples => {
                let items = items
                    .iter()
                    .enumerate()
                    .map(|(at, item)| format!(r#""{}": {}"#, item_key(at), inner(item)));
                format!("{{{}}}", items.collect::<Vec<_>>().join(", "))
            }
            (Type::Dict(key, value), _) => {
                format!("object that maps each {} to {}", inner(key), inner(value))
            }
            (Type::Tuple(items), _) => {
                format!("array of exactly {}", items.iter().map(inner).collect::<Vec<_>>().join(", then "))
            }
            (Type::Struct(_) | Type::Enum(_), _) => self.named(place, key, nested),
            (ty, _) => spelling(ty).unwrap_or("string").into(),
        };
        if place.nullable { format!("{kind}, or null") } else { kind }
    }

    fn named(&mut self, place: &Place, key: &str, nested: &mut Vec<TypeId>) -> String {
        let first_at = self.listed.get(&place.id).cloned();
        if first_at.is_none() {
            self.listed.insert(place.id, key.into());
            nested.push(place.id);
        }
        match (place.ty, first_at) {
            (Type::Enum(declared), _) if declared.is_plain() => {
                one_of(declared.variants.iter().map(|variant| quoted(&variant.wire_name)))
            }
            (Type::Enum(_), None) => "one of the forms below".into(),
            (Type::Enum(_), Some(key)) => format!("one of the forms of {key}"),
            (_, None) => "object".into(),
            (_, Some(key)) => format!("object with the same fields as {key}"),
        }
    }

    fn details(&mut self, nested: &[TypeId], depth: usize) {
        for (position, id) in nested.iter().enumerate() {
            // Only a tuple or a dict brings in several types at once.
            let depth = depth + usize::from(nested.len() > 1);
            if nested.len() > 1 {
                self.line(depth - 1, &format!("part {}, {}", position + 1, self.types.name(*id)), "");
            }
            match &self.types[*id] {
                Type::Struct(declared) => {
                    self.members(&Member::of_fields(self.types, &declared.fields), depth);
                    for rule in clauses_in_words(&declared.clauses) {
                        _ = writeln!(self.out, "{:indent$}Rule: {rule}", "", indent = depth * 2);
                    }
                }
                Type::Enum(declared) => self.variants(declared, depth),
                _ => {}
            }
        }
    }

    fn variants(&mut self, declared: &Enum, depth: usize) {
        let is_plain = declared.is_plain();
        for variant in &declared.variants {
            let (name, about) = (quoted(&variant.wire_name), variant.sem.as_deref().unwrap_or_default());
            if !variant.fields.is_empty() {
                self.line(depth, &format!("{{{name}: object}}"), about);
                self.members(&Member::of_fields(self.types, &variant.fields), depth + 1);
            } else if !is_plain || !about.is_empty() {
                self.line(depth, &name, about);
            }
        }
    }
}

fn one_of(choices: impl Iterator<Item = String>) -> String {
    format!("one of {}", choices.collect::<Vec<_>>().join(", "))
}
