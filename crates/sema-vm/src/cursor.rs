//! Where a running fiber is: its next instruction, and its frame's registers. All of the VM's `unsafe` is here.
//!
//! The three are bare pointers, so that they stay in machine registers and are used with no bounds checks.
//! That is sound because:
//!
//! 1. `Code::new` has made sure that a function never jumps or runs outside itself, and that its frame holds
//!    every register that its instructions name.
//! 2. A `Stack` is only ever run with the program that it was entered with, and both of its banks hold the whole
//!    frame of every call that is under way.
//! 3. The interpreter gives a cursor only the operands of the instruction that it has just fetched from it. The
//!    `deliver_` methods, which name other registers, check them.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use sema_bytecode::{Args, Code, Function, Op, S, Target, V};
use sema_value::{Closure, Value};

use crate::fault::Trap;
use crate::registers::{copy_captured, overwrite};
use crate::stack::{Caller, Stack, grow, too_deep};

/// One frame's registers in one bank.
pub(crate) struct Window<'a, T>(*mut T, PhantomData<&'a mut T>);

pub(crate) type Scalars<'a> = Window<'a, i64>;
pub(crate) type Values<'a> = Window<'a, Value>;

pub(crate) struct Cursor<'a> {
    pub(crate) s: Scalars<'a>,
    pub(crate) v: Values<'a>,
    pc: *const Op,
    first_op: *const Op,
    stack: &'a mut Stack,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub(crate) fn new(code: &'a Code, stack: &'a mut Stack) -> Cursor<'a> {
        let first_op = code.ops().as_ptr();
        let (s, v) = windows(stack);
        Cursor { s, v, pc: first_op.wrapping_add(stack.pc as usize), first_op, stack }
    }

    /// Writes the position back to the stack.
    #[inline(always)]
    pub(crate) fn save(&mut self) {
        self.stack.pc = self.position();
        self.stack.scalar_base = (self.s.0.addr() - self.stack.scalars.as_ptr().addr()) / size_of::<i64>();
        self.stack.value_base = (self.v.0.addr() - self.stack.values.as_ptr().addr()) / size_of::<Value>();
    }

    #[inline(always)]
    fn position(&self) -> u32 {
        ((self.pc.addr() - self.first_op.addr()) / size_of::<Op>()) as u32
    }

    #[inline(always)]
    pub(crate) fn fetch(&mut self) -> &'a Op {
        // SAFETY: by 1 and 2, `pc` is at an instruction of the code, which outlives the cursor.
        let op = unsafe { &*self.pc };
        self.pc = self.pc.wrapping_add(1);
        op
    }

    #[inline(always)]
    pub(crate) fn jump(&mut self, to: Target) {
        self.pc = self.first_op.wrapping_add(to as usize);
    }

    /// Starts a frame at the caller's argument registers. Its result will go to the register `result`.
    /// If the stack has to grow first, it gives `false`, and the call is the next instruction again.
    #[inline(always)]
    pub(crate) fn call(
        &mut self,
        function: &Function,
        scalars: S,
        values: V,
        result: u16,
    ) -> Result<bool, Trap> {
        let scalars_needed = usize::from(scalars.0) + function.scalars as usize;
        let values_needed = usize::from(values.0) + function.values as usize;
        let caller = Caller { pc: self.position(), scalars: scalars.0, values: values.0, result };
        let callers = &self.stack.callers;
        if callers.len() >= self.stack.room
            || callers.len() == callers.capacity()
            || !self.s.fits(scalars_needed, &self.stack.scalars)
            || !self.v.fits(values_needed, &self.stack.values)
        {
            self.save();
            let outcome = make_room(self.stack, scalars_needed, values_needed);
            (self.s, self.v) = windows(self.stack);
            outcome?;
            // Stepping `pc` back would keep its old value alive in every arm of the loop.
            self.jump(self.stack.pc - 1);
            return Ok(false);
        }
        self.stack.callers.push(caller);
        self.s.0 = self.s.0.wrapping_add(scalars.0.into());
        self.v.0 = self.v.0.wrapping_add(values.0.into());
        self.jump(function.entry);
        Ok(true)
    }

    /// Goes back to the caller, and gives the register that waits for the result; `None` in the outermost call.
    #[inline(always)]
    pub(crate) fn leave(&mut self) -> Option<u16> {
        let caller = self.stack.callers.pop()?;
        self.s.0 = self.s.0.wrapping_sub(caller.scalars.into());
        self.v.0 = self.v.0.wrapping_sub(caller.values.into());
        self.jump(caller.pc);
        Some(caller.result)
    }

    /// Sets a register that no instruction at hand names, if the bank has it.
    #[inline(always)]
    pub(crate) fn deliver_scalar(&mut self, register: u16, bits: i64) {
        if self.s.fits(usize::from(register) + 1, &self.stack.scalars) {
            self.s[S(register)] = bits;
        }
    }

    /// Like [`Cursor::deliver_scalar`].
    #[inline(always)]
    pub(crate) fn deliver_value(&mut self, register: u16, value: Value) {
        if self.v.fits(usize::from(register) + 1, &self.stack.values) {
            overwrite(&mut self.v[V(register)], value);
        }
    }

    /// Like [`Cursor::deliver_scalar`], for copies of a closure's captured values.
    #[inline(always)]
    pub(crate) fn deliver_captured(&mut self, start: u16, closure: Rc<Closure>) {
        let registers = Args { start: V(start), count: closure.captured.len() as u16 };
        if self.v.fits(registers.range().end, &self.stack.values) {
            copy_captured(self.v.args(registers), closure);
        }
    }
}

