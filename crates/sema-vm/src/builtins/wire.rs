//! The natives over the wire format, and the methods of `JsonValue`.

use sema_schema::{TypeId, Types};
use sema_value::{Json, Str, Value};
use sema_wire::{Decoded, Extra, Failure, Format, Hooks, Options};

use super::args::{Args, Outcome, wrong_type};
use super::collections::pair;
use super::failures::{Attempts, Blame, failure_value};
use super::{Builtin, Context};
use crate::access::within;

const FORMATS: [Format; 3] = [Format::Json, Format::Yaml, Format::Toml];
const EXTRAS: [Extra; 2] = [Extra::Deny, Extra::Ignore];

pub(super) fn lookup(name: &str) -> Option<Builtin> {
    Some(match name {
        "parse" => |cx, a| match parse(cx.types, cx.type_args[0], a, &mut cx.hooks())? {
            Ok(decoded) => Ok(Value::ok(decoded.value)),
            Err(failure) => refusal(cx, &failure, Blame::Input, a[0].as_str()),
        },
        "_try_new" => {
            |cx, a| match sema_wire::validate(cx.types, cx.type_args[0], a.take(0), &mut cx.hooks()) {
                Ok(value) => Ok(Value::ok(value)),
                Err(failure) => refusal(cx, &failure, Blame::Caller, None),
            }
        }
        "serialize" => |cx, a| {
            sema_wire::serialize(cx.types, cx.type_args[0], &a[0], a.choice(1, &FORMATS)?).map(Value::str)
        },
        "to_json" => |cx, a| sema_wire::to_json(cx.types, cx.type_args[0], &a[0]).map(Value::json),
        "flatten" => |cx, a| sema_wire::flatten(cx.types, cx.type_args[0], &a[0]).map(Value::str),
        _ => return None,
    })
}

/// Reads what the arguments of either `parse` hold, up to the judged clauses.
pub fn parse(
    types: &Types,
    ty: TypeId,
    args: &[Value],
    hooks: &mut dyn Hooks,
) -> Result<Result<Decoded, Box<Failure>>, String> {
    let options =
        Options { extra: args.choice(args.len().saturating_sub(1), &EXTRAS)?, ..Options::default() };
    Ok(match &args[0] {
        Value::Json(json) => sema_wire::parse_json(types, ty, json, options, hooks),
        _ => sema_wire::parse(
            types,
            ty,
            args.text(0)?,
            Options { format: args.choice(1, &FORMATS)?, ..options },
            hooks,
        ),
    })
}

fn refusal(cx: &Context, failure: &Failure, blame: Blame, input: Option<&str>) -> Outcome {
    let report = failure.report(&cx.types.name(cx.type_args[0]), input);
    if cx.strict() {
        return Err(report);
    }
    Ok(Value::err(failure_value(failure, blame, Attempts::default(), &report)))
}

pub(super) fn json_method(method: &str) -> Option<Builtin> {
    Some(match method {
        "get" => |_, a| {
            let found = match (json(a)?, &a[1]) {
                (Json::Array(items), Value::Int(at)) => within(*at, items.len()).map(|at| &items[at]),
                (json, key) => key.as_str().and_then(|key| json.get(key)),
            };
            Ok(Value::option(found.cloned().map(Value::json)))
        },
        "keys" => |_, a| Ok(Value::list(members(json(a)?).iter().map(|(key, _)| Value::Str(key.clone())))),
        "values" => |_, a| {
            Ok(match json(a)? {
                Json::Array(items) => Value::list(items.iter().cloned().map(Value::json)),
                other => Value::list(members(other).iter().map(|(_, value)| Value::json(value.clone()))),
            })
        },
        "items" => |_, a| {
            let members = members(json(a)?).iter().cloned();
            Ok(Value::list(members.map(|(key, value)| pair(Value::Str(key), Value::json(value)))))
        },
        "kind" => |_, a| {
            Ok(Value::str(match json(a)? {
                Json::Null => "null",
                Json::Bool(_) => "boolean",
                Json::Number(_) => "number",
                Json::String(_) => "string",
                Json::Array(_) => "array",
                Json::Object(_) => "object",
            }))
        },
        _ => return None,
    })
}

fn json(a: &[Value]) -> Result<&Json, String> {
    a[0].as_json().ok_or_else(wrong_type)
}

fn members(json: &Json) -> &[(Str, Json)] {
    if let Json::Object(members) = json { members } else { &[] }
}
