//! Structural equality, hashing and ordering of two values of one type.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use crate::{Value, deeper};

/// Floats compare as IEEE 754 says, and dicts and sets without regard to order.
impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::Str(a), Value::Str(b)) => same_bytes(a.as_bytes(), b.as_bytes()),
            _ => equal(self, other),
        }
    }
}

impl Eq for Value {}

/// Most keys and characters are short enough to be compared sooner than `memcmp` can be called.
#[inline(always)]
fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len()
        && match a.len() {
            1 => a[0] == b[0],
            4..8 => a.first_chunk::<4>() == b.first_chunk() && a.last_chunk::<4>() == b.last_chunk(),
            8..=16 => a.first_chunk::<8>() == b.first_chunk() && a.last_chunk::<8>() == b.last_chunk(),
            _ => a == b,
        }
}

fn equal(a: &Value, b: &Value) -> bool {
    use Value::*;
    match (a, b) {
        (Variant(x, a), Variant(y, b)) => x == y && deeper(|| **a == **b),
        (Record(a), Record(b)) => deeper(|| **a == **b),
        (List(a), List(b)) => deeper(|| **a == **b),
        (Dict(a), Dict(b)) => deeper(|| **a == **b),
        (Set(a), Set(b)) => deeper(|| **a == **b),
        (Json(a), Json(b)) => a == b,
        (Media(a), Media(b)) => a == b,
        (Closure(a), Closure(b)) => Rc::ptr_eq(a, b),
        _ => compare_scalars(a, b) == Some(Ordering::Equal),
    }
}

impl Hash for Value {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Value::Int(number) => number.hash(state),
            Value::Str(text) => state.write(text.as_bytes()),
            _ => hash_other(self, state),
        }
    }
}

#[inline(never)]
fn hash_other<H: Hasher>(value: &Value, state: &mut H) {
    match value {
        Value::Nothing(number) | Value::Tag(number) => number.hash(state),
        Value::Bool(flag) => flag.hash(state),
        Value::UInt(number) => number.hash(state),
        // Adding zero turns -0.0 into 0.0, which it equals.
        Value::Float(number) => (number + 0.0).to_bits().hash(state),
        Value::Decimal(number) => number.hash(state),
        Value::Date(date) => date.hash(state),
        Value::DateTime(moment) => moment.hash(state),
        Value::Duration(span) => span.hash(state),
        Value::Variant(tag, fields) => deeper(|| (tag, &**fields).hash(state)),
        Value::Record(fields) => deeper(|| (**fields).hash(state)),
        Value::List(items) => deeper(|| (**items).hash(state)),
        Value::Dict(entries) => state.write_u64(hash_in_any_order(entries.iter())),
        Value::Set(members) => state.write_u64(hash_in_any_order(members.iter())),
        Value::Json(json) => json.hash(state),
        _ => {}
    }
}

pub(crate) fn hash_in_any_order(items: impl Iterator<Item = impl Hash>) -> u64 {
    use std::hash::BuildHasher;
    let hasher = foldhash::quality::FixedState::default();
    deeper(|| items.fold(0, |sum: u64, item| sum.wrapping_add(hasher.hash_one(item))))
}

/// Sequences compare item by item, variants by position, and `None` before any `Some`.
impl PartialOrd for Value {
    #[inline]
    fn partial_cmp(&self, other: &Value) -> Option<Ordering> {
        match (self, other) {
            (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
            (Value::Float(a), Value::Float(b)) => a.partial_cmp(b),
            (Value::Str(a), Value::Str(b)) => Some(a.cmp(b)),
            _ => order(self, other),
        }
    }
}

fn order(a: &Value, b: &Value) -> Option<Ordering> {
    use Value::*;
    match (a, b) {
        (Record(a), Record(b)) => deeper(|| (**a).partial_cmp(&**b)),
        (List(a), List(b)) => deeper(|| (**a).partial_cmp(&**b)),
        (Nothing(a), Nothing(b)) => Some(a.cmp(b)),
        (Nothing(_), _) => Some(Ordering::Less),
        (_, Nothing(_)) => Some(Ordering::Greater),
        (Tag(_) | Variant(..), _) => deeper(|| a.as_variant().partial_cmp(&b.as_variant())),
        _ => compare_scalars(a, b),
    }
}

#[inline]
fn compare_scalars(a: &Value, b: &Value) -> Option<Ordering> {
    use Value::*;
    Some(match (a, b) {
        (Unit, Unit) => Ordering::Equal,
        (Nothing(a), Nothing(b)) | (Tag(a), Tag(b)) => a.cmp(b),
        (Bool(a), Bool(b)) => a.cmp(b),
        (UInt(a), UInt(b)) => a.cmp(b),
        (Float(a), Float(b)) => return a.partial_cmp(b),
        (Decimal(a), Decimal(b)) => a.cmp(b),
        (Date(a), Date(b)) => a.cmp(b),
        (DateTime(a), DateTime(b)) => a.cmp(b),
        (Duration(a), Duration(b)) => a.cmp(b),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_of_a_text_counts() {
        for length in 0..20 {
            let text = "a".repeat(length);
            assert_eq!(Value::str(&text), Value::str(&text));
            for at in 0..=length {
                let other = format!("{}b{}", &text[..at], &text[length.min(at + 1)..]);
                assert_ne!(Value::str(&text), Value::str(other));
            }
        }
    }
}
