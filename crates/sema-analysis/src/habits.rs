//! What to write in Sema in place of a name that a Python programmer reaches for.

use crate::Ty;

/// A name that only needs to be spelled differently.
pub(crate) fn spelling(name: &str) -> Option<&'static str> {
    Some(match name {
        "True" => "true",
        "False" => "false",
        "null" | "nil" | "NoneType" | "void" => "None",
        "List" | "Sequence" | "Iterable" | "Iterator" | "Vec" => "list",
        "Dict" | "Mapping" | "HashMap" | "OrderedDict" => "dict",
        "Set" | "frozenset" | "HashSet" => "set",
        "Tuple" => "tuple",
        "Optional" => "Option",
        "String" | "string" | "Str" | "char" => "str",
        "integer" | "Int" | "long" | "usize" => "int",
        "double" | "Float" => "float",
        "boolean" | "Bool" => "bool",
        "datetime" => "DateTime",
        "timedelta" => "Duration",
        "Exception" | "ValueError" | "RuntimeError" | "KeyError" | "TypeError" => "Error",
        "logging" | "logger" => "log",
        _ => return None,
    })
}

/// Advice for a name that has no direct counterpart.
pub(crate) fn name(name: &str) -> Option<&'static str> {
    Some(match name {
        "Any" | "object" => {
            "use `JsonValue` for dynamic data, or a type parameter as in `def first[T](xs: list[T])`"
        }
        "Union" => "declare an `enum` with a variant for each case",
        "Literal" => "declare an `enum`, or refine a type: `str where value in [\"a\", \"b\"]`",
        "Callable" => "write a function type as `def(int, str) -> bool`",
        "Field" | "field" => {
            "a field's clauses follow its type: `name: str = \"\" sem \"…\" where len(name) < 80`"
        }
        "Self" => "write the type's own name",
        "bytes" | "bytearray" => "use `list[u8]`, or `str` for text",
        "isinstance" | "type" => "types are known before the run; tell an enum's variants apart with `match`",
        "getattr" | "hasattr" | "setattr" => "name the field itself, or keep the data in a `dict`",
        "open" => "add `import std.fs`, and call `fs.read_text(path)?` or `fs.write_text(path, text)?`",
        "input" => "add `import std.io`, and call `io.read_line()?`",
        "json" => "read JSON with `parse[T](text)`, and write it with `serialize(value)`",
        "next" | "iter" => "a comprehension gives a list: take its first item with `.get(0)`",
        "exit" | "quit" | "sys" => "return `Err(Error(\"why\"))` to fail, or `Ok(None)` to stop early",
        "defaultdict" | "Counter" => {
            "use a `dict` with `d.get(key, 0)` or `d.setdefault(key, []).append(item)`"
        }
        "deepcopy" | "copy" => "assignment already copies: `other = value`",
        "__name__" => "top-level statements run only in the entry file; a file with none runs `main`",
        "self" | "this" => "a method takes `self` or `mut self` as its first parameter",
        "result" => "assign it first; only an `ensure` clause has `result` of its own",
        _ => return None,
    })
}

pub(crate) fn module(name: &str) -> Option<&'static str> {
    Some(match name.trim_start_matches("std.").split('.').next()? {
        "json" | "yaml" | "tomllib" => "remove it: `parse[T](text)` and `serialize(value)` need no import",
        "typing" => "remove it: `list[T]`, `dict[K, V]` and `Option[T]` need no import",
        "dataclasses" | "pydantic" | "enum" => "remove it: declare a `struct` or an `enum`",
        "decimal" | "datetime" => "remove it: `Decimal`, `Date`, `DateTime` and `Duration` need no import",
        "logging" => "remove it: `log.info(…)` and `log.warn(…)` need no import",
        "os" | "pathlib" | "sys" => "files are in `std.fs`, and the environment is in `std.env`",
        "collections" => {
            "remove it: count with `d.get(key, 0)`, and group with `d.setdefault(key, []).append(item)`"
        }
        "itertools" | "functools" | "operator" => "remove it: write a comprehension, a loop or a `lambda`",
        "asyncio" | "threading" | "concurrent" => "remove it: `parallel_map` overlaps model calls",
        "argparse" | "click" | "typer" => {
            "remove it: the parameters of `main` are the command-line arguments"
        }
        "pytest" | "unittest" => "remove it: write `test \"name\":` blocks, and run `sema assure`",
        "openai" | "anthropic" | "instructor" => {
            "remove it: declare `model big = openai(\"…\")`, and ask it with a `simulate def`"
        }
        "random" => "`random`, `randint` and `choice` are in `std.math`",
        _ => return None,
    })
}

