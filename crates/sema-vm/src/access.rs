//! Reaching into values: fields, items and keys, to read them or to change them in place.

use sema_bytecode::{Hop, Place, Slot};
use sema_value::{Dict, Value};

use crate::cursor::{Scalars, Values};
use crate::fault::Trap;
use crate::operations::check_items;

#[inline(always)]
pub(crate) fn place<'a>(v: &'a Values, s: &Scalars, place: Place) -> Result<&'a Value, Trap> {
    let root = &v[place.root];
    match place.hop {
        Hop::Here => Ok(root),
        Hop::Field(slot) => field(root, slot),
        Hop::Item(index) => item(root, s[index]),
    }
}

#[inline(always)]
pub(crate) fn place_mut<'a>(v: &'a mut Values, s: &Scalars, place: Place) -> Result<&'a mut Value, Trap> {
    let root = &mut v[place.root];
    match place.hop {
        Hop::Here => Ok(root),
        Hop::Field(slot) => field_mut(root, slot),
        Hop::Item(index) => item_mut(root, s[index]),
    }
}

#[inline(always)]
pub(crate) fn field(record: &Value, slot: Slot) -> Result<&Value, Trap> {
    match record {
        Value::Record(fields) | Value::Variant(_, fields) => fields.get(usize::from(slot)),
        _ => None,
    }
    .ok_or_else(Trap::wrong_type)
}

#[inline(always)]
pub(crate) fn field_mut(record: &mut Value, slot: Slot) -> Result<&mut Value, Trap> {
    match record {
        Value::Record(fields) => fields.make_mut().get_mut(usize::from(slot)),
        _ => None,
    }
    .ok_or_else(Trap::wrong_type)
}

#[inline(always)]
pub(crate) fn item(container: &Value, index: i64) -> Result<&Value, Trap> {
    #[inline(never)]
    fn other(container: &Value, index: i64) -> Result<&Value, Trap> {
        match container {
            Value::List(items) => Ok(&items[position(index, items.len(), "a list")?]),
            Value::Dict(entries) => entries.at(index as usize).ok_or_else(Trap::wrong_type),
            _ => Err(Trap::wrong_type()),
        }
    }
    match container {
        Value::List(items) if (index as usize) < items.len() => Ok(&items[index as usize]),
        _ => other(container, index),
    }
}

#[inline(always)]
pub(crate) fn item_mut(container: &mut Value, index: i64) -> Result<&mut Value, Trap> {
    #[inline(never)]
    fn entry(container: &mut Value, position: usize) -> Result<&mut Value, Trap> {
        dict_mut(container)?.at_mut(position).ok_or_else(Trap::wrong_type)
    }
    let Value::List(items) = container else { return entry(container, index as usize) };
    let items = items.make_mut();
    if (index as usize) < items.len() {
        return Ok(&mut items[index as usize]);
    }
    let at = position(index, items.len(), "a list")?;
    Ok(&mut items[at])
}

/// An index as a position, counting from the end if it is negative.
#[inline]
pub(crate) fn within(index: i64, length: usize) -> Option<usize> {
    Some(if index < 0 { index + length as i64 } else { index } as usize).filter(|at| *at < length)
}

/// Like [`within`], for an index that has to be there.
#[inline]
pub(crate) fn position(index: i64, length: usize, container: &str) -> Result<usize, Trap> {
    within(index, length).ok_or_else(|| out_of_range(index, length, container))
}

#[cold]
#[inline(never)]
fn out_of_range(index: i64, length: usize, container: &str) -> Trap {
    Trap::new(format_args!("index {index} is out of range for {container} of length {length}"))
}

pub(crate) fn key(container: &Value, position: i64) -> Result<&Value, Trap> {
    match container {
        Value::Dict(entries) => entries.get_index(position as usize).map(|entry| entry.0),
        Value::Set(members) => members.get_index(position as usize),
        _ => None,
    }
    .ok_or_else(Trap::wrong_type)
}

#[inline(always)]
pub(crate) fn text(value: &Value) -> Result<&sema_value::Str, Trap> {
    if let Value::Str(text) = value { Ok(text) } else { Err(Trap::wrong_type()) }
}

#[inline(always)]
pub(crate) fn list(value: &Value) -> Result<&[Value], Trap> {
    value.as_list().ok_or_else(Trap::wrong_type)
}

fn dict_mut(value: &mut Value) -> Result<&mut Dict, Trap> {
    if let Value::Dict(entries) = value { Ok(entries) } else { Err(Trap::wrong_type()) }
}

#[inline(always)]
pub(crate) fn tag(value: &Value) -> Result<u32, Trap> {
    match value {
        Value::Tag(tag) | Value::Variant(tag, _) => Ok(*tag),
        _ => Err(Trap::wrong_type()),
    }
}

#[inline]
pub(crate) fn find(dict: &Value, key: &Value) -> Result<Option<usize>, Trap> {
    Ok(dict.as_dict().ok_or_else(Trap::wrong_type)?.find(key))
}

#[inline]
pub(crate) fn lookup<'a>(dict: &'a Value, key: &Value) -> Result<Option<&'a Value>, Trap> {
    Ok(dict.as_dict().ok_or_else(Trap::wrong_type)?.get(key))
}

#[inline]
pub(crate) fn insert(dict: &mut Value, key: Value, value: Value) -> Result<(), Trap> {
    let entries = dict_mut(dict)?;
    check_items(entries.len() + 1)?;
    entries.insert(key, value);
    Ok(())
}

#[inline(always)]
pub(crate) fn push(container: &mut Value, item: impl FnOnce() -> Value) -> Result<(), Trap> {
    #[inline(never)]
    fn add(container: &mut Value, member: Value) -> Result<(), Trap> {
        let Value::Set(members) = container else { return Err(Trap::wrong_type()) };
        check_items(members.len() + 1)?;
        members.insert(member);
        Ok(())
    }
    let Value::List(items) = container else { return add(container, item()) };
    if items.is_full() {
        crate::operations::reserve(items, 1)?;
    }
    items.push_with(item);
    Ok(())
}
