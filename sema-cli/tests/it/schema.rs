//! `sema schema`, the artifacts that `sema check` writes, and the levels of lints.

use serde_json::{Value, json};

use crate::support::{Scratch, each, files, repository, shown, snapshot};

const INVOICE: &str = r#"
struct Line:
    sku: str
    qty: i32 where 1 <= qty <= 500

enum State:
    Open
    Paid(on: Date)

struct Invoice:
    lines: list[Line]
    spare: Option[Line]
    state: State
    paid: bool = false

simulate def extract(text: str) -> Invoice:
    sem "Read the invoice"
"#;

fn project(source: &str) -> Scratch {
    Scratch::new(&[("main.sema", source)])
}

fn names(scratch: &Scratch, folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(scratch.path().join(folder)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn every_rendering_of_a_type_is_stable() {
    let folder = repository().join("tests/schemas");
    let scratch = Scratch::copy_of(&folder);
    let rendered = |flags: &[&str]| {
        scratch.sema(&[&["schema", "patient.sema", "Patient"], flags].concat()).exits(0).stdout
    };
    snapshot(&folder, "patient", &rendered(&[]));
    snapshot(&folder, "patient.grammar", &rendered(&["--grammar"]));
    snapshot(&folder, "patient.openai", &rendered(&["--provider", "openai"]));
    scratch.sema(&["schema", "patient.sema", "--out", "out"]).exits(0);
    snapshot(&folder, "patient.meaning", &scratch.read("out/extract.meaning.json"));
}

#[test]
fn a_wrong_call_names_its_cause() {
    let scratch = project(INVOICE);
    for (arguments, cause) in [
        (&["schema", ".", "Invoce"][..], "did you mean `Invoice`?"),
        (&["schema", ".", "Option[Option[int]]"], "cannot be a target"),
        (&["schema", ".", "--provider", "acme"], "anthropic"),
        (&["schema", ".", "--diff", "."], "holds no artifacts"),
        (&["schema", "--import", "missing.json"], "no such file"),
    ] {
        let stderr = scratch.sema(arguments).exits(2).stderr;
        assert!(stderr.contains(cause), "{stderr}");
    }
}

#[test]
fn check_writes_artifacts_only_when_they_change_and_removes_stale_ones() {
    let scratch = Scratch::new(&[("main.sema", INVOICE), ("other.sema", "print(parse[int](\"1\")?)\n")]);
    scratch.sema(&["check"]).exits(0);
    let all = ["main.lark", "main.meaning.json", "main.schema.json", "other.lark", "other.schema.json"];
    assert_eq!(names(&scratch, ".sema/artifacts"), all);

    let stamp =
        |name| scratch.path().join(".sema/artifacts").join(name).metadata().unwrap().modified().unwrap();
    let before = stamp("main.schema.json");
    scratch.write("main.sema", INVOICE.replace("Read the invoice", "Read it"));
    scratch.sema(&["check", "main.sema"]).exits(0);
    assert_eq!(stamp("main.schema.json"), before);
    assert!(scratch.read(".sema/artifacts/main.meaning.json").contains("Read it"));
    assert_eq!(names(&scratch, ".sema/artifacts"), all);

    std::fs::remove_file(scratch.path().join("other.sema")).unwrap();
    scratch.write("main.sema", "print(1)\n");
    scratch.sema(&["check"]).exits(0);
    assert!(names(&scratch, ".sema/artifacts").is_empty());
}

#[test]
fn a_project_checks_where_no_artifact_can_be_written() {
    let scratch = Scratch::new(&[("main.sema", INVOICE), (".sema", "a file")]);
    assert!(scratch.sema(&["check"]).exits(0).stderr.contains("cannot write"));
}

#[test]
fn out_touches_only_its_own_files() {
    let scratch = Scratch::new(&[("main.sema", INVOICE), ("out/mine.schema.json", "{}")]);
    scratch.sema(&["schema", ".", "--out", "out"]).exits(0);
    scratch.write("main.sema", INVOICE.replace("Invoice", "Bill"));
    scratch.sema(&["schema", ".", "--out", "out"]).exits(0);
    assert_eq!(
        names(&scratch, "out"),
        ["Bill.lark", "Bill.schema.json", "extract.meaning.json", "mine.schema.json"]
    );

    scratch.write("out/Bill.schema.json", "{}");
    assert!(scratch.sema(&["schema", ".", "--out", "out"]).exits(1).stderr.contains("is in the way"));
    assert_eq!(scratch.read("out/Bill.schema.json"), "{}");
}

#[test]
fn diff_tells_whether_old_data_still_parses() {
    let scratch = project(INVOICE);
    scratch.sema(&["schema", ".", "--out", "old"]).exits(0);
    assert_eq!(scratch.sema(&["schema", ".", "--diff", "old"]).exits(0).stdout, "");
    let mut told = String::new();
    for (breaks, from, to) in [
        (false, "sku: str", "sku: str\n    note: Option[str]"),
        (false, "sku: str", "sku: Option[str]"),
        (false, "sku: str", "sku: str = \"\" sem \"Stock number\""),
        (false, "sku: str", "code: str as \"sku\" sem \"Renamed\""),
        (false, "i32 where 1 <= qty <= 500", "int where qty > 0"),
        (false, "qty: i32", "qty: float"),
        (false, "Open", "Open\n    Void"),
        (false, "= false", "= true"),
        (false, "Read the invoice", "Read it"),
        (true, "sku: str", "sku: str\n    note: str"),
        (true, "sku: str", "code: str"),
        (true, "sku: str", "sku: int"),
        (true, "sku: str", "sku: str where sku.startswith(\"A\")"),
        (true, "500", "100"),
        (true, "Option[Line]", "Line"),
        (true, "list[Line]", "set[Line]"),
        (true, "    Open\n", ""),
        (true, "on: Date", "on: DateTime"),
        (true, " = false", ""),
        (true, "= false", "= false\n    invariant len(lines) > 0"),
        (true, "Invoice", "Bill"),
    ] {
        scratch.write("main.sema", INVOICE.replace(from, to));
        let changes = scratch.sema(&["schema", ".", "--diff", "old"]).exits(breaks.into()).stdout;
        told += &format!("{from:?} to {to:?}\n{changes}\n");
    }
    snapshot(&repository().join("tests/schemas"), "changes", &told);
}

#[test]
fn diff_sees_what_rules_depend_on() {
    let source = "from std.text import to_int, trim
const STEP = 2
const MOST = 50
const LEAST: Decimal = 1.5
def divides(n: int) -> bool:
    return n % STEP == 0
struct Row:
    count: int coerce by to_int where divides(count)
    size: int where size <= MOST
    price: Decimal where price >= LEAST
    name: str coerce by trim
    invariant self.fits()
    def fits(self) -> bool:
        return self.count < self.size
print(parse[Row](\"\").is_ok())
";
    let scratch = project(source);
    scratch.sema(&["schema", ".", "--out", "old"]).exits(0);
    for (breaks, from, to, told) in [
        (true, "STEP = 2", "STEP = 3", "`STEP`"),
        (true, "1.5", "2.5", "lower bound"),
        (true, "== 0", "== 1", "`divides`"),
        (true, "< self.size", "> self.size", "`Row.fits`"),
        (true, " coerce by to_int", "", "`to_int`"),
        (true, " coerce by trim", "", "`trim`"),
        (false, "50", "60", "upper bound"),
        (false, "return n %", "# Even.\n    return n  %", ""),
    ] {
        scratch.write("main.sema", source.replace(from, to));
        let changes = scratch.sema(&["schema", ".", "--diff", "old"]).exits(breaks.into()).stdout;
        assert!(changes.contains(told), "{changes}");
    }
}

/// The schemas are what Pydantic 2, Zod 4 and zod-to-json-schema wrote. Beside each is a document that fits it.
#[test]
fn imported_source_reads_the_documents_of_its_schema() {
    let schemas =
        files("tests/schemas/import", "json", 1).into_iter().filter(|it| shown(it).contains(".schema."));
    each(
        schemas.collect(),
        |path| shown(path),
        |path| {
            let (folder, name) = (path.parent().unwrap(), path.file_name().unwrap().to_str().unwrap());
            let (scratch, root) = (Scratch::copy_of(folder), name.split('.').next().unwrap());
            let imported = scratch.sema(&["schema", "--import", name]).exits(0);
            snapshot(
                folder,
                name.trim_end_matches(".schema.json"),
                &format!("{}\n{}", imported.stdout, imported.stderr),
            );
            let read = |document: &Value| {
                let text = Value::from(document.to_string());
                scratch.write("main.sema", format!("{}\nprint(parse[{root}]({text})?)\n", imported.stdout));
                scratch.sema(&["run", "main.sema"])
            };
            let mut document: Value = scratch.read(format!("{root}.json")).parse().unwrap();
            read(&document).exits(0);

            let (union, tag, other) =
                if root == "Order" { ("payment", "kind", "transfer") } else { ("contact", "type", "post") };
            document[union][tag] = json!(other);
            assert!(read(&document).exits(1).stderr.contains("is_some()"));
        },
    );
}

#[test]
fn an_exported_schema_imports_as_the_same_type() {
    let scratch = project(INVOICE);
    scratch.sema(&["schema", ".", "--out", "old"]).exits(0);
    let imported = scratch.sema(&["schema", "--import", "old/Invoice.schema.json"]).exits(0);
    assert_eq!(imported.stderr, "");
    scratch.write("main.sema", imported.stdout);
    assert_eq!(scratch.sema(&["schema", ".", "Invoice", "--diff", "old"]).exits(0).stdout, "");
}

#[test]
fn sema_toml_sets_the_level_of_a_lint() {
    let scratch = project("struct Loose:\n    a: Option[int]\n\nprint(parse[Loose](\"{}\")?)\n");
    let checked = |lints: &str, code| {
        scratch.write("sema.toml", format!("[lints]\n{lints}\n"));
        scratch.sema(&["check"]).exits(code).stderr
    };
    assert!(checked("", 0).contains("warning[all-optional-target]"));
    assert!(!checked("", 0).contains("target-without-rule"));
    assert!(checked("target-without-rule = \"warn\"", 0).contains("warning[target-without-rule]"));
    assert!(checked("all-optional-target = \"deny\"", 1).contains("error[all-optional-target]"));
    assert!(checked("all-optional-target = \"allow\"", 0).contains("no problems"));
    assert!(checked("all-optional = \"allow\"", 1).contains("no lint is named `all-optional`"));
}
