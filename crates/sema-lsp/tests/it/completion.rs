//! Completion and signature help, on code that is half typed.

use serde_json::{Value, json};

use crate::client::{Editor, end_of};
use crate::names::INTAKE;

/// The answer at the `^` of code that follows the declarations of `INTAKE`.
fn answer(editor: &mut Editor, method: &str, typed: &str) -> Value {
    let marked = format!(
        "{INTAKE}\ndef work(patients: list[Patient], first: Patient):\n    count = 1\n{typed}\n\ndef later(hidden: int):\n    pass\n"
    );
    editor.show("main.sema", &marked.replace('^', ""));
    let at = json!({"textDocument": {"uri": editor.uri("main.sema")}, "position": end_of(marked.split('^').next().unwrap())});
    editor.request(&format!("textDocument/{method}"), at).unwrap()
}

#[test]
fn completion_offers_what_can_stand_there() {
    let mut editor = Editor::new(&[("rules.sema", "const LIMIT = 1\nconst _OWN = 2\n")]);
    let mut failures = Vec::new();
    for (typed, offered, absent) in [
        ("    first.^", "name urgency label", "count"),
        ("    first.na^", "name", "count"),
        ("    print(first.name.^", "upper split", "label"),
        ("    if first.urgency == Urgency.^", "Routine Referred", "count"),
        ("    if patients[0].^", "name label", "append"),
        ("    for p in patients:\n        print(p.^)", "name", "append"),
        ("    for p in patients:\n        if p.name.^", "upper", "append"),
        ("    names = [p.^ for p in patients]", "name", "append"),
        ("    patients.get(0).^", "unwrap is_some", "name"),
        ("    print(extract(\"a\").unwrap().^", "name", "unwrap"),
        ("    print(f\"😀 {first.^}\")", "name", "count"),
        ("    sorted(patients, key=lambda p: p.^)", "name", "append"),
        ("    fs.^", "read_text", "count"),
        ("    int.^", "parse", "bit_length"),
        ("    Patient.^", "try_new", "name"),
        ("    co^", "count patients extract Patient print str return", "hidden _emit"),
        ("    ^", "count first", "hidden"),
        ("^", "extract struct", "count"),
        ("    Patient(name=\"a, b\", ^", "urgency= first", "name="),
        ("    parse[list[Patient]](\"\", format=^)", "yaml json", "deny"),
        ("    match first.urgency:\n        case ^", "Routine Referred", "hidden"),
        ("import std.^", "math re", "count"),
        ("import ^", "std rules", "main"),
        ("from rules import ^", "LIMIT", "_OWN"),
        ("from std.money import ^", "Money", "trim"),
        ("    print(\"first.^\")", "", "name"),
        ("    # first.^", "", "name"),
        ("struct Visit:\n    days: int\n    invariant d^", "days self", "count"),
        ("simulate def again(note: str) -> Patient:\n    ensure result.^", "name", "count"),
    ] {
        let items = answer(&mut editor, "completion", typed);
        let has = |label: &str| items.as_array().unwrap().iter().any(|item| item["label"] == label);
        if !offered.split_whitespace().all(has) || absent.split_whitespace().any(has) {
            failures.push(typed);
        }
    }
    assert_eq!(failures, [""; 0]);
}

#[test]
fn signature_help_follows_the_argument() {
    let mut editor = Editor::new(&[]);
    for (typed, parameter) in [
        ("    extract(^", "note: str"),
        ("    first.name.replace(\"(,\", ^", "new: str"),
        ("    Patient(urgency=Urgency.Referred(to=\"a\"), name=^)", "name: str"),
        ("    range(1, ^)", "stop: int"),
    ] {
        let help = answer(&mut editor, "signatureHelp", typed);
        let signature = &help["signatures"][help["activeSignature"].as_u64().expect(typed) as usize];
        assert_eq!(
            signature["parameters"][signature["activeParameter"].as_u64().unwrap() as usize]["label"],
            parameter,
            "{typed}"
        );
    }
}
