use std::path::PathBuf;

use sema_driver::CONFIG_FILE;

use crate::exit::{Exit, Outcome, note};

const FILES: [(&str, &str); 2] = [
    (CONFIG_FILE, include_str!("../../template/sema.toml")),
    ("main.sema", include_str!("../../template/main.sema")),
];

#[derive(clap::Args)]
pub struct Args {
    /// The project's folder, which is made if it does not exist
    #[arg(default_value = ".")]
    path: PathBuf,
}

pub fn run(args: Args) -> Outcome {
    let files = FILES.map(|(name, text)| (args.path.join(name), text));
    if let Some((taken, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(Exit::failed(format!("{} already exists, so nothing was written", taken.display())));
    }
    for (path, text) in &files {
        let written = std::fs::create_dir_all(&args.path).and_then(|()| std::fs::write(path, text));
        written.map_err(|error| Exit::failed(format!("cannot write {}: {error}", path.display())))?;
    }
    let folder = match args.path.to_string_lossy() {
        here if here == "." => String::new(),
        spaced if spaced.contains(' ') => format!(" '{spaced}'"),
        plain => format!(" {plain}"),
    };
    note(format!("Wrote main.sema and {CONFIG_FILE}. Try `sema run{folder}` and `sema assure{folder}`."));
    Ok(())
}
