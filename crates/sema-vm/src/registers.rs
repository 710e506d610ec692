//! Moving values in and out of registers, and between their boxed and bare forms.

use std::mem::{self, ManuallyDrop};
use std::rc::Rc;

use sema_bytecode::{Args, Give, S, Scalar, V};
use sema_value::{Closure, Value};

use crate::cursor::{Scalars, Values};
use crate::fault::Trap;
use crate::quick;

/// Runs `$store` with `$copy` bound to a copy of a borrowed value. Each common kind is written field by field: a
/// value that is put together in one place and then moved whole stalls the processor.
macro_rules! with_copy {
    ($source:expr, |$copy:ident| $store:expr) => {
        with_copy!($source, $copy, $store, Record(fields) Variant(tag, fields) Tag(tag) Str(text) List(items) Int(number) Closure(closure))
    };
    ($source:expr, $copy:ident, $store:expr, $($kind:ident($($part:ident),*))*) => {
        match $source {
            $(Value::$kind($($part),*) => {
                let $copy = Value::$kind($(Clone::clone($part)),*);
                $store
            })*
            other => {
                let $copy = other.clone();
                $store
            }
        }
    };
}
pub(crate) use with_copy;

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
    pub(crate) fn set_scalar(&mut self, register: V, bits: i64, kind: Scalar) {
        // Knowing the kind in each arm lets the value be written in place.
        match kind {
            Scalar::Int => self.set(register, boxed(bits, Scalar::Int)),
            Scalar::Float => self.set(register, boxed(bits, Scalar::Float)),
            _ => self.set(register, boxed(bits, kind)),
        }
    }

    /// Lets go of what the register holds.
    #[inline(always)]
    pub(crate) fn clear(&mut self, register: V) {
        if !self[register].owns_nothing() {
            release(&mut self[register]);
        }
    }

    #[inline(always)]
    pub(crate) fn give(&mut self, source: Give) -> Value {
        let value = &mut self[source.register];
        if source.last { mem::take(value) } else { value.clone() }
    }

    #[inline(always)]
    pub(crate) fn take_args<C: FromIterator<Value>>(&mut self, args: Args) -> C {
        self.args(args).iter_mut().map(mem::take).collect()
    }
}

/// An assignment that calls the destructor only where there is something to free.
#[inline(always)]
pub(crate) fn overwrite(slot: &mut Value, value: Value) {
    // If unwinding had to drop the value, it would be built on the stack and copied from there, which stalls.
    let value = ManuallyDrop::new(value);
    if !slot.owns_nothing() {
        release(slot);
    }
    mem::forget(mem::replace(slot, ManuallyDrop::into_inner(value)));
}

#[inline(never)]
pub(crate) fn copy_captured(slots: &mut [Value], closure: Rc<Closure>) {
    for (slot, value) in slots.iter_mut().zip(closure.captured.iter()) {
        with_copy!(value, |copy| overwrite(slot, copy));
    }
}

#[inline(never)]
fn release(slot: &mut Value) {
    *slot = Value::Unit;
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

#[inline]
pub(crate) fn unbox(value: &Value) -> Result<i64, Trap> {
    match value {
        Value::Bool(flag) => Ok(i64::from(*flag)),
        Value::Unit => Ok(0),
        number => quick::number(number).ok_or_else(Trap::wrong_type),
    }
}

/// Replaces a boxed scalar with another of its type.
#[inline]
pub(crate) fn rebox(slot: &mut Value, bits: i64) -> Result<(), Trap> {
    match slot {
        Value::Bool(flag) => *flag = bits != 0,
        Value::Unit => {}
        number => quick::set_number(number, bits).ok_or_else(Trap::wrong_type)?,
    }
    Ok(())
}
