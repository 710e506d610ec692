//! The operators on values that are not scalars.

mod decimal;
mod limits;
mod sequences;
mod time;

use std::mem;

pub(crate) use limits::{MAX_BYTES, check_bytes, check_items, reserve};
use sema_bytecode::{Arithmetic, Comparison, Operation};
use sema_value::{Json, Value};
pub(crate) use sequences::{character, character_at, character_of, extend, length};

use crate::access::position;
use crate::fault::Trap;
use crate::text_index::TextIndex;

/// Empties the arguments.
#[inline(never)]
pub(crate) fn operate(texts: &TextIndex, operation: Operation, args: &mut [Value]) -> Result<Value, Trap> {
    use Operation::*;
    let mut args = args.iter_mut().map(mem::take);
    let mut next = || args.next().unwrap_or_default();
    match (operation, next(), next()) {
        (Arithmetic(operation), a, b) => arithmetic(operation, &a, &b),
        (Negate, Value::Decimal(number), _) => Ok(Value::Decimal(decimal::negate(number))),
        (Negate, Value::Duration(span), _) => time::from_nanoseconds(Some(-span.as_nanos())),
        (Repeat, sequence, Value::Int(count)) => sequences::repeat(&sequence, count),
        (Slice, sequence, start) => {
            sequences::slice(texts, sequence, start.as_int(), next().as_int(), next().as_int())
        }
        (IndexJson, Value::Json(json), key) => index_json(&json, &key).cloned().map(Value::json),
        (Intersection, Value::Set(a), Value::Set(b)) => Ok(Value::Set(a.and(&b))),
        (Difference, Value::Set(a), Value::Set(b)) => Ok(Value::Set(a.minus(&b))),
        (SymmetricDifference, Value::Set(a), Value::Set(b)) => Ok(Value::Set(a.xor(&b))),
        (ToList, collection, _) => sequences::to_list(&collection),
        (ToDecimal(ty), number, _) => decimal::from_number(&number, ty).map(Value::Decimal),
        (FromDecimal(ty), Value::Decimal(number), _) => decimal::to_number(number, ty),
        _ => Err(Trap::wrong_type()),
    }
}

/// Exact arithmetic on decimals, dates and durations.
pub(crate) fn arithmetic(operation: Arithmetic, a: &Value, b: &Value) -> Result<Value, Trap> {
    match (a, b) {
        (Value::Decimal(a), Value::Decimal(b)) => decimal::calculate(operation, *a, *b).map(Value::Decimal),
        (Value::Decimal(a), Value::Int(b)) => decimal::power(*a, *b).map(Value::Decimal),
        _ => time::calculate(operation, a, b),
    }
}

fn index_json<'a>(json: &'a Json, key: &Value) -> Result<&'a Json, Trap> {
    match (json, key) {
        (Json::Array(items), Value::Int(index)) => Ok(&items[position(*index, items.len(), "a JSON array")?]),
        (Json::Object(_), Value::Str(key)) => {
            json.get(key).ok_or_else(|| Trap::new(format_args!("the JSON object has no key {key:?}")))
        }
        (_, Value::Str(key)) => Err(Trap::new(format_args!("only a JSON object has a key such as {key:?}"))),
        _ => Err(Trap::new("only a JSON array can be indexed by a number")),
    }
}

#[inline]
pub(crate) fn ordered(a: &Value, b: &Value, comparison: Comparison) -> bool {
    a.partial_cmp(b).is_some_and(|order| match comparison {
        Comparison::Less => order.is_lt(),
        Comparison::LessOrEqual => order.is_le(),
        Comparison::Greater => order.is_gt(),
        Comparison::GreaterOrEqual => order.is_ge(),
    })
}

#[inline]
pub(crate) fn contains(container: &Value, item: &Value) -> Result<bool, Trap> {
    Ok(match (container, item) {
        (Value::Dict(entries), _) => entries.contains_key(item),
        (Value::Set(members), _) => members.contains(item),
        (Value::List(items), _) => items.contains(item),
        (Value::Record(items), _) => items.contains(item),
        (Value::Str(text), Value::Str(part)) => text.contains(part.as_str()),
        (Value::Json(json), Value::Str(key)) => match &**json {
            Json::Array(items) => items.iter().any(|item| item.as_str() == Some(key)),
            other => other.get(key).is_some(),
        },
        _ => return Err(Trap::wrong_type()),
    })
}
