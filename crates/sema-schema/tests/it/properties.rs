//! What holds of every rendering, for random types and documents.

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::ApproximateTokEnv;
use llguidance::{Matcher, ParserFactory};
use sema_schema::*;
use serde_json::{Value, json};

use crate::arbitrary::Arbitrary;

#[track_caller]
fn assert_valid(schema: &Value, document: &Value) {
    let validator = jsonschema::validator_for(schema).unwrap_or_else(|error| panic!("{error} in {schema}"));
    assert!(validator.is_valid(document), "{schema}\nrefuses\n{document}");
}

/// With `", "` and `": "` as separators.
fn spaced(json: &Value) -> String {
    match json {
        Value::Array(items) => format!("[{}]", items.iter().map(spaced).collect::<Vec<_>>().join(", ")),
        Value::Object(members) => {
            let members: Vec<_> =
                members.iter().map(|(key, it)| format!("{}: {}", json!(key), spaced(it))).collect();
            format!("{{{}}}", members.join(", "))
        }
        scalar => scalar.to_string(),
    }
}

fn accepts(grammar: &str, text: &str) -> bool {
    let mut factory = ParserFactory::new_simple(&ApproximateTokEnv::single_byte_env()).unwrap();
    factory.quiet();
    let mut matcher = Matcher::new(factory.create_parser(TopLevelGrammar::from_lark(grammar.into())));
    assert_eq!(matcher.get_error(), None, "{grammar}");
    text.bytes().all(|byte| matcher.consume_token(byte.into()).is_ok()) && matcher.is_accepting().unwrap()
}

/// An explicit `None` is the same as none, but for a slot of a patch and an item of a container.
fn without_nones(types: &Types, id: TypeId, json: &mut Value) {
    let fields = |fields: &[Field], json: &mut Value| {
        for field in fields {
            match json.get_mut(field.wire_name.as_str()) {
                Some(Value::Null) if matches!(types.base(field.ty), Type::Option(_)) => {
                    json.as_object_mut().unwrap().shift_remove(field.wire_name.as_str());
                }
                value => value.into_iter().for_each(|value| without_nones(types, field.ty, value)),
            }
        }
    };
    match (types.base(id), json) {
        (Type::Option(inner), json) => without_nones(types, *inner, json),
        (Type::Struct(declared), json) => fields(&declared.fields, json),
        (Type::Enum(declared), json) => declared.variants.iter().for_each(|variant| {
            json.get_mut(variant.wire_name.as_str()).into_iter().for_each(|it| fields(&variant.fields, it));
        }),
        (Type::List(item), Value::Array(items)) => {
            items.iter_mut().for_each(|it| without_nones(types, *item, it))
        }
        (Type::Dict(_, value), Value::Object(all)) => {
            all.values_mut().for_each(|it| without_nones(types, *value, it))
        }
        (Type::Tuple(all), Value::Array(items)) => {
            all.iter().zip(items).for_each(|(ty, it)| without_nones(types, *ty, it))
        }
        _ => {}
    }
}

/// Each object of a schema, with the names of properties left out.
fn each_schema(schema: &Value, visit: &mut impl FnMut(&serde_json::Map<String, Value>)) {
    let Some(keywords) = schema.as_object() else { return };
    visit(keywords);
    let named =
        ["properties", "$defs"].iter().filter_map(|key| schema[key].as_object()).flat_map(|all| all.values());
    let listed = ["anyOf", "prefixItems"].iter().filter_map(|key| schema[key].as_array()).flatten();
    named
        .chain(listed)
        .chain([&schema["items"], &schema["additionalProperties"]])
        .for_each(|it| each_schema(it, visit));
}

#[test]
fn the_schema_takes_every_document_and_differs_from_itself_in_nothing() {
    for seed in 0..400 {
        let mut arbitrary = Arbitrary::new(seed);
        let ty = arbitrary.ty(3);
        let (document, schema) = (arbitrary.value(ty, 0), json_schema(&arbitrary.types, ty));
        assert_valid(&schema, &document);
        assert_valid(&joint_schema(&arbitrary.types, &[ty]), &document);
        assert_eq!(diff("T", &schema, &schema), []);
    }
}

