//! One thread's VM, and the calls that the host makes into it.

use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::Poll;
use std::time::{Duration, Instant};

use sema_bytecode::FunctionId;
use sema_value::Value;
use sema_vm::Vm;

use crate::executor::{run_until_stalled, until};
use crate::gist::Targets;
use crate::models::{Defaults, Grading, Routes, Shapes};
use crate::task::{Embeddings, HostCall, Task};
use crate::{Console, Failures, Level, Preview, Stop, World};

/// Runs any number of calls at once on one thread. A clone is the same runtime.
#[derive(Clone)]
pub struct Runtime {
    shared: Rc<Shared>,
    /// The task that its calls are in the journal, if the host has chosen it.
    number: Option<u64>,
}

/// What the calls on one thread share.
pub(crate) struct Shared {
    pub world: Arc<World>,
    pub vm: Vm,
    pub routes: Routes,
    pub shapes: Shapes,
    pub targets: Targets,
    pub defaults: Defaults,
    pub grading: Grading,
    pub embeddings: Embeddings,
}

#[derive(Clone, Default)]
pub struct CallOptions {
    /// Ends the call, whether it waits or computes.
    pub time_limit: Option<Duration>,
    /// Takes this call's output in place of the run's console.
    pub console: Option<Arc<dyn Console>>,
}

/// How a call ended.
pub struct Ended {
    pub result: Result<Value, Stop>,
    pub failures: Failures,
}

impl Runtime {
    pub fn new(world: Arc<World>) -> Runtime {
        let console = world.settings.console.clone();
        let log = move |level: &str, message: &str| {
            console.log(Level::from_name(level).unwrap_or(Level::Info), message)
        };
        let settings = sema_vm::Settings {
            strict: world.settings.strict,
            log: Some(Box::new(log)),
            ..Default::default()
        };
        let vm = Vm::new(world.program.clone(), settings);
        let (routes, shapes, targets, defaults, grading, embeddings) = Default::default();
        Runtime {
            shared: Rc::new(Shared { world, vm, routes, shapes, targets, defaults, grading, embeddings }),
            number: None,
        }
    }

    pub(crate) fn shared(&self) -> &Shared {
        &self.shared
    }

    pub fn world(&self) -> &Arc<World> {
        &self.shared.world
    }

    /// For pure code: hooks, and parameters' defaults.
    pub fn vm(&self) -> &Vm {
        &self.shared.vm
    }

    /// Calls a function. Dropping the future cancels the call and its requests. A call that computes for long
    /// lets the others run every few milliseconds.
    pub async fn call(
        &self,
        function: FunctionId,
        args: Vec<Value>,
        options: CallOptions,
    ) -> Result<Value, Stop> {
        self.call_in_detail(function, args, options).await.result
    }

    /// The same runtime, with all that it does journaled as one task. A host numbers all its calls, or none.
    pub fn numbered(&self, number: u64) -> Runtime {
        Runtime { number: Some(number), ..self.clone() }
    }

    pub(crate) fn host(&self, console: Option<Arc<dyn Console>>) -> HostCall {
        HostCall::new(self.world(), self.number.unwrap_or_else(|| self.world().next_call()), console)
    }

    /// As [`Runtime::call`], with those of its model calls that failed.
    pub async fn call_in_detail(
        &self,
        function: FunctionId,
        args: Vec<Value>,
        options: CallOptions,
    ) -> Ended {
        let host = self.host(options.console);
        let deadline = options.time_limit.and_then(|limit| Instant::now().checked_add(limit));
        let work = self.attend(&host, function, args);
        let result = until(deadline, work)
            .await
            .unwrap_or(Err(Stop::TimedOut(options.time_limit.unwrap_or_default())));
        Ended { result, failures: host.failures.take() }
    }

    /// Calls a function as far as its first request to a model, and gives that request unsent.
    pub async fn preview(&self, function: FunctionId, args: Vec<Value>) -> Result<Preview, Stop> {
        let host = HostCall::previewing(self.world());
        let outcome = self.attend(&host, function, args).await;
        host.into_preview()
            .ok_or_else(|| outcome.err().unwrap_or_else(|| Stop::fault("the call asks no model")))
    }

    /// Whenever the call waits or ends, what it has written so far goes out.
    async fn attend(&self, host: &HostCall, function: FunctionId, args: Vec<Value>) -> Result<Value, Stop> {
        let world = self.world();
        let mut task = Task::root(&self.shared, host);
        let mut work = pin!(task.run(self.vm().start(function, args)));
        let outcome = poll_fn(|context| {
            host.wake();
            let progress = if world.journal.is_replay() {
                Poll::Ready(
                    run_until_stalled(work.as_mut()).unwrap_or_else(|| Err(world.journal.stuck().into())),
                )
            } else {
                work.as_mut().poll(context)
            };
            world.journal.flush();
            match (host.console.flush(), progress) {
                (Err(error), Poll::Pending | Poll::Ready(Ok(_))) => Poll::Ready(Err(Stop::Output(error))),
                (_, progress) => progress,
            }
        })
        .await;
        world.has_differed.fetch_or(matches!(outcome, Err(Stop::Replay(_))), Ordering::Relaxed);
        outcome
    }
}
