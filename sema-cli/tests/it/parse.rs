//! `sema parse`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::{Ran, Scratch};

const TYPES: &str = r#"from std.text import to_int

struct Person:
    name: str
    age: i32 sem "In years" coerce by to_int where 0 <= age <= 150

type People = list[Person]

struct Page[T]:
    items: list[T]
"#;

fn parse(arguments: &[&str], input: impl AsRef<[u8]> + Send) -> Ran {
    let scratch = Scratch::new(&[("types.sema", TYPES), ("ann.yml", "\u{feff}name: no\r\nage: 3\r\n")]);
    Ran::with_input(&mut scratch.command(&[&["parse", "types.sema"], arguments].concat()), input)
}

#[test]
fn a_value_is_printed_as_json_whatever_it_was_read_from() {
    let expected = "{\"name\":\"no\",\"age\":3}\n";
    assert_eq!(parse(&["Person"], "Sure: {name: 'no', age: '3'}").stdout, expected);
    assert_eq!(parse(&["Person", "ann.yml"], "").stdout, expected);
    assert_eq!(
        parse(&["Person", "-", "--format", "toml", "--extra", "ignore"], "name='no'\nage=3\nx=1").stdout,
        expected
    );
    assert_eq!(parse(&["People"], r#"{"people": []}"#).stdout, "[]\n");
    assert_eq!(parse(&["Page[list[int]]"], "{items: [[1]]}").stdout, "{\"items\":[[1]]}\n");
}

#[test]
fn json_output_has_the_fixes_or_the_defects() {
    let mended = parse(&["list[int]", "--json"], "[1,]");
    assert_eq!(mended.stdout, "{\"ok\":[1],\"fixes\":[\"dropped an extra comma (at byte 2)\"]}\n");
    let refused = parse(&["Person", "--json"], r#"{"name": "A", "age": "200"}"#);
    let defect = r#"{"stage":"R2","path":"age","message":"200 does not satisfy `0 <= age <= 150`","descriptor":"In years","raw":"200","normalized":200,"blame":"Input"}"#;
    assert_eq!(
        (refused.code, refused.stdout),
        (1, format!("{{\"error\":{{\"stage\":\"R2\",\"defects\":[{defect}]}}}}\n"))
    );
}

#[test]
fn a_bad_line_is_named_and_the_rest_go_on() {
    let input = b"[1]\r\n\n[2,\n\xff\n[3]";
    let ran = parse(&["list[int]", "--lines"], input);
    assert_eq!((ran.code, ran.stdout.as_str()), (1, "[1]\n[3]\n"));
    insta::assert_snapshot!(ran.stderr);
    assert!(parse(&["list[int]", "--lines", "--json"], input).stdout.contains("\n{\"line\":3,\"error\":"));
}

#[test]
fn a_line_is_answered_before_the_next_one_arrives() {
    let scratch = Scratch::new(&[("types.sema", TYPES)]);
    let mut command = scratch.command(&["parse", "types.sema", "int", "--lines"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(b"7\n").unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "7");
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_wrong_call_says_what_is_wrong() {
    let calls = [&["Persn"][..], &["Page"], &["Option[Option[int]]"], &["Person", "missing.json"]];
    let runs = calls.map(|arguments| parse(arguments, ""));
    assert!(runs.iter().all(|ran| ran.code == 2), "{runs:?}");
    insta::assert_snapshot!(runs.map(|ran| ran.stderr).concat());
}

#[test]
fn a_judged_clause_is_put_to_its_judge() {
    let program = "model critic = scripted([0.9, 0.1])\n\nstruct Note:\n    text: str\n    ensure semantics(\"it is polite\", text, judge=critic)\n";
    let scratch = Scratch::new(&[("note.sema", program)]);
    let mut command = scratch.command(&["parse", "note.sema", "Note", "--lines", "--json"]);
    let ran = Ran::with_input(&mut command, "{\"text\": \"please\"}\n{\"text\": \"now\"}\n");
    assert!(
        ran.stdout.starts_with(
            "{\"ok\":{\"text\":\"please\"},\"fixes\":[]}\n{\"line\":2,\"error\":{\"stage\":\"R3\""
        ),
        "{ran:?}"
    );
}

#[test]
fn a_json_lines_file_is_read_line_by_line_unasked() {
    let scratch = Scratch::new(&[("main.sema", ""), ("rows.JSONL", "[1]\n[2, 3]\n")]);
    assert_eq!(scratch.sema(&["parse", ".", "list[int]", "rows.JSONL"]).exits(0).stdout, "[1]\n[2,3]\n");
}
