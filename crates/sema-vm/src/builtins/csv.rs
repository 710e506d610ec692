//! `std.csv`, over the wire's tables.

use sema_schema::{Field, Type};
use sema_value::{Json, Str, Value};
use sema_wire::table::{self, Table};

use super::args::{Args, Outcome, check_text, fallible, text_of, wrong_type};
use super::show::quote;
use super::{Builtin, Context};

pub(super) fn lookup(name: &str) -> Option<Builtin> {
    Some(match name {
        "rows" => |_, a| read(a, Table::read, rows),
        "records" => |_, a| read(a, Table::read_headed, records),
        "_typed_cells" => |cx, a| {
            let fields = fields(cx)?;
            read(a, Table::read_headed, |table| {
                Ok(Value::json(Json::array(table.objects(cx.types, fields)?)))
            })
        },
        "write" => write,
        "_table" => cells_of_structs,
        _ => return None,
    })
}

fn delimiter(text: &str) -> Result<u8, String> {
    match text.as_bytes() {
        [only] if !b"\"\r\n".contains(only) => Ok(*only),
        _ => Err(format!(
            "a delimiter is one ASCII character, and no quote or line end; {} is not",
            quote(text)
        )),
    }
}

type Reader = fn(&str, Option<u8>) -> Result<Table, String>;

fn read(a: &[Value], reader: Reader, convert: impl FnOnce(Table) -> Outcome) -> Outcome {
    let named = Some(a.text(1)?.as_str()).filter(|named| !named.is_empty());
    fallible(reader(a.text(0)?, named.map(delimiter).transpose()?).and_then(convert))
}

fn texts(cells: impl IntoIterator<Item = Str>) -> Value {
    Value::list(cells.into_iter().map(Value::Str))
}

fn rows(table: Table) -> Outcome {
    Ok(Value::list(table.rows.into_iter().map(|row| texts(row.cells))))
}

fn records(table: Table) -> Outcome {
    let (columns, rows) = table.records()?;
    let record = |row: &table::Row| {
        Value::Dict(
            columns.iter().map(|(at, name)| (Value::Str(name.clone()), Value::str(row.cell(*at)))).collect(),
        )
    };
    Ok(Value::list(rows.iter().map(record)))
}

/// Those of the struct that a row stands for.
fn fields<'a>(cx: &Context<'a>) -> Result<&'a [Field], String> {
    match cx.types.base(cx.type_args[0]) {
        Type::Struct(def) => Ok(&def.fields),
        _ => Err(format!("a row of a table is a struct, which `{}` is not", cx.types.name(cx.type_args[0]))),
    }
}

fn write(_: &mut Context, a: &mut [Value]) -> Outcome {
    let mut size = 0;
    let mut cells = |row| {
        let cells = Value::as_list(row).ok_or_else(wrong_type)?.iter().map(text_of);
        let cells = cells.collect::<Result<Vec<_>, _>>()?;
        size = check_text(size + cells.iter().map(|cell| cell.len() + 1).sum::<usize>())?;
        Ok(cells)
    };
    let rows = a.list(0)?.iter().map(&mut cells).collect::<Result<Vec<_>, String>>()?;
    table::write(rows, delimiter(a.text(1)?)?, a.flag(2)?).map(Value::str)
}

fn cells_of_structs(cx: &mut Context, a: &mut [Value]) -> Outcome {
    let fields = fields(cx)?;
    let mut rows = vec![texts(fields.iter().map(|field| field.wire_name.clone()))];
    for item in a.list(0)? {
        let object = sema_wire::to_json(cx.types, cx.type_args[0], item)?;
        let cell = |field: &Field| table::cell_text(cx.types, field, object.get(&field.wire_name));
        rows.push(texts(fields.iter().map(cell)));
    }
    Ok(Value::list(rows))
}
