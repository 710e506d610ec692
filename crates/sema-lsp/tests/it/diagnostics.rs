//! Diagnostics, quick fixes and formatting.

use serde_json::json;

use crate::client::{Editor, covered, edited, end_of};

const NONE: [&str; 0] = [];

#[test]
fn positions_count_utf16_units_whatever_the_file_looks_like() {
    let plain = "face = \"😀é\"\nprint(\"😀😀\", fase, face)\n";
    for text in [plain.to_owned(), plain.replace('\n', "\r\n"), "\u{feff}print(\"😀\", fase)\n".into()] {
        let mut editor = Editor::new(&[]);
        editor.show("unsaved.sema", &text);
        let found = editor.diagnostics("unsaved.sema");
        assert_eq!((found.len(), covered(&text, &found[0]["range"])), (1, "fase"));
        let change = json!({"range": found[0]["range"], "text": "1"});
        let document = json!({"uri": editor.uri("unsaved.sema"), "version": 99});
        editor
            .notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": [change]}));
        assert_eq!(editor.codes("unsaved.sema"), NONE);
    }
}

#[test]
fn an_unsaved_edit_reaches_other_files_until_it_is_closed() {
    let rules = "def limit() -> int !{}:\n    return 3\n";
    let main = "import shop.rules\n\ndef pure() -> int !{}:\n    return rules.limit()\n";
    let mut editor = Editor::new(&[
        ("sema.toml", ""),
        ("shop/rules.sema", rules),
        ("main.sema", main),
        ("other.sema", ""),
    ]);
    editor.show("other.sema", "");
    editor.show("shop/rules.sema", "def limit() -> str:\n    return \"3\"\n");
    assert_eq!(editor.codes("main.sema"), ["type-mismatch"]);
    editor.show("shop/rules.sema", "def limit() -> int:\n    print(1)\n    return 3\n");
    assert_eq!(editor.codes("main.sema"), ["effect-outside-row"]);
    let related = editor.diagnostics("main.sema")[0]["relatedInformation"].to_string();
    assert!(related.contains(&editor.uri("shop/rules.sema")), "{related}");
    editor.notify("textDocument/didClose", json!({"textDocument": {"uri": editor.uri("shop/rules.sema")}}));
    assert_eq!(editor.codes("main.sema"), NONE);
}

#[test]
fn files_that_change_on_disk_are_read_again() {
    let mut editor = Editor::new(&[]);
    editor.show("main.sema", "import rules\nprint(rules.LIMIT)\n");
    assert_eq!(editor.codes("main.sema"), ["unknown-module"]);
    editor.write("rules.sema", "const LIMIT = 3\n");
    editor.notify(
        "workspace/didChangeWatchedFiles",
        json!({"changes": [{"uri": editor.uri("rules.sema"), "type": 1}]}),
    );
    assert_eq!(editor.codes("main.sema"), NONE);
}

#[test]
fn the_programs_of_a_loose_folder_are_checked_apart() {
    let mut editor = Editor::new(&[("closed.sema", "print(nothing)\n")]);
    editor.show("broken.sema", "print(nothing)\n");
    editor.show("loud.sema", "def quiet() !{}:\n    print(1)\n");
    assert_eq!(
        [editor.codes("broken.sema"), editor.codes("loud.sema")],
        [["unknown-name"], ["effect-outside-row"]]
    );
    assert_eq!(editor.codes("closed.sema"), NONE);
}

#[test]
fn a_bad_configuration_or_file_is_named_once_and_checking_goes_on() {
    let mut editor = Editor::new(&[("sema.toml", "entry = [")]);
    editor.write("latin.sema", b"# caf\xe9\n");
    for text in ["print(nothing)\n", "print(other)\n"] {
        editor.show("main.sema", text);
        assert_eq!(editor.codes("main.sema"), ["unknown-name"]);
    }
    assert!(
        matches!(&editor.messages[..], [one, two] if one.contains("sema.toml") && two.contains("UTF-8")),
        "{:?}",
        editor.messages
    );
}

