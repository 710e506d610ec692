//! The shared containers. Each reads like the standard one that it wraps, and `make_mut` copies it first
//! if another value still holds it.

use std::ops::Deref;
use std::rc::Rc;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use crate::{Value, deeper};

/// The fields of a struct, tuple or variant, in declaration order.
#[derive(Clone, Debug)]
pub struct Record(Rc<[Value]>);

impl Record {
    #[inline]
    pub fn make_mut(&mut self) -> &mut [Value] {
        Rc::make_mut(&mut self.0)
    }
}

impl Deref for Record {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        &self.0
    }
}

impl<const N: usize> From<[Value; N]> for Record {
    #[inline]
    fn from(fields: [Value; N]) -> Record {
        Record(Rc::from(fields))
    }
}

/// Allocates once for an iterator of trusted length, such as a mapped range, a slice or a drain.
impl FromIterator<Value> for Record {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Value>>(fields: I) -> Record {
        Record(fields.into_iter().collect())
    }
}

impl Drop for Record {
    #[inline]
    fn drop(&mut self) {
        if let Some(fields) = Rc::get_mut(&mut self.0)
            && fields.iter().any(can_nest)
        {
            deeper(|| fields.fill_with(Value::default));
        }
    }
}

fn can_nest(value: &Value) -> bool {
    use Value::{Closure, Dict, List, Record, Set, Variant};
    matches!(value, Variant(..) | Record(_) | List(_) | Dict(_) | Set(_) | Closure(_))
}

macro_rules! growable {
    ($(#[$doc:meta])* $name:ident: $inner:ty, $item:ty) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default)]
        pub struct $name(Rc<$inner>);

        impl $name {
            #[inline]
            pub fn new(contents: $inner) -> $name {
                $name(Rc::new(contents))
            }

            #[inline]
            pub fn make_mut(&mut self) -> &mut $inner {
                Rc::make_mut(&mut self.0)
            }

            /// The contents, moved out if no other value holds them.
            pub fn into_inner(mut self) -> $inner {
                std::mem::take(self.make_mut())
            }
        }

        impl Deref for $name {
            type Target = $inner;

            #[inline]
            fn deref(&self) -> &$inner {
                &self.0
            }
        }

        impl FromIterator<$item> for $name {
            fn from_iter<I: IntoIterator<Item = $item>>(items: I) -> $name {
                $name::new(items.into_iter().collect())
            }
        }

        impl Drop for $name {
            #[inline]
            fn drop(&mut self) {
                if let Some(contents) = Rc::get_mut(&mut self.0) {
                    deeper(|| contents.clear());
                }
            }
        }
    };
}

growable!(List: Vec<Value>, Value);
growable!(
    /// Entries in insertion order.
    Dict: IndexMap<Value, Value, RandomState>, (Value, Value)
);
growable!(
    /// Members in insertion order.
    Set: IndexSet<Value, RandomState>, Value
);
