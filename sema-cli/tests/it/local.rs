//! The embedded engine through the binary. The tests named `real_…` download models.

use serde_json::{Value, json};

use crate::support::{Ran, Scratch, repository};

fn examples() -> Scratch {
    Scratch::copy_of(&repository().join("examples"))
}

#[test]
fn a_model_that_cannot_be_loaded_fails_the_run_with_the_reason() {
    let scratch = examples();
    scratch.write("other/config.json", r#"{"model_type": "gpt2"}"#);
    for (model, reason) in [
        ("default=local", "is not on this machine"),
        ("default=local:./absent", "there is no such folder"),
        ("default=local:other", "the architecture `gpt2`"),
    ] {
        let mut command = scratch.command(&["run", "patient.sema", "--model", model]);
        let ran = Ran::of(command.env("HF_HUB_OFFLINE", "1").env("HF_HUB_CACHE", scratch.path())).exits(1);
        assert_eq!(ran.stderr.matches(reason).count(), 1, "{}", ran.stderr);
    }
}

/// The notes are model-labelled, and none was used to word the example.
#[test]
#[ignore = "downloads a model"]
fn real_patient_example_gets_nine_fields_in_ten_right() {
    let cases = std::fs::read_to_string(repository().join("tests/notes/patients.jsonl")).unwrap();
    let cases: Vec<Value> = cases.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let program = "from patient import extract

def main(notes: list[str]):
    for outcome in parallel_map(notes, extract):
        print(serialize(outcome.ok()))
";
    let scratch = examples();
    scratch.write("all.sema", program);
    let mut arguments = vec!["run", "all.sema", "--"];
    arguments.extend(cases.iter().map(|case| case["note"].as_str().unwrap()));
    let printed = scratch.sema(&arguments).exits(0).stdout;
    let mut right = 0;
    for (case, line) in cases.iter().zip(printed.lines()) {
        let found: Value = serde_json::from_str(line).unwrap();
        for (field, expected) in case["patient"].as_object().unwrap() {
            right += usize::from(found[field].to_string().eq_ignore_ascii_case(&expected.to_string()));
        }
    }
    println!("{right} fields are right");
    assert!(right * 10 >= cases.len() * 4 * 9, "{printed}");
}

#[test]
#[ignore = "downloads a model"]
fn real_invoice_example_is_read_right() {
    let found: Value =
        serde_json::from_str(&examples().sema(&["run", "invoice.sema"]).exits(0).stdout).unwrap();
    let lines = [("Notebook", 2, "4.50"), ("Envelope", 10, "0.35"), ("Stapler", 1, "11.90")]
        .map(|(item, quantity, price)| json!({"item": item, "quantity": quantity, "unit_price": price}));
    let expected = json!({"number": "2027-0042", "seller": "Nordlicht Paper", "currency": "EUR", "lines": lines, "total": "24.40"});
    assert_eq!(found, expected);
}

#[test]
#[ignore = "downloads a model"]
fn real_tutorial_reads_its_own_emails_right() {
    let tutorial = std::fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
    let block =
        |with: &str| tutorial.split("```").find(|it| it.contains(with)).unwrap().split_once('\n').unwrap().1;
    let scratch = Scratch::new(&[("claims.sema", block("struct Claim")), ("main.sema", block("def main"))]);
    for (email, employee, category, amount) in [
        ("My train ticket to Ghent cost 182.40 euros. Ada Byrne", "Ada Byrne", "Travel", "182.40"),
        ("I bought a monitor for 219.99 euros. Lena Roth", "Lena Roth", "Equipment", "219.99"),
        ("My train ticket cost 64.00 euros. Kim Lee", "Kim Lee", "Travel", "64.00"),
        ("Dinner cost me 23.50 euros. Ivy Chen", "Ivy Chen", "Meals", "23.50"),
    ] {
        assert!(tutorial.contains(email), "{email}");
        let found: Value =
            serde_json::from_str(&scratch.sema(&["run", "--", email]).exits(0).stdout).unwrap();
        assert_eq!(found, json!({"employee": employee, "category": category, "amount": amount}));
    }
}

#[test]
#[ignore = "downloads a model"]
fn real_small_model_mends_a_field_in_one_patch_round() {
    let program = r#"
model small = local("HuggingFaceTB/SmolLM2-135M-Instruct")

struct Patient:
    name: str
    age: int sem "Age in years" where 0 <= age <= 130

with trace() as t:
    print(serialize(decode[Patient]('{"name": "Mia Holt", "age": "42 years"}', by=small)?))
for round in t.calls[0].rounds:
    print(round.kind, round.answer)
"#;
    let ran = Scratch::new(&[("main.sema", program)]).sema(&["run"]).exits(0);
    assert_eq!(ran.stdout, "{\"name\":\"Mia Holt\",\"age\":42}\nRoundKind.Patch {\"age\": 42}\n");
}

#[test]
fn a_model_s_folder_is_found_from_the_project_s_root() {
    let source = "simulate def f() -> int by local(\"models/mine\"):\n    sem \"Count\"\nprint(f()?)\n";
    let scratch = Scratch::new(&[("app/main.sema", source), ("app/models/mine/config.json", "not JSON")]);
    let ran = Ran::of(scratch.command(&["run", "app"]).env("HF_HUB_OFFLINE", "1")).exits(1);
    assert!(ran.stderr.contains("app/models/mine"), "{ran:?}");
}
