//! The limits, on both sides of each. The large inputs would not finish if the work were quadratic.

use sema_wire::{Format, MAX_DEFECTS, MAX_DEPTH, Options, Stage};

use crate::fixture::Program;

fn message(program: &Program, ty: &str, text: &str, format: Format) -> String {
    program.parse(ty, text, Options { format, ..Options::default() }).unwrap_err().defects[0].message.clone()
}

#[test]
fn nesting_has_a_limit() {
    let program = Program::new();
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(program.parse("JsonValue", &nested(MAX_DEPTH), Options::default()).is_ok());
    assert!(message(&program, "JsonValue", &nested(MAX_DEPTH + 1), Format::Json).contains("512 levels"));
    let nodes = |depth| r#"{"label": "a", "children": ["#.repeat(depth) + &"]}".repeat(depth);
    assert!(program.parse("Node", &nodes(MAX_DEPTH / 2), Options::default()).is_ok());
    assert!(message(&program, "Node", &nodes(MAX_DEPTH / 2 + 1), Format::Json).contains("512 levels"));
    let yaml = Options { format: Format::Yaml, ..Options::default() };
    assert!(program.parse("JsonValue", &("- ".repeat(MAX_DEPTH) + "a"), yaml).is_ok());
    assert!(program.parse("JsonValue", &("- ".repeat(MAX_DEPTH + 1) + "a"), yaml).is_err());
}

#[test]
fn yaml_aliases_cannot_grow_past_the_size_limit() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(", "));
    let text = "a0: &a0 [x]\n".to_owned() + &(1..30).map(level).collect::<String>();
    assert!(message(&Program::new(), "JsonValue", &text, Format::Yaml).contains("256 MiB"));
}

#[test]
fn defects_past_the_limit_are_counted_and_the_earliest_stage_is_kept() {
    let text = format!("[{}{{\"age\": 1}}]", r#"{"name": "A", "age": -1},"#.repeat(1500));
    let failure = Program::new().parse("People", &text, Options::default()).unwrap_err();
    assert_eq!(
        (failure.defects.len(), failure.more, failure.defects[0].stage),
        (MAX_DEFECTS, 501, Stage::R1)
    );
}

#[test]
fn long_runs_of_damage_are_refused() {
    let program = Program::new();
    let pieces = [
        "{", "[", "\"", "'", "```\n", "[a ", "{a: ", "{\"a\" ", "[\"a", "/*", "\"/*", "<think>", "{\\\"",
        "[1] ", "\\", " \"a\" b", "{} ", "(", "<a>", "\" //",
    ];
    for piece in pieces {
        for lead in ["", "{\"name\": \"", "{\"name\": "] {
            let text = lead.to_owned() + &piece.repeat(30_000 / piece.len());
            assert!(program.parse("Person", &text, Options::default()).is_err(), "{lead}{piece}");
        }
    }
}

#[test]
fn an_answer_is_found_after_any_amount_of_prose() {
    let text = "See [1], {name} and [the chart (below]. ".repeat(10_000) + r#"{"name": "A", "age": 3}"#;
    assert!(Program::new().parse("Person", &text, Options::default()).is_ok());
}

#[test]
fn a_long_answer_is_read_in_any_kind_of_quotes() {
    for person in ["{'name': 'A', 'age': 3}", "{“name”: “A”, “age”: 3}", "{`name`: `A`, `age`: 3}"]
    {
        let text = format!("[{}]", [person; 5000].join(", "));
        let people = Program::new().parse("People", &text, Options::default()).expect(person).value;
        assert_eq!(people.as_list().unwrap().len(), 5000);
    }
}
