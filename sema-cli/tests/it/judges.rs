//! Judges, calibration, monitors and embeddings, against a stand-in service.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::hosted::server::{Seen, Server, Service, answer, reply};
use crate::support::{Ran, Scratch, repository, snapshot};

const RATE: &str = r#"
model writer = scripted(["70", "71", "72", "73", "74", "75", "76", "77", "78", "79", "80", "81", "82", "83"])

simulate def rate() -> str by writer:
    sem "Rate it"
    repair retries=1
    ensure semantics("it is good", result, alpha=0.2, judge=m)
"#;

const ONCE: &str = r#"
with trace() as t:
    print(rate()?)
print(serialize(t.calls[0].assurance))
"#;

/// Scores a text by the last number in it, in hundredths, or with 1 once it is lenient.
fn judge(service: Service) -> (Server, Arc<AtomicBool>) {
    let is_lenient = Arc::new(AtomicBool::new(false));
    let flag = is_lenient.clone();
    let server = Server::start(service, move |_, seen: &Seen| {
        let turns = seen.body.get("messages").unwrap_or(&seen.body["contents"]);
        let text = turns.as_array().unwrap().last().unwrap().to_string();
        let number = text.split(|c: char| !c.is_ascii_digit()).rfind(|digits| !digits.is_empty());
        let score = number.unwrap().parse::<f64>().unwrap() / 100.0;
        answer(&json!({"score": if flag.load(Ordering::Relaxed) { 1.0 } else { score }}).to_string())
    });
    (server, is_lenient)
}

/// Nine false examples, of which the highest scores 0.7, and three true ones.
fn examples(key: &str) -> String {
    let row = |score: &i32, holds| format!("{}\n", json!({key: score.to_string(), "holds": holds}));
    let falses = [2, 5, 8, 11, 14, 25, 31, 48, 70].iter().map(|score| row(score, false));
    falses.chain([65, 91, 99].iter().map(|score| row(score, true))).collect()
}

fn sema(scratch: &Scratch, arguments: &[&str]) -> Ran {
    Ran::of(scratch.command(arguments).env("TEST_KEY", "sk-test"))
}

fn calibrate(scratch: &Scratch, site: &str) -> Ran {
    sema(scratch, &["calibrate", ".", site, "--examples", "rows"])
}

fn calibrated(source: &str) -> Scratch {
    let scratch = Scratch::new(&[("main.sema", source), ("rows", &examples("result"))]);
    calibrate(&scratch, "rate").exits(0);
    scratch
}

fn edit(scratch: &Scratch, name: &str, from: &str, to: &str) {
    let text = scratch.read(name);
    assert!(text.contains(from), "{text}");
    scratch.write(name, text.replace(from, to));
}

/// The last file of a folder, by name.
fn file_in(scratch: &Scratch, folder: &str) -> String {
    let names = std::fs::read_dir(scratch.path().join(folder)).unwrap().map(|file| file.unwrap().file_name());
    format!("{folder}/{}", names.max().unwrap().display())
}

fn backdate(scratch: &Scratch) {
    let name = file_in(scratch, "calibration");
    let mut file: Value = serde_json::from_str(&scratch.read(&name)).unwrap();
    file["calibrated"] = "2020-01-01T00:00:00Z".into();
    scratch.write(name, file.to_string());
}

#[track_caller]
fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "no {words:?} in:\n{text}");
}

#[test]
fn a_calibration_sets_the_threshold_and_the_assurance_with_any_service() {
    for service in Service::ALL {
        let (server, _) = judge(service);
        let source = server.model("") + RATE + ONCE;
        let scratch = Scratch::new(&[("main.sema", &source), ("rows", &examples("result"))]);
        assert_eq!(sema(&scratch, &["run"]).exits(0).stdout, "70\n\"best_effort\"\n");
        let report = calibrate(&scratch, "rate").exits(0).stdout.replace(server.url(), "URL");
        if service == Service::OpenAi {
            snapshot(&repository().join("tests/judges"), "calibrate", &report);
        }
        // The first answer ties with the threshold.
        assert_eq!(sema(&scratch, &["run"]).exits(0).stdout, "71\n{\"statistical\":{\"alpha\":0.2}}\n");
        assert_has(
            &sema(&scratch, &["check", "--deny-warnings"]).exits(0).stderr,
            "`rate` is statistical(0.2)",
        );
        assert_has(&scratch.read(".sema/artifacts/main.meaning.json"), "\"statistical\"");
    }
}

