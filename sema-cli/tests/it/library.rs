//! The standard library as a whole: its natives, its tests, and its reference page, which `INSTA_UPDATE=always`
//! writes afresh.

use std::fmt::Write;

use regex::Regex;
use sema_analysis::defs::{FunctionKind, function_def};
use sema_analysis::items::file_items;
use sema_analysis::{Database, File, ItemId, ItemKind, Origin, effects, stdlib_files};

use crate::support::{files, repository};

const INTRODUCTION: &str = "\
# The standard library

This page is generated from `stdlib/`. The prelude needs no import; a module needs one, such as `import std.fs`.
Functions behave as Python's of the same name do, but one that can miss gives an `Option` or a `Result`.

| In a signature | Means |
|---|---|
| `Iterable[T]` | a list, a set, a dict's keys or a string's characters |
| `Shown` | any value, as `str` shows it |
| `T: Number` | any integer or float type, or `Decimal` |
| `T: Ordered`, `T: Hashable`, `T: Wire` | a type that has `<`; can be a key; has a wire form |
| `*name: T` | any number of arguments |
| `!{…}` | the effects; a function with no row is pure, but for the functions that it is given |

`print`, `str` and f-strings show a value as Python would, in Sema's words: `true`, `Some('a')`, `Shape.Circle(radius=1.0)`,
`1m 30s`. Format specs are Python's, as in `f\"{total:>10,.2f}\"`, and a date takes those of `strftime`.
";

/// The files of the prelude in the order of the page, with their headings.
const PRELUDE: [(&str, &str); 10] = [
    ("functions", "Functions"),
    ("io", "Printing and logging"),
    ("text", "Text"),
    ("numbers", "Numbers"),
    ("collections", "Collections"),
    ("dates", "Dates and times"),
    ("outcomes", "Options and results"),
    ("wire", "Parsing and serializing"),
    ("failures", "Failures"),
    ("models", "Models"),
];

fn functions(db: &Database) -> impl Iterator<Item = ItemId> {
    let items = stdlib_files(db).iter().flat_map(|file| file_items(db, *file));
    items.copied().filter(|item| item.kind(db) == ItemKind::Function)
}

/// The runtime answers a native that has a row, and `parallel_map`.
#[test]
fn every_pure_native_has_a_builtin() {
    let db = &Database::new();
    for native in functions(db).filter(|item| function_def(db, *item).kind == FunctionKind::Native) {
        let name = native.qualified_name(db);
        let is_pure = function_def(db, native).effects.is_none() && name != "parallel_map";
        assert_eq!(sema_vm::builtins::lookup(&name).is_some(), is_pure, "{name}");
    }
}

/// Those with effects, and those about models, are exercised by the runtime's tests.
#[test]
fn every_pure_function_is_used_by_a_test_program() {
    let db = &Database::new();
    let programs = files("tests/programs/library", "sema", 1);
    let text: String = programs.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let is_elsewhere = |item: ItemId| {
        ["prelude.models", "prelude.io"].contains(&item.file(db).module(db).as_str())
            || !effects::row(db, item).is_empty()
    };
    let unused =
        functions(db).filter(|item| is_public(db, *item) && !words.contains(&item.name(db).as_str()));
    let unused: Vec<String> =
        unused.filter(|item| !is_elsewhere(*item)).map(|item| item.qualified_name(db)).collect();
    assert!(unused.is_empty(), "{unused:?}");
}

#[test]
fn the_reference_is_current() {
    let (db, path) = (&Database::new(), repository().join("docs/library.md"));
    let mut sections: Vec<(usize, String, File)> =
        stdlib_files(db).iter().map(|file| place(db, *file)).collect();
    sections.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
    let page = sections
        .iter()
        .fold(INTRODUCTION.to_owned(), |page, (_, title, file)| page + &section(db, title, *file));
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(&path, &page).unwrap();
    }
    let is_current = std::fs::read_to_string(path).is_ok_and(|written| written == page);
    assert!(is_current, "docs/library.md is out of date; run this test with INSTA_UPDATE=always");
}