#[inline(always)]
fn windows<'a>(stack: &mut Stack) -> (Scalars<'a>, Values<'a>) {
    let scalars = stack.scalars.as_mut_ptr().wrapping_add(stack.scalar_base);
    let values = stack.values.as_mut_ptr().wrapping_add(stack.value_base);
    (Window(scalars, PhantomData), Window(values, PhantomData))
}

#[cold]
#[inline(never)]
fn make_room(stack: &mut Stack, scalars: usize, values: usize) -> Result<(), Trap> {
    if stack.callers.len() >= stack.room {
        return Err(too_deep());
    }
    stack.callers.reserve(1);
    grow(&mut stack.scalars, stack.scalar_base + scalars)?;
    grow(&mut stack.values, stack.value_base + values)
}

impl<T> Window<'_, T> {
    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> Window<'_, T> {
        Window(self.0, PhantomData)
    }

    /// Whether the bank has this many registers from the window's start on. It takes the `Vec`, since
    /// borrowing that as a slice would invalidate the window.
    #[inline(always)]
    #[expect(clippy::ptr_arg)]
    fn fits(&self, count: usize, bank: &Vec<T>) -> bool {
        self.0.wrapping_add(count).cast_const() <= bank.as_ptr().wrapping_add(bank.len())
    }
}

impl Values<'_> {
    #[inline(always)]
    pub(crate) fn args(&mut self, args: Args) -> &mut [Value] {
        // SAFETY: by 1 to 3 the run lies within the bank, to which only this window gives access.
        unsafe { std::slice::from_raw_parts_mut(self.0.add(args.start.0.into()), args.count.into()) }
    }
}

macro_rules! indexed_by {
    ($window:ident[$register:ident] -> $item:ty) => {
        impl Index<$register> for $window<'_> {
            type Output = $item;

            #[inline(always)]
            fn index(&self, register: $register) -> &$item {
                // SAFETY: by 1 to 3 the register lies within the bank, to which only this window gives access.
                unsafe { &*self.0.add(register.0.into()) }
            }
        }

        impl IndexMut<$register> for $window<'_> {
            #[inline(always)]
            fn index_mut(&mut self, register: $register) -> &mut $item {
                // SAFETY: as for `index`.
                unsafe { &mut *self.0.add(register.0.into()) }
            }
        }
    };
}

indexed_by!(Scalars[S] -> i64);
indexed_by!(Values[V] -> Value);
