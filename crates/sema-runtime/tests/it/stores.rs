use std::fs;
use std::path::Path;

use sema_runtime::{Answers, JournalMode};

use crate::Fixture;

const VOTE: &str = "print([count(\"any\").unwrap().n for _ in range(3)])";

/// The text of every file under a folder.
fn contents(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| contents(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}

#[test]
fn each_repeat_of_a_request_has_its_own_cached_answer() {
    let fixture = Fixture::new();
    assert_eq!(fixture.run(VOTE, |_| {}).0, "[0, 1, 2]\n");
    fixture.server.seen();
    let more = VOTE.replace('3', "4");
    assert_eq!(fixture.run(&more, |settings| settings.answers = Answers::Cached).0, "[0, 1, 2, 0]\n");
    assert_eq!(fixture.server.seen().requests, 1);
}

#[test]
fn an_offline_run_fails_on_a_miss_until_it_is_recorded() {
    let fixture = Fixture::new();
    let run = |answers| fixture.run(VOTE, |settings| settings.answers = answers).0;
    assert!(run(Answers::Recorded).contains("`sema assure --record`"));
    assert_eq!(fixture.server.seen().requests, 0);
    assert_eq!(run(Answers::Recording), "[0, 1, 2]\n");
    fs::remove_dir_all(fixture.folder.path().join(".sema")).unwrap();
    assert_eq!(run(Answers::Recorded), "[0, 1, 2]\n");
    assert_eq!(fixture.server.seen().requests, 3);
}

#[test]
fn no_key_or_variable_reaches_a_file_and_the_run_still_replays() {
    let fixture = Fixture::new();
    let code = "print(count(env.get(\"CARGO_PKG_NAME\").unwrap()).unwrap_err().transcript[0].answer)";
    let (output, journal) = fixture.run(code, |settings| settings.answers = Answers::Recording);
    assert_eq!(output, "{\"n\":\"sema-runtime\"}\n");
    let stored = contents(fixture.folder.path());
    assert!(stored.contains("«env ") && !stored.contains("sema-runtime"), "{stored}");
    assert_eq!(fixture.run(code, |settings| settings.replay = journal).0, output);
    assert_eq!(fixture.run(code, |settings| settings.answers = Answers::Recorded).0, output);
}

#[test]
fn a_digest_journal_holds_no_text() {
    let fixture = Fixture::new();
    let (_, journal) = fixture.run("print(count(\"Mia Holt\").is_err())", |settings| {
        (settings.journal, settings.args) = (JournalMode::Digest, vec!["Mia Holt".into()]);
    });
    let stored = contents(&fixture.folder.path().join(".sema"));
    assert!(stored.contains("\"path\":\"n\"") && !stored.contains("Mia"), "{stored}");
    assert_eq!(stored.len(), contents(&journal.unwrap()).len() + "*\n".len());
}

#[test]
fn a_run_with_no_model_call_writes_nothing() {
    let fixture = Fixture::new();
    assert_eq!(fixture.run("print(time.now() <= time.now())", |_| {}), ("true\n".into(), None));
    assert!(!fixture.folder.path().join(".sema").exists());
}

#[test]
fn a_store_that_cannot_be_written_costs_no_answer() {
    let fixture = Fixture::new();
    fs::write(fixture.folder.path().join(".sema"), "").unwrap();
    let (output, journal) = fixture.run(VOTE, |_| {});
    assert_eq!((output.matches("warn: cannot write").count(), journal), (2, None), "{output}");
    assert!(output.ends_with("[0, 1, 2]\n"));
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_a_journal() {
    use std::os::unix::fs::PermissionsExt;
    let fixture = Fixture::new();
    let journal = fixture.run(VOTE, |_| {}).1.unwrap();
    assert!(
        journal.ancestors().take(3).all(|path| path.metadata().unwrap().permissions().mode() & 0o077 == 0)
    );
}
