//! `sema doctor`. Every address here is a stand-in on loopback.

use serde_json::{Value, json};

use crate::hosted::server::{Play, Server, Service, answer, reply};
use crate::support::{Ran, Scratch, each, files, repository, shown};

const KEY: &str = "sk-test-0123456789abcdefghij";

const ORDERS: &str = r#"
struct Line:
    qty: int sem "How many" where qty > 0

struct Order:
    lines: dict[str, list[Line]] sem "By shelf"

simulate def extract(text: str) -> Order by m:
    sem "Extract the order"
    repair retries=1

on RepairExhausted as e:
    pass

with budget(model_calls=100):
    for i in range(11):
        print(extract(f"order {i}").is_ok())
"#;

/// With the key set, and with an empty cache of models.
fn doctor(scratch: &Scratch, arguments: &[&str], variables: &[(&str, &str)]) -> Ran {
    let mut command = scratch.command(&[&["doctor"], arguments].concat());
    command.env("HF_HUB_CACHE", scratch.path().join("hub")).env("HF_HUB_OFFLINE", "1").env("TEST_KEY", KEY);
    let ran = Ran::of(command.envs(variables.iter().copied()));
    assert!(!ran.stdout.contains(KEY) && ran.stderr.is_empty(), "{ran:?}");
    ran
}

fn report(scratch: &Scratch, arguments: &[&str], code: i32) -> Value {
    serde_json::from_str(&doctor(scratch, &[&["--json"], arguments].concat(), &[]).exits(code).stdout)
        .unwrap()
}

/// Each finding's line (0 for the machine) and code, but for those that depend on the hardware.
fn found(report: &Value) -> Vec<(u64, &str)> {
    let findings = report["diagnostics"].as_array().unwrap().iter();
    let findings =
        findings.inspect(|it| assert!(it["remedy"].as_str().is_some_and(|it| !it.is_empty()), "{it}"));
    let mut found =
        Vec::from_iter(findings.map(|it| (it["line"].as_u64().unwrap_or(0), it["code"].as_str().unwrap())));
    found.retain(|(_, code)| !["low-memory", "slow-processor"].contains(code));
    found.sort();
    found
}

fn codes(report: &Value) -> Vec<&str> {
    found(report).into_iter().map(|(_, code)| code).collect()
}

