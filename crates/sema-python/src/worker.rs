//! The thread on which a program's functions run, any number of them at once.

use std::io;
use std::rc::Rc;
use std::sync::{Arc, mpsc};

use pyo3::prelude::*;
use sema_driver::App;
use sema_runtime::{CallOptions, Console, Level, Runtime, World};
use sema_schema::Types;
use sema_value::{Json, Media};
use sema_wire::Options;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;

use crate::from_python::{MediaHooks, with_media};
use crate::outcome::Outcome;

const STACK_BYTES: usize = 8 << 20;

pub struct Job {
    pub function: String,
    pub arguments: Json,
    pub media: Vec<Arc<Media>>,
    /// The call is given up once the other end is dropped.
    pub cancelled: oneshot::Receiver<()>,
    pub reply: Reply,
}

pub struct Reply {
    pub outcome: mpsc::Sender<Outcome>,
    pub notify: Option<Py<PyAny>>,
}

/// However the call ended, whoever awaits it is woken.
impl Drop for Reply {
    fn drop(&mut self) {
        if let Some(notify) = self.notify.take() {
            // It fails only if its event loop has closed, and then nobody waits.
            Python::try_attach(move |py| _ = notify.call0(py));
        }
    }
}

pub struct Worker {
    pub jobs: UnboundedSender<Job>,
    pub world: Arc<World>,
    /// A forked child has none of its parent's threads.
    pub process: u32,
}

impl Worker {
    /// The thread ends when the worker is dropped.
    pub fn start(app: App, world: Arc<World>) -> io::Result<Worker> {
        let (jobs, mut queue) = unbounded_channel::<Job>();
        let tokio = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let worker = Worker { jobs, world: world.clone(), process: std::process::id() };
        std::thread::Builder::new().name("sema".into()).stack_size(STACK_BYTES).spawn(move || {
            let host =
                Rc::new(Host { argument_types: with_media(app.types()), app, runtime: Runtime::new(world) });
            tokio::task::LocalSet::new().block_on(&tokio, async {
                while let Some(job) = queue.recv().await {
                    tokio::task::spawn_local(host.clone().serve(job));
                }
            });
        })?;
        Ok(worker)
    }
}

struct Host {
    app: App,
    runtime: Runtime,
    argument_types: Types,
}

impl Host {
    async fn serve(self: Rc<Host>, Job { function, arguments, media, cancelled, reply }: Job) {
        tokio::select! {
            biased;
            _ = cancelled => {}
            outcome = self.call(&function, &arguments, &media) => drop(reply.outcome.send(outcome)),
        }
    }

    async fn call(&self, name: &str, arguments: &Json, media: &[Arc<Media>]) -> Outcome {
        let function = match self.app.function(name) {
            Ok(function) => function,
            Err(message) => return Outcome::Fault(message),
        };
        let hooks = &mut MediaHooks(self.runtime.vm().hooks(), media);
        let arguments = match sema_wire::parse_json(
            &self.argument_types,
            function.arguments,
            arguments,
            Options::default(),
            hooks,
        ) {
            Ok(decoded) => decoded.value.as_record().unwrap_or_default().to_vec(),
            Err(failure) => {
                let defects = sema_wire::report(&failure.defects, failure.more, None);
                return Outcome::rejected(
                    &failure,
                    format!("the arguments do not fit `{name}`\n{defects}"),
                    "Caller",
                );
            }
        };
        match self.runtime.call(function.export.function, arguments, CallOptions::default()).await {
            Ok(value) => Outcome::returned(function, &value),
            Err(stop) => Outcome::Fault(sema_runtime::printable(&stop.to_string())),
        }
    }
}

/// `print` goes to `sys.stdout`, and `log` to the logger named `sema`.
pub struct PythonConsole;

impl Console for PythonConsole {
    fn print(&self, text: &str) -> io::Result<()> {
        let write =
            |py: Python| py.import("sys")?.getattr("stdout")?.call_method1("write", (text,)).map(drop);
        Python::try_attach(|py| write(py).map_err(|error: PyErr| io::Error::other(error.to_string())))
            .unwrap_or(Ok(()))
    }

    fn log(&self, level: Level, message: &str) {
        let (number, message) = (10 * (level as u8 + 1), sema_runtime::printable(message));
        let log = |py: Python| {
            py.import("logging")?
                .call_method1("getLogger", ("sema",))?
                .call_method1("log", (number, "%s", message))
                .map(drop)
        };
        Python::try_attach(|py| log(py).unwrap_or_else(|error: PyErr| error.write_unraisable(py, None)));
    }
}
