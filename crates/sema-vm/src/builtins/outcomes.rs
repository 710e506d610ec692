//! The methods of `Option` and `Result` that are too common, or fault too plainly, to be written in Sema.

use sema_schema::TypeId;
use sema_value::Value;

use super::args::{Args, Outcome, wrong_type};
use super::show::show;
use super::{Builtin, Context};

pub(super) fn option_method(method: &str) -> Option<Builtin> {
    Some(match method {
        "is_some" => |_, a| Ok(Value::Bool(!a[0].is_none())),
        "is_none" => |_, a| Ok(Value::Bool(a[0].is_none())),
        "unwrap" | "expect" => {
            |_, a| a.take(0).into_option().ok_or_else(|| message(a, "`unwrap` found `None`"))
        }
        "unwrap_or" => |_, a| Ok(a.take(0).into_option().unwrap_or_else(|| a.take(1))),
        _ => return None,
    })
}

pub(super) fn result_method(method: &str) -> Option<Builtin> {
    Some(match method {
        "is_ok" => |_, a| Ok(Value::Bool(opened(a)?.is_ok())),
        "is_err" => |_, a| Ok(Value::Bool(opened(a)?.is_err())),
        "unwrap" | "expect" => |cx, a| match opened(a)? {
            Ok(value) => Ok(value.clone()),
            Err(error) => fault(cx, message(a, "`unwrap` found an `Err`"), cx.type_args[1], error),
        },
        "unwrap_err" | "expect_err" => |cx, a| match opened(a)? {
            Ok(value) => fault(cx, message(a, "`unwrap_err` found an `Ok`"), cx.type_args[0], value),
            Err(error) => Ok(error.clone()),
        },
        _ => return None,
    })
}

fn opened(a: &[Value]) -> Result<Result<&Value, &Value>, String> {
    a[0].as_result().ok_or_else(wrong_type)
}

/// The message that an `expect` was given, or else the usual one.
fn message(a: &[Value], usual: &str) -> String {
    a.get(1).and_then(Value::as_str).unwrap_or(usual).to_owned()
}

fn fault(cx: &Context, message: String, ty: TypeId, found: &Value) -> Outcome {
    let mut message = message + ": ";
    show(cx.types, ty, found, &mut message);
    Err(message)
}
