//! A form as the schema that one provider takes. Its keywords hold the model to structure, types and closed
//! sets; every other rule is told in a description, and checked when the answer is decoded.

use sema_base::deeper;
use serde_json::{Value, json};

use super::limits::{self, Misfit, Size};
use super::survey::Survey;
use super::{Dialect, ENTRY_KEY, KEEP_KEY, item_key};
use crate::definitions::Definitions;
use crate::keywords::*;
use crate::place::{Member, Place, Root, quoted};
use crate::words::{limits as limits_in_words, sentences, spelling};
use crate::{
    Enum, Form, Provider, Type, TypeId, Types, UNFIXABLE_KEY, VALUE_KEY, clauses_in_words, plain_name,
};

/// Types are written out in place, which every server takes and models read best, up to this many of them.
const MOST_IN_PLACE: usize = 40;

#[derive(Clone, Debug, PartialEq)]
pub struct Cut {
    /// In letters, digits and `_`.
    pub name: String,
    pub schema: Value,
}

/// The schema to send for a form other than plain text, or why the provider's mode cannot hold it.
pub fn cut(types: &Types, form: &Form, provider: Provider) -> Result<Cut, Misfit> {
    let dialect = provider.dialect();
    let name = match form {
        Form::Whole { target, .. } => plain_name(types, *target),
        Form::Patch(_) | Form::Text => "Patch".into(),
    };
    Survey::check(types, form, dialect)?;
    let write = |in_place| {
        let mut writer = Writer { types, provider, dialect, definitions: Definitions::default(), in_place };
        let schema = writer.document(form);
        limits::check(&schema, provider).map(|()| (schema, writer.in_place))
    };
    let schema = match write(MOST_IN_PLACE) {
        Ok((schema, left)) if left > 0 => schema,
        _ => write(0)?.0,
    };
    Ok(Cut { name, schema })
}

/// Tells which targets of one table fit, measuring each type once however many targets hold it.
#[derive(Default)]
pub struct Fitting(foldhash::HashMap<(TypeId, Provider), Size>);

impl Fitting {
    /// Why [`cut`] would fail for the first request for a target, if it would.
    pub fn misfit(&mut self, types: &Types, target: TypeId, provider: Provider) -> Option<Misfit> {
        let (form, dialect) = (Form::first(types, target), provider.dialect());
        let named = match Survey::check(types, &form, dialect) {
            Ok(named) => named,
            Err(why) => return Some(why),
        };
        let mut writer =
            Writer { types, provider, dialect, definitions: Definitions::default(), in_place: 0 };
        let mut size = Size::of(&writer.root(&form).into());
        for &id in &named {
            size.include(
                self.0.entry((id, provider)).or_insert_with(|| Size::of(&writer.definition(id).into())),
            );
        }
        let why = size.check(provider).err()?;
        // Written out in place, a few types may fit after all.
        if named.len() < MOST_IN_PLACE { cut(types, &form, provider).err() } else { Some(why) }
    }
}

struct Writer<'a> {
    types: &'a Types,
    provider: Provider,
    dialect: Dialect,
    definitions: Definitions,
    /// How many more structs and enums may be written out in place.
    in_place: usize,
}

