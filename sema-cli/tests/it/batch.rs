//! `sema batch`.

use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::hosted::server::{Play, Server, Service, answer, reply};
use crate::support::{Ran, Scratch};

const PRICES: &str = r#"
import std.fs
import std.time

def price(item_name: str, count: int, cost: Decimal, note: Option[str]) -> Result[str]:
    if count > 100:
        return Err(Error("too many"))
    return Ok(f"{item_name} {cost * Decimal(12 // count)} {note.unwrap_or('-')}")

def slow(n: int) -> int:
    time.sleep([0ms, 1ms, 7ms][n % 3])
    return 2 * n

def spin(n: int) -> int:
    while n == 2:
        pass
    return n

def show(path: str) -> Result[str]:
    return fs.read_text(path)
"#;

const COUNTS: &str = r#"
struct Count:
    n: int where n < 10

simulate def count(text: str) -> Count by m:
    sem "Count the boxes"

def double(text: str) -> Result[int]:
    return Ok(2 * count(text)?.n)
"#;

fn arguments<'a>(function: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&["batch", ".", function, "--input", "in", "--output", "out.jsonl"], more].concat()
}

fn numbers(count: usize) -> Scratch {
    let rows: String = (1..=count).map(|n| format!("{{\"n\": {n}}}\n")).collect();
    Scratch::new(&[("main.sema", PRICES), ("in", &rows)])
}

fn doubled(count: usize) -> String {
    (1..=count).map(|n| format!("{{\"row\":{n},\"ok\":{}}}\n", 2 * n)).collect()
}

/// Each row's value, or the kind of its failure.
fn endings(scratch: &Scratch) -> Vec<Value> {
    let ending = |line: Value| line.get("ok").unwrap_or(&line["error"]["kind"]).clone();
    scratch.read("out.jsonl").lines().map(|line| ending(serde_json::from_str(line).unwrap())).collect()
}

/// Starts `slow`, and waits until the output has grown past `bytes` or the batch has ended.
fn start_until(scratch: &Scratch, bytes: u64) -> Child {
    let mut child = scratch.command(&arguments("slow", &[])).stderr(Stdio::piped()).spawn().unwrap();
    let size = || scratch.path().join("out.jsonl").metadata().map_or(0, |file| file.len());
    while size() <= bytes && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    child
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    for input in [
        "{\"item_name\": \"Öl, fine\", \"count\": 6, \"cost\": \"1.50\"}\r\n\r\n{\"item_name\": \"tape\", \"count\": 4, \"cost\": 2, \"note\": \"a\\nb\"}",
        "item_name,count,cost,note\n\"Öl, fine\",6,1.50,\ntape,4,2,\"a\nb\"\n",
        "count, item_name, cost, note\n6, \"Öl, fine\", 1.50, \n4, tape, 2, \"a\nb\"\n",
        "count; item_name; cost; note\n6; \"Öl, fine\"; 1.50;\n4; tape; 2;\"a\nb\"\n",
        "{\"item_name\": \"Öl, fine\", \"count\": 6, \"cost\": \"1.50\"}\r{\"item_name\": \"tape\", \"count\": 4, \"cost\": 2, \"note\": \"a\\nb\"}\r",
        "\u{feff}Count;Item Name;COST;Note;\r\n;;;;\r\n6;Öl, fine;1,50;;\r\n\r\n4;tape;2;\"a\r\nb\";\r\n",
    ] {
        let scratch = Scratch::new(&[("main.sema", PRICES), ("in", input)]);
        scratch.sema(&arguments("price", &[])).exits(0);
        assert_eq!(endings(&scratch), ["Öl, fine 3.00 -", "tape 6 a\nb"], "{input}");
    }
}

#[test]
fn a_bad_row_or_a_fault_fails_that_row_only() {
    let input = "item_name,count,cost\na,many,1\nb,0,1\nc,200,1\nd,1\n\"e\"x,1,1\nf,12,1\n";
    let scratch = Scratch::new(&[("main.sema", PRICES), ("in", input)]);
    let ran = scratch.sema(&arguments("price", &[])).exits(1);
    insta::assert_snapshot!(ran.stderr + &scratch.read("out.jsonl"));
    let scratch = numbers(3);
    scratch.sema(&arguments("spin", &["--timeout", "0.2"])).exits(1);
    assert_eq!(endings(&scratch), [Value::from(1), "TimedOut".into(), 3.into()]);
}

