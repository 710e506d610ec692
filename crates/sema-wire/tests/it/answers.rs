//! Answers as models write them, each with its value or its defect. The results are model-labelled.

use std::collections::BTreeSet;

use sema_wire::{Extra, Format, Options};
use serde_json::Value as Serde;

use crate::fixture::Program;

/// The value as JSON, or the stage and the paths of its defects.
fn outcome(
    program: &Program,
    ty: &str,
    text: &str,
    options: Options,
) -> Result<Serde, (String, BTreeSet<String>, String)> {
    match program.parse(ty, text, options) {
        Ok(decoded) => {
            Ok(sema_wire::serialize(&program.types, program.named(ty), &decoded.value, Format::Json)
                .unwrap()
                .parse()
                .unwrap())
        }
        Err(failure) => {
            let first = failure.defects.iter().filter(|defect| defect.stage == failure.stage());
            Err((
                failure.stage().to_string(),
                first.map(|defect| defect.path.to_string()).collect(),
                failure.report(ty, Some(text)),
            ))
        }
    }
}

fn options(words: &str) -> Options {
    let format =
        [("yaml", Format::Yaml), ("toml", Format::Toml)].into_iter().find(|(name, _)| words.contains(name));
    let extra = if words.contains("ignore") { Extra::Ignore } else { Extra::Deny };
    Options {
        format: format.map_or(Format::Json, |(_, format)| format),
        extra,
        wrapped: words.contains("wrapped"),
    }
}

#[test]
fn every_answer_gives_its_value_or_its_defect() {
    let program = Program::new();
    let mut wrong = Vec::new();
    for line in include_str!("../cases/answers.jsonl").lines() {
        let case: Serde = line.parse().unwrap();
        let (expect, options) = (&case["expect"], options(&format!("{} {}", case["format"], case["extra"])));
        let got = outcome(&program, case["type"].as_str().unwrap(), case["input"].as_str().unwrap(), options);
        let is_right = match (&got, expect.get("value")) {
            (Ok(value), expected) => Some(value) == expected,
            (Err(_), Some(_)) => case["either"] == true,
            (Err((stage, paths, _)), None) => {
                let expected = expect["paths"]
                    .as_array()
                    .map(|paths| paths.iter().map(|path| path.as_str().unwrap().into()).collect());
                expect["stage"] == **stage && expected.is_none_or(|expected| *paths == expected)
            }
        };
        if !is_right {
            wrong.push(format!("{}: {got:?}", case["id"]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Each file has groups of cases. `## Type options` starts a group, and `=> result` ends a case, whose result
/// is a value or a stage with its paths.
#[test]
fn the_neighbours_of_each_rule_read_as_listed() {
    let program = Program::new();
    let mut wrong = Vec::new();
    let files = [
        include_str!("../cases/tokens.txt"),
        include_str!("../cases/surroundings.txt"),
        include_str!("../cases/formats.txt"),
    ];
    for group in files.iter().flat_map(|file| file.split("\n## ").skip(1)) {
        let (heading, cases) = group.split_once('\n').unwrap();
        let (ty, words) = heading.split_once(';').unwrap_or((heading, ""));
        let mut input = Vec::new();
        for line in cases.lines() {
            let Some(expected) = line.strip_prefix("=> ") else {
                input.push(line);
                continue;
            };
            let text = std::mem::take(&mut input).join("\n");
            let got = outcome(&program, ty, &text, options(words));
            let is_right = match &got {
                Ok(value) => expected.parse::<Serde>().is_ok_and(|expected| *value == expected),
                Err((stage, paths, _)) => {
                    expected
                        == format!("{stage} {}", Vec::from_iter(paths.iter().cloned()).join(" ")).trim_end()
                }
            };
            if !is_right {
                wrong.push(format!(
                    "{text}\n  expected {expected}\n  got {}",
                    got.map_or_else(|(.., report)| report, |value| value.to_string())
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn a_patch_is_read_with_its_keys_as_written() {
    let keys = ["lines[1].qty", "lines", "_unfixable"];
    let read = |text| {
        sema_wire::read_object(text, &keys)
            .map(|(json, _)| json.to_string())
            .map_err(|failure| failure.stage())
    };
    assert_eq!(read("Fixed {qty}:\n```json\n{lines[1].qty: 2,}\n```"), Ok(r#"{"lines[1].qty":2}"#.into()));
    assert_eq!(read(r#"{"other": 1}"#), Ok(r#"{"other":1}"#.into()));
    for text in [r#"{"lines[1].qty": 2"#, r#"{"lines[1].qty": 2} or {"lines[1].qty": 3}"#, "two", "[2]"] {
        assert_eq!(read(text), Err(sema_wire::Stage::R0), "{text}");
    }
}
