//! Dicts and sets, in insertion order. Each reads like the standard one that it wraps.
//!
//! Taking an entry out of the middle would move all that follow, so it leaves a hole: an entry whose key no
//! program can make. The methods here work round the holes in constant time. Anything else goes through `Deref`
//! or `make_mut`, which close them first, and so never sees one.

use std::cell::OnceCell;
use std::ops::Deref;
use std::rc::Rc;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use crate::{Value, deeper};

/// With at most this many entries after it, one is removed by moving those.
const MOVED: usize = 8;

#[derive(Debug, Default)]
struct Sparse<T> {
    slots: T,
    holes: usize,
    /// A copy with no holes, made by the first read in order since the last change.
    dense: OnceCell<Box<T>>,
}

impl<T: Clone> Clone for Sparse<T> {
    fn clone(&self) -> Sparse<T> {
        Sparse { slots: self.slots.clone(), holes: self.holes, dense: OnceCell::new() }
    }
}

/// `None` inside more `Some`s than any type has.
fn hole(slot: usize) -> Value {
    Value::Nothing(u32::MAX - slot as u32)
}

fn is_hole(key: &Value) -> bool {
    matches!(key, Value::Nothing(depth) if *depth > u32::MAX / 2)
}

/// `$keep` is the argument of `retain` that drops the holes.
macro_rules! table {
    ($name:ident: $inner:ty, $item:ty, $keep:expr) => {
        #[derive(Clone, Debug, Default)]
        pub struct $name(Rc<Sparse<$inner>>);

        impl $name {
            #[inline]
            pub fn new(slots: $inner) -> $name {
                $name(Rc::new(Sparse { slots, ..Sparse::default() }))
            }

            #[inline]
            pub fn len(&self) -> usize {
                self.0.slots.len() - self.0.holes
            }

            #[inline]
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Copies the contents first if another value still holds them.
            #[inline]
            pub fn make_mut(&mut self) -> &mut $inner {
                let sparse = self.sparse();
                if std::mem::take(&mut sparse.holes) > 0 {
                    sparse.slots.retain($keep);
                }
                &mut sparse.slots
            }

            #[inline]
            fn sparse(&mut self) -> &mut Sparse<$inner> {
                let sparse = Rc::make_mut(&mut self.0);
                sparse.dense.take();
                sparse
            }

            /// Turns a slot into a hole, and gives the key that it had.
            fn vacate(&mut self, slot: usize) -> Option<Value> {
                let sparse = self.sparse();
                let key = sparse.slots.replace_index(slot, hole(slot)).ok()?;
                sparse.holes += 1;
                if 2 * sparse.holes > sparse.slots.len() {
                    self.make_mut();
                }
                Some(key)
            }

            /// Whether to remove the entry in this slot by moving those after it. Holes must stay where they are.
            fn moves_little(&self, slot: usize) -> bool {
                self.0.holes == 0 && self.0.slots.len() - slot <= MOVED
            }

            #[cold]
            fn dense(&self) -> &$inner {
                self.0.dense.get_or_init(|| {
                    let mut copy = Box::new(self.0.slots.clone());
                    copy.retain($keep);
                    copy
                })
            }
        }

        impl Deref for $name {
            type Target = $inner;

            #[inline]
            fn deref(&self) -> &$inner {
                if self.0.holes == 0 { &self.0.slots } else { self.dense() }
            }
        }

        impl FromIterator<$item> for $name {
            fn from_iter<I: IntoIterator<Item = $item>>(items: I) -> $name {
                $name::new(items.into_iter().collect())
            }
        }

        impl Extend<$item> for $name {
            #[inline]
            fn extend<I: IntoIterator<Item = $item>>(&mut self, items: I) {
                self.sparse().slots.extend(items);
            }
        }

        impl Drop for $name {
            #[inline]
            fn drop(&mut self) {
                if let Some(sparse) = Rc::get_mut(&mut self.0) {
                    deeper(|| {
                        sparse.dense.take();
                        sparse.slots.clear();
                    });
                }
            }
        }
    };
}

table!(Dict: IndexMap<Value, Value, RandomState>, (Value, Value), |key, _| !is_hole(key));
table!(Set: IndexSet<Value, RandomState>, Value, |member| !is_hole(member));

impl Dict {
    #[inline]
    pub fn get(&self, key: &Value) -> Option<&Value> {
        self.0.slots.get(key)
    }

    #[inline]
    pub fn contains_key(&self, key: &Value) -> bool {
        self.0.slots.contains_key(key)
    }

    /// Where a key's value is until the dict gains or loses a key. While there are holes, that is not the key's
    /// position but its slot, counted on from the dict's length.
    #[inline]
    pub fn find(&self, key: &Value) -> Option<usize> {
        self.0.slots.get_index_of(key).map(|slot| if self.0.holes == 0 { slot } else { self.len() + slot })
    }

    /// The value at a position, or at what [`Dict::find`] gave.
    #[inline]
    pub fn at(&self, place: usize) -> Option<&Value> {
        let entry = match place.checked_sub(self.len()) {
            Some(slot) if self.0.holes > 0 => self.0.slots.get_index(slot),
            _ => self.get_index(place),
        };
        entry.map(|entry| entry.1)
    }

    #[inline]
    pub fn at_mut(&mut self, place: usize) -> Option<&mut Value> {
        let entry = match place.checked_sub(self.len()) {
            Some(slot) if self.0.holes > 0 => self.sparse().slots.get_index_mut(slot),
            _ => self.make_mut().get_index_mut(place),
        };
        entry.map(|entry| entry.1)
    }

