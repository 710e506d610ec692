//! The fields of a struct, tuple or variant, in declaration order.

use std::ops::Deref;
use std::rc::Rc;

use crate::{Value, deeper};

#[derive(Clone, Debug)]
pub struct Record(Rc<[Value]>);

impl Record {
    /// The fields, if changing them needs no copy.
    #[inline(always)]
    pub fn unshared(&mut self) -> Option<&mut [Value]> {
        Rc::get_mut(&mut self.0)
    }

    /// Copies the fields first if another value still holds them.
    #[inline]
    pub fn make_mut(&mut self) -> &mut [Value] {
        unique(&mut self.0, |shared| _ = Rc::make_mut(shared))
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

/// `Rc::make_mut`, with the copying out of line so that the common case is a few instructions.
#[inline(always)]
pub(crate) fn unique<T: ?Sized>(contents: &mut Rc<T>, copy: fn(&mut Rc<T>)) -> &mut T {
    #[cold]
    #[inline(never)]
    fn rarely<T: ?Sized>(contents: &mut Rc<T>, copy: fn(&mut Rc<T>)) {
        copy(contents);
    }
    if Rc::get_mut(contents).is_none() {
        rarely(contents, copy);
    }
    Rc::get_mut(contents).expect("a copy has one holder")
}

#[inline]
fn can_nest(value: &Value) -> bool {
    use Value::{Closure, Dict, List, Record, Set, Variant};
    matches!(value, Variant(..) | Record(_) | List(_) | Dict(_) | Set(_) | Closure(_))
}
