//! The methods of lists, dicts and sets.

use sema_value::{Dict, List, Set, Value};

use super::args::{Args, Outcome, check_count, count, wrong_type};
use super::sequences::sort;
use super::{Builtin, Context};
use crate::access::within;
use crate::operations::reserve;

pub(super) fn list_method(method: &str) -> Option<Builtin> {
    Some(match method {
        "append" => |_, a| {
            let item = a.take(1);
            grown(a, 1)?.push(item);
            Ok(Value::Unit)
        },
        "extend" => |_, a| {
            let Value::List(items) = a.take(1) else { return Err(wrong_type()) };
            grown(a, items.len())?.extend_from_slice(&items);
            Ok(Value::Unit)
        },
        "insert" => |_, a| {
            let (at, item) = (clamped(a.int(1)?, a.list(0)?.len()), a.take(2));
            grown(a, 1)?.insert(at, item);
            Ok(Value::Unit)
        },
        "pop" => |_, a| take_item(within(a.int(1)?, a.list(0)?.len()), a),
        "remove" => |_, a| take_item(a.list(0)?.iter().position(|item| *item == a[1]), a),
        "reverse" => |_, a| a.list_mut().map(|items| items.make_mut().reverse()).map(|()| Value::Unit),
        "get" => |_, a| {
            let items = a.list(0)?;
            Ok(Value::option(within(a.int(1)?, items.len()).map(|at| items[at].clone())))
        },
        "index" => |_, a| {
            let items = a.list(0)?;
            let found = (clamped(a.int(2)?, items.len())..items.len()).find(|at| items[*at] == a[1]);
            Ok(Value::option(found.map(count)))
        },
        "count" => |_, a| Ok(count(a.list(0)?.iter().filter(|item| **item == a[1]).count())),
        "sort" => |_, a| {
            let reverse = a.flag(1)?;
            sort(a.list_mut()?.make_mut(), reverse).map(|()| Value::Unit)
        },
        _ => return None,
    })
}

pub(super) fn dict_method(method: &str) -> Option<Builtin> {
    Some(match method {
        "get" => |_, a| Ok(or_default(a.dict(0)?.get(&a[1]).cloned(), a)),
        "keys" => |_, a| Ok(Value::list(a.dict(0)?.keys().cloned())),
        "values" => |_, a| Ok(Value::list(a.dict(0)?.values().cloned())),
        "items" => {
            |_, a| Ok(Value::list(a.dict(0)?.iter().map(|(key, value)| pair(key.clone(), value.clone()))))
        }
        "pop" => |_, a| {
            let key = a.take(1);
            Ok(or_default(a.dict_mut()?.remove(&key), a))
        },
        "fromkeys" => {
            |_, a| Ok(Value::Dict(a.list(0)?.iter().map(|key| (key.clone(), a[1].clone())).collect()))
        }
        "popitem" => |_, a| Ok(Value::option(a.dict_mut()?.pop().map(|(key, value)| pair(key, value)))),
        "setdefault" => |_, a| {
            let (key, default) = (a.take(1), a.take(2));
            check_count(a.dict(0)?.len() + 1)?;
            Ok(a.dict_mut()?.get_or_insert(key, default).clone())
        },
        "update" => |_, a| {
            let other = a.dict(1)?.clone();
            a.dict_mut()?.extend(other.iter().map(|(key, value)| (key.clone(), value.clone())));
            check_count(a.dict(0)?.len()).map(|_| Value::Unit)
        },
        _ => return None,
    })
}

pub(super) fn set_method(method: &str) -> Option<Builtin> {
    Some(match method {
        "add" => |_, a| add_members([a.take(1)], a),
        "update" => |_, a| add_members(a.take_list(1)?, a),
        "remove" => |_, a| {
            let member = a.take(1);
            Ok(Value::option(a.set_mut()?.remove(&member)))
        },
        "pop" => |_, a| Ok(Value::option(a.set_mut()?.pop())),
        _ => return None,
    })
}

/// `dict(pairs)`.
pub(super) fn new_dict(_: &mut Context, a: &mut [Value]) -> Outcome {
    let (pairs, mut dict) = (a.list(0)?, Dict::default());
    let entries = dict.make_mut();
    entries.reserve(pairs.len());
    for pair in pairs {
        let Some([key, value]) = pair.as_record() else { return Err(wrong_type()) };
        entries.insert(key.clone(), value.clone());
    }
    Ok(Value::Dict(dict))
}

/// `set()` and `set(items)`.
pub(super) fn new_set(_: &mut Context, a: &mut [Value]) -> Outcome {
    Ok(Value::Set(if a.is_empty() { Set::default() } else { a.list(0)?.iter().cloned().collect() }))
}

pub(super) fn pair(first: Value, second: Value) -> Value {
    Value::Record([first, second].into())
}

/// An index as a slice takes it: from the end if it is negative, and never outside the list.
fn clamped(index: i64, length: usize) -> usize {
    (if index < 0 { index + length as i64 } else { index }).clamp(0, length as i64) as usize
}

/// The receiver, with room for this many more items.
fn grown(a: &mut [Value], more: usize) -> Result<&mut List, String> {
    let items = a.list_mut()?;
    reserve(items, more)?;
    Ok(items)
}

fn take_item(position: Option<usize>, a: &mut [Value]) -> Outcome {
    let Some(position) = position else { return Ok(Value::NONE) };
    Ok(Value::some(a.list_mut()?.remove(position)))
}

/// What was found: as an `Option`, or else the default that is the third argument.
fn or_default(found: Option<Value>, a: &mut [Value]) -> Value {
    if a.len() == 3 { found.unwrap_or_else(|| a.take(2)) } else { Value::option(found) }
}

fn add_members(members: impl IntoIterator<Item = Value>, a: &mut [Value]) -> Outcome {
    let set = a.set_mut()?;
    set.extend(members);
    check_count(set.len()).map(|_| Value::Unit)
}
