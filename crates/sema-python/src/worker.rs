//! The thread on which a program's functions run, any number of them at once.

use std::io;
use std::rc::Rc;
use std::sync::{Arc, mpsc};

use pyo3::prelude::*;
use sema_driver::App;
use sema_runtime::{CallOptions, Console, Level, Refusal, Runtime, Stop, World};
use sema_schema::{TypeId, Types};
use sema_value::{Json, Media, Value};
use sema_wire::{Failure, Options};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;

use crate::from_python::{MediaHooks, with_media};
use crate::outcome::Outcome;

const STACK_BYTES: usize = 8 << 20;

pub enum Work {
    Call {
        function: String,
        arguments: Json,
        media: Vec<Arc<Media>>,
    },
    /// A parsed value whose judged clauses are left.
    Judge(TypeId, Json),
}

pub struct Job {
    pub work: Work,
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
    async fn serve(self: Rc<Host>, Job { work, cancelled, reply }: Job) {
        tokio::select! {
            biased;
            _ = cancelled => {}
            outcome = self.perform(work) => drop(reply.outcome.send(outcome.unwrap_or_else(|failure| failure))),
        }
    }

    async fn perform(&self, work: Work) -> Result<Outcome, Outcome> {
        match work {
            Work::Judge(ty, json) => {
                let headline = format!("not a valid {}", self.app.types().name(ty));
                self.admit(ty, &json, &[], &headline, "Input").await.map(|_| Outcome::Value(ty, json))
            }
            Work::Call { function: name, arguments, media } => {
                let function = self.app.function(&name).map_err(Outcome::Fault)?;
                let headline = format!("the arguments do not fit `{name}`");
                let arguments =
                    self.admit(function.arguments, &arguments, &media, &headline, "Caller").await?;
                let arguments = arguments.as_record().unwrap_or_default().to_vec();
                let call = self.runtime.call(function.export.function, arguments, CallOptions::default());
                Ok(Outcome::returned(function, &call.await.map_err(stopped)?))
            }
        }
    }

    /// Takes a value up the whole ladder.
    async fn admit(
        &self,
        ty: TypeId,
        json: &Json,
        media: &[Arc<Media>],
        headline: &str,
        blame: &str,
    ) -> Result<Value, Outcome> {
        let rejected = |failure: Box<Failure>| {
            let defects = sema_wire::report(&failure.defects, failure.more, None);
            Outcome::rejected(&failure, format!("{headline}\n{defects}"), blame)
        };
        let hooks = &mut MediaHooks(self.runtime.vm().hooks(), media);
        let decoded = sema_wire::parse_json(&self.argument_types, ty, json, Options::default(), hooks)
            .map_err(rejected)?;
        self.runtime.admit(ty, decoded).await.map_err(|refusal| match refusal {
            Refusal::Unfit(failure) => rejected(failure),
            Refusal::Unjudged(failure) => Outcome::unjudged(&failure),
            Refusal::Stopped(stop) => stopped(stop),
        })
    }
}

fn stopped(stop: Stop) -> Outcome {
    Outcome::Fault(sema_runtime::printable(&stop.to_string()))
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