#[test]
fn what_is_wrong_with_the_whole_file_is_refused_before_any_row() {
    for (input, cause) in [
        (&b"m\n1\n"[..], "`slow` takes `n`, which has no column"),
        (b"n|id\n1|2\n", "`--delimiter`"),
        (b"n,id\n1,2\n", "`--extra ignore`"),
        (b"n\n1\n\"2\n3\n4\n", "the row on line 3 is not closed"),
        (b"n\n1\n\xe9\n", "line 3 is not UTF-8"),
        (b"[{\"n\": 1}]", "not JSON Lines"),
    ] {
        let scratch = numbers(0);
        scratch.write("in", input);
        let ran = scratch.sema(&arguments("slow", &[])).exits(2);
        assert!(ran.stderr.contains(cause) && !scratch.path().join("out.jsonl").exists(), "{ran:?}");
    }
    assert!(numbers(1).sema(&arguments("show", &[])).exits(1).stderr.contains("trusted"));
}

#[test]
fn after_kills_at_any_point_every_row_is_there_exactly_once() {
    let (scratch, expected) = (numbers(3000), doubled(3000));
    for step in 1..=12 {
        let mut child = start_until(&scratch, expected.len() as u64 * step / 12 - 1 - step * step);
        child.kill().and_then(|()| child.wait()).unwrap();
        if step % 4 == 1 {
            let whole = scratch.read("out.jsonl");
            scratch.write("out.jsonl", &whole[..whole.len() - step as usize]);
        }
    }
    scratch.sema(&arguments("slow", &[])).exits(0);
    assert!(scratch.read("out.jsonl") == expected);
}

#[cfg(unix)]
#[test]
fn a_running_batch_keeps_a_second_out_and_stops_cleanly_at_ctrl_c() {
    let scratch = numbers(100_000);
    let child = start_until(&scratch, 0);
    assert!(scratch.sema(&arguments("slow", &[])).exits(2).stderr.contains("another batch is writing"));
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    let ran = Ran::from(child.wait_with_output().unwrap()).exits(130);
    let done = endings(&scratch).len();
    assert!(ran.stderr.contains(&format!("{done} ok, 0 failed, {} not done", 100_000 - done)), "{ran:?}");
}

#[cfg(unix)]
#[test]
fn a_full_disk_is_an_error_that_leaves_only_whole_lines() {
    let scratch = numbers(200);
    let limited = ["-c", "trap '' XFSZ; ulimit -f 2; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_sema")];
    let mut command = std::process::Command::new("sh");
    let ran =
        Ran::of(command.args(limited).args(arguments("slow", &[])).current_dir(scratch.path())).exits(1);
    assert!(ran.stderr.contains("cannot write out.jsonl") && !endings(&scratch).is_empty(), "{ran:?}");
    scratch.sema(&arguments("slow", &[])).exits(0);
    assert_eq!(scratch.read("out.jsonl"), doubled(200));
}

#[test]
fn an_output_of_another_batch_is_never_mixed_or_overwritten_unasked() {
    let scratch = numbers(3);
    let refusal = |function| scratch.sema(&arguments(function, &[])).exits(2).stderr;
    scratch.write("out.jsonl", "precious");
    assert!(refusal("slow").contains("no record beside it") && scratch.read("out.jsonl") == "precious");
    scratch.sema(&arguments("slow", &["--restart"])).exits(0);
    assert!(refusal("spin").contains("holds the results of `slow`"));
    scratch.write("in", scratch.read("in").replace('\n', "\r\n"));
    scratch.write("main.sema", PRICES.replace("2 * n", "3 * n"));
    assert!(refusal("slow").contains("the program or its `--model` changed"));
    scratch.write("out.jsonl", doubled(2));
    scratch.sema(&arguments("slow", &["--keep"])).exits(0);
    assert_eq!(endings(&scratch), [2, 4, 9]);
    scratch.write("in", scratch.read("in").replace('3', "4"));
    assert!(refusal("slow").contains("the input has changed"));
    scratch.sema(&["batch", ".", "slow", "--input", "in", "--output", "in", "--restart"]).exits(2);
}

