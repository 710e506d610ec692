//! One call of a Sema function, which can be set aside and taken up again.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use sema_bytecode::{Bank, FunctionId, NativeCall, Op, Program, Scalar, V};
use sema_value::Value;

use crate::fault::Trap;
use crate::interpret::{Exit, interpret};
use crate::registers::boxed;
use crate::stack::{MAX_DEPTH, Stack, too_deep};
use crate::{Fault, Vm};

/// How many jumps and calls a fiber makes before it pauses: a few milliseconds' worth.
pub(crate) const TIME_SLICE: u32 = 1 << 19;

#[derive(Debug, Default)]
pub struct Fiber {
    /// What the stack's positions refer to.
    program: Option<Arc<Program>>,
    stack: Stack,
    state: State,
    /// What a scalar result is to be boxed as.
    scalar: Option<Scalar>,
}

#[derive(Debug, Default)]
enum State {
    Ready,
    /// For an answer in this register.
    Waiting(V),
    /// It could not be started.
    Broken(Trap),
    #[default]
    Finished,
}

/// Why [`Fiber::run`] came back.
#[derive(Debug)]
pub enum Step<'a> {
    Done(Value),
    /// Answer with [`Fiber::resume`], and run it again.
    Request(Request<'a>),
    /// Its time slice is over. Run it again, now or after other work.
    Paused,
    Fault(Fault),
}

/// A call of a `native def` that is no builtin.
#[derive(Debug)]
pub struct Request<'a> {
    pub native: &'a NativeCall,
    pub args: Vec<Value>,
}

impl Fiber {
    pub fn run<'a>(&mut self, vm: &'a Vm) -> Step<'a> {
        let mut fuel = TIME_SLICE;
        self.run_on(vm, &mut fuel)
    }

    /// Gives the result of the last request.
    pub fn resume(&mut self, result: Value) {
        if let State::Waiting(register) = self.state {
            self.stack.values[self.stack.value_base + usize::from(register.0)] = result;
            self.state = State::Ready;
        }
    }

    /// A fault at the place where the fiber stands.
    pub fn fault(&self, vm: &Vm, message: impl Into<String>) -> Fault {
        self.blame(vm, Fault::new(message))
    }

    /// Adds this fiber's calls to the fault of one that it was waiting for.
    pub fn blame(&self, vm: &Vm, mut fault: Fault) -> Fault {
        if !vm.hook_state.is_untraced.get() {
            fault.extend_trace(vm.program(), self.stack.calls());
        }
        fault
    }

    /// How many calls are under way, here and in the fibers that wait for this one.
    pub fn depth(&self) -> usize {
        MAX_DEPTH - self.stack.room + self.stack.callers.len()
    }

    /// Counts this fiber's calls on top of the [`Fiber::depth`] of the one that waits for it.
    pub fn nested_in(&mut self, depth: usize) {
        self.stack.room = MAX_DEPTH.saturating_sub(depth + 1);
        if depth >= MAX_DEPTH {
            self.state = State::Broken(too_deep());
        }
    }

    pub(crate) fn broken(trap: Trap) -> Fiber {
        Fiber { state: State::Broken(trap), ..Fiber::default() }
    }

    /// Starts a call on a fiber that is new or done.
    pub(crate) fn enter(&mut self, vm: &Vm, function: FunctionId, args: impl IntoIterator<Item = Value>) {
        let function = self.program.get_or_insert_with(|| vm.program().clone()).code.function(function);
        self.scalar = if let Bank::Scalar(kind) = function.result { Some(kind) } else { None };
        self.state = self.stack.enter(function, args).map_or_else(State::Broken, |()| State::Ready);
    }

    /// Runs until the fuel, which is not zero, is spent.
    pub(crate) fn run_on<'a>(&mut self, vm: &'a Vm, fuel: &mut u32) -> Step<'a> {
        match mem::take(&mut self.state) {
            State::Ready if self.program.as_ref().is_some_and(|own| Arc::ptr_eq(own, vm.program())) => {}
            State::Broken(trap) => return Step::Fault(Fault::new(trap)),
            _ => {
                return Step::Fault(Fault::new("internal error: a fiber was run out of turn"));
            }
        }
        if vm.settings.stop.load(Ordering::Relaxed) {
            return Step::Fault(self.fault(vm, "the run was stopped"));
        }
        match interpret(vm, &mut self.stack, fuel) {
            Exit::Value(result) => Step::Done(result),
            Exit::Scalar(bits) => Step::Done(boxed(bits, self.scalar.unwrap_or(Scalar::Unit))),
            Exit::Host => self.request(vm),
            Exit::OutOfFuel => {
                self.state = State::Ready;
                Step::Paused
            }
            Exit::Trap(trap) => {
                let is_precondition = matches!(self.last_op(vm), Op::Refuse { .. });
                Step::Fault(Fault { is_precondition, ..self.fault(vm, trap) })
            }
        }
    }

    fn last_op(&self, vm: &Vm) -> Op {
        vm.program().code.ops()[(self.stack.pc as usize).saturating_sub(1)]
    }

    fn request<'a>(&mut self, vm: &'a Vm) -> Step<'a> {
        let program = vm.program();
        let Op::Native { dst, native, args } = self.last_op(vm) else {
            return Step::Fault(Fault::new(Trap::wrong_type()));
        };
        self.state = State::Waiting(dst);
        let args =
            self.stack.values[self.stack.value_base..][args.range()].iter_mut().map(mem::take).collect();
        Step::Request(Request { native: &program.natives[native.0 as usize], args })
    }
}
