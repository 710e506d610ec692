//! Source text, types and values can be of any depth, so each level of a walk over them goes through a guard.

/// Runs one level of a walk over a value or a schema, on a fresh piece of stack if this one is nearly used up.
///
/// The margin is small because a thread with less than it to spare maps a new stack at every call, and these
/// walks run by the million on threads that the host made.
#[inline]
pub fn deeper<R>(step: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(64 << 10, 1 << 20, step)
}

/// [`deeper`] for the compiler, where one level may run a whole query: hundreds of kilobytes in a debug build.
pub fn with_stack<R>(step: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(512 << 10, 4 << 20, step)
}
