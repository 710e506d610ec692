//! The common case of reaching into a value, for the dispatch loop. Nothing here calls a function or faults: it gives
//! `None`, and the instruction is then run by way of [`access`](crate::access).

use sema_bytecode::{Hop, Place};
use sema_value::Value;

use crate::cursor::{Scalars, Values};

/// What lies one hop inside a place.
#[inline(always)]
pub(crate) fn part<'a>(v: &'a Values, s: &Scalars, place: Place, hop: Hop) -> Option<&'a Value> {
    inside(inside(&v[place.root], s, place.hop)?, s, hop)
}

#[inline(always)]
fn inside<'a>(value: &'a Value, s: &Scalars, hop: Hop) -> Option<&'a Value> {
    match (hop, value) {
        (Hop::Here, _) => Some(value),
        (Hop::Field(slot), Value::Record(fields) | Value::Variant(_, fields)) => {
            fields.get(usize::from(slot))
        }
        (Hop::Item(index), Value::List(items)) => items.get(s[index] as usize),
        _ => None,
    }
}

/// Like [`part`], where no other value shares what is on the way.
#[inline(always)]
pub(crate) fn part_mut<'a>(v: &'a mut Values, s: &Scalars, place: Place, hop: Hop) -> Option<&'a mut Value> {
    inside_mut(inside_mut(&mut v[place.root], s, place.hop)?, s, hop)
}

#[inline(always)]
fn inside_mut<'a>(value: &'a mut Value, s: &Scalars, hop: Hop) -> Option<&'a mut Value> {
    match (hop, value) {
        (Hop::Here, value) => Some(value),
        (Hop::Field(slot), Value::Record(fields)) => fields.unshared()?.get_mut(usize::from(slot)),
        (Hop::Item(index), Value::List(items)) => items.unshared()?.get_mut(s[index] as usize),
        _ => None,
    }
}

/// The three kinds of number share one test and one load, which a `bool` would spoil.
#[inline(always)]
pub(crate) fn number(value: &Value) -> Option<i64> {
    match value {
        Value::Int(number) => Some(*number),
        Value::UInt(number) => Some(*number as i64),
        Value::Float(number) => Some(number.to_bits() as i64),
        _ => None,
    }
}

/// Replaces a number with another of its type.
#[inline(always)]
pub(crate) fn set_number(slot: &mut Value, bits: i64) -> Option<()> {
    match slot {
        Value::Int(number) => *number = bits,
        Value::UInt(number) => *number = bits as u64,
        Value::Float(number) => *number = f64::from_bits(bits as u64),
        _ => return None,
    }
    Some(())
}
