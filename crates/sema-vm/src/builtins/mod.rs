//! The natives that need nothing from the outside world, and how values are shown.
//!
//! Their signatures and documentation are in `stdlib/`. The overloads of a name share one function here, which
//! tells them apart by its arguments. Each has an argument for every parameter, defaults included.

mod args;
mod collections;
mod csv;
mod dates;
mod digits;
pub mod failures;
mod format;
mod math;
mod numbers;
mod outcomes;
mod patterns;
mod sequences;
mod show;
mod text;
mod text_case;
mod wire;

pub use format::format;
pub(crate) use math::apply;
pub use math::cosine;
pub(crate) use patterns::Patterns;
use sema_value::Value;
pub use show::{quoted, repr, show, source};
pub use wire::parse;

use self::args::{Args, Outcome, check_text};
use crate::Context;
use crate::operations::character_of;

/// `Err` is a fault's message. It may take its arguments, and changes a `mut self` in place.
pub type Builtin = fn(&mut Context, &mut [Value]) -> Result<Value, String>;

/// The builtin with a name such as `len`, `list.append` or `std.math.sqrt`; `None` if the host answers it.
pub fn lookup(name: &str) -> Option<Builtin> {
    let Some((owner, member)) = name.rsplit_once('.') else { return function(name) };
    match owner {
        "str" => text::lookup(member),
        "list" => collections::list_method(member),
        "dict" => collections::dict_method(member),
        "set" => collections::set_method(member),
        "Option" => outcomes::option_method(member),
        "Result" => outcomes::result_method(member),
        "JsonValue" => wire::json_method(member),
        "Date" | "DateTime" | "Duration" => dates::lookup(name),
        "std.csv" => csv::lookup(member),
        "std.math" => math::lookup(member),
        "std.re" => patterns::lookup(member),
        _ => numbers::lookup(name),
    }
}

fn function(name: &str) -> Option<Builtin> {
    Some(match name {
        "repr" => |cx, a| {
            written(|out| {
                repr(cx.types, cx.type_args[0], &a[0], out);
                Ok(())
            })
        },
        "format" => |cx, a| written(|out| format(cx.types, cx.type_args[0], &a[0], a.text(1)?, out)),
        "ord" => |_, a| match (a.text(0)?.chars().next(), a.text(0)?.chars().nth(1)) {
            (Some(only), None) => Ok(Value::Int(u32::from(only).into())),
            _ => Err(format!("`ord` takes one character, not {}", show::quote(a.text(0)?))),
        },
        "chr" => |_, a| {
            let code = a.int(0)?;
            let character = u32::try_from(code).ok().and_then(char::from_u32);
            character
                .map(|it| Value::Str(character_of(it)))
                .ok_or_else(|| format!("no character has the code {code}"))
        },
        "endorse" => |_, a| Ok(a.take(0)),
        "_cosine" => |_, a| Ok(Value::Float(cosine(a.list(0)?, a.list(1)?))),
        "_fault" => |_, a| Err(a.text(0)?.to_string()),
        _ => {
            let topics = [sequences::lookup, numbers::lookup, dates::lookup, wire::lookup];
            return topics.iter().find_map(|lookup| lookup(name));
        }
    })
}

fn written(write: impl FnOnce(&mut String) -> Result<(), String>) -> Outcome {
    let mut out = String::new();
    write(&mut out)?;
    check_text(out.len())?;
    Ok(Value::str(out))
}
