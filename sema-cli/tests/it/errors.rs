//! What `sema check` says of each `tests/errors/TOPIC/NAME.sema` must match `NAME.snap`. Modules that a case
//! imports lie in a subfolder.

use std::path::Path;

use crate::support::{Scratch, each, files, shown, snapshot};

#[test]
fn errors_read_as_they_should() {
    each(files("tests/errors", "sema", 2), |path| shown(path), |path| check(path));
}

fn check(case: &Path) {
    let (folder, stem) = (case.parent().unwrap(), case.file_stem().unwrap().to_str().unwrap());
    let ran = Scratch::copy_of(folder).sema(&["check", "--deny-warnings", &format!("{stem}.sema")]).exits(1);
    snapshot(folder, stem, &ran.stderr);
}
