//! The functions that make, order and fold lists.

use std::cmp::Ordering;

use sema_value::{Json, List, Value};

use super::args::{Args, Outcome, check_count, count};
use super::collections::{new_dict, new_set, pair};
use super::{Builtin, Context};
use crate::operations::length;

pub(super) fn lookup(name: &str) -> Option<Builtin> {
    Some(match name {
        "len" => len,
        "dict" => new_dict,
        "set" => new_set,
        "range" => range,
        "enumerate" => enumerate,
        "zip" => zip,
        "sorted" => |_, a| {
            let mut items = a.take_list(0)?;
            sort(&mut items, a.flag(1)?)?;
            Ok(Value::List(List::new(items)))
        },
        "_sorted_by" => sorted_by,
        "reversed" => |_, a| Ok(Value::list(a.take_list(0)?.into_iter().rev())),
        "min" => |_, a| extreme_of(a, Ordering::Less),
        "max" => |_, a| extreme_of(a, Ordering::Greater),
        "_min_by" => |_, a| extreme(a.list(0)?, a.list(1)?, Ordering::Less),
        "_max_by" => |_, a| extreme(a.list(0)?, a.list(1)?, Ordering::Greater),
        "any" => |_, a| Ok(Value::Bool(a.list(0)?.contains(&Value::Bool(true)))),
        "all" => |_, a| Ok(Value::Bool(!a.list(0)?.contains(&Value::Bool(false)))),
        _ => return None,
    })
}

fn len(cx: &mut Context, a: &mut [Value]) -> Outcome {
    Ok(count(match &a[0] {
        Value::Json(json) => match &**json {
            Json::String(text) => cx.char_count(text),
            Json::Array(items) => items.len(),
            Json::Object(members) => members.len(),
            other => return Err(format!("the JSON value `{other}` has no length")),
        },
        other => length(&cx.vm.texts, other)?,
    }))
}

fn range(_: &mut Context, a: &mut [Value]) -> Outcome {
    let (start, stop, step) =
        if a.len() == 1 { (0, a.int(0)?, 1) } else { (a.int(0)?, a.int(1)?, a.int(2)?) };
    if step == 0 {
        return Err("a range's step is zero".into());
    }
    let is_empty = (stop > start) != (step > 0);
    let length = if is_empty { 0 } else { stop.abs_diff(start).div_ceil(step.unsigned_abs()) };
    let length = check_count(usize::try_from(length).unwrap_or(usize::MAX))?;
    // Each item lies between the ends, so wrapping on the way to it does no harm.
    Ok(Value::list((0..length as i64).map(|at| Value::Int(start.wrapping_add(at.wrapping_mul(step))))))
}

fn enumerate(_: &mut Context, a: &mut [Value]) -> Outcome {
    let (items, start) = (a.list(0)?, a.int(1)?);
    start.checked_add(items.len() as i64).ok_or("overflow: a position does not fit `int`")?;
    Ok(Value::list(
        items.iter().enumerate().map(|(at, item)| pair(Value::Int(start + at as i64), item.clone())),
    ))
}

fn zip(_: &mut Context, a: &mut [Value]) -> Outcome {
    let lists: Vec<&[Value]> = a.iter().filter_map(Value::as_list).collect();
    let shortest = lists.iter().map(|list| list.len()).min().unwrap_or(0);
    if a.flag(lists.len())?
        && let Some(longer) = lists.iter().find(|list| list.len() > shortest)
    {
        return Err(format!("a strict `zip` was given lengths {shortest} and {}", longer.len()));
    }
    Ok(Value::list((0..shortest).map(|at| Value::record(lists.iter().map(|list| list[at].clone())))))
}

/// `nan` is the only thing that makes values of an ordered type incomparable.
fn unordered() -> String {
    "`nan` has no place in an order; filter it out with `math.isnan`".into()
}

fn check_ordered(keys: &[Value]) -> Result<(), String> {
    let is_ordered =
        |key: &Value| matches!(key, Value::Int(_) | Value::Str(_)) || key.partial_cmp(key).is_some();
    if keys.iter().all(is_ordered) { Ok(()) } else { Err(unordered()) }
}

#[inline]
fn compare(a: &Value, b: &Value, reverse: bool) -> Ordering {
    let order = a.partial_cmp(b).unwrap_or(Ordering::Equal);
    if reverse { order.reverse() } else { order }
}

pub(super) fn sort(items: &mut [Value], reverse: bool) -> Result<(), String> {
    // Bare integers are a third of the size, and equal ones cannot be told apart.
    if let Some(mut numbers) = items.iter().map(Value::as_int).collect::<Option<Vec<i64>>>() {
        numbers.sort_unstable();
        if reverse {
            numbers.reverse();
        }
        items.iter_mut().zip(numbers).for_each(|(item, number)| *item = Value::Int(number));
        return Ok(());
    }
    check_ordered(items)?;
    items.sort_by(|a, b| compare(a, b, reverse));
    Ok(())
}

fn sorted_by(_: &mut Context, a: &mut [Value]) -> Outcome {
    let (items, keys, reverse) = (a.list(0)?, a.list(1)?, a.flag(2)?);
    check_ordered(keys)?;
    let mut order: Vec<(&Value, &Value)> = keys.iter().zip(items).collect();
    order.sort_by(|a, b| compare(a.0, b.0, reverse));
    Ok(Value::list(order.into_iter().map(|(_, item)| item.clone())))
}

/// Of one list, or of two values.
fn extreme_of(a: &[Value], better: Ordering) -> Outcome {
    let items = if a.len() == 1 { a.list(0)? } else { a };
    extreme(items, items, better)
}

fn extreme(items: &[Value], keys: &[Value], better: Ordering) -> Outcome {
    let mut candidates = keys.iter().zip(items);
    let name = if better.is_lt() { "min" } else { "max" };
    let mut best =
        candidates.next().ok_or_else(|| format!("`{name}` was given no items; pass `default=`"))?;
    for candidate in candidates {
        if candidate.0.partial_cmp(best.0).ok_or_else(unordered)? == better {
            best = candidate;
        }
    }
    Ok(best.1.clone())
}
