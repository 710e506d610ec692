//! What tools are told of rows and labels, and what an edit costs. The errors are in `tests/errors/`.

use std::sync::{Arc, Mutex};

use super::Trust::{Trusted, Untrusted, Validated};
use super::*;
use crate::scope::lookup_item;
use crate::{Database, File, check_project, effects};

fn checked(db: &mut Database, source: &str) -> File {
    let file = db.set_file("main", "main.sema", source.into());
    assert_eq!(check_project(db, &[file]), []);
    file
}

#[test]
fn signatures_are_inferred() {
    let source = "
import std.fs

def load(path: str, suffix: str, step: def() -> None) -> Result[str]:
    step()
    return Ok(fs.read_text(path)? + suffix)

def count(text: str) -> Result[int]:
    return Ok(parse[int](text)?)

def vouch(text: str) -> str:
    return endorse(text, reason=\"a test\")
";
    let mut db = Database::new();
    let file = checked(&mut db, source);
    let item = |name| lookup_item(&db, file, name).unwrap();
    let demands = vec![Trusted, Untrusted, Untrusted];
    assert_eq!(signature(&db, item("load")), Signature { demands, result: Untrusted, lowered_by: vec![1] });
    assert_eq!(signature(&db, item("count")).result, Validated);
    assert_eq!(signature(&db, item("vouch")).result, Trusted);
    assert_eq!(effects::row(&db, item("load")).to_string(), "!{fs.read}");
    assert_eq!(effects::called_params(&db, item("load")), [2]);
    assert_eq!(
        endorsements(&db, &[file]).iter().map(|it| it.reason.as_str()).collect::<Vec<_>>(),
        ["a test"]
    );
}

#[test]
fn remote_arguments_are_at_most_validated() {
    let source = "
import std.fs

struct Order:
    name: str

def takes_order(order: validated Order): pass
def takes_text(text: validated str): pass
def opens(order: Order) -> bool: return fs.exists(order.name)
";
    let mut db = Database::new();
    let file = checked(&mut db, source);
    let refusals = |name| remote_problems(&db, lookup_item(&db, file, name).unwrap()).len();
    assert_eq!(["takes_order", "takes_text", "opens"].map(refusals), [0, 1, 1]);
}

#[test]
fn an_edit_reaches_callers_only_if_it_changes_a_summary() {
    let ran = Arc::new(Mutex::new(Vec::new()));
    let observed = ran.clone();
    let mut db = Database::observed(move |query| observed.lock().unwrap().push(query));
    let callers: String =
        (0..20).map(|n| format!("def caller{n}() -> int:\n    return leaf({n})\n")).collect();
    let mut bodies_analyzed = |leaf: &str| {
        checked(&mut db, &format!("def leaf(n: int) -> int:\n{leaf}\n{callers}"));
        ran.lock().unwrap().drain(..).filter(|query| query.starts_with("facts(")).count()
    };
    // Each body is analyzed once for its effects and once for its labels.
    assert_eq!(bodies_analyzed("    return n"), 2 * 21);
    assert_eq!(bodies_analyzed("    twice = n * 2\n    return twice"), 2);
    assert_eq!(bodies_analyzed("    print(n)\n    return n"), 2 + 20);
}

#[test]
fn a_long_recursion_settles() {
    let step = |n: usize| {
        format!("def f{n}(x: str) -> str:\n    return f{}(x) + f{}(x)\n", n.max(1) - 1, (n + 1) % 210)
    };
    let mut db = Database::new();
    let file = checked(
        &mut db,
        &(0..210).map(step).collect::<String>().replacen("    return", "    print(x)\n    return", 1),
    );
    for name in ["f0", "f105", "f209"] {
        assert_eq!(effects::row(&db, lookup_item(&db, file, name).unwrap()), crate::Effect::Io.into());
    }
}

#[test]
fn a_recursion_through_a_cycle_of_imports_ends() {
    let text = |other| {
        format!(
            "import {other}\ndef f(n: int) -> int:\n    return g(n)\ndef g(n: int) -> int:\n    return f(n) + {other}.f(n)\n"
        )
    };
    let mut db = Database::new();
    let files = [db.set_file("a", "a.sema", text("b")), db.set_file("b", "b.sema", text("a"))];
    for (file, name) in [(files[0], "f"), (files[1], "g")] {
        let function = lookup_item(&db, file, name).unwrap();
        assert_eq!(effects::row(&db, function), crate::EffectSet::PURE);
        assert_eq!(signature(&db, function).demands, [Trust::Untrusted]);
    }
}