impl Writer<'_> {
    fn root(&mut self, form: &Form) -> Schema {
        let mut schema = match self.dialect.root(self.types, form) {
            Root::Text => typed("string"),
            Root::Bare(place) => {
                let shape = if let Type::Struct(_) = place.ty {
                    self.definition(place.id)
                } else {
                    self.shape(&place)
                };
                describe(shape, self.about(&place))
            }
            Root::Wrapped(member) => self.object(&[member]),
            Root::Patch(slots) => self.patch(&slots),
        };
        if form.may_give_up() {
            self.allow_giving_up(&mut schema);
        }
        schema
    }

    fn document(&mut self, form: &Form) -> Value {
        let mut schema = self.root(form);
        let mut written = Schema::new();
        while let Some((id, name)) = self.definitions.next_unwritten() {
            written.insert(name, self.definition(id).into());
        }
        if !written.is_empty() {
            schema.insert("$defs".into(), written.into());
        }
        schema.into()
    }

    /// No mode takes a union at the root, so the reason is one more member, which outweighs the others.
    fn allow_giving_up(&self, root: &mut Schema) {
        let (reason, otherwise) = if self.dialect.optional {
            (typed("string"), "left out")
        } else {
            (or_null(typed("string")), "null")
        };
        let about = format!("Only if the input allows no valid answer: the reason. Otherwise {otherwise}");
        root.entry("properties").or_insert_with(|| json!({}))[UNFIXABLE_KEY] =
            describe(reason, [about]).into();
        let list = if self.dialect.optional { "propertyOrdering" } else { "required" };
        if let Some(Value::Array(keys)) = root.get_mut(list) {
            keys.push(UNFIXABLE_KEY.into());
        }
    }

    fn closed(&self, properties: Schema, required: Vec<&str>) -> Schema {
        let order =
            (self.provider == Provider::Gemini).then(|| properties.keys().cloned().collect::<Value>());
        let mut schema = closed_object(properties, required);
        schema.extend(order.map(|order| ("propertyOrdering".into(), order)));
        schema
    }

    fn all_required(&self, members: Vec<(String, Schema)>) -> Schema {
        let properties = members.iter().map(|(key, schema)| (key.clone(), schema.clone().into())).collect();
        self.closed(properties, members.iter().map(|(key, _)| key.as_str()).collect())
    }

    fn members(&mut self, members: &[Member], mut write: impl FnMut(&mut Self, &Member) -> Schema) -> Schema {
        let properties =
            members.iter().map(|member| (member.key.into(), write(self, member).into())).collect();
        let required = members.iter().filter(|member| member.required || !self.dialect.optional);
        self.closed(properties, required.map(|member| member.key).collect())
    }

    fn object(&mut self, members: &[Member]) -> Schema {
        self.members(members, |writer, member| {
            let Some(place) = &member.place else { return typed("null") };
            // Anthropic allows few unions, and leaving a field out says the same as `null`.
            let takes_null = match writer.provider {
                Provider::Anthropic => place.nullable && member.required,
                _ => place.nullable || !(member.required || writer.dialect.optional),
            };
            let absent = match member.default {
                _ if member.required => None,
                Some(default) if !place.nullable && takes_null => {
                    Some(format!("Null if not given, which means {default}"))
                }
                Some(default) if !place.nullable => {
                    Some(format!("Left out if not given, which means {default}"))
                }
                _ => Some(if takes_null { "Null if not given" } else { "Left out if not given" }.into()),
            };
            let schema = writer.union(place, takes_null.then(|| typed("null")));
            describe(schema, writer.about(place).into_iter().chain(absent))
        })
    }

    fn patch(&mut self, slots: &[Member]) -> Schema {
        self.members(slots, |writer, slot| {
            let keep = (!slot.required && !writer.dialect.optional).then(|| {
                let keep = writer.all_required(vec![(KEEP_KEY.into(), typed("boolean"))]);
                describe(keep, ["Leaves the value as it is"])
            });
            let Some(place) = &slot.place else {
                let schema = keep.map_or_else(|| typed("null"), or_null);
                return describe(schema, ["Not a field, so null removes it"]);
            };
            let schema = writer.union(place, place.nullable.then(|| typed("null")).into_iter().chain(keep));
            describe(schema, writer.about(place))
        })
    }

    fn value(&mut self, id: TypeId) -> Schema {
        let place = Place::of(self.types, id);
        let schema = self.union(&place, place.nullable.then(|| typed("null")));
        describe(schema, self.about(&place))
    }

    /// The place's own shape or one of `others`, as one flat union.
    fn union(&mut self, place: &Place, others: impl IntoIterator<Item = Schema>) -> Schema {
        let mut schema = deeper(|| self.shape(place));
        let others: Vec<Schema> = others.into_iter().filter(|other| *other != schema).collect();
        match schema.get_mut("anyOf") {
            _ if others.is_empty() => schema,
            Some(Value::Array(branches)) => {
                branches.extend(others.into_iter().map(Value::from));
                schema
            }
            _ => any_of([schema].into_iter().chain(others).collect()),
        }
    }

    fn about(&self, place: &Place) -> Vec<String> {
        let rules: Vec<String> =
            spelling(place.ty).map(String::from).into_iter().chain(limits_in_words(place)).collect();
        place.sems().map(String::from).chain((!rules.is_empty()).then(|| rules.join(", "))).collect()
    }

    fn shape(&mut self, place: &Place) -> Schema {
        let schema = match place.ty {
            Type::Bool => typed("boolean"),
            Type::Int(_) => typed("integer"),
            Type::F32 | Type::F64 => typed("number"),
            Type::Date if self.dialect.formats => with(typed("string"), "format", "date"),
            Type::DateTime if self.dialect.formats => with(typed("string"), "format", "date-time"),
            Type::Str | Type::Decimal | Type::Date | Type::DateTime | Type::Duration => typed("string"),
            Type::Json => Schema::new(),
            Type::List(item) | Type::Set(item) => with(typed("array"), "items", self.value(*item)),
            Type::Dict(key, value) => self.dict(*key, *value),
            Type::Tuple(items) if self.dialect.tuples => {
                exact_array(items.iter().map(|item| self.value(*item).into()).collect())
            }
            Type::Tuple(items) => {
                let items =
                    items.iter().enumerate().map(|(index, item)| (item_key(index), self.value(*item)));
                let items = items.collect();
                self.all_required(items)
            }
            Type::Enum(_) if place.closed_set().is_some() => typed("string"),
            Type::Struct(_) | Type::Enum(_) if self.in_place > 0 => {
                self.in_place -= 1;
                self.definition(place.id)
            }
            Type::Struct(_) | Type::Enum(_) => {
                let name = self.definitions.name(place.id, || plain_name(self.types, place.id));
                reference(format!("#/$defs/{name}"))
            }
            Type::Unit | Type::Opaque(_) | Type::Option(_) | Type::Alias(_) => typed("null"),
        };
        match place.closed_set() {
            Some(members) => {
                with(schema, "enum", Value::from_iter(members.iter().map(|it| constant(it, place.ty))))
            }
            None => schema,
        }
    }

    fn dict(&mut self, key: TypeId, value: TypeId) -> Schema {
        if !self.dialect.dicts {
            let entry = vec![(ENTRY_KEY.into(), self.value(key)), (VALUE_KEY.into(), self.value(value))];
            return describe(
                with(typed("array"), "items", self.all_required(entry)),
                ["Each key comes once"],
            );
        }
        let keys = crate::prompt::phrase(self.types, key);
        let about = (keys != "string").then(|| format!("Each key: {keys}"));
        describe(with(typed("object"), "additionalProperties", self.value(value)), about)
    }

    fn definition(&mut self, id: TypeId) -> Schema {
        match &self.types[id] {
            Type::Struct(declared) => {
                let rules =
                    clauses_in_words(&declared.clauses).into_iter().map(|rule| format!("Rule: {rule}"));
                let schema = self.object(&Member::of_fields(self.types, &declared.fields));
                describe(schema, declared.sem.iter().map(String::from).chain(rules))
            }
            Type::Enum(declared) => describe(self.variants(declared), declared.sem.as_deref()),
            _ => unreachable!("only structs and enums are named"),
        }
    }

    fn variants(&mut self, declared: &Enum) -> Schema {
        let (plain, others): (Vec<_>, Vec<_>) = declared.variants.iter().partition(|it| it.fields.is_empty());
        let mut branches = Vec::new();
        if !plain.is_empty() {
            let names = Value::from_iter(plain.iter().map(|variant| variant.wire_name.as_str()));
            let meanings = plain
                .iter()
                .filter_map(|it| Some(format!("{}: {}", quoted(&it.wire_name), it.sem.as_ref()?)));
            branches.push(describe(with(typed("string"), "enum", names), meanings));
        }
        for variant in others {
            let payload = self.object(&Member::of_fields(self.types, &variant.fields));
            let tagged = self.all_required(vec![(variant.wire_name.to_string(), payload)]);
            branches.push(describe(tagged, variant.sem.as_deref()));
        }
        if branches.len() == 1 { branches.remove(0) } else { any_of(branches) }
    }
}

/// Puts phrases before the description that the schema has. A `$ref` may have nothing beside it.
fn describe(mut schema: Schema, phrases: impl IntoIterator<Item = impl AsRef<str>>) -> Schema {
    let first = sentences(phrases);
    if first.is_empty() {
        return schema;
    }
    let own = schema.shift_remove("description");
    let mut out = described([first.as_str()].into_iter().chain(own.as_ref().and_then(Value::as_str)));
    out.extend(if schema.contains_key("$ref") { any_of(vec![schema]) } else { schema });
    out
}
