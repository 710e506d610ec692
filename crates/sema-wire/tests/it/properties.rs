//! What holds for random types and values. `SEMA_CASES` multiplies the number of seeds.

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::ApproximateTokEnv;
use llguidance::{Matcher, ParserFactory};
use sema_schema::{Type, TypeId};
use sema_value::Value;
use sema_wire::{Format, NoHooks, Options, parse, parse_json, serialize, to_json};
use serde_json::Value as Serde;

use crate::arbitrary::Arbitrary;
use crate::damage::Damage;

fn seeds(count: u64) -> impl Iterator<Item = Arbitrary> {
    let factor = std::env::var("SEMA_CASES").map_or(1, |factor| factor.parse().unwrap());
    (0..count * factor).map(Arbitrary::new)
}

fn read(it: &Arbitrary, ty: TypeId, text: &str, format: Format) -> Result<Value, String> {
    let decoded = parse(&it.program.types, ty, text, Options { format, ..Options::default() }, &mut NoHooks);
    decoded.map(|decoded| decoded.value).map_err(|failure| failure.report("value", Some(text)))
}

#[test]
fn every_value_reads_back_from_each_format() {
    let mut as_toml = 0;
    for mut it in seeds(1500) {
        let ty = it.ty(3);
        let (value, types) = (it.value(ty), &it.program.types);
        let json = serialize(types, ty, &value, Format::Json).unwrap();
        for format in [Format::Json, Format::Yaml, Format::Toml] {
            let text = match serialize(types, ty, &value, format) {
                Err(fault)
                    if format == Format::Toml && (json.contains("null") || fault.contains("JsonValue")) =>
                {
                    continue;
                }
                text => text.unwrap(),
            };
            as_toml += usize::from(format == Format::Toml);
            let again = read(&it, ty, &text, format).unwrap_or_else(|report| panic!("{text}\n{report}"));
            assert_eq!(again, value, "{text}");
            assert_eq!(serialize(types, ty, &again, Format::Json).unwrap(), json, "{text}");
        }
        let tree = to_json(types, ty, &value).unwrap();
        assert_eq!(tree.to_string(), json);
        assert_eq!(parse_json(types, ty, &tree, Options::default(), &mut NoHooks).unwrap().value, value);
    }
    assert!(as_toml > 1000, "{as_toml}");
}

#[test]
fn the_tolerant_reader_takes_valid_json_as_the_strict_one_does() {
    for mut it in seeds(1500) {
        let ty = it.record(2);
        let value = it.value(ty);
        let text = format!("Here:\n{}", to_json(&it.program.types, ty, &value).unwrap().spaced());
        assert_eq!(read(&it, ty, &text, Format::Json), Ok(value), "{text}");
    }
}

#[test]
fn the_schema_and_the_grammar_take_what_is_serialized() {
    let mut factory = ParserFactory::new_simple(&ApproximateTokEnv::single_byte_env()).unwrap();
    factory.quiet();
    for mut it in seeds(150) {
        let ty = it.record(2);
        let schema: Serde = sema_schema::json_schema(&it.program.types, ty).to_string().parse().unwrap();
        let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
        let grammar = sema_schema::grammar(&it.program.types, ty);
        let start = Matcher::new(factory.create_parser(TopLevelGrammar::from_lark(grammar.clone())));
        for _ in 0..4 {
            let value = it.value(ty);
            let text = to_json(&it.program.types, ty, &value).unwrap().spaced();
            assert!(validator.is_valid(&text.parse().unwrap()), "{schema}\nrefuses\n{text}");
            let mut matcher = start.deep_clone();
            let is_taken = text.bytes().all(|byte| matcher.consume_token(byte.into()).is_ok());
            assert!(is_taken && matcher.is_accepting().unwrap(), "{grammar}\nrefuses\n{text}");
        }
    }
}

#[test]
fn strict_json_reads_as_serde_json_reads_it() {
    let mut refused = 0;
    for mut it in seeds(4000) {
        let ty = it.program.add(Type::Json);
        let mut text = it.json(3).spaced();
        if it.rng.bool() {
            let at = text.floor_char_boundary(it.rng.usize(..=text.len()));
            let end = text.ceil_char_boundary(at + it.rng.usize(..2));
            text.replace_range(
                at..end,
                it.pick(&[
                    "", ",", "\"", "\\", "0", "-", ".", "e", " ", "\n", "]", "}", "\\ud800", "/**/", "x",
                ]),
            );
        }
        let ours = sema_wire::read_json(&text).ok().map(|json| json.to_string().parse::<Serde>().ok());
        match text.parse::<Serde>() {
            Ok(theirs) => {
                assert_eq!(ours, Some(Some(theirs.clone())), "{text}");
                match read(&it, ty, &text, Format::Json) {
                    Ok(value) => {
                        assert_eq!(value.as_json().unwrap().to_string().parse::<Serde>().unwrap(), theirs)
                    }
                    Err(report) => assert!(report.contains("given twice"), "{report}"),
                }
            }
            // A `JsonValue` keeps even a number that no float can hold.
            Err(error) if error.to_string().contains("out of range") => {}
            Err(_) => {
                refused += 1;
                assert_eq!(ours, None, "{text}");
            }
        }
    }
    assert!(refused > 500, "{refused}");
}

#[test]
fn a_prefix_gives_a_defect_or_the_very_same_value() {
    for mut it in seeds(500) {
        let ty = if it.rng.bool() { it.record(2) } else { it.ty(3) };
        let value = it.value(ty);
        let compact = serialize(&it.program.types, ty, &value, Format::Json).unwrap();
        // A number alone is the one value whose prefix is valid JSON too.
        if !compact.starts_with(['{', '[', '"']) {
            continue;
        }
        let spaced = to_json(&it.program.types, ty, &value).unwrap().spaced();
        for text in [format!("Sure:\n```json\n{spaced}\n```"), compact, spaced] {
            for (end, _) in text.char_indices().filter(|(end, _)| *end > 5 || !text.starts_with("Sure")) {
                if let Ok(got) = read(&it, ty, &text[..end], Format::Json) {
                    assert_eq!(got, value, "{}\nof\n{text}", &text[..end]);
                }
            }
        }
    }
}

#[test]
fn any_mix_of_damage_gives_the_same_value_or_a_defect() {
    let (mut recovered, mut tried) = (0, 0);
    for mut it in seeds(6000) {
        it.tame = true;
        let ty = it.record(2);
        let value = it.value(ty);
        let json = to_json(&it.program.types, ty, &value).unwrap();
        let mut damage = Damage { rarity: it.rng.usize(2..8), it: &mut it, out: String::new() };
        damage.answer(ty, &json);
        let text = damage.out;
        tried += 1;
        if let Ok(got) = read(&it, ty, &text, Format::Json) {
            assert_eq!(got, value, "{text}");
            recovered += 1;
        }
    }
    assert!(recovered * 10 > tried * 9, "{recovered} of {tried}");
}