#[test]
fn only_transient_failures_are_tried_again_and_a_row_replays() {
    let plays = vec![
        answer(r#"{"n": 1}"#),
        reply(401, "", "{}"),
        Play::Refusal,
        answer(r#"{"n": 50}"#),
        answer(r#"{"n": 4}"#),
    ];
    let server = Server::playing(Service::OpenAi, plays);
    let scratch = Scratch::new(&[("main.sema", &(server.model("") + COUNTS)), ("in", "text\na\nb\nc\nd\n")]);
    let run = |more: &[&str]| Ran::of(scratch.command(&arguments("double", more)).env("TEST_KEY", "sk-test"));
    let first = run(&["--jobs", "1"]).exits(1);
    assert!(
        first.stderr.contains("4 rows: 2 ok, 2 failed\n       1 Refused\n       1 Unavailable\n"),
        "{first:?}"
    );
    let lines = scratch.read("out.jsonl");
    let journal = scratch.path().join(".sema/journal").read_dir().unwrap().next().unwrap().unwrap().path();
    for (row, line) in ["1", "2", "3", "4"].iter().zip(lines.lines()) {
        assert_eq!(run(&["--replay", journal.to_str().unwrap(), "--row", row]).stdout.trim_end(), line);
    }
    run(&[]).exits(1);
    assert_eq!(endings(&scratch), [Value::from(2), 8.into(), "Refused".into(), 8.into()]);
    assert_eq!(server.seen().len(), 6);
}

#[test]
fn the_judged_clauses_of_an_argument_gate_its_row() {
    let source = r#"
model critic = scripted([0.9, 0.1, FailureKind.Unavailable])

struct Notice:
    text: str
    ensure semantics("the text is polite", text, judge=critic)

def post(notice: Notice) -> str:
    return notice.text
"#;
    let rows = "not JSON\n".to_owned() + &"{\"notice\": {\"text\": \"Please\"}}\n".repeat(3);
    let scratch = Scratch::new(&[("main.sema", source), ("in.jsonl", &rows)]);
    scratch.sema(&["batch", ".", "post", "--input", "in.jsonl", "--output", "out.jsonl"]).exits(1);
    assert_eq!(endings(&scratch), ["BadRow", "Please", "BadRow", "Unavailable"]);
    assert!(scratch.read("out.jsonl").contains("\"transient\":true"));
    assert!(scratch.sema(&["journal", "--row", "2"]).exits(0).stdout.contains("> 0.9"));
}

#[test]
fn an_outage_is_tried_again_whichever_of_a_row_s_calls_met_it() {
    let source = r#"
simulate def ask() -> int:
    sem "Count"

def work(n: int) -> Result[int]:
    if n == 2:
        embed("a", by=scripted([FailureKind.Unavailable]))?
    outcomes = [ask(by=scripted([FailureKind.Unavailable])), ask(by=scripted([FailureKind.Refused]))]
    return Ok(outcomes[0]?)
"#;
    let scratch = Scratch::new(&[("main.sema", source), ("in", "n\n1\n2\n")]);
    scratch.sema(&arguments("work", &[])).exits(1);
    assert_eq!(endings(&scratch), ["Unavailable", "Unavailable"]);
    assert_eq!(scratch.read("out.jsonl").matches("\"transient\":true").count(), 2);
}

#[test]
fn the_input_is_not_overwritten_under_another_name() {
    let scratch = numbers(3);
    let rows = scratch.read("in");
    std::fs::hard_link(scratch.path().join("in"), scratch.path().join("out.jsonl")).unwrap();
    let ran = scratch.sema(&arguments("slow", &["--restart"])).exits(2);
    assert!(ran.stderr.contains("cannot be the input file") && scratch.read("in") == rows, "{ran:?}");
}
