//! Programs run through the library's API, against a model server on loopback.

mod budgets;
mod calls;
mod replay;
mod server;
mod stores;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use sema_driver::{App, Project, Roots};
use sema_runtime::{CallOptions, Captured, Runtime, Settings, World, block_on};
use server::Server;
use tempfile::TempDir;

/// The server answers "N" with `{"n": N}`, and a repair request with `{"n": 7}`.
const DECLARATIONS: &str = r#"
import std.env
import std.fs
import std.math
import std.time

model remote = openai("m", base_url="URL", api_key_env="CARGO_PKG_NAME")

struct Count:
    n: int where 0 <= n < 100

simulate def count(text: str) -> Count by remote:
    sem "Count the boxes"
"#;

struct Fixture {
    folder: TempDir,
    server: Server,
}

impl Fixture {
    fn new() -> Fixture {
        Fixture { folder: tempfile::tempdir().unwrap(), server: Server::start() }
    }

    fn compile(&self, code: &str) -> App {
        let (root, path) = (self.folder.path(), self.folder.path().join("main.sema"));
        let source = format!("{DECLARATIONS}{code}").replace("URL", &self.server.url);
        fs::write(&path, source.replace("ROOT", &root.to_string_lossy().replace('\\', "/"))).unwrap();
        let project = Project::program(&path).unwrap();
        let errors: Vec<_> =
            project.check().into_iter().map(|it| it.diagnostic).filter(|it| it.is_error()).collect();
        assert!(errors.is_empty(), "{errors:#?}");
        project
            .compile(project.roots[0], &Roots { entry: true, exports: true, ..Roots::default() })
            .ok()
            .unwrap()
    }

    fn world(&self, app: &App, adjust: impl FnOnce(&mut Settings)) -> (Arc<World>, Arc<Captured>) {
        let console = Arc::new(Captured::default());
        let mut settings =
            Settings { console: console.clone(), strict: false, ..Settings::new(self.folder.path()) };
        adjust(&mut settings);
        (World::new(app.program.clone(), settings).unwrap(), console)
    }

    /// Gives what the program printed and logged, with how it stopped, and its journal.
    fn run(&self, code: &str, adjust: impl FnOnce(&mut Settings)) -> (String, Option<PathBuf>) {
        let app = self.compile(code);
        let (world, console) = self.world(&app, adjust);
        let (runtime, entry) = (Runtime::new(world.clone()), app.entry().unwrap().export.function);
        let ended = block_on(runtime.call(entry, Vec::new(), CallOptions::default()));
        let stop = world.finish(ended.is_ok()).and(ended).err();
        (console.take() + &stop.map(|stop| stop.to_string()).unwrap_or_default(), world.journal_path())
    }
}
