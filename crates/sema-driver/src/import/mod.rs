//! JSON Schema, as Pydantic and Zod write it, into Sema source that reads the same documents. Each keyword is
//! taken out of its schema as it is carried over, so what is left at the end is what has to be named as lost.

mod declarations;
mod scalars;
mod spelling;
mod unions;

use std::collections::{BTreeSet, HashMap, HashSet};

use sema_base::with_stack;
use serde_json::{Map, Value};

use spelling::{Kind, type_name};

/// Schemas that refer to each other can stand for a type that is far larger than their text.
const MOST_PLACES: usize = 200_000;

/// Keywords that say nothing about which documents are valid.
const NOTES: [&str; 17] = [
    "$schema",
    "$id",
    "$anchor",
    "$comment",
    "$defs",
    "definitions",
    "id",
    "title",
    "examples",
    "example",
    "deprecated",
    "readOnly",
    "writeOnly",
    "propertyOrdering",
    sema_schema::ABI_KEY,
    sema_schema::COERCIONS_KEY,
    sema_schema::DEPENDS_KEY,
];

type Keywords = Map<String, Value>;

pub struct Imported {
    pub source: String,
    /// What could not be carried over, each with its place. The source has the same as comments.
    pub losses: Vec<String>,
}

/// `name` is for the root's type, if the schema gives it none.
pub fn import_schema(text: &str, name: &str) -> Result<Imported, String> {
    let root: Value = serde_json::from_str(text).map_err(|error| format!("it is not valid JSON: {error}"))?;
    let keywords = ["type", "properties", "$ref", "enum", "const", "anyOf", "oneOf", "allOf"];
    let is_type = keywords.iter().any(|keyword| root.get(keyword).is_some());
    let lists = [&root["$defs"], &root["definitions"], &root["components"]["schemas"]];
    let definitions = lists.into_iter().filter_map(Value::as_object).flatten();
    if !is_type && definitions.clone().next().is_none() {
        return Err("it is not a JSON Schema: it has no `type`, `properties`, `$ref` or `$defs`".into());
    }
    let mut importer = Importer::new(&root);
    if is_type {
        importer.declare(&root, name);
    } else {
        definitions.for_each(|(name, definition)| importer.declare(definition, name));
    }
    if importer.places > MOST_PLACES {
        return Err(format!("its references stand for more than {MOST_PLACES} places"));
    }
    let formats = Vec::from_iter(importer.formats).join(", ");
    let head = (!formats.is_empty()).then(|| format!("from std.formats import {formats}\n"));
    Ok(Imported {
        source: Vec::from_iter(head.into_iter().chain(importer.declarations)).join("\n"),
        losses: importer.losses,
    })
}

struct Importer<'a> {
    root: &'a Value,
    /// By the text of their schemas, so that one which is written out twice is declared once.
    known: HashMap<String, Kind>,
    taken: HashSet<String>,
    declarations: Vec<String>,
    formats: BTreeSet<&'static str>,
    losses: Vec<String>,
    /// The references that are being followed since the last declaration began.
    following: Vec<String>,
    places: usize,
}

/// What a schema says of one place.
#[derive(Default)]
struct Place {
    kind: Kind,
    nullable: bool,
    sem: Option<String>,
    /// Each with [`spelling::SUBJECT`] where the value's name goes.
    rules: Vec<String>,
    default: Option<Value>,
    losses: Vec<String>,
}

impl Place {
    fn of(kind: Kind) -> Place {
        Place { kind, ..Place::default() }
    }

    /// Any JSON, in place of something that Sema cannot say.
    fn lost(what: impl std::fmt::Display) -> Place {
        Place { losses: vec![format!("{what}, so it is a `JsonValue`")], ..Place::default() }
    }
}

