//! Hover, definitions, references, renaming and symbols.

use serde_json::{Value, json};

use crate::client::{Editor, covered, edited};

pub const INTAKE: &str = r#"import std.fs

const TRIES = 2

enum Urgency:
    Routine sem "Can *wait*"
    Referred(to: str)

struct Patient:
    sem "One patient"
    name: str sem "Full name 😀" where len(name) > 0 and value != "?"
    urgency: Urgency
    invariant name != "x"

    def label(self) -> str:
        return f"{self.name}!"

## Reads a note.
simulate def extract(note: str) -> Patient:
    sem "Extract the patient"
    repair retries=TRIES
    ensure result.name in note
    ensure semantics("the name is a person's", result.name)

def load(path: str) -> Result[str]:
    return fs.read_text(path)
"#;

const MAIN: &str = "from intake import Patient as P, Urgency, extract

def show(patient: P, title: str):
    match patient:
        case P(name=who): print(title, who)

show(P(name=\"Mia\", urgency=Urgency.Routine), title=extract(\"n\")?.name)
";

fn opened() -> Editor {
    let mut editor = Editor::new(&[("intake.sema", INTAKE), ("main.sema", MAIN)]);
    editor.show("intake.sema", INTAKE);
    editor
}

#[test]
fn hover_shows_types_descriptors_effects_trust_and_assurance() {
    let mut editor = opened();
    for (place, parts) in [
        ("self.^name", &["name: str where len(name) > 0", "Full name 😀"][..]),
        ("^Routine", &["Urgency.Routine", r"Can \*wait\*"]),
        ("-> ^Patient", &["struct Patient:", "urgency: Urgency", "invariant name != \"x\"", "One patient"]),
        (
            "def ^extract",
            &[
                "simulate def extract(note: str) -> Patient",
                "Reads a note.",
                "Extract the patient",
                "`!{model.invoke}`",
                "is `validated`",
                "Assurance: `best_effort`",
            ],
        ),
        ("def ^load", &["`!{fs.read}`", "`path` must be `trusted`; the result is `untrusted`"]),
        ("fs.^read_text", &["def read_text(path: str) -> Result[str]", "`!{fs.read}`"]),
        ("in ^note", &["note: str"]),
        ("> ^0 and", &["int"]),
    ] {
        let hover = editor.ask("hover", "intake.sema", place, json!({})).unwrap();
        let text = hover["contents"]["value"].as_str().expect(place);
        assert!(parts.iter().all(|part| text.contains(part)), "{place}:\n{text}");
    }
}

#[test]
fn definitions_lead_into_other_files_and_the_library() {
    let mut editor = opened();
    editor.show("main.sema", MAIN);
    let field = editor.ask("definition", "main.sema", "?.^name", json!({})).unwrap();
    assert_eq!(
        (&field["uri"], covered(INTAKE, &field["range"])),
        (&json!(editor.uri("intake.sema")), "name")
    );
    assert_eq!(
        editor.ask("definition", "main.sema", "from ^intake", json!({})).unwrap()["uri"],
        editor.uri("intake.sema")
    );
    let print = editor.ask("definition", "main.sema", "^print", json!({})).unwrap();
    let path = url::Url::parse(print["uri"].as_str().unwrap()).unwrap().to_file_path().unwrap();
    let library = std::fs::read_to_string(&path).unwrap();
    assert_eq!(covered(&library, &print["range"]), "print");
    editor.show(path.to_str().unwrap(), &library);
    assert_eq!(editor.codes(path.to_str().unwrap()), [""; 0]);
    assert!(
        editor
            .ask("hover", path.to_str().unwrap(), "def ^print", json!({}))
            .unwrap()
            .to_string()
            .contains("!{io}")
    );
}

#[test]
fn references_reach_files_that_are_not_open() {
    let mut editor = opened();
    let mut count = |context| {
        editor
            .ask("references", "intake.sema", "def ^extract", json!({"context": context}))
            .unwrap()
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(
        [count(json!({"includeDeclaration": true})), count(json!({"includeDeclaration": false}))],
        [3, 2]
    );
}

fn renamed(place: &str, name: &str) -> Result<[String; 2], String> {
    let mut editor = opened();
    let changes = editor.ask("rename", "intake.sema", place, json!({"newName": name}))?["changes"].take();
    let apply =
        |(file, text)| changes.get(editor.uri(file)).map_or(String::from(text), |edits| edited(text, edits));
    Ok([("intake.sema", INTAKE), ("main.sema", MAIN)].map(apply))
}

#[test]
fn renaming_changes_every_use_and_nothing_else() {
    let intake = INTAKE
        .replace("name", "full")
        .replace("Full full", "Full name")
        .replace("the full is", "the name is");
    assert_eq!(renamed("^name: str", "full"), Ok([intake, MAIN.replace("name", "full")]));
    assert_eq!(
        renamed("struct ^Patient", "Person"),
        Ok([INTAKE, MAIN].map(|text| text.replace("Patient", "Person")))
    );
    assert_eq!(
        renamed("in ^note", "text"),
        Ok([INTAKE.replace("note:", "text:").replace("in note", "in text"), MAIN.into()])
    );
    assert_eq!(renamed("const ^TRIES", "ROUNDS"), Ok([INTAKE.replace("TRIES", "ROUNDS"), MAIN.into()]));
}

#[test]
fn a_rename_that_would_break_the_program_is_refused() {
    for (place, name, reason) in [
        ("^name: str", "urgency", "clash"),
        ("def ^load", "len", "clash"),
        ("load(^path", "fs", "clash"),
        ("def ^load", "if", "cannot be a name"),
        ("def ^load", "a b", "cannot be a name"),
        ("fs.^read_text", "read", "standard library"),
        ("^self.name", "this", "language"),
    ] {
        let refusal = renamed(place, name).expect_err(name);
        assert!(refusal.contains(reason), "{name}: {refusal}");
    }
    let mut editor = Editor::new(&[]);
    editor.show("main.sema", "outer = 1\nprint([inner + outer for inner in [2]])\n");
    assert!(editor.ask("rename", "main.sema", "for ^inner", json!({"newName": "outer"})).is_err());
}

#[test]
fn symbols_outline_a_document_and_are_found_by_letters() {
    let mut editor = opened();
    let names = |symbols: &Value| {
        symbols
            .as_array()
            .unwrap()
            .iter()
            .map(|one| one["name"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let outline = editor.ask("documentSymbol", "intake.sema", "^", json!({})).unwrap();
    assert_eq!(
        [names(&outline), names(&outline[2]["children"])],
        ["TRIES Urgency Patient extract load", "name urgency label"]
    );
    assert_eq!(names(&editor.request("workspace/symbol", json!({"query": "la"})).unwrap()), "load label");
}
