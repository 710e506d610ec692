//! How large one value may grow. Asking for more is a fault, where the allocator would abort the process.

use sema_value::List;

use crate::fault::Trap;

const MAX_ITEMS: usize = 1 << 28;
pub(crate) const MAX_BYTES: usize = 1 << 31;

#[inline]
pub(crate) fn check_items(count: usize) -> Result<(), Trap> {
    if count > MAX_ITEMS { Err(too_large("a collection", MAX_ITEMS, "items")) } else { Ok(()) }
}

#[inline]
pub(crate) fn check_bytes(count: usize) -> Result<(), Trap> {
    if count > MAX_BYTES { Err(too_large("a string", MAX_BYTES, "bytes")) } else { Ok(()) }
}

/// Makes room for `more` items.
#[inline(never)]
pub(crate) fn reserve(items: &mut List, more: usize) -> Result<(), Trap> {
    check_items(items.len().saturating_add(more))?;
    items.try_reserve(more).map_err(|_| Trap::new("out of memory"))
}

#[cold]
fn too_large(what: &str, limit: usize, unit: &str) -> Trap {
    Trap::new(format_args!("{what} cannot hold more than {limit} {unit}"))
}
