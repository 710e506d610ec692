//! Normalizers, rules and clauses, and what a repair is told about them.

use sema_schema::*;
use sema_value::Value;
use sema_wire::{DefectKind, Format, Options, Stage, serialize, validate};

use crate::fixture::{Program, range, ruled};

/// `struct Guest` with `name: str coerce by trim where len(name) <= 3` and `age: Age`, which is coerced from text.
fn guests() -> Program {
    let mut program = Program::new();
    let (text, int) = (program.named("str"), program.named("int"));
    let trim = program.hook(|it| Ok(Value::ok(Value::str(it[0].as_str().unwrap().trim()))));
    let to_int = program.hook(|it| {
        Ok(Value::result(
            it[0].as_str().unwrap().parse().map(Value::Int).map_err(|_| Value::str("no digits")),
        ))
    });
    let trim = Normalizer { name: "trim".into(), from: text, to: text, hook: trim };
    let mut contract = ruled(Field::new("", int), "0 <= value <= 130", range(0, Some(130))).contract;
    contract.normalizers =
        vec![trim.clone(), Normalizer { name: "to_int".into(), from: text, to: int, hook: to_int }];
    let age = program.add(Type::Alias(Alias { name: "Age".into(), base: int, contract }));
    let mut name = ruled(Field::new("name", text), "len(name) <= 3", Test::Length { min: 0, max: Some(3) });
    name.contract.normalizers.push(trim);
    let is_adult = |it: &[Value]| Ok(Value::Bool(it[0].as_record().unwrap()[1].as_int() >= Some(18)));
    let check = Clause { gates: false, ..program.clause("age >= 18", &["age"], is_adult) };
    let judged = Judged {
        site: "Guest".into(),
        subjects: HookId(0),
        subjects_type: text,
        subject_names: vec![],
        alpha: None,
        judge: None,
    };
    let judged = Clause { verdict: Verdict::Judged(judged), gates: true, ..check.clone() };
    let guest = program.record("Guest", vec![name, Field::new("age", age)], vec![check, judged]);
    program.add(Type::List(guest));
    program
}

#[test]
fn a_normalizer_takes_its_own_type_and_lets_the_canonical_form_pass() {
    let program = guests();
    for age in ["42", "\" 42 \"", "42.0"] {
        let value = program
            .parse("Guest", &format!(r#"{{"name": " Ann ", "age": {age}}}"#), Options::default())
            .unwrap()
            .value;
        assert_eq!(
            serialize(&program.types, program.named("Guest"), &value, Format::Json).unwrap(),
            r#"{"name":"Ann","age":42}"#
        );
    }
}

#[test]
fn a_violation_has_the_raw_and_the_normalized_value() {
    let failure = guests()
        .parse(
            "list[Guest]",
            r#"[{"name": "Ann", "age": " 200"}, {"name": "Bo", "age": "x"}]"#,
            Options::default(),
        )
        .unwrap_err();
    let defects: Vec<String> =
        failure.defects.iter().map(|defect| defect.to_json("Model").to_string()).collect();
    assert_eq!(
        defects,
        [
            r#"{"stage":"R2","path":"[0].age","message":"200 does not satisfy `0 <= value <= 130`","raw":" 200","normalized":200,"blame":"Model"}"#,
            r#"{"stage":"R2","path":"[1].age","message":"`to_int` refused \"x\": no digits","raw":"x","blame":"Model"}"#,
        ]
    );
}

#[test]
fn checks_and_judged_clauses_come_back_with_their_paths_from_both_readers() {
    for lead in ["", "Here: "] {
        let text = format!(r#"{lead}[{{"name": "Ann", "age": 30}}, {{"name": "Bo", "age": 3}}]"#);
        let decoded = guests().parse("list[Guest]", &text, Options::default()).unwrap();
        let checks: Vec<_> =
            decoded.checks.iter().map(|check| (check.path.to_string(), check.holds)).collect();
        assert_eq!(checks, [("[0]".into(), true), ("[1]".into(), false)]);
        assert_eq!(
            decoded.pending.iter().map(|it| (it.path.to_string(), it.clause)).collect::<Vec<_>>(),
            [("[0]".into(), 1), ("[1]".into(), 1)]
        );
    }
}

#[test]
fn a_built_value_is_normalized_and_checked() {
    let program = guests();
    let guest = |name: &str, age| Value::record([Value::str(name), Value::Int(age)]);
    let check = |value| validate(&program.types, program.named("Guest"), value, &mut &program);
    assert_eq!(check(guest(" Ann ", 3)).unwrap(), guest("Ann", 3));
    let paths: Vec<_> = check(guest("Annie", 200))
        .unwrap_err()
        .defects
        .iter()
        .map(|defect| defect.path.to_string())
        .collect();
    assert_eq!(paths, ["name", "age"]);
}

#[test]
fn a_failure_says_what_a_patch_may_open() {
    let text = r#"{"InvoiceID": "A", "issued": "2026-01-01", "lines": [{"SKU": "X", "qty": 2, "unitPrice": 1.50}], "total": 4}"#;
    let failure = Program::new().parse("Invoice", text, Options::default()).unwrap_err();
    let opened: Vec<_> = (failure.defects.iter())
        .map(|it| {
            (
                it.stage,
                it.kind,
                it.path.to_string(),
                it.reads.iter().map(|path| format!("{path} ")).collect::<String>(),
            )
        })
        .collect();
    assert_eq!(
        opened,
        [
            (Stage::R1, DefectKind::Unknown, "issued".into(), "issued_on paid ".into()),
            (Stage::R1, DefectKind::Missing, "issued_on".into(), "".into()),
            (Stage::R3, DefectKind::Invariant, "".into(), "total lines ".into()),
        ]
    );
    let candidate = r#"{"invoice_id":"A","issued":"2026-01-01","lines":[{"sku":"X","qty":2,"unit_price":1.50}],"total":4}"#;
    assert_eq!(failure.candidate.unwrap().to_string(), candidate);
}
