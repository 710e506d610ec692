//! The bytes that Sema writes. A change to a serialized form needs a new `ABI_VERSION`.

use insta::assert_snapshot;
use sema_schema::{Field, IntType, Type};
use sema_value::Value;
use sema_wire::{ABI_VERSION, Format, Options, flatten, serialize};

use crate::fixture::Program;

const SAMPLE: &str = r#"{
    "text": ["plain words", "", "no", "12", "a: b", "é🌻 \"q\" \\ / \n\t\u0001\u007f\u2028"],
    "from": 18446744073709551615,
    "floats": [2, -0.0, 0.1, 1e15, 1e16, 1e21, 1.5e-7, 0.00001],
    "single": 0.1,
    "times": ["2026-03-09T14:30:00.50+05:30", "P1DT90M0.5S"],
    "names": {"2": "b", "-1": "a"},
    "raw": {"n": 1.50, "odd key": [[], {}, [1, [2]]]},
    "drawing": {"origin": [0, 1], "shapes": ["Point", {"Circle": {"radius": 1.5}}]},
    "people": [{"name": "Ann", "age": 3, "email": null}, {"name": "Bo", "age": 4, "email": "bo@example.com"}],
    "invoice": {"invoice_id": "A-1", "issued_on": "2026-03-09", "total": 0.050, "lines": [{"sku": "X", "qty": 1, "unit_price": "0.05"}]}
}"#;

#[test]
fn the_wire_forms_are_stable() {
    let mut program = Program::new();
    let [float, moment, span] = [Type::F64, Type::DateTime, Type::Duration].map(|ty| program.add(ty));
    let fields = vec![
        Field::new("text", program.named("list[str]")),
        Field { wire_name: "from".into(), ..Field::new("source", program.add(Type::Int(IntType::U64))) },
        Field::new("floats", program.add(Type::List(float))),
        Field::new("single", program.add(Type::F32)),
        Field::new("times", program.add(Type::Tuple(vec![moment, span]))),
        Field::new("names", program.named("dict[int, str]")),
        Field::new("raw", program.named("JsonValue")),
        Field::new("drawing", program.named("Drawing")),
        Field::new("people", program.named("People")),
        Field::new("invoice", program.named("Invoice")),
    ];
    let ty = program.record("Sample", fields, vec![]);
    let value = program.parse("Sample", SAMPLE, Options::default()).unwrap().value;
    for (name, format) in [("json", Format::Json), ("yaml", Format::Yaml), ("toml", Format::Toml)] {
        assert_snapshot!(
            format!("abi_{ABI_VERSION}_{name}"),
            serialize(&program.types, ty, &value, format).unwrap()
        );
    }
    let people = &value.as_record().unwrap()[8..];
    let flat = [("People", &people[0]), ("Invoice", &people[1])]
        .map(|(ty, value)| flatten(&program.types, program.named(ty), value).unwrap());
    assert_snapshot!(format!("abi_{ABI_VERSION}_flatten"), flat.join("\n\n"));
}

#[test]
fn what_has_no_wire_form_is_a_fault() {
    let program = Program::new();
    let fault = |ty, value, format| serialize(&program.types, program.named(ty), &value, format).unwrap_err();
    assert!(fault("f64", Value::Float(f64::NAN), Format::Json).contains("finite"));
    let with_null = program.parse("JsonValue", r#"{"a": [null]}"#, Options::default()).unwrap().value;
    assert!(fault("JsonValue", with_null, Format::Toml).contains("TOML has no null"));
}

#[test]
fn reports_point_into_the_input() {
    let program = Program::new();
    let cases = [
        ("Person", "Sure:\r\n{\r\n\t\"name\": \"\",\r\n\t\"age\": 151,\r\n\t\"e\\u001b[0mail\": \"é\"\r\n}"),
        ("Person", r#"{"name": "A", "age": "42", "age": 41}"#),
        ("Ticket", r#"{"title": "A rather long title that goes on", "priority": "Urgent", "tags": "ui"}"#),
        (
            "Invoice",
            r#"{"invoice_id": 1, "issued_on": "2026-02-30", "lines": [{"sku": "A", "qty": 2, "unit_price": 1.5}], "total": 4}"#,
        ),
        ("Person", r#"{"name": "A", "age": 3"#),
        ("Person", r#"{"name": "An"#),
        ("Person", r#"{"name": "A"; "age": 3}"#),
        ("Person", "{\"name\": \"A,\n \"age\": 3}"),
        ("Person", r#"{"name": "A", "age": 2*3}"#),
        ("Person", r#"{"name": "C:\dir\new", "age": 3}"#),
        ("People", r#"[{"name": "A", "age": 3}, ...]"#),
        ("Person", r#"{"name": "A", "age": 3} or {"name": "B", "age": 3}"#),
        ("Person", "I cannot help with that."),
        ("Person", ""),
    ];
    let report = |(ty, text): (&str, &str)| {
        program.parse(ty, text, Options::default()).unwrap_err().report(ty, Some(text))
    };
    assert_snapshot!(cases.map(report).join("\n\n"));
}

#[test]
fn every_fix_is_recorded() {
    let text = "<think>hm</think>Here:\n{'Person': {Name: 'A \\d', /* c */ \"age\": 3.0,, \"email\": None,}}";
    let fixes = Program::new().parse("Person", text, Options::default()).unwrap().fixes;
    assert_snapshot!(fixes.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"));
}
