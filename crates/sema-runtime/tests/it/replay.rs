use std::fs;
use std::path::Path;

use crate::Fixture;

/// Its output depends on the order in which answers arrive.
const BUSY: &str = r#"
on RepairExhausted as e:
    print(serialize(e.args), count("1").unwrap().n)

def work(n: int) -> int:
    time.sleep(1ms)
    print(n, math.random(), time.now(), time.monotonic())
    found = parallel_map([str(n), str(n + 100)], lambda text: count(text).map_or(-1, lambda c: c.n))
    print(n, found)
    return sum(found)

fs.append_text("ROOT/log.txt", "ran\n")?
print(fs.read_text("ROOT/log.txt")?)
with budget(model_calls=50):
    print(parallel_map(range(-4, 20), work, limit=6))
"#;

fn replay(fixture: &Fixture, code: &str, journal: &Path) -> String {
    let (output, written) = fixture.run(code, |settings| settings.replay = Some(journal.into()));
    assert_eq!(written, None);
    output
}

#[test]
fn parallel_calls_repairs_and_events_replay_byte_for_byte() {
    let fixture = Fixture::new();
    let (output, journal) = fixture.run(BUSY, |_| {});
    assert_eq!(fixture.server.seen().requests, 50, "{output}");
    assert_eq!(replay(&fixture, BUSY, &journal.unwrap()), output);
    assert_eq!(fixture.server.seen().requests, 0);
    assert_eq!(fs::read_to_string(fixture.folder.path().join("log.txt")).unwrap(), "ran\n");
}

#[test]
fn a_changed_program_stops_at_its_first_difference() {
    let fixture = Fixture::new();
    let journal = fixture.run("print(count(\"1\")?.n)\nprint(2)", |_| {}).1.unwrap();
    for (code, expected) in [
        (
            "print(count(\"5\")?.n)",
            "line 2 of the journal: the program calls `count` as before, but `args.text` differs",
        ),
        ("print(count(\"1\")?.n + 1)", "the text is not what it printed then"),
        ("print(count(\"1\")?.n)", "the recorded run prints here, but this run ends"),
        ("time.sleep(1s)", "the recorded run calls `count` here, but this run calls `std.time.sleep`"),
        ("print(parallel_map([\"1\"], count))", "the recorded run calls `count` here, and this run does not"),
    ] {
        let output = replay(&fixture, code, &journal);
        assert!(output.contains(expected), "{code}: {output}");
    }
}

#[test]
fn a_journal_that_was_cut_short_replays_as_far_as_it_goes() {
    let fixture = Fixture::new();
    let code = "for n in [\"1\", \"200\", \"3\"]:\n    print(count(n)?.n)";
    let journal = fixture.run(code, |_| {}).1.unwrap();
    let whole = fs::read_to_string(&journal).unwrap();
    fs::write(&journal, &whole[..whole.rfind("\"reply\"").unwrap()]).unwrap();
    let output = replay(&fixture, code, &journal);
    assert!(output.starts_with("1\n7\nwarn: line ") && output.contains("is cut off"), "{output}");
    assert!(output.contains("the replay stops"), "{output}");
}