#[test]
fn after_a_compatible_change_the_new_schema_takes_old_documents() {
    let mut compatible = 0;
    for seed in 0..1500 {
        let mut arbitrary = Arbitrary::new(seed);
        let ty = arbitrary.ty(2);
        let documents: Vec<Value> = (0..5).map(|_| arbitrary.value(ty, 0)).collect();
        let old = json_schema(&arbitrary.types, ty);
        // Not every type can be a key, or have the rule of an alias.
        let is_free = |id: &TypeId| {
            let needs =
                |ty: &Type| matches!(ty, Type::Dict(it, _) | Type::Alias(Alias { base: it, .. }) if it == id);
            !arbitrary.types.iter().any(|(_, ty)| needs(ty))
        };
        let places: Vec<TypeId> = arbitrary.types.iter().map(|(id, _)| id).filter(is_free).collect();
        let (place, other) = (places[arbitrary.rng.usize(..places.len())], arbitrary.ty(1));
        arbitrary.types[place] = arbitrary.types[other].clone();
        let new = json_schema(&arbitrary.types, ty);
        let changes = diff("T", &old, &new);
        // A number is read as a `Decimal`, though it is never written so.
        if !changes.is_empty() && changes.iter().all(|it| !it.breaking && !it.what.ends_with("to Decimal")) {
            compatible += 1;
            documents.iter().for_each(|document| assert_valid(&new, document));
        }
    }
    assert!(compatible > 40, "{compatible}");
}

#[test]
fn the_grammar_takes_every_answer_and_no_cut_off_one() {
    for seed in 0..120 {
        let mut arbitrary = Arbitrary::new(seed);
        let (form, answer) = arbitrary.answer();
        let (grammar, text) = (form_grammar(&arbitrary.types, &form).unwrap(), spaced(&answer));
        assert!(accepts(&grammar, &text), "{grammar}\nrefuses\n{text}");
        assert!(!accepts(&grammar, &text[..text.len() - 1]));
        assert!(!form.may_give_up() || accepts(&grammar, r#"{"_unfixable": "why"}"#));
        assert_valid(&form_schema(&arbitrary.types, &form).unwrap(), &answer);
    }
}

#[test]
fn any_answer_lowered_fits_the_cut_and_lifted_is_itself() {
    let mut fitting = 0;
    for seed in 0..400 {
        let mut arbitrary = Arbitrary::new(seed);
        let (form, answer) = arbitrary.answer();
        let types = &arbitrary.types;
        for provider in Provider::ALL {
            if let Form::Whole { target, may_give_up: false } = form {
                assert_eq!(
                    Fitting::default().misfit(types, target, provider),
                    cut(types, &form, provider).err()
                );
            }
            let Ok(cut) = cut(types, &form, provider) else { continue };
            fitting += 1;
            let text = answer.to_string();
            let lowered = lower(types, &form, provider, &text);
            assert_valid(&cut.schema, &lowered.parse().unwrap());
            let mut lifted: Value = lift(types, &form, provider, &lowered).parse().unwrap();
            match &form {
                Form::Whole { target, .. } if !is_wrapped(types, *target) => {
                    without_nones(types, *target, &mut lifted)
                }
                Form::Whole { target, .. } => without_nones(types, *target, &mut lifted["value"]),
                Form::Patch(slots) => slots.iter().for_each(|slot| {
                    slot.ty
                        .zip(lifted.get_mut(slot.key.as_str()))
                        .into_iter()
                        .for_each(|(ty, it)| without_nones(types, ty, it));
                }),
                Form::Text => unreachable!(),
            }
            assert_eq!(lifted, answer, "{provider:?} by way of {lowered}");
        }
    }
    assert!(fitting > 1500, "{fitting}");
}

#[test]
fn a_cut_has_only_the_keywords_of_its_provider_and_masks_no_rule() {
    let shared = [
        "type",
        "description",
        "enum",
        "anyOf",
        "items",
        "properties",
        "required",
        "additionalProperties",
        "$ref",
        "$defs",
    ];
    for (seed, provider) in (0..400).flat_map(|seed| Provider::ALL.map(|provider| (seed, provider))) {
        let mut arbitrary = Arbitrary::new(seed);
        let (form, _) = arbitrary.answer();
        let Ok(Cut { schema, .. }) = cut(&arbitrary.types, &form, provider) else { continue };
        assert!(schema["type"] == "object" && schema.get("anyOf").is_none(), "{schema}");
        each_schema(&schema, &mut |keywords| {
            let is_tuple = keywords.contains_key("prefixItems");
            let is_own = |keyword: &str| match keyword {
                "format" => provider != Provider::Compatible,
                "propertyOrdering" => provider == Provider::Gemini,
                "prefixItems" | "minItems" | "maxItems" => provider == Provider::Gemini && is_tuple,
                _ => shared.contains(&keyword),
            };
            assert!(keywords.keys().all(|keyword| is_own(keyword)), "{provider:?}: {schema}");
            assert!(!keywords.contains_key("$ref") || keywords.len() == 1, "{schema}");
            assert!(!keywords.contains_key("anyOf") || !keywords.contains_key("type"), "{schema}");
            if keywords.get("type").is_some_and(|it| it == "object")
                && !matches!(provider, Provider::Gemini | Provider::Ollama)
            {
                assert_eq!(keywords["additionalProperties"], false);
                let all = Value::from_iter(keywords["properties"].as_object().unwrap().keys().cloned());
                assert!(provider == Provider::Anthropic || keywords["required"] == all, "{schema}");
            }
        });
    }
}
