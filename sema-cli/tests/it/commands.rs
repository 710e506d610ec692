//! `check`, `run`, `init`, `explain` and `completions`, as a user meets them.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Ran, Scratch, repository, snapshot};

#[test]
fn a_new_project_checks_and_runs_and_is_never_overwritten() {
    let scratch = Scratch::new(&[]);
    scratch.sema(&["init", "app"]).exits(0);
    scratch.sema(&["check", "app", "--deny-warnings"]).exits(0);
    assert_eq!(scratch.sema(&["run", "app"]).exits(0).stdout, "{\"name\":\"Mia Holt\",\"age\":34}\n");
    scratch.write("app/main.sema", "print(1)");
    assert!(scratch.sema(&["init", "app"]).exits(1).stderr.contains("already exists"));
    assert_eq!(scratch.read("app/main.sema"), "print(1)");
}

#[test]
fn a_project_that_cannot_be_loaded_gets_one_clear_line() {
    let scratch = Scratch::new(&[
        ("empty/notes.txt", ""),
        ("bad/sema.toml", "entri = 1"),
        ("idle.sema", "const A = 1"),
        ("twins/a/b.sema", ""),
        ("twins/a.b.sema", ""),
    ]);
    scratch.write("latin.sema", b"print(\"caf\xe9\")");
    scratch.write("huge.sema", "#".repeat((16 << 20) + 1));
    for (arguments, code, words) in [
        (["run", "nowhere.sema"], 2, "cannot read nowhere.sema: there is no such file"),
        (["run", "empty"], 2, "there is no empty/main.sema"),
        (["check", "empty"], 2, "has no .sema file"),
        (["check", "bad"], 1, "unknown field `entri`"),
        (["check", "latin.sema"], 1, "not UTF-8"),
        (["check", "huge.sema"], 1, "16 MiB"),
        (["run", "idle.sema"], 1, "nothing to run"),
        (["check", "twins"], 1, "would be one module"),
    ] {
        let ran = scratch.sema(&arguments).exits(code);
        assert!(ran.stderr.contains(words) && ran.stdout.is_empty(), "{ran:?}");
    }
}

#[test]
fn imports_resolve_from_the_folder_of_the_settings() {
    let scratch = Scratch::new(&[
        ("sema.toml", "\u{feff}entry = \"src/start.sema\"\r\n"),
        ("src/start.sema", "import lib.rates\nprint(lib.rates.VAT)\n"),
        ("lib/rates.sema", "const VAT = 21\n"),
        ("lib/unused.sema", "const BROKEN: int = \"\"\n"),
    ]);
    assert_eq!(scratch.sema(&["run"]).exits(0).stdout, "21\n");
    assert_eq!(
        Ran::of(scratch.command(&["run", "start.sema"]).current_dir(scratch.path().join("src"))).stdout,
        "21\n"
    );
    assert!(scratch.sema(&["check"]).exits(1).stderr.contains("lib/unused.sema:1:21"));
}

#[test]
fn however_a_file_was_saved_its_errors_have_the_same_place() {
    let clean = "def f():\n    print(\"żółć\", missing)\n";
    let tabbed = clean.replace("    ", "\t");
    let saved = [
        (clean.to_string(), 19),
        (clean.replace('\n', "\r\n"), 19),
        (format!("\u{feff}{}", clean.trim_end()), 19),
        (tabbed, 16),
    ];
    for (source, column) in saved {
        let scratch = Scratch::new(&[("main.sema", &source)]);
        let found: Value = serde_json::from_str(&scratch.sema(&["check", "--json"]).exits(1).stdout).unwrap();
        let [error] = &found["diagnostics"].as_array().unwrap()[..] else { panic!("{found}") };
        assert_eq!(json!([error["file"], error["line"], error["column"]]), json!(["main.sema", 2, column]));
        assert!(scratch.sema(&["check"]).stderr.contains(&format!("main.sema:2:{column}")));
    }
}

#[test]
fn source_cannot_steer_the_terminal() {
    let ran =
        Scratch::new(&[("main.sema", "x: int = \"\u{1b}[2J\u{9b}\u{202e}\"\n")]).sema(&["check"]).exits(1);
    assert!(!ran.stderr.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{ran:?}");
}

#[test]
fn the_parameters_of_main_are_the_command_line() {
    let program = "enum Mode:\n    Fast\n    Exact\n\n## Adds things up.\n\
        def main(name: str, amounts: list[Decimal], mode: Mode = Mode.Fast, dry_run: bool = false, limit: u8 = 3):\n    \
        print(name, sum(amounts), serialize(mode), dry_run, limit)\n";
    let scratch = Scratch::new(&[("main.sema", program)]);
    let run =
        |words: &str| scratch.sema(&["run", "--"].into_iter().chain(words.split(' ')).collect::<Vec<_>>());
    assert_eq!(run("007 1.50 -2").exits(0).stdout, "007 -0.50 \"Fast\" false 3\n");
    assert_eq!(run("--limit=9 1 --name x --dry-run --mode exact").exits(0).stdout, "x 1 \"Exact\" true 9\n");
    snapshot(&repository().join("tests/commands"), "main_help", &run("--help").exits(0).stdout);
    for (words, problem) in
        [("--dry-run", "`name`"), ("x --limit 300", "300"), ("x --limt 1", "did you mean `limit`")]
    {
        let ran = run(words).exits(2);
        assert!(ran.stderr.contains(problem) && ran.stderr.contains("Usage:"), "{ran:?}");
    }
}

#[test]
fn watching_checks_again_after_an_edit() {
    let scratch = Scratch::new(&[("main.sema", "import rates\nprint(rates.VAT)\n")]);
    let mut child =
        scratch.command(&["check", "main.sema", "--watch", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let before = lines.next().unwrap();
    scratch.write("rates.sema", "const VAT = 21\n");
    let is_mended = lines.any(|line| line.starts_with("{\"ok\":true"));
    scratch.write("rates.sema", "const VAT: str = 21\n");
    let after = lines.find(|line| line.starts_with("{\"ok\":false")).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(before.starts_with("{\"ok\":false") && is_mended);
    assert!(after.contains("type-mismatch"), "{after}");
}

#[test]
fn a_swap_has_to_name_a_model() {
    let scratch = Scratch::new(&[("main.sema", "model clerk = scripted([])\nprint(1)\n")]);
    assert!(
        scratch.sema(&["run", "--model", "clerc=ollama:x"]).exits(2).stderr.contains("did you mean `clerk`")
    );
}

#[test]
fn explain_and_completions() {
    let scratch = Scratch::new(&[]);
    assert!(scratch.sema(&["explain"]).exits(0).stdout.lines().any(|code| code == "repair-outside-simulate"));
    assert!(scratch.sema(&["explain", "all-optional-target"]).exits(0).stdout.contains("    struct "));
    assert!(
        scratch.sema(&["explain", "all-optional-targt"]).exits(2).stderr.contains("`all-optional-target`")
    );
    assert!(scratch.sema(&["completions", "bash"]).exits(0).stdout.contains("--deny-warnings"));
}