/// A project after a run with 6 good answers, 3 that a patch mends, 1 that stays broken, and a refusal.
fn after_a_run(settings: &str) -> Scratch {
    let good = answer(r#"{"lines": {"a": [{"qty": 1}]}}"#);
    let bad = answer(r#"{"lines": {"top.left": [{"qty": 0}, {"qty": -1}]}}"#);
    let patch = answer(r#"{"lines": {"top.left": [{"qty": 1}, {"qty": 2}]}}"#);
    let mended = vec![bad, patch, good.clone(), good];
    let plays = [mended.clone(), mended.clone(), mended, vec![answer("no"), answer("never"), Play::Refusal]];
    let server = Server::playing(Service::OpenAi, plays.concat());
    let source = server.model("schema=json_only") + ORDERS;
    let scratch = Scratch::new(&[("main.sema", &source), ("sema.toml", settings)]);
    Ran::of(scratch.command(&["run"]).env("TEST_KEY", KEY)).exits(0);
    scratch
}

#[test]
fn each_planted_fault_is_found_and_nothing_else() {
    let scratch = Scratch::copy_of(&repository().join("tests/doctor/planted"));
    let source = scratch.read("main.sema");
    let marks =
        (1..).zip(source.lines()).filter_map(|(line, text)| Some((line, text.split_once("# planted: ")?.1)));
    let mut planted =
        Vec::from_iter(marks.flat_map(|(line, codes)| codes.split(' ').map(move |code| (line, code))));
    // Two keys, a URL and a folder; the generator and the default judge.
    planted.extend(
        ["missing-key", "unusable-model", "model-not-cached"].repeat(2).into_iter().map(|code| (0, code)),
    );
    planted.sort();
    assert_eq!(found(&report(&scratch, &[], 1)), planted);
    planted.iter().for_each(|(_, code)| _ = scratch.sema(&["explain", code]).exits(0));
    assert!(!scratch.path().join(".sema").exists());
}

#[test]
fn every_example_passes_without_an_error() {
    let scratch = Scratch::copy_of(&repository().join("examples"));
    let programs = files("examples", "sema", 2).into_iter().map(|path| shown(&path)).collect();
    each(programs, String::clone, |path| {
        assert_eq!(report(&scratch, &[&path["examples/".len()..]], 0)["errors"], 0)
    });
}

#[test]
fn journals_give_each_site_its_record() {
    for settings in ["", "journal = \"digest\""] {
        let scratch = after_a_run(settings);
        let report = report(&scratch, &[], 0);
        let usage = |calls: u64| json!({"model_calls": calls, "input_tokens": calls * 100, "output_tokens": calls * 10});
        let record = json!({
            "site": "extract", "file": "main.sema", "calls": 10, "first_try": 6, "first_try_rate": 0.6,
            "repaired": 3, "failed": 1, "unanswered": 1, "usage": usage(15), "repair_usage": usage(4), "repair_rounds": 4,
            "fields": [{"field": "Line.qty", "calls": 3, "sem": "How many"}, {"field": "(the syntax)", "calls": 1, "sem": null}],
        });
        assert_eq!(report["sites"], json!([record]));
        assert_eq!(found(&report), [(4, "failing-field"), (9, "low-first-try-rate")]);
        let text = doctor(&scratch, &["--deny-warnings"], &[]).exits(1).stdout;
        assert!(text.contains("10 calls, 60.0% passed at the first try, 3 repaired, 1 failed"), "{text}");
    }
}

#[test]
fn levels_hold_and_a_site_that_is_gone_is_left_out() {
    let scratch = after_a_run("[lints]\nfailing-field = \"deny\"\nlow-first-try-rate = \"allow\"");
    assert_eq!(codes(&report(&scratch, &[], 1)), ["failing-field"]);
    scratch.write("main.sema", scratch.read("main.sema").replace("extract", "read"));
    assert_eq!(report(&scratch, &[], 0)["sites"], json!([]));
}

#[cfg(unix)]
#[test]
fn a_damaged_or_exposed_store_is_reported_and_still_counted() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = after_a_run("");
    let store = scratch.path().join(".sema");
    let journal = store.join("journal").read_dir().unwrap().next().unwrap().unwrap().path();
    scratch.write(&journal, scratch.read(&journal) + "{\"task\":");
    scratch.write(".sema/cache/00.jsonl", "{}");
    scratch.write(".sema/.gitignore", "");
    for path in [&store, &store.join("journal"), &journal] {
        std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    }
    std::fs::File::create(store.join("cache/sparse")).unwrap().set_len(2 << 30).unwrap();
    let report = report(&scratch, &[], 0);
    assert_eq!(
        codes(&report)[..5],
        ["damaged-cache", "damaged-journal", "store-exposed", "store-exposed", "store-large"]
    );
    assert_eq!(report["sites"][0]["calls"], 10);
}

#[test]
fn a_journal_of_a_later_release_is_not_called_damaged() {
    let scratch = after_a_run("");
    let journal = scratch.path().join(".sema/journal").read_dir().unwrap().next().unwrap().unwrap().path();
    scratch.write(&journal, r#"{"sema_journal": 999}"#);
    assert_eq!(codes(&report(&scratch, &[], 0)), ["store-newer"]);
}

#[test]
fn a_project_that_does_not_compile_gets_its_errors_and_the_machine() {
    let scratch = Scratch::new(&[("main.sema", "struct A:\n    a: Nope = 1\n"), (".sema", "in the way")]);
    let report = report(&scratch, &[], 1);
    assert_eq!((codes(&report)[0], &report["errors"]), ("store-unwritable", &json!(1)));
    assert!(report["machine"].as_array().unwrap().iter().any(|fact| fact["subject"] == "memory"));
}

#[test]
fn only_online_asks_a_model() {
    for service in Service::ALL {
        let server = Server::playing(service, vec![Play::CutOff("o".into())]);
        let scratch = Scratch::new(&[("main.sema", &server.model(""))]);
        assert!(doctor(&scratch, &[], &[]).exits(0).stdout.contains("TEST_KEY is set"));
        assert!(server.seen().is_empty());
        assert!(doctor(&scratch, &["--online"], &[]).exits(0).stdout.contains("answered in"));
        assert_eq!(server.seen().len(), 1);
    }
}

#[test]
fn online_tells_failures_apart_and_never_shows_the_key() {
    for (status, code) in [(401, "refused-key"), (404, "unusable-model"), (503, "unreachable-model")] {
        let play =
            reply(status, "x-should-retry: false", json!({"error": {"message": format!("not with {KEY}")}}));
        let server = Server::playing(Service::OpenAi, vec![play]);
        let scratch = Scratch::new(&[("main.sema", &server.model(""))]);
        assert_eq!(codes(&report(&scratch, &["--online"], 1)), [code]);
    }
}

#[test]
fn models_that_are_not_declared_are_found_too() {
    let source = "def read(text: str, name: str) -> bool:\n    print(decode[int](text), decode[int](text, by=ollama(name)))\n    return (text ~= name).holds\n";
    let scratch = Scratch::new(&[("main.sema", source), ("sema.toml", "embedder = \"gemini:vectors\"")]);
    let text = doctor(&scratch, &[], &[]).exits(1).stdout;
    for expected in [
        "SmolLM2-360M-Instruct: not on this machine",
        "ollama at main.sema:2: not examined",
        "GEMINI_API_KEY",
    ] {
        assert!(text.contains(expected), "{text}");
    }
}

#[test]
fn online_looks_for_a_missing_model_on_the_hub() {
    // The stand-in hangs up on the hub's requests.
    let server = Server::playing(Service::OpenAi, vec![Play::HangUp]);
    let scratch = Scratch::new(&[("main.sema", "model m = local(\"planted/absent\")\n")]);
    let home = scratch.path().to_str().unwrap();
    let hub = [
        ("HF_ENDPOINT", server.url()),
        ("HF_HUB_OFFLINE", ""),
        ("HF_HOME", home),
        ("HF_TOKEN", ""),
        ("NO_PROXY", "127.0.0.1"),
    ];
    assert!(doctor(&scratch, &[], &hub).exits(0).stdout.contains("[model-not-cached]"));
    assert!(doctor(&scratch, &["--online"], &hub).exits(1).stdout.contains("the hub cannot be reached"));
}

#[test]
fn a_generic_site_and_a_decode_of_one_type_are_counted_apart() {
    let source = r#"
simulate def ask[T](text: str) -> T by scripted(['{"value": "x"}', '{"value": 2}']):
    sem "Answer"

print(ask[int]("a")?, decode[int]("none", by=scripted(['{"value": 1}']))?, decode[int]("3", by=scripted([]))?)
"#;
    let scratch = Scratch::new(&[("main.sema", source)]);
    scratch.sema(&["run"]).exits(0);
    let report = report(&scratch, &[], 0);
    let sites = report["sites"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["site"], it["calls"], it["first_try"]]));
    assert_eq!(Value::from_iter(sites), json!([["ask", 1, 0], ["decode[int]", 1, 1]]));
}

#[test]
fn the_examples_bound_what_they_spend() {
    let scratch = Scratch::copy_of(&repository().join("examples"));
    for path in files("examples", "sema", 2) {
        let path = path.strip_prefix(repository().join("examples")).unwrap().to_str().unwrap();
        assert!(!codes(&report(&scratch, &[path], 0)).contains(&"unbudgeted-loop"), "{path}");
    }
}
