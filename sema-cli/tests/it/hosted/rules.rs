//! What each service answers with a 400: paths, headers, parameters and schema keywords.

use serde_json::Value;

use super::server::{Seen, Service};

type Checked = Result<(), String>;

macro_rules! demand {
    ($holds:expr) => {
        if !$holds {
            return Err(format!("the request breaks `{}`", stringify!($holds)));
        }
    };
}

pub fn check(service: Service, seen: &Seen) -> Checked {
    demand!(seen.headers["content-type"] == "application/json");
    demand!(!seen.body.as_object().unwrap().values().any(Value::is_null));
    if seen.path.contains("mbed") {
        return Ok(());
    }
    match service {
        Service::OpenAi => openai(seen),
        Service::Anthropic => anthropic(seen),
        Service::Gemini => gemini(seen),
        Service::Ollama => ollama(seen),
    }
}

fn openai(Seen { path, body, .. }: &Seen) -> Checked {
    demand!(path == "/v1/chat/completions");
    demand!(!has(body, &["n", "stop", "stream_options"]));
    demand!(!(body["model"] == "gpt-6-luna" && has(body, &["max_tokens"])));
    let format = &body["response_format"];
    demand!(format["type"] != "json_object" || body["messages"].to_string().contains("JSON"));
    let Some(wrapper) = format.get("json_schema") else { return Ok(()) };
    let name = wrapper["name"].as_str().unwrap_or_default();
    demand!(
        (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    );
    demand!(
        wrapper["strict"] == true
            && wrapper["schema"]["type"] == "object"
            && !has(&wrapper["schema"], &["anyOf"])
    );
    for schema in subschemas(&wrapper["schema"]) {
        demand!(!has(
            schema,
            &["allOf", "not", "if", "oneOf", "default", "uniqueItems", "propertyNames", "prefixItems"]
        ));
        demand!(!has(schema, &["$ref"]) || schema.as_object().unwrap().len() == 1);
        demand!(has(schema, &["type", "anyOf", "$ref"]));
        if is_a(schema, "object") {
            let names: Value = schema["properties"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, _)| name.as_str())
                .collect();
            demand!(schema["additionalProperties"] == false && schema["required"] == names);
        }
    }
    masks_no_bound(&wrapper["schema"])
}

fn anthropic(Seen { path, headers, body, .. }: &Seen) -> Checked {
    demand!(path == "/v1/messages" && body["max_tokens"].is_u64());
    let version = headers.get("anthropic-version").map_or("", String::as_str);
    demand!(
        version == "2023-06-01" || version == "2026-10-21" && !has(body, &["temperature", "top_p", "top_k"])
    );
    demand!(!has(body, &["seed", "output_format", "response_format"]));
    let turns = body["messages"].as_array().unwrap();
    demand!(turns.iter().all(|turn| turn["role"] != "system" && turn["content"] != ""));
    demand!(turns.last().unwrap()["role"] == "user");
    let Some(format) = body["output_config"].get("format") else { return Ok(()) };
    demand!(format["type"] == "json_schema" && !has(format, &["name", "strict"]));
    let root = &format["schema"];
    demand!(!recurses(root, root, 0));
    let (mut optional, mut unions) = (0, 0);
    for schema in subschemas(root) {
        demand!(!has(schema, &["oneOf", "not", "multipleOf", "uniqueItems", "prefixItems"]));
        demand!(!is_a(schema, "object") || schema["additionalProperties"] == false);
        demand!(!has(schema, &["anyOf"]) || !has(schema, &["type", "properties"]));
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            optional += usize::from(
                !schema["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name)),
            );
            unions += usize::from(has(property, &["anyOf"]) || property["type"].is_array());
        }
    }
    demand!(optional <= 24 && unions <= 16);
    masks_no_bound(root)
}

fn gemini(Seen { path, body, .. }: &Seen) -> Checked {
    demand!(path == "/v1beta/models/flash:generateContent");
    demand!(
        body["contents"]
            .as_array()
            .unwrap()
            .iter()
            .all(|turn| turn["role"] == "user" || turn["role"] == "model")
    );
    let config = &body["generationConfig"];
    let Some(root) = config.get("responseJsonSchema") else { return Ok(()) };
    demand!(config["responseMimeType"] == "application/json" && !has(config, &["responseSchema"]));
    for schema in subschemas(root) {
        demand!(!has(schema, &["$schema", "const"]));
        demand!(
            !has(schema, &["$ref"]) || schema.as_object().unwrap().keys().all(|key| key.starts_with('$'))
        );
    }
    masks_no_bound(root)
}

fn ollama(Seen { path, body, .. }: &Seen) -> Checked {
    demand!(path == "/api/chat" && body["stream"] == false);
    // The real one would take these, and then drop a part of a long prompt without a word.
    demand!(body["truncate"] == false && body["shift"] == false);
    masks_no_bound(&body["format"])
}

/// Not every service refuses a bound, but one that enforces it turns a wrong value into one that looks right.
fn masks_no_bound(root: &Value) -> Checked {
    for schema in subschemas(root).into_iter().filter(|schema| !has(schema, &["prefixItems"])) {
        demand!(!has(schema, &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]));
        demand!(!has(schema, &["minLength", "maxLength", "minItems", "maxItems"]));
    }
    Ok(())
}

fn has(object: &Value, keys: &[&str]) -> bool {
    keys.iter().any(|key| object.get(key).is_some())
}

fn is_a(schema: &Value, kind: &str) -> bool {
    schema["type"] == kind || schema["type"].as_array().is_some_and(|kinds| kinds.iter().any(|it| it == kind))
}

fn children(schema: &Value) -> impl Iterator<Item = &Value> {
    let properties = schema["properties"].as_object().into_iter().flatten().map(|(_, child)| child);
    let listed = ["anyOf", "prefixItems"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    properties
        .chain(listed)
        .chain([&schema["items"], &schema["additionalProperties"]])
        .filter(|child| child.is_object())
}

fn subschemas(schema: &Value) -> Vec<&Value> {
    let definitions = schema["$defs"].as_object().into_iter().flatten().map(|(_, child)| child);
    children(schema).chain(definitions).flat_map(subschemas).chain([schema]).collect()
}

fn recurses(root: &Value, schema: &Value, depth: usize) -> bool {
    let target = schema["$ref"].as_str().and_then(|pointer| root.pointer(&pointer[1..]));
    depth > 40 || children(schema).chain(target).any(|child| recurses(root, child, depth + 1))
}
