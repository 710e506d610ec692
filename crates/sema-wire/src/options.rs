//! What a caller hands to the decoder beside the text.

use sema_schema::{Extra, HookId};
use sema_value::Value;

/// Runs the predicates, normalizers and defaults that a wire description refers to.
pub trait Hooks {
    /// Each use of a [`HookId`] says what it takes and gives. `Err` is the message of a fault, or of
    /// running out of fuel, and becomes a defect of the value.
    fn call(&mut self, hook: HookId, arguments: &[Value]) -> Result<Value, String>;
}

/// For types that refer to no hook.
pub struct NoHooks;

impl Hooks for NoHooks {
    fn call(&mut self, _: HookId, _: &[Value]) -> Result<Value, String> {
        Err("no program is running".into())
    }
}

/// In the order of the prelude's `Format`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Format {
    #[default]
    Json,
    Yaml,
    Toml,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub format: Format,
    pub extra: Extra,
    /// The text was asked for as `{"value": …}`. The bare value is read too; paths and the candidate
    /// leave the wrapper out.
    pub wrapped: bool,
}
