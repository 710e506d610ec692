//! What a builtin can see besides its arguments.

use sema_schema::{TypeId, Types};
use sema_value::Str;

use crate::{Vm, VmHooks};

pub struct Context<'a> {
    pub(crate) types: &'a Types,
    /// The types that the `native def` is called at, those of its `extend` block first.
    pub(crate) type_args: &'a [TypeId],
    pub(crate) result: TypeId,
    pub(crate) vm: &'a Vm,
}

impl<'a> Context<'a> {
    pub(crate) fn hooks(&self) -> VmHooks<'a> {
        self.vm.hooks()
    }

    /// Whether a failed decode ends the run.
    pub(crate) fn strict(&self) -> bool {
        self.vm.settings.strict
    }

    /// A string's length in characters. Asking again about the same string takes constant time.
    pub(crate) fn char_count(&self, text: &Str) -> usize {
        self.vm.texts.length(text)
    }

    /// Where a character starts, in bytes. The position is at most the string's length.
    pub(crate) fn byte_offset(&self, text: &Str, character: usize) -> usize {
        self.vm.texts.offset(text, character)
    }
}
