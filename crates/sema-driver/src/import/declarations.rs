//! Writes the structs, enums and refined types.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;

use sema_schema::unique;
use serde_json::Value;

use super::spelling::{Kind, SUBJECT, field_name, quoted, type_name};
use super::unions::membership;
use super::{Importer, Keywords, Place, take_text};

/// A keyword of our own, on the object that stands for a tagged union.
pub(super) const TAGGED: &str = "x-sema-tagged";

/// Past this width, a field's clauses go on lines of their own.
const WIDTH: usize = 100;

pub(super) struct Variant<'s> {
    pub wire_name: &'s str,
    pub sem: Option<&'s str>,
    /// The object that is its payload.
    pub fields: Option<&'s Keywords>,
}

impl Variant<'_> {
    pub fn plain(wire_name: &str) -> Variant<'_> {
        Variant { wire_name, sem: None, fields: None }
    }
}

struct Field {
    name: String,
    wire_name: String,
    kind: Kind,
    /// The name, the type and the default; then each clause.
    parts: Vec<String>,
    losses: Vec<String>,
}

impl Importer<'_> {
    pub(super) fn alias(&mut self, place: Place, name: &str) -> Kind {
        let name = self.fresh(name);
        let (comments, is_optional) = (self.lose(&name, &place.losses, ""), place.nullable);
        let clauses: String = clauses(&place, "value").iter().map(|clause| format!(" {clause}")).collect();
        // The rules are about the value, so where there are any, `None` is allowed outside the name.
        let base = place.kind.or_none(is_optional && clauses.is_empty());
        self.declarations.push(format!("{comments}type {name} = {base}{clauses}\n"));
        Kind::Alias(name, Box::new(base)).or_none(is_optional)
    }

    pub(super) fn struct_of(&mut self, keywords: &mut Keywords, name: &str) -> Place {
        let mut own = std::mem::take(keywords);
        let key = Value::from(own.clone()).to_string();
        if let Some(kind) = self.known.get(&key) {
            return Place::of(kind.clone());
        }
        let name = self.fresh(&take_text(&mut own, "title").map_or(name.into(), |title| type_name(&title)));
        self.known.insert(key, Kind::Struct(name.clone()));
        let mut body = sem_line(take_text(&mut own, "description"));
        let tagged = own.shift_remove(TAGGED).unwrap_or_default();
        let (fields, losses) = self.fields(own, &name, &tagged["members"]);
        for field in &fields {
            body += &self.lose(&format!("{name}.{}", field.name), &field.losses, "    ");
            let line = field.parts.join(" ");
            _ = writeln!(
                body,
                "    {}",
                if line.len() > WIDTH { field.parts.join("\n        ") } else { line }
            );
        }
        invariants(&fields, &tagged).for_each(|invariant| _ = writeln!(body, "    invariant {invariant}"));
        let comments = self.lose(&name, &losses, "");
        self.declarations.push(format!("{comments}struct {name}:\n{body}"));
        Place::of(Kind::Struct(name))
    }

    pub(super) fn enum_of(
        &mut self,
        mut variants: Vec<Variant>,
        keywords: &mut Keywords,
        name: &str,
    ) -> Place {
        let mut wire_names = HashSet::new();
        variants.retain(|variant| wire_names.insert(variant.wire_name));
        // Pydantic's title of a `Literal` is only that of its field, so a title does not name an enum.
        let sem = take_text(keywords, "description");
        let key = format!(
            "{sem:?} {:?}",
            Vec::from_iter(variants.iter().map(|it| (it.wire_name, it.sem, it.fields)))
        );
        if let Some(kind) = self.known.get(&key) {
            return Place::of(kind.clone());
        }
        let (name, mut taken) = (self.fresh(name), HashSet::new());
        let names: Vec<String> =
            variants.iter().map(|it| unique(type_name(it.wire_name), &mut taken)).collect();
        let plain = variants.iter().zip(&names).filter(|(variant, _)| variant.fields.is_none());
        let kind =
            Kind::Enum(name.clone(), plain.map(|(it, name)| (it.wire_name.into(), name.clone())).collect());
        self.known.insert(key, kind.clone());

        let mut body = sem_line(sem);
        for (variant, own_name) in variants.iter().zip(names) {
            let mut line = own_name.clone();
            if let Some(payload) = variant.fields {
                let (fields, mut losses) = self.fields(payload.clone(), &own_name, &Value::Null);
                losses.extend(
                    fields
                        .iter()
                        .flat_map(|it| it.losses.iter().map(|loss| format!("in `{}`, {loss}", it.name))),
                );
                body += &self.lose(&format!("{name}.{own_name}"), &losses, "    ");
                _ = write!(
                    line,
                    "({})",
                    Vec::from_iter(fields.iter().map(|it| it.parts.join(" "))).join(", ")
                );
            }
            line.extend(
                (own_name != variant.wire_name).then(|| format!(" as {}", quoted(variant.wire_name))),
            );
            line.extend(variant.sem.map(|sem| format!(" sem {}", quoted(sem))));
            _ = writeln!(body, "    {line}");
        }
        self.declarations.push(format!("enum {name}:\n{body}"));
        Place::of(kind)
    }

    /// The fields of an object, and what else it says that is lost. `tagged` has those that depend on a tag.
    fn fields(&mut self, mut object: Keywords, owner: &str, tagged: &Value) -> (Vec<Field>, Vec<String>) {
        let [properties, required] =
            ["properties", "required"].map(|key| object.shift_remove(key).unwrap_or_default());
        let required: BTreeSet<&str> =
            required.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        let (following, mut taken) = (std::mem::take(&mut self.following), HashSet::new());
        let field = |(wire_name, schema): (&String, &Value)| {
            let name = unique(field_name(wire_name), &mut taken);
            let mut place = self.place(schema, &format!("{owner}{}", type_name(wire_name)));
            if tagged[wire_name]["allowed"].is_array() {
                let lost = place.default.take().filter(|default| !default.is_null());
                place.losses.extend(lost.map(|default| {
                    format!("the default {default}, which is for only some values of the tag")
                }));
            }
            field(name, wire_name, place, required.contains(wire_name.as_str()))
        };
        let fields = properties.as_object().into_iter().flatten().map(field).collect();
        self.following = following;

        object.retain(|keyword, value| {
            !matches!((keyword.as_str(), &*value), ("type", _) | ("additionalProperties", Value::Bool(false)))
        });
        object.retain(|keyword, _| !super::NOTES.contains(&keyword.as_str()));
        let loss = |(keyword, value): (&String, &Value)| match keyword.as_str() {
            "additionalProperties" => {
                "members beyond those listed, which are refused unless `extra=ignore` drops them".into()
            }
            _ => super::left_over(keyword, value),
        };
        let unlisted = required.iter().filter(|name| properties.get(name).is_none());
        let unlisted =
            unlisted.map(|name| format!("the member {}, which is required and has no schema", quoted(name)));
        (fields, object.iter().map(loss).chain(unlisted).collect())
    }

    fn fresh(&mut self, name: &str) -> String {
        unique(name.into(), &mut self.taken)
    }

    /// Notes what is lost at a place, and gives the same as comment lines.
    fn lose(&mut self, place: &str, losses: &[String], indent: &str) -> String {
        self.losses.extend(losses.iter().map(|loss| format!("{place}: {loss}")));
        losses.iter().map(|loss| format!("{indent}# Not carried over: {loss}\n")).collect()
    }
}

