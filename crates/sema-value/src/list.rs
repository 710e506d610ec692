//! Lists. One reads like a slice, and each change copies it first if another value still holds it.
//!
//! A list may have spare slots before its first item as well as after its last, so a queue is cheap at both ends.

use std::collections::TryReserveError;
use std::mem;
use std::ops::{Deref, Range};
use std::rc::Rc;

use crate::record::unique;
use crate::{Value, deeper};

#[derive(Clone, Debug, Default)]
pub struct List(Rc<Items>);

#[derive(Debug, Default)]
struct Items {
    slots: Vec<Value>,
    /// The slots before this one are spare, and hold `Unit`.
    first: usize,
}

impl Clone for Items {
    fn clone(&self) -> Items {
        let mut slots = Vec::new();
        append_copies(&mut slots, &self.slots[self.first..]);
        Items { slots, first: 0 }
    }
}

impl List {
    #[inline]
    pub fn new(slots: Vec<Value>) -> List {
        List(Rc::new(Items { slots, first: 0 }))
    }

    #[inline(always)]
    fn items(&mut self) -> &mut Items {
        unique(&mut self.0, |shared| _ = Rc::make_mut(shared))
    }

    #[inline(always)]
    pub fn make_mut(&mut self) -> &mut [Value] {
        let items = self.items();
        &mut items.slots[items.first..]
    }

    /// The items, if changing them needs no copy.
    #[inline(always)]
    pub fn unshared(&mut self) -> Option<&mut [Value]> {
        Rc::get_mut(&mut self.0).and_then(|items| items.slots.get_mut(items.first..))
    }

    /// The items, moved out if no other value holds them.
    pub fn into_inner(mut self) -> Vec<Value> {
        let items = self.items();
        items.close_up();
        mem::take(&mut items.slots)
    }

    /// Whether one more item at the end needs more memory.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.0.slots.len() == self.0.slots.capacity()
    }

    pub fn try_reserve(&mut self, more: usize) -> Result<(), TryReserveError> {
        self.items().slots.try_reserve(more)
    }

    #[inline(always)]
    pub fn push(&mut self, item: Value) {
        self.items().slots.push(item);
    }

    /// Making the item once there is room for it lets it be written in place.
    #[inline(always)]
    pub fn push_with(&mut self, item: impl FnOnce() -> Value) {
        let slots = &mut self.items().slots;
        slots.reserve(1);
        slots.push(item());
    }

    pub fn extend_from_slice(&mut self, more: &[Value]) {
        append_copies(&mut self.items().slots, more);
    }

    pub fn insert(&mut self, at: usize, item: Value) {
        let items = self.items();
        let length = items.slots.len() - items.first;
        if at >= length / 2 {
            return items.slots.insert(items.first + at, item);
        }
        if items.first == 0 {
            items.first = length / 2;
            items.slots.splice(..0, std::iter::repeat_n(Value::Unit, items.first));
        }
        items.first -= 1;
        items.slots[items.first] = item;
        items.slots[items.first..][..=at].rotate_left(1);
    }

    #[inline]
    pub fn remove(&mut self, at: usize) -> Value {
        let items = self.items();
        if at >= (items.slots.len() - items.first) / 2 {
            return items.slots.remove(items.first + at);
        }
        items.slots[items.first..][..=at].rotate_right(1);
        let item = mem::take(&mut items.slots[items.first]);
        items.skip(1);
        item
    }

    /// A part of the list. If no other value holds the list and the part is worth its memory, it is cut where it is.
    pub fn slice(mut self, range: Range<usize>) -> List {
        let fills_it = range.len() >= self.0.slots.capacity() / 4;
        let Some(items) = Rc::get_mut(&mut self.0).filter(|_| fills_it) else {
            let mut slots = Vec::new();
            append_copies(&mut slots, &self[range]);
            return List::new(slots);
        };
        items.slots.truncate(items.first + range.end);
        items.slots[items.first..][..range.start].fill(Value::Unit);
        items.skip(range.start);
        self
    }
}

impl Items {
    /// Counts emptied slots as spare, and gives them up once they far outnumber the items.
    fn skip(&mut self, count: usize) {
        self.first += count;
        if self.first > 2 * (self.slots.len() - self.first) {
            self.close_up();
        }
    }

    fn close_up(&mut self) {
        self.slots.drain(..mem::take(&mut self.first));
    }
}

/// The items of a list are of one type, and a loop that knows which is several times as quick.
fn append_copies(slots: &mut Vec<Value>, items: &[Value]) {
    macro_rules! if_all {
        ($($kind:ident)*) => {$(
            if items.iter().all(|item| matches!(item, Value::$kind(_))) {
                return slots.extend(items.iter().map(|item| match item {
                    Value::$kind(inner) => Value::$kind(Clone::clone(inner)),
                    _ => unreachable!(),
                }));
            }
        )*};
    }
    if_all!(Int Float Str Record);
    slots.extend_from_slice(items);
}

impl Deref for List {
    type Target = [Value];

    #[inline(always)]
    fn deref(&self) -> &[Value] {
        &self.0.slots[self.0.first..]
    }
}

impl FromIterator<Value> for List {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> List {
        List::new(items.into_iter().collect())
    }
}

impl Drop for Items {
    fn drop(&mut self) {
        if self.slots.iter().all(Value::owns_nothing) {
            self.slots.drain(..).for_each(mem::forget);
        } else {
            deeper(|| self.slots.clear());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spare_slots_never_show() {
        let (mut list, mut plain) = (List::default(), Vec::new());
        let mut rng = fastrand::Rng::with_seed(1);
        for step in 0..20_000 {
            let item = if step % 7 == 0 { Value::list([Value::Int(step)]) } else { Value::Int(step) };
            let at = if rng.bool() { 0 } else { rng.usize(..=plain.len()) };
            let held = (rng.u8(..10) == 0).then(|| (list.clone(), plain.clone()));
            match rng.u8(..20) {
                0..10 => {
                    list.insert(at, item.clone());
                    plain.insert(at, item);
                }
                10..12 => {
                    list.push(item.clone());
                    plain.push(item);
                }
                12..19 if at < plain.len() => assert_eq!(list.remove(at), plain.remove(at)),
                _ => {
                    let range = at / 4..plain.len() - at / 8;
                    (list, plain) = (list.slice(range.clone()), plain[range].to_vec());
                }
            }
            assert_eq!(*list, *plain);
            assert!(held.is_none_or(|(list, plain)| list.into_inner() == plain));
        }
    }
}
