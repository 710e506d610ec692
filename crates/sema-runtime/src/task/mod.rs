//! A task drives one fiber and answers its requests. The host's call is one, and so is each item of a
//! `parallel_map`.
//!
//! A task runs without a break from one wait to the next, and ends every wait with [`Task::turn`] and an entry in
//! the journal. That is what lets a replay repeat the order of parallel calls.

mod ask;
mod blocks;
mod embed;
mod events;
pub(crate) mod files;
mod host;
mod inputs;
mod judge;
mod monitor;
mod parallel;
mod send;
mod simulate;
mod values;

use sema_bytecode::NativeCall;
use sema_schema::{TypeId, Types};
use sema_value::Value;
use sema_vm::{Fiber, Request, Step, Vm};

use self::blocks::Blocks;
pub(crate) use self::embed::Embeddings;
pub(crate) use self::host::HostCall;
use self::parallel::Place;
use crate::journal::{Entry, Wire, raw};
use crate::runtime::Shared;
use crate::{FailedCall, FailureKind, Stop, World};

/// The natives that may ask a model, apart from a `parse` with judged clauses.
pub(crate) const MODEL_NATIVES: [&str; 5] = ["_simulate", "decode", "_semantics", "_similar", "_embed"];

/// How deep `parallel_map`s and handlers can be inside each other. Each level takes native stack.
const MAX_NESTING: usize = 256;

pub(crate) struct Task<'a> {
    shared: &'a Shared,
    host: &'a HostCall,
    /// Its name in the journal.
    id: String,
    blocks: Blocks,
    /// The handlers that are under way, by position.
    handlers: Vec<usize>,
    place: Option<Place<'a>>,
    /// How many `parallel_map`s it is inside.
    nesting: usize,
}

impl<'a> Task<'a> {
    pub fn root(shared: &'a Shared, host: &'a HostCall) -> Task<'a> {
        let id = host.number.to_string();
        Task { shared, host, id, blocks: Blocks::default(), handlers: Vec::new(), place: None, nesting: 0 }
    }

    /// One of several that a host's call runs side by side.
    pub fn numbered(self, index: usize) -> Task<'a> {
        Task { id: format!("{}.{index}", self.id), ..self }
    }

    fn child(&self, index: usize, place: Place<'a>) -> Task<'a> {
        Task {
            id: format!("{}.{index}", self.id),
            blocks: self.blocks.inherited(),
            handlers: self.handlers.clone(),
            place: Some(place),
            nesting: self.nesting + 1,
            ..*self
        }
    }

    pub async fn run(&mut self, mut fiber: Fiber) -> Result<Value, Stop> {
        let vm = self.vm();
        loop {
            match fiber.run(vm) {
                Step::Done(value) => return Ok(value),
                Step::Fault(fault) => return Err(fault.into()),
                Step::Paused => self.host.pause().await,
                Step::Request(Request { native, args }) => {
                    match self.answer(native, &args, fiber.depth()).await {
                        Ok(value) => fiber.resume(value),
                        Err(Stop::Fault(fault)) => return Err(fiber.blame(vm, fault).into()),
                        Err(stop) => return Err(stop),
                    }
                    self.host.pause_if_due().await;
                }
            }
        }
    }

    /// The large futures are boxed, so that a task that needs none of them stays small.
    async fn answer(&mut self, native: &NativeCall, args: &[Value], depth: usize) -> Result<Value, Stop> {
        let unit = |()| Value::Unit;
        match (native.name.as_str(), &native.type_args[..], args) {
            ("_simulate", ..) => Box::pin(self.simulate(args, depth)).await,
            ("decode", [target], _) => Box::pin(self.decode(*target, args, depth)).await,
            ("parse", [target], _) => Box::pin(self.parse(*target, args)).await,
            ("_semantics", ..) => Box::pin(self.semantics(args)).await,
            ("_similar", ..) => Box::pin(self.similar(args)).await,
            ("_embed", ..) => Box::pin(self.embed(args)).await,
            ("parallel_map", ..) => Box::pin(self.parallel_map(args, depth)).await,
            ("_emit", [event], [payload]) => Box::pin(self.emit(*event, payload, depth)).await.map(unit),
            ("std.time.sleep", ..) => Box::pin(self.sleep(&native.name, args)).await,
            ("_enter_policy", ..) => self.blocks.enter_policy(args).map(unit),
            ("_enter_budget", ..) => self.blocks.enter_budget(args).map(unit),
            ("_enter_trace", ..) => {
                self.blocks.enter_trace();
                Ok(Value::Unit)
            }
            ("_leave", ..) => self.blocks.leave().map(unit),
            ("_leave_trace", ..) => self.blocks.leave_trace(),
            (name, ..) => self.answer_input(name, args),
        }
    }

    fn world(&self) -> &'a World {
        &self.shared.world
    }

    fn vm(&self) -> &'a Vm {
        &self.shared.vm
    }

    fn types(&self) -> &'a Types {
        &self.world().program.types
    }

    /// Waits until this task may go on after a wait.
    async fn turn(&self) {
        self.world().journal.turn(&self.id).await;
        self.host.unpaused().await;
    }

    fn record<E: Into<Entry>>(&self, entry: impl FnOnce() -> E) -> Result<(), Stop> {
        Ok(self.world().journal.record(&self.id, entry)?)
    }

    /// Notes a failure that a program meets only as this text, and gives the text back.
    fn unanswered(&self, kind: FailureKind, report: String) -> String {
        self.host.failures.borrow_mut().note(&report, FailedCall { kind, was_answered: false });
        report
    }

    /// For the journal, where a value with no wire form is `null`.
    fn wire(&self, ty: TypeId, value: &Value) -> Wire {
        let mut text = String::new();
        let written = sema_wire::write_json(self.types(), ty, value, &mut text);
        written
            .ok()
            .and_then(|()| serde_json::value::RawValue::from_string(text).ok())
            .unwrap_or_else(|| raw(&()))
    }

    fn check_nesting(&self) -> Result<(), Stop> {
        if self.nesting + self.handlers.len() < MAX_NESTING {
            return Ok(());
        }
        Err(Stop::fault(format!(
            "`parallel_map`s and event handlers are nested more than {MAX_NESTING} deep"
        )))
    }
}
