//! Running pure code to its end, from Rust: predicates, normalizers and defaults.

use std::cell::{Cell, RefCell};

use sema_bytecode::FunctionId;
use sema_schema::HookId;
use sema_value::{Value, deeper};
use sema_wire::Hooks;

use crate::fiber::TIME_SLICE;
use crate::{Fault, Fiber, Request, Step, Vm};

/// How many jumps and calls one hook may make, with the hooks that it runs in turn.
const FUEL: u64 = 50_000_000;

/// What is still given to each hook of a document in which many have run out.
const LEAST_FUEL: u64 = 10_000;

/// How many hooks can be under way at once, each through a `parse` in the one before.
const MAX_NESTING: u32 = 200;

#[derive(Default)]
pub(crate) struct HookState {
    /// Finished fibers, kept for their stacks.
    spare: RefCell<Vec<Fiber>>,
    nesting: Cell<u32>,
    /// What the outermost hook has left.
    fuel: Cell<u64>,
    /// Whether a hook is running, of whose fault only the message is kept.
    pub is_untraced: Cell<bool>,
}

/// Runs the hooks of one document. Each hook that never ends leaves less fuel to those after it, so that a
/// long list of such values is refused as quickly as a short one.
pub struct VmHooks<'a> {
    vm: &'a Vm,
    fuel: u64,
}

impl Hooks for VmHooks<'_> {
    fn call(&mut self, hook: HookId, args: &[Value]) -> Result<Value, String> {
        self.run(self.vm.program().hooks[hook.0 as usize], args)
    }
}

impl VmHooks<'_> {
    /// Runs any pure function as a hook is run.
    pub fn run(&mut self, function: FunctionId, args: &[Value]) -> Result<Value, String> {
        let state = &self.vm.hook_state;
        let was_untraced = state.is_untraced.replace(true);
        let outcome = self.vm.run_pure(function, args.iter().cloned(), self.fuel);
        state.is_untraced.set(was_untraced);
        outcome.map_err(|fault| {
            if state.fuel.get() == 0 {
                self.fuel = (self.fuel / 4).max(LEAST_FUEL);
            }
            fault.message
        })
    }
}

impl Vm {
    pub fn hooks(&self) -> VmHooks<'_> {
        VmHooks { vm: self, fuel: FUEL }
    }

    /// Gives the hook's result, or the message of its fault. One that does not end in time faults.
    pub fn call_hook(&self, hook: HookId, args: &[Value]) -> Result<Value, String> {
        self.hooks().call(hook, args)
    }

    /// Runs a pure function, such as a parameter's default, for as long as it takes.
    pub fn call(&self, function: FunctionId, args: Vec<Value>) -> Result<Value, Fault> {
        self.run_pure(function, args, u64::MAX)
    }

    fn run_pure(
        &self,
        function: FunctionId,
        args: impl IntoIterator<Item = Value>,
        fuel: u64,
    ) -> Result<Value, Fault> {
        let state = &self.hook_state;
        let nesting = state.nesting.get();
        if nesting == MAX_NESTING {
            return Err(Fault::new("the recursion is too deep: contracts keep running each other"));
        }
        let mut fiber = state.spare.borrow_mut().pop().unwrap_or_default();
        fiber.enter(self, function, args);
        state.nesting.set(nesting + 1);
        let outcome = if nesting == 0 {
            state.fuel.set(fuel);
            self.finish(&mut fiber)
        } else {
            deeper(|| self.finish(&mut fiber))
        };
        state.nesting.set(nesting);
        if outcome.is_ok() {
            state.spare.borrow_mut().push(fiber);
        }
        outcome
    }

    fn finish(&self, fiber: &mut Fiber) -> Result<Value, Fault> {
        let tank = &self.hook_state.fuel;
        loop {
            let given = tank.get().min(TIME_SLICE.into()) as u32;
            if given == 0 {
                return Err(fiber.fault(self, "it did not finish within its limit of steps"));
            }
            let mut left = given;
            let step = fiber.run_on(self, &mut left);
            tank.set(tank.get().saturating_sub((given - left).into()));
            match step {
                Step::Done(result) => return Ok(result),
                Step::Fault(fault) => return Err(fault),
                Step::Paused => {}
                Step::Request(request) => {
                    let answer = self.answer(request).map_err(|fault| fiber.blame(self, fault))?;
                    fiber.resume(answer);
                }
            }
        }
    }

    /// Answers the requests that pure code can make.
    fn answer(&self, request: Request) -> Result<Value, Fault> {
        match (request.native.name.as_str(), &request.args[..]) {
            ("_log", [Value::Str(level), Value::Str(message)]) => {
                if let Some(log) = &self.settings.log {
                    log(level, message);
                }
                Ok(Value::Unit)
            }
            ("parallel_map", [Value::List(items), Value::Closure(closure), _]) => {
                let apply = |item: &Value| {
                    let args = [item].into_iter().chain(closure.captured.iter()).cloned();
                    self.run_pure(FunctionId(closure.function), args.collect::<Vec<_>>(), 0)
                };
                items.iter().map(apply).collect::<Result<_, _>>().map(Value::List)
            }
            (name, _) if name.starts_with("_enter") => {
                Err(Fault::new("a contract or a default cannot use `with`"))
            }
            (name, _) => Err(Fault::new(format!("a contract or a default cannot call `{name}`"))),
        }
    }
}
