//! A type as JSON Schema 2020-12. The schema takes everything that `serialize` writes.

use serde_json::{Map, Value, json};

use crate::definitions::Definitions;
use crate::keywords::*;
use crate::pattern::portable;
use crate::place::{Member, Place, Root, gates};
use crate::{
    ABI_VERSION, Enum, Form, IntType, Rule, Struct, Test, Type, TypeId, Types, UNFIXABLE_KEY, Verdict,
    plain_name,
};

/// The schema of a type, whole in itself.
pub fn json_schema(types: &Types, ty: TypeId) -> Value {
    let mut writer = SchemaWriter::new(types, "#/$defs/");
    let mut document = head();
    document.insert("title".into(), Value::Null);
    document.extend(writer.root(&Place::of(types, ty)));
    document.insert("title".into(), types.name(ty).into());
    writer.attach_definitions(document)
}

/// One document that defines each of these types, and all that they hold, once under `$defs`.
pub fn joint_schema(types: &Types, all: &[TypeId]) -> Value {
    let mut writer = SchemaWriter::new(types, "#/$defs/");
    let references = all.iter().map(|&ty| writer.reference(ty)).collect();
    let mut document = head();
    document.extend(any_of(references));
    writer.attach_definitions(document)
}

fn head() -> Schema {
    keywords(json!({"$schema": "https://json-schema.org/draft/2020-12/schema", ABI_KEY: ABI_VERSION}))
}

/// The schema of an answer, for a model to read. Plain text has none.
pub fn form_schema(types: &Types, form: &Form) -> Option<Value> {
    let mut writer = SchemaWriter { for_model: true, ..SchemaWriter::new(types, "#/$defs/") };
    let mut schema = match Root::of(types, form) {
        Root::Text => return None,
        Root::Bare(place) if form.may_give_up() => writer.place(&place),
        Root::Bare(place) => writer.root(&place),
        Root::Wrapped(member) => writer.object(&[member]),
        Root::Patch(members) => writer.object(&members),
    };
    if form.may_give_up() {
        let give_up =
            closed_object(keywords(json!({UNFIXABLE_KEY: {"type": "string"}})), vec![UNFIXABLE_KEY]);
        schema = any_of(vec![schema, give_up]);
    }
    Some(writer.attach_definitions(schema))
}

/// Writes schemas that share their definitions, as those of an OpenAPI document do.
pub struct SchemaWriter<'a> {
    types: &'a Types,
    prefix: &'a str,
    definitions: Definitions,
    /// The type that is written out at the root, to which `#` refers.
    root: Option<TypeId>,
    /// Leaves out what only a tool needs, and shows patterns as they were written.
    for_model: bool,
}

