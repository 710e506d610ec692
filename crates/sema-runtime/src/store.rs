//! A project's `.sema/` folder, which holds private text and so is closed to other users and to git.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Store {
    folder: PathBuf,
}

impl Store {
    pub const JOURNAL: &str = "journal";
    pub const CACHE: &str = "cache";
    pub const ARTIFACTS: &str = "artifacts";

    /// Touches nothing on disk.
    pub fn new(project_root: &Path) -> Store {
        Store { folder: project_root.strip_prefix(".").unwrap_or(project_root).join(".sema") }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Makes a folder inside the store, and the store itself if this is its first use.
    pub fn create(&self, part: impl AsRef<Path>) -> io::Result<PathBuf> {
        let path = self.folder.join(part);
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&path)?;
        // A full disk or a kill may have left the file empty.
        let ignore = self.folder.join(".gitignore");
        if !ignore.metadata().is_ok_and(|file| file.len() > 0) {
            private_file().create(true).open(ignore)?.write_all(b"*\n")?;
        }
        Ok(path)
    }

    /// The journals of the project's runs, the oldest first.
    pub fn journals(&self) -> io::Result<Vec<PathBuf>> {
        let mut paths = match fs::read_dir(self.folder.join(Store::JOURNAL)) {
            Ok(entries) => entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?,
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(error),
        };
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
        paths.sort();
        Ok(paths)
    }

    /// Writes text that came from the store to a file elsewhere, which is made as private as the store is.
    pub fn write_private(path: &Path, text: &str) -> io::Result<()> {
        private_file().create(true).truncate(true).open(path)?.write_all(text.as_bytes())
    }

    /// Deletes a folder inside the store. Gives how many bytes it held, if it was there.
    pub fn remove(&self, part: &str) -> io::Result<Option<u64>> {
        let path = self.folder.join(part);
        match size(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            bytes => fs::remove_dir_all(&path).and(bytes).map(Some),
        }
    }
}

/// Links are not followed.
fn size(path: &Path) -> io::Result<u64> {
    let metadata = path.symlink_metadata()?;
    if !metadata.is_dir() {
        return Ok(metadata.len());
    }
    fs::read_dir(path)?.map(|entry| size(&entry?.path())).sum()
}

/// Creates a file that only its owner can read. It fails if the file is there already.
pub(crate) fn create_private(path: &Path) -> io::Result<File> {
    private_file().create_new(true).open(path)
}

/// Opens such a file to add to its end, creating it if need be.
pub(crate) fn append_private(path: &Path) -> io::Result<File> {
    private_file().create(true).append(true).open(path)
}

/// Writes beside the file and renames, so that no reader, rival writer or crash meets half of it.
pub(crate) fn replace(path: &Path, text: &str) -> io::Result<()> {
    let draft = path.with_extension(format!("{:x}.tmp", fastrand::u64(..)));
    fs::write(&draft, text)
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| _ = fs::remove_file(&draft))
}

fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

/// 128 bits of BLAKE3, in hexadecimal.
pub(crate) fn hash(bytes: impl AsRef<[u8]>) -> String {
    blake3::hash(bytes.as_ref()).to_hex()[..32].to_owned()
}