fn field(name: String, wire_name: &str, mut place: Place, is_required: bool) -> Field {
    let mut default = place.default.take().filter(|default| !default.is_null());
    if place.nullable && place.kind != Kind::Json && default.is_some() {
        place.losses.push("`null`, since a field cannot have both `None` and another default".into());
    }
    let kind = place.kind.clone().or_none(default.is_none() && (place.nullable || !is_required));
    if kind == Kind::Json && !is_required {
        default.get_or_insert(Value::Null);
    }
    let default = default.map(|json| format!(" = {}", kind.expression(&json))).unwrap_or_default();
    let mut parts = vec![format!("{name}: {kind}{default}")];
    parts.extend((name != wire_name).then(|| format!("as {}", quoted(wire_name))));
    parts.extend(clauses(&place, &name));
    Field { name, wire_name: wire_name.into(), kind, parts, losses: place.losses }
}

fn clauses(place: &Place, subject: &str) -> Vec<String> {
    let rules = (!place.rules.is_empty())
        .then(|| format!("where {}", place.rules.join(" and ").replace(SUBJECT, subject)));
    place.sem.iter().map(|sem| format!("sem {}", quoted(sem))).chain(rules).collect()
}

fn sem_line(sem: Option<String>) -> String {
    sem.map(|sem| format!("    sem {}\n", quoted(&sem))).unwrap_or_default()
}

/// What ties the fields of a tagged union to the values of its tag.
fn invariants<'f>(fields: &'f [Field], tagged: &'f Value) -> impl Iterator<Item = String> + 'f {
    let tag = fields.iter().find(|field| tagged["tag"] == field.wire_name);
    let optional = fields.iter().filter(|field| matches!(field.kind, Kind::Option(_)));
    optional.filter_map(move |field| Some((tag?, field))).flat_map(|(tag, Field { name, wire_name, .. })| {
        let used = &tagged["members"][wire_name];
        let tag_is = |list: &str, is_member| {
            let values = used[list].as_array().filter(|values| !values.is_empty())?;
            Some(membership(
                &tag.name,
                &Vec::from_iter(values.iter().map(|it| tag.kind.expression(it))),
                is_member,
            ))
        };
        if used["allowed"] == used["demanded"] {
            return Vec::from_iter(
                tag_is("allowed", true).map(|test| format!("{name}.is_some() == ({test})")),
            );
        }
        let allowed = tag_is("allowed", true).map(|test| format!("{name}.is_none() or {test}"));
        allowed
            .into_iter()
            .chain(tag_is("demanded", false).map(|test| format!("{name}.is_some() or {test}")))
            .collect()
    })
}
