//! `anyOf`, `oneOf`, `allOf`, `enum` and `const`.

use serde_json::{Value, json};

use super::declarations::{TAGGED, Variant};
use super::spelling::{Kind, SUBJECT};
use super::{Importer, Keywords, NOTES, Place, scalars, without_definitions};

/// Takes out each way to say that `null` is allowed too, and tells whether there was one.
pub(super) fn take_null(keywords: &mut Keywords) -> bool {
    let mut nullable = keywords.shift_remove("nullable") == Some(true.into());
    for key in ["type", "enum", "anyOf", "oneOf"] {
        let Some(Value::Array(choices)) = keywords.get_mut(key) else { continue };
        let is_null = |it: &Value| match key {
            "type" => it == "null",
            "enum" => it.is_null(),
            _ => it["type"] == "null",
        };
        if !choices.iter().all(is_null) {
            nullable |= choices.iter().any(is_null);
            // `{"not": {}}` is Zod's `undefined`.
            choices.retain(|choice| !is_null(choice) && *choice != json!({"not": {}}));
        }
        if let ("type", [only]) = (key, &choices[..]) {
            keywords[key] = only.clone();
        }
    }
    nullable
}

pub(super) fn take_members(keywords: &mut Keywords) -> Option<Vec<Value>> {
    let members = members(&Value::from(keywords.clone()))?;
    keywords.retain(|keyword, _| !matches!(keyword.as_str(), "const" | "enum" | "type"));
    Some(members)
}

fn members(schema: &Value) -> Option<Vec<Value>> {
    schema.get("const").map(|only| vec![only.clone()]).or_else(|| schema["enum"].as_array().cloned())
}

/// Adds one keyword of another schema that must hold as well. False if the two cannot be said as one.
pub(super) fn merge(all: &mut Keywords, keyword: &str, value: &Value) -> bool {
    match (keyword, all.entry(keyword).or_insert_with(|| value.clone()), value) {
        (_, known, _) if known == value => {}
        ("properties", Value::Object(known), Value::Object(more)) => {
            for (name, schema) in more {
                known
                    .entry(name)
                    .and_modify(|it| *it = json!({"allOf": [it, schema]}))
                    .or_insert(schema.clone());
            }
        }
        ("required", Value::Array(known), Value::Array(more)) => known.extend(more.iter().cloned()),
        ("enum", Value::Array(known), Value::Array(more)) => known.retain(|member| more.contains(member)),
        _ => return keyword == "description" || NOTES.contains(&keyword),
    }
    true
}

impl<'a> Importer<'a> {
    /// What a schema refers to, if that is all that it does.
    fn resolved<'s>(&self, schema: &'s Value) -> &'s Value
    where
        'a: 's,
    {
        schema["$ref"].as_str().and_then(|pointer| self.resolve(pointer)).unwrap_or(schema)
    }

    pub(super) fn all_of(&mut self, parts: &[Value], beside: &mut Keywords, name: &str) -> Place {
        if let [only] = parts {
            return self.merged(only, beside, name);
        }
        let key = Value::from(parts).to_string();
        if self.following.contains(&key) {
            return Place::lost("it is a part of its own `allOf`");
        }
        let (mut all, mut losses) = (Keywords::new(), Vec::new());
        for part in parts.iter().filter_map(|part| self.resolved(part).as_object()) {
            for (keyword, value) in
                without_definitions(part).iter().filter(|(keyword, _)| *keyword != "title")
            {
                losses.extend((!merge(&mut all, keyword, value)).then(|| super::left_over(keyword, value)));
            }
        }
        self.following.push(key);
        let mut place = self.merged(&all.into(), beside, name);
        self.following.pop();
        place.losses.extend(losses);
        place
    }

    pub(super) fn closed_set(&mut self, members: Vec<Value>, keywords: &mut Keywords, name: &str) -> Place {
        let texts: Option<Vec<&str>> = members.iter().map(Value::as_str).collect();
        let kind = match texts {
            _ if members.is_empty() => return Place::lost("it allows no value"),
            Some(texts) if texts.len() > 1 => {
                return self.enum_of(texts.into_iter().map(Variant::plain).collect(), keywords, name);
            }
            Some(_) => Kind::STR,
            None if members.iter().all(Value::is_i64) => Kind::Plain("int"),
            None if members.iter().all(Value::is_number) => Kind::Plain("float"),
            None if members.iter().all(Value::is_boolean) => Kind::Plain("bool"),
            None => {
                return Place::lost(format!(
                    "the values {} are not of one scalar type",
                    Value::from(members)
                ));
            }
        };
        let spelled: Vec<String> = members.iter().map(|member| kind.expression(member)).collect();
        Place { rules: vec![membership(SUBJECT, &spelled, true)], ..Place::of(kind) }
    }

    pub(super) fn union(&mut self, branches: Vec<Value>, beside: &mut Keywords, name: &str) -> Place {
        match &branches[..] {
            [] => return Place::lost("it allows no value"),
            [only] => return self.merged(only, beside, name),
            _ => {}
        }
        let branches: Vec<&Value> = branches.iter().map(|branch| self.resolved(branch)).collect();
        let listed: Option<Vec<_>> = branches.iter().map(|branch| members(branch)).collect();
        if let Some(variants) =
            branches.iter().map(|branch| self.variants(branch)).collect::<Option<Vec<_>>>()
        {
            beside.retain(|keyword, _| keyword != "enum" && keyword != "type");
            return self.enum_of(variants.into_iter().flatten().collect(), beside, name);
        } else if let Some(members) = listed {
            return self.closed_set(members.concat(), beside, name);
        } else if let Some(number) = decimal_branch(&branches) {
            beside.extend(
                number
                    .iter()
                    .filter(|(keyword, _)| *keyword != "type")
                    .map(|(key, it)| (key.clone(), it.clone())),
            );
            return scalars::decimal(beside);
        }
        let tag = beside.shift_remove("discriminator");
        match tagged_object(&branches, tag.as_ref().and_then(|tag| tag["propertyName"].as_str())) {
            Some(object) => self.merged(&object, beside, name),
            None => {
                let kinds = branches
                    .iter()
                    .map(|it| it.get("title").or(it.get("type")).map_or("another".into(), Value::to_string));
                Place::lost(format!(
                    "a union of {} has no tag to tell them apart",
                    kinds.collect::<Vec<_>>().join(" and ")
                ))
            }
        }
    }

    /// The variants that a branch stands for, if it is in the wire form of an enum.
    fn variants<'s>(&self, branch: &'s Value) -> Option<Vec<Variant<'s>>>
    where
        'a: 's,
    {
        let sem = branch["description"].as_str();
        if let Some(name) = branch["const"].as_str() {
            return Some(vec![Variant { sem, ..Variant::plain(name) }]);
        } else if let Some(names) = branch["enum"].as_array().filter(|names| !names.is_empty()) {
            return names.iter().map(|name| name.as_str().map(Variant::plain)).collect();
        }
        let (name, payload) =
            branch["properties"].as_object().filter(|members| members.len() == 1)?.iter().next()?;
        let fields = self
            .resolved(payload)
            .as_object()
            .filter(|it| it.get("properties").is_some_and(|it| *it != json!({})))?;
        (branch["required"] == json!([name]))
            .then(|| vec![Variant { wire_name: name, sem, fields: Some(fields) }])
    }
}

