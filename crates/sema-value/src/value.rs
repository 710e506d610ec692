//! The value itself, with its constructors and accessors.

use std::rc::Rc;
use std::sync::Arc;

use crate::{Date, DateTime, Decimal, Dict, Duration, Json, List, Record, Set, Str};

// With a one-byte tag, a move copies the rest in unaligned pieces, which stall the loads that follow.
#[derive(Clone, Debug, Default)]
#[repr(u32)]
pub enum Value {
    /// The only value of the type `None`.
    #[default]
    Unit,
    /// An empty `Option`, inside this many `Some`s. Any other `Some(x)` is `x` itself.
    Nothing(u32),
    Bool(bool),
    /// Every integer type but `u64`.
    Int(i64),
    /// A `u64`.
    UInt(u64),
    /// An `f64`, or an `f32` widened.
    Float(f64),
    Decimal(Decimal),
    Date(Date),
    DateTime(DateTime),
    Duration(Duration),
    /// An enum's variant with no fields, by position.
    Tag(u32),
    Str(Str),
    /// An enum's variant with fields.
    Variant(u32, Record),
    /// A struct or a tuple.
    Record(Record),
    List(List),
    Dict(Dict),
    Set(Set),
    Json(Rc<Json>),
    Closure(Rc<Closure>),
    Media(Arc<Media>),
}

/// A function, by its index in the program, with the values that it captured.
#[derive(Debug)]
pub struct Closure {
    pub function: u32,
    pub captured: Record,
}

/// An `Image` or a `Pdf`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Media {
    /// The file's name, without its folder.
    pub name: String,
    /// Such as `image/png`.
    pub mime: String,
    pub bytes: Vec<u8>,
}

impl Value {
    /// `Option`'s `None`.
    pub const NONE: Value = Value::Nothing(0);

    const OK: u32 = 0;
    const ERR: u32 = 1;

    #[inline]
    pub fn some(inner: Value) -> Value {
        match inner {
            Value::Nothing(depth) => Value::Nothing(depth + 1),
            other => other,
        }
    }

    #[inline]
    pub fn option(inner: Option<Value>) -> Value {
        inner.map_or(Value::NONE, Value::some)
    }

    #[inline]
    pub fn is_none(&self) -> bool {
        matches!(self, Value::Nothing(0))
    }

    /// Opens a value whose type is an `Option`.
    #[inline]
    pub fn into_option(self) -> Option<Value> {
        match self {
            Value::Nothing(depth) => depth.checked_sub(1).map(Value::Nothing),
            other => Some(other),
        }
    }

    pub fn ok(inner: Value) -> Value {
        Value::Variant(Value::OK, Record::from([inner]))
    }

    pub fn err(inner: Value) -> Value {
        Value::Variant(Value::ERR, Record::from([inner]))
    }

    pub fn result(outcome: Result<Value, Value>) -> Value {
        outcome.map_or_else(Value::err, Value::ok)
    }

    /// Opens a value whose type is a `Result`.
    pub fn as_result(&self) -> Option<Result<&Value, &Value>> {
        match self.as_variant()? {
            (Value::OK, [inner]) => Some(Ok(inner)),
            (Value::ERR, [inner]) => Some(Err(inner)),
            _ => None,
        }
    }

    #[inline]
    pub fn str(text: impl AsRef<str>) -> Value {
        Value::Str(copy_of(text.as_ref()))
    }

    pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
        Value::List(List::new(items.into_iter().collect()))
    }

    pub fn record(fields: impl IntoIterator<Item = Value>) -> Value {
        Value::Record(fields.into_iter().collect())
    }

    pub fn json(json: Json) -> Value {
        Value::Json(Rc::new(json))
    }

    /// Whether dropping it has nothing to free.
    #[inline(always)]
    pub fn owns_nothing(&self) -> bool {
        use Value::*;
        matches!(
            self,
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

    /// An enum's variant: its position and its fields.
    #[inline]
    pub fn as_variant(&self) -> Option<(u32, &[Value])> {
        match self {
            Value::Tag(tag) => Some((*tag, &[])),
            Value::Variant(tag, fields) => Some((*tag, fields)),
            _ => None,
        }
    }
}

/// `Str::from`, which is many times slower on a long text since it copies a byte at a time.
#[inline]
pub fn copy_of(text: &str) -> Str {
    if text.len() <= Str::INLINE_LIMIT {
        return text.into();
    }
    let mut copy = Str::with_capacity(text.len());
    copy.push_str(text);
    copy
}

/// Accessors that give `None` for a value of another kind.
macro_rules! accessors {
    ($($name:ident -> $output:ty: $variant:ident($inner:ident) => $result:expr;)*) => {
        impl Value {$(
            #[inline]
            pub fn $name(&self) -> Option<$output> {
                match self {
                    Value::$variant($inner) => Some($result),
                    _ => None,
                }
            }
        )*}
    };
}

accessors! {
    as_bool -> bool: Bool(flag) => *flag;
    as_int -> i64: Int(number) => *number;
    as_float -> f64: Float(number) => *number;
    as_decimal -> Decimal: Decimal(number) => *number;
    as_duration -> Duration: Duration(span) => *span;
    as_str -> &str: Str(text) => text;
    as_record -> &[Value]: Record(fields) => fields;
    as_list -> &[Value]: List(items) => items;
    as_dict -> &Dict: Dict(entries) => entries;
    as_json -> &Json: Json(json) => json;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_three_words() {
        assert_eq!(size_of::<Value>(), 24);
    }

    #[test]
    fn nested_options_stay_apart() {
        let wrapped = Value::some(Value::NONE);
        assert_ne!(wrapped, Value::NONE);
        assert_eq!(wrapped.into_option(), Some(Value::NONE));
        assert_eq!(Value::NONE.into_option(), None);
        assert_eq!(Value::some(Value::Unit).into_option(), Some(Value::Unit));
    }

    #[test]
    fn no_value_is_too_deep_to_compare_or_drop() {
        let wraps: [fn(Value) -> Value; 3] = [
            Value::ok,
            |inner| Value::list([inner]),
            |inner| Value::Dict([(Value::Unit, inner)].into_iter().collect()),
        ];
        for wrap in wraps {
            let nest = || (0..100_000).fold(Value::Unit, |inner, _| wrap(inner));
            assert!(nest() == nest());
        }
    }
}