#[test]
fn a_calibration_counts_only_for_what_it_was_made_with() {
    let (server, _) = judge(Service::OpenAi);
    for (from, to, first, why) in [
        ("it is good", "it is fine", 70, "in other words"),
        ("gpt-6-luna", "gpt-6-sol", 70, "its judge is now"),
        ("result, alpha", "result.lower(), alpha", 70, "names or descriptors"),
        ("retries=1", "retries=2", 71, "now need 14"),
    ] {
        let scratch = calibrated(&(server.model("") + RATE + ONCE));
        edit(&scratch, "main.sema", from, to);
        let ran = sema(&scratch, &["run"]).exits(0);
        assert_eq!(ran.stdout, format!("{first}\n\"best_effort\"\n"));
        assert_has(&ran.stderr, why);
        assert_has(&sema(&scratch, &["check", "--deny-warnings"]).exits(1).stderr, why);
        assert_has(&scratch.read(".sema/artifacts/main.meaning.json"), "\"best_effort\"");
    }
}

#[test]
fn an_old_calibration_decays_and_keeps_its_threshold_unless_it_is_monitored() {
    let (server, _) = judge(Service::OpenAi);
    let scratch = calibrated(&(server.model("") + RATE + ONCE));
    backdate(&scratch);
    assert_eq!(sema(&scratch, &["run"]).exits(0).stdout, "71\n\"best_effort\"\n");
    assert_has(&sema(&scratch, &["check"]).exits(0).stderr, "stale-calibration");
    edit(&scratch, "main.sema", "    repair", "    monitor every=100, alpha=0.01\n    repair");
    assert_has(&sema(&scratch, &["run"]).exits(0).stdout, "statistical");
    sema(&scratch, &["check", "--deny-warnings"]).exits(0);
}

#[test]
fn a_damaged_calibration_stops_the_run_and_a_replay_needs_none() {
    let (server, _) = judge(Service::OpenAi);
    let scratch = calibrated(&(server.model("") + RATE + ONCE));
    std::fs::remove_dir_all(scratch.path().join(".sema")).unwrap();
    let first = sema(&scratch, &["run"]).exits(0);
    let journal = file_in(&scratch, ".sema/journal");
    edit(&scratch, &file_in(&scratch, "calibration"), "\"sema_calibration\": 1", "\"sema_calibration\": 9");
    assert_has(&sema(&scratch, &["run"]).exits(1).stderr, "it is of version 9");
    assert_has(&calibrate(&scratch, "rate").exits(1).stderr, "it is of version 9");
    let asked = server.seen().len();
    assert_eq!(sema(&scratch, &["run", "--replay", &journal]).exits(0).stdout, first.stdout);
    assert_eq!(server.seen().len(), asked);
}

#[test]
fn a_monitor_catches_a_drift_across_runs_even_with_the_cache() {
    let (server, is_lenient) = judge(Service::OpenAi);
    let handler = "    monitor every=2, alpha=0.2\n\non JudgeDrifted as e:\n    print(e.site, e.claim)\n";
    let calls = "\nwith trace() as t:\n    for _ in range(5):\n        rate()?\nprint(serialize(t.calls[-1].assurance))\n";
    let scratch = calibrated(&(server.model("") + RATE + handler + calls));
    let run = || sema(&scratch, &["run", "--cache"]).exits(0).stdout;
    (0..4).for_each(|_| assert_eq!(run(), "{\"statistical\":{\"alpha\":0.2}}\n"));
    is_lenient.store(true, Ordering::Relaxed);
    let alarm = (0..20).map(|_| run()).find(|output| output.contains("best_effort"));
    assert_eq!(alarm.unwrap(), "rate it is good\n\"best_effort\"\n");
    assert_eq!(run(), "\"best_effort\"\n");
    assert_has(&sema(&scratch, &["check"]).exits(0).stderr, "the judge has drifted");
    is_lenient.store(false, Ordering::Relaxed);
    calibrate(&scratch, "rate").exits(0);
    assert_has(&run(), "statistical");
}

