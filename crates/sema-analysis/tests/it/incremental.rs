//! Which queries run again after an edit, and how much of the library a small program touches.

use std::sync::{Arc, Mutex};

use sema_analysis::{Database, File, check_project, lints};

struct Watched {
    db: Database,
    ran: Arc<Mutex<Vec<String>>>,
}

impl Watched {
    fn new() -> Watched {
        let ran = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&ran);
        Watched { db: Database::observed(move |query| log.lock().unwrap().push(query)), ran }
    }

    fn set(&mut self, module: &str, text: String) -> File {
        self.db.set_file(module, &format!("{module}.sema"), text)
    }

    /// Checks the project, and gives the number of errors and how often each of these queries ran.
    fn check<const N: usize>(&self, root: File, queries: [&str; N]) -> (usize, [usize; N]) {
        let errors = check_project(&self.db, &[root]).len();
        let ran = std::mem::take(&mut *self.ran.lock().unwrap());
        (errors, queries.map(|query| ran.iter().filter(|key| key.starts_with(&format!("{query}("))).count()))
    }
}

fn module(index: usize, step: &str) -> String {
    let (import, next) = match index {
        99 => (String::new(), "count".to_owned()),
        _ => (format!("import m{}\n", index + 1), format!("m{}.total(count)", index + 1)),
    };
    format!(
        "{import}
def step(count: int) -> int:
    return {step}

struct Tally:
    count: int where count >= 0

    def next(self) -> int:
        return step(self.count)

def total(count: int) -> int:
    return Tally(count=count).next() + {next}
"
    )
}

fn hundred_files() -> (Watched, File) {
    let mut watched = Watched::new();
    let files: Vec<File> =
        (0..100).map(|index| watched.set(&format!("m{index}"), module(index, "count + 1"))).collect();
    assert_eq!(watched.check(files[0], ["body"]), (0, [400]));
    (watched, files[0])
}

#[test]
fn editing_one_body_checks_that_body_alone() {
    let (mut watched, root) = hundred_files();
    watched.set("m50", module(50, "count * 2 + 1000"));
    assert_eq!(watched.check(root, ["parsed", "body", "struct_def"]), (0, [1, 1, 0]));
    watched.set("m50", module(50, "\"text\""));
    assert_eq!(watched.check(root, ["parsed", "body"]), (1, [1, 1]));
}

#[test]
fn a_comment_checks_no_body() {
    let (mut watched, root) = hundred_files();
    watched.set("m50", format!("# Everything below moves.\n{}", module(50, "count + 1")));
    assert_eq!(watched.check(root, ["parsed", "body", "function_def"]), (0, [1, 0, 0]));
}

#[test]
fn editing_a_signature_checks_its_callers_too() {
    let (mut watched, root) = hundred_files();
    watched.set(
        "m50",
        module(50, "count + 1").replace("def total(count: int) -> int", "def total(count: int) -> Decimal"),
    );
    assert_eq!(watched.check(root, ["body"]), (1, [2]));
}

#[test]
fn one_line_parses_only_what_it_names() {
    let mut watched = Watched::new();
    let root = watched.set("main", "print(1 + 2)\n".to_owned());
    let (errors, [parsed]) = watched.check(root, ["parsed"]);
    assert!(errors == 0 && parsed <= 4, "{parsed} pieces of source were parsed");
}

#[test]
fn an_edit_runs_nothing_for_the_other_files() {
    let queries_after_an_edit = |files: usize| {
        let mut watched = Watched::new();
        let roots =
            Vec::from_iter((100 - files..100).map(|at| watched.set(&format!("m{at}"), module(at, "1"))));
        watched.db.expect_edits(roots[0]);
        assert_eq!(lints::check(&watched.db, &roots, &Default::default()), []);
        watched.ran.lock().unwrap().clear();
        watched.set(&format!("m{}", 100 - files), module(100 - files, "2"));
        assert_eq!(lints::check(&watched.db, &roots, &Default::default()), []);
        watched.ran.lock().unwrap().len()
    };
    assert_eq!(queries_after_an_edit(100), queries_after_an_edit(3));
}

/// Each version of `base` gives the project a finding of another pass.
#[test]
fn every_pass_sees_an_edit_of_another_file() {
    let main = "import std.fs
import base

def load(text: str) -> bool !{fs.read}:
    return fs.exists(base.name(text))

simulate def read(text: str) -> base.Note by base.reader:
    sem \"Read it\"

struct Copy:
    size: base.Size = 3
";
    let base = "
model reader = anthropic(\"any\")
type Size = int where value < 10

struct Note:
    size: int

def name(text: str) -> str:
    return text
";
    let edits = [
        ("return text", "print(text)\n    return text", "effect-outside-row"),
        ("return text", "return parse[str](text).unwrap()", "trust-too-low"),
        ("size: int", "size: Option[Option[int]]", "no-round-trip"),
        ("size: int", "size: Option[int]", "all-optional-target"),
        ("size: int", "size: JsonValue", "schema-mode-misfit"),
        ("value < 10", "value < 2", "default-breaks-where"),
        ("size: int", "size: int\n    ensure semantics(\"it is small\")", "uncalibrated-judge"),
        ("-> str", "-> Nothing", "unknown-type"),
    ];
    let mut watched = Watched::new();
    let (root, edited) = (watched.set("main", main.into()), watched.set("base", base.into()));
    watched.db.expect_edits(edited);
    let codes = |watched: &Watched| {
        let reports = lints::check(&watched.db, &[root], &Default::default());
        Vec::from_iter(reports.iter().map(|report| report.diagnostic.code))
    };
    for (old, new, code) in edits {
        watched.set("base", base.into());
        assert_eq!(codes(&watched), [""; 0]);
        watched.set("base", base.replace(old, new));
        assert_eq!(codes(&watched), [code]);
    }
}