impl<'a> SchemaWriter<'a> {
    /// `prefix` goes before a definition's name in a `$ref`, such as `#/components/schemas/`.
    pub fn new(types: &'a Types, prefix: &'a str) -> SchemaWriter<'a> {
        SchemaWriter { types, prefix, definitions: Definitions::default(), root: None, for_model: false }
    }

    /// The schema of a type, in which every struct and enum is a `$ref`.
    pub fn schema(&mut self, ty: TypeId) -> Value {
        self.place(&Place::of(self.types, ty)).into()
    }

    /// Everything that the schemas so far refer to, by name.
    pub fn finish(mut self) -> Map<String, Value> {
        let mut written = Map::new();
        while let Some((id, name)) = self.definitions.next_unwritten() {
            written.insert(name, self.definition(id).into());
        }
        written.sort_keys();
        written
    }

    fn attach_definitions(self, mut schema: Schema) -> Value {
        let definitions = self.finish();
        if !definitions.is_empty() {
            schema.insert("$defs".into(), definitions.into());
        }
        schema.into()
    }

    fn root(&mut self, place: &Place) -> Schema {
        let is_named = matches!(place.ty, Type::Struct(_) | Type::Enum(_));
        if !is_named || place.nullable || place.contracts().next().is_some() {
            return self.place(place);
        }
        self.root = Some(place.id);
        self.definition(place.id)
    }

    fn place(&mut self, place: &Place) -> Schema {
        let mut value = self.shape(place);
        let mut in_words = Vec::new();
        if let Some(members) = place.closed_set() {
            value.insert("enum".into(), members.iter().map(|member| constant(member, place.ty)).collect());
        }
        for rule in place.rules() {
            if self.lower(rule, place, &mut value).is_none() {
                in_words.push(json!({"rule": rule.text}));
            }
        }
        insert_list(&mut value, RULES_KEY, in_words);
        if !self.for_model {
            let normalizers = place.contracts().flat_map(|contract| &contract.normalizers);
            let (own, other): (Vec<_>, Vec<_>) =
                normalizers.partition(|step| self.types.base(step.from) == place.ty);
            for (key, steps) in [(NORMALIZERS_KEY, own), (COERCIONS_KEY, other)] {
                insert_list(&mut value, key, steps.iter().map(|step| json!(step.name)).collect());
            }
        }
        let mut schema = described(place.sems());
        schema.extend(if place.nullable { or_null(value) } else { value });
        schema
    }

    fn shape(&mut self, place: &Place) -> Schema {
        let types = self.types;
        match place.ty {
            Type::Unit => typed("null"),
            Type::Bool => typed("boolean"),
            Type::Int(IntType::I64) => typed("integer"),
            Type::Int(int) => {
                let (least, most) = int.range().into_inner();
                keywords(json!({"type": "integer", "minimum": least as i64, "maximum": most as u64}))
            }
            Type::F32 => keywords(json!({"type": "number", "format": "float"})),
            Type::F64 => typed("number"),
            Type::Str => typed("string"),
            Type::Decimal => keywords(json!({"type": "string", "pattern": DECIMAL_PATTERN})),
            Type::Date => keywords(json!({"type": "string", "format": "date"})),
            Type::DateTime => keywords(json!({"type": "string", "format": "date-time"})),
            Type::Duration if self.for_model => keywords(json!({"type": "string", "format": "duration"})),
            Type::Duration => keywords(json!({"type": "string", "pattern": DURATION_PATTERN})),
            Type::Json => Schema::new(),
            Type::List(item) => with(typed("array"), "items", self.schema(*item)),
            Type::Set(item) => with(with(typed("array"), "items", self.schema(*item)), "uniqueItems", true),
            Type::Dict(key, value) => {
                let mut schema = typed("object");
                let key = Place::of(types, *key);
                let mut names = self.place(&key);
                if let Type::Int(_) = key.ty {
                    // A key is a string, so the keywords on numbers stay only to tell the reader.
                    if let Some(members) = key.closed_set() {
                        names["enum"] = members.iter().map(|member| member.to_string()).collect();
                    }
                    names = with(with(names, "type", "string"), "pattern", INTEGER_KEY_PATTERN);
                }
                if names != typed("string") {
                    schema.insert("propertyNames".into(), names.into());
                }
                with(schema, "additionalProperties", self.schema(*value))
            }
            Type::Tuple(items) => exact_array(items.iter().map(|item| self.schema(*item)).collect()),
            Type::Struct(_) | Type::Enum(_) if self.root == Some(place.id) => reference("#".into()),
            Type::Struct(_) | Type::Enum(_) => self.reference(place.id),
            Type::Opaque(_) | Type::Option(_) | Type::Alias(_) => keywords(json!({"not": {}})),
        }
    }

    fn reference(&mut self, id: TypeId) -> Schema {
        let name = self.definitions.name(id, || plain_name(self.types, id));
        reference(format!("{}{name}", self.prefix))
    }

    /// Adds a rule as keywords. None if no keyword can say it.
    fn lower(&self, rule: &Rule, place: &Place, schema: &mut Schema) -> Option<()> {
        match &rule.test {
            Test::Range { min, max } => {
                min.iter().for_each(|bound| tighten(schema, Side::Low, bound, place.ty));
                max.iter().for_each(|bound| tighten(schema, Side::High, bound, place.ty));
            }
            Test::Length { min, max } => {
                let noun = match place.ty {
                    Type::Str => "Length",
                    Type::List(_) | Type::Set(_) => "Items",
                    Type::Dict(..) => "Properties",
                    _ => return None,
                };
                let mut narrow = |key: String, length: u64, pick: fn(u64, u64) -> u64| {
                    let known = schema.get(&key).and_then(Value::as_u64).unwrap_or(length);
                    schema.insert(key, pick(known, length).into());
                };
                if *min > 0 {
                    narrow(format!("min{noun}"), *min, u64::max);
                }
                max.iter().for_each(|max| narrow(format!("max{noun}"), *max, u64::min));
            }
            Test::Pattern(pattern) => {
                let source = pattern.source();
                let pattern = if self.for_model { format!("^(?:{source})$") } else { portable(source)? };
                if schema.contains_key("pattern") {
                    let others = schema.entry("allOf").or_insert_with(|| json!([]));
                    others.as_array_mut()?.push(json!({"pattern": pattern}));
                } else {
                    schema.insert("pattern".into(), pattern.into());
                }
            }
            Test::OneOf(_) if schema.contains_key("enum") && place.closed_set().is_some() => {}
            Test::OneOf(members)
                if matches!(place.ty, Type::F32 | Type::F64) && !schema.contains_key("enum") =>
            {
                schema
                    .insert("enum".into(), members.iter().map(|member| constant(member, place.ty)).collect());
            }
            Test::OneOf(_) | Test::Hook(_) => return None,
        }
        Some(())
    }

    fn definition(&mut self, id: TypeId) -> Schema {
        let mut schema = with(Schema::new(), "title", self.types.name(id));
        match &self.types[id] {
            Type::Struct(declared) => schema.extend(self.struct_body(declared)),
            Type::Enum(declared) => schema.extend(self.enum_body(declared)),
            _ => schema.extend(self.place(&Place::of(self.types, id))),
        }
        schema
    }

    fn struct_body(&mut self, declared: &Struct) -> Schema {
        let mut schema = described(declared.sem.as_deref());
        schema.extend(self.object(&Member::of_fields(self.types, &declared.fields)));
        let rules = gates(&declared.clauses).map(|clause| {
            let key = if let Verdict::Judged(_) = clause.verdict { "claim" } else { "rule" };
            let mut rule = with(Schema::new(), key, clause.text.as_str());
            rule.extend(clause.why.iter().map(|why| ("why".into(), why.as_str().into())));
            rule.into()
        });
        insert_list(&mut schema, RULES_KEY, rules.collect());
        schema
    }

    fn enum_body(&mut self, declared: &Enum) -> Schema {
        let mut schema = described(declared.sem.as_deref());
        let variants = &declared.variants;
        if declared.is_plain() {
            let names: Value = variants.iter().map(|variant| variant.wire_name.as_str()).collect();
            schema.extend(with(typed("string"), "enum", names));
            if variants.iter().all(|variant| variant.sem.is_none()) {
                return schema;
            }
        }
        let branches = variants.iter().map(|variant| {
            let (name, mut branch) = (variant.wire_name.as_str(), described(variant.sem.as_deref()));
            if variant.fields.is_empty() {
                return with(branch, "const", name).into();
            }
            let payload = self.object(&Member::of_fields(self.types, &variant.fields));
            branch.extend(closed_object(with(Schema::new(), name, payload), vec![name]));
            Value::from(branch)
        });
        with(schema, "oneOf", branches.collect::<Value>())
    }

    fn object(&mut self, members: &[Member]) -> Schema {
        let mut properties = Schema::with_capacity(members.len());
        for member in members {
            let mut schema = member.place.as_ref().map_or_else(|| typed("null"), |place| self.place(place));
            if let Some(default) = member.default.and_then(|text| serde_json::from_str(text).ok()) {
                schema.insert("default".into(), default);
            }
            properties.insert(member.key.into(), schema.into());
        }
        closed_object(properties, members.iter().filter(|it| it.required).map(|it| it.key).collect())
    }
}
