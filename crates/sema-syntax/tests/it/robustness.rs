//! The limits, and text that is nothing like a program.

use fastrand::Rng;
use sema_syntax::lexer::Kind;
use sema_syntax::{MAX_NESTING, MAX_SOURCE_BYTES, parse};

use crate::corpus::sources;
use crate::ebnf::Grammar;

fn codes(text: &str) -> Vec<&'static str> {
    parse(text).diagnostics.iter().map(|diagnostic| diagnostic.code).collect()
}

#[test]
fn brackets_nest_up_to_the_limit() {
    for (start, open, close) in [
        ("x = ", "(", ")"),
        ("x = ", "f(a, ", ")"),
        ("x = ", "{a: ", "}"),
        ("x = ", "a[", ":]"),
        ("x = ", "f'{", "}'"),
        ("type T = ", "list[", "]"),
    ] {
        let nested = |depth: usize| format!("{start}{}a{}\n", open.repeat(depth), close.repeat(depth));
        assert!(codes(&nested(MAX_NESTING)).is_empty(), "{open}");
        assert_eq!(codes(&nested(MAX_NESTING + 1))[0], "nesting-too-deep", "{open}");
        assert!(!codes(&nested(20_000)).is_empty(), "{open}");
        // Backtracking over an error at the centre would not end.
        let flawed = nested(200).replace(&format!("a{close}"), &format!("a b{close}"));
        assert_eq!(codes(&flawed), ["unexpected-token"], "{open}");
    }
}

#[test]
fn blocks_nest_up_to_the_limit() {
    let nested = |depth| {
        (0..depth).map(|level| format!("{}if a:\n", " ".repeat(level))).collect::<String>()
            + &" ".repeat(depth)
            + "pass"
    };
    assert!(codes(&nested(MAX_NESTING)).is_empty());
    assert_eq!(codes(&nested(MAX_NESTING + 1)), ["nesting-too-deep"]);
    assert_eq!(codes(&nested(2000)), ["nesting-too-deep"]);
    assert_eq!(codes(&("if a: ".repeat(1000) + "pass")), ["misplaced-keyword"]);
}

#[test]
fn chains_have_a_limit() {
    for link in ["a + ", "a ** ", "-", "not ", "a.", "a if b else ", "lambda a, b: "] {
        let chain = |length: usize| format!("x = {}a", link.repeat(length));
        assert!(codes(&chain(500)).is_empty(), "{link}");
        assert_eq!(codes(&chain(600)), ["nesting-too-deep"], "{link}");
        assert_eq!(codes(&chain(50_000)), ["nesting-too-deep"], "{link}");
    }
    assert_eq!(codes(&format!("type T = {}int", "def() -> ".repeat(5000))), ["nesting-too-deep"]);
    assert!(codes(&format!("x = [{}]", "a.b + f(-1), ".repeat(10_000))).is_empty());
}

#[test]
fn a_file_has_a_largest_size_and_a_most_errors() {
    assert_eq!(codes(&"#".repeat(MAX_SOURCE_BYTES + 1)), ["file-too-large"]);
    for line in ["$\n", "a b\n", ")\n"] {
        assert_eq!(codes(&line.repeat(10_000)).len(), 100);
    }
}

#[test]
fn mutated_programs_get_a_tree_and_errors_within_the_text() {
    let (grammar, mut rng) = (Grammar::load(), Rng::with_seed(1));
    let sources = sources();
    let oddities = [
        "\n", "\n  ", "\t", "\r", "\"", "'''", "f\"{", "}\"", "\\", "#", "##", "é", "“", "\0", "1.", "try",
        "class A", " ",
    ];
    let insertions: Vec<&str> =
        Kind::SPELLED.iter().map(|(_, spelling)| *spelling).chain(oddities.repeat(3)).collect();
    for round in 0..6000 {
        let mut text = match round % 2 {
            0 => grammar.generate(&mut rng).0,
            _ => {
                let source = &sources[rng.usize(..sources.len())].1;
                let skipped = rng.usize(..=source.lines().count());
                source.split_inclusive('\n').skip(skipped).take(8).collect()
            }
        };
        for _ in 0..rng.usize(1..6) {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            let end = text.floor_char_boundary(start + rng.usize(..3) * rng.usize(..5));
            text.replace_range(start..end, insertions[rng.usize(..insertions.len())]);
        }
        let parsed = std::panic::catch_unwind(|| parse(&text)).unwrap_or_else(|_| panic!("on {text:?}"));
        let has_error_node = format!("{:?}", parsed.module).contains("kind: Error");
        assert!(!has_error_node || !parsed.diagnostics.is_empty(), "no error for {text:?}");
        for diagnostic in parsed.diagnostics {
            let edits = diagnostic.fix.iter().flat_map(|fix| &fix.edits).map(|edit| edit.span);
            let mut spans =
                edits.chain(diagnostic.labels.iter().map(|label| label.span)).chain([diagnostic.span]);
            assert!(spans.all(|span| text.get(span.range()).is_some()), "{diagnostic:?} for {text:?}");
        }
    }
}
