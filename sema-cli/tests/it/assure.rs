//! `sema assure`.

use serde_json::Value;

use crate::hosted::server::{Server, Service, answer};
use crate::support::{Ran, Scratch, each, files, repository, shown, snapshot};

fn project(source: &str) -> Scratch {
    Scratch::new(&[("main.sema", source)])
}

fn planted() -> Scratch {
    Scratch::copy_of(&repository().join("tests/assure/planted"))
}

fn report(scratch: &Scratch, arguments: &[&str], code: i32) -> Value {
    let mut command = scratch.command(&[&["assure", "--json"], arguments].concat());
    serde_json::from_str(&Ran::of(command.env("TEST_KEY", "sk-test-0123456789abcdefghij")).exits(code).stdout)
        .unwrap()
}

#[track_caller]
fn check<'r>(report: &'r Value, title: &str) -> &'r Value {
    let (kind, name) = title.split_once(' ').unwrap();
    let found =
        report["checks"].as_array().unwrap().iter().find(|it| it["kind"] == kind && it["name"] == name);
    found.unwrap_or_else(|| panic!("no {title} in {report:#}"))
}

#[test]
fn each_planted_fault_is_found() {
    let scratch = planted();
    let report = report(&scratch, &[], 1);
    for (title, status, words) in [
        ("test main::a guest is read", "failed", "sema assure --record"),
        ("test rules::a discount is taken off", "failed", "left: 85"),
        ("law rules::sorting_keeps_the_length", "failed", "xs: list[int] = [0, 0, 0]"),
        ("law rules::eighteen_is_adult", "failed", "age: u8 = 18"),
        ("law rules::upper_keeps_the_length", "failed", "s: str = 'ﬁ'"),
        ("law rules::the_mean_is_at_most_the_largest", "failed", "xs: list[u8] = []"),
        ("law rules::some_is_never_empty", "failed", "= Some(None)"),
        ("law main::Stay.is_cheap", "failed", "self: Stay = Stay("),
        ("normalizer main::Guest.name", "failed", "value = 'Dr Dr '"),
        ("roundtrip main::Guest", "failed", "Guest(name='Dr "),
        ("examples main::read_guest", "failed", "breaks `ensure result.name in text`"),
        ("roundtrip main::Room", "failed", "nothing can satisfy the rules of `floor"),
        ("roundtrip main::Seat", "not_checked", "row % 2 == 1"),
        ("mutation main::Memo", "failed", "min_mutation_score"),
    ] {
        let check = check(&report, title);
        assert!(check["status"] == status && check.to_string().contains(words), "{check:#}");
    }
    snapshot(&repository().join("tests/assure"), "planted", &scratch.sema(&["assure"]).exits(1).stdout);
}

#[test]
fn values_are_built_for_hard_contracts() {
    let scratch = Scratch::copy_of(&repository().join("tests/assure"));
    let report = report(&scratch, &["contracts.sema", "--cases", "60"], 0);
    let checks = report["checks"].as_array().unwrap();
    let round_trips: Vec<_> = checks.iter().filter(|check| check["kind"] == "roundtrip").collect();
    assert!(round_trips.len() > 20 && round_trips.iter().all(|check| check["cases"] == 60), "{report:#}");
    assert!(check(&report, "law halving_undoes_doubling")["passed_over"].as_u64() > Some(0));
}

#[test]
fn every_example_passes_offline() {
    let scratch = Scratch::copy_of(&repository().join("examples"));
    each(
        files("examples", "sema", 9),
        |path| shown(path),
        |path| {
            let name = path.strip_prefix(repository().join("examples")).unwrap().to_str().unwrap();
            let ran = Ran::of(scratch.command(&["assure", name, "--cases", "50"]).env("HF_HUB_OFFLINE", "1"))
                .exits(0);
            assert!(ran.stdout.contains("test result: ok."), "{}", ran.stdout);
        },
    );
}

#[test]
fn a_seed_gives_one_report_on_any_number_of_threads_and_under_any_filter() {
    let scratch = planted();
    let text = |seed, threads| {
        let mut command = scratch.command(&["assure", "--cases", "100", "--seed", seed]);
        Ran::of(command.env("RAYON_NUM_THREADS", threads))
            .exits(1)
            .stdout
            .replace(&format!("seed {seed}"), "")
    };
    assert_eq!(text("7", "1"), text("7", "4"));
    assert_ne!(text("7", "1"), text("8", "1"));
    let (all, one) = (report(&scratch, &[], 1), report(&scratch, &["--filter", "is_cheap"], 1));
    assert_eq!(one["checks"].as_array().unwrap()[..], [check(&all, "law main::Stay.is_cheap").clone()]);
}

