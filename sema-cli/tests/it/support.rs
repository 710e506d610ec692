//! Runs `sema` in a scratch folder.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;
use walkdir::WalkDir;

/// A folder that is removed when it is dropped.
pub struct Scratch(TempDir);

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    pub fn new(files: &[(&str, &str)]) -> Scratch {
        let scratch = Scratch(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| scratch.write(name, text));
        scratch
    }

    /// With a copy of everything in `folder`, but for its `.sema/`.
    pub fn copy_of(folder: &Path) -> Scratch {
        let scratch = Scratch::new(&[]);
        let entries = WalkDir::new(folder).into_iter().filter_entry(|entry| entry.file_name() != ".sema");
        for file in entries.map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
            scratch.write(file.path().strip_prefix(folder).unwrap(), std::fs::read(file.path()).unwrap());
        }
        scratch
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// `sema` with these arguments, and with none of the settings or keys of whoever runs the tests.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sema"));
        command.args(arguments).current_dir(self.path()).stdin(Stdio::null());
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        for name in names.filter(|name| name.starts_with("SEMA_") || name.ends_with("_API_KEY")) {
            command.env_remove(name);
        }
        command
    }

    pub fn sema(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Ran {
        command.output().unwrap().into()
    }

    pub fn with_input(command: &mut Command, input: impl AsRef<[u8]> + Send) -> Ran {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input.as_ref()));
            child.wait_with_output().unwrap().into()
        })
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Standard error without the lines that differ from run to run: the journal's path and the usage.
    pub fn stable_stderr(&self) -> String {
        let varies = |line: &str| {
            line.contains(".sema/journal") || line.contains(" model call") && line.contains(" tokens")
        };
        self.stderr.lines().filter(|line| !varies(line)).map(|line| format!("{line}\n")).collect()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The files under a path of the repository that end in `extension`, no deeper than `depth`.
pub fn files(path: &str, extension: &str, depth: usize) -> Vec<PathBuf> {
    let entries = WalkDir::new(repository().join(path)).max_depth(depth).sort_by_file_name().into_iter();
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

/// Runs every case, so that one run shows all that fail.
pub fn each<T>(cases: Vec<T>, name: impl Fn(&T) -> String, test: impl Fn(&T)) {
    assert!(!cases.is_empty());
    let filter = std::env::var("SEMA_TESTS").unwrap_or_default();
    let fails = |case: &&T| {
        let failed = catch_unwind(AssertUnwindSafe(|| test(case))).is_err();
        if failed {
            eprintln!("^^^ {}\n", name(case));
        }
        failed
    };
    let failed: Vec<String> =
        cases.iter().filter(|case| name(case).contains(&filter)).filter(fails).map(&name).collect();
    assert!(failed.is_empty(), "{} failed:\n{}", failed.len(), failed.join("\n"));
}

pub fn shown(path: &Path) -> String {
    path.strip_prefix(repository()).unwrap().display().to_string()
}

/// Compares `text` with the snapshot `NAME.snap` in `folder`.
pub fn snapshot(folder: &Path, name: &str, text: &str) {
    insta::with_settings!({snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, text);
    });
}