fn place(db: &Database, file: File) -> (usize, String, File) {
    let module = file.module(db);
    if file.origin(db) == Origin::Std {
        return (PRELUDE.len(), module.to_string(), file);
    }
    let position = PRELUDE.iter().position(|(stem, _)| *module == format!("prelude.{stem}")).expect(module);
    (position, PRELUDE[position].1.to_owned(), file)
}

fn is_public(db: &Database, item: ItemId) -> bool {
    !item.name(db).starts_with('_') && item.kind(db) != ItemKind::Import
}

fn source(db: &Database, item: ItemId) -> &str {
    &item.file(db).text(db)[item.span(db).range()]
}

fn doc(db: &Database, item: ItemId) -> Option<String> {
    item.doc(db).map(|doc| doc.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// The functions and constants, and then each type with its methods.
fn section(db: &Database, title: &str, file: File) -> String {
    let opening = file.text(db).lines().take_while(|line| line.starts_with('#'));
    let opening: Vec<&str> = opening.map(|line| line.trim_start_matches(['#', ' '])).collect();
    let mut out = format!("\n## {title}\n\n{}\n", opening.join("\n"));
    let items: Vec<ItemId> =
        file_items(db, file).iter().copied().filter(|item| is_public(db, *item)).collect();
    let (plain, types): (Vec<ItemId>, Vec<ItemId>) = (items.iter().filter(|item| item.parent(db).is_none()))
        .partition(|item| matches!(item.kind(db), ItemKind::Function | ItemKind::Const));
    out += &table(db, &plain);
    for owner in types.iter().filter(|owner| owner.ordinal(db) == 0) {
        let is_member =
            |item: &ItemId| item.parent(db).is_some_and(|parent| parent.name(db) == owner.name(db));
        let methods = table(db, &items.iter().copied().filter(is_member).collect::<Vec<_>>());
        let heading = format!("\n### {}\n", owner.name(db));
        if owner.kind(db) != ItemKind::Extend {
            let about = doc(db, *owner).expect(&heading);
            write!(out, "{heading}\n{about}\n{}{methods}", declaration(source(db, *owner))).unwrap();
        } else if !methods.is_empty() && !out.contains(&heading) {
            out += &(heading + &methods);
        }
    }
    out
}

/// A type's first line with its public fields or its variants.
fn declaration(source: &str) -> String {
    let lines =
        source.lines().take_while(|line| !line.trim().starts_with("##") && !line.trim().starts_with("def "));
    let shown: Vec<&str> =
        lines.filter(|line| !line.is_empty() && !line.trim().starts_with(['_', '#'])).collect();
    match shown[..] {
        [only] if only.ends_with(':') => String::new(),
        _ => format!("\n```sema signature\n{}\n```\n", shown.join("\n")),
    }
}

/// A row for each name. Overloads share the doc comment of the first.
fn table(db: &Database, items: &[ItemId]) -> String {
    let mut rows = String::new();
    for overloads in items.chunk_by(|a, b| a.name(db) == b.name(db)) {
        // The narrow number types repeat `parse`, which `int` and `float` describe for them.
        let Some(about) = doc(db, overloads[0]) else {
            assert_eq!(overloads[0].name(db), "parse", "it has no doc comment");
            continue;
        };
        let signatures: Vec<String> =
            overloads.iter().map(|item| format!("`{}`", signature(db, *item))).collect();
        writeln!(rows, "| {} | {} |", signatures.join("<br>"), about.replace('|', "\\|")).unwrap();
    }
    if rows.is_empty() { rows } else { format!("\n| Name | Description |\n|---|---|\n{rows}") }
}

/// The header on one line, with the row whether that is written or inferred.
fn signature(db: &Database, item: ItemId) -> String {
    if item.kind(db) == ItemKind::Const {
        return item.name(db).to_string();
    }
    let header = Regex::new(r"(?s)def (.*?)(?: !\{[^}]*\})?(?::\n|\s*\z)").unwrap();
    let words: Vec<&str> =
        header.captures(source(db, item)).unwrap().get(1).unwrap().as_str().split_whitespace().collect();
    let (written, row) = (words.join(" ").replace("( ", "(").replace(", )", ")"), effects::row(db, item));
    if row.is_empty() { written } else { format!("{written} {row}") }
}
