//! A fiber's registers and calls.

use sema_bytecode::{Bank, Function};
use sema_value::Value;

use crate::fault::Trap;
use crate::registers::{overwrite, unbox};

/// How many calls can be under way at once.
pub(crate) const MAX_DEPTH: usize = 100_000;

/// How many registers all frames together can have in one bank.
const MAX_STACK_REGISTERS: usize = 1 << 25;

/// A call that waits for the one that it made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Caller {
    /// Its next instruction.
    pub(crate) pc: u32,
    /// Its registers at which the callee's frame starts.
    pub(crate) scalars: u16,
    pub(crate) values: u16,
    /// Its register that waits for the result.
    pub(crate) result: u16,
}

/// Each bank is long enough for the whole frame of every call that is under way; neither ever shrinks.
#[derive(Debug)]
pub(crate) struct Stack {
    pub(crate) scalars: Vec<i64>,
    pub(crate) values: Vec<Value>,
    pub(crate) callers: Vec<Caller>,
    /// How many callers there may be, given those in the fibers that wait for this one.
    pub(crate) room: usize,
    /// The innermost call's next instruction, and where its frame starts.
    pub(crate) pc: u32,
    pub(crate) scalar_base: usize,
    pub(crate) value_base: usize,
}

impl Default for Stack {
    fn default() -> Stack {
        let (scalars, values, callers) = Default::default();
        Stack { scalars, values, callers, room: MAX_DEPTH - 1, pc: 0, scalar_base: 0, value_base: 0 }
    }
}

impl Stack {
    /// Makes `function` the only frame. A closure's captured values follow its arguments.
    pub(crate) fn enter(
        &mut self,
        function: &Function,
        args: impl IntoIterator<Item = Value>,
    ) -> Result<(), Trap> {
        self.callers.clear();
        (self.pc, self.scalar_base, self.value_base) = (function.entry, 0, 0);
        grow(&mut self.scalars, function.scalars as usize)?;
        grow(&mut self.values, function.values as usize)?;
        let (mut scalars, mut values) = (self.scalars.iter_mut(), self.values.iter_mut());
        let mut banks = function.parameters.iter();
        for arg in args {
            match banks.next().ok_or_else(Trap::wrong_type)? {
                Bank::Scalar(_) => *scalars.next().ok_or_else(Trap::wrong_type)? = unbox(&arg)?,
                Bank::Value => overwrite(values.next().ok_or_else(Trap::wrong_type)?, arg),
            }
        }
        if banks.next().is_some() { Err(Trap::wrong_type()) } else { Ok(()) }
    }

    /// The instruction that each call is at, the innermost first.
    pub(crate) fn calls(&self) -> impl Iterator<Item = usize> {
        let next = [self.pc].into_iter().chain(self.callers.iter().rev().map(|caller| caller.pc));
        next.map(|pc| (pc as usize).saturating_sub(1))
    }
}

pub(crate) fn grow<T: Clone + Default>(bank: &mut Vec<T>, length: usize) -> Result<(), Trap> {
    if length > MAX_STACK_REGISTERS {
        return Err(Trap::new("the recursion is too deep: its variables fill the stack"));
    }
    if length > bank.len() {
        bank.resize(length.next_power_of_two(), T::default());
    }
    Ok(())
}

pub(crate) fn too_deep() -> Trap {
    Trap::new(format_args!("the recursion is too deep: more than {MAX_DEPTH} calls are under way"))
}
