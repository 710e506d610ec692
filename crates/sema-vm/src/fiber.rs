//! One call of a Sema function, which can be set aside and taken up again.

use std::mem;
use std::sync::atomic::Ordering;

use sema_bytecode::{Bank, FunctionId, NativeCall, Op, Scalar};
use sema_value::Value;

use crate::fault::Trap;
use crate::interpret::{Exit, interpret};
use crate::stack::{Stack, Window, boxed};
use crate::{Fault, Vm};

/// How many jumps and calls a fiber makes before it pauses: a few milliseconds' worth.
pub(crate) const TIME_SLICE: u32 = 1 << 19;

#[derive(Debug, Default)]
pub struct Fiber {
    stack: Stack,
    state: State,
    /// What a scalar result is to be boxed as.
    scalar: Option<Scalar>,
}

#[derive(Debug, Default)]
enum State {
    Ready,
    Waiting,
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
        if let State::Waiting = self.state {
            let frame = self.stack.current;
            self.stack.values[frame.values as usize + usize::from(frame.result)] = result;
            self.state = State::Ready;
        }
    }

    /// A fault at the place where the fiber stands.
    pub fn fault(&self, vm: &Vm, message: impl Into<String>) -> Fault {
        self.blame(vm, Fault::new(message))
    }

    /// Adds this fiber's calls to the fault of one that it was waiting for.
    pub fn blame(&self, vm: &Vm, mut fault: Fault) -> Fault {
        fault.extend_trace(vm.program(), self.stack.calls());
        fault
    }

    /// How many calls are under way, here and in the fibers that wait for this one.
    pub fn depth(&self) -> usize {
        self.stack.outer_depth + self.stack.callers.len() + 1
    }

    /// Counts this fiber's calls on top of the [`Fiber::depth`] of the one that waits for it.
    pub fn nested_in(&mut self, depth: usize) {
        self.stack.outer_depth = depth;
    }

    pub(crate) fn broken(trap: Trap) -> Fiber {
        Fiber { state: State::Broken(trap), ..Fiber::default() }
    }

    /// Starts a call on a fiber that is new or done.
    pub(crate) fn enter(&mut self, vm: &Vm, function: FunctionId, args: impl IntoIterator<Item = Value>) {
        let function = vm.program().code.function(function);
        self.scalar = if let Bank::Scalar(kind) = function.result { Some(kind) } else { None };
        self.state = self.stack.enter(function, args).map_or_else(State::Broken, |()| State::Ready);
    }

    /// Runs until the fuel, which is not zero, is spent.
    pub(crate) fn run_on<'a>(&mut self, vm: &'a Vm, fuel: &mut u32) -> Step<'a> {
        match mem::take(&mut self.state) {
            State::Ready => {}
            State::Broken(trap) => return Step::Fault(Fault::new(trap)),
            State::Waiting | State::Finished => {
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
            Exit::Trap(trap) => Step::Fault(self.fault(vm, trap)),
        }
    }

    fn request<'a>(&mut self, vm: &'a Vm) -> Step<'a> {
        let (program, frame) = (vm.program(), &mut self.stack.current);
        let Op::Native { dst, native, args } = program.code.ops()[frame.pc as usize - 1] else {
            return Step::Fault(Fault::new(Trap::wrong_type()));
        };
        frame.result = dst.0;
        self.state = State::Waiting;
        let args = Window::new(&mut self.stack.values, frame.values).take_args(args);
        Step::Request(Request { native: &program.natives[native.0 as usize], args })
    }
}