#[test]
fn each_quick_fix_removes_its_diagnostic() {
    let weak = "struct Note:\n    text: Option[str]\n\nprint(parse[Note](\"{}\")?)\n";
    for text in [
        "total = 1\nprint(totl)\n",
        "# Roots.\nprint(sqrt(2.0))\n",
        "print(True)\n",
        "def f() -> Result[int]:\n    return 1\n",
        weak,
    ] {
        let mut editor = Editor::new(&[]);
        editor.show("main.sema", text);
        let (range, uri) = (editor.diagnostics("main.sema")[0]["range"].clone(), editor.uri("main.sema"));
        let actions = editor
            .request("textDocument/codeAction", json!({"textDocument": {"uri": uri}, "range": range}))
            .unwrap();
        let fixed = edited(text, &actions[0]["edit"]["changes"][&uri]);
        editor.show("main.sema", &fixed);
        assert_eq!(editor.codes("main.sema"), NONE, "in\n{fixed}");
    }
}

#[test]
fn formatting_edits_only_what_changes_and_leaves_broken_code() {
    let mut editor = Editor::new(&[]);
    let mut format = |text: &str| {
        editor.show("main.sema", text);
        editor
            .request("textDocument/formatting", json!({"textDocument": {"uri": editor.uri("main.sema")}}))
            .unwrap()
    };
    let text = "a = 1\nb=[ \"é\" ]\nc = 3\n";
    let edits = format(text);
    assert_eq!(
        (edited(text, &edits).as_str(), covered(text, &edits[0]["range"])),
        ("a = 1\nb = [\"é\"]\nc = 3\n", "b=[ \"é\" ]\n")
    );
    assert_eq!(format("b=[ 1"), json!([]));
}

#[test]
fn bad_requests_get_errors() {
    let mut editor = Editor::new(&[]);
    editor.show("main.sema", "x = 1\n");
    let document = json!({"uri": editor.uri("main.sema")});
    assert!(
        editor
            .request("textDocument/moniker", json!({"textDocument": document}))
            .unwrap_err()
            .contains("no request")
    );
    assert!(
        editor.request("textDocument/hover", json!({"textDocument": document, "position": "here"})).is_err()
    );
    let beyond = json!({"textDocument": document, "position": {"line": 90, "character": 90}});
    assert_eq!(editor.request("textDocument/hover", beyond), Ok(json!(null)));
    assert_eq!(editor.request("shutdown", json!(null)), Ok(json!(null)));
}

#[test]
fn every_request_is_answered_while_a_program_is_typed() {
    let program =
        include_str!("../../../../tests/programs/types/functions.sema").to_owned() + crate::names::INTAKE;
    let mut editor = Editor::new(&[]);
    for (end, _) in program.char_indices().step_by(23) {
        editor.show("main.sema", &program[..end]);
        let at =
            json!({"textDocument": {"uri": editor.uri("main.sema")}, "position": end_of(&program[..end])});
        for method in ["hover", "completion", "signatureHelp", "documentSymbol", "references", "codeAction"] {
            let answer = editor.request(&format!("textDocument/{method}"), at.clone());
            assert!(
                answer.is_ok() && editor.messages.is_empty(),
                "{method}: {answer:?} after\n{}",
                &program[..end]
            );
        }
    }
}

#[test]
fn a_module_is_read_as_its_importer_reads_it_whichever_is_opened_first() {
    let (main, rules) =
        ("import shop.rules\nprint(rules.LIMIT + 1)\n", "import base\nconst LIMIT = base.SIZE\n");
    for saved in [
        &[("base.sema", "const SIZE = 1\n"), ("shop/rules.sema", rules)],
        &[("base.sema", "const SIZE = 1\n"), ("shop/other.sema", "")],
    ] {
        let mut editor = Editor::new(saved);
        editor.show("shop/rules.sema", rules);
        assert_eq!(editor.codes("shop/rules.sema"), ["unknown-module"]);
        editor.show("main.sema", main);
        assert_eq!(editor.codes("shop/rules.sema"), NONE);
        assert_eq!(editor.codes("main.sema"), NONE);
        editor.show("shop/rules.sema", "const OTHER = 1\n");
        assert_eq!(editor.codes("main.sema"), ["unknown-name"]);
    }
}

#[test]
fn a_file_that_cannot_be_loaded_hides_no_other() {
    let unreadable: &[(&str, &[u8])] = &[("latin.sema", b"# caf\xe9\n")];
    for bad in [unreadable, &[("a.b.sema", b""), ("a/b.sema", b"")]] {
        let mut editor = Editor::new(&[("sema.toml", ""), ("rules.sema", "const LIMIT = 3\n")]);
        bad.iter().for_each(|(name, text)| editor.write(name, text));
        editor.show("main.sema", "import rules\nprint(rules.LIMIT)\n");
        assert_eq!(editor.codes("main.sema"), NONE);
    }
}