/// `subject in [a, b]`, or its opposite.
pub(super) fn membership(subject: &str, members: &[String], is_member: bool) -> String {
    match members {
        [only] => format!("{subject} {} {only}", if is_member { "==" } else { "!=" }),
        _ => format!("{subject} {} [{}]", if is_member { "in" } else { "not in" }, members.join(", ")),
    }
}

/// Pydantic writes a `Decimal` as a number, which has the bounds, or a string.
fn decimal_branch<'s>(branches: &[&'s Value]) -> Option<&'s Keywords> {
    let [number, text] = branches else { return None };
    (number["type"] == "number" && text["type"] == "string" && members(text).is_none())
        .then(|| number.as_object())?
}

/// Objects that one member tells apart, as a single object that has the members of them all. It notes under
/// [`TAGGED`] which values of the tag allow each member, and which demand it.
fn tagged_object(branches: &[&Value], named: Option<&str>) -> Option<Value> {
    let values_of = |tag: &str| {
        let values: Vec<Vec<Value>> =
            branches.iter().map(|it| members(&it["properties"][tag])).collect::<Option<_>>()?;
        let all = values.concat();
        all.iter().enumerate().all(|(at, value)| !all[..at].contains(value)).then_some(values)
    };
    let names = branches.first()?["properties"].as_object()?.keys().map(String::as_str);
    let (tag, values) = named.into_iter().chain(names).find_map(|tag| Some((tag, values_of(tag)?)))?;
    let all = values.concat();

    let mut properties = Keywords::from_iter([(tag.into(), json!({"enum": all}))]);
    let mut uses = Keywords::new();
    for (branch, values) in branches.iter().zip(&values) {
        for (name, schema) in branch["properties"].as_object()?.iter().filter(|(name, _)| *name != tag) {
            let known = properties.entry(name).or_insert_with(|| schema.clone());
            if essence(known) != essence(schema) {
                return None;
            }
            let is_required =
                branch["required"].as_array().is_some_and(|names| names.iter().any(|it| it == name));
            let used = uses.entry(name).or_insert_with(|| json!({"allowed": [], "demanded": []}));
            for list in ["allowed"].into_iter().chain(is_required.then_some("demanded")) {
                used[list].as_array_mut()?.extend(values.iter().cloned());
            }
        }
    }
    let everywhere = |list: &Value| list.as_array().is_some_and(|list| list.len() == all.len());
    let always = uses.iter().filter(|(_, used)| everywhere(&used["demanded"])).map(|(name, _)| name.as_str());
    let required = Value::from_iter([tag].into_iter().chain(always));
    uses.retain(|_, used| !everywhere(&used["demanded"]));
    for used in uses.values_mut().filter(|used| everywhere(&used["allowed"])) {
        used["allowed"].take();
    }
    Some(json!({"properties": properties, "required": required, TAGGED: {"tag": tag, "members": uses}}))
}

fn essence(schema: &Value) -> Vec<(&String, &Value)> {
    let keywords = schema.as_object().into_iter().flatten();
    keywords.filter(|(keyword, _)| !matches!(keyword.as_str(), "title" | "description")).collect()
}
