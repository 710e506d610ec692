//! The language's test programs, changed in ways that often still check. None may panic the compiler, and one
//! that checks must not meet a value of the wrong type. `SEMA_MUTATIONS` sets how many each program gets.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use fastrand::Rng;
use sema_analysis::Database;

use crate::trial::check_and_run;

/// Each is replaced by another of its group.
const GROUPS: &[&[&str]] = &[
    &[" + ", " - ", " * ", " / ", " // ", " % ", " ** ", " & ", " | ", " ^ ", " << ", " >> "],
    &[" == ", " != ", " < ", " <= ", " > ", " >= ", " in ", " not in ", " and ", " or "],
    &[" = ", " += ", " -= ", " *= ", " /= ", " |= "],
    &[
        "int",
        "i8",
        "i32",
        "u64",
        "f32",
        "float",
        "Decimal",
        "str",
        "bool",
        "None",
        "Option[int]",
        "list[int]",
    ],
    &["0", "1", "2", "-1", "1.5", "true", "None", "[]", "\"a\"", "Some(1)", "(1, 2)", "{}", "30s"],
    &["break", "continue", "pass", "return"],
];

fn swap_within_a_group(source: &mut String, rng: &mut Rng) {
    let group = GROUPS[rng.usize(..GROUPS.len())];
    let places: Vec<(usize, &str)> = group.iter().flat_map(|word| source.match_indices(word)).collect();
    if let Some(range) = rng.choice(places).map(|(at, old)| at..at + old.len()) {
        source.replace_range(range, group[rng.usize(..group.len())]);
    }
}

/// Puts one bracketed part, or one word, in the place of another.
fn transplant(source: &mut String, rng: &mut Rng) {
    let (mut parts, mut open, mut word) = (Vec::new(), Vec::new(), None);
    for (at, letter) in source.char_indices() {
        let start = word.take();
        match letter {
            _ if letter.is_alphanumeric() || letter == '_' => word = start.or(Some(at)),
            '(' | '[' => open.push(start.unwrap_or(at)),
            ')' | ']' => parts.extend(open.pop().map(|start| start..at + 1)),
            _ => {}
        }
        parts.extend(start.filter(|_| word.is_none()).map(|start| start..at));
    }
    let to = rng.usize(..parts.len());
    let from = rng.usize(to.saturating_sub(40)..parts.len().min(to + 40));
    let graft = source[parts[from].clone()].to_owned();
    source.replace_range(parts[to].clone(), &graft);
}

fn move_a_line(source: &mut String, rng: &mut Rng) {
    let mut lines: Vec<&str> = source.lines().collect();
    let (from, to) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
    let indent = &lines[to][..lines[to].len() - lines[to].trim_start().len()];
    let moved = format!("{indent}{}", lines[from].trim_start());
    lines.insert(to, &moved);
    if rng.bool() {
        lines.remove(from + usize::from(from >= to));
    }
    *source = lines.join("\n");
}

#[test]
fn what_checks_runs_with_the_right_types() {
    let rounds = std::env::var("SEMA_MUTATIONS").map_or(10, |count| count.parse().unwrap());
    let programs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/programs");
    let topics = ["contracts", "control", "expressions", "faults", "types", "values"];
    let files = topics.iter().flat_map(|topic| fs::read_dir(programs.join(topic)).unwrap());
    let mut paths: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    // A mutant of these could fill the memory, or spend all of a hook's fuel.
    let is_heavy = |path: &Path| {
        ["too_large", "growth_is_linear", "hooks_that_fail"]
            .iter()
            .any(|name| path.file_stem().unwrap() == *name)
    };
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "sema") && !is_heavy(path));
    paths.sort();
    let (mut db, mut checked, mut failed) = (Database::new(), 0, Vec::new());
    for (path, seed) in paths.iter().flat_map(|path| (0..rounds).map(move |seed| (path, seed))) {
        let mut source = fs::read_to_string(path).unwrap();
        let mut rng = Rng::with_seed(seed << 32 | source.len() as u64);
        [swap_within_a_group, transplant, move_a_line][rng.usize(..3)](&mut source, &mut rng);
        match catch_unwind(AssertUnwindSafe(|| check_and_run(&mut db, &source))) {
            Ok(checks) => checked += usize::from(checks),
            Err(_) => {
                let original = fs::read_to_string(path).unwrap();
                let changed = source.lines().zip(original.lines()).find(|(new, old)| new != old);
                failed.push(format!(
                    "{} with seed {seed}: {:?}",
                    path.display(),
                    changed.map(|lines| lines.0)
                ));
                db = Database::new();
            }
        }
    }
    assert!(failed.is_empty(), "{failed:#?}");
    println!("{checked} of {} mutants checked and ran", paths.len() as u64 * rounds);
    assert!(checked > paths.len(), "too few mutants check to test the VM");
}
