//! A fiber's registers and calls, and the window onto them that one frame has.

use std::mem;
use std::ops::{Index, IndexMut};

use sema_bytecode::{Args, Bank, Function, Give, S, Scalar, V};
use sema_value::Value;

use crate::fault::Trap;

/// How many calls can be under way at once.
pub const MAX_DEPTH: usize = 100_000;

/// How many registers all frames together can have in one bank.
const MAX_STACK_REGISTERS: usize = 1 << 25;

/// Where a function is, and where its registers start.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Frame {
    /// The next instruction.
    pub(crate) pc: u32,
    pub(crate) scalars: u32,
    pub(crate) values: u32,
    /// The register that waits for the result of a call or a request.
    pub(crate) result: u16,
}

/// Each bank is long enough for the whole frame of `current` and of every caller; neither ever shrinks.
#[derive(Debug, Default)]
pub(crate) struct Stack {
    pub(crate) scalars: Vec<i64>,
    pub(crate) values: Vec<Value>,
    pub(crate) callers: Vec<Frame>,
    pub(crate) current: Frame,
    /// How many calls were under way in the fibers that wait for this one.
    pub(crate) outer_depth: usize,
}

impl Stack {
    /// Makes `function` the only frame. A closure's captured values follow its arguments.
    pub(crate) fn enter(
        &mut self,
        function: &Function,
        args: impl IntoIterator<Item = Value>,
    ) -> Result<(), Trap> {
        self.callers.clear();
        self.current = Frame { pc: function.entry, ..Frame::default() };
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
        let frames = std::iter::once(&self.current).chain(self.callers.iter().rev());
        frames.map(|frame| (frame.pc as usize).saturating_sub(1))
    }
}

#[inline(always)]
pub(crate) fn grow<T: Clone + Default>(bank: &mut Vec<T>, length: usize) -> Result<(), Trap> {
    #[cold]
    fn lengthen<T: Clone + Default>(bank: &mut Vec<T>, length: usize) -> Result<(), Trap> {
        if length > MAX_STACK_REGISTERS {
            return Err(Trap::new("the recursion is too deep: its variables fill the stack"));
        }
        bank.resize(length.next_power_of_two(), T::default());
        Ok(())
    }
    if length > bank.len() { lengthen(bank, length) } else { Ok(()) }
}

/// One frame's registers in one bank.
pub(crate) struct Window<'a, T>(&'a mut [T]);

pub(crate) type Scalars<'a> = Window<'a, i64>;
pub(crate) type Values<'a> = Window<'a, Value>;

impl<'a, T> Window<'a, T> {
    #[inline(always)]
    pub(crate) fn new(bank: &'a mut [T], base: u32) -> Window<'a, T> {
        Window(&mut bank[base as usize..])
    }

    #[inline(always)]
    fn get(&self, register: u16) -> &T {
        &self.0[usize::from(register)]
    }

    #[inline(always)]
    fn get_mut(&mut self, register: u16) -> &mut T {
        &mut self.0[usize::from(register)]
    }
}

macro_rules! indexed_by {
    ($window:ident[$register:ident] -> $item:ty) => {
        impl Index<$register> for $window<'_> {
            type Output = $item;

            #[inline(always)]
            fn index(&self, register: $register) -> &$item {
                self.get(register.0)
            }
        }

        impl IndexMut<$register> for $window<'_> {
            #[inline(always)]
            fn index_mut(&mut self, register: $register) -> &mut $item {
                self.get_mut(register.0)
            }
        }
    };
}

indexed_by!(Scalars[S] -> i64);
indexed_by!(Values[V] -> Value);

impl Scalars<'_> {
    #[inline(always)]
    pub(crate) fn float(&self, register: S) -> f64 {
        f64::from_bits(self[register] as u64)
    }

    #[inline(always)]
    pub(crate) fn set_float(&mut self, register: S, number: f64) {
        self[register] = number.to_bits() as i64;
    }
}

impl Values<'_> {
    #[inline(always)]
    pub(crate) fn set(&mut self, register: V, value: Value) {
        overwrite(&mut self[register], value);
    }

    #[inline(always)]
    pub(crate) fn give(&mut self, source: Give) -> Value {
        let value = &mut self[source.register];
        if source.last { mem::take(value) } else { share(value) }
    }

    #[inline(always)]
    pub(crate) fn args(&mut self, args: Args) -> &mut [Value] {
        &mut self.0[args.range()]
    }

    #[inline(always)]
    pub(crate) fn take_args<C: FromIterator<Value>>(&mut self, args: Args) -> C {
        self.args(args).iter_mut().map(mem::take).collect()
    }
}

#[inline(always)]
fn owns_nothing(value: &Value) -> bool {
    use Value::*;
    matches!(
        value,
        Unit | Nothing(_)
            | Bool(_)
            | Int(_)
            | UInt(_)
            | Float(_)
            | Decimal(_)
            | Date(_)
            | DateTime(_)
            | Duration(_)
            | Tag(_)
    )
}

/// An assignment that calls the destructor only where there is something to free.
#[inline(always)]
pub(crate) fn overwrite(slot: &mut Value, value: Value) {
    if !owns_nothing(slot) {
        release(slot);
    }
    mem::forget(mem::replace(slot, value));
}

#[inline(never)]
fn release(slot: &mut Value) {
    *slot = Value::Unit;
}

#[inline(always)]
pub(crate) fn share(value: &Value) -> Value {
    value.clone()
}

#[inline(always)]
pub(crate) fn boxed(bits: i64, kind: Scalar) -> Value {
    match kind {
        Scalar::Unit => Value::Unit,
        Scalar::Bool => Value::Bool(bits != 0),
        Scalar::Int => Value::Int(bits),
        Scalar::UInt => Value::UInt(bits as u64),
        Scalar::Float => Value::Float(f64::from_bits(bits as u64)),
    }
}

#[inline(always)]
pub(crate) fn unbox(value: &Value) -> Result<i64, Trap> {
    #[inline(never)]
    fn other(value: &Value) -> Result<i64, Trap> {
        match value {
            Value::Bool(flag) => Ok(i64::from(*flag)),
            Value::Unit => Ok(0),
            _ => Err(Trap::wrong_type()),
        }
    }
    match value {
        Value::Int(number) => Ok(*number),
        Value::UInt(number) => Ok(*number as i64),
        Value::Float(number) => Ok(number.to_bits() as i64),
        _ => other(value),
    }
}

/// Replaces a boxed scalar with another of its type.
#[inline(always)]
pub(crate) fn rebox(slot: &mut Value, bits: i64) -> Result<(), Trap> {
    #[inline(never)]
    fn other(slot: &mut Value, bits: i64) -> Result<(), Trap> {
        match slot {
            Value::Bool(flag) => *flag = bits != 0,
            Value::Unit => {}
            _ => return Err(Trap::wrong_type()),
        }
        Ok(())
    }
    match slot {
        Value::Int(number) => *number = bits,
        Value::UInt(number) => *number = bits as u64,
        Value::Float(number) => *number = f64::from_bits(bits as u64),
        _ => return other(slot, bits),
    }
    Ok(())
}
