use std::io;
use std::path::PathBuf;

/// Why a project could not be loaded. What is wrong with its code is a [`Report`](crate::Report).
#[derive(Debug, thiserror::Error)]
pub enum ProjectError {
    #[error("cannot read {}: {}", .0.display(), cause(.1))]
    Read(PathBuf, io::Error),
    #[error("{} is larger than the 16 MiB that a source file may have; split it into modules", .0.display())]
    TooLarge(PathBuf),
    #[error("{} is not valid: {}", .0.display(), .1.to_string().trim_end())]
    Config(PathBuf, Box<toml::de::Error>),
    #[error("{} has no .sema file; `sema init` starts a project", .0.display())]
    NoSources(PathBuf),
    #[error("{} and {} would be one module; rename the one with a dot in its name", .0.display(), .1.display())]
    SameModule(PathBuf, PathBuf),
    #[error("there is no {}; name the file to use, or set `entry` in sema.toml", .0.display())]
    NoEntry(PathBuf),
}

fn cause(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "there is no such file or folder".into(),
        io::ErrorKind::InvalidData => "it is not UTF-8 text; save it as UTF-8".into(),
        _ => error.to_string(),
    }
}