#[test]
fn a_counterexample_is_source_that_gives_the_same_value() {
    const TYPES: &str = "\
enum Mark:
    Plain
    Odd(text: str, at: Option[Date])
struct All:
    text: str where len(text) > 1 and not text.isprintable()
    price: Decimal where price < -0.5
    ratio: f32 where ratio > 1e30
    least: int where least < -9223372036854775807
    when: DateTime
    span: Duration
    json: JsonValue
    marks: set[int] where len(marks) > 0
    table: dict[str, tuple[Mark, bool]] where len(table) > 0
";
    let scratch = project(&format!("{TYPES}law never(all: All):\n    print(serialize(all))\n    false\n"));
    let report = report(&scratch, &["--filter", "never"], 1);
    let law = check(&report, "law never");
    scratch.write(
        "main.sema",
        format!("{TYPES}{}\nprint(serialize(all))\n", law["counterexample"].as_str().unwrap()),
    );
    assert_eq!(scratch.sema(&["run"]).exits(0).stdout, law["output"]);
}

const TICKETS: &str = r#"
enum Team:
    Billing
    Support

struct Ticket:
    team: Team
    hours: int where 1 <= hours <= 9

simulate def route(text: str) -> Ticket by m:
    sem "Route the ticket"
    ensure semantics("the team fits", result.team, judge=m)

test "a bill goes to billing":
    assert route("My bill is wrong")?.team == Team.Billing
"#;

