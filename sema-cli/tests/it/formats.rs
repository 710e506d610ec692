//! What users store, as its first version was written. No test here can reach a model.
//!
//! If one fails, users' files fail too: keep the samples, and add a folder beside them for a new version.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::support::{Scratch, repository};

const REPLAY: [&str; 3] = ["run", "--replay", ".sema/journal/run.jsonl"];
const PRINTED: &str = "{\"name\":\"Mia Holt\",\"age\":34,\"tags\":[\"Regular\"]}\nno guest\ntrue true\n";
const TESTS: [&str; 3] = ["assure", "--filter", "test "];
const BATCH: [&str; 7] = ["batch", ".", "half", "--input", "rows.csv", "--output", "halves.jsonl"];

fn sample() -> Scratch {
    let scratch = Scratch::copy_of(&repository().join("tests/formats/v1"));
    std::fs::rename(scratch.path().join("store"), scratch.path().join(".sema")).unwrap();
    scratch
}

/// The text of each file at or under a path.
fn files(scratch: &Scratch, path: &str) -> BTreeMap<PathBuf, String> {
    let paths =
        walkdir::WalkDir::new(scratch.path().join(path)).into_iter().map(|it| it.unwrap().into_path());
    paths.filter(|path| path.is_file()).map(|path| (path.clone(), scratch.read(path))).collect()
}

fn edit(scratch: &Scratch, path: &str, pattern: &str, replacement: &str) {
    let (pattern, files) = (regex::Regex::new(pattern).unwrap(), files(scratch, path));
    assert!(files.values().any(|text| pattern.is_match(text)), "no {pattern} in {path}");
    files.iter().for_each(|(path, text)| scratch.write(path, &*pattern.replace_all(text, replacement)));
}

#[test]
fn version_1_of_every_format_is_read() {
    let scratch = sample();
    assert_eq!(scratch.sema(&REPLAY).exits(0).stdout, PRINTED);
    let shown = scratch.sema(&["journal"]).exits(0);
    assert!(shown.stdout.contains("+ age: 34") && shown.stderr.is_empty(), "{shown:?}");
    assert!(scratch.sema(&TESTS).exits(0).stdout.contains("2 passed"));
    assert!(scratch.sema(&["check"]).exits(0).stderr.contains("`read` is statistical(0.5)"));
    let done = scratch.read("halves.jsonl");
    assert!(scratch.sema(&BATCH).exits(1).stderr.contains("3 of 3 rows are done"));
    assert_eq!(scratch.read("halves.jsonl"), done);
}

#[test]
fn a_later_version_is_refused_and_left_as_it_is() {
    for (path, command, code) in [
        (".sema/journal", &REPLAY[..], 2),
        (".sema/journal", &["journal"], 2),
        (".sema/cache", &TESTS, 1),
        (".sema/monitors", &["check", "--deny-warnings"], 1),
        ("recordings", &TESTS, 1),
        ("calibration", &["check", "--deny-warnings"], 1),
        ("halves.jsonl.sema-batch", &BATCH, 2),
    ] {
        let scratch = sample();
        // It need not have the members of this one.
        edit(&scratch, path, r#"(?s)("sema_\w+": ?)1,.*"#, "${1}2}");
        let (before, ran) = (files(&scratch, path), scratch.sema(command).exits(code));
        let said = ran.stdout + &ran.stderr;
        assert!(said.contains("it is of version 2, and this Sema reads up to version 1"), "{path}: {said}");
        assert_eq!(files(&scratch, path), before);
    }
    let scratch = sample();
    edit(&scratch, ".sema/journal", r#""wire_version":1"#, r#""wire_version":2"#);
    assert!(scratch.sema(&REPLAY).exits(2).stderr.contains("version 2 of the wire format"));
}

#[test]
fn journals_and_recordings_outlive_sema_s_wording() {
    let scratch = sample();
    for path in [".sema/journal", "recordings"] {
        edit(&scratch, path, r#"("role": ?"system",\s*"text": ?")"#, "${1}In the words of another day: ");
    }
    edit(&scratch, ".sema/journal", "does not satisfy", "breaks");
    assert_eq!(scratch.sema(&REPLAY).exits(0).stdout, PRINTED);
    let report = scratch.sema(&TESTS).exits(0).stdout;
    assert!(report.contains("4 recordings answered a prompt that is now worded differently"), "{report}");
}

#[test]
fn they_do_not_outlive_a_change_to_what_the_program_asks() {
    for (from, to) in [
        ("Read the guest", "Read the host"),
        ("One guest", "One host"),
        ("As written", "In capitals"),
        ("Has been here before", "Comes weekly"),
        ("0 <= value", "1 <= value"),
        ("OLDEST = 130", "OLDEST = 120"),
        ("Ada, 9", "Ada, nine"),
        ("result.name in note", "result.name.strip() in note"),
        ("it is a name", "it is a full name"),
        ("temperature=0.5", "temperature=0.5, schema=json_only"),
    ] {
        let scratch = sample();
        edit(&scratch, "main.sema", from, to);
        assert!(scratch.sema(&REPLAY).exits(1).stderr.contains("the replay stops at line"), "{to}");
        assert!(scratch.sema(&TESTS).exits(1).stdout.contains("test recorded ... FAILED"), "{to}");
    }
}
