//! The natives that need nothing from the outside world, and how values are shown.

use sema_schema::{TypeId, Types};
use sema_value::Value;

use crate::Context;

pub type Builtin = fn(&mut Context, &mut [Value]) -> Result<Value, String>;

pub fn lookup(_name: &str) -> Option<Builtin> {
    None
}

pub fn show(types: &Types, ty: TypeId, value: &Value, out: &mut String) {
    out.push_str(&quoted(types, ty, value));
}

pub fn quoted(_types: &Types, _ty: TypeId, value: &Value) -> String {
    format!("{value:?}")
}

pub fn format(_: &Types, _: TypeId, _: &Value, spec: &str, _: &mut String) -> Result<(), String> {
    Err(format!("unknown format `{spec}`"))
}