#[test]
fn a_struct_s_calibration_decays_unless_every_function_that_gives_it_is_monitored() {
    let (server, _) = judge(Service::OpenAi);
    let source = r#"
struct Book:
    title: str
    ensure semantics("it is a title", title, alpha=0.1, judge=m)

simulate def watched() -> Book by scripted(['{"title": "90"}']):
    sem "Name a book"
    repair retries=0
    monitor every=100, alpha=0.01

simulate def other() -> list[Book] by m:
    sem "Name books"
    repair retries=0

with trace() as t:
    watched()?
print(serialize(t.calls[0].assurance))
if len(t.calls) > 1:
    other()?
"#;
    let scratch = Scratch::new(&[("main.sema", &(server.model("") + source)), ("rows", &examples("title"))]);
    calibrate(&scratch, "Book").exits(0);
    backdate(&scratch);
    assert_has(&sema(&scratch, &["check"]).exits(0).stderr, "stale-calibration");
    assert_eq!(sema(&scratch, &["run"]).exits(0).stdout, "\"best_effort\"\n");
    edit(&scratch, "main.sema", "\"Name books\"", "\"Name books\"\n    monitor every=100, alpha=0.01");
    assert_has(&sema(&scratch, &["check"]).exits(0).stderr, "`Book` is statistical(0.1)");
    assert_has(&sema(&scratch, &["run"]).exits(0).stdout, "statistical");
}

const SHELF: &str = r#"
struct Book:
    title: str
    ensure semantics("it is a title", title, alpha=0.1, judge=m)
    check semantics("it is short", self, judge=m)

struct Shelf:
    books: list[Book]

def main(shelf: Shelf) -> Result[None]:
    with trace() as t:
        parse[Shelf](serialize(shelf))?
    print(serialize(t.calls[0].assurance), len(t.calls[0].checks), t.usage.model_calls)
    return Ok(None)
"#;

#[test]
fn alpha_adds_up_over_every_application_and_arguments_are_judged_too() {
    let (server, _) = judge(Service::OpenAi);
    let scratch = Scratch::new(&[("main.sema", &(server.model("") + SHELF)), ("rows", &examples("title"))]);
    assert_has(&calibrate(&scratch, "Book").exits(2).stderr, "Book.2: it is short");
    calibrate(&scratch, "Book.1").exits(0);
    std::fs::remove_dir_all(scratch.path().join(".sema")).unwrap();
    let shelf =
        |last: &str| json!({"books": [{"title": "80"}, {"title": "90"}, {"title": last}]}).to_string();
    let ran = sema(&scratch, &["run", ".", "--", &shelf("75")]).exits(0);
    assert_eq!(ran.stdout, "{\"statistical\":{\"alpha\":0.3}} 6 6\n");
    let journal = file_in(&scratch, ".sema/journal");
    assert_eq!(sema(&scratch, &["run", "--replay", &journal]).exits(0).stdout, ran.stdout);
    assert_has(&sema(&scratch, &["run", ".", "--", &shelf("60")]).exits(2).stderr, "books[2]");
}

#[test]
fn examples_are_read_in_each_form_or_refused_with_their_line() {
    let source = "model m = scripted([0.2, 0.9])\nstruct P:\n    name: str\n    age: int where age >= 0\n\
        simulate def f(note: str) -> P:\n    sem \"x\"\n    repair retries=0\n    \
        ensure semantics(\"fits\", result.age, note, alpha=0.5, judge=m)\n";
    let scratch = Scratch::new(&[("main.sema", source)]);
    let read = |rows: &str| {
        scratch.write("rows", rows);
        calibrate(&scratch, "f")
    };
    for rows in [
        "{\"age\": 3, \"note\": \"a\", \"holds\": false}\n{\"result.age\": 4, \"note\": \"b\", \"holds\": true}",
        "\u{feff}{\"args\": [3, \"a\"], \"holds\": false}\r\n\r\n{\"result\": {\"age\": 4}, \"note\": \"b\", \"holds\": true}\r\n",
        "[{\"age\": 3, \"note\": \"a\", \"holds\": false, \"id\": 1},\n {\"age\": 4, \"note\": \"b\", \"holds\": true}]",
        "\u{feff}Age;Note;Holds\r\n3; a ;FALSE\r\n;;\r\n4;b;yes\r\n",
    ] {
        read(rows).exits(0);
        let file: Value = serde_json::from_str(&scratch.read(file_in(&scratch, "calibration"))).unwrap();
        let wanted = json!([
            {"holds": false, "score": 0.2, "text": "age: 3\nnote: a"},
            {"holds": true, "score": 0.9, "text": "age: 4\nnote: b"},
        ]);
        assert_eq!(file["examples"], wanted, "{rows}");
    }
    for (rows, why) in [
        ("age,note,holds\n3,a,true\n", "needs 1 or more false examples"),
        ("age,note,holds\n3,a,false\n4,b,maybe\n", "line 3: `holds` must be true or false"),
        ("\n{\"age\": 3, \"holds\": false}", "line 2: it has no value for `note`"),
        ("{\"age\": \"x\", \"note\": \"a\", \"holds\": false}", "line 1: `result.age` does not fit"),
        ("{\"age\": 3, \"note\": \"a\"}", "line 1: it has no `holds`"),
        ("{\"age\": 3, \"note\": \"a", "line 1: each line must be one JSON object"),
    ] {
        assert_has(&read(rows).exits(1).stderr, why);
    }
}