impl<'a> Importer<'a> {
    fn new(root: &'a Value) -> Importer<'a> {
        let (known, declarations, formats, losses, following) = Default::default();
        let taken = spelling::RESERVED.iter().map(|name| name.to_string()).collect();
        Importer { root, known, taken, declarations, formats, losses, following, places: 0 }
    }

    /// Makes sure that the schema has a type of its own name.
    fn declare(&mut self, schema: &Value, name: &str) {
        let name = type_name(schema["title"].as_str().unwrap_or(name));
        let place = self.place(schema, &name);
        let is_declared = matches!(place.kind, Kind::Struct(_) | Kind::Enum(..));
        if !is_declared || place.nullable || !place.rules.is_empty() || !place.losses.is_empty() {
            self.alias(place, &name);
        }
    }

    /// `name` is for the type, should the place need one declared.
    fn place(&mut self, schema: &Value, name: &str) -> Place {
        self.places += 1;
        let mut keywords = match schema {
            Value::Object(keywords) if self.places <= MOST_PLACES => without_definitions(keywords),
            Value::Bool(true) => Keywords::new(),
            _ => return Place::lost(format!("`{schema:.20}` takes nothing")),
        };
        let default = keywords.shift_remove("default");
        let nullable = unions::take_null(&mut keywords);
        let mut place = with_stack(|| self.shape(&mut keywords, name));
        place.nullable |= nullable;
        place.default = default.or(place.default);
        place.sem = take_text(&mut keywords, "description").or(place.sem);
        keywords.retain(|keyword, _| !NOTES.contains(&keyword.as_str()));
        place.losses.extend(keywords.iter().map(|(keyword, value)| left_over(keyword, value)));
        place
    }

    fn shape(&mut self, keywords: &mut Keywords, name: &str) -> Place {
        if let Some(pointer) = take_text(keywords, "$ref") {
            return self.follow(pointer, keywords, name);
        }
        if let Some(Value::Array(parts)) = keywords.shift_remove("allOf") {
            return self.all_of(&parts, keywords, name);
        }
        if let Some(Value::Array(branches)) =
            ["oneOf", "anyOf"].iter().find_map(|key| keywords.shift_remove(*key))
        {
            return self.union(branches, keywords, name);
        }
        if let Some(members) = unions::take_members(keywords) {
            return self.closed_set(members, keywords, name);
        }
        let implied = [("properties", "object"), ("items", "array")]
            .into_iter()
            .find(|(key, _)| keywords.contains_key(*key));
        match keywords.shift_remove("type").or(implied.map(|(_, kind)| kind.into())) {
            None => Place::default(),
            Some(kind) => match kind.as_str() {
                Some("object") => self.object(keywords, name),
                Some("array") => self.array(keywords, name),
                Some("string") => self.string(keywords),
                Some("integer") => scalars::integer(keywords),
                Some("number") => scalars::number(keywords),
                Some("boolean") => Place::of(Kind::Plain("bool")),
                Some("null") => Place::of(Kind::Plain("None")),
                _ => Place::lost(format!("the type {kind} has no equal")),
            },
        }
    }

    fn resolve(&self, pointer: &str) -> Option<&'a Value> {
        self.root.pointer(pointer.strip_prefix('#')?)
    }

    fn follow(&mut self, pointer: String, beside: &mut Keywords, name: &str) -> Place {
        let Some(target) = self.resolve(&pointer) else {
            return Place::lost(format!(
                "the reference {} leads to nothing in this file",
                Value::from(pointer)
            ));
        };
        if self.following.contains(&pointer) {
            return Place::lost("it holds itself, and not by way of an object");
        }
        let mut steps = pointer.rsplit('/');
        let defined = steps.next().filter(|last| {
            !last.starts_with("__") && matches!(steps.next(), Some("$defs" | "definitions" | "schemas"))
        });
        let name = defined.map_or(name.into(), type_name);
        self.following.push(pointer);
        let place = self.merged(target, beside, &name);
        self.following.pop();
        place
    }

    /// The schema with the keywords that stand beside it. Their description is the place's, not the type's.
    fn merged(&mut self, schema: &Value, beside: &mut Keywords, name: &str) -> Place {
        let Some(mut all) = schema.as_object().map(without_definitions) else {
            return self.place(schema, name);
        };
        beside.retain(|keyword, value| {
            let stays = keyword == "description" || NOTES.contains(&keyword.as_str());
            stays || !unions::merge(&mut all, keyword, value)
        });
        self.place(&all.into(), name)
    }

