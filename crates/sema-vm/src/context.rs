//! What a builtin can see besides its arguments.

use std::any::Any;
use std::cell::RefMut;

use sema_schema::{TypeId, Types};
use sema_value::Str;

use crate::{Vm, VmHooks};

pub struct Context<'a> {
    pub types: &'a Types,
    /// The types that the `native def` is called at, those of its `extend` block first.
    pub type_args: &'a [TypeId],
    pub result: TypeId,
    pub(crate) vm: &'a Vm,
}

impl<'a> Context<'a> {
    pub fn hooks(&self) -> VmHooks<'a> {
        self.vm.hooks()
    }

    /// Whether a failed decode ends the run.
    pub fn strict(&self) -> bool {
        self.vm.settings.strict
    }

    /// The VM's one value of this type, such as its compiled regular expressions. Let go of it before
    /// asking for another, or running a hook.
    pub fn cache<T: Default + Any>(&self) -> RefMut<'a, T> {
        RefMut::map(self.vm.caches.borrow_mut(), |caches| {
            let at = caches.iter().position(|cache| cache.is::<T>()).unwrap_or_else(|| {
                caches.push(Box::new(T::default()));
                caches.len() - 1
            });
            caches[at].downcast_mut().expect("the cache was found by its type")
        })
    }

    /// A string's length in characters. Asking again about the same string takes constant time.
    pub fn char_count(&self, text: &Str) -> usize {
        self.vm.texts.length(text)
    }

    /// Where a character starts, in bytes. The position is at most the string's length.
    pub fn byte_offset(&self, text: &Str, character: usize) -> usize {
        self.vm.texts.offset(text, character)
    }
}
