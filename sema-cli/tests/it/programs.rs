//! Each `tests/programs/TOPIC/NAME.sema` with a `NAME.out` must print exactly that. It runs in a copy of its
//! folder, so modules and data may lie beside it. Comments in it may say `# exit: 1`, and then standard error
//! must match `NAME.snap`; `# args: a b`; and `# env: NAME=value`. `NAME.in` is its standard input.

use std::path::Path;

use crate::support::{Ran, Scratch, each, files, shown, snapshot};

#[test]
fn programs_print_what_they_should() {
    each(files("tests/programs", "out", 2), |path| shown(path), |path| run(path));
}

fn run(expected: &Path) {
    let (folder, stem) = (expected.parent().unwrap(), expected.file_stem().unwrap().to_str().unwrap());
    let (scratch, name) = (Scratch::copy_of(folder), format!("{stem}.sema"));
    let source = scratch.read(&name);
    let settings = |key: &'static str| source.lines().filter_map(move |line| line.strip_prefix(key));
    let mut command = scratch.command(&["run", &name, "--"]);
    command.args(settings("# args: ").flat_map(str::split_whitespace));
    command.envs(settings("# env: ").filter_map(|setting| setting.split_once('=')));
    let code = settings("# exit: ").next().map_or(0, |code| code.trim().parse().unwrap());
    let input = std::fs::read(expected.with_extension("in")).unwrap_or_default();
    let ran = Ran::with_input(&mut command, input).exits(code);
    let wanted = std::fs::read_to_string(expected).unwrap();
    assert!(ran.stdout == wanted, "\n{}", similar::TextDiff::from_lines(&wanted, &ran.stdout).unified_diff());
    if code != 0 {
        snapshot(folder, stem, &ran.stable_stderr());
    }
}