    fn array(&mut self, keywords: &mut Keywords, name: &str) -> Place {
        let items = keywords.shift_remove("items").unwrap_or(true.into());
        if let Value::Array(fixed) = keywords.shift_remove("prefixItems").unwrap_or_else(|| items.clone())
            && !fixed.is_empty()
        {
            let kinds =
                fixed.iter().zip(1..).map(|(item, at): (_, u32)| self.part(item, &format!("{name}{at}")));
            let mut place = Place::of(Kind::Tuple(kinds.collect()));
            let is_closed = items == false || keywords.shift_remove("additionalItems") == Some(false.into());
            let [least, most] = ["minItems", "maxItems"]
                .map(|key| keywords.shift_remove(key).is_some_and(|it| it == fixed.len() as f64));
            if !least || !(most || is_closed) {
                place
                    .losses
                    .push(format!("its length may vary, and a tuple has exactly {} items", fixed.len()));
            }
            return place;
        }
        let item = Box::new(self.part(&items, &format!("{name}Item")));
        let is_set = keywords.shift_remove("uniqueItems") == Some(true.into());
        let rules = Vec::from_iter(scalars::length(keywords, "Items"));
        Place { rules, ..Place::of(if is_set { Kind::Set(item) } else { Kind::List(item) }) }
    }

    fn object(&mut self, keywords: &mut Keywords, name: &str) -> Place {
        let has_fields =
            keywords.get("properties").and_then(Value::as_object).is_some_and(|fields| !fields.is_empty());
        if has_fields {
            return self.struct_of(keywords, name);
        }
        keywords.shift_remove("properties");
        keywords.retain(|keyword, value| {
            keyword != "required" || value.as_array().is_none_or(|it| !it.is_empty())
        });
        let values = keywords.shift_remove("additionalProperties").unwrap_or(true.into());
        let key = keywords.shift_remove("propertyNames").map_or(Kind::STR, |keys| self.key(keys, name));
        let mut rules = Vec::from_iter(scalars::length(keywords, "Properties"));
        rules.extend((values == false).then(|| format!("len({}) == 0", spelling::SUBJECT)));
        let value = if values == false { Kind::Json } else { self.part(&values, &format!("{name}Value")) };
        Place { rules, ..Place::of(Kind::Dict(Box::new(key), Box::new(value))) }
    }

    fn key(&mut self, mut schema: Value, name: &str) -> Kind {
        if schema["pattern"] == sema_schema::INTEGER_KEY_PATTERN {
            return Kind::Plain("int");
        }
        if let Some(keywords) = schema.as_object_mut() {
            keywords.entry("type").or_insert("string".into());
        }
        let mut place = self.place(&schema, &format!("{name}Key"));
        if !matches!(place.kind, Kind::STR | Kind::Alias(..) | Kind::Enum(..)) {
            place =
                Place { losses: vec![format!("a key cannot be a `{}`", place.kind)], ..Place::of(Kind::STR) };
        }
        self.kind_of(place, &format!("{name}Key"))
    }

    /// The type of an item of a container, which needs a name if it has anything to say beside its type.
    fn part(&mut self, schema: &Value, name: &str) -> Kind {
        let place = self.place(schema, name);
        self.kind_of(place, name)
    }

    fn kind_of(&mut self, place: Place, name: &str) -> Kind {
        let is_bare = place.rules.is_empty() && place.sem.is_none() && place.losses.is_empty();
        if is_bare { place.kind.or_none(place.nullable) } else { self.alias(place, name) }
    }
}

fn without_definitions(keywords: &Keywords) -> Keywords {
    let own = keywords.iter().filter(|(keyword, _)| !matches!(keyword.as_str(), "$defs" | "definitions"));
    own.map(|(keyword, value)| (keyword.clone(), value.clone())).collect()
}

fn take_text(keywords: &mut Keywords, keyword: &str) -> Option<String> {
    let text = keywords.get(keyword)?.as_str()?.to_owned();
    keywords.shift_remove(keyword);
    Some(text)
}

fn left_over(keyword: &str, value: &Value) -> String {
    let text = value.to_string();
    let shown =
        if text.len() > 120 { format!("{}…", &text[..text.floor_char_boundary(120)]) } else { text };
    format!("{}: {shown}", Value::from(keyword))
}