#[test]
fn each_text_is_embedded_once_and_stored_by_itself() {
    let server = Server::start(Service::OpenAi, |_, seen| {
        let vector = |text: &Value| ["cat", "dog", "fish"].map(|word| text.to_string().matches(word).count());
        let texts = seen.body["input"].as_array().unwrap().iter().enumerate();
        let data = Value::from_iter(texts.map(|(at, text)| json!({"index": at, "embedding": vector(text)})));
        reply(200, "", json!({"data": data, "usage": {"prompt_tokens": 7}}))
    });
    let source = r#"
const PETS = ["a cat", "a dog", "a dog and a fish", "a cat"]

def main(queries: list[str]) -> Result[None]:
    for found in parallel_map(queries, lambda query: nearest(query, PETS, k=1)):
        print(found?[0].item)
    print(round(("a dog" ~= "a dog and a fish").score, 3), ("a cat" ~= "a dog").holds)
    return Ok(None)
"#;
    let config = format!("embedder = \"openai:pets@{}\"\n", server.url());
    let scratch = Scratch::new(&[("main.sema", source), ("sema.toml", &config)]);
    let sent =
        || server.seen().iter().map(|seen| seen.body["input"].as_array().unwrap().len()).sum::<usize>();
    let ran = sema(&scratch, &["run", ".", "--", "cat", "fish"]).exits(0);
    assert_eq!((ran.stdout.as_str(), sent()), ("a cat\na dog and a fish\n0.707 false\n", 5));
    let journal = file_in(&scratch, ".sema/journal");
    assert_eq!(sema(&scratch, &["run", "--replay", &journal]).exits(0).stdout, ran.stdout);
    assert_has(&sema(&scratch, &["run", "--cache", ".", "--", "dog", "cat"]).exits(0).stdout, "a dog\n");
    assert_eq!(sent(), 6);
}

#[test]
fn the_triage_example_ships_a_calibration_that_fits_it() {
    let scratch = Scratch::copy_of(&repository().join("examples/triage"));
    assert_has(&scratch.sema(&["check", "--deny-warnings"]).exits(0).stderr, "is statistical(0.05)");
}

#[test]
#[ignore = "downloads a model"]
fn real_defaults_hold_a_name_to_its_claim() {
    let scratch = Scratch::copy_of(&repository().join("tests/judges"));
    let notes =
        ["田中太郎, 54", "John Smith, 40"].map(|who| format!("Patient: {who} years old, has a cough."));
    let ran = scratch.sema(&["run", "extract.sema", "--", &notes[0], &notes[1]]).exits(0);
    assert_eq!(ran.stdout, "Some('田中太郎') \"best_effort\"\nNone \"best_effort\"\n");
}

#[test]
#[ignore = "downloads a model"]
fn real_examples_are_calibrated_and_cite_their_articles() {
    let scratch = Scratch::copy_of(&repository().join("examples"));
    let triaged = scratch.sema(&["run", "triage"]).exits(0).stdout;
    assert_eq!(triaged.matches(r#"{"statistical":{"alpha":0.05}}"#).count(), 3, "{triaged}");
    let answered = scratch.sema(&["run", "help_desk.sema"]).exits(0).stdout;
    ["['reset-password']", "['refunds']", "No article"].iter().for_each(|words| assert_has(&answered, words));
}

#[test]
#[ignore = "downloads a model"]
fn real_judges_of_both_kinds_score_and_never_cut_a_text() {
    let source = r#"
model small = local("HuggingFaceTB/SmolLM2-135M-Instruct")
print(0.0 < semantics("the text is about food", "Pasta with basil", judge=small).score < 1.0)
print(("My card was charged twice" ~= "I was billed two times").holds, ("A cat" ~= "Interest rates").holds)
print(semantics("The text is long.", "word " * 900).holds)
"#;
    let ran = Scratch::new(&[("main.sema", source)]).sema(&["run"]).exits(1);
    assert_eq!(ran.stdout, "true\ntrue false\n");
    assert_has(&ran.stderr, "can read at most 512");
}
