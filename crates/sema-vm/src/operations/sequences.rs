//! Measuring, indexing, slicing and joining strings and lists.

use sema_value::{Json, List, Str, Value};

use super::{check_bytes, check_items, reserve};
use crate::access::{self, position};
use crate::fault::Trap;
use crate::text_index::TextIndex;

#[inline]
pub(crate) fn length(texts: &TextIndex, container: &Value) -> Result<usize, Trap> {
    match container {
        Value::Str(text) => Ok(texts.length(text)),
        Value::List(items) => Ok(items.len()),
        Value::Dict(entries) => Ok(entries.len()),
        Value::Set(members) => Ok(members.len()),
        _ => Err(Trap::wrong_type()),
    }
}

#[inline]
pub(crate) fn character(texts: &TextIndex, text: &Value, index: i64) -> Result<Value, Trap> {
    let text = access::text(text)?;
    let at = position(index, texts.length(text), "a string")?;
    character_at(text, texts.offset(text, at)).map(Value::Str).ok_or_else(Trap::wrong_type)
}

/// The character that starts at this byte.
#[inline]
pub(crate) fn character_at(text: &str, byte: usize) -> Option<Str> {
    text.get(byte..)?.chars().next().map(character_of)
}

#[inline]
pub(crate) fn character_of(character: char) -> Str {
    static ASCII: [Str; 128] = {
        let mut all = [const { Str::new() }; 128];
        let mut code = 0;
        while code < 128 {
            if let Ok(character) = str::from_utf8(&[code as u8]) {
                std::mem::forget(std::mem::replace(&mut all[code], Str::inline(character)));
            }
            code += 1;
        }
        all
    };
    ASCII.get(character as usize).map_or_else(|| character.into(), Str::clone)
}

#[inline]
pub(crate) fn extend(texts: &TextIndex, container: &mut Value, more: Value) -> Result<(), Trap> {
    match (container, more) {
        (Value::Str(text), Value::Str(more)) => {
            check_bytes(text.len() + more.len())?;
            texts.append(text, &more);
        }
        (Value::List(items), Value::List(more)) => {
            reserve(items, more.len())?;
            items.extend_from_slice(&more);
        }
        (Value::Set(members), Value::Set(more)) => {
            check_items(members.len() + more.len())?;
            members.extend(more.iter().cloned());
        }
        _ => return Err(Trap::wrong_type()),
    }
    Ok(())
}

pub(super) fn repeat(sequence: &Value, count: i64) -> Result<Value, Trap> {
    let count = count.max(0) as usize;
    if let Value::Str(text) = sequence {
        check_bytes(text.len().saturating_mul(count))?;
        return Ok(Value::str(text.as_str().repeat(count)));
    }
    let Value::List(items) = sequence else { return Err(Trap::wrong_type()) };
    let mut repeated = List::default();
    reserve(&mut repeated, items.len().saturating_mul(count))?;
    match &**items {
        [] => {}
        [only] => (0..count).for_each(|_| repeated.push(only.clone())),
        _ => (0..count).for_each(|_| repeated.extend_from_slice(items)),
    }
    Ok(Value::List(repeated))
}

pub(super) fn slice(
    texts: &TextIndex,
    sequence: Value,
    start: Option<i64>,
    stop: Option<i64>,
    step: Option<i64>,
) -> Result<Value, Trap> {
    let step = step.unwrap_or(1);
    if step == 0 {
        return Err(Trap::new("a slice's step is zero"));
    }
    let (low, high) = covered(length(texts, &sequence)? as i64, start, stop, step < 0);
    Ok(match sequence {
        Value::Str(text) => {
            every_nth_character(&text[texts.offset(&text, low)..texts.offset(&text, high)], step)
        }
        Value::List(items) if step == 1 => Value::List(items.slice(low..high)),
        Value::List(items) => {
            Value::list(every_nth::<_, Vec<_>>(items[low..high].iter(), step).into_iter().cloned())
        }
        _ => return Err(Trap::wrong_type()),
    })
}

fn every_nth_character(text: &str, step: i64) -> Value {
    if step == 1 {
        Value::str(text)
    } else if text.is_ascii() {
        Value::str(String::from_utf8(every_nth(text.bytes(), step)).expect("ASCII is UTF-8"))
    } else {
        Value::str(every_nth::<_, String>(text.chars(), step))
    }
}

/// From the last item backwards if the step is negative.
fn every_nth<T, C: FromIterator<T>>(items: impl DoubleEndedIterator<Item = T>, step: i64) -> C {
    let stride = step.unsigned_abs() as usize;
    match step {
        -1 => items.rev().collect(),
        ..-1 => items.rev().step_by(stride).collect(),
        _ => items.step_by(stride).collect(),
    }
}

/// The positions that a slice walks over, as a range from low to high.
fn covered(length: i64, start: Option<i64>, stop: Option<i64>, backwards: bool) -> (usize, usize) {
    let clamp = |index: i64| {
        let index = if index < 0 { index + length } else { index };
        index.saturating_add(backwards.into()).clamp(0, length)
    };
    let (low, high) = if backwards { (stop, start) } else { (start, stop) };
    let low = low.map_or(0, clamp);
    (low as usize, high.map_or(length, clamp).max(low) as usize)
}

pub(super) fn to_list(collection: &Value) -> Result<Value, Trap> {
    Ok(match collection {
        Value::Str(text) => {
            let mut characters = List::default();
            reserve(&mut characters, text.chars().count())?;
            text.chars().for_each(|character| characters.push_with(|| Value::Str(character_of(character))));
            Value::List(characters)
        }
        Value::Dict(entries) => Value::list(entries.keys().cloned()),
        Value::Set(members) => Value::list(members.iter().cloned()),
        Value::Record(items) => Value::list(items.iter().cloned()),
        Value::Json(json) => match &**json {
            Json::Array(items) => Value::list(items.iter().cloned().map(Value::json)),
            _ => return Err(Trap::new("only a JSON array has items to go through")),
        },
        _ => return Err(Trap::wrong_type()),
    })
}
