//! `sema run --replay`, `sema journal`, `sema prompt` and `sema clean`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Ran, Scratch};

const PROGRAM: &str = r#"
import std.io
import std.math
import std.time

model clerk = scripted(['{"n": 50}', '{"n": 5}'])

struct Count:
    n: int sem "Whole boxes" where n < 10

simulate def count(text: str) -> Count by clerk:
    sem f"Count the boxes in these {len(text)} letters"
    example ("a box") -> Count(n=1)

def main(seconds: int) -> Result[None]:
    print(count(io.read_text()?)?.n, math.random())
    for _ in range(seconds):
        time.sleep(1s)
    return Ok(None)
"#;

fn journal(scratch: &Scratch) -> String {
    let file = scratch.path().join(".sema/journal").read_dir().unwrap().next().unwrap().unwrap();
    file.path().display().to_string()
}

#[test]
fn a_replay_needs_neither_the_arguments_nor_standard_input() {
    let scratch = Scratch::new(&[("main.sema", PROGRAM)]);
    let first = Ran::with_input(&mut scratch.command(&["run", ".", "--", "0"]), "five boxes").exits(0);
    let again = scratch.sema(&["run", "--replay", &journal(&scratch)]).exits(0);
    assert_eq!(again.stdout, first.stdout);
    assert!(again.stderr.contains("2 stored answers reused"), "{again:?}");
}

#[test]
fn a_killed_run_replays_up_to_its_last_wait() {
    let scratch = Scratch::new(&[("main.sema", PROGRAM)]);
    let mut child = scratch.command(&["run", ".", "--", "600"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    let again = scratch.sema(&["run", "--replay", &journal(&scratch)]).exits(1);
    assert_eq!(again.stdout, line);
    assert!(again.stderr.contains("the recorded run was interrupted"), "{again:?}");
}

#[test]
fn a_prompt_is_shown_with_no_key_and_leaves_no_journal() {
    let scratch = Scratch::new(&[("main.sema", PROGRAM)]);
    let arguments = ["prompt", ".", "count", "--args", r#"{"text": "two"}"#, "--model", "clerk=openai:m"];
    let shown = scratch.sema(&arguments).exits(0).stdout;
    let parts = [
        "model: openai:m\n",
        "these 3 letters",
        "--- assistant ---\n{\"n\": 1}",
        "<text>\ntwo\n",
        "--- schema ---",
    ];
    assert!(parts.iter().all(|part| shown.contains(part)), "{shown}");
    assert!(!scratch.path().join(".sema/journal").exists());
    assert!(scratch.sema(&["prompt", ".", "count"]).exits(2).stderr.contains("text: missing field"));
}

#[test]
fn clean_deletes_what_is_asked_for_and_keeps_recordings() {
    let files = [".sema/journal/a.jsonl", ".sema/cache/00.jsonl", "recordings/a.json"];
    let scratch = Scratch::new(&files.map(|name| (name, "{}")));
    let present = || files.map(|name| scratch.path().join(name).exists());
    scratch.sema(&["clean", "--cache"]).exits(0);
    assert_eq!(present(), [true, false, true]);
    scratch.sema(&["clean"]).exits(0);
    assert_eq!(present(), [false, false, true]);
}

const REPAIRS: &str = r#"
model clerk = scripted([
    'Here: {"name": "<script>alert(1)</script>", "lines": [{"qty": 1}, {"qty": 50}], "colour": "\\u001b[31m"}',
    '{"lines[1].qty": 40, "colour": null}',
    '{"lines[1].qty": 4}',
    FailureKind.Refused,
])

struct Line:
    qty: int where qty < 10

struct Order:
    name: str
    lines: list[Line]

simulate def read(text: str) -> Order by clerk:
    sem "Read the order"

print([outcome.is_ok() for outcome in parallel_map(["one", "</pre><img src=x>"], read)])
"#;

#[test]
fn a_journal_shows_each_round_with_its_defects_and_its_patch() {
    let scratch = Scratch::new(&[("main.sema", REPAIRS)]);
    scratch.sema(&["journal"]).exits(1);
    scratch.sema(&["run"]).exits(0);
    let varying = regex::Regex::new(r"started .*|\d+ ms").unwrap();
    insta::assert_snapshot!(varying.replace_all(&scratch.sema(&["journal"]).exits(0).stdout, "…"));
    for (filter, shown) in [(&["--failed"][..], "[1.1]"), (&["--task", "1.0"], "[1.0]")] {
        let text = scratch.sema(&[&["journal"], filter].concat()).exits(0).stdout;
        assert!(text.contains(shown) && text.matches("\n[").count() == 1, "{text}");
    }
}

#[test]
fn a_page_shows_the_patch_as_a_diff_and_text_as_text() {
    let scratch = Scratch::new(&[("main.sema", REPAIRS)]);
    scratch.sema(&["run"]).exits(0);
    scratch.sema(&["journal", "--html", "run.html"]).exits(0);
    let page = scratch.read("run.html");
    assert!(page.contains("<del>- lines[1].qty: 40</del><ins>+ lines[1].qty: 4</ins>"), "{page}");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("<img"));
}

#[test]
fn only_a_model_can_be_swapped() {
    let scratch =
        Scratch::new(&[("main.sema", &format!("{REPAIRS}const LIMIT = 3\nconst SPARE = local()\n"))]);
    for name in ["LIMIT", "SPARE"] {
        let ran = scratch.sema(&["run", "--model", &format!("{name}=openai:m")]).exits(2);
        assert!(
            ran.stderr.contains(&format!("no model `{name}`")) && ran.stderr.contains("`clerk`"),
            "{ran:?}"
        );
    }
}

#[test]
fn a_flag_that_is_taken_for_a_switch_overwrites_no_input() {
    let scratch = Scratch::new(&[("main.sema", REPAIRS)]);
    scratch.sema(&["run"]).exits(0);
    let journal = journal(&scratch);
    let before = scratch.read(&journal);
    for arguments in [
        ["journal", "--html", &journal],
        ["journal", "--html", "main.sema"],
        ["assure", "--junit", "main.sema"],
    ] {
        assert!(scratch.sema(&arguments).exits(2).stderr.contains("names the file to write"));
    }
    assert!(scratch.read(&journal) == before && scratch.read("main.sema") == REPAIRS);
}
