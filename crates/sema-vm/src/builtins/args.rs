//! Opening a builtin's arguments, and wrapping its result.

use std::mem;

use sema_value::{Decimal, Dict, Duration, List, Set, Str, Value};

use crate::fault::Trap;
use crate::operations::{check_bytes, check_items};

pub(super) type Outcome = Result<Value, String>;

/// The checker has proved each argument's type, so an `Err` here is a bug in Sema.
pub(super) trait Args {
    fn text(&self, at: usize) -> Result<&Str, String>;
    fn int(&self, at: usize) -> Result<i64, String>;
    fn flag(&self, at: usize) -> Result<bool, String>;
    fn decimal(&self, at: usize) -> Result<Decimal, String>;
    fn duration(&self, at: usize) -> Result<Duration, String>;
    fn list(&self, at: usize) -> Result<&[Value], String>;
    fn dict(&self, at: usize) -> Result<&Dict, String>;
    /// The entry of `variants` that stands where the argument, an enum's variant, does.
    fn choice<T: Copy>(&self, at: usize, variants: &[T]) -> Result<T, String>;
    fn take(&mut self, at: usize) -> Value;
    /// The items, which are not copied if nothing else holds them.
    fn take_list(&mut self, at: usize) -> Result<Vec<Value>, String>;
    /// The receiver; so are the next two.
    fn list_mut(&mut self) -> Result<&mut List, String>;
    fn dict_mut(&mut self) -> Result<&mut Dict, String>;
    fn set_mut(&mut self) -> Result<&mut Set, String>;
}

impl Args for [Value] {
    fn text(&self, at: usize) -> Result<&Str, String> {
        self.get(at).ok_or_else(wrong_type).and_then(text_of)
    }

    fn int(&self, at: usize) -> Result<i64, String> {
        self.get(at).and_then(Value::as_int).ok_or_else(wrong_type)
    }

    fn flag(&self, at: usize) -> Result<bool, String> {
        self.get(at).and_then(Value::as_bool).ok_or_else(wrong_type)
    }

    fn decimal(&self, at: usize) -> Result<Decimal, String> {
        self.get(at).and_then(Value::as_decimal).ok_or_else(wrong_type)
    }

    fn duration(&self, at: usize) -> Result<Duration, String> {
        self.get(at).and_then(Value::as_duration).ok_or_else(wrong_type)
    }

    fn list(&self, at: usize) -> Result<&[Value], String> {
        self.get(at).and_then(Value::as_list).ok_or_else(wrong_type)
    }

    fn dict(&self, at: usize) -> Result<&Dict, String> {
        self.get(at).and_then(Value::as_dict).ok_or_else(wrong_type)
    }

    fn choice<T: Copy>(&self, at: usize, variants: &[T]) -> Result<T, String> {
        let variant = self.get(at).and_then(Value::as_variant);
        variant.and_then(|(tag, _)| variants.get(tag as usize)).copied().ok_or_else(wrong_type)
    }

    fn take(&mut self, at: usize) -> Value {
        self.get_mut(at).map(mem::take).unwrap_or_default()
    }

    fn take_list(&mut self, at: usize) -> Result<Vec<Value>, String> {
        if let Value::List(items) = self.take(at) { Ok(items.into_inner()) } else { Err(wrong_type()) }
    }

    fn list_mut(&mut self) -> Result<&mut List, String> {
        if let [Value::List(items), ..] = self { Ok(items) } else { Err(wrong_type()) }
    }

    fn dict_mut(&mut self) -> Result<&mut Dict, String> {
        if let [Value::Dict(entries), ..] = self { Ok(entries) } else { Err(wrong_type()) }
    }

    fn set_mut(&mut self) -> Result<&mut Set, String> {
        if let [Value::Set(members), ..] = self { Ok(members) } else { Err(wrong_type()) }
    }
}

#[cold]
pub(super) fn wrong_type() -> String {
    Trap::wrong_type().into()
}

pub(super) fn text_of(value: &Value) -> Result<&Str, String> {
    if let Value::Str(text) = value { Ok(text) } else { Err(wrong_type()) }
}

/// An integer of any type.
pub(super) fn wide(value: &Value) -> Result<i128, String> {
    match value {
        Value::Int(number) => Ok((*number).into()),
        Value::UInt(number) => Ok((*number).into()),
        _ => Err(wrong_type()),
    }
}

/// A count of times, where a negative one sets no limit.
pub(super) fn limit(count: i64) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}

/// The number of bytes, if a string may have so many.
pub(super) fn check_text(bytes: usize) -> Result<usize, String> {
    check_bytes(bytes)?;
    Ok(bytes)
}

/// The number of items, if a collection may have so many.
pub(super) fn check_count(items: usize) -> Result<usize, String> {
    check_items(items)?;
    Ok(items)
}

pub(super) fn count(count: usize) -> Value {
    Value::Int(count as i64)
}

pub(super) fn list_of(items: impl Iterator<Item = Value>) -> Outcome {
    let mut list = Vec::new();
    for item in items {
        check_items(list.len() + 1)?;
        list.push(item);
    }
    Ok(Value::List(List::new(list)))
}

pub(super) fn strings<'a>(texts: impl Iterator<Item = &'a str>) -> Outcome {
    list_of(texts.map(Value::str))
}

/// A `Result[T]`, whose `Error` has the message.
pub(super) fn fallible(outcome: Outcome) -> Outcome {
    Ok(Value::result(outcome.map_err(|message| Value::record([Value::str(message)]))))
}