#[test]
fn recordings_replay_offline_feed_judges_and_go_stale() {
    let server = Server::start(Service::Ollama, |_, seen| match seen.body["messages"].to_string() {
        said if !said.contains("You judge") => answer(r#"{"team": "Billing", "hours": 2}"#),
        said if said.contains("Support") => answer(r#"{"score": 0.1}"#),
        _ => answer(r#"{"score": 0.9}"#),
    });
    let scratch = project(&(server.model("") + TICKETS));
    let missed = report(&scratch, &[], 1);
    assert!(check(&missed, "test a bill goes to billing")["message"].to_string().contains("--record"));
    assert!(server.seen().is_empty());
    assert!(check(&missed, "mutation route -> Ticket")["mutation"].to_string().contains("Ticket.team"));

    let recorded = report(&scratch, &["--record"], 0);
    let asked = server.seen().len();
    scratch.sema(&["clean"]).exits(0);
    assert_eq!(report(&scratch, &[], 0), recorded);
    assert_eq!(recorded["warnings"], Value::Array(Vec::new()));
    let adequacy = &check(&recorded, "mutation route -> Ticket")["mutation"];
    assert!(adequacy["recorded"] == 1 && !adequacy.to_string().contains("Ticket.team"), "{adequacy:#}");

    scratch.write("main.sema", server.model("") + &TICKETS.replace("Route the ticket", "Pick a team"));
    let stale = report(&scratch, &[], 1);
    assert_eq!(check(&stale, "test a bill goes to billing")["status"], "failed");
    assert!(
        stale["warnings"].to_string().contains("is stale: no check made this request of `route`"),
        "{stale:#}"
    );
    assert_eq!(server.seen().len(), asked);
}

#[test]
fn recording_again_renews_a_reworded_recording_and_spares_a_later_version() {
    let server = Server::playing(Service::Ollama, vec![answer("one"), answer("two")]);
    let source =
        "simulate def word() -> str by m:\n    sem \"Say a word\"\ntest \"it speaks\":\n    word()?\n";
    let scratch = project(&(server.model("") + source));
    let record = |code| {
        scratch.sema(&["clean"]).exits(0);
        report(&scratch, &["--record"], code)
    };
    record(0);
    let path = scratch.path().join("recordings").read_dir().unwrap().next().unwrap().unwrap().path();
    scratch.write(&path, scratch.read(&path).replace("Say a word", "Your task: Say a word"));
    assert!(record(0)["warnings"][0].is_null() && scratch.read(&path).contains("\"two\""));
    scratch.write(&path, "{\"sema_answer\": 2}");
    assert!(check(&record(1), "test it speaks")["message"].to_string().contains("it is of version 2"));
    assert_eq!(scratch.read(&path), "{\"sema_answer\": 2}");
}

#[test]
fn each_test_starts_its_scripts_afresh_and_has_a_time_limit() {
    let scratch = project(
        "model m = scripted(['1', '2'])\n\
         simulate def count() -> int by m:\n    sem \"Count\"\n\
         test \"first\":\n    assert count()? == 1\n\
         test \"second\":\n    assert count()? == 1\n\
         test \"endless\":\n    while true:\n        pass\n",
    );
    let report = report(&scratch, &["--timeout", "1"], 1);
    assert!(
        report["failed"] == 1 && check(&report, "test endless").to_string().contains("--timeout"),
        "{report:#}"
    );
    assert!(check(&report, "mutation count -> int")["warnings"].to_string().contains("reject nothing"));
}

#[test]
fn what_cannot_be_generated_is_not_a_pass() {
    let scratch = project("law applies(f: def(int) -> int): f(1) == f(1)\n");
    let ran = scratch.sema(&["assure", "--junit", "out/report.xml"]).exits(1);
    assert!(
        ran.stdout.contains("law applies ... not checked") && ran.stdout.contains("0 passed"),
        "{}",
        ran.stdout
    );
    assert!(scratch.read("out/report.xml").contains("<skipped message=\"not checked: "));
}

#[test]
fn a_program_s_text_stays_text() {
    let scratch = project(
        "test \"<a> & \\u001b[31m\":\n    print(\"\\u001b]0;x\\u0007</failure>\")\n    assert false\n",
    );
    let ran = scratch.sema(&["assure", "--junit", "report.xml"]).exits(1);
    assert!(!ran.stdout.contains('\u{1b}'));
    snapshot(&repository().join("tests/assure"), "junit", &scratch.read("report.xml"));
}

#[test]
fn wrong_settings_are_refused() {
    let scratch = project("");
    scratch.sema(&["assure", "--cases", "0"]).exits(2);
    scratch.write("sema.toml", "min_mutation_score = 80\n");
    assert!(scratch.sema(&["assure"]).exits(1).stderr.contains("from 0 to 1"));
}

#[test]
fn the_manual_shows_the_real_report() {
    let page = std::fs::read_to_string(repository().join("docs/assure.md")).unwrap();
    let block = |mark: &str| page.split_once(&format!("```{mark}\n")).unwrap().1.split_once("```").unwrap().0;
    assert_eq!(project(block("sema")).sema(&["assure"]).exits(0).stdout, block("text"));
}

#[test]
fn an_overflow_fails_a_law_unless_the_case_is_ruled_out() {
    let scratch = project(
        "def twice(n: i32) -> i32: return 2 * n\n\
         law own(n: u8): n - 1 < n\n\
         law called(n: i32): twice(n) % 2 == 0\n\
         law also_false(n: int): n + 1 > n and n != 7\n\
         law guarded(n: u8): n == 0 or n - 1 < n\n",
    );
    let report = report(&scratch, &[], 1);
    for (law, case, words) in [
        ("law own", "n: u8 = 0", "-1 does not fit `u8`"),
        ("law called", "n: i32 = 1073741824", "a refined `type`"),
        ("law also_false", "n: int = 7", "the law does not hold"),
    ] {
        let law = check(&report, law);
        assert!(law["counterexample"] == case && law["message"].to_string().contains(words), "{law:#}");
    }
    assert_eq!(check(&report, "law guarded")["status"], "passed");
}

#[test]
fn a_law_that_holds_only_for_short_values_fails() {
    let scratch = project(
        "struct Line:\n    qty: int\n\
         law text(s: str): len(s) <= 200\n\
         law numbers(xs: list[int]): len(xs) <= 64\n\
         law lines(xs: list[Line]): len(xs) <= 10\n",
    );
    assert_eq!(report(&scratch, &["--filter", "law", "--cases", "1000"], 1)["failed"], 3);
}

#[test]
fn a_fault_that_only_quotes_a_require_fails_a_law() {
    let scratch = project(
        "def is_even(n: int) -> bool:\n    require n != 3\n    return n % 2 == 0\n\
         struct Pair:\n    n: int where is_even(n) or true\n\
         def read(n: int) -> int: return parse[Pair](f'{{\"n\": {n}}}').unwrap().n\n\
         law quoted(n: u8): read(n) == n\n\
         law direct(n: u8): is_even(n) == (n % 2 == 0)\n",
    );
    let report = report(&scratch, &["--filter", "law"], 1);
    assert_eq!(check(&report, "law quoted")["counterexample"], "n: u8 = 3");
    assert_eq!(check(&report, "law direct")["status"], "passed");
}

#[test]
fn variants_that_are_named_as_literals_climb_the_ladder() {
    let scratch = project(
        "enum Verdict:\n    Holds as \"true\"\n    Fails as \"false\"\n    Once as \"1\"\n\
         struct Claim:\n    verdict: Verdict\n",
    );
    assert_eq!(check(&report(&scratch, &["--filter", "ladder"], 0), "ladder Claim")["status"], "passed");
}
