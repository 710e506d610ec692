//! The threads that run calls. Values cannot cross threads, so text goes in and text comes out.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::body::Bytes;
use axum::http::StatusCode;
use sema_driver::{App, Function, Returned};
use sema_runtime::{CallOptions, Ended, FailedCall, Refusal, Runtime, Stop, World, printable};
use sema_wire::{Defect, DefectKind, Format, Path, Stage};
use tokio::sync::{mpsc, oneshot};

use crate::reply::Reply;

/// As much as the main thread has, where the other commands run the same code.
const STACK_BYTES: usize = 8 << 20;

pub(crate) struct Workers {
    queues: Vec<mpsc::UnboundedSender<Job>>,
    next: AtomicUsize,
}

struct Job {
    /// Its position among the app's functions.
    function: usize,
    body: Bytes,
    reply: oneshot::Sender<Reply>,
}

impl Workers {
    pub fn start(app: &App, world: &Arc<World>) -> io::Result<Workers> {
        let start = |_| {
            let (queue, jobs) = mpsc::unbounded_channel();
            let (app, world) = (Arc::new(app.clone()), world.clone());
            let reactor = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let work =
                move || tokio::task::LocalSet::new().block_on(&reactor, work(app, Runtime::new(world), jobs));
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).map(|_| queue)
        };
        let count = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Workers { queues: (0..count).map(start).collect::<io::Result<_>>()?, next: AtomicUsize::new(0) })
    }

    /// Dropping the future cancels the call, whether it waits or computes.
    pub async fn call(&self, function: usize, body: Bytes) -> Reply {
        let (reply, replied) = oneshot::channel();
        let queue = &self.queues[self.next.fetch_add(1, Ordering::Relaxed) % self.queues.len()];
        _ = queue.send(Job { function, body, reply });
        replied.await.unwrap_or_else(|_| Reply::fault())
    }
}

async fn work(app: Arc<App>, runtime: Runtime, mut jobs: mpsc::UnboundedReceiver<Job>) {
    while let Some(Job { function, body, mut reply }) = jobs.recv().await {
        let (app, runtime) = (app.clone(), runtime.clone());
        tokio::task::spawn_local(async move {
            let Some(function) = app.functions().nth(function) else { return };
            tokio::select! {
                answer = call(&runtime, function, &body) => drop(reply.send(answer)),
                () = reply.closed() => {}
            }
        });
    }
}

async fn call(runtime: &Runtime, function: Function<'_>, body: &[u8]) -> Reply {
    let Ok(text) = str::from_utf8(if body.is_empty() { b"{}" } else { body }) else {
        let defect =
            Defect::new(Stage::R0, DefectKind::Syntax, Path::default(), "the body is not UTF-8 text");
        return Reply::bad_body(&defect.into());
    };
    let name = &function.export.name;
    let fault = |problem: &dyn std::fmt::Display| {
        log(name, &problem.to_string());
        Reply::fault()
    };
    let arguments = match function.parse(runtime, text).await {
        Ok(arguments) => arguments,
        Err(Refusal::Unfit(failure)) => return Reply::bad_body(&failure),
        Err(Refusal::Unjudged(failure)) => {
            log(name, &failure.message);
            return Reply::of_call(FailedCall { kind: failure.kind, was_answered: false }, Vec::new());
        }
        Err(Refusal::Stopped(stop)) => return fault(&stop),
    };
    let Ended { result, failures } =
        runtime.call_in_detail(function.export.function, arguments, CallOptions::default()).await;
    match result {
        Ok(value) => match function.returned(&value) {
            Returned::Ok(ty, value) => sema_wire::serialize(function.types(), ty, value, Format::Json)
                .map_or_else(|problem| fault(&problem), |body| Reply::of_value(body, &failures)),
            Returned::Err(ty, error) => {
                let reply = Reply::of_error(function, ty, error, &failures);
                if reply.status.is_server_error() {
                    log(name, function.report(ty, error).lines().next().unwrap_or_default());
                }
                reply
            }
        },
        // The function's own `require` is its caller's duty, and the caller is the client.
        Err(Stop::Fault(broken))
            if broken.is_precondition && matches!(&broken.trace[..], [only] if only.omitted == 0) =>
        {
            let message = broken.message.lines().next().unwrap_or_default();
            Reply::error(StatusCode::UNPROCESSABLE_ENTITY, "Precondition", message)
        }
        Err(stop) => fault(&stop),
    }
}

fn log(function: &str, problem: &str) {
    use std::io::Write;
    _ = writeln!(io::stderr(), "POST /{function}: {}", printable(problem));
}
