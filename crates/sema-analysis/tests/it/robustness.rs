//! The checker on the standard library, on damaged programs and on very large ones.

use std::fs;
use std::path::Path;

use sema_analysis::tree::ExprKind;
use sema_analysis::{Database, File, Ty, body, check_file, check_project, defs, items, stdlib_files};

fn error_codes(db: &Database, file: File) -> Vec<&'static str> {
    check_project(db, &[file])
        .iter()
        .map(|report| &report.diagnostic)
        .filter(|found| found.is_error())
        .map(|found| found.code)
        .collect()
}

fn codes(source: String) -> Vec<&'static str> {
    let mut db = Database::new();
    let file = db.set_file("main", "main.sema", source);
    error_codes(&db, file)
}

/// Later passes rely on a tree with no error and no unknown type in it.
fn assert_complete(db: &Database, file: File) {
    for id in items::file_items(db, file).iter().flat_map(|&item| defs::item_bodies(db, item)) {
        body(db, id).each_expr(|expr| {
            let is_open =
                expr.ty.mentions(&|ty| matches!(ty, Ty::Error | Ty::Var(_))) || expr.kind == ExprKind::Error;
            assert!(!is_open, "`{}` in\n{}", expr.loc.text(db), file.text(db));
        });
    }
}

#[test]
fn the_standard_library_checks() {
    let db = Database::new();
    for &file in stdlib_files(&db) {
        let found: Vec<_> = check_file(&db, file).into_iter().map(|report| report.diagnostic).collect();
        assert_eq!(found, [], "in {}", file.path(&db));
        assert_complete(&db, file);
    }
}

fn mutate(source: &str, random: &mut fastrand::Rng) -> String {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut pieces: Vec<&str> = Vec::new();
    for piece in source.split_inclusive(|letter| !is_word(letter)) {
        let (word, mark) = piece.split_at(piece.trim_end_matches(|letter| !is_word(letter)).len());
        pieces.extend([word, mark].into_iter().filter(|part| !part.is_empty()));
    }
    let words: Vec<usize> = (0..pieces.len()).filter(|index| pieces[*index].starts_with(is_word)).collect();
    let (word, any) = (words[random.usize(..words.len())], random.usize(..pieces.len()));
    match random.u8(..8) {
        0 => pieces.truncate(any),
        1 => pieces[any] = "",
        2 | 3 => {
            pieces[word] = random
                .choice(["None", "[]", "{}", "1.5", "\"a\"", "Ok(1)", "(lambda v: v)", "(1, 2)", "_"])
                .unwrap()
        }
        _ => pieces[word] = pieces[words[random.usize(..words.len())]],
    }
    pieces.concat()
}

/// One database takes every edit, as in an editor. `SEMA_MUTATIONS` sets how many each program gets.
#[test]
fn damaged_programs_get_errors_or_complete_trees() {
    let rounds = std::env::var("SEMA_MUTATIONS").map_or(8, |count| count.parse().unwrap());
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests");
    let folders = ["programs/types", "errors/types"].map(|folder| fs::read_dir(tests.join(folder)).unwrap());
    let mut paths: Vec<_> = folders.into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "sema"));
    paths.sort();
    let (mut db, mut random) = (Database::new(), fastrand::Rng::with_seed(7));
    for source in paths.iter().map(|path| fs::read_to_string(path).unwrap()) {
        for _ in 0..rounds {
            let damaged = mutate(&source, &mut random);
            let file = db.set_file("main", "main.sema", damaged.clone());
            let found = error_codes(&db, file);
            if found.is_empty() {
                assert_complete(&db, file);
            }
            assert_eq!(found, codes(damaged.clone()), "an edit and a fresh start disagree on\n{damaged}");
        }
    }
}

fn repeated(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

#[test]
fn long_chains_do_not_overflow_the_stack() {
    let branches = repeated(3000, |n| format!("elif n == {n}:\n    kind = {n}\n"));
    assert_eq!(
        codes(format!("n = 1\nif n < 0:\n    kind = 0\n{branches}else:\n    kind = 1\nprint(kind)\n")),
        [""; 0]
    );
    let constants = repeated(1000, |n| format!("const C{n} = C{} + \"x\"\n", n + 1));
    assert_eq!(codes(format!("{constants}const C1000 = \"\"\n")), [""; 0]);
    let aliases = repeated(1000, |n| format!("type A{n} = A{}\n", n + 1));
    assert_eq!(codes(format!("{aliases}type A1000 = int\n")), [""; 0]);
    assert_eq!(codes(format!("print({}1)\n", "1 + ".repeat(500))), [""; 0]);
}

#[test]
fn types_that_keep_growing_are_refused() {
    let doubling = repeated(60, |n| format!("v{} = (v{n}, v{n})\n", n + 1));
    assert_eq!(codes(format!("v0 = 1\n{doubling}")), ["type-too-large"]);
    let nesting = repeated(1200, |n| format!("v{} = [v{n}]\n", n + 1));
    assert_eq!(codes(format!("v0 = 1\n{nesting}")), ["type-too-large"]);
    let branching = "def f[T](x: T):\n    f([x])\n    f(Some(x))\n";
    assert_eq!(codes(branching.to_owned()), ["unbounded-generic"]);
}

#[test]
fn a_slip_is_placed_among_very_many_names() {
    let functions: String = (0..4000).map(|n| format!("def function{n}_of_many():\n    pass\n")).collect();
    let slips = ["functoin2345_of_many", "gunction17_of_many", "function3999_of_mayn"];
    let mut db = Database::new();
    let file =
        db.set_file("main", "main.sema", functions + &slips.map(|name| format!("{name}()\n")).concat());
    let remedies = check_project(&db, &[file]).into_iter().filter_map(|report| report.diagnostic.remedy);
    let expected = [2345, 17, 3999].map(|n| format!("did you mean `function{n}_of_many`?"));
    assert_eq!(Vec::from_iter(remedies), expected);
}