    #[inline]
    pub fn insert(&mut self, key: Value, value: Value) -> Option<Value> {
        self.sparse().slots.insert(key, value)
    }

    pub fn get_or_insert(&mut self, key: Value, value: Value) -> &Value {
        self.sparse().slots.entry(key).or_insert(value)
    }

    pub fn remove(&mut self, key: &Value) -> Option<Value> {
        let slot = self.0.slots.get_index_of(key)?;
        if self.moves_little(slot) {
            return self.make_mut().shift_remove_index(slot).map(|entry| entry.1);
        }
        let value = std::mem::take(&mut self.sparse().slots[slot]);
        self.vacate(slot).map(|_| value)
    }

    /// Takes out the entry that was added last.
    pub fn pop(&mut self) -> Option<(Value, Value)> {
        let Sparse { slots, holes, .. } = self.sparse();
        std::iter::from_fn(|| slots.pop())
            .inspect(|(key, _)| *holes -= usize::from(is_hole(key)))
            .find(|(key, _)| !is_hole(key))
    }
}

impl Set {
    #[inline]
    pub fn contains(&self, member: &Value) -> bool {
        self.0.slots.contains(member)
    }

    /// Tells whether the member is new.
    #[inline]
    pub fn insert(&mut self, member: Value) -> bool {
        self.sparse().slots.insert(member)
    }

    pub fn remove(&mut self, member: &Value) -> Option<Value> {
        let slot = self.0.slots.get_index_of(member)?;
        if self.moves_little(slot) { self.make_mut().shift_remove_index(slot) } else { self.vacate(slot) }
    }

    /// Takes out the member that was added last.
    pub fn pop(&mut self) -> Option<Value> {
        let Sparse { slots, holes, .. } = self.sparse();
        std::iter::from_fn(|| slots.pop())
            .inspect(|member| *holes -= usize::from(is_hole(member)))
            .find(|member| !is_hole(member))
    }

    /// The members that `other` has too, in this set's order.
    pub fn and(self, other: &Set) -> Set {
        if !self.dwarfs(other) {
            return copies(self.members().filter(|member| other.contains(member)));
        }
        let mut shared: Vec<usize> = other.members().filter_map(|it| self.0.slots.get_index_of(it)).collect();
        shared.sort_unstable();
        copies(shared.into_iter().map(|slot| &self.0.slots[slot]))
    }

    pub fn minus(mut self, other: &Set) -> Set {
        if !self.dwarfs(other) {
            return copies(self.without(other));
        }
        other.members().for_each(|member| _ = self.remove(member));
        self
    }

    /// The members of exactly one of the two, this set's first.
    pub fn xor(mut self, other: &Set) -> Set {
        if !self.dwarfs(other) {
            return copies(self.without(other).chain(other.without(&self)));
        }
        for member in other.members() {
            if self.remove(member).is_none() {
                self.insert(member.clone());
            }
        }
        self
    }

    /// Whether an operation on the two is quicker done by going through `other`.
    fn dwarfs(&self, other: &Set) -> bool {
        self.len() > 4 * other.len()
    }

    fn members(&self) -> impl Iterator<Item = &Value> {
        self.0.slots.iter().filter(|member| !is_hole(member))
    }

    fn without(&self, other: &Set) -> impl Iterator<Item = &Value> {
        self.members().filter(|member| !other.contains(member))
    }
}

/// Counting the members first spares the table its growing.
fn copies<'a>(members: impl Iterator<Item = &'a Value>) -> Set {
    Vec::from_iter(members).into_iter().cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holes_never_show() {
        let (mut dict, mut set) = (Dict::default(), Set::default());
        let mut plain: IndexMap<Value, Value, RandomState> = IndexMap::default();
        let mut rng = fastrand::Rng::with_seed(1);
        for step in 0..20_000 {
            let (key, value) = (Value::Int(rng.i64(0..100)), Value::Int(step));
            match rng.u8(..20) {
                0..9 => {
                    assert_eq!(set.insert(key.clone()), !plain.contains_key(&key));
                    assert_eq!(dict.insert(key.clone(), value.clone()), plain.insert(key, value));
                }
                9..16 => {
                    assert_eq!(set.remove(&key).is_some(), plain.contains_key(&key));
                    assert_eq!(dict.remove(&key), plain.shift_remove(&key));
                }
                16 => assert_eq!((set.pop(), dict.pop()), (plain.last().map(|it| it.0.clone()), plain.pop())),
                17 if let Some(place) = dict.find(&key) => {
                    assert_eq!(dict.at(place), plain.get(&key));
                    *dict.at_mut(place).unwrap() = value.clone();
                    plain[&key] = value;
                }
                18 => {
                    let other: Set = (0..rng.i64(0..30)).map(|_| Value::Int(rng.i64(0..100))).collect();
                    assert!(set.clone().and(&other).iter().eq(set.intersection(&*other)));
                    assert!(set.clone().minus(&other).iter().eq(set.difference(&*other)));
                    assert!(set.clone().xor(&other).iter().eq(set.symmetric_difference(&*other)));
                }
                _ => {
                    assert!(dict.iter().eq(&plain) && set.iter().eq(plain.keys()));
                    assert!((0..plain.len()).map(|position| dict.at(position).unwrap()).eq(plain.values()));
                }
            }
            assert_eq!((dict.len(), set.len()), (plain.len(), plain.len()));
        }
    }
}