/// Advice for a field or method that a value of this type does not have.
pub(crate) fn member(ty: &Ty, name: &str) -> Option<&'static str> {
    Some(match (ty, name) {
        (Ty::Str | Ty::List(_) | Ty::Dict(..) | Ty::Set(_), "len" | "length" | "size") => {
            "write `len(value)`"
        }
        (Ty::Str | Ty::List(_) | Ty::Dict(..) | Ty::Set(_), "is_empty") => "write `len(value) == 0`",
        (
            Ty::Str | Ty::List(_) | Ty::Dict(..) | Ty::Set(_),
            "contains" | "includes" | "has_key" | "contains_key",
        ) => "write `item in value`",
        (Ty::List(_), "push" | "add") => "a list grows by `append`",
        (Ty::List(_), "join") => "the separator comes first: `\", \".join(items)`",
        (Ty::List(_), "map" | "filter") => "write a comprehension: `[f(x) for x in items if wanted(x)]`",
        (Ty::List(_), "first" | "last") => "write `items[0]` or `items[-1]`, or `.get(0)` for an `Option`",
        (Ty::Set(_), "append" | "push" | "insert") => "a set grows by `add`",
        (Ty::Str, "trim") => "write `strip()`",
        (Ty::Dict(..), "insert" | "put" | "set") => "assign to the key: `entries[key] = value`",
        (Ty::Tuple(_), _) => "take a tuple apart with `a, b = pair`, or index it as `pair[0]`",
        (Ty::Enum(..), "name" | "value") => "`str(value)` gives the variant's name",
        (Ty::Json, _) => "index it as `value[\"key\"]`, or turn it into a typed value with `parse[T](value)`",
        (_, "model_dump" | "model_dump_json" | "dict" | "json" | "to_json") => "write `serialize(value)`",
        (_, "model_validate" | "model_validate_json" | "parse_raw" | "parse_obj") => "write `parse[T](text)`",
        (_, "clone" | "copy" | "model_copy") => "assignment already copies: `other = value`",
        (_, "to_string" | "toString") => "write `str(value)`",
        (Ty::Date | Ty::DateTime, "now" | "today") => {
            "add `import std.time`, and call `time.now()` or `time.today()`"
        }
        (Ty::Str, "encode" | "decode") => "remove it: text is always Unicode, and files are UTF-8",
        (Ty::Date | Ty::DateTime, "fromisoformat") => "call `parse(text)`, which gives a `Result`",
        _ => return None,
    })
}

/// Advice for a method that Python would call by itself. Sema never does, so it would silently do nothing.
pub(crate) fn special_method(name: &str) -> Option<&'static str> {
    Some(match name.strip_prefix("__")?.strip_suffix("__")? {
        "init" | "new" => {
            "a struct is built by keyword; give its fields defaults, or write a method without `self`"
        }
        "post_init" => {
            "check a field with `where`, several with `invariant`, and change one with `coerce by`"
        }
        "str" | "repr" | "format" => "name it `label` or the like, and call it where the text is needed",
        "eq" | "ne" | "hash" => "`==` always compares every field; give another comparison a name of its own",
        "lt" | "le" | "gt" | "ge" => "sort with `key=lambda item: item.field`",
        _ => "give it a plain name, and call it by that",
    })
}
